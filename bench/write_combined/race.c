/* race LIBGDRAPI: times the exported copies and gdrcopy's in turn, on CUDA's write-combined memory.
 * gdrcopy's own entry points need its driver's handles, so this calls each of the routines behind
 * them that the CPU can run, adds their closing fence, and reports the fastest. */
#include "tuned.h"

#include "base/clock.h"
#include "base/order.h"

#include <dlfcn.h>
#include <immintrin.h>
#include <math.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>

enum { MOST_BYTES = 16 << 20, ROUNDS = 15, MOST_CONTENDERS = 8, WRITE_COMBINED_FLAG = 4 };
static const double SAMPLE_S = 1e-3;

typedef int routine(void *to, const void *from, size_t bytes);

/* The first contender is hone, and has no routine. */
struct direction {
    bool to_mapping;
    void *to, *from;
    routine *routines[MOST_CONTENDERS];
    size_t count;
};

static void *allocate_write_combined(void)
{
    void *driver = dlopen("libcuda.so.1", RTLD_NOW);
    if (!driver) return NULL;
    int (*start)(unsigned) = dlsym(driver, "cuInit");
    int (*retain)(void **, int) = dlsym(driver, "cuDevicePrimaryCtxRetain");
    int (*make_current)(void *) = dlsym(driver, "cuCtxSetCurrent");
    int (*allocate)(void **, size_t, unsigned) = dlsym(driver, "cuMemHostAlloc");
    void *context = NULL;
    void *address = NULL;
    return start(0) || retain(&context, 0) || make_current(context) ||
                   allocate(&address, MOST_BYTES, WRITE_COMBINED_FLAG)
               ? NULL
               : address;
}

static void enter_routines(struct direction *direction, void *library)
{
    const struct {
        const char *name;
        bool runs;
    } sets[] = {
        {"sse41", __builtin_cpu_supports("sse4.1")},
        {"avx", __builtin_cpu_supports("avx")},
        {"avx2", __builtin_cpu_supports("avx2")},
        {"avx512", __builtin_cpu_supports("avx512f")},
        {"movdir64b", __builtin_cpu_supports("movdir64b")},
    };
    direction->count = 1;
    for (size_t i = 0; i < sizeof sets / sizeof *sets; i++) {
        char name[64];
        snprintf(name, sizeof name, "memcpy_uncached_%s_%s",
                 direction->to_mapping ? "store" : "load", sets[i].name);
        routine *found = sets[i].runs ? (routine *)dlsym(library, name) : NULL;
        if (found) direction->routines[direction->count++] = found;
    }
}

static __attribute__((noinline)) void copy(const struct direction *way, size_t who, size_t bytes)
{
    if (who == 0) {
        (way->to_mapping ? hone_copy_to_wc : hone_copy_from_wc)(way->to, way->from, bytes);
        return;
    }
    way->routines[who](way->to, way->from, bytes);
    _mm_sfence();
}

static double time_calls(const struct direction *way, size_t who, size_t bytes, size_t calls)
{
    double start_s = clock_now_s();
    for (size_t call = 0; call < calls; call++) copy(way, who, bytes);
    return (clock_now_s() - start_s) / (double)calls;
}

static void print_race(const struct direction *way, size_t bytes)
{
    double samples_s[MOST_CONTENDERS][ROUNDS];
    for (int round = 0; round < ROUNDS; round++) {
        for (size_t who = 0; who < way->count; who++) {
            size_t calls = 1 + (size_t)(SAMPLE_S / time_calls(way, who, bytes, 2));
            samples_s[who][round] = time_calls(way, who, bytes, calls);
        }
    }
    double medians_s[2] = {INFINITY, INFINITY};
    for (size_t who = 0; who < way->count; who++) {
        qsort(samples_s[who], ROUNDS, sizeof(double), order_doubles);
        medians_s[who > 0] = fmin(medians_s[who > 0], samples_s[who][ROUNDS / 2]);
    }
    printf("%14.1f%14.1f", medians_s[0] * 1e9, medians_s[1] * 1e9);
}

int main(int argc, char **argv)
{
    static const size_t sizes[] = {64, 1 << 10, 4 << 10, 64 << 10, 1 << 20, MOST_BYTES};
    void *library = argc == 2 ? dlopen(argv[1], RTLD_NOW) : NULL;
    if (!library) return fputs("name a built libgdrapi.so\n", stderr), 1;
    void *mapped = allocate_write_combined();
    if (!mapped) return fputs("CUDA gave no write-combined memory\n", stderr), 1;
    void *host = memset(aligned_alloc(4096, MOST_BYTES), 1, MOST_BYTES);
    struct direction to = {.to_mapping = true, .to = mapped, .from = host};
    struct direction from = {.to = host, .from = mapped};
    enter_routines(&to, library);
    enter_routines(&from, library);
    printf("median ns; the memory was %swrite-combined\n%9s%14s%14s%14s%14s\n",
           HONE_COPY_TO_WC_TUNED_ON_WC ? "" : "NOT ", "bytes", "hone to", "gdrcopy to", "hone from",
           "gdrcopy from");
    for (size_t size = 0; size < sizeof sizes / sizeof *sizes; size++) {
        printf("%9zu", sizes[size]);
        print_race(&to, sizes[size]);
        print_race(&from, sizes[size]);
        putchar('\n');
    }
    free(host);
    return 0;
}
