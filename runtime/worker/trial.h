/* One variant, loaded and bound to a stage, to be verified and sampled. */
#ifndef HONE_RUNTIME_WORKER_TRIAL_H
#define HONE_RUNTIME_WORKER_TRIAL_H

#include "runtime/process.h"
#include "runtime/worker/modules.h"
#include "runtime/worker/stage.h"

/* What the trials of one request share. */
struct court {
    struct stage *stage;
    struct modules *modules;
    drive_function *drive;
    struct pulse *pulse;
    bool cold;
    double limit_s;             /* for one call */
    double sample_room_s;       /* how long a sample may be, if that makes it truer */
    const struct trial *seated; /* whose layout and prepared inputs the stage holds */

    /* Set when a function below gives false. With no status the fault is the machine's. */
    const char *status;
    bool spoiled; /* this process is of no further use */
    struct error error;
};

struct trial;

/* `variant` is a Variant (spec/types.lua) with its cache `key` in place of its code; borrowed. */
struct trial *trial_create(struct court *court, const json_t *variant);
void trial_destroy(struct trial *trial);

/* Equal for trials that run the same code in the same way. */
struct digest trial_identity(const struct trial *trial);

/* Runs every case, or the first alone, from freshly primed buffers. */
bool trial_run(struct trial *trial, bool every_case);
/* The same, and inspects the result. */
bool trial_verify(struct trial *trial, bool every_case);

/* One sample of a call's time, over enough calls for the clock to resolve it. */
bool trial_sample(struct trial *trial, double *seconds);

#endif
