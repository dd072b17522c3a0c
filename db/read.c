#include "db/read.h"

#include "base/field.h"

json_t *read_measurements(struct db *db, const json_t *study, struct error *error)
{
    return sql_rows(db,
                    "SELECT extra, config.json AS config, status, time_s, samples_s, limit_s,"
                    "  message, merged "
                    "FROM measurement JOIN config ON config.id = measurement.config "
                    "WHERE study = (SELECT id FROM study WHERE key = :key) "
                    "ORDER BY at_us, config.json",
                    study, error);
}

static json_t *read_finalists(struct db *db, const json_t *verdict, bool artifacts,
                              struct error *error)
{
    json_t *values =
        json_pack("{sI sb}", "id", field_integer(verdict, "id"), "artifacts", artifacts);
    json_t *finalists =
        sql_rows(db,
                 "SELECT extra, config.json AS config, time_s, ifnull(low_s, time_s) AS low_s,"
                 "  ifnull(high_s, time_s) AS high_s, threads, baseline, tied, guest,"
                 "  document.json AS artifact "
                 "FROM finalist JOIN config ON config.id = finalist.config "
                 "LEFT JOIN document ON :artifacts AND document.id = finalist.artifact "
                 "WHERE verdict = :id ORDER BY place",
                 values, error);
    json_decref(values);

    size_t i;
    json_t *finalist;
    json_array_foreach (finalists, i, finalist) {
        json_object_set_new(
            finalist, "interval_s",
            json_pack("[ff]", field_number(finalist, "low_s"), field_number(finalist, "high_s")));
        json_object_del(finalist, "low_s");
        json_object_del(finalist, "high_s");
    }
    return finalists;
}

json_t *read_verdict(struct db *db, const json_t *study, bool artifacts, struct error *error)
{
    json_t *verdict = sql_row(db,
                              "SELECT extra, id, scope, merged FROM verdict "
                              "WHERE study = (SELECT id FROM study WHERE key = :key)"
                              "  AND scope = ifnull(:scope, scope) "
                              "ORDER BY at_us DESC, digest DESC LIMIT 1",
                              study, error);
    if (!json_is_object(verdict)) return verdict;
    if (json_object_set_new(verdict, "finalists", read_finalists(db, verdict, artifacts, error))) {
        json_decref(verdict);
        return NULL;
    }
    json_object_del(verdict, "id");
    return verdict;
}

json_t *db_measurements(struct db *db, const char *key, struct error *error)
{
    json_t *study = json_pack("{ss}", "key", key);
    json_t *measurements = read_measurements(db, study, error);
    json_decref(study);
    return measurements;
}

json_t *db_parameters(struct db *db, const char *key, struct error *error)
{
    json_t *study = json_pack("{ss}", "key", key);
    json_t *rows = sql_rows(db,
                            "SELECT DISTINCT member.key AS name FROM measurement "
                            "JOIN config ON config.id = measurement.config "
                            "JOIN json_each(config.json) AS member "
                            "WHERE study = (SELECT id FROM study WHERE study.key = :key)",
                            study, error);
    json_t *names = rows ? json_object() : NULL;
    for (size_t i = 0; i < json_array_size(rows); i++)
        json_object_set_new(names, field_text(json_array_get(rows, i), "name"), json_true());
    json_decref(rows);
    json_decref(study);
    return names;
}

json_t *db_verdict(struct db *db, const char *key, const char *scope, struct error *error)
{
    if (!sql_begin(db, DB_READ, error)) return NULL;
    json_t *study = json_pack("{ss ss*}", "key", key, "scope", scope);
    json_t *verdict = read_verdict(db, study, false, error);
    json_decref(study);
    return sql_end_read(db, verdict, error);
}
