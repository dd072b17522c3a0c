#include "db/analysis.h"
#include "db/upkeep.h"
#include "tests/db/records.h"

static const char gcc_13[] = "{'device': {'toolchain': 'gcc 13'}}";

TEST(results_come_in_order_of_content_and_threads_and_cache_keep_them_apart)
{
    struct db *db = new_db();
    store_winner(db, study_with(1000, "{'threads': 2}"), 5, 1);
    store_winner(db, study_with(1000, "{}"), 4, 1);
    store_winner(db, study_with(1000, "{'cache': 'cold'}"), 3, 1);
    store_winner(db, study_with(200, "{}"), 2, 1);
    store_winner(db, study_with(5000, "{'kernel': 'add'}"), 1, 1);
    assert_json(winning_unrolls(find(db, (struct query){0})), parse("[1, 2, 3, 4, 5]"));
    assert_json(winning_unrolls(find(db, (struct query){.threads = 2})), parse("[5]"));
    assert_json(winning_unrolls(find(db, (struct query){.cache = "cold"})), parse("[3]"));
    assert_json(winning_unrolls(find(db, (struct query){.problem = parse("{'n': [200, 5000]}")})),
                parse("[1, 2]"));
}

TEST(the_nearest_size_is_marked_and_never_of_another_type)
{
    struct db *db = new_db();
    store_winner(db, study_with(100, "{}"), 1, 1);
    store_winner(db, study_with(10000, "{}"), 2, 1);
    store_winner(db, study_with(2000, "{'problem': {'type': 'f64'}}"), 3, 1);
    assert_int_equal(json_array_size(find(db, (struct query){.problem = parse("{'offset': [0]}")})),
                     3);
    struct query query = {.problem = parse("{'n': [100, 2000], 'type': ['f32']}")};
    assert_json(winning_unrolls(find(db, query)), parse("[1]"));
    query.parts = QUERY_NEAREST;
    assert_json(winning_unrolls(find(db, query)), parse("[1, 2]"));
    assert_json(column(find(db, query), "nearest_to"), parse("[null, {'n': 2000, 'type': 'f32'}]"));
}

TEST(results_share_equal_configs_and_subjects_come_without_an_outcome)
{
    struct db *db = new_db();
    store_winner(db, study_with(1, "{}"), 4, 1);
    store_winner(db, study_with(2, "{}"), 4, 1);
    json_t *configs = column(column(find(db, (struct query){0}), "best"), "config");
    assert_true(json_is_object(json_array_get(configs, 0)));
    assert_ptr_equal(json_array_get(configs, 0), json_array_get(configs, 1));
    json_t *subjects = find(db, (struct query){.parts = QUERY_SUBJECTS});
    assert_json(column(subjects, "kernel"), parse("['triad', 'triad']"));
    assert_json(column(subjects, "best"), parse("[null, null]"));
}

TEST(an_upgrade_makes_results_stale_and_can_be_compared)
{
    struct db *db = new_db();
    store_winner(db, study_with(1, "{}"), 1, 4);
    store_winner(db, study_with(2, "{}"), 2, 1);
    store_winner(db, study_with(1, gcc_13), 3, 2);
    json_t *results = find(db, (struct query){0});
    assert_json(winning_unrolls(results), parse("[3, 2]"));
    assert_json(column(results, "stale"), parse("[null, ['toolchain']]"));

    results = find(db, (struct query){.parts = QUERY_SUPERSEDED});
    assert_json(column(results, "superseded"), parse("[null, true, null]"));
    json_t *changes = keep(analysis_changes(results, "gcc 12"));
    assert_json(column(changes, "speedup"), parse("[2.0]"));
    assert_json(column(changes, "changed"), parse("[['toolchain']]"));
    assert_json(keep(analysis_changes(results, "clang")), parse("[]"));
}

TEST(what_is_installed_decides_what_is_current)
{
    struct db *db = new_db();
    store_winner(db, study_with(1, "{}"), 1, 1);
    store_winner(db, study_with(1, gcc_13), 2, 1);
    struct query query = {.machines = parse("[{'machine': 'm', 'toolchain': 'gcc 12'}]")};
    assert_json(winning_unrolls(find(db, query)), parse("[1]"));

    query = (struct query){.machines = parse("[{'machine': 'm', 'driver': 'new'}]"),
                           .builtin_sources = parse("{'triad': 's2'}")};
    assert_json(column(find(db, query), "stale"), parse("[['driver', 'source']]"));

    store_winner(db, study_with(1, "{'spec': 'triad.lua', 'source': 'mine'}"), 3, 1);
    assert_json(column(find(db, query), "stale"), parse("[['driver']]"));
}

