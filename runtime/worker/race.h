/* When to stop sampling, and who won. Knows nothing of devices: it sees only times. */
#ifndef HONE_RUNTIME_WORKER_RACE_H
#define HONE_RUNTIME_WORKER_RACE_H

#include <stdbool.h>
#include <stddef.h>

enum { RACE_HEAT_SAMPLES = 12, RACE_MOST_RUNNERS = 32 };
enum {
    RACE_FEWEST_ROUNDS = 3, /* a final that had time for fewer says little */
    RACE_SURE_ROUNDS = 7,   /* from here on the interval of a median means what it says */
};

struct track {
    /* Takes one sample of a runner's time for a call. False ends the race. */
    bool (*sample)(void *context, size_t runner, double *seconds);
    double (*now_s)(void *context);
    void *context;
};

/* A heat ranks one variant roughly and cheaply. Interference only ever adds time, so its figure
 * is the lower quartile. */
struct heat {
    double samples_s[RACE_HEAT_SAMPLES];
    size_t count;
    double time_s;
};

/* Samples runner 0 until it has warmed up and is either known well or clearly behind `best_s`
 * (0 if there is no best yet). */
bool race_heat(const struct track *track, double best_s, struct heat *heat);

struct standing {
    size_t runner, rounds;
    double time_s, low_s, high_s; /* the median and its 95% interval */
    bool tied;                    /* with the winner */
    bool threatens;               /* in this much noise, it may yet be clearly the faster */
};

/* Samples the runners in shuffled rounds for about `allowance_s` at most, dropping those clearly
 * beaten, and fills one standing each, winner first. Runners are compared within rounds, so drift
 * favours none. Among equals the lowest number wins. */
bool race_final(const struct track *track, size_t runners, double allowance_s,
                struct standing *standings);

#endif
