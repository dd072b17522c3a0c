/* The measurements that stand in a study, at about 32 bytes each where JSON takes 2 kB, so that a
 * run's memory does not grow with its length. What measurements have in common, such as a status
 * and a message, is kept once. */
#ifndef HONE_TUNER_RESULTS_ROLL_H
#define HONE_TUNER_RESULTS_ROLL_H

#include "tuner/space.h"

#define MARK_STRAY UINT32_MAX

struct mark {
    double time_s;     /* 0 if it has none */
    uint64_t identity; /* equal for the same code; 0 if unknown */
    uint32_t index;    /* in the space, or MARK_STRAY */
    unsigned note : 30;
    unsigned is_ok : 1, is_reported : 1;
};

/* Pointers to marks hold until a new configuration is put. */
struct roll {
    const struct space *space;
    struct mark *marks; /* in the order in which their configurations were first put */
    size_t count, room;
    uint32_t *reported; /* positions in `marks`, in the order of reporting */
    size_t reported_count;

    uint32_t *positions;  /* by number in the space: one more than that in `marks`, or 0 */
    json_t *strays;       /* the same for other configurations, by their field_dump */
    const char **notes;   /* JSON texts: all of a measurement that its mark lacks */
    json_t *note_numbers; /* by those texts, which it owns */
};

/* Borrows the space. A zeroed roll is empty, and may be cleared. */
void roll_open(struct roll *roll, const struct space *space);
void roll_clear(struct roll *roll);

/* Keeps a measurement in place of any earlier one of its configuration, reported or not. */
void roll_put(struct roll *roll, const json_t *measurement);
/* The mark of a configuration, or NULL. */
const struct mark *roll_find(const struct roll *roll, const json_t *config);
/* Adds a configuration that has a mark to those reported, once. */
void roll_report(struct roll *roll, const json_t *config);

/* New records. A measurement comes back as it was put, but for its `identity`. */
json_t *roll_measurement(const struct roll *roll, const struct mark *mark);
json_t *roll_config(const struct roll *roll, const struct mark *mark);

/* The reported measurements as a small JSON value, which needs neither the roll nor its space. */
json_t *roll_pack(const struct roll *roll);
/* Calls `visit` with each measurement of such a value in turn. */
void roll_unpack(const json_t *packed, void (*visit)(const json_t *measurement, void *context),
                 void *context);

#endif
