/* What CUDA and HIP have in common, and the table in which each says how it differs. Their
 * libraries are opened at run time, so this declares the little that hone uses of their headers;
 * tests/runtime/gpu/declarations.cpp checks it against the real ones. */
#ifndef HONE_RUNTIME_GPU_VENDOR_H
#define HONE_RUNTIME_GPU_VENDOR_H

#include "base/error.h"
#include "runtime/gpu/library.h"

#include <jansson.h>
#include <stddef.h>

/* Results that both vendors number alike. */
enum {
    GPU_SUCCESS = 0,
    GPU_OUT_OF_MEMORY = 2,
    GPU_NO_DEVICE = 100,
    GPU_ECC_UNCORRECTABLE = 214,
    GPU_PEER_ALREADY_ENABLED = 704,
    GPU_COMPILER_OUT_OF_MEMORY = 1,
    GPU_COMPILER_LACKS_BUILTINS = 7,
};

/* Each row is: our name, CUDA's, HIP's, and the parameters. All return a result code. */
#define GPU_DRIVER_ENTRIES(ENTRY)                                                                  \
    ENTRY(init, cuInit, hipInit, (unsigned flags))                                                 \
    ENTRY(version, cuDriverGetVersion, hipRuntimeGetVersion, (int *))                              \
    ENTRY(device_count, cuDeviceGetCount, hipGetDeviceCount, (int *))                              \
    ENTRY(device_get, cuDeviceGet, hipDeviceGet, (int *, int ordinal))                             \
    ENTRY(device_name, cuDeviceGetName, hipDeviceGetName, (char *, int size, int device))          \
    ENTRY(device_bus_id, cuDeviceGetPCIBusId, hipDeviceGetPCIBusId, (char *, int, int device))     \
    ENTRY(device_memory, cuDeviceTotalMem_v2, hipDeviceTotalMem, (size_t *, int device))           \
    ENTRY(attribute, cuDeviceGetAttribute, hipDeviceGetAttribute, (int *, int which, int device))  \
    ENTRY(can_reach, cuDeviceCanAccessPeer, hipDeviceCanAccessPeer, (int *, int device, int peer)) \
    ENTRY(memory_info, cuMemGetInfo_v2, hipMemGetInfo, (size_t *, size_t *))                       \
    ENTRY(allocate, cuMemAlloc_v2, hipMalloc, (void **, size_t bytes))                             \
    ENTRY(release, cuMemFree_v2, hipFree, (void *))                                                \
    ENTRY(allocate_pinned, cuMemHostAlloc, hipHostMalloc, (void **, size_t bytes, unsigned flags)) \
    ENTRY(release_pinned, cuMemFreeHost, hipHostFree, (void *))                                    \
    ENTRY(set, cuMemsetD8Async, hipMemsetD8Async, (void *, unsigned char, size_t, void *stream))   \
    ENTRY(synchronize, cuStreamSynchronize, hipStreamSynchronize, (void *stream))                  \
    ENTRY(load, cuModuleLoadData, hipModuleLoadData, (void **, const void *image))                 \
    ENTRY(unload, cuModuleUnload, hipModuleUnload, (void *module))                                 \
    ENTRY(find_kernel, cuModuleGetFunction, hipModuleGetFunction, (void **, void *, const char *)) \
    ENTRY(find_variable, cuModuleGetGlobal_v2, hipModuleGetGlobal,                                 \
          (void **, size_t *, void *module, const char *name))                                     \
    ENTRY(launch, cuLaunchKernel, hipModuleLaunchKernel,                                           \
          (void *kernel, unsigned, unsigned, unsigned, unsigned, unsigned, unsigned,               \
           unsigned shared_bytes, void *stream, void **arguments, void **extra))                   \
    ENTRY(event_create, cuEventCreate, hipEventCreateWithFlags, (void **, unsigned flags))         \
    ENTRY(event_record, cuEventRecord, hipEventRecord, (void *event, void *stream))                \
    ENTRY(event_elapsed_ms, cuEventElapsedTime, hipEventElapsedTime, (float *, void *, void *))

#define GPU_COMPILER_ENTRIES(ENTRY)                                                                \
    ENTRY(version, nvrtcVersion, hiprtcVersion, (int *major, int *minor))                          \
    ENTRY(create, nvrtcCreateProgram, hiprtcCreateProgram,                                         \
          (void **, const char *source, const char *name, int header_count,                        \
           const char *const *headers, const char *const *header_names))                           \
    ENTRY(destroy, nvrtcDestroyProgram, hiprtcDestroyProgram, (void **))                           \
    ENTRY(add_name, nvrtcAddNameExpression, hiprtcAddNameExpression, (void *, const char *))       \
    ENTRY(compile, nvrtcCompileProgram, hiprtcCompileProgram, (void *, int, const char *const *))  \
    ENTRY(linked_name, nvrtcGetLoweredName, hiprtcGetLoweredName,                                  \
          (void *, const char *, const char **))                                                   \
    ENTRY(log_size, nvrtcGetProgramLogSize, hiprtcGetProgramLogSize, (void *, size_t *))           \
    ENTRY(log, nvrtcGetProgramLog, hiprtcGetProgramLog, (void *, char *))                          \
    ENTRY(image_size, nvrtcGetCUBINSize, hiprtcGetCodeSize, (void *, size_t *))                    \
    ENTRY(image, nvrtcGetCUBIN, hiprtcGetCode, (void *, char *))

