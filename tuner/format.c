#include "tuner/format.h"

#include "base/field.h"
#include "base/memory.h"
#include "base/text.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* Any decimal of this many digits survives a double, so 0.1 prints as it was written. */
enum { REAL_DIGITS = 15 };

struct formatted format_bytes(int64_t bytes)
{
    static const char *const units[] = {"B", "KiB", "MiB", "GiB", "TiB", "PiB", "EiB"};
    double amount = (double)bytes;
    size_t unit = 0;
    for (; amount >= 1024 && unit + 1 < COUNT_OF(units); unit++) amount /= 1024;

    struct formatted result;
    snprintf(result.text, sizeof result.text, "%.*g %s", amount >= 999.5 ? 4 : 3, amount,
             units[unit]);
    return result;
}

struct formatted format_seconds(double seconds)
{
    static const char *const units[] = {"s", "ms", "µs", "ns"};
    double amount = seconds;
    size_t unit = 0;
    for (; amount > 0 && amount < 0.9995 && unit + 1 < COUNT_OF(units); unit++) amount *= 1000;

    struct formatted result;
    int decimals = (amount < 99.95) + (amount < 9.995);
    snprintf(result.text, sizeof result.text, "%.*f %s", decimals, amount, units[unit]);
    return result;
}

static void write_value(FILE *out, const json_t *value)
{
    json_t *member;
    if (json_is_object(value)) {
        const char *key;
        const char *gap = "";
        json_object_foreach ((json_t *)value, key, member) {
            fprintf(out, "%s%s=", gap, key);
            write_value(out, member);
            gap = " ";
        }
    } else if (json_is_array(value)) {
        size_t i;
        json_array_foreach (value, i, member) {
            if (i > 0) fputc(',', out);
            write_value(out, member);
        }
    } else if (json_is_string(value)) {
        fputs(json_string_value(value), out);
    } else if (!json_is_null(value)) {
        json_dumpf(value, out, JSON_ENCODE_ANY | JSON_REAL_PRECISION(REAL_DIGITS));
    }
}

char *format_value(const json_t *value)
{
    /* Tables ask for millions of these, and a stream starts with kilobytes to clear. */
    if (json_is_null(value)) return memory_checked(strdup(""));
    if (json_is_string(value)) return memory_checked(strdup(json_string_value(value)));
    if (json_is_integer(value))
        return text_format("%" JSON_INTEGER_FORMAT, json_integer_value(value));
    if (json_is_real(value) || json_is_boolean(value))
        return field_dump_with(value, JSON_REAL_PRECISION(REAL_DIGITS));

    char *text = NULL;
    size_t size;
    FILE *out = memory_checked(open_memstream(&text, &size));
    write_value(out, value);
    fclose(out);
    return memory_checked(text);
}

char *format_json(const json_t *document)
{
    return field_dump_with(document, JSON_INDENT(2) | JSON_REAL_PRECISION(REAL_DIGITS));
}

void format_print_json(const json_t *document)
{
    char *text = format_json(document);
    puts(text);
    free(text);
}
