/* Who takes part in a study's final. */
#ifndef HONE_TUNER_TUNE_ENTRANTS_H
#define HONE_TUNER_TUNE_ENTRANTS_H

#include "runtime/worker/race.h"
#include "tuner/tune/study.h"

struct entrant {
    const struct mark *mark;
    json_t *config;
    size_t index; /* in the space */
    double time_s;
    bool raced;
};

struct entry_list {
    struct entrant entrants[RACE_MOST_RUNNERS];
    size_t count;
};

/* The baseline, the invited, and as many leaders as a race of `allowance_s` has room for, simplest
 * first. A `wide` field reaches twice as far behind the best heat. They borrow from the study. */
void entrants_draw_up(struct entry_list *list, const struct study *study, double allowance_s,
                      bool wide);

#endif
