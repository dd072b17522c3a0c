-- What the tuner may ask of Lua; docs/architecture.md lists it. Each function takes one table, and
-- specs and plans stay here, behind integer handles. Modules load on first use, to start quickly.
local collections = require "generator.collections"
local host = require "host"
local mistake = require "generator.mistake"

local api = {}

---@class OpenSpec
---@field spec Spec
---@field script? Script the user's file, at which errors are placed

---@class OpenPlan: OpenSpec
---@field plan Plan
---@field problem Problem
---@field device Device

---@type table<integer, OpenPlan|OpenSpec>
local opened = {}
local last_handle = 0

---@param record OpenPlan|OpenSpec
---@param data table
---@return table data a copy, with the record's new handle
local function hand_out(record, data)
  last_handle = last_handle + 1
  opened[last_handle] = record
  local copy = { handle = last_handle }
  for key, value in pairs(data) do
    copy[key] = type(value) ~= "function" and value or nil
  end
  return copy
end

---@param handle integer
---@return OpenPlan
local function find(handle)
  local record = opened[handle] --[[@as OpenPlan]]
  return record or error({ status = 1, message = "no open spec or plan has that handle" })
end

---@param record OpenSpec
---@param action function
---@param ... any
---@return any
local function blame(record, action, ...)
  return require("spec.sandbox").blame(record.script, action, ...)
end

---@return {name: string, summary: string?, problem: Problem}[]
function api.built_ins()
  local catalogue, kernels = require "spec.catalogue", {}
  for position, name in ipairs(catalogue.built_ins()) do
    local spec = assert(catalogue.built_in(name))
    local problem = require("spec.problems").expand(spec.parameters, {})[1]
    kernels[position] = { name = name, summary = spec.summary, problem = problem }
  end
  return kernels
end

---A device that stands for a target, an architecture or else a back end.
---@param request {target: string?, arch: string?, backend: Backend}
---@return Device
function api.typical_device(request)
  local arch = request.arch
  local by_arch = arch and (arch:find("^gfx") and "hip" or "cuda")
  local target = request.target or by_arch or request.backend == "cpu" and "avx2" or request.backend
  return require("generator.devices").typical(target, arch)
end

---@param request {spec: string}
---@return table
function api.open(request)
  local spec, script = require("spec.catalogue").open(request.spec)
  return hand_out({ spec = spec, script = script }, spec)
end

---With `defaults`, a parameter that is not given takes its default rather than its sweep.
---@param request {spec: integer, words: string[]?, device: Device, defaults: boolean?}
---@return Problem[]
function api.problems(request)
  local sweep = request.device.backend == "cpu" and "cpu" or "gpu"
  local parameters = find(request.spec).spec.parameters
  local words = request.words or {}
  return require("spec.problems").expand(parameters, words, not request.defaults and sweep or nil)
end

---The values that words ask for, by the open spec or the kernel's name; and a built-in's source.
---@param request {words: string[]?, kernel: string?, spec: integer?}
---@return {values: table<string, Value[]>, source: string?}
function api.filter(request)
  local spec = request.kernel and require("spec.catalogue").built_in(request.kernel)
  local parameters = (request.spec and find(request.spec).spec or spec or {}).parameters
  local values = require("spec.problems").filter(parameters, request.words or {})
  return { values = values, source = spec and spec.source }
end

---@param request {spec: integer, problem: Problem, device: Device}
---@return table
function api.plan(request)
  local owner, problem, device = find(request.spec), request.problem, request.device
  local spec = owner.spec
  if not collections.holds(spec.backends, device.backend) then
    local backends = table.concat(spec.backends, " or ")
    mistake.raise("%s runs on %s, not on %s", spec.name, backends, device.backend)
  end
  -- A hone.kernel's body runs now, as it is traced.
  local plan = require("spec.sandbox").call(owner.script, spec.plan, problem, device)
  local record = { spec = spec, script = owner.script, plan = plan }
  record.problem, record.device = problem, device
  return hand_out(record, plan)
end

---A kernel's parameters, for people to read.
---@param request {spec: integer, problem: Problem, device: Device}
---@return table
function api.describe(request)
  local spec, plan, schedule = find(request.spec).spec, api.plan(request), {}
  for position, parameter in ipairs(plan.schedule) do
    local name, values, help = parameter.name, parameter.values, parameter.help
    schedule[position] = { name = name, values = values, default = plan.default[name], help = help }
    schedule[position].searched = parameter.searched
  end
  local kernel = { name = spec.name, summary = spec.summary, backends = spec.backends }
  kernel.device, kernel.parameters, kernel.schedule = request.device.name, spec.parameters, schedule
  return kernel
end

---@param request {plan: integer, only: string[]?}
---@return {parameters: ScheduleParameter[], codes: userdata, default: Config}
function api.space(request)
  local build = require "spec.space.build"
  local record, only = find(request.plan), request.only or {}
  local plan = record.plan
  local parameters = build.restrict(plan.schedule, only, record.device)
  local space = blame(record, build.space, parameters, plan.where, record.problem)
  if #space.codes == 0 then
    local cause = #only > 0 and "has " .. table.concat(only, " ") or "meets all its conditions"
    mistake.raise("the space is empty: no valid configuration of %s %s", record.spec.name, cause)
  end
  local default = build.nearest(space, plan.schedule, plan.default)
  local codes = host.raw_bytes(build.pack(space.codes))
  return { parameters = parameters, codes = codes, default = default }
end

---@param request {plan: integer}
---@return Workload
function api.workload(request)
  local record = find(request.plan)
  return require("spec.sandbox").call(record.script, record.plan.workload)
end

---@param request {plan: integer, config: Config}
---@return Variant
function api.variant(request)
  local record = find(request.plan)
  return blame(record, record.plan.variant, request.config)
end

---@param request {plan: integer, config: Config}
---@return table|false
function api.artifact(request)
  local record = find(request.plan)
  return blame(record, record.plan.artifact, request.config) or false
end

---@param request {plan: integer, finalists: Finalist[]}
---@return Advice|false
function api.advice(request)
  local advise = find(request.plan).plan.advise
  return advise and request.finalists[1] and advise(request.finalists) or false
end

---@param request {plan: integer}
---@return true
function api.close(request)
  opened[request.plan] = nil
  return true
end

---@param request HeaderRequest
---@return Header
function api.header(request)
  return require("spec.export").header(request)
end

return api
