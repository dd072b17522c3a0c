-- The functions that generated GPU code calls, in parts. Each part guards itself against a second
-- inclusion, so preludes may be repeated in one unit.
local Writer = require "generator.writer"
local early = require "generator.gpu.early"

local prelude = {}

---@alias PreludePart "packs"|"shifted"|"half"|"reduction"|"launcher"

local LOAD = [[
template <int COUNT, class T>
__device__ __forceinline__ void hone_load_%s(T *to, const T *from)
{
    typedef typename hone_word<COUNT * sizeof(T)>::type Word;
    const Word *address = (const Word *)from;
    const Word word = %s;
    memcpy(to, &word, sizeof word);
}
]]

local STORE = [[
template <int COUNT, class T>
__device__ __forceinline__ void hone_store_%s(T *to, const T *from)
{
    typedef typename hone_word<COUNT * sizeof(T)>::type Word;
    Word *address = (Word *)to, word;
    memcpy(&word, from, sizeof word);
    %s;
}
]]

local SHIFT = [[
/* Keeps WORDS words of twice as many, from `shift` bytes in. A computed subscript would take the
 * words out of registers, so they move by two places and then by one. */
template <int WORDS, int BY>
__device__ __forceinline__ void hone_skip(unsigned *words, unsigned shift)
{
#pragma unroll
    for (int k = 0; k < WORDS + BY; k++) {
        const unsigned kept = words[k], moved = words[k + BY];
        words[k] = shift & 4 * BY ? moved : kept;
    }
}
template <int WORDS>
__device__ __forceinline__ void hone_shift(unsigned *words, unsigned shift)
{
    hone_skip<WORDS, WORDS / 2>(words, shift);
    hone_skip<WORDS, WORDS / 4>(words, shift);
#pragma unroll
    for (int k = 0; k < WORDS; k++) {
        const unsigned long long pair = (unsigned long long)words[k + 1] << 32 | words[k];
        words[k] = (unsigned)(pair >> 8 * (shift & 3));
    }
}
]]

local SHIFTED_LOAD = [[
template <int COUNT, class T>
__device__ __forceinline__ void hone_load_shifted_%s(T *to, const T *from, unsigned shift)
{
    const int WORDS = COUNT * sizeof(T) / 4;
    const unsigned *aligned = (const unsigned *)((const char *)from - shift);
    unsigned words[2 * WORDS];
    hone_load_%s<WORDS>(words, aligned);
    hone_load_%s<WORDS>(words + WORDS, aligned + WORDS);
    hone_shift<WORDS>(words, shift);
    memcpy(to, words, 4 * WORDS);
}
]]

