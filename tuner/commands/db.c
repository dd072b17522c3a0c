/* `hone db`: checking, merging, importing, dumping and pruning. */
#include "base/field.h"
#include "base/memory.h"
#include "base/text.h"
#include "db/recorded.h"
#include "db/t4.h"
#include "db/upkeep.h"
#include "tuner/command.h"
#include "tuner/format.h"
#include "tuner/results/csv.h"
#include "tuner/results/find.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* With --json prints the summary, if there is one. Returns whether words are wanted instead. */
static bool wants_words(const json_t *options, const json_t *summary)
{
    if (summary && field_flag(options, "json")) format_print_json(summary);
    return summary && !field_flag(options, "json");
}

/* For actions that have no reason to create the file. */
static struct db *open_existing(const json_t *options, enum db_access mode, struct error *error)
{
    char *path = db_resolve_path(field_text(options, "db"));
    struct db *db = NULL;
    if (access(path, F_OK) == 0)
        db = db_open(path, mode, error);
    else
        error_set(error, STATUS_FAILED, "no database at %s: %s", path, strerror(errno));
    free(path);
    return db;
}

static bool check(const json_t *options, const json_t *operands __attribute__((unused)),
                  struct error *error)
{
    struct db *db = open_existing(options, DB_READ, error);
    json_t *findings = db ? db_check(db, error) : NULL;
    json_t *summary = NULL;
    if (findings) summary = json_array_size(findings) ? json_object() : db_totals(db, error);
    bool sound = summary && json_array_size(findings) == 0;
    json_object_set(summary, "findings", findings);
    if (wants_words(options, summary)) {
        for (size_t i = 0; i < json_array_size(findings); i++)
            printf("%s.\n", json_string_value(json_array_get(findings, i)));
        if (sound)
            printf("%s is sound: %.0f measurements in %.0f studies on %.0f machines\n", db_path(db),
                   field_number(summary, "measurements"), field_number(summary, "studies"),
                   field_number(summary, "machines"));
    }
    if (summary && !sound) error_set(error, STATUS_FAILED, "%s is damaged", db_path(db));
    json_decref(summary);
    json_decref(findings);
    db_close(db);
    return sound;
}

static bool merge(const json_t *options, const json_t *paths, struct error *error)
{
    struct db *db = db_open(field_text(options, "db"), DB_WRITE, error);
    json_t *counts = db ? db_merge(db, paths, field_flag(options, "salvage"), error) : NULL;
    bool done = counts != NULL;
    if (wants_words(options, counts))
        printf("merged %.0f studies, %.0f measurements and %.0f verdicts into %s\n",
               field_number(counts, "studies"), field_number(counts, "measurements"),
               field_number(counts, "verdicts"), db_path(db));
    json_decref(counts);
    db_close(db);
    return done;
}

/* The option's value stands before the file's own word, and the file's name after it. */
static void name_recording(json_t *recording, const char *key, const char *chosen, const char *path)
{
    const char *file = basename(path);
    if (*chosen)
        json_object_set_new(recording, key, json_string_nocheck(chosen));
    else if (!*field_text(recording, key))
        json_object_set_new(recording, key, json_stringn_nocheck(file, strcspn(file + 1, ".") + 1));
}

static json_t *read_recordings(const json_t *options, const json_t *paths, struct error *error)
{
    json_t *recordings = json_array();
    for (size_t i = 0; i < json_array_size(paths); i++) {
        const char *path = json_string_value(json_array_get(paths, i));
        json_t *recording = recorded_read(path, error);
        bool ok = json_array_append_new(recordings, recording) == 0 &&
                  (json_array_size(json_object_get(recording, "measurements")) > 0 ||
                   FAIL(error, STATUS_USAGE, "%s holds no measurements", path));
        if (!ok) {
            json_decref(recordings);
            return NULL;
        }
        name_recording(recording, "kernel", field_text(options, "kernel"), path);
        name_recording(recording, "device", field_text(options, "machine"), path);
    }
    return recordings;
}

static bool import(const json_t *options, const json_t *paths, struct error *error)
{
    json_t *recordings = read_recordings(options, paths, error);
    struct db *db = recordings ? db_open(field_text(options, "db"), DB_WRITE, error) : NULL;
    json_t *imported = db ? db_import(db, recordings, error) : NULL;
    json_t *summary = json_pack("{so}", "imported", imported);
    bool done = summary != NULL;
    if (wants_words(options, summary)) {
        size_t i;
        json_t *study;
        json_array_foreach (imported, i, study)
            printf("imported %.0f measurements of %s as machine '%s'\n",
                   field_number(study, "measurements"), field_text(study, "kernel"),
                   field_text(study, "machine"));
    }
    json_decref(summary);
    db_close(db);
    json_decref(recordings);
    return done;
}

