#ifndef HONE_TUNER_TUNE_INVITE_H
#define HONE_TUNER_TUNE_INVITE_H

#include "tuner/tune/study.h"

/* A generated kernel's configuration that is never far from the best, and so can serve where the
 * winners of nearby sizes do badly; or NULL. It is a CPU's first hint, and a GPU's default. */
json_t *invite_all_rounder(const struct study *study);

/* Fills study->invited with the rivals that a new winner has to beat: the study's standing winners,
 * so that a short or narrowed run never replaces a better result, and those of the run's previous
 * problem (or NULL), so that neighbouring sizes can share a variant. The all-rounder joins too. */
bool invite_rivals(struct study *study, const struct study *previous, struct error *error);

#endif
