/* `hone roofline`: a row for each intensity and a group of columns for each type, as in mixbench.
 */
#include "tuner/roofline.h"

#include "base/field.h"
#include "base/memory.h"
#include "db/result.h"
#include "tuner/command.h"
#include "tuner/format.h"
#include "tuner/results/json.h"
#include "tuner/table.h"
#include "tuner/tune/run.h"

#include <stdio.h>

static const struct group {
    const char *type, *label, *columns;
} groups[] = {
    {"f32", "Single Precision ops", "Flops/byte, ex.time,  GFLOPS, GB/sec"},
    {"f64", "Double precision ops", "Flops/byte, ex.time,  GFLOPS, GB/sec"},
    {"f16", "Half precision ops", "Flops/byte, ex.time,  GFLOPS, GB/sec"},
    {"i32", "Integer operations", "Iops/byte, ex.time,   GIOPS, GB/sec"},
};

struct cell {
    double intensity, time_ms, gflops, gb_per_s; /* all 0 for a point that was not measured */
};

static int64_t iterations_of(const json_t *result)
{
    return field_integer(json_object_get(result, "problem"), "iterations");
}

/* The least number of iterations above `after` that any result has, or -1. */
static int64_t next_row(const json_t *results, int64_t after)
{
    int64_t next = -1;
    for (size_t i = 0; i < json_array_size(results); i++) {
        int64_t row = iterations_of(json_array_get(results, i));
        if (row > after && (next < 0 || row < next)) next = row;
    }
    return next;
}

static struct cell cell_at(const json_t *results, int64_t row, const char *type)
{
    for (size_t i = 0; i < json_array_size(results); i++) {
        const json_t *result = json_array_get(results, i);
        const json_t *best = json_object_get(result, "best");
        if (iterations_of(result) != row ||
            !field_is(json_object_get(result, "problem"), "type", type))
            continue;
        double time_s = field_number(best, "time_s");
        double gflops = field_number(result, "flops") / time_s / 1e9;
        double gb_per_s = result_bytes_per_s(result, best) / 1e9;
        return (struct cell){gflops / gb_per_s, time_s * 1e3, gflops, gb_per_s};
    }
    return (struct cell){0};
}

static void print_csv(const json_t *results)
{
    const struct group *shown[COUNT_OF(groups)];
    size_t count = 0;
    for (const struct group *group = groups; group < groups + COUNT_OF(groups); group++)
        if (group != &groups[2] || !field_is(json_array_get(results, 0), "backend", "cpu"))
            shown[count++] = group;

    printf("Experiment ID");
    for (size_t i = 0; i < count; i++) printf(", %s,,,", shown[i]->label);
    printf("\nCompute iters");
    for (size_t i = 0; i < count; i++) printf(", %s", shown[i]->columns);
    for (int64_t row = next_row(results, -1); row >= 0; row = next_row(results, row)) {
        printf("\n%13lld", (long long)row);
        for (size_t i = 0; i < count; i++) {
            struct cell cell = cell_at(results, row, shown[i]->type);
            if (cell.time_ms > 0)
                printf(",%11.3f,%8.2f,%8.2f,%7.2f", cell.intensity, cell.time_ms, cell.gflops,
                       cell.gb_per_s);
            else
                printf(",,,,");
        }
    }
    putchar('\n');
}

static void add_rate(struct table *table, const struct cell *cell, double rate)
{
    if (cell->time_ms > 0)
        table_cell(table, "%.1f", rate);
    else
        table_value(table, json_null());
}

static void print_table(const json_t *results)
{
    const json_t *first = json_array_get(results, 0);
    printf("%s sweep on %s\n", field_text(json_object_get(first, "problem"), "sweep"),
           field_text(first, "machine"));
    struct table *table = table_create(">iterations,>f32 GFLOP/s,>GB/s,>f64 GFLOP/s,>GB/s,"
                                       ">f16 GFLOP/s,>GB/s,>i32 GOP/s,>GB/s",
                                       false);
    for (int64_t row = next_row(results, -1); row >= 0; row = next_row(results, row)) {
        table_cell(table, "%lld", (long long)row);
        for (size_t i = 0; i < COUNT_OF(groups); i++) {
            struct cell cell = cell_at(results, row, groups[i].type);
            add_rate(table, &cell, cell.gflops);
            add_rate(table, &cell, cell.gb_per_s);
        }
    }
    table_finish(table);
}

static void print_ceilings(const json_t *ceilings)
{
    struct table *table = table_create("ceiling,>rate,unit,>holds", false);
    for (size_t i = 0; i < COUNT_OF(groups); i++) {
        double rate = field_number(json_object_get(ceilings, "flops_per_s"), groups[i].type);
        if (rate <= 0) continue;
        table_cell(table, "%s", groups[i].type);
        table_cell(table, "%.1f", rate / 1e9);
        table_cell(table, *groups[i].type == 'f' ? "GFLOP/s" : "GOP/s");
        table_cell(table, "%s", "");
    }
    const json_t *levels = json_object_get(ceilings, "levels");
    for (size_t i = 0; i < json_array_size(levels); i++) {
        const json_t *level = json_array_get(levels, i);
        int64_t capacity = field_integer(level, "capacity_bytes");
        table_cell(table, "%s", field_text(level, "name"));
        table_cell(table, "%.1f", field_number(level, "bytes_per_s") / 1e9);
        table_cell(table, "GB/s");
        table_cell(table, "%s", capacity > 0 ? format_bytes(capacity).text : "");
    }
    table_finish(table);
}

static bool run(const json_t *options, struct error *error)
{
    if (json_array_size(json_object_get(options, "operands")) > 0)
        return FAIL(error, STATUS_USAGE, "roofline takes no SPEC; a problem is written name=value");
    if (field_flag(options, "ceilings") && field_flag(options, "csv"))
        return FAIL(error, STATUS_USAGE, "--csv prints the sweep, which --ceilings leaves out");
    json_t *document = json_object();
    bool done = roofline_measure(options, field_flag(options, "ceilings"), document, error);
    const json_t *results = json_object_get(document, "results");
    const json_t *ceilings = json_object_get(document, "ceilings");
    bool has_rows = json_array_size(results) > 0;
    if (field_flag(options, "json")) {
        if (ceilings || run_has_output(results, options)) results_print_json(document);
    } else if (field_flag(options, "csv")) {
        if (has_rows) print_csv(results);
    } else {
        if (has_rows) print_table(results);
        if (has_rows && json_is_object(ceilings)) putchar('\n');
        if (json_is_object(ceilings)) print_ceilings(ceilings);
    }
    json_decref(document);
    return done;
}

const struct command command_roofline = {
    .name = "roofline",
    .usage = "[PROBLEM...]",
    .summary = "sweep arithmetic intensity, and store the machine's ceilings",
    .options = "ceilings device only threads budget max-evals seed timeout compile-timeout fresh "
               "db json csv",
    .examples = "hone roofline\n"
                "hone roofline --ceilings --device cpu --threads 1\n"
                "hone roofline sweep=alternating type=f32,f64 --csv\n",
    .run = run,
};
