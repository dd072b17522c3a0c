-- Which variants serve which sizes, given the finalists at the sizes that were tuned.
local points = require "generator.header.points"
local ranges = require "generator.header.ranges"

local choices = {}

---@class Router
---@field export Export
---@field artifacts table<string, Artifact> by key; shared by all machines

---@class Piece
---@field limit? integer serves sizes below this; the last has none
---@field serial string
---@field team? string
---@field in_place? Route what serves instead when an output is also an input

---In place, what is replaced is read anyway, so streaming stores only push it out of the caches.
---And fewer lines move, so narrower vectors, which kept up with those, no longer do. For both, the
---variant before goes on serving.
---@param router Router
---@param pieces Piece[]
local function choose_in_place(router, pieces)
  local function better(key, before)
    if not (key and before) then
      return key or before
    end
    local config, earlier = router.artifacts[key].config, router.artifacts[before].config
    local is_worse = config.store == "nt" or (config.width or 0) < (earlier.width or 0)
    return is_worse and before or key
  end
  local serial, team
  for _, piece in ipairs(pieces) do
    serial, team = better(piece.serial, serial), better(piece.team, team)
    local cached = { serial = serial, team = piece.team and team }
    if cached.serial ~= piece.serial or cached.team ~= piece.team then
      piece.in_place = cached
    end
  end
end

---@param router Router gains the variants that the pieces name
---@param groups ResultGroup[] by size
---@param parameter string? the size's name in a problem
---@return Piece[]
function choices.by_size(router, groups, parameter)
  local serial, team = points.of(router, groups, parameter)
  local pieces = {}
  for position, cut in ipairs(ranges.overlay(ranges.merge(serial), ranges.merge(team))) do
    pieces[position] = { limit = cut.limit, serial = cut.first }
    pieces[position].team = cut.second ~= points.NO_TEAM and cut.second or nil
  end
  if router.export.interface.in_place_test then
    choose_in_place(router, pieces)
  end
  return pieces
end

return choices
