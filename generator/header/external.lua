-- The function of a C source that users already have: a renamed copy of it for each winner.
local flags = require "generator.header.flags"
local names = require "generator.names"
local scalar = require "generator.scalar"
local skeleton = require "templates.header.external"
local text = require "generator.header.text"

local external = {}

-- What stands in for -march=native, which an application's build need not have.
local TARGETS = {
  ["sse4.1"] = { "sse4.1" },
  avx = { "avx" },
  avx2 = { "avx2", "fma", "f16c", "bmi2" },
  avx512 = { "avx2", "fma", "f16c", "bmi2", "avx512f", "avx512bw", "avx512dq", "avx512vl" },
}
-- A target has all of these up to its own last feature.
local IMPLIED = {
  "sse3", "ssse3", "sse4.1", "sse4.2", "avx", "avx2", "fma", "f16c", "bmi2", "avx512f", "avx512bw",
  "avx512dq", "avx512vl",
}

---Compilers define such macros for -march=native, but not all do for a target pragma.
---@param source string
---@param features string[]
---@return Definition[]
local function feature_macros(source, features)
  local definitions = {}
  for _, feature in ipairs(features[1] and IMPLIED or {}) do
    local name = ("__%s__"):format(feature:upper():gsub("%.", "_"))
    if source:find(name, 1, true) then
      table.insert(definitions, { name = name, body = "1" })
    end
    if feature == features[#features] then
      break
    end
  end
  return definitions
end

---@param definitions Definition[]
---@return string before sets the application's macros of these names aside, and defines them
---@return string after brings those back
local function scoped(definitions)
  local before, after = "", ""
  for _, macro in ipairs(definitions) do
    before = before .. ('#pragma push_macro("%s")\n#undef %s\n'):format(macro.name, macro.name)
      .. (macro.body and ("#define %s %s\n"):format(macro.name, macro.body) or "")
    after = after .. ('#undef %s\n#pragma pop_macro("%s")\n'):format(macro.name, macro.name)
  end
  return before, after
end

---@param artifact ExternalArtifact
---@param interface Interface
---@param features string[]
---@return Artifact
local function adapted(artifact, interface, features)
  local entry = text.identifier(artifact.entry, "an entry")
  local options, definitions = flags.in_source(artifact.flags)
  local values = { optimize = options, threads = text.integer(artifact.threads or 1, "threads") }
  local target = ('target("%s")'):format(table.concat(features, ","))
  values.attribute = #features > 0 and target or "noinline"
  values.target = #features > 0 and "#pragma GCC " .. target .. "\n" or ""
  values.entry = entry
  values.source = artifact.source:gsub(entry, entry .. "_own")
    :gsub("void %*hone_", "hone_pointer hone_")
    :gsub("%f[^\n\0]#line [^\n]*\n", "") -- which would misplace later messages about the header
    -- A name that tuning could not share with another variant is the application's own here.
    :gsub('#ifdef ([%w_]+)\n#error "[%w_]+ is taken"\n#endif\n', function(name)
      table.insert(definitions, { name = name })
      return ""
    end)
  for _, macro in ipairs(feature_macros(artifact.source, features)) do
    table.insert(definitions, macro)
  end
  values.defines, values.undefines = scoped(definitions)
  values.parameters = interface.parameters
  values.arguments = interface.parameters:gsub("[^,]-(%*?)([%w_]+)%f[,\0]", function(star, name)
    return (star == "*" and " (void *)(uintptr_t)" or " ") .. name
  end):sub(2)
  local call = skeleton.call_in_team[artifact.team] or skeleton.call
  local source = text.fill(skeleton.copy .. call, values)
  return {
    entry = entry, prelude = artifact.prelude .. skeleton.any_pointer, source = source,
    features = features, config = {},
  }
end

---@param definition ExternalDefinition
---@return Interface
local function interface_of(definition)
  local parameters, arguments, sizes, is_size = {}, {}, {}, {}
  for position, argument in ipairs(definition.args) do
    local name = names.unreserved(text.identifier(argument.name, "an argument's name"))
    local form = ({ scalar = "%s %s", input = "const %s *%s" })[argument.role] or "%s *%s"
    parameters[position] = form:format(assert(scalar.C.types[argument.type]), name)
    arguments[position] = name
    if argument.problem and argument.type:find("^[iu]") and not is_size[argument.problem] then
      is_size[argument.problem] = true
      sizes[#sizes + 1] = { parameter = argument.problem, argument = name }
    end
  end
  return {
    name = definition.name, summary = definition.summary, result = "void",
    parameters = table.concat(parameters, ", "), arguments = table.concat(arguments, ", "),
    sizes = sizes, pointers = {}, only_tuned_sizes = definition.only_tuned_sizes,
  }
end

---The function of a C source. Its results' artifacts become those of that function.
---@param results StoredResult[] of one definition, on CPUs
---@return Interface? interface
---@return string? reason why there can be none
function external.callable(results)
  local first = results[1].finalists[1].artifact --[[@as ExternalArtifact]]
  local needs_gcc = false
  for _, result in ipairs(results) do
    for _, finalist in ipairs(result.finalists) do
      local artifact = finalist.artifact --[[@as ExternalArtifact]]
      if not (artifact.source and artifact.shareable) then
        return nil, "its source cannot share a translation unit; compile it with the macros"
      end
      local flag = flags.first_unsayable(artifact.flags)
      if flag then
        return nil, ("a header cannot carry the flag %s; compile it with the macros"):format(flag)
      end
      needs_gcc = needs_gcc or flags.need_gcc(artifact.flags)
    end
  end
  local interface = interface_of(results[1].definition)
  interface.link_flags = flags.for_linker(first)
  interface.condition = needs_gcc and skeleton.gcc_condition or nil
  local uses_intrinsics = first.prelude:find("intrin%.h") or first.prelude:find("arm_neon%.h")
  if not uses_intrinsics and not interface.only_tuned_sizes then
    interface.portable = adapted(first, interface, {})
  end
  for _, result in ipairs(results) do
    local isas = result.device.isas or {}
    for _, finalist in ipairs(result.finalists) do
      local artifact = finalist.artifact --[[@as ExternalArtifact]]
      finalist.artifact = adapted(artifact, interface, TARGETS[isas[#isas]] or {})
    end
  end
  return interface
end

return external
