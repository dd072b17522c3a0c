-- Checked access to the objects of a T1 file. Tools add keys of their own, so others are let be.
local host = require "host"
local mistake = require "generator.mistake"
local sorted_keys = require "generator.sorted_keys"

local record = {}

---@param object any
---@param key string
---@param types string Lua's, as in "string|number"
---@return any
function record.get(object, key, types)
  if type(object) ~= "table" then
    mistake.raise("%s stands where an object with %s belongs", mistake.show(object), key)
  end
  local value = object[key]
  if value ~= nil and not types:find(type(value), 1, true) then
    local wanted = types:gsub("table", "list or object"):gsub("|", " or a ")
    mistake.at('"' .. key .. '"', "%s must be a %s, not %s", key, wanted, mistake.show(value))
  end
  return value
end

---@param object any
---@param key string
---@param types string
---@param owner string what the object is, for the message
---@return any
function record.need(object, key, types, owner)
  local value = record.get(object, key, types)
  if value == nil then
    local nearest = host.nearest(key, sorted_keys(object))
    local advice = nearest and (" (it has '%s')"):format(nearest) or ""
    mistake.at(nearest, "%s needs %s%s", owner, key, advice)
  end
  return value
end

---The entry of `choices` that a key's value names.
---@generic T
---@param key string
---@param value string
---@param choices table<string, T>
---@return T
function record.choose(key, value, choices)
  if choices[value] == nil then
    local names = table.concat(sorted_keys(choices), ", ")
    mistake.at(value, "%s %s is not supported; hone takes %s", key, mistake.show(value), names)
  end
  return choices[value]
end

return record
