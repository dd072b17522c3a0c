/* triad f32: isa=avx512 ladder=0 peel=store prefetch=0 store=plain streams=1 tail=masked unroll=2 width=16 */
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
#ifndef hone_triad_f32_avx512_u2_08e7db5d9a26_DEFINED
#define hone_triad_f32_avx512_u2_08e7db5d9a26_DEFINED
HONE_LINKAGE __attribute__((aligned(64))) HONE_TARGET("avx2,fma,f16c,avx512f,avx512bw,avx512dq,avx512vl")
void hone_triad_f32_avx512_u2_08e7db5d9a26(float *a, const float *b, const float *c, float s, size_t n)
{
    typedef float f32x16 __attribute__((vector_size(64), aligned(1), may_alias));
    size_t i = 0;
    const size_t end = n;
    f32x16 s_x16 = {0};
    s_x16 = s - s_x16;
    size_t head = (0 - (uintptr_t)(a + i) / 4) % 16;
    head = head < end - i ? head : end - i;
    if (head > 0) {
        const uint64_t mask = ~(uint64_t)0 >> (64 - head);
        f32x16 c_0;
        __asm__ __volatile__("vmovdqu32 (%1), %0%{%2%}%{z%}" : "=v"(c_0) : "r"(c + i), "Yk"(mask) : "memory");
        f32x16 b_0;
        __asm__ __volatile__("vmovdqu32 (%1), %0%{%2%}%{z%}" : "=v"(b_0) : "r"(b + i), "Yk"(mask) : "memory");
        f32x16 t4_0;
        __asm__("vfmadd231ps %2, %1, %0" : "=v"(t4_0) : "v"(s_x16), "v"(c_0), "0"(b_0));
        __asm__ __volatile__("vmovdqu32 %1, (%0)%{%2%}" : : "r"(a + i), "v"(t4_0), "Yk"(mask) : "memory");
        i += head;
    }
    for (; (ptrdiff_t)i <= (ptrdiff_t)(end - 32); i += 32) {
        const f32x16 c_0 = *(const f32x16 *)(c + i);
        const f32x16 b_0 = *(const f32x16 *)(b + i);
        f32x16 t4_0;
        __asm__("vfmadd213ps %3, %1, %0" : "=v"(t4_0) : "v"(s_x16), "0"(c_0), "v" HONE_OR_MEMORY(b_0));
        const f32x16 c_1 = *(const f32x16 *)(c + i + 16);
        const f32x16 b_1 = *(const f32x16 *)(b + i + 16);
        f32x16 t4_1;
        __asm__("vfmadd213ps %3, %1, %0" : "=v"(t4_1) : "v"(s_x16), "0"(c_1), "v" HONE_OR_MEMORY(b_1));
        *(volatile f32x16 *)(a + i) = t4_0;
        *(volatile f32x16 *)(a + i + 16) = t4_1;
    }
    if (i + 16 <= end) {
        const f32x16 c_0 = *(const f32x16 *)(c + i);
        const f32x16 b_0 = *(const f32x16 *)(b + i);
        f32x16 t4_0;
        __asm__("vfmadd213ps %3, %1, %0" : "=v"(t4_0) : "v"(s_x16), "0"(c_0), "v" HONE_OR_MEMORY(b_0));
        *(volatile f32x16 *)(a + i) = t4_0;
        i += 16;
    }
    if (i < end) {
        const uint64_t mask = ~(uint64_t)0 >> (64 - (end - i));
        f32x16 c_0;
        __asm__ __volatile__("vmovdqu32 (%1), %0%{%2%}%{z%}" : "=v"(c_0) : "r"(c + i), "Yk"(mask) : "memory");
        f32x16 b_0;
        __asm__ __volatile__("vmovdqu32 (%1), %0%{%2%}%{z%}" : "=v"(b_0) : "r"(b + i), "Yk"(mask) : "memory");
        f32x16 t4_0;
        __asm__("vfmadd231ps %2, %1, %0" : "=v"(t4_0) : "v"(s_x16), "v"(c_0), "0"(b_0));
        __asm__ __volatile__("vmovdqu32 %1, (%0)%{%2%}" : : "r"(a + i), "v"(t4_0), "Yk"(mask) : "memory");
    }
}
#endif
