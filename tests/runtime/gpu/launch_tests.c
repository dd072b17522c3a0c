/* Facts, memory, launches and timing on the device. */
#include "tests/runtime/gpu/device_tests.h"

#include "base/field.h"
#include "base/memory.h"
#include "tests/runtime/gpu/rig.h"
#include "tests/support/test.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static const char source[] =
    "namespace filter {\n"
    "__constant__ int weights[2];\n"
    "template <int INDEX> __global__ void add(int *total) { *total += weights[INDEX]; }\n"
    "}\n"
    "__global__ void use_shared(int *out, unsigned last) {\n"
    "    extern __shared__ int tile[];\n"
    "    ((volatile int *)tile)[last] = 5;\n"
    "    *out = ((volatile int *)tile)[last];\n"
    "}\n"
    "__global__ void churn(unsigned *out, unsigned turns) {\n"
    "    unsigned value = *out;\n"
    "    for (unsigned i = 0; i < turns; i++) value = value * value + i;\n"
    "    *out = value;\n"
    "}\n"
    "__global__ void fetch(int *out, const int *in) { *out = *in; }\n"
    "__global__ void count_after_wait(int *total) {\n"
    "#if __CUDA_ARCH__ >= 900\n"
    "    asm volatile(\"griddepcontrol.wait;\" ::: \"memory\");\n"
    "#endif\n"
    "    *total += 1;\n"
    "}\n";

enum { ADD, WEIGHTS, USE_SHARED, CHURN, FETCH, COUNT_AFTER_WAIT };

static struct rig_module loaded;
static char *counter;

static int load_kernels(void **state)
{
    (void)state;
    loaded =
        rig_load(source, "[\"filter::add<1>\", \"filter::weights\", \"use_shared\", \"churn\", "
                         "\"fetch\", \"count_after_wait\"]");
    static const int weights[] = {100, 3};
    char *staged = rig_buffer(weights, sizeof weights);
    size_t bytes = 0;
    rig_reset((struct reset){rig_find(loaded, WEIGHTS, &bytes), staged, sizeof weights, 0});
    rig_release(staged, sizeof weights);
    counter = rig_buffer(NULL, sizeof(int));
    return bytes != sizeof weights;
}

static int unload_kernels(void **state)
{
    (void)state;
    rig_unload(loaded);
    rig_release(counter, sizeof(int));
    return 0;
}

static int read_int(const void *address)
{
    int value = 0;
    rig_must(rig.backend->download(rig.device, &value, address, sizeof value, &rig.error));
    return value;
}

static struct step add_three_to(void *total, uint64_t *word)
{
    rig_reset((struct reset){total, NULL, sizeof(int), 0});
    *word = (uintptr_t)total;
    return rig_step(rig_find(loaded, ADD, NULL), 1, 1, word, 1);
}

TEST(the_device_is_described)
{
    static const char *const counts[] = {
        "memory_bytes",     "sms",     "wave", "max_block", "max_threads_per_sm",
        "max_shared_bytes", "clock_hz"};
    for (size_t i = 0; i < sizeof counts / sizeof *counts; i++)
        assert_true(field_number(rig.facts, counts[i]) > 0);
    const char *machine = field_text(rig.facts, "machine");
    assert_int_equal(strspn(machine, "abcdefghijklmnopqrstuvwxyz0123456789-"), strlen(machine));
    bool marked = strncmp(machine, "emulated-", 9) == 0 || strncmp(machine, "forwarded-", 10) == 0;
    assert_int_equal(field_flag(rig.facts, "emulated"), marked);
    assert_null(strchr(field_text(rig.facts, "arch"), ':'));
    const json_t *libraries = json_object_get(rig.facts, "libraries");
    assert_int_equal(json_array_size(libraries), 2);
    assert_int_equal(access(json_string_value(json_array_get(libraries, 1)), R_OK), 0);
}

