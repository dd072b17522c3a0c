/* The command line. Each command names the options that it takes; one table describes them all. */
#ifndef HONE_TUNER_OPTIONS_H
#define HONE_TUNER_OPTIONS_H

#include "base/error.h"

#include <jansson.h>

/* Parsed options are a JSON object, read with base/field.h and keyed by long name: flags are true,
 * counts integers, durations seconds, and options that may repeat arrays of strings. An option
 * that was not given is absent. Two keys are always there: "operands", the words without '=', and
 * "problem", the name=value words (a word that names an existing file is an operand).
 * Options stand in the order in which they were last given.
 * argv[0] is the command's name. Every command takes --help. */
json_t *options_parse(int argc, char **argv, const char *accepted, struct error *error);

/* An operand that is also listed among the problem words, so that both lists can be cut at it. */
#define OPTIONS_SEPARATOR "+"

enum option_kind {
    OPTION_FLAG,
    OPTION_TEXT,
    OPTION_CHOICE, /* one of `choices` */
    OPTION_LIST,   /* text that may repeat */
    OPTION_COUNT,  /* from 1 */
    OPTION_NUMBER, /* from 0 */
    OPTION_SEED,   /* from 0; may be left out, and otherwise stands in the same word */
    OPTION_DURATION,
};

struct option_entry {
    const char *name;
    enum option_kind kind;
    const char *value; /* what the help calls its value; "FILE" completes as a path */
    const char *help;
    const char *choices; /* between spaces; for OPTION_TEXT only suggestions */
    char letter;         /* its short form, if any */
    const char *scope;   /* the one command that has it, which names it "scope:name" */
};

/* The entries named in `accepted`, that of --help, then NULL. The caller frees the array. */
const struct option_entry **options_accepted(const char *accepted);

/* The table's entry, or NULL. */
const struct option_entry *options_find(const char *name);

#endif
