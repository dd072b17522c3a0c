// What a CUDA or HIP kernel sees when the host's C++ compiler builds it. Each dialect gets only
// the intrinsics that its real compiler has. No system header is read, which keeps compiles short.
#pragma once

#include "module.h"

extern "C" {
emulated_machine emulated;
extern const unsigned emulated_wave = EMULATED_WAVE;
alignas(1024) char emulated_shared[EMULATED_DYNAMIC_SHARED_BYTES];
}

#define __global__
#define __device__
#define __host__
#define __constant__
#define __shared__ thread_local
#define __forceinline__ inline
#define __launch_bounds__(...)
#define __align__(bytes) __attribute__((aligned(bytes)))

typedef decltype(sizeof 0) size_t;
typedef decltype((char *)0 - (char *)0) ptrdiff_t;
static const emulated_index &threadIdx = emulated.thread, &blockIdx = emulated.block;
static const emulated_index &blockDim = emulated.block_size, &gridDim = emulated.grid_size;
constexpr int warpSize = EMULATED_WAVE;

extern "C" {
int printf(const char *, ...);
void *memcpy(void *, const void *, size_t) noexcept;
void *memset(void *, int, size_t) noexcept;
}

template <class To, class From> To emulated_bits(From from)
{
    To to{};
    __builtin_memcpy(&to, &from, sizeof to < sizeof from ? sizeof to : sizeof from);
    return to;
}

// Kernels and variables, as the emulator finds and calls them.

template <size_t... I> struct emulated_indices {};
template <size_t N, size_t... I> struct emulated_count : emulated_count<N - 1, N - 1, I...> {};
template <size_t... I> struct emulated_count<0, I...> : emulated_indices<I...> {};

template <class... A> struct emulated_signature {
    static constexpr unsigned long bytes[] = {sizeof(A)..., 0};
    template <size_t... I> static void apply(void *kernel, void **values, emulated_indices<I...>)
    {
        ((void (*)(A...))kernel)(*(A *)values[I]...);
    }
    static void call(void *kernel, void **values)
    {
        apply(kernel, values, emulated_count<sizeof...(A)>());
    }
};

template <class... A> emulated_symbol emulated_describe(const char *name, void (*kernel)(A...))
{
    using signature = emulated_signature<A...>;
    return {name, (void *)kernel, 0, signature::call, signature::bytes};
}

template <class T> emulated_symbol emulated_describe(const char *name, const T *variable)
{
    return {name, (void *)variable, sizeof(T), nullptr, nullptr};
}

// Vector types, whose alignment the compiled code checks at every access.

#define EMULATED_VECTORS(name, T)                                                                  \
    struct alignas(2 * sizeof(T)) name##2 { T x, y; };                                             \
    struct name##3 { T x, y, z; };                                                                 \
    struct alignas(sizeof(T) < 4 ? 4 * sizeof(T) : 16) name##4 { T x, y, z, w; };                  \
    inline name##2 make_##name##2(T x, T y) { return {x, y}; }                                     \
    inline name##3 make_##name##3(T x, T y, T z) { return {x, y, z}; }                             \
    inline name##4 make_##name##4(T x, T y, T z, T w) { return {x, y, z, w}; }
EMULATED_VECTORS(char, signed char)
EMULATED_VECTORS(uchar, unsigned char)
EMULATED_VECTORS(short, short)
EMULATED_VECTORS(ushort, unsigned short)
EMULATED_VECTORS(int, int)
EMULATED_VECTORS(uint, unsigned)
EMULATED_VECTORS(longlong, long long)
EMULATED_VECTORS(ulonglong, unsigned long long)
EMULATED_VECTORS(float, float)
EMULATED_VECTORS(double, double)

// Arithmetic.

