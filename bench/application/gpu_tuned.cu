// The exported functions, each as JOB_by_hone.
#include "gpu_calls.h"
#include "tuned.h"

#ifdef HONE_HAS_COPY_CUDA
CONTENDER(copy_by_hone, char, hone_copy_cuda(a, b, n, stream))
#endif
#ifdef HONE_HAS_FILL_CUDA
CONTENDER(fill_by_hone, char, hone_fill_cuda(a, 63, n, stream))
#endif
#ifdef HONE_HAS_SCALE_F32_CUDA
CONTENDER(scale_f32_by_hone, float, hone_scale_f32_cuda(a, b, 3, n, stream))
#endif
#ifdef HONE_HAS_ADD_F32_CUDA
CONTENDER(add_f32_by_hone, float, hone_add_f32_cuda(a, b, c, n, stream))
#endif
#ifdef HONE_HAS_TRIAD_F32_CUDA
CONTENDER(triad_f32_by_hone, float, hone_triad_f32_cuda(a, b, c, 3, n, stream))
#endif
#ifdef HONE_HAS_TRIAD_F64_CUDA
CONTENDER(triad_f64_by_hone, double, hone_triad_f64_cuda(a, b, c, 3, n, stream))
#endif
#ifdef HONE_HAS_DOT_F32_CUDA
CONTENDER(dot_f32_by_hone, float, hone_dot_f32_cuda(a, b, c, n, stream))
#endif
#ifdef HONE_HAS_DOT_F64_CUDA
CONTENDER(dot_f64_by_hone, double, hone_dot_f64_cuda(a, b, c, n, stream))
#endif
#ifdef HONE_HAS_SUM_F32_CUDA
CONTENDER(sum_f32_by_hone, float, hone_sum_f32_cuda(a, c, n, stream))
#endif
