-- What Lua's own library lacks for lists and records. Nothing here changes its arguments.
local sorted_keys = require "generator.sorted_keys"

local collections = {}

---A shallow copy, without the keys that follow.
---@generic T: table
---@param record T
---@param ... any
---@return T
function collections.copy(record, ...)
  local copy = {}
  for key, value in pairs(record) do
    copy[key] = value
  end
  for _, key in ipairs { ... } do
    copy[key] = nil
  end
  return copy
end

---The set of the words in a text.
---@param words string
---@return table<string, true>
function collections.set(words)
  local set = {}
  for word in words:gmatch("%S+") do
    set[word] = true
  end
  return set
end

---@param list any[]
---@param value any
---@return boolean
function collections.holds(list, value)
  for _, item in ipairs(list) do
    if item == value then
      return true
    end
  end
  return false
end

---@param text string
---@param patterns string[]
---@return boolean
function collections.matches_any(text, patterns)
  for _, pattern in ipairs(patterns) do
    if text:find(pattern) then
      return true
    end
  end
  return false
end

---@generic T
---@param list T[]
---@param is_wanted fun(item: T): any
---@return T[]
function collections.filter(list, is_wanted)
  local kept = {}
  for _, item in ipairs(list) do
    if is_wanted(item) then
      kept[#kept + 1] = item
    end
  end
  return kept
end

---@param list {name: string}[]
---@return string[]
function collections.names(list)
  local names = {}
  for position, item in ipairs(list) do
    names[position] = item.name
  end
  return names
end

---A word "name=value" for each of `names`, or else for each key in order.
---@param record table<string, any>
---@param names? string[]
---@return string[]
function collections.settings(record, names)
  local words = {}
  for position, name in ipairs(names or sorted_keys(record)) do
    words[position] = ("%s=%s"):format(name, record[name])
  end
  return words
end

return collections
