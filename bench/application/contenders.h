/* One way to do one job, called as an application would call it: directly, in a loop. */
#ifndef HONE_BENCH_APPLICATION_CONTENDERS_H
#define HONE_BENCH_APPLICATION_CONTENDERS_H

#include <stddef.h>

struct work {
    void *a, *b, *c;
    size_t n; /* elements */
};

/* One of `parts` nearly equal parts. Each starts as aligned as the whole. */
static inline struct work part_of(struct work work, size_t element_bytes, size_t part, size_t parts)
{
    enum { GRAIN = 64 };
    size_t most = (work.n + parts * GRAIN - 1) / (parts * GRAIN) * GRAIN;
    size_t first = part * most < work.n ? part * most : work.n;
    size_t shift = first * element_bytes;
    return (struct work){(char *)work.a + shift, (char *)work.b + shift, (char *)work.c + shift,
                         work.n - first < most ? work.n - first : most};
}

struct contender {
    const char *job; /* NULL ends the list */
    const char *name;
    void (*run)(struct work work, long calls);
};

extern const struct contender contenders[];

#endif
