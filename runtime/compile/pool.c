#include "runtime/compile/pool.h"

#include "base/clock.h"
#include "base/field.h"
#include "base/memory.h"
#include "runtime/compile/cache.h"
#include "runtime/compile/scratch.h"
#include "runtime/process.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

/* A unit grows until it takes about this long: by then the compiler's start-up is paid for, and a
 * larger one would only keep results waiting. */
static const double UNIT_S = 0.8;
/* What is taken to be left of a unit that should have ended by now. */
static const double OVERDUE_SHARE = 0.25;
/* A rest of less than this share of a unit is not worth a start-up of its own. */
static const double SLIVER_SHARE = 0.25;
enum { FIRST_UNIT = 16, LARGEST_UNIT = 96 };

struct slot {
    struct process *process;
    json_t *jobs; /* being compiled, or NULL */
    double started_s;
};

struct pool {
    struct slot *slots;
    size_t slot_count;
    double limit_s;
    char *folder, *scratch;
    int hold;        /* on the folder */
    json_t *queue;   /* jobs: {key, code, arch, kin}; those of equal `kin` may share a unit */
    json_t *results; /* by key: null while pending, or a failure; what compiled is dropped */
    double member_s; /* what one member of a unit has lately taken */
    size_t added_bytes;
};

struct pool *pool_create(size_t processes, double limit_s, struct error *error)
{
    struct pool *pool = memory_new(1, sizeof *pool);
    *pool = (struct pool){
        .slots = memory_new(processes, sizeof *pool->slots),
        .slot_count = processes,
        .limit_s = limit_s,
        .member_s = UNIT_S / FIRST_UNIT,
        .queue = json_array(),
        .results = json_object(),
        .folder = cache_folder("code", error),
    };
    if (pool->folder) pool->hold = cache_hold(pool->folder);
    pool->scratch = pool->folder ? scratch_create(error) : NULL;
    if (pool->scratch) return pool;
    pool_destroy(pool);
    return NULL;
}

static void empty_slot(struct slot *slot)
{
    process_destroy(slot->process);
    json_decref(slot->jobs);
    *slot = (struct slot){0};
}

void pool_destroy(struct pool *pool)
{
    if (!pool) return;
    for (size_t i = 0; i < pool->slot_count; i++) process_dismiss(pool->slots[i].process);
    for (size_t i = 0; i < pool->slot_count; i++) empty_slot(&pool->slots[i]);
    if (pool->folder) cache_release(pool->hold, pool->folder, pool->added_bytes);
    scratch_destroy(pool->scratch);
    json_decref(pool->queue);
    json_decref(pool->results);
    free(pool->folder);
    free(pool->slots);
    free(pool);
}

const char *pool_folder(const struct pool *pool)
{
    return pool->folder;
}

struct digest pool_submit(struct pool *pool, json_t *code, const json_t *device)
{
    /* The machine counts, since a flag such as -march=native depends on it. */
    json_t *identity = json_pack("[Osss]", code, field_text(device, "toolchain"),
                                 field_text(device, "arch"), field_text(device, "machine"));
    struct digest key = digest_json(identity);
    json_decref(identity);
    if (json_object_get(pool->results, key.hex)) return key;

    struct cache_entry entry;
    bool cached = cache_read(pool->folder, key.hex, &entry);
    cache_entry_clear(&entry);
    if (cached) return key;
    json_object_set_new(pool->results, key.hex, json_null());

    json_t *job =
        json_pack("{ss sO ss}", "key", key.hex, "code", code, "arch", field_text(device, "arch"));
    if (json_object_get(code, "prelude"))
        json_object_set_new(job, "kin",
                            json_pack("[OOO?]", json_object_get(code, "backend"),
                                      json_object_get(code, "prelude"),
                                      json_object_get(code, "flags")));
    json_array_append_new(pool->queue, job);
    return key;
}

