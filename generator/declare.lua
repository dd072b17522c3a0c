-- hone.input and its kin. A declaration only records what was written and where: hone.kernel and
-- hone.external each check the keys that they know.
local collections = require "generator.collections"
local fault = require "generator.fault"

local declare = {}

---The function that declares arguments of one role.
---@param role "input"|"output"|"inout"|"scalar"|"reduction"
---@param combine? Combine
---@return fun(fields: table|string): Declaration
function declare.declarer(role, combine)
  return function(fields)
    fields = type(fields) == "string" and { fields } or fields
    local name = type(fields) == "table" and fields[1]
    if type(name) ~= "string" or not name:find("^[%a_][%w_]*$") then
      fault.raise('hone.%s needs a name of letters, digits and _ first: hone.%s { "x" }',
        combine or role, combine or role)
    elseif fields[2] ~= nil then
      fault.raise("hone.%s declares one argument, but '%s' is followed by another",
        combine or role, name)
    end
    local declaration = collections.copy(fields --[[@as table]], 1)
    local place = fault.caller()
    declaration.role, declaration.combine, declaration.name = role, combine, name
    declaration.data_file = declaration.file
    declaration.file, declaration.line = place.file, place.line
    return declaration
  end
end

---@param declaration Declaration
---@return table keys those that the user wrote
function declare.written_keys(declaration)
  local keys = collections.copy(declaration, "name", "role", "combine", "line", "data_file")
  keys.file = declaration.data_file
  return keys
end

return declare
