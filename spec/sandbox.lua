-- Runs users' Lua: with a library that reaches nothing outside, for a limited time, and with every
-- error placed at the user's file and line.
local equality = require "generator.trace.equality"
local mistake = require "generator.mistake"

local sandbox = {}

local CHUNK_NAME = "@spec" -- messages get the path later, as Lua would cut a long one short
sandbox.CHUNK_NAME = CHUNK_NAME

local LIMIT_S = 1.5
local INSTRUCTIONS_BETWEEN_CHECKS = 1000
local FUNCTIONS = "assert error getmetatable ipairs next pairs pcall rawequal rawget rawlen "
  .. "rawset select setmetatable tonumber tostring type"

---@class Script
---@field path string
---@field text string

---@param names table<string, any> what to offer beside Lua's own library
---@return table
local function environment(names)
  local library = { os = { getenv = os.getenv } }
  for name in FUNCTIONS:gmatch("%S+") do
    library[name] = _G[name]
  end
  for _, name in ipairs { "math", "string", "table", "utf8" } do
    library[name] = setmetatable({}, { __index = _G[name] })
  end
  -- Standard output is for data alone.
  function library.print(...)
    local words = table.pack(...)
    for position = 1, words.n do
      words[position] = tostring(words[position])
    end
    io.stderr:write(table.concat(words, "\t"), "\n")
  end
  -- A finaliser would run outside the time limit.
  function library.setmetatable(object, metatable)
    if type(metatable) == "table" and rawget(metatable, "__gc") ~= nil then
      mistake.at("__gc", "a spec cannot use __gc")
    end
    return setmetatable(object, metatable)
  end
  for name, value in pairs(names) do
    library[name] = value
  end
  return library
end

---The first line from `first` on that holds `quote` as a whole word, outside a comment.
---@param text string
---@param quote string
---@param first integer
---@return integer?
local function line_holding(text, quote, first)
  local pattern = quote:sub(1, 200):gsub("%p", "%%%0")
  pattern = (quote:find("^[%w_]") and "%f[%w_]" or "") .. pattern
  pattern = pattern .. (#quote <= 200 and quote:find("[%w_]$") and "%f[^%w_]" or "")
  local number = 0
  for line in text:gmatch("[^\n]*") do
    number = number + 1
    if number >= first and not line:find("^%s*%-%-") and line:find(pattern) then
      return number
    end
  end
  return nil
end

---@return integer? the line of the innermost running function of the user's
local function running_line()
  for level = 2, 200 do
    local frame = debug.getinfo(level, "Sl")
    if not frame then
      break
    elseif frame.source == CHUNK_NAME then
      return frame.currentline
    end
  end
  return nil
end

---What to write instead, where Lua's own message is about a habit from C or Python.
---@param text string the spec's
---@param message string
---@return string
local function remedy(text, message)
  local global = message:match("a nil value %(global '([%w_]+)'%)$")
  if global and text:find("[\"']" .. global .. "[\"']") then
    return "; a body reaches its arguments as v." .. global
  elseif global and require("generator")[global] then
    return "; did you mean hone." .. global .. "?"
  elseif message:find("^syntax error near '[-+*/]'$") and text:find("[-+*/]=") then
    return "; Lua has no +=, so write a = a + b"
  end
  return ""
end

---@param script Script
---@param problem any
---@return Mistake
local function placed(script, problem)
  local record = type(problem) == "table" and problem or {}
  if record.placed then
    return problem
  end
  local line = type(problem) == "string" and tonumber(problem:match("^spec:(%d+): "))
  line = line or running_line()
  if record.quote then
    line = line_holding(script.text, record.quote, line or 1) or line
  end
  local place = line and ("%s:%d"):format(script.path, line) or script.path
  local cause = mistake.text(problem)
  local message = place .. ": " .. cause .. remedy(script.text, cause)
  return { status = record.status or 2, message = message, placed = true }
end

---Calls `action`, which runs none of the user's functions but may find fault with what they wrote.
---@param script Script? nil for a built-in
---@param action function
---@param ... any
---@return any
function sandbox.blame(script, action, ...)
  if not script then
    return action(...)
  end
  local done, result = xpcall(action, function(problem)
    return placed(script, problem)
  end, ...)
  if done then
    return result
  elseif type(result) == "string" then -- Lua calls no handler when memory runs out
    mistake.raise("%s: stopped: %s", script.path, result)
  end
  error(result, 0)
end

---Limits the processor time of the user's functions until the result is closed.
---@param limit_s number? nil lifts an outer limit
---@return table? closer
function sandbox.watch(limit_s)
  local outer_hook, outer_mask, outer_count = debug.gethook()
  if type(outer_hook) == "string" then
    return nil -- a hook set from C, such as a fuzzer's, could not be put back
  end
  local deadline = os.clock() + (limit_s or 0)
  local function stop()
    -- Stopping at each of the user's instructions gets past their own pcall.
    if debug.getinfo(2, "S").source == CHUNK_NAME then
      mistake.raise("stopped after %.1f s: does this loop for ever?", limit_s)
    end
  end
  local function check()
    if os.clock() > deadline then
      debug.sethook(stop, "", 1)
    end
  end
  debug.sethook(limit_s and check, "", INSTRUCTIONS_BETWEEN_CHECKS)
  return setmetatable({}, {
    __close = function()
      debug.sethook(outer_hook, outer_mask, outer_count)
    end,
  })
end

---Calls `action`, which may call the user's functions.
---@param script Script? nil for a built-in
---@param action function
---@param ... any
---@return any
function sandbox.call(script, action, ...)
  if not script then
    return action(...)
  end
  local _ <close> = sandbox.watch(LIMIT_S)
  return sandbox.blame(script, action, ...)
end

---Runs a user's file and gives what it returns.
---@param script Script
---@param names table<string, any> globals to offer
---@return any
function sandbox.run(script, names)
  local library = environment(names)
  local globals = setmetatable({}, { __index = library })
  -- With a variable to close, `return hone.kernel {…}` is no tail call, and keeps its line.
  local text = "local _keeps_lines <close> = nil; " .. script.text:gsub("^#", "--")
  local result = sandbox.call(script, function()
    local chunk, reason = load(text, CHUNK_NAME, "t", globals)
    if not chunk then
      error(reason, 0)
    end
    if text:find "hone%s*%.%s*kernel" then
      library[equality.NAME] = equality.witness
      chunk = assert(load(equality.watched(text), CHUNK_NAME, "t", globals))
    end
    math.randomseed(0)
    return chunk()
  end)
  -- What functions compute later must follow from the file and from values that they hold.
  library.os.getenv = nil
  return result
end

return sandbox
