/* The exported functions and their peers. A job is present if tuned.h has its function. */
#include "contenders.h"

#include "likwid.h"
#include "plain.h"
#include "tuned.h"

#include <cblas.h>
#include <string.h>
#include <volk/volk.h>

/* Each line: the job, the contender, and its call over a, b, c and n. What a call returns goes to
 * `single` or `wide`. */
#ifdef WITH_LIKWID
/* Its kernel on one thread, and shared among a team that joins after each call. */
#define LIKWID(X, job, name, type)                                                                 \
    X(job, name, name##_##job(n, a, b, c))                                                         \
    X(job, name##_team, likwid_in_team(name##_##job, sizeof(type), n, a, b, c))
/* No peer, but a yardstick: reading the arrays and doing nothing with them. */
#define LOADS(X, job, type, arrays)                                                                \
    X(job, loads,                                                                                  \
      for (int k = 0; k < (arrays); k++)                                                           \
          likwid_load(n * sizeof(type) / sizeof(double), k ? b : a, NULL, NULL))
#else
#define LIKWID(X, job, name, type)
#define LOADS(X, job, type, arrays)
#endif

#ifdef HONE_HAS_COPY
#define COPY(X) X(copy, hone, hone_copy(a, b, n)) X(copy, glibc, memcpy(a, b, n))
#else
#define COPY(X)
#endif

#ifdef HONE_HAS_FILL
#define FILL(X) X(fill, hone, hone_fill(a, 63, n)) X(fill, glibc, memset(a, 63, n))
#else
#define FILL(X)
#endif

#ifdef HONE_HAS_DOT_F32
#define DOT_F32(X)                                                                                 \
    X(dot_f32, hone, single = hone_dot_f32(a, b, n))                                               \
    X(dot_f32, loop, single = plain_dot_f32(a, b, n))                                              \
    X(dot_f32, OpenBLAS, single = cblas_sdot(n, a, 1, b, 1))                                       \
    X(dot_f32, VOLK, volk_32f_x2_dot_prod_32f(&single, a, b, n))                                   \
    LIKWID(X, dot_f32, likwid, float)                                                              \
    LOADS(X, dot_f32, float, 2)
#else
#define DOT_F32(X)
#endif

#ifdef HONE_HAS_DOT_F64
#define DOT_F64(X)                                                                                 \
    X(dot_f64, hone, wide = hone_dot_f64(a, b, n))                                                 \
    X(dot_f64, loop, wide = plain_dot_f64(a, b, n))                                                \
    X(dot_f64, OpenBLAS, wide = cblas_ddot(n, a, 1, b, 1))                                         \
    LIKWID(X, dot_f64, likwid, double)                                                             \
    LOADS(X, dot_f64, double, 2)
#else
#define DOT_F64(X)
#endif

#ifdef HONE_HAS_SUM_F32
#define SUM_F32(X)                                                                                 \
    X(sum_f32, hone, single = hone_sum_f32(a, n))                                                  \
    X(sum_f32, loop, single = plain_sum_f32(a, n))                                                 \
    X(sum_f32, VOLK, volk_32f_accumulator_s32f(&single, a, n))                                     \
    LOADS(X, sum_f32, float, 1)
#else
#define SUM_F32(X)
#endif

#ifdef HONE_HAS_SUM_F64
#define SUM_F64(X)                                                                                 \
    X(sum_f64, hone, wide = hone_sum_f64(a, n))                                                    \
    X(sum_f64, loop, wide = plain_sum_f64(a, n)) LOADS(X, sum_f64, double, 1)
#else
#define SUM_F64(X)
#endif

#ifdef HONE_HAS_SCALE_F32
#define SCALE_F32(X)                                                                               \
    X(scale_f32, hone, hone_scale_f32(a, b, factor, n))                                            \
    X(scale_f32, loop, plain_scale_f32(a, b, factor, n))                                           \
    X(scale_f32, OpenBLAS, cblas_saxpby(n, factor, b, 1, 0, a, 1))                                 \
    X(scale_f32, VOLK, volk_32f_s32f_multiply_32f(a, b, factor, n))
#else
#define SCALE_F32(X)
#endif

#ifdef HONE_HAS_SCALE_F64
#define SCALE_F64(X)                                                                               \
    X(scale_f64, hone, hone_scale_f64(a, b, factor, n))                                            \
    X(scale_f64, loop, plain_scale_f64(a, b, factor, n))                                           \
    X(scale_f64, OpenBLAS, cblas_daxpby(n, factor, b, 1, 0, a, 1))                                 \
    X(scale_in_place_f64, hone, hone_scale_f64(a, a, factor, n))                                   \
    X(scale_in_place_f64, OpenBLAS, cblas_dscal(n, factor, a, 1))
#else
#define SCALE_F64(X)
#endif

#ifdef HONE_HAS_ADD_F32
#define ADD_F32(X)                                                                                 \
    X(add_f32, hone, hone_add_f32(a, b, c, n))                                                     \
    X(add_f32, loop, plain_add_f32(a, b, c, n))                                                    \
    X(add_f32, VOLK, volk_32f_x2_add_32f(a, b, c, n))
#else
#define ADD_F32(X)
#endif

#ifdef HONE_HAS_ADD_F64
#define ADD_F64(X)                                                                                 \
    X(add_f64, hone, hone_add_f64(a, b, c, n))                                                     \
    X(add_f64, loop, plain_add_f64(a, b, c, n))                                                    \
    X(add_f64, VOLK, volk_64f_x2_add_64f(a, b, c, n))
#else
#define ADD_F64(X)
#endif

#ifdef HONE_HAS_TRIAD_F32
#define TRIAD_F32(X)                                                                               \
    X(triad_f32, hone, hone_triad_f32(a, b, c, factor, n))                                         \
    X(triad_f32, loop, plain_triad_f32(a, b, c, factor, n))                                        \
    LIKWID(X, triad_f32, likwid, float)                                                            \
    LIKWID(X, triad_f32, likwid_nt, float)
#else
#define TRIAD_F32(X)
#endif

#ifdef HONE_HAS_TRIAD_F64
#define TRIAD_F64(X)                                                                               \
    X(triad_f64, hone, hone_triad_f64(a, b, c, factor, n))                                         \
    X(triad_f64, loop, plain_triad_f64(a, b, c, factor, n))                                        \
    LIKWID(X, triad_f64, likwid, double)                                                           \
    LIKWID(X, triad_f64, likwid_nt, double)                                                        \
    X(triad_in_place_f64, hone, hone_triad_f64(a, a, b, factor, n))                                \
    X(triad_in_place_f64, OpenBLAS, cblas_daxpy(n, factor, b, 1, a, 1))
#else
#define TRIAD_F64(X)
#endif

/* clang-format off */
#define ALL(X) COPY(X) FILL(X) DOT_F32(X) DOT_F64(X) SUM_F32(X) SUM_F64(X) SCALE_F32(X) \
    SCALE_F64(X) ADD_F32(X) ADD_F64(X) TRIAD_F32(X) TRIAD_F64(X)
/* clang-format on */

_Thread_local float single;
_Thread_local double wide;
/* A variable, so that no compiler folds it; -1 keeps data updated in place from overflowing. */
float factor = -1;

/* The empty asm hides the arguments, so that no call is merged with the next and no test of the
 * size leaves the loop. Every loop starts a cache line, so none gains from where it lies. */
#define DEFINE(job, name, call)                                                                    \
    __attribute__((aligned(64))) static void run_##job##_##name(struct work work, long calls)      \
    {                                                                                              \
        void *a = work.a, *b = work.b, *c = work.c;                                                \
        size_t n = work.n;                                                                         \
        for (; calls > 0; calls--) {                                                               \
            __asm__ volatile("" : "+r"(a), "+r"(b), "+r"(c), "+r"(n) : : "memory");                \
            call;                                                                                  \
        }                                                                                          \
    }
ALL(DEFINE)

#define LIST(job, name, call) {#job, #name, run_##job##_##name},
const struct contender contenders[] = {ALL(LIST){NULL, NULL, NULL}};
