/* The CPU as a device: variants are shared objects, loaded into the worker and called there. */
#include "runtime/backend.h"
#include "base/text.h"

#include "base/clock.h"
#include "base/memory.h"
#include "runtime/cpu/cc.h"
#include "runtime/cpu/compare.h"
#include "runtime/cpu/limits.h"
#include "runtime/cpu/probe.h"
#include "runtime/cpu/team.h"
#include "runtime/cpu/write_combined.h"

#include <dlfcn.h>
#include <errno.h>
#include <fenv.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

enum { CACHE_LINE = 64, OPENMP_RUNTIMES = 4 };

typedef void set_threads_function(int threads);

struct device {
    double clock_cost_s;
    set_threads_function *set_threads[OPENMP_RUNTIMES]; /* of each runtime loaded so far */
};

struct module {
    void *library;
    int file; /* stays open: the loader knows a library by its path, which holds this number */
};

static struct device *open_cpu(const json_t *facts, struct error *error)
{
    (void)facts, (void)error;
    struct device *device = memory_new(1, sizeof *device);
    device->clock_cost_s = INFINITY;
    for (int i = 0; i < 100; i++) {
        double start_s = clock_now_s();
        device->clock_cost_s = fmin(device->clock_cost_s, clock_now_s() - start_s);
    }
    return device;
}

static size_t free_bytes(struct device *device)
{
    (void)device;
    return limits_free_bytes();
}

static void *allocate(struct device *device, const char *memory, size_t bytes, struct error *error)
{
    (void)device;
    if (strcmp(memory, WRITE_COMBINED) == 0) return cuda_allocate_write_combined(bytes, error);
    void *address = mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (address == MAP_FAILED) {
        error_set(error, STATUS_FAILED, "cannot allocate %zu bytes: %s", bytes, strerror(errno));
        return NULL;
    }
    /* It holds a copy for checking and is never timed, so huge pages only make it quicker. */
    madvise(address, bytes, MADV_HUGEPAGE);
    return address;
}

static void release(struct device *device, const char *memory, void *address, size_t bytes)
{
    (void)device;
    if (strcmp(memory, WRITE_COMBINED) == 0)
        cuda_release_write_combined(address);
    else
        munmap(address, bytes);
}

static void reset_share(void *context, size_t first, size_t end)
{
    const struct reset *reset = context;
    if (reset->from)
        memcpy((char *)reset->to + first, (const char *)reset->from + first, end - first);
    else
        memset((char *)reset->to + first, reset->byte, end - first);
}

static enum outcome reset(struct device *device, const struct reset *resets, size_t count,
                          struct error *error)
{
    (void)device, (void)error;
    for (size_t i = 0; i < count; i++)
        team_share(resets[i].bytes, resets[i].bytes, reset_share, (void *)&resets[i]);
    return OUTCOME_OK;
}

static enum outcome copy(struct device *device, void *to, const void *from, size_t bytes,
                         struct error *error)
{
    return reset(device, &(struct reset){.to = to, .from = from, .bytes = bytes}, 1, error);
}

/* Uncached memory is read once, as quickly as it can be, and the copy is checked. */
static uint64_t check_one(struct check check)
{
    size_t bytes = check.count * (check.kind == CHECK_CLOSE ? element_size(check.type) : 1);
    void *copy = check.uncached ? memory_new(bytes, 1) : NULL;
    if (copy) {
        write_combined_read(copy, check.actual, bytes);
        check.actual = copy;
    }
    uint64_t finding = compare_on_host(&check);
    free(copy);
    return finding;
}

static enum outcome check(struct device *device, const struct check *checks, size_t count,
                          uint64_t *findings, struct error *error)
{
    (void)device, (void)error;
    for (size_t i = 0; i < count; i++) findings[i] = check_one(checks[i]);
    return OUTCOME_OK;
}

static enum outcome evict(struct device *device, const struct reset *buffers, size_t count,
                          struct error *error)
{
    (void)device, (void)error;
    for (size_t i = 0; i < count; i++) {
        const char *start = buffers[i].to;
        const char *end = start + buffers[i].bytes;
        for (start -= (uintptr_t)start % CACHE_LINE; start < end; start += CACHE_LINE) {
#if defined(__x86_64__)
            __builtin_ia32_clflush(start);
#elif defined(__aarch64__)
            __asm__ volatile("dc civac, %0" : : "r"(start) : "memory");
#endif
        }
    }
    __sync_synchronize();
    return OUTCOME_OK;
}

