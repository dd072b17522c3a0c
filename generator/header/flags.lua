-- What becomes of an external kernel's compiler flags when its source is copied into a header.
local collections = require "generator.collections"
local text = require "generator.header.text"

local flags = {}

---@alias Definition {name: string, body: string?} with no body, the macro is undefined

-- These change what a source means, and no pragma says them.
local UNSAYABLE = {
  "^%-include", "^%-imacros", "^%-f.*signed%-char$", "^%-f.*signed%-bitfields$",
  "^%-fshort%-", "^%-fpack%-struct", "^%-fsingle%-precision%-constant$", "^%-f.*%-extensions$",
  "^%-f.*%-charset=", "^%-fsso%-struct", "^%-flax%-vector", "^%-mfpmath=.*387",
  "^%-mlong%-double", "^%-masm=intel$",
}
-- These do too, and gcc alone has a pragma for them.
local FOR_GCC = {
  "^%-fwrapv", "^%-ftrapv$", "^%-fno%-strict%-", "^%-ffp%-contract=off$", "^%-frounding%-math$",
  "^%-fsignaling%-nans$", "^%-fno%-delete%-null",
}
local LIBM_HEADERS = { "<math%.h>", "<complex%.h>", "<fenv%.h>" }

---@param list string[]
---@param patterns string[]
---@return string?
local function first_matching(list, patterns)
  local function matches(flag) return collections.matches_any(flag, patterns) end
  return collections.filter(list, matches)[1]
end

---@param list string[]
---@return string?
function flags.first_unsayable(list)
  return first_matching(list, UNSAYABLE)
end

---@param list string[]
---@return boolean
function flags.need_gcc(list)
  return first_matching(list, FOR_GCC) ~= nil
end

---@param list string[]
---@return string options of `#pragma GCC optimize`
---@return Definition[] definitions
function flags.in_source(list)
  local options, definitions = { '"O3"' }, {}
  for position, flag in ipairs(list) do
    local definition = list[position - 1] == "-D" and flag or flag:match("^%-D(.+)")
    local name, body = (definition or ""):match("^([%a_][%w_]*)(.*)")
    local undefined = list[position - 1] == "-U" and flag or flag:match("^%-U([%a_][%w_]*)$")
    if undefined then
      table.insert(definitions, { name = text.identifier(undefined, "a macro's name") })
    elseif name then
      table.insert(definitions, { name = name, body = body == "" and "1" or body:sub(2) })
    elseif flag:find("^%-[Of]") and not flag:find("openmp") then
      table.insert(options, text.literal(flag))
    end
  end
  return table.concat(options, ", "), definitions
end

---What an application that calls the source must be linked with.
---@param artifact ExternalArtifact
---@return string[]
function flags.for_linker(artifact)
  local needed = collections.filter(artifact.flags, function(flag) return flag:find("^%-l.") end)
  if collections.matches_any(artifact.prelude or "", LIBM_HEADERS) then
    table.insert(needed, "-lm")
  end
  if artifact.openmp and (artifact.source or ""):find("%f[%w_]omp_[%w_]+%s*%(") then
    table.insert(needed, "-fopenmp")
  end
  return needed
end

return flags
