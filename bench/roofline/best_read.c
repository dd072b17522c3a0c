/* Prints the GB/s of an exported `roofline`, measured as mixbench measures:
 * the best of 19 runs after a first, on zeros that each thread has touched first.
 * bench/roofline/compare.py builds it. Arguments: MIB STEPS. */
#include "tuned.h"

#include <math.h>
#include <omp.h>
#include <stdio.h>
#include <stdlib.h>

enum { RUNS = 19 };

int main(int count, char **words)
{
    if (count != 3) return 2;
    size_t bytes = strtoull(words[1], NULL, 10) << 20;
    unsigned steps = (unsigned)strtoul(words[2], NULL, 10);
    size_t n = bytes / sizeof(float);
    volatile float *x = aligned_alloc(64, bytes);
    if (!x) abort();
#pragma omp parallel for schedule(static)
    for (size_t i = 0; i < n; i++) x[i] = 0;

    double best_s = INFINITY;
    uint32_t checksum = 0;
    for (int run = 0; run <= RUNS; run++) {
        double start_s = omp_get_wtime();
        hone_roofline_read_f32(&checksum, (const float *)x, steps, n);
        if (run > 0) best_s = fmin(best_s, omp_get_wtime() - start_s);
    }
    printf("%g\n", 1e-9 * (double)bytes / best_s);
    free((void *)x);
    return checksum != 0;
}
