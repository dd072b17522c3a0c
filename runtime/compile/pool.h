/* Compiles Code records (spec/types.lua) into the cache, with a process on each core. Codes that
 * may share a unit do; if the unit fails they are compiled again alone. Nothing here waits. */
#ifndef HONE_RUNTIME_COMPILE_POOL_H
#define HONE_RUNTIME_COMPILE_POOL_H

#include "base/error.h"
#include "base/text.h"

#include <jansson.h>
#include <poll.h>

struct pool;

/* `limit_s` is the longest that one unit may take. Starts nothing yet. */
struct pool *pool_create(size_t processes, double limit_s, struct error *error);
void pool_destroy(struct pool *pool);
const char *pool_folder(const struct pool *pool);

/* Starts the processes and has them load this back end's compiler. */
bool pool_warm(struct pool *pool, const char *backend, struct error *error);

/* Queues the code for `device` unless the cache has it, and gives its key in the cache. */
struct digest pool_submit(struct pool *pool, json_t *code, const json_t *device);

/* NULL while the code waits or compiles; then JSON true, or a failure: {"message"}, with
 * "limit_s" if the compiler hung and "transient" if the fault was the machine's. Borrowed.
 * The key must have been submitted since the last pool_abandon. */
const json_t *pool_result(const struct pool *pool, const char *key);

bool pool_is_idle(const struct pool *pool);
/* Drops what is queued and stops what is compiling. */
void pool_abandon(struct pool *pool);

/* Gives queued codes to free compilers. */
bool pool_dispatch(struct pool *pool, struct error *error);
/* Fills PROCESS_WATCHED descriptors for each process. */
void pool_watch(const struct pool *pool, struct pollfd *watched);
/* Takes in what has finished. False on a fault of the machine, such as a full disk. */
bool pool_collect(struct pool *pool, struct error *error);

#endif
