#include "tuner/tune/study.h"

#include "base/memory.h"
#include "db/result.h"
#include "runtime/element.h"
#include "runtime/interrupt.h"
#include "tuner/format.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

static const double TICK_S = 0.1;
/* Rated bandwidths are rounded, and the L2 can hold the start and the end of a stream. */
static const double PEAK_MARGIN = 1.05, CACHE_MARGIN = 2;

static json_t *build_record(const struct study *study, json_t *problem)
{
    const struct run *run = study->run;
    json_t *device = lab_device(run->lab);
    json_t *record = json_pack("{ss sO ss sI ss ss}", "kernel", field_text(run->spec, "name"),
                               "problem", problem, "machine", field_text(device, "machine"),
                               "threads", (json_int_t)field_integer(device, "threads"), "cache",
                               field_is(run->options, "cache", "cold") ? "cold" : "hot", "source",
                               field_text(run->spec, "source"));

    json_t *identity = run_identity(run);
    json_object_update(identity, record);
    field_copy(identity, study->plan, "key");
    json_object_set_new(record, "key", json_string(digest_json(identity).hex));
    json_decref(identity);

    json_object_set(record, "device", device);
    json_object_set(record, "baseline",
                    json_object_get(json_object_get(study->plan, "baseline"), "name"));
    field_copy(record, study->plan,
               "bytes_read bytes_written bytes_index flops checked_against definition notes");
    const char *path =
        json_string_value(json_array_get(json_object_get(run->options, "operands"), 0));
    if (path && strchr(path, '.'))
        json_object_set_new(record, "spec", text_printable(basename(path)));
    return record;
}

bool study_plan(struct study *study, struct run *run, json_t *problem, struct error *error)
{
    *study = (struct study){.run = run, .invited = json_array(), .entered = json_array()};
    study->plan = script_call(run->script, "plan",
                              json_pack("{sO sO sO}", "spec", json_object_get(run->spec, "handle"),
                                        "problem", problem, "device", lab_device(run->lab)),
                              error);
    /* A table with nothing in it leaves Lua as an array. */
    problem = json_is_object(problem) ? json_incref(problem) : json_object();
    if (study->plan) study->record = build_record(study, problem);
    json_decref(problem);
    return study->plan != NULL;
}

static json_t *handle_of(const struct study *study)
{
    return json_pack("{sO}", "plan", json_object_get(study->plan, "handle"));
}

struct space *study_space(const struct study *study, json_t *only, json_t **first,
                          struct error *error)
{
    json_t *request = handle_of(study);
    json_object_set_new(request, "only", only ? json_incref(only) : json_array());
    json_t *reply = script_call(study->run->script, "space", request, error);
    if (!reply) return NULL;
    struct space *space = space_unpack(reply);
    if (first) *first = json_incref(json_object_get(reply, "default"));
    json_decref(reply);
    ledger_charge(&study->run->ledger, "spec_s");
    return space;
}

bool study_enumerate(struct study *study, struct error *error)
{
    const json_t *options = study->run->options;
    if (study->space) return true;
    study->space = study_space(study, json_object_get(options, "only"), &study->first, error);
    if (!study->space) return false;
    roll_open(&study->roll, study->space);

    json_t *scope =
        json_pack("{sO ss}", "parameters", study->space->parameters, "codes",
                  digest_bytes(study->space->codes, study->space->count * sizeof(uint64_t)).hex);
    field_copy(scope, options, "budget max-evals strategy seed timeout compile-timeout");
    study->scope = digest_json(scope);
    json_decref(scope);
    return true;
}

/* What was stopped for taking too long is tried again under a longer limit. */
static bool still_stands(const json_t *measurement, const json_t *options)
{
    double limit_s = field_number(measurement, "limit_s");
    if (limit_s == 0) return true;
    if (field_is(measurement, "status", "compile_error"))
        return limit_s >= run_compile_limit_s(options);
    double chosen_s = field_number(options, "timeout");
    return limit_s >= (chosen_s > 0 ? chosen_s : LAB_LEAST_LIMIT_S);
}

