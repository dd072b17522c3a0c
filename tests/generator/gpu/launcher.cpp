// Prints how hone_launch_early launches, on a made-up CUDA runtime whose device 0 runs code for
// sm_90 and whose device 1 runs code for sm_75. launch_spec.lua writes launcher.h.
#include <cuda_runtime_api.h>

#include "launcher.h"

#include <cstdio>

static int current_device;
static cudaStreamCaptureStatus capture_status;

cudaError_t cudaGetDevice(int *device)
{
    *device = current_device;
    return cudaSuccess;
}

cudaError_t cudaStreamIsCapturing(cudaStream_t, cudaStreamCaptureStatus *status)
{
    *status = capture_status;
    return cudaSuccess;
}

cudaError_t cudaFuncGetAttributes(cudaFuncAttributes *attributes, const void *)
{
    attributes->ptxVersion = current_device == 0 ? 90 : 75;
    return cudaSuccess;
}

cudaError_t cudaLaunchKernel(const void *, dim3, dim3, void **, size_t, cudaStream_t)
{
    std::puts("ordinary");
    return cudaSuccess;
}

cudaError_t cudaLaunchKernelExC(const cudaLaunchConfig_t *config, const void *, void **)
{
    std::puts(config->attrs->val.programmaticStreamSerializationAllowed ? "early" : "ordinary");
    return cudaSuccess;
}

static void launch(int device, cudaStream_t stream, cudaStreamCaptureStatus status)
{
    current_device = device;
    capture_status = status;
    hone_launch_early(launch, dim3(1), dim3(1), nullptr, stream);
}

int main()
{
    cudaStream_t own = reinterpret_cast<cudaStream_t>(&current_device);
    launch(0, cudaStreamLegacy, cudaStreamCaptureStatusNone);
    launch(1, cudaStreamLegacy, cudaStreamCaptureStatusNone);
    launch(0, nullptr, cudaStreamCaptureStatusNone);
    launch(0, own, cudaStreamCaptureStatusNone);
    launch(0, own, cudaStreamCaptureStatusActive);
}
