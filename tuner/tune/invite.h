#ifndef HONE_TUNER_TUNE_INVITE_H
#define HONE_TUNER_TUNE_INVITE_H

#include "tuner/tune/study.h"

/* The default configuration of a generated GPU kernel, or NULL. Its tiles are small, so it is never
 * far from the best, and can serve where the winners of nearby sizes do badly. */
json_t *invite_all_rounder(const struct study *study);

/* Fills study->invited with the rivals that a new winner has to beat: the study's standing winners,
 * so that a short or narrowed run never replaces a better result, and those of the run's previous
 * problem (or NULL), so that neighbouring sizes can share a variant. The all-rounder joins too. */
bool invite_rivals(struct study *study, const struct study *previous, struct error *error);

#endif
