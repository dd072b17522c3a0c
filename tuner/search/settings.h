/* The model's main choices. bench/search/leave_out.py builds it with others, to see whether a
 * choice made on some kernels holds on another. */
#ifndef HONE_TUNER_SEARCH_SETTINGS_H
#define HONE_TUNER_SEARCH_SETTINGS_H

/* Added to the goal: a near tie is not worth an evaluation. */
#ifndef MODEL_AMBITION
#define MODEL_AMBITION 0.5
#endif

/* Whether merit is the square root of a rank, or the rank itself. */
#ifndef MODEL_SPREADS_LEADERS
#define MODEL_SPREADS_LEADERS 1
#endif

/* Of each fit of the covariance. Few, because the next fit goes on from there. */
#ifndef MODEL_FIT_STEPS
#define MODEL_FIT_STEPS 3
#endif

/* Whether integers have coordinates for being a power of two, and for how often two divides them.
 */
#ifndef MODEL_SEES_ALIGNMENT
#define MODEL_SEES_ALIGNMENT 1
#endif

/* A fixed head start for powers of two, which the coordinates can overrule. */
#ifndef MODEL_HEAD_START
#define MODEL_HEAD_START 0.5
#endif

#endif
