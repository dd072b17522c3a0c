// Compiles only if what runtime/gpu/ declares agrees with the vendor's own headers: CUDA's with
// -DCHECK_CUDA, HIP's with -DCHECK_HIP, and the code object manager's with -DCHECK_COMGR.
#include <cstddef>
#include <type_traits>

extern "C" {
#include "runtime/gpu/cuda.h"
#include "runtime/gpu/disassemble.h"
#include "runtime/gpu/hip.h"
#include "runtime/gpu/vendor.h"
}

// hone spells enumerations as int, and handles and device addresses as void *. Two types agree if
// the calling convention cannot tell them apart, nor what they point to.
template <class Ours, class Theirs> constexpr bool agree();

template <class Ours, class Theirs> struct signatures_agree : std::false_type {
};
template <class OurResult, class... Ours, class TheirResult, class... Theirs>
struct signatures_agree<OurResult(Ours...), TheirResult(Theirs...)>
    : std::bool_constant<agree<OurResult, TheirResult>() && (agree<Ours, Theirs>() && ...)> {
};

template <class Ours, class Theirs> constexpr bool agree()
{
    using OurTarget = std::remove_pointer_t<Ours>;
    using TheirTarget = std::remove_pointer_t<Theirs>;
    if constexpr (std::is_function_v<Ours>)
        return signatures_agree<Ours, Theirs>::value;
    else if constexpr (std::is_void_v<Ours> || std::is_void_v<Theirs>)
        return std::is_void_v<Ours> && std::is_void_v<Theirs>;
    else if constexpr (std::is_pointer_v<Ours> && !std::is_void_v<OurTarget>)
        return std::is_pointer_v<Theirs> && agree<OurTarget, TheirTarget>();
    else
        return sizeof(Ours) == sizeof(Theirs) &&
               std::is_floating_point_v<Ours> == std::is_floating_point_v<Theirs>;
}

static_assert(agree<int(void **), unsigned(unsigned long long *)>());
static_assert(!agree<int(size_t *), int(unsigned *)>() && !agree<int(int), int(float)>());

// HIP overloads some functions with templates; passing the name picks the plain one.
template <class Result, class... Parameters>
auto plain(Result (*function)(Parameters...)) -> decltype(function);

