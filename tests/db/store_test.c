#include "base/random.h"
#include "db/result.h"
#include "db/upkeep.h"
#include "tests/db/records.h"

#include <signal.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/wait.h>

static const char verdict_text[] =
    "{'scope': 'one', 'pad': {'bytes': 64, 'gain': 1.5}, 'finalists': ["
    "{'config': {'u': 8}, 'time_s': 1.0, 'interval_s': [0.5, 1.5], 'threads': 2, 'guest': true},"
    "{'config': {'u': 4}, 'time_s': 2.0, 'interval_s': [1.0, 3.0], 'tied': true, 'note': [1]},"
    "{'config': {'u': 2}, 'time_s': 2.5, 'interval_s': [1.0, 3.0], 'tied': true},"
    "{'config': {'u': 1}, 'time_s': 4.0, 'interval_s': [4.0, 4.0], 'baseline': true}]}";

TEST(records_come_back_as_they_went_in)
{
    struct db *db = new_db();
    json_t *study = study_with(1, "{}");
    json_t *measurements =
        parse("[{'config': {'u': 4, 'isa': 'avx'}, 'status': 'ok', 'time_s': 0.1, 'why': 'raced',"
              "  'samples_s': [0.1, 0.30000000000000004]},"
              " {'config': {'u': 1}, 'status': 'timeout', 'limit_s': 2.0, 'message': 'x); --'}]");
    MUST(db_store(db, study, measurements, parse(verdict_text), &error));

    const char *key = field_text(study, "key");
    db = open_again(db_path(db), DB_READ);
    assert_json(keep(db_measurements(db, key, &error)), measurements);
    assert_json(keep(db_verdict(db, key, "one", &error)), parse(verdict_text));
    assert_json(keep(db_verdict(db, key, NULL, &error)), parse(verdict_text));
    assert_json(keep(db_verdict(db, key, "other", &error)), json_null());
    assert_json(keep(db_measurements(db, "unknown", &error)), parse("[]"));
    assert_json(keep(db_check(db, &error)), parse("[]"));
}

TEST(a_new_measurement_replaces_the_old_even_if_that_is_dated_later)
{
    struct db *db = new_db();
    json_t *study = study_with(1, "{}");
    store_winner(db, study, 2, 3);
    tamper(db, "UPDATE study SET at_us = at_us * 2; UPDATE verdict SET at_us = at_us * 2");
    store_winner(db, study, 2, 5);
    json_t *results = find(db, (struct query){.parts = QUERY_VARIANTS});
    assert_json(column(column(results, "best"), "time_s"), parse("[5.0]"));
    assert_json(column(json_array_get(column(results, "variants"), 0), "time_s"), parse("[5.0]"));
}

TEST(a_result_reports_ties_guests_and_the_baseline)
{
    json_t *study = study_with(1, "{}");
    json_t *result = keep(result_build(study, parse(verdict_text), NULL, false));
    assert_json(json_object_get(result, "best"),
                parse("{'config': {'u': 4}, 'time_s': 2.0, 'interval_s': [1.0, 3.0],"
                      "'ties': [{'u': 2}]}"));
    assert_true(field_number(result, "speedup") == 2);
    assert_true(field_number(json_object_get(result, "pad"), "gain") == 1.5);

    result = keep(result_build(study, parse(verdict_text), NULL, true));
    assert_true(field_number(result, "speedup") == 4);
}

TEST(the_winner_is_the_verdict_s_and_without_one_is_provisional)
{
    json_t *study = study_with(1, "{}");
    json_t *measurements = parse("[{'config': {'u': 1}, 'status': 'wrong', 'time_s': 0.1},"
                                 " {'config': {'u': 2}, 'status': 'ok', 'time_s': 0.5}]");
    json_t *result = keep(result_build(study, NULL, measurements, true));
    assert_json(json_object_get(result, "best"),
                parse("{'config': {'u': 2}, 'time_s': 0.5, 'interval_s': [0.5, 0.5],"
                      "'provisional': true}"));
    result = keep(result_build(study, parse("{'finalists': []}"), measurements, true));
    assert_json(json_object_get(result, "best"), json_null());
}

TEST(a_file_deleted_while_in_use_is_not_called_read_only)
{
    struct db *db = new_db();
    assert_int_equal(remove(db_path(db)), 0);
    assert_false(db_store(db, study_with(1, "{}"), parse("[]"), parse(verdict_text), &error));
    assert_non_null(strstr(error.text, "deleted while in use"));
}

TEST(a_failed_store_leaves_nothing)
{
    struct db *db = new_db();
    json_t *second_lacks_status =
        parse("[{'config': {'u': 1}, 'status': 'wrong'}, {'config': {}}]");
    assert_false(db_store(db, study_with(1, "{}"), second_lacks_status, NULL, &error));
    assert_int_equal(field_integer(keep(db_totals(db, &error)), "studies"), 0);
}