/* NOLINTNEXTLINE(bugprone-macro-parentheses): a declarator cannot be wrapped */
#define GPU_DECLARE_ENTRY(name, cuda, hip, parameters) int(*name) parameters;

struct gpu_driver {
    GPU_DRIVER_ENTRIES(GPU_DECLARE_ENTRY)
};

struct gpu_compiler {
    GPU_COMPILER_ENTRIES(GPU_DECLARE_ENTRY)
};

/* Each row is: our name, then CUDA's name and number, then HIP's. */
#define GPU_ATTRIBUTES(ROW)                                                                        \
    ROW(GPU_SMS, MULTIPROCESSOR_COUNT, 16, MultiprocessorCount, 63)                                \
    ROW(GPU_WAVE, WARP_SIZE, 10, WarpSize, 87)                                                     \
    ROW(GPU_MAX_BLOCK, MAX_THREADS_PER_BLOCK, 1, MaxThreadsPerBlock, 56)                           \
    ROW(GPU_SM_THREADS, MAX_THREADS_PER_MULTIPROCESSOR, 39, MaxThreadsPerMultiProcessor, 57)       \
    ROW(GPU_MAX_SHARED_BYTES, MAX_SHARED_MEMORY_PER_BLOCK_OPTIN, 97, MaxSharedMemoryPerBlock, 74)  \
    ROW(GPU_CLOCK_KHZ, CLOCK_RATE, 13, ClockRate, 5)                                               \
    ROW(GPU_MEMORY_CLOCK_KHZ, MEMORY_CLOCK_RATE, 36, MemoryClockRate, 60)                          \
    ROW(GPU_MEMORY_BUS_BITS, GLOBAL_MEMORY_BUS_WIDTH, 37, MemoryBusWidth, 59)                      \
    ROW(GPU_L2_BYTES, L2_CACHE_SIZE, 38, L2CacheSize, 19)

#define GPU_NAME_ATTRIBUTE(name, cuda, cuda_number, hip, hip_number) name,
enum gpu_attribute { GPU_ATTRIBUTES(GPU_NAME_ATTRIBUTE) GPU_ATTRIBUTE_COUNT };

struct step;
struct unit;
struct compiled;

/* Work goes to the default stream. Functions that return an int return a result code. */
struct gpu_vendor {
    const char *name;
    struct library *driver_library, *compiler_library;
    const struct gpu_driver *driver;     /* filled when its library is opened */
    const struct gpu_compiler *compiler; /* likewise */
    int attributes[GPU_ATTRIBUTE_COUNT];
    unsigned pinned_flags; /* host memory that every device reaches, and sees change */

    const char *(*describe)(int result);
    /* Whether a result that only this vendor has is no variant's fault; may be NULL. */
    bool (*blames_machine)(int result);
    /* Sets the environment in which the driver starts soonest; may be NULL. */
    void (*tune_start)(void);
    /* Adds `arch`, `toolchain`, `driver` and `peak_bytes_per_s` to a Device record, given the
     * bytes that its memory bus moves at one transfer a clock. */
    bool (*add_facts)(json_t *facts, int device, double bus_bytes_per_s, struct error *error);
    /* Bytes of cache behind the L2 that the driver does not report; may be NULL. */
    size_t (*hidden_cache_bytes)(const char *arch);
    int (*make_current)(int device);
    int (*reach_peer)(int peer);
    /* Maps a page of device memory for good, with unmapped addresses after it, or gives NULL. May
     * be NULL. */
    void *(*map_guarded_page)(int device, size_t *page_bytes);
    /* Queues a copy between any two kinds of memory. Even pageable memory may be read later. */
    int (*copy)(void *to, const void *from, size_t bytes);
    /* Lets a kernel use this much dynamic shared memory; NULL where it needs no leave. */
    int (*allow_shared)(void *kernel, unsigned bytes);
    /* Whether a kernel is known to take more than `count` arguments; may be NULL. */
    bool (*takes_more)(void *kernel, size_t count);
    /* Whether a kernel that asks to be started early has its wait compiled in; may be NULL. */
    bool (*can_start_early)(void *kernel);
    /* Launches it while the kernel before it is still ending. */
    int (*start_early)(const struct step *step, void **arguments);

    const char *toolkit_header; /* marks the toolkit's include folder */
    /* Appends the options for a unit, or says that its architecture is unknown. */
    bool (*add_options)(const struct unit *unit, json_t *options, struct error *error);
    /* An option that compiles sooner but not every source, or NULL. */
    const char *(*quick_option)(void);
    /* Fills the image of `out` from a compiled program. */
    bool (*take_image)(void *program, const struct unit *, struct compiled *out, struct error *);
};

#endif
