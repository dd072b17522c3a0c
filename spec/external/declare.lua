-- hone.external: checks what a user wrote, and makes an ExternalSpec of it.
local collections = require "generator.collections"
local element = require "generator.element"
local expression = require "spec.expression"
local fingerprint = require "spec.external.fingerprint"
local mistake = require "generator.mistake"
local plan = require "spec.external.plan"
local sorted_keys = require "generator.sorted_keys"
local written_keys = require("generator.declare").written_keys

local declare = {}

local FORMULA = "string|number"
local SPEC_KEYS = {
  name = "string!",
  summary = "string",
  source = "string!",
  entry = "string",
  reference = "string",
  reference_source = "string",
  problem = "table",
  args = "table!",
  tune = "table",
  where = "table|string",
  grid = "table|" .. FORMULA,
  block = "table|" .. FORMULA,
  shared_bytes = FORMULA,
  threads = FORMULA,
  flops = FORMULA,
  defines = "table",
  flags = "table",
  include = "table",
  hip = "boolean",
  rtol = "number",
  atol = "number",
  stol = "number",
}
local INPUT_KEYS = { type = "string", count = FORMULA, fill = "string|number|table|function" }
INPUT_KEYS.file, INPUT_KEYS.symbol, INPUT_KEYS.passed = "string", "string", "boolean"
local OUTPUT_KEYS = { type = "string", count = FORMULA, answer = "string|number" }
OUTPUT_KEYS.rtol, OUTPUT_KEYS.atol, OUTPUT_KEYS.stol = "number", "number", "number"
local ARGUMENT_KEYS = {
  input = INPUT_KEYS,
  output = OUTPUT_KEYS,
  inout = { fill = INPUT_KEYS.fill, file = "string" },
  scalar = { type = "string", value = FORMULA },
}
for key, types in pairs(OUTPUT_KEYS) do
  ARGUMENT_KEYS.inout[key] = types
end
local RANGE_KEYS = { low = FORMULA .. "!", high = FORMULA .. "!", whole = "boolean" }
local GPU_KEYS = { "grid", "block", "shared_bytes", "hip" }
local BACKEND_BY_ENDING = { c = "cpu", cu = "cuda", hip = "hip" }

---@param value any
---@param known string[] the names that it may read
---@return Computed?
local function computed(value, known)
  if type(value) == "string" then
    expression.check(value, known)
    return expression.compile(value)
  end
  return value ~= nil and expression.constant(value) or nil
end

---@param list any a sequence, or nil
---@param key string
---@param types string
---@return any[]
local function checked_list(list, key, types)
  for index, item in pairs(list or {}) do
    if math.type(index) ~= "integer" or index < 1 or index > #list then
      mistake.at(key, "`%s` must be a list with no gaps, but has the key %s", key, index)
    elseif not types:find(type(item), 1, true) then
      local wanted = types:gsub("|", " or a ")
      mistake.at(key, "each of `%s` must be a %s, not %s", key, wanted, mistake.show(item))
    end
  end
  return list or {}
end

---@param value any
---@return any[]? list the value, or a list of it alone
local function as_list(value)
  return type(value) == "table" and value or value ~= nil and { value } or nil
end

---@param record table?
---@param key string
---@return string[] names sorted
local function checked_names(record, key)
  for name in pairs(record or {}) do
    if type(name) ~= "string" or expression.identifier(name) ~= name then
      mistake.at(key, "`%s` takes NAME = value pairs, and %s is no name", key, mistake.show(name))
    end
    plan.check_name(name)
  end
  return sorted_keys(record or {})
end

---@param problem table?
---@return ProblemParameter[]
local function parameters_of(problem)
  local parameters = {}
  for position, name in ipairs(checked_names(problem, "problem")) do
    local default = (problem or {})[name]
    checked_list({ default }, name, "number|string|boolean")
    -- 1e6 and 2^20 are floats to Lua, but sizes to their writer.
    if type(default) == "number" and default >= 256 then
      default = math.tointeger(default) or default
    end
    local choices = name == "type" and element.names or nil
    parameters[position] = { name = name, default = default, choices = choices }
  end
  return parameters
