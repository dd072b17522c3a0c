-- How each instruction set reaches write-combined memory. These accesses are all assembly, since a
-- compiler may split, merge or repeat those that it is left to choose.
local collections = require "generator.collections"
local targets = require "generator.cpu.targets"

local moves = {}

---The order of the values of `load` and `store`.
moves.RANK = { stream = 1, nt = 2, pair = 3, plain = 4, direct = 5 }

---@class MappedSet
---@field bytes integer the widest access
---@field prefix? string x86: of every mnemonic
---@field store string[] values of `store` that give code which no narrower set gives
---@field load string[] the same for `load`

---@type table<string, MappedSet>
moves.SETS = {
  scalar = { bytes = 8, store = { "plain" }, load = { "plain" } },
  sse2 = { bytes = 16, prefix = "", store = { "nt", "plain", "direct" }, load = { "plain" } },
  ["sse4.1"] = { bytes = 16, prefix = "", store = {}, load = { "stream" } },
  avx = { bytes = 32, prefix = "v", store = { "nt", "plain" }, load = { "plain" } },
  avx2 = { bytes = 32, prefix = "v", store = {}, load = { "stream" } },
  avx512 = { bytes = 64, prefix = "v", store = { "nt", "plain" }, load = { "stream", "plain" } },
  neon = { bytes = 16, store = { "nt", "pair", "plain" }, load = { "nt", "pair", "plain" } },
}

-- The aligned forms, which fault where a mapping might silently misbehave. MOVDIR64B moves only
-- whole lines, so pieces of one are streamed.
local X86 = { plain = "movaps", nt = "movntps", stream = "movntdqa", direct = "movntps" }
local NEON = { load = "ldr %q0, %1", store = "str %q1, %0" }

---"full" orders all earlier accesses before later ones, and "acquire" earlier loads before later
---plain ones; the others end a copy of that kind.
moves.FENCES = {
  x86_64 = { store = "sfence", load = "sfence", full = "mfence", acquire = "lfence" },
  aarch64 = { store = "dmb st", load = "dmb sy", full = "dmb sy", acquire = "dmb ld" },
}

---@param isa string
---@param access "store"|"load"
---@param device Device
---@return string[]
function moves.kinds(isa, access, device)
  local has_direct, kinds = collections.holds(device.features or {}, "movdir64b"), {}
  for _, kind in ipairs(moves.SETS[isa][access]) do
    kinds[#kinds + 1] = (kind ~= "direct" or has_direct) and kind or nil
  end
  return kinds
end

---A vector access to the write-combined side.
---@param isa string
---@param access "store"|"load"
---@param kind string
---@param count integer of adjacent vectors that are to be moved
---@return Move
function moves.mapped(isa, access, kind, count)
  local prefix = moves.SETS[isa].prefix
  if prefix then
    return { text = prefix .. X86[kind] .. " %1, %0", memory = "m", vectors = 1 }
  end
  local paired = count % 2 == 0 and targets[isa][access .. "s"][kind]
  return paired or { text = NEON[access], memory = "Q", vectors = 1 }
end

return moves
