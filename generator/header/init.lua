-- Stored results become one self-contained header. The same results give the same bytes.
local agreement = require "generator.header.agreement"
local banner = require "generator.header.banner"
local external = require "generator.header.external"
local grouped = require "generator.header.grouped"
local host = require "host"
local interface = require "generator.header.interface"
local lacks_write_combining = require "generator.header.write_combining"
local macros = require "generator.header.macros"
local one_layout = require "generator.header.layout"
local skeleton = require "templates.header.skeleton"
local sorted_keys = require "generator.sorted_keys"
local text = require "generator.header.text"

local header = {}

local BACKENDS = {
  cpu = require "generator.header.cpu",
  cuda = require "generator.header.gpu",
  hip = require "generator.header.gpu",
}

---@class Draft
---@field prefix string
---@field sections string[]
---@field entries BannerEntry[] for the banner
---@field warnings string[]
---@field declarations string[]
---@field link_flags table<string, true>

---@class Wanted
---@field operand string
---@field results StoredResult[] of one kernel
---@field defaults Problem where they are known and no word names a value

---@param draft Draft
---@param export Export
local function add_function(draft, export)
  local outside, name, first = export.interface, export.name, export.results[1]
  local constants = {}
  for position, key in ipairs(sorted_keys(outside.constants or {})) do
    local macro = text.identifier(name .. "_" .. key, "a constant's name"):upper()
    constants[position] = ("#define %s %d\n"):format(macro, outside.constants[key])
  end
  if first.write_combined then
    local behaved = true
    for _, result in ipairs(export.results) do
      behaved = behaved and not lacks_write_combining(result)
    end
    local macro = name:upper() .. "_TUNED_ON_WC"
    table.insert(constants, ("#define %s %d\n"):format(macro, behaved and 1 or 0))
  end
  local needs_libm = outside.portable and outside.portable.libm
  for _, result in ipairs(export.results) do
    needs_libm = needs_libm or result.finalists[1].artifact.libm
  end
  if needs_libm then
    draft.link_flags["-lm"] = true
  end
  for _, flag in ipairs(outside.link_flags or {}) do
    draft.link_flags[flag] = true
  end

  table.insert(draft.declarations, ("%s %s(%s)"):format(outside.result, name, outside.parameters))

  local machines = grouped(export.results, function(result) return result.machine end)
  local body = BACKENDS[export.backend].body(export, machines)
  local condition = skeleton.gpu_conditions[export.backend] or outside.condition
  local own_source = first.definition.external and first.source
  local identity = host.digest(host.encode_json { first.definition, own_source })
  table.insert(draft.sections, text.fill(skeleton.guarded_function, {
    name = name,
    summary = outside.summary and ": " .. text.comment(outside.summary) or "",
    condition = condition and condition .. " && " or "",
    guard = ("%s_%s"):format(name, identity:sub(1, 8)):upper(),
    has = ("%s_HAS%s"):format(draft.prefix, name:sub(#draft.prefix + 1)):upper(),
    constants = table.concat(constants),
    body = body .. text.fill(outside.extras or "", { ["function"] = name }),
  }))
end

---@param draft Draft
---@param outside Interface
---@param results StoredResult[] on one back end
---@return Export
local function export_of(draft, outside, results)
  local backend = results[1].device.backend
  local suffix = backend == "cpu" and "" or "_" .. backend
  local name = text.identifier(draft.prefix .. "_" .. outside.name .. suffix, "a function's name")
  return { name = name, backend = backend, interface = outside, results = results }
end

---@param draft Draft
---@param results StoredResult[] of one type on one back end
---@param defaults Problem
local function add_generated(draft, results, defaults)
  local definition = results[1].definition
  local outside = definition.interface or interface.of_kernel(definition, results[1].device.backend)
  local export = export_of(draft, outside, agreement.plainest(results, outside))
  export.results = agreement.by_default(export.results, outside, defaults, draft.warnings)
  local conflict = agreement.conflict(export.results, outside)
  if conflict then
    error(("cannot write one %s: %s"):format(export.name, conflict), 0)
  end
  if outside.layouts then
    export.interface, export.results = one_layout(outside, export.results, draft.warnings)
  end
  add_function(draft, export)
  table.insert(draft.entries, export)
end

---@param draft Draft
---@param stem string
---@param results StoredResult[]
---@param defaults Problem
local function add_external(draft, stem, results, defaults)
  table.insert(draft.sections, macros.of_winners(stem, results))
  table.insert(draft.declarations, ("macros %s_*"):format(stem))
  local entry = { name = results[1].kernel, results = results }
  table.insert(draft.entries, entry)
  -- Back ends sort with the CPU first.
  results = grouped(results, function(result) return result.device.backend end)[1].results
  if results[1].device.backend ~= "cpu" then
    return
  end
  local outside, reason = external.callable(results)
  if outside then
    results = agreement.by_default(results, outside, defaults, draft.warnings)
    reason = agreement.conflict(results, outside)
  end
  if reason or not outside then
    table.insert(draft.warnings, results[1].kernel .. " has macros but no function: " .. reason)
    return
  end
  entry.note = "Its function runs your source, which was verified at these sizes alone."
  if outside.condition then
    table.insert(draft.warnings,
      results[1].kernel .. " has a function only for gcc: no other compiler can be told its flags")
  end
  add_function(draft, export_of(draft, outside, results))
end

---The gap between arrays that gained the most on a CPU.
---@param results StoredResult[]
---@return integer
local function pad_of(results)
  local bytes, greatest = 0, -math.huge
  for _, result in ipairs(results) do
    local pad = result.pad or { bytes = result.finalists[1].config.pad }
    local gain = pad.gain or 1
    if not result.definition.external and pad.bytes and pad.bytes ~= 0 and gain >= greatest then
      bytes, greatest = text.integer(pad.bytes, "a pad"), gain
    end
  end
  return bytes
end

---@param draft Draft
---@param wanted Wanted
local function add_kernel(draft, wanted)
  local results = wanted.results
  local stem = text.identifier(draft.prefix .. "_" .. results[1].kernel, "a kernel's name"):upper()
  local pad = stem .. "_PAD_BYTES"
  table.insert(draft.sections, text.fill(skeleton.pad, { macro = pad, bytes = pad_of(results) }))
  local functions = grouped(results, function(result)
    local definition = result.definition
    local own = definition.interface and definition.interface.name or definition.type or ""
    return definition.external and "" or result.device.backend .. " " .. own
  end)
  for _, group in ipairs(functions) do
    if group.results[1].definition.external then
      add_external(draft, stem, group.results, wanted.defaults)
    else
      add_generated(draft, group.results, wanted.defaults)
    end
  end
end

---@class HeaderRequest
---@field kernels {operand: string, words: string[]?, results: StoredResult[]}[]
---@field prefix? string
---@field trust_source? boolean

---@class Header
---@field text string
---@field declarations string[] what it offers, a line each
---@field warnings string[]

---Adds to what one operand selected what another of the same name did.
---@param first Wanted
---@param second Wanted
local function join(first, second)
  if first.results[1].source ~= second.results[1].source then
    error(("%s and %s are different kernels, both named %s; export them with different prefixes")
      :format(first.operand, second.operand, first.results[1].kernel), 0)
  end
  for name in pairs(first.defaults) do
    first.defaults[name] = second.defaults[name]
  end
  local has = {}
  for _, result in ipairs(first.results) do
    has[result.key] = true
  end
  for _, result in ipairs(second.results) do
    first.results[#first.results + 1] = not has[result.key] and result or nil
  end
end

---@param request HeaderRequest
---@param usable_results function keeps those of a kernel's results that may be exported, and also
---gives the defaults of its problem
---@return Header
function header.build(request, usable_results)
  local prefix = text.identifier(request.prefix or "hone", "--prefix"):gsub("(.)_$", "%1")
  local draft = { prefix = prefix, sections = {}, entries = {}, warnings = {}, link_flags = {} }
  draft.declarations = {}
  local is_warned, in_order, by_name = {}, {}, {}
  local function warn(result, message)
    local warning = ("%s on %s: %s"):format(result.kernel, result.machine, message)
    draft.warnings[#draft.warnings + 1] = not is_warned[warning] and warning or nil
    is_warned[warning] = true
  end

  for _, kernel in ipairs(request.kernels) do
    local results, defaults =
      usable_results(kernel.operand, kernel.results, request.trust_source, warn)
    local wanted = { operand = kernel.operand, results = results, defaults = defaults or {} }
    for _, word in ipairs(kernel.words or {}) do
      wanted.defaults[word:match("^[^=]*")] = nil
    end
    if #results == 0 then
      error({ status = 1, message = "nothing to export: " .. draft.warnings[#draft.warnings] })
    elseif by_name[results[1].kernel] then
      join(by_name[results[1].kernel], wanted)
    else
      in_order[#in_order + 1], by_name[results[1].kernel] = wanted, wanted
    end
  end
  for _, wanted in ipairs(in_order) do
    add_kernel(draft, wanted)
  end

  local sections = table.concat(draft.sections, "\n")
  local whole = text.fill(skeleton.file, {
    banner = banner.text(draft.entries, sorted_keys(draft.link_flags)),
    guard = ("%s_HEADER_%s"):format(prefix, host.digest(sections):sub(1, 16)):upper(),
    sections = sections,
  })
  return { text = whole, declarations = draft.declarations, warnings = draft.warnings }
end

return header
