/* Compiles a unit with NVRTC or hipRTC. Needs no driver and no device. */
#include "runtime/gpu/gpu.h"

#include "base/memory.h"
#include "base/text.h"

#include <malloc.h>
#include <stdlib.h>
#include <string.h>

static bool open_compiler(const struct gpu_vendor *vendor, struct error *error)
{
    /* A compile frees all that it allocates. Handing that back to the system, to fault it in again
     * for the next, costs a fifth of the time for a small kernel. */
    mallopt(M_MMAP_THRESHOLD, 32 << 20);
    mallopt(M_TRIM_THRESHOLD, 128 << 20);
    mallopt(M_TOP_PAD, 16 << 20);
    return library_open(vendor->compiler_library, error);
}

void gpu_warm_compiler(const struct gpu_vendor *vendor)
{
    struct error reported_by_compile;
    open_compiler(vendor, &reported_by_compile);
}

char *gpu_read_output(void *program, int (*get_size)(void *, size_t *), int (*get)(void *, char *),
                      size_t *size)
{
    if (get_size(program, size) != GPU_SUCCESS || *size == 0) return NULL;
    char *bytes = memory_new(*size + 1, 1);
    if (get(program, bytes) == GPU_SUCCESS) return bytes;
    free(bytes);
    return NULL;
}

/* The strings of an array, borrowed, in a list for the caller to free. */
static const char **list_of(const json_t *strings)
{
    const char **list = (const char **)memory_new(json_array_size(strings), sizeof *list);
    for (size_t i = 0; i < json_array_size(strings); i++)
        list[i] = json_string_value(json_array_get(strings, i));
    return list;
}

/* Both compilers take the address of a kernel or variable as its name expression. */
static json_t *name_expressions(const json_t *names)
{
    json_t *expressions = json_array();
    for (size_t i = 0; i < json_array_size(names); i++) {
        const char *name = json_string_value(json_array_get(names, i));
        json_array_append_new(expressions, json_sprintf("%s%s", *name == '&' ? "" : "&", name));
    }
    return expressions;
}

static json_t *linked_names(const struct gpu_compiler *compiler, void *program,
                            const json_t *expressions)
{
    json_t *names = json_array();
    for (size_t i = 0; i < json_array_size(expressions); i++) {
        const char *expression = json_string_value(json_array_get(expressions, i));
        const char *linked = NULL;
        /* hipRTC 5 lowers no name that has C linkage. */
        if (compiler->linked_name(program, expression, &linked) != GPU_SUCCESS || !linked ||
            !*linked)
            linked = expression + 1;
        json_array_append_new(names, json_string(linked));
    }
    return names;
}

static enum outcome compile_with(const struct gpu_vendor *vendor, const struct unit *unit,
                                 const json_t *options, struct compiled *out, struct error *error)
{
    const struct gpu_compiler *compiler = vendor->compiler;
    json_t *expressions = name_expressions(unit->names);
    const char **option_list = list_of(options);
    void *program = NULL;
    int result = compiler->create(&program, unit->source, "variant", 0, NULL, NULL);
    for (size_t i = 0; i < json_array_size(expressions) && !result; i++)
        result = compiler->add_name(program, json_string_value(json_array_get(expressions, i)));
    if (!result) result = compiler->compile(program, (int)json_array_size(options), option_list);

    bool machine = result == GPU_COMPILER_OUT_OF_MEMORY || result == GPU_COMPILER_LACKS_BUILTINS;
    enum outcome outcome = machine ? OUTCOME_MACHINE : OUTCOME_REFUSED;
    if (result) {
        size_t size = 0;
        char *log =
            program ? gpu_read_output(program, compiler->log_size, compiler->log, &size) : NULL;
        if (log && *log)
            error_set(error, STATUS_FAILED, "%s", log);
        else
            error_set(error, STATUS_FAILED, "%s failed with code %d",
                      vendor->compiler_library->title, result);
        free(log);
    } else if (vendor->take_image(program, unit, out, error)) {
        out->linked_names = linked_names(compiler, program, expressions);
        outcome = OUTCOME_OK;
    }
    if (program) compiler->destroy(&program);
    free((void *)option_list);
    json_decref(expressions);
    return outcome;
}

static void add_include_folders(const struct gpu_vendor *vendor, json_t *options)
{
    char *folder = library_include_folder(vendor->compiler_library, vendor->toolkit_header);
    if (!folder) return;
    json_array_append_new(options, json_sprintf("-I%s", folder));
    /* From CUDA 13, <cuda/std/…> and CUB are a level down. */
    json_array_append_new(options, json_sprintf("-I%s/cccl", folder));
    free(folder);
}

static bool sets_option(const char *flag, const char *name)
{
    size_t length = strcspn(flag, "= ");
    return length == strlen(name) && strncmp(flag, name, length) == 0;
}

bool gpu_has_flag(const struct unit *unit, const char *short_name, const char *long_name)
{
    for (size_t i = 0; i < json_array_size(unit->flags); i++) {
        const char *flag = json_string_value(json_array_get(unit->flags, i));
        if (sets_option(flag, short_name) || sets_option(flag, long_name)) return true;
    }
    return false;
}

enum outcome gpu_compile(const struct gpu_vendor *vendor, const struct unit *unit,
                         struct compiled *out, struct error *error)
{
    *out = (struct compiled){0};
    if (!open_compiler(vendor, error)) return OUTCOME_MACHINE;
    json_t *options = json_array();
    /* The log is read only on failure, where warnings would crowd out the error. */
    if (!gpu_has_flag(unit, "-w", "--disable-warnings"))
        json_array_append_new(options, json_string("-w"));
    /* Older releases of both compilers have an older default. */
    if (!gpu_has_flag(unit, "-std", "--std"))
        json_array_append_new(options, json_string("-std=c++17"));
    enum outcome outcome = OUTCOME_REFUSED;
    if (vendor->add_options(unit, options, error)) {
        add_include_folders(vendor, options);
        const char *quick = vendor->quick_option ? vendor->quick_option() : NULL;
        if (quick) {
            json_array_insert_new(options, 0, json_string(quick));
            outcome = compile_with(vendor, unit, options, out, error);
            json_array_remove(options, 0);
        }
        if (outcome == OUTCOME_REFUSED) outcome = compile_with(vendor, unit, options, out, error);
    }
    json_decref(options);
    return outcome;
}
