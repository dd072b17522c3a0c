#include "tuner/tune/entrants.h"

#include "base/order.h"

#include <math.h>
#include <stdlib.h>

/* A CPU is shared and noisy, so its heats rank loosely and its final must be wider. */
static const struct format {
    double reach;
    size_t leaders;
} on_host = {1.3, 24}, on_gpu = {1.04, 14};

static const double CALLS_EACH = 20; /* five rounds, each with calls to warm up */
static const double FAR_BEHIND = 1.5;

static void enter(struct entry_list *list, const struct study *study, json_t *measurement)
{
    if (!field_is(measurement, "status", "ok") || list->count == RACE_MOST_RUNNERS) return;
    for (size_t i = 0; i < list->count; i++)
        if (list->entrants[i].measurement == measurement) return;
    json_t *config = json_object_get(measurement, "config");
    list->entrants[list->count++] = (struct entrant){
        .measurement = measurement,
        .config = config,
        .index = space_find(study->space, config),
        .time_s = field_number(measurement, "time_s"),
    };
}

static int by_time(const json_t *left, const json_t *right)
{
    return ORDER_OF(field_number(left, "time_s"), field_number(right, "time_s"));
}

static bool has_twin(const struct entry_list *list, const json_t *measurement)
{
    const json_t *identity = json_object_get(measurement, "identity");
    for (size_t i = 0; i < list->count; i++)
        if (json_equal(identity, json_object_get(list->entrants[i].measurement, "identity")))
            return true;
    return false;
}

/* The best of each kind that the plan contrasts, on one thread and on several. */
static void enter_champions(struct entry_list *list, const struct study *study,
                            json_t *const *ranking, size_t count)
{
    const json_t *contrasts = json_object_get(study->plan, "contrasts");
    json_t *seen = json_object();
    for (size_t i = 0; contrasts && i < count; i++) {
        const json_t *config = json_object_get(ranking[i], "config");
        json_t *kind = json_pack("[b]", field_integer(config, "threads") > 1);
        for (size_t k = 0; k < json_array_size(contrasts); k++)
            json_array_append(
                kind, json_object_get(config, json_string_value(json_array_get(contrasts, k))));
        char *key = field_dump(kind);
        if (!json_object_get(seen, key)) enter(list, study, ranking[i]);
        json_object_set_new(seen, key, kind);
        free(key);
    }
    json_decref(seen);
}

static void enter_leaders(struct entry_list *list, const struct study *study, double allowance_s)
{
    json_t *correct = json_array();
    for (size_t i = 0; i < json_array_size(study->variants); i++) {
        json_t *measurement = json_array_get(study->variants, i);
        if (field_is(measurement, "status", "ok") &&
            !field_flag(json_object_get(measurement, "config"), "baseline"))
            json_array_append(correct, measurement);
    }
    size_t count = json_array_size(correct);
    json_t **ranking = field_sorted(correct, by_time);
    enter_champions(list, study, ranking, count);

    double best_s = count ? field_number(ranking[0], "time_s") : 0;
    const struct format *format = study_on_host(study) ? &on_host : &on_gpu;
    double places = fmax(2, fmin((double)format->leaders, allowance_s / (CALLS_EACH * best_s)));
    /* Where the leaders are threaded, the best on one thread are wanted too. */
    double serial_places = study_is_generated(study) ? ceil(places / 6) : 0;
    for (size_t i = 0; i < count; i++) {
        bool leads = places >= 1 && field_number(ranking[i], "time_s") <= best_s * format->reach;
        bool serial = field_integer(json_object_get(ranking[i], "config"), "threads") <= 1;
        if ((!leads && !(serial && serial_places >= 1)) || has_twin(list, ranking[i])) continue;
        enter(list, study, ranking[i]);
        places--;
        serial_places -= serial;
    }
    free(ranking);
    json_decref(correct);
}

/* Ties go to the earliest: the baseline, then the configuration with the simplest values. */
static int by_simplicity(const void *left, const void *right)
{
    const struct entrant *a = left;
    const struct entrant *b = right;
    int baseline = field_flag(b->config, "baseline") - field_flag(a->config, "baseline");
    return baseline ? baseline : ORDER_OF(a->index, b->index);
}

void entrants_draw_up(struct entry_list *list, const struct study *study, double allowance_s)
{
    list->count = 0;
    enter(list, study, study_known(study, study_baseline(study)));
    for (size_t i = 0; i < json_array_size(study->invited); i++)
        enter(list, study, study_known(study, json_array_get(study->invited, i)));
    enter_leaders(list, study, allowance_s);
    qsort(list->entrants, list->count, sizeof *list->entrants, by_simplicity);

    double best_s = INFINITY;
    for (size_t i = 0; i < list->count; i++) best_s = fmin(best_s, list->entrants[i].time_s);
    /* One that is far behind and would use up the time keeps the figure from its heat. */
    for (struct entrant *at = list->entrants; at < list->entrants + list->count; at++)
        at->raced = at->time_s < FAR_BEHIND * best_s || at->time_s * CALLS_EACH < allowance_s / 2;
}
