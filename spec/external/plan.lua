-- Makes a Spec, and its Plans, from the ExternalSpec of a kernel that a user already has.
local arguments = require "spec.external.arguments"
local collections = require "generator.collections"
local element = require "generator.element"
local expression = require "spec.expression"
local files = require "spec.files"
local flags = require "spec.external.flags"
local host = require "host"
local mistake = require "generator.mistake"
local source = require "spec.external.source"
local variants = require "spec.external.variants"

local plan = {}

local MOST_PARAMETERS, MOST_VALUES, MOST_ARGUMENTS = 256, 1 << 16, 64
local LONGEST_NAME = 128
-- Where every answer is given, this keeps the default configuration from being run for one.
local IDLE_REFERENCE = {
  backend = "cpu",
  flags = { "-O0" },
  source = "void hone_reference(void) {}\n",
  entries = { "hone_reference" },
}

---Parameters become macros, and variables in conditions.
---@param name string
function plan.check_name(name)
  if not name:find("^%a[%w_]*$") or #name > LONGEST_NAME then
    local rule = "a name is a letter, then letters, digits and _"
    mistake.at(name, "%s cannot name a parameter: %s", mistake.show(name), rule)
  end
end

---@param name string
---@param values Value[]
---@return ScheduleParameter parameter with each value once
function plan.schedule_parameter(name, values)
  if #values == 0 or #values > MOST_VALUES then
    mistake.at(name, "%s has %d values, but may have 1 to %d", name, #values, MOST_VALUES)
  end
  local distinct, seen = {}, {}
  for _, value in ipairs(values) do
    local bad_text = type(value) == "string"
      and (value:find("%c") or value:find("\\$") or not utf8.len(value))
    if bad_text or value ~= value or value == math.huge or value == -math.huge then
      mistake.at(name, "%s has the value %s, which no macro can hold", name, mistake.show(value))
    elseif not seen[value] then
      distinct[#distinct + 1], seen[value] = value, true
    end
  end
  return { name = name, values = distinct }
end

---@param parameters integer
---@param args integer
function plan.check_counts(parameters, args)
  if parameters > MOST_PARAMETERS or args > MOST_ARGUMENTS then
    local limits = "%d tuning parameters and %d arguments"
    mistake.raise("a kernel may have at most " .. limits, MOST_PARAMETERS, MOST_ARGUMENTS)
  end
end

---@param description ExternalSpec
local function check(description)
  plan.check_counts(#description.schedule, #description.args)
  if not description.name:find("^[%a_][%w_]*$") or #description.name > LONGEST_NAME then
    local shown = mistake.show(description.name)
    mistake.at("name", "the name %s must be letters, digits and _, as in C", shown)
  end
  local seen, has_output = {}, false
  for _, argument in ipairs(description.args) do
    if seen[argument.name] then
      mistake.at(argument.name, "two arguments are called '%s'", argument.name)
    elseif argument.symbol and description.backends[1] == "cpu" then
      mistake.at("symbol", "`symbol` is for .cu and .hip sources")
    end
    seen[argument.name] = true
    has_output = has_output or argument.role == "output" or argument.role == "inout"
  end
  if not has_output then
    mistake.at("args", "no argument is an output, so no variant could be verified")
  end
end

---@param found Source
---@param function_name string
local function check_defines(found, function_name)
  local name = function_name:match("^[%w_:]*"):match("[%w_]*$")
  if name == "" or not (found.mentions(name) or found.mentions("##")) then
    local names = {}
    for word in found.text:gmatch("([%a_][%w_]*)%s*%(") do
      names[#names + 1] = word
    end
    local nearest = host.nearest(name, names)
    local advice = nearest and ("; did you mean '%s'?"):format(nearest) or ""
    mistake.at(function_name, "%s has no function '%s'%s", found.name, function_name, advice)
  end
end

---@param description ExternalSpec
---@return string? reference what gives the right answers, unless the default configuration does
local function reference_of(description)
  for _, argument in ipairs(description.args) do
    if (argument.role == "output" or argument.role == "inout") and not argument.answer then
      return description.reference
    end
  end
  return "answers"
end

---An ExternalSpec with the files that it names.
---@class Program
---@field description ExternalSpec
---@field source Source
---@field reference? Source
---@field flags string[] with absolute paths, and still with ${NAME}
---@field makers table<Backend, Maker> filled on first use
---@field team? "exact"|"bounded" filled on first use
---@field is_audited? boolean as far as no problem matters

---@param description ExternalSpec
---@return Program
---@return string digest Spec.source
local function read_program(description)
  local located, search = flags.locate(description)
  local folder = description.folder
  local program = { description = description, flags = located, makers = {} }
  program.source = source.read(folder, description.source, search)
  check_defines(program.source, description.entry)
  if description.reference then
    local name = description.reference_source
    program.reference = name and source.read(folder, name, search) or program.source
    check_defines(program.reference, description.reference)
  end

  local parts = { description.identity, program.source.digest }
  parts[3] = program.reference and program.reference.digest
    or reference_of(description)
    or description.default
  local function add_file(path)
    if type(path) == "string" then
      local digest, reason = host.digest_file(files.join(folder, path))
      parts[#parts + 1] = digest or mistake.at(path, "%s", reason)
    end
  end
  for _, argument in ipairs(description.args) do
    add_file(argument.file)
    add_file(argument.answer)
  end
  return program, host.digest(host.encode_json(parts))
end

---The declared default or, if that breaks a condition, the valid configuration nearest to it.
---@param description ExternalSpec
---@param where (string|Formula)[]
---@param problem Problem
---@return Config
local function valid_default(description, where, problem)
  local scope = expression.scope(problem, description.default)
  for _, condition in ipairs(where) do
    local verdict = expression.compile(condition)(scope)
    if type(verdict) ~= "boolean" then
      local text = expression.formula(condition).text
      local shown = mistake.show(verdict)
      mistake.at(text, "the condition %s gives %s, not true or false", mistake.show(text), shown)
    elseif not verdict then
      local build = require "spec.space.build"
      local space = build.space(description.schedule, where, problem)
      local schedule, default = description.schedule, description.default
      return #space.codes > 0 and build.nearest(space, schedule, default) or default
    end
  end
  return description.default
end

---@param description ExternalSpec
---@param args Argument[]
---@return integer read
---@return integer written
local function traffic_of(description, args)
  local read, written = 0, 0
  for position, argument in ipairs(args) do
    local bytes = (argument.count or 0) * element.bytes(argument.type)
    local is_read = argument.role ~= "output" and not description.args[position].write_only
    read = read + (is_read and bytes or 0)
    written = written + (argument.role ~= "input" and bytes or 0)
  end
  return read, written
end

---@param problem Problem
---@return string
local function label_of(problem)
  local settings = collections.settings(problem)
  return #settings > 0 and table.concat(settings, " ") or "the problem"
end

---@param program Program
---@param args Argument[]
---@param device Device
local function check_sources(program, args, device)
  local audit, description, passed = require "spec.external.audit", program.description, {}
  for position, argument in ipairs(args) do
    passed[#passed + 1] = description.args[position].passed and argument or nil
  end
  if not program.is_audited then
    audit.macros(program.source, description.schedule)
    audit.idle_parameters(program.source, description)
    program.is_audited = true
  end
  audit.arguments(program.source, description.entry, passed, device.backend == "cpu")
  if program.reference then
    audit.arguments(program.reference, description.reference, args, true)
  end
end

---@param program Program
---@param problem Problem
---@param device Device
---@return Plan
local function plan_of(program, problem, device)
  local description, scope = program.description, expression.scope(problem)
  local args = arguments.resolve(description, scope)
  local where = table.move(description.where, 1, #description.where, 1, {})
  if description.threads then
    local limit = device.threads or 1
    where[#where + 1] = ("(%s) <= %d"):format(description.threads, limit)
  end
  local default = valid_default(description, where, problem)
  local read, written = traffic_of(description, args)
  local reference = reference_of(description)
  local flops = description.flops and description.flops(scope) or 0

  local setting = { program = program, problem = problem, device = device, signature = {} }
  for position, argument in ipairs(args) do
    setting.signature[position] = {
      name = argument.name,
      role = argument.role,
      type = argument.type,
      problem = description.args[position].problem,
    }
  end
  return {
    schedule = description.schedule,
    where = where,
    default = default,
    key = not reference and host.digest(host.encode_json(default)) or nil,
    bytes_read = read,
    bytes_written = written,
    bytes_index = 0,
    flops = arguments.whole(flops, 0, "`flops`", "flops"),
    baseline = { name = "default configuration", config = default },
    checked_against = reference and "reference " .. reference or "the default configuration",
    definition = variants.definition(setting),
    workload = function()
      check_sources(program, args, device)
      arguments.make(description, args, problem)
      return {
        cases = { { label = label_of(problem), args = args } },
        driver = require("generator.driver").code(args),
        references = variants.references(setting, default) or reference and { IDLE_REFERENCE },
        restore_each = true,
      }
    end,
    variant = function(config)
      return variants.variant(setting, config)
    end,
    artifact = function(config)
      return variants.artifact(setting, config)
    end,
  }
end

---@param description ExternalSpec
---@return Spec
function plan.spec(description)
  check(description)
  local program, digest = read_program(description)
  return {
    name = description.name,
    summary = description.summary,
    backends = description.backends,
    parameters = description.parameters,
    source = digest,
    plan = function(problem, device)
      return plan_of(program, problem, device)
    end,
  }
end

return plan
