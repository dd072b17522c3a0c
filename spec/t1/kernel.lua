-- A T1 file's KernelSpecification as an ExternalSpec.
local collections = require "generator.collections"
local expression = require "spec.expression"
local files = require "spec.files"
local host = require "host"
local mistake = require "generator.mistake"
local operations = require "spec.python.operations"
local record = require "spec.t1.record"
local sorted_keys = require "generator.sorted_keys"
local translate = require "spec.python.translate"

local kernel = {}

local OWNER = "KernelSpecification"
local AXES = { "X", "Y", "Z" }
local BACKENDS = { CUDA = "cuda", HIP = "hip" }
local ROLES = { ReadOnly = "input", WriteOnly = "inout", ReadWrite = "inout" }
local TYPES = { bool = "u8", half = "f16", float = "f32", double = "f64" }
for bits in ("8 16 32 64"):gmatch("%d+") do
  TYPES["int" .. bits], TYPES["uint" .. bits] = "i" .. bits, "u" .. bits
end
local ANSWER_KEYS = { Constant = "FillValue", BinaryRaw = "DataSource" }
-- As in KTT, where a difference of up to 1e-4 passes any relative comparison.
local TOLERANCES = {
  AbsoluteDifference = function(threshold) return { atol = threshold, is_total = true } end,
  SideBySideComparison = function(threshold) return { atol = threshold } end,
  SideBySideRelativeComparison = function(threshold) return { rtol = threshold, atol = 1e-4 } end,
}

---@class T1Context
---@field space T1Space
---@field problem_size any[]
---@field fixed table a scope in which each parameter is the list of its values

---@param source string|number
---@param context T1Context
---@param with_lists boolean parameters stand for all their values, as in a buffer's size
---@return Computed
local function computed(source, context, with_lists)
  if type(source) ~= "string" then
    return expression.constant(source)
  end
  local names = { ProblemSize = { code = "_problem_size", kind = "any" } }
  for name, term in pairs(context.space.names) do
    names[name] = with_lists and { code = term.code, kind = "any" } or term
  end
  local compiled = translate.computed(source, names)
  return function(scope)
    if not with_lists then
      operations.renew() -- these are worked out for every variant
    end
    local sizes = { _problem_size = context.problem_size }
    local value = compiled(setmetatable(sizes, { __index = with_lists and context.fixed or scope }))
    return type(value) == "number" and operations.functions.int[1](value) or value
  end
end

---@param sizes table GlobalSize or LocalSize
---@param context T1Context
---@return Computed[]
local function extents_of(sizes, context)
  local extents = {}
  for axis, letter in ipairs(AXES) do
    extents[axis] = computed(record.get(sizes, letter, "string|number") or 1, context, false)
  end
  return extents
end

---@param total Computed
---@param divisors Computed[]
---@return Computed
local function divided(total, divisors)
  local binary = operations.binary
  return function(scope)
    local product = 1
    for _, divisor in ipairs(divisors) do
      product = binary["*"](product, divisor(scope))
    end
    return -binary["//"](binary["-"](0, total(scope)), product)
  end
end

