/* The table of results: one for each run of results with the same kernel. What all its rows share
 * is said once, above or below it. */
#include "tuner/results/print.h"

#include "base/field.h"
#include "base/order.h"
#include "base/text.h"
#include "tuner/format.h"
#include "tuner/results/cells.h"
#include "tuner/results/csv.h"
#include "tuner/results/json.h"
#include "tuner/table.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

/* Takes over `text`. */
static void print_line(json_t *text)
{
    json_t *safe = text_from_bytes(json_string_value(text), json_string_length(text));
    puts(json_string_value(safe));
    json_decref(safe);
    json_decref(text);
}

/* Narrows `*shared` to the entries that `record` has too. It starts as NULL. */
static void keep_shared(json_t **shared, const json_t *record)
{
    if (!*shared) *shared = json_is_object(record) ? json_copy((json_t *)record) : json_object();
    const char *name;
    json_t *value;
    json_t *kept = json_object();
    json_object_foreach (*shared, name, value)
        if (json_equal(value, json_object_get(record, name))) json_object_set(kept, name, value);
    json_decref(*shared);
    *shared = kept;
}

/* What tells results of one problem apart, as far as it is worth saying. */
static json_t *setting_of(const json_t *result)
{
    json_t *setting = json_object();
    if (field_integer(result, "threads") > 0)
        json_object_set(setting, "threads", json_object_get(result, "threads"));
    if (!field_is(result, "cache", "hot"))
        json_object_set(setting, "cache", json_object_get(result, "cache"));
    return setting;
}

struct shared {
    json_t *setting, *config;
    json_t *facts; /* of machine, checked_against and the baseline's name */
};

static struct shared find_shared(const json_t *results)
{
    struct shared shared = {0};
    size_t fewest_parameters = SIZE_MAX;
    size_t i;
    json_t *result;
    json_array_foreach (results, i, result) {
        json_t *setting = setting_of(result);
        json_t *facts =
            json_pack("{ss ss ss}", "machine", field_text(result, "machine"), "baseline",
                      field_text(json_object_get(result, "baseline"), "name"), "checked_against",
                      field_text(result, "checked_against"));
        keep_shared(&shared.setting, setting);
        keep_shared(&shared.facts, facts);
        json_decref(setting);
        json_decref(facts);

        const json_t *best = json_object_get(result, "best");
        if (!json_is_object(best) || results_is_baseline_code(best)) continue;
        const json_t *config = json_object_get(best, "config");
        keep_shared(&shared.config, config);
        fewest_parameters = MIN(fewest_parameters, json_object_size(config));
    }
    /* No winner is left with an empty cell. */
    if (json_object_size(shared.config) == fewest_parameters) json_object_clear(shared.config);
    return shared;
}

static void add_result(struct table *table, const json_t *result, const struct shared *shared)
{
    bool one_machine = json_object_get(shared->facts, "machine") != NULL;
    table_cell(table, "%s", one_machine ? "" : field_text(result, "machine"));

    json_t *setting = setting_of(result);
    json_t *problem = results_problem_words(json_object_get(result, "problem"));
    results_append(problem, " ", results_words_beyond(setting, shared->setting));
    json_decref(setting);
    table_value(table, problem);
    json_decref(problem);
    results_add_outcome(table, result, shared->config);
}

static void print_failures(const json_t *results)
{
    json_t *totals = json_object();
    double tried = 0;
    size_t i;
    json_t *result;
    const char *status;
    json_t *count;
    json_array_foreach (results, i, result) {
        json_object_foreach (json_object_get(result, "counts"), status, count) {
            tried += json_number_value(count);
            json_object_set_new(totals, status,
                                json_real(field_number(totals, status) + json_number_value(count)));
        }
    }
    json_object_del(totals, "ok");

    json_t *failures = json_string("");
    json_object_foreach (totals, status, count)
        results_append(failures, ", ", json_sprintf("%.0f %s", json_number_value(count), status));
    if (json_object_size(totals) > 0)
        print_line(json_sprintf("failed, of %.0f tried: %s (`hone query --all` "
                                "says why)",
                                tried, json_string_value(failures)));
    json_decref(failures);
    json_decref(totals);
}

/* A gain is the time without padding over the time with it. */
static void print_pad(const json_t *result)
{
    const json_t *pad = json_object_get(result, "pad");
    if (field_integer(pad, "bytes") <= 0 || field_number(pad, "gain") <= 1) return;
    json_t *line = json_sprintf("pad: %.0f bytes between arrays gains %.2fx at",
                                field_number(pad, "bytes"), field_number(pad, "gain"));
    results_append(line, " ", results_problem_words(json_object_get(result, "problem")));
    print_line(line);
}

