#include "tuner/tune/run.h"

#include "base/memory.h"
#include "db/ceilings.h"
#include "db/result.h"
#include "runtime/interrupt.h"
#include "tuner/format.h"
#include "tuner/results/print.h"
#include "tuner/tune/crossover.h"
#include "tuner/tune/explore.h"
#include "tuner/tune/final.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

static const double DEFAULT_COMPILE_LIMIT_S = 60;
/* With no limit given, a generated kernel's problems share about this much time. */
static const double DEFAULT_SINGLE_S = 4, DEFAULT_SWEEP_S = 14, DEFAULT_LEAST_EACH_S = 1.2;
/* Left over from a budget, for storing, printing and stopping the children. */
static const double CLOSING_S = 0.03;

double run_compile_limit_s(const json_t *options)
{
    double chosen_s = field_number(options, "compile-timeout");
    return chosen_s > 0 ? chosen_s : DEFAULT_COMPILE_LIMIT_S;
}

static bool begin(struct run *run, const json_t *options, struct error *error)
{
    double now_s = clock_now_s();
    double budget_s = field_number(options, "budget");
    *run = (struct run){
        .options = options,
        .crew = {.seats = 1},
        .ledger = {json_object(), now_s},
        .started_s = now_s,
        .stop_s = budget_s > 0 ? now_s + budget_s - fmin(CLOSING_S, budget_s / 10) : INFINITY,
    };
    interrupt_catch();
    run->script = script_create(error);
    return run->script != NULL;
}

bool run_switch_spec(struct run *run, json_t *operand, struct error *error)
{
    json_decref(run->spec);
    run->spec = script_call(run->script, "open", json_pack("{sO}", "spec", operand), error);
    if (!run->spec) return false;
    if (json_object_get(run->spec, "refusal"))
        return FAIL(error, STATUS_USAGE, "%s", field_text(run->spec, "refusal"));
    ledger_charge(&run->ledger, "spec_s");
    return true;
}

static bool open_lab(struct run *run, size_t card, struct error *error)
{
    const json_t *options = run->options;
    struct lab_settings settings = {
        .device = field_text(options, "device"),
        .backends = json_object_get(run->spec, "backends"),
        .card = card,
        .threads = field_integer(options, "threads"),
        .cold = field_is(options, "cache", "cold"),
        .limit_s = field_number(options, "timeout"),
        .compile_limit_s = run_compile_limit_s(options),
    };
    run->lab = lab_create(&settings, &run->ledger, error);
    ledger_charge(&run->ledger, "device_s");
    return run->lab != NULL;
}

bool run_open(struct run *run, const json_t *options, size_t card, struct error *error)
{
    const json_t *operands = json_object_get(options, "operands");
    if (!begin(run, options, error)) return false;
    if (json_array_size(operands) != 1)
        return FAIL(error, STATUS_USAGE,
                    "tune takes one SPEC: a built-in kernel, a .lua file or a T1 .json file");
    return run_switch_spec(run, json_array_get(operands, 0), error) && open_lab(run, card, error);
}

bool run_open_device(struct run *run, const json_t *options, struct error *error)
{
    return begin(run, options, error) && open_lab(run, 0, error);
}

void run_close(struct run *run)
{
    lab_destroy(run->lab);
    journal_close(&run->journal);
    json_decref(run->spec);
    json_decref(run->ledger.accounts);
    script_destroy(run->script);
}

json_t *run_wall(struct run *run)
{
    ledger_charge(&run->ledger, "search_s");
    json_t *wall = json_copy(run->ledger.accounts);
    json_object_set_new(wall, "total_s", json_real(run->ledger.charged_until_s - run->started_s));
    return wall;
}

bool run_has_output(const json_t *results, const json_t *options)
{
    return json_array_size(results) > 0 || (field_flag(options, "json") && interrupt_caught());
}

void run_print(struct run *run, json_t *results)
{
    /* Results are worth printing even if the database has failed since. */
    struct error ignored;
    if (run->journal.db) (void)db_add_roofs(run->journal.db, results, &ignored);
    json_t *document = json_pack("{sO so}", "results", results, "wall", run_wall(run));
    if (run_has_output(results, run->options)) results_print(document, run->options);
    json_decref(document);
}

json_t *run_identity(const struct run *run)
{
    const json_t *device = lab_device(run->lab);
    json_t *identity = json_pack("{ss ss}", "kernel", field_text(run->spec, "name"), "source",
                                 field_text(run->spec, "source"));
    field_copy(identity, device, "machine backend toolchain driver threads cores");
    return identity;
}

bool run_check_stored(const struct run *run, struct error *error)
{
    return !run->journal.failed ||
           FAIL(error, STATUS_FAILED, "the results were not stored: %s", run->journal.failure.text);
}

bool run_check_uninterrupted(struct error *error)
{
    return !interrupt_caught() ||
           FAIL(error, STATUS_INTERRUPTED,
                "interrupted; what was measured is kept, and the same command resumes");
}

/* Large problems get more time, since their buffers and each of their variants cost more. */
static double weight_of(const struct study *study)
{
    double bytes = result_bytes(study->plan);
    return 1 + fmin(bytes / (study_on_host(study) ? 0x1p27 : 0x1p29), 16);
}

