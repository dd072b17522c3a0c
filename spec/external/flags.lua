-- An external kernel's compiler flags: ${NAME} stands for a parameter's value, and paths are
-- relative to the spec.
local files = require "spec.files"
local host = require "host"
local mistake = require "generator.mistake"
local sorted_keys = require "generator.sorted_keys"

local flags = {}

local FOLDER_OPTIONS = { "-I", "-isystem", "-iquote", "-idirafter", "--include-path=", "-L" }
local FILE_OPTIONS = { "-include", "-imacros", "--pre-include=" }
local PATH_VARIABLES = { "CPATH", "C_INCLUDE_PATH" }
local PLACEHOLDER = "%${([%w_]*)}"

---@param word string
---@param options string[]
---@return string? option
---@return string path
local function split_option(word, options)
  for _, option in ipairs(options) do
    if word:sub(1, #option) == option then
      return option, word:sub(#option + 1)
    end
  end
  return nil, word
end

---Makes the paths in flags absolute, and finds where they and `include` lead the compiler.
---@param description ExternalSpec
---@return string[] flags
---@return SearchPath search
function flags.locate(description)
  local written, located = {}, {}
  for _, folder in ipairs(description.include) do
    if not host.real_path(files.join(description.folder, folder)) then
      mistake.at(folder, "the include folder %s does not exist", mistake.show(folder))
    end
    written[#written + 1] = "-I" .. folder
  end
  table.move(description.flags, 1, #description.flags, #written + 1, written)

  local search = { folders = {}, forced = {} }
  for position, word in ipairs(written) do
    local option, path = split_option(word, FOLDER_OPTIONS)
    if not option then
      option, path = split_option(word, FILE_OPTIONS)
    end
    local real = path:find("^[^-]") and host.real_path(files.join(description.folder, path))
    if real and option ~= "-L" then
      table.insert(host.list(real) and search.folders or search.forced, real)
    end
    located[position] = real and (option or "") .. real or word
  end
  for _, variable in ipairs(description.backends[1] == "cpu" and PATH_VARIABLES or {}) do
    for folder in (os.getenv(variable) or ""):gmatch("[^:]+") do
      search.folders[#search.folders + 1] = folder
    end
  end

  local hints = { table.concat(description.flags, " ") }
  for _, parameter in ipairs(description.schedule) do
    for _, value in ipairs(parameter.values) do
      hints[#hints + 1] = type(value) == "string" and value or nil
    end
  end
  search.hints = table.concat(hints, "\n")
  return located, search
end

---A flag that is one placeholder gives a flag for each word of the value, so none if it is "".
---@param written string[]
---@param values table<string, Value>
---@return string[]
function flags.fill(written, values)
  local filled = {}
  for _, flag in ipairs(written) do
    local text = flag:gsub(PLACEHOLDER, function(name)
      if values[name] == nil then
        mistake.unknown("parameter in `flags`,", name, sorted_keys(values))
      end
      return tostring(values[name])
    end)
    for word in text:gmatch(flag:find("^" .. PLACEHOLDER .. "$") and "%S+" or ".+") do
      filled[#filled + 1] = word
    end
  end
  return filled
end

return flags
