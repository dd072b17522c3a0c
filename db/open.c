/* Finding, opening and creating the file.
 *
 * It keeps SQLite's rollback journal, which needs only the file locks that NFS has, where a
 * write-ahead log needs shared memory. Any file may be a stranger's, so its triggers and views are
 * switched off. */
#include "base/file.h"
#include "base/memory.h"
#include "base/text.h"
#include "db/schema.h"

#include <errno.h>
#include <libgen.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

/* Long enough to wait out the merge of a fleet's databases. */
enum { LOCK_WAIT_MS = 120 * 1000 };

char *db_resolve_path(const char *path)
{
    const char *chosen = path && *path ? path : getenv("HONE_DB");
    if (chosen && *chosen) return text_format("%s", chosen);
    char *folder = file_user_folder("XDG_DATA_HOME", ".local/share");
    char *standard = text_format("%s/hone.db", folder);
    free(folder);
    return standard;
}

/* SQLite would blame a path that is too long on a missing file. It counts the whole path, with
 * links resolved, and the ending of its journal. */
static bool check_length(const struct db *db, const char *name, struct error *error)
{
    sqlite3_vfs *system = sqlite3_vfs_find(NULL);
    size_t most = (size_t)system->mxPathname - strlen("-journal");
    char *whole = memory_new(PATH_MAX, 1);
    system->xFullPathname(system, name, PATH_MAX, whole);
    size_t length = strlen(whole);
    free(whole);
    return length <= most ||
           FAIL(error, STATUS_USAGE,
                "the full path of the database %s has %zu bytes, and SQLite takes at most %zu",
                db->path, length, most);
}

static bool connect_to(struct db *db, const char *name, int flags, struct error *error)
{
    /* A reader too opens for writing where it may, to roll back what a killed writer left. */
    flags |= SQLITE_OPEN_READWRITE | SQLITE_OPEN_NOMUTEX;
    if (sqlite3_open_v2(name, &db->handle, flags, NULL) != SQLITE_OK) return sql_fail(db, error);

    static const int settings[][2] = {
        {SQLITE_DBCONFIG_DEFENSIVE, 1},
        {SQLITE_DBCONFIG_TRUSTED_SCHEMA, 0},
        {SQLITE_DBCONFIG_ENABLE_VIEW, 0},
        {SQLITE_DBCONFIG_ENABLE_TRIGGER, 0},
        /* Builds differ in the default, and a salvage copies rows whose owners are lost. */
        {SQLITE_DBCONFIG_ENABLE_FKEY, 0},
    };
    for (size_t i = 0; i < COUNT_OF(settings); i++)
        if (sqlite3_db_config(db->handle, settings[i][0], settings[i][1], NULL) != SQLITE_OK)
            return sql_fail(db, error);
    return sqlite3_busy_timeout(db->handle, LOCK_WAIT_MS) == SQLITE_OK || sql_fail(db, error);
}

static bool upgrade(struct db *db, struct error *error)
{
    return schema_begin_write(db, error) && sql_end(db, true, error);
}

static bool copy_from(struct db *db, sqlite3 *file, struct error *error)
{
    sqlite3_backup *backup = sqlite3_backup_init(db->handle, "main", file, "main");
    if (!backup) return sql_fail(db, error);
    int code = sqlite3_backup_step(backup, -1);
    /* Finishing need not report a step that met a lock, which leaves the copy empty. */
    if (sqlite3_backup_finish(backup) != SQLITE_OK) return sql_fail(db, error);
    return code == SQLITE_DONE ||
           FAIL(error, STATUS_FAILED, "database %s: %s", db->path, sqlite3_errstr(code));
}

/* Goes on with an up-to-date copy in memory of a file that is missing, or old and not to be
 * written. Writes then fail with `reason`. */
static bool use_private_copy(struct db *db, const struct error *reason, struct error *error)
{
    sql_forget(db);
    sqlite3 *file = db->handle;
    bool ok = connect_to(db, ":memory:", 0, error);
    if (ok && file) ok = copy_from(db, file, error);
    sqlite3_close(file);
    ok = ok && upgrade(db, error);
    db->unwritable = *reason;
    return ok;
}

