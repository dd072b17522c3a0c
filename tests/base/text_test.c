#include "base/random.h"
#include "base/text.h"
#include "tests/support/test.h"

#include <stdlib.h>
#include <string.h>

TEST(finds_the_nearest_name)
{
    json_t *names = text_words(" copy fill  triad transpose f32 f64 ");
    assert_int_equal(json_array_size(names), 6);
    assert_string_equal(text_nearest("traid", names), "triad");
    assert_string_equal(text_nearest("COPY", names), "copy");
    assert_string_equal(text_nearest("transp", names), "transpose");
    assert_string_equal(text_nearest("fp64", names), "f64");
    assert_null(text_nearest("zebra", names));
    assert_null(text_nearest("", names));

    char *vast = text_format("%100000s", "copy");
    assert_null(text_nearest(vast, names));
    free(vast);
    json_decref(names);
}

TEST(rejects_with_the_nearest_name_or_all)
{
    json_t *names = text_words("copy fill");
    struct error error;
    text_reject("kernel", "cpoy", names, &error);
    assert_int_equal(error.status, STATUS_USAGE);
    assert_string_equal(error.text, "unknown kernel 'cpoy'; did you mean 'copy'?");
    text_reject("kernel", "zebra", names, &error);
    assert_string_equal(error.text, "unknown kernel 'zebra'; choose from copy, fill");
    json_decref(names);
}

TEST(keeps_text_and_drops_controls)
{
    static const char bytes[] = "é\t€\n😀 \x1b[2J \0 \xc2\x9b \xff \xed\xa0\x80 \xe2\x82";
    json_t *text = text_from_bytes(bytes, sizeof bytes - 1);
    assert_string_equal(json_string_value(text), "é\t€\n😀 ?[2J ? ?? ? ??? ??");
    json_decref(text);
}

TEST(makes_valid_text_of_any_bytes)
{
    struct random random = {.seed = 1};
    for (int round = 0; round < 5000; round++) {
        uint64_t bytes = random_next(&random);
        json_t *text = text_from_bytes((const char *)&bytes, sizeof bytes);
        json_t *checked = json_string(json_string_value(text));
        assert_int_equal(json_string_length(checked), sizeof bytes);
        assert_null(strpbrk(json_string_value(text), "\x1b\r\x7f\a"));
        json_decref(checked);
        json_decref(text);
    }
}

TEST(makes_slugs)
{
    char name[] = " NVIDIA A100 (MIG 1g.5gb)";
    text_make_slug(name, ".");
    assert_string_equal(name, "nvidia-a100-mig-1g.5gb");
    text_make_slug(name, "");
    assert_string_equal(name, "nvidia-a100-mig-1g-5gb");
}

TEST(digests_are_xxh3_and_ignore_key_order)
{
    assert_string_equal(digest_bytes("", 0).hex, "99aa06d3014798d86001c324468d497f");
    json_t *values =
        json_pack("[{sisi} {sisi} {sisf}]", "a", 1, "b", 2, "b", 2, "a", 1, "a", 1, "b", 2.0);
    struct digest first = digest_json(json_array_get(values, 0));
    assert_string_equal(first.hex, digest_json(json_array_get(values, 1)).hex);
    assert_string_not_equal(first.hex, digest_json(json_array_get(values, 2)).hex);
    json_decref(values);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(finds_the_nearest_name),
        cmocka_unit_test(rejects_with_the_nearest_name_or_all),
        cmocka_unit_test(keeps_text_and_drops_controls),
        cmocka_unit_test(makes_valid_text_of_any_bytes),
        cmocka_unit_test(makes_slugs),
        cmocka_unit_test(digests_are_xxh3_and_ignore_key_order),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
