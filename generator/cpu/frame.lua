-- What every C function for a kernel has around its loops: the prelude, the signature, and the
-- running totals of reductions.
local HALF = require "generator.cpu.half"
local scalar = require "generator.scalar"
local signature = require "generator.signature"

local frame = {}

local PRELUDE = [[
#ifndef HONE_PRELUDE_1
#define HONE_PRELUDE_1
#include <stddef.h>
#include <stdint.h>
#ifdef _OPENMP
#include <omp.h>
#endif
#ifdef __clang__
#define HONE_TARGET(features) __attribute__((target(features), min_vector_width(512)))
#else
#define HONE_TARGET(features) __attribute__((target(features)))
#endif
#endif
#ifndef HONE_OR_MEMORY
#ifdef __clang__ /* Given the choice, it copies the operand to the stack. */
#define HONE_OR_MEMORY(operand) (operand)
#else
#define HONE_OR_MEMORY(operand) "m"(operand)
#endif
#endif
#ifndef HONE_LINKAGE
#define HONE_LINKAGE
#endif
]]

---Follows the prelude of code that uses Vectors:shuffle.
frame.SHUFFLE = [[
#ifndef HONE_SHUFFLE
#ifdef __clang__
#define HONE_SHUFFLE(a, b, mask, ...) \
    ((void)sizeof(mask), __builtin_shufflevector(a, b, __VA_ARGS__))
#else
#define HONE_SHUFFLE(a, b, mask, ...) __builtin_shuffle(a, b, __extension__(mask){__VA_ARGS__})
#endif
#endif
]]

---The names of `void *` parameters end in this; the plain names are byte pointers.
frame.OPAQUE_SUFFIX = "_ptr"

---@param kernel? Kernel
---@return string
function frame.prelude(kernel)
  for _, node in ipairs(kernel and kernel.nodes or {}) do
    if node.type == "f16" then
      return PRELUDE .. HALF
    end
  end
  return PRELUDE
end

---What comes before a function that uses a target's instructions.
---@param linkage string
---@param target Target
---@return string
function frame.qualifiers(linkage, target)
  local features = table.concat(target.features, ",")
  return linkage .. " __attribute__((aligned(64)))"
    .. (features ~= "" and (' HONE_TARGET("%s")'):format(features) or "")
end

---Opens a block that each `thread` of the ambient team's `threads` runs.
---@param out Writer
---@param clauses? string OpenMP's, after a space
function frame.open_team(out, clauses)
  out:line("#ifdef _OPENMP")
  out:line("#pragma omp parallel" .. (clauses or ""))
  out:line("#endif")
  out:open()
  out:line("#ifdef _OPENMP")
  out:line("const size_t thread = (size_t)omp_get_thread_num();")
  out:line("const size_t threads = (size_t)omp_get_num_threads();")
  out:line("#else")
  out:line("const size_t thread = 0, threads = 1;")
  out:line("#endif")
end

---The local in which a reduction is gathered.
---@param reduction Reduction
---@return string
function frame.total(reduction)
  return reduction.name .. "_total"
end

---Writes the signature and opens the body.
---@param out Writer
---@param kernel Kernel
---@param qualifiers string linkage and attributes
---@param name string
---@param more_parameters? string
function frame.begin(out, kernel, qualifiers, name, more_parameters)
  local own = signature.of(kernel, frame.OPAQUE_SUFFIX)
  out:line(qualifiers)
  out:line("%s %s(%s%s)", own.result, name, own.parameters, more_parameters or "")
  out:open()
end

---As `begin`, and makes every argument ready for use.
---@param out Writer
---@param kernel Kernel
---@param qualifiers string
---@param name string
---@param more_parameters? string
function frame.open(out, kernel, qualifiers, name, more_parameters)
  frame.begin(out, kernel, qualifiers, name, more_parameters)
  local is_used = {}
  for _, records in ipairs { kernel.nodes, kernel.stores, kernel.reductions } do
    for _, record in ipairs(records) do
      is_used[record.buffer or record.name or false] = true
    end
  end
  for _, argument in ipairs(kernel.args) do
    if signature.is_opaque(kernel, argument) then
      local pointer = argument.role == "input" and "const uint8_t *" or "uint8_t *"
      out:line("%s%s = (%s)%s%s;", pointer, argument.name, pointer, argument.name,
        frame.OPAQUE_SUFFIX)
    end
    if not is_used[argument.name] then
      out:line("(void)%s;", argument.name)
    end
  end
end

---@param out Writer
---@param kernel Kernel
---@param sum_types? table<ValueType, string> other C types to keep sums in
function frame.declare_totals(out, kernel, sum_types)
  for _, reduction in ipairs(kernel.reductions) do
    local type = sum_types and reduction.combine == "sum" and sum_types[reduction.type]
    out:line("%s %s = %s;", type or scalar.C.types[reduction.type], frame.total(reduction),
      scalar.identity(reduction, scalar.C))
  end
end

---Folds a value into a reduction's total.
---@param out Writer
---@param reduction Reduction
---@param value string
function frame.add_to_total(out, reduction, value)
  local total = frame.total(reduction)
  out:line("%s = %s;", total, scalar.combine(reduction, total, value, scalar.C))
end

---Hands the totals to the caller, and closes the body.
---@param out Writer
---@param kernel Kernel
function frame.close(out, kernel)
  for _, reduction in ipairs(kernel.reductions) do
    if kernel.returns then
      out:line("return %s;", frame.total(reduction))
    else
      out:line("*%s = %s;", reduction.name, frame.total(reduction))
    end
  end
  out:close()
end

return frame
