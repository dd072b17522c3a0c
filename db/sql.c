#include "db/sql.h"

#include "base/field.h"
#include "base/memory.h"
#include "base/text.h"

#include <stdlib.h>
#include <string.h>

/* SQLite calls several things read-only, and some of them stop a reader too. */
static const char *read_only_cause(int extended_code)
{
    if (extended_code == SQLITE_READONLY_DBMOVED)
        return "it was moved, replaced or deleted while in use";
    if (extended_code == SQLITE_READONLY_ROLLBACK)
        return "it is read-only, and holds an interrupted write; run `hone db check` on it as a "
               "user who may write it";
    return "it or its folder is read-only; name another with --db";
}

bool sql_fail(const struct db *db, struct error *error)
{
    const char *cause = sqlite3_errmsg(db->handle);
    int system_error = sqlite3_system_errno(db->handle);
    switch (sqlite3_errcode(db->handle)) {
    case SQLITE_NOTADB:
        return FAIL(error, STATUS_USAGE, "%s is not a hone database", db->path);
    case SQLITE_CORRUPT:
        return FAIL(error, STATUS_FAILED, "the database %s is corrupt. " SQL_REMEDY, db->path);
    case SQLITE_FULL:
        return FAIL(error, STATUS_FAILED, "cannot write the database %s: the disk is full",
                    db->path);
    case SQLITE_READONLY:
        return FAIL(error, STATUS_FAILED, "cannot write the database %s: %s", db->path,
                    read_only_cause(sqlite3_extended_errcode(db->handle)));
    case SQLITE_BUSY:
        return FAIL(error, STATUS_FAILED, "the database %s stays locked by another process",
                    db->path);
    case SQLITE_IOERR:
    case SQLITE_CANTOPEN:
        return FAIL(error, STATUS_FAILED, "cannot use the database %s: %s", db->path,
                    system_error ? strerror(system_error) : cause);
    default:
        return FAIL(error, STATUS_FAILED, "database %s: %s", db->path, cause);
    }
}

sqlite3_stmt *sql_prepare(struct db *db, const char *sql, struct error *error)
{
    for (size_t i = 0; i < db->prepared_count; i++)
        if (db->prepared[i].sql == sql) return db->prepared[i].statement;

    sqlite3_stmt *statement = NULL;
    if (sqlite3_prepare_v2(db->handle, sql, -1, &statement, NULL) != SQLITE_OK) {
        sql_fail(db, error);
        return NULL;
    }
    db->prepared = memory_resize(db->prepared, db->prepared_count + 1, sizeof *db->prepared);
    db->prepared[db->prepared_count++] = (struct prepared){sql, statement};
    return statement;
}

void sql_forget(struct db *db)
{
    for (size_t i = 0; i < db->prepared_count; i++) sqlite3_finalize(db->prepared[i].statement);
    free(db->prepared);
    db->prepared = NULL;
    db->prepared_count = 0;
}

static int bind_value(sqlite3_stmt *statement, int position, const json_t *value)
{
    if (!value || json_is_null(value)) return sqlite3_bind_null(statement, position);
    if (json_is_boolean(value)) return sqlite3_bind_int(statement, position, json_is_true(value));
    if (json_is_integer(value))
        return sqlite3_bind_int64(statement, position, json_integer_value(value));
    if (json_is_real(value))
        return sqlite3_bind_double(statement, position, json_real_value(value));
    if (json_is_string(value))
        return sqlite3_bind_text(statement, position, json_string_value(value), -1,
                                 SQLITE_TRANSIENT);
    return sqlite3_bind_text(statement, position, field_dump(value), -1, free);
}

static int bind_extra(sqlite3_stmt *statement, int position, const json_t *values)
{
    json_t *extra = json_copy((json_t *)values);
    for (int i = 1; i <= sqlite3_bind_parameter_count(statement); i++)
        if (i != position) json_object_del(extra, sqlite3_bind_parameter_name(statement, i) + 1);
    int code = bind_value(statement, position, json_object_size(extra) ? extra : NULL);
    json_decref(extra);
    return code;
}

static int bind_record(sqlite3_stmt *statement, const json_t *values)
{
    int code = SQLITE_OK;
    for (int i = 1; code == SQLITE_OK && i <= sqlite3_bind_parameter_count(statement); i++) {
        const char *name = sqlite3_bind_parameter_name(statement, i) + 1;
        code = strcmp(name, "extra") == 0 ? bind_extra(statement, i, values)
                                          : bind_value(statement, i, json_object_get(values, name));
    }
    return code;
}

/* A column that rows of many studies have in common. */
static bool is_shared(sqlite3_stmt *statement, int column)
{
    static const char *const names[] = {"config", "artifact", "device", "definition"};
    for (size_t i = 0; i < COUNT_OF(names); i++)
        if (strcmp(sqlite3_column_name(statement, column), names[i]) == 0) return true;
    return false;
}

