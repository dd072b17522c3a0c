#include "tuner/tune/explore.h"

#include "base/memory.h"
#include "db/result.h"
#include "runtime/interrupt.h"
#include "tuner/search/search.h"
#include "tuner/tune/final.h"
#include "tuner/tune/invite.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum {
    COVERABLE = 5000, /* with no limit given, a larger space is searched for LARGE_SPACE_S */
    LARGE_SPACE_S = 60,
    LEAST_WINDOW = 8,
    MODEL_WINDOW = 48,
    BLIND_WINDOW = 512,
    HOST_BATCH_EACH = 8,    /* configurations for each compiler, however long they take */
    HOST_BATCH_NODES = 320, /* or as many of a traced kernel as have this many nodes in all */
    PRIORS = 4,
};

static const double HURRIED_S = 0.5, HOST_BATCH_S = 2;

struct exploration {
    struct study *study;
    struct search *search;
    bool learns;
    bool *taken;     /* by number in the space */
    json_t *opening; /* configurations to try before the search proposes any */
    size_t tried, most, heard;
    size_t seat; /* of the crew, that is being given work */
    double started_s, end_s;
};

static bool create(struct exploration *walk, struct study *study, double end_s, struct error *error)
{
    const json_t *options = study->run->options;
    size_t count = study->space->count;
    size_t most = (size_t)field_integer(options, "max-evals");
    *walk = (struct exploration){
        .study = study,
        .taken = memory_new(count, sizeof *walk->taken),
        .opening = json_array(),
        .most = most && most < count ? most : count,
        .started_s = lab_clock_s(study->run->lab),
        .end_s = end_s,
    };
    const char *strategy = field_text(options, "strategy");
    if (isinf(end_s) && !most && count > COVERABLE && strcmp(strategy, "exhaustive") != 0)
        walk->end_s = walk->started_s + LARGE_SPACE_S;
    if (!*strategy) strategy = isinf(walk->end_s) && walk->most == count ? "exhaustive" : "model";
    walk->learns = strcmp(strategy, "model") == 0;
    walk->search =
        search_create(study->space, strategy, (uint64_t)field_integer(options, "seed"), error);
    return walk->search != NULL;
}

static void clear(struct exploration *walk)
{
    search_destroy(walk->search);
    json_decref(walk->opening);
    free(walk->taken);
}

static void hear(struct exploration *walk, json_t *measurement)
{
    struct study *study = walk->study;
    const json_t *config = json_object_get(measurement, "config");
    size_t index = space_find(study->space, config);
    if (index != SPACE_NONE || field_flag(config, "baseline")) study_report(study, measurement);
    if (index == SPACE_NONE) return;
    search_tell(walk->search, index, result_time_s(measurement));
}

/* Tries a configuration unless it has been. One outside the space is no evaluation. Takes over
 * `config`. */
static bool try_config(struct exploration *walk, json_t *config, struct error *error)
{
    struct study *study = walk->study;
    size_t index = space_find(study->space, config);
    bool fresh = index == SPACE_NONE || (!walk->taken[index] && walk->tried < walk->most);
    if (fresh && index != SPACE_NONE) {
        walk->taken[index] = true;
        walk->tried++;
        search_claim(walk->search, index);
    }
    const struct mark *known = fresh ? roll_find(&study->roll, config) : NULL;
    if (known) {
        json_t *measurement = roll_measurement(&study->roll, known);
        hear(walk, measurement);
        json_decref(measurement);
    }
    bool sound =
        !fresh || known || study->is_repeat || crew_assign(study, walk->seat, config, error);
    json_decref(config);
    return sound;
}

/* Earlier results count as tried, unless a limit on evaluations asks for one particular walk. */
static bool take_stock(struct exploration *walk, struct error *error)
{
    struct study *study = walk->study;
    bool sound = try_config(walk, json_incref(study_baseline(study)), error);
    if (!walk->learns && walk->most < study->space->count) return sound;
    for (size_t i = 0; sound && i < study->roll.count; i++)
        if (study->roll.marks[i].index != MARK_STRAY)
            sound = try_config(walk, space_config(study->space, study->roll.marks[i].index), error);
    return sound;
}

static void open_with(struct exploration *walk, json_t *config)
{
    if (config && space_find(walk->study->space, config) != SPACE_NONE)
        json_array_append(walk->opening, config);
}

static bool plan_opening(struct exploration *walk, const struct study *previous,
                         struct error *error)
{
    struct study *study = walk->study;
    json_t *priors =
        journal_priors(&study->run->journal, study->record, walk->learns ? PRIORS : 0, error);
    bool sound = priors && invite_rivals(study, previous, error);
    open_with(walk, study->first);
    for (size_t i = 0; sound && i < json_array_size(study->invited); i++) {
        json_t *config = json_array_get(study->invited, i);
        if (space_find(study->space, config) == SPACE_NONE)
            sound = try_config(walk, json_incref(config), error);
        else if (walk->learns)
            open_with(walk, config);
    }
    for (size_t i = 0; i < json_array_size(priors); i++) {
        const json_t *prior = json_array_get(priors, i);
        search_add_prior(walk->search, json_object_get(prior, "measurements"),
                         field_number(prior, "weight"));
        open_with(walk, json_object_get(prior, "winner"));
    }
    const json_t *hints = json_object_get(study->plan, "hints");
    for (size_t i = 0; walk->learns && i < json_array_size(hints); i++)
        open_with(walk, json_array_get(hints, i));
    json_decref(priors);
    ledger_charge(&study->run->ledger, "store_s");
    return sound;
}

