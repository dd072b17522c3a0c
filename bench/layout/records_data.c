/* Random inputs for `records`, of the kind that it is tuned on. REAL is float or double. */
#include <stdint.h>
#include <stdlib.h>

void draw_values(REAL *values, size_t count)
{
    for (size_t k = 0; k < count; k++) values[k] = (REAL)(2 * drand48() - 1);
}

void draw_lists(int64_t *start, int32_t *list, size_t n, size_t neighbours, size_t window)
{
    for (size_t i = 0; i <= n; i++) start[i] = (int64_t)(i * neighbours);
    for (size_t i = 0; i < n; i++) {
        const size_t low = i > window ? i - window : 0;
        const size_t high = n - i > window ? i + window + 1 : n;
        for (int64_t k = start[i]; k < start[i + 1]; k++)
            list[k] = (int32_t)(low + (size_t)lrand48() % (high - low));
    }
}
