#include "base/field.h"
#include "base/order.h"
#include "tests/support/test.h"

#include <stdlib.h>

TEST(reads_missing_fields_as_empty)
{
    assert_string_equal(field_text(NULL, "a"), "");
    assert_int_equal(field_integer(NULL, "a"), 0);
    assert_true(field_number(NULL, "a") == 0);
    assert_false(field_flag(NULL, "a"));
    assert_false(field_is(NULL, "a", "b"));
}

TEST(reads_numbers_of_either_kind)
{
    json_t *record =
        json_pack("{sI sf sf}", "big", (json_int_t)INT64_MAX, "real", 4096.0, "vast", 1e30);
    assert_int_equal(field_integer(record, "big"), INT64_MAX);
    assert_int_equal(field_integer(record, "real"), 4096);
    assert_int_equal(field_integer(record, "vast"), 0);
    assert_true(field_number(record, "big") == 0x1p63);
    json_decref(record);
}

TEST(dumps_with_sorted_keys)
{
    json_t *record = json_pack("{s[sf] si}", "z", "é", 0.1, "a", 1);
    char *text = field_dump(record);
    assert_string_equal(text, "{\"a\":1,\"z\":[\"é\",0.10000000000000001]}");
    free(text);
    json_decref(record);
}

static int by_number(const json_t *left, const json_t *right)
{
    return ORDER_OF(json_number_value(left), json_number_value(right));
}

TEST(sorts_a_list_and_leaves_the_array_alone)
{
    json_t *array = json_pack("[ifi]", 3, 0.5, 2);
    json_t **sorted = field_sorted(array, by_number);
    for (size_t i = 0; i < 3; i++) assert_ptr_equal(sorted[i], json_array_get(array, (i + 1) % 3));
    free(sorted);
    json_decref(array);
}

TEST(finds_only_whole_texts)
{
    json_t *array = json_pack("[is]", 1, "cuda");
    assert_true(field_holds_text(array, "cuda"));
    assert_false(field_holds_text(array, "cud"));
    assert_false(field_holds_text(array, "1"));
    assert_false(field_holds_text(NULL, ""));
    json_decref(array);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(reads_missing_fields_as_empty),
        cmocka_unit_test(reads_numbers_of_either_kind),
        cmocka_unit_test(dumps_with_sorted_keys),
        cmocka_unit_test(sorts_a_list_and_leaves_the_array_alone),
        cmocka_unit_test(finds_only_whole_texts),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
