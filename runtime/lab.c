#include "runtime/lab.h"

#include "base/memory.h"
#include "runtime/compile/pool.h"
#include "runtime/cpu/cc.h"
#include "runtime/devices.h"
#include "runtime/interrupt.h"
#include "runtime/process.h"
#include "runtime/setup.h"
#include "runtime/turns.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

static const double TICK_S = 0.05, OPEN_LIMIT_S = 120, REFERENCE_LIMIT_S = 600;
/* With no --timeout, a call may take this many times the best, or the reference before that. */
static const double SLOWNESS = 20, FIRST_LIMIT_S = 10;

/* What the worker has been asked for, in order. It is there once it is no longer busy. */
enum phase { PHASE_STARTED, PHASE_OPEN, PHASE_STAGED };

struct lab {
    struct lab_settings settings;
    struct ledger *ledger;
    json_t *device, *host;
    bool on_host;
    size_t compilers;
    struct pool *pool;
    struct pollfd *watched;
    struct turns turns;
    double waited_s;

    struct process *worker;
    enum phase phase;
    size_t served; /* by this worker */
    struct setup setup;
    json_t *queue; /* requests, each with the `config` to hand back and the `keys` that it needs */
    json_t *running; /* the one that the worker has */
    double best_s, reference_s;
    json_t *findings;
};

/* A copy of the CPU's record with no more than the threads allowed. */
static json_t *narrow(const json_t *host, int64_t threads)
{
    static const char *const counts[] = {"threads", "cores"};
    json_t *copy = json_deep_copy(host);
    for (size_t i = 0; i < COUNT_OF(counts); i++)
        if (threads > 0 && threads < field_integer(copy, counts[i]))
            json_object_set_new(copy, counts[i], json_integer(threads));
    return copy;
}

struct lab *lab_create(const struct lab_settings *settings, struct ledger *ledger,
                       struct error *error)
{
    const json_t *host = devices_host(error);
    if (!host || (!*field_text(host, "toolchain") && !cc_identify(error))) return NULL;

    struct lab *lab = memory_new(1, sizeof *lab);
    *lab = (struct lab){
        .settings = *settings,
        .ledger = ledger,
        .host = narrow(host, settings->threads),
        .compilers = (size_t)field_integer(host, "threads"),
        .queue = json_array(),
        .findings = json_object(),
    };
    turns_open(&lab->turns);
    lab->watched = memory_new((lab->compilers + 1) * PROCESS_WATCHED, sizeof *lab->watched);
    lab->pool = pool_create(lab->compilers, settings->compile_limit_s, error);
    struct head_start ahead = {.card = settings->card, .pool = lab->pool};
    if (lab->pool)
        lab->device = devices_choose_ahead(settings->device, settings->backends, &ahead, error);
    lab->worker = ahead.worker;
    if (!lab->device) {
        lab_destroy(lab);
        return NULL;
    }
    lab->on_host = field_is(lab->device, "backend", "cpu");
    if (lab->on_host) json_object_update(lab->device, lab->host);
    return lab;
}

static void drop_worker(struct lab *lab)
{
    process_destroy(lab->worker);
    lab->worker = NULL;
    lab->phase = PHASE_STARTED;
    lab->served = 0;
}

void lab_destroy(struct lab *lab)
{
    if (!lab) return;
    process_dismiss(lab->worker);
    pool_destroy(lab->pool);
    drop_worker(lab);
    turns_close(&lab->turns);
    setup_clear(&lab->setup);
    json_decref(lab->findings);
    json_decref(lab->running);
    json_decref(lab->queue);
    json_decref(lab->device);
    json_decref(lab->host);
    free(lab->watched);
    free(lab);
}

json_t *lab_device(const struct lab *lab)
{
    return lab->device;
}

json_t *lab_findings(const struct lab *lab)
{
    return lab->findings;
}

size_t lab_compilers(const struct lab *lab)
{
    return lab->compilers;
}

double lab_clock_s(const struct lab *lab)
{
    return clock_now_s() - lab->waited_s;
}

