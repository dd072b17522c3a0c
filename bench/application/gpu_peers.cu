// The vendor's libraries, each as JOB_by_PEER.
#include "gpu_calls.h"

#include <cub/device/device_reduce.cuh>
#include <cub/device/device_transform.cuh>
#include <cublas_v2.h>

static cublasHandle_t blas;
static void *scratch;
static size_t scratch_bytes = 32 << 20;

extern "C" int start_peers()
{
    return cublasCreate(&blas) || cublasSetPointerMode(blas, CUBLAS_POINTER_MODE_DEVICE) ||
           cudaMalloc(&scratch, scratch_bytes);
}

// Without a workspace of the caller's, cuBLAS would allocate one in each captured call.
extern "C" int use_stream(cudaStream_t stream)
{
    return cublasSetStream(blas, stream) || cublasSetWorkspace(blas, scratch, scratch_bytes);
}

template <class T> struct Scale {
    __device__ T operator()(T b) const
    {
        return 3 * b;
    }
};
template <class T> struct Add {
    __device__ T operator()(T b, T c) const
    {
        return b + c;
    }
};
template <class T> struct Triad {
    __device__ T operator()(T b, T c) const
    {
        return b + 3 * c;
    }
};

template <class Operation, class T, class... Inputs>
static cudaError_t transform(cudaStream_t stream, size_t n, T *output, Inputs... inputs)
{
    return cub::DeviceTransform::Transform(cuda::std::make_tuple(inputs...), output, (long long)n,
                                           Operation{}, stream);
}

CONTENDER(copy_by_cudaMemcpy, char, cudaMemcpyAsync(a, b, n, cudaMemcpyDeviceToDevice, stream))
CONTENDER(copy_by_cuBLAS, double, cublasDcopy_64(blas, n / sizeof(double), b, 1, a, 1))
CONTENDER(fill_by_cudaMemset, char, cudaMemsetAsync(a, 63, n, stream))
CONTENDER(scale_f32_by_CUB, float, transform<Scale<float>>(stream, n, a, b))
CONTENDER(add_f32_by_CUB, float, transform<Add<float>>(stream, n, a, b, c))
CONTENDER(triad_f32_by_CUB, float, transform<Triad<float>>(stream, n, a, b, c))
CONTENDER(triad_f64_by_CUB, double, transform<Triad<double>>(stream, n, a, b, c))
CONTENDER(dot_f32_by_cuBLAS, float, cublasSdot_64(blas, n, a, 1, b, 1, c))
CONTENDER(dot_f64_by_cuBLAS, double, cublasDdot_64(blas, n, a, 1, b, 1, c))
CONTENDER(sum_f32_by_CUB, float,
          cub::DeviceReduce::Sum(scratch, scratch_bytes, a, c, (long long)n, stream))
