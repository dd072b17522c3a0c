-- Gathers schedule parameters and the rules between them.

---@class Space
---@field schedule ScheduleParameter[]
---@field where string[]
local Space = {}
Space.__index = Space

---@return Space
function Space.new()
  return setmetatable({ schedule = {}, where = {} }, Space)
end

---@param name string
---@param values Value[]
---@param searched Value[]|false|nil
---@param help string
---@return ScheduleParameter
function Space:add(name, values, searched, help)
  local parameter = { name = name, values = values, searched = searched or nil, help = help }
  table.insert(self.schedule, parameter)
  return parameter
end

---@param format string
---@param ... any
function Space:require(format, ...)
  table.insert(self.where, format:format(...))
end

-- Below this footprint, starting a team of threads costs more than it saves.
local TEAM_BYTES = 128 << 10

---Adds a CPU's `threads`.
---@param device Device
---@param footprint_bytes integer
---@return integer most the largest team that is searched
function Space:add_threads(device, footprint_bytes)
  local most = device.threads or 1
  local cores, counts = math.min(device.cores or most, most), { 1 }
  for _, count in ipairs { cores // 4, cores // 2, cores, most } do
    counts[#counts + 1] = count > counts[#counts] and count or nil
  end
  self:add("threads", counts, footprint_bytes < TEAM_BYTES and { 1 }, "OpenMP threads")
  return footprint_bytes < TEAM_BYTES and 1 or most
end

return Space
