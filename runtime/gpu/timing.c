/* Launches a call's steps, and times them on the device's own clock.
 *
 * The stream is held while launches are queued between two events, so the host's pace is not in
 * the time. What is left over beside the kernels is the cost of the events and the gap between
 * one launch and the next. Both are measured with an empty kernel, and taken off; the
 * gap only where the call's first step says so. */
#include "runtime/gpu/gpu.h"

#include "base/memory.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    MOST_ARGUMENTS = 512,    /* 4 KiB of words, which every driver allows */
    MOST_HELD_STEPS = 256,   /* well within the driver's queue, where a launch would block */
    MOST_HOLD_POLLS = 10000, /* each crosses the bus, in about a microsecond */
    CALIBRATION_SAMPLES = 5,
    CALIBRATION_LAUNCHES = 9,
};

/* The part of an empty kernel's period that CUPTI counts as lying between kernels, on Hopper. On
 * any other device the error is still less than that period, one or two microseconds. */
static const double GAP_SHARE = 2.0 / 3;
/* Any longer, and a debugger or another process has the device, so nothing is taken off. */
static const double LONGEST_EMPTY_S = 25e-6;
/* Noise must not take a tiny kernel's time to zero. */
static const double LEAST_KEPT_SHARE = 0.1;

static bool starts_early(const struct gpu *gpu, const struct step *step)
{
    return step->gap == GAP_OVERLAPPED && gpu->vendor->can_start_early &&
           gpu->vendor->can_start_early(step->entry);
}

static int queue_kernel(const struct gpu *gpu, const struct step *step)
{
    void *arguments[MOST_ARGUMENTS + 1];
    for (size_t i = 0; i < step->word_count; i++) arguments[i] = (void *)&step->words[i];
    /* A kernel that takes more then crashes its launch, and never reads stray memory. */
    arguments[step->word_count] = NULL;
    if (starts_early(gpu, step)) return gpu->vendor->start_early(step, arguments);
    return gpu->driver->launch(step->entry, step->grid[0], step->grid[1], step->grid[2],
                               step->block[0], step->block[1], step->block[2], step->shared_bytes,
                               NULL, arguments, NULL);
}

static int queue_step(const struct gpu *gpu, const struct step *step)
{
    const struct reset *library = &step->library;
    if (step->kind == STEP_KERNEL) return queue_kernel(gpu, step);
    if (library->bytes == 0) return GPU_SUCCESS;
    if (step->kind == STEP_COPY)
        return gpu->vendor->copy(library->to, library->from, library->bytes);
    return gpu->driver->set(library->to, library->byte, library->bytes, NULL);
}

static enum outcome step_outcome(struct gpu *gpu, const struct step *step, int result,
                                 struct error *error)
{
    if (result == GPU_SUCCESS) return OUTCOME_OK;
    char doing[200] = "the library call was refused";
    if (step->kind == STEP_KERNEL)
        snprintf(doing, sizeof doing,
                 "cannot launch %ux%ux%u blocks of %ux%ux%u threads with %u bytes of dynamic "
                 "shared memory",
                 step->grid[0], step->grid[1], step->grid[2], step->block[0], step->block[1],
                 step->block[2], step->shared_bytes);
    return gpu_outcome(gpu, result, OUTCOME_REFUSED, doing, error);
}

static enum outcome prepare(struct gpu *gpu, const struct call *call, struct error *error)
{
    const struct gpu_vendor *vendor = gpu->vendor;
    for (const struct step *step = call->steps; step < call->steps + call->step_count; step++) {
        if (step->kind != STEP_KERNEL) continue;
        if (step->word_count > MOST_ARGUMENTS) {
            error_set(error, STATUS_FAILED, "a kernel takes at most %d arguments", MOST_ARGUMENTS);
            return OUTCOME_REFUSED;
        }
        if (vendor->takes_more && vendor->takes_more(step->entry, step->word_count)) {
            error_set(error, STATUS_FAILED, "the kernel takes more than the %zu arguments given",
                      step->word_count);
            return OUTCOME_REFUSED;
        }
        if (step->shared_bytes > 0 && vendor->allow_shared) {
            int result = vendor->allow_shared(step->entry, step->shared_bytes);
            if (result) return step_outcome(gpu, step, result, error);
        }
    }
    return OUTCOME_OK;
}

/* On failure, `*last` is the step that was refused. */
static int queue_calls(const struct gpu *gpu, const struct call *call, size_t repeats,
                       const struct step **last)
{
    int result = GPU_SUCCESS;
    for (size_t i = 0; i < repeats * call->step_count && !result; i++) {
        *last = &call->steps[i % call->step_count];
        result = queue_step(gpu, *last);
    }
    return result;
}

