/* `hone export`: finds the stored results, and has generator/header/ write them as a header. */
#include "base/field.h"
#include "base/file.h"
#include "base/text.h"
#include "tuner/command.h"
#include "tuner/results/find.h"
#include "tuner/script.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

static json_t *find_kernels(const json_t *options, struct error *error)
{
    json_t *kernels = json_array();
    size_t i;
    json_t *operand;
    json_array_foreach (json_object_get(options, "operands"), i, operand) {
        json_t *results =
            results_find(options, json_string_value(operand), QUERY_CODE | QUERY_DEVICE, error);
        if (!results) {
            json_decref(kernels);
            return NULL;
        }
        json_array_append_new(kernels,
                              json_pack("{sO so}", "operand", operand, "results", results));
    }
    return kernels;
}

static json_t *build_header(const json_t *options, struct error *error)
{
    struct script *script = script_create(error);
    if (!script) return NULL;
    json_t *header = NULL;
    json_t *kernels = find_kernels(options, error);
    if (kernels)
        header = script_call(script, "header",
                             json_pack("{so sO* sb}", "kernels", kernels, "prefix",
                                       json_object_get(options, "prefix"), "trust_source",
                                       field_flag(options, "trust-source")),
                             error);
    script_destroy(script);
    return header;
}

/* A header that would not change keeps its time stamp, so that builds need not recompile. A slip
 * of -o must not replace a spec, a source or a database: only what has the header's banner. */
static bool save(const char *path, const char *text, struct error *error)
{
    struct stat file;
    if (stat(path, &file) == 0 && S_ISREG(file.st_mode)) {
        size_t size;
        char *old = file_read(path, &size, error);
        if (!old) return false;
        bool is_ours =
            size == 0 || (strlen(old) == size && strstr(old, "Written by `hone export`"));
        bool is_same = strcmp(old, text) == 0;
        free(old);
        if (!is_ours)
            return FAIL(error, STATUS_USAGE,
                        "%s is not a header that hone wrote, and is left as it is", path);
        if (is_same) return true;
    }
    return file_write(path, text, strlen(text), error);
}

static void print_lines(const char *lead, const json_t *lines)
{
    size_t i;
    json_t *line;
    json_array_foreach (lines, i, line) {
        json_t *shown = text_from_bytes(json_string_value(line), json_string_length(line));
        fprintf(stderr, "%s: %s\n", lead, json_string_value(shown));
        json_decref(shown);
    }
}

static bool run(const json_t *options, struct error *error)
{
    const json_t *operands = json_object_get(options, "operands");
    const char *path = field_text(options, "output");
    if (json_array_size(operands) == 0)
        return FAIL(error, STATUS_USAGE, "name a kernel, as in `hone export copy -o tuned.h`");
    if (!*path)
        return FAIL(error, STATUS_USAGE, "name the header with -o FILE.h, or -o - to print it");

    json_t *header = build_header(options, error);
    if (!header) return false;
    print_lines("hone", json_object_get(header, "warnings"));
    bool done = true;
    if (strcmp(path, "-") == 0) {
        fputs(field_text(header, "text"), stdout);
    } else {
        done = save(path, field_text(header, "text"), error);
        if (done) print_lines(path, json_object_get(header, "declarations"));
    }
    json_decref(header);
    return done;
}

const struct command command_export = {
    .name = "export",
    .usage = "KERNEL... [PROBLEM...] -o FILE.h",
    .summary = "write the winners as a header for applications",
    .options = "output prefix db machine device threads cache trust-source",
    .examples = "hone export copy -o tuned.h\n"
                "hone export dot triad axpby.lua type=f64 -o tuned.h\n"
                "hone export copy --machine all --prefix solver -o fleet.h\n",
    .run = run,
};
