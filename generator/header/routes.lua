-- One machine's results as a tree of tests on a call's alignment and sizes.
local choices = require "generator.header.choices"
local grouped = require "generator.header.grouped"
local host = require "host"
local ranges = require "generator.header.ranges"
local text = require "generator.header.text"

local routes = {}

-- Alignment past a cache line, or past a GPU's widest access, is not worth a test.
local FULL_ALIGNMENT = { cpu = 64, cuda = 16, hip = 16 }

---Leaves out each test whose branch does what the next one does.
---@param branches {test: string?, route: Route}[] each test holds where the ones before it do
---@return Route
local function joined(branches)
  local kept = {}
  for position, branch in ipairs(branches) do
    local following = branches[position + 1]
    if not following or host.encode_json(branch.route) ~= host.encode_json(following.route) then
      kept[#kept + 1] = branch
    end
  end
  return #kept == 1 and kept[1].route or { branches = kept }
end

---The smaller a call, the more a jump adds to it, so the smaller side falls through.
---@param argument string
---@param limit integer?
---@return string?
local function below(argument, limit)
  return limit and ("__builtin_expect(%s < %d, 1)"):format(argument, limit)
end

---Tests the sizes from this position on, each against the tuned values that go with the one before.
---@param router Router
---@param results StoredResult[]
---@param position integer
---@return Route
local function route_by_size(router, results, position)
  local interface, branches = router.export.interface, {}
  local size = interface.sizes[position] or {}
  local groups = grouped(results, function(result)
    return text.integer(result.problem[size.parameter] or 0, "a tuned size")
  end)

  if interface.only_tuned_sizes and size.argument then
    for at, group in ipairs(groups) do
      local test = ("%s == %d"):format(size.argument, group.value)
      branches[at] = { test = test, route = route_by_size(router, group.results, position + 1) }
    end
    table.insert(branches, { route = {} })
    return { branches = branches }
  elseif position < #interface.sizes then
    for at, group in ipairs(groups) do
      local limit = groups[at + 1] and ranges.middle(group.value, groups[at + 1].value)
      local route = route_by_size(router, group.results, position + 1)
      branches[at] = { test = below(size.argument, limit), route = route }
    end
  else
    for at, piece in ipairs(choices.by_size(router, groups, size.parameter)) do
      local route = { serial = piece.serial, team = piece.team }
      if piece.in_place then
        local test = interface.in_place_test
        route = { branches = { { test = test, route = piece.in_place }, { route = route } } }
      end
      branches[at] = { test = below(size.argument, piece.limit), route = route }
    end
  end
  return joined(branches)
end

---The greatest power of two that divides every offset of the problem.
---@param result StoredResult
---@return integer
local function alignment_of(result)
  local bits = FULL_ALIGNMENT[result.device.backend]
  for name, offset in pairs(result.problem) do
    if name == "offset" or name:find("^offset_") then
      bits = bits | text.integer(offset, "an offset")
    end
  end
  return bits & -bits
end

---One alignment's results, and those of the others at sizes that it has nothing near.
---@param own StoredResult[]
---@param classes ResultGroup[]
---@param interface Interface
---@return StoredResult[]
local function completed(own, classes, interface)
  local function is_near(one, other)
    for _, size in ipairs(interface.sizes) do
      local ratio = (one.problem[size.parameter] + 1) / (other.problem[size.parameter] + 1)
      if ratio > 2 or ratio < 1 / 2 then
        return false
      end
    end
    return true
  end
  local results = table.move(own, 1, #own, 1, {})
  for position = #classes, 1, -1 do
    local covered = #results
    for _, result in ipairs(classes[position].results) do
      local is_covered = false
      for at = 1, covered do
        is_covered = is_covered or is_near(results[at], result)
      end
      results[#results + 1] = not is_covered and result or nil
    end
  end
  return results
end

---@param export Export
---@param results StoredResult[] of one machine; the first finalist of each has an artifact
---@param artifacts table<string, Artifact> gains the variants that the route names
---@return Route
function routes.of_machine(export, results, artifacts)
  local router, interface = { export = export, artifacts = artifacts }, export.interface
  local classes, branches = grouped(results, alignment_of), {}
  local bits = "(uintptr_t)" .. table.concat(interface.pointers, " | (uintptr_t)")
  for position = #classes, 1, -1 do
    local class = classes[position]
    table.insert(branches, {
      test = position > 1 and ("(%s) %% %d == 0"):format(bits, class.value) or nil,
      route = route_by_size(router, completed(class.results, classes, interface), 1),
    })
  end
  return joined(branches)
end

---@param route Route
---@param leaves? Route[]
---@return Route[] leaves in the order of the tests
function routes.leaves(route, leaves)
  leaves = leaves or {}
  for _, branch in ipairs(route.branches or {}) do
    routes.leaves(branch.route, leaves)
  end
  leaves[#leaves + 1] = not route.branches and route or nil
  return leaves
end

return routes
