/* The way into the embedded Lua: call a function of spec/api.lua with JSON, and get JSON back.
 *
 * Sequences become arrays and other tables objects, with sorted keys; an empty table is an empty
 * array. Integers and floats stay apart. JSON null is nil, but in an array a userdata that keeps
 * its place. Returned strings must be UTF-8, unless made by host.raw_bytes. Functions inside a
 * returned table are left out. */
#ifndef HONE_TUNER_SCRIPT_H
#define HONE_TUNER_SCRIPT_H

#include "base/error.h"

#include <jansson.h>

struct script;

struct script *script_create(struct error *error);
void script_destroy(struct script *script);

/* Calls api[function](argument), taking over the reference to `argument`. A Lua error gives NULL:
 * a string is the message, with STATUS_USAGE; a table gives its own `status` and `message`. */
json_t *script_call(struct script *script, const char *function, json_t *argument,
                    struct error *error);

/* The same for a function of any embedded module, such as "spec.spatter". */
json_t *script_call_in(struct script *script, const char *module, const char *function,
                       json_t *argument, struct error *error);

#endif
