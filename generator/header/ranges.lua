-- From winners at a few sizes to a choice for every size, with as few variants as the ties allow.

---@class Point one tuned size
---@field size integer
---@field losses table<string, number> the choices that are as good as the best: time over its time
---@field crossover? integer the measured size from which this point beats the one before

---@class Range
---@field choice string
---@field limit? integer serves sizes below this; the last range has none

local ranges = {}

---@param totals table<string, number>
---@return string
local function cheapest(totals)
  local best
  for choice, total in pairs(totals) do
    if not best or total < totals[best] or (total == totals[best] and choice < best) then
      best = choice
    end
  end
  return best
end

---The geometric mean, moved into (low, high].
---@param low integer
---@param high integer
---@return integer
function ranges.middle(low, high)
  local mean = math.floor(math.sqrt(low) * math.sqrt(high) + 0.5)
  return math.min(high, math.max(low + 1, mean))
end

---@param below Point
---@param above Point
---@return integer
local function boundary(below, above)
  local crossover = above.crossover
  if crossover and crossover > below.size and crossover <= above.size then
    return crossover
  end
  return ranges.middle(below.size, above.size)
end

---Each run goes on while some choice is as good as the best at all its points, which gives the
---fewest runs.
---@param points Point[]
---@return {choice: string, first: integer}[]
local function longest_runs(points)
  local runs, first, totals = {}, 1, points[1].losses
  for position = 2, #points do
    local point, shared = points[position], {}
    for choice, total in pairs(totals) do
      shared[choice] = point.losses[choice] and total + point.losses[choice]
    end
    if next(shared) then
      totals = shared
    else
      runs[#runs + 1] = { choice = cheapest(totals), first = first }
      first, totals = position, point.losses
    end
  end
  runs[#runs + 1] = { choice = cheapest(totals), first = first }
  return runs
end

---A run gives up its last points where the next one's choice is already the better: its own is
---falling behind there, and would go on falling up to the boundary.
---@param points Point[] by ascending size, at least one
---@return Range[]
function ranges.merge(points)
  local runs, merged = longest_runs(points), {}
  for position, run in ipairs(runs) do
    local after = runs[position + 1]
    local start = after and after.first
    while after and start - 1 > run.first do
      local losses = points[start - 1].losses
      if (losses[after.choice] or math.huge) >= losses[run.choice] then
        break
      end
      start = start - 1
    end
    merged[position] = { choice = run.choice }
    merged[position].limit = after and boundary(points[start - 1], points[start])
  end
  return merged
end

---Cuts two lists of ranges at each other's limits.
---@param first Range[]
---@param second Range[]
---@return {limit: integer?, first: string, second: string}[]
function ranges.overlay(first, second)
  local pieces, in_first, in_second = {}, 1, 1
  repeat
    local one, other = first[in_first], second[in_second]
    local limit = one.limit or other.limit ---@type integer?
    if one.limit and other.limit then
      limit = math.min(one.limit, other.limit)
    end
    pieces[#pieces + 1] = { limit = limit, first = one.choice, second = other.choice }
    in_first = in_first + (one.limit == limit and 1 or 0)
    in_second = in_second + (other.limit == limit and 1 or 0)
  until not limit
  return pieces
end

return ranges
