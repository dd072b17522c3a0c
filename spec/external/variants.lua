-- One configuration of an external kernel: its macros, flags and launch, as a Variant to measure
-- and as an artifact to export.
local arguments = require "spec.external.arguments"
local collections = require "generator.collections"
local expression = require "spec.expression"
local flags = require "spec.external.flags"

local variants = {}

local SPEED_FLAGS = { "^%-O", "^%-[fm].*math", "^%-f.*unroll" }

---One problem of one program on one device.
---@class ExternalSetting
---@field program Program
---@field problem Problem
---@field device Device
---@field signature {name: string, role: string, type: ElementType, problem: string?}[]

---@class Launch
---@field grid? integer[]
---@field block? integer[]
---@field shared_bytes? integer
---@field threads? integer

---@param setting ExternalSetting
---@param scope table
---@return Launch
local function launch_of(setting, scope)
  local description = setting.program.description
  if setting.device.backend == "cpu" then
    local all = setting.program.source.uses_openmp and setting.device.threads or 1
    local threads = description.threads and expression.compile(description.threads)(scope) or all
    return { threads = arguments.whole(threads, 1, "`threads`", "threads") }
  end
  local shared_bytes = description.shared_bytes and description.shared_bytes(scope) or 0
  local launch = {}
  launch.shared_bytes = arguments.whole(shared_bytes, 0, "`shared_bytes`", "shared_bytes")
  for _, key in ipairs { "grid", "block" } do
    launch[key] = {}
    for axis, extent in ipairs(description[key]) do
      -- An extent of 0 is one configuration's failure to launch, not the spec's.
      launch[key][axis] = arguments.whole(extent(scope), 0, "an extent of `" .. key .. "`", key)
    end
  end
  return launch
end

---The tuning parameters, the `defines`, and those of Kernel Tuner's macros that the source names.
---@param setting ExternalSetting
---@param config Config
---@param source Source
---@return Macro[] macros
---@return table<string, Value> values the same by name
---@return Launch launch
local function macros_of(setting, config, source)
  local description, scope = setting.program.description, expression.scope(setting.problem, config)
  local macros, values, launch = {}, {}, launch_of(setting, scope)
  local spell = require("spec.external.code").spell
  local function add(name, value)
    if values[name] == nil then
      macros[#macros + 1], values[name] = { name = name, text = spell(value) }, value
    end
  end
  for _, parameter in ipairs(description.schedule) do
    add(parameter.name, config[parameter.name])
  end
  for _, define in ipairs(description.defines) do
    add(define.name, define.value(scope))
  end
  for _, name in ipairs(source.conventions) do
    local key, axis = name:match("^(%a+)_size_(%a)$")
    if not key then
      add(name, 1)
    elseif launch[key] then
      add(name, launch[key][("xyz"):find(axis)] or 1)
    end
  end
  return macros, values, launch
end

---@param setting ExternalSetting
---@param config Config
---@return Build build
---@return Launch launch
---@return table<string, Value> values of its macros
local function build_of(setting, config)
  local program = setting.program
  local macros, values, launch = macros_of(setting, config, program.source)
  local texts, symbols = collections.copy(setting.problem), {}
  for _, macro in ipairs(macros) do
    texts[macro.name] = macro.text
  end
  for _, argument in ipairs(program.description.args) do
    symbols[argument.name] = argument.symbol
  end
  local entry = program.description.entry:gsub("<.*", function(template_arguments)
    return (template_arguments:gsub("[%a_][%w_]*", texts))
  end)
  local filled = flags.fill(program.flags, texts)
  local build = { macros = macros, flags = filled, entry = entry, args = setting.signature }
  build.symbols = symbols
  return build, launch, values
end

---@param setting ExternalSetting
---@param build Build
---@param linkage? string
---@return Code
local function code_of(setting, build, linkage)
  local code = require "spec.external.code"
  local program, backend = setting.program, setting.device.backend
  program.makers[backend] = program.makers[backend]
    or code.maker(program.source, backend, program.flags)
  return code.variant(program.makers[backend], build, linkage)
end

---@param setting ExternalSetting
---@param config Config
---@return Variant
function variants.variant(setting, config)
  local build, launch = build_of(setting, config)
  local code = code_of(setting, build)
  if launch.threads then
    return { code = code, threads = launch.threads }
  end
  local step = { op = "kernel", args = {}, grid = launch.grid, block = launch.block }
  step.shared_bytes = launch.shared_bytes
  for _, argument in ipairs(setting.program.description.args) do
    step.args[#step.args + 1] = argument.passed and argument.name or nil
  end
  return { code = code, calls = { { step } } }
end

---The reference sees the default configuration's macros, and of the flags only those that say what
---its text means.
---@param setting ExternalSetting
---@param default Config
---@return Code[]?
function variants.references(setting, default)
  local program = setting.program
  if not program.reference then
    return nil
  end
  local kept, takes_next = {}, false
  local is_c = setting.device.backend == "cpu"
  for _, flag in ipairs(build_of(setting, default).flags) do
    local is_for_speed = collections.matches_any(flag, SPEED_FLAGS)
    if takes_next or (is_c and not is_for_speed) or flag:find("^%-[DUI]") then
      kept[#kept + 1] = flag
    end
    takes_next = flag:find("^%-[DUI]$") ~= nil
  end
  return require("spec.external.code").references(program.reference, {
    macros = macros_of(setting, default, program.reference),
    flags = kept,
    entry = program.description.reference --[[@as string]],
    args = setting.signature,
    symbols = {},
  })
end

---@param setting ExternalSetting
---@return ExternalDefinition
function variants.definition(setting)
  local description = setting.program.description
  local definition = { external = true, name = description.name, summary = description.summary }
  definition.file, definition.args = description.source, setting.signature
  definition.only_tuned_sizes = description.depends_on_problem
  return definition
end

---A source that numbers its threads and never asks how many there are counts on the spec's team.
---@param text string
---@return "exact"|"bounded"
local function team_of(text)
  local is_named = {}
  for _, token in ipairs(require("spec.external.lexer").tokens(text)) do
    for name in (token.rest or token.text):gmatch("omp_[%w_]+") do
      is_named[name] = true
    end
  end
  return is_named.omp_get_thread_num and not is_named.omp_get_num_threads and "exact" or "bounded"
end

---@param setting ExternalSetting
---@param config Config
---@return ExternalArtifact
function variants.artifact(setting, config)
  local build, launch, values = build_of(setting, config)
  local artifact = launch --[[@as ExternalArtifact]]
  artifact.external, artifact.backend, artifact.config = true, setting.device.backend, config
  artifact.macros, artifact.flags, artifact.kernel = values, build.flags, build.entry
  local program = setting.program
  local source = program.source
  if artifact.backend == "cpu" and source.whole then
    local code = code_of(setting, build, "static __attribute__((unused)) ")
    artifact.prelude, artifact.source = code.prelude or "", code.source
    artifact.entry = code.entries[1]
    artifact.shareable, artifact.openmp = code.prelude ~= nil, source.uses_openmp
    if program.description.threads and source.uses_openmp then
      program.team = program.team or team_of(source.text)
      artifact.team = program.team
    end
  end
  return artifact
end

return variants
