-- The fixed text of an exported header. generator/header/ fills in each @name@.

local skeleton = {}

skeleton.file = [[
@banner@
#ifndef @guard@
#define @guard@

#include <stddef.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#ifdef _OPENMP
#include <omp.h>
#endif

/* Without optimisation nothing is inlined, but only an inline function is dropped when unused. */
#ifndef HONE_OUT_OF_LINE
#ifdef __OPTIMIZE__
#define HONE_OUT_OF_LINE __attribute__((noinline))
#else
#define HONE_OUT_OF_LINE inline
#endif
#endif

@sections@
#endif /* @guard@ */
]]

skeleton.pad = [[
#ifndef @macro@
#define @macro@ @bytes@
#endif
]]

-- Two headers may hold the same kernel, and then the first to be included serves. Different kernels
-- under one name are an error of redefinition.
skeleton.guarded_function = [[
/* ======== @name@@summary@ ======== */
#if @condition@!defined(@guard@)
#define @guard@
#define @has@ 1
@constants@
@body@
#endif /* @name@ */
]]

skeleton.cpu_conditions = {
  x86_64 = "defined(__x86_64__) && defined(__GNUC__)",
  aarch64 = "defined(__aarch64__) && defined(__GNUC__)",
}
skeleton.host_condition = "!defined(__CUDA_ARCH__) && !defined(__HIP_DEVICE_COMPILE__)"

-- Headers from different releases meet in one unit, so a change to these shared parts needs new
-- names and guards.
skeleton.cpu_support = [[
#ifndef HONE_CPU_DISPATCH
#define HONE_CPU_DISPATCH
/* A processor that was tuned on, or the one that is running. */
struct hone_cpu {
    char name[49], vendor[13];
    unsigned family, model;
    unsigned features[5]; /* x86: CPUID 1 ECX, CPUID 7 EBX, ECX and EDX, and XCR0 */
    int route;
};

@identify@
/* The route of the nearest relative whose variants can all run here, or -1. */
static inline int hone_nearest_cpu(const struct hone_cpu *tuned, size_t count)
{
    struct hone_cpu here;
    unsigned long least = (unsigned long)-1;
    int route = -1;
    memset(&here, 0, sizeof here);
    hone_identify_cpu(&here);
    for (const struct hone_cpu *other = tuned; other < tuned + count; other++) {
        unsigned missing = 0;
        unsigned long distance = 1ul << 30;
        for (int word = 0; word < 5; word++)
            missing |= other->features[word] & ~here.features[word];
        if (strcmp(other->vendor, here.vendor) == 0) {
            const unsigned long families = (unsigned)abs((int)other->family - (int)here.family);
            const unsigned long models = (unsigned)abs((int)other->model - (int)here.model);
            const int is_namesake = other->name[0] && strstr(here.name, other->name);
            distance = families << 16 | models << 1 | !is_namesake;
        }
        if (!missing && distance < least) {
            least = distance;
            route = other->route;
        }
    }
    return route;
}
#endif
]]

skeleton.identify = {}

skeleton.identify.x86_64 = [[
static inline void hone_cpuid(unsigned leaf, unsigned *words)
{
    __asm__("cpuid" : "=a"(words[0]), "=b"(words[1]), "=c"(words[2]), "=d"(words[3])
                    : "a"(leaf), "c"(0));
}

static inline void hone_identify_cpu(struct hone_cpu *cpu)
{
    unsigned words[4], last_leaf;
    hone_cpuid(0, words);
    last_leaf = words[0];
    memcpy(cpu->vendor, &words[1], 4);
    memcpy(cpu->vendor + 4, &words[3], 4);
    memcpy(cpu->vendor + 8, &words[2], 4);

    hone_cpuid(1, words);
    cpu->family = (words[0] >> 8 & 15) + (words[0] >> 20 & 255);
    cpu->model = (words[0] >> 4 & 15) + (words[0] >> 12 & 240);
    cpu->features[0] = words[2];
    /* XCR0 says which registers the operating system saves. It can be read only with OSXSAVE. */
    if (words[2] >> 27 & 1) __asm__ volatile("xgetbv" : "=a"(cpu->features[4]) : "c"(0) : "edx");
    if (last_leaf >= 7) {
        hone_cpuid(7, words);
        memcpy(&cpu->features[1], &words[1], 12);
    }

    hone_cpuid(0x80000000u, words);
    last_leaf = words[0];
    for (unsigned part = 0; last_leaf >= 0x80000004u && part < 3; part++) {
        hone_cpuid(0x80000002u + part, words);
        memcpy(cpu->name + 16 * part, words, 16);
    }
}
]]

skeleton.identify.aarch64 = [[
#ifdef __linux__
#include <sys/auxv.h>
#endif

/* NEON is part of the architecture. The family is the implementer, and the model its part. */
static inline void hone_identify_cpu(struct hone_cpu *cpu)
{
    uint64_t identity = 0;
#if defined(__linux__) && defined(HWCAP_CPUID)
    if (getauxval(AT_HWCAP) & HWCAP_CPUID) __asm__ volatile("mrs %0, midr_el1" : "=r"(identity));
#endif
    cpu->family = identity >> 24 & 0xff;
    cpu->model = identity >> 4 & 0xfff;
}
]]