static bool create_file(struct db *db, const char *name, struct error *error)
{
    char *copy = text_format("%s", name);
    const char *folder = dirname(copy);
    /* SQLite would report only that the file it could not make is missing. */
    bool ok = file_make_folder(folder, error) &&
              (access(folder, W_OK) == 0 ||
               FAIL(error, STATUS_FAILED, "cannot create the database %s: %s", db->path,
                    strerror(errno))) &&
              connect_to(db, name, SQLITE_OPEN_CREATE, error);
    free(copy);
    if (!ok) {
        sqlite3_close(db->handle);
        db->handle = NULL;
    }
    return ok;
}

static bool open_file(struct db *db, const char *name, enum db_access access, struct error *error)
{
    struct error reason;
    error_set(&reason, STATUS_FAILED, "the database %s is open only for reading", db->path);

    struct stat file;
    if (stat(name, &file) != 0) {
        /* A file that is out of reach must not pass for an empty one. */
        if (access == DB_READ && errno != ENOENT && errno != ENOTDIR)
            return FAIL(error, STATUS_FAILED, "cannot use the database %s: %s", db->path,
                        strerror(errno));
        if (access == DB_READ || !create_file(db, name, &reason))
            return use_private_copy(db, &reason, error);
    } else if (!S_ISREG(file.st_mode) || file.st_size == 1) {
        /* SQLite takes a file of one byte for an empty one, and would overwrite it. */
        return FAIL(error, STATUS_USAGE, "%s is not a hone database", db->path);
    } else if (!connect_to(db, name, 0, error)) {
        return false;
    }

    int format = 0;
    if (!schema_format(db, &format, error)) return false;
    if (format == SCHEMA_FORMAT || (access == DB_WRITE && upgrade(db, &reason))) return true;
    return use_private_copy(db, &reason, error);
}

/* With "./", names such as ":memory:" and "file:x" are files like any other. */
static char *literal_name(const char *path)
{
    return text_format("%s%s", path[0] == '/' ? "" : "./", path);
}

static struct db *new_db(char *path)
{
    struct db *db = memory_new(1, sizeof *db);
    db->path = path;
    return db;
}

static struct db *keep_if(bool ok, struct db *db)
{
    if (ok) return db;
    db_close(db);
    return NULL;
}

struct db *db_open(const char *path, enum db_access access, struct error *error)
{
    struct db *db = new_db(db_resolve_path(path));
    char *name = literal_name(db->path);
    bool ok = check_length(db, name, error) && open_file(db, name, access, error);
    free(name);
    return keep_if(ok, db);
}

struct db *db_open_empty(struct error *error)
{
    struct db *db = new_db(text_format("in memory"));
    return keep_if(connect_to(db, ":memory:", 0, error) && upgrade(db, error), db);
}

struct db *db_open_damaged(const char *path, struct error *error)
{
    struct db *db = new_db(text_format("%s", path));
    char *name = literal_name(path);
    int format = 0;
    /* `writable_schema` makes SQLite put up with a file that is shorter than its header says. */
    bool ok = connect_to(db, name, 0, error) &&
              (sqlite3_db_config(db->handle, SQLITE_DBCONFIG_DEFENSIVE, 0, NULL) == SQLITE_OK ||
               sql_fail(db, error)) &&
              sql_script(db, "PRAGMA writable_schema = ON; PRAGMA query_only = ON", error) &&
              schema_format(db, &format, error) &&
              (format == SCHEMA_FORMAT ||
               FAIL(error, STATUS_USAGE,
                    "%s is empty or of an older format, and cannot be salvaged", path));
    free(name);
    return keep_if(ok, db);
}

const char *db_path(const struct db *db)
{
    return db->path;
}

void db_close(struct db *db)
{
    if (!db) return;
    sql_forget(db);
    sqlite3_close(db->handle);
    free(db->path);
    free(db);
}
