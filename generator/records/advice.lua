-- What a final says of layouts: which to adopt, what it gains, and what memory it costs.
local layouts = require "generator.records.layouts"

-- A smaller gain is not worth asking an application to change its layout. Nor is it worth giving up
-- the padding, which costs next to nothing and keeps the speed the same at every n.
local LEAST_GAIN = 1.02

---@class LayoutKind
---@field layout string
---@field padding integer
---@field load string
---@field time_s number
---@field bytes integer

---The best of each layout, padding and load. Threads are no merit of a layout, so the finalists
---that count are threaded if and only if the winner is.
---@param job RecordsJob
---@param finalists Finalist[]
---@return LayoutKind[] kinds best first
local function kinds_of(job, finalists)
  local kinds, is_seen = {}, {}
  for _, finalist in ipairs(finalists) do
    local layout, load = layouts.of(job, finalist.config), finalist.config.load or "scalar"
    local key = layout.key .. " " .. load
    if (finalist.threads > 1) == (finalists[1].threads > 1) and not is_seen[key] then
      is_seen[key] = true
      table.insert(kinds, {
        layout = layout.name, padding = layout.padding, load = load, time_s = finalist.time_s,
        bytes = layouts.count(layout, job.n) * job.size,
      })
    end
  end
  return kinds
end

---@param kinds LayoutKind[]
---@param layout string
---@param field? string must have `value` too
---@param value? any
---@return LayoutKind?
local function best_with(kinds, layout, field, value)
  for _, kind in ipairs(kinds) do
    if kind.layout == layout and (not field or kind[field] == value) then
      return kind
    end
  end
end

---@param usual LayoutKind?
---@param fastest LayoutKind
---@return LayoutKind
local function unless_beaten(usual, fastest)
  return usual and usual.time_s < LEAST_GAIN * fastest.time_s and usual or fastest
end

---@param advice table
---@return string
local function padding_text(advice)
  local gain = advice.gain_from_padding
  if advice.padding == 0 then
    return "arrays unpadded" .. (gain and (", %.2fx over padded"):format(1 / gain) or "")
  end
  return ("arrays padded to %d bytes"):format(advice.padding)
    .. (gain and (", %.2fx over unpadded"):format(gain)
      or advice.load == "aligned" and advice.layout == "packed" and ", which aligned loads need"
      or "")
end

---@param advice table
---@return string
local function memory_text(advice)
  local extra = advice.extra_bytes
  local percent = 100 * extra / (advice.bytes - extra)
  local size = advice.bytes < 1 << 20 and ("%.1f KiB"):format(advice.bytes / 2 ^ 10)
    or ("%.1f MiB"):format(advice.bytes / 2 ^ 20)
  return ("%s, %s"):format(size, extra == 0 and "no extra memory"
    or (percent < 1 or extra < 1 << 10) and ("%d bytes more than with no gaps"):format(extra)
    or ("%.0f%% more than with no gaps"):format(percent))
end

---@param job RecordsJob
---@param finalists Finalist[] the winner first
---@return Advice
return function(job, finalists)
  local kinds = kinds_of(job, finalists)
  local packed, scalar = best_with(kinds, "packed"), best_with(kinds, "packed", "load", "scalar")
  local fastest = unless_beaten(packed, kinds[1])
  local padded = best_with(kinds, fastest.layout, "padding", job.layouts.packed.padding)
  local unpadded = best_with(kinds, fastest.layout, "padding", 0)
  local best = unless_beaten(padded, fastest)
  local advice = {
    layout = best.layout, padding = best.padding, load = best.load, layouts = kinds,
    bytes = best.bytes,
    extra_bytes = best.bytes - layouts.count(layouts.of(job, { padding = 0 }), job.n) * job.size,
    gain = scalar and scalar.time_s / best.time_s,
    gain_over_packed = packed and packed.time_s / best.time_s,
    gain_from_padding = padded and unpadded and padded.load == unpadded.load
      and unpadded.time_s / padded.time_s or nil,
  }
  local parts = { ("adopt layout %s (%s) with %s loads"):format(best.layout,
    layouts.of(job, best).summary, best.load) }
  if scalar and (best.layout ~= "packed" or best.load ~= "scalar") then
    table.insert(parts, ("%.2fx over packed with scalar loads"):format(advice.gain))
  end
  if packed ~= scalar and best.layout ~= "packed" then
    table.insert(parts, ("%.2fx over the best on packed"):format(advice.gain_over_packed))
  end
  parts[#parts + 1] = #layouts.of(job, best).slices > 1 and padding_text(advice) or nil
  table.insert(parts, memory_text(advice))
  advice.text = table.concat(parts, "; ")
  return advice
end
