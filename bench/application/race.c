/* race ELEMENT_BYTES MOST_BYTES
 *
 * Holds three arrays, and runs a race for each line of its input:
 *
 *     JOB NAMES THREADS PARTS SPACING OFFSET COUNT...
 *
 * The job's contenders whose names match the pattern run in turn, round after round. Array k starts
 * k * SPACING + OFFSET bytes past a page. With one part a contender may use the threads; with more,
 * each thread calls it on a part of its own, and waits for no other. The answer is a row of
 * "count,contender,seconds,high" for each, and an empty line.
 *
 * A shared machine changes pace from moment to moment. So a size's rounds are spread over the whole
 * race, and a peer's time is the first contender's median times their median ratio within a round.
 * `high` is the top of that ratio's 95% interval.
 */
#include "base/clock.h"
#include "base/order.h"
#include "base/random.h"
#include "contenders.h"
#include "cores.h"

#include <fnmatch.h>
#include <math.h>
#include <omp.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { MAX_CONTENDERS = 8, MAX_SIZES = 32, ARRAYS = 3, PAGE_BYTES = 4096, LINE_BYTES = 1024 };
enum { PASSES = 9, MIN_ROUNDS_A_PASS = 2, MAX_ROUNDS_A_PASS = 9 };
/* After a rival's streaming stores, a last-level cache takes this many calls to hold the data. */
enum { WARMING_CALLS = 3 };
/* Each pass moves to other pages, since the cache sets in which a few pages collide are luck. */
static const size_t pass_shift_bytes = 1 << 20;
static const double sample_s = 1e-4, pass_budget_s = 0.015;
/* A call this long has more data than a cache holds, and does not notice threads waking. */
static const double self_warming_s = 3e-3;

/* The samples at one size. */
struct series {
    size_t n, rounds;
    double times_s[MAX_CONTENDERS][PASSES * MAX_ROUNDS_A_PASS];
};

struct race {
    const struct contender *field[MAX_CONTENDERS];
    struct series all[MAX_SIZES];
    size_t count, sizes, element_bytes, threads, parts, spacing, offset;
};

static double time_calls_s(const struct race *race, size_t at, struct work work, long calls)
{
    const struct contender *contender = race->field[at];
    double start_s = clock_now_s();
    if (race->parts == 1) {
        contender->run(work, calls);
    } else {
#pragma omp parallel
        contender->run(
            part_of(work, race->element_bytes, (size_t)omp_get_thread_num(), race->parts), calls);
    }
    return clock_now_s() - start_s;
}

static void run_pass(const struct race *race, struct work work, struct series *series)
{
    long calls = 1;
    bool needs_warming =
        time_calls_s(race, 0, work, calls) < self_warming_s ||
        (series->rounds == 0 && time_calls_s(race, 0, work, calls) < self_warming_s);
    while (needs_warming && time_calls_s(race, 0, work, calls) < sample_s) calls *= 2;

    double deadline_s = clock_now_s() + pass_budget_s;
    for (size_t round = 0;
         round < MIN_ROUNDS_A_PASS || (round < MAX_ROUNDS_A_PASS && clock_now_s() < deadline_s);
         round++, series->rounds++)
        for (size_t turn = 0; turn < race->count; turn++) {
            size_t at = (turn + series->rounds) % race->count;
            if (race->threads > race->parts && race->count > 1) cores_settle();
            /* Untimed calls wake this contender's threads and leave the caches as it does. */
            if (needs_warming) time_calls_s(race, at, work, calls + WARMING_CALLS - 1);
            series->times_s[at][series->rounds] =
                time_calls_s(race, at, work, calls) / (double)calls;
        }
}

/* Sorts the values. */
static double median_of(double *values, size_t count)
{
    qsort(values, count, sizeof *values, order_doubles);
    return (values[(count - 1) / 2] + values[count / 2]) / 2;
}

