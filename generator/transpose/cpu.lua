-- Transposition on a CPU: its schedule, and its variants.
local Space = require "generator.space"
local cpu = require "generator.cpu"
local family = require "generator.family"
local shares = require "generator.cpu.shares"
local squares = require "generator.transpose.squares"
local targets = require "generator.cpu.targets"
local tiles = require "generator.transpose.tiles"

local SIDES = { 8, 16, 32, 64, 128, 256 }
-- A larger square does not fit in registers.
local MOST_LANES = 16

---Adds `isa` and `width`. The search takes the newest instruction set, at its two greatest widths.
---@param space Space
---@param job TransposeJob
---@return string isa, integer[] widths
local function add_vectors(space, job)
  local isas, size, terms = job.device.isas or { "scalar" }, job.size, {}
  local widths = { 1 }
  for _, isa in ipairs(isas) do
    local demands = { widest_bytes = size, integers = size < 4, recent = false }
    local bytes = targets[isa].widths(demands)[1]
    local least, most = math.min(16, bytes) // size, math.min(MOST_LANES, bytes // size)
    table.insert(terms, ("isa == %q and width >= %d and width <= %d"):format(isa, least, most))
    widths[#widths + 1] = most > widths[#widths] and most or nil
  end
  space:add("isa", isas, { isas[#isas] }, "the instruction set")
  space:add("width", widths, { table.unpack(widths, math.max(1, #widths - 1)) },
    "the side of a square that is shuffled in registers")
  space:require("%s", table.concat(terms, " or "))
  return isas[#isas], widths
end

---@param job TransposeJob
---@return Space, Config[] hints the default first
local function space_of(job)
  local space, size, caches = Space.new(), job.size, job.device.caches
  local footprint_bytes, line = 2 * job.rows * job.cols * size, squares.LINE_BYTES // size
  local is_near = footprint_bytes <= (caches[2] or caches[1] or 0)
  local is_skinny = math.min(job.rows, job.cols) < MOST_LANES
  local isa, widths = add_vectors(space, job)
  local can_stream = targets[isa].stores.nt ~= nil
  local function side(lines)
    return math.min(lines * line, SIDES[#SIDES])
  end
  local function sides(least_lines, most_lines)
    local list = {}
    for _, value in ipairs(SIDES) do
      list[#list + 1] = value >= side(least_lines) and value <= side(most_lines) and value or nil
    end
    return list
  end

  space:add("tile_rows", SIDES, sides(1, 8), "rows of src in a tile")
  space:add("tile_cols", SIDES, sides(2, 32), "columns in a tile")
  space:add("order", { "down", "diagonal" }, is_skinny and { "down" },
    "of a tile's squares; diagonals spread rows a power of two apart over the cache's sets")
  space:add("panel", { 0, 256, 1024 }, job.cols > 1024 and { 0, 1024 } or { 0 },
    "columns of src that are finished before the next; 0 for all")
  space:add("store", can_stream and { "plain", "nt" } or { "plain" }, is_near and { "plain" },
    "nt writes whole lines past the caches")
  space:add("prefetch", { "none", "src", "both" }, is_near and { "none" },
    "the matrices whose next tile is prefetched")
  local threads = space:add_threads(job.device, footprint_bytes)
  space:require("tile_rows >= %d and tile_cols >= %d", line, line)
  space:require('store == "plain" or width > 1 and prefetch ~= "both" and tile_cols > %d', line)
  space:require('order == "down" or width > 1 and tile_rows > %d and tile_cols >= tile_rows',
    line)
  space:require('width > 1 or prefetch == "none"')

  local function form(store, tile_lines_down, tile_lines_across, order, prefetch)
    return {
      isa = isa, width = widths[#widths], panel = job.cols > 1024 and 1024 or 0, threads = threads,
      store = store, tile_rows = side(tile_lines_down), tile_cols = side(tile_lines_across),
      order = is_skinny and "down" or order, prefetch = widths[2] and prefetch or "none",
    }
  end
  local cached = {
    form("plain", 2, 16, widths[2] and "diagonal" or "down", "none"),
    form("plain", 4, 16, "down", "none"), form("plain", 4, 16, "diagonal", "none"),
    form("plain", 8, 16, "down", "none"), form("nt", 4, 16, "diagonal", "src"),
    form("nt", 8, 16, "diagonal", "none"), form("plain", 2, 2, "down", "src"),
  }
  local streamed = {
    form("nt", 8, 8, "down", "src"), form("nt", 2, 16, "down", "src"),
    form("nt", 8, 16, "down", "src"), form("nt", 4, 16, "diagonal", "src"),
  }
  if is_skinny then
    -- A small buffer lets the reads of one tile overlap the writes of the last.
    table.insert(streamed, 1, form("nt", 2, 4, "down", "src"))
    table.insert(streamed, 2, form("nt", 2, 2, "down", "src"))
  end
  local first, second = cached, streamed
  if can_stream and footprint_bytes > (caches[#caches] or 0) // 2 then
    first, second = streamed, cached
  end
  local hints = { first[1], first[2], first[3], second[1], table.unpack(first, 4) }
  for _, change in ipairs(family.hints(first[1], {
    { threads = 1 }, { panel = 0 }, { width = widths[#widths - 1] },
  })) do
    table.insert(hints, change)
  end
  return space, hints
end

---@param job TransposeJob
---@return Lowered
return function(job)
  local function artifact_of(config)
    if config.baseline then
      return nil
    end
    local tiling =
      { config = config, target = targets[config.isa], type = job.type, size = job.size }
    return shares.artifact(job.callable, config, tiles.write(tiling, job.callable))
  end
  local space, hints = space_of(job)
  return family.lowered(space, hints, "loop over 16 rows, -O3 -march=native",
    function(config)
      local artifact = artifact_of(config)
      return artifact and cpu.variant(artifact) or { code = job.plain }
    end,
    artifact_of)
end
