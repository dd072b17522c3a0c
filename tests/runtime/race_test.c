/* Races on a simulated clock, whose machine warms up, drifts and is interrupted. */
#include "base/memory.h"
#include "base/random.h"
#include "runtime/worker/race.h"
#include "tests/support/test.h"

#include <math.h>

enum { SEEDS = 200 };

struct machine {
    const double *true_s;
    double jitter, outliers, drift, cold; /* relative sizes; `outliers` is a probability */
    struct random random;
    double now_s;
    size_t samples, fail_at;
};

static bool sample(void *context, size_t runner, double *seconds)
{
    struct machine *machine = context;
    double pace = 1 + machine->drift * sin(machine->now_s * 400);
    double warmth = 1 + machine->cold * pow(0.4, (double)machine->samples);
    double noise = 1 + machine->jitter * random_unit(random_next(&machine->random));
    if (random_unit(random_next(&machine->random)) < machine->outliers) noise *= 5;
    *seconds = machine->true_s[runner] * pace * warmth * noise;
    machine->now_s += *seconds;
    return ++machine->samples != machine->fail_at;
}

static double now_s(void *context)
{
    return ((struct machine *)context)->now_s;
}

static struct heat run_heat(struct machine machine, double best_s)
{
    struct heat heat;
    assert_true(race_heat(&(struct track){sample, now_s, &machine}, best_s, &heat));
    return heat;
}

TEST(a_heat_waits_for_a_cold_winner_to_warm_up)
{
    static const double true_s[] = {90e-6};
    for (uint64_t seed = 0; seed < SEEDS; seed++) {
        struct machine machine = {true_s, .jitter = 0.01, .cold = 3, .random = {.seed = seed}};
        assert_true(run_heat(machine, 100e-6).time_s < 95e-6);
    }
}

TEST(a_heat_spends_little_on_the_beaten)
{
    assert_int_equal(run_heat((struct machine){.true_s = (double[]){100e-6}}, 100e-6).count, 5);
    assert_int_equal(run_heat((struct machine){.true_s = (double[]){120e-6}}, 100e-6).count, 3);
    assert_int_equal(run_heat((struct machine){.true_s = (double[]){200e-6}}, 100e-6).count, 2);
    assert_int_equal(run_heat((struct machine){.true_s = (double[]){2.0}}, 0.1).count, 1);
}

TEST(a_heat_is_rarely_misled_by_outliers)
{
    static const double true_s[] = {100e-6};
    int misled = 0;
    for (uint64_t seed = 0; seed < SEEDS; seed++) {
        struct machine machine = {true_s, .jitter = 0.02, .outliers = 0.1,
                                  .random = {.seed = seed}};
        misled += run_heat(machine, 100e-6).time_s > 103e-6;
    }
    assert_in_range(misled, 0, SEEDS / 50);
}

TEST(a_final_finds_a_small_lead_through_drift_and_outliers)
{
    static const double true_s[] = {104e-6, 150e-6, 102e-6, 100e-6, 103e-6, 110e-6};
    for (uint64_t seed = 0; seed < SEEDS; seed++) {
        struct machine machine = {true_s, 0.03, 0.05, 0.2, 2, .random = {.seed = seed}};
        struct standing standings[COUNT_OF(true_s)];
        assert_true(
            race_final(&(struct track){sample, now_s, &machine}, COUNT_OF(true_s), 0.2, standings));
        assert_int_equal(standings[0].runner, 3);
        assert_true(machine.now_s <= 0.2);
        const struct standing *slowest = standings;
        while (slowest->runner != 1) slowest++;
        assert_false(slowest->tied);
        assert_true(slowest->rounds < standings[0].rounds);
    }
}

TEST(only_a_short_and_noisy_final_leaves_a_threat)
{
    static const double true_s[] = {100e-6, 101e-6, 102e-6, 103e-6};
    static const struct {
        double jitter, allowance_s;
        int least, most;
    } cases[] = {{0.6, 2e-3, SEEDS / 4, SEEDS}, {0.6, 0.2, 0, SEEDS / 20}, {0.02, 2e-3, 0, 0}};
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        int threatened = 0;
        for (uint64_t seed = 0; seed < SEEDS; seed++) {
            struct machine machine = {true_s, .jitter = cases[i].jitter, .random = {.seed = seed}};
            struct standing standings[COUNT_OF(true_s)];
            race_final(&(struct track){sample, now_s, &machine}, COUNT_OF(true_s),
                       cases[i].allowance_s, standings);
            threatened += standings[1].threatens;
        }
        assert_in_range(threatened, cases[i].least, cases[i].most);
    }
}

