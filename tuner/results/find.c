#include "tuner/results/find.h"

#include "base/field.h"
#include "base/text.h"
#include "db/ceilings.h"
#include "runtime/devices.h"
#include "tuner/results/cells.h"
#include "tuner/script.h"

#include <stdlib.h>
#include <string.h>

enum { MOST_LISTED = 8 };

/* A query, and the values that it borrows. */
struct request {
    struct query query;
    struct db *db;
    struct script *script;
    json_t *spec, *filter, *machines, *builtin_sources;
    char *backend;
};

static bool is_spec_path(const char *word)
{
    const char *ending = strrchr(word, '.');
    return ending && (strcasecmp(ending, ".lua") == 0 || strcasecmp(ending, ".json") == 0);
}

static json_t *call_filter(struct request *request, const char *kernel, const json_t *words,
                           struct error *error)
{
    return script_call(request->script, "filter",
                       json_pack("{so* sO* so}", "kernel", json_string_nocheck(kernel), "spec",
                                 json_object_get(request->spec, "handle"), "words",
                                 words ? json_deep_copy(words) : json_array()),
                       error);
}

/* With no kernel named, any that the database holds may be a built-in. */
static bool find_builtin_sources(struct request *request, struct error *error)
{
    json_t *kernels = db_kernels(request->db, error);
    bool ok = kernels != NULL;
    for (size_t i = 0; ok && i < json_array_size(kernels); i++) {
        const char *kernel = json_string_value(json_array_get(kernels, i));
        json_t *filter = call_filter(request, kernel, NULL, error);
        ok = filter != NULL;
        json_object_set(request->builtin_sources, kernel, json_object_get(filter, "source"));
        json_decref(filter);
    }
    json_decref(kernels);
    return ok;
}

static bool choose_kernel(struct request *request, const char *kernel, const json_t *words,
                          struct error *error)
{
    request->script = script_create(error);
    if (!request->script) return false;
    if (kernel && is_spec_path(kernel)) {
        request->spec = script_call(request->script, "open",
                                    json_pack("{so}", "spec", json_string_nocheck(kernel)), error);
        if (!request->spec) return false;
        kernel = field_text(request->spec, "name");
        request->query.source = field_text(request->spec, "source");
    }
    request->filter = call_filter(request, request->spec ? NULL : kernel, words, error);
    if (!request->filter) return false;
    request->query.kernel = kernel;
    request->query.problem = json_object_get(request->filter, "values");
    request->query.builtin_sources = request->builtin_sources = json_object();
    if (!kernel) return find_builtin_sources(request, error);
    json_object_set(request->builtin_sources, kernel, json_object_get(request->filter, "source"));
    return true;
}

static bool choose_backend(struct request *request, const char *device, struct error *error)
{
    request->query.backend = request->backend =
        text_format("%.*s", (int)strcspn(device, ":"), device);
    json_t *backends = text_words("cpu cuda hip");
    bool known = field_holds_text(backends, request->backend);
    if (!known) text_reject("device", device, backends, error);
    json_decref(backends);
    return known;
}

static bool choose_machines(struct request *request, const json_t *options, struct error *error)
{
    const char *machine = field_text(options, "machine");
    const char *device = field_text(options, "device");
    if (*machine) {
        if (strcmp(machine, "all") != 0)
            request->machines = json_pack("[{so}]", "machine", json_string_nocheck(machine));
        if (*device && !choose_backend(request, device, error)) return false;
    } else {
        request->machines =
            *device ? json_pack("[o]", devices_choose(device, NULL, error)) : devices_list();
        if (!request->machines) return false;
    }
    request->query.machines = request->machines;
    /* As in tuning, a limit above what this CPU has means all of its threads. */
    for (size_t i = 0; i < json_array_size(request->machines); i++) {
        const json_t *own = json_array_get(request->machines, i);
        if (field_is(own, "backend", "cpu") &&
            field_integer(own, "threads") < request->query.threads)
            request->query.threads = field_integer(own, "threads");
    }
    return true;
}

