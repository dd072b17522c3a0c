/* One problem of a run: its plan and space, and all that is known of its configurations. */
#ifndef HONE_TUNER_TUNE_STUDY_H
#define HONE_TUNER_TUNE_STUDY_H

#include "base/text.h"
#include "tuner/results/roll.h"
#include "tuner/tune/run.h"

struct study {
    struct run *run;
    json_t *plan;
    json_t *record; /* the Study of db/db.h */
    struct space *space;
    json_t *first; /* the plan's default configuration, moved into --only */
    struct digest scope;

    struct roll roll; /* the measurements that stand, and those of them that this run reports */
    json_t *invited;  /* configurations that the final includes, however they rank */
    json_t *entered;  /* configurations of the latest entry list, which borrows them */
    json_t *best;     /* of the reported measurements */
    double least_s;   /* what the device's memory makes impossible to beat; 0 if unknown */
    double variant_cost_s; /* of verifying and timing a good variant once */

    json_t *verdict;
    bool is_repeat;  /* the verdict came from the database */
    bool incomplete; /* a fault of the machine kept something from being measured */
};

/* Setting up, in order. A study that failed part way must still be cleared. */
bool study_plan(struct study *study, struct run *run, json_t *problem, struct error *error);
bool study_enumerate(struct study *study, struct error *error);
/* Reads what the database has, which for a repeat of a finished run includes the verdict. */
bool study_recall(struct study *study, struct error *error);
/* Puts the workload in the lab. */
bool study_begin(struct study *study, struct error *error);
void study_clear(struct study *study);

bool study_on_host(const struct study *study);
/* Whether hone writes the variants, as opposed to compiling the user's. */
bool study_is_generated(const struct study *study);
json_t *study_baseline(const struct study *study);

/* The space under these --only words, for the caller to destroy. `first` may be NULL. */
struct space *study_space(const struct study *study, json_t *only, json_t **first,
                          struct error *error);

/* Calls `variant` or `artifact` of spec/api.lua. */
json_t *study_ask(const struct study *study, const char *function, json_t *config,
                  struct error *error);

/* Has a new measurement stored, and lets it replace any earlier one. It is changed into the record
 * that now stands. */
void study_accept(struct study *study, json_t *measurement);
/* Adds a measurement that stands to those reported. */
void study_report(struct study *study, json_t *measurement);

/* lab_wait, storing results meanwhile. */
bool study_wait(struct study *study, double until_s, json_t **reply, struct error *error);

/* Its `variants` are packed, as tuner/results/json.h prints them. */
json_t *study_result(const struct study *study);

#endif
