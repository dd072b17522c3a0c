#include "tuner/report/detail.h"

#include "base/field.h"
#include "base/memory.h"
#include "base/order.h"
#include "base/text.h"
#include "db/analysis.h"
#include "db/result.h"

#include <math.h>
#include <stdlib.h>

enum { MOST_VARIANTS = 200, LEADERS = 20, MOST_EFFECTS = 200, MOST_CAUSES = 20 };

struct ranked {
    const json_t *config;
    double time_s;
    size_t position; /* settles ties, so that the order does not depend on the sort */
};

static int by_time(const void *left, const void *right)
{
    const struct ranked *a = left;
    const struct ranked *b = right;
    if (a->time_s != b->time_s) return a->time_s > b->time_s ? 1 : -1;
    return ORDER_OF(a->position, b->position);
}

static bool is_config_of(const json_t *result, const char *role, const json_t *config)
{
    return json_equal(config, json_object_get(json_object_get(result, role), "config"));
}

static json_t *spread_of(const json_t *result, const json_t *measurements, struct phrases *configs)
{
    struct ranked *ranking = memory_new(json_array_size(measurements), sizeof *ranking);
    size_t count = 0;
    size_t i;
    json_t *measurement;
    json_array_foreach (measurements, i, measurement) {
        double time_s = result_time_s(measurement);
        if (isfinite(time_s))
            ranking[count++] = (struct ranked){json_object_get(measurement, "config"), time_s, i};
    }
    qsort(ranking, count, sizeof *ranking, by_time);

    json_t *variants = json_array();
    size_t stride = (count + MOST_VARIANTS - 1) / MOST_VARIANTS;
    for (i = 0; i < count; i++) {
        const json_t *config = ranking[i].config;
        if (i < LEADERS || i % stride == 0 || i + 1 == count ||
            is_config_of(result, "best", config) || is_config_of(result, "baseline", config))
            json_array_append_new(variants, json_pack("{sI so sf}", "rank", (json_int_t)i + 1,
                                                      "config", phrases_add(configs, config),
                                                      "time_s", ranking[i].time_s));
    }
    free(ranking);
    return json_pack("{sI so}", "correct", (json_int_t)count, "variants", variants);
}

static json_t *effects_of(json_t *measurements, struct phrases *configs)
{
    json_t *results = json_pack("[{sO}]", "variants", measurements);
    json_t *records = analysis_effects(results);
    json_t *effects = json_array();
    for (size_t i = 0; i < json_array_size(records) && i < MOST_EFFECTS; i++) {
        const json_t *record = json_array_get(records, i);
        const json_t *config = json_object_get(record, "config");
        json_t *effect =
            json_pack("{so so so*}", "parameter",
                      phrase_of(json_object_get(record, "parameter"), PHRASE_NAME_BYTES), "value",
                      phrase_of(json_object_get(record, "value"), PHRASE_NAME_BYTES), "config",
                      config ? phrases_add(configs, config) : NULL);
        field_copy(effect, record, "tried failed time_s slowdown");
        json_array_append_new(effects, effect);
    }
    json_decref(records);
    json_decref(results);
    return effects;
}

static json_t *failures_of(const json_t *measurements, struct phrases *configs)
{
    json_t *failures = json_array();
    json_t *by_cause = json_object();
    size_t i;
    json_t *measurement;
    json_array_foreach (measurements, i, measurement) {
        if (field_is(measurement, "status", "ok")) continue;
        json_t *cause = json_pack(
            "{so so}", "status",
            phrase_of(json_object_get(measurement, "status"), PHRASE_NAME_BYTES), "message",
            phrase_of(json_object_get(measurement, "message"), PHRASE_MESSAGE_BYTES));
        struct digest key = digest_json(cause);
        if (!json_object_get(by_cause, key.hex) && json_array_size(failures) < MOST_CAUSES) {
            json_object_set_new(cause, "config",
                                phrases_add(configs, json_object_get(measurement, "config")));
            json_object_set(by_cause, key.hex, cause);
            json_array_append(failures, cause);
        }
        json_t *listed = json_object_get(by_cause, key.hex);
        if (listed) field_add(listed, "count", 1);
        json_decref(cause);
    }
    json_decref(by_cause);
    return failures;
}

json_t *report_detail(const json_t *result, json_t *measurements, struct phrases *configs)
{
    json_t *detail = spread_of(result, measurements, configs);
    json_object_set_new(detail, "effects", effects_of(measurements, configs));
    json_object_set_new(detail, "failures", failures_of(measurements, configs));
    return detail;
}
