#include "runtime/cpu/cc.h"

#include "base/file.h"
#include "base/memory.h"
#include "base/text.h"
#include "runtime/process.h"

#include <errno.h>
#include <fcntl.h>
#include <spawn.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/utsname.h>
#include <sys/wait.h>
#include <unistd.h>
#include <wordexp.h>

static void add(json_t *words, const char *word)
{
    json_array_append_new(words, json_string_nocheck(word));
}

/* For another architecture, Debian's name for the cross compiler. */
static json_t *command_for(const char *arch)
{
    json_t *words = json_array();
    const char *chosen = getenv("CC");
    struct utsname host;
    wordexp_t split;
    if (arch && uname(&host) == 0 && strcmp(arch, host.machine) != 0) {
        json_array_append_new(words, json_sprintf("%s-linux-gnu-gcc", arch));
    } else if (!chosen || !chosen[strspn(chosen, " \t")]) {
        add(words, "cc");
    } else if (access(chosen, X_OK) != 0 && wordexp(chosen, &split, WRDE_NOCMD) == 0) {
        for (size_t i = 0; i < split.we_wordc; i++) add(words, split.we_wordv[i]);
        wordfree(&split);
    }
    if (json_array_size(words) == 0) add(words, chosen);
    return words;
}

/* Gives the wait status, and the start of all that the program printed. */
static bool run(const json_t *words, int *status, char *printed, size_t room, struct error *error)
{
    char **argv = memory_new(json_array_size(words) + 1, sizeof *argv);
    for (size_t i = 0; i < json_array_size(words); i++)
        argv[i] = (char *)json_string_value(json_array_get(words, i));

    int log = memfd_create("hone-log", MFD_CLOEXEC);
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
    posix_spawn_file_actions_adddup2(&actions, log, STDOUT_FILENO);
    posix_spawn_file_actions_adddup2(&actions, log, STDERR_FILENO);
    pid_t pid = 0;
    int failure = posix_spawnp(&pid, argv[0], &actions, NULL, argv, environ);
    if (failure)
        error_set(error, STATUS_FAILED,
                  "cannot run the C compiler '%s': %s; install gcc or clang, or name one in CC",
                  argv[0], strerror(failure));
    while (!failure && waitpid(pid, status, 0) < 0 && errno == EINTR) continue;
    ssize_t size = pread(log, printed, room - 1, 0);
    printed[size > 0 ? size : 0] = '\0';

    posix_spawn_file_actions_destroy(&actions);
    close(log);
    free(argv);
    return !failure;
}

/* A wrapper script can change what is compiled and still print the same version. */
static struct digest digest_program(const char *name)
{
    const char *path = getenv("PATH");
    if (!path || strchr(name, '/')) path = "";
    struct digest digest = {""};
    do {
        int length = (int)strcspn(path, ":");
        char *candidate = text_format("%.*s%s%s", length, path, length ? "/" : "", name);
        struct error ignored;
        size_t size = 0;
        char *bytes = access(candidate, X_OK) == 0 ? file_read(candidate, &size, &ignored) : NULL;
        if (bytes) digest = digest_bytes(bytes, size);
        free(bytes);
        free(candidate);
        path += length;
    } while (!digest.hex[0] && *path++);
    return digest;
}

json_t *cc_identify(struct error *error)
{
    static const char *const search_paths[] = {"CPATH", "C_INCLUDE_PATH", "LIBRARY_PATH"};
    json_t *words = command_for(NULL);
    json_t *identity = NULL;
    const char *name = json_string_value(json_array_get(words, 0));
    char version[512];
    int status = 0;
    add(words, "--version");
    if (run(words, &status, version, sizeof version, error) &&
        (status == 0 || FAIL(error, STATUS_FAILED,
                             "the C compiler '%s' does not work: "
                             "it fails when asked for its --version",
                             name))) {
        add(words, digest_program(name).hex);
        for (size_t i = 0; i < COUNT_OF(search_paths); i++)
            add(words, getenv(search_paths[i]) ? getenv(search_paths[i]) : "");
        for (size_t i = 0; i < json_array_size(words); i++)
            json_array_set_new(words, i,
                               text_printable(json_string_value(json_array_get(words, i))));
        char *text = text_format("%.*s [%.8s]", (int)strcspn(version, "\n"), version,
                                 digest_json(words).hex);
        identity = text_printable(text);
        free(text);
    }
    json_decref(words);
    return identity;
}

