-- Which of a kernel's stored results may stand behind a header, and a warning for each kind that
-- may not.
local catalogue = require "spec.catalogue"
local collections = require "generator.collections"
local header = require "generator.header"
local lacks_write_combining = require "generator.header.write_combining"
local trust = require "spec.export.trust"

local export = {}

---Drops the finalists that cannot be exported, such as a plain loop.
---@param result StoredResult
---@return boolean has_any
local function keep_exportable(result)
  result.finalists = collections.filter(result.finalists, function(finalist)
    return finalist.artifact
  end)
  return #result.finalists > 0
end

---Plain loads can win on cached memory, but on a real mapping each is a trip of its own, where one
---streaming load fetches a whole line.
---@param result StoredResult
local function keep_streaming(result)
  local streaming = collections.filter(result.finalists, function(finalist)
    return finalist.config.load == "stream"
  end)
  result.finalists = streaming[1] and streaming or result.finalists
end

---@param operand string a kernel's name or a spec's path
---@return Spec?, Script?
local function spec_named(operand)
  if collections.matches_any(operand:lower(), { "%.lua$", "%.json$" }) then
    return catalogue.open(operand)
  end
  return catalogue.built_in(operand)
end

---@param result StoredResult
---@return boolean
local function is_outdated(result)
  return collections.holds(result.stale or {}, "source")
end

---An upgrade may change a built-in. Until that is tuned again, the release that was tuned last
---serves, and no other beside it, since two may lay out their data differently.
---@param results StoredResult[] a built-in's
---@return string? source
local function earlier_release(results)
  local newest = nil
  for _, result in ipairs(results) do
    if not is_outdated(result) then
      return nil
    elseif not newest or result.tuned_at > newest.tuned_at then
      newest = result
    end
  end
  return newest and newest.source
end

---@param operand string
---@param results StoredResult[]
---@param trusts_source boolean?
---@param warn fun(result: StoredResult, message: string)
---@return StoredResult[] usable
---@return Problem defaults
local function usable_results(operand, results, trusts_source, warn)
  local spec, script = spec_named(operand)
  local earlier = spec and not script and earlier_release(results)
  local has_hardware, kept = {}, {}
  for _, result in ipairs(results) do
    local backend = result.device.backend
    has_hardware[backend] = has_hardware[backend] or not result.device.emulated
  end
  for _, result in ipairs(results) do
    if result.device.emulated and has_hardware[result.device.backend] then
      warn(result, "left out: the device was emulated")
    elseif is_outdated(result) and result.source ~= earlier then
      warn(result, "left out some results: the kernel has changed since they were tuned")
    elseif not keep_exportable(result) then
      warn(result, "left out: tuning did not finish, or found no correct variant")
    elseif not (trusts_source or trust.holds(result, spec, script)) then
      warn(result, "left out: its source was merged from another database, and this hone does "
        .. "not generate the same; name its spec file, or pass --trust-source")
    else
      kept[#kept + 1] = result
      if lacks_write_combining(result) then
        keep_streaming(result)
        warn(result, "tuned on memory that did not behave as write-combined")
      end
      if result.stale then
        warn(result, "tuned with another " .. table.concat(result.stale, " and "))
      end
    end
  end
  local defaults = {}
  for _, parameter in ipairs(spec and spec.parameters or {}) do
    defaults[parameter.name] = parameter.default
  end
  return kept, defaults
end

---@param request HeaderRequest
---@return Header
function export.header(request)
  return header.build(request, usable_results)
end

return export
