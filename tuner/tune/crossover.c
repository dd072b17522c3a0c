#include "tuner/tune/crossover.h"

#include "tuner/tune/final.h"
#include "tuner/tune/invite.h"

#include <math.h>
#include <string.h>

enum { MOST_STEPS = 3, MOST_TEETH = 6, ROUNDING = 16, RAGGED = 5, MOST_RIVALS_EACH = 4 };
static const double RUNNER_S = 0.005, CALLS_EACH = 40; /* a race gives each runner the longer */
/* The winners' rivals join where they cost little and are not far behind. */
static const double RIVALS_BELOW_S = 1e-4, RIVALS_REACH = 1.1;
static const double NEAR = 1.25; /* sizes this close are not split again */
static const double COMB_RATIO = 1.33;
static const double CLEAR_LEAD = 1.03;
static const double LONGEST_CALL_S = 2e-3; /* above it the stages cost more than the answer gives */

/* The one parameter in which the problems differ, if it is a size and has grown. */
static const char *grown_parameter(json_t *smaller, json_t *larger)
{
    const char *grown = NULL;
    const char *name = NULL;
    json_t *value = NULL;
    json_object_foreach (larger, name, value) {
        if (json_equal(value, json_object_get(smaller, name))) continue;
        if (grown || json_integer_value(value) <= field_integer(smaller, name)) return NULL;
        grown = name;
    }
    bool is_size = grown && field_integer(smaller, grown) > 0 && strcmp(grown, "mix") != 0 &&
                   !text_starts_with(grown, "offset");
    return is_size ? grown : NULL;
}

/* The best finalist that is a variant of hone's or a library's, and so can be in a header. */
static const json_t *exported_winner(const struct study *study)
{
    const json_t *finalists = json_object_get(study->verdict, "finalists");
    const json_t *winner = json_array_get(finalists, 0);
    bool unexportable =
        field_flag(winner, "baseline") && !study->is_repeat && !json_object_get(winner, "artifact");
    return unexportable ? json_array_get(finalists, 1) : winner;
}

static bool still_ties(const struct study *study, const json_t *config)
{
    size_t i = 0;
    json_t *finalist = NULL;
    json_array_foreach (json_object_get(study->verdict, "finalists"), i, finalist)
        if (json_equal(config, json_object_get(finalist, "config")))
            return finalist == exported_winner(study) || field_flag(finalist, "tied");
    return false;
}

static bool is_threaded(const json_t *finalist)
{
    return field_integer(finalist, "threads") > 1;
}

/* A size has many near-winners, and one of them often suits the sizes around it far better. */
static void add_rivals(json_t *configs, const struct study *study)
{
    double reach_s = RIVALS_REACH * field_number(exported_winner(study), "time_s");
    size_t i = 0;
    size_t added = 0;
    json_t *finalist = NULL;
    json_array_foreach (json_object_get(study->verdict, "finalists"), i, finalist) {
        json_t *config = json_object_get(finalist, "config");
        if (is_threaded(finalist) != is_threaded(exported_winner(study))) continue;
        bool is_near = added < MOST_RIVALS_EACH && field_number(finalist, "time_s") <= reach_s;
        bool is_wanted = field_flag(finalist, "baseline")
                             ? json_object_get(finalist, "artifact") != NULL
                             : is_near || json_equal(config, invite_all_rounder(study));
        if (!is_wanted || field_holds(configs, config)) continue;
        json_array_append(configs, config);
        added++;
    }
}

/* The races between two sizes. The configurations start with those sizes' winners. */
struct hunt {
    const struct study *study;
    const char *parameter;
    json_t *configs, *races;
    double race_s;
};

struct duel {
    int winner;    /* the position of the faster configuration, or -1 if unknown */
    bool is_clear; /* by more than noise, and more than a header gives up to share a variant */
};

/* Records a race, and says how the two winners did in it. */
static struct duel record(struct hunt *hunt, json_int_t size, const json_t *standings)
{
    struct duel duel = {.winner = -1};
    json_t *entries = json_array();
    double winner_s = 0;
    size_t i = 0;
    json_t *standing = NULL;
    json_array_foreach (standings, i, standing) {
        size_t runner = (size_t)field_integer(standing, "runner");
        json_t *entry = json_pack("{sO}", "config", json_array_get(hunt->configs, runner));
        field_copy(entry, standing, "time_s tied");
        json_array_append_new(entries, entry);
        double time_s = field_number(standing, "time_s");
        if (runner < 2 && duel.winner < 0) {
            duel.winner = (int)runner;
            winner_s = time_s;
        } else if (runner < 2) {
            duel.is_clear = !field_flag(standing, "tied") && time_s > CLEAR_LEAD * winner_s;
        }
    }
    json_array_append_new(hunt->races, json_pack("{sI so}", "value", size, "standings", entries));
    return duel;
}

