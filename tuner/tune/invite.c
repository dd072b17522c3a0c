#include "tuner/tune/invite.h"

static void invite(struct study *study, json_t *config, const struct space *allowed)
{
    if (!allowed || space_find(allowed, config) == SPACE_NONE ||
        json_equal(config, study_baseline(study)))
        return;
    if (!field_holds(study->invited, config)) json_array_append(study->invited, config);
}

/* The best variant, and the best on one thread, which a header falls back on. */
static void invite_winners(struct study *study, const json_t *verdict, const struct space *allowed)
{
    bool first = true;
    size_t i = 0;
    json_t *finalist = NULL;
    json_array_foreach (json_object_get(verdict, "finalists"), i, finalist) {
        json_t *config = json_object_get(finalist, "config");
        bool serial = field_integer(finalist, "threads") <= 1;
        if (field_flag(config, "baseline")) continue;
        if (first || serial) invite(study, config, allowed);
        if (serial) return;
        first = false;
    }
}

json_t *invite_all_rounder(const struct study *study)
{
    if (!study_is_generated(study)) return NULL;
    return study_on_host(study) ? json_array_get(json_object_get(study->plan, "hints"), 0)
                                : study->first;
}

bool invite_rivals(struct study *study, const struct study *previous, struct error *error)
{
    struct run *run = study->run;
    json_t *standing = journal_verdict(&run->journal, study->record, NULL, error);
    if (!standing) return false;
    if (json_is_object(standing) && json_object_get(run->options, "only")) {
        struct error too_large;
        struct space *whole = study_space(study, NULL, NULL, &too_large);
        invite_winners(study, standing, whole);
        space_destroy(whole);
    }
    invite_winners(study, standing, study->space);
    if (previous) invite_winners(study, previous->verdict, study->space);
    json_t *all_rounder = invite_all_rounder(study);
    if (all_rounder) invite(study, all_rounder, study->space);
    json_decref(standing);
    return true;
}
