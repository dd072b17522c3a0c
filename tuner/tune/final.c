#include "tuner/tune/final.h"

#include "base/order.h"
#include "runtime/interrupt.h"
#include "tuner/tune/entrants.h"
#include "tuner/tune/pad.h"

#include <math.h>
#include <stdlib.h>

/* A CPU is shared and noisy, so its final must be longer. */
static const double HOST_LEAST_S = 0.3, GPU_LEAST_S = 0.14;

static const double CALLS_WANTED = 200, SHORTEST_S = 0.003, LONGEST_S = 3, LARGEST_SHARE = 0.35;
/* A field of champions is wider and slower than one of leaders. */
static const double CONTRAST_FACTOR = 10;
/* A replay is this many times as long, and may overrun a default time, but no budget. */
static const double REPLAY_LENGTH = 4, OVERTIME_S = 0.5;
static const double SLOWED = 1.25;

static double wanted_s(const struct study *study)
{
    double call_s = field_number(study->best, "time_s");
    double calls = CALLS_WANTED * (json_object_get(study->plan, "contrasts") ? CONTRAST_FACTOR : 1);
    double least_s = study_on_host(study) ? HOST_LEAST_S : GPU_LEAST_S;
    return fmax(least_s, fmin(calls * call_s, fmax(LONGEST_S, 9 * call_s)));
}

double final_share_s(const struct study *study, double total_s)
{
    return fmin(1.4 * wanted_s(study) + 2 * study->variant_cost_s, LARGEST_SHARE * total_s);
}

json_t *final_variants(const struct study *study, const json_t *configs, struct error *error)
{
    json_t *variants = json_array();
    for (size_t i = 0; i < json_array_size(configs); i++) {
        json_t *variant = study_ask(study, "variant", json_array_get(configs, i), error);
        if (json_array_append_new(variants, variant) == 0) continue;
        json_decref(variants);
        return NULL;
    }
    return variants;
}

bool final_race(struct study *study, json_t *variants, double allowance_s, json_t **reply,
                struct error *error)
{
    struct run *run = study->run;
    *reply = NULL;
    if (!variants) return false;
    /* A request still under way here has outlived the budget. */
    if (lab_pending(run->lab) > 0) {
        json_decref(variants);
        return true;
    }
    lab_final(run->lab, variants, allowance_s);
    return study_wait(study, run->stop_s, reply, error);
}

/* Takes over `standing`, or with NULL uses the heat's time. */
static json_t *describe(const struct study *study, const struct entrant *entrant, json_t *standing,
                        struct error *error)
{
    json_t *finalist = standing ? standing
                                : json_pack("{sf s[ff]}", "time_s", entrant->time_s, "interval_s",
                                            entrant->time_s, entrant->time_s);
    json_t *variant = study_ask(study, "variant", entrant->config, error);
    json_t *artifact = variant ? study_ask(study, "artifact", entrant->config, error) : NULL;
    json_int_t threads = field_integer(variant, "threads");
    json_object_del(finalist, "runner");
    json_object_set(finalist, "config", entrant->config);
    json_object_set_new(finalist, "threads", json_integer(threads ? threads : 1));
    if (!field_flag(finalist, "tied")) json_object_del(finalist, "tied");
    if (json_equal(entrant->config, study_baseline(study)))
        json_object_set_new(finalist, "baseline", json_true());
    if (!entrant->mark->is_reported) json_object_set_new(finalist, "guest", json_true());
    if (json_is_object(artifact)) json_object_set(finalist, "artifact", artifact);

    json_decref(variant);
    json_decref(artifact);
    if (artifact) return finalist;
    json_decref(finalist);
    return NULL;
}

static int by_heat(const void *left, const void *right)
{
    return ORDER_OF(((const struct entrant *)left)->time_s,
                    ((const struct entrant *)right)->time_s);
}

/* Those that raced, in the order of the `standings` (or NULL), and then the rest. */
static json_t *rank(const struct study *study, struct entry_list *list,
                    struct entrant *const *runners, const json_t *standings, struct error *error)
{
    json_t *finalists = json_array();
    bool sound = true;
    for (size_t i = 0; sound && i < json_array_size(standings); i++) {
        json_t *standing = json_incref(json_array_get(standings, i));
        const struct entrant *entrant = runners[field_integer(standing, "runner")];
        sound = json_array_append_new(finalists, describe(study, entrant, standing, error)) == 0;
    }
    qsort(list->entrants, list->count, sizeof *list->entrants, by_heat);
    for (struct entrant *at = list->entrants; sound && at < list->entrants + list->count; at++)
        if (!at->raced || !standings)
            sound = json_array_append_new(finalists, describe(study, at, NULL, error)) == 0;
    if (sound) return finalists;
    json_decref(finalists);
    return NULL;
}

