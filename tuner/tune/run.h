/* One tuning command: a spec, a device, a database, and the problems to get through. */
#ifndef HONE_TUNER_TUNE_RUN_H
#define HONE_TUNER_TUNE_RUN_H

#include "runtime/lab.h"
#include "tuner/script.h"
#include "tuner/tune/crew.h"
#include "tuner/tune/journal.h"
#include "tuner/tune/progress.h"

struct run {
    const json_t *options;
    struct script *script;
    json_t *spec;
    struct lab *lab;
    struct crew crew;
    struct ledger ledger;
    struct journal journal;
    struct progress progress;
    double started_s;
    double stop_s; /* on the lab's clock, when --budget ends whatever is running; else infinity */
    double allowance_s; /* a caller may set how long the next run_problems should search */
};

/* Starts the clock, and opens the spec and the device. Borrows the options, which are those of
 * `tune`. `card` picks among the GPUs, counting round, where the options name none by number. After
 * a failure the run must still be closed. */
bool run_open(struct run *run, const json_t *options, size_t card, struct error *error);
/* The same with no spec yet, for a command that takes several through one device. */
bool run_open_device(struct run *run, const json_t *options, struct error *error);
void run_close(struct run *run);

/* Makes this the spec that run_problems tunes. */
bool run_switch_spec(struct run *run, json_t *operand, struct error *error);

/* Tunes each problem that the words ask for, and appends its result to `results`. What was found
 * is there even when this fails. */
bool run_problems(struct run *run, json_t *words, json_t *results, struct error *error);

/* These fail, with what to tell the user, once a write has failed, and after an interrupt. */
bool run_check_stored(const struct run *run, struct error *error);
bool run_check_uninterrupted(struct error *error);

/* Where the wall time has gone so far. */
json_t *run_wall(struct run *run);

/* Whether there are results, or a script awaits JSON from a run that was interrupted before any. */
bool run_has_output(const json_t *results, const json_t *options);

/* Prints the results, if run_has_output, with where the wall time went. */
void run_print(struct run *run, json_t *results);

/* All about the kernel and the device that could change a time. */
json_t *run_identity(const struct run *run);

/* The compile limit in force. */
double run_compile_limit_s(const json_t *options);

#endif
