#include "runtime/devices.h"

#include "base/field.h"
#include "base/file.h"
#include "base/memory.h"
#include "base/text.h"
#include "base/version.h"
#include "runtime/backend.h"
#include "runtime/compile/cache.h"
#include "runtime/compile/pool.h"
#include "runtime/process.h"

#include <glob.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum { PROBE_LIMIT_S = 60 };

json_t *devices_host(struct error *error)
{
    static json_t *found;
    if (!found) found = backend_cpu.probe(error);
    return json_array_get(found, 0);
}

static void add_stamp(json_t *parts, const char *path)
{
    struct stat facts = {0};
    stat(path, &facts);
    json_array_append_new(
        parts, json_sprintf("%lld %lld", (long long)facts.st_size, (long long)facts.st_mtime));
}

/* Many of the vendors' variables change the answer: MPS's cut the SMs, and HSA_OVERRIDE_GFX_VERSION
 * changes the architecture. */
static void add_variables(json_t *parts)
{
    static const char *const prefixes[] = {"LD_", "CUDA_", "GPU_", "HIP_", "HSA_", "ROC"};
    json_t *variables = json_object();
    for (char **setting = environ; *setting; setting++)
        for (size_t i = 0; i < COUNT_OF(prefixes); i++)
            if (text_starts_with(*setting, prefixes[i]))
                json_object_set_new(variables, digest_bytes(*setting, strlen(*setting)).hex,
                                    json_true());
    json_array_append_new(parts, variables);
}

/* All that decides what a driver would answer, short of the libraries that it turns out to use. */
static struct digest circumstances(const struct backend *backend, bool *has_card)
{
    static const char *const files[] = {"/proc/sys/kernel/random/boot_id", "/proc/self/cgroup",
                                        "/proc/driver/nvidia/version"};
    json_t *parts = json_pack("[ss]", HONE_VERSION, backend->name);
    add_variables(parts);
    for (size_t i = 0; i < COUNT_OF(files); i++) {
        struct error ignored;
        size_t size = 0;
        char *text = file_read(files[i], &size, &ignored);
        json_array_append_new(parts, text ? text_from_bytes(text, size) : json_null());
        free(text);
    }
    add_stamp(parts, "/etc/ld.so.cache");
    /* A folder's time changes when a library appears in it. */
    const char *search_path = getenv("LD_LIBRARY_PATH");
    char *folders = text_format("%s", search_path ? search_path : "");
    for (char *rest = folders; rest;) add_stamp(parts, strsep(&rest, ":"));
    free(folders);

    glob_t nodes = {0};
    glob(backend == &backend_hip ? "/dev/{kfd,dxg}" : "/dev/{nvidia[0-9]*,dxg,nvmap}", GLOB_BRACE,
         NULL, &nodes);
    *has_card = nodes.gl_pathc > 0;
    /* A card can be cut into MIG instances with no reboot. */
    glob("/proc/driver/nvidia/capabilities/gpu*/mig/gi*/ci*", GLOB_APPEND, NULL, &nodes);
    for (size_t i = 0; i < nodes.gl_pathc; i++)
        json_array_append_new(parts, json_string(nodes.gl_pathv[i]));
    globfree(&nodes);

    struct digest digest = digest_json(parts);
    json_decref(parts);
    return digest;
}

static json_t *stamp_libraries(const json_t *devices)
{
    json_t *stamps = json_array();
    const json_t *paths = json_object_get(json_array_get(devices, 0), "libraries");
    for (size_t i = 0; i < json_array_size(paths); i++)
        add_stamp(stamps, json_string_value(json_array_get(paths, i)));
    return stamps;
}

static json_t *recall(const char *path)
{
    json_t *memory = json_load_file(path, 0, NULL);
    json_t *devices = json_object_get(memory, "devices");
    json_t *stamps = stamp_libraries(devices);
    devices = json_equal(stamps, json_object_get(memory, "stamps")) ? json_incref(devices) : NULL;
    json_decref(stamps);
    json_decref(memory);
    return devices;
}

static void remember(const char *path, json_t *devices)
{
    json_t *memory = json_pack("{so so}", "devices", devices ? json_incref(devices) : json_array(),
                               "stamps", stamp_libraries(devices));
    char *text = field_dump(memory);
    struct error ignored;
    file_write(path, text, strlen(text), &ignored);
    free(text);
    json_decref(memory);
}

