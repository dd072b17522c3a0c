#include "runtime/worker/race.h"

#include "base/memory.h"
#include "base/order.h"
#include "base/random.h"

#include <assert.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

enum {
    HEAT_CONTENDER_SAMPLES = 5,
    ENOUGH_ROUNDS = 15,
    MOST_ROUNDS = 400,
};

static const double WARMING = 0.97;     /* a sample this far under all before it: not warm yet */
static const double HEAT_BEHIND = 1.10; /* of the best */
static const double FAR_BEHIND = 1.5;
static const double LONG_HEAT_S = 0.01; /* calls this long are warm at once, and costly */
static const double EQUAL = 1.003;      /* closer than this is not worth a more complex variant */
static const double THREAT = 1.08;
static const double SETTLED = 1.006; /* the width of an interval that more rounds cannot help */

static bool heat_is_over(const struct heat *heat, double least_s, bool warming, double best_s,
                         double spent_s)
{
    double behind = best_s > 0 ? least_s / best_s : 1;
    if (spent_s > LONG_HEAT_S && (behind > FAR_BEHIND || (heat->count >= 2 && !warming)))
        return true;
    if (heat->count == RACE_HEAT_SAMPLES) return true;
    size_t wanted = behind > FAR_BEHIND ? 2 : behind > HEAT_BEHIND ? 3 : HEAT_CONTENDER_SAMPLES;
    return !warming && heat->count >= wanted;
}

bool race_heat(const struct track *track, double best_s, struct heat *heat)
{
    double start_s = track->now_s(track->context);
    double least_s = INFINITY;
    size_t warm_from = 0;
    bool warming = true;
    heat->count = 0;
    do {
        double *sample_s = &heat->samples_s[heat->count];
        if (!track->sample(track->context, 0, sample_s)) return false;
        warming = *sample_s < least_s * WARMING;
        if (warming) warm_from = heat->count;
        least_s = fmin(least_s, *sample_s);
        heat->count++;
    } while (!heat_is_over(heat, least_s, warming, best_s, track->now_s(track->context) - start_s));

    double sorted[RACE_HEAT_SAMPLES];
    size_t warm = heat->count - warm_from;
    memcpy(sorted, heat->samples_s + warm_from, warm * sizeof *sorted);
    qsort(sorted, warm, sizeof *sorted, order_doubles);
    heat->time_s = sorted[(warm - 1) / 4];
    return true;
}

struct runner {
    double samples_s[MOST_ROUNDS]; /* 0 for a round that it sat out */
    bool out;
};

struct median {
    double value, low, high;
    size_t count;
};

/* The median of samples[i] / scale[i] over the rounds that have both, or with no `scale` of the
 * samples. Its interval comes from order statistics, which assume nothing of the distribution. */
static struct median median_of(const struct runner *runner, const double *scale, size_t rounds)
{
    double sorted[MOST_ROUNDS] = {0};
    size_t count = 0;
    for (size_t i = 0; i < rounds; i++)
        if (runner->samples_s[i] > 0 && (!scale || scale[i] > 0))
            sorted[count++] = runner->samples_s[i] / (scale ? scale[i] : 1);
    assert(count > 0); /* everyone runs the first round */
    qsort(sorted, count, sizeof *sorted, order_doubles);
    size_t edge = (size_t)fmax(0, floor((double)count / 2 - 0.98 * sqrt((double)count)));
    return (struct median){(sorted[(count - 1) / 2] + sorted[count / 2]) / 2, sorted[edge],
                           sorted[count - 1 - edge], count};
}

/* Each runner still in is measured against the geometric mean of each round that they all ran. */
static size_t find_leader(const struct runner *runners, size_t count, size_t rounds, double equal)
{
    double pace[MOST_ROUNDS];
    for (size_t round = 0; round < rounds; round++) {
        double logs = 0;
        double live = 0;
        for (size_t i = 0; i < count; i++) {
            if (runners[i].out) continue;
            logs += log(runners[i].samples_s[round]);
            live++;
        }
        pace[round] = exp(logs / live); /* 0 if any sat out */
    }
    double scores[RACE_MOST_RUNNERS];
    double best = INFINITY;
    for (size_t i = 0; i < count; i++) {
        scores[i] = runners[i].out ? INFINITY : median_of(&runners[i], pace, rounds).value;
        best = fmin(best, scores[i]);
    }
    size_t leader = 0;
    while (leader + 1 < count && scores[leader] > best * equal) leader++;
    return leader;
}

