local checker = require "tests.generator.families.checker"
local emulator = require "tests.support.emulator"
local samples = require "tests.generator.gpu.samples"
local system = require "tests.support.system"
local trial = require "tests.generator.support.trial"

local SEED = tonumber(os.getenv "HONE_TEST_SEED") or 1
local SHAPES = 40

describe("transpose", function()
  before_each(function() math.randomseed(SEED) end)

  for _, run in ipairs {
    { "gcc", "f32" }, { "gcc", "f64" }, { "clang", "f16" }, { "clang", "u8" }, { "neon", "f32" },
    { "neon", "u8" }, { "hip", "f16" },
  } do
    local build, problem = checker.BUILDS[run[1]], { type = run[2] }
    it(("exports %s code that is right at random shapes, for %s"):format(run[2], run[1]), function()
      local plan = checker.plan("transpose", build.target, problem)
      local configs = { trial.sample(plan, {}) }
      configs[2] = run[1] ~= "hip"
        and trial.sample(plan, { store = "nt", isa = plan.default.isa, width = plan.default.width })
        or nil
      local text, names = checker.subjects(plan, configs)
      assert.equal(SHAPES * #names, checker.run("transpose", build, problem, text, names))
    end)
  end

  for type, side in pairs { f32 = 32, f64 = 16 } do
    it(("is right in small %s tiles, where most are at an edge"):format(type), function()
      local build, problem, configs = checker.BUILDS.gcc, { type = type }, {}
      local plan = checker.plan("transpose", build.target, problem)
      for position, store in ipairs { "plain", "nt" } do
        configs[position] = trial.sample(plan, {
          isa = plan.default.isa, width = plan.default.width, tile_rows = side, tile_cols = side,
          order = "diagonal", store = store,
        })
      end
      local text, names = checker.subjects(plan, configs)
      assert.equal(SHAPES * #names, checker.run("transpose", build, problem, text, names))
    end)
  end

  for _, card in ipairs {
    { "cuda", "f32" }, { "cuda", "u8" }, { "hip", "f16", "gfx90a" }, { "hip", "f64", "gfx1030" },
  } do
    it(("passes verification in %s on %s"):format(card[2], card[3] or card[1]), function()
      local plan = samples.plan("transpose", card[1], { type = card[2] })
      local configs = { trial.sample(plan, { width = plan.default.width, block = 128 }) }
      configs[2] = trial.sample(plan, { shared = "swizzled", block = 128 })
      checker.tune(system.scratch(), samples.only({
        "transpose", "rows=70", "cols=45", "type=" .. card[2], "--device", card[1] .. ":0",
        "--strategy", "random", "--seed", SEED, "--max-evals", 2,
      }, plan, configs), emulator.env(card[3]))
    end)
  end

  it("tunes, answers a query, and exports one function for two shapes", function()
    local scratch = system.scratch()
    checker.tune(scratch,
      { "transpose", "rows=100", "cols=3,150", "--device", "cpu", "--max-evals", 2 })
    local found = scratch:json { "query", "transpose", "cols=150" }.results
    assert.same({ rows = 100, cols = 150, type = "f32" }, found[1].problem)
    assert.equal(60000, found[1].bytes_written)
    assert.equal(0, scratch:hone { "export", "transpose", "-o", "tuned.h" }.status)
    assert.equal(SHAPES, checker.run("transpose", checker.BUILDS.gcc, { type = "f32" },
      scratch:read "tuned.h", { "hone_transpose_f32" }))
  end)

  it("shuffles a square with one instruction a step, and streams where it says so", function()
    if not system.output { "cc", "-dumpmachine" }:find "^x86_64" then
      system.skip "needs an x86-64 compiler"
    end
    local text = system.scratch():hone {
      "emit", "transpose", "--target", "avx512", "--only", "store=nt", "--asm",
    }.stdout
    assert.matches("vmovntps%s+%%zmm", text)
    assert.matches("sfence", text)
    -- One square goes to the buffer, and one straight to dst.
    assert.equal(2 * 32, system.count(text, "vunpck[lh]ps[^\n]*zmm"))
    assert.equal(2 * 16, system.count(text, "vinsertf32x8"))
  end)

  it("refuses a shape that no memory holds, and an offset inside an element", function()
    local messages = { ["rows=4000000000G"] = "too large", ["offset=2"] = "multiple of 4" }
    for word, message in pairs(messages) do
      local result = system.scratch():hone { "tune", "transpose", word, "--device", "cpu" }
      assert.equal(2, result.status)
      assert.matches(message, result.stderr)
    end
  end)
end)
