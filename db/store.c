/* Writing what was measured here. It always replaces a merged row of the same identity, and is
 * dated after all else of its kernel and machine, so that it stands even when clocks disagree. */
#include "db/store.h"

#include "base/field.h"
#include "base/text.h"
#include "db/schema.h"

#include <stdlib.h>
#include <string.h>
#include <time.h>

struct writer {
    struct db *db;
    struct error *error;
    int64_t study_id;
    int64_t next_us;
};

/* Runs a statement and drops `values`. */
static bool write_row(struct writer *writer, const char *sql, json_t *values)
{
    bool ok = sql_run(writer->db, sql, values, writer->error);
    json_decref(values);
    return ok;
}

/* The column `number` of a query's first row, or 0. */
static bool read_number(struct writer *writer, const char *sql, const json_t *values,
                        int64_t *number)
{
    json_t *row = sql_row(writer->db, sql, values, writer->error);
    bool ok = row != NULL;
    *number = field_integer(row, "number");
    json_decref(row);
    return ok;
}

/* Stores record[key] as a document, and leaves its digest there. The text is compared too, since
 * a stranger can forge a digest. */
static bool put_document(struct writer *writer, json_t *record, const char *key)
{
    const json_t *value = json_object_get(record, key);
    char *text = field_dump(value ? value : json_null());
    struct digest digest = digest_bytes(text, strlen(text));
    json_t *values = json_pack("{ss so}", "digest", digest.hex, "json", json_string_nocheck(text));
    free(text);
    json_object_set_new(record, key, json_string(digest.hex));
    return write_row(writer,
                     "INSERT INTO document (digest, json) VALUES (:digest, :json) "
                     "ON CONFLICT (digest) DO UPDATE SET json = :json WHERE json <> :json",
                     values);
}

static bool put_config(struct writer *writer, const json_t *record)
{
    return sql_run(writer->db,
                   "INSERT INTO config (json) VALUES (:config) ON CONFLICT (json) DO NOTHING",
                   record, writer->error);
}

static bool start_clock(struct writer *writer, const json_t *study)
{
    int64_t newest_us = 0;
    if (!read_number(writer,
                     "SELECT max(at_us) AS number FROM study "
                     "WHERE machine = :machine AND kernel = :kernel",
                     study, &newest_us))
        return false;
    struct timespec now;
    clock_gettime(CLOCK_REALTIME, &now);
    int64_t now_us = (int64_t)now.tv_sec * 1000000 + now.tv_nsec / 1000;
    writer->next_us = now_us > newest_us ? now_us : newest_us + 1;
    return true;
}

static bool put_study(struct writer *writer, const json_t *study, int64_t at_us)
{
    static const char sql[] =
        "INSERT INTO study (key, kernel, machine, problem, threads, cache, backend, toolchain,"
        "  driver, source, at_us, merged, imported, bytes_read, bytes_written, bytes_index, flops,"
        "  baseline, checked_against, device, definition, extra) "
        "VALUES (:key, :kernel, :machine, :problem, ifnull(:threads, 0), ifnull(:cache, 'hot'),"
        "  :backend, :toolchain, :driver, ifnull(:source, ''), :at_us, 0, ifnull(:imported, 0),"
        "  :bytes_read, :bytes_written, :bytes_index, :flops, :baseline, :checked_against,"
        "  (SELECT id FROM document WHERE digest = :device),"
        "  (SELECT id FROM document WHERE digest = :definition), :extra) " STORE_REPLACE_STUDY;

    json_t *values = json_copy((json_t *)study);
    const json_t *device = json_object_get(study, "device");
    json_object_update_new(values,
                           json_pack("{ss ss ss sI}", "backend", field_text(device, "backend"),
                                     "toolchain", field_text(device, "toolchain"), "driver",
                                     field_text(device, "driver"), "at_us", at_us));
    /* Lua hands over an empty table as an array. */
    if (!json_is_object(json_object_get(study, "problem")))
        json_object_set_new(values, "problem", json_object());
    bool ok = put_document(writer, values, "device") &&
              put_document(writer, values, "definition") &&
              sql_run(writer->db, sql, values, writer->error) &&
              read_number(writer, "SELECT id AS number FROM study WHERE key = :key", study,
                          &writer->study_id);
    json_decref(values);
    return ok;
}

/* A copy of a record, placed in the study and dated. */
static json_t *stamped(struct writer *writer, const json_t *record)
{
    json_t *values = json_copy((json_t *)record);
    json_object_set_new(values, "study", json_integer(writer->study_id));
    json_object_set_new(values, "at_us", json_integer(writer->next_us++));
    json_object_del(values, "merged");
    json_object_del(values, "cached");
    return values;
}