-- Threads that race to the first call all store the same number, so nothing more need be ordered.
skeleton.cpu_function = [[
static int @name@_route; /* 0 until the first call */
static inline @result@ @name@(@parameters@);

static HONE_OUT_OF_LINE @result@ @name@_unrouted(@parameters@)
{
    static const struct hone_cpu hone_tuned[] = {
@rows@
    };
@syntax_check@    if (__atomic_load_n(&@name@_route, __ATOMIC_RELAXED) != 0) {
        @portable@
    } else {
        const size_t hone_count = sizeof hone_tuned / sizeof hone_tuned[0];
        const int hone_route = hone_nearest_cpu(hone_tuned, hone_count);
        __atomic_store_n(&@name@_route, hone_route, __ATOMIC_RELAXED);
        @return@@name@(@arguments@);
    }
}

__attribute__((unused)) static inline @result@ @name@(@parameters@)
{
    switch (__builtin_expect(__atomic_load_n(&@name@_route, __ATOMIC_RELAXED), 1)) {
@cases@
    default:
        @return@@name@_unrouted(@arguments@);
    }
}
]]

-- No macro tells of -masm=intel, under which clang would silently swap an instruction's operands.
skeleton.syntax_check = [[
    __asm__ volatile("{|.error \"@name@ cannot be compiled with -masm=intel\"}" : : : "memory");
]]

skeleton.portable_function = [[
static inline @result@ @name@(@parameters@)
{
    @portable@
}
]]

-- <pthread.h> would take names such as `time` from the application.
skeleton.fork_watch = [[
#if defined(_OPENMP) && !defined(HONE_FORK_WATCH)
#define HONE_FORK_WATCH
/* A forked child has none of its parent's threads, and libgomp would wait for them for ever. */
static int hone_is_forked;
#ifdef __linux__
extern int hone_at_fork(void (*)(void), void (*)(void), void (*)(void)) __asm__("pthread_atfork");
extern char hone_is_alone __asm__("__libc_single_threaded") __attribute__((weak));
static int hone_had_threads;
static void hone_before_fork(void) { hone_had_threads = !(&hone_is_alone && hone_is_alone); }
static void hone_after_fork(void) { hone_is_forked |= hone_had_threads; }
__attribute__((constructor)) static void hone_watch_forks(void)
{
    hone_at_fork(hone_before_fork, NULL, hone_after_fork);
}
#endif
#endif
]]

-- Out of line, so that calls at other sizes save no registers for OpenMP's functions.
skeleton.team_or_serial = [[
#ifdef _OPENMP
static HONE_OUT_OF_LINE @result@ @name@(@parameters@)
{
    if (hone_is_forked || omp_in_parallel() || omp_get_max_threads() == 1)
        @return@@serial@(@arguments@);
    else
        @return@@team@(@arguments@);
}
#else
#define @name@ @serial@
#endif
]]

-- Unlike clang, gcc by default fuses a product with a sum in a later statement.
skeleton.unfused = [[
#if defined(__GNUC__) && !defined(__clang__) && !defined(__CUDACC__)
#pragma GCC push_options
#pragma GCC optimize("fp-contract=off")
#endif
@source@#if defined(__GNUC__) && !defined(__clang__) && !defined(__CUDACC__)
#pragma GCC pop_options
#endif
]]

skeleton.refusal = [[
#include <stdio.h>
static inline @result@ @refusal@(@parameters@)
{
    @unused@
    fputs("@name@ has no variant that is known to be right for this call\n", stderr);
    abort();
}
]]

skeleton.gpu_conditions = {
  cuda = "defined(__CUDACC__)",
  hip = "(defined(__HIPCC__) || defined(__HIP__))",
}
skeleton.gpu_includes = {
  cuda = "#include <cuda_runtime.h>\n",
  hip = "#include <hip/hip_runtime.h>\n",
}

skeleton.gpu_support = [[
#ifndef HONE_@API@_DISPATCH
#define HONE_@API@_DISPATCH
#include <atomic>

struct hone_@api@_card {
    const char *name;
    int generation, multiprocessors, route;
};

/* The route of the tuned card that is most like the current device. Any route is right on any. */
template <size_t COUNT, size_t SLOTS>
static int hone_nearest_@api@(const hone_@api@_card (&tuned)[COUNT],
                             std::atomic<int> (&known)[SLOTS])
{
    int device = 0;
    if (@api@GetDevice(&device) != @api@Success) return 1;
    std::atomic<int> &slot = known[(size_t)device % SLOTS];
    int route = slot.load(std::memory_order_relaxed);
    if (route != 0) return route;

    @properties@ here;
    if (@api@GetDeviceProperties(&here, device) != @api@Success) return 1;
    long least = -1;
    for (const hone_@api@_card &other : tuned) {
        const long generations = labs(other.generation - (10 * here.major + here.minor));
        const long multiprocessors = labs(other.multiprocessors - here.multiProcessorCount);
        const long is_renamed = strcmp(other.name, here.name) != 0;
        const long distance = generations << 16 | multiprocessors << 1 | is_renamed;
        if (least < 0 || distance < least) {
            least = distance;
            route = other.route;
        }
    }
    slot.store(route, std::memory_order_relaxed);
    return route;
}
#endif
]]
skeleton.gpu_properties = { cuda = "cudaDeviceProp", hip = "hipDeviceProp_t" }

skeleton.gpu_function = [[
__attribute__((unused)) static inline @result@ @name@(@parameters@)
{
    static const hone_@api@_card hone_tuned[] = {
@rows@
    };
    static std::atomic<int> hone_known[64];
    switch (hone_nearest_@api@(hone_tuned, hone_known)) {
    default:
@cases@
    }
}
]]

return skeleton
