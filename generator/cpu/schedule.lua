-- The CPU's schedule parameters for one problem: their values, the rules between them, and which
-- are worth searching at this size. docs/kernels.md says what each does.
local Graph = require "generator.trace.graph"
local Space = require "generator.space"
local collections = require "generator.collections"
local element = require "generator.element"
local memory = require "generator.cpu.memory"
local reduce = require "generator.cpu.reduce"
local targets = require "generator.cpu.targets"

local schedule = {}

schedule.PADS = { 0, 64, 128, 256, 576, 1088, 2112 }

-- Below this many bytes a buffer, heads, tails and branches are a large part of a call.
local SHORT_BYTES = 2048
-- A short distance can win by a hair inside L3, and then loses badly at sizes just past it.
local PREFETCHES_BY_LEVEL = { { 0 }, { 0, 512, 2048 }, { 0, 2048 }, { 0, 2048 } }
local MOST_NODES_A_FETCH = 8
local RECENT_OPS = { fma = true, mad = true }

---What is known of a job before any configuration is chosen.
---@class Situation
---@field kernel Kernel
---@field device Device
---@field isas string[]
---@field demands Demands
---@field widths table<string, integer[]> by target, in elements, the full width first
---@field count integer the size
---@field is_short boolean
---@field is_mixed boolean the timed calls vary in length
---@field is_aligned boolean the problem gives no offset
---@field level integer the nearest cache that holds the buffers; 4 for none
---@field footprint_bytes integer

---@param kernel Kernel
---@return Demands
local function demands_of(kernel)
  local demands = { widest_bytes = 1, integers = false, recent = false }
  local function note(type, is_computed)
    demands.widest_bytes = math.max(demands.widest_bytes, element.bytes(type))
    demands.integers = demands.integers or is_computed and not element.is_float(type)
  end
  local is_paired = {}
  for _, reduction in ipairs(kernel.reductions) do
    local narrow = reduce.narrow_term(kernel, reduction)
    is_paired[reduction.value] = narrow ~= nil
    note(kernel.nodes[narrow or reduction.value].type, true)
    demands.recent = demands.recent or kernel.nodes[reduction.value].op == "mul"
  end
  for id, node in ipairs(kernel.nodes) do
    for _, input in ipairs(node.uniform and {} or Graph.inputs(node)) do
      note(kernel.nodes[input].type, false)
    end
    if not node.uniform and not is_paired[id] then
      note(node.type, node.op ~= "load")
      demands.recent = demands.recent or RECENT_OPS[node.op] or node.type == "f16"
        or node.index ~= nil
      demands.halves = demands.halves or node.op == "convert"
        and (node.type == "f16" or kernel.nodes[node.operands[1]].type == "f16")
    end
  end
  for _, store in ipairs(kernel.stores) do
    note(kernel.nodes[store.value].type, false)
  end
  return demands
end

