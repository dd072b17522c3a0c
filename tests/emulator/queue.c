/* The one queue behind all streams, which is one of the orders that they allow. */
#include "tests/emulator/emulator.h"

#include <stdlib.h>
#include <string.h>

enum { MAX_GRID_X = INT32_MAX, MAX_GRID_YZ = 65535, MAX_BLOCK_Z = 64, ARGUMENT_ALIGNMENT = 16 };

struct event {
    unsigned long long nanoseconds; /* zero until the queue reaches it */
};

struct work {
    struct work *next;
    enum { LAUNCH, COPY, SET, RECORD } kind;
    struct launch launch;
    void *to;
    const void *from;
    size_t bytes;
    int byte;
    struct event *event;
};

static struct work *first, **end = &first;
static enum status fault;

static enum status push(struct work work)
{
    if (fault) return fault;
    *end = malloc(sizeof work);
    if (!*end) abort();
    **end = work;
    end = &(*end)->next;
    return SUCCESS;
}

/* The caller may reuse its arguments at once. One allocation holds the pointers and the values. */
static void **copy_arguments(const unsigned long *sizes, void **arguments)
{
    size_t count = 0, bytes = ARGUMENT_ALIGNMENT;
    for (; sizes[count]; count++) bytes += sizeof(void *) + sizes[count] + ARGUMENT_ALIGNMENT;
    void **copies = malloc(bytes);
    if (!copies) abort();
    size_t offset = count * sizeof(void *);
    for (size_t i = 0; i < count; i++) {
        offset += -offset % ARGUMENT_ALIGNMENT;
        copies[i] = memcpy((char *)copies + offset, arguments[i], sizes[i]);
        offset += sizes[i];
    }
    return copies;
}

enum status queue_launch(const struct function *function, struct emulated_index grid,
                         struct emulated_index block, unsigned shared_bytes, void **arguments)
{
    if (fault) return fault;
    uint64_t threads = (uint64_t)block.x * block.y * block.z;
    if (threads == 0 || threads > MAX_BLOCK || block.z > MAX_BLOCK_Z) return INVALID_VALUE;
    if (grid.x == 0 || grid.y == 0 || grid.z == 0) return INVALID_VALUE;
    if (grid.x > MAX_GRID_X || grid.y > MAX_GRID_YZ || grid.z > MAX_GRID_YZ) return INVALID_VALUE;
    if (shared_bytes > function->shared_limit_bytes) return INVALID_VALUE;
    struct launch launch = function->launch;
    launch.grid = grid;
    launch.block = block;
    launch.arguments = copy_arguments(launch.kernel->argument_bytes, arguments);
    return push((struct work){.kind = LAUNCH, .launch = launch});
}

static bool overruns(const void *address, size_t bytes)
{
    return memory_holds(address, 1) && !memory_holds(address, bytes);
}

/* CUDA does not promise to have read or written even pageable memory when it returns. */
enum status queue_copy(void *to, const void *from, size_t bytes)
{
    if (overruns(to, bytes) || overruns(from, bytes)) return INVALID_VALUE;
    return push((struct work){.kind = COPY, .to = to, .from = from, .bytes = bytes});
}

enum status queue_set(void *to, int byte, size_t bytes)
{
    if (bytes && !memory_holds(to, bytes)) return INVALID_VALUE;
    return push((struct work){.kind = SET, .to = to, .byte = byte, .bytes = bytes});
}

enum status queue_record(struct event *event)
{
    event->nanoseconds = 0;
    return push((struct work){.kind = RECORD, .event = event});
}

static enum status perform(const struct work *work)
{
    if (work->kind == LAUNCH) return blocks_run(&work->launch);
    if (work->kind == COPY) memmove(work->to, work->from, work->bytes);
    if (work->kind == SET) memset(work->to, work->byte, work->bytes);
    if (work->kind == RECORD) work->event->nanoseconds = clock_nanoseconds();
    return SUCCESS;
}

enum status queue_finish(void)
{
    while (first) {
        struct work *work = first;
        if (!fault) fault = perform(work);
        first = work->next;
        free(work->launch.arguments);
        free(work);
    }
    end = &first;
    return fault;
}

enum status queue_fault(void)
{
    return fault;
}

enum status event_create(struct event **event)
{
    *event = calloc(1, sizeof **event);
    return *event ? SUCCESS : OUT_OF_MEMORY;
}

enum status event_elapsed(float *milliseconds, const struct event *start, const struct event *stop)
{
    if (fault) return fault;
    if (!start->nanoseconds || !stop->nanoseconds) return INVALID_VALUE;
    *milliseconds = (float)(stop->nanoseconds - start->nanoseconds) * 1e-6F;
    return SUCCESS;
}

const char *status_text(enum status status)
{
    switch (status) {
    case SUCCESS:
        return "no error";
    case INVALID_VALUE:
        return "invalid argument";
    case OUT_OF_MEMORY:
        return "out of memory";
    case NOT_INITIALIZED:
        return "initialization error";
    case INVALID_CONTEXT:
        return "invalid device context";
    case PEER_ALREADY_ENABLED:
        return "peer access is already enabled";
    case INVALID_DEVICE:
        return "invalid device ordinal";
    case INVALID_IMAGE:
        return "invalid kernel image";
    case NOT_FOUND:
        return "symbol not found";
    case ILLEGAL_ADDRESS:
        return "illegal memory access";
    case MISALIGNED_ADDRESS:
        return "misaligned address";
    case LAUNCH_FAILED:
        return "launch failure";
    }
    return "unknown error";
}
