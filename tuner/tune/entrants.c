#include "tuner/tune/entrants.h"

#include "base/memory.h"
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

static void enter(struct entry_list *list, const struct study *study, const struct mark *mark)
{
    if (!mark || !mark->is_ok || list->count == RACE_MOST_RUNNERS) return;
    for (size_t i = 0; i < list->count; i++)
        if (list->entrants[i].mark == mark) return;
    json_t *config = roll_config(&study->roll, mark);
    json_array_append_new(study->entered, config);
    list->entrants[list->count++] = (struct entrant){
        .mark = mark,
        .config = config,
        .index = space_find(study->space, config),
        .time_s = mark->time_s,
    };
}

static int by_time(const void *left, const void *right)
{
    return ORDER_OF((*(const struct mark *const *)left)->time_s,
                    (*(const struct mark *const *)right)->time_s);
}

static bool has_twin(const struct entry_list *list, const struct mark *mark)
{
    for (size_t i = 0; mark->identity && i < list->count; i++)
        if (list->entrants[i].mark->identity == mark->identity) return true;
    return false;
}

static bool is_serial(const struct study *study, const struct mark *mark)
{
    json_t *config = roll_config(&study->roll, mark);
    bool serial = field_integer(config, "threads") <= 1;
    json_decref(config);
    return serial;
}

/* The best of each kind that the plan contrasts, on one thread and on several. */
static void enter_champions(struct entry_list *list, const struct study *study,
                            const struct mark *const *ranking, size_t count)
{
    const json_t *contrasts = json_object_get(study->plan, "contrasts");
    json_t *seen = json_object();
    for (size_t i = 0; contrasts && i < count; i++) {
        json_t *config = roll_config(&study->roll, ranking[i]);
        json_t *kind = json_pack("[b]", field_integer(config, "threads") > 1);
        for (size_t k = 0; k < json_array_size(contrasts); k++)
            json_array_append(
                kind, json_object_get(config, json_string_value(json_array_get(contrasts, k))));
        char *key = field_dump(kind);
        if (!json_object_get(seen, key)) enter(list, study, ranking[i]);
        json_object_set_new(seen, key, kind);
        json_decref(config);
        free(key);
    }
    json_decref(seen);
}

static void enter_leaders(struct entry_list *list, const struct study *study, double allowance_s,
                          bool wide)
{
    const struct roll *roll = &study->roll;
    const struct mark **ranking = memory_new(roll->reported_count, sizeof(struct mark *));
    size_t count = 0;
    /* The only stray that is reported is a baseline. */
    for (size_t i = 0; i < roll->reported_count; i++) {
        const struct mark *mark = &roll->marks[roll->reported[i]];
        if (mark->is_ok && mark->index != MARK_STRAY) ranking[count++] = mark;
    }
    qsort((void *)ranking, count, sizeof(struct mark *), by_time);
    enter_champions(list, study, ranking, count);

    double best_s = count ? ranking[0]->time_s : 0;
    const struct format *format = study_on_host(study) ? &on_host : &on_gpu;
    double places = fmax(2, fmin((double)format->leaders, allowance_s / (CALLS_EACH * best_s)));
    /* Where the leaders are threaded, the best on one thread are wanted too. */
    double serial_places = study_is_generated(study) ? ceil(places / 6) : 0;
    for (size_t i = 0; i < count; i++) {
        bool leads = places >= 1 && ranking[i]->time_s <= best_s * pow(format->reach, wide ? 2 : 1);
        if (!leads && serial_places < 1) continue;
        bool serial = is_serial(study, ranking[i]);
        if (!(leads || serial) || has_twin(list, ranking[i])) continue;
        enter(list, study, ranking[i]);
        places--;
        serial_places -= serial;
    }
    free((void *)ranking);
}

/* Ties go to the earliest: the baseline, then the configuration with the simplest values. */
static int by_simplicity(const void *left, const void *right)
{
    const struct entrant *a = left;
    const struct entrant *b = right;
    int baseline = field_flag(b->config, "baseline") - field_flag(a->config, "baseline");
    return baseline ? baseline : ORDER_OF(a->index, b->index);
}

void entrants_draw_up(struct entry_list *list, const struct study *study, double allowance_s,
                      bool wide)
{
    list->count = 0;
    json_array_clear(study->entered);
    enter(list, study, roll_find(&study->roll, study_baseline(study)));
    for (size_t i = 0; i < json_array_size(study->invited); i++)
        enter(list, study, roll_find(&study->roll, json_array_get(study->invited, i)));
    enter_leaders(list, study, allowance_s, wide);
    qsort(list->entrants, list->count, sizeof *list->entrants, by_simplicity);

    double best_s = INFINITY;
    for (size_t i = 0; i < list->count; i++) best_s = fmin(best_s, list->entrants[i].time_s);
    /* One that is far behind and would use up the time keeps the figure from its heat. */
    for (struct entrant *at = list->entrants; at < list->entrants + list->count; at++)
        at->raced = at->time_s < FAR_BEHIND * best_s || at->time_s * CALLS_EACH < allowance_s / 2;
}
