#include "tuner/results/roll.h"

#include "base/field.h"
#include "base/random.h"
#include "tests/support/test.h"

enum { SIDE = 60, PUTS = 5000 };

/* Every third point of a square. */
static struct space *create_space(void)
{
    json_t *values = json_array();
    for (int i = 0; i < SIDE; i++) json_array_append_new(values, json_integer(i));
    json_t *parameters = json_pack("[{ss sO} {ss so}]", "name", "y", "values", values, "name", "x",
                                   "values", values);
    uint64_t codes[SIDE * SIDE / 3];
    for (size_t i = 0; i < SIDE * SIDE / 3; i++) codes[i] = 3 * i;
    struct space *space = space_create(parameters, codes, SIDE * SIDE / 3);
    json_decref(parameters);
    return space;
}

static json_t *random_measurement(struct random *random)
{
    int x = (int)random_below(random, SIDE);
    int y = (int)random_below(random, SIDE);
    json_t *config = json_pack("{si si}", "y", y, "x", x);
    if (random_below(random, 4) == 0)
        return json_pack("{ss so sf so}", "status", "timeout", "message",
                         json_sprintf("\"é\"\n%d", x), "limit_s", 0.1 * y, "config", config);
    return json_pack("{ss sf so sb}", "status", "ok", "time_s", random_unit(random_next(random)),
                     "config", config, "cached", x % 2);
}

static void collect(const json_t *measurement, void *array)
{
    json_array_append_new(array, json_deep_copy(measurement));
}

TEST(gives_back_the_latest_of_what_was_reported_in_order)
{
    struct space *space = create_space();
    struct random random = {.seed = 1};
    struct roll roll;
    roll_open(&roll, space);
    json_t *reported = json_object();
    for (int i = 0; i < PUTS; i++) {
        json_t *measurement = random_measurement(&random);
        json_t *config = json_object_get(measurement, "config");
        char *key = field_dump(config);
        roll_put(&roll, measurement);
        json_t *restored = roll_measurement(&roll, roll_find(&roll, config));
        assert_true(json_equal(restored, measurement));
        if (i % 2) roll_report(&roll, config);
        if (i % 2 || json_object_get(reported, key)) json_object_set(reported, key, measurement);
        json_decref(restored);
        json_decref(measurement);
        free(key);
    }
    json_t *packed = roll_pack(&roll);
    roll_clear(&roll);
    space_destroy(space);

    json_t *unpacked = json_array();
    json_t *expected = field_values(reported);
    roll_unpack(packed, collect, unpacked);
    assert_true(json_array_size(expected) > PUTS / 4);
    assert_true(json_equal(unpacked, expected));
    json_decref(expected);
    json_decref(unpacked);
    json_decref(packed);
    json_decref(reported);
}

TEST(keeps_one_note_for_all_correct_measurements)
{
    struct space *space = create_space();
    struct roll roll;
    roll_open(&roll, space);
    for (size_t i = 0; i < space->count; i++) {
        json_t *measurement =
            json_pack("{ss sf so so}", "status", "ok", "time_s", 1.0 + (double)i, "identity",
                      json_sprintf("%zu", i / 2), "config", space_config(space, i));
        roll_put(&roll, measurement);
        json_decref(measurement);
    }
    assert_int_equal(json_object_size(roll.note_numbers), 1);
    assert_true(roll.marks[0].identity == roll.marks[1].identity);
    assert_true(roll.marks[1].identity != roll.marks[2].identity);
    roll_clear(&roll);
    space_destroy(space);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(gives_back_the_latest_of_what_was_reported_in_order),
        cmocka_unit_test(keeps_one_note_for_all_correct_measurements),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