enum outcome gpu_run(struct device *device, const struct call *call, struct error *error)
{
    struct gpu *gpu = gpu_of(device);
    enum outcome outcome = prepare(gpu, call, error);
    if (outcome != OUTCOME_OK) return outcome;
    const struct step *last = NULL;
    int result = queue_calls(gpu, call, 1, &last);
    return step_outcome(gpu, last, result, error);
}

/* The seconds between two events with `repeats` calls between them. */
static enum outcome time_held(struct gpu *gpu, const struct call *call, size_t repeats,
                              double *seconds, struct error *error)
{
    const struct gpu_driver *driver = gpu->driver;
    struct gpu_timer *timer = &gpu->timer;
    unsigned ticket = *timer->gate + 1;
    unsigned most_polls = MOST_HOLD_POLLS;
    void *arguments[] = {(void *)&timer->gate, &ticket, &most_polls};
    const struct step *last = NULL;

    int result = driver->launch(timer->hold_kernel, 1, 1, 1, 1, 1, 1, 0, NULL, arguments, NULL);
    if (!result) result = driver->event_record(timer->start, NULL);
    int refusal = result ? GPU_SUCCESS : queue_calls(gpu, call, repeats, &last);
    if (!result) result = driver->event_record(timer->stop, NULL);
    *timer->gate = ticket;
    if (refusal) return step_outcome(gpu, last, refusal, error);

    float elapsed_ms = 0;
    if (!result) result = driver->synchronize(NULL);
    if (!result) result = driver->event_elapsed_ms(&elapsed_ms, timer->start, timer->stop);
    *seconds = elapsed_ms * 1e-3;
    return gpu_outcome(gpu, result, OUTCOME_MACHINE, "cannot time the kernel", error);
}

/* The least of several, since a disturbance can only add to so short a time. */
static enum outcome time_empty(struct gpu *gpu, size_t launches, double *seconds,
                               struct error *error)
{
    const struct step step = {
        .entry = gpu->timer.empty_kernel, .grid = {1, 1, 1}, .block = {1, 1, 1}};
    const struct call call = {.steps = &step, .step_count = 1};
    enum outcome outcome = OUTCOME_OK;
    *seconds = INFINITY;
    for (int i = 0; i < CALIBRATION_SAMPLES && outcome == OUTCOME_OK; i++) {
        double sample = 0;
        outcome = time_held(gpu, &call, launches, &sample, error);
        *seconds = fmin(*seconds, sample);
    }
    return outcome;
}

static enum outcome calibrate(struct gpu *gpu, struct error *error)
{
    double one_s = 0;
    double many_s = 0;
    enum outcome outcome = time_empty(gpu, 1, &one_s, error);
    if (outcome == OUTCOME_OK) outcome = time_empty(gpu, CALIBRATION_LAUNCHES, &many_s, error);
    if (outcome != OUTCOME_OK) return outcome;
    gpu->timer.calibrated = true;
    if (fmax(one_s, many_s / CALIBRATION_LAUNCHES) > LONGEST_EMPTY_S) return OUTCOME_OK;
    double period_s = fmax(0, (many_s - one_s) / (CALIBRATION_LAUNCHES - 1));
    gpu->timer.event_cost_s = fmax(0, one_s - period_s);
    gpu->timer.launch_gap_s = GAP_SHARE * period_s;
    return OUTCOME_OK;
}

/* How many launch gaps to take off a run of calls. Those between a call's own steps are part of its
 * time. The first launch follows an event, so it cannot start early as it would in a stream. */
static size_t gaps_left_out(const struct gpu *gpu, const struct call *call, size_t calls)
{
    if (call->step_count == 0 || call->steps->gap == GAP_LEFT_OUT) return calls;
    return starts_early(gpu, call->steps) ? 1 : 0;
}

enum outcome gpu_time(struct device *device, const struct call *call, size_t repeats,
                      double *seconds, struct error *error)
{
    struct gpu *gpu = gpu_of(device);
    const struct gpu_timer *timer = &gpu->timer;
    enum outcome outcome = prepare(gpu, call, error);
    if (outcome == OUTCOME_OK && !timer->calibrated) outcome = calibrate(gpu, error);

    size_t most_held = 1 + MOST_HELD_STEPS / (call->step_count + 1);
    double total_s = 0;
    for (size_t done = 0; done < repeats && outcome == OUTCOME_OK; done += most_held) {
        size_t held = repeats - done < most_held ? repeats - done : most_held;
        double held_s = 0;
        outcome = time_held(gpu, call, held, &held_s, error);
        double overhead_s =
            timer->event_cost_s + (double)gaps_left_out(gpu, call, held) * timer->launch_gap_s;
        total_s += fmax(held_s - overhead_s, LEAST_KEPT_SHARE * held_s);
    }
    *seconds = total_s / (double)repeats;
    return outcome;
}
