/* The emulator as NVRTC and hipRTC: builds the source with the host's C++ compiler, after
 * kernel.hpp, which lies beside this library. A program's kernels and variables can be found only
 * if they were given as name expressions; each keeps its expression as its name. With none given,
 * its kernels with C linkage can. */
#include "tests/emulator/emulator.h"

#include <dlfcn.h>
#include <fcntl.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

enum result { DONE = 0, INVALID_OPTION = 5, COMPILATION_FAILED = 6, UNKNOWN_NAME = 10 };
enum { MAX_NAMES = 1024, MAX_WORDS = 512, PATH_BYTES = 4096 };

struct program {
    char *source, *file_name, *log, *image;
    size_t image_size, name_count;
    char *names[MAX_NAMES];
};

unsigned wave_of(const char *arch)
{
    return strncmp(arch, "gfx", 3) == 0 && strlen(arch) == strlen("gfx90a") ? 64 : 32;
}

static enum result create(struct program **program, const char *source, const char *file_name)
{
    *program = calloc(1, sizeof **program);
    if (!*program) abort();
    (*program)->source = rewrite_source(source);
    (*program)->file_name = strdup(file_name ? file_name : "default_program");
    return DONE;
}

static enum result destroy(struct program **handle)
{
    struct program *program = *handle;
    for (size_t i = 0; i < program->name_count; i++) free(program->names[i]);
    free(program->source);
    free(program->file_name);
    free(program->log);
    free(program->image);
    free(program);
    *handle = NULL;
    return DONE;
}

static enum result add_name(struct program *program, const char *name)
{
    if (program->name_count == MAX_NAMES) abort();
    program->names[program->name_count++] = strdup(name + (*name == '&'));
    return DONE;
}

static void add_kernels_with_c_linkage(struct program *program)
{
    static const char lead[] = "extern \"C\" __global__ void ", bounds[] = "__launch_bounds__";
    for (const char *text = program->source; (text = strstr(text, lead));) {
        text += strlen(lead);
        if (strncmp(text, bounds, strlen(bounds)) == 0) text = strchr(text, ')') + 1;
        char name[128];
        if (sscanf(text, " %127[^( ]", name) == 1) add_name(program, name);
    }
}

static enum result lowered_name(struct program *program, const char *name, const char **lowered)
{
    for (size_t i = 0; i < program->name_count; i++) {
        *lowered = program->names[i];
        if (strcmp(*lowered, name + (*name == '&')) == 0) return DONE;
    }
    return UNKNOWN_NAME;
}

/* The whole file after `lead` spare bytes, with a zero after it. Closes the file. */
static char *take_file(int file, size_t lead, size_t *size)
{
    *size = (size_t)lseek(file, 0, SEEK_END);
    char *bytes = calloc(1, lead + *size + 1);
    if (!bytes || pread(file, bytes + lead, *size, 0) != (ssize_t)*size) abort();
    close(file);
    return bytes;
}

static int write_unit(const struct program *program)
{
    int file = memfd_create("unit", MFD_CLOEXEC);
    dprintf(file, "#line 1 \"%s\"\n%s\n", program->file_name, program->source);
    dprintf(file, "#line 1 \"name expressions\"\n"
                  "extern \"C\" const emulated_symbol emulated_symbols[] = {\n");
    for (size_t i = 0; i < program->name_count; i++)
        dprintf(file, "emulated_describe(\"%s\", &%s),\n", program->names[i], program->names[i]);
    dprintf(file, "{}};\n");
    lseek(file, 0, SEEK_SET);
    return file;
}

static bool run_compiler(struct program *program, const char **words, int image_file)
{
    enum { IMAGE_DESCRIPTOR = 3 };
    int unit_file = write_unit(program), log_file = memfd_create("log", MFD_CLOEXEC), status = 1;
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_adddup2(&actions, unit_file, STDIN_FILENO);
    posix_spawn_file_actions_adddup2(&actions, log_file, STDERR_FILENO);
    posix_spawn_file_actions_adddup2(&actions, image_file, IMAGE_DESCRIPTOR);
    pid_t child;
    if (posix_spawnp(&child, words[0], &actions, NULL, (char **)words, environ) == 0)
        waitpid(child, &status, 0);
    else
        dprintf(log_file, "the emulated GPU needs %s\n", words[0]);
    posix_spawn_file_actions_destroy(&actions);
    close(unit_file);
    size_t log_size;
    program->log = take_file(log_file, 0, &log_size);
    return status == 0;
}

