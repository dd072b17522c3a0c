#include "db/query.h"

#include "base/field.h"
#include "base/memory.h"
#include "db/read.h"
#include "db/result.h"
#include "db/select.h"

#include <stdlib.h>

static json_t *read_study(struct db *db, const json_t *selected, unsigned parts,
                          struct error *error)
{
    json_t *values = json_pack("{ss sb sb}", "key", field_text(selected, "key"), "with_device",
                               (parts & QUERY_DEVICE) != 0, "with_code", (parts & QUERY_CODE) != 0);
    json_t *study = sql_row(
        db,
        "SELECT merged, bytes_read, bytes_written, bytes_index, flops, baseline, checked_against,"
        "  strftime('%Y-%m-%dT%H:%M:%SZ', at_us / 1000000, 'unixepoch') AS tuned_at,"
        "  device.json AS device, definition.json AS definition "
        "FROM study LEFT JOIN document AS device ON :with_device AND device.id = study.device "
        "LEFT JOIN document AS definition ON :with_code AND definition.id = study.definition "
        "WHERE key = :key",
        values, error);
    json_decref(values);
    return study;
}

/* The same as result_build's "counts", without reading the measurements out. */
static json_t *read_counts(struct db *db, const json_t *study, struct error *error)
{
    json_t *rows = sql_rows(db,
                            "SELECT status, count(*) AS count FROM measurement "
                            "WHERE study = (SELECT id FROM study WHERE key = :key) GROUP BY status",
                            study, error);
    json_t *counts = rows ? json_object() : NULL;
    size_t i;
    json_t *row;
    json_array_foreach (rows, i, row)
        json_object_set(counts, field_text(row, "status"), json_object_get(row, "count"));
    json_decref(rows);
    return counts;
}

/* Sets the key, or with no value removes what a stranger's verdict may have put there. */
static void put(json_t *result, const char *key, json_t *value)
{
    if (value)
        json_object_set(result, key, value);
    else
        json_object_del(result, key);
}

static void add_provenance(json_t *result, const json_t *selected, const json_t *study,
                           const json_t *verdict, unsigned parts)
{
    static const char *const marks[] = {"key",   "backend",    "toolchain",  "driver",  "spec",
                                        "stale", "superseded", "nearest_to", "imported"};
    for (size_t i = 0; i < COUNT_OF(marks); i++)
        put(result, marks[i], json_object_get(selected, marks[i]));
    put(result, "tuned_at", json_object_get(study, "tuned_at"));
    put(result, "merged", json_object_get(json_is_object(verdict) ? verdict : study, "merged"));
    put(result, "device", json_object_get(study, "device"));
    put(result, "definition", json_object_get(study, "definition"));
    put(result, "definition_merged", parts & QUERY_CODE ? json_object_get(study, "merged") : NULL);
    if (json_is_object(verdict))
        json_object_set(result, "finalists", json_object_get(verdict, "finalists"));
}

static json_t *read_result(struct db *db, json_t *selected, unsigned parts, struct error *error)
{
    json_t *result = NULL;
    json_t *measurements = NULL;
    json_t *study = read_study(db, selected, parts, error);
    json_object_del(selected, "scope");
    bool has_outcome = !(parts & QUERY_SUBJECTS);
    json_t *verdict = study ? json_null() : NULL;
    if (study && has_outcome) verdict = read_verdict(db, selected, parts & QUERY_CODE, error);
    json_t *counts = verdict ? read_counts(db, selected, error) : NULL;
    if (!counts) goto done;

    if ((parts & QUERY_VARIANTS) || (has_outcome && json_is_null(verdict))) {
        measurements = read_measurements(db, selected, error);
        if (!measurements) goto done;
    }
    for (size_t i = 0; i < json_array_size(measurements); i++)
        json_object_set_new(json_array_get(measurements, i), "cached", json_true());

    json_object_update(selected, study);
    result = result_build(selected, verdict, measurements, true);
    json_object_set(result, "counts", counts);
    if (!(parts & QUERY_VARIANTS)) json_object_del(result, "variants");
    add_provenance(result, selected, study, verdict, parts);
done:
    json_decref(measurements);
    json_decref(counts);
    json_decref(verdict);
    json_decref(study);
    return result;
}

/* The newest study that is too old to be read, or NULL. */
static const json_t *first_unread(const json_t *studies, unsigned parts)
{
    size_t count = json_array_size(studies);
    if (!(parts & QUERY_RECENT) || count <= QUERY_MOST_RECENT) return NULL;
    json_t **sorted = field_sorted(studies, select_compare_age);
    const json_t *unread = sorted[QUERY_MOST_RECENT];
    free(sorted);
    return unread;
}

json_t *db_query(struct db *db, const struct query *query, struct error *error)
{
    if (!sql_begin(db, DB_READ, error)) return NULL;
    json_t *studies = select_studies(db, query, error);
    json_t *results = studies ? json_array() : NULL;
    const json_t *unread = first_unread(studies, query->parts);
    db->decoded = json_object();
    for (size_t i = 0; results && i < json_array_size(studies); i++) {
        json_t *study = json_array_get(studies, i);
        json_t *result = unread && select_compare_age(study, unread) >= 0
                             ? json_null()
                             : read_result(db, study, query->parts, error);
        if (json_array_append_new(results, result) != 0) {
            json_decref(results);
            results = NULL;
        }
    }
    json_decref(db->decoded);
    db->decoded = NULL;
    json_decref(studies);
    return sql_end_read(db, results, error);
}

static json_t *read_names(struct db *db, const char *sql, struct error *error)
{
    json_t *rows = sql_rows(db, sql, NULL, error);
    for (size_t i = 0; i < json_array_size(rows); i++)
        json_array_set_new(rows, i, json_string(field_text(json_array_get(rows, i), "name")));
    return rows;
}

json_t *db_kernels(struct db *db, struct error *error)
{
    return read_names(db, "SELECT DISTINCT kernel AS name FROM study ORDER BY 1", error);
}

json_t *db_machines(struct db *db, struct error *error)
{
    return read_names(db, "SELECT DISTINCT machine AS name FROM study ORDER BY 1", error);
}
