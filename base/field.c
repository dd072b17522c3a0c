#include "base/field.h"

#include "base/memory.h"
#include "base/text.h"

#include <assert.h>
#include <stdlib.h>
#include <string.h>

const char *field_text(const json_t *record, const char *key)
{
    const char *text = json_string_value(json_object_get(record, key));
    return text ? text : "";
}

double field_number(const json_t *record, const char *key)
{
    return json_number_value(json_object_get(record, key));
}

int64_t field_integer(const json_t *record, const char *key)
{
    const json_t *value = json_object_get(record, key);
    if (json_is_integer(value)) return json_integer_value(value);
    double number = json_real_value(value);
    return number > -0x1p63 && number < 0x1p63 ? (int64_t)number : 0;
}

bool field_flag(const json_t *record, const char *key)
{
    return json_is_true(json_object_get(record, key));
}

bool field_is(const json_t *record, const char *key, const char *text)
{
    return strcmp(field_text(record, key), text) == 0;
}

bool field_is_plain(const json_t *value)
{
    return json_is_number(value) || json_is_string(value) || json_is_boolean(value);
}

bool field_holds(const json_t *array, const json_t *value)
{
    for (size_t i = 0; i < json_array_size(array); i++)
        if (json_equal(json_array_get(array, i), value)) return true;
    return false;
}

bool field_holds_text(const json_t *array, const char *text)
{
    json_t *string = json_string_nocheck(text);
    bool holds = field_holds(array, string);
    json_decref(string);
    return holds;
}

static int compare_elements(const void *left, const void *right, void *context)
{
    int (**compare)(const json_t *, const json_t *) = context;
    return (*compare)(*(json_t *const *)left, *(json_t *const *)right);
}

json_t **field_sorted(const json_t *array, int (*compare)(const json_t *, const json_t *))
{
    size_t count = json_array_size(array);
    json_t **sorted = memory_new(count, sizeof(json_t *));
    for (size_t i = 0; i < count; i++) sorted[i] = json_array_get(array, i);
    qsort_r(sorted, count, sizeof(json_t *), compare_elements, &compare);
    return sorted;
}

json_t *field_keys(const json_t *object)
{
    json_t *keys = json_array();
    const char *key;
    json_t *value;
    json_object_foreach ((json_t *)object, key, value)
        json_array_append_new(keys, json_string(key));
    return keys;
}

json_t *field_values(const json_t *object)
{
    json_t *values = json_array();
    const char *key;
    json_t *value;
    json_object_foreach ((json_t *)object, key, value) json_array_append(values, value);
    return values;
}

json_t *field_within(json_t *record, const char *key)
{
    if (!json_object_get(record, key)) json_object_set_new(record, key, json_object());
    return json_object_get(record, key);
}

void field_add(json_t *record, const char *key, int64_t amount)
{
    json_object_set_new(record, key, json_integer(field_integer(record, key) + amount));
}

char *field_dump_with(const json_t *value, size_t flags)
{
    if (!value) return text_format("null");
    char *text = json_dumps(value, flags | JSON_ENCODE_ANY);
    assert(text);
    return text;
}

char *field_dump(const json_t *value)
{
    /* Jansson's releases differ in how they spell a real by default, and digests must not. */
    return field_dump_with(value, JSON_COMPACT | JSON_SORT_KEYS | JSON_REAL_PRECISION(17));
}

void field_copy(json_t *to, const json_t *from, const char *keys)
{
    char *names = memory_checked(strdup(keys));
    for (char *rest = names; rest;) {
        const char *name = strsep(&rest, " ");
        if (json_object_get(from, name)) json_object_set(to, name, json_object_get(from, name));
    }
    free(names);
}