/* NVRTC 12 refuses an option that it has already been given, with any value. */
static bool is_repeated(const char *const *options, int position)
{
    size_t name_length = strcspn(options[position], "=");
    for (int i = 0; i < position; i++)
        if (strncmp(options[i], options[position], name_length + 1) == 0) return true;
    return false;
}

static enum result compile(struct program *program, int count, const char *const *options)
{
    Dl_info library;
    static const char anchor;
    if (!dladdr(&anchor, &library) || count > MAX_WORDS / 2) abort();
    char header[PATH_BYTES], arch[64] = "", dialect[64], wave[64];
    snprintf(header, sizeof header, "%.*s/kernel.hpp",
             (int)(strrchr(library.dli_fname, '/') - library.dli_fname), library.dli_fname);
    /* clang-format off */
    const char *words[MAX_WORDS] = {
        "g++", "-x", "c++", "-std=c++17", "-O1", "-w", "-pipe", "-shared", "-fPIC", "-nostdlib",
        "-ffp-contract=off", "-fno-strict-aliasing",
        "-fno-gnu-unique", "-fno-exceptions", "-fno-extern-tls-init",
        "-fsanitize=alignment", "-fsanitize-undefined-trap-on-error", "-Wl,-z,defs,-Bsymbolic",
        "-include", header, dialect, wave, "-o", "/proc/self/fd/3", "-", "-lm", "-lc", "-lgcc"};
    /* clang-format on */
    size_t end = 0;
    while (words[end]) end++;
    for (int i = 0; i < count; i++) {
        const char *option = options[i];
        if (option[0] == '-' && option[1] && strchr("DUI", option[1]))
            words[end++] = option;
        else if (is_repeated(options, i))
            return INVALID_OPTION;
        else if (strstr(option, "-arch") && strchr(option, '='))
            sscanf(strchr(option, '='), "=%63[^:]", arch);
    }
    if (!*arch) return INVALID_OPTION;
    snprintf(dialect, sizeof dialect, "-D%s",
             strncmp(arch, "gfx", 3) == 0 ? "__HIP_DEVICE_COMPILE__" : "__CUDA_ARCH__=900");
    snprintf(wave, sizeof wave, "-DEMULATED_WAVE=%u", wave_of(arch));

    if (program->name_count == 0) add_kernels_with_c_linkage(program);
    int image_file = memfd_create("image", MFD_CLOEXEC);
    bool compiled = run_compiler(program, words, image_file);
    struct image_header lead = {.magic = IMAGE_MAGIC};
    program->image = take_file(image_file, sizeof lead, &lead.size);
    program->image_size = sizeof lead + lead.size;
    memcpy(program->image, &lead, sizeof lead);
    return compiled ? DONE : COMPILATION_FAILED;
}

static enum result get_log_size(const struct program *program, size_t *size)
{
    *size = program->log ? strlen(program->log) + 1 : 1;
    return DONE;
}

static enum result get_log(const struct program *program, char *log)
{
    size_t size;
    get_log_size(program, &size);
    memcpy(log, program->log ? program->log : "", size);
    return DONE;
}

static enum result get_image_size(const struct program *program, size_t *size)
{
    *size = program->image_size;
    return DONE;
}

static enum result get_image(const struct program *program, char *image)
{
    memcpy(image, program->image, program->image_size);
    return DONE;
}

static enum result version(int *major, int *minor)
{
    *major = 13;
    *minor = 0;
    return DONE;
}

static enum result count_archs(int *count)
{
    *count = 1;
    return DONE;
}

static enum result list_archs(int *archs)
{
    *archs = 90;
    return DONE;
}

#define EXPORT(name, function)                                                                     \
    EXPORT_AS(nvrtc##name, function);                                                              \
    EXPORT_AS(hiprtc##name, function)

EXPORT(Version, version);
EXPORT(CreateProgram, create);
EXPORT(DestroyProgram, destroy);
EXPORT(AddNameExpression, add_name);
EXPORT(GetLoweredName, lowered_name);
EXPORT(CompileProgram, compile);
EXPORT(GetProgramLogSize, get_log_size);
EXPORT(GetProgramLog, get_log);
EXPORT_AS(nvrtcGetCUBINSize, get_image_size);
EXPORT_AS(nvrtcGetCUBIN, get_image);
EXPORT_AS(nvrtcGetPTXSize, get_image_size);
EXPORT_AS(nvrtcGetPTX, get_image);
EXPORT_AS(nvrtcGetNumSupportedArchs, count_archs);
EXPORT_AS(nvrtcGetSupportedArchs, list_archs);
EXPORT_AS(hiprtcGetCodeSize, get_image_size);
EXPORT_AS(hiprtcGetCode, get_image);
