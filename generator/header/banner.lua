-- The comment that opens a header: which machines, sizes and speed-ups stand behind it.
local collections = require "generator.collections"
local lacks_write_combining = require "generator.header.write_combining"
local text = require "generator.header.text"

local banner = {}

---@param time_s number
---@return string
local function duration(time_s)
  for _, unit in ipairs { { "ns", 1e-9 }, { "us", 1e-6 }, { "ms", 1e-3 } } do
    if time_s < 999.5 * unit[2] then
      return ("%.3g %s"):format(time_s / unit[2], unit[1])
    end
  end
  return ("%.3g s"):format(time_s)
end

---@param result StoredResult
---@return string
local function line_of(result)
  local best, baseline = result.finalists[1], result.baseline
  local problem = text.pairs(result.problem) .. (result.cache == "cold" and ", cold" or "")
  if result.device.emulated then
    return problem
  end
  local threads = math.tointeger(best.threads) or 1
  local speedup = baseline.time_s
    and ("%6.2fx %s"):format(baseline.time_s / best.time_s, baseline.name)
  return ("%-28s %9s %s%s"):format(problem, duration(best.time_s), speedup or "",
    threads > 1 and (", on %d threads"):format(threads) or "")
end

---@alias BannerEntry {name: string, results: StoredResult[], note: string?}

---@param entries BannerEntry[]
---@param link_flags string[]
---@return string
function banner.text(entries, link_flags)
  local verbs = collections.holds(link_flags, "-fopenmp") and "Compile and link" or "Link"
  local lines = {
    "Written by `hone export`; do not edit. For C99 and C++, with no -m flags.",
    link_flags[1] and ("%s with %s."):format(verbs, table.concat(link_flags, " "))
      or "It needs no link flags.",
    "Threaded variants run only in a build with OpenMP, outside parallel regions and forks.",
  }
  for _, entry in ipairs(entries) do
    local machine
    for _, result in ipairs(entry.results) do
      if result.machine ~= machine then
        machine = result.machine
        local device = result.device
        lines[#lines + 1] = ""
        lines[#lines + 1] = ("%s on %s (%s)"):format(entry.name, machine,
          device.emulated and "EMULATED: not tuned on hardware" or device.toolchain)
      end
      lines[#lines + 1] = "  " .. line_of(result)
        .. (lacks_write_combining(result) and " (NOT write-combined)" or "")
    end
    lines[#lines + 1] = entry.note and "  " .. entry.note
  end
  for position, line in ipairs(lines) do
    lines[position] = ((position == 1 and "/* " or " * ") .. text.comment(line)):gsub("%s+$", "")
  end
  return table.concat(lines, "\n") .. "\n */"
end

return banner
