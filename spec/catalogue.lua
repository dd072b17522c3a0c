-- Finds what a SPEC operand names: a built-in kernel, a Lua file or a T1 file.
local collections = require "generator.collections"
local files = require "spec.files"
local host = require "host"
local mistake = require "generator.mistake"
local sandbox = require "spec.sandbox"
local sorted_keys = require "generator.sorted_keys"

local catalogue = {}

---@return string[] names sorted
function catalogue.built_ins()
  local names = {}
  for _, path in ipairs(host.embedded("templates")) do
    names[#names + 1] = path:match("([^/]+)%.lua$")
  end
  return names
end

---The table that specs see as `hone`.
---@param script Script?
---@return table
local function hone_for(script)
  local hone = collections.copy(require "generator")
  function hone.external(fields)
    return require("spec.external.declare").spec(fields, script --[[@as Script]])
  end
  return setmetatable(hone, {
    __index = function(_, name)
      mistake.unknown("function of `hone`,", name, sorted_keys(hone))
    end,
  })
end

---@param name string
---@return Spec?
function catalogue.built_in(name)
  local path = ("templates/%s.lua"):format(name)
  local text = name:find("^[%w_]+$") and host.read_embedded(path)
  if not text then
    return nil
  end
  local globals = setmetatable({ hone = hone_for(nil) }, { __index = _G })
  return assert(load(text, "@" .. path, "t", globals))()
end

---@param path string
---@return Spec, Script
local function load_lua(path)
  local script = { path = path, text = files.text(path) }
  local spec = sandbox.run(script, { hone = hone_for(script) })
  if type(spec) ~= "table" or type(rawget(spec, "plan")) ~= "function" then
    local endings = "`return hone.kernel {...}` or `return hone.external {...}`"
    mistake.raise("%s: a spec must end with %s", path, endings)
  end
  return spec, script
end

---@param path string
---@return Spec, Script
local function load_t1(path)
  local script = { path = path, text = files.text(path) }
  return sandbox.blame(script, require("spec.t1").spec, script), script
end

---@param operand string
---@return Spec spec
---@return Script? script the user's file, unless it is a built-in
function catalogue.open(operand)
  local ending = operand:lower():match("%.(%w+)$")
  if ending == "lua" then
    return load_lua(operand)
  elseif ending == "json" then
    return load_t1(operand)
  end
  local spec = catalogue.built_in(operand)
  if not spec and (ending or operand:find("/")) then
    mistake.raise(
      "%s is not a spec: name a built-in kernel, a .lua file or a T1 .json file "
        .. "(a C, CUDA or HIP source is tuned through hone.external in a .lua file)",
      mistake.show(operand)
    )
  elseif not spec and host.real_path(operand .. ".lua") then
    mistake.raise("%s is no built-in kernel; did you mean %s?", mistake.show(operand),
      mistake.show(operand .. ".lua"))
  elseif not spec then
    mistake.unknown("kernel", operand, catalogue.built_ins())
  end
  return assert(spec), nil
end

return catalogue