static bool dump(const json_t *options, const json_t *kernels, struct error *error)
{
    bool t4 = field_is(options, "format", "t4");
    if (!t4 && !field_is(options, "format", "csv"))
        return FAIL(error, STATUS_USAGE, "db dump needs --format t4 or --format csv");
    json_t *widened = json_pack("{ss}", "machine", "all");
    json_object_update(widened, (json_t *)options);
    unsigned parts = QUERY_SUBJECTS | (field_flag(options, "stale") ? QUERY_SUPERSEDED : 0);
    json_t *results =
        results_find(widened, json_string_value(json_array_get(kernels, 0)), parts, error);
    json_decref(widened);
    if (!results) return false;

    if (t4 && json_array_size(results) > 1)
        fprintf(stderr,
                "hone: this dump holds %zu tuning problems, and T4 readers expect one; "
                "choose with KERNEL, PROBLEM and --machine\n",
                json_array_size(results));
    struct db *db = db_open(field_text(options, "db"), DB_READ, error);
    bool done = db && (t4 ? t4_print : results_dump_csv)(db, results, error);
    db_close(db);
    json_decref(results);
    return done;
}

static bool prune(const json_t *options, const json_t *kernels, struct error *error)
{
    struct prune choice = {
        .kernel = json_string_value(json_array_get(kernels, 0)),
        .older_than_s = field_number(options, "older-than"),
        .stale = field_flag(options, "stale"),
        .dry_run = field_flag(options, "dry-run"),
    };
    if (!field_is(options, "machine", "all"))
        choice.machine = json_string_value(json_object_get(options, "machine"));
    if (!choice.machine && !choice.stale && choice.older_than_s == 0 &&
        !(choice.kernel && field_is(options, "machine", "all")))
        return FAIL(error, STATUS_USAGE,
                    "say what to prune: --stale, --older-than TIME, --machine NAME, "
                    "or KERNEL --machine all");

    struct db *db = open_existing(options, choice.dry_run ? DB_READ : DB_WRITE, error);
    json_t *counts = db ? db_prune(db, &choice, error) : NULL;
    bool done = counts != NULL;
    if (wants_words(options, counts))
        printf("%s %.0f studies with %.0f measurements\n",
               choice.dry_run ? "would prune" : "pruned", field_number(counts, "studies"),
               field_number(counts, "measurements"));
    json_decref(counts);
    db_close(db);
    return done;
}

static const struct action {
    const char *name, *usage;
    size_t fewest_operands, most_operands;
    const char *options; /* "problem" stands for problem words */
    bool (*run)(const json_t *options, const json_t *operands, struct error *error);
} actions[] = {
    {"check", "", 0, 0, "db json", check},
    {"merge", " FILE...", 1, SIZE_MAX, "db json salvage", merge},
    {"import", " FILE...", 1, SIZE_MAX, "db json kernel machine", import},
    {"dump", " [KERNEL] [PROBLEM...] --format t4|csv", 0, 1,
     "db format problem machine device threads cache stale", dump},
    {"prune", " [KERNEL]", 0, 1, "db json machine stale older-than dry-run", prune},
};

static const struct action *find_action(const char *name, struct error *error)
{
    for (size_t i = 0; name && i < COUNT_OF(actions); i++)
        if (strcmp(actions[i].name, name) == 0) return &actions[i];
    json_t *names = json_array();
    for (size_t i = 0; i < COUNT_OF(actions); i++)
        json_array_append_new(names, json_string(actions[i].name));
    if (name)
        text_reject("db action", name, names, error);
    else
        error_set(error, STATUS_USAGE, "name an action: check, merge, import, dump or prune");
    json_decref(names);
    return NULL;
}

/* An option that an action passed over could make a prune delete more than was meant. */
static bool check_usage(const struct action *action, const json_t *options, size_t operand_count,
                        struct error *error)
{
    json_t *accepted = text_words(action->options);
    json_t *others = json_copy((json_t *)options);
    json_object_del(others, "operands");
    for (size_t i = 0; i < json_array_size(accepted); i++)
        json_object_del(others, json_string_value(json_array_get(accepted, i)));
    bool has_problem = json_array_size(json_object_get(others, "problem")) > 0;
    json_object_del(others, "problem");

    bool ok = true;
    if (json_object_size(others) > 0)
        ok = FAIL(error, STATUS_USAGE, "--%s does not apply to 'db %s'",
                  json_object_iter_key(json_object_iter(others)), action->name);
    else if (has_problem || operand_count < action->fewest_operands ||
             operand_count > action->most_operands)
        ok = FAIL(error, STATUS_USAGE, "usage: hone db %s%s", action->name, action->usage);
    json_decref(others);
    json_decref(accepted);
    return ok;
}

static bool run(const json_t *options, struct error *error)
{
    const json_t *words = json_object_get(options, "operands");
    const struct action *action = find_action(json_string_value(json_array_get(words, 0)), error);
    if (!action) return false;
    json_t *operands = json_copy((json_t *)words);
    json_array_remove(operands, 0);
    bool done = check_usage(action, options, json_array_size(operands), error) &&
                action->run(options, operands, error);
    json_decref(operands);
    return done;
}

const struct command command_db = {
    .name = "db",
    .usage = "check | merge FILE... | import FILE... | dump [KERNEL] [PROBLEM...] | prune [KERNEL]",
    .summary = "check, merge, import into, dump or prune the database",
    .options =
        "db format kernel machine device threads cache stale older-than dry-run salvage json",
    .examples = "hone db check\n"
                "hone db merge node1.db node2.db\n"
                "hone db import cache.json.gz --kernel convolution\n"
                "hone db dump triad n=1M --format t4\n"
                "hone db prune --stale --older-than 90d\n",
    .run = run,
};
