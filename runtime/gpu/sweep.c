/* Turns a list of resets or checks into tasks for one launch of hone_sweep (support.cu). */
#include "runtime/gpu/gpu.h"

#include "base/memory.h"
#include "runtime/gpu/task.h"

#include <math.h>
#include <stdlib.h>

enum {
    BLOCK_BYTES = 4 * TASK_BLOCK_THREADS * TASK_PIECE_BYTES, /* the least work worth a block */
    MOST_BLOCKS_PER_SM = 8,
    LEAST_TASK_CAPACITY = 1024,
};

static unsigned long long repeated(unsigned char byte)
{
    return byte * 0x0101010101010101ULL;
}

static unsigned share_out_blocks(const struct gpu *gpu, struct task *tasks, size_t count)
{
    unsigned most = MOST_BLOCKS_PER_SM * gpu->sms;
    unsigned total = 0;
    for (size_t i = 0; i < count; i++) {
        unsigned long long wanted = (tasks[i].bytes + BLOCK_BYTES - 1) / BLOCK_BYTES;
        tasks[i].first_block = total;
        tasks[i].block_count = wanted < most ? (unsigned)wanted : most;
        total += tasks[i].block_count;
    }
    return total;
}

static int reserve_tasks(struct gpu *gpu, size_t count)
{
    struct gpu_sweeper *sweeper = &gpu->sweeper;
    if (count <= sweeper->task_capacity) return GPU_SUCCESS;
    gpu_release((struct device *)gpu, "", sweeper->tasks, 0);
    sweeper->tasks = NULL;
    size_t capacity = LEAST_TASK_CAPACITY + 2 * count;
    int result = gpu->driver->allocate(&sweeper->tasks, capacity * sizeof(struct task));
    sweeper->task_capacity = result ? 0 : capacity;
    return result;
}

/* Room for a list, until the next. The wait is for the copy of the last one, and a fault that it
 * meets is reported again by the sweep. */
static struct task *new_tasks(struct gpu *gpu, size_t count)
{
    gpu->driver->synchronize(NULL);
    free(gpu->sweeper.host_tasks);
    gpu->sweeper.host_tasks = memory_new(count, sizeof(struct task));
    return gpu->sweeper.host_tasks;
}

/* With `wait`, the findings come back in `tasks`. */
static int sweep(struct gpu *gpu, struct task *tasks, size_t count, bool wait)
{
    struct gpu_sweeper *sweeper = &gpu->sweeper;
    unsigned blocks = share_out_blocks(gpu, tasks, count);
    int result = GPU_SUCCESS;
    if (blocks > 0) {
        unsigned task_count = (unsigned)count;
        void *arguments[] = {(void *)&sweeper->tasks, &task_count};
        result = reserve_tasks(gpu, count);
        if (!result) result = gpu->vendor->copy(sweeper->tasks, tasks, count * sizeof *tasks);
        if (!result)
            result = gpu->driver->launch(sweeper->kernel, blocks, 1, 1, TASK_BLOCK_THREADS, 1, 1, 0,
                                         NULL, arguments, NULL);
        if (!result && wait)
            result = gpu->vendor->copy(tasks, sweeper->tasks, count * sizeof *tasks);
    }
    return !result && wait ? gpu->driver->synchronize(NULL) : result;
}

static struct task write_task(const struct reset *reset, size_t start, size_t end)
{
    return (struct task){
        .kind = TASK_WRITE,
        .target = (char *)reset->to + start,
        .source = reset->from ? (const char *)reset->from + start : NULL,
        .pattern = repeated(reset->byte),
        .bytes = end - start,
    };
}

