#include "tuner/results/csv.h"

#include "base/field.h"
#include "base/memory.h"
#include "base/text.h"
#include "db/result.h"
#include "tuner/table.h"

#include <stdlib.h>

static const char *const result_columns[] = {
    "kernel",        "machine",     "threads", "cache", "toolchain", "driver",     "bytes_read",
    "bytes_written", "bytes_index", "flops",   "stale", "imported",  "nearest_to",
};
static const char *const variant_columns[] = {"status", "time_s", "message", "merged"};
static const char *const best_columns[] = {
    "time_s",      "low_s",      "high_s",          "gb_per_s", "ties",
    "provisional", "baseline",   "baseline_time_s", "speedup",  "merged",
    "roof_share",  "roof_bound", "write_combined",
};

struct layout {
    json_t *problem_names, *config_names; /* objects used as ordered sets */
    const char *const *columns;
    size_t column_count;
    struct db *db; /* where the variants are, if not in the results */
};

/* A result's best, flat, with the keys of `best_columns`. */
static json_t *flat_best(const json_t *result)
{
    json_t *best = json_object_get(result, "best");
    if (!json_is_object(best)) return json_object();
    const json_t *interval = json_object_get(best, "interval_s");
    const json_t *baseline = json_object_get(result, "baseline");
    json_t *flat = json_copy(best);
    json_object_set(flat, "low_s", json_array_get(interval, 0));
    json_object_set(flat, "high_s", json_array_get(interval, 1));
    json_object_set_new(flat, "gb_per_s", json_real(result_bytes_per_s(result, best) / 1e9));
    json_object_set_new(flat, "ties",
                        json_integer((json_int_t)json_array_size(json_object_get(best, "ties"))));
    json_object_set(flat, "baseline", json_object_get(baseline, "name"));
    json_object_set(flat, "baseline_time_s", json_object_get(baseline, "time_s"));
    json_object_set(flat, "speedup", json_object_get(result, "speedup"));
    json_object_set(flat, "merged", json_object_get(result, "merged"));
    json_object_set(flat, "roof_share", json_object_get(json_object_get(result, "roof"), "share"));
    json_object_set(flat, "roof_bound", json_object_get(json_object_get(result, "roof"), "bound"));
    json_object_set(flat, "write_combined",
                    json_object_get(json_object_get(result, "write_combined"), "behaves"));
    return flat;
}

static json_t *rows_of(const struct layout *layout, const json_t *result, struct error *error)
{
    if (layout->db) return db_measurements(layout->db, field_text(result, "key"), error);
    if (layout->columns == best_columns) return json_pack("[o]", flat_best(result));
    json_t *rows = json_array();
    json_array_extend(rows, json_object_get(result, "variants"));
    return rows;
}

static void add_cell(struct table *table, const json_t *record, const char *name)
{
    const json_t *value = json_object_get(record, name);
    table_value(table, value ? value : json_null());
}

static void add_parameter_columns(struct table *table, const char *prefix, json_t *names)
{
    const char *name;
    json_t *unused;
    json_object_foreach (names, name, unused) {
        char *heading = text_format("%s.%s", prefix, name);
        table_column(table, heading);
        free(heading);
    }
}

static struct table *start_table(const struct layout *layout)
{
    struct table *table = table_create("", true);
    for (size_t i = 0; i < COUNT_OF(result_columns); i++) table_column(table, result_columns[i]);
    add_parameter_columns(table, "problem", layout->problem_names);
    add_parameter_columns(table, "config", layout->config_names);
    for (size_t i = 0; i < layout->column_count; i++) table_column(table, layout->columns[i]);
    return table;
}

static void add_row(struct table *table, const struct layout *layout, const json_t *result,
                    const json_t *row)
{
    const char *name;
    json_t *unused;
    for (size_t i = 0; i < COUNT_OF(result_columns); i++)
        add_cell(table, result, result_columns[i]);
    json_object_foreach (layout->problem_names, name, unused)
        add_cell(table, json_object_get(result, "problem"), name);
    json_object_foreach (layout->config_names, name, unused)
        add_cell(table, json_object_get(row, "config"), name);
    for (size_t i = 0; i < layout->column_count; i++) add_cell(table, row, layout->columns[i]);
}

static bool collect_names(struct layout *layout, const json_t *results, struct error *error)
{
    size_t i;
    json_t *result;
    json_array_foreach (results, i, result) {
        json_object_update_missing(layout->problem_names, json_object_get(result, "problem"));
        if (layout->db) {
            json_t *names = db_parameters(layout->db, field_text(result, "key"), error);
            if (json_object_update_new(layout->config_names, names) != 0) return false;
            continue;
        }
        json_t *rows = rows_of(layout, result, error);
        for (size_t k = 0; k < json_array_size(rows); k++)
            json_object_update_missing(layout->config_names,
                                       json_object_get(json_array_get(rows, k), "config"));
        json_decref(rows);
    }
    return true;
}

static bool print_rows(const struct layout *layout, const json_t *results, struct error *error)
{
    struct table *table = start_table(layout);
    bool ok = true;
    for (size_t i = 0; ok && i < json_array_size(results); i++) {
        const json_t *result = json_array_get(results, i);
        json_t *rows = rows_of(layout, result, error);
        ok = rows != NULL;
        for (size_t k = 0; k < json_array_size(rows); k++)
            add_row(table, layout, result, json_array_get(rows, k));
        json_decref(rows);
        table_flush(table);
    }
    table_finish(table);
    return ok;
}

static bool print_csv(const json_t *results, bool variants, struct db *db, struct error *error)
{
    struct layout layout = {
        .problem_names = json_object(),
        .config_names = json_object(),
        .columns = variants ? variant_columns : best_columns,
        .column_count = variants ? COUNT_OF(variant_columns) : COUNT_OF(best_columns),
        .db = db,
    };
    bool ok = collect_names(&layout, results, error) && print_rows(&layout, results, error);
    json_decref(layout.problem_names);
    json_decref(layout.config_names);
    return ok;
}

void results_print_csv(const json_t *results, bool variants)
{
    print_csv(results, variants, NULL, NULL);
}

bool results_dump_csv(struct db *db, const json_t *results, struct error *error)
{
    return print_csv(results, true, db, error);
}
