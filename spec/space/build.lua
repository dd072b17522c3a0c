-- The space of a plan: its parameters as --only leaves them, and the codes of its valid
-- configurations (tuner/space.h says what a code is).
local collections = require "generator.collections"
local enumerate = require "spec.space.enumerate"
local expression = require "spec.expression"
local mistake = require "generator.mistake"
local words = require "spec.words"

local build = {}

local CODES_PER_PACK = 512

---@class BuiltSpace
---@field parameters {name: string, values: Value[], help: string?}[]
---@field strides integer[]
---@field codes integer[] ascending

---@param parameter ScheduleParameter
---@param texts string[]
---@param device Device?
---@return Value[]
local function named_values(parameter, texts, device)
  local is_named = {}
  local function choose(item)
    local chosen = words.choose(item, parameter.values)
    for _, value in ipairs(chosen) do
      is_named[value] = true
    end
    return #chosen > 0
  end
  for _, text in ipairs(texts) do
    -- A value may itself hold commas, as compiler flags do.
    if not choose(text) then
      for item in words.items(text) do
        if not choose(item) then
          local lacks_isa = parameter.name == "isa" and device and device.isas
            and not collections.holds(device.isas, item)
          local fault = lacks_isa and "this CPU cannot run" or parameter.name .. " has no value"
          local advice = mistake.advice(item, parameter.values)
          mistake.raise("--only: %s %s; %s", fault, mistake.show(item), advice)
        end
      end
    end
  end
  local values = {}
  for _, value in ipairs(parameter.values) do
    if is_named[value] then
      values[#values + 1] = value
    end
  end
  return values
end

---@param schedule ScheduleParameter[]
---@param only string[] name=a,b words
---@param device Device?
---@return ScheduleParameter[] parameters whose `values` are those in the space
function build.restrict(schedule, only, device)
  local texts = words.by_name(only, schedule, "schedule parameter")
  local parameters = {}
  for position, parameter in ipairs(schedule) do
    local name = parameter.name
    local values = texts[name] and named_values(parameter, texts[name], device)
    values = values or not texts[parameter.follows] and parameter.searched or parameter.values
    parameters[position] = { name = name, values = values, help = parameter.help }
  end
  return parameters
end

---@param parameters ScheduleParameter[]
---@param conditions (string|Formula)[]
---@param problem Problem
---@return BuiltSpace
function build.space(parameters, conditions, problem)
  local axes, strides, constants, stride = {}, {}, {}, 1
  for position = #parameters, 1, -1 do
    local name, values = parameters[position].name, parameters[position].values
    strides[position] = stride
    if #values == 0 then
      return { parameters = parameters, strides = {}, codes = {} }
    elseif #values == 1 then
      constants[name] = values[1]
    elseif stride > math.maxinteger // #values then
      mistake.raise("the product of the parameters' lists is past the limit of 2^63")
    else
      local axis = { name = expression.identifier(name), values = values, stride = stride }
      table.insert(axes, 1, axis)
      stride = stride * #values
    end
  end
  local codes = enumerate.codes(axes, conditions, expression.scope(problem, constants))
  return { parameters = parameters, strides = strides, codes = codes }
end

---@param codes integer[]
---@param low integer
---@param high integer
---@return boolean found whether any code is in [low, high)
local function any_between(codes, low, high)
  local first, last = 1, #codes + 1
  while first < last do
    local middle = (first + last) // 2
    if codes[middle] < low then
      first = middle + 1
    else
      last = middle
    end
  end
  return first <= #codes and codes[first] < high
end

---The valid configuration that is most like `wanted`: each parameter in turn takes the possible
---value that stands nearest in its full list.
---@param space BuiltSpace not empty
---@param schedule ScheduleParameter[]
---@param wanted Config
---@return Config
function build.nearest(space, schedule, wanted)
  local config, code = {}, 0
  for position, parameter in ipairs(space.parameters) do
    local rank = {}
    for index, value in ipairs(schedule[position].values) do
      rank[value] = index
    end
    local stride, goal = space.strides[position], rank[wanted[parameter.name]] or 1
    local best, least = 1, math.huge
    for index, value in ipairs(parameter.values) do
      local distance, low = math.abs((rank[value] or 0) - goal), code + (index - 1) * stride
      if distance < least and any_between(space.codes, low, low + stride) then
        best, least = index, distance
      end
    end
    config[parameter.name], code = parameter.values[best], code + (best - 1) * stride
  end
  return config
end

---@param codes integer[]
---@return string packed 64-bit integers in this machine's byte order
function build.pack(codes)
  local pieces = {}
  for first = 1, #codes, CODES_PER_PACK do
    local last = math.min(first + CODES_PER_PACK - 1, #codes)
    pieces[#pieces + 1] = string.pack(("j"):rep(last - first + 1), table.unpack(codes, first, last))
  end
  return table.concat(pieces)
end

return build
