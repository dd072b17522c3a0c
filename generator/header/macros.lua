-- An external kernel's winners as macros.
local sorted_keys = require "generator.sorted_keys"
local text = require "generator.header.text"

local macros = {}

---@param value any
---@return string
local function macro_word(value)
  return (tostring(value):upper():gsub("[^A-Z0-9]+", "_"))
end

---Numbers, names and types stand as they are; other text is a string.
---@param value Value
---@return string
local function macro_value(value)
  if type(value) == "boolean" then
    return value and "1" or "0"
  end
  return tostring(value):find("^[%w_.-][%w_. -]*$") and tostring(value) or text.literal(value)
end

---@param stem string
---@param result StoredResult
---@return string
local function winner_macros(stem, result)
  local artifact = result.finalists[1].artifact --[[@as ExternalArtifact]]
  local values, options = {}, {}
  for _, name in ipairs(sorted_keys(artifact.macros)) do
    local value = artifact.macros[name]
    values[text.identifier(name, "a macro's name")] = macro_value(value)
    local spelled = type(value) == "boolean" and values[name] or value
    options[#options + 1] = text.literal(("-D%s=%s"):format(name, spelled))
  end
  for _, flag in ipairs(artifact.flags) do
    options[#options + 1] = text.literal(flag)
  end
  values.COMPILE_OPTIONS = table.concat(options, ", ")
  values.LAUNCH_THREADS = artifact.threads and text.integer(artifact.threads, "threads")
  values.LAUNCH_SHARED_BYTES = artifact.shared_bytes
    and text.integer(artifact.shared_bytes, "shared_bytes")
  for name, extents in pairs { LAUNCH_GRID = artifact.grid, LAUNCH_BLOCK = artifact.block } do
    values[name] = ("%d, %d, %d"):format(extents[1], extents[2] or 1, extents[3] or 1)
  end

  local place = text.comment(result.machine .. ", " .. text.pairs(result.problem))
  local lines = { ("/* %s */\n#ifndef %s_COMPILE_OPTIONS\n"):format(place, stem) }
  for _, name in ipairs(sorted_keys(values)) do
    lines[#lines + 1] = ("#define %s_%s %s\n"):format(stem, name, values[name])
  end
  return table.concat(lines) .. "#endif\n"
end

---@param result StoredResult
---@return integer
local function bytes_moved(result)
  return result.bytes_read + result.bytes_written
end

---STEM_MACHINE_PROBLEM_NAME for every winner. MACHINE is left out if there is only one, and then
---the winner of the problem that moves the most bytes is also STEM_NAME.
---@param stem string
---@param results StoredResult[]
---@return string
function macros.of_winners(stem, results)
  local has_one_machine, largest = true, results[1]
  for _, result in ipairs(results) do
    has_one_machine = has_one_machine and result.machine == results[1].machine
    local growth = bytes_moved(result) - bytes_moved(largest)
    if growth > 0 or (growth == 0 and result.tuned_at >= largest.tuned_at) then
      largest = result
    end
  end
  local winners = { [stem] = has_one_machine and largest or nil }
  for _, result in ipairs(results) do
    local words = { stem, not has_one_machine and macro_word(result.machine) or nil }
    for _, name in ipairs(sorted_keys(result.problem)) do
      words[#words + 1] = macro_word(name .. tostring(result.problem[name]))
    end
    local name = table.concat(words, "_")
    if not winners[name] or result.tuned_at >= winners[name].tuned_at then
      winners[name] = result
    end
  end
  local parts = {}
  for position, name in ipairs(sorted_keys(winners)) do
    parts[position] = winner_macros(name, winners[name])
  end
  return table.concat(parts, "\n")
end

return macros