end

---@param fields table
---@return ScheduleParameter[] schedule
---@return Config default
local function schedule_of(fields)
  local schedule, default = {}, {}
  for position, name in ipairs(checked_names(fields.tune, "tune")) do
    local values = as_list(fields.tune[name])
    if (fields.problem or {})[name] ~= nil then
      mistake.at(name, "%s is both a problem parameter and a tuning parameter", name)
    end
    local listed = {}
    for index, value in ipairs(checked_list(values, name, "number|string|boolean")) do
      listed[index] = value
    end
    schedule[position] = plan.schedule_parameter(name, listed)
    default[name] = schedule[position].values[1]
  end
  return schedule, default
end

---@param record table
---@return table? tolerance
local function tolerance_of(record)
  for _, key in ipairs { "rtol", "atol", "stol" } do
    if record[key] and not (0 <= record[key] and record[key] < math.huge) then
      mistake.at(key, "`%s` must be finite and not negative", key)
    end
  end
  local given = record.rtol or record.atol or record.stol
  return given and { rtol = record.rtol, atol = record.atol, stol = record.stol }
end

---@param declaration Declaration
---@param fields table
---@param known string[] the problem parameters
---@return ExternalArgument
local function argument_of(declaration, fields, known)
  local name, role, keys = declaration.name, declaration.role, written_keys(declaration)
  if not ARGUMENT_KEYS[role] then
    mistake.at("args", "each of `args` must come from hone.input, output, inout or scalar")
  end
  local what = ("hone.%s '%s'"):format(role, name)
  mistake.check_keys(keys, ARGUMENT_KEYS[role], what)
  local problem = fields.problem or {}
  local argument = { name = name, role = role, file = keys.file, symbol = keys.symbol }
  argument.passed, argument.answer = keys.passed or not keys.symbol, keys.answer
  argument.tolerance = tolerance_of(keys) or tolerance_of(fields)

  local type_name = keys.type or (problem.type and "type")
  if not type_name then
    mistake.at(name, "%s needs a `type`, as the problem has none", what)
  end
  argument.type = problem[type_name] and computed(type_name, known)
    or expression.constant(type_name)

  if role == "scalar" then
    argument.problem = problem[keys.value or name] and (keys.value or name) or nil
    argument.value = computed(keys.value or (problem[name] and name), known)
      or mistake.at(name, "%s needs a `value`", what)
  elseif not keys.file or keys.count then
    argument.count = computed(keys.count or (problem.n and "n"), known)
      or mistake.at(name, "%s needs a `count`, as the problem has no `n`", what)
  end

  local fill = keys.fill
  if fill and keys.file then
    mistake.at(name, "%s has both a `fill` and a `file`", what)
  elseif type(fill) == "table" then
    mistake.check_keys(fill, RANGE_KEYS, "`fill`")
    local low, high = computed(fill.low, known), computed(fill.high, known)
    argument.range = { low = low, high = high, whole = fill.whole }
  elseif type(fill) == "function" then
    argument.make = fill
  elseif fill ~= "random" then
    argument.constant = computed(fill, known)
  end
  return argument
end

