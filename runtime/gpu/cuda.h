/* What only CUDA declares, in the form of vendor.h. */
#ifndef HONE_RUNTIME_GPU_CUDA_H
#define HONE_RUNTIME_GPU_CUDA_H

#include <stddef.h>

struct cuda_location {
    int type, id;
};

struct cuda_allocation {
    int type, handle_types;
    struct cuda_location location;
    void *windows_only;
    unsigned char flags[8];
};

struct cuda_access {
    struct cuda_location location;
    int flags;
};

/* CUlaunchAttribute and CUlaunchConfig. */
struct cuda_launch_attribute {
    int id;
    union {
        int flag;
        long long room[8];
    } value;
};
struct cuda_launch {
    unsigned grid[3], block[3], shared_bytes;
    void *stream;
    struct cuda_launch_attribute *attributes;
    unsigned attribute_count;
};

#define CUDA_DRIVER_ENTRIES(ENTRY)                                                                 \
    ENTRY(cuGetErrorString, int, (int result, const char **text))                                  \
    ENTRY(cuDevicePrimaryCtxRetain, int, (void **context, int device))                             \
    ENTRY(cuCtxSetCurrent, int, (void *context))                                                   \
    ENTRY(cuCtxEnablePeerAccess, int, (void *context, unsigned flags))                             \
    ENTRY(cuMemcpyAsync, int, (void *to, const void *from, size_t bytes, void *stream))            \
    ENTRY(cuMemGetAllocationGranularity, int,                                                      \
          (size_t *, const struct cuda_allocation *, int which))                                   \
    ENTRY(cuMemAddressReserve, int,                                                                \
          (void **, size_t bytes, size_t alignment, void *hint, unsigned long long flags))         \
    ENTRY(cuMemCreate, int,                                                                        \
          (void **, size_t bytes, const struct cuda_allocation *, unsigned long long flags))       \
    ENTRY(cuMemMap, int,                                                                           \
          (void *, size_t bytes, size_t offset, void *handle, unsigned long long flags))           \
    ENTRY(cuMemSetAccess, int, (void *, size_t bytes, const struct cuda_access *, size_t count))   \
    ENTRY(cuFuncGetAttribute, int, (int *value, int which, void *kernel))                          \
    ENTRY(cuFuncSetAttribute, int, (void *kernel, int which, int value))

/* Since CUDA 11.8 and 12.4. */
#define CUDA_OPTIONAL_ENTRIES(ENTRY)                                                               \
    ENTRY(cuLaunchKernelEx, int, (const struct cuda_launch *, void *kernel, void **, void **))     \
    ENTRY(cuFuncGetParamInfo, int, (void *kernel, size_t index, size_t *offset, size_t *size))

#define CUDA_COMPILER_ENTRIES(ENTRY)                                                               \
    ENTRY(nvrtcGetPTXSize, int, (void *program, size_t *size))                                     \
    ENTRY(nvrtcGetPTX, int, (void *program, char *text))                                           \
    ENTRY(nvrtcGetNumSupportedArchs, int, (int *count))                                            \
    ENTRY(nvrtcGetSupportedArchs, int, (int *capabilities))

/* The results that are no variant's fault, beside those of vendor.h: CUDA's name and number. */
#define CUDA_MACHINE_ERRORS(ROW)                                                                   \
    ROW(DEVICE_UNAVAILABLE, 46)                                                                    \
    ROW(DEVICE_NOT_LICENSED, 102)                                                                  \
    ROW(NVLINK_UNCORRECTABLE, 220)                                                                 \
    ROW(OPERATING_SYSTEM, 304)                                                                     \
    ROW(MPS_RPC_FAILURE, 806)                                                                      \
    ROW(MPS_SERVER_NOT_READY, 807)                                                                 \
    ROW(MPS_CLIENT_TERMINATED, 810)

enum {
    CUDA_INTEGRATED = 18,
    CUDA_CAPABILITY_MAJOR = 75,
    CUDA_CAPABILITY_MINOR = 76,
    CUDA_MAX_DYNAMIC_SHARED = 8,
    CUDA_PTX_VERSION = 5,
    CUDA_LAUNCH_EARLY = 6,
    CUDA_PINNED_PORTABLE = 1,
    CUDA_PINNED_MAPPED = 2,
    CUDA_PINNED_WRITE_COMBINED = 4,
    CUDA_ALLOCATION_RESIDENT = 1,
    CUDA_LOCATION_DEVICE = 1,
    CUDA_ACCESS_READ_WRITE = 3,
    CUDA_LEAST_GRANULARITY = 0,
};

#endif