#define CHECK(name, result, parameters)                                                            \
    static_assert(agree<result parameters, std::remove_pointer_t<decltype(plain(name))>>(), #name);
#define SAME(ours, theirs) static_assert((long)(ours) == (long)(theirs), #theirs);

#ifdef CHECK_CUDA
#include <cuda.h>
#include <nvrtc.h>

#define CHECK_SHARED(name, cuda, hip, parameters) CHECK(cuda, int, parameters)
#define CHECK_ATTRIBUTE(name, cuda, cuda_number, hip, hip_number)                                  \
    SAME(cuda_number, CU_DEVICE_ATTRIBUTE_##cuda)
CUDA_DRIVER_ENTRIES(CHECK)
CUDA_COMPILER_ENTRIES(CHECK)
#if CUDA_VERSION >= 12040
CUDA_OPTIONAL_ENTRIES(CHECK)
SAME(offsetof(cuda_launch, shared_bytes), offsetof(CUlaunchConfig, sharedMemBytes))
SAME(offsetof(cuda_launch, attributes), offsetof(CUlaunchConfig, attrs))
SAME(offsetof(cuda_launch, attribute_count), offsetof(CUlaunchConfig, numAttrs))
SAME(offsetof(cuda_launch_attribute, value), offsetof(CUlaunchAttribute, value))
SAME(sizeof(cuda_launch_attribute), sizeof(CUlaunchAttribute))
SAME(CUDA_LAUNCH_EARLY, CU_LAUNCH_ATTRIBUTE_PROGRAMMATIC_STREAM_SERIALIZATION)
#endif
SAME(GPU_SUCCESS, CUDA_SUCCESS)
SAME(GPU_SUCCESS, NVRTC_SUCCESS)
SAME(GPU_OUT_OF_MEMORY, CUDA_ERROR_OUT_OF_MEMORY)
SAME(GPU_NO_DEVICE, CUDA_ERROR_NO_DEVICE)
SAME(GPU_ECC_UNCORRECTABLE, CUDA_ERROR_ECC_UNCORRECTABLE)
SAME(GPU_PEER_ALREADY_ENABLED, CUDA_ERROR_PEER_ACCESS_ALREADY_ENABLED)
SAME(GPU_COMPILER_OUT_OF_MEMORY, NVRTC_ERROR_OUT_OF_MEMORY)
SAME(GPU_COMPILER_LACKS_BUILTINS, NVRTC_ERROR_BUILTIN_OPERATION_FAILURE)
#define CHECK_ERROR(name, number) SAME(number, CUDA_ERROR_##name)
CUDA_MACHINE_ERRORS(CHECK_ERROR)
SAME(CUDA_INTEGRATED, CU_DEVICE_ATTRIBUTE_INTEGRATED)
SAME(CUDA_ALLOCATION_RESIDENT, CU_MEM_ALLOCATION_TYPE_PINNED)
SAME(CUDA_LOCATION_DEVICE, CU_MEM_LOCATION_TYPE_DEVICE)
SAME(CUDA_ACCESS_READ_WRITE, CU_MEM_ACCESS_FLAGS_PROT_READWRITE)
SAME(CUDA_LEAST_GRANULARITY, CU_MEM_ALLOC_GRANULARITY_MINIMUM)
SAME(offsetof(cuda_location, id), offsetof(CUmemLocation, id))
SAME(offsetof(cuda_allocation, location), offsetof(CUmemAllocationProp, location))
SAME(offsetof(cuda_access, flags), offsetof(CUmemAccessDesc, flags))
SAME(CUDA_CAPABILITY_MAJOR, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR)
SAME(CUDA_CAPABILITY_MINOR, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR)
SAME(CUDA_MAX_DYNAMIC_SHARED, CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES)
SAME(CUDA_PTX_VERSION, CU_FUNC_ATTRIBUTE_PTX_VERSION)
SAME(CUDA_PINNED_PORTABLE, CU_MEMHOSTALLOC_PORTABLE)
SAME(CUDA_PINNED_MAPPED, CU_MEMHOSTALLOC_DEVICEMAP)
SAME(CUDA_PINNED_WRITE_COMBINED, CU_MEMHOSTALLOC_WRITECOMBINED)
#endif

#ifdef CHECK_HIP
#define __HIP_PLATFORM_AMD__
#define __HIP_DISABLE_CPP_FUNCTIONS__
#include <hip/hip_runtime_api.h>
#include <hip/hiprtc.h>

#define CHECK_SHARED(name, cuda, hip, parameters) CHECK(hip, int, parameters)
#define CHECK_ATTRIBUTE(name, cuda, cuda_number, hip, hip_number)                                  \
    SAME(hip_number, hipDeviceAttribute##hip)
HIP_DRIVER_ENTRIES(CHECK)
#ifdef hipGetDeviceProperties
SAME(HIP_6_PROPERTIES_BYTES, sizeof(hipDeviceProp_tR0600))
SAME(HIP_6_ARCH_OFFSET, offsetof(hipDeviceProp_tR0600, gcnArchName))
#else
SAME(HIP_5_PROPERTIES_BYTES, sizeof(hipDeviceProp_t))
SAME(HIP_5_ARCH_OFFSET, offsetof(hipDeviceProp_t, gcnArchName))
#define hipGetDevicePropertiesR0600 hipGetDeviceProperties
#endif
HIP_OPTIONAL_ENTRIES(CHECK)
SAME(GPU_SUCCESS, hipSuccess)
SAME(GPU_SUCCESS, HIPRTC_SUCCESS)
SAME(GPU_OUT_OF_MEMORY, hipErrorOutOfMemory)
SAME(GPU_NO_DEVICE, hipErrorNoDevice)
SAME(GPU_ECC_UNCORRECTABLE, hipErrorECCNotCorrectable)
SAME(GPU_PEER_ALREADY_ENABLED, hipErrorPeerAccessAlreadyEnabled)
SAME(GPU_COMPILER_OUT_OF_MEMORY, HIPRTC_ERROR_OUT_OF_MEMORY)
SAME(GPU_COMPILER_LACKS_BUILTINS, HIPRTC_ERROR_BUILTIN_OPERATION_FAILURE)
SAME(HIP_COPY_ANY_DIRECTION, hipMemcpyDefault)
SAME(HIP_PINNED_PORTABLE, hipHostMallocPortable)
SAME(HIP_PINNED_MAPPED, hipHostMallocMapped)
SAME(HIP_PINNED_COHERENT, hipHostMallocCoherent)
#endif

#ifdef CHECK_SHARED
GPU_DRIVER_ENTRIES(CHECK_SHARED)
GPU_COMPILER_ENTRIES(CHECK_SHARED)
GPU_ATTRIBUTES(CHECK_ATTRIBUTE)
#endif

#ifdef CHECK_COMGR
#if __has_include(<amd_comgr/amd_comgr.h>)
#include <amd_comgr/amd_comgr.h>
#else
#include <amd_comgr.h>
#endif
COMGR_ENTRIES(CHECK)
#endif
