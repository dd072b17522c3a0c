#include "runtime/worker/worker.h"

#include "base/clock.h"
#include "base/field.h"
#include "base/memory.h"
#include "runtime/cpu/team.h"
#include "runtime/worker/inspect.h"
#include "runtime/worker/race.h"
#include "runtime/worker/trial.h"

#include <fenv.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>

enum { MODULES_KEPT = 2, SIGNAL_STACK_BYTES = 1 << 16 };

struct timed {
    uint64_t identity;
    double time_s;
};

struct worker {
    struct court court;
    struct modules variants, support, host; /* `host` holds the driver and the reference */
    struct timed *timed;                    /* on this stage */
    size_t timed_count;
};

static const struct court *watched_court;

/* Notes which buffer a bad access hit. The handler is then gone, so the access faults for good. */
static void note_fault(int number, siginfo_t *fault, void *context)
{
    (void)context;
    struct pulse *pulse = watched_court->pulse;
    if (watched_court->stage)
        pulse->wrote_input =
            stage_explain(watched_court->stage, fault->si_addr, pulse->fault, sizeof pulse->fault);
    (void)raise(number);
}

struct worker *worker_create(struct pulse *pulse)
{
    struct worker *worker = memory_new(1, sizeof *worker);
    worker->court = (struct court){.modules = &worker->variants, .pulse = pulse};
    watched_court = &worker->court;
    static char signal_stack[SIGNAL_STACK_BYTES];
    sigaltstack(&(stack_t){.ss_sp = signal_stack, .ss_size = sizeof signal_stack}, NULL);
    sigaction(SIGSEGV,
              &(struct sigaction){.sa_sigaction = note_fault,
                                  .sa_flags = SA_SIGINFO | SA_ONSTACK | SA_RESETHAND},
              NULL);
    return worker;
}

static json_t *serve_probe(struct worker *worker, json_t *request, struct error *error)
{
    (void)worker;
    json_t *devices = backend_find(field_text(request, "backend"))->probe(error);
    return devices ? json_pack("{so}", "devices", devices) : NULL;
}

static json_t *serve_open(struct worker *worker, json_t *request, struct error *error)
{
    const json_t *facts = json_object_get(request, "device");
    const struct backend *backend = backend_find(field_text(facts, "backend"));
    char *folder = text_format("%s", field_text(request, "folder"));
    team_form(json_object_get(request, "host"));
    struct place host = {&backend_cpu, backend_cpu.open(NULL, error), true};
    struct place device = host;
    if (backend != &backend_cpu)
        device = (struct place){backend, backend->open(facts, error), false};
    worker->host = (struct modules){.place = host, .folder = folder};
    worker->variants = worker->support = (struct modules){.place = device, .folder = folder};
    return device.device ? json_object() : NULL;
}

static bool attach_support(struct worker *worker, const char *key, struct error *error)
{
    if (!*key || worker->support.count > 0) return true;
    const struct place *place = &worker->support.place;
    struct module *module = NULL;
    json_t *member = NULL;
    bool attached = modules_load(&worker->support, key, &module, &member, error) == OUTCOME_OK &&
                    place->backend->attach(place->device, module, error) == OUTCOME_OK;
    json_decref(member);
    return attached;
}

/* Fills `entries` with as many as the host code has, up to `most`. No key gives none. */
static bool load_host_code(struct worker *worker, const char *key, void **entries, size_t most,
                           struct error *error)
{
    struct module *module = NULL;
    json_t *member = NULL;
    bool loaded = !*key || modules_load(&worker->host, key, &module, &member, error) == OUTCOME_OK;
    size_t count = json_array_size(json_object_get(member, "entries"));
    for (size_t i = 0; loaded && i < count && i < most; i++) {
        entries[i] = modules_entry(&worker->host, module, member, i, error);
        loaded = entries[i] != NULL;
    }
    json_decref(member);
    fesetenv(FE_DFL_ENV);
    return loaded;
}

static bool run_baseline(struct court *court, const json_t *variant, struct error *error)
{
    struct trial *trial = trial_create(court, variant);
    bool ran = trial && trial_run(trial, true);
    trial_destroy(trial);
    if (ran) return stage_fetch(court->stage, error);
    return FAIL(
        error, STATUS_FAILED, "%s%s",
        court->status ? "the default configuration, which stands in for a reference, failed: " : "",
        court->error.text);
}

static json_t *serve_stage(struct worker *worker, json_t *request, struct error *error)
{
    struct court *court = &worker->court;
    modules_trim(&worker->host, 0);
    worker->timed_count = 0;
    court->cold = field_flag(request, "cold");
    court->stage = stage_create(&worker->variants.place, json_object_get(request, "workload"),
                                court->stage, error);

    void *driver[2] = {NULL, NULL};
    void *reference[2] = {NULL, NULL};
    if (!court->stage || !attach_support(worker, field_text(request, "support"), error) ||
        !load_host_code(worker, field_text(request, "driver"), driver, 2, error) ||
        !load_host_code(worker, field_text(request, "reference"), reference, 2, error) ||
        !stage_fill(court->stage, error))
        return NULL;
    *(void **)&court->drive = driver[0];
    court->stage->drive = court->drive;
    court->stage->settle = reference[1];
    if (driver[1]) stage_drive(court->stage, court->drive, driver[1]);
    if (!stage_send(court->stage, error)) return NULL;

    double start_s = clock_now_s();
    court->pulse->deadline_s = start_s + court->limit_s;
    if (reference[0])
        stage_drive(court->stage, court->drive, reference[0]);
    else if (!run_baseline(court, json_object_get(request, "baseline"), error))
        return NULL;
    court->pulse->deadline_s = 0;
    double reference_s = clock_now_s() - start_s;
    if (!stage_seal(court->stage, error) || !inspect_remember(court->stage, error)) return NULL;
    return json_pack("{sf so}", "reference_s", reference_s, "findings",
                     stage_findings(court->stage));
}