TEST(equals_tie_and_the_simplest_wins)
{
    static const double true_s[] = {130e-6, 100.1e-6, 100e-6, 100.05e-6};
    int simplest = 0;
    int tied = 0;
    for (uint64_t seed = 0; seed < SEEDS; seed++) {
        struct machine machine = {true_s, .jitter = 0.004, .outliers = 0.02,
                                  .random = {.seed = seed}};
        struct standing standings[COUNT_OF(true_s)];
        race_final(&(struct track){sample, now_s, &machine}, COUNT_OF(true_s), 0.2, standings);
        simplest += standings[0].runner == 1;
        tied += standings[1].tied && standings[2].tied && !standings[3].tied;
    }
    assert_in_range(simplest, SEEDS * 9 / 10, SEEDS);
    assert_in_range(tied, SEEDS * 9 / 10, SEEDS);
}

TEST(the_interval_holds_the_true_median)
{
    static const double true_s[] = {100e-6};
    int held = 0;
    for (uint64_t seed = 0; seed < SEEDS; seed++) {
        struct machine machine = {true_s, .jitter = 0.2, .random = {.seed = seed}};
        struct standing standing;
        race_final(&(struct track){sample, now_s, &machine}, 1, 1, &standing);
        held += standing.low_s <= 110e-6 && 110e-6 <= standing.high_s;
        assert_true(standing.low_s < standing.time_s && standing.time_s < standing.high_s);
    }
    assert_in_range(held, SEEDS * 9 / 10, SEEDS);
}

/* Runner 0 is a team of threads: quick, except in spells when one of them is kept off its core. */
static bool sample_with_spells(void *context, size_t runner, double *seconds)
{
    struct machine *machine = context;
    if (random_unit(random_next(&machine->random)) < 0.1) machine->cold = !machine->cold;
    *seconds = runner == 0 && machine->cold ? 4e-3 : machine->true_s[runner];
    machine->now_s += *seconds;
    return true;
}

TEST(spells_of_preemption_give_no_absurd_times)
{
    static const double true_s[] = {12e-6, 24e-6, 30e-6};
    for (uint64_t seed = 0; seed < SEEDS; seed++) {
        struct machine machine = {true_s, .cold = (double)(seed % 2), .random = {.seed = seed}};
        struct standing standings[COUNT_OF(true_s)];
        race_final(&(struct track){sample_with_spells, now_s, &machine}, COUNT_OF(true_s), 0.1,
                   standings);
        assert_true(standings[0].time_s <= 24e-6);
        for (size_t i = 0; i < COUNT_OF(true_s); i++) {
            assert_true(standings[i].time_s >= standings[0].time_s);
            assert_true(standings[i].runner == 0 ||
                        standings[i].time_s == true_s[standings[i].runner]);
        }
    }
}

TEST(a_failed_sample_ends_the_race)
{
    struct machine machine = {.true_s = (double[]){1e-4, 2e-4}, .fail_at = 4};
    struct standing standings[2];
    assert_false(race_final(&(struct track){sample, now_s, &machine}, 2, 1, standings));
    assert_int_equal(machine.samples, 4);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_heat_waits_for_a_cold_winner_to_warm_up),
        cmocka_unit_test(a_heat_spends_little_on_the_beaten),
        cmocka_unit_test(a_heat_is_rarely_misled_by_outliers),
        cmocka_unit_test(a_final_finds_a_small_lead_through_drift_and_outliers),
        cmocka_unit_test(only_a_short_and_noisy_final_leaves_a_threat),
        cmocka_unit_test(equals_tie_and_the_simplest_wins),
        cmocka_unit_test(the_interval_holds_the_true_median),
        cmocka_unit_test(spells_of_preemption_give_no_absurd_times),
        cmocka_unit_test(a_failed_sample_ends_the_race),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
