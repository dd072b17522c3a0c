/* Bayesian optimisation: a Gaussian process learns each configuration's merit from the ranks of
 * the times so far, and the next proposal is the candidate with the greatest expected gain.
 *
 * A configuration that is still being tried counts as if it had turned out just as predicted. That
 * moves no prediction but removes the doubt around it, which spreads a batch out. */
#include "base/order.h"
#include "tuner/search/strategy.h"

#include "base/memory.h"
#include "tuner/search/settings.h"
#include "tuner/search/surrogate/candidates.h"
#include "tuner/search/surrogate/fit.h"
#include "tuner/search/surrogate/shortlist.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

/* The limits keep a proposal's cost flat however long the search runs. */
enum {
    RANDOM_STARTS = 4,
    MOST_PENDING = 64, /* older ones are forgotten */
    MOST_STUDIED = 160,
    BEST_STUDIED = 96, /* the others are a random sample of the rest */
};
_Static_assert(MOST_STUDIED + MOST_PENDING < GAUSSIAN_MOST_POINTS, "a rebuild must leave room");

static const double REBUILD_GROWTH = 1.25;
static const double FIRST_GOAL = 1.5; /* a good merit, while no result stands out */

struct result {
    size_t index;
    double time_s;
};

struct model {
    struct features *features;
    struct result *history;
    size_t history_count, history_capacity;
    double best_time_s;
    size_t pending[MOST_PENDING]; /* oldest first */
    size_t pending_count;

    /* The surrogate grows with each call while it is current, and is otherwise rebuilt. */
    bool is_current;
    size_t rebuild_at; /* a history_count */
    struct covariance covariance;
    struct gaussian *tried;                  /* what is studied or pending; decides the doubts */
    size_t awaited[GAUSSIAN_MOST_POINTS];    /* by its row: the configuration if it is pending */
    struct gaussian *studied;                /* what has a result; decides the predictions */
    double times_s[GAUSSIAN_MOST_POINTS];    /* by its row */
    size_t tried_rows[GAUSSIAN_MOST_POINTS]; /* by its row */
    struct shortlist *shortlist;
};

static void *create(struct search *search)
{
    struct model *model = memory_new(1, sizeof *model);
    model->features = features_create(search->space);
    model->covariance = fit_usual_covariance(model->features);
    model->best_time_s = INFINITY;
    return model;
}

static void destroy(void *state)
{
    struct model *model = state;
    shortlist_destroy(model->shortlist);
    gaussian_destroy(model->tried);
    gaussian_destroy(model->studied);
    features_destroy(model->features);
    free(model->covariance.weights);
    free(model->history);
    free(model);
}

static void add_prior(struct search *search, const json_t *measurements, double weight)
{
    struct model *model = search->state;
    struct prior *prior = prior_create(search->space, measurements, weight);
    if (!prior) return;
    features_add_prior(model->features, prior);
    model->is_current = false;
}

/* Gives the merit to beat. Ranks make the search blind to units, outliers and how badly a failure
 * failed. Their square root spreads the leaders out, since it is they that must be told apart. */
static double find_merits(const double *times_s, size_t count, double *merits)
{
    double mean = 0;
    for (size_t row = 0; row < count; row++) {
        size_t twice_rank = 0;
        for (size_t other = 0; other < count; other++)
            twice_rank += (times_s[other] < times_s[row]) + (times_s[other] <= times_s[row]);
        merits[row] = MODEL_SPREADS_LEADERS ? -sqrt((double)twice_rank) : -(double)twice_rank;
        mean += merits[row] / (double)count;
    }
    double variance = 0;
    for (size_t row = 0; row < count; row++) variance += pow(merits[row] - mean, 2) / (double)count;

    bool all_tie = variance < 1e-9;
    double goal = all_tie ? FIRST_GOAL : 0;
    for (size_t row = 0; row < count; row++) {
        merits[row] = all_tie ? 0 : (merits[row] - mean) / sqrt(variance);
        goal = fmax(goal, merits[row]);
    }
    return goal;
}

static int compare_results(const void *left, const void *right)
{
    const struct result *first = left;
    const struct result *second = right;
    if (first->time_s != second->time_s) return first->time_s > second->time_s ? 1 : -1;
    return ORDER_OF(first->index, second->index);
}

/* Moves the results to study to the front of the history, best first, and gives their number. */
static size_t choose_studied(struct model *model, struct random *random)
{
    struct result *history = model->history;
    size_t count = model->history_count;
    if (count > 0) qsort(history, count, sizeof *history, compare_results);
    if (count <= MOST_STUDIED) return count;
    for (size_t i = BEST_STUDIED; i < MOST_STUDIED; i++) {
        size_t other = i + random_below(random, count - i);
        struct result swapped = history[other];
        history[other] = history[i];
        history[i] = swapped;
    }
    return MOST_STUDIED;
}

static void add_awaited(struct model *model, size_t index)
{
    model->awaited[model->tried->count] = index;
    gaussian_add(model->tried, index);
}

