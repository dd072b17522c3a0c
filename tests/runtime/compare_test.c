#include "base/memory.h"
#include "base/random.h"
#include "runtime/cpu/compare.h"
#include "runtime/worker/fill.h"
#include "tests/support/test.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

static bool close_f32(float actual, float expected, double rtol, double atol)
{
    return element_close(ELEMENT_F32, &actual, &expected, 0, rtol, atol);
}

TEST(nan_and_infinity_never_pass_for_a_number)
{
    float poison;
    memset(&poison, 0xff, sizeof poison);
    assert_true(close_f32(1.00001F, 1, 1e-4, 0));
    assert_false(close_f32(1.001F, 1, 1e-4, 0));
    assert_false(close_f32(NAN, 1, 1e9, 1e9));
    assert_false(close_f32(1, NAN, 1e9, 1e9));
    assert_false(close_f32(1e30F, INFINITY, 1e9, 1e9));
    assert_false(close_f32(-INFINITY, INFINITY, 1, 1));
    assert_true(close_f32(INFINITY, INFINITY, 0, 0));
    assert_true(close_f32(-NAN, NAN, 0, 0));
    assert_false(close_f32(poison, NAN, 0, 0));
    assert_false(close_f32(NAN, poison, 0, 0));
}

TEST(every_half_survives_a_round_trip)
{
    for (unsigned bits = 0; bits <= UINT16_MAX; bits++) {
        uint16_t half = (uint16_t)bits;
        uint16_t again = 0;
        double value = element_get(ELEMENT_F16, &half, 0);
        element_set(ELEMENT_F16, &again, 0, value);
        if (!isnan(value)) assert_int_equal(again, half);
    }
    assert_true(element_get(ELEMENT_F16, &(uint16_t){0x3555}, 0) == 0.333251953125);
    uint16_t tie = 0;
    element_set(ELEMENT_F16, &tie, 0, 2049);
    assert_true(element_get(ELEMENT_F16, &tie, 0) == 2048);
}

TEST(the_first_fault_is_found_wherever_it_is_planted)
{
    static const double faults[] = {NAN, INFINITY, -INFINITY, 3};
    struct random random = {.seed = 1};
    struct error error;
    for (int round = 0; round < 600; round++) {
        enum element_type type = (enum element_type)(round % (ELEMENT_F64 + 1));
        size_t count = 1 + random_next(&random) % 5000;
        size_t size = element_size(type);
        char *expected = memory_new(count, size);
        char *block = memory_new(count + 1, size);
        char *actual = block + 1; /* misaligned */
        assert_true(fill_elements(expected, type, count, NULL, (uint64_t)round, &error));
        memcpy(actual, expected, count * size);
        for (size_t i = 0; type >= ELEMENT_F32 && i < count; i++)
            element_set(type, actual, i, element_get(type, expected, i) * (1 + 1e-6));
        struct check check = {CHECK_CLOSE, type, actual, expected, count, .rtol = 1e-5};
        assert_true(compare_on_host(&check) == CHECK_PASSED);

        size_t at = random_next(&random) % count;
        if (element_is_float(type))
            element_set(type, actual, at, faults[random_next(&random) % COUNT_OF(faults)]);
        else
            actual[at * size] ^= 1;
        assert_int_equal(compare_on_host(&check), at);
        free(block);
        free(expected);
    }
}

TEST(a_damaged_canary_is_found)
{
    unsigned char bytes[3000];
    memset(bytes, 7, sizeof bytes);
    struct check check = {CHECK_BYTE, .actual = bytes, .count = sizeof bytes, .byte = 7};
    assert_true(compare_on_host(&check) == CHECK_PASSED);
    bytes[2999] = 0;
    assert_int_equal(compare_on_host(&check), 2999);
    bytes[0] = 0;
    assert_int_equal(compare_on_host(&check), 0);
}

TEST(whole_fills_reach_both_ends_and_no_further)
{
    int32_t values[1000];
    int seen[5] = {0};
    struct error error;
    json_t *fill = json_pack("{si si}", "low", -2, "high", 2);
    assert_true(fill_elements(values, ELEMENT_I32, COUNT_OF(values), fill, 5, &error));
    for (size_t i = 0; i < COUNT_OF(values); i++) {
        assert_in_range(values[i] + 2, 0, 4);
        seen[values[i] + 2]++;
    }
    for (size_t i = 0; i < COUNT_OF(seen); i++) assert_in_range(seen[i], 150, 250);
    json_decref(fill);
}

TEST(a_digest_depends_on_every_byte_and_on_its_place)
{
    enum { PART = 1 << 16, BYTES = 3 * PART + 5 };
    char *bytes = memory_new(BYTES, 1);
    struct check check = {CHECK_DIGEST, .actual = bytes, .count = BYTES};
    const size_t places[] = {0, PART - 1, PART, 2 * (size_t)PART, BYTES - 1};
    uint64_t digests[COUNT_OF(places) + 1] = {compare_on_host(&check)};
    for (size_t i = 0; i < COUNT_OF(places); i++) {
        bytes[places[i]] = 1;
        digests[i + 1] = compare_on_host(&check);
        bytes[places[i]] = 0;
        for (size_t earlier = 0; earlier <= i; earlier++)
            assert_true(digests[earlier] != digests[i + 1]);
    }
    assert_true(compare_on_host(&check) == digests[0]);
    free(bytes);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_digest_depends_on_every_byte_and_on_its_place),
        cmocka_unit_test(nan_and_infinity_never_pass_for_a_number),
        cmocka_unit_test(every_half_survives_a_round_trip),
        cmocka_unit_test(the_first_fault_is_found_wherever_it_is_planted),
        cmocka_unit_test(a_damaged_canary_is_found),
        cmocka_unit_test(whole_fills_reach_both_ends_and_no_further),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