/* Drops the beaten, and says whether more rounds could still change anything. A runner comes back
 * if the leader's times have since grown past its own: the lead may have been luck. */
static bool thin_out(struct runner *runners, size_t count, size_t rounds)
{
    const struct runner *leader = &runners[find_leader(runners, count, rounds, 1)];
    double leader_s = median_of(leader, NULL, rounds).value;
    bool open = rounds < ENOUGH_ROUNDS;
    for (struct runner *runner = runners; runner < runners + count; runner++) {
        struct median ratio = median_of(runner, leader->samples_s, rounds);
        runner->out = ratio.low > (ratio.count < RACE_SURE_ROUNDS ? HEAT_BEHIND : EQUAL) &&
                      median_of(runner, NULL, rounds).value > leader_s;
        open |= !runner->out && ratio.high > ratio.low * SETTLED;
    }
    return open;
}

static int by_time(const void *left, const void *right)
{
    return ORDER_OF(((const struct standing *)left)->time_s,
                    ((const struct standing *)right)->time_s);
}

/* A runner's time is the leader's times their ratio, so that those dropped early, when the machine
 * may have run at another pace, stand in the right place; but it is never outside its own interval.
 */
static void rank(const struct runner *runners, size_t count, size_t rounds,
                 struct standing *standings)
{
    size_t leader = find_leader(runners, count, rounds, EQUAL);
    double leader_s = median_of(&runners[leader], NULL, rounds).value;
    for (size_t i = 0, next = 1; i < count; i++) {
        struct median ratio = median_of(&runners[i], runners[leader].samples_s, rounds);
        struct median own = median_of(&runners[i], NULL, rounds);
        standings[i == leader ? 0 : next++] = (struct standing){
            .runner = i,
            .rounds = own.count,
            .time_s = fmin(fmax(leader_s * ratio.value, own.low), own.high),
            .low_s = own.low,
            .high_s = own.high,
            .tied = !runners[i].out && ratio.low <= EQUAL,
            .threatens = !runners[i].out && ratio.low * THREAT < 1,
        };
    }
    qsort(standings + 1, count - 1, sizeof *standings, by_time);
    /* In heavy noise the two ways of comparing can disagree. The times have the last word,
     * though they may come from rounds at different paces. */
    if (count > 1 && standings[1].time_s * EQUAL < leader_s) {
        standings->threatens = standings[1].time_s * THREAT < leader_s;
        qsort(standings, count, sizeof *standings, by_time);
    }
    standings->tied = false;
}

static bool run_round(const struct track *track, struct runner *runners, size_t count, size_t round,
                      struct random *random)
{
    size_t order[RACE_MOST_RUNNERS] = {0};
    for (size_t i = 0; i < count; i++) {
        size_t place = random_below(random, i + 1);
        order[i] = order[place];
        order[place] = i;
    }
    for (size_t i = 0; i < count; i++) {
        struct runner *runner = &runners[order[i]];
        if (!runner->out && !track->sample(track->context, order[i], &runner->samples_s[round]))
            return false;
    }
    return true;
}

bool race_final(const struct track *track, size_t runners, double allowance_s,
                struct standing *standings)
{
    struct runner *field = memory_new(runners, sizeof *field);
    struct random random = {0};
    double start_s = track->now_s(track->context);
    size_t rounds = 0;
    bool sound = true;
    for (size_t review = RACE_FEWEST_ROUNDS; sound && rounds < MOST_ROUNDS;) {
        double round_start_s = track->now_s(track->context);
        sound = run_round(track, field, runners, rounds++, &random);
        if (sound && rounds == review) {
            if (!thin_out(field, runners, rounds)) break;
            review += 2 + review / 8 * 2;
        }
        double next_end_s = 2 * track->now_s(track->context) - round_start_s - start_s;
        if (next_end_s > allowance_s * (rounds < RACE_FEWEST_ROUNDS ? 2 : 1)) break;
    }
    if (sound) rank(field, runners, rounds, standings);
    free(field);
    return sound;
}
