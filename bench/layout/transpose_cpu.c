/* Races an exported `transpose` against OpenBLAS's omatcopy, an exported `copy` and memcpy, on one
 * core and on memory from malloc. Rates are medians, and ratios the medians of each round's.
 * bench/layout/transpose_cpu builds it. Arguments: ROWS COLS. */
#include "tuned.h"

#include "base/clock.h"
#include "base/order.h"

#include <cblas.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { ROUNDS = 21, SAMPLE_BYTES = 32 << 20, WARMING_BYTES = 128 << 20 };
enum contender { HONE, OPENBLAS, COPY, MEMCPY, CONTENDERS };

static void call(enum contender contender, float *dst, const float *src, size_t rows, size_t cols)
{
    if (contender == HONE)
        hone_transpose_f32(dst, src, rows, cols);
    else if (contender == OPENBLAS)
        cblas_somatcopy(CblasRowMajor, CblasTrans, (int)rows, (int)cols, 1, src, (int)cols, dst,
                        (int)rows);
    else if (contender == COPY)
        hone_copy(dst, src, rows * cols * sizeof *src);
    else
        memcpy(dst, src, rows * cols * sizeof *src);
    __asm__ volatile("" : : "r"(dst) : "memory");
}

static double median_ratio(const double *above, const double *below)
{
    double ratios[ROUNDS];
    for (int round = 0; round < ROUNDS; round++)
        ratios[round] = above[round] / (below ? below[round] : 1);
    qsort(ratios, ROUNDS, sizeof *ratios, order_doubles);
    return ratios[ROUNDS / 2];
}

int main(int count, char **words)
{
    if (count != 3) return 2;
    size_t rows = strtoull(words[1], NULL, 10);
    size_t cols = strtoull(words[2], NULL, 10);
    size_t bytes = rows * cols * sizeof(float);
    float *src = malloc(bytes);
    float *dst = malloc(bytes);
    float *expected = malloc(bytes);
    if (!src || !dst || !expected) abort();
    for (size_t i = 0; i < rows * cols; i++) src[i] = (float)(i % 16777213);
    call(OPENBLAS, expected, src, rows, cols);
    call(HONE, dst, src, rows, cols);
    if (memcmp(dst, expected, bytes) != 0) abort();

    double rates[CONTENDERS][ROUNDS];
    size_t repeats = SAMPLE_BYTES / bytes + 1;
    for (int round = 0; round < ROUNDS; round++) {
        for (enum contender contender = HONE; contender < CONTENDERS; contender++) {
            /* Each starts from the caches as it leaves them itself. */
            for (size_t i = 0; i < repeats && bytes < WARMING_BYTES; i++)
                call(contender, dst, src, rows, cols);
            double start_s = clock_now_s();
            for (size_t i = 0; i < repeats; i++) call(contender, dst, src, rows, cols);
            rates[contender][round] = 2e-9 * (double)(bytes * repeats) / (clock_now_s() - start_s);
        }
    }
    const double *copy = rates[median_ratio(rates[COPY], rates[MEMCPY]) > 1 ? COPY : MEMCPY];
    printf("| %zu × %zu | %.1f | %.1f | %.2f× | %.1f | %.0f%% | %.2f× |\n", rows, cols,
           median_ratio(rates[HONE], NULL), median_ratio(rates[OPENBLAS], NULL),
           median_ratio(rates[HONE], rates[OPENBLAS]), median_ratio(copy, NULL),
           100 * median_ratio(rates[HONE], copy), median_ratio(copy, rates[OPENBLAS]));
    (void)fprintf(stderr, "OpenBLAS's kernels: %s\n", openblas_get_corename());
    free(src);
    free(dst);
    free(expected);
    return 0;
}
