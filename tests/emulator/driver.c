/* The emulator as the CUDA driver and as the HIP runtime: two small cards of each kind. The AMD
 * ones are gfx90a, with waves of 64, unless $HONE_EMULATED_AMD_ARCH names another, such as gfx1030.
 * $HONE_EMULATED_ATTRIBUTE_N gives attribute number N another value. */
#include "runtime/gpu/cuda.h"
#include "tests/emulator/emulator.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { DEVICE_COUNT = 2, MULTIPROCESSORS = 4, THREADS_PER_MULTIPROCESSOR = 2048 };
enum { L2_BYTES = 1 << 20, CLOCK_KHZ = 2000000 };
enum { HIP_PROPERTIES_BYTES = 1472, HIP_ARCH_NAME_OFFSET = 1160 };

#define EXPORT(cuda_name, hip_name, function)                                                      \
    EXPORT_AS(cuda_name, function);                                                                \
    EXPORT_AS(hip_name, function)

/* Defines `name`, which passes its arguments to a function in another file. */
#define FORWARD(name, parameters, call)                                                            \
    static enum status name parameters                                                             \
    {                                                                                              \
        return call;                                                                               \
    }

/* For a call that CUDA refuses while the thread has no context. */
#define IN_CONTEXT(call) (current ? (call) : INVALID_CONTEXT)

struct context {
    bool reaches_peer;
};

static struct context contexts[DEVICE_COUNT], *current;
static bool started;

static const char *stand_in(void)
{
    return "emulated";
}

static const char *amd_arch(void)
{
    const char *arch = getenv("HONE_EMULATED_AMD_ARCH");
    return arch ? arch : "gfx90a";
}

static enum status give(int *out, int value)
{
    *out = value;
    return SUCCESS;
}

static enum status cuda_start(unsigned flags)
{
    started = flags == 0;
    return started ? SUCCESS : INVALID_VALUE;
}

static enum status hip_start(unsigned flags)
{
    if (!current) current = contexts;
    return cuda_start(flags);
}

static enum status check_device(int device)
{
    if (!started) return NOT_INITIALIZED;
    return device >= 0 && device < DEVICE_COUNT ? SUCCESS : INVALID_DEVICE;
}

static enum status device_get(int *device, int ordinal)
{
    *device = ordinal;
    return check_device(ordinal);
}

static enum status device_name(char *name, int size, int device)
{
    snprintf(name, (size_t)size, "Test GPU");
    return check_device(device);
}

static enum status hip_device_name(char *name, int size, int device)
{
    snprintf(name, (size_t)size, "Test GPU %s", amd_arch());
    return check_device(device);
}

static enum status device_memory(size_t *bytes, int device)
{
    *bytes = DEVICE_MEMORY_BYTES;
    return check_device(device);
}

static enum status device_bus_id(char *id, int size, int device)
{
    snprintf(id, (size_t)size, "0000:%02x:00.0", device + 1);
    return check_device(device);
}

/* A memory clock of zero means no rated bandwidth. */
static enum status attribute(int *value, int number, bool hip)
{
    char variable[48];
    snprintf(variable, sizeof variable, "HONE_EMULATED_ATTRIBUTE_%d", number);
    const char *chosen = getenv(variable);
    if (chosen) return give(value, (int)strtol(chosen, NULL, 10));

    const struct {
        int cuda_number, cuda_value, hip_number, hip_value;
    } attributes[] = {
        {16, MULTIPROCESSORS, 63, MULTIPROCESSORS},
        {10, 32, 87, (int)wave_of(amd_arch())},
        {1, MAX_BLOCK, 56, MAX_BLOCK},
        {39, THREADS_PER_MULTIPROCESSOR, 57, THREADS_PER_MULTIPROCESSOR},
        {97, EMULATED_DYNAMIC_SHARED_BYTES, 74, AMD_SHARED_BYTES},
        {13, CLOCK_KHZ, 5, CLOCK_KHZ},
        {36, 0, 60, 0},   /* memory clock */
        {37, 64, 59, 64}, /* memory bus width */
        {38, L2_BYTES, 19, L2_BYTES},
        {18, 0, 16, 0}, /* integrated */
        {75, 9, 23, 9}, /* compute capability */
        {76, 0, 61, 0},
    };
    for (size_t i = 0; i < sizeof attributes / sizeof *attributes; i++)
        if (number == (hip ? attributes[i].hip_number : attributes[i].cuda_number))
            return give(value, hip ? attributes[i].hip_value : attributes[i].cuda_value);
    return INVALID_VALUE;
}

