/* The worker process, in which variants run. Its requests, by `op`:
 *   probe    `backend` → `devices`
 *   open     `device`, `host`, `folder` (the cache)
 *   stage    `workload`, `cold`, `limit_s`, the keys of `support`, `driver` and `reference`, and
 *            with no reference the `baseline` variant → `reference_s`, `findings`
 *   measure  `variant`, `best_s`, `limit_s` → a Measurement (db/db.h) less its config, with
 *            `identity`: equal for variants that are the same code
 *   final    `variants`, `allowance_s`, `limit_s` → `standings`: [{runner, time_s, interval_s,
 *            tied}], `settled` (there were rounds enough) and `doubtful` (one threatens the
 *            winner), or a failed Measurement for the variant that the pulse names
 * A failed Measurement has `spoiled` if the worker must be replaced. */
#ifndef HONE_RUNTIME_WORKER_WORKER_H
#define HONE_RUNTIME_WORKER_WORKER_H

#include "runtime/process.h"

struct worker;

/* A worker lasts as long as its process. */
struct worker *worker_create(struct pulse *pulse);
json_t *worker_serve(struct worker *worker, json_t *request, struct error *error);

#endif