static bool take_turn(struct lab *lab, enum turn turn)
{
    if (lab->turns.cores == turn) return true;
    ledger_charge(lab->ledger, "search_s");
    bool taken = turns_take(&lab->turns, turn, field_text(lab->device, "bus_id"));
    lab->waited_s += ledger_charge(lab->ledger, "turn_s");
    return taken;
}

bool lab_begin(struct lab *lab, json_t *workload, json_t *baseline, struct error *error)
{
    /* An OpenMP runtime reads its places once. */
    const json_t *cpus = json_object_get(workload, "cpus");
    const json_t *cpus_before = json_object_get(lab->setup.workload, "cpus");
    if ((cpus || cpus_before) && !json_equal(cpus, cpus_before)) drop_worker(lab);
    json_object_clear(lab->findings);
    setup_clear(&lab->setup);
    lab->setup = (struct setup){lab->pool, lab->device, lab->host, workload, .baseline = baseline};
    setup_submit(&lab->setup);
    if (lab->phase == PHASE_STAGED) lab->phase = PHASE_OPEN;
    lab->best_s = lab->reference_s = 0;
    /* These compile while the caller generates the first variants. */
    return pool_is_idle(lab->pool) || !take_turn(lab, TURN_SHARED) ||
           pool_dispatch(lab->pool, error);
}

void lab_end(struct lab *lab)
{
    lab_abandon(lab);
    pool_abandon(lab->pool);
    if (process_is_busy(lab->worker)) drop_worker(lab);
    json_decref(lab->running);
    lab->running = NULL;
    lab_rest(lab);
}

void lab_rest(struct lab *lab)
{
    if (lab_pending(lab) == 0) turns_take(&lab->turns, TURN_NONE, "");
}

void lab_measure(struct lab *lab, json_t *variant, json_t *config)
{
    json_t *key = setup_submit_variant(&lab->setup, variant);
    json_array_append_new(lab->queue, json_pack("{ss so so s[O?]}", "op", "measure", "variant",
                                                variant, "config", config, "keys", key));
}

void lab_final(struct lab *lab, json_t *variants, double allowance_s)
{
    json_t *keys = json_array();
    for (size_t i = 0; i < json_array_size(variants); i++) {
        json_t *key = setup_submit_variant(&lab->setup, json_array_get(variants, i));
        json_array_append(keys, key ? key : json_null());
    }
    json_array_append_new(lab->queue,
                          json_pack("{ss so sf so}", "op", "final", "variants", variants,
                                    "allowance_s", allowance_s, "keys", keys));
}

size_t lab_pending(const struct lab *lab)
{
    return json_array_size(lab->queue) + (lab->running != NULL);
}

void lab_abandon(struct lab *lab)
{
    json_array_clear(lab->queue);
    pool_abandon(lab->pool);
    if (lab->setup.workload) setup_submit(&lab->setup);
}

static double call_limit_s(const struct lab *lab)
{
    if (lab->settings.limit_s > 0) return lab->settings.limit_s;
    if (lab->best_s > 0) return fmax(LAB_LEAST_LIMIT_S, SLOWNESS * lab->best_s);
    return fmax(FIRST_LIMIT_S, SLOWNESS * lab->reference_s);
}

/* Takes over `reply`, and dresses it as the answer to `request`. */
static json_t *answer(const json_t *request, json_t *reply, size_t runner)
{
    if (field_is(request, "op", "measure"))
        json_object_set(reply, "config", json_object_get(request, "config"));
    else if (json_object_get(reply, "status"))
        json_object_set_new(reply, "runner", json_integer((json_int_t)runner));
    return reply;
}

/* Starts the first request whose code is compiled, or answers one whose code will not compile.
 * With no `reply` to put that in, it is left for later. */
