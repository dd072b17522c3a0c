#include "base/text.h"

#include "base/field.h"
#include "base/memory.h"

#include <ctype.h>
#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <xxhash.h>

enum { LONGEST_NAME = 64, MOST_NAMES_LISTED = 16 };

char *text_format_list(const char *format, va_list arguments)
{
    char *text;
    if (vasprintf(&text, format, arguments) < 0) text = NULL;
    return memory_checked(text);
}

char *text_format(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    char *text = text_format_list(format, arguments);
    va_end(arguments);
    return text;
}

/* The bytes in the printable character that `bytes` starts with, or 0. */
static size_t printable_length(const unsigned char *bytes, size_t size)
{
    unsigned char first = bytes[0];
    if (first < 0x80) return (first >= ' ' && first != 0x7f) || first == '\n' || first == '\t';

    size_t length = 2 + (first >= 0xe0) + (first >= 0xf0);
    if (length > size) return 0;
    if (first == 0xc2 && bytes[1] < 0xa0) return 0; /* terminals obey the C1 controls too */
    json_t *valid = json_stringn((const char *)bytes, length);
    if (!valid) return 0;
    json_decref(valid);
    return length;
}

json_t *text_from_bytes(const char *bytes, size_t size)
{
    char *text = memory_new(size, 1);
    for (size_t at = 0; at < size;) {
        size_t length = printable_length((const unsigned char *)bytes + at, size - at);
        memcpy(text + at, length ? bytes + at : "?", MAX(length, 1));
        at += MAX(length, 1);
    }
    json_t *string = json_stringn_nocheck(text, size);
    free(text);
    return string;
}

json_t *text_printable(const char *text)
{
    return text_from_bytes(text, strlen(text));
}

bool text_starts_with(const char *text, const char *start)
{
    return strncmp(text, start, strlen(start)) == 0;
}

bool text_check_utf8(const char *what, const char *text, size_t size, struct error *error)
{
    json_t *string = json_stringn(text, size);
    if (!string) return FAIL(error, STATUS_USAGE, "%s is not UTF-8 text: '%.200s'", what, text);
    json_decref(string);
    return true;
}

void text_make_slug(char *text, const char *kept)
{
    size_t length = 0;
    for (const char *next = text; *next; next++) {
        if (isalnum((unsigned char)*next) || strchr(kept, *next))
            text[length++] = (char)tolower((unsigned char)*next);
        else if (length > 0 && text[length - 1] != '-')
            text[length++] = '-';
    }
    if (length > 0 && text[length - 1] == '-') length--;
    text[length] = '\0';
}

static bool same_letter(char a, char b)
{
    return tolower((unsigned char)a) == tolower((unsigned char)b);
}

/* Insertions, deletions, replacements and swaps of neighbours, ignoring case. */
static size_t edit_distance(const char *a, size_t a_length, const char *b, size_t b_length)
{
    unsigned char edits[LONGEST_NAME + 1][LONGEST_NAME + 1] = {0};
    for (size_t i = 0; i <= a_length; i++) {
        for (size_t j = 0; j <= b_length; j++) {
            if (i == 0 || j == 0) {
                edits[i][j] = (unsigned char)(i + j);
                continue;
            }
            int fewest = MIN(edits[i - 1][j], edits[i][j - 1]) + 1;
            fewest = MIN(fewest, edits[i - 1][j - 1] + !same_letter(a[i - 1], b[j - 1]));
            if (i > 1 && j > 1 && a[i - 1] == b[j - 2] && a[i - 2] == b[j - 1])
                fewest = MIN(fewest, edits[i - 2][j - 2] + 1);
            edits[i][j] = (unsigned char)fewest;
        }
    }
    return edits[a_length][b_length];
}

const char *text_nearest(const char *word, const json_t *names)
{
    size_t length = strlen(word);
    if (length > LONGEST_NAME) return NULL;

    const char *nearest = NULL;
    size_t fewest = SIZE_MAX;
    size_t i;
    json_t *entry;
    json_array_foreach (names, i, entry) {
        const char *name = json_string_value(entry);
        size_t name_length = json_string_length(entry);
        if (!name || name_length > LONGEST_NAME) continue;
        size_t edits = edit_distance(word, length, name, name_length);
        size_t shorter = MIN(length, name_length);
        bool one_starts_the_other = shorter >= 3 && strncasecmp(word, name, shorter) == 0;
        bool near = edits <= (MAX(length, name_length) + 1) / 3 || one_starts_the_other;
        if (near && edits < fewest) {
            nearest = name;
            fewest = edits;
        }
    }
    return nearest;
}

void text_reject(const char *what, const char *word, const json_t *names, struct error *error)
{
    error_set(error, STATUS_USAGE, "unknown %s '%.200s'", what, word);
    const char *nearest = text_nearest(word, names);
    if (nearest) {
        error_set(error, STATUS_USAGE, "%s; did you mean '%s'?", error->text, nearest);
    } else if (json_array_size(names) <= MOST_NAMES_LISTED) {
        size_t i;
        json_t *name;
        json_array_foreach (names, i, name) {
            error_set(error, STATUS_USAGE, "%s%s %s", error->text, i ? "," : "; choose from",
                      json_string_value(name));
        }
    }
}

json_t *text_split(const char *text, const char *separators)
{
    json_t *words = json_array();
    while (*(text += strspn(text, separators))) {
        size_t length = strcspn(text, separators);
        json_array_append_new(words, json_stringn_nocheck(text, length));
        text += length;
    }
    return words;
}

struct digest digest_bytes(const void *bytes, size_t size)
{
    XXH128_hash_t hash = XXH3_128bits(bytes, size);
    struct digest digest;
    snprintf(digest.hex, sizeof digest.hex, "%016" PRIx64 "%016" PRIx64, hash.high64, hash.low64);
    return digest;
}

uint64_t digest_number(const char *hex)
{
    return XXH3_64bits(hex, strlen(hex));
}

struct digest digest_json(const json_t *value)
{
    char *text = field_dump(value);
    struct digest digest = digest_bytes(text, strlen(text));
    free(text);
    return digest;
}
