/* Reading the JSON records that hone's parts hand each other. A missing key, or a NULL record,
 * reads as "", 0 or false. */
#ifndef HONE_BASE_FIELD_H
#define HONE_BASE_FIELD_H

#include <jansson.h>
#include <stdbool.h>
#include <stdint.h>

const char *field_text(const json_t *record, const char *key) __attribute__((returns_nonnull));
double field_number(const json_t *record, const char *key);
int64_t field_integer(const json_t *record, const char *key);
bool field_flag(const json_t *record, const char *key);
bool field_is(const json_t *record, const char *key, const char *text);

/* Whether it is a number, a string or a boolean, as a parameter's value must be. */
bool field_is_plain(const json_t *value);

/* Whether the array has an element equal to this value, or to this string. */
bool field_holds(const json_t *array, const json_t *value);
bool field_holds_text(const json_t *array, const char *text);

/* The array's elements (borrowed) in the order of `compare`. The caller frees the list. */
json_t **field_sorted(const json_t *array, int (*compare)(const json_t *, const json_t *));

/* New arrays of an object's keys, and of its values. */
json_t *field_keys(const json_t *object);
json_t *field_values(const json_t *object);

/* The object under `key` (borrowed), which is made if it is missing. */
json_t *field_within(json_t *record, const char *key);

/* Adds to the integer under `key`. */
void field_add(json_t *record, const char *key, int64_t amount);

/* Copies those of the `keys`, which stand between spaces, that `from` has. */
void field_copy(json_t *to, const json_t *from, const char *keys);

/* Compact with sorted keys, so that equal values give equal text. The caller frees it. */
char *field_dump(const json_t *value) __attribute__((returns_nonnull));

/* The same with Jansson's `flags`. In both, every string must be UTF-8. */
char *field_dump_with(const json_t *value, size_t flags) __attribute__((returns_nonnull));

#endif