TEST(going_back_to_an_old_source_makes_it_current_again)
{
    struct db *db = new_db();
    store_winner(db, study_with(1, "{}"), 1, 1);
    store_winner(db, study_with(1, "{'source': 's2'}"), 2, 1);
    struct db *reader = open_again(db_path(db), DB_READ);
    MUST(db_store(reader, study_with(1, "{'source': 's2'}"), NULL, NULL, &error));
    MUST(db_store(db, study_with(1, "{}"), NULL, NULL, &error));
    assert_json(winning_unrolls(find(db, (struct query){0})), parse("[1]"));
}

TEST(pruning_removes_only_what_meets_every_condition)
{
    struct db *db = new_db();
    store_winner(db, study_with(1, "{}"), 1, 1);
    store_winner(db, study_with(1, "{'machine': 'old'}"), 2, 1);
    tamper(db, "UPDATE study SET at_us = 5 WHERE machine = 'old'");
    store_winner(db, study_with(1, gcc_13), 3, 1);
    struct query everything = {.parts = QUERY_SUPERSEDED};

    keep(db_prune(db, &(struct prune){.stale = true, .older_than_s = 3600}, &error));
    assert_json(keep(db_prune(db, &(struct prune){.stale = true, .dry_run = true}, &error)),
                parse("{'studies': 1, 'measurements': 1}"));
    assert_json(winning_unrolls(find(db, everything)), parse("[3, 1, 2]"));
    keep(db_prune(db, &(struct prune){.stale = true}, &error));
    assert_json(winning_unrolls(find(db, everything)), parse("[3, 2]"));
    keep(db_prune(db, &(struct prune){.older_than_s = 3600}, &error));
    assert_json(winning_unrolls(find(db, everything)), parse("[3]"));
    assert_json(keep(db_check(db, &error)), parse("[]"));
}

/* Variant i has u=i and takes times[i], or fails where that is 0. */
static void store_times(struct db *db, const char *changes, const char *times)
{
    json_t *measurements = keep(json_array());
    const json_t *times_s = parse(times);
    for (size_t i = 0; i < json_array_size(times_s); i++) {
        double time_s = json_number_value(json_array_get(times_s, i));
        json_array_append_new(measurements,
                              json_pack("{s{si sb} ss sf}", "config", "u", (int)i, "wide", i >= 2,
                                        "status", time_s > 0 ? "ok" : "wrong", "time_s", time_s));
    }
    MUST(db_store(db, study_with(1, changes), measurements, NULL, &error));
}

TEST(a_value_is_worth_the_best_that_can_be_had_with_it)
{
    struct db *db = new_db();
    store_times(db, "{}", "[6, 3, 0, 1]");
    json_t *effects = keep(analysis_effects(find(db, (struct query){.parts = QUERY_VARIANTS})));
    assert_json(column(effects, "value"), parse("[0, 1, 2, 3, true, false]"));
    assert_json(column(effects, "slowdown"), parse("[6.0, 3.0, null, 1.0, 1.0, 3.0]"));
    assert_json(column(effects, "failed"), parse("[0, 0, 1, 0, 1, 0]"));
}

TEST(the_robust_choice_loses_least_and_fails_nowhere)
{
    struct db *db = new_db();
    store_times(db, "{'machine': 'a'}", "[1, 9, 2, 1, 1]");
    store_times(db, "{'machine': 'b'}", "[90, 10, 15, 0]");
    json_t *robust = keep(analysis_robust(find(db, (struct query){.parts = QUERY_VARIANTS})));
    assert_json(column(column(robust, "config"), "u"), parse("[2]"));
    assert_json(column(robust, "worst_slowdown"), parse("[2.0]"));
    assert_json(column(robust, "worst_machine"), parse("['a']"));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        DB_TEST(results_come_in_order_of_content_and_threads_and_cache_keep_them_apart),
        DB_TEST(the_nearest_size_is_marked_and_never_of_another_type),
        DB_TEST(results_share_equal_configs_and_subjects_come_without_an_outcome),
        DB_TEST(an_upgrade_makes_results_stale_and_can_be_compared),
        DB_TEST(what_is_installed_decides_what_is_current),
        DB_TEST(going_back_to_an_old_source_makes_it_current_again),
        DB_TEST(pruning_removes_only_what_meets_every_condition),
        DB_TEST(a_value_is_worth_the_best_that_can_be_had_with_it),
        DB_TEST(the_robust_choice_loses_least_and_fails_nowhere),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