static void count_in(const char *memory)
{
    void *total = rig.backend->allocate(rig.device, memory, sizeof(int), &rig.error);
    if (!total && strstr(rig.error.text, "second GPU")) skip();
    assert_non_null(total);
    assert_int_equal((uintptr_t)total % 256, 0);
    uint64_t word = 0;
    rig_must(rig_run(add_three_to(total, &word)));
    assert_int_equal(read_int(total), 3);
    rig.backend->release(rig.device, memory, total, sizeof(int));
}

TEST(a_template_reads_constant_memory_and_writes_device_or_pinned_memory)
{
    count_in("");
    count_in("pinned");
}

TEST(a_kernel_writes_peer_memory)
{
    count_in("peer");
    count_in("peer"); /* now access is already enabled */
}

TEST(too_much_memory_is_refused_without_harm)
{
    size_t bytes = 2 * (size_t)field_integer(rig.facts, "memory_bytes");
    assert_null(rig.backend->allocate(rig.device, "", bytes, &rig.error));
    assert_non_null(strstr(rig.error.text, "cannot allocate"));
    count_in("");
}

TEST(a_launch_gets_all_the_shared_memory_and_no_more)
{
    unsigned most = (unsigned)field_integer(rig.facts, "max_shared_bytes");
    uint64_t words[] = {(uintptr_t)counter, most / sizeof(int) - 1};
    struct step step = rig_step(rig_find(loaded, USE_SHARED, NULL), 1, 1, words, 2);
    step.shared_bytes = most + 1024;
    assert_int_equal(rig_run(step), OUTCOME_REFUSED);
    step.shared_bytes = most;
    rig_must(rig_run(step));
    assert_int_equal(read_int(counter), 5);
}

TEST(cuda_refuses_a_launch_with_too_few_arguments)
{
    /* Drivers tell from CUDA 12.4. */
    if (rig.backend != &backend_cuda || strverscmp(field_text(rig.facts, "driver"), "550") < 0 ||
        getenv("NV_SANITIZER_INJECTION_PORT_BASE"))
        skip();
    uint64_t word = (uintptr_t)counter;
    assert_int_equal(rig_run(rig_step(rig_find(loaded, CHURN, NULL), 1, 1, &word, 1)),
                     OUTCOME_REFUSED);
    assert_non_null(strstr(rig.error.text, "takes more"));
}

TEST(a_launch_refused_while_timing_leaves_the_stream_running)
{
    uint64_t word = 0;
    struct step step = add_three_to(counter, &word);
    step.block[0] = 4096;
    double seconds = 0;
    struct call call = {.steps = &step, .step_count = 1};
    assert_int_equal(rig.backend->time(rig.device, &call, 3, &seconds, &rig.error),
                     OUTCOME_REFUSED);
    assert_non_null(strstr(rig.error.text, "4096x1x1 threads"));
    count_in("");
}

TEST(timing_makes_every_call_even_beyond_a_full_queue)
{
    uint64_t word = 0;
    assert_true(rig_time_s(add_three_to(counter, &word), 3000) > 0);
    assert_int_equal(read_int(counter), 3 * 3000);
}

TEST(early_launches_keep_their_order)
{
    uint64_t word = (uintptr_t)counter;
    rig_reset((struct reset){counter, NULL, sizeof(int), 0});
    struct step step = rig_step(rig_find(loaded, COUNT_AFTER_WAIT, NULL), 1, 1, &word, 1);
    step.gap = GAP_OVERLAPPED;
    assert_true(rig_time_s(step, 1000) > 0);
    assert_int_equal(read_int(counter), 1000);
}

static double least_churn_s(unsigned turns, size_t repeats)
{
    uint64_t words[] = {(uintptr_t)counter, turns};
    double least_s = INFINITY;
    for (int i = 0; i < 9; i++)
        least_s = fmin(
            least_s, rig_time_s(rig_step(rig_find(loaded, CHURN, NULL), 1, 1, words, 2), repeats));
    return least_s;
}

TEST(a_time_is_that_of_one_call)
{
    double once_s = least_churn_s(50000, 1);
    assert_in_range(100 * least_churn_s(50000, 10) / once_s, 30, 300);
    assert_in_range(least_churn_s(500000, 1) / once_s, 3, 30);
}

