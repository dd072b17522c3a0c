#include "runtime/gpu/nvrtc.h"

#include "base/memory.h"
#include "base/text.h"
#include "runtime/gpu/cuda.h"
#include "runtime/gpu/entries.h"
#include "runtime/gpu/gpu.h"

#include <dlfcn.h>
#include <stdlib.h>
#include <string.h>

struct gpu_compiler nvrtc_compiler;
static struct {
    CUDA_COMPILER_ENTRIES(DECLARE_OWN)
} own;

#define BIND_COMPILER(name, cuda, hip, parameters) {#cuda, (void *)&nvrtc_compiler.name, false},

/* clang-format off */
static const struct library_entry compiler_entries[] = {
    GPU_COMPILER_ENTRIES(BIND_COMPILER)
    CUDA_COMPILER_ENTRIES(BIND_OWN)
};
/* clang-format on */

static const struct toolkit toolkit = {{"CUDA_HOME", "CUDA_PATH"}, "/usr/local/cuda"};

struct library nvrtc_library = {
    .title = "the CUDA compiler NVRTC",
    .files = {"libnvrtc.so.13", "libnvrtc.so.12", "libnvrtc.so.11.2"},
    .toolkit = &toolkit,
    .entries = compiler_entries,
    .entry_count = COUNT_OF(compiler_entries),
};

int nvrtc_version(void)
{
    int major = 0;
    int minor = 0;
    nvrtc_compiler.version(&major, &minor);
    return 1000 * major + 10 * minor;
}

/* The highest capability that NVRTC knows and that is not above `wanted`, or 0. */
static long known_capability(long wanted)
{
    int count = 0;
    if (own.nvrtcGetNumSupportedArchs(&count)) return 0;
    int *ascending = memory_new((size_t)count, sizeof *ascending);
    if (own.nvrtcGetSupportedArchs(ascending)) count = 0;
    long known = 0;
    for (int i = 0; i < count && ascending[i] <= wanted; i++) known = ascending[i];
    free(ascending);
    return known;
}

/* A device that NVRTC does not know gets PTX for an earlier one, which the driver compiles. It need
 * not be above all that NVRTC knows: 12.8 has sm_120 and lacks sm_103. */
static bool add_architecture(const struct unit *unit, json_t *options, struct error *error)
{
    long wanted = text_starts_with(unit->arch, "sm_") ? strtol(unit->arch + 3, NULL, 10) : 0;
    long known = known_capability(wanted);
    if (wanted > 0 && known == 0)
        return FAIL(error, STATUS_FAILED, "%s is too old for %s; set CUDA_HOME to an older toolkit",
                    unit->arch, nvrtc_library.path);
    json_array_append_new(options, known != wanted && !unit->assembly
                                       ? json_sprintf("--gpu-architecture=compute_%ld", known)
                                       : json_sprintf("--gpu-architecture=%s", unit->arch));
    return true;
}

/* NVRTC opens its second library by name, and early releases seek it only on the loader's path.
 * One that is already open is found. If this fails, compiling says what is missing. */
static void open_builtins(void)
{
    static void *builtins;
    if (builtins) return;
    const char *own_path = nvrtc_library.path;
    char *path =
        text_format("%.*s/libnvrtc-builtins.so.%d.%d", (int)(strrchr(own_path, '/') - own_path),
                    own_path, nvrtc_version() / 1000, nvrtc_version() % 1000 / 10);
    builtins = dlopen(path, RTLD_LAZY | RTLD_LOCAL);
    free(path);
}

bool nvrtc_add_options(const struct unit *unit, json_t *options, struct error *error)
{
    open_builtins();
    if (!gpu_has_flag(unit, "-arch", "--gpu-architecture") &&
        !add_architecture(unit, options, error))
        return false;
    /* A source may hold plain functions, such as its reference. */
    if (!gpu_has_flag(unit, "-default-device", "--device-as-default-execution-space"))
        json_array_append_new(options, json_string("-default-device"));
    /* NVRTC's own cache starts the driver in every compiler process, and hone has a cache. */
    if (nvrtc_version() >= 12090 && !gpu_has_flag(unit, "-no-cache", "--no-cache"))
        json_array_append_new(options, json_string("--no-cache"));
    for (size_t i = 0; i < json_array_size(unit->flags); i++) {
        json_t *flag = json_array_get(unit->flags, i);
        /* NVRTC always optimises so, and refuses to be told. */
        if (strcmp(json_string_value(flag), "-O3") != 0) json_array_append(options, flag);
    }
    return true;
}

const char *nvrtc_quick_option(void)
{
    return nvrtc_version() >= 12040 ? "-minimal" : NULL;
}

bool nvrtc_take_image(void *program, const struct unit *unit, struct compiled *out,
                      struct error *error)
{
    if (!unit->assembly)
        out->image =
            gpu_read_output(program, nvrtc_compiler.image_size, nvrtc_compiler.image, &out->size);
    if (!out->image)
        out->image = gpu_read_output(program, own.nvrtcGetPTXSize, own.nvrtcGetPTX, &out->size);
    if (!out->image) return FAIL(error, STATUS_FAILED, "NVRTC made no code with these flags");
    if (unit->assembly) out->size = strlen(out->image);
    return true;
}
