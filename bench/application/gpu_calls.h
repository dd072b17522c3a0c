// How gpu.py calls a contender: on the given stream, with a reduction's result in `c`.
#ifndef HONE_BENCH_APPLICATION_GPU_CALLS_H
#define HONE_BENCH_APPLICATION_GPU_CALLS_H

#include <cstddef>
#include <cuda_runtime.h>

#define CONTENDER(name, type, ...)                                                                 \
    extern "C" int name(type *a, type *b, type *c, size_t n, cudaStream_t stream)                  \
    {                                                                                              \
        return int(__VA_ARGS__);                                                                   \
    }

#endif
