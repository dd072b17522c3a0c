#include "db/recorded_text.h"

#include "base/memory.h"
#include "base/text.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <zlib.h>

enum { CHUNK_BYTES = 1 << 20, MOST_MIB = 512 };

#define BYTE_ORDER_MARK "\xef\xbb\xbf"
#define CACHE_KEY "\"cache\""
#define CACHE_CLOSING "}}"

/* The unpacked text, NUL-terminated, with room for CACHE_CLOSING. */
static char *unpack(const char *path, size_t *size, struct error *error)
{
    gzFile file = gzopen(path, "rbe");
    if (!file) {
        error_set(error, STATUS_USAGE, "%s", strerror(errno));
        return NULL;
    }
    char *text = NULL;
    int count = CHUNK_BYTES;
    for (*size = 0; count == CHUNK_BYTES && *size <= (size_t)MOST_MIB << 20;) {
        text = memory_resize(text, *size + CHUNK_BYTES + sizeof CACHE_CLOSING, 1);
        count = gzread(file, text + *size, CHUNK_BYTES);
        if (count > 0) *size += (size_t)count;
    }
    text[*size] = '\0';

    int code = Z_OK;
    gzerror(file, &code);
    bool done = true;
    if (code != Z_OK)
        done = FAIL(error, STATUS_USAGE, "%s",
                    code == Z_ERRNO ? strerror(errno) : "its gzip data is damaged or cut short");
    else if (*size > (size_t)MOST_MIB << 20)
        done = FAIL(error, STATUS_USAGE, "it holds more than %d MiB", MOST_MIB);
    gzclose(file);
    if (done) return text;
    free(text);
    return NULL;
}

/* The string's closing quote, or its last character if the text ends first. */
static char *string_end(char *opening)
{
    char *cursor = opening;
    while (cursor[1]) {
        cursor++;
        if (*cursor == '"') break;
        if (*cursor == '\\' && cursor[1]) cursor++;
    }
    return cursor;
}

static void blank_non_finite(char *cursor)
{
    static const char *const words[] = {"NaN", "Infinity", "-Infinity"};
    for (size_t i = 0; i < COUNT_OF(words); i++) {
        if (!text_starts_with(cursor, words[i])) continue;
        memset(cursor, ' ', strlen(words[i]));
        memset(cursor + 1, '"', 2);
    }
}

/* Makes the text strict JSON in place, and gives its new size. */
static size_t mend(char *text, size_t size)
{
    int depth = 0;
    bool in_cache = false;
    char *after_last_entry = NULL;
    char *cursor = text;
    for (; *cursor; cursor++) {
        if (*cursor == '"') {
            if (depth == 1) in_cache = text_starts_with(cursor, CACHE_KEY);
            cursor = string_end(cursor);
        } else if (strchr("{}[]", *cursor)) {
            depth += *cursor == '{' || *cursor == '[' ? 1 : -1;
            if (in_cache && depth == 2) after_last_entry = cursor + 1;
        } else if (strchr("NI-", *cursor)) {
            blank_non_finite(cursor);
        }
    }
    if (depth <= 0 || !in_cache || !after_last_entry || cursor != text + size) return size;
    memcpy(after_last_entry, CACHE_CLOSING, sizeof CACHE_CLOSING);
    return (size_t)(after_last_entry - text) + strlen(CACHE_CLOSING);
}

json_t *recorded_text_parse(const char *path, struct error *error)
{
    size_t size = 0;
    char *text = unpack(path, &size, error);
    if (!text) return NULL;
    size_t skipped = text_starts_with(text, BYTE_ORDER_MARK) ? strlen(BYTE_ORDER_MARK) : 0;
    size = mend(text + skipped, size - skipped);
    json_error_t cause;
    json_t *value = json_loadb(text + skipped, size, 0, &cause);
    if (!value) error_set(error, STATUS_USAGE, "not JSON at line %d: %s", cause.line, cause.text);
    free(text);
    return value;
}
