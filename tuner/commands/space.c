/* hone space: counts or lists the valid configurations. */
#include "tuner/space.h"
#include "base/field.h"
#include "tuner/command.h"
#include "tuner/subject.h"
#include "tuner/table.h"

#include <stdio.h>

enum { MOST_CELLS = 1 << 24 };

struct listing {
    const json_t *options;
    bool several; /* problems, so each row starts with its own */
    struct table *table;
    json_t *columns; /* the names of the table's schedule parameters */
    size_t cell_count;
};

static json_t *as_object(const json_t *record)
{
    return json_is_object(record) ? json_deep_copy(record) : json_object();
}

/* Written a configuration at a time, as there may be millions. */
static void print_json(const struct listing *listing, const json_t *problem,
                       const struct space *space)
{
    json_t *object = as_object(problem);
    fputs("{\"problem\": ", stdout);
    json_dumpf(object, stdout, 0);
    json_decref(object);
    printf(", \"count\": %zu, \"parameters\": ", space->count);
    json_dumpf(space->parameters, stdout, 0);
    if (!field_flag(listing->options, "count")) {
        fputs(", \"configurations\": [", stdout);
        for (size_t i = 0; i < space->count; i++) {
            json_t *config = space_config(space, i);
            fputs(i ? ",\n  " : "\n  ", stdout);
            json_dumpf(config, stdout, 0);
            json_decref(config);
        }
        putchar(']');
    }
    putchar('}');
}

static void start_table(struct listing *listing, const struct space *space)
{
    bool csv = field_flag(listing->options, "csv");
    listing->table = table_create(listing->several ? "problem" : "", csv);
    listing->columns = json_array();
    for (size_t i = 0; i < space->parameter_count; i++) {
        json_t *name = json_object_get(json_array_get(space->parameters, i), "name");
        json_array_append(listing->columns, name);
        table_column(listing->table, json_string_value(name));
    }
}

static bool add_rows(struct listing *listing, const json_t *problem, const struct space *space,
                     struct error *error)
{
    listing->cell_count += space->count * space->parameter_count;
    bool csv = field_flag(listing->options, "csv");
    if (!csv && listing->cell_count > MOST_CELLS)
        return FAIL(error, STATUS_USAGE,
                    "%zu configurations are too many for a table; use --count, --only or --csv",
                    space->count);
    if (!listing->table) start_table(listing, space);
    for (size_t i = 0; i < space->count; i++) {
        json_t *config = space_config(space, i);
        if (listing->several) table_value(listing->table, problem);
        for (size_t column = 0; column < json_array_size(listing->columns); column++) {
            const char *name = json_string_value(json_array_get(listing->columns, column));
            table_value(listing->table, json_object_get(config, name));
        }
        json_decref(config);
        if (csv) table_flush(listing->table);
    }
    return true;
}

static bool list_problem(struct listing *listing, const struct subject *subject, size_t position,
                         struct error *error)
{
    json_t *problem = json_array_get(subject->problems, position);
    json_t *answer = subject_space(subject, problem, listing->options, error);
    if (!answer) return false;
    struct space *space = space_unpack(answer);
    bool done = true;
    if (field_flag(listing->options, "json")) {
        fputs(position ? ",\n" : "{\"spaces\": [\n", stdout);
        print_json(listing, problem, space);
        if (position + 1 == json_array_size(subject->problems)) puts("]}");
    } else if (field_flag(listing->options, "count")) {
        printf("%zu\n", space->count);
    } else {
        done = add_rows(listing, problem, space, error);
    }
    space_destroy(space);
    json_decref(answer);
    return done;
}

static bool run(const json_t *options, struct error *error)
{
    struct subject subject;
    bool done = subject_open(&subject, options, error);
    struct listing listing = {.options = options, .several = json_array_size(subject.problems) > 1};
    for (size_t i = 0; done && i < json_array_size(subject.problems); i++)
        done = list_problem(&listing, &subject, i, error);
    if (listing.table) table_finish(listing.table);
    json_decref(listing.columns);
    subject_close(&subject);
    return done;
}

const struct command command_space = {
    .name = "space",
    .usage = "SPEC [PROBLEM...]",
    .summary = "list or count the valid configurations",
    .options = "count only target arch device threads json csv",
    .examples = "hone space triad --target avx2 --count\n"
                "hone space copy bytes=1G --target cuda --only block=128,256\n"
                "hone space gemm.json --count\n",
    .run = run,
};