static void let_stand(struct study *study, json_t *measurement, bool cached)
{
    static const char *const unreported[] = {"samples_s", "merged", "transient", "runner"};
    for (size_t i = 0; i < COUNT_OF(unreported); i++) json_object_del(measurement, unreported[i]);
    json_object_set_new(measurement, "cached", json_boolean(cached));
    roll_put(&study->roll, measurement);
}

bool study_recall(struct study *study, struct error *error)
{
    struct run *run = study->run;
    if (!study_enumerate(study, error)) return false;
    if (field_flag(run->options, "fresh")) return true;

    json_t *stored = journal_measurements(&run->journal, study->record, error);
    json_t *verdict =
        stored ? journal_verdict(&run->journal, study->record, study->scope.hex, error) : NULL;
    for (size_t i = 0; i < json_array_size(stored); i++)
        if (still_stands(json_array_get(stored, i), run->options))
            let_stand(study, json_array_get(stored, i), true);
    json_decref(stored);
    study->is_repeat = json_is_object(verdict);
    if (study->is_repeat) study->verdict = verdict;
    ledger_charge(&run->ledger, "store_s");
    return verdict != NULL;
}

/* Only a generated kernel is known to touch all the bytes that it counts. */
static double physical_floor_s(const struct study *study, const json_t *workload)
{
    const json_t *device = lab_device(study->run->lab);
    const json_t *arguments =
        json_object_get(json_array_get(json_object_get(workload, "cases"), 0), "args");
    double peak = field_number(device, "peak_bytes_per_s");
    if (peak == 0 || !study_is_generated(study) || field_number(study->plan, "bytes_index") > 0)
        return 0;
    double held = 0;
    for (size_t i = 0; i < json_array_size(arguments); i++) {
        const json_t *argument = json_array_get(arguments, i);
        held += field_number(argument, "count") *
                (double)element_size(element_type_named(field_text(argument, "type")));
    }
    double moved = result_bytes(study->plan);
    if (json_object_get(study->plan, "distinct_bytes"))
        moved = field_number(study->plan, "distinct_bytes");
    double cache = json_number_value(json_array_get(json_object_get(device, "caches"), 0));
    return (fmin(held, moved) - CACHE_MARGIN * cache) / (peak * PEAK_MARGIN);
}

/* The widest gap between arrays that any configuration or the sweep of pads may ask for. */
static json_int_t most_pad(const struct study *study)
{
    json_t *pads = json_array();
    json_array_extend(pads, json_object_get(study->plan, "pads"));
    for (size_t i = 0; json_array_size(pads) && study->space && i < study->space->parameter_count;
         i++) {
        const json_t *parameter = json_array_get(study->space->parameters, i);
        if (field_is(parameter, "name", "pad"))
            json_array_extend(pads, json_object_get(parameter, "values"));
    }
    json_int_t most = 0;
    for (size_t i = 0; i < json_array_size(pads); i++)
        if (json_integer_value(json_array_get(pads, i)) > most)
            most = json_integer_value(json_array_get(pads, i));
    json_decref(pads);
    return most;
}

bool study_begin(struct study *study, struct error *error)
{
    json_t *workload = script_call(study->run->script, "workload", handle_of(study), error);
    json_t *baseline = workload ? study_ask(study, "variant", study_baseline(study), error) : NULL;
    if (!baseline) {
        json_decref(workload);
        return false;
    }
    json_object_set_new(workload, "most_pad", json_integer(most_pad(study)));
    study->least_s = physical_floor_s(study, workload);
    return lab_begin(study->run->lab, workload, baseline, error);
}

