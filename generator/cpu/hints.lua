-- The default configuration, and those most likely to win at a size.
local hints = {}

---@param base Config
---@param changes Config parameters that the kernel lacks are ignored
---@return Config
local function changed(base, changes)
  local config = {}
  for name, value in pairs(base) do
    config[name] = changes[name] == nil and value or changes[name]
  end
  if config.accumulators then
    config.accumulators = changes.accumulators or math.min(8, config.unroll)
  end
  return config
end

---@param situation Situation
---@param space Space
---@return Config
function hints.default(situation, space)
  local config = {}
  for _, parameter in ipairs(space.schedule) do
    config[parameter.name] = parameter.values[1]
  end
  local isa = situation.isas[#situation.isas]
  return changed(config, { isa = isa, width = situation.widths[isa][1], unroll = 4 })
end

-- Changes to the default, the most promising first. `narrow` takes the isa's narrowest vectors.
local SHORT = {
  { unroll = 2, tail = "turn", peel = "none" },
  { ladder = 4, unroll = 2, tail = "masked", peel = "none" }, { ladder = 8, peel = "none" },
  { tail = "masked", peel = "none" }, { unroll = 2, tail = "masked", peel = "none" },
  { ladder = 2, unroll = 2, tail = "masked", peel = "none" },
  { ladder = 2, unroll = 2, peel = "none" },
  { ladder = 2, peel = "none", unroll = 2, narrow = true },
  { ladder = 8, tail = "masked", peel = "none" }, { ladder = 4, peel = "none" },
  { unroll = 2, tail = "turn" },
  { tail = "masked" }, { unroll = 2, tail = "masked" }, { ladder = 8 }, { ladder = 16 },
  { ladder = 4, unroll = 2, peel = "none" }, { ladder = 8, narrow = true, peel = "none" },
  { unroll = 2, peel = "none" }, { unroll = 1, tail = "masked", peel = "none" },
}
local REP, PAIRS = { store = "rep" }, { load = "pair", store = "pair" }
local BY_LEVEL = {
  {
    {}, { unroll = 8 }, { unroll = 8, tail = "masked" }, { tail = "masked" }, { unroll = 2 },
    { unroll = 16, accumulators = 4 }, { unroll = 8, accumulators = 4 }, { unroll = 1 }, REP,
    { narrow = true }, { narrow = true, unroll = 8 }, PAIRS,
  },
  {
    { narrow = true }, REP, { narrow = true, unroll = 2 }, {}, { narrow = true, streams = 2 },
    { unroll = 2 }, { narrow = true, unroll = 8 }, { unroll = 8 }, { prefetch = 2048 },
    { narrow = true, prefetch = 512 }, { unroll = 1 }, PAIRS,
  },
  {
    {}, REP, { store = "nt" }, { unroll = 8 }, { prefetch = 2048 }, { streams = 2 },
    { store = "nt", streams = 2, prefetch = 2048 }, PAIRS,
  },
  {
    { store = "nt", streams = 4, prefetch = 2048 }, { store = "nt", streams = 2, prefetch = 2048 },
    { store = "nt" }, { unroll = 8, streams = 4 }, {}, REP, { prefetch = 2048 },
    { streams = 2, prefetch = 2048 }, { store = "nt", streams = 2 },
    { store = "nt", unroll = 8, streams = 4 }, { unroll = 8 }, PAIRS,
  },
}

---@param situation Situation
---@return Config[]
local function guesses(situation)
  local all = situation.device.threads or 1
  local widths, list = situation.widths[situation.isas[#situation.isas]], {}
  for _, changes in ipairs(situation.is_short and SHORT or BY_LEVEL[situation.level]) do
    for _, threads in ipairs(situation.level > 2 and { all, 1 } or { 1, all }) do
      local more = { threads = threads, width = changes.narrow and widths[#widths] or nil }
      table.insert(list, setmetatable(more, { __index = changes }))
    end
  end
  return list
end

---Whether a configuration is in the searched space.
---@param config Config
---@param space Space
---@param is_valid fun(config: Config): boolean
---@return boolean
local function is_searched(config, space, is_valid)
  for _, parameter in ipairs(space.schedule) do
    local is_found = false
    for _, value in ipairs(parameter.searched or parameter.values) do
      is_found = is_found or value == config[parameter.name]
    end
    if not is_found then
      return false
    end
  end
  return is_valid(config)
end

---@param situation Situation
---@param space Space
---@param default Config
---@return Config[]
function hints.likely(situation, space, default)
  local rules = table.concat(space.where, ") and (")
  local is_valid = assert(load("local _ENV = ...; return (" .. rules .. ")"))
  local list, is_listed = {}, {}
  for _, changes in ipairs(guesses(situation)) do
    local config = changed(default, changes)
    local values = {}
    for position, parameter in ipairs(space.schedule) do
      values[position] = config[parameter.name]
    end
    local key = table.concat(values, " ")
    if not is_listed[key] and is_searched(config, space, is_valid) then
      is_listed[key] = true
      table.insert(list, config)
    end
  end
  return list
end

return hints
