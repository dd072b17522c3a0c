-- The sizes at which variants were measured, and at each the variants that are as good as the best.
local host = require "host"

-- A variant may stand in for the best if it is this near, or if it tied and is within the second.
local NEAR, NEAR_IF_TIED = 1.01, 1.03
-- The races between sizes are short, and each change of variant costs larger calls another test.
local NEAR_BETWEEN, TEST_S = 1.04, 0.4e-9
-- In a final of few rounds, one disturbed round makes a tie of any lead. A larger one is real.
local WIDEST_TIE = 1.25
-- Below this time, the header's tests put a library call surely behind a direct one.
local LEAST_LIBRARY_S = 50 * TEST_S
local LEAST_LOSS = 1.001
-- Threads and these stores have a fixed cost, so they serve only down to a fraction of the least
-- size at which they won.
local SLOW_TO_START, REACH_BELOW = { nt = true, rep = true }, 2
local NO_TEAM = ""

---@param router Router
---@param artifact Artifact
---@return string
local function key_of(router, artifact)
  local key = host.digest(artifact.prelude .. artifact.source)
  router.artifacts[key] = router.artifacts[key] or artifact
  return key
end

---@param artifact Artifact
---@return boolean
local function is_threaded(artifact)
  return (artifact.threads or 1) > 1
end

---@param artifact Artifact
---@return boolean
local function is_serial(artifact)
  return not is_threaded(artifact)
end

---@param artifact Artifact
---@return boolean
local function suits_small_sizes(artifact)
  return is_serial(artifact) and not SLOW_TO_START[artifact.config.store]
end

---The allowed finalists that are as good as the best of them; if there is none, the portable code.
---@param router Router
---@param result {finalists: Finalist[]}
---@param allows fun(artifact: Artifact): boolean
---@param near? number how near the best one must be, tied or not
---@return table<string, number> losses
---@return number time_s the best's
local function losses_of(router, result, allows, near)
  local losses, best = {}, nil
  for _, finalist in ipairs(result.finalists) do
    if allows(finalist.artifact) then
      best = best or finalist
      local loss = finalist.time_s / best.time_s
      local most = (near or finalist.tied and NEAR_IF_TIED or NEAR) + TEST_S / best.time_s
      local is_wide_tie = finalist.tied and loss > NEAR_IF_TIED and loss <= WIDEST_TIE
      if finalist.artifact.library and is_wide_tie and best.time_s >= LEAST_LIBRARY_S then
        -- So wide a tie means noisy times, and then only the library is sure to be no slower.
        return { [key_of(router, finalist.artifact)] = 1 }, finalist.time_s
      elseif finalist == best or loss <= most then
        local key = key_of(router, finalist.artifact)
        -- The tuner puts the simplest of a tie first, and a hair's lead does not outweigh that.
        losses[key] = losses[key] or (finalist == best and 1 or math.max(loss, LEAST_LOSS))
      end
    end
  end
  if not best then
    local fallback = router.export.interface.portable or result.finalists[1].artifact
    losses[key_of(router, fallback --[[@as Artifact]])] = 1
  end
  return losses, best and best.time_s or math.huge
end

---The result to go by among several of one size: the one allowed the most or the fewest threads,
---then the newest.
---@param results StoredResult[]
---@param thread_sign integer
---@return StoredResult
local function preferred(results, thread_sign)
  local best = results[1]
  for _, result in ipairs(results) do
    local lead = (result.threads - best.threads) * thread_sign
    if lead > 0 or (lead == 0 and result.tuned_at >= best.tuned_at) then
      best = result
    end
  end
  return best
end

---@param result StoredResult
---@param parameter string?
---@return integer?
local function crossover_of(result, parameter)
  local crossover = result.crossover
  return crossover and crossover.parameter == parameter and math.tointeger(crossover.value) or nil
end

