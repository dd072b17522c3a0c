-- Spatter's flags and JSON files, as problems of the built-in kernel `spatter`.
local collections = require "generator.collections"
local files = require "spec.files"
local host = require "host"
local mistake = require "generator.mistake"
local moves = require "generator.spatter.moves"
local pattern = require "generator.spatter.pattern"
local sorted_keys = require "generator.sorted_keys"

local spatter = {}

local MOST_CONFIGURATIONS = 4096
local DEFAULT_COUNT = 1024
-- With no boundary given, Spatter shares this many elements among a file's configurations.
local ALL_ELEMENTS = (65000000000 - 1) // 8
-- The keys that hold whole numbers, each with its least value.
local NUMBERS = {
  boundary = 0, count = 1, delta = 0, ["delta-gather"] = 0, ["delta-scatter"] = 0,
  ["local-work-size"] = 0, nruns = 1, ["pattern-size"] = 1, seed = 0, wrap = 1,
}

---@class SpatterRequest
---@field options table<string, any> the flags, by long name
---@field order string[] their names, in the order given

---@class SpatterConfiguration
---@field name string
---@field words string[] the problem
---@field bytes integer as Spatter counts them
---@field footprint_bytes integer the output counts half as much again, for its poison and check
---@field shown string as verbosity 2 prints it

---@param value any
---@param least integer
---@param what string
---@return integer
local function whole(value, least, what)
  local number = math.type(value) and math.tointeger(value)
  if not number or number < least then
    mistake.raise("%s must be a whole number from %d, not %s", what, least, mistake.show(value))
  end
  return number --[[@as integer]]
end

---@param value any
---@return boolean
local function is_array(value)
  return type(value) == "table" and type(next(value)) ~= "string"
end

---@param value any
---@param key string
---@return string
local function pattern_text(value, key)
  if type(value) == "string" then
    return value
  elseif not is_array(value) or next(value) == nil then
    mistake.raise("%s must be a string, or an array of at least one index", key)
  end
  local indices = {}
  for position, index in ipairs(value) do
    indices[position] = whole(index, 0, ("%s: entry %d"):format(key, position - 1))
  end
  return table.concat(indices, ",")
end

---Adds one pattern and its delta, where that is not the one that the kernel would take anyway.
---@param problem Problem
---@param name string
---@param given table<string, any>
---@param positions table<string, integer> of the flags; a delta wins over an earlier pattern's
---@return integer greatest index
local function add_pattern(problem, name, given, positions)
  local key = name:gsub("_", "-")
  if given[key] == nil then
    mistake.raise("the kernel %s needs %s", problem.kind, next(positions) and "--" .. key or key)
  end
  problem[name] = pattern_text(given[key], key)
  local indices, own_delta = moves.parse(problem, name)
  local delta_key = key:gsub("pattern", "delta")
  local is_later = (positions[delta_key] or 0) > (positions[key] or 0)
  local delta = (is_later or not own_delta) and given[delta_key]
  local is_inner = name ~= "pattern" and problem.kind ~= "gs"
  if delta and not is_inner and delta ~= (own_delta or moves.DEFAULT_DELTA) then
    problem[name:gsub("pattern", "delta")] = delta
  end
  local greatest = 0
  for _, index in ipairs(indices) do
    greatest = math.max(greatest, index)
  end
  return greatest
end

---@param given any one object of a file, or the flags
---@param positions table<string, integer> empty for a file
---@param options table<string, any>
---@param configurations integer how many there are
---@return Problem
local function problem_of(given, positions, options, configurations)
  if type(given) ~= "table" or given[1] ~= nil then
    mistake.raise("it must be an object, not %s", type(given) == "table" and "an array"
      or mistake.show(given))
  end
  for _, key in ipairs(sorted_keys(NUMBERS)) do
    given[key] = given[key] ~= nil and whole(given[key], NUMBERS[key], key) or nil
  end
  if type(given.name or "") ~= "string" then
    mistake.raise("name must be a string, not %s", mistake.show(given.name))
  end
  local kind = given.kernel == nil and "gather" or mistake.show(given.kernel)
  kind = type(given.kernel) == "string" and given.kernel:lower() or kind
  if not moves.PATTERNS[kind] then
    mistake.unknown("kernel", kind, moves.KINDS)
  end
  local problem = {
    kind = kind, count = given.count or DEFAULT_COUNT, wrap = kind ~= "gs" and given.wrap or 1,
    pattern_size = given["pattern-size"], compress = options.compress,
    atomic = not kind:find "gather" and options["atomic-writes"] or nil,
  }
  local boundary = (given.boundary or 0) > 0 and given.boundary
    or ALL_ELEMENTS // configurations // 2
  for _, name in ipairs(moves.PATTERNS[kind]) do
    if add_pattern(problem, name, given, positions) >= boundary then
      problem.boundary = boundary
    end
  end
  return problem
end

---@param problem Problem
---@param name string
---@param id integer
---@return SpatterConfiguration
local function configuration_of(problem, name, id)
  local all, words = moves.of(problem), collections.settings(problem)
  local shown = { ("'id': %d"):format(id), name ~= "" and ("'name': '%s'"):format(name) or nil }
  table.insert(shown, ("'kernel': '%s'"):format(problem.kind))
  for _, key in ipairs(moves.PATTERNS[problem.kind]) do
    local indices = table.concat(pattern.reshape(moves.parse(problem, key), problem), ", ")
    table.insert(shown, ("'%s': [%s]"):format(key:gsub("_", "-"), indices))
  end
  local sparse = all.src.is_dense and all.dst or all.src
  table.insert(shown, all.dense and ("'delta': %d"):format(sparse.delta)
    or ("'delta-gather': %d, 'delta-scatter': %d"):format(all.src.delta, all.dst.delta))
  table.insert(shown, ("'count': %d, 'wrap': %d"):format(problem.count, problem.wrap))
  return {
    name = name, words = words, shown = "{" .. table.concat(shown, ", ") .. "}",
    bytes = (all.dense and 8 or 16) * all.length * all.count,
    footprint_bytes = moves.footprint_bytes(all) + 4 * moves.extent(all.dst, all.count, all.wrap),
  }
end

---@param text string a JSON file's
---@param options table<string, any>
---@return SpatterConfiguration[]
function spatter.decode(text, options)
  local list, reason = host.decode_json(text)
  if reason then
    mistake.raise("%s", reason)
  elseif not is_array(list) or #list == 0 or #list > MOST_CONFIGURATIONS then
    mistake.raise("it must hold an array of 1 to %d configurations", MOST_CONFIGURATIONS)
  end
  local configurations = {}
  for position, given in ipairs(list) do
    configurations[position] = mistake.within(("configuration %d"):format(position - 1), function()
      return configuration_of(problem_of(given, {}, options, #list), given.name or "", position - 1)
    end)
  end
  return configurations
end

---Everything is checked here, so that a fault in the last configuration costs no tuning.
---@param request SpatterRequest
---@return SpatterConfiguration[]
function spatter.configurations(request)
  local options, positions = request.options, {}
  if options.file then
    return mistake.within(options.file, spatter.decode, files.text(options.file), options)
  end
  for position, name in ipairs(request.order) do
    positions[name] = position
  end
  return { configuration_of(problem_of(options, positions, options, 1), options.name or "", 0) }
end

return spatter
