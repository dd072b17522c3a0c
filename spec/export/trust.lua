-- Results merged from another database are a stranger's data. Their code enters a header only if
-- this hone generates the very same text, and none of it is ever run.
local collections = require "generator.collections"
local element = require "generator.element"
local host = require "host"
local lowering_for = require "generator.lowering"
local names = require "generator.names"
local sandbox = require "spec.sandbox"

local without = collections.copy

local trust = {}

---Whether every string in a value, keys too, is one word or number, which cannot end a comment
---or hold a statement wherever a generator puts it.
---@param value any
---@return boolean
local function is_plain(value)
  if type(value) ~= "table" then
    return type(value) ~= "string" or value:find("^[%w_.+-]*$") ~= nil
  end
  for key, inner in pairs(value) do
    if not is_plain(key) or not is_plain(inner) then
      return false
    end
  end
  return true
end

---Raises unless the tree's names are its own arguments', and its numbers are numbers.
---@param kernel Kernel
local function check_tree(kernel)
  assert(is_plain(without(kernel, "summary")) and kernel.name:find("^%a[%w_]*$"))
  assert(not (kernel --[[@as table]]).interface and not (kernel --[[@as table]]).external)
  assert(kernel.size == "n" or kernel.size == "bytes")
  assert(math.type(kernel.first) == "integer" and math.type(kernel.margin) == "integer")
  assert(not kernel.type or element.facts[kernel.type])
  local is_argument = {}
  for _, argument in ipairs(kernel.args) do
    local name = argument.name
    assert(name:find("^[%a_][%w_]*$") and (names.safe(name) == name or name:find("._arg$")))
    is_argument[name] = assert(element.facts[argument.type])
  end
  for _, list in ipairs { kernel.nodes, kernel.stores, kernel.reductions } do
    for _, part in ipairs(list) do
      assert(not part.name or is_argument[part.name])
      assert(not part.buffer or is_argument[part.buffer])
      assert(not part.buffer or math.type(part.stride) and math.type(part.offset))
      assert(part.op ~= "const" or tonumber(part.value) or part.value:find("^%-?inf$"))
    end
  end
end

---What this hone would store for the result: from the spec if there is one, else from its tree.
---@param result StoredResult
---@param spec Spec?
---@param script Script?
---@return {schedule: ScheduleParameter[], artifact: fun(config: Config): table?}
local function regenerator(result, spec, script)
  local problem = result.problem
  -- No code depends on a device's names and paths, so the generator is shown no such text.
  local device = without(result.device) --[[@as Device]]
  for name, fact in pairs(result.device) do
    if not is_plain { [name] = fact } then
      (device --[[@as table]])[name] = nil
    end
  end
  -- A built-in parses its own text parameters, such as a pattern.
  local unparsed = without(problem)
  for _, parameter in ipairs(spec and not script and spec.parameters or {}) do
    unparsed[parameter.name] = not parameter.text and problem[parameter.name] or nil
  end
  assert(is_plain(unparsed))
  device.name, device.machine = "", ""
  if spec then
    local plan = sandbox.call(script, spec.plan, problem, device)
    assert(host.encode_json(plan.definition) == host.encode_json(result.definition))
    return plan
  end
  local kernel = result.definition --[[@as Kernel]]
  check_tree(kernel)
  local job = { kernel = kernel, problem = problem, device = device, footprint_bytes = 0 }
  job.count = problem[kernel.size]
  return lowering_for(device.backend).lower(job)
end

---Raises unless each value is one that the generator offers, which also bounds its work.
---@param config Config
---@param schedule ScheduleParameter[]
local function check_config(config, schedule)
  local unchecked = without(config, "baseline")
  for _, parameter in ipairs(schedule) do
    if collections.holds(parameter.values, config[parameter.name]) then
      unchecked[parameter.name] = nil
    end
  end
  assert(next(unchecked) == nil and (config.baseline or true) == true)
end

---@param result StoredResult
---@param spec Spec?
---@param script Script?
local function regenerate(result, spec, script)
  local plan = regenerator(result, spec, script)
  for _, finalist in ipairs(result.finalists) do
    if finalist.artifact then
      check_config(finalist.config, plan.schedule)
      local own = plan.artifact(finalist.config)
      assert(host.encode_json(own) == host.encode_json(finalist.artifact))
    end
  end
end

---Whether all of the result's code may be exported without the user's word for it.
---@param result StoredResult
---@param spec Spec? the built-in or the file that the user named
---@param script Script?
---@return boolean
function trust.holds(result, spec, script)
  return not (result.merged or result.definition_merged)
    or (pcall(regenerate, result, spec, script))
end

return trust
