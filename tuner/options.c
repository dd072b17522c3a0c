#include "tuner/options.h"

#include "base/field.h"
#include "base/memory.h"
#include "base/text.h"

#include <assert.h>
#include <ctype.h>
#include <errno.h>
#include <getopt.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { MOST_OPTIONS = 64, FIRST_LONG_CODE = 256, OPERAND_CODE = 1 };

static const double longest_duration_s = 1e8;

/* One command's options in the forms that getopt_long takes. */
struct grammar {
    const struct option_entry **entries;
    struct option longs[MOST_OPTIONS + 1];
    char shorts[3 * MOST_OPTIONS + 3];
};

const struct option_entry **options_accepted(const char *accepted)
{
    json_t *names = text_words(accepted);
    json_array_append_new(names, json_string("help"));
    const struct option_entry **entries =
        memory_new(json_array_size(names) + 1, sizeof(struct option_entry *));
    size_t i;
    json_t *name;
    json_array_foreach (names, i, name) {
        entries[i] = options_find(json_string_value(name));
        assert(entries[i]);
    }
    json_decref(names);
    return entries;
}

static void build_grammar(struct grammar *grammar, const char *accepted)
{
    /* '-' keeps operands in order whatever POSIXLY_CORRECT says; ':' reports a missing value. */
    *grammar = (struct grammar){.shorts = "-:", .entries = options_accepted(accepted)};
    char *next_short = strchr(grammar->shorts, '\0');
    for (size_t i = 0; grammar->entries[i]; i++) {
        assert(i < MOST_OPTIONS);
        const struct option_entry *entry = grammar->entries[i];
        bool takes_value = entry->kind != OPTION_FLAG;
        grammar->longs[i] = (struct option){
            .name = entry->name,
            .has_arg = entry->kind == OPTION_SEED ? optional_argument : takes_value,
            .val = entry->letter ? entry->letter : FIRST_LONG_CODE + (int)i,
        };
        if (entry->letter) *next_short++ = entry->letter;
        if (entry->letter && takes_value) *next_short++ = ':';
        if (entry->letter && entry->kind == OPTION_SEED) *next_short++ = ':';
    }
}

static const struct option_entry *entry_with_code(const struct grammar *grammar, int code)
{
    for (size_t i = 0; grammar->entries[i]; i++)
        if (grammar->longs[i].val == code) return grammar->entries[i];
    return NULL;
}

static json_t *parse_integer(const struct option_entry *entry, const char *text,
                             struct error *error)
{
    int least = entry->kind == OPTION_COUNT ? 1 : 0;
    char *end;
    errno = 0;
    long long number = strtoll(text, &end, 10);
    if (isdigit((unsigned char)text[0]) && !*end && !errno && number >= least)
        return json_integer(number);
    error_set(error, STATUS_USAGE, "--%s takes a whole number from %d to 2^63 - 1, not '%s'",
              entry->name, least, text);
    return NULL;
}

static json_t *parse_duration(const struct option_entry *entry, const char *text,
                              struct error *error)
{
    static const struct {
        const char *suffix;
        double seconds;
    } units[] = {{"", 1},   {"us", 1e-6}, {"ms", 1e-3}, {"s", 1},
                 {"m", 60}, {"min", 60},  {"h", 3600},  {"d", 86400}};
    char *suffix;
    double amount = strtod(text, &suffix);
    for (size_t i = 0; i < COUNT_OF(units); i++) {
        double seconds = amount * units[i].seconds;
        if (strcmp(suffix, units[i].suffix) == 0 && seconds > 0 && seconds <= longest_duration_s)
            return json_real(seconds);
    }
    error_set(error, STATUS_USAGE, "--%s takes a time such as 500ms, 10s, 2m or 1h, not '%s'",
              entry->name, text);
    return NULL;
}

static json_t *parse_choice(const struct option_entry *entry, const char *text, struct error *error)
{
    json_t *choices = text_words(entry->choices);
    json_t *chosen = field_holds_text(choices, text) ? json_string(text) : NULL;
    if (!chosen) {
        char *what = text_format("--%s value", entry->name);
        text_reject(what, text, choices, error);
        free(what);
    }
    json_decref(choices);
    return chosen;
}

