-- hone.kernel: a description becomes a Spec, whose plans join the traced kernel, its workload and
-- the lowering for the device.
local binding = require "generator.binding"
local case = require "generator.case"
local description = require "generator.description"
local driver = require "generator.driver"
local element = require "generator.element"
local fault = require "generator.fault"
local host = require "host"
local indices = require "generator.indices"
local lowering_for = require "generator.lowering"
local numa = require "generator.numa"
local plain = require "generator.plain"
local signature = require "generator.signature"
local sorted_keys = require "generator.sorted_keys"
local traffic = require "generator.traffic"
local updates = require "generator.gpu.updates"
local version = require "generator.version"
local workload = require "generator.workload"

local is_array = signature.is_array

local MEMORIES = { "device", "pinned", "peer" }

---@param given Description
---@return ProblemParameter[]
local function parameters_of(given)
  local parameters = { {
    name = given.size,
    default = given.problem[given.size],
    sweep = given.sweep,
    help = given.size == "n" and "elements" or "the size",
  } }
  for _, name in ipairs(sorted_keys(given.problem)) do
    if name ~= given.size then
      local choices = name == "type" and (given.types or element.names) or nil
      table.insert(parameters, { name = name, default = given.problem[name], choices = choices })
    end
  end
  table.insert(parameters, { name = "offset", help = "bytes by which all buffers miss alignment" })
  local arrays = {}
  for _, declaration in ipairs(given.args) do
    if is_array(declaration) then
      table.insert(arrays, declaration.name)
      local help = ("the offset of %s alone"):format(declaration.name)
      table.insert(parameters, { name = "offset_" .. declaration.name, help = help })
      if given.size == "bytes" then
        help = "GPU: the memory that holds it; default the device's own"
        table.insert(parameters, { name = declaration.name, choices = MEMORIES, help = help })
      end
    end
  end
  for _, parameter in ipairs(given.size == "bytes" and numa.parameters(arrays) or {}) do
    table.insert(parameters, parameter)
  end
  table.insert(parameters, {
    name = "mix",
    help = "CPU: time calls of random sizes, up to this many percent below " .. given.size,
  })
  return parameters
end

---The problem itself as a case.
---@param bound Binding
---@param problem Problem
---@param device Device
---@return KernelCase
local function timed_case(bound, problem, device)
  local size = bound.kernel.size
  local count = problem[size] or bound.description.problem[size] --[[@as integer]]
  local timed, message, place = case.at_size(bound, count)
  if not timed then
    return place and fault.at(place, "%s", message) or error(message, 0)
  end
  for position, argument in ipairs(bound.args) do
    local name = argument.declaration.name
    timed.args[position].offset =
      is_array(argument) and workload.offset_of(problem, name, argument.type) or nil
    local memory = size == "bytes" and is_array(argument) and problem[name] or "device"
    if memory ~= "device" and device.backend == "cpu" then
      error(("%s=%s needs a GPU"):format(name, memory), 0)
    end
    timed.args[position].memory = memory ~= "device" and tostring(memory) or nil
    local node = size == "bytes" and is_array(argument) and numa.node_of(problem, device, name)
    timed.args[position].node = node and node.id or nil
  end
  if problem.mix and (device.backend ~= "cpu" or problem.mix > 100) then
    error("mix takes a percentage from 0 to 100, and only on a CPU", 0)
  elseif problem.mix and problem.mix > 0 then
    timed.mix = { [size] = workload.mixed_sizes(count, problem.mix --[[@as integer]]) }
  end
  return timed
end

---@param timed KernelCase
---@param device Device
---@return table? notes that name the memory, if any buffer may be beyond a link
local function notes_of(timed, device)
  for _, argument in ipairs(timed.args) do
    local memory = argument.memory or argument.node and #device.nodes > 1 and "one NUMA node"
    if memory then
      return { memory = memory }
    end
  end
end

---@param bound Binding
---@return string
local function digest_of(bound)
  local settings = {}
  for position, argument in ipairs(bound.args) do
    local given = argument.declaration
    settings[position] = {
      count = given.count, value = given.value, fill = given.fill, rtol = given.rtol,
      atol = given.atol,
    }
  end
  return host.digest(host.encode_json { bound.kernel, settings })
end

---@param bound Binding
---@param problem Problem
---@param device Device
---@return Plan
local function plan_of(bound, problem, device)
  local kernel, timed = bound.kernel, timed_case(bound, problem, device)
  local cpus
  if kernel.size == "bytes" then
    device, cpus = numa.narrowed(problem, device)
  end
  local job = {
    kernel = kernel, problem = problem, device = device, count = timed.count, footprint_bytes = 0,
  }
  for _, argument in ipairs(timed.args) do
    local bytes = (argument.count or 0) * element.bytes(argument.type)
    job.footprint_bytes = math.min(job.footprint_bytes + bytes, 1 << 62)
  end
  local lowered, cases
  function job.cases()
    cases = cases or workload.cases(bound, timed, lowered)
    return cases
  end
  local args = { table.unpack(timed.args) }
  local plan = traffic(bound, timed)
  local lowering = lowering_for(device.backend)
  lowered = lowering.lower(job)
  for _, field in ipairs {
    "schedule", "where", "default", "hints", "baseline", "pads", "variant", "artifact",
  } do
    plan[field] = lowered[field]
  end
  for _, parameter in ipairs(plan.schedule) do
    if bound.parameters[parameter.name] ~= nil then
      fault.at(bound.description.place,
        "'%s' is a schedule parameter, so the problem needs another name for it", parameter.name)
    end
  end
  plan.key = digest_of(bound) .. version(device.backend)
  plan.checked_against = "reference: a plain loop from the same body"
  plan.definition, plan.notes = kernel, notes_of(timed, device)
  function plan.workload()
    local builder = indices.builder(kernel, job.cases())
    return {
      cases = job.cases(),
      cpus = cpus,
      driver = driver.code(args, { returns = kernel.returns, builder = builder }),
      references = { plain.reference(kernel) },
    }
  end
  return plan
end

---@param fields hone.KernelDescription
---@return Spec
return function(fields)
  local given = description.check(fields)
  local bindings = {}

  ---@param problem Problem
  ---@return Binding
  local function bind(problem)
    local parameters = {}
    for name, default in pairs(given.problem) do
      if name ~= given.size then
        parameters[name] = problem[name] == nil and default or problem[name]
      end
    end
    local key = host.encode_json(parameters)
    bindings[key] = bindings[key] or binding.bind(given, parameters)
    return bindings[key]
  end

  return {
    name = given.name,
    summary = given.summary,
    backends = updates.atomic(bind(given.problem).kernel) and { "cuda", "hip", "cpu" } or { "cpu" },
    parameters = parameters_of(given),
    source = digest_of(bind(given.problem)),
    plan = function(problem, device) return plan_of(bind(problem), problem, device) end,
  }
end
