/* A GPU's context, memory and modules, and whose fault a driver's error is. */
#include "runtime/gpu/gpu.h"

#include "base/field.h"
#include "base/memory.h"
#include "runtime/gpu/task.h"

#include <stdlib.h>
#include <string.h>

/* The support kernels' source: the task record that they share with sweep.c, then the kernels. */
__asm__(".pushsection .rodata\n"
        "gpu_support_text:\n"
        ".incbin \"runtime/gpu/task.h\"\n"
        ".incbin \"runtime/gpu/support.cu\"\n"
        ".byte 0\n"
        ".popsection");
extern const char gpu_support_text[] __attribute__((visibility("hidden")));

const char *gpu_support_source(void)
{
    return gpu_support_text;
}

enum outcome gpu_outcome(struct gpu *gpu, int result, enum outcome otherwise, const char *doing,
                         struct error *error)
{
    if (result == GPU_SUCCESS) return OUTCOME_OK;
    /* An error that spoils the context is returned by every later call. */
    int lasting = gpu->driver->synchronize(NULL);
    int cause = lasting ? lasting : result;
    bool machine = cause == GPU_OUT_OF_MEMORY || cause == GPU_ECC_UNCORRECTABLE ||
                   (gpu->vendor->blames_machine && gpu->vendor->blames_machine(cause));
    error_set(error, STATUS_FAILED, "%s: %s", lasting && !machine ? "the kernel faulted" : doing,
              gpu->vendor->describe(cause));
    if (machine) return OUTCOME_MACHINE;
    return lasting ? OUTCOME_CRASHED : otherwise;
}

/* Reading this much pushes everything else out of the caches, whatever they choose to keep. */
static size_t eviction_bytes(const struct gpu_vendor *vendor, const json_t *facts)
{
    size_t cached = (size_t)json_integer_value(json_array_get(json_object_get(facts, "caches"), 0));
    if (vendor->hidden_cache_bytes && !field_flag(facts, "emulated"))
        cached += vendor->hidden_cache_bytes(field_text(facts, "arch"));
    return 2 * cached;
}

struct device *gpu_open(const struct gpu_vendor *vendor, const json_t *facts, struct error *error)
{
    int count = 0;
    if (!gpu_start(vendor, &count, error)) return NULL;
    const char *id = field_text(facts, "id");
    const char *colon = strchr(id, ':');
    int device = 0;
    int result = vendor->driver->device_get(&device, colon ? (int)strtol(colon + 1, NULL, 10) : 0);
    if (!result) result = vendor->make_current(device);
    if (result) {
        error_set(error, STATUS_FAILED, "cannot open %s: %s", id, vendor->describe(result));
        return NULL;
    }
    struct gpu *gpu = memory_new(1, sizeof *gpu);
    gpu->vendor = vendor;
    gpu->driver = vendor->driver;
    gpu->device = device;
    gpu->sms = (unsigned)field_integer(facts, "sms");
    gpu->sweeper.eviction_bytes = eviction_bytes(vendor, facts);
    return (struct device *)gpu;
}

enum outcome gpu_attach(struct device *device, struct module *support, struct error *error)
{
    struct gpu *gpu = gpu_of(device);
    const struct gpu_driver *driver = gpu->driver;
    struct gpu_timer *timer = &gpu->timer;
    void *gate = NULL;
    int result = driver->find_kernel(&gpu->sweeper.kernel, support, "hone_sweep");
    if (!result) result = driver->find_kernel(&timer->hold_kernel, support, "hone_hold");
    if (!result) result = driver->find_kernel(&timer->empty_kernel, support, "hone_empty");
    if (!result) result = driver->event_create(&timer->start, 0);
    if (!result) result = driver->event_create(&timer->stop, 0);
    if (!result)
        result = driver->allocate_pinned(&gate, sizeof *timer->gate, gpu->vendor->pinned_flags);
    if (!result) {
        timer->gate = gate;
        *timer->gate = 0;
    }
    return gpu_outcome(gpu, result, OUTCOME_MACHINE, "cannot prepare the device", error);
}

size_t gpu_free_bytes(struct device *device)
{
    size_t free_bytes = 0;
    size_t total_bytes = 0;
    return gpu_of(device)->driver->memory_info(&free_bytes, &total_bytes) ? 0 : free_bytes;
}

