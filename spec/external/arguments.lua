-- An external kernel's arguments for one problem: their types, counts, contents and tolerances.
local element = require "generator.element"
local files = require "spec.files"
local host = require "host"
local mistake = require "generator.mistake"
local npy = require "spec.external.npy"
local sandbox = require "spec.sandbox"

local arguments = {}

local LARGEST_BUFFER_BYTES = 1 << 56
local LARGEST_MADE_BYTES = 256 << 20
local ELEMENTS_PER_PACK = 1024
local MAKE_BASE_S, MAKE_S_PER_ELEMENT = 1.5, 2e-6

-- The error of a sum grows as the root of its length. The factor covers its worst element.
local SHORTEST_SUM, ERROR_FACTOR = 64, 8
local TIGHTEST_TOLERANCE, LOOSEST_TOLERANCE = 1e-12, 1e-2

---@param value any
---@param least integer
---@param what string
---@param quote string? where the spec says it
---@return integer
function arguments.whole(value, least, what, quote)
  local whole = type(value) == "number" and math.tointeger(value)
  if not whole or whole < least then
    local shown = mistake.show(value)
    mistake.at(quote, "%s is %s, but must be a whole number from %d up", what, shown, least)
  end
  return whole --[[@as integer]]
end

---@param value any
---@param argument Argument
---@return number value as the argument's type holds it
local function fitted(value, argument)
  local least, greatest = element.limits(argument.type)
  local number = type(value) == "number" and math.abs(value + 0.0) < math.huge and value
  if number and element.is_float(argument.type) then
    return number + 0.0
  end
  number = number and math.tointeger(number)
  if not number or number < least or (greatest > 0 and number > greatest) then
    local format = "argument '%s' is of type %s, which cannot hold %s"
    mistake.at(argument.name, format, argument.name, argument.type, mistake.show(value))
  end
  return number --[[@as number]]
end

---@param path string
---@param argument Argument gets its count, unless it has one
---@return Fill
local function file_fill(path, argument)
  local function refuse(reason, ...)
    mistake.at(files.name(path), "cannot use %s: %s", path, reason:format(...))
  end
  local file <close> = assert(io.open(path, "rb"))
  ---@type {type: ElementType, skip_bytes: integer, count: integer?}?, string?
  local header, reason = { type = argument.type, skip_bytes = 0 }, nil
  if path:lower():find("%.npy$") then
    header, reason = npy.header(file:read(npy.LONGEST_HEADER_BYTES) or "")
  end
  if not header then
    return refuse("%s", reason) --[[@as Fill]]
  elseif header.type ~= argument.type then
    refuse("it holds %s, but argument '%s' is %s", header.type, argument.name, argument.type)
  end
  local data_bytes, element_bytes = file:seek("end") - header.skip_bytes, element.bytes(header.type)
  local count = header.count or data_bytes // element_bytes
  if count == 0 or count * element_bytes ~= data_bytes then
    refuse("its %d bytes of data are not a whole array of %s", data_bytes, header.type)
  elseif count ~= (argument.count or count) then
    refuse("it holds %d elements, but argument '%s' has %d", count, argument.name, argument.count)
  end
  argument.count = count
  return { path = host.real_path(path), skip_bytes = header.skip_bytes }
end

---@param value number
---@return integer bits of the nearest f16, ties to even
local function half_bits(value)
  local bits = string.unpack("i8", string.pack("d", value))
  local sign, exponent = bits >> 63 << 15, math.max((bits >> 52 & 0x7FF) - 1023, -14)
  local units = math.abs(value) * 2.0 ^ (10 - exponent) + 2.0 ^ 52 - 2.0 ^ 52
  return sign | math.min((exponent + 14) * 1024 + math.floor(units), 0x7C00)
end