const json_t *pool_result(const struct pool *pool, const char *key)
{
    const json_t *result = json_object_get(pool->results, key);
    if (!result) return json_true();
    return json_is_null(result) ? NULL : result;
}

bool pool_is_idle(const struct pool *pool)
{
    for (size_t i = 0; i < pool->slot_count; i++)
        if (pool->slots[i].jobs) return false;
    return json_array_size(pool->queue) == 0;
}

static void forget(struct pool *pool, json_t *jobs)
{
    for (size_t i = 0; i < json_array_size(jobs); i++)
        json_object_del(pool->results, field_text(json_array_get(jobs, i), "key"));
    json_array_clear(jobs);
}

void pool_abandon(struct pool *pool)
{
    forget(pool, pool->queue);
    for (size_t i = 0; i < pool->slot_count; i++) {
        if (!pool->slots[i].jobs) continue;
        forget(pool, pool->slots[i].jobs);
        empty_slot(&pool->slots[i]);
    }
}

/* Takes over `jobs`. */
static bool start(struct pool *pool, struct slot *slot, const char *backend, json_t *jobs,
                  struct error *error)
{
    slot->jobs = jobs;
    slot->started_s = clock_now_s();
    if (!slot->process) slot->process = process_start("compiler", error);
    if (!slot->process) return false;

    json_t *codes = json_object();
    size_t i = 0;
    json_t *job = NULL;
    json_array_foreach (jobs, i, job) {
        json_t *code = json_object_get(job, "code");
        json_t *alone = json_array_size(jobs) == 1 ? json_object_get(code, "alone") : NULL;
        code = json_copy(alone ? alone : code);
        json_object_del(code, "alone");
        if (i > 0) json_object_del(code, "prelude");
        json_object_set_new(codes, field_text(job, "key"), code);
    }
    process_ask(slot->process,
                json_pack("{ss ss so so so}", "backend", backend, "arch",
                          field_text(json_array_get(jobs, 0), "arch"), "folder",
                          json_string_nocheck(pool->folder), "scratch",
                          json_string_nocheck(pool->scratch), "codes", codes),
                pool->limit_s);
    return true;
}

bool pool_warm(struct pool *pool, const char *backend, struct error *error)
{
    for (size_t i = 0; i < pool->slot_count; i++)
        if (!pool->slots[i].process && !start(pool, &pool->slots[i], backend, json_array(), error))
            return false;
    return true;
}

/* The first job in the queue, and up to `most` - 1 of its kin. */
static json_t *take_unit(struct pool *pool, size_t most)
{
    json_t *jobs = json_pack("[O]", json_array_get(pool->queue, 0));
    const json_t *kin = json_object_get(json_array_get(jobs, 0), "kin");
    json_array_remove(pool->queue, 0);
    for (size_t i = 0; kin && i < json_array_size(pool->queue) && json_array_size(jobs) < most;) {
        json_t *job = json_array_get(pool->queue, i);
        if (json_equal(kin, json_object_get(job, "kin"))) {
            json_array_append(jobs, job);
            json_array_remove(pool->queue, i);
        } else {
            i++;
        }
    }
    return jobs;
}

/* How many members a new unit should have for all compilers to end together. An even split of the
 * queue alone would end in ever smaller units, each of which pays for a start-up. */
static double fair_unit(const struct pool *pool)
{
    double queued = (double)json_array_size(pool->queue);
    double unfinished = 0;
    double free_slots = 0;
    for (const struct slot *slot = pool->slots; slot < pool->slots + pool->slot_count; slot++) {
        double members = (double)json_array_size(slot->jobs);
        double finished = (clock_now_s() - slot->started_s) / pool->member_s;
        unfinished += fmax(OVERDUE_SHARE * members, members - finished);
        free_slots += !slot->jobs;
    }
    double slots = (double)pool->slot_count;
    double level = fmin(round((queued + unfinished) / slots), ceil(queued / fmax(1, free_slots)));
    double fair = fmax(ceil(queued / slots), level);
    return queued < (1 + SLIVER_SHARE) * fair ? queued : fair;
}

