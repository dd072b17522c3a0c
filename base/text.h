/* Strings. Every returned `char *` is the caller's to free. */
#ifndef HONE_BASE_TEXT_H
#define HONE_BASE_TEXT_H

#include "base/error.h"

#include <jansson.h>
#include <stdarg.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

char *text_format(const char *format, ...) __attribute__((format(printf, 1, 2), returns_nonnull));
char *text_format_list(const char *format, va_list arguments)
    __attribute__((format(printf, 1, 0), returns_nonnull));

/* Any bytes as a JSON string: what is not UTF-8, and control characters other than newline and
 * tab, become '?'. */
json_t *text_from_bytes(const char *bytes, size_t size);
json_t *text_printable(const char *text);

bool text_starts_with(const char *text, const char *start);

/* Fails with STATUS_USAGE, calling it `what`, unless the text is UTF-8 as JSON's must be. */
bool text_check_utf8(const char *what, const char *text, size_t size, struct error *error);

/* In place, "NVIDIA H100 (80GB)" becomes "nvidia-h100-80gb". Characters in `kept` stay too. */
void text_make_slug(char *text, const char *kept);

/* The string in the array `names` that is nearest to `word` (borrowed), or NULL if none is near. */
const char *text_nearest(const char *word, const json_t *names);

/* Fails with STATUS_USAGE and "unknown WHAT 'WORD'", then the nearest name or, if few, all. */
void text_reject(const char *what, const char *word, const json_t *names, struct error *error);

/* The pieces of `text` between any of `separators`, as an array of strings, none of them empty. */
json_t *text_split(const char *text, const char *separators);

static inline json_t *text_words(const char *text)
{
    return text_split(text, " ");
}

/* 32 hexadecimal digits of XXH3-128. */
struct digest {
    char hex[33];
};
struct digest digest_bytes(const void *bytes, size_t size);
struct digest digest_json(const json_t *value); /* of field_dump(value) */
/* 64 bits of a digest's text, where many are kept and only compared. */
uint64_t digest_number(const char *hex);

#endif
