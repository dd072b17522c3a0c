#include "tuner/lua/host.h"

#include "base/field.h"
#include "base/text.h"
#include "tuner/lua/convert.h"
#include "tuner/lua/embedded.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <lauxlib.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

static int push_failure(lua_State *lua, const char *message)
{
    luaL_pushfail(lua);
    lua_pushstring(lua, message);
    return 2;
}

static int fail_to_read(lua_State *lua, const char *path, int cause)
{
    return push_failure(lua, lua_pushfstring(lua, "cannot read %s: %s", path, strerror(cause)));
}

static json_t *check_json(lua_State *lua, int index)
{
    struct error error;
    json_t *value = convert_read(lua, index, &error);
    if (!value) luaL_error(lua, "%s", error.text);
    return value;
}

static int digest(lua_State *lua)
{
    size_t size;
    const char *bytes = luaL_checklstring(lua, 1, &size);
    struct digest result = digest_bytes(bytes, size);
    lua_pushstring(lua, result.hex);
    return 1;
}

/* Mapped, since a kernel's input may be gigabytes. */
static int digest_file(lua_State *lua)
{
    const char *path = luaL_checkstring(lua, 1);
    struct stat facts;
    if (stat(path, &facts) != 0) return fail_to_read(lua, path, errno);
    if (!S_ISREG(facts.st_mode))
        return push_failure(lua, lua_pushfstring(lua, "cannot read %s: not a plain file", path));

    int file = open(path, O_RDONLY | O_CLOEXEC);
    if (file < 0) return fail_to_read(lua, path, errno);
    size_t size = (size_t)facts.st_size;
    void *bytes = size ? mmap(NULL, size, PROT_READ, MAP_PRIVATE, file, 0) : NULL;
    int cause = errno;
    close(file);
    if (bytes == MAP_FAILED) return fail_to_read(lua, path, cause);

    struct digest result = digest_bytes(bytes, size);
    if (bytes) munmap(bytes, size);
    lua_pushstring(lua, result.hex);
    return 1;
}

static int decode_json(lua_State *lua)
{
    size_t size;
    const char *text = luaL_checklstring(lua, 1, &size);

    json_error_t fault;
    json_t *value = json_loadb(text, size, JSON_DECODE_ANY | JSON_ALLOW_NUL, &fault);
    if (!value) {
        return push_failure(lua, lua_pushfstring(lua, "line %d, column %d: %s", fault.line,
                                                 fault.column, fault.text));
    }
    convert_push(lua, value);
    json_decref(value);
    return 1;
}

static int encode_json(lua_State *lua)
{
    luaL_checkany(lua, 1);
    json_t *value = check_json(lua, 1);
    char *text = field_dump(value);
    json_decref(value);
    lua_pushstring(lua, text);
    free(text);
    return 1;
}

static int raw_bytes(lua_State *lua)
{
    size_t size;
    const char *bytes = luaL_checklstring(lua, 1, &size);
    convert_push_bytes(lua, bytes, size);
    return 1;
}

static int nearest(lua_State *lua)
{
    const char *word = luaL_checkstring(lua, 1);
    luaL_checktype(lua, 2, LUA_TTABLE);
    json_t *names = check_json(lua, 2);
    lua_pushstring(lua, text_nearest(word, names));
    json_decref(names);
    return 1;
}

static int real_path(lua_State *lua)
{
    const char *path = luaL_checkstring(lua, 1);
    char resolved[PATH_MAX];
    if (!realpath(path, resolved)) return fail_to_read(lua, path, errno);
    lua_pushstring(lua, resolved);
    return 1;
}

static int list(lua_State *lua)
{
    const char *path = luaL_checkstring(lua, 1);
    struct dirent **entries;
    int count = scandir(path, &entries, NULL, alphasort);
    if (count < 0) return fail_to_read(lua, path, errno);
    lua_createtable(lua, count, 0);
    for (int i = 0; i < count; i++) {
        if (entries[i]->d_name[0] != '.') {
            lua_pushstring(lua, entries[i]->d_name);
            lua_rawseti(lua, -2, luaL_len(lua, -2) + 1);
        }
        free(entries[i]);
    }
    free((void *)entries);
    return 1;
}

/* A file in memory, which goes when this process does, however it ends. The upvalue maps digests
 * to paths, so that equal bytes are kept once. */
static int keep(lua_State *lua)
{
    size_t size;
    const char *bytes = luaL_checklstring(lua, 1, &size);
    struct digest key = digest_bytes(bytes, size);
    if (lua_getfield(lua, lua_upvalueindex(1), key.hex) != LUA_TNIL) return 1;

    int file = memfd_create("hone-input", MFD_CLOEXEC);
    size_t done = 0;
    ssize_t written = file < 0 ? -1 : 0;
    while (written >= 0 && (done += (size_t)written) < size)
        written = write(file, bytes + done, size - done);
    if (written < 0) {
        int cause = errno;
        if (file >= 0) close(file);
        return luaL_error(lua, "cannot keep an input in memory: %s", strerror(cause));
    }
    lua_pushfstring(lua, "/proc/%d/fd/%d", (int)getpid(), file);
    lua_pushvalue(lua, -1);
    lua_setfield(lua, lua_upvalueindex(1), key.hex);
    return 1;
}

const struct embedded_file *embedded_find(const char *path)
{
    for (const struct embedded_file *file = embedded_files; file->path; file++)
        if (strcmp(file->path, path) == 0) return file;
    return NULL;
}

static int embedded(lua_State *lua)
{
    size_t length;
    const char *folder = luaL_checklstring(lua, 1, &length);
    lua_newtable(lua);
    lua_Integer count = 0;
    for (const struct embedded_file *file = embedded_files; file->path; file++) {
        if (strncmp(file->path, folder, length) != 0) continue;
        if (strrchr(file->path, '/') != file->path + length) continue;
        lua_pushstring(lua, file->path);
        lua_rawseti(lua, -2, ++count);
    }
    return 1;
}

static int read_embedded(lua_State *lua)
{
    const struct embedded_file *file = embedded_find(luaL_checkstring(lua, 1));
    if (file)
        lua_pushlstring(lua, file->text.start, (size_t)(file->text.end - file->text.start));
    else
        lua_pushnil(lua);
    return 1;
}

int host_search_embedded(lua_State *lua)
{
    const char *stem = luaL_gsub(lua, luaL_checkstring(lua, 1), ".", "/");
    const struct embedded_file *file = embedded_find(lua_pushfstring(lua, "%s.lua", stem));
    if (!file) file = embedded_find(lua_pushfstring(lua, "%s/init.lua", stem));
    if (!file) {
        lua_pushfstring(lua, "no embedded file '%s.lua'", stem);
        return 1;
    }
    size_t size = (size_t)(file->bytecode.end - file->bytecode.start);
    if (luaL_loadbuffer(lua, file->bytecode.start, size, file->path) != LUA_OK)
        return lua_error(lua);
    lua_pushstring(lua, file->path);
    return 2;
}

int luaopen_host(lua_State *lua)
{
    static const luaL_Reg functions[] = {
        {"digest", digest},
        {"digest_file", digest_file},
        {"decode_json", decode_json},
        {"encode_json", encode_json},
        {"raw_bytes", raw_bytes},
        {"list", list},
        {"nearest", nearest},
        {"real_path", real_path},
        {"keep", keep},
        {"embedded", embedded},
        {"read_embedded", read_embedded},
        {NULL, NULL},
    };
    lua_newtable(lua);
    lua_newtable(lua);
    luaL_setfuncs(lua, functions, 1);
    return 1;
}