enum outcome gpu_reset(struct device *device, const struct reset *resets, size_t count,
                       struct error *error)
{
    struct task *tasks = new_tasks(gpu_of(device), 2 * count);
    size_t task_count = 0;
    for (const struct reset *reset = resets; reset < resets + count; reset++) {
        size_t head = -(uintptr_t)reset->to % TASK_PIECE_BYTES;
        if (head > reset->bytes) head = reset->bytes;
        if (head > 0) tasks[task_count++] = write_task(reset, 0, head);
        if (head < reset->bytes) tasks[task_count++] = write_task(reset, head, reset->bytes);
    }
    int result = sweep(gpu_of(device), tasks, task_count, false);
    return gpu_outcome(gpu_of(device), result, OUTCOME_MACHINE, "cannot reset buffers", error);
}

static void describe_floats(struct task *task, enum element_type type)
{
    int exponent_bits = type == ELEMENT_F16 ? 5 : type == ELEMENT_F32 ? 8 : 11;
    int mantissa_bits = 8 * (int)task->element_bytes - 1 - exponent_bits;
    int bias = (1 << (exponent_bits - 1)) - 1;
    task->infinity = ((1ULL << exponent_bits) - 1) << mantissa_bits;
    task->widening_shift = (unsigned)(52 - mantissa_bits);
    task->widening_scale = ldexp(1, 1023 - bias);
    if (type != ELEMENT_F32) return;
    task->plain_rtol = (float)fmin(0.99 * task->rtol, 1);
    task->plain_atol = (float)(0.99 * task->atol);
}

static struct task check_task(const struct check *check)
{
    struct task task = {
        .kind = TASK_COMPARE,
        .finding = CHECK_PASSED,
        .target = (char *)check->actual,
        .element_bytes = 1,
    };
    switch (check->kind) {
    case CHECK_CLOSE:
        task.source = check->expected;
        task.element_bytes = (unsigned)element_size(check->type);
        task.rtol = check->rtol;
        task.atol = check->atol;
        if (element_is_float(check->type)) describe_floats(&task, check->type);
        break;
    case CHECK_BYTE:
        task.pattern = repeated(check->byte);
        break;
    case CHECK_DIGEST:
        task.kind = TASK_DIGEST;
        task.finding = 0;
        break;
    }
    task.bytes = check->count * task.element_bytes;
    return task;
}

enum outcome gpu_check(struct device *device, const struct check *checks, size_t count,
                       uint64_t *findings, struct error *error)
{
    struct task *tasks = new_tasks(gpu_of(device), count);
    for (size_t i = 0; i < count; i++) tasks[i] = check_task(&checks[i]);
    int result = sweep(gpu_of(device), tasks, count, true);
    for (size_t i = 0; i < count; i++) {
        findings[i] = tasks[i].finding;
        if (checks[i].kind == CHECK_CLOSE && findings[i] != CHECK_PASSED)
            findings[i] /= element_size(checks[i].type);
    }
    return gpu_outcome(gpu_of(device), result, OUTCOME_MACHINE, "cannot check buffers", error);
}

/* No GPU can flush given addresses, so this fills the caches with other data. It reads that data:
 * writing it would leave dirty lines, for the timed kernel to write back. */
enum outcome gpu_evict(struct device *device, const struct reset *buffers, size_t count,
                       struct error *error)
{
    (void)buffers;
    (void)count;
    struct gpu *gpu = gpu_of(device);
    struct gpu_sweeper *sweeper = &gpu->sweeper;
    int result = GPU_SUCCESS;
    if (!sweeper->eviction) {
        sweeper->eviction = gpu_allocate(device, "", sweeper->eviction_bytes, error);
        if (!sweeper->eviction) return OUTCOME_MACHINE;
        result = gpu->driver->set(sweeper->eviction, 1, sweeper->eviction_bytes, NULL);
    }
    struct task *read = new_tasks(gpu, 1);
    *read = (struct task){
        .kind = TASK_DIGEST, .target = sweeper->eviction, .bytes = sweeper->eviction_bytes};
    if (!result) result = sweep(gpu, read, 1, false);
    return gpu_outcome(gpu, result, OUTCOME_MACHINE, "cannot evict the caches", error);
}
