-- One function must mean one thing, so its results may differ only in what a call can be
-- dispatched on.
local collections = require "generator.collections"
local grouped = require "generator.header.grouped"
local host = require "host"
local sorted_keys = require "generator.sorted_keys"

local agreement = {}

---The problem's parameters that no call passes or shows.
---@param result StoredResult
---@param interface Interface
---@return string[] names
local function fixed_names(result, interface)
  local is_dispatched, names = { mix = true, offset = true }, {}
  for _, size in ipairs(interface.sizes) do
    is_dispatched[size.parameter] = true
  end
  for _, name in ipairs(sorted_keys(result.problem)) do
    names[#names + 1] = not is_dispatched[name] and not name:find("^offset_") and name or nil
  end
  return names
end

---The results with the fewest optional parameters: a plain copy, beside copies to pinned memory.
---@param results StoredResult[]
---@param interface Interface
---@return StoredResult[]
function agreement.plainest(results, interface)
  return grouped(results, function(result) return #fixed_names(result, interface) end)[1].results
end

---Where results differ in a parameter that no call passes, those at its default, if there are any:
---they are what `tune` gives for the same words.
---@param results StoredResult[]
---@param interface Interface
---@param defaults Problem
---@param warnings string[]
---@return StoredResult[]
function agreement.by_default(results, interface, defaults, warnings)
  for _, name in ipairs(fixed_names(results[1], interface)) do
    local usual = collections.filter(results, function(result)
      return result.problem[name] == defaults[name]
    end)
    if #usual > 0 and #usual < #results then
      table.insert(warnings, ("%s: left out the results whose %s is not the default, %s")
        :format(results[1].kernel, name, defaults[name]))
      results = usual
    end
  end
  return results
end

---@param results StoredResult[]
---@param interface Interface
---@return string? conflict why they cannot be one function, and what to do
function agreement.conflict(results, interface)
  local first = results[1]
  for _, result in ipairs(results) do
    for _, name in ipairs(fixed_names(result, interface)) do
      local value = result.problem[name]
      if value ~= first.problem[name] then
        return ("its results differ in %s; choose one, as in `hone export %s %s=%s`")
          :format(name, result.kernel, name, value)
      end
    end
    if host.encode_json(result.definition) ~= host.encode_json(first.definition)
      or (first.definition.external and result.source ~= first.source) then
      return "different kernels were tuned under that name; name the spec file, or one --machine"
    end
  end
end

return agreement
