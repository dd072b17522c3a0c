-- Compiles a seeded sample of every built-in's GPU variants with the real NVRTC and hipRTC, and
-- reads in the result that each is what its configuration says. $HONE_TEST_ROCM6 names a ROCm 6.
local samples = require "tests.generator.gpu.samples"
local system = require "tests.support.system"
local trial = require "tests.generator.support.trial"

local TYPES = { "f32", "f16", "f64", "u8", "i32", "i64" }
local BYTES = { f16 = 2, f32 = 4, f64 = 8, u8 = 1, i32 = 4, i64 = 8 }

local count = system.count

-- Skips the running `it` where the compiler is not installed.
local function assembly(words, card)
  local env = {}
  if card.rocm6 then
    env.ROCM_PATH = os.getenv "HONE_TEST_ROCM6" or system.skip "needs $HONE_TEST_ROCM6"
  end
  for _, word in ipairs { "--target", card.backend, "--arch", card.arch, "--asm" } do
    table.insert(words, word)
  end
  local result = system.scratch():hone(words, env)
  if result.stderr:find " is missing: " then
    system.skip(result.stderr:match "[^\n]*")
  end
  assert(result.status == 0, result.stderr)
  return result.stdout
end

local PTX_HINTS = {
  plain = "", readonly = "%.nc", nt = "%.cs", l2 = "%.cg", through = "%.wt",
}

-- The accesses of 16 bytes that carry a hint.
local function count_ptx(text, operation, hint)
  local start = operation .. "%.global" .. PTX_HINTS[hint]
  return count(text, start .. "%.v4%.%a32") + count(text, start .. "%.v2%.%a64")
end

-- The later mnemonics count bits, and the earlier ones words.
local AMD_BYTES = { dwordx2 = 8, b64 = 8, dwordx4 = 16, b128 = 16 }

local function count_amd(text, operation, hint, bytes)
  local found = 0
  for mnemonic, operands in text:gmatch("global_" .. operation .. "_(%w+)([^\n]*)") do
    local is_nt = operands:find " slc" or operands:find " nt"
    if AMD_BYTES[mnemonic] == (bytes or 16) and (hint == "nt") == (is_nt ~= nil) then
      found = found + 1
    end
  end
  return found
end

local CARDS = {
  { backend = "cuda", arch = "sm_90" },
  { backend = "hip", arch = "gfx90a" },
  { backend = "hip", arch = "gfx1030" },
  { backend = "hip", arch = "gfx942", rocm6 = true },
  { backend = "hip", arch = "gfx1100", rocm6 = true },
}

local LOADED = { copy = 1, fill = 0, scale = 1, add = 2, triad = 2, nstream = 3, dot = 2, sum = 1 }

-- `fixed` is what a sample may not vary: the width, the hint, and what would be slow to compile.
-- `least` gives the loads and stores that a configuration promises, of 16 bytes unless said.
local FAMILIES = {
  {
    name = "transpose", problem = { type = "f32" },
    fixed = function(hint)
      return { width = 4, tile_rows = 32, block = 256, load = hint, store = hint }
    end,
    least = function(config)
      local each = config.tile_rows * config.tile_cols // (config.block * config.width)
      return each, each
    end,
  },
  {
    name = "records", problem = { dim = 3, type = "f32" },
    fixed = function() return { layout = "padded16", load = "aligned", unroll = 1 } end,
    -- A vector and three columns, for a particle and for a neighbour.
    least = function() return 8, 0 end,
  },
  {
    name = "roofline", problem = { sweep = "alternating", type = "f32", iterations = 4 },
    fixed = function(hint) return { load = hint, store = hint, depth = 4 } end,
    least = function(config) return config.unroll, config.unroll end,
  },
  {
    name = "spatter", bytes = 8,
    problem = { kind = "gs", pattern_gather = "UNIFORM:16:3", pattern_scatter = "UNIFORM:16:5" },
    fixed = function(hint) return { load = hint, store = hint } end,
    least = function(config) return config.unroll, config.unroll end,
  },
}

describe("GPU assembly", function()
  for place, card in ipairs(CARDS) do
    for position, name in ipairs(samples.STREAMS) do
      it(("of %s for %s has the promised accesses"):format(name, card.arch), function()
        math.randomseed(100 * place + position)
        local in_bytes, reduces = name == "copy" or name == "fill", name == "dot" or name == "sum"
        local type = not in_bytes and TYPES[(position + place) % #TYPES + 1] or nil
        local plan = samples.plan(name, card.backend, { type = type })
        local config = trial.sample(plan, { width = 16 // BYTES[type or "u8"], bounds = "block" })
        local text = assembly(samples.only({ "emit", name, type and "type=" .. type }, plan,
          { config }), card)

        local loads, stores
        if card.backend == "cuda" then
          loads, stores = count_ptx(text, "ld", config.load), count_ptx(text, "st", config.store)
          assert.matches("%.maxntid " .. config.block, text)
          assert.equal(reduces, text:find "shfl%.sync%.down" ~= nil)
          -- Each kernel waits before its first access, unless a load could be moved ahead of that.
          for body in text:gmatch "%.entry.-\n}" do
            local wait, access = body:find "griddepcontrol%.wait", body:find "\t%a+%.global"
            assert.equal(config.load ~= "readonly", wait ~= nil and wait < access)
            assert.is_false(wait ~= nil and body:find "%.global%.nc" ~= nil)
          end
        else
          loads = count_amd(text, "load", config.load)
          stores = count_amd(text, "store", config.store)
        end
        assert.is_true(loads >= LOADED[name] * config.unroll, loads .. " wide loads")
        assert.is_true(stores >= (reduces and 0 or config.unroll), stores .. " wide stores")
      end)
    end
  end

  for place, card in ipairs { table.unpack(CARDS, 2) } do
    for position, family in ipairs(FAMILIES) do
      it(("of %s for %s has the promised accesses"):format(family.name, card.arch), function()
        math.randomseed(100 * place + position)
        local plan = samples.plan(family.name, "hip", family.problem)
        -- Each hint is met with both versions of ROCm.
        local config = trial.sample(plan, family.fixed(place % 2 == 1 and "nt" or "plain"))
        local words = { "emit", family.name }
        for name, value in pairs(family.problem) do
          table.insert(words, name .. "=" .. value)
        end
        local text = assembly(samples.only(words, plan, { config }), card)

        local loads = count_amd(text, "load", config.load, family.bytes)
        local stores = count_amd(text, "store", config.store, family.bytes)
        local least_loads, least_stores = family.least(config)
        assert.is_true(loads >= least_loads, loads .. " wide loads")
        assert.is_true(stores >= least_stores, stores .. " wide stores")
      end)
    end
  end

  it("has no wide access at width 1", function()
    local text = assembly({ "emit", "triad", "--only", "width=1", "--only", "unroll=4" }, CARDS[1])
    assert.is_nil(text:find "%.global[%.%a]*%.v%d")
    assert.is_true(count(text, "ld%.global%.f32") >= 8)
  end)

  it("keeps shifted loads in registers", function()
    assert.is_nil(assembly({ "emit", "copy" }, CARDS[1]):find "%.local")
    assert.is_nil(assembly({ "emit", "copy" }, CARDS[2]):find "buffer_store")
  end)
end)
