/* One device with its compilers and its worker. Variants go in, and measurements come out, whatever
 * the variants do. A GPU is timed while the compilers run; a CPU only when they are quiet. */
#ifndef HONE_RUNTIME_LAB_H
#define HONE_RUNTIME_LAB_H

#include "base/error.h"
#include "runtime/ledger.h"

/* No default limit on a call is shorter. */
#define LAB_LEAST_LIMIT_S 1.0

struct lab_settings {
    const char *device; /* an id, or "" for the first device that suits `backends` */
    const json_t *backends;
    size_t card;     /* picks among the GPUs, counting round, where `device` has no number */
    int64_t threads; /* the most that a variant may use; 0 for all */
    bool cold;
    double limit_s; /* for one call; 0 to scale with the best so far */
    double compile_limit_s;
};

struct lab;

/* Borrows the ledger, and charges its waits to it. Starts no work on the device. */
struct lab *lab_create(const struct lab_settings *settings, struct ledger *ledger,
                       struct error *error);
void lab_destroy(struct lab *lab);

json_t *lab_device(const struct lab *lab);
/* What staging the workload found out about its memory, as keys for the verdict. */
json_t *lab_findings(const struct lab *lab);
size_t lab_compilers(const struct lab *lab);

/* A clock that stands still while another tuner has the turn. Deadlines are read on it. */
double lab_clock_s(const struct lab *lab);

/* Starts on a Workload; `baseline` is the Variant that gives the right answer if it has no
 * reference. Takes over both references. */
bool lab_begin(struct lab *lab, json_t *workload, json_t *baseline, struct error *error);
/* Drops all requests, even one that is running, and rests. */
void lab_end(struct lab *lab);
/* Gives the turn to other tuners, unless there is work under way. */
void lab_rest(struct lab *lab);

/* Queue work, taking over the references. Its reply (runtime/worker/worker.h) has `config` set to
 * the one given. A failure may have `transient`: the fault was the machine's, and is not to be
 * stored. That of a final has `runner`: the variant that failed. */
void lab_measure(struct lab *lab, json_t *variant, json_t *config);
void lab_final(struct lab *lab, json_t *variants, double allowance_s);

/* Requests not yet answered. */
size_t lab_pending(const struct lab *lab);
/* Drops all of them but the one that is running. */
void lab_abandon(struct lab *lab);

/* Works until there is a reply, or until `until_s` or an interrupt, which leave it NULL. False on
 * a fault of the machine or the workload. */
bool lab_wait(struct lab *lab, double until_s, json_t **reply, struct error *error);

#endif