TEST(library_calls_are_steps_in_order)
{
    char *spare = rig_buffer(NULL, sizeof(int));
    const struct step steps[] = {
        {.kind = STEP_SET, .library = {spare, NULL, sizeof(int), 1}},
        {.kind = STEP_COPY, .library = {counter, spare, sizeof(int), 0}},
    };
    rig_must(
        rig.backend->run(rig.device, &(struct call){.steps = steps, .step_count = 2}, &rig.error));
    assert_int_equal(read_int(counter), 0x01010101);
    rig_release(spare, sizeof(int));
}

enum { GUARDED_BYTES = 512 };

static char *allocate_guarded(size_t bytes)
{
    return rig.backend->allocate(rig.device, MEMORY_GUARDED, bytes, &rig.error);
}

TEST(guarded_memory_runs_out_without_harm_and_is_used_again)
{
    char *buffers[256] = {allocate_guarded(GUARDED_BYTES)};
    if (rig.backend != &backend_cuda) skip();
    assert_null(allocate_guarded((size_t)1 << 30));
    size_t count = 1;
    while (count < COUNT_OF(buffers) && (buffers[count] = allocate_guarded(GUARDED_BYTES))) count++;
    assert_in_range(count, 2, COUNT_OF(buffers) - 1);
    for (size_t i = 0; i < count; i++)
        rig_reset((struct reset){buffers[i], NULL, GUARDED_BYTES, (unsigned char)i});
    for (size_t i = 0; i < count; i++) {
        assert_int_equal(read_int(buffers[i]), i * 0x01010101);
        rig.backend->release(rig.device, MEMORY_GUARDED, buffers[i], GUARDED_BYTES);
    }
    count_in("");
}

/* This spoils the context, so no test can follow it. */
TEST(a_read_past_guarded_memory_faults)
{
    if (rig.backend != &backend_cuda || getenv("NV_SANITIZER_INJECTION_PORT_BASE")) skip();
    char *buffer = allocate_guarded(GUARDED_BYTES);
    assert_non_null(buffer);
    rig_reset((struct reset){buffer, NULL, GUARDED_BYTES, 1});
    uint64_t words[] = {(uintptr_t)counter, (uintptr_t)buffer + GUARDED_BYTES - sizeof(int)};
    struct step step = rig_step(rig_find(loaded, FETCH, NULL), 1, 1, words, 2);
    rig_must(rig_run(step));
    assert_int_equal(read_int(counter), 0x01010101);

    words[1] += sizeof(int);
    double seconds = 0;
    struct call call = {.steps = &step, .step_count = 1};
    assert_int_equal(rig.backend->time(rig.device, &call, 1, &seconds, &rig.error),
                     OUTCOME_CRASHED);
    assert_non_null(strstr(rig.error.text, "illegal memory access"));
}

int launch_tests(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_device_is_described),
        cmocka_unit_test(a_template_reads_constant_memory_and_writes_device_or_pinned_memory),
        cmocka_unit_test(a_kernel_writes_peer_memory),
        cmocka_unit_test(too_much_memory_is_refused_without_harm),
        cmocka_unit_test(a_launch_gets_all_the_shared_memory_and_no_more),
        cmocka_unit_test(cuda_refuses_a_launch_with_too_few_arguments),
        cmocka_unit_test(a_launch_refused_while_timing_leaves_the_stream_running),
        cmocka_unit_test(timing_makes_every_call_even_beyond_a_full_queue),
        cmocka_unit_test(early_launches_keep_their_order),
        cmocka_unit_test(a_time_is_that_of_one_call),
        cmocka_unit_test(library_calls_are_steps_in_order),
        cmocka_unit_test(guarded_memory_runs_out_without_harm_and_is_used_again),
        cmocka_unit_test(a_read_past_guarded_memory_faults),
    };
    return cmocka_run_group_tests_name("launches", tests, load_kernels, unload_kernels);
}
