-- Checks the table given to hone.kernel, and fills in its defaults.
local declare = require "generator.declare"
local element = require "generator.element"
local fault = require "generator.fault"
local mistake = require "generator.mistake"

local description = {}

---@class Description: hone.KernelDescription
---@field problem Problem
---@field size "n"|"bytes"
---@field place Place

local DEFAULT_SIZE = 1 << 20
local MOST_ARGUMENTS = 60
local KEYS = {
  name = "string!", summary = "string", problem = "table", types = "table", sweep = "table",
  args = "table!", range = "table", body = "function!",
}
local AMOUNT = "number|string"
local FILL = "number|table"
local ARGUMENT_KEYS = {
  input = { type = "string", count = AMOUNT, fill = FILL },
  output = { type = "string", count = AMOUNT, rtol = "number", atol = "number" },
  inout = { type = "string", count = AMOUNT, fill = FILL, rtol = "number", atol = "number" },
  scalar = { type = "string", value = AMOUNT },
  reduction = { type = "string", rtol = "number", atol = "number" },
}
local FILL_KEYS = { low = "number", high = "number", whole = "boolean", constant = "number" }

---@param place Place
---@param owner string
---@param record table
---@param shape table<string, string> as mistake.check_keys takes
local function check_keys(place, owner, record, shape)
  local is_right, problem = pcall(mistake.check_keys, record, shape, owner)
  if not is_right then
    fault.at(place, "%s", mistake.text(problem))
  end
end

---@param place Place
---@param name any
local function check_type(place, name)
  if name == "bool" or not element.facts[name] then
    fault.at(place, "unknown type '%s'; %s", name, mistake.advice(name, element.names))
  end
end

---@param declaration Declaration
local function check_argument(declaration)
  local name = declaration.name
  if declaration.data_file then
    fault.at(declaration, "only hone.external reads arrays from files; give %s a fill", name)
  end
  local owner = ("hone.%s '%s'"):format(declaration.combine or declaration.role, name)
  check_keys(declaration, owner, declare.written_keys(declaration), ARGUMENT_KEYS[declaration.role])
  check_type(declaration, declaration.type or "f32")
  local fill = type(declaration.fill) == "number" and { constant = declaration.fill }
    or declaration.fill
  declaration.fill = fill
  if declaration.role == "scalar" and not declaration.value then
    fault.at(declaration, "the scalar %s needs a value to be tuned with", name)
  elseif fill then
    check_keys(declaration, "the fill of " .. name, fill, FILL_KEYS)
    if not (fill.constant or fill.low and fill.high and fill.low <= fill.high) then
      fault.at(declaration, "the fill of %s needs a constant, or a low and a high above it", name)
    end
  end
end

---@param given table
---@param place Place
---@return Problem, "n"|"bytes"
local function problem_of(given, place)
  local problem = {}
  for name, default in pairs(given.problem or {}) do
    if type(name) ~= "string" or type(default) == "table" or type(default) == "function" then
      fault.at(place, "problem takes names with one default each, such as { n = 1000 }")
    elseif name == "mix" or name == "offset" or name:find("^offset_") then
      fault.at(place, "every kernel has the parameter '%s'; give it on the command line", name)
    end
    problem[name] = default
  end
  local size = problem.bytes and not problem.n and "bytes" or "n"
  problem[size] = problem[size] or DEFAULT_SIZE
  if not math.type(problem[size]) or not math.tointeger(problem[size]) or problem[size] < 0 then
    fault.at(place, "%s must be a whole number, 0 or more, not %s", size, tostring(problem[size]))
  end
  problem[size] = math.tointeger(problem[size])
  for _, declaration in ipairs(given.args) do
    if size == "n" and not declaration.type then
      problem.type = problem.type or (given.types or {})[1] or "f32"
    end
  end
  check_type(place, problem.type or "f32")
  return problem, size
end

---@param given any
---@return Description
function description.check(given)
  if type(given) ~= "table" then
    fault.raise("hone.kernel takes a table: hone.kernel { name = ..., args = ..., body = ... }")
  end
  -- `return hone.kernel {...}` is a tail call, which leaves no trace of the caller's line.
  local first = type(given.args) == "table" and given.args[1]
  local place = type(given.body) == "function" and fault.place_of(given.body)
    or type(first) == "table" and first.file and first
    or fault.caller()

  check_keys(place, "hone.kernel", given, KEYS)
  if not given.name:find("^%a[%w_]*$") then
    fault.at(place, "the name '%s' must be a letter, then letters, digits or _", given.name)
  elseif given.range and #given.range ~= 2 then
    fault.at(place, 'range takes the first i and the one past the last, such as { 1, "n - 1" }')
  end
  for _, limit in ipairs(given.range or {}) do
    if not AMOUNT:find(type(limit)) then
      fault.at(place, "range takes numbers or expressions, not a %s", type(limit))
    end
  end
  check_keys(place, "sweep", given.sweep or {}, { cpu = "table", gpu = "table" })
  for _, name in ipairs(given.types or {}) do
    check_type(place, name)
  end
  for position, declaration in pairs(given.args) do
    if type(declaration) ~= "table" or not ARGUMENT_KEYS[declaration.role]
      or math.type(position) ~= "integer" then
      fault.at(place, 'args takes a list of declarations, such as hone.input { "x" }')
    end
  end

  local problem, size = problem_of(given, place)
  local is_taken, has_result = {}, false
  for _, declaration in ipairs(given.args) do
    check_argument(declaration)
    if is_taken[declaration.name] or problem[declaration.name] ~= nil then
      fault.at(declaration, "the name '%s' is taken by %s", declaration.name,
        is_taken[declaration.name] and "another argument" or "a problem parameter")
    end
    is_taken[declaration.name] = true
    has_result = has_result or declaration.role ~= "input" and declaration.role ~= "scalar"
  end
  if #given.args > MOST_ARGUMENTS then
    fault.at(place, "a kernel may have %d arguments, not %d", MOST_ARGUMENTS, #given.args)
  elseif not has_result then
    fault.at(place, "the kernel needs an output, an inout or a reduction")
  end
  return setmetatable({ problem = problem, size = size, place = place }, { __index = given })
end

---A whole or real number that a spec gives as such, or as an expression over the problem.
---@param amount number|string
---@param problem Problem
---@param place Place
---@return number
function description.evaluate(amount, problem, place)
  if type(amount) == "number" then
    return amount
  elseif math.type(problem[amount]) then
    return problem[amount] --[[@as number]]
  end
  local functions = { ceil = math.ceil, floor = math.floor, min = math.min, max = math.max }
  local scope = setmetatable(functions, { __index = problem })
  local compute, message = load("return " .. amount, "=", "t", scope)
  local is_done, result = compute ~= nil, message
  if compute then
    is_done, result = pcall(compute)
  end
  if not is_done or type(result) ~= "number" or result ~= result then
    local cause = is_done and "it is not a number" or tostring(result):gsub("^:1: ", "")
    fault.at(place, "cannot evaluate '%s': %s", amount, cause)
  end
  return result --[[@as number]]
end

return description