/* `decoded` may be NULL. */
static json_t *decode(const char *text, size_t size, json_t *decoded)
{
    bool has_key = decoded && text && strlen(text) == size;
    json_t *value = has_key ? json_incref(json_object_get(decoded, text)) : NULL;
    if (value) return value;
    value = json_loadb(text, size, JSON_DECODE_ANY | JSON_ALLOW_NUL, NULL);
    if (has_key) json_object_set_nocheck(decoded, text, value);
    return value;
}

/* JSON null for a value that rows leave out; NULL for one that JSON cannot hold. */
static json_t *column_value(const struct db *db, sqlite3_stmt *statement, int column)
{
    const char *declared = sqlite3_column_decltype(statement, column);
    switch (sqlite3_column_type(statement, column)) {
    case SQLITE_NULL:
        return json_null();
    case SQLITE_INTEGER:
        if (declared && strcmp(declared, "BOOLEAN") == 0)
            return sqlite3_column_int(statement, column) ? json_true() : json_null();
        return json_integer(sqlite3_column_int64(statement, column));
    case SQLITE_FLOAT:
        return json_real(sqlite3_column_double(statement, column));
    default:
        break;
    }
    const char *text = (const char *)sqlite3_column_text(statement, column);
    size_t size = (size_t)sqlite3_column_bytes(statement, column);
    if (declared && strcmp(declared, "JSON_TEXT") == 0)
        return decode(text, size, is_shared(statement, column) ? db->decoded : NULL);
    return text_from_bytes(text, size);
}

static json_t *read_row(const struct db *db, sqlite3_stmt *statement, struct error *error)
{
    json_t *row = json_object();
    for (int column = 0; column < sqlite3_column_count(statement); column++) {
        const char *name = sqlite3_column_name(statement, column);
        json_t *value = column_value(db, statement, column);
        if (!value) {
            error_set(error, STATUS_FAILED,
                      "the database %s is damaged (unreadable `%s`); run `hone db check`", db->path,
                      name);
            json_decref(row);
            return NULL;
        }
        /* Queries select `extra` first, so that it can never stand in for a real column. */
        if (strcmp(name, "extra") == 0)
            json_object_update(row, value);
        else if (json_is_null(value))
            json_object_del(row, name);
        else
            json_object_set_nocheck(row, name, value);
        json_decref(value);
    }
    return row;
}

json_t *sql_rows(struct db *db, const char *sql, const json_t *values, struct error *error)
{
    sqlite3_stmt *statement = sql_prepare(db, sql, error);
    if (!statement) return NULL;

    json_t *rows = json_array();
    bool ok = bind_record(statement, values) == SQLITE_OK || sql_fail(db, error);
    while (ok) {
        int code = sqlite3_step(statement);
        if (code == SQLITE_DONE) break;
        ok = code == SQLITE_ROW ? json_array_append_new(rows, read_row(db, statement, error)) == 0
                                : sql_fail(db, error);
    }
    sqlite3_reset(statement);
    if (ok) return rows;
    json_decref(rows);
    return NULL;
}

json_t *sql_row(struct db *db, const char *sql, const json_t *values, struct error *error)
{
    json_t *rows = sql_rows(db, sql, values, error);
    if (!rows) return NULL;
    json_t *row = json_array_size(rows) ? json_incref(json_array_get(rows, 0)) : json_null();
    json_decref(rows);
    return row;
}

bool sql_run(struct db *db, const char *sql, const json_t *values, struct error *error)
{
    json_t *rows = sql_rows(db, sql, values, error);
    bool ok = rows != NULL;
    json_decref(rows);
    return ok;
}

bool sql_script(struct db *db, const char *sql, struct error *error)
{
    return sqlite3_exec(db->handle, sql, NULL, NULL, NULL) == SQLITE_OK || sql_fail(db, error);
}

bool sql_begin(struct db *db, enum db_access access, struct error *error)
{
    if (access == DB_READ) return sql_run(db, "BEGIN", NULL, error);
    if (db->unwritable.status != STATUS_OK) {
        *error = db->unwritable;
        return false;
    }
    /* Taking the write lock first lets writers queue; upgrading a read lock would fail at once. */
    return sql_run(db, "BEGIN IMMEDIATE", NULL, error);
}

bool sql_end(struct db *db, bool ok, struct error *error)
{
    if (ok && sql_run(db, "COMMIT", NULL, error)) return true;
    /* SQLite may have rolled back already; either way the first error is the one to report. */
    sqlite3_exec(db->handle, "ROLLBACK", NULL, NULL, NULL);
    return false;
}

json_t *sql_end_read(struct db *db, json_t *answer, struct error *error)
{
    if (sql_end(db, answer != NULL, error)) return answer;
    json_decref(answer);
    return NULL;
}
