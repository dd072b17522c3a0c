/* The real NVRTC and hipRTC, where they are installed. No device is needed. */
#include "base/memory.h"
#include "runtime/backend.h"
#include "tests/support/test.h"

#include <elf.h>
#include <stdlib.h>
#include <string.h>

static const struct {
    const struct backend *backend;
    const char *arch;
} nvrtc = {&backend_cuda, "sm_80"}, hiprtc = {&backend_hip, "gfx90a"};

static const char template_source[] =
    "static_assert(__cplusplus == 201703L, \"the default dialect\");\n"
    "namespace filter {\n"
    "__constant__ float weights[4];\n"
    "template <int INDEX, class T> __global__ void pick(T *out) { *out = weights[INDEX]; }\n"
    "}\n"
    "extern \"C\" __global__ void plain(int *out) { *out = VALUE; }\n";

static struct compiled compiled;
static struct error error;

/* The vendors' compilers keep memory for the life of the process. */
const char *__lsan_default_suppressions(void);
const char *__lsan_default_suppressions(void)
{
    return "leak:libnvrtc\nleak:libamd\nleak:libhiprtc\nleak:libLLVM\nleak:libclang\n";
}

static int forget_compiled(void **state)
{
    (void)state;
    free(compiled.image);
    json_decref(compiled.linked_names);
    compiled = (struct compiled){0};
    return 0;
}

/* `names` and `flags` are JSON arrays, as text. Skips the test if the compiler is missing. */
static enum outcome compile(const struct backend *backend, struct unit unit, const char *names,
                            const char *flags)
{
    forget_compiled(NULL);
    json_t *name_list = json_loads(names, 0, NULL);
    json_t *flag_list = json_loads(flags, 0, NULL);
    unit.names = name_list;
    unit.flags = flag_list;
    enum outcome outcome = backend->compile(&unit, &compiled, &error);
    json_decref(name_list);
    json_decref(flag_list);
    if (outcome == OUTCOME_MACHINE && strstr(error.text, "is missing")) skip();
    return outcome;
}

static enum outcome compile_cuda(const char *source, const char *flags)
{
    return compile(nvrtc.backend, (struct unit){source, nvrtc.arch, NULL, NULL, false}, "[]",
                   flags);
}

static void check_names(const struct backend *backend, const char *arch)
{
    static const char *const linked[] = {"_ZN6filter4pickILi2EfEEvPT0_", "_ZN6filter7weightsE",
                                         "plain"};
    assert_int_equal(compile(backend, (struct unit){.source = template_source, .arch = arch},
                             "[\"filter::pick<2, float>\", \"filter::weights\", \"plain\"]",
                             "[\"-O3\", \"-DVALUE=1\"]"),
                     OUTCOME_OK);
    assert_memory_equal(compiled.image, ELFMAG, SELFMAG);
    for (size_t i = 0; i < COUNT_OF(linked); i++)
        assert_string_equal(json_string_value(json_array_get(compiled.linked_names, i)), linked[i]);
}

TEST(nvrtc_gives_machine_code_and_linked_names)
{
    check_names(nvrtc.backend, nvrtc.arch);
}

TEST(hiprtc_gives_machine_code_and_linked_names)
{
    check_names(hiprtc.backend, hiprtc.arch);
}

static void check_support(const struct backend *backend, const char *arch, const char *wide_load)
{
    struct unit unit = {.source = backend->support_source(), .arch = arch, .assembly = true};
    assert_int_equal(compile(backend, unit, "[]", "[]"), OUTCOME_OK);
    assert_int_equal(strlen(compiled.image), compiled.size);
    assert_non_null(strstr(compiled.image, "hone_sweep"));
    assert_non_null(strstr(compiled.image, wide_load));
}

TEST(nvrtc_compiles_the_support_kernels_with_wide_loads)
{
    check_support(nvrtc.backend, nvrtc.arch, ".v2.");
}

TEST(hiprtc_compiles_the_support_kernels_with_wide_loads)
{
    check_support(hiprtc.backend, hiprtc.arch, "_load_dwordx4");
}

