/* `hone survey`: tunes the jobs of spec/survey.lua on one device, sharing one budget among them. */
#include "base/text.h"
#include "db/ceilings.h"
#include "runtime/devices.h"
#include "runtime/interrupt.h"
#include "tuner/command.h"
#include "tuner/format.h"
#include "tuner/results/json.h"
#include "tuner/results/roll.h"
#include "tuner/survey/page.h"
#include "tuner/tune/run.h"

#include <math.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

static const double HOST_BUDGET_S = 120, GPU_BUDGET_S = 60;
/* Of the budget, for stopping the worker and printing. */
static const double CLOSING_SHARE = 0.01;
/* An allowance of 0 would mean no limit. */
static const double LEAST_SHARE_S = 0.1;
/* To finish its problems, a job may overrun by this share of the time of the jobs after it. */
static const double OVERRUN_SHARE = 0.25;

struct survey {
    struct run run;
    json_t *results;
    json_t *kernels; /* by name: {name, status, reason} */
    double stop_s;   /* when the budget ends */
    double end_s; /* when the survey should; sooner, by the shares of jobs that were done before */
    double weight_left;
    json_int_t measured;
};

/* A kernel's first setback stands. */
static void note(struct survey *survey, const json_t *job, const char *status, const char *reason)
{
    const char *name = field_text(job, "kernel");
    const json_t *earlier = json_object_get(survey->kernels, name);
    if (!earlier || field_is(earlier, "status", "tuned"))
        json_object_set_new(survey->kernels, name,
                            json_pack("{ss ss so*}", "name", name, "status", status, "reason",
                                      reason ? text_printable(reason) : NULL));
}

static void count_if_new(const json_t *measurement, void *count)
{
    *(json_int_t *)count += !field_flag(measurement, "cached");
}

static json_int_t count_measured(const json_t *results)
{
    json_int_t count = 0;
    for (size_t i = 0; i < json_array_size(results); i++)
        roll_unpack(json_object_get(json_array_get(results, i), "variants"), count_if_new, &count);
    return count;
}

static bool all_won(const json_t *results)
{
    for (size_t i = 0; i < json_array_size(results); i++)
        if (!json_is_object(json_object_get(json_array_get(results, i), "best"))) return false;
    return true;
}

/* Tells each result what its problem was chosen for. */
static void label(const json_t *job, json_t *results)
{
    size_t i;
    json_t *stop;
    json_array_foreach (json_object_get(job, "stops"), i, stop) {
        for (size_t k = 0; k < json_array_size(results); k++) {
            json_t *result = json_array_get(results, k);
            const json_t *problem = json_object_get(result, "problem");
            const json_t *size = json_object_get(stop, "size");
            if (!size || json_equal(size, json_object_get(problem, field_text(job, "size_name"))))
                field_copy(result, stop, "level headline");
            field_copy(result, job, "chosen");
        }
    }
}

/* A kernel that fails is noted, and the survey goes on. */
static void tune_job(struct survey *survey, const json_t *job)
{
    struct run *run = &survey->run;
    double left_s = fmax(0, survey->end_s - lab_clock_s(run->lab));
    double share_s = left_s * fmin(1, field_number(job, "weight") / survey->weight_left);
    survey->weight_left -= field_number(job, "weight");
    run->allowance_s = fmax(share_s, LEAST_SHARE_S);
    run->stop_s = survey->stop_s - (1 - OVERRUN_SHARE) * (left_s - share_s);

    if (!json_object_get(survey->kernels, field_text(job, "kernel")) && isatty(STDERR_FILENO))
        fprintf(stderr, "%s, with %.0f s left\n", field_text(job, "kernel"), left_s);
    struct error cause;
    json_t *results = json_array();
    bool done = run_switch_spec(run, json_object_get(job, "kernel"), &cause) &&
                run_problems(run, json_object_get(job, "words"), results, &cause);
    bool is_whole = json_array_size(results) == json_array_size(json_object_get(job, "stops"));
    bool is_late = lab_clock_s(run->lab) >= run->stop_s;
    if (interrupt_caught())
        note(survey, job, "unfinished", "interrupted");
    else if (!done && !(is_late && all_won(results)))
        note(survey, job, cause.status == STATUS_USAGE ? "skipped" : "failed", cause.text);
    else
        note(survey, job, is_whole ? "tuned" : "unfinished", is_whole ? NULL : "out of time");

    json_int_t measured = count_measured(results);
    if (is_whole && measured == 0 && !is_late) survey->end_s -= share_s;
    survey->measured += measured;
    label(job, results);
    json_array_extend(survey->results, results);
    json_decref(results);
}