---@param job Job
---@return Situation
function schedule.situation(job)
  local demands, device = demands_of(job.kernel), job.device
  -- Updates may meet in an element, so they keep their order: one lane, and one thread.
  if job.kernel.updated then
    device = setmetatable({ isas = { "scalar" }, threads = 1 }, { __index = device })
  end
  local situation = {
    kernel = job.kernel, device = device, isas = device.isas or { "scalar" }, demands = demands,
    widths = {}, footprint_bytes = job.footprint_bytes, level = 4, is_aligned = true,
    is_short = job.count < SHORT_BYTES // demands.widest_bytes, is_mixed = job.problem.mix ~= nil,
    count = job.count,
  }
  for _, isa in ipairs(situation.isas) do
    situation.widths[isa] = {}
    for position, bytes in ipairs(targets[isa].widths(demands)) do
      situation.widths[isa][position] = bytes // demands.widest_bytes
    end
  end
  for level = math.min(3, #device.caches), 1, -1 do
    situation.level = job.footprint_bytes < device.caches[level] and level or situation.level
  end
  for name, value in pairs(job.problem) do
    situation.is_aligned = situation.is_aligned and (value == 0 or not name:find("^offset"))
  end
  return situation
end

---A condition that holds for the pairs of isa and width that pass a test.
---@param situation Situation
---@param test fun(target: Target, width: integer): any
---@return string? nil if none does
local function vectors_where(situation, test)
  local terms = {}
  for _, isa in ipairs(situation.isas) do
    for _, width in ipairs(situation.widths[isa]) do
      terms[#terms + 1] = test(targets[isa], width)
        and ("isa == %q and width == %d"):format(isa, width) or nil
    end
  end
  return #terms > 0 and "(" .. table.concat(terms, " or ") .. ")" or nil
end

---@param space Space
---@param situation Situation
local function add_vectors(space, situation)
  local isas, is_repeated, widths, is_listed = situation.isas, {}, {}, {}
  for _, isa in ipairs(isas) do
    local repeats = targets[isa].repeats
    -- Of two targets that give the same code, the search keeps the device's widest, or the older.
    local older = repeats and repeats(situation.demands)
    is_repeated[older and (isa == isas[#isas] and older or isa) or ""] = true
    for _, width in ipairs(situation.widths[isa]) do
      widths[#widths + 1] = not is_listed[width] and width or nil
      is_listed[width] = true
    end
  end
  table.sort(widths)
  -- Converting f16 lane by lane cannot beat an instruction, and takes seconds to compile.
  local function converts_halves(isa)
    local instructions = targets[isa].instructions
    return situation.demands.halves and instructions["convert f16 f32 " .. situation.widths[isa][1]]
  end
  local searched = {}
  for _, isa in ipairs(isas) do
    local is_outclassed = converts_halves(isas[#isas]) and not converts_halves(isa)
    searched[#searched + 1] = not is_repeated[isa] and not is_outclassed and isa or nil
  end
  -- Past L2, narrower vectors keep fewer misses in flight, and win only through the noise there.
  local widest, is_streaming = isas[#isas], situation.level > 2
  for _, access in ipairs(memory.accesses(situation.kernel)) do
    is_streaming = is_streaming and memory.is_contiguous(access)
  end
  local isa = space:add("isa", isas, is_streaming and { widest } or searched, "the instruction set")
  local width = space:add("width", widths, is_streaming and { situation.widths[widest][1] },
    "elements in a vector")
  isa.follows, width.follows = "width", "isa"
  space:require("%s", vectors_where(situation, function() return true end))
  -- A loop of one small step runs as fast as its instructions are fetched. It can win on a free
  -- core, and then halves its speed whenever the sibling hyperthread is busy.
  local is_fetch_bound = #situation.kernel.nodes <= MOST_NODES_A_FETCH
  local unrolls = { 1, 2, 4, 8, 16 }
  local longest = (situation.is_short or situation.level > 1) and #unrolls - 1 or #unrolls
  space:add("unroll", unrolls, { table.unpack(unrolls, is_fetch_bound and 2 or 1, longest) },
    "vectors in a turn of the main loop")
  if #situation.kernel.reductions > 0 then
    space:add("accumulators", { 1, 2, 4, 8, 16 }, nil, "running vectors for each reduction")
    space:require("accumulators <= unroll")
  end
end

---Adds `load` or `store`, with the moves that the device's targets have for this kernel.
---@param space Space
---@param situation Situation
---@param kind "load"|"store"
local function add_moves(space, situation, kind)
  local kernel, widest = situation.kernel, targets[situation.isas[#situation.isas]]
  local leader, values, searched = memory.leader(kernel, kind), { "plain" }, { "plain" }
  for _, name in ipairs(leader and { "pair", "nt" } or {}) do
    ---@cast leader -nil
    local move = widest[kind .. "s"][name]
    local able = vectors_where(situation, function(target, width)
      return target[kind .. "s"][name] and memory.fills_register(kernel, leader, width)
    end)
    if able then
      table.insert(values, name)
      searched[#searched + 1] = (name ~= "nt" or situation.level > 2) and name or nil
      space:require("%s ~= %q or %s and unroll // streams >= %d%s", kind, name, able, move.vectors,
        move.aligned and (" and peel == %q"):format(kind) or "")
    end
  end
  if kind == "store" and kernel.idiom and widest.strings then
    table.insert(values, "rep")
    table.insert(searched, "rep")
  end
  if #values > 1 or kind == "store" and #kernel.stores > 0 then
    space:add(kind, values, searched, ("how the main loop %ss: nt bypasses caches"):format(kind))
  end
end

---@param space Space
---@param situation Situation
local function add_edges(space, situation)
  local kernel, is_short = situation.kernel, situation.is_short
  -- A problem with no offset cannot show what peeling gains, but callers' pointers will.
  local peels = {}
  for _, kind in ipairs { "store", "load" } do
    peels[#peels + 1] = memory.leader(kernel, kind) and kind or nil
  end
  table.insert(peels, "none")
  local searched = { peels[1], is_short and peels[2] and "none" or nil }
  space:add("peel", peels, situation.is_aligned and searched,
    "the access that a first partial vector brings into alignment")

  local maskable = vectors_where(situation, function(target, width)
    local accesses = memory.accesses(kernel)
    local is_able = target.masked ~= nil and #accesses > 0
    for _, access in ipairs(accesses) do
      is_able = is_able and memory.fills_register(kernel, access, width)
    end
    return is_able
  end)
  local laps = #kernel.reductions == 0 and #kernel.nodes <= MOST_NODES_A_FETCH
  local tails = { "overlap" }
  tails[#tails + 1] = maskable and "masked" or nil
  tails[#tails + 1] = laps and "turn" or nil
  tails[#tails + 1] = "scalar"
  -- A scalar tail wins where there is little to do, and is slow at the sizes in between.
  local is_in_l1 = situation.level == 1
  local is_tried = { overlap = true, masked = is_in_l1, turn = is_in_l1 and is_short }
  space:add("tail", tails, collections.filter(tails, function(tail) return is_tried[tail] end),
    "how the elements outside whole vectors are done")
  if maskable then
    space:require('tail ~= "masked" or %s', maskable)
  end
  if laps then
    space:require('tail ~= "turn" or unroll <= 2 and ladder + prefetch == 0 and streams == 1')
  end
  -- With one lane there are no edges, so one setting stands for all.
  space:require('width > 1 or peel == %q and tail == "overlap"', peels[1])
  if #kernel.reductions == 0 then
    -- A long ladder stores up to twice what is needed. That pays where lengths defeat the branch
    -- predictor; otherwise only if this length is in its longest class.
    local lanes, ladders = situation.widths[situation.isas[#situation.isas]][1], { 0 }
    for _, ladder in ipairs(is_short and { 2, 4, 8, 16 } or {}) do
      local holds = situation.count <= ladder * lanes and 2 * situation.count > ladder * lanes
      ladders[#ladders + 1] = (ladder == 2 or holds or situation.is_mixed) and ladder or nil
    end
    space:add("ladder", { 0, 2, 4, 8, 16 }, ladders,
      "lengths of up to this many vectors are done from both ends, with no loop")
    space:require('ladder == 0 or width > 1 and tail ~= "scalar" and streams == 1'
      .. " and unroll <= ladder and 4 * unroll >= ladder")
  end
  return peels[1]
end

---@param situation Situation
---@return Space
function schedule.space(situation)
  local space = Space.new()
  local kernel, level = situation.kernel, situation.level
  local widest_bytes = situation.demands.widest_bytes
  add_vectors(space, situation)
  add_moves(space, situation, "load")
  add_moves(space, situation, "store")
  local usual_peel = add_edges(space, situation)

  space:add("prefetch", { 0, 256, 512, 1024, 2048, 4096 }, PREFETCHES_BY_LEVEL[level],
    "bytes ahead that each turn prefetches")
  -- In L2 a second stream helps loads. With stores it gains a hair, and loses much just past L1.
  local streams = level == 2 and #kernel.stores == 0 and { 1, 2 } or level < 3 and { 1 }
  space:add("streams", { 1, 2, 4 }, streams, "distant parts of the range done in step")
  space:require("streams <= unroll")
  space:require("prefetch == 0 and streams == 1 or width > 1 and width * unroll // streams >= %d",
    64 // widest_bytes)
  if not (memory.leader(kernel, "load") or memory.leader(kernel, "store")) then
    space:require("prefetch == 0")
  elseif kernel.idiom == "fill" then
    space:require('prefetch == 0 or store ~= "nt"')
  end

  local gathering = vectors_where(situation, function(target, width)
    for _, node in ipairs(target.gather and kernel.nodes or {}) do
      if memory.can_gather(kernel, node, width) then
        return true
      end
    end
  end)
  if gathering then
    space:add("gather", { "scalar", "native" }, nil, "how indexed loads are done")
    space:require('gather == "scalar" or %s', gathering)
  end
  local widest = situation.isas[#situation.isas]
  if kernel.idiom and targets[widest].strings then
    space:require('store ~= "rep" or isa == %q and width == %d and unroll == 4 and peel == %q'
      .. ' and tail == "overlap" and ladder == 0 and prefetch == 0 and streams == 1',
      widest, situation.widths[widest][1], usual_peel)
  end
  space:add_threads(situation.device, situation.footprint_bytes)
  space:add("pad", schedule.PADS, { 0 }, "bytes between the arrays; tried with the winner")
  return space
end

return schedule
