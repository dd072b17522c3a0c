/* Lua's own global functions stand in for a module, so that the bridge is tested alone. */
#include "base/random.h"
#include "tests/support/test.h"
#include "tuner/script.h"

#include <string.h>

static struct error error;

static int start_lua(void **state)
{
    *state = script_create(&error);
    return *state ? 0 : -1;
}

static int stop_lua(void **state)
{
    script_destroy(*state);
    return 0;
}

static json_t *random_value(struct random *random, int depth)
{
    uint64_t bits = random_next(random);
    switch (random_next(random) % (depth < 4 ? 6 : 4)) {
    case 0:
        return json_integer((json_int_t)bits);
    case 1:
        return json_real(bits % 2 ? random_unit(bits) : (double)(bits % 100));
    case 2:
        return json_stringn("a\0é\0bc", bits % 2 ? 7 : bits % 3);
    case 3:
        return json_boolean(bits % 2);
    case 4: {
        json_t *array = json_array();
        for (; bits % 4; bits /= 4) json_array_append_new(array, random_value(random, depth + 1));
        return array;
    }
    default: {
        json_t *object = json_object();
        do {
            char key[] = {(char)('0' + bits % 64), '\0'};
            json_object_set_new(object, key, random_value(random, depth + 1));
        } while ((bits /= 64) % 3);
        return object;
    }
    }
}

TEST(values_come_back_unchanged)
{
    struct random random = {.seed = 7};
    for (int round = 0; round < 500; round++) {
        json_t *sent = json_pack("[o]", random_value(&random, 0));
        json_t *received = script_call_in(*state, "_G", "assert", json_incref(sent), &error);
        assert_true(json_equal(sent, received));
        json_decref(sent);
        json_decref(received);
    }
}

TEST(keys_come_back_sorted_and_without_functions)
{
    json_t *library = script_call_in(*state, "_G", "require", json_string("io"), &error);
    assert_int_equal(json_object_size(library), 3);
    assert_true(json_is_null(json_object_get(library, "stdin")));
    json_decref(library);

    json_t *sent = json_pack("{si si si sn}", "c", 1, "a", 2, "b", 3, "d");
    json_t *received = script_call_in(*state, "_G", "assert", sent, &error);
    char text[32] = "";
    json_dumpb(received, text, sizeof text, JSON_COMPACT);
    assert_string_equal(text, "{\"a\":2,\"b\":3,\"c\":1}");
    json_decref(received);
}

TEST(only_raw_bytes_need_not_be_text)
{
    json_t *latin = json_string_nocheck("caf\xe9");
    json_t *received = script_call_in(*state, "host", "raw_bytes", json_incref(latin), &error);
    assert_true(json_equal(received, latin));
    json_decref(received);

    assert_null(script_call_in(*state, "_G", "assert", json_incref(latin), &error));
    assert_string_equal(error.text, "a value is not UTF-8 text: 'caf\xe9'");
    assert_null(script_call_in(*state, "_G", "error", latin, &error));
    assert_string_equal(error.text, "caf\xe9");
}

TEST(errors_keep_their_status_and_message)
{
    assert_null(script_call_in(*state, "_G", "error", json_string("bad size"), &error));
    assert_int_equal(error.status, STATUS_USAGE);
    assert_string_equal(error.text, "bad size");

    json_t *fault = json_pack("{si ss}", "status", STATUS_FAILED, "message", "no match");
    assert_null(script_call_in(*state, "_G", "error", fault, &error));
    assert_int_equal(error.status, STATUS_FAILED);
    assert_string_equal(error.text, "no match");

    assert_null(script_call_in(*state, "_G", "absent", NULL, &error));
    assert_string_equal(error.text, "_G has no function 'absent'");
}

TEST(modules_come_from_the_program_alone)
{
    json_t *kind = script_call_in(*state, "lpeg", "type", json_integer(1), &error);
    assert_true(json_is_null(kind));
    assert_null(script_call_in(*state, "tests.support.system", "scratch", NULL, &error));
    assert_non_null(strstr(error.text, "no embedded file 'tests/support/system.lua'"));
    assert_null(script_call_in(*state, "generator", "absent", NULL, &error));
    assert_string_equal(error.text, "generator has no function 'absent'");
}

TEST(refuses_a_runaway_allocation)
{
    assert_null(script_call_in(*state, "io", "read", json_integer(3LL << 29), &error));
    assert_string_equal(error.text, "not enough memory");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(values_come_back_unchanged),
        cmocka_unit_test(keys_come_back_sorted_and_without_functions),
        cmocka_unit_test(only_raw_bytes_need_not_be_text),
        cmocka_unit_test(errors_keep_their_status_and_message),
        cmocka_unit_test(modules_come_from_the_program_alone),
        cmocka_unit_test(refuses_a_runaway_allocation),
    };
    return cmocka_run_group_tests(tests, start_lua, stop_lua);
}