local REDUCTION = [[
struct hone_sum_of {
    template <class T> __device__ T operator()(T a, T b) const { return (T)(a + b); }
};
struct hone_min_of {
    template <class T> __device__ T operator()(T a, T b) const { return b < a ? b : a; }
};
struct hone_max_of {
    template <class T> __device__ T operator()(T a, T b) const { return b > a ? b : a; }
};

/* Folds `value` into `*total` atomically, through the aligned word that holds it. */
template <class T, class Combine>
__device__ __forceinline__ void hone_swap_in(T *total, T value, Combine combine)
{
    typedef typename hone_atomic_word<sizeof(T) == 8>::type Word;
    const unsigned place = (unsigned)((size_t)total %% sizeof(Word));
    Word *address = (Word *)((char *)total - place);
    for (Word seen = *(volatile Word *)address;;) {
        const Word part = seen >> 8 * place;
        Word flipped = part;
        T old;
        memcpy(&old, &part, sizeof old);
        const T folded = combine(old, value);
        memcpy(&flipped, &folded, sizeof folded);
        flipped = (flipped ^ part) << 8 * place;
        if (!flipped) return;
        const Word found = atomicCAS(address, seen, seen ^ flipped);
        if (found == seen) return;
        seen = found;
    }
}

template <class T, class Combine>
__device__ __forceinline__ void hone_commit(T *total, T value, Combine combine)
{
    hone_swap_in(total, value, combine);
}
/* Small integers have no atomic addition. Exclusive or adds without carrying, and leaves the rest
 * of the word alone; each round then adds the carries of the last. */
template <class T> __device__ __forceinline__ void hone_commit(T *total, T value, hone_sum_of)
{
    const unsigned place = (unsigned)((size_t)total %% 4);
    unsigned *address = (unsigned *)((char *)total - place);
    while (value) {
        const unsigned old = atomicXor(address, (unsigned)value << 8 * place) >> 8 * place;
        value = (T)((old & value) << 1);
    }
}
__device__ __forceinline__ void hone_commit(float *total, float value, hone_sum_of sum)
{
    /* The atomic addition flushes subnormal numbers, which matters only beside tiny ones. */
    if (::fabsf(value) > 1e-30f)
        atomicAdd(total, value);
    else
        hone_swap_in(total, value, sum);
}
%s
template <class T, class Combine>
__device__ __forceinline__ T hone_reduce_wave(T value, Combine combine)
{
#pragma unroll
    for (int distance = %s / 2; distance > 0; distance /= 2)
        value = combine(value, (T)%s);
    return value;
}

/* Combines the values of a block's threads. A lone block stores the result; one of several folds
 * it into `*total`, which starts as `identity`. */
template <int BLOCK, class T, class Combine>
__device__ __forceinline__ void hone_reduce(T *total, T value, T identity, Combine combine)
{
    __shared__ T of_wave[BLOCK / 32];
    const unsigned wave = %s;
    value = hone_reduce_wave(value, combine);
    if (threadIdx.x %% wave == 0) of_wave[threadIdx.x / wave] = value;
    __syncthreads();
    if (threadIdx.x >= wave) return;
    value = hone_reduce_wave(threadIdx.x < BLOCK / wave ? of_wave[threadIdx.x] : identity, combine);
    if (threadIdx.x != 0) return;
    if (gridDim.x == 1)
        *total = value;
    else
        hone_commit(total, value, combine);
}
]]

local ATOMIC_WORD = [[
template <bool WIDE> struct hone_atomic_word { typedef unsigned type; };
template <> struct hone_atomic_word<true> { typedef unsigned long long type; };
]]

local NATIVE_SUM = [[
__device__ __forceinline__ void hone_commit(%s *total, %s value, hone_sum_of)
{
    atomicAdd(total, value);
}
]]

---@type table<PreludePart, fun(target: GpuTarget): string[]>
local PARTS = {}

function PARTS.packs(target)
  local words = Writer.new()
  words:line "template <int BYTES> struct hone_word;"
  for _, bytes in ipairs { 1, 2, 4, 8, 16 } do
    words:line("template <> struct hone_word<%d> { typedef %s type; };", bytes, target.words[bytes])
  end
  local texts = { words:text(), target.access_support }
  for _, hint in ipairs(target.loads) do
    table.insert(texts, LOAD:format(hint.name, hint.access))
  end
  for _, hint in ipairs(target.stores) do
    table.insert(texts, STORE:format(hint.name, hint.access))
  end
  return texts
end

function PARTS.shifted(target)
  local texts = { SHIFT }
  for _, hint in ipairs(target.loads) do
    table.insert(texts, SHIFTED_LOAD:format(hint.name, hint.name, hint.name))
  end
  return texts
end

function PARTS.half(target)
  return { target.half }
end

function PARTS.reduction(target)
  local native = ""
  for _, type in ipairs { "f64", "u32", "u64" } do
    native = native .. NATIVE_SUM:format(target.types[type], target.types[type])
  end
  local shuffle = target.shuffle_down:format("value", "distance")
  return { ATOMIC_WORD, REDUCTION:format(native, target.wave, shuffle, target.wave) }
end

function PARTS.launcher()
  return { early.LAUNCHER }
end

---@param target GpuTarget
---@param parts PreludePart[] "shifted" must follow "packs"
---@param launches_early? boolean adds the host's part
---@return string
function prelude.text(target, parts, launches_early)
  local texts = {}
  parts = launches_early and { "launcher", table.unpack(parts) } or parts
  for position, part in ipairs(parts) do
    local guard = ("HONE_%s_%s"):format(target.name, part):upper()
    local body = table.concat(PARTS[part](target), "\n")
    texts[position] = ("#ifndef %s\n#define %s\n%s#endif\n\n"):format(guard, guard, body)
  end
  return table.concat(texts)
end

return prelude