static bool add_advice(struct study *study, json_t *finalists, struct error *error)
{
    json_t *request = json_pack("{sO sO}", "plan", json_object_get(study->plan, "handle"),
                                "finalists", finalists);
    json_t *advice = script_call(study->run->script, "advice", request, error);
    if (json_is_object(advice)) json_object_set(study->verdict, "advice", advice);
    json_decref(advice);
    return advice != NULL;
}

static double allowance_for(const struct study *study, double end_s)
{
    const struct run *run = study->run;
    double left_s = end_s - lab_clock_s(run->lab) - study->variant_cost_s;
    double allowance_s = fmax(SHORTEST_S, fmin(wanted_s(study), 0.7 * left_s));
    double least_s = wanted_s(study) / 4;
    if (run->allowance_s > 0) least_s = fmin(least_s, run->allowance_s / 2);
    return isinf(run->stop_s) ? fmax(allowance_s, least_s) : allowance_s;
}

/* Whether one that was left out was faster in its heat than the winner has turned out to be. */
static bool is_overtaken(const struct entry_list *list, const json_t *reply)
{
    const json_t *winner = json_array_get(json_object_get(reply, "standings"), 0);
    for (const struct entrant *at = list->entrants; at < list->entrants + list->count; at++)
        if (!at->raced && at->time_s < field_number(winner, "time_s")) return true;
    return false;
}

/* Whether the winner now runs so much slower than in its heat that the heats, each at the pace of
 * its own moment, may have kept better ones out. */
static bool has_slowed(struct entrant *const *runners, const json_t *reply)
{
    const json_t *winner = json_array_get(json_object_get(reply, "standings"), 0);
    const struct entrant *entrant = runners[field_integer(winner, "runner")];
    return field_number(winner, "time_s") > SLOWED * entrant->time_s;
}

/* `reply` has no standings if there was no time for a race that can be believed. */
static bool race_entrants(struct study *study, struct entry_list *list, struct entrant **runners,
                          double end_s, json_t **reply, struct error *error)
{
    double last_s = isinf(study->run->stop_s) ? end_s + OVERTIME_S : end_s;
    for (bool is_replay = false;; json_decref(*reply)) {
        double allowance_s = allowance_for(study, end_s);
        entrants_draw_up(list, study, allowance_s, is_replay);
        json_t *configs = json_array();
        for (struct entrant *at = list->entrants; at < list->entrants + list->count; at++) {
            at->raced |= is_replay;
            runners[json_array_size(configs)] = at;
            if (at->raced) json_array_append(configs, at->config);
        }
        *reply = NULL;
        double started_s = lab_clock_s(study->run->lab);
        bool sound = list->count == 0 ||
                     final_race(study, final_variants(study, configs, error),
                                allowance_s * (is_replay ? REPLAY_LENGTH : 1), reply, error);
        json_decref(configs);
        if (!sound || !*reply) return sound;

        if (json_object_get(*reply, "status")) {
            /* A finalist that fails now was never right. The final is held again without it. */
            json_object_set(*reply, "config", runners[field_integer(*reply, "runner")]->config);
            study_accept(study, *reply);
            continue;
        }
        if (field_flag(*reply, "settled") && !field_flag(*reply, "doubtful") &&
            !is_overtaken(list, *reply) && !has_slowed(runners, *reply))
            return true;
        /* One that settled nothing, or too little, is replayed with everyone, if there is time. */
        double now_s = lab_clock_s(study->run->lab);
        if (is_replay || now_s + REPLAY_LENGTH * fmax(allowance_s, now_s - started_s) > last_s)
            break;
        is_replay = true;
    }
    if (is_overtaken(list, *reply)) json_object_clear(*reply);
    return true;
}

static bool hold(struct study *study, double end_s, struct error *error)
{
    const struct lab *lab = study->run->lab;
    struct entry_list list;
    struct entrant *runners[RACE_MOST_RUNNERS];
    json_t *reply = NULL;
    bool sound = race_entrants(study, &list, runners, end_s, &reply, error);
    if (!sound || interrupt_caught()) {
        json_decref(reply);
        return sound;
    }
    json_t *finalists = rank(study, &list, runners, json_object_get(reply, "standings"), error);
    if (finalists) {
        /* No repeat will look for the verdict of a run that the machine cut short. */
        study->verdict = json_pack("{ss so}", "scope", study->incomplete ? "" : study->scope.hex,
                                   "finalists", finalists);
        json_object_update(study->verdict, lab_findings(lab));
        if (!field_flag(reply, "settled") && list.count)
            json_object_set_new(study->verdict, "provisional", json_true());
    }
    json_decref(reply);
    return finalists && add_advice(study, finalists, error) &&
           pad_sweep(study, wanted_s(study) / 4, end_s, error);
}

bool final_hold(struct study *study, double end_s, struct error *error)
{
    bool sound = true;
    while (sound && !study->verdict && !interrupt_caught() && study->roll.reported_count > 0)
        sound = hold(study, end_s, error);
    return sound;
}