static const char *line_start(const char *log, const char *at)
{
    while (at > log && at[-1] != '\n') at--;
    return at;
}

/* Messages show the user's lines, which may speak of memory too, in a string or a comment. */
static bool quotes_source(const char *log, const char *at)
{
    const char *line = line_start(log, at);
    size_t before = (size_t)(at - line);
    return *line == ' ' || *line == '\t' || memchr(line, '"', before) || memchr(line, '#', before);
}

static bool blames_machine(int status, const char *log)
{
    static const char *const signs[] = {
        "No space left on device",
        "Disk quota exceeded",
        "File size limit exceeded",
        "File too large",
        "Cannot allocate memory",
        "out of memory",
        "memory exhausted",
        "Killed signal terminated",
        "Resource temporarily unavailable",
        "Terminated signal terminated",
        "unable to execute command: Killed",
        "unable to execute command: Terminated",
    };
    for (size_t i = 0; i < COUNT_OF(signs); i++)
        for (const char *at = log; (at = strstr(at, signs[i])); at++)
            if (!quotes_source(log, at)) return true;
    return WIFSIGNALED(status) && process_is_outside_signal(WTERMSIG(status));
}

enum outcome cc_compile(const struct unit *unit, struct compiled *out, struct error *error)
{
    char *source = text_format("%s/variant.c", getenv("TMPDIR"));
    char *output = text_format("%s/variant.out", getenv("TMPDIR"));
    json_t *words = command_for(unit->arch);
    /* Without the last two, a variant's calls to its own functions would go through the PLT. */
    const char *const fixed[] = {unit->assembly ? "-S" : "-shared", "-pipe", "-fPIC", "-fno-plt",
                                 "-fno-semantic-interposition",     "-o",    output};
    for (size_t i = 0; i < COUNT_OF(fixed); i++) add(words, fixed[i]);
    /* A symbol found missing only at loading would count against every variant in the unit. */
    if (!unit->assembly) add(words, "-Wl,-z,defs");
    /* Libraries must follow the source, and a choice of language must come before it. */
    for (int libraries = 0; libraries < 2; libraries++) {
        for (size_t i = 0; i < json_array_size(unit->flags); i++) {
            const char *flag = json_string_value(json_array_get(unit->flags, i));
            if (text_starts_with(flag, "-l") == libraries) add(words, flag);
        }
        add(words, libraries ? "-lm" : source);
    }

    enum outcome outcome = OUTCOME_MACHINE;
    char log[16384];
    int status = 0;
    if (file_write(source, unit->source, strlen(unit->source), error) &&
        run(words, &status, log, sizeof log, error)) {
        if (status == 0) {
            out->image = file_read(output, &out->size, error);
            out->linked_names = out->image ? json_deep_copy(unit->names) : NULL;
            outcome = out->image ? OUTCOME_OK : OUTCOME_MACHINE;
        } else {
            /* Start at the line of the first error, past any warnings. */
            const char *first = strstr(log, "error:");
            const char *start = first ? line_start(log, first) : log;
            outcome = blames_machine(status, log) ? OUTCOME_MACHINE : OUTCOME_REFUSED;
            if (outcome == OUTCOME_MACHINE || strstr(start, "ld returned") ||
                strstr(start, "linker command failed"))
                start = log;
            error_set(error, STATUS_FAILED, "%s", *start ? start : "the compiler failed silently");
        }
    }
    unlink(output);
    json_decref(words);
    free(output);
    free(source);
    return outcome;
}
