/* Values as people read them. */
#ifndef HONE_TUNER_FORMAT_H
#define HONE_TUNER_FORMAT_H

#include <jansson.h>
#include <stdint.h>

/* Returned by value, to be used in place: printf("%s", format_bytes(size).text). */
struct formatted {
    char text[32];
};

struct formatted format_bytes(int64_t bytes);    /* "100 B", "8 KiB", "1.5 MiB" */
struct formatted format_seconds(double seconds); /* "1.23 µs", "45.6 ms", "120 s" */

/* A string as it is, null as "", an object (a config or problem) as "a=1 b=2", an array as "1,2".
 * The caller frees it. */
char *format_value(const json_t *value) __attribute__((returns_nonnull));

/* Prints the document to standard output, indented. */
void format_print_json(const json_t *document);
/* The same as text, for the caller to free. */
char *format_json(const json_t *document);

#endif
