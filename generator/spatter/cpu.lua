-- A pattern's schedule on a CPU: which methods suit it, and which are likely to win.
local Space = require "generator.space"
local family = require "generator.family"
local loops = require "generator.spatter.loops"
local lowering = require "generator.cpu"
local methods = require "generator.spatter.methods"
local moves = require "generator.spatter.moves"
local shares = require "generator.cpu.shares"
local targets = require "generator.cpu.targets"

local cpu = {}

local MOST_UNROLLED_ENTRIES = 1024
local DOUBLES = { widest_bytes = 8, integers = false, recent = false }
local METHODS = { "scalar", "runs", "shuffle", "across", "native", "table" }
local PLAIN = {
  isa = "scalar", method = "table", width = 1, unroll = 1, store = "plain", prefetch = 0,
  fetch = "near", threads = 1,
}

---Whether a side's entries are whole vectors.
---@param side Side
---@param width integer
---@param is_aligned? boolean and stay aligned
---@return boolean
local function is_vectors(side, width, is_aligned)
  for j = 1, #side.indices, width do
    if methods.run_at(side.indices, j, width) < width
      or is_aligned and (side.indices[j] % width ~= 0 or side.delta % width ~= 0) then
      return false
    end
  end
  return true
end

---@param all Moves
---@param width integer
---@return boolean
local function has_run(all, width)
  for j = 1, all.length do
    if methods.run_at(all.dst.indices, j, methods.run_at(all.src.indices, j, width)) == width then
      return true
    end
  end
  return false
end

---The methods that give code of their own for a pattern, at one width on one target.
---@param all Moves
---@param target Target
---@param width integer
---@return table<string, boolean>
local function methods_at(all, target, width)
  if all.length > MOST_UNROLLED_ENTRIES and not loops.repeats(all) then
    return { table = width == 1 }
  elseif width == 1 or width > all.length then
    return { scalar = width == 1, table = width == 1 }
  end
  local gathers, scatters = not is_vectors(all.src, width), not is_vectors(all.dst, width)
  return {
    runs = has_run(all, width),
    shuffle = gathers or scatters,
    native = gathers and target.gather ~= nil or scatters and target.scatter ~= nil,
    across = (all.src.is_dense or all.src.delta == 1) and (all.dst.is_dense or all.dst.delta == 1)
      and all.length <= loops.SHORT_ENTRIES,
  }
end

---@param all Moves
---@param target Target
---@param method string
---@param width integer
---@return boolean
local function can_stream(all, target, method, width)
  return methods.stream_of(target, width) ~= nil and is_vectors(all.dst, width, true)
    and (method ~= "runs" or is_vectors(all.src, width))
end

