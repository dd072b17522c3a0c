-- The x86-64 targets, narrowest first; each inherits what it does not state from the one before.
local element = require "generator.element"

local FLOAT_LETTERS = { f32 = "s", f64 = "d" }
local INTEGER_LETTERS = { [1] = "b", [2] = "w", [4] = "d", [8] = "q" }
local JOIN_256 = "vbroadcastf128 %1, %0; vinsertf128 $1, %2, %0, %0"

---@class InstructionSet
---@field vector_bytes integer[]
---@field is_vex? boolean three operands
---@field integer_bytes? integer the widest integers that have a min and a max
---@field has_fma? boolean and f16 conversions, and integers as wide as floats

---Compilers widen a vector one half and one doubling at a time.
---@param add fun(op: string, type: ValueType, lanes: integer, text: string)
---@param bytes integer of the result
local function add_widenings(add, bytes)
  for _, from in ipairs(element.names) do
    for _, to in ipairs(element.is_integer(from) and element.names or {}) do
      local from_bytes, to_bytes = element.bytes(from), element.bytes(to)
      local lanes = bytes // to_bytes
      if element.is_integer(to) and to_bytes > from_bytes and lanes * from_bytes >= 16 then
        add("convert " .. from, to, lanes, ("vpmov%sx%s%s %%1, %%0"):format(
          element.is_signed(from) and "s" or "z", INTEGER_LETTERS[from_bytes],
          INTEGER_LETTERS[to_bytes]))
      end
    end
  end
end

---@param set InstructionSet
---@return table<string, Instruction>
local function instructions_of(set)
  local instructions = {}
  local function add(op, type, lanes, text, tied)
    local instruction = { text = text, tied = tied }
    instructions[("%s %s %d"):format(op, type, lanes)] = instruction
    return instruction
  end
  local function add_binary(op, type, lanes, mnemonic)
    local text = set.is_vex and "v" .. mnemonic .. " %2, %1, %0" or mnemonic .. " %2, %0"
    return add(op, type, lanes, text, not set.is_vex and 1 or nil)
  end
  for _, bytes in ipairs(set.vector_bytes) do
    for _, type in ipairs(element.names) do
      local size, letter = element.bytes(type), FLOAT_LETTERS[type]
      local lanes = bytes // size
      if letter then
        add_binary("min", type, lanes, "minp" .. letter)
        add_binary("max", type, lanes, "maxp" .. letter)
        add("sqrt", type, lanes, (set.is_vex and "vsqrtp" or "sqrtp") .. letter .. " %1, %0")
        if set.has_fma then
          add("fma", type, lanes, "vfmadd231p" .. letter .. " %2, %1, %0", 3).loading = {
            -- With a load on both sides, Zen 5 runs a fifth faster when this form does the second.
            { operand = 3, tied = 2, text = "vfmadd213p" .. letter .. " %3, %1, %0" },
            { operand = 2, tied = 3, text = "vfmadd231p" .. letter .. " %2, %1, %0" },
            { operand = 1, tied = 3, text = "vfmadd231p" .. letter .. " %1, %2, %0" },
          }
          add("fma", type, 1, "vfmadd231s" .. letter .. " %2, %1, %0", 3)
        end
      elseif element.is_integer(type) and size <= (set.integer_bytes or 0) then
        local suffix = (element.is_signed(type) and "s" or "u") .. INTEGER_LETTERS[size]
        add_binary("min", type, lanes, "pmin" .. suffix)
        add_binary("max", type, lanes, "pmax" .. suffix)
      end
    end
    local byte_sums = add_binary("pairs", "u8", bytes, "psadbw")
    byte_sums.ratio, byte_sums.other = 8, "0"
    local word_sums = add_binary("pairs", "i16", bytes // 2, "pmaddwd")
    word_sums.ratio, word_sums.other = 2, "1"
    if set.has_fma and bytes >= 32 then
      add_widenings(add, bytes)
      add("convert f16", "f32", bytes // 4, "vcvtph2ps %1, %0")
      add("convert f32", "f16", bytes // 4, "vcvtps2ph $0, %1, %0")
    end
  end
  return instructions
end

---@param mnemonic string
---@return table<string, Move>
local function streaming_stores(mnemonic)
  local text = mnemonic .. " %1, %0"
  return { nt = { text = text, memory = "m", vectors = 1, aligned = true, fence = "sfence" } }
end

---@type table[] each has some of the fields of a Target
return {
  {
    name = "sse2",
    arch = "x86_64",
    features = { "sse2" },
    widths = function() return { 16 } end,
    register = "x",
    lacks_byte_products = true,
    instructions = instructions_of { vector_bytes = { 16 } },
    stores = streaming_stores "movntps",
    word_stores = streaming_stores "movnti",
    strings = {
      copy = '__asm__ __volatile__("rep movsb" : "+D"(%s), "+S"(%s), "+c"(%s) : : "memory");',
      fill = '__asm__ __volatile__("rep stosb" : "+D"(%s), "+a"(%s), "+c"(%s) : : "memory");',
    },
  },
  {
    name = "sse4.1",
    features = { "sse4.1" },
    repeats = function(demands) return not demands.integers and "sse2" or nil end,
    instructions = instructions_of { vector_bytes = { 16 }, integer_bytes = 4 },
  },
  {
    name = "avx",
    features = { "avx" },
    -- Its integer arithmetic is only 16 bytes wide.
    widths = function(demands) return { demands.integers and 16 or 32 } end,
    repeats = function() end,
    instructions = instructions_of { vector_bytes = { 16, 32 }, is_vex = true, integer_bytes = 4 },
    stores = streaming_stores "vmovntps",
    joins = { [32] = JOIN_256 },
  },
  {
    name = "avx2",
    features = { "avx2", "fma", "f16c" },
    widths = function() return { 32 } end,
    repeats = function(demands)
      return not (demands.integers or demands.recent) and "avx" or nil
    end,
    instructions = instructions_of {
      vector_bytes = { 16, 32 }, is_vex = true, integer_bytes = 4, has_fma = true,
    },
    gather = { text = "vgather%sp%s %%1, (%%2,%%3,%d), %%0", mask = "vector" },
  },
  {
    name = "avx512",
    features = { "avx2", "fma", "f16c", "avx512f", "avx512bw", "avx512dq", "avx512vl" },
    widths = function() return { 64, 32 } end,
    repeats = function() end,
    register = "v",
    instructions = instructions_of {
      vector_bytes = { 16, 32, 64 }, is_vex = true, integer_bytes = 8, has_fma = true,
    },
    joins = { [32] = JOIN_256, [64] = "vbroadcastf32x8 %1, %0; vinsertf32x8 $1, %2, %0, %0" },
    splice = "vpermt2d %2, %1, %0",
    masked = {
      load = "vmovdqu%d (%%1), %%0%%{%%2%%}%%{z%%}",
      store = "vmovdqu%d %%1, (%%0)%%{%%2%%}",
      spread = "vpbroadcastq %1, %0",
      merge = "vpbroadcastq %1, %0%{%2%}",
    },
    gather = { text = "vgather%sp%s (%%2,%%3,%d), %%0%%{%%1%%}", mask = "bits" },
    scatter = "vscatter%sp%s %%3, (%%1,%%2,%d)%%{%%0%%}",
  },
}
