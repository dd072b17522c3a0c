/* sum f64: accumulators=2 isa=sse2 peel=load prefetch=0 streams=1 tail=scalar unroll=2 width=2 */
#ifndef HONE_PRELUDE_1
#define HONE_PRELUDE_1
#include <stddef.h>
#include <stdint.h>
#ifdef _OPENMP
#include <omp.h>
#endif
#ifdef __clang__
#define HONE_TARGET(features) __attribute__((target(features), min_vector_width(512)))
#else
#define HONE_TARGET(features) __attribute__((target(features)))
#endif
#endif
#ifndef HONE_OR_MEMORY
#ifdef __clang__ /* Given the choice, it copies the operand to the stack. */
#define HONE_OR_MEMORY(operand) (operand)
#else
#define HONE_OR_MEMORY(operand) "m"(operand)
#endif
#endif
#ifndef HONE_LINKAGE
#define HONE_LINKAGE
#endif
#ifndef hone_sum_f64_sse2_u2_b42541e75551_DEFINED
#define hone_sum_f64_sse2_u2_b42541e75551_DEFINED
HONE_LINKAGE __attribute__((aligned(64))) HONE_TARGET("sse2")
double hone_sum_f64_sse2_u2_b42541e75551(const double *a, size_t n)
{
    typedef double f64x2 __attribute__((vector_size(16), aligned(1), may_alias));
    double result_total = 0.0;
    size_t i = 0;
    const size_t end = n;
    f64x2 result_0 = {0};
    f64x2 result_1 = {0};
    size_t head = (0 - (uintptr_t)(a + i) / 8) % 2;
    head = head < end - i ? i + head : end;
    for (; i < head; i++) {
        const double a_0 = a[i];
        result_total = a_0 + result_total;
        __asm__ __volatile__("");
    }
    for (; (ptrdiff_t)i <= (ptrdiff_t)(end - 4); i += 4) {
        const f64x2 a_0 = *(const f64x2 *)(a + i);
        result_0 = a_0 + result_0;
        const f64x2 a_1 = *(const f64x2 *)(a + i + 2);
        result_1 = a_1 + result_1;
    }
    if (i + 2 <= end) {
        const f64x2 a_0 = *(const f64x2 *)(a + i);
        result_0 = a_0 + result_0;
        i += 2;
    }
    for (; i < end; i++) {
        const double a_0 = a[i];
        result_total = a_0 + result_total;
        __asm__ __volatile__("");
    }
    const f64x2 result_2 = result_0 + result_1;
    const double result_3 = result_2[0] + result_2[1];
    result_total = result_3 + result_total;
    return result_total;
}
#endif