/* An OpenMP runtime must outlive the variant that brought it, since its threads do. It takes its
 * places from the affinity of the thread that first calls it. */
static void adopt_openmp(struct device *device, void *library)
{
    Dl_info runtime;
    void *symbol = dlsym(library, "omp_set_num_threads");
    if (!symbol || !dladdr(symbol, &runtime)) return;
    set_threads_function *set_threads = NULL;
    int (*count_processors)(void) = NULL;
    *(void **)&set_threads = symbol;
    *(void **)&count_processors = dlsym(library, "omp_get_num_procs");
    for (size_t i = 0; i < OPENMP_RUNTIMES && device->set_threads[i] != set_threads; i++) {
        if (device->set_threads[i]) continue;
        dlopen(runtime.dli_fname, RTLD_NOW | RTLD_NOLOAD | RTLD_NODELETE);
        count_processors();
        device->set_threads[i] = set_threads;
        return;
    }
}

/* Through memory, because home folders and /tmp are often mounted noexec. */
static enum outcome load(struct device *device, const void *image, size_t size, struct module **out,
                         struct error *error)
{
    int file = memfd_create("hone-variant", MFD_CLOEXEC);
    if (file < 0 || write(file, image, size) != (ssize_t)size) {
        error_set(error, STATUS_FAILED, "cannot load a variant: %s", strerror(errno));
        close(file);
        return OUTCOME_MACHINE;
    }
    char path[64];
    (void)snprintf(path, sizeof path, "/proc/self/fd/%d", file);
    team_pin(false);
    void *library = dlopen(path, RTLD_NOW | RTLD_LOCAL);
    if (!library) {
        const char *cause = dlerror();
        if (text_starts_with(cause, path)) cause += strlen(path) + strlen(": ");
        error_set(error, STATUS_FAILED, "%s", cause);
        close(file);
        return OUTCOME_REFUSED;
    }
    adopt_openmp(device, library);
    *out = memory_new(1, sizeof **out);
    **out = (struct module){.library = library, .file = file};
    return OUTCOME_OK;
}

static void unload(struct device *device, struct module *module)
{
    (void)device;
    char path[64];
    (void)snprintf(path, sizeof path, "/proc/self/fd/%d", module->file);
    dlclose(module->library);
    /* A library that refuses to go keeps its path, lest a later variant be taken for it. */
    if (!dlopen(path, RTLD_NOW | RTLD_NOLOAD)) close(module->file);
    free(module);
}

/* NOLINTNEXTLINE(readability-non-const-parameter): the table's signature */
static void *find(struct device *device, struct module *module, const char *name, size_t *bytes)
{
    (void)device, (void)bytes;
    return dlsym(module->library, name);
}

static enum outcome time_call(struct device *device, const struct call *call, size_t repeats,
                              double *seconds, struct error *error)
{
    (void)error;
    const struct step *step = call->steps;
    /* Code built with -ffast-math turns denormals off for the whole thread when it is loaded. */
    fesetenv(FE_DFL_ENV);
    /* Threads that a variant starts without OpenMP inherit this thread's affinity. */
    team_pin(call->threads == 1 || device->set_threads[0]);
    for (size_t i = 0; i < OPENMP_RUNTIMES && device->set_threads[i]; i++)
        device->set_threads[i](call->threads);

    double start_s = clock_now_s();
    call->drive(step->entry, step->words, step->word_sets, repeats);
    double elapsed_s = clock_now_s() - start_s;
    *seconds = fmax(elapsed_s - device->clock_cost_s, 1e-9) / (double)(repeats * step->word_sets);
    return OUTCOME_OK;
}

static enum outcome run(struct device *device, const struct call *call, struct error *error)
{
    double seconds = 0;
    return time_call(device, call, 1, &seconds, error);
}

const struct backend backend_cpu = {
    .name = "cpu",
    .probe = probe_cpu,
    .compile = cc_compile,
    .open = open_cpu,
    .free_bytes = free_bytes,
    .allocate = allocate,
    .release = release,
    .upload = copy,
    .download = copy,
    .load = load,
    .unload = unload,
    .find = find,
    .reset = reset,
    .check = check,
    .evict = evict,
    .run = run,
    .time = time_call,
};