void study_clear(struct study *study)
{
    struct error ignored;
    if (study->plan)
        json_decref(script_call(study->run->script, "close", handle_of(study), &ignored));
    roll_clear(&study->roll);
    space_destroy(study->space);
    json_decref(study->plan);
    json_decref(study->record);
    json_decref(study->first);
    json_decref(study->best);
    json_decref(study->entered);
    json_decref(study->invited);
    json_decref(study->verdict);
    *study = (struct study){0};
}

bool study_on_host(const struct study *study)
{
    return field_is(lab_device(study->run->lab), "backend", "cpu");
}

bool study_is_generated(const struct study *study)
{
    return json_object_get(study->plan, "hints") != NULL;
}

json_t *study_baseline(const struct study *study)
{
    return json_object_get(json_object_get(study->plan, "baseline"), "config");
}

json_t *study_ask(const struct study *study, const char *function, json_t *config,
                  struct error *error)
{
    struct run *run = study->run;
    json_t *request = handle_of(study);
    json_object_set(request, "config", config);
    ledger_charge(&run->ledger, "search_s");
    json_t *reply = script_call(run->script, function, request, error);
    ledger_charge(&run->ledger, "generate_s");
    return reply;
}

void study_accept(struct study *study, json_t *measurement)
{
    double time_s = field_number(measurement, "time_s");
    if (time_s > 0 && time_s < study->least_s) {
        json_object_del(measurement, "time_s");
        json_object_update_new(
            measurement,
            json_pack("{ss so}", "status", "wrong", "message",
                      json_sprintf("took %s, which is faster than the device's memory allows",
                                   format_seconds(time_s).text)));
    }
    if (field_flag(measurement, "transient"))
        study->incomplete = true;
    else
        journal_add(&study->run->journal, study->record, measurement);
    let_stand(study, measurement, false);
}

void study_report(struct study *study, json_t *measurement)
{
    roll_report(&study->roll, json_object_get(measurement, "config"));
    if (!field_is(measurement, "status", "ok") ||
        (study->best && field_number(measurement, "time_s") >= field_number(study->best, "time_s")))
        return;
    json_decref(study->best);
    study->best = json_incref(measurement);
}

bool study_wait(struct study *study, double until_s, json_t **reply, struct error *error)
{
    struct run *run = study->run;
    *reply = NULL;
    while (!*reply && !interrupt_caught() && lab_clock_s(run->lab) < until_s) {
        ledger_charge(&run->ledger, "search_s");
        journal_tick(&run->journal);
        ledger_charge(&run->ledger, "store_s");
        bool shared = crew_pending_elsewhere(&run->crew) > 0;
        if (shared && !crew_hear(&run->crew, reply, error)) return false;
        double tick_s = lab_clock_s(run->lab) + (shared ? CREW_POLL_S : TICK_S);
        if (!*reply && !lab_wait(run->lab, fmin(until_s, tick_s), reply, error)) return false;
    }
    return true;
}

/* An array of the fastest correct one that is reported, if there is any. */
static json_t *fastest_of(const struct roll *roll)
{
    const struct mark *fastest = NULL;
    for (size_t i = 0; i < roll->reported_count; i++) {
        const struct mark *mark = &roll->marks[roll->reported[i]];
        if (mark->is_ok && (!fastest || mark->time_s < fastest->time_s)) fastest = mark;
    }
    return fastest ? json_pack("[o]", roll_measurement(roll, fastest)) : json_array();
}

static void count_status(const json_t *measurement, void *counts)
{
    field_add(counts, field_text(measurement, "status"), 1);
}

json_t *study_result(const struct study *study)
{
    json_t *fastest = fastest_of(&study->roll);
    json_t *result = result_build(study->record, study->verdict, fastest, false);
    json_t *variants = roll_pack(&study->roll);
    json_t *counts = json_object();
    roll_unpack(variants, count_status, counts);
    json_object_update_new(result, json_pack("{so so}", "counts", counts, "variants", variants));
    if (study->space)
        json_object_set_new(result, "space", json_integer((json_int_t)study->space->count));
    json_decref(fastest);
    return result;
}
