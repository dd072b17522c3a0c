#include "runtime/compile/compiler.h"

#include "base/field.h"
#include "base/file.h"
#include "runtime/backend.h"
#include "runtime/compile/cache.h"
#include "runtime/compile/identity.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <unistd.h>

/* The tuner and the worker feed a GPU, and must not queue behind a machine full of compilers. */
enum { NICENESS = 5 };

static bool settle(const json_t *request, struct error *error)
{
    char *folder = text_format("%s/%d", field_text(request, "scratch"), (int)getpid());
    bool made = file_make_folder(folder, error);
    setenv("TMPDIR", folder, true);
    setenv("LC_ALL", "C", true);
    if (!field_is(request, "backend", "cpu")) setpriority(PRIO_PROCESS, 0, NICENESS);
    free(folder);
    return made;
}

/* Joins the sources, and lists each member's entries and then its symbols. */
static char *join(json_t *codes, json_t *names)
{
    char *source = NULL;
    size_t size = 0;
    FILE *text = open_memstream(&source, &size);
    const char *key = NULL;
    json_t *code = NULL;
    json_object_foreach (codes, key, code) {
        if (ftell(text) == 0 && *field_text(code, "prelude"))
            (void)fprintf(text, "%s\n", field_text(code, "prelude"));
        (void)fprintf(text, "%s\n", field_text(code, "source"));
        json_array_extend(names, json_object_get(code, "entries"));
        const char *argument = NULL;
        json_t *symbol = NULL;
        json_object_foreach (json_object_get(code, "symbols"), argument, symbol)
            json_array_append(names, symbol);
    }
    (void)fclose(text);
    return source;
}

/* The flags that all members have, and then those that any of them asks for. */
static json_t *flags_of(json_t *codes)
{
    json_t *flags = json_array();
    json_array_extend(flags,
                      json_object_get(json_object_iter_value(json_object_iter(codes)), "flags"));
    json_t *added = json_object();
    const char *key = NULL;
    json_t *code = NULL;
    json_object_foreach (codes, key, code) {
        json_t *flag = json_object_get(code, "unit_flag");
        if (!flag || json_object_get(added, json_string_value(flag))) continue;
        json_object_set(added, json_string_value(flag), flag);
        json_array_append(flags, flag);
    }
    json_decref(added);
    return flags;
}

static json_t *index_members(json_t *codes, const struct compiled *compiled)
{
    json_t *members = json_object();
    size_t next = 0;
    const char *key = NULL;
    json_t *code = NULL;
    json_object_foreach (codes, key, code) {
        json_t *entries = json_array();
        json_t *symbols = json_object();
        while (json_array_size(entries) < json_array_size(json_object_get(code, "entries")))
            json_array_append(entries, json_array_get(compiled->linked_names, next++));
        const char *argument = NULL;
        json_t *symbol = NULL;
        json_object_foreach (json_object_get(code, "symbols"), argument, symbol)
            json_object_set(symbols, argument, json_array_get(compiled->linked_names, next++));
        struct digest identity = identity_of(compiled->image, compiled->size, entries);
        json_object_set_new(members, key,
                            json_pack("{so so ss}", "entries", entries, "symbols", symbols,
                                      "identity", identity.hex));
    }
    return members;
}

static json_t *keep(const json_t *request, const struct compiled *compiled, struct error *error)
{
    if (field_flag(request, "assembly"))
        return json_pack(
            "{so}", "assembly",
            text_from_bytes(compiled->image, strnlen(compiled->image, compiled->size)));
    json_t *members = index_members(json_object_get(request, "codes"), compiled);
    bool kept =
        cache_write(field_text(request, "folder"), compiled->image, compiled->size, members, error);
    json_decref(members);
    return kept ? json_pack("{sI}", "bytes", (json_int_t)compiled->size) : NULL;
}

json_t *compiler_serve(const json_t *request, struct error *error)
{
    const struct backend *backend = backend_find(field_text(request, "backend"));
    json_t *codes = json_object_get(request, "codes");
    if (!settle(request, error)) return NULL;
    if (json_object_size(codes) == 0) {
        if (backend->warm_compiler) backend->warm_compiler();
        return json_object();
    }

    json_t *names = json_array();
    json_t *flags = flags_of(codes);
    char *source = join(codes, names);
    struct unit unit = {
        .source = source,
        .arch = field_text(request, "arch"),
        .flags = flags,
        .names = names,
        .assembly = field_flag(request, "assembly"),
    };
    struct compiled compiled = {0};
    enum outcome outcome = backend->compile(&unit, &compiled, error);
    json_t *reply = NULL;
    if (outcome == OUTCOME_OK)
        reply = keep(request, &compiled, error);
    else if (outcome == OUTCOME_MACHINE)
        error_set(error, STATUS_FAILED, "cannot compile: %s", error->text);
    else
        reply = json_pack("{so}", "refused", text_printable(error->text));

    free(compiled.image);
    json_decref(compiled.linked_names);
    json_decref(flags);
    json_decref(names);
    free(source);
    return reply;
}