#define EMULATED_MATH_1(name)                                                                      \
    inline double name(double x) { return __builtin_##name(x); }                                   \
    inline float name##f(float x) { return __builtin_##name##f(x); }
#define EMULATED_MATH_2(name)                                                                      \
    inline double name(double x, double y) { return __builtin_##name(x, y); }                      \
    inline float name##f(float x, float y) { return __builtin_##name##f(x, y); }
EMULATED_MATH_1(sqrt) EMULATED_MATH_1(fabs) EMULATED_MATH_1(floor) EMULATED_MATH_1(ceil)
EMULATED_MATH_1(trunc) EMULATED_MATH_1(rint) EMULATED_MATH_1(exp) EMULATED_MATH_1(log)
EMULATED_MATH_1(sin) EMULATED_MATH_1(cos) EMULATED_MATH_1(tanh)
EMULATED_MATH_2(fmin) EMULATED_MATH_2(fmax) EMULATED_MATH_2(pow) EMULATED_MATH_2(fmod)
inline double fma(double x, double y, double z) { return __builtin_fma(x, y, z); }
inline float fmaf(float x, float y, float z) { return __builtin_fmaf(x, y, z); }
inline float rsqrtf(float x) { return 1 / sqrtf(x); }
template <class T> bool isnan(T x) { return x != x; }
template <class T> bool isinf(T x) { return __builtin_isinf(x); }
template <class T> bool isfinite(T x) { return __builtin_isfinite(x); }
template <class A, class B> auto min(A a, B b) { return b < a ? b : a; }
template <class A, class B> auto max(A a, B b) { return a < b ? b : a; }
template <class T> T abs(T x) { return x < 0 ? -x : x; }
inline int __popc(unsigned x) { return __builtin_popcount(x); }
inline int __popcll(unsigned long long x) { return __builtin_popcountll(x); }
inline int __ffs(int x) { return __builtin_ffs(x); }
inline int __clz(int x) { return x ? __builtin_clz(x) : 32; }
inline float __int_as_float(int x) { return emulated_bits<float>(x); }
inline float __uint_as_float(unsigned x) { return emulated_bits<float>(x); }
inline int __float_as_int(float x) { return emulated_bits<int>(x); }
inline unsigned __float_as_uint(float x) { return emulated_bits<unsigned>(x); }
inline double __longlong_as_double(long long x) { return emulated_bits<double>(x); }
inline long long __double_as_longlong(double x) { return emulated_bits<long long>(x); }
inline unsigned __funnelshift_r(unsigned low, unsigned high, unsigned bits)
{
    return (unsigned)(((unsigned long long)high << 32 | low) >> (bits & 31));
}

// Atomics. Only one thread runs at a time.

#define EMULATED_ATOMIC(name, result)                                                              \
    template <class T, class V> T name(T *address, V operand)                                      \
    {                                                                                              \
        static_assert(sizeof(T) >= 4, "atomics take 32 or 64 bits");                               \
        T old = *address, value = (T)operand;                                                      \
        *address = result;                                                                         \
        return old;                                                                                \
    }
EMULATED_ATOMIC(atomicAdd, old + value)
EMULATED_ATOMIC(atomicSub, old - value)
EMULATED_ATOMIC(atomicExch, value)
EMULATED_ATOMIC(atomicMin, min(old, value))
EMULATED_ATOMIC(atomicMax, max(old, value))
EMULATED_ATOMIC(atomicAnd, old & value)
EMULATED_ATOMIC(atomicOr, old | value)
EMULATED_ATOMIC(atomicXor, old ^ value)
EMULATED_ATOMIC(atomicInc, old >= value ? 0 : old + 1)
template <class T, class E, class V> T atomicCAS(T *address, E expected, V value)
{
    return atomicExch(address, *address == (T)expected ? (T)value : *address);
}

// Threads waiting for each other.

inline void __syncthreads() { emulated.barrier(0); }
inline int __syncthreads_count(int vote) { return emulated.barrier(vote); }
inline int __syncthreads_or(int vote) { return emulated.barrier(vote) > 0; }
inline void __threadfence() { __asm__ volatile("" ::: "memory"); }
inline void __threadfence_block() { __threadfence(); }
inline void __threadfence_system() { __threadfence(); }
inline long long clock64() { return emulated.nanoseconds(); }

// `place` counts within the caller's group of `width` lanes; outside it, the caller's value stays.
template <class T> T emulated_shuffle(T value, unsigned place, unsigned width)
{
    unsigned source = place < width ? emulated.lane / width * width + place : emulated.lane;
    return emulated_bits<T>(emulated.shuffle(emulated_bits<unsigned long long>(value), source));
}

#define EMULATED_SHUFFLE(name, place, ...)                                                         \
    template <class T> T name(__VA_ARGS__ T value, unsigned operand, unsigned width = warpSize)    \
    {                                                                                              \
        return emulated_shuffle(value, place, width);                                              \
    }
#define EMULATED_SHUFFLES(suffix, ...)                                                             \
    EMULATED_SHUFFLE(__shfl##suffix, operand % width, __VA_ARGS__)                                 \
    EMULATED_SHUFFLE(__shfl_up##suffix, emulated.lane % width - operand, __VA_ARGS__)              \
    EMULATED_SHUFFLE(__shfl_down##suffix, emulated.lane % width + operand, __VA_ARGS__)            \
    EMULATED_SHUFFLE(__shfl_xor##suffix, (emulated.lane % width) ^ operand, __VA_ARGS__)

// An asm statement with no instruction only hides values from the optimiser.
template <class... T> void ptx_(T &&...) { __threadfence(); }

// t * t + t on a pair of halves, which is exact in a double.
inline void emulated_half_mad(unsigned &to, unsigned from)
{
    to = 0;
    for (int shift = 0; shift < 32; shift += 16) {
        const double t = emulated_bits<_Float16>(from >> shift);
        to |= emulated_bits<unsigned>((_Float16)(t * t + t)) << shift;
    }
}

#ifdef __CUDA_ARCH__

EMULATED_SHUFFLES(_sync, unsigned, )
inline unsigned __ballot_sync(unsigned, int vote) { return emulated.ballot(vote); }
inline int __any_sync(unsigned, int vote) { return emulated.ballot(vote) != 0; }
inline int __all_sync(unsigned, int vote) { return emulated.ballot(!vote) == 0; }
inline void __syncwarp(unsigned = ~0U) { emulated.ballot(0); }
inline void __trap() { emulated.trap(); }
inline float __fmul_rn(float x, float y) { return x * y; }
inline double __dmul_rn(double x, double y) { return x * y; }
inline void __nanosleep(unsigned) { __threadfence(); }

#define EMULATED_LOAD(name) template <class T> T name(const T *address) { return *address; }
#define EMULATED_STORE(name) template <class T> void name(T *address, T value) { *address = value; }
EMULATED_LOAD(__ldg) EMULATED_LOAD(__ldca) EMULATED_LOAD(__ldcg) EMULATED_LOAD(__ldcs)
EMULATED_LOAD(__ldlu) EMULATED_LOAD(__ldcv)
EMULATED_STORE(__stwb) EMULATED_STORE(__stcg) EMULATED_STORE(__stcs) EMULATED_STORE(__stwt)

// Inline PTX, as rewrite.c spells it.
inline void ptx_griddepcontrol_wait() {}
inline void ptx_trap() { emulated.trap(); }
template <class... T> void ptx_st_global_v2_u32(uint2 *to, T... parts) { *to = {parts...}; }
template <class... T> void ptx_st_global_v4_u32(uint4 *to, T... parts) { *to = {parts...}; }
inline void ptx_fma_rn_f16x2(unsigned &to, unsigned from) { emulated_half_mad(to, from); }
inline void ptx_mad_lo_u32(unsigned &to, unsigned from) { to = from * from + from; }
inline void ptx_cvt_f32_f16(float &to, unsigned short from) { to = emulated_bits<_Float16>(from); }
inline void ptx_cvt_rn_f16_f32(unsigned short &to, float from)
{
    to = emulated_bits<unsigned short>((_Float16)from);
}
inline void ptx_cvt_rn_f16_f64(unsigned short &to, double from)
{
    to = emulated_bits<unsigned short>((_Float16)from);
}

#else

EMULATED_SHUFFLES(, )
inline void ptx_v_pk_fma_f16(unsigned &to, unsigned from) { emulated_half_mad(to, from); }
inline unsigned long long __ballot(int vote) { return emulated.ballot(vote); }
inline int __any(int vote) { return emulated.ballot(vote) != 0; }
inline int __all(int vote) { return emulated.ballot(!vote) == 0; }
template <class T> T __ldg(const T *address) { return *address; }
#define __builtin_nontemporal_load(address) (*(address))
#define __builtin_nontemporal_store(value, address) ((void)(*(address) = (value)))
#define __builtin_trap() emulated.trap()

#endif
