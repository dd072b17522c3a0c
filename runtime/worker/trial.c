#include "runtime/worker/trial.h"

#include "base/clock.h"
#include "base/field.h"
#include "base/memory.h"
#include "runtime/worker/calls.h"
#include "runtime/worker/inspect.h"

#include <math.h>
#include <stdlib.h>

static const double SAMPLE_S = 60e-6;
/* After another variant has run, a call shorter than this first brings the caches to its own state.
 */
static const double REWARM_BELOW_S = 0.02;
/* What loading, priming and the first launch may add to a call before it counts as hung. */
static const double GRACE_S = 0.25, LOAD_S = 10;
/* After streaming stores, a last-level cache takes this many passes to hold the data again. */
enum { HOST_REWARM_CALLS = 3 };
/* Passes that together take longer have more data than it holds, and only cost a final rounds. */
static const double REWARM_ENOUGH_S = 4e-3;
enum { MOST_SINGLE_CALLS = 16, MOST_DEVICE_REPEATS = 64 };
/* A GPU's L2 takes a run of calls to settle under a variant's cache hints, and a lone call's time
 * moves by some 2% from one to the next. Beyond the longest run, neither matters. */
static const double DEVICE_RUN_CALLS = 16, LONGEST_RUN_S = 1.2e-3;

struct trial {
    struct court *court;
    const json_t *variant;
    struct module *module;
    json_t *member;
    struct call *calls, *preparations; /* for each scene */
    double call_s;                     /* the latest estimate; 0 before the first call */
};

static bool judge(struct court *court, enum outcome outcome)
{
    static const char *const statuses[] = {[OUTCOME_REFUSED] = "launch_error",
                                           [OUTCOME_CRASHED] = "crashed",
                                           [OUTCOME_MACHINE] = NULL};
    court->status = statuses[outcome];
    court->spoiled |= outcome == OUTCOME_CRASHED;
    return outcome == OUTCOME_OK;
}

static void allow(struct court *court, double seconds)
{
    court->pulse->deadline_s = clock_now_s() + seconds;
}

/* For hone's own passes over the buffers, which are slow only if the buffers are vast. */
static void allow_housework(struct court *court)
{
    double bytes = 0;
    for (size_t i = 0; i < court->stage->argument_count; i++)
        bytes += buffer_footprint(&court->stage->scenes->buffers[i]);
    allow(court, court->limit_s + LOAD_S + bytes / 5e7);
}

struct trial *trial_create(struct court *court, const json_t *variant)
{
    struct trial *trial = memory_new(1, sizeof *trial);
    *trial = (struct trial){.court = court, .variant = variant};
    allow_housework(court);
    bool loaded = !json_object_get(variant, "key") ||
                  judge(court, modules_load(court->modules, field_text(variant, "key"),
                                            &trial->module, &trial->member, &court->error));
    struct binding binding = {court->stage,  court->modules,
                              trial->module, trial->member,
                              court->drive,  (int)field_integer(variant, "threads")};
    const json_t *prepare = json_object_get(variant, "prepare");
    if (loaded) {
        trial->calls = calls_create(&binding, json_object_get(variant, "calls"), &court->error);
        if (trial->calls && prepare)
            trial->preparations = calls_create(&binding, prepare, &court->error);
        if (trial->calls && (trial->preparations || !prepare)) return trial;
        court->status = "compile_error";
    }
    trial_destroy(trial);
    return NULL;
}

void trial_destroy(struct trial *trial)
{
    if (!trial) return;
    if (trial->court->seated == trial) trial->court->seated = NULL;
    calls_destroy(trial->calls, trial->court->stage);
    calls_destroy(trial->preparations, trial->court->stage);
    json_decref(trial->member);
    free(trial);
}

struct digest trial_identity(const struct trial *trial)
{
    json_t *parts = json_pack("[sO?II]", field_text(trial->member, "identity"),
                              json_array_get(json_object_get(trial->variant, "calls"), 0),
                              (json_int_t)field_integer(trial->variant, "threads"),
                              (json_int_t)field_integer(trial->variant, "pad"));
    struct digest identity = digest_json(parts);
    json_decref(parts);
    return identity;
}

static bool fill_symbols(struct trial *trial)
{
    struct court *court = trial->court;
    const struct place *place = &court->stage->place;
    const char *argument = NULL;
    json_t *name = NULL;
    json_object_foreach (json_object_get(trial->member, "symbols"), argument, name) {
        const struct buffer *buffer =
            &court->stage->scenes->buffers[stage_position(court->stage, argument)];
        size_t room = 0;
        void *symbol =
            place->backend->find(place->device, trial->module, json_string_value(name), &room);
        if (!symbol || room < buffer->bytes) {
            error_set(&court->error, STATUS_FAILED,
                      "the variable for %s has room for %zu bytes, and needs %zu", argument, room,
                      buffer->bytes);
            return judge(court, OUTCOME_REFUSED);
        }
        struct reset copy = {.to = symbol, .from = buffer->device.data, .bytes = buffer->bytes};
        if (!judge(court, place->backend->reset(place->device, &copy, 1, &court->error)))
            return false;
    }
    return true;
}

/* Queues one untimed call for each scene in [first, end). */
static bool run_scenes(struct trial *trial, const struct call *calls, size_t first, size_t end)
{
    struct court *court = trial->court;
    const struct place *place = &court->stage->place;
    allow(court, court->limit_s + GRACE_S);
    for (size_t s = first; calls && s < end; s++)
        if (calls[s].step_count &&
            !judge(court, place->backend->run(place->device, &calls[s], &court->error)))
            return false;
    return true;
}