static json_t *probe(const struct backend *backend, struct head_start *ahead, struct error *error)
{
    struct process *worker = process_start("worker", error);
    if (!worker) return NULL;
    json_t *request = json_pack("{ss ss}", "op", "probe", "backend", backend->name);
    json_t *reply = process_call(worker, request, PROBE_LIMIT_S, error);
    json_t *devices = json_incref(json_object_get(reply, "devices"));
    json_decref(reply);
    if (devices && ahead && !ahead->worker)
        ahead->worker = worker;
    else
        process_destroy(worker);
    return devices;
}

/* With `insist`, a remembered absence is probed again, to learn its cause. */
static json_t *devices_of(const struct backend *backend, bool insist, struct head_start *ahead,
                          struct error *error)
{
    if (backend == &backend_cpu)
        return devices_host(error) ? json_pack("[o]", json_copy(devices_host(error))) : NULL;

    bool has_card = false;
    struct digest key = circumstances(backend, &has_card);
    struct error no_cache;
    char *folder = cache_folder("devices", &no_cache);
    char *path = folder ? text_format("%s/%s", folder, key.hex) : NULL;
    json_t *devices = path ? recall(path) : NULL;
    if (!devices || (insist && json_array_size(devices) == 0)) {
        json_decref(devices);
        if (has_card && ahead) pool_warm(ahead->pool, backend->name, &no_cache);
        devices = probe(backend, ahead, error);
        /* With a card present, a failure may pass. */
        if (path && (devices || !has_card)) remember(path, devices);
    }
    free(path);
    free(folder);
    return devices;
}

json_t *devices_list(void)
{
    json_t *all = json_array();
    for (const struct backend *const *backend = backends; *backend; backend++) {
        struct error absent;
        json_t *devices = devices_of(*backend, false, NULL, &absent);
        json_array_extend(all, devices);
        json_decref(devices);
    }
    return all;
}

static json_t *pick(const json_t *devices, const struct head_start *ahead)
{
    size_t count = json_array_size(devices);
    return json_incref(json_array_get(devices, ahead && count ? ahead->card % count : 0));
}

static json_t *choose_named(const char *id, const json_t *allowed, struct head_start *ahead,
                            struct error *error)
{
    char *name = text_format("%.*s", (int)strcspn(id, ":"), id);
    const char *number = id[strlen(name)] ? id + strlen(name) + 1 : "0";
    const struct backend *backend = backend_find(name);
    json_t *devices = NULL;
    if (strcmp(name, "gpu") == 0) {
        error_set(error, STATUS_USAGE, "name a GPU as cuda:0 or hip:0, as `hone devices` does");
    } else if (!backend || !*number || number[strspn(number, "0123456789")]) {
        json_t *names = json_pack("[sss]", "cpu", "cuda:0", "hip:0");
        text_reject("device", id, names, error);
        json_decref(names);
    } else if (allowed && !field_holds_text(allowed, name)) {
        error_set(error, STATUS_USAGE, "this kernel cannot run on %s: it is for %s", id,
                  json_string_value(json_array_get(allowed, 0)));
    } else if (!(devices = devices_of(backend, true, ahead, error))) {
        error_set(error, STATUS_FAILED, "cannot use %s: %s", id, error->text);
    }
    json_t *device = strchr(id, ':')
                         ? json_incref(json_array_get(devices, strtoull(number, NULL, 10)))
                         : pick(devices, ahead);
    if (devices && !device)
        error_set(error, STATUS_FAILED, "there is no device %s: this machine has %zu of that kind",
                  id, json_array_size(devices));
    json_decref(devices);
    free(name);
    return device;
}

json_t *devices_choose_ahead(const char *id, const json_t *allowed, struct head_start *ahead,
                             struct error *error)
{
    if (id && *id) return choose_named(id, allowed, ahead, error);
    for (const struct backend *const *backend = backends; *backend; backend++) {
        if (allowed && !field_holds_text(allowed, (*backend)->name)) continue;
        json_t *devices = devices_of(*backend, false, ahead, error);
        json_t *device = pick(devices, ahead);
        json_decref(devices);
        if (device) return device;
    }
    const char *wanted = json_string_value(json_array_get(allowed, 0));
    return choose_named(wanted ? wanted : "cpu", allowed, ahead, error);
}

json_t *devices_choose(const char *id, const json_t *allowed, struct error *error)
{
    return devices_choose_ahead(id, allowed, NULL, error);
}
