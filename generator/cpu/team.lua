-- The function that gives each thread of the ambient team one share of a kernel's range. It takes
-- the kernel's arguments and then the function that does a share, so all variants have the same.
local Writer = require "generator.writer"
local family = require "generator.family"
local frame = require "generator.cpu.frame"
local scalar = require "generator.scalar"
local signature = require "generator.signature"

local team = {}

---What a share's function takes after the kernel's arguments, unless `team.can_slice`.
team.RANGE_PARAMETERS = ", size_t i, size_t end"

-- Threads' shares are multiples of this, so that they keep the alignment and share few lines.
local SHARE_ELEMENTS = 64
local OPENMP_OPERATORS = { sum = "+", min = "min", max = "max" }

---@param kernel Kernel
---@return table<string, integer>? strides how far each buffer moves for one step of i; nil if one
---has no single answer, or the body reads i or the size
local function strides_of(kernel)
  local strides = {}
  for _, records in ipairs { kernel.nodes, kernel.stores } do
    for _, record in ipairs(records) do
      local stride = record.index and 0 or record.stride
      if record.op == "index" or record.op == "size" then
        return nil
      elseif record.buffer then
        if (strides[record.buffer] or stride) ~= stride then
          return nil
        end
        strides[record.buffer] = stride
      end
    end
  end
  return strides
end

---Whether a share is the same kernel on a slice of each array, so that a serial variant can do it.
---@param kernel Kernel
---@return boolean
function team.can_slice(kernel)
  return strides_of(kernel) ~= nil
end

---The arguments for the share from `i` to `rest`.
---@param kernel Kernel
---@return string
local function arguments_of(kernel)
  local strides, arguments = strides_of(kernel), {}
  for _, argument in ipairs(kernel.args) do
    local is_opaque, stride = signature.is_opaque(kernel, argument), (strides or {})[argument.name]
    local text = argument.name .. (is_opaque and frame.OPAQUE_SUFFIX or "")
    if argument.role == "reduction" then
      text = ("&%s_0"):format(text)
    elseif (stride or 0) ~= 0 then
      local cast = argument.role == "input" and "(const uint8_t *)" or "(uint8_t *)"
      text = ("%s%s + %s"):format(is_opaque and cast or "", text,
        scalar.affine("begin", stride --[[@as integer]], 0))
    end
    arguments[#arguments + 1] = argument.name ~= kernel.returns and text or nil
  end
  arguments[#arguments + 1] = strides and scalar.affine("rest - begin", 1, kernel.margin)
    or kernel.size .. ", i, rest"
  return table.concat(arguments, ", ")
end

---@param kernel Kernel
---@param linkage string
---@return string text defines family.ENTRY
function team.source(kernel, linkage)
  local out, own = Writer.new(), signature.of(kernel, frame.OPAQUE_SUFFIX)
  frame.begin(out, kernel, linkage, family.ENTRY, (",\n    %s (*hone_share)(%s%s)"):format(
    own.result, own.parameters, team.can_slice(kernel) and "" or team.RANGE_PARAMETERS))
  frame.declare_totals(out, kernel)
  out:line("const size_t end = %s;", scalar.end_of(kernel))
  local clauses = {}
  for position, reduction in ipairs(kernel.reductions) do
    clauses[position] =
      (" reduction(%s : %s)"):format(OPENMP_OPERATORS[reduction.combine], frame.total(reduction))
  end
  frame.open_team(out, table.concat(clauses))
  out:line("const size_t share = (%s + threads * %d - 1) / (threads * %d) * %d;",
    scalar.affine("end", 1, -kernel.first), SHARE_ELEMENTS, SHARE_ELEMENTS, SHARE_ELEMENTS)
  out:line("const size_t begin = thread * share, i = %s;", scalar.affine("begin", 1, kernel.first))
  out:open("if (i < end)")
  out:line("const size_t rest = end - i > share ? i + share : end;")
  for _, reduction in ipairs(kernel.reductions) do
    out:line("%s %s_0;", scalar.C.types[reduction.type], reduction.name)
  end
  out:line("%shone_share(%s);", kernel.returns and kernel.returns .. "_0 = " or "",
    arguments_of(kernel))
  for _, reduction in ipairs(kernel.reductions) do
    frame.add_to_total(out, reduction, reduction.name .. "_0")
  end
  out:close()
  out:close()
  frame.close(out, kernel)
  return out:text()
end

return team