TEST(nvrtc_compiles_what_its_minimal_mode_leaves_out)
{
    assert_int_equal(compile_cuda("__global__ void fetch(float *out, cudaTextureObject_t texture)"
                                  "{ *out = tex1Dfetch<float>(texture, 0); }",
                                  "[]"),
                     OUTCOME_OK);
}

TEST(nvrtc_finds_the_toolkits_headers)
{
    assert_int_equal(
        compile_cuda("#include <cuda_fp16.h>\n__global__ void one(__half *out) { *out = 1.0f; }",
                     "[]"),
        OUTCOME_OK);
}

TEST(nvrtc_gives_ptx_for_a_device_that_it_does_not_know)
{
    struct unit unit = {.source = "__global__ void nothing() {}", .arch = "sm_990"};
    assert_int_equal(compile(nvrtc.backend, unit, "[]", "[]"), OUTCOME_OK);
    assert_non_null(strstr(compiled.image, ".entry"));
    unit.arch = "sm_81";
    assert_int_equal(compile(nvrtc.backend, unit, "[]", "[]"), OUTCOME_OK);
    assert_non_null(strstr(compiled.image, ".target sm_80"));
}

TEST(a_device_that_nvrtc_has_dropped_is_a_message)
{
    struct unit unit = {.source = "", .arch = "sm_30"};
    assert_int_equal(compile(nvrtc.backend, unit, "[]", "[]"), OUTCOME_REFUSED);
    assert_non_null(strstr(error.text, "sm_30 is too old"));
}

TEST(a_flag_replaces_the_option_that_hone_would_give)
{
    assert_int_equal(
        compile_cuda("static_assert(__CUDA_ARCH__ == 860 && __cplusplus == 201402L, \"flags\");",
                     "[\"-arch=sm_86\", \"--std=c++14\", \"-w\", \"-default-device\"]"),
        OUTCOME_OK);
    assert_int_equal(compile_cuda(template_source, "[\"-DVALUE=1\", \"-I/lib-std\"]"), OUTCOME_OK);
}

TEST(nvrtc_refuses_with_its_log)
{
    assert_int_equal(compile_cuda(template_source, "[]"), OUTCOME_REFUSED);
    assert_non_null(strstr(error.text, "VALUE"));
    assert_int_equal(compile_cuda("", "[\"--no-such-flag\"]"), OUTCOME_REFUSED);
    assert_non_null(strstr(error.text, "no-such-flag"));
}

TEST(hiprtc_refuses_with_its_log)
{
    struct unit unit = {.source = template_source, .arch = hiprtc.arch};
    assert_int_equal(compile(hiprtc.backend, unit, "[]", "[]"), OUTCOME_REFUSED);
    assert_non_null(strstr(error.text, "VALUE"));
}

TEST(an_architecture_that_hiprtc_does_not_know_is_a_message)
{
    struct unit unit = {.source = "", .arch = "gfx999"};
    assert_int_equal(compile(hiprtc.backend, unit, "[]", "[]"), OUTCOME_REFUSED);
    assert_non_null(strstr(error.text, "cannot compile for 'gfx999'"));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(nvrtc_gives_machine_code_and_linked_names),
        cmocka_unit_test(nvrtc_compiles_the_support_kernels_with_wide_loads),
        cmocka_unit_test(nvrtc_compiles_what_its_minimal_mode_leaves_out),
        cmocka_unit_test(nvrtc_finds_the_toolkits_headers),
        cmocka_unit_test(nvrtc_gives_ptx_for_a_device_that_it_does_not_know),
        cmocka_unit_test(a_device_that_nvrtc_has_dropped_is_a_message),
        cmocka_unit_test(a_flag_replaces_the_option_that_hone_would_give),
        cmocka_unit_test(nvrtc_refuses_with_its_log),
        cmocka_unit_test(an_architecture_that_hiprtc_does_not_know_is_a_message),
        cmocka_unit_test(hiprtc_gives_machine_code_and_linked_names),
        cmocka_unit_test(hiprtc_compiles_the_support_kernels_with_wide_loads),
        cmocka_unit_test(hiprtc_refuses_with_its_log),
    };
    return cmocka_run_group_tests(tests, NULL, forget_compiled);
}
