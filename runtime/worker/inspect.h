/* Looks over a stage after a variant has run: outputs, canaries and inputs, in one pass on the
 * device. */
#ifndef HONE_RUNTIME_WORKER_INSPECT_H
#define HONE_RUNTIME_WORKER_INSPECT_H

#include "runtime/worker/stage.h"

enum finding {
    FINDING_RIGHT,
    FINDING_WRONG,
    FINDING_SPOILED, /* wrong, and an input has changed, so the stage is of no further use */
};

/* Once, after stage_seal: notes what the inputs and the digested outputs hold. */
bool inspect_remember(struct stage *stage, struct error *error);

/* Inspects the first `scenes` scenes. All but FINDING_RIGHT put the cause in `error`. */
enum outcome inspect_scenes(const struct stage *stage, size_t scenes, enum finding *finding,
                            struct error *error);

#endif
