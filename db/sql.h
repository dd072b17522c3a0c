/* The database's own way into SQLite: statements take and give JSON records. Private to db/.
 *
 * A parameter `:name` is bound to the record's key of that name (NULL if absent; arrays and objects
 * as JSON text), and `:extra` to an object of the keys that no other parameter took. A row comes
 * back as an object keyed by column name: NULLs and false BOOLEANs are left out, JSON_TEXT columns
 * are decoded, and the keys in a column `extra` join the others. */
#ifndef HONE_DB_SQL_H
#define HONE_DB_SQL_H

#include "db/db.h"

#include <sqlite3.h>

#if SQLITE_VERSION_NUMBER < 3031000
#error "hone needs SQLite 3.31 or later"
#endif

/* What to do about a corrupt file. */
#define SQL_REMEDY                                                                                 \
    "Restore a backup, or move the file aside and save what is left with `hone db merge "          \
    "--salvage FILE`"

struct prepared {
    const char *sql;
    sqlite3_stmt *statement;
};

struct db {
    sqlite3 *handle;
    char *path;
    struct prepared *prepared;
    size_t prepared_count;
    json_t *decoded;         /* if set, rows share equal configs and documents, kept here by text */
    struct error unwritable; /* why `handle` is only a private copy of the file, if it is */
};

/* A new database in memory. */
struct db *db_open_empty(struct error *error);

/* An existing file of the current format, which may have been cut short. Only for reading. */
struct db *db_open_damaged(const char *path, struct error *error);

/* Describes SQLite's last failure, with what to do about it. Returns false. */
bool sql_fail(const struct db *db, struct error *error);

/* The statement for `sql`, which must be a constant: it is kept by address until sql_forget. */
sqlite3_stmt *sql_prepare(struct db *db, const char *sql, struct error *error);
void sql_forget(struct db *db);

/* An array of the rows, or NULL. `values` may be NULL. */
json_t *sql_rows(struct db *db, const char *sql, const json_t *values, struct error *error);

/* The first row, JSON null if there is none, or NULL. */
json_t *sql_row(struct db *db, const char *sql, const json_t *values, struct error *error);
bool sql_run(struct db *db, const char *sql, const json_t *values, struct error *error);

/* Any number of statements, with no parameters. */
bool sql_script(struct db *db, const char *sql, struct error *error);

/* A transaction, which sql_end commits if `ok` and otherwise rolls back. */
bool sql_begin(struct db *db, enum db_access access, struct error *error);
bool sql_end(struct db *db, bool ok, struct error *error);

/* Ends a transaction that read `answer` (NULL if it failed), and passes the answer on. */
json_t *sql_end_read(struct db *db, json_t *answer, struct error *error);

#endif
