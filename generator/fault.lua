-- Mistakes in a user's spec, raised as "file:line: message" with the user's own file and line.
local fault = {}

---@alias Place {file: string, line: integer}

local GENERATOR_FOLDER = debug.getinfo(1, "S").source:gsub("fault%.lua$", "")

---@param info debuginfo
---@param line integer
---@return Place
local function place_in(info, line)
  return { file = info.source:match("^@(.*)") or info.short_src, line = line }
end

---The innermost running line that is not the generator's own.
---@return Place
function fault.caller()
  for level = 2, math.huge do
    local info = debug.getinfo(level --[[@as integer]], "Sl")
    if not info then
      break
    elseif info.what ~= "C" and info.source:sub(1, #GENERATOR_FOLDER) ~= GENERATOR_FOLDER then
      return place_in(info, info.currentline)
    end
  end
  return { file = "?", line = 0 }
end

---Where a function's definition starts.
---@param definition function
---@return Place
function fault.place_of(definition)
  local info = debug.getinfo(definition, "S")
  return place_in(info, info.linedefined)
end

---@param place Place|Declaration
---@param format string
---@param ... any
function fault.at(place, format, ...)
  error(("%s:%d: %s"):format(place.file, place.line, format:format(...)), 0)
end

---Raises at the line of the spec that is running.
---@param format string
---@param ... any
function fault.raise(format, ...)
  fault.at(fault.caller(), format, ...)
end

return fault
