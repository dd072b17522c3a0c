#include "tuner/script.h"

#include "base/memory.h"
#include "tuner/lua/convert.h"
#include "tuner/lua/host.h"

#include <lauxlib.h>
#include <lualib.h>
#include <stdlib.h>

/* LPeg installs no header. */
int luaopen_lpeg(lua_State *lua);

struct script {
    lua_State *lua;
    size_t used_bytes;
};

/* A runaway spec gets Lua's "not enough memory" rather than the machine's last page. */
enum { MOST_LUA_BYTES = 1 << 30 };

static void *allocate(void *owner, void *block, size_t old_size, size_t size)
{
    struct script *script = owner;
    size_t others = script->used_bytes - (block ? old_size : 0);
    if (size > MOST_LUA_BYTES - others) return NULL;
    void *resized = NULL;
    if (size)
        resized = realloc(block, size);
    else
        free(block);
    if (resized || !size) script->used_bytes = others + size;
    return resized;
}

static int open_libraries(lua_State *lua)
{
    luaL_openlibs(lua);
    luaL_requiref(lua, "host", luaopen_host, false);
    luaL_requiref(lua, "lpeg", luaopen_lpeg, false);

    /* No searcher looks on disk, so a stray file in the working folder is never run. */
    lua_getglobal(lua, "package");
    lua_newtable(lua);
    lua_pushcfunction(lua, host_search_embedded);
    lua_rawseti(lua, -2, 1);
    lua_setfield(lua, -2, "searchers");
    return 0;
}

/* Takes the Lua error from the top of the stack. */
static void read_error(lua_State *lua, struct error *error)
{
    enum status status = STATUS_OK;
    if (lua_istable(lua, -1)) {
        lua_pushliteral(lua, "status");
        lua_rawget(lua, -2);
        status = (enum status)lua_tointeger(lua, -1);
        lua_pushliteral(lua, "message");
        lua_rawget(lua, -3);
    }
    /* It may quote any bytes, so it does not go by way of JSON. */
    const char *message = lua_type(lua, -1) == LUA_TSTRING ? lua_tostring(lua, -1) : "";
    error_set(error, status == STATUS_OK ? STATUS_USAGE : status, "%s",
              message[0] ? message : "a Lua error with no message");
}

struct script *script_create(struct error *error)
{
    struct script *script = memory_new(1, sizeof *script);
    script->lua = lua_newstate(allocate, script);
    if (script->lua) {
        lua_pushcfunction(script->lua, open_libraries);
        if (lua_pcall(script->lua, 0, 0, 0) == LUA_OK) return script;
    }
    error_set(error, STATUS_FAILED, "cannot start Lua: out of memory");
    script_destroy(script);
    return NULL;
}

void script_destroy(struct script *script)
{
    if (script && script->lua) lua_close(script->lua);
    free(script);
}

struct call {
    const char *module, *function;
    const json_t *argument;
};

static int call_protected(lua_State *lua)
{
    const struct call *call = lua_touserdata(lua, 1);
    lua_getglobal(lua, "require");
    lua_pushstring(lua, call->module);
    lua_call(lua, 1, 1);
    if (lua_getfield(lua, -1, call->function) != LUA_TFUNCTION)
        return luaL_error(lua, "%s has no function '%s'", call->module, call->function);
    convert_push(lua, call->argument);
    lua_call(lua, 1, 1);
    return 1;
}

json_t *script_call_in(struct script *script, const char *module, const char *function,
                       json_t *argument, struct error *error)
{
    lua_State *lua = script->lua;
    struct call call = {module, function, argument};
    json_t *result = NULL;
    lua_pushcfunction(lua, call_protected);
    lua_pushlightuserdata(lua, &call);
    if (lua_pcall(lua, 1, 1, 0) == LUA_OK)
        result = convert_read(lua, -1, error);
    else
        read_error(lua, error);
    lua_settop(lua, 0);
    json_decref(argument);
    return result;
}

json_t *script_call(struct script *script, const char *function, json_t *argument,
                    struct error *error)
{
    return script_call_in(script, "spec.api", function, argument, error);
}