---@param make fun(index: integer, problem: Problem): number
---@param argument Argument
---@param problem Problem
---@return Fill
local function made_fill(make, argument, problem)
  local count, type_name = argument.count or 0, argument.type
  if count * element.bytes(type_name) > LARGEST_MADE_BYTES then
    local name, limit = argument.name, LARGEST_MADE_BYTES >> 20
    mistake.at(name, "a function fills at most %d MiB; give '%s' a `file`", limit, name)
  end
  local format = ({ f16 = "I2", f32 = "f", f64 = "d" })[type_name]
    or (element.is_signed(type_name) and "i" or "I") .. element.bytes(type_name)
  local is_float, pieces, values = element.is_float(type_name), {}, {}
  math.randomseed(tonumber(host.digest(argument.name):sub(1, 15), 16))
  local _ <close> = sandbox.watch(MAKE_BASE_S + count * MAKE_S_PER_ELEMENT)
  for first = 0, count - 1, ELEMENTS_PER_PACK do
    local length = math.min(ELEMENTS_PER_PACK, count - first)
    for position = 1, length do
      local value = make(first + position - 1, problem)
      if not is_float or type(value) ~= "number" then
        value = fitted(value, argument)
      end
      values[position] = type_name == "f16" and half_bits(value) or value
    end
    pieces[#pieces + 1] = string.pack(format:rep(length), table.unpack(values, 1, length))
  end
  return { path = host.keep(table.concat(pieces)) }
end

---@param declared ExternalArgument
---@param folder string
---@param scope table
---@return Argument
local function resolve(declared, folder, scope)
  local name = declared.name
  local argument = { name = name, role = declared.role, type = declared.type(scope) }
  if not element.facts[argument.type] or argument.type == "bool" then
    mistake.unknown("type", argument.type, element.names)
  elseif declared.value then
    argument.value = fitted(declared.value(scope), argument)
  elseif declared.count then
    local what = ("the count of '%s'"):format(name)
    argument.count = arguments.whole(declared.count(scope), 1, what, name)
    if argument.count > LARGEST_BUFFER_BYTES // element.bytes(argument.type) then
      mistake.at(name, "argument '%s' is too large, at %d elements", name, argument.count)
    end
  end
  if declared.file then
    argument.fill = file_fill(files.join(folder, declared.file), argument)
  elseif declared.constant then
    argument.fill = { constant = fitted(declared.constant(scope), argument) }
  elseif declared.range then
    local low = fitted(declared.range.low(scope), argument)
    local high = fitted(declared.range.high(scope), argument)
    if low > high then
      mistake.at(name, "the `fill` of '%s' has its low above its high", name)
    end
    argument.fill = { low = low, high = high, whole = declared.range.whole }
  end
  if type(declared.answer) == "string" then
    argument.answer = file_fill(files.join(folder, declared.answer --[[@as string]]), argument)
  elseif declared.answer then
    argument.answer = { constant = fitted(declared.answer, argument) }
  end
  return argument
end

---Allows for the longest sum that is likely: a reduction of the largest buffer into this one, or
---the inner dimension of square matrices, in f32 if any buffer is that coarse.
---@param output Argument
---@param all Argument[]
---@return number
local function default_tolerance(output, all)
  local length, epsilon = SHORTEST_SUM + 0.0, element.facts[output.type].epsilon or 0
  for _, other in ipairs(all) do
    length = math.max(length, (other.count or 0) / output.count, math.sqrt(other.count or 0))
    if other.count and element.is_float(other.type) and other.type ~= "f64" then
      epsilon = math.max(epsilon, element.facts.f32.epsilon)
    end
  end
  local tolerance = ERROR_FACTOR * epsilon * math.sqrt(length)
  return math.max(TIGHTEST_TOLERANCE, math.min(tolerance, LOOSEST_TOLERANCE))
end

---Quick: it leaves out the contents that functions make.
---@param description ExternalSpec
---@param scope table the problem's
---@return Argument[]
function arguments.resolve(description, scope)
  local all = {}
  for position, declared in ipairs(description.args) do
    all[position] = resolve(declared, description.folder, scope)
  end
  for position, argument in ipairs(all) do
    local is_written = argument.role == "output" or argument.role == "inout"
    local given = description.args[position].tolerance
    if is_written and element.is_float(argument.type) then
      local default = not given and default_tolerance(argument, all)
      given = given or { rtol = default, stol = default }
      argument.rtol, argument.stol = given.rtol or 0, given.stol or 0
      argument.atol = (given.atol or 0) / (given.is_total and argument.count or 1)
    end
  end
  return all
end

---Runs the functions that fill arguments.
---@param description ExternalSpec
---@param all Argument[]
---@param problem Problem
function arguments.make(description, all, problem)
  for position, declared in ipairs(description.args) do
    if declared.make and not all[position].fill then
      local copy = setmetatable({}, { __index = problem })
      all[position].fill = made_fill(declared.make, all[position], copy)
    end
  end
end

return arguments
