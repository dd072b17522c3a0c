/* likwid-bench's own kernels, which likwid.py links in from the installed program. They need arrays
 * aligned to a vector, round `n` up to a whole turn of their loop, and give no result. */
#ifndef HONE_BENCH_APPLICATION_LIKWID_H
#define HONE_BENCH_APPLICATION_LIKWID_H

#include "contenders.h"

#include <omp.h>

typedef void likwid_kernel(size_t n, void *a, void *b, void *c);

likwid_kernel likwid_load, likwid_dot_f32, likwid_dot_f64;
likwid_kernel likwid_triad_f32, likwid_triad_f64, likwid_nt_triad_f32, likwid_nt_triad_f64;

static inline void likwid_in_team(likwid_kernel *kernel, size_t element_bytes, size_t n, void *a,
                                  void *b, void *c)
{
#pragma omp parallel
    {
        struct work own = part_of((struct work){a, b, c, n}, element_bytes,
                                  (size_t)omp_get_thread_num(), (size_t)omp_get_num_threads());
        kernel(own.n, own.a, own.b, own.c);
    }
}

#endif