static bool tune_jobs(struct survey *survey, const json_t *jobs, struct error *error)
{
    size_t i;
    json_t *job;
    json_array_foreach (jobs, i, job) survey->weight_left += field_number(job, "weight");
    json_array_foreach (jobs, i, job) {
        if (json_object_get(job, "skipped"))
            note(survey, job, "skipped", field_text(job, "skipped"));
        else if (interrupt_caught() || survey->run.journal.failed)
            note(survey, job, "unfinished", "interrupted");
        else
            tune_job(survey, job);
    }
    if (!run_check_stored(&survey->run, error) || !run_check_uninterrupted(error)) return false;
    const char *name;
    json_t *kernel;
    json_object_foreach (survey->kernels, name, kernel)
        if (field_is(kernel, "status", "failed"))
            return FAIL(error, STATUS_FAILED, "%s: %s", name, field_text(kernel, "reason"));
    return json_array_size(survey->results) > 0 ||
           FAIL(error, STATUS_FAILED, "the budget ended before anything was measured");
}

static bool print(struct survey *survey, json_t *levels, struct error *error)
{
    const struct run *run = &survey->run;
    json_t *device = lab_device(run->lab);
    json_t *ceilings = db_ceilings(run->journal.db, field_text(device, "machine"),
                                   field_integer(device, "threads"), error);
    bool sound = ceilings && db_add_roofs(run->journal.db, survey->results, error);
    json_t *kernels = field_values(survey->kernels);
    json_t *document =
        json_pack("{sO sf sf sI sO so? so sO}", "device", device, "budget_s",
                  field_number(run->options, "budget"), "wall_s", clock_now_s() - run->started_s,
                  "measured", survey->measured, "levels", levels, "ceilings", ceilings, "kernels",
                  kernels, "results", survey->results);
    if (field_flag(run->options, "json"))
        results_print_json(document);
    else
        survey_print(document);
    json_decref(document);
    return sound;
}

/* The budget stays among the options, since it is part of what a repeat finds its verdicts by. */
static json_t *make_plan(struct survey *survey, json_t *options, struct error *error)
{
    struct run *run = &survey->run;
    json_t *device = lab_device(run->lab);
    if (!json_object_get(options, "budget"))
        json_object_set_new(
            options, "budget",
            json_real(field_is(device, "backend", "cpu") ? HOST_BUDGET_S : GPU_BUDGET_S));
    double budget_s = field_number(options, "budget");
    survey->end_s = survey->stop_s = run->started_s + (1 - CLOSING_SHARE) * budget_s;
    return script_call_in(run->script, "spec.survey", "plan",
                          json_pack("{sO so sf sO}", "device", device, "devices", devices_list(),
                                    "budget_s", budget_s, "kernels",
                                    json_object_get(options, "operands")),
                          error);
}

static bool run_survey(const json_t *given, struct error *error)
{
    if (json_array_size(json_object_get(given, "problem")) > 0)
        return FAIL(error, STATUS_USAGE,
                    "survey chooses its own problems; `hone tune` takes yours");
    json_t *options = json_copy((json_t *)given);
    struct survey survey = {.results = json_array(), .kernels = json_object()};
    json_t *plan =
        run_open_device(&survey.run, options, error) ? make_plan(&survey, options, error) : NULL;
    bool done = plan && journal_open(&survey.run.journal, field_text(options, "db"), error);
    if (done) {
        struct error later;
        done = tune_jobs(&survey, json_object_get(plan, "jobs"), error);
        done &= print(&survey, json_object_get(plan, "levels"), done ? error : &later);
    }
    json_decref(plan);
    run_close(&survey.run);
    json_decref(survey.kernels);
    json_decref(survey.results);
    json_decref(options);
    return done;
}

const struct command command_survey = {
    .name = "survey",
    .usage = "[KERNEL...]",
    .summary = "tune every built-in kernel for this machine, in two minutes or on a GPU one",
    .options = "device threads budget max-evals seed fresh db json",
    .examples = "hone survey\n"
                "hone survey --device cpu --threads 1 --budget 5m\n"
                "hone survey copy triad roofline --budget 20s --json\n",
    .run = run_survey,
};
