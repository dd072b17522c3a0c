-- Errors in what a user wrote or typed. They carry no position of hone's own; spec/sandbox.lua adds
-- the user's, for which `quote` says what text to look for in their file.
local host = require "host"
local sorted_keys = require "generator.sorted_keys"

local mistake = {}

local MOST_NAMES_LISTED = 24
local LONGEST_TEXT_SHOWN = 120

---@class Mistake
---@field status integer
---@field message string
---@field quote? string

---@param quote string? text that the faulty line holds
---@param format string
---@param ... any
function mistake.at(quote, format, ...)
  error({ status = 2, message = format:format(...), quote = quote }, 0)
end

---@param format string
---@param ... any
function mistake.raise(format, ...)
  mistake.at(nil, format, ...)
end

---The text of any Lua error, less a position inside hone or inside generated code.
---@param problem any
---@return string
function mistake.text(problem)
  if type(problem) == "table" and problem.message then
    return problem.message
  end
  return (tostring(problem):gsub("^[%w_/.]+:%d+: ", ""))
end

---Calls `action`, and puts `place` before the message of a Mistake that it raises.
---@param place string
---@param action function
---@param ... any
---@return any ...
function mistake.within(place, action, ...)
  local outcome = table.pack(pcall(action, ...))
  if outcome[1] then
    return table.unpack(outcome, 2, outcome.n)
  elseif type(outcome[2]) == "table" then
    mistake.raise("%s: %s", place, outcome[2].message)
  end
  error(outcome[2], 0)
end

---The first `bytes` of a text, less a character that they would split.
---@param text string
---@param bytes integer
---@return string
function mistake.start_of(text, bytes)
  return #text > bytes and text:sub(1, utf8.offset(text, 0, bytes + 1) - 1) or text
end

---A value as a message shows it.
---@param value any
---@return string
function mistake.show(value)
  if type(value) == "string" then
    local cut = #value > LONGEST_TEXT_SHOWN and "..." or ""
    return "'" .. mistake.start_of(value, LONGEST_TEXT_SHOWN) .. cut .. "'"
  elseif type(value) == "table" or type(value) == "function" then
    return "a " .. type(value)
  end
  return type(value) == "userdata" and "null" or tostring(value) -- as JSON's arrays hold it
end

---What to say after a word that is not among `choices`: the nearest, and what there is.
---@param word any
---@param choices Value[]
---@return string
function mistake.advice(word, choices)
  local names = {}
  for position, choice in ipairs(choices) do
    names[position] = tostring(choice)
  end
  if #names == 0 then
    return "there are none"
  end
  local list = table.concat(names, ", ", 1, math.min(#names, MOST_NAMES_LISTED))
  list = "choose from " .. list .. (#names > MOST_NAMES_LISTED and ", ..." or "")
  local nearest = type(choices[1]) == "string" and host.nearest(tostring(word), names)
  return nearest and ("did you mean '%s'? (%s)"):format(nearest, list) or list
end

---@param what string such as "problem parameter"
---@param word any
---@param choices Value[]
function mistake.unknown(what, word, choices)
  local advice = mistake.advice(word, choices)
  mistake.at(tostring(word), "unknown %s %s; %s", what, mistake.show(word), advice)
end

---Checks a table against `shape`, which gives each key's Lua types, as in "string|table". A key
---whose types end in "!" is required.
---@param record any
---@param shape table<string, string>
---@param what string
function mistake.check_keys(record, shape, what)
  if type(record) ~= "table" then
    mistake.raise("%s must be a table, not %s", what, mistake.show(record))
  end
  for _, key in ipairs(sorted_keys(record)) do
    if not shape[key] then
      mistake.unknown(what .. " key", key, sorted_keys(shape))
    elseif not shape[key]:find(type(record[key]), 1, true) then
      local wanted = shape[key]:gsub("!", ""):gsub("|", " or a ")
      mistake.at(key, "%s: `%s` must be a %s, not %s", what, key, wanted, mistake.show(record[key]))
    end
  end
  for _, key in ipairs(sorted_keys(shape)) do
    if record[key] == nil and shape[key]:find("!$") then
      mistake.raise("%s needs `%s`", what, key)
    end
  end
end

return mistake
