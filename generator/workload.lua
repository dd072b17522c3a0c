-- The cases on which a kernel's variants are verified: the problem, then the ragged sizes, odd
-- alignments and aliases that an exported function will meet.
local case = require "generator.case"
local element = require "generator.element"
local extremes = require "generator.extremes"
local signature = require "generator.signature"

local workload = {}

local RAGGED_SIZES = {
  1, 2, 3, 4, 7, 8, 13, 16, 17, 31, 33, 63, 64, 65, 100, 128, 129, 255, 257, 450, 512, 513, 1023,
  1025, 2111, 4096,
}
-- Long enough for every thread to run its main loop, short enough for an exact f32 sum.
local LONG_SIZE = 70001
-- Most sums of these have no rounding.
local SMALL_WHOLES = { low = 1, high = 3, whole = true }
-- Random floats are never equal, and never 0, so they cannot tell < from <=.
local TIES, TIED_SIZE = { low = -1, high = 0, whole = true }, 301
local MOST_MIXED_SIZES, MIXED_BYTES = 4096, 1 << 26

---@param args Argument[]
---@return Argument[]
local function arrays_of(args, kernel)
  local arrays = {}
  for position, argument in ipairs(kernel.args) do
    if signature.is_array(argument) then
      table.insert(arrays, args[position])
    end
  end
  return arrays
end

---Makes the first output the very same pointer as an input like it, if there is one.
---@param arrays Argument[]
---@param turn integer chooses among the inputs
---@return string? label
local function alias(arrays, turn)
  for _, output in ipairs(arrays) do
    local alike = {}
    for _, input in ipairs(output.role ~= "input" and arrays or {}) do
      if input.role == "input" and input.type == output.type and input.count == output.count
        and (output.role == "output" or input.fill == output.fill) then
        table.insert(alike, input)
      end
    end
    if #alike > 0 then
      local input = alike[turn % #alike + 1]
      output.role, output.fill, input.alias = "inout", input.fill, output.name
      input.offset, input.at_end = nil, nil
      return ("%s is %s"):format(input.name, output.name)
    end
  end
end

---Places a small case's buffers. Layouts take turns, so that each meets sizes of every class.
---@param small Case
---@param kernel Kernel
---@param turn integer
function workload.lay_out(small, kernel, turn)
  local arrays, offsets = arrays_of(small.args, kernel), {}
  local is_at_end = turn % 3 == 0
  for position, array in ipairs(arrays) do
    -- Every fifth case keeps alignment, and another shifts all buffers alike.
    local shift = turn % 5 == 0 and 0 or turn % 5 == 2 and turn or turn * 7 + position * 13
    array.at_end = is_at_end or nil
    array.offset = not is_at_end and shift * element.bytes(array.type) % 256 or nil
    offsets[position] = array.offset
  end
  local notes = { small.label }
  table.insert(notes, is_at_end and "at a page's end" or "offsets " .. table.concat(offsets, ", "))
  notes[#notes + 1] = kernel.in_place and turn % 4 == 1 and alias(arrays, turn // 4) or nil
  small.label = table.concat(notes, ", ")
end

---The offset that a problem gives a buffer, checked.
---@param problem Problem
---@param name string
---@param type ElementType
---@return integer?
function workload.offset_of(problem, name, type)
  local offset, bytes = problem["offset_" .. name] or problem.offset, element.bytes(type)
  if offset and (offset % bytes ~= 0 or offset >= 4096) then
    error(("the offset of %s must be below 4096 and a multiple of %d, the size of %s, not %d")
      :format(name, bytes, type, offset), 0)
  end
  return offset --[[@as integer?]]
end

---The sizes that timed calls cycle through, from the top `percent` of those up to `count`.
---@param count integer
---@param percent integer
---@return integer[]
function workload.mixed_sizes(count, percent)
  local sizes, state = {}, 1
  local choices = math.max(1, math.floor(count / 100 * percent))
  for position = 1, math.max(16, math.min(MOST_MIXED_SIZES, MIXED_BYTES // (count + 1))) do
    -- Not math.random, whose state a spec can change.
    state = state * 6364136223846793005 + 1442695040888963407
    sizes[position] = count - (state >> 24) % choices
  end
  return sizes
end

---Adds the cases whose data is chosen for what the body does with it.
---@param cases KernelCase[]
---@param bound Binding
local function add_pointed_cases(cases, bound)
  local kernel, has = bound.kernel, {}
  local border = kernel.first + kernel.margin
  for _, size in ipairs(extremes.are_needed(kernel) and extremes.SIZES or {}) do
    local small = case.at_size(bound, size + border)
    if small then
      for _, array in ipairs(arrays_of(small.args, kernel)) do
        array.offset = -(kernel.first + 1) * element.bytes(array.type) % 256
      end
      small.label = small.label .. ", extremes at the ends"
      table.insert(cases, small)
    end
  end
  for _, node in ipairs(kernel.nodes) do
    has[node.op], has[node.type] = true, true
  end
  -- A quotient of zeros could become an integer, which has no defined value.
  local tied = has.bool and not has.div and case.at_size(bound, TIED_SIZE + border, TIES)
  if tied then
    tied.label = tied.label .. ", with ties"
    table.insert(cases, tied)
  end
end

---@param bound Binding
---@param timed KernelCase
---@param lowered Lowered
---@return KernelCase[]
function workload.cases(bound, timed, lowered)
  local kernel = bound.kernel
  local border = kernel.first + kernel.margin
  local sizes = { table.unpack(RAGGED_SIZES) }
  for _, tile in ipairs(lowered.tile_sizes or {}) do
    table.move({ tile - 1, tile, 2 * tile + 1 }, 1, 3, #sizes + 1, sizes)
  end
  table.insert(sizes, LONG_SIZE)
  table.insert(sizes, -border)
  sizes[#sizes + 1] = border > 1 and 1 - border or nil

  local has_float_sum = kernel.updated ~= nil
  for _, reduction in ipairs(kernel.reductions) do
    has_float_sum = has_float_sum or reduction.combine == "sum" and element.is_float(reduction.type)
  end
  local cases = { timed }
  for turn, size in ipairs(sizes) do
    local is_exact = has_float_sum and (turn % 2 == 0 or size > 500)
    local small = case.at_size(bound, size + border, is_exact and SMALL_WHOLES or nil)
    for _, argument in ipairs(small and is_exact and small.args or {}) do
      if argument.atol == math.huge then
        small = case.at_size(bound, size + border)
      end
    end
    if small then
      workload.lay_out(small, kernel, turn)
      table.insert(cases, small)
    end
  end
  add_pointed_cases(cases, bound)
  return cases
end

return workload
