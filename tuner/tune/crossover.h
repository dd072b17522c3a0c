#ifndef HONE_TUNER_TUNE_CROSSOVER_H
#define HONE_TUNER_TUNE_CROSSOVER_H

#include "tuner/tune/study.h"

/* If `previous` (or NULL) is the same problem at a smaller size with another winner, races the two
 * winners at sizes in between, and adds `crossover` to the verdict: the `parameter`, and the
 * `value` from which this study's winner is the faster. If both or neither are threaded, their
 * nearest rivals may run too, and `between` keeps the `races`: each size's `value` and `standings`.
 * Short GPU calls get such races at evenly spread sizes, whoever won, and no `crossover`.
 * Leaves the lab on another workload. */
bool crossover_find(struct study *study, const struct study *previous, struct error *error);

#endif
