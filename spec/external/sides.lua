-- A .cu or .hip file may hold both kernels and host code, such as its reference or a main. Run-time
-- compilers take only the first, and the host's C compiler only the second.
local collections = require "generator.collections"
local outline = require "spec.external.outline"

local sides = {}

local DEVICE_WORDS = { "__global__", "__device__", "__constant__", "__shared__", "__managed__" }
local NOT_ONLY_HOST_WORDS = { "constexpr", "typedef", "using", table.unpack(DEVICE_WORDS) }
local RUNTIME_HEADERS = collections.set [[
  cuda.h cuda_runtime.h cuda_runtime_api.h device_launch_parameters.h hip/hip_runtime.h
  hip/hip_fp16.h
]]
local KERNEL_HEADERS = collections.set "cooperative_groups.h mma.h"
-- nvcc and hipcc give host code these without an #include.
local HOST_PRELUDE = [[
#include <math.h>
#include <stddef.h>
#define __host__
#define __device__
#define __forceinline__ inline
]]

-- Run-time compilers have no C library. What kernels use of it is built in, or stands below.
local HOST_HEADERS = collections.set [[
  stdio.h cstdio stdlib.h cstdlib string.h cstring assert.h cassert time.h stddef.h cstddef
  stdbool.h sys/time.h unistd.h iostream vector string chrono
]]
local INTEGERS = [[
typedef signed char int8_t; typedef unsigned char uint8_t;
typedef short int16_t; typedef unsigned short uint16_t;
typedef int int32_t; typedef unsigned uint32_t;
#ifdef __HIPCC_RTC__
typedef long long int64_t; typedef unsigned long long uint64_t;
#else
typedef long int64_t; typedef unsigned long uint64_t;
#endif
typedef long intptr_t; typedef unsigned long uintptr_t;
#define INT32_MAX 2147483647
#define UINT32_MAX 4294967295U
#define INT64_MAX 9223372036854775807L
#define UINT64_MAX 18446744073709551615UL
]]
local MATHS = [[
#ifndef INFINITY
#define INFINITY __int_as_float(0x7f800000)
#define NAN __int_as_float(0x7fc00000)
#endif
#define M_PI 3.14159265358979323846
]]
local FLOAT_LIMITS = [[
#define FLT_MAX 0x1.fffffep127f
#define FLT_MIN 0x1p-126f
#define FLT_EPSILON 0x1p-23f
#define DBL_MAX 0x1.fffffffffffffp1023
#define DBL_MIN 0x1p-1022
#define DBL_EPSILON 0x1p-52
]]
local INTEGER_LIMITS = [[
#define INT_MAX 2147483647
#define INT_MIN (-2147483647 - 1)
#define UINT_MAX 4294967295U
]]
local STAND_INS = {
  ["stdint.h"] = INTEGERS,
  ["inttypes.h"] = INTEGERS,
  cstdint = INTEGERS,
  ["math.h"] = MATHS,
  cmath = MATHS,
  ["float.h"] = FLOAT_LIMITS,
  cfloat = FLOAT_LIMITS,
  ["limits.h"] = INTEGER_LIMITS,
  climits = INTEGER_LIMITS,
}

---@param token Token
---@return string header what it includes, or "?"
local function header_of(token)
  return token.word == "include" and (token.rest or ""):match('^[<"]([^>"]+)') or "?"
end

---@param of Outline
---@param item Item
---@param flags string the compiler's, which may define macros
---@return boolean
local function is_host_function(of, item, flags)
  local is_function = item.has_body or (item.name and not item.has["="] and not item.has["{"])
  if not is_function or of.macros[item.name] or outline.says(of, item, NOT_ONLY_HOST_WORDS) then
    return false
  end
  for word in pairs(item.has) do
    -- A macro from a flag or from the toolchain's headers might stand for __device__.
    local may_be_macro = word:find("^_*%u[%u%d_]+$") and word ~= item.name and not of.macros[word]
    if may_be_macro or flags:find("-D" .. word, 1, true) then
      return false
    end
  end
  return true
end

---What the GPU's compiler gets.
---@param source Source
---@param flags string[]
---@return string text
---@return string stand_ins for headers that the compiler lacks
function sides.device(source, flags)
  local of, replacements, stand_ins, seen = outline.of(source.text), {}, {}, {}
  -- A source that asks whether it is compiled at run time has stand-ins of its own.
  local knows_better = source.text:find("CC_RTC__", 1, true)
  for position, token in ipairs(of.tokens) do
    local header = header_of(token)
    local stand_in = not knows_better and (STAND_INS[header] or HOST_HEADERS[header] and "")
    if stand_in or RUNTIME_HEADERS[header] then
      replacements[position] = ""
    end
    if stand_in and not seen[stand_in] then
      stand_ins[#stand_ins + 1], seen[stand_in] = stand_in, true
    end
  end
  local all_flags = table.concat(flags, " ")
  if of.exact and source.whole and not all_flags:find("default%-device") then
    for _, item in ipairs(of.items) do
      if is_host_function(of, item, all_flags) then
        outline.remove(of, item, replacements)
      end
    end
  end
  return outline.rewrite(of, replacements), table.concat(stand_ins)
end

---@param of Outline
---@param name string
---@return table<string, boolean> words those that the function uses, and that what it uses uses
local function reachable_from(of, name)
  local words, taken = { [name] = true }, {}
  repeat
    local grew = false
    for _, item in ipairs(of.items) do
      if not taken[item] and (not item.name or words[item.name] or not item.has_body) then
        taken[item], grew = true, true
        for position = item.first, item.has_body and item.last or 0 do
          outline.expansion(of.macros, of.tokens[position].text, words)
        end
      end
    end
  until not grew
  return words
end

---What the host's compiler gets: the reference, the functions that it calls, and no kernel.
---@param source Source
---@param reference string
---@return string
function sides.host(source, reference)
  local of, replacements = outline.of(source.text), {}
  local used = reachable_from(of, reference)
  for position, token in ipairs(of.tokens) do
    local header = header_of(token)
    local is_gpu_header = header:find("^cuda") or header:find("^hip") or header:find("^cub/")
    if is_gpu_header or RUNTIME_HEADERS[header] or KERNEL_HEADERS[header] then
      replacements[position] = ""
    end
  end
  for _, item in ipairs(of.items) do
    local on_device = outline.says(of, item, DEVICE_WORDS)
      and not outline.says(of, item, { "__host__" })
    if on_device or (item.has_body and not used[item.name]) then
      outline.remove(of, item, replacements)
    end
  end
  return HOST_PRELUDE .. outline.rewrite(of, replacements)
end

return sides
