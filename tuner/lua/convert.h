/* JSON values as Lua values and back, by the rules in tuner/script.h. */
#ifndef HONE_TUNER_LUA_CONVERT_H
#define HONE_TUNER_LUA_CONVERT_H

#include "base/error.h"

#include <jansson.h>
#include <lua.h>

/* Raises a Lua error only when memory runs out. */
void convert_push(lua_State *lua, const json_t *value);

/* A value that convert_read gives as a string of these bytes, whatever they are. */
void convert_push_bytes(lua_State *lua, const char *bytes, size_t size);

/* NULL for what JSON cannot hold: a cycle, an infinity, text that is not UTF-8, a key that is no
 * string or number. */
json_t *convert_read(lua_State *lua, int index, struct error *error);

#endif