static enum status hip_properties(char *properties, int device)
{
    memset(properties, 0, HIP_PROPERTIES_BYTES);
    snprintf(properties + HIP_ARCH_NAME_OFFSET, 256, "%s:xnack-", amd_arch());
    return check_device(device);
}

static enum status retain_context(struct context **context, int device)
{
    if (!check_device(device)) *context = &contexts[device];
    return check_device(device);
}

static enum status set_context(struct context *context)
{
    current = context;
    return SUCCESS;
}

static enum status reach_peer(const struct context *peer)
{
    if (peer == current) return INVALID_DEVICE;
    if (current->reaches_peer) return PEER_ALREADY_ENABLED;
    current->reaches_peer = true;
    return SUCCESS;
}

static enum status cuda_error_text(enum status status, const char **text)
{
    *text = status_text(status);
    return SUCCESS;
}

static const char *hip_error_text(enum status status)
{
    return status_text(status);
}

static enum status set_function_attribute(struct function *function, int number, int bytes)
{
    if (number != CUDA_MAX_DYNAMIC_SHARED || bytes > EMULATED_DYNAMIC_SHARED_BYTES)
        return INVALID_VALUE;
    function->shared_limit_bytes = (unsigned)bytes;
    return SUCCESS;
}

static enum status parameter_info(const struct function *function, size_t index, size_t *offset,
                                  size_t *bytes)
{
    const unsigned long *sizes = function->launch.kernel->argument_bytes;
    *offset = *bytes = 0;
    for (size_t i = 0; i <= index; i++) {
        if (!sizes[i]) return INVALID_VALUE;
        *offset = (*offset + *bytes + sizes[i] - 1) / sizes[i] * sizes[i];
        *bytes = sizes[i];
    }
    return SUCCESS;
}

static enum status launch(const struct function *function, unsigned grid_x, unsigned grid_y,
                          unsigned grid_z, unsigned block_x, unsigned block_y, unsigned block_z,
                          unsigned shared_bytes, void *stream, void **arguments)
{
    (void)stream;
    if (!current) return INVALID_CONTEXT;
    return queue_launch(function, (struct emulated_index){grid_x, grid_y, grid_z},
                        (struct emulated_index){block_x, block_y, block_z}, shared_bytes,
                        arguments);
}

/* HIP counts the threads along each axis in 32 bits. */
static enum status hip_launch(const struct function *function, unsigned grid_x, unsigned grid_y,
                              unsigned grid_z, unsigned block_x, unsigned block_y, unsigned block_z,
                              unsigned shared_bytes, void *stream, void **arguments)
{
    if ((uint64_t)grid_x * block_x > UINT32_MAX) return INVALID_VALUE;
    return launch(function, grid_x, grid_y, grid_z, block_x, block_y, block_z, shared_bytes, stream,
                  arguments);
}

/* Kernels run one after another here, so an early launch is like any other. */
static enum status launch_configured(const struct cuda_launch *given,
                                     const struct function *function, void **arguments)
{
    if (given->attribute_count != 1 || given->attributes->id != CUDA_LAUNCH_EARLY)
        return INVALID_VALUE;
    return launch(function, given->grid[0], given->grid[1], given->grid[2], given->block[0],
                  given->block[1], given->block[2], given->shared_bytes, given->stream, arguments);
}

/* Trailing parameters that make no difference here, streams and flags, are left out. */
FORWARD(hip_set_device, (int device), retain_context(&current, device))
FORWARD(cuda_reach_peer, (struct context * peer), IN_CONTEXT(reach_peer(peer)))
FORWARD(hip_reach_peer, (int peer),
        check_device(peer) ? INVALID_DEVICE : reach_peer(&contexts[peer]))
FORWARD(cuda_version, (int *out), give(out, 13000))
FORWARD(function_attribute, (int *out, int number),
        number == CUDA_PTX_VERSION ? give(out, 90) : INVALID_VALUE)
FORWARD(hip_version, (int *out), give(out, 70000000))
FORWARD(device_count, (int *out), started ? give(out, DEVICE_COUNT) : NOT_INITIALIZED)
FORWARD(can_access_peer, (int *out, int device, int peer), give(out, device != peer))
FORWARD(cuda_attribute, (int *out, int number), attribute(out, number, false))
FORWARD(hip_attribute, (int *out, int number), attribute(out, number, true))
FORWARD(get_memory_info, (size_t * free_bytes, size_t *total),
        IN_CONTEXT(memory_info(free_bytes, total)))
FORWARD(allocate, (void **address, size_t bytes),
        IN_CONTEXT(memory_allocate(address, bytes, MEMORY_DEVICE)))
FORWARD(pin, (void **address, size_t bytes),
        IN_CONTEXT(memory_allocate(address, bytes, MEMORY_PINNED)))