static void add_studied(struct model *model, struct result result, size_t tried_row)
{
    model->times_s[model->studied->count] = result.time_s;
    model->tried_rows[model->studied->count] = tried_row;
    gaussian_add(model->studied, result.index);
}

/* Expects the history best first. */
static void refill_shortlist(struct model *model, struct search *search)
{
    size_t leaders[CANDIDATES_MOST_LEADERS];
    size_t leader_count = 0;
    for (; leader_count < COUNT_OF(leaders) && leader_count < model->history_count; leader_count++)
        leaders[leader_count] = model->history[leader_count].index;
    size_t *candidates = memory_new(CANDIDATES_MOST, sizeof *candidates);
    size_t count = candidates_gather(search, model->features, leaders, leader_count, candidates);
    if (!model->shortlist) model->shortlist = shortlist_create();
    shortlist_fill(model->shortlist, model->tried, candidates, count);
    free(candidates);
}

static void rebuild(struct model *model, struct search *search)
{
    gaussian_destroy(model->studied);
    model->studied = gaussian_create(&model->covariance);
    size_t count = choose_studied(model, &search->random);
    for (size_t row = 0; row < count; row++) add_studied(model, model->history[row], row);
    double merits[GAUSSIAN_MOST_POINTS];
    find_merits(model->times_s, count, merits);
    fit_covariance(&model->covariance, model->studied, merits);

    gaussian_destroy(model->tried);
    model->tried = gaussian_create(&model->covariance);
    gaussian_copy(model->tried, model->studied);
    for (size_t row = 0; row < count; row++) model->awaited[row] = SPACE_NONE;
    for (size_t i = 0; i < model->pending_count; i++) add_awaited(model, model->pending[i]);
    refill_shortlist(model, search);
    model->rebuild_at = (size_t)((double)model->history_count * REBUILD_GROWTH);
    model->is_current = true;
}

static size_t propose(struct search *search)
{
    struct model *model = search->state;
    /* Random starts keep a blind spot of the first beliefs from being the same in every run. */
    bool follows_prior =
        model->features->prior_count > 0 && search->taken_count < RANDOM_STARTS / 2;
    if (search->taken_count < RANDOM_STARTS && !follows_prior) return search_draw(search);
    if (!model->is_current) rebuild(model, search);

    double merits[GAUSSIAN_MOST_POINTS];
    double pulls[GAUSSIAN_MOST_POINTS];
    double tried_pulls[GAUSSIAN_MOST_POINTS] = {0};
    double goal = find_merits(model->times_s, model->studied->count, merits);
    gaussian_solve(model->studied, merits, pulls);
    for (size_t row = 0; row < model->studied->count; row++)
        tried_pulls[model->tried_rows[row]] = pulls[row];
    size_t choice = shortlist_choose(model->shortlist, search, tried_pulls, goal + MODEL_AMBITION);
    return choice == SPACE_NONE ? search_draw(search) : choice;
}

static size_t position_of(const size_t *indices, size_t count, size_t index)
{
    size_t position = 0;
    while (position < count && indices[position] != index) position++;
    return position;
}

static void drop_pending(struct model *model, size_t position)
{
    model->pending_count--;
    memmove(&model->pending[position], &model->pending[position + 1],
            (model->pending_count - position) * sizeof *model->pending);
}

static void claim(struct search *search, size_t index)
{
    struct model *model = search->state;
    if (model->pending_count == MOST_PENDING) drop_pending(model, 0);
    model->pending[model->pending_count++] = index;
    if (model->is_current && model->tried->count < GAUSSIAN_MOST_POINTS)
        add_awaited(model, index);
    else
        model->is_current = false;
}

static void tell(struct search *search, size_t index, double time_s)
{
    struct model *model = search->state;
    struct result result = {index, isnan(time_s) ? INFINITY : time_s};
    if (model->history_count == model->history_capacity) {
        model->history_capacity = 2 * model->history_capacity + MOST_STUDIED;
        model->history = memory_resize(model->history, model->history_capacity, sizeof result);
    }
    model->history[model->history_count++] = result;
    size_t position = position_of(model->pending, model->pending_count, index);
    if (position < model->pending_count) drop_pending(model, position);

    /* A sampled shortlist lacks the moves from a new leader. */
    bool needs_moves = result.time_s < model->best_time_s && !candidates_are_all(search);
    model->best_time_s = fmin(model->best_time_s, result.time_s);
    if (needs_moves || model->history_count >= model->rebuild_at) model->is_current = false;
    if (!model->is_current) return;

    /* One that is not awaited there is studied from the next rebuild on. */
    size_t row = position_of(model->awaited, model->tried->count, index);
    if (row == model->tried->count) return;
    model->awaited[row] = SPACE_NONE;
    add_studied(model, result, row);
}

const struct strategy strategy_model = {
    .name = "model",
    .create = create,
    .destroy = destroy,
    .add_prior = add_prior,
    .propose = propose,
    .claim = claim,
    .tell = tell,
};
