-- Turns PROBLEM words into problems: every combination of the values given, first parameter
-- slowest.
local collections = require "generator.collections"
local mistake = require "generator.mistake"
local sizes = require "spec.sizes"
local words = require "spec.words"

local problems = {}

local MOST_PROBLEMS = 4096
local ELSEWHERE = "a tuning parameter is set with --only"

---@param parameter ProblemParameter
---@param item string
---@return Value[]? values
---@return string? reason
local function values_of(parameter, item)
  local default = parameter.default
  local choices = parameter.choices or (type(default) == "boolean" and { false, true })
  if choices then
    local chosen = words.choose(item, choices)
    return chosen[1] ~= nil and chosen or nil, "is unknown; " .. mistake.advice(item, choices)
  elseif type(default) == "string" then
    return { item }
  elseif math.type(default) == "float" then
    local number = tonumber(item)
    return number and math.abs(number) < math.huge and { number + 0.0 } or nil, "is not a number"
  elseif default and default < 0 and item:find("^%-") then
    local size, reason = sizes.parse(item:sub(2))
    return size and { -size }, reason
  end
  return sizes.expand(item)
end

---Reads an item by its look alone, for a parameter whose spec is not at hand.
---@param _ ProblemParameter
---@param item string
---@return Value[]? values
---@return string? reason
local function guess_values(_, item)
  local found, reason = sizes.expand(item)
  if item == "true" or item == "false" then
    return { item == "true" }
  elseif not found and tonumber(item) and not item:find("^%d+$") then
    return { tonumber(item) }
  end
  return found or (not item:find("^%-?%d") and { item } or nil), reason
end

---@param parameter ProblemParameter
---@param texts string[]
---@param read fun(parameter: ProblemParameter, item: string): Value[]?, string?
---@return Value[] values in the order given, each once
local function given_values(parameter, texts, read)
  if parameter.text then
    return texts
  end
  local values, seen = {}, {}
  for item in words.items(table.concat(texts, ",")) do
    if item == "" then
      mistake.raise("%s=%s lacks a value", parameter.name, table.concat(texts, ","))
    elseif #values > 0 and item:find("^0%d") then
      mistake.raise("%s=%s: commas part the values of a list, so write each number without one",
        parameter.name, table.concat(texts, ","))
    end
    local found, reason = read(parameter, item)
    if not found then
      mistake.raise("%s: %s %s", parameter.name, mistake.show(item), reason)
    end
    for _, value in ipairs(found or {}) do
      if not seen[value] then
        values[#values + 1], seen[value] = value, true
      end
    end
  end
  return values
end

---@param parameters ProblemParameter[]
---@param list string[] name=value words
---@param sweep? "cpu"|"gpu" the sweeps to use for parameters that are not given; else defaults
---@return Problem[]
function problems.expand(parameters, list, sweep)
  local texts = words.by_name(list, parameters, "problem parameter", ELSEWHERE)
  local found = { {} }
  for _, parameter in ipairs(parameters) do
    local name = parameter.name
    local values = texts[name] and given_values(parameter, texts[name], values_of)
      or (parameter.sweep and parameter.sweep[sweep])
      or { parameter.default }
    if #found * #values > MOST_PROBLEMS then
      mistake.raise("that is more than the limit of %d problems in one command", MOST_PROBLEMS)
    end
    local longer = {}
    for _, partial in ipairs(found) do
      for position = 1, math.max(#values, 1) do
        local problem = collections.copy(partial)
        problem[name] = values[position]
        longer[#longer + 1] = problem
      end
    end
    found = longer
  end
  return found
end

---The values that words name, to select stored problems by.
---@param parameters ProblemParameter[]? nil if the spec is not at hand
---@param list string[] name=value words
---@return table<string, Value[]>
function problems.filter(parameters, list)
  local known = parameters or {}
  for _, word in ipairs(parameters and {} or list) do
    known[#known + 1] = { name = word:match("^[^=]*") }
  end
  local texts, values = words.by_name(list, known, "problem parameter"), {}
  for _, parameter in ipairs(known) do
    local given = texts[parameter.name]
    local read = parameters and values_of or guess_values
    values[parameter.name] = given and given_values(parameter, given, read)
  end
  return values
end

return problems
