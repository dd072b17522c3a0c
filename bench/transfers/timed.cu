// Times the function exported to tuned.h, and the library's, as TransferBench times its executors:
// a new thread puts one call between two events on an idle stream, and the mean is taken.
#include "tuned.h"

#include <cstdio>
#include <cstdlib>
#include <thread>

enum { WARM_UPS = 3, FILL_BYTE = 75, PATTERN_PERIOD = 251 };

struct Side {
    int pinned;
    size_t offset_bytes;
};

static void must(cudaError_t status)
{
    if (status == cudaSuccess) return;
    fprintf(stderr, "CUDA: %s\n", cudaGetErrorString(status));
    exit(1);
}

struct Buffer {
    Buffer(Side side, size_t bytes) : pinned(side.pinned)
    {
        bytes += side.offset_bytes;
        must(pinned ? cudaMallocHost(&base, bytes) : cudaMalloc(&base, bytes));
        data = static_cast<unsigned char *>(base) + side.offset_bytes;
    }
    ~Buffer()
    {
        must(pinned ? cudaFreeHost(base) : cudaFree(base));
    }
    bool pinned;
    void *base;
    unsigned char *data;
};

__device__ unsigned differences;

static __global__ void write_pattern(unsigned char *data, size_t bytes, int shift)
{
    size_t i = size_t(blockIdx.x) * blockDim.x + threadIdx.x;
    if (i < bytes) data[i] = (i + shift) % PATTERN_PERIOD;
}

static __global__ void find_differences(const unsigned char *data, size_t bytes, bool filled)
{
    size_t i = size_t(blockIdx.x) * blockDim.x + threadIdx.x;
    if (i < bytes && data[i] != (filled ? FILL_BYTE : i % PATTERN_PERIOD)) differences = 1;
}

#ifdef HONE_HAS_FILL_CUDA
static const bool FILLS = true;
static cudaError_t call(bool tuned, void *dst, const void *, size_t bytes, cudaStream_t stream)
{
    return tuned ? hone_fill_cuda(dst, FILL_BYTE, bytes, stream)
                 : cudaMemsetAsync(dst, FILL_BYTE, bytes, stream);
}
#else
static const bool FILLS = false;
static cudaError_t call(bool tuned, void *dst, const void *src, size_t bytes, cudaStream_t stream)
{
    return tuned ? hone_copy_cuda(dst, src, bytes, stream)
                 : cudaMemcpyAsync(dst, src, bytes, cudaMemcpyDefault, stream);
}
#endif

// Gives the library's mean time and then the tuned function's; false if a result was wrong.
extern "C" bool time_calls(Side from, Side to, size_t bytes, int iterations, double mean_s[2])
{
    Buffer src(from, bytes), dst(to, bytes);
    const unsigned block = 1024, grid = (bytes + block - 1) / block;
    cudaStream_t stream;
    cudaEvent_t start, stop;
    must(cudaStreamCreate(&stream));
    must(cudaEventCreate(&start));
    must(cudaEventCreate(&stop));
    write_pattern<<<grid, block>>>(src.data, bytes, 0);
    for (bool tuned : {false, true}) {
        write_pattern<<<grid, block>>>(dst.data, bytes, 1);
        must(cudaDeviceSynchronize());
        mean_s[tuned] = 0;
        for (int iteration = -WARM_UPS; iteration < iterations; iteration++) {
            float elapsed_ms;
            std::thread([&] {
                must(cudaSetDevice(0));
                must(cudaEventRecord(start, stream));
                must(call(tuned, dst.data, src.data, bytes, stream));
                must(cudaEventRecord(stop, stream));
                must(cudaStreamSynchronize(stream));
                must(cudaEventElapsedTime(&elapsed_ms, start, stop));
            }).join();
            if (iteration >= 0) mean_s[tuned] += 1e-3 * elapsed_ms / iterations;
        }
        find_differences<<<grid, block>>>(dst.data, bytes, FILLS);
    }
    unsigned wrong;
    must(cudaMemcpyFromSymbol(&wrong, differences, sizeof wrong));
    must(cudaEventDestroy(start));
    must(cudaEventDestroy(stop));
    must(cudaStreamDestroy(stream));
    return !wrong;
}