static void print_times(const struct race *race, struct series *series)
{
    size_t rounds = series->rounds;
    size_t high = (size_t)ceil((double)rounds / 2 + 0.98 * sqrt((double)rounds)) - 1;
    for (size_t at = 1; at < race->count; at++)
        for (size_t round = 0; round < rounds; round++)
            series->times_s[at][round] /= series->times_s[0][round];
    double first_s = median_of(series->times_s[0], rounds);
    for (size_t at = 0; at < race->count; at++) {
        double ratio = at == 0 ? 1 : median_of(series->times_s[at], rounds);
        printf("%zu,%s,%.6g,%.4g\n", series->n, race->field[at]->name, first_s * ratio,
               at == 0 ? 1 : series->times_s[at][high]);
    }
}

/* `room_bytes` is from one array to the next, in whole pages. */
static void run(struct race *race, char *arena, size_t room_bytes)
{
    size_t stride = room_bytes + race->spacing;
    cores_claim((int)race->threads, race->parts > 1 ? 1 : (int)race->threads);
    for (size_t pass = 0; pass < PASSES; pass++) {
        char *first = arena + race->offset + pass * pass_shift_bytes;
        for (struct series *series = race->all; series < race->all + race->sizes; series++)
            run_pass(race, (struct work){first, first + stride, first + 2 * stride, series->n},
                     series);
    }
    cores_release();
    for (size_t size = 0; size < race->sizes; size++) print_times(race, &race->all[size]);
    putchar('\n');
    fflush(stdout);
}

static bool read_race(struct race *race, char *line, size_t most_bytes)
{
    const char *job = strsep(&line, " ");
    const char *names = strsep(&line, " ");
    if (!line) return false;
    for (const struct contender *at = contenders; at->job && race->count < MAX_CONTENDERS; at++)
        if (strcmp(at->job, job) == 0 && fnmatch(names, at->name, FNM_EXTMATCH) == 0)
            race->field[race->count++] = at;
    race->threads = strtoull(line, &line, 10);
    race->parts = strtoull(line, &line, 10);
    race->spacing = strtoull(line, &line, 10);
    race->offset = strtoull(line, &line, 10);
    for (size_t n = 0; (n = strtoull(line, &line, 10)) > 0; race->all[race->sizes++].n = n)
        if (race->sizes == MAX_SIZES || n > most_bytes / race->element_bytes) return false;
    return race->count > 0 && (race->parts == 1 || race->parts == race->threads);
}

static void fill_at_random(void *array, size_t count, size_t element_bytes)
{
#pragma omp parallel for
    for (size_t i = 0; i < count; i++) {
        double value = random_unit(random_at(1, i)) - 0.5;
        float narrow = (float)value;
        char *element = (char *)array + i * element_bytes;
        if (element_bytes == sizeof value) memcpy(element, &value, sizeof value);
        if (element_bytes == sizeof narrow) memcpy(element, &narrow, sizeof narrow);
    }
}

int main(int argc, char **argv)
{
    if (argc != 3) {
        fprintf(stderr, "usage: race ELEMENT_BYTES MOST_BYTES\n");
        return 2;
    }
    size_t element_bytes = strtoull(argv[1], NULL, 10), most_bytes = strtoull(argv[2], NULL, 10);
    size_t room_bytes = (most_bytes / pass_shift_bytes + PASSES + 1) * pass_shift_bytes;
    /* Its pages are the system's default, as an application's and the tuner's are. */
    char *arena = aligned_alloc(PAGE_BYTES, ARRAYS * room_bytes);
    if (!arena) {
        perror("race");
        return 1;
    }
    cores_pin();
    size_t filled_bytes = element_bytes == sizeof(float) ? sizeof(float) : sizeof(double);
    for (size_t k = 0; k < ARRAYS; k++)
        fill_at_random(arena + k * room_bytes, room_bytes / filled_bytes, filled_bytes);

    static struct race race;
    bool is_valid = true;
    for (char line[LINE_BYTES]; is_valid && fgets(line, sizeof line, stdin);) {
        race = (struct race){.element_bytes = element_bytes};
        is_valid = read_race(&race, line, most_bytes);
        if (is_valid) run(&race, arena, room_bytes);
    }
    free(arena);
    if (!is_valid) fprintf(stderr, "race: no such race\n");
    return is_valid ? 0 : 2;
}
