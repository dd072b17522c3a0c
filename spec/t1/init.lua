-- Reads a T1 file, the tuning problem format of Kernel Tuner and KTT. Its space needs no kernel, so
-- a file whose kernel cannot be run gives a Spec with a `refusal`.
local expression = require "spec.expression"
local files = require "spec.files"
local host = require "host"
local kernel = require "spec.t1.kernel"
local mistake = require "generator.mistake"
local operations = require "spec.python.operations"
local plan = require "spec.external.plan"
local record = require "spec.t1.record"
local translate = require "spec.python.translate"

local t1 = {}

local LARGEST_FILE_BYTES = 256 << 10
local MOST_CONDITIONS, MOST_CONDITION_BYTES = 1024, 64 << 10

---@param declared table one of TuningParameters
---@return ScheduleParameter parameter
---@return Value default
local function parameter_of(declared)
  local name = record.need(declared, "Name", "string", "a tuning parameter")
  plan.check_name(name)
  local values = record.need(declared, "Values", "string|table", name)
  if type(values) == "string" then
    values = translate.computed(values, {})(expression.scope())
  end
  if type(values) ~= "table" then
    mistake.at(name, "the Values of %s are not a list", name)
  end
  for _, value in ipairs(values) do
    if type(value) == "table" or type(value) == "userdata" then
      local shown = type(value) == "table" and "a list" or "null"
      mistake.at(name, "a value of %s is %s, which no macro can hold", name, shown)
    end
  end
  local parameter = plan.schedule_parameter(name, values)
  local wanted = type(declared.Default) == "table" and declared.Default[1] or declared.Default
  for _, value in ipairs(parameter.values) do
    if value == wanted then
      return parameter, value
    end
  end
  return parameter, parameter.values[1]
end

---What a T1 file says of its space.
---@class T1Space
---@field schedule ScheduleParameter[]
---@field default Config
---@field where Formula[]
---@field names table<string, Term> the parameters, for expressions

---@param declared table ConfigurationSpace
---@return T1Space
local function space_of(declared)
  local space, condition_bytes = { schedule = {}, default = {}, where = {}, names = {} }, 0
  local parameters = record.need(declared, "TuningParameters", "table", "ConfigurationSpace")
  local conditions = record.get(declared, "Conditions", "table") or {}
  plan.check_counts(#parameters, 0)
  for position, each in ipairs(parameters) do
    local parameter, default = parameter_of(each)
    local name = parameter.name
    if space.names[name] then
      mistake.at(name, "two tuning parameters are called %s", name)
    end
    space.schedule[position], space.default[name] = parameter, default
    space.names[name] = translate.term_of(expression.identifier(name), parameter.values)
  end
  for position, condition in ipairs(conditions) do
    local source = record.need(condition, "Expression", "string", "a condition")
    condition_bytes = condition_bytes + #source
    if position > MOST_CONDITIONS or condition_bytes > MOST_CONDITION_BYTES then
      local limits = ("%d, or %d KiB in all"):format(MOST_CONDITIONS, MOST_CONDITION_BYTES >> 10)
      mistake.at("Conditions", "the conditions are past the limit of %s", limits)
    end
    space.where[position] = translate.formula(source, space.names, true)
  end
  return space
end

---@param document table
---@param path string
---@return string name a C identifier
local function name_of(document, path)
  local general = record.get(document, "General", "table") or {}
  local declared = record.get(document, "KernelSpecification", "table") or {}
  local name = record.get(general, "BenchmarkName", "string")
    or record.get(declared, "KernelName", "string")
  name = name ~= "" and name or files.name(path):match("^[^.]*")
  return (name:gsub("[^%w_]+", "_"):gsub("^%f[%d]", "_"))
end

---@param script Script
---@return Spec
function t1.spec(script)
  local document, reason = host.decode_json(script.text)
  if document == nil then
    mistake.raise("not valid JSON: %s", reason or "it holds only null")
  elseif type(document) == "table" and (document.cache or document.results) then
    mistake.raise("this holds results, for `hone db import` or `hone replay`, not a T1 problem")
  elseif #script.text > LARGEST_FILE_BYTES then
    mistake.raise("larger than the limit of %d KiB for a T1 file", LARGEST_FILE_BYTES >> 10)
  end
  operations.renew()
  local space = space_of(record.need(document, "ConfigurationSpace", "table", "a T1 file"))
  local name = name_of(document --[[@as table]], script.path)
  local runnable, spec = pcall(function()
    local declared = record.need(document, "KernelSpecification", "table", "a T1 file")
    return plan.spec(kernel.description(declared, space, name, files.folder(script.path)))
  end)
  if runnable then
    return spec
  end
  return {
    name = name,
    backends = { "cuda", "hip", "cpu" },
    parameters = {},
    source = host.digest(script.text),
    refusal = ("%s: %s"):format(script.path, mistake.text(spec)),
    plan = function()
      return { schedule = space.schedule, where = space.where, default = space.default }
    end,
  }
end

return t1