/* Primes the stage, and if it was last used by another trial, makes it this one's. */
static bool seat(struct trial *trial, size_t scenes, unsigned primings)
{
    struct court *court = trial->court;
    bool arriving = court->seated != trial;
    allow_housework(court);
    stage_pad(court->stage, (size_t)field_integer(trial->variant, "pad"));
    court->seated = trial;
    return judge(court, stage_prime(court->stage, scenes, primings, &court->error)) &&
           (!arriving ||
            (fill_symbols(trial) && run_scenes(trial, trial->preparations, 0, scenes)));
}

static bool time_calls(struct trial *trial, const struct call *call, size_t repeats,
                       double *seconds)
{
    struct court *court = trial->court;
    const struct place *place = &court->stage->place;
    allow(court, court->limit_s + GRACE_S);
    if (!judge(court, place->backend->time(place->device, call, repeats, seconds, &court->error)))
        return false;
    trial->call_s = *seconds;
    return true;
}

bool trial_run(struct trial *trial, bool every_case)
{
    struct court *court = trial->court;
    size_t scenes = every_case ? court->stage->scene_count : 1;
    /* Canaries are set only on arrival, so that damage done while timing is still found. */
    unsigned primings = PRIME_RESTORE | PRIME_POISON | (court->seated != trial ? PRIME_CLEAR : 0);
    double seconds = 0;
    if (!seat(trial, scenes, primings) || !run_scenes(trial, trial->calls, 1, scenes) ||
        !time_calls(trial, trial->calls, 1, &seconds))
        return false;
    allow_housework(court);
    if (seconds <= court->limit_s) return true;
    court->status = "timeout";
    return FAIL(&court->error, STATUS_FAILED, "a call took %.3g s, and the limit is %.3g s",
                seconds, court->limit_s);
}

bool trial_verify(struct trial *trial, bool every_case)
{
    struct court *court = trial->court;
    enum finding finding = FINDING_RIGHT;
    size_t scenes = every_case ? court->stage->scene_count : 1;
    if (!trial_run(trial, every_case) ||
        !judge(court, stage_settle(court->stage, scenes, &court->error)) ||
        !judge(court, inspect_scenes(court->stage, scenes, &finding, &court->error)))
        return false;
    court->status = "wrong";
    court->spoiled |= finding == FINDING_SPOILED;
    return finding == FINDING_RIGHT;
}

/* The mean of calls that each start from restored, and perhaps evicted, buffers. */
static bool sample_singly(struct trial *trial, double length_s, double *seconds)
{
    struct court *court = trial->court;
    double total_s = 0;
    int calls = 0;
    for (; calls < MOST_SINGLE_CALLS && total_s < length_s; calls++) {
        if (!seat(trial, 1, PRIME_RESTORE) ||
            (court->cold && !judge(court, stage_evict(court->stage, &court->error))) ||
            !time_calls(trial, trial->calls, 1, seconds))
            return false;
        total_s += *seconds;
    }
    *seconds = total_s / calls;
    return true;
}

/* Repeats the call, more often each time, until the sample is long enough. */
static bool sample_repeated(struct trial *trial, double length_s, double *seconds)
{
    const struct stage *stage = trial->court->stage;
    struct call call = *trial->calls;
    struct step mixed = *call.steps;
    mixed.word_sets = stage->scenes->word_sets;
    if (mixed.word_sets > 1) call.steps = &mixed;

    double most = stage->place.is_host ? INFINITY : MOST_DEVICE_REPEATS;
    for (;;) {
        double turn_s = trial->call_s * (double)mixed.word_sets;
        double repeats = turn_s > 0 ? fmin(ceil(length_s / turn_s), most) : 1;
        if (!seat(trial, 1, PRIME_RESTORE) || !time_calls(trial, &call, (size_t)repeats, seconds))
            return false;
        if (repeats == most || repeats * (double)mixed.word_sets * *seconds >= length_s / 2)
            return true;
    }
}

static bool works_in_place(const struct stage *stage)
{
    for (size_t i = 0; i < stage->argument_count; i++)
        if (stage->scenes->buffers[i].role == ROLE_INOUT) return true;
    return false;
}

bool trial_sample(struct trial *trial, double *seconds)
{
    const struct court *court = trial->court;
    bool singly = court->cold || (field_flag(court->stage->workload, "restore_each") &&
                                  works_in_place(court->stage));
    bool (*sample)(struct trial *, double, double *) = singly ? sample_singly : sample_repeated;
    if (court->seated != trial) {
        unsigned primings = !court->seated || trial->preparations ? PRIME_CLEAR : 0;
        if (!seat(trial, 1, primings)) return false;
        double calls_wanted = court->stage->place.is_host && !court->cold ? HOST_REWARM_CALLS : 1;
        for (double calls = 0; calls < calls_wanted && trial->call_s < REWARM_BELOW_S;) {
            if (!sample(trial, SAMPLE_S, seconds)) return false;
            calls += ceil(SAMPLE_S / *seconds);
            if (calls * *seconds > REWARM_ENOUGH_S) break;
        }
    }
    double run_s =
        fmin(DEVICE_RUN_CALLS * trial->call_s, fmin(LONGEST_RUN_S, court->sample_room_s));
    bool in_runs = !singly && !court->stage->place.is_host;
    return sample(trial, in_runs ? fmax(SAMPLE_S, run_s) : SAMPLE_S, seconds);
}
