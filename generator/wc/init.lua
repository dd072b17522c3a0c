-- Copies between ordinary and write-combined memory: their spaces and plans. memcpy is no candidate
-- here, since it makes misaligned and overlapping accesses and ends in no fence.
local Space = require "generator.space"
local family = require "generator.family"
local moves = require "generator.wc.moves"
local source = require "generator.wc.source"
local workload = require "generator.wc.workload"

local wc = {}

---@class MappedCopy: Callable
---@field mapped "dst"|"src" the argument in write-combined memory

local SIZES = {
  1, 4, 16, 64, 256, 1 << 10, 4 << 10, 16 << 10, 64 << 10, 256 << 10, 1 << 20, 4 << 20, 16 << 20,
}
local UNROLLS, DEFAULT_UNROLL = { 1, 2, 4, 8, 16, 32 }, 4

---The instruction sets and accesses that a device has, with the rules between them.
---@param space Space
---@param device Device
---@param access "store"|"load"
---@return Config[] pairs those that are worth trying
local function add_accesses(space, device, access)
  local isas, kinds, is_listed, allowed = {}, {}, {}, {}
  for _, isa in ipairs(device.isas) do
    local own = moves.kinds(isa, access, device)
    for _, kind in ipairs(own) do
      kinds[#kinds + 1] = not is_listed[kind] and kind or nil
      is_listed[kind] = true
      allowed[#allowed + 1] = { isa = isa, [access] = kind }
    end
    isas[#isas + 1] = own[1] and isa or nil
  end
  -- A tie goes to the first value, and streaming loses least on a real mapping.
  table.sort(kinds, function(one, other) return moves.RANK[one] < moves.RANK[other] end)
  space:add(access, kinds, nil, ("how the write-combined side is %s")
    :format(access == "store" and "written" or "read"))
  space:add("isa", isas, nil, "the instruction set")
  local terms = {}
  for position, pair in ipairs(allowed) do
    terms[position] = ("isa == '%s' and %s == '%s'"):format(pair.isa, access, pair[access])
  end
  space:require("%s", table.concat(terms, " or "))
  return allowed
end

---What gdrcopy would use: MOVDIR64B, else streaming at the widest width short of AVX-512.
---@param allowed Config[]
---@param access "store"|"load"
---@return Config
local function usual_choice(allowed, access)
  local chosen = allowed[1]
  for _, pair in ipairs(allowed) do
    local is_better = moves.RANK[pair[access]] <= moves.RANK[chosen[access]]
    if pair[access] == "direct" or is_better and pair.isa ~= "avx512" then
      chosen = chosen[access] ~= "direct" and pair or chosen
    end
  end
  return { isa = chosen.isa, [access] = chosen[access], unroll = DEFAULT_UNROLL }
end

---@param copy MappedCopy
---@param problem Problem
---@param device Device
---@return Plan
local function plan_of(copy, problem, device)
  local bytes, access = problem.bytes --[[@as integer]], copy.mapped == "dst" and "store" or "load"
  local cases, space = workload.cases(copy, problem), Space.new()
  local allowed = add_accesses(space, device, access)
  local unrolls, hints = {}, {}
  for _, unroll in ipairs(UNROLLS) do
    unrolls[#unrolls + 1] = (unroll <= DEFAULT_UNROLL or unroll * 16 <= bytes) and unroll or nil
  end
  space:add("unroll", UNROLLS, unrolls, "vectors that are all loaded before any is stored")
  space:require("unroll <= 8 or isa ~= 'scalar'")
  space:require("unroll <= 16 or isa == 'avx512' or isa == 'neon'")
  space:require("unroll >= 2 or isa ~= 'neon' or %s == 'plain'", access)
  for position, pair in ipairs(allowed) do
    hints[#allowed + 1 - position] = { isa = pair.isa, [access] = pair[access], unroll = 4 }
  end

  local default, interface = usual_choice(allowed, access), family.interface(copy, "cpu")
  local plainest = { isa = "scalar", [access] = "plain", unroll = 1 }
  interface.portable = source.artifact(copy, plainest) --[[@as Artifact]]
  return {
    schedule = space.schedule,
    where = space.where,
    default = default,
    hints = hints,
    contrasts = { access },
    bytes_read = bytes,
    bytes_written = bytes,
    bytes_index = 0,
    flops = 0,
    baseline = { name = "the instructions that gdrcopy picks", config = default },
    checked_against = "reference: a copy byte by byte",
    notes = { memory = workload.MEMORY },
    definition = { interface = interface },
    workload = function() return workload.of(copy, cases) end,
    variant = function(config)
      return require "generator.cpu".variant(source.artifact(copy, config))
    end,
    artifact = function(config) return source.artifact(copy, config) end,
  }
end

---@param given {name: string, summary: string, mapped: "dst"|"src"}
---@return Spec
function wc.spec(given)
  local copy = {
    name = given.name, summary = given.summary, mapped = given.mapped, sizes = { "bytes" },
    size = "bytes",
    args = {
      { name = "dst", role = "output", type = "u8" }, { name = "src", role = "input", type = "u8" },
    },
  }
  return family.spec {
    name = given.name,
    summary = given.summary,
    backends = { "cpu" },
    needs = "cuda",
    folder = "generator/wc",
    parameters = {
      { name = "bytes", default = 128 << 10, sweep = { cpu = SIZES }, help = "the size" },
      { name = "offset", help = "bytes by which both buffers miss alignment" },
      { name = "offset_dst", help = "the offset of dst alone" },
      { name = "offset_src", help = "the offset of src alone" },
    },
    plan = function(problem, device) return plan_of(copy, problem, device) end,
  }
end

return wc
