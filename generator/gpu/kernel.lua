-- Writes the __global__ functions of one variant. Whatever the size and the pointers, they choose
-- their own path: packs where the buffers can be aligned together, and a slower sweep where not.
local Graph = require "generator.trace.graph"
local early = require "generator.gpu.early"
local element = require "generator.element"
local scalar = require "generator.scalar"
local signature = require "generator.signature"
local sweep = require "generator.gpu.sweep"
local updates = require "generator.gpu.updates"
local windows = require "generator.gpu.windows"

local kernel_source = {}

-- Packs start on a cache line, so that no wave shares one with the next.
local LINE_BYTES = 128
-- These keep the sweep for misaligned buffers from needing more registers than the main one.
local MAX_SHIFTED_UNROLL, MAX_SINGLE_UNROLL = 2, 4

---Whether misaligned inputs are put together from aligned loads. Elements of four bytes or more
---come as fast one at a time.
---@param found Windows
---@param width integer
---@return boolean
local function shifts(found, width)
  local narrow = false
  for position, window in ipairs(found.list) do
    local bytes = element.bytes(window.type)
    local is_plain = window.stride == 1 and #window.offsets == 1 and window.offsets[1] == 0
    if not is_plain or width * bytes < 4 or window.stored and position > 1 then
      return false
    end
    narrow = narrow or bytes < 4
  end
  return narrow
end

---The parts of the prelude that any variant of a kernel may need.
---@param kernel Kernel
---@param found Windows
---@return PreludePart[]
function kernel_source.prelude_parts(kernel, found)
  local parts = { "packs" }
  if #found.list > 1 and shifts(found, windows.PACK_BYTES) then
    table.insert(parts, "shifted")
  end
  for _, node in ipairs(kernel.nodes) do
    if node.type == "f16" then
      table.insert(parts, "half")
      break
    end
  end
  if #kernel.reductions > 0 or kernel.updated then
    table.insert(parts, "reduction")
  end
  return parts
end

---@param context GpuContext
---@return Window? leader the window that peeling aligns
---@return string[] residues expressions that are all zero if the others are aligned too
local function alignment(context)
  local width, leader, residues, seen = context.config.width, nil, {}, {}
  for _, window in ipairs(context.windows.list) do
    if not leader and window.stride == 1 and width > 1 then
      leader = window
    end
    local _, longest = windows.pieces(window, width)
    local residue = ("(size_t)&%s[%s] %% %d"):format(window.buffer,
      scalar.affine("begin", window.stride, 0), longest * element.bytes(window.type))
    local is_led = leader and window.buffer == leader.buffer and window.stride == 1
    if longest > 1 and not is_led and not seen[residue] then
      seen[residue] = true
      table.insert(residues, residue)
    end
  end
  return leader, residues
end

---Declares the range of the packs, as it is if nothing need be peeled.
---@param out Writer
---@param context GpuContext
---@param leader? Window
local function write_range(out, context, leader)
  local kernel, width = context.kernel, context.config.width
  out:line("const size_t end = %s;", scalar.end_of(kernel))
  if width == 1 then
    out:line("const size_t begin = %d, rest = end;", kernel.first)
    return
  end
  local begin = leader and kernel.first or (kernel.first + width - 1) // width * width
  out:line("size_t begin = %d;", begin)
  if begin > kernel.first then
    out:line "if (begin > end) begin = end;"
  end
  out:line("size_t rest = end - (end - begin) %% %d;", width)
end

---@param out Writer
---@param context GpuContext
local function write_misaligned(out, context)
  local width, unroll = context.config.width, context.config.unroll
  if not shifts(context.windows, width) then
    out:line "/* The buffers cannot be aligned together. */"
    unroll = math.min(width * unroll, MAX_SINGLE_UNROLL)
    return sweep.write(out, context, { width = 1, unroll = unroll, access = "single" })
  end
  local line = LINE_BYTES // element.bytes(context.windows.list[1].type)
  out:line "/* Each pack comes from two aligned loads, so leave room for them at both ends. */"
  out:line("if (begin < %d) begin += %d;", context.kernel.first + width, line)
  out:line("if (begin + %d < rest)", width)
  out:line("    rest -= %d;", width)
  out:line "else"
  out:line "    begin = rest;"
  unroll = math.min(unroll, MAX_SHIFTED_UNROLL)
  sweep.write(out, context, { width = width, unroll = unroll, access = "shifted" })
end

---A short call lasts as long as one thread's instructions, so buffers that start on a cache line
---pass a single test on their way to the aligned sweep.
---@param out Writer
---@param context GpuContext
local function write_sweeps(out, context)
  local config = context.config
  local leader, residues = alignment(context)
  local shape = { width = config.width, unroll = config.unroll, access = "aligned" }
  local apart = table.concat(residues, " | ")
  write_range(out, context, leader)
  if #residues > 0 then
    shape.from = "hone_from"
    out:line "size_t hone_from = begin;"
  end
  if leader then
    local address = ("(size_t)&%s[begin]"):format(leader.buffer)
    out:open("if ((%s %% %d%s) != 0)", address, LINE_BYTES, shape.from and " | " .. apart or "")
    out:line("begin += (0 - %s) %% %d / sizeof *%s;", address, LINE_BYTES, leader.buffer)
    out:line "if (begin > end) begin = end;"
    out:line("rest = end - (end - begin) %% %d;", config.width)
    if shape.from then
      out:line "hone_from = begin;"
    end
  end
  if shape.from then
    out:open("if ((%s) != 0)", apart)
    write_misaligned(out, context)
    out:line "hone_from = rest;"
    out:close()
  end
  if leader then
    out:close()
  end
  out:open()
  sweep.write(out, context, shape)
  out:close()