FORWARD(release, (void *address), memory_free(address, MEMORY_DEVICE))
FORWARD(unpin, (void *address), memory_free(address, MEMORY_PINNED))
FORWARD(copy, (void *to, const void *from, size_t bytes), IN_CONTEXT(queue_copy(to, from, bytes)))
FORWARD(set, (void *to, unsigned char byte, size_t bytes), IN_CONTEXT(queue_set(to, byte, bytes)))
FORWARD(synchronize, (void), IN_CONTEXT(queue_finish()))
FORWARD(cuda_load, (struct module * *out, const void *image),
        IN_CONTEXT(module_load(out, image, DEFAULT_SHARED_BYTES)))
FORWARD(hip_load, (struct module * *out, const void *image),
        module_load(out, image, AMD_SHARED_BYTES))
FORWARD(unload, (struct module * module), module_unload(module))
FORWARD(get_function, (struct function * *out, struct module *module, const char *name),
        module_function(out, module, name))
FORWARD(get_variable, (void **out, size_t *bytes, struct module *module, const char *name),
        module_variable(out, bytes, module, name))
FORWARD(create_event, (struct event * *out), IN_CONTEXT(event_create(out)))
FORWARD(record_event, (struct event * event), queue_record(event))
FORWARD(elapsed, (float *out, struct event *start, struct event *stop),
        event_elapsed(out, start, stop))

EXPORT_AS(hone_stand_in, stand_in);
EXPORT_AS(cuInit, cuda_start);
EXPORT_AS(hipInit, hip_start);
EXPORT_AS(cuDriverGetVersion, cuda_version);
EXPORT_AS(hipRuntimeGetVersion, hip_version);
EXPORT_AS(cuGetErrorString, cuda_error_text);
EXPORT_AS(hipGetErrorString, hip_error_text);
EXPORT(cuDeviceGetCount, hipGetDeviceCount, device_count);
EXPORT(cuDeviceGet, hipDeviceGet, device_get);
EXPORT_AS(cuDeviceGetName, device_name);
EXPORT_AS(hipDeviceGetName, hip_device_name);
EXPORT(cuDeviceTotalMem_v2, hipDeviceTotalMem, device_memory);
EXPORT(cuDeviceGetPCIBusId, hipDeviceGetPCIBusId, device_bus_id);
EXPORT(cuDeviceCanAccessPeer, hipDeviceCanAccessPeer, can_access_peer);
EXPORT_AS(cuDeviceGetAttribute, cuda_attribute);
EXPORT_AS(hipDeviceGetAttribute, hip_attribute);
EXPORT_AS(hipGetDevicePropertiesR0600, hip_properties);
EXPORT_AS(cuDevicePrimaryCtxRetain, retain_context);
EXPORT_AS(cuCtxSetCurrent, set_context);
EXPORT_AS(hipSetDevice, hip_set_device);
EXPORT_AS(cuCtxEnablePeerAccess, cuda_reach_peer);
EXPORT_AS(hipDeviceEnablePeerAccess, hip_reach_peer);
EXPORT(cuMemGetInfo_v2, hipMemGetInfo, get_memory_info);
EXPORT(cuMemAlloc_v2, hipMalloc, allocate);
EXPORT(cuMemHostAlloc, hipHostMalloc, pin);
EXPORT(cuMemFree_v2, hipFree, release);
EXPORT(cuMemFreeHost, hipHostFree, unpin);
EXPORT(cuMemcpyAsync, hipMemcpyAsync, copy);
EXPORT(cuMemsetD8Async, hipMemsetD8Async, set);
EXPORT(cuStreamSynchronize, hipStreamSynchronize, synchronize);
EXPORT_AS(cuModuleLoadData, cuda_load);
EXPORT_AS(hipModuleLoadData, hip_load);
EXPORT(cuModuleUnload, hipModuleUnload, unload);
EXPORT(cuModuleGetFunction, hipModuleGetFunction, get_function);
EXPORT(cuModuleGetGlobal_v2, hipModuleGetGlobal, get_variable);
EXPORT_AS(cuLaunchKernelEx, launch_configured);
EXPORT_AS(cuFuncGetAttribute, function_attribute);
EXPORT_AS(cuFuncSetAttribute, set_function_attribute);
EXPORT_AS(cuFuncGetParamInfo, parameter_info);
EXPORT_AS(cuLaunchKernel, launch);
EXPORT_AS(hipModuleLaunchKernel, hip_launch);
EXPORT(cuEventCreate, hipEventCreateWithFlags, create_event);
EXPORT(cuEventRecord, hipEventRecord, record_event);
EXPORT(cuEventElapsedTime, hipEventElapsedTime, elapsed);