TEST(a_file_that_cannot_grow_fails_the_write_and_keeps_what_it_had)
{
    struct db *db = new_db();
    store_winner(db, study_with(1, "{}"), 2, 3);
    struct rlimit limit;
    getrlimit(RLIMIT_FSIZE, &limit);
    signal(SIGXFSZ, SIG_IGN);
    setrlimit(RLIMIT_FSIZE, &(struct rlimit){8192, limit.rlim_max});
    struct db *unborn = new_db();
    json_t *measurements = parse("[{'config': {}, 'status': 'wrong'}]");
    bool stored = db_store(db, study_with(2, "{}"), measurements, NULL, &error) ||
                  db_store(unborn, study_with(2, "{}"), measurements, NULL, &error);
    setrlimit(RLIMIT_FSIZE, &limit);

    assert_false(stored);
    assert_non_null(strstr(error.text, db_path(unborn)));
    assert_json(find(unborn, (struct query){0}), parse("[]"));
    assert_json(winning_unrolls(find(db, (struct query){0})), parse("[2]"));
    assert_json(keep(db_check(db, &error)), parse("[]"));
}

/* Stores one study after another, and writes a byte to `told` for each. */
static void store_until_killed(const char *path, int first_n, int told)
{
    struct db *db = open_again(path, DB_WRITE);
    for (int n = first_n;; n++) {
        store_winner(db, study_with(n, "{}"), n, 1);
        if (write(told, "", 1) != 1) _exit(1);
    }
}

/* A tuner spends little of its time committing; this writer does nothing else. */
TEST(a_writer_killed_in_a_commit_loses_nothing_that_it_had_stored)
{
    const char *path = db_path(new_db());
    int64_t stored = 0;
    for (uint64_t round = 0; round < 40; round++) {
        int ends[2];
        assert_int_equal(pipe(ends), 0);
        pid_t child = fork();
        assert_true(child >= 0);
        if (child == 0) store_until_killed(path, (int)stored, ends[1]);
        close(ends[1]);
        char byte;
        stored += read(ends[0], &byte, 1);
        usleep((useconds_t)(random_at(1, round) % 3000));
        kill(child, SIGKILL);
        waitpid(child, NULL, 0);
        while (read(ends[0], &byte, 1) == 1) stored++;
        close(ends[0]);

        struct db *db = db_open(path, DB_READ, &error);
        MUST(db);
        assert_json(keep(db_check(db, &error)), parse("[]"));
        json_t *totals = keep(db_totals(db, &error));
        db_close(db);
        assert_in_range(field_integer(totals, "verdicts"), stored, stored + 1);
        stored = field_integer(totals, "verdicts");
        assert_int_equal(field_integer(totals, "measurements"), stored);
    }
    assert_true(stored >= 40);
    store_winner(made.dbs[0], study_with(0, "{}"), 1, 1);
}

TEST(a_database_that_another_release_upgrades_meanwhile_is_not_written)
{
    struct db *db = new_db();
    tamper(db, "PRAGMA user_version = 999");
    assert_false(db_store(db, study_with(1, "{}"), NULL, parse(verdict_text), &error));
    assert_non_null(strstr(error.text, "newer release"));
}

TEST(priors_come_most_alike_first)
{
    struct db *db = new_db();
    json_t *study = study_with(1024, "{}");
    store_winner(db, study, 1, 1);
    store_winner(db, study_with(2048, "{}"), 2, 1);
    store_winner(db, study_with(1 << 30, "{}"), 3, 1);
    store_winner(db, study_with(1024, "{'machine': 'other'}"), 4, 1);
    store_winner(db, study_with(1024, "{'kernel': 'dot'}"), 5, 1);
    store_winner(db, study_with(1024, "{'device': {'backend': 'cuda'}}"), 6, 1);
    json_t *priors = keep(db_priors(db, study, 9, &error));
    assert_json(column(column(priors, "winner"), "unroll"), parse("[2, 4, 3]"));
    assert_int_equal(json_array_size(keep(db_priors(db, study, 1, &error))), 1);
}

TEST(imported_records_are_priors_but_have_no_code)
{
    struct db *db = new_db();
    keep(db_import(db,
                   parse("[{'kernel': 'triad', 'device': 'A100', 'problem_size': [8, 9],"
                         "'measurements': [{'config': {'u': 1}, 'status': 'ok', 'time_s': 1.0}]}]"),
                   &error));
    json_t *priors = keep(db_priors(db, study_with(1, "{}"), 9, &error));
    assert_json(column(priors, "measurements"),
                parse("[[{'config': {'u': 1}, 'status': 'ok', 'time_s': 1.0}]]"));
    assert_json(column(find(db, (struct query){0}), "machine"), parse("['imported/A100']"));
    assert_json(find(db, (struct query){.parts = QUERY_CODE}), parse("[]"));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        DB_TEST(records_come_back_as_they_went_in),
        DB_TEST(a_new_measurement_replaces_the_old_even_if_that_is_dated_later),
        DB_TEST(a_result_reports_ties_guests_and_the_baseline),
        DB_TEST(the_winner_is_the_verdict_s_and_without_one_is_provisional),
        DB_TEST(a_file_deleted_while_in_use_is_not_called_read_only),
        DB_TEST(a_failed_store_leaves_nothing),
        DB_TEST(a_file_that_cannot_grow_fails_the_write_and_keeps_what_it_had),
        DB_TEST(a_writer_killed_in_a_commit_loses_nothing_that_it_had_stored),
        DB_TEST(a_database_that_another_release_upgrades_meanwhile_is_not_written),
        DB_TEST(priors_come_most_alike_first),
        DB_TEST(imported_records_are_priors_but_have_no_code),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