---The sizes between two results at which their leaders were raced.
---@param router Router
---@param below StoredResult
---@param above StoredResult
---@param parameter string?
---@param allows fun(artifact: Artifact): boolean
---@return Point[]
local function points_between(router, below, above, parameter, allows)
  local artifacts, points = {}, {}
  for _, result in ipairs { below, above } do
    for _, finalist in ipairs(result.finalists) do
      artifacts[host.encode_json(finalist.config)] = finalist.artifact
    end
  end
  local between = above.between
  for _, race in ipairs(between and between.parameter == parameter and between.races or {}) do
    local size, finalists = math.tointeger(race.value), {}
    -- If the smaller size has been tuned again, the race may be of variants that are gone.
    local is_current = size and size > below.problem[parameter] and size < above.problem[parameter]
    for position, standing in ipairs(race.standings) do
      local artifact = artifacts[host.encode_json(standing.config)]
      finalists[position] = { artifact = artifact, time_s = standing.time_s, tied = standing.tied }
      is_current = is_current and artifact and allows(artifact)
    end
    if is_current then
      local losses = losses_of(router, { finalists = finalists }, allows, NEAR_BETWEEN)
      table.insert(points, { size = size, losses = losses })
    end
  end
  table.sort(points, function(one, other) return one.size < other.size end)
  return points
end

---@param router Router
---@param groups ResultGroup[] by size
---@param parameter string?
---@return Point[]
local function serial_points(router, groups, parameter)
  local points, below = {}, nil
  for _, group in ipairs(groups) do
    local result = preferred(group.results, -1)
    local point = { size = group.value, losses = losses_of(router, result, is_serial) }
    local between = below and points_between(router, below, result, parameter, is_serial) or {}
    -- A crossover is between overall winners, and says nothing of those behind a threaded one.
    if #between == 0 and is_serial(result.finalists[1].artifact) then
      point.crossover = crossover_of(result, parameter)
    end
    -- What served before a measured crossover may tie here, and yet lose on the way.
    for key in pairs(point.crossover and below and points[#points].losses or {}) do
      point.losses[key] = point.losses[key] == 1 and 1 or nil
    end
    table.move(between, 1, #between, #points + 1, points)
    table.insert(points, point)
    below = result
  end
  return points
end

---Where a team paid at a smaller size and at a larger one, it lost only because a core was busy.
---@param points Point[]
---@return Point[]
local function without_lapses(points)
  local kept, lapse = {}, nil
  for _, point in ipairs(points) do
    local last = kept[#kept]
    if point.losses[NO_TEAM] then
      lapse = lapse or last and not last.losses[NO_TEAM] and #kept + 1 or nil
    elseif lapse then
      kept, lapse, point.crossover = { table.unpack(kept, 1, lapse - 1) }, nil, nil
    end
    table.insert(kept, point)
  end
  return kept
end

---@param router Router
---@param groups ResultGroup[] by size
---@param parameter string?
---@return Point[]
local function team_points(router, groups, parameter)
  local points, below = {}, nil
  for _, group in ipairs(groups) do
    local result = preferred(group.results, 1)
    local point, best = { size = group.value, losses = { [NO_TEAM] = 1 } }, result.finalists[1]
    -- Only times from one final are at one pace of the machine.
    local _, alone_s = losses_of(router, result, is_serial)
    if alone_s == math.huge then
      _, alone_s = losses_of(router, preferred(group.results, -1), is_serial)
    end
    if is_threaded(best.artifact) and alone_s > best.time_s * NEAR_IF_TIED then
      point.losses = losses_of(router, result, is_threaded)
      point.crossover = crossover_of(result, parameter)
      local last = points[#points]
      if below and not last.losses[NO_TEAM] then
        local between = points_between(router, below, result, parameter, is_threaded)
        table.move(between, 1, #between, #points + 1, points)
      elseif last and not point.crossover and alone_s < math.huge then
        -- The team takes no longer for less, so it is safe from where one thread takes as long.
        point.crossover = math.max(last.size + 1, math.ceil(point.size * (best.time_s / alone_s)))
      end
    end
    table.insert(points, point)
    below = result
  end
  return without_lapses(points)
end

---@param router Router
---@param groups ResultGroup[] by size
---@param parameter string?
---@return Point[] serial
---@return Point[] team
local function points_of(router, groups, parameter)
  local serial = serial_points(router, groups, parameter)
  local team = team_points(router, groups, parameter)
  local least = groups[1].value
  if least >= REACH_BELOW and not router.export.interface.only_tuned_sizes then
    local small = losses_of(router, preferred(groups[1].results, -1), suits_small_sizes)
    serial[1].crossover, team[1].crossover = least // REACH_BELOW, least // REACH_BELOW
    table.insert(serial, 1, { size = 0, losses = small })
    table.insert(team, 1, { size = 0, losses = { [NO_TEAM] = 1 } })
  end
  return serial, team
end

return { of = points_of, NO_TEAM = NO_TEAM }