---Every valid choice of isa, method and width, the widest last.
---@param all Moves
---@param device Device
---@return {isa: string, method: string, width: integer, streams: boolean}[]
local function forms_of(all, device)
  local forms = {}
  for _, isa in ipairs(device.isas) do
    local target, width = targets[isa], 1
    while 8 * width <= target.widths(DOUBLES)[1] do
      local is_valid = methods_at(all, target, width)
      for _, method in ipairs(METHODS) do
        local streams = is_valid[method] and can_stream(all, target, method, width)
        local form = { isa = isa, method = method, width = width, streams = streams }
        forms[#forms + 1] = is_valid[method] and form or nil
      end
      width = 2 * width
    end
  end
  return forms
end

---The methods in the order of their promise.
---@param all Moves
---@param widest table<string, {width: integer}> by method
---@return string[]
local function ranking_of(all, widest)
  local width = widest.runs and widest.runs.width
  if width and is_vectors(all.src, width) and is_vectors(all.dst, width) then
    return { "runs", "across", "scalar", "shuffle", "native", "table" }
  end
  local sparse = all.src.is_dense and all.dst or all.src
  local shuffles = sparse.reach <= 4 * all.length or all.dst.is_dense
  return {
    "across", shuffles and "shuffle" or "scalar", "runs", shuffles and "scalar" or "shuffle",
    "native", "table",
  }
end

---@class PatternFacts
---@field isa string the widest
---@field threads integer
---@field is_large boolean no cache holds the buffers
---@field streams boolean non-temporal stores may gain
---@field prefetches boolean

---@param all Moves
---@param forms table[]
---@param facts PatternFacts
---@return Config[]
local function hints_of(all, forms, facts)
  local widest, bases, hints = {}, {}, {}
  for _, form in ipairs(forms) do
    widest[form.method] = form.isa == facts.isa and form or widest[form.method]
  end
  for _, method in ipairs(ranking_of(all, widest)) do
    local form = widest[method]
    local store = form and form.streams and facts.streams and form.width > 1 and "nt" or "plain"
    bases[#bases + 1] = form and {
      isa = facts.isa, method = method, width = form.width, threads = facts.threads, store = store,
      unroll = all.length <= 16 and method ~= "across" and method ~= "table" and 2 or 1,
      prefetch = facts.prefetches and facts.is_large and store == "plain" and 128 or 0,
      fetch = "near",
    }
  end
  local function add(base, changes)
    hints[#hints + 1] = base and family.hints(base, { changes })[1]
  end
  add(bases[1], {})
  if facts.is_large then
    local scalar = { method = "scalar", width = 1, unroll = 1, store = "nt", prefetch = 0 }
    add(facts.streams and bases[1] or nil, scalar)
    add(bases[1], { fetch = "once", prefetch = 128, store = "plain" })
    add(bases[1], { fetch = "page", prefetch = 128, store = "plain", unroll = 1 })
    add(bases[1], { prefetch = 0 })
    add(bases[1], { fetch = "far", prefetch = 32, store = "plain" })
  end
  add(bases[2], {})
  add(bases[1], { prefetch = 32 })
  add(bases[1], { prefetch = facts.is_large and 0 or 128, store = "plain" })
  add(bases[1], { threads = 1 })
  add(bases[2], { prefetch = 32 })
  for position = 3, #bases do
    add(bases[position], {})
  end
  add(bases[1], { unroll = 1 })
  add(bases[1], { width = bases[1].width // 2 })
  add(widest.shuffle and bases[1], { method = "shuffle", width = 2, store = "plain" })
  return hints
end

---@param all Moves
---@param callable Callable
---@param device Device
---@return table part of a Plan
function cpu.lower(all, callable, device)
  local space, forms, isa = Space.new(), forms_of(all, device), device.isas[#device.isas]
  local footprint_bytes, cache_bytes = moves.footprint_bytes(all), device.caches[#device.caches]
    or 0
  local is_large = footprint_bytes > cache_bytes
  local valid, streaming = {}, { 'store == "plain"' }
  for _, form in ipairs(forms) do
    local rule =
      ("isa == %q and method == %q and width == %d"):format(form.isa, form.method, form.width)
    table.insert(valid, rule)
    streaming[#streaming + 1] = form.streams and rule or nil
  end
  local streams = 8 * moves.extent(all.dst, all.count, all.wrap) > cache_bytes
    and not moves.collide(all, all.count)
  space:add("isa", device.isas, { isa }, "the instruction set")
  space:add("method", METHODS, nil, "how the pattern's moves are done")
  space:add("width", { 1, 2, 4, 8 }, nil, "elements in a vector")
  space:require("%s", table.concat(valid, " or "))
  space:add("unroll", { 1, 2, 4, 8 }, nil, "iterations in a turn of the main loop")
  space:require('unroll == 1 or unroll * %d <= %d and method ~= "across" and method ~= "table"',
    all.length, loops.SHORT_ENTRIES)
  space:add("store", { "plain", "nt" }, not streams and { "plain" }, "nt bypasses caches")
  space:require("%s", table.concat(streaming, " or "))
  space:add("prefetch", { 0, 8, 32, 128 }, nil, "lines ahead that the sparse side is prefetched")
  space:add("fetch", { "near", "far", "once", "page" }, not is_large and { "near" },
    "into the nearest cache, a farther one, or for one use; page fetches one line a turn")
  space:require('prefetch > 0 or fetch == "near"')
  local prefetches = all.length <= loops.SHORT_ENTRIES and all.src.delta > 0 and all.dst.delta > 0
  if not prefetches then
    space:require("prefetch == 0")
  elseif all.src.is_dense then
    space:require('prefetch == 0 or store == "plain"')
  end
  local threads = space:add_threads(device, 16 * all.length * all.count)
  local hints = hints_of(all, forms, {
    isa = isa, threads = all.dst.delta == 0 and 1 or threads, streams = streams,
    is_large = is_large, prefetches = prefetches,
  })

  ---@return CpuArtifact
  local function artifact(config)
    local own = config.baseline and PLAIN or config
    local made = shares.artifact(callable, own, loops.share(all, callable, own))
    made.config = config
    return made
  end
  local lowered = family.lowered(space, hints, "loop over a table of indices", function(config)
    return lowering.variant(artifact(config))
  end, artifact) --[[@as Plan]]
  -- Memory's pace drifts by more than these differ, so only a paired race can tell them apart.
  lowered.contrasts = is_large and { "store", "prefetch", "fetch" } or nil
  return lowered
end

return cpu