static bool race_at(struct hunt *hunt, json_int_t size, struct duel *duel, struct error *error)
{
    const struct study *study = hunt->study;
    const char *parameter = hunt->parameter;
    json_t *problem = json_copy(json_object_get(study->record, "problem"));
    json_object_set_new(problem, parameter, json_integer(size));
    struct study between;
    struct error unsuited;
    json_t *reply = NULL;
    json_t *variants = NULL;
    /* A size that the kernel does not take, or a winner that does not suit it, only ends the hunt.
     */
    bool suits = study_plan(&between, study->run, problem, &unsuited) &&
                 study_begin(&between, &unsuited) &&
                 (variants = final_variants(&between, hunt->configs, &unsuited));
    bool sound = !suits || final_race(&between, variants, hunt->race_s, &reply, error);
    /* A header would use this code at this size. */
    if (field_is(reply, "status", "wrong") || field_is(reply, "status", "crashed"))
        sound =
            FAIL(error, STATUS_FAILED, "a winner fails at %s=%lld, which is a fault in hone: %s",
                 parameter, (long long)size, field_text(reply, "message"));
    const json_t *standings = json_object_get(reply, "standings");
    if (standings) *duel = record(hunt, size, standings);
    json_decref(reply);
    study_clear(&between);
    json_decref(problem);
    return sound;
}

static double rounded(double size)
{
    return round(size / ROUNDING) * ROUNDING;
}

/* Closes in on the size from which the second configuration beats the first. */
static bool bisect(struct hunt *hunt, double low, double high, struct error *error)
{
    const struct study *study = hunt->study;
    bool sound = true;
    /* One that ties at both ends can still lose in between, as just past the size of a cache. */
    bool is_beaten = !still_ties(study, json_array_get(hunt->configs, 0));
    int steps = 0;
    for (; sound && steps < MOST_STEPS && high > low * NEAR; steps++) {
        double middle = rounded(sqrt(low * high));
        struct duel duel = {.winner = -1};
        /* At a round size a CPU's tail would go untimed, but some kernels take no other. */
        if (middle > low && middle + RAGGED < high && study_on_host(study))
            sound = race_at(hunt, (json_int_t)middle + RAGGED, &duel, error);
        if (sound && duel.winner < 0 && middle > low && middle < high)
            sound = race_at(hunt, (json_int_t)middle, &duel, error);
        if (duel.winner < 0) break;
        is_beaten |= duel.winner == 1 && duel.is_clear;
        /* While the two only tie, any loss lies further down. */
        *(duel.winner == 0 && (is_beaten || duel.is_clear) ? &low : &high) = middle;
    }
    if (steps > 0 && is_beaten)
        json_object_set_new(study->verdict, "crossover",
                            json_pack("{ss sI}", "parameter", hunt->parameter, "value",
                                      (json_int_t)ceil(sqrt(low * high))));
    return sound;
}

/* A short GPU call's time rises in steps, each time some multiprocessor gets one more tile. So a
 * winner can lose badly anywhere between two sizes, and all of the way is sampled. */
static bool comb(struct hunt *hunt, double low, double high, struct error *error)
{
    if (json_array_size(hunt->configs) < 2) return true;
    int parts = (int)fmin(ceil(log(high / low) / log(COMB_RATIO)), MOST_TEETH + 1);
    double last = low;
    bool sound = true;
    for (int part = 1; sound && part < parts; part++) {
        double size = rounded(low * pow(high / low, (double)part / parts));
        struct duel duel;
        if (size > last && size < high) sound = race_at(hunt, (json_int_t)size, &duel, error);
        last = fmax(last, size);
    }
    return sound;
}

bool crossover_find(struct study *study, const struct study *previous, struct error *error)
{
    if (!previous || !study_is_generated(study)) return true;
    json_t *smaller = json_object_get(previous->record, "problem");
    json_t *larger = json_object_get(study->record, "problem");
    const char *parameter = grown_parameter(smaller, larger);
    json_t *below = json_object_get(exported_winner(previous), "config");
    json_t *above = json_object_get(exported_winner(study), "config");
    double call_s = sqrt(field_number(exported_winner(previous), "time_s") *
                         field_number(exported_winner(study), "time_s"));
    if (!parameter || !below || !above || call_s > LONGEST_CALL_S) return true;
    bool is_stepped = !study_on_host(study) && call_s < RIVALS_BELOW_S;
    if (json_equal(below, above) && !is_stepped) return true;

    struct hunt hunt = {study, parameter, json_pack("[O]", below), json_array(), 0};
    if (!json_equal(below, above)) json_array_append(hunt.configs, above);
    bool are_alike = is_threaded(exported_winner(previous)) == is_threaded(exported_winner(study));
    if (are_alike && call_s < RIVALS_BELOW_S) {
        add_rivals(hunt.configs, previous);
        add_rivals(hunt.configs, study);
    }
    hunt.race_s = (double)json_array_size(hunt.configs) * fmax(RUNNER_S, CALLS_EACH * call_s);
    double low = field_number(smaller, parameter);
    bool sound = (is_stepped ? comb : bisect)(&hunt, low, field_number(larger, parameter), error);
    if (json_array_size(hunt.races) > 0 && are_alike)
        json_object_set_new(study->verdict, "between",
                            json_pack("{ss sO}", "parameter", parameter, "races", hunt.races));
    if (!sound) {
        json_decref(study->verdict);
        study->verdict = NULL;
    }
    json_decref(hunt.configs);
    json_decref(hunt.races);
    return sound;
}