/* A variant that is right only some of the time may have won before it was caught. */
static bool void_its_verdicts(struct writer *writer, const json_t *measurement)
{
    if (!field_is(measurement, "status", "wrong") && !field_is(measurement, "status", "crashed"))
        return true;
    json_t *values = json_pack("{sI sO}", "study", (json_int_t)writer->study_id, "config",
                               json_object_get(measurement, "config"));
    json_t *voided =
        sql_rows(writer->db,
                 "SELECT verdict.id FROM verdict JOIN finalist ON finalist.verdict = verdict.id "
                 "JOIN config ON config.id = finalist.config "
                 "WHERE study = :study AND config.json = :config",
                 values, writer->error);
    bool ok = voided != NULL;
    for (size_t i = 0; ok && i < json_array_size(voided); i++) {
        const json_t *verdict = json_array_get(voided, i);
        ok = sql_run(writer->db, "DELETE FROM finalist WHERE verdict = :id", verdict,
                     writer->error) &&
             sql_run(writer->db, "DELETE FROM verdict WHERE id = :id", verdict, writer->error);
    }
    json_decref(voided);
    json_decref(values);
    return ok;
}

static bool put_measurement(struct writer *writer, const json_t *measurement)
{
    return put_config(writer, measurement) && void_its_verdicts(writer, measurement) &&
           write_row(writer,
                     "REPLACE INTO measurement (study, config, at_us, merged, status, time_s,"
                     "  limit_s, message, samples_s, extra) "
                     "VALUES (:study, (SELECT id FROM config WHERE json = :config), :at_us, 0,"
                     "  :status, :time_s, :limit_s, :message, :samples_s, :extra)",
                     stamped(writer, measurement));
}

static bool put_finalist(struct writer *writer, int64_t verdict_id, size_t place,
                         const json_t *finalist)
{
    static const char sql[] =
        "INSERT INTO finalist (verdict, place, config, time_s, low_s, high_s, threads, baseline,"
        "  tied, guest, artifact, extra) "
        "VALUES (:verdict, :place, (SELECT id FROM config WHERE json = :config), :time_s, :low_s,"
        "  :high_s, :threads, ifnull(:baseline, 0), ifnull(:tied, 0), ifnull(:guest, 0),"
        "  (SELECT id FROM document WHERE digest = :artifact), :extra)";

    const json_t *interval = json_object_get(finalist, "interval_s");
    json_t *values = json_copy((json_t *)finalist);
    json_object_del(values, "interval_s");
    json_object_update_new(values,
                           json_pack("{sI sI sO* sO*}", "verdict", verdict_id, "place",
                                     (json_int_t)place, "low_s", json_array_get(interval, 0),
                                     "high_s", json_array_get(interval, 1)));
    const json_t *artifact = json_object_get(finalist, "artifact");
    bool exportable = artifact && !json_is_false(artifact) && !json_is_null(artifact);
    bool ok = (!exportable || put_document(writer, values, "artifact")) &&
              put_config(writer, finalist) && sql_run(writer->db, sql, values, writer->error);
    json_decref(values);
    return ok;
}

static bool put_verdict(struct writer *writer, const json_t *verdict)
{
    json_t *values = stamped(writer, verdict);
    json_object_del(values, "finalists");
    json_object_set_new(values, "digest", json_string(digest_json(verdict).hex));
    bool ok = write_row(writer,
                        "INSERT INTO verdict (study, at_us, digest, merged, scope, extra) "
                        "VALUES (:study, :at_us, :digest, 0, ifnull(:scope, ''), :extra)",
                        values);

    int64_t verdict_id = sqlite3_last_insert_rowid(writer->db->handle);
    const json_t *finalists = json_object_get(verdict, "finalists");
    for (size_t i = 0; ok && i < json_array_size(finalists); i++)
        ok = put_finalist(writer, verdict_id, i + 1, json_array_get(finalists, i));
    return ok;
}

bool store_records(struct db *db, const json_t *study, const json_t *measurements,
                   const json_t *verdict, struct error *error)
{
    struct writer writer = {.db = db, .error = error};
    size_t count = json_array_size(measurements);
    bool ok =
        start_clock(&writer, study) && put_study(&writer, study, writer.next_us + (int64_t)count);
    for (size_t i = 0; ok && i < count; i++)
        ok = put_measurement(&writer, json_array_get(measurements, i));
    return ok && (!json_is_object(verdict) || put_verdict(&writer, verdict));
}

/* Whether the study is stored, but another compiler, driver or source was tuned after it. */
static bool is_superseded(struct db *db, const json_t *study, int64_t *superseded,
                          struct error *error)
{
    struct writer writer = {.db = db, .error = error};
    return read_number(&writer,
                       "SELECT count(*) AS number FROM study WHERE key = :key AND EXISTS ("
                       "  SELECT 1 FROM study AS later WHERE later.machine = study.machine"
                       "    AND later.kernel = study.kernel AND later.at_us > study.at_us"
                       "    AND ((later.toolchain, later.driver, later.source) <>"
                       "         (study.toolchain, study.driver, study.source)"
                       "      OR (later.problem, later.threads, later.cache) ="
                       "         (study.problem, study.threads, study.cache)))",
                       study, superseded);
}

bool db_store(struct db *db, const json_t *study, const json_t *measurements, const json_t *verdict,
              struct error *error)
{
    if (json_array_size(measurements) == 0 && !json_is_object(verdict)) {
        int64_t superseded = 0;
        if (!is_superseded(db, study, &superseded, error)) return false;
        if (!superseded) return true;
    }
    bool stored = schema_begin_write(db, error) &&
                  sql_end(db, store_records(db, study, measurements, verdict, error), error);
    /* A long run would fill the page cache with rows that it never reads. */
    sqlite3_db_release_memory(db->handle);
    return stored;
}