/* Ends the message with the different values of `key` among the results. */
static void list_held(const json_t *results, const char *key, struct error *error)
{
    json_t *listed = json_array();
    size_t i;
    json_t *result;
    json_array_foreach (results, i, result) {
        json_t *value = json_object_get(result, key);
        json_t *shown = json_is_string(value) ? json_incref(value) : results_problem_words(value);
        if (!field_holds_text(listed, json_string_value(shown))) {
            if (json_array_size(listed) < MOST_LISTED)
                error_set(error, STATUS_FAILED, "%s%s %s", error->text,
                          json_array_size(listed) ? "," : "", json_string_value(shown));
            json_array_append(listed, shown);
        }
        json_decref(shown);
        if (json_array_size(listed) > MOST_LISTED) {
            error_set(error, STATUS_FAILED, "%s, ...", error->text);
            break;
        }
    }
    json_decref(listed);
}

/* Whether a wider query finds anything, which it then lists by `key` after `lead`. */
static bool suggest(struct db *db, struct query wider, const char *lead, const char *key,
                    struct error *error)
{
    wider.parts &= QUERY_CODE;
    json_t *results = db_query(db, &wider, error);
    if (!results) return true;
    bool found = json_array_size(results) > 0;
    if (found) {
        error_set(error, STATUS_FAILED, "%s; %s", error->text, lead);
        list_held(results, key, error);
    }
    json_decref(results);
    return found;
}

static bool suggest_name(json_t *names, const char *word, struct error *error)
{
    const char *nearest = field_holds_text(names, word) ? NULL : text_nearest(word, names);
    if (nearest) error_set(error, STATUS_FAILED, "%s; did you mean '%s'?", error->text, nearest);
    json_decref(names);
    return nearest != NULL;
}

static void explain_no_match(const struct request *request, const char *machine,
                             struct error *error)
{
    struct db *db = request->db;
    const char *kernel = request->query.kernel;
    error_set(error, STATUS_FAILED, "no matching result%s%s in %s", kernel ? " of " : "",
              kernel ? kernel : "", db_path(db));
    bool is_known = request->spec || json_object_size(request->builtin_sources) > 0;
    if (kernel && !is_known && suggest_name(db_kernels(db, error), kernel, error)) return;

    struct query wider = {
        .kernel = kernel, .machines = request->machines, .parts = request->query.parts};
    wider.problem = request->query.problem;
    if ((request->query.threads || request->query.cache) &&
        suggest(db, wider, "with other --threads or --cache it holds", "problem", error))
        return;
    wider.problem = NULL;
    if (suggest(db, wider, "it holds", "problem", error)) return;
    if (*machine && request->machines && suggest_name(db_machines(db, error), machine, error))
        return;
    wider.machines = NULL;
    if (suggest(db, wider, "choose with --machine: all,", "machine", error)) return;
    error_set(error, STATUS_FAILED, "%s; run `hone tune` first", error->text);
}

json_t *results_find(const json_t *options, const char *kernel, unsigned parts, struct error *error)
{
    struct request request = {
        .query = {.threads = field_integer(options, "threads"),
                  .cache = json_string_value(json_object_get(options, "cache")),
                  .parts = parts},
        .db = db_open(field_text(options, "db"), DB_READ, error),
    };
    json_t *results = NULL;
    if (request.db && choose_kernel(&request, kernel, json_object_get(options, "problem"), error) &&
        choose_machines(&request, options, error))
        results = db_query(request.db, &request.query, error);
    bool is_empty = results && json_array_size(results) == 0;
    if (is_empty) explain_no_match(&request, field_text(options, "machine"), error);
    if (is_empty || !db_add_roofs(request.db, results, error)) {
        json_decref(results);
        results = NULL;
    }
    free(request.backend);
    json_decref(request.builtin_sources);
    json_decref(request.machines);
    json_decref(request.filter);
    json_decref(request.spec);
    script_destroy(request.script);
    db_close(request.db);
    return results;
}
