/* `hone export`: finds the stored results, and has generator/header/ write them as a header. */
#include "base/field.h"
#include "base/file.h"
#include "base/text.h"
#include "tuner/command.h"
#include "tuner/options.h"
#include "tuner/results/find.h"
#include "tuner/script.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

/* The words from `*next` up to a separator, which `*next` is moved past. */
static json_t *take_request(const json_t *words, size_t *next)
{
    json_t *taken = json_array();
    for (json_t *word; (word = json_array_get(words, (*next)++));) {
        if (strcmp(json_string_value(word), OPTIONS_SEPARATOR) == 0) break;
        json_array_append(taken, word);
    }
    return taken;
}

/* Problem words are for all the kernels between the same two separators. */
static json_t *find_kernels(const json_t *options, struct error *error)
{
    const json_t *operands = json_object_get(options, "operands");
    json_t *kernels = json_array();
    json_t *own = json_copy((json_t *)options);
    bool sound = true;
    for (size_t next = 0, next_word = 0; sound && next <= json_array_size(operands);) {
        json_t *names = take_request(operands, &next);
        json_object_set_new(own, "problem",
                            take_request(json_object_get(options, "problem"), &next_word));
        if (json_array_size(names) == 0)
            sound = FAIL(error, STATUS_USAGE, "name a kernel on each side of " OPTIONS_SEPARATOR);
        for (size_t i = 0; sound && i < json_array_size(names); i++) {
            json_t *name = json_array_get(names, i);
            json_t *results =
                results_find(own, json_string_value(name), QUERY_CODE | QUERY_DEVICE, error);
            sound = results != NULL;
            if (sound)
                json_array_append_new(kernels, json_pack("{sO sO so}", "operand", name, "words",
                                                         json_object_get(own, "problem"), "results",
                                                         results));
        }
        json_decref(names);
    }
    json_decref(own);
    if (sound) return kernels;
    json_decref(kernels);
    return NULL;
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
    .usage = "KERNEL... [PROBLEM...] [+ KERNEL... [PROBLEM...]]... -o FILE.h",
    .summary = "write the winners as a header for applications",
    .options = "output prefix db machine device threads cache trust-source",
    .examples = "hone export copy -o tuned.h\n"
                "hone export dot triad axpby.lua type=f64 -o tuned.h\n"
                "hone export copy + dot type=f64 + sum type=f32 -o tuned.h\n"
                "hone export copy --machine all --prefix solver -o fleet.h\n",
    .run = run,
};
