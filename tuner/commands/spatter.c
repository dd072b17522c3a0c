/* Spatter's command line and columns. spec/spatter.lua turns its flags and files into problems of
 * the built-in kernel, and each is tuned as `hone tune` would. */
#include "base/memory.h"
#include "base/text.h"
#include "tuner/command.h"
#include "tuner/results/print.h"
#include "tuner/tune/run.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

/* With no limit given, a configuration gets about this long, and more for large buffers. */
static const double HOST_S = 1, HOST_S_PER_GB = 3, GPU_S = 0.55, GPU_S_PER_GB = 0.25;
/* A byte that a call moves costs this share of one that has to be filled and compared. */
static const double MOVED_WEIGHT = 0.05;
/* Each configuration overruns a little, and the last must still get its turn. */
static const double BUDGET_SHARE = 0.8;
enum { STREAM_COUNT = 1 << 24 };

struct session {
    json_t *options;
    json_t *results;
    bool prints_rows;
};

/* Spells -b and -t as `tune` does. */
static bool choose_device(json_t *options, struct error *error)
{
    static const char *const backends[] = {"serial", "openmp", "cuda", "hip"};
    const char *backend = field_text(options, "backend");
    json_t *names = json_array();
    const char *chosen = NULL;
    for (size_t i = 0; i < COUNT_OF(backends); i++) {
        json_array_append_new(names, json_string(backends[i]));
        if (strcasecmp(backend, backends[i]) == 0) chosen = i < 2 ? "cpu" : backends[i];
    }
    if (*backend && !chosen) text_reject("backend", backend, names, error);
    json_decref(names);
    if (*backend && !chosen) return false;

    const char *device = field_text(options, "device");
    if (chosen && *device && !text_starts_with(device, chosen))
        return FAIL(error, STATUS_USAGE, "--backend %s cannot go with --device %s", backend,
                    device);
    if (chosen && !*device) json_object_set_new(options, "device", json_string(chosen));
    if (strcasecmp(backend, "serial") == 0)
        json_object_set_new(options, "threads", json_integer(1));
    else if (json_object_get(options, "omp-threads"))
        json_object_set(options, "threads", json_object_get(options, "omp-threads"));
    return true;
}

/* A Lua table forgets the order of the flags, on which a delta depends. */
static json_t *read_configurations(struct run *run, json_t *options, struct error *error)
{
    if (field_is(lab_device(run->lab), "backend", "cpu")) json_object_del(options, "atomic-writes");
    json_t *order = field_keys(options);
    return script_call_in(run->script, "spec.spatter", "configurations",
                          json_pack("{sO so}", "options", options, "order", order), error);
}

static void print_heading(const struct run *run, const json_t *configurations)
{
    const json_t *device = lab_device(run->lab);
    const json_t *given = json_object_get(run->options, "verbosity");
    json_int_t verbosity = given ? json_integer_value(given) : 1;
    if (verbosity >= 1)
        printf("\nRunning hone spatter on %s\nCompiler: %s\nBackend: %s\n\n",
               field_text(device, "name"), field_text(device, "toolchain"),
               field_text(device, "id"));
    size_t count = verbosity >= 2 ? json_array_size(configurations) : 0;
    for (size_t i = 0; i < count; i++) {
        const char *shown = field_text(json_array_get(configurations, i), "shown");
        json_t *text = text_printable(shown);
        printf("%s%s%s", i ? "  " : "Run Configurations\n[ ", json_string_value(text),
               i + 1 < count ? ",\n" : " ]\n\n");
        json_decref(text);
    }
    printf("%-15s%-15s%-15s%-15s\n", "config", "bytes", "time(s)", "bw(MB/s)");
}

/* Tunes one problem, and adds Spatter's columns to its result. */
static bool run_row(struct session *session, struct run *run, const char *label,
                    const json_t *configuration, struct error *error)
{
    size_t row = json_array_size(session->results);
    bool done = run_problems(run, json_object_get(configuration, "words"), session->results, error);
    json_t *result = json_array_get(session->results, row);
    double time_s = field_number(json_object_get(result, "best"), "time_s");
    if (time_s == 0) return done;

    double rate = field_number(configuration, "bytes") / time_s / 1e6;
    json_t *columns = json_pack("{ss sf sf}", "config", label, "time_s", time_s, "mb_per_s", rate);
    field_copy(columns, configuration, "name bytes");
    json_object_set_new(result, "spatter", columns);
    if (session->prints_rows) {
        printf("%-15s%-14lld %-15g%-15g\n", label, (long long)field_integer(configuration, "bytes"),
               time_s, rate);
        (void)fflush(stdout);
    }
    return done;
}