---ProblemSize over GridDiv, as Kernel Tuner has it; otherwise GlobalSize, as KTT has it.
---@param declared table
---@param block Computed[]
---@param context T1Context
---@return Computed[]
local function grid_of(declared, block, context)
  local has_divisors = declared.GridDivX or declared.GridDivY or declared.GridDivZ
  local grid = {}
  if declared.ProblemSize and (has_divisors or not declared.GlobalSize) then
    for axis, letter in ipairs(AXES) do
      local divisors = {}
      for position, divisor in ipairs(record.get(declared, "GridDiv" .. letter, "table") or {}) do
        divisors[position] = computed(divisor, context, false)
      end
      local total = computed(context.problem_size[axis] or 1, context, false)
      grid[axis] = divided(total, #divisors > 0 and divisors or { block[axis] })
    end
    return grid
  end
  grid = extents_of(record.need(declared, "GlobalSize", "table", OWNER), context)
  local counts_threads = record.get(declared, "GlobalSizeType", "string") == "OpenCL"
  for axis = 1, counts_threads and #AXES or 0 do
    grid[axis] = divided(grid[axis], { block[axis] })
  end
  return grid
end

---@param declared table one of Arguments
---@param argument ExternalArgument
local function read_fill(declared, argument)
  local fill_type = record.get(declared, "FillType", "string") or "Constant"
  record.choose("FillType", fill_type, collections.set "Constant Random BinaryRaw")
  local value = record.get(declared, "FillValue", "number")
  if fill_type == "BinaryRaw" then
    argument.file = record.need(declared, "DataSource", "string", "a BinaryRaw argument")
  elseif fill_type == "Constant" then
    argument.constant = expression.constant(value or 0)
  elseif not declared.Type:find("^[hfd]") then
    local high = expression.constant(math.max(value or 1, 0))
    argument.range = { low = expression.constant(0), high = high }
  end
end

---@param declared table one of Arguments
---@param position integer
---@param context T1Context
---@return ExternalArgument
local function argument_of(declared, position, context)
  local name = record.get(declared, "Name", "string") or ("argument_" .. position)
  local owner = "argument " .. mistake.show(name)
  local memory = record.need(declared, "MemoryType", "string", owner)
  record.choose("MemoryType", memory, collections.set "Scalar Vector Symbol")
  local type_name = record.need(declared, "Type", "string", owner)
  local base, lanes = type_name:match("^([hfd]%a+)(%d+)$")
  local element = record.choose("Type", memory ~= "Scalar" and base or type_name, TYPES)
  local argument = { name = name, type = expression.constant(element), passed = memory ~= "Symbol" }
  if memory == "Scalar" then
    argument.role = "scalar"
    argument.value = computed(record.need(declared, "FillValue", "number", owner), context, true)
    return argument
  end

  local access = record.get(declared, "AccessType", "string")
    or (memory == "Symbol" and "ReadOnly" or "ReadWrite")
  local is_output = declared.Output == 1 or declared.Output == true
  argument.role = is_output and "inout" or record.choose("AccessType", access, ROLES)
  argument.write_only = access == "WriteOnly"
  argument.symbol = (memory == "Symbol" or declared.MemType == "Constant") and name or nil
  read_fill(declared, argument)
  if declared.Size or not argument.file then
    local is_single = memory == "Symbol" and not declared.Size
    local source = is_single and 1 or record.need(declared, "Size", "string|number", owner)
    local size = computed(source, context, true)
    argument.count = expression.constant(operations.binary["*"](size({}), tonumber(lanes) or 1))
  end
  return argument
end

---@param declared table one of ReferenceArguments
---@param args ExternalArgument[] of which its target gets the answer
local function read_answer(declared, args)
  local owner, outputs = "a reference argument", {}
  for _, argument in ipairs(args) do
    outputs[argument.name] = argument.role == "inout" and argument or nil
  end
  local name = record.need(declared, "TargetName", "string", owner)
  if not outputs[name] then
    mistake.unknown("output", name, sorted_keys(outputs))
  end
  local target = outputs[name] --[[@as ExternalArgument]]
  local fill_type = record.need(declared, "FillType", "string", owner)
  local key = record.choose("a reference's FillType", fill_type, ANSWER_KEYS)
  target.answer = record.need(declared, key, key == "FillValue" and "number" or "string", owner)

  local method = record.get(declared, "ValidationMethod", "string") or "SideBySideComparison"
  local tolerance_of = record.choose("ValidationMethod", method, TOLERANCES)
  local threshold = record.get(declared, "ValidationThreshold", "number")
  if threshold and threshold < 0 then
    mistake.at("ValidationThreshold", "ValidationThreshold must not be negative")
  end
  target.tolerance = threshold and tolerance_of(threshold)
end

---Kernel Tuner looks beside the T1 file, and then one folder up.
---@param folder string
---@param path string
---@return string
local function kernel_path(folder, path)
  local above = files.join("..", path)
  local is_above = not host.real_path(files.join(folder, path))
    and host.real_path(files.join(folder, above))
  return is_above and above or path
end

---@param space T1Space
---@param declared table
---@return T1Context
local function context_of(space, declared)
  local lists = {}
  for _, parameter in ipairs(space.schedule) do
    lists[parameter.name] = parameter.values
  end
  local size = record.get(declared, "ProblemSize", "table|number|string") or {}
  size = type(size) == "table" and size or { size }
  return { space = space, problem_size = size, fixed = expression.scope(lists) }
end

---@param declared table KernelSpecification
---@param space T1Space
---@param name string
---@param folder string the T1 file's
---@return ExternalSpec
function kernel.description(declared, space, name, folder)
  local language = record.need(declared, "Language", "string", OWNER)
  local backend = record.choose("Language", language, BACKENDS)
  local context, args, counts = context_of(space, declared), {}, {}
  for position, each in ipairs(record.need(declared, "Arguments", "table", OWNER)) do
    args[position] = argument_of(each, position, context)
    counts[position] = args[position].count and args[position].count({}) or 0
  end
  for _, each in ipairs(record.get(declared, "ReferenceArguments", "table") or {}) do
    read_answer(each, args)
  end
  local flags = record.get(declared, "CompilerOptions", "table") or {}
  for position in ipairs(flags) do
    record.get({ CompilerOptions = flags[position] }, "CompilerOptions", "string")
  end
  local source = record.need(declared, "KernelFile", "string", OWNER)
  local block = extents_of(record.need(declared, "LocalSize", "table", OWNER), context)
  local shared_bytes = record.get(declared, "SharedMemory", "number|string") or 0
  return {
    name = name,
    folder = folder,
    source = kernel_path(folder, source),
    backends = source:find("%.cu%.hip$") and { "cuda", "hip" } or { backend },
    entry = record.need(declared, "KernelName", "string", OWNER),
    parameters = {},
    args = args,
    schedule = space.schedule,
    default = space.default,
    where = space.where,
    grid = grid_of(declared, block, context),
    block = block,
    shared_bytes = computed(shared_bytes, context, false),
    defines = {},
    flags = flags,
    include = {},
    identity = { declared, counts },
  }
end

return kernel