---@param fields table
---@param key "grid"|"block"
---@param known string[]
---@return Computed[]?
local function extents_of(fields, key, known)
  local extents = {}
  for position, extent in ipairs(checked_list(as_list(fields[key]), key, FORMULA)) do
    extents[position] = computed(extent, known)
  end
  if fields[key] and (#extents < 1 or #extents > 3) then
    mistake.at(key, "`%s` takes one to three extents", key)
  end
  return fields[key] and extents
end

---@param fields table
---@return Backend[]
local function backends_of(fields)
  local backend = BACKEND_BY_ENDING[fields.source:lower():match("%.(%w+)$")]
  if not backend then
    mistake.at("source", "`source` must end in .c, .cu or .hip, unlike '%s'", fields.source)
  end
  for _, key in ipairs(GPU_KEYS) do
    if backend == "cpu" and fields[key] then
      mistake.at(key, "`%s` is for .cu and .hip sources", key)
    elseif backend ~= "cpu" and not fields[key] and (key == "grid" or key == "block") then
      mistake.raise("hone.external needs `%s` to launch %s", key, fields.source)
    end
  end
  if backend ~= "cpu" and fields.threads then
    mistake.at("threads", "`threads` is for .c sources")
  end
  return { backend, backend == "cuda" and fields.hip and "hip" or nil }
end

---@param fields table
---@param where string[]
---@return boolean
local function depends_on_problem(fields, where)
  local texts = { table.concat(where, " "), (fields.entry or ""):match("<.*") or "" }
  for _, value in pairs(fields.defines or {}) do
    texts[#texts + 1] = tostring(value)
  end
  for placeholder in table.concat(fields.flags or {}, " "):gmatch("%$%b{}") do
    texts[#texts + 1] = placeholder
  end
  for word in table.concat(texts, " "):gmatch("[%w_]+") do
    -- Each type is exported as a function of its own.
    if word ~= "type" and (fields.problem or {})[word] ~= nil then
      return true
    end
  end
  return false
end

---@param fields table
---@return string
local function launch_text_of(fields)
  local texts = {}
  for key in ("entry grid block shared_bytes threads defines flags"):gmatch("%S+") do
    for _, value in pairs(as_list(fields[key]) or {}) do
      texts[#texts + 1] = tostring(value)
    end
  end
  return table.concat(texts, " ")
end

---All that was written, but for the space and for what no measurement depends on.
---@param fields table
---@param script Script
---@return table
local function identity_of(fields, script)
  local identity = collections.copy(fields, "tune", "where", "problem", "summary", "hip")
  identity.args = {}
  for position, declaration in ipairs(fields.args) do
    identity.args[position] = { declaration.name, declaration.role, written_keys(declaration) }
  end
  return { fingerprint.of(identity, script.text) }
end

---@param fields any
---@param script Script the spec
---@return Spec
function declare.spec(fields, script)
  mistake.check_keys(fields, SPEC_KEYS, "hone.external")
  if fields.reference_source and not fields.reference then
    mistake.at("reference_source", "`reference_source` needs `reference`, the function's name")
  end
  local problem_names = checked_names(fields.problem, "problem")
  local all_names = checked_names(fields.tune, "tune")
  table.move(problem_names, 1, #problem_names, #all_names + 1, all_names)

  local args, defines = {}, {}
  for position, declaration in ipairs(checked_list(fields.args, "args", "table")) do
    args[position] = argument_of(declaration, fields, problem_names)
  end
  for position, name in ipairs(checked_names(fields.defines, "defines")) do
    local value = checked_list({ fields.defines[name] }, name, "string|number|boolean")[1]
    defines[position] = { name = name, value = computed(value, all_names) }
  end
  local where = as_list(fields.where)
  for _, condition in ipairs(checked_list(where, "where", "string")) do
    expression.check(condition, all_names)
  end
  local schedule, default = schedule_of(fields)

  return plan.spec {
    name = fields.name,
    summary = fields.summary,
    folder = require("spec.files").folder(script.path),
    source = fields.source,
    backends = backends_of(fields),
    entry = fields.entry or fields.name,
    reference = fields.reference,
    reference_source = fields.reference_source,
    parameters = parameters_of(fields.problem),
    args = args,
    schedule = schedule,
    default = default,
    where = where or {},
    grid = extents_of(fields, "grid", all_names),
    block = extents_of(fields, "block", all_names),
    shared_bytes = computed(fields.shared_bytes, all_names),
    threads = computed(fields.threads, all_names) and tostring(fields.threads),
    flops = computed(fields.flops, problem_names),
    defines = defines,
    flags = checked_list(fields.flags, "flags", "string"),
    include = checked_list(fields.include, "include", "string"),
    depends_on_problem = depends_on_problem(fields, where or {}),
    launch_text = launch_text_of(fields),
    identity = identity_of(fields, script),
  }
end

return declare