static double usual_allowance_s(const struct run *run, const json_t *configuration)
{
    double gigabytes = (field_number(configuration, "footprint_bytes") +
                        MOVED_WEIGHT * field_number(configuration, "bytes")) /
                       1e9;
    return field_is(lab_device(run->lab), "backend", "cpu") ? HOST_S + HOST_S_PER_GB * gigabytes
                                                            : GPU_S + GPU_S_PER_GB * gigabytes;
}

static bool run_rows(struct session *session, struct run *run, const json_t *configurations,
                     struct error *error)
{
    if (session->prints_rows) print_heading(run, configurations);
    double usual_left_s = 0;
    size_t i = 0;
    json_t *configuration = NULL;
    json_array_foreach (configurations, i, configuration)
        usual_left_s += usual_allowance_s(run, configuration);
    json_array_foreach (configurations, i, configuration) {
        double usual_s = usual_allowance_s(run, configuration);
        double scale = BUDGET_SHARE * (run->stop_s - lab_clock_s(run->lab)) / usual_left_s;
        run->allowance_s = isfinite(scale) ? fmax(usual_s * scale, 1e-3) : usual_s;
        usual_left_s -= usual_s;
        char *label = text_format("%zu", i);
        bool done = run_row(session, run, label, configuration, error);
        free(label);
        if (!done) return false;
    }
    return true;
}

/* The tuned copy of the same bytes, counted as STREAM does: read plus written. */
static bool run_stream_copy(struct session *session, struct error *error)
{
    json_int_t bytes = field_integer(json_array_get(session->results, 0), "bytes_read");
    json_t *configuration =
        json_pack("{s[o] sI}", "words", json_sprintf("bytes=%lld", bytes), "bytes", 2 * bytes);
    json_object_set_new(session->options, "operands", json_pack("[s]", "copy"));
    json_object_del(session->options, "only");
    struct run run;
    bool done = run_open(&run, session->options, 0, error) &&
                run_row(session, &run, "copy", configuration, error);
    run_close(&run);
    json_decref(configuration);
    return done;
}

static bool prepare(json_t *options, struct error *error)
{
    const json_t *stray = json_array_get(json_object_get(options, "operands"), 0);
    if (!stray) stray = json_array_get(json_object_get(options, "problem"), 0);
    if (stray)
        return FAIL(error, STATUS_USAGE, "'%s' is no flag; a file follows -f, and a pattern -p",
                    json_string_value(stray));
    json_object_set_new(options, "operands", json_pack("[s]", "spatter"));
    if (field_flag(options, "stream-check")) {
        if (json_object_get(options, "file") || json_object_get(options, "pattern") ||
            json_object_get(options, "kernel"))
            return FAIL(error, STATUS_USAGE, "--stream-check cannot go with -f, -p or -k");
        json_object_set_new(options, "pattern", json_string("UNIFORM:8:1"));
        if (!json_object_get(options, "count"))
            json_object_set_new(options, "count", json_integer(STREAM_COUNT));
    }
    return choose_device(options, error);
}

static bool run_spatter(const json_t *options, struct error *error)
{
    struct session session = {json_deep_copy(options), json_array(), !field_flag(options, "json")};
    bool done = prepare(session.options, error);
    if (done) {
        struct run run;
        done = run_open(&run, session.options, 0, error);
        json_t *configurations = done ? read_configurations(&run, session.options, error) : NULL;
        done = configurations && run_rows(&session, &run, configurations, error);
        json_decref(configurations);
        run_close(&run);
    }
    if (done && field_flag(options, "stream-check")) done = run_stream_copy(&session, error);
    if (!session.prints_rows && run_has_output(session.results, options)) {
        json_t *document = json_pack("{sO}", "results", session.results);
        results_print(document, options);
        json_decref(document);
    }
    json_decref(session.results);
    json_decref(session.options);
    return done;
}

const struct command command_spatter = {
    .name = "spatter",
    .usage = "-p PATTERN | -f FILE",
    .summary = "run Spatter's flags and JSON files with tuned gather and scatter kernels",
    .options = "spatter:file spatter:kernel spatter:pattern spatter:pattern-gather "
               "spatter:pattern-scatter spatter:delta spatter:delta-gather spatter:delta-scatter "
               "spatter:count spatter:wrap spatter:pattern-size spatter:boundary spatter:compress "
               "spatter:name spatter:backend spatter:omp-threads spatter:verbosity "
               "spatter:atomic-writes spatter:atomic-thread-fence spatter:dense-buffers "
               "spatter:runs spatter:random spatter:local-work-size spatter:shared-memory "
               "spatter:op spatter:aggregate spatter:stream-check "
               "device only budget max-evals strategy seed timeout cache fresh db json",
    .examples = "hone spatter -pUNIFORM:8:4:NR -l1000000\n"
                "hone spatter -k scatter -p 0,24,48,72 -d1 -l1000000 -b openmp -t4\n"
                "hone spatter -f lulesh.json --budget 1m\n"
                "hone spatter --stream-check\n",
    .run = run_spatter,
};