static void start_request(struct lab *lab, json_t **reply)
{
    size_t i = 0;
    json_t *request = NULL;
    json_array_foreach (lab->queue, i, request) {
        size_t runner = 0;
        const json_t *result = setup_result(&lab->setup, json_object_get(request, "keys"), &runner);
        if (!result || (!json_is_true(result) && !reply)) continue;
        if (json_is_true(result)) {
            if (lab->on_host && !take_turn(lab, TURN_ALONE)) return;
            json_object_update_new(
                request, json_pack("{sf sf}", "best_s", lab->best_s, "limit_s", call_limit_s(lab)));
            lab->running = json_incref(request);
            process_ask(lab->worker, json_incref(request), 0);
        } else {
            *reply = answer(request, json_deep_copy(result), runner);
            json_object_set_new(*reply, "status", json_string("compile_error"));
        }
        json_array_remove(lab->queue, i);
        return;
    }
}

/* The host's record, with only the CPUs that the workload names if it names any. */
static json_t *team_of(const struct lab *lab)
{
    json_t *team = json_copy(lab->host);
    json_t *cpus = json_object_get(lab->setup.workload, "cpus");
    if (cpus)
        json_object_update_new(
            team, json_pack("{sO sI}", "cpus", cpus, "threads", (json_int_t)json_array_size(cpus)));
    return team;
}

/* Gives the worker, which is free, the next thing that it can do. */
static bool feed_worker(struct lab *lab, json_t **reply, struct error *error)
{
    json_t *request = NULL;
    if (!lab->worker && !(lab->worker = process_start("worker", error))) return false;
    switch (lab->phase) {
    case PHASE_STARTED:
        process_ask(lab->worker,
                    json_pack("{ss sO so so}", "op", "open", "device", lab->device, "host",
                              team_of(lab), "folder", json_string_nocheck(pool_folder(lab->pool))),
                    OPEN_LIMIT_S);
        lab->phase = PHASE_OPEN;
        return true;
    case PHASE_OPEN:
        if (!setup_request(&lab->setup, &request, error)) return false;
        if (!request) return true;
        json_object_update_new(request, json_pack("{sb sf}", "cold", lab->settings.cold, "limit_s",
                                                  fmax(REFERENCE_LIMIT_S, lab->settings.limit_s)));
        if (json_object_get(request, "baseline") && lab->settings.limit_s > 0)
            json_object_set_new(request, "limit_s", json_real(lab->settings.limit_s));
        process_ask(lab->worker, request, 0);
        lab->phase = PHASE_STAGED;
        return true;
    case PHASE_STAGED:
        if (!lab->on_host || pool_is_idle(lab->pool)) start_request(lab, reply);
    }
    return true;
}

static bool feed(struct lab *lab, json_t **reply, struct error *error)
{
    if (lab_pending(lab) == 0) {
        /* Waiting for others' results, perhaps from these very cores. */
        if (reply) lab_rest(lab);
        return true;
    }
    bool timing_host = lab->on_host && lab->running;
    bool compiling = !pool_is_idle(lab->pool) && !timing_host;
    if ((compiling || !lab->on_host || lab->phase != PHASE_STAGED) && !timing_host &&
        !take_turn(lab, TURN_SHARED))
        return true;
    if (compiling && !pool_dispatch(lab->pool, error)) return false;
    return process_is_busy(lab->worker) || json_array_size(lab->queue) == 0 ||
           feed_worker(lab, reply, error);
}

static json_t *describe_loss(const struct lab *lab, enum process_state state,
                             const struct error *death)
{
    const struct pulse *pulse = process_pulse(lab->worker);
    double limit_s = field_number(lab->running, "limit_s");
    if (state == PROCESS_LATE)
        return json_pack("{ss so}", "status", "timeout", "message",
                         json_sprintf("was stopped after %.3g s in one call", limit_s));
    size_t noted = strnlen(pulse->fault, sizeof pulse->fault);
    return json_pack("{ss so sb}", "status", pulse->wrote_input ? "wrong" : "crashed", "message",
                     noted ? text_from_bytes(pulse->fault, noted) : json_string(death->text),
                     "transient", state == PROCESS_STARVED);
}

static void add_printed(const struct lab *lab, json_t *reply)
{
    json_t *printed = process_printed(lab->worker);
    const char *message = field_text(reply, "message");
    if (printed)
        json_object_set_new(reply, "message",
                            json_sprintf("%s%sprinted: %s", message, *message ? "; " : "",
                                         json_string_value(printed)));
    json_decref(printed);
}

