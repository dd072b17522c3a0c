#include "tuner/lua/convert.h"

#include "base/memory.h"
#include "base/text.h"

#include <lauxlib.h>
#include <stdlib.h>
#include <string.h>

enum { DEEPEST_NESTING = 200, SLOTS_PER_LEVEL = 4, LONG_STRING_BYTES = 256 };

#define BYTES_TYPE "hone.bytes"

void convert_push_bytes(lua_State *lua, const char *bytes, size_t size)
{
    memcpy(lua_newuserdatauv(lua, size, 0), bytes, size);
    luaL_newmetatable(lua, BYTES_TYPE);
    lua_setmetatable(lua, -2);
}

/* Lua would copy a long string each time, and many results may share one source. The table at
 * `pushed` has the copies made so far. */
static void push_string(lua_State *lua, const json_t *string, int pushed)
{
    bool is_long = json_string_length(string) > LONG_STRING_BYTES;
    if (is_long && lua_rawgetp(lua, pushed, string) != LUA_TNIL) return;
    if (is_long) lua_pop(lua, 1);
    lua_pushlstring(lua, json_string_value(string), json_string_length(string));
    if (!is_long) return;
    lua_pushvalue(lua, -1);
    lua_rawsetp(lua, pushed, string);
}

static void push_value(lua_State *lua, const json_t *value, int pushed)
{
    luaL_checkstack(lua, SLOTS_PER_LEVEL, NULL);
    json_t *member;
    if (json_is_object(value)) {
        lua_createtable(lua, 0, (int)json_object_size(value));
        const char *key;
        json_object_foreach ((json_t *)value, key, member) {
            push_value(lua, member, pushed);
            lua_setfield(lua, -2, key);
        }
    } else if (json_is_array(value)) {
        lua_createtable(lua, (int)json_array_size(value), 0);
        size_t i;
        json_array_foreach (value, i, member) {
            if (json_is_null(member))
                lua_pushlightuserdata(lua, NULL);
            else
                push_value(lua, member, pushed);
            lua_rawseti(lua, -2, (lua_Integer)i + 1);
        }
    } else if (json_is_string(value)) {
        push_string(lua, value, pushed);
    } else if (json_is_integer(value)) {
        lua_pushinteger(lua, json_integer_value(value));
    } else if (json_is_real(value)) {
        lua_pushnumber(lua, json_real_value(value));
    } else if (json_is_boolean(value)) {
        lua_pushboolean(lua, json_is_true(value));
    } else {
        lua_pushnil(lua);
    }
}

void convert_push(lua_State *lua, const json_t *value)
{
    lua_newtable(lua);
    push_value(lua, value, lua_gettop(lua));
    lua_remove(lua, -2);
}

static json_t *read_top(lua_State *lua, const char *name, int depth, struct error *error);

static json_t *read_array(lua_State *lua, const char *name, int depth, struct error *error)
{
    json_t *array = json_array();
    lua_Integer length = (lua_Integer)lua_rawlen(lua, -1);
    for (lua_Integer i = 1; i <= length; i++) {
        lua_rawgeti(lua, -1, i);
        if (json_array_append_new(array, read_top(lua, name, depth, error)) != 0) {
            json_decref(array);
            return NULL;
        }
        lua_pop(lua, 1);
    }
    return array;
}

struct member {
    char *key;
    json_t *value;
};

static int compare_keys(const void *a, const void *b)
{
    return strcmp(((const struct member *)a)->key, ((const struct member *)b)->key);
}

static json_t *read_object(lua_State *lua, size_t size, int depth, struct error *error)
{
    struct member *members = memory_new(size, sizeof *members);
    size_t count = 0;
    bool ok = true;
    lua_pushnil(lua);
    while (ok && lua_next(lua, -2)) {
        if (!lua_isstring(lua, -2)) {
            ok = FAIL(error, STATUS_USAGE, "a %s cannot be a key", luaL_typename(lua, -2));
        } else if (!lua_isfunction(lua, -1)) {
            /* A copy, since turning the key itself into a string would derail lua_next. */
            lua_pushvalue(lua, -2);
            char *key = memory_checked(strdup(lua_tostring(lua, -1)));
            lua_pop(lua, 1);
            members[count] = (struct member){key, read_top(lua, key, depth, error)};
            ok = members[count++].value && text_check_utf8("a key", key, strlen(key), error);
        }
        lua_pop(lua, 1);
    }

    qsort(members, count, sizeof *members, compare_keys);
    json_t *object = ok ? json_object() : NULL;
    for (size_t i = 0; i < count; i++) {
        /* With no object, this releases the value. */
        json_object_set_new_nocheck(object, members[i].key, members[i].value);
        free(members[i].key);
    }
    free(members);
    return object;
}

static json_t *read_table(lua_State *lua, const char *name, int depth, struct error *error)
{
    if (depth > DEEPEST_NESTING || !lua_checkstack(lua, SLOTS_PER_LEVEL)) {
        error_set(error, STATUS_USAGE, "%s contains itself or is nested more than %d deep", name,
                  DEEPEST_NESTING);
        return NULL;
    }
    lua_Unsigned length = lua_rawlen(lua, -1);
    size_t size = 0;
    bool sequence = true;
    for (lua_pushnil(lua); lua_next(lua, -2); lua_pop(lua, 1)) {
        sequence &= lua_isinteger(lua, -2) && (lua_Unsigned)lua_tointeger(lua, -2) - 1 < length;
        size++;
    }
    if (sequence && size == length) return read_array(lua, name, depth + 1, error);
    return read_object(lua, size, depth + 1, error);
}

/* `name` is the nearest key, for messages. A failure may leave values on the stack. */
static json_t *read_top(lua_State *lua, const char *name, int depth, struct error *error)
{
    switch (lua_type(lua, -1)) {
    case LUA_TTABLE:
        return read_table(lua, name, depth, error);
    case LUA_TBOOLEAN:
        return json_boolean(lua_toboolean(lua, -1));
    case LUA_TSTRING:
        if (!text_check_utf8(name, lua_tostring(lua, -1), lua_rawlen(lua, -1), error)) return NULL;
        return json_stringn_nocheck(lua_tostring(lua, -1), lua_rawlen(lua, -1));
    case LUA_TUSERDATA:
        if (!luaL_testudata(lua, -1, BYTES_TYPE)) return json_null();
        return json_stringn_nocheck(lua_touserdata(lua, -1), lua_rawlen(lua, -1));
    case LUA_TNUMBER: {
        if (lua_isinteger(lua, -1)) return json_integer(lua_tointeger(lua, -1));
        json_t *real = json_real(lua_tonumber(lua, -1));
        if (!real) error_set(error, STATUS_USAGE, "%s is not a finite number", name);
        return real;
    }
    default:
        return json_null();
    }
}

json_t *convert_read(lua_State *lua, int index, struct error *error)
{
    int top = lua_gettop(lua);
    lua_pushvalue(lua, index);
    json_t *value = read_top(lua, "a value", 0, error);
    lua_settop(lua, top);
    return value;
}