static bool try_next(struct exploration *walk, struct error *error)
{
    json_t *config = json_incref(json_array_get(walk->opening, 0));
    if (config) {
        json_array_remove(walk->opening, 0);
        return try_config(walk, config, error);
    }
    size_t index = search_propose(walk->search);
    if (index == SPACE_NONE) walk->most = walk->tried;
    return index == SPACE_NONE || try_config(walk, space_config(walk->study->space, index), error);
}

/* Only for a traced kernel is there a way to tell beforehand that compiling will be quick. */
static double batch_each(const struct study *study)
{
    const json_t *definition = json_object_get(study->plan, "definition");
    double nodes = (double)json_array_size(json_object_get(definition, "nodes"));
    return fmax(HOST_BATCH_EACH, nodes > 0 ? HOST_BATCH_NODES / nodes : 0);
}

/* How many configurations a seat should have under way: enough to fill the compilers with batches,
 * but not more than there is time to measure, nor so many that a model proposes them blind. */
static size_t window(const struct exploration *walk, double left_s)
{
    const struct lab *lab = walk->study->run->lab;
    double least = fmax(LEAST_WINDOW, fmin((double)lab_compilers(lab), (double)walk->most / 4));
    double most = walk->learns ? fmin(MODEL_WINDOW, (double)walk->tried / 2) : BLIND_WINDOW;
    double seats = (double)walk->study->run->crew.seats;
    /* Shrinking shares let the seats finish together. */
    if (seats > 1) {
        double share = ceil((double)(walk->most - walk->tried) / seats);
        least = fmin(least, share);
        most = fmin(most / (walk->learns ? seats : 1), share / 2);
    }
    double each_s = seats * (lab_clock_s(lab) - walk->started_s) / (double)walk->heard;
    /* A CPU gives no result until its whole batch has compiled, and Ctrl-C should find some. */
    if (study_on_host(walk->study))
        most = fmin(most, fmax(batch_each(walk->study) * (double)lab_compilers(lab),
                               walk->heard ? HOST_BATCH_S / each_s : 0));
    if (isfinite(left_s)) {
        most = fmin(most, walk->heard ? left_s / each_s : 0);
        /* A whole batch might take the time of the problems that follow. */
        if (walk->end_s - walk->started_s < HURRIED_S)
            least = fmin(least, fmax(2, (double)lab_compilers(lab)));
    }
    return (size_t)fmax(least, most);
}

/* The search stops when only the final's share is left, but not before one variant is correct. */
static double stop_s(const struct exploration *walk)
{
    const struct study *study = walk->study;
    if (!study->best || (walk->heard < 2 && study->roll.reported_count < 2))
        return study->run->stop_s;
    return walk->end_s - final_share_s(study, walk->end_s - walk->started_s);
}

static bool hear_next(struct exploration *walk, double until_s, struct error *error)
{
    struct study *study = walk->study;
    struct run *run = study->run;
    json_t *reply = NULL;
    double before_s = field_number(run->ledger.accounts, "measure_s");
    if (!study_wait(study, until_s, &reply, error)) return false;
    if (!reply) return true;
    study_accept(study, reply);
    hear(walk, reply);
    walk->heard++;
    if (study->best == reply)
        study->variant_cost_s = field_number(run->ledger.accounts, "measure_s") - before_s;
    json_decref(reply);

    double spent = (lab_clock_s(run->lab) - walk->started_s) / (walk->end_s - walk->started_s);
    size_t reported = study->roll.reported_count;
    progress_draw(&run->progress, fmax(spent, (double)reported / (double)walk->most), reported,
                  study->best);
    return true;
}

/* A CPU compiles a whole batch and then times it; a GPU does both at once, and is topped up. */
static bool hand_out(struct exploration *walk, bool opening, struct error *error)
{
    struct run *run = walk->study->run;
    size_t size = window(walk, fmin(stop_s(walk), walk->end_s) - lab_clock_s(run->lab));
    size_t low = study_on_host(walk->study) ? 0 : size / 2;
    bool sound = true;
    for (walk->seat = 0; sound && walk->seat < run->crew.seats; walk->seat++) {
        if (!opening && crew_pending(run, walk->seat) > low) continue;
        while (sound && walk->tried < walk->most && crew_pending(run, walk->seat) < size)
            sound = try_next(walk, error);
        crew_dispatch(walk->study, walk->seat);
    }
    return sound;
}

static bool search_on(struct exploration *walk, struct error *error)
{
    struct run *run = walk->study->run;
    bool sound = true;
    for (bool opening = true; sound && !interrupt_caught(); opening = false) {
        if (lab_clock_s(run->lab) >= stop_s(walk)) break;
        sound = hand_out(walk, opening, error);
        if (lab_pending(run->lab) + crew_pending_elsewhere(&run->crew) == 0) break;
        sound = sound && hear_next(walk, stop_s(walk), error);
    }
    crew_abandon(run);
    return sound && (lab_pending(run->lab) == 0 || hear_next(walk, run->stop_s, error));
}

bool explore(struct study *study, const struct study *previous, double *end_s, struct error *error)
{
    struct exploration walk;
    bool sound = create(&walk, study, *end_s, error) && plan_opening(&walk, previous, error) &&
                 take_stock(&walk, error) && search_on(&walk, error);
    *end_s = walk.end_s;
    clear(&walk);
    return sound;
}

bool explore_recall(struct study *study, struct error *error)
{
    struct exploration walk;
    bool sound = create(&walk, study, INFINITY, error);
    /* A model's walk cannot be retraced, and is slow to try: what it measured is all there is. */
    bool retraced = !walk.learns && walk.most < study->space->count;
    open_with(&walk, study->first);
    sound = sound && take_stock(&walk, error);
    while (sound && retraced && walk.tried < walk.most) sound = try_next(&walk, error);
    clear(&walk);
    return sound;
}