bool pool_dispatch(struct pool *pool, struct error *error)
{
    double fair = fair_unit(pool);
    double timely = fmin(ceil(UNIT_S / pool->member_s), LARGEST_UNIT);
    for (size_t i = 0; i < pool->slot_count && json_array_size(pool->queue) > 0; i++) {
        if (pool->slots[i].jobs) continue;
        json_t *jobs = take_unit(pool, (size_t)fmin(fair, timely));
        const json_t *code = json_object_get(json_array_get(jobs, 0), "code");
        if (!start(pool, &pool->slots[i], field_text(code, "backend"), jobs, error)) return false;
    }
    return true;
}

void pool_watch(const struct pool *pool, struct pollfd *watched)
{
    for (size_t i = 0; i < pool->slot_count; i++)
        process_watch(pool->slots[i].process, &watched[i * PROCESS_WATCHED]);
}

static json_t *result_of(const struct pool *pool, enum process_state state, const json_t *reply,
                         const struct error *death)
{
    if (state == PROCESS_LATE)
        return json_pack("{so sf}", "message",
                         json_sprintf("the compiler was stopped after %g s; --compile-timeout "
                                      "allows it longer",
                                      pool->limit_s),
                         "limit_s", pool->limit_s);
    if (state != PROCESS_REPLIED)
        return json_pack("{so sb}", "message", json_sprintf("the compiler %s", death->text),
                         "transient", state != PROCESS_DIED);
    json_t *log = json_object_get(reply, "refused");
    return log ? json_pack("{sO}", "message", log) : json_true();
}

static json_t *unit_flag_of(const json_t *job)
{
    return json_object_get(json_object_get(job, "code"), "unit_flag");
}

/* Whether some members brought a flag on the others, which may be what the compiler refused. */
static bool is_mixed(const json_t *jobs)
{
    for (size_t i = 1; i < json_array_size(jobs); i++)
        if (!unit_flag_of(json_array_get(jobs, i)) != !unit_flag_of(json_array_get(jobs, 0)))
            return true;
    return false;
}

static void settle(struct pool *pool, const struct slot *slot, json_t *result)
{
    size_t count = json_array_size(slot->jobs);
    if (json_is_true(result) && count > 1)
        pool->member_s = (clock_now_s() - slot->started_s) / (double)count;
    bool mixed = is_mixed(slot->jobs);
    for (size_t i = count; i-- > 0;) {
        json_t *job = json_array_get(slot->jobs, i);
        if (json_is_true(result)) {
            json_object_del(pool->results, field_text(job, "key"));
        } else if (count == 1) {
            json_object_set(pool->results, field_text(job, "key"), result);
        } else {
            if (mixed)
                json_array_append_new(json_object_get(job, "kin"), json_boolean(unit_flag_of(job)));
            else
                json_object_del(job, "kin");
            json_array_insert(pool->queue, 0, job);
        }
    }
    json_decref(result);
}

bool pool_collect(struct pool *pool, struct error *error)
{
    for (struct slot *slot = pool->slots; slot < pool->slots + pool->slot_count; slot++) {
        if (!process_is_busy(slot->process)) continue;
        json_t *reply = NULL;
        struct error death;
        enum process_state state = process_check(slot->process, &reply, &death);
        if (state == PROCESS_BUSY) continue;
        bool sound = process_reply_ok(reply, error);
        if (sound) settle(pool, slot, result_of(pool, state, reply, &death));
        pool->added_bytes += (size_t)field_integer(reply, "bytes");
        json_decref(reply);
        if (!sound) return false;
        json_decref(slot->jobs);
        slot->jobs = NULL;
        if (state != PROCESS_REPLIED) empty_slot(slot);
    }
    return true;
}