end

---@param out Writer
---@param context GpuContext
local function write_edges(out, context)
  local first, block = context.kernel.first, context.config.block
  out:line "/* The elements before and after the packs go to the threads with least to do. */"
  out:open("if ((begin != %d || rest != end) && blockIdx.x == gridDim.x - 1)", first)
  out:line("const size_t head = %s;", scalar.affine("begin", 1, -first))
  out:line "#pragma unroll 1"
  out:open("for (size_t edge = %d - threadIdx.x; edge < head + (end - rest); edge += %d)",
    block - 1, block)
  out:line("const size_t i = edge < head ? %s : rest + (edge - head);",
    scalar.affine("edge", 1, first))
  sweep.element(out, context, "i", function() end)
  out:close()
  out:close()
end

---@param out Writer
---@param context GpuContext
local function write_reductions(out, context)
  for position, reduction in ipairs(context.kernel.reductions) do
    local type = updates.folded_type(reduction.combine, reduction.type)
    local name = context.target.types[type]
    if position > 1 then
      out:line "__syncthreads();"
    end
    out:line("hone_reduce<%d, %s>(%s%s, %s, %s, hone_%s_of());", context.config.block, name,
      type == reduction.type and "" or ("(%s *)"):format(name), reduction.name,
      sweep.total(reduction), scalar.identity(reduction, context.target), reduction.combine)
  end
end

---Whether the pointers are declared apart. Without that promise the compiler keeps indexed loads
---behind earlier stores; with it, it reads inputs through the read-only path.
---@param context GpuContext
---@return boolean
local function is_restricted(context)
  local kernel = context.kernel
  for _, access in ipairs(Graph.accesses(kernel)) do
    if not context.windows.of[access] then
      return not kernel.in_place
    end
  end
  return false
end

---Whether the variant's kernels may be launched early.
---@param context GpuContext
---@return boolean
function kernel_source.waits(context)
  return early.suits(context.target, context.config.load == "readonly" or is_restricted(context))
end

---@param out Writer
---@param context GpuContext
local function open_body(out, context)
  out:open()
  if kernel_source.waits(context) then
    out:block(early.WAIT)
  end
end

---@param context GpuContext
---@return string[] parameters
---@return string[] unused
local function parameters_of(context)
  local kernel, used = context.kernel, {}
  for _, list in ipairs { kernel.nodes, kernel.stores, kernel.reductions } do
    for _, item in ipairs(list) do
      used[item.buffer or item.name or ""] = true
    end
  end
  local promise = is_restricted(context) and "__restrict__ " or ""
  local parameters, unused = {}, {}
  for position, argument in ipairs(kernel.args) do
    local type = signature.type_of(kernel, argument, context.target):gsub("void", "unsigned char")
    parameters[position] = type .. (argument.role == "scalar" and "" or promise) .. argument.name
    if not used[argument.name] then
      table.insert(unused, argument.name)
    end
  end
  table.insert(parameters, "size_t " .. kernel.size)
  return parameters, unused
end

---@param out Writer
---@param context GpuContext
---@param linkage string
local function write_qualifiers(out, context, linkage)
  local block = context.config.block
  if context.config.bounds == "full" then
    out:line("%s __global__ void", linkage)
    out:block(context.target.full_bounds(context.device, block))
  else
    out:line("%s __global__ void __launch_bounds__(%d)", linkage, block)
  end
end

---The kernel that does the work.
---@param out Writer
---@param context GpuContext
---@param linkage string
---@param name string
function kernel_source.write_main(out, context, linkage, name)
  local kernel, config, target = context.kernel, context.config, context.target
  local parameters, unused = parameters_of(context)
  write_qualifiers(out, context, linkage)
  out:line("%s(%s)", name, table.concat(parameters, ", "))
  open_body(out, context)
  if target.function_prologue then
    out:line(target.function_prologue)
  end
  for _, argument in ipairs(unused) do
    out:line("(void)%s;", argument)
  end
  for _, reduction in ipairs(kernel.reductions) do
    out:line("%s %s = %s;", target.types[reduction.type], sweep.total(reduction),
      scalar.identity(reduction, target))
  end
  write_sweeps(out, context)
  if config.width > 1 then
    write_edges(out, context)
  end
  write_reductions(out, context)
  out:close()
end

---The kernel that gives each reduction its starting value, before several blocks fold into it.
---@param out Writer
---@param context GpuContext
---@param linkage string
---@param name string
function kernel_source.write_start(out, context, linkage, name)
  local parameters = {}
  for position, reduction in ipairs(context.kernel.reductions) do
    parameters[position] = ("%s *%s"):format(context.target.types[reduction.type], reduction.name)
  end
  out:line("%s __global__ void %s(%s)", linkage, name, table.concat(parameters, ", "))
  open_body(out, context)
  for _, reduction in ipairs(context.kernel.reductions) do
    out:line("*%s = %s;", reduction.name, scalar.identity(reduction, context.target))
  end
  out:close()
end

return kernel_source