/* Takes over the worker's `reply`, which is NULL if the worker was lost. */
static json_t *conclude(struct lab *lab, enum process_state state, json_t *reply,
                        const struct error *death)
{
    json_t *request = lab->running;
    const struct pulse *pulse = process_pulse(lab->worker);
    /* An earlier variant may have left the damage: only a crash in a new worker is this one's.
     * A kill is its own doing only if it happens again. */
    bool doubtful = (state == PROCESS_DIED && lab->served > 0 && !pulse->fault[0]) ||
                    (state == PROCESS_KILLED && !field_flag(request, "doubted"));
    if (!reply) reply = describe_loss(lab, state, death);
    add_printed(lab, reply);
    reply = answer(request, reply, (size_t)pulse->subject);
    if (field_is(reply, "status", "timeout"))
        json_object_set(reply, "limit_s", json_object_get(request, "limit_s"));
    double time_s = field_number(reply, "time_s");
    if (time_s > 0 && (lab->best_s == 0 || time_s < lab->best_s)) lab->best_s = time_s;

    lab->served++;
    if (state != PROCESS_REPLIED || field_flag(reply, "spoiled")) drop_worker(lab);
    json_object_del(reply, "spoiled");
    if (doubtful) {
        json_object_set_new(request, "doubted", json_true());
        json_array_insert(lab->queue, 0, request);
        json_decref(reply);
        reply = NULL;
    }
    json_decref(request);
    lab->running = NULL;
    return reply;
}

static bool hear_worker(struct lab *lab, json_t **reply, struct error *error)
{
    json_t *heard = NULL;
    struct error death;
    enum process_state state =
        process_is_busy(lab->worker) ? process_check(lab->worker, &heard, &death) : PROCESS_BUSY;
    if (state == PROCESS_BUSY) return true;

    bool sound = process_reply_ok(heard, error);
    if (sound && lab->running) {
        *reply = conclude(lab, state, heard, &death);
        return true;
    }
    if (!heard) {
        const char *fault = process_pulse(lab->worker)->fault;
        const char *subject = "cannot open the device: the worker";
        if (lab->phase == PHASE_STAGED)
            subject = json_object_get(lab->setup.keys, "reference")
                          ? "no right answer could be had: the reference"
                          : "the default configuration, which stands in for a reference,";
        sound = FAIL(error, STATUS_FAILED, "%s %.255s", subject, *fault ? fault : death.text);
    }
    lab->reference_s = field_number(heard, "reference_s");
    json_object_update(lab->findings, json_object_get(heard, "findings"));
    json_decref(heard);
    if (!sound) drop_worker(lab);
    return sound;
}

static const char *account(const struct lab *lab)
{
    if (lab->running) return field_is(lab->running, "op", "final") ? "final_s" : "measure_s";
    if (!process_is_busy(lab->worker)) return "compile_s";
    return lab->phase == PHASE_STAGED ? "stage_s" : "device_s";
}

bool lab_wait(struct lab *lab, double until_s, json_t **reply, struct error *error)
{
    *reply = NULL;
    ledger_charge(lab->ledger, "search_s");
    while (!*reply && !interrupt_caught() && lab_clock_s(lab) < until_s) {
        if (!feed(lab, reply, error)) return false;
        if (*reply) break;

        pool_watch(lab->pool, lab->watched);
        process_watch(lab->worker, &lab->watched[lab->compilers * PROCESS_WATCHED]);
        double wait_s = fmax(0, fmin(TICK_S, until_s - lab_clock_s(lab)));
        poll(lab->watched, (lab->compilers + 1) * PROCESS_WATCHED, (int)ceil(wait_s * 1e3));
        const char *spent_on = account(lab);
        bool sound = pool_collect(lab->pool, error) && hear_worker(lab, reply, error);
        ledger_charge(lab->ledger, spent_on);
        if (!sound) return false;
    }
    /* A GPU goes on to its next variant while the caller deals with this one. */
    if (!*reply || lab->on_host || lab->phase != PHASE_STAGED || feed(lab, NULL, error))
        return true;
    json_decref(*reply);
    *reply = NULL;
    return false;
}