static void print_advice(const json_t *result)
{
    const char *advice = field_text(json_object_get(result, "advice"), "text");
    if (!*advice) return;
    json_t *line = results_problem_words(json_object_get(result, "problem"));
    results_append(line, ": ", json_string(advice));
    print_line(line);
}

/* Says it once for each answer. */
static void print_memory_tests(const json_t *results)
{
    bool said[2] = {false, false};
    for (size_t i = 0; i < json_array_size(results); i++) {
        const json_t *test = json_object_get(json_array_get(results, i), "write_combined");
        bool behaves = field_flag(test, "behaves");
        if (!test || said[behaves]) continue;
        said[behaves] = true;
        printf("the memory %s as write-combined: a load takes %.3g ns (%.3g ns from ordinary "
               "memory), a store %.3g ns%s\n",
               behaves ? "behaved" : "did NOT behave", field_number(test, "load_ns"),
               field_number(test, "ordinary_load_ns"), field_number(test, "store_ns"),
               behaves ? "" : ";\nthose winners are safe on a real mapping, but not tuned for one");
    }
}

static void print_footnotes(const json_t *results, const struct shared *shared)
{
    if (json_object_size(shared->config) > 0) {
        json_t *line = json_string("every winner has");
        results_append(line, " ", results_words(shared->config));
        print_line(line);
    }
    if (*field_text(shared->facts, "baseline"))
        print_line(json_sprintf("baseline: %s", field_text(shared->facts, "baseline")));
    print_memory_tests(results);
    print_failures(results);

    json_t *checks = json_object();
    size_t i;
    json_t *result;
    json_array_foreach (results, i, result) {
        print_pad(result);
        print_advice(result);
        const char *check = field_text(result, "checked_against");
        if (*check && !strstr(check, "reference")) json_object_set_new(checks, check, json_true());
    }
    const char *check;
    json_object_foreach (checks, check, result)
        print_line(json_sprintf("checked against: %s", check));
    json_decref(checks);
}

static json_t *title_of(const json_t *result, const char *machine, json_t *words)
{
    json_t *title = json_string(field_text(result, "kernel"));
    results_append(title, " on ", json_string(machine));
    results_append(title, ", ", words);
    return title;
}

static void print_kernel(const json_t *results)
{
    struct shared shared = find_shared(results);
    print_line(title_of(json_array_get(results, 0), field_text(shared.facts, "machine"),
                        results_words(shared.setting)));

    struct table *table = table_create("machine,problem," RESULTS_OUTCOME_HEADINGS, false);
    size_t i;
    json_t *result;
    json_array_foreach (results, i, result) add_result(table, result, &shared);
    table_finish(table);
    print_footnotes(results, &shared);
    json_decref(shared.setting);
    json_decref(shared.config);
    json_decref(shared.facts);
}

/* Correct variants by time, then the failures by status. */
static int compare_variants(const json_t *left, const json_t *right)
{
    int order = field_is(right, "status", "ok") - field_is(left, "status", "ok");
    if (order == 0) order = strcmp(field_text(left, "status"), field_text(right, "status"));
    double difference_s = field_number(left, "time_s") - field_number(right, "time_s");
    return order != 0 ? order : ORDER_OF(difference_s, 0);
}

static void print_variants(const json_t *result)
{
    const json_t *variants = json_object_get(result, "variants");
    size_t count = json_array_size(variants);
    json_t **sorted = field_sorted(variants, compare_variants);

    struct table *table = table_create(RESULTS_VARIANT_HEADINGS, false);
    for (size_t i = 0; i < count; i++) results_add_variant(table, result, sorted[i]);
    free(sorted);
    putchar('\n');
    table_finish(table);
}

static void print_tables(const json_t *results, bool variants)
{
    json_t *group = json_array();
    size_t i;
    json_t *result;
    json_array_foreach (results, i, result) {
        json_array_append(group, result);
        const json_t *next = json_array_get(results, i + 1);
        if (!variants && next && field_is(next, "kernel", field_text(result, "kernel"))) continue;
        print_kernel(group);
        if (variants) print_variants(result);
        if (next) putchar('\n');
        json_array_clear(group);
    }
    json_decref(group);
}

void results_print(const json_t *document, const json_t *options)
{
    const json_t *results = json_object_get(document, "results");
    if (field_flag(options, "json")) {
        results_print_json(document);
    } else if (field_flag(options, "csv")) {
        results_print_csv(results, field_flag(options, "all"));
    } else {
        print_tables(results, field_flag(options, "all"));
    }
}
