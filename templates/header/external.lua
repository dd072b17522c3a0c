-- The fixed text around a copy of an external kernel's source. generator/header/external.lua fills
-- in each @name@.

local skeleton = {}

skeleton.gcc_condition = "defined(__GNUC__) && !defined(__clang__) && !defined(__CUDACC__)"

-- An external kernel's entry passes untyped pointers to the user's function, which C++ forbids.
skeleton.any_pointer = [[
#ifndef HONE_ANY_POINTER
#define HONE_ANY_POINTER
#ifdef __cplusplus
extern "C++" struct hone_pointer {
    void *address;
    hone_pointer(void *given) : address(given) {}
    template <class hone_type> operator hone_type *() const { return (hone_type *)address; }
};
#else
typedef void *hone_pointer;
#endif
#endif
]]

skeleton.copy = [[
#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wunknown-pragmas"
#pragma GCC diagnostic ignored "-Wunused-function"
#pragma GCC diagnostic ignored "-Wunused-parameter"
#pragma GCC diagnostic ignored "-Wunused-variable"
#pragma GCC diagnostic ignored "-Wsign-compare"
#ifdef __cplusplus
#pragma push_macro("restrict")
#define restrict __restrict
#endif
#ifdef __clang__
#pragma clang attribute push(__attribute__((@attribute@)), apply_to = function)
#else
#pragma GCC push_options
#ifndef __CUDACC__
#pragma GCC diagnostic ignored "-Wpragmas" /* flags that are not the optimiser's */
#pragma GCC diagnostic ignored "-Wattributes"
#pragma GCC optimize(@optimize@)
#endif
@target@#endif
@defines@@source@
@undefines@#ifdef __clang__
#pragma clang attribute pop
#else
#pragma GCC pop_options
#endif
#ifdef __cplusplus
#pragma pop_macro("restrict")
#endif
#pragma GCC diagnostic pop

]]

skeleton.call = [[
static inline void @entry@(@parameters@)
{
    @entry@_own(@arguments@);
}
]]

skeleton.call_in_team = {}

skeleton.call_in_team.bounded = [[
static inline void @entry@(@parameters@)
{
#ifdef _OPENMP
    const int hone_most = omp_get_max_threads();
    if (hone_most > @threads@) omp_set_num_threads(@threads@);
#endif
    @entry@_own(@arguments@);
#ifdef _OPENMP
    omp_set_num_threads(hone_most);
#endif
}
]]

skeleton.call_in_team.exact = [[
#include <stdio.h>
static inline void @entry@(@parameters@)
{
    int hone_room = 1;
#ifdef _OPENMP
    const int hone_most = omp_get_max_threads(), hone_dynamic = omp_get_dynamic();
    if (omp_get_active_level() < omp_get_max_active_levels()) hone_room = omp_get_thread_limit();
    omp_set_dynamic(0);
    omp_set_num_threads(@threads@);
#endif
    if (hone_room < @threads@) {
        fputs("@entry@ needs a team of @threads@ threads, so OpenMP, outside a parallel region\n",
              stderr);
        abort();
    }
    @entry@_own(@arguments@);
#ifdef _OPENMP
    omp_set_num_threads(hone_most);
    omp_set_dynamic(hone_dynamic);
#endif
}
]]

return skeleton
