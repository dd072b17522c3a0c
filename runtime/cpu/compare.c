#include "runtime/cpu/compare.h"

#include "runtime/cpu/team.h"

#include <math.h>
#include <stdatomic.h>
#include <string.h>
#include <xxhash.h>

/* Whole blocks are passed by quick tests; only a doubtful one is read element by element. */
enum { BLOCK = 1024, DIGEST_BLOCK_BYTES = 1 << 16 };

/* Branch-free over a fixed count, so that it is vectorised. NaN and infinity never pass. */
#define DEFINE_SURELY_CLOSE(name, type, magnitude)                                                 \
    static bool name(const char *actual, const char *expected, type rtol, type atol)               \
    {                                                                                              \
        type misses[8] = {0};                                                                      \
        for (size_t i = 0; i < BLOCK; i += 8) {                                                    \
            type got[8], wanted[8];                                                                \
            memcpy(got, actual + i * sizeof(type), sizeof got);                                    \
            memcpy(wanted, expected + i * sizeof(type), sizeof wanted);                            \
            for (size_t k = 0; k < 8; k++) {                                                       \
                type slack = atol + rtol * magnitude(wanted[k]) - magnitude(got[k] - wanted[k]);   \
                misses[k] += magnitude(slack) - slack;                                             \
            }                                                                                      \
        }                                                                                          \
        for (size_t k = 0; k < 8; k++)                                                             \
            if (misses[k] != 0) return false;                                                      \
        return true;                                                                               \
    }
DEFINE_SURELY_CLOSE(floats_close, float, fabsf)
DEFINE_SURELY_CLOSE(doubles_close, double, fabs)

static bool block_passes(const struct check *check, size_t first, size_t count)
{
    size_t size = check->kind == CHECK_BYTE ? 1 : element_size(check->type);
    const char *actual = (const char *)check->actual + first * size;
    if (check->kind == CHECK_BYTE)
        return (unsigned char)*actual == check->byte && memcmp(actual, actual + 1, count - 1) == 0;
    const char *expected = (const char *)check->expected + first * size;
    if (memcmp(actual, expected, count * size) == 0) return true;
    if (count == BLOCK && check->type == ELEMENT_F32)
        return floats_close(actual, expected, (float)check->rtol, (float)check->atol);
    return count == BLOCK && check->type == ELEMENT_F64 &&
           doubles_close(actual, expected, check->rtol, check->atol);
}

static bool element_passes(const struct check *check, size_t index)
{
    if (check->kind == CHECK_BYTE)
        return ((const unsigned char *)check->actual)[index] == check->byte;
    return element_close(check->type, check->actual, check->expected, index, check->rtol,
                         check->atol);
}

struct comparison {
    const struct check *check;
    _Atomic uint64_t finding;
};

static void compare_share(void *context, size_t first, size_t end)
{
    struct comparison *comparison = context;
    for (; first < end && first < comparison->finding; first += BLOCK) {
        size_t count = end - first < BLOCK ? end - first : BLOCK;
        if (block_passes(comparison->check, first, count)) continue;
        for (size_t index = first; index < first + count; index++) {
            if (element_passes(comparison->check, index)) continue;
            uint64_t known = comparison->finding;
            while (index < known &&
                   !atomic_compare_exchange_weak(&comparison->finding, &known, index))
                continue;
            return;
        }
    }
}

/* Counts blocks. Each is seeded with its number, so their sum depends on their order. */
static void digest_share(void *context, size_t first, size_t end)
{
    struct comparison *comparison = context;
    uint64_t sum = 0;
    for (size_t block = first; block < end; block++) {
        size_t start = block * DIGEST_BLOCK_BYTES;
        size_t left = comparison->check->count - start;
        sum += XXH3_64bits_withSeed((const char *)comparison->check->actual + start,
                                    left < DIGEST_BLOCK_BYTES ? left : DIGEST_BLOCK_BYTES, block);
    }
    comparison->finding += sum;
}

uint64_t compare_on_host(const struct check *check)
{
    if (check->kind == CHECK_DIGEST) {
        struct comparison digest = {.check = check};
        team_share((check->count + DIGEST_BLOCK_BYTES - 1) / DIGEST_BLOCK_BYTES, check->count,
                   digest_share, &digest);
        return digest.finding;
    }
    struct comparison comparison = {.check = check, .finding = CHECK_PASSED};
    team_share(check->count, check->count * element_size(check->type), compare_share, &comparison);
    return comparison.finding;
}