struct field {
    struct court *court;
    struct trial *trials[RACE_MOST_RUNNERS];
};

static bool sample_runner(void *context, size_t runner, double *seconds)
{
    struct field *field = context;
    field->court->pulse->subject = (int)runner;
    return trial_sample(field->trials[runner], seconds);
}

static double read_clock(void *context)
{
    (void)context;
    return clock_now_s();
}

static json_t *failure(const struct court *court, struct error *error)
{
    const char *message = court->error.text;
    if (!court->status) {
        *error = court->error;
        return NULL;
    }
    return json_pack("{ss so sb}", "status", court->status, "message", text_printable(message),
                     "spoiled", court->spoiled);
}

static json_t *success(double time_s, const struct digest *identity)
{
    return json_pack("{ss sf ss}", "status", "ok", "time_s", time_s, "identity", identity->hex);
}

/* Timing is skipped for code that has been timed; verifying never is. */
static json_t *time_trial(struct worker *worker, struct trial *trial, double best_s)
{
    struct digest identity = trial_identity(trial);
    uint64_t number = digest_number(identity.hex);
    for (size_t i = 0; i < worker->timed_count; i++)
        if (worker->timed[i].identity == number) return success(worker->timed[i].time_s, &identity);

    struct field field = {&worker->court, {trial}};
    struct heat heat;
    if (!race_heat(&(struct track){sample_runner, read_clock, &field}, best_s, &heat)) return NULL;
    json_t *samples = json_array();
    for (size_t i = 0; i < heat.count; i++)
        json_array_append_new(samples, json_real(heat.samples_s[i]));
    worker->timed = memory_resize(worker->timed, worker->timed_count + 1, sizeof *worker->timed);
    worker->timed[worker->timed_count++] = (struct timed){number, heat.time_s};
    json_t *measurement = success(heat.time_s, &identity);
    json_object_set_new(measurement, "samples_s", samples);
    return measurement;
}

static json_t *serve_measure(struct worker *worker, json_t *request, struct error *error)
{
    struct trial *trial = trial_create(&worker->court, json_object_get(request, "variant"));
    json_t *measurement = trial && trial_verify(trial, true)
                              ? time_trial(worker, trial, field_number(request, "best_s"))
                              : NULL;
    if (!measurement || !trial_verify(trial, false)) {
        json_decref(measurement);
        measurement = failure(&worker->court, error);
    }
    trial_destroy(trial);
    return measurement;
}

static json_t *serve_final(struct worker *worker, json_t *request, struct error *error)
{
    struct court *court = &worker->court;
    const json_t *variants = json_object_get(request, "variants");
    size_t count = json_array_size(variants);
    struct field field = {.court = court};
    struct standing standings[RACE_MOST_RUNNERS];
    double allowance_s = field_number(request, "allowance_s");
    court->sample_room_s = allowance_s / (double)(count * RACE_SURE_ROUNDS);
    bool sound = true;
    for (size_t i = 0; sound && i < count; i++) {
        court->pulse->subject = (int)i;
        field.trials[i] = trial_create(court, json_array_get(variants, i));
        sound = field.trials[i] != NULL;
    }
    sound = sound && race_final(&(struct track){sample_runner, read_clock, &field}, count,
                                allowance_s, standings);

    json_t *list = json_array();
    bool doubtful = false;
    for (const struct standing *at = standings; sound && at < standings + count; at++) {
        court->pulse->subject = (int)at->runner;
        sound = trial_verify(field.trials[at->runner], false);
        doubtful |= at->threatens;
        json_array_append_new(list, json_pack("{si sf s[ff] sb}", "runner", (int)at->runner,
                                              "time_s", at->time_s, "interval_s", at->low_s,
                                              at->high_s, "tied", at->tied));
    }
    for (size_t i = 0; i < count; i++) trial_destroy(field.trials[i]);
    json_t *reply = sound ? json_pack("{sO sb sb}", "standings", list, "doubtful", doubtful,
                                      "settled", standings->rounds >= RACE_FEWEST_ROUNDS)
                          : failure(court, error);
    json_decref(list);
    return reply;
}

json_t *worker_serve(struct worker *worker, json_t *request, struct error *error)
{
    static const struct {
        const char *op;
        json_t *(*serve)(struct worker *, json_t *, struct error *);
    } services[] = {{"measure", serve_measure},
                    {"final", serve_final},
                    {"stage", serve_stage},
                    {"open", serve_open},
                    {"probe", serve_probe}};
    size_t i = 0;
    while (i + 1 < COUNT_OF(services) && !field_is(request, "op", services[i].op)) i++;
    worker->court.limit_s = field_number(request, "limit_s");
    worker->court.sample_room_s = 0;
    worker->court.pulse->subject = 0;
    json_t *reply = services[i].serve(worker, request, error);
    if (!worker->court.spoiled) modules_trim(&worker->variants, MODULES_KEPT);
    return reply;
}