/* The first other device whose memory this one can reach. */
static bool find_peer(const struct gpu *gpu, int *peer)
{
    int count = 0;
    if (gpu->driver->device_count(&count)) return false;
    for (int ordinal = 0; ordinal < count; ordinal++) {
        int reachable = 0;
        if (!gpu->driver->device_get(peer, ordinal) && *peer != gpu->device &&
            !gpu->driver->can_reach(&reachable, gpu->device, *peer) && reachable)
            return true;
    }
    return false;
}

static int allocate_on_peer(const struct gpu *gpu, int peer, void **address, size_t bytes)
{
    int result = gpu->vendor->reach_peer(peer);
    if (result && result != GPU_PEER_ALREADY_ENABLED) return result;
    result = gpu->vendor->make_current(peer);
    if (!result) result = gpu->driver->allocate(address, bytes);
    int returned = gpu->vendor->make_current(gpu->device);
    return result ? result : returned;
}

void *gpu_allocate(struct device *device, const char *memory, size_t bytes, struct error *error)
{
    struct gpu *gpu = gpu_of(device);
    /* The support kernels read whole aligned words, and drivers refuse a size of 0. */
    size_t padded = (bytes | (TASK_PIECE_BYTES - 1)) + 1;
    void *address = NULL;
    int peer = 0;
    int result = 0;
    if (!*memory) {
        result = gpu->driver->allocate(&address, padded);
    } else if (strcmp(memory, "pinned") == 0) {
        result = gpu->driver->allocate_pinned(&address, padded, gpu->vendor->pinned_flags);
    } else if (strcmp(memory, MEMORY_GUARDED) == 0) {
        address = gpu_guarded_allocate(gpu, bytes);
        if (!address) result = GPU_OUT_OF_MEMORY;
    } else if (strcmp(memory, "peer") != 0) {
        error_set(error, STATUS_USAGE, "a GPU's memory may be 'pinned' or 'peer', not '%s'",
                  memory);
        return NULL;
    } else if (find_peer(gpu, &peer)) {
        result = allocate_on_peer(gpu, peer, &address, padded);
    } else {
        error_set(error, STATUS_FAILED, "peer memory needs a second GPU that this one can reach");
        return NULL;
    }
    if (!result) return address;
    error_set(error, STATUS_FAILED, "cannot allocate %zu bytes of %s memory: %s", bytes,
              *memory ? memory : "device", gpu->vendor->describe(result));
    return NULL;
}

/* Releasing and unloading fail only in a spoilt context, which the next operation reports. */
void gpu_release(struct device *device, const char *memory, void *address, size_t bytes)
{
    (void)bytes;
    const struct gpu_driver *driver = gpu_of(device)->driver;
    if (!address) return;
    driver->synchronize(NULL);
    if (strcmp(memory, MEMORY_GUARDED) == 0)
        gpu_guarded_release(gpu_of(device), address);
    else if (strcmp(memory, "pinned") == 0)
        driver->release_pinned(address);
    else
        driver->release(address);
}

void gpu_unload(struct device *device, struct module *module)
{
    const struct gpu_driver *driver = gpu_of(device)->driver;
    if (!module) return;
    driver->synchronize(NULL);
    driver->unload(module);
}

enum outcome gpu_transfer(struct device *device, void *to, const void *from, size_t bytes,
                          struct error *error)
{
    struct gpu *gpu = gpu_of(device);
    int result = bytes ? gpu->vendor->copy(to, from, bytes) : GPU_SUCCESS;
    if (!result) result = gpu->driver->synchronize(NULL);
    return gpu_outcome(gpu, result, OUTCOME_MACHINE, "cannot copy to or from the device", error);
}

enum outcome gpu_load(struct device *device, const void *image, size_t size, struct module **out,
                      struct error *error)
{
    (void)size;
    struct gpu *gpu = gpu_of(device);
    void *module = NULL;
    int result = gpu->driver->load(&module, image);
    *out = module;
    return gpu_outcome(gpu, result, OUTCOME_REFUSED, "cannot load the compiled code", error);
}

void *gpu_find(struct device *device, struct module *module, const char *name, size_t *bytes)
{
    const struct gpu_driver *driver = gpu_of(device)->driver;
    void *found = NULL;
    int result = bytes ? driver->find_variable(&found, bytes, module, name)
                       : driver->find_kernel(&found, module, name);
    return result ? NULL : found;
}
