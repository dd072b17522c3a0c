#include "tuner/tune/pad.h"

#include "base/text.h"
#include "runtime/worker/race.h"
#include "tuner/tune/final.h"

#include <math.h>
#include <string.h>

/* A smaller gain is not worth asking an application to change its layout. */
static const double LEAST_GAIN = 1.02;
/* With no limit on time, a sweep that --only did not ask for must still be worth the wait. */
static const double UNASKED_MOST_S = 3;

/* The values that --only left for `pad`, if it named any; else the plan's. */
static const json_t *pads_to_try(const struct study *study)
{
    const json_t *pads = json_object_get(study->plan, "pads");
    const json_t *only = json_object_get(study->run->options, "only");
    for (size_t i = 0; pads && i < study->space->parameter_count; i++) {
        const json_t *parameter = json_array_get(study->space->parameters, i);
        for (size_t k = 0; field_is(parameter, "name", "pad") && k < json_array_size(only); k++)
            if (text_starts_with(json_string_value(json_array_get(only, k)), "pad="))
                return json_object_get(parameter, "values");
    }
    return pads;
}

/* A gain counts only if it is clear, both in this race and against the winner's time in the final.
 */
static json_t *summarise(const json_t *pads, const json_t *standings, double winner_s)
{
    json_t *sweep = json_array();
    const json_t *best = json_array_get(standings, 0);
    const json_t *plain = best;
    for (size_t i = 0; i < json_array_size(standings); i++) {
        const json_t *standing = json_array_get(standings, i);
        size_t runner = (size_t)field_integer(standing, "runner");
        if (runner == 0) plain = standing;
        json_array_append_new(sweep, json_pack("{sO sf}", "bytes", json_array_get(pads, runner),
                                               "time_s", field_number(standing, "time_s")));
    }
    double plain_s = fmin(field_number(plain, "time_s"), winner_s);
    double gain = plain_s / field_number(best, "time_s");
    double best_at_worst_s =
        json_number_value(json_array_get(json_object_get(best, "interval_s"), 1));
    if (field_flag(plain, "tied") || gain < LEAST_GAIN || best_at_worst_s >= plain_s) {
        best = plain;
        gain = 1;
    }
    return json_pack("{sO sf so}", "bytes",
                     json_array_get(pads, (size_t)field_integer(best, "runner")), "gain", gain,
                     "sweep", sweep);
}

bool pad_sweep(struct study *study, double wanted_s, double end_s, struct error *error)
{
    const json_t *pads = pads_to_try(study);
    const json_t *winner = json_array_get(json_object_get(study->verdict, "finalists"), 0);
    size_t count = json_array_size(pads);
    /* Each change of gap moves the arrays, which costs about as much as two calls. */
    double least_s = (double)count * (3 * 4 * field_number(winner, "time_s"));
    double left_s = 0.7 * (end_s - lab_clock_s(study->run->lab));
    if (isinf(study->run->stop_s)) left_s = fmax(left_s, wanted_s);
    if (isinf(left_s) && pads == json_object_get(study->plan, "pads")) left_s = UNASKED_MOST_S;
    if (!winner || count < 2 || count > RACE_MOST_RUNNERS || least_s > left_s) return true;

    json_t *config = json_object_get(winner, "config");
    json_t *variant = study_ask(study, "variant", config, error);
    json_t *variants = variant ? json_array() : NULL;
    for (size_t i = 0; variant && i < count; i++) {
        json_t *padded = json_copy(variant);
        json_object_set(padded, "pad", json_array_get(pads, i));
        json_array_append_new(variants, padded);
    }
    json_decref(variant);
    json_t *reply = NULL;
    bool sound = final_race(study, variants, fmin(fmax(wanted_s, least_s), left_s), &reply, error);
    const json_t *standings = json_object_get(reply, "standings");
    if (standings)
        json_object_set_new(study->verdict, "pad",
                            summarise(pads, standings, field_number(winner, "time_s")));
    if (json_object_get(reply, "status")) {
        json_object_set(reply, "config", config);
        study_accept(study, reply);
        json_decref(study->verdict);
        study->verdict = NULL;
    }
    json_decref(reply);
    return sound;
}