/* When the run should end. Unlike --budget, a default never cuts a problem off with no result. */
static double planned_end_s(const struct run *run, const struct study *first, size_t count)
{
    bool is_counted = json_object_get(run->options, "max-evals") ||
                      field_is(run->options, "strategy", "exhaustive");
    if (run->allowance_s > 0 && (isfinite(run->stop_s) || !is_counted))
        return lab_clock_s(run->lab) + run->allowance_s;
    if (isfinite(run->stop_s) || !study_is_generated(first) || is_counted) return run->stop_s;
    double wanted_s = fmin(DEFAULT_SINGLE_S * (double)(count + 1) / 2, DEFAULT_SWEEP_S);
    return lab_clock_s(run->lab) + fmax(wanted_s, DEFAULT_LEAST_EACH_S * (double)count);
}

static bool tune(struct study *study, const struct study *previous, double end_s,
                 struct error *error)
{
    struct run *run = study->run;
    if (!study_recall(study, error)) return false;
    bool sound = true;
    if (study->verdict) {
        sound = explore_recall(study, error);
    } else if (lab_clock_s(run->lab) >= run->stop_s && study->roll.count == 0) {
        return true;
    } else {
        sound = study_begin(study, error) && explore(study, previous, &end_s, error) &&
                final_hold(study, end_s, error);
        bool behind = isfinite(run->stop_s) && lab_clock_s(run->lab) > end_s;
        sound = sound && (behind || crossover_find(study, previous, error));
        lab_end(run->lab);
    }
    ledger_charge(&run->ledger, "search_s");
    journal_flush(&run->journal, study->record, study->is_repeat ? NULL : study->verdict);
    ledger_charge(&run->ledger, "store_s");
    return sound;
}

static void explain_no_winner(const struct study *study, struct error *error)
{
    char *problem = format_value(json_object_get(study->record, "problem"));
    const char *named = *problem ? problem : field_text(study->record, "kernel");
    const struct roll *roll = &study->roll;
    json_t *first =
        roll->reported_count ? roll_measurement(roll, &roll->marks[roll->reported[0]]) : NULL;
    if (first)
        error_set(error, STATUS_FAILED, "no variant is correct for %s; the first was %s: %s", named,
                  field_text(first, "status"), field_text(first, "message"));
    else
        error_set(error, STATUS_FAILED, "the budget ended before anything was measured for %s",
                  named);
    json_decref(first);
    free(problem);
}

static bool tune_all(struct run *run, struct study *studies, size_t count, json_t *results,
                     struct error *error)
{
    double end_s = planned_end_s(run, studies, count);
    double weight_left = 0;
    for (size_t i = 0; i < count; i++) weight_left += weight_of(&studies[i]);

    bool all_won = true;
    size_t results_before = json_array_size(results);
    for (size_t i = 0; i < count && !interrupt_caught(); i++) {
        struct study *study = &studies[i];
        double now_s = lab_clock_s(run->lab);
        double share = weight_of(study) / weight_left;
        weight_left -= weight_of(study);
        progress_begin(&run->progress, json_object_get(study->record, "problem"), i, count);
        bool sound = tune(study, i ? study - 1 : NULL, now_s + (end_s - now_s) * share, error);
        progress_clear(&run->progress);

        bool measured = study->roll.reported_count > 0;
        json_t *result = study_result(study);
        if (measured) json_array_append(results, result);
        bool lost = json_is_null(json_object_get(result, "best")) &&
                    (measured || (i + 1 == count && json_array_size(results) == results_before));
        json_decref(result);
        if (!sound) return false;
        if (lost && all_won) explain_no_winner(study, error);
        all_won &= !lost;
        if (i > 0) study_clear(study - 1);
    }
    if (!run_check_uninterrupted(error)) return false;
    size_t missed = count - (json_array_size(results) - results_before);
    if (missed > 0 && all_won)
        (void)fprintf(stderr,
                      "hone: the budget ended before %zu of the %zu problems were measured; the "
                      "same command goes on with those\n",
                      missed, count);
    return all_won;
}

bool run_problems(struct run *run, json_t *words, json_t *results, struct error *error)
{
    json_t *problems =
        script_call(run->script, "problems",
                    json_pack("{sO sO sO}", "spec", json_object_get(run->spec, "handle"), "words",
                              words, "device", lab_device(run->lab)),
                    error);
    size_t count = json_array_size(problems);
    struct study *studies = memory_new(count, sizeof *studies);
    bool sound = problems != NULL;
    for (size_t i = 0; sound && i < count; i++)
        sound = study_plan(&studies[i], run, json_array_get(problems, i), error);
    ledger_charge(&run->ledger, "spec_s");

    /* Last, so that bad input leaves no new file behind. */
    sound = sound && study_enumerate(studies, error) &&
            journal_open(&run->journal, field_text(run->options, "db"), error);
    ledger_charge(&run->ledger, "store_s");
    sound = sound && tune_all(run, studies, count, results, error);
    if (sound || error->status == STATUS_INTERRUPTED) sound = run_check_stored(run, error) && sound;

    for (size_t i = 0; i < count; i++) study_clear(&studies[i]);
    free(studies);
    json_decref(problems);
    return sound;
}