static json_t *parse_value(const struct option_entry *entry, const char *text, struct error *error)
{
    if (entry->kind == OPTION_FLAG || !text) return json_true();
    /* `--db --json` is a forgotten value, and `--db "$UNSET"` must not mean the default. */
    if (!text[0] || (text_starts_with(text, "--") && options_find(text + 2))) {
        error_set(error, STATUS_USAGE, "--%s needs a value: %s", entry->name, entry->value);
        return NULL;
    }
    switch (entry->kind) {
    case OPTION_COUNT:
    case OPTION_NUMBER:
    case OPTION_SEED:
        return parse_integer(entry, text, error);
    case OPTION_DURATION:
        return parse_duration(entry, text, error);
    case OPTION_CHOICE:
        return parse_choice(entry, text, error);
    default:
        /* A file's name may hold any bytes. */
        if (strcmp(entry->value, "FILE") != 0 &&
            !text_check_utf8(entry->name, text, strlen(text), error))
            return NULL;
        return json_string_nocheck(text);
    }
}

static bool add_option(json_t *options, const struct option_entry *entry, const char *text,
                       struct error *error)
{
    json_t *value = parse_value(entry, text, error);
    if (!value) return false;
    if (entry->kind != OPTION_LIST) json_object_del(options, entry->name);
    json_t *earlier = json_object_get(options, entry->name);
    if (entry->kind != OPTION_LIST)
        json_object_set_new(options, entry->name, value);
    else if (earlier)
        json_array_append_new(earlier, value);
    else
        json_object_set_new(options, entry->name, json_pack("[o]", value));
    return true;
}

static void add_operand(json_t *options, const char *word)
{
    size_t name_length = strcspn(word, "=/");
    bool is_problem = word[name_length] == '=' && access(word, F_OK) != 0;
    if (is_problem || strcmp(word, OPTIONS_SEPARATOR) == 0)
        json_array_append_new(json_object_get(options, "problem"), json_string_nocheck(word));
    if (!is_problem)
        json_array_append_new(json_object_get(options, "operands"), json_string_nocheck(word));
}

static void reject_option(const struct grammar *grammar, const char *command, const char *word,
                          struct error *error)
{
    char *name = text_format("%.*s", (int)strcspn(word, "="), word);
    json_t *names = json_array();
    for (size_t i = 0; grammar->entries[i]; i++)
        json_array_append_new(names, json_sprintf("--%s", grammar->longs[i].name));

    const struct option_entry *misused = entry_with_code(grammar, optopt);
    if (misused)
        error_set(error, STATUS_USAGE, "--%s takes no value", misused->name);
    else if (name[1] == '-' && options_find(name + 2))
        error_set(error, STATUS_USAGE, "%s does not apply to '%s'; see 'hone %s --help'", name,
                  command, command);
    else
        text_reject("option", name, names, error);
    json_decref(names);
    free(name);
}

static bool read_words(int argc, char **argv, const struct grammar *grammar, json_t *options,
                       struct error *error)
{
    optind = 0; /* makes glibc start afresh */
    for (;;) {
        const char *word = argv[optind ? optind : 1];
        int code = getopt_long(argc, argv, grammar->shorts, grammar->longs, NULL);
        if (code == -1) break;
        if (code == OPERAND_CODE) {
            add_operand(options, optarg);
            continue;
        }
        const struct option_entry *entry = entry_with_code(grammar, code == ':' ? optopt : code);
        if (!entry) {
            reject_option(grammar, argv[0], word, error);
            return false;
        }
        if (!add_option(options, entry, code == ':' ? "" : optarg, error)) return false;
    }
    for (int i = optind; i < argc; i++) add_operand(options, argv[i]);
    if (field_flag(options, "json") && field_flag(options, "csv"))
        return FAIL(error, STATUS_USAGE, "choose one of --json and --csv");
    return true;
}

json_t *options_parse(int argc, char **argv, const char *accepted, struct error *error)
{
    struct grammar grammar;
    build_grammar(&grammar, accepted);
    json_t *options = json_pack("{s[] s[]}", "operands", "problem");
    if (!read_words(argc, argv, &grammar, options, error)) {
        json_decref(options);
        options = NULL;
    }
    free(grammar.entries);
    return options;
}
