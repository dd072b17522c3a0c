local checker = require "tests.generator.families.checker"
local emulator = require "tests.support.emulator"
local header = require "generator.header.layout"
local system = require "tests.support.system"
local trial = require "tests.generator.support.trial"

local SEED = tonumber(os.getenv "HONE_TEST_SEED") or 1
local ROUNDS = 8

-- The hints hold every combination of layout, padding and load.
local function every_kind(plan)
  local configs = {}
  for _, hint in ipairs(plan.hints) do
    for _, arithmetic in ipairs { hint.arithmetic or false, hint.arithmetic and "scalar" } do
      local kind = { layout = hint.layout, padding = hint.padding, load = hint.load }
      kind.arithmetic = arithmetic or nil
      configs[#configs + 1] =
        (arithmetic ~= "scalar" or hint.load ~= "scalar") and trial.sample(plan, kind) or nil
    end
  end
  return configs
end

describe("records", function()
  before_each(function() math.randomseed(SEED) end)

  for _, run in ipairs {
    { "gcc", 3, "f32" }, { "clang", 2, "f64" }, { "neon", 2, "f32" }, { "hip", 3, "f32" },
  } do
    local build, problem = checker.BUILDS[run[1]], { dim = run[2], type = run[3] }
    it(("exports every layout of dim=%d, for %s"):format(run[2], run[1]), function()
      local plan = checker.plan("records", build.target, problem)
      local text, names = checker.subjects(plan, every_kind(plan))
      assert.is_true(#names >= 9)
      assert.equal(ROUNDS * #names, checker.run("records", build, problem, text, names))
    end)
  end

  for _, card in ipairs {
    { "cuda", "dim=3" }, { "hip", "dim=2", "gfx90a" }, { "hip", "type=f64", "gfx1030" },
  } do
    it(("passes verification with %s on %s"):format(card[2], card[3] or card[1]), function()
      checker.tune(system.scratch(), {
        "records", "n=90", card[2], "--device", card[1] .. ":0", "--only", "block=64",
        "--strategy", "random", "--seed", SEED, "--max-evals", 3,
      }, emulator.env(card[3]))
    end)
  end

  it("says which layout to adopt and what it costs, and exports that one", function()
    local scratch = system.scratch()
    local advice = checker.tune(scratch, {
      "records", "n=1000", "--device", "cpu", "--threads", 1, "--only", "layout=packed,padded16",
      "--only", "load=scalar,vector", "--only", "prefetch=0", "--strategy", "exhaustive",
    }).advice
    local bytes = {}
    for _, kind in ipairs(advice.layouts) do
      bytes[("%s %d %s"):format(kind.layout, kind.padding, kind.load)] = kind.bytes
    end
    -- Each of the three slices, or else the whole, has two spare elements and is rounded up.
    local tight, packed, padded = 4 * 21008, 4 * (3008 + 2 * 9008), 4 * (4016 + 2 * 16016)
    assert.same({
      ["packed 0 scalar"] = tight, ["packed 0 vector"] = tight, ["packed 64 scalar"] = packed,
      ["packed 64 vector"] = packed, ["padded16 64 scalar"] = padded,
      ["padded16 64 vector"] = padded,
    }, bytes)
    assert.equal(advice.bytes - tight, advice.extra_bytes)
    assert.matches("adopt layout " .. advice.layout, scratch:hone { "query", "records" }.stdout)

    assert.equal(0, scratch:hone { "export", "records", "-o", "tuned.h" }.status)
    local text = scratch:read "tuned.h"
    assert.matches(("#define HONE_RECORDS_F32_LAYOUT_%s 1"):format(advice.layout:upper()), text)
    assert.equal(ROUNDS, checker.run("records", checker.BUILDS.gcc, { dim = 3, type = "f32" }, text,
      { "hone_records_f32" }))
  end)

  it("tunes and offers arrays with no gap between them", function()
    local scratch = system.scratch()
    checker.tune(scratch, {
      "records", "n=1001", "dim=2", "--device", "cuda:0", "--only", "padding=0", "--only",
      "block=64", "--max-evals", 2,
    }, emulator.env())
    local plan = checker.plan("records", "avx2", { dim = 2 })
    local offer = plan.definition.interface.layouts["packed padding=0"]
    assert.equal(0, offer.constants.padding_bytes)
    assert.matches("f_slice = state + 2 * n + 4 * n;", offer.extras, 1, true)
  end)

  it("allows aligned loads only after padding, since n may be odd", function()
    local function space(padding)
      return system.scratch():hone {
        "space", "records", "dim=2", "--target", "cuda", "--only", "load=aligned", "--only",
        "padding=" .. padding,
      }.stdout
    end
    assert.matches("packed", space(64))
    assert.not_matches("packed", space(0))
  end)

  local function finalist(layout, load, threads, time_s, padding)
    local config = { layout = layout, load = load, padding = padding }
    return { config = config, threads = threads, time_s = time_s }
  end

  it("keeps the padding, in advice and header, unless dropping it gains 2%", function()
    local plan = checker.plan("records", "avx2", { n = 1000 })
    for padded_s, expected in pairs {
      [1.01] = { 64, "padded to 64 bytes, 0.99x over unpadded; 82.1 KiB, 64 bytes more" },
      [1.1] = { 0, "arrays unpadded, 1.10x over padded; 82.1 KiB, no extra memory" },
    } do
      local result = { problem = {}, bytes_read = 1, finalists = {
        finalist("packed", "vector", 1, 1, 0), finalist("packed", "vector", 1, padded_s, 64),
      } }
      result.advice = plan.advise(result.finalists)
      assert.matches(expected[2], result.advice.text, 1, true)
      local chosen, kept = header(plan.definition.interface, { result }, {})
      assert.equal(expected[1], chosen.constants.padding_bytes)
      assert.same({ expected[1] }, { kept[1].finalists[1].config.padding, kept[1].finalists[2] })
    end
  end)

  it("keeps the packed layout, in advice and header, unless another gains 2%", function()
    local plan = checker.plan("records", "avx2", {})
    local finalists = { finalist("merged", "vector", 1, 1), finalist("packed", "vector", 1, 1.01) }
    local result = { problem = {}, bytes_read = 1, finalists = finalists }
    result.advice = plan.advise(finalists)
    assert.matches("adopt layout packed", result.advice.text)
    assert.equal(1, header(plan.definition.interface, { result }, {}).constants.layout_packed)
  end)

  it("gives a gain from padding only for the same loads", function()
    local function advice(load)
      return checker.plan("records", "cuda", { dim = 2 }).advise {
        finalist("packed", load, 1, 1, 64), finalist("packed", "scalar", 1, 2, 0),
      }
    end
    assert.equal(2, advice "scalar".gain_from_padding)
    assert.is_nil(advice "aligned".gain_from_padding)
    assert.matches("64 bytes, which aligned loads need;", advice "aligned".text)
  end)

  it("warns if a header cannot have the advised layout", function()
    local warnings, result = {}, {
      problem = {}, bytes_read = 1, advice = { layout = "packed" },
      finalists = { finalist("planes", "scalar", 1, 1, 0) },
    }
    header(checker.plan("records", "avx2", {}).definition.interface, { result }, warnings)
    assert.matches("the layout is planes padding=0", warnings[1])
  end)

  it("measures a gain against the same number of threads", function()
    local advice = checker.plan("records", "avx2", { n = 1 << 20 }).advise {
      finalist("padded12", "aligned", 8, 1), finalist("packed", "vector", 8, 1.5),
      finalist("packed", "scalar", 1, 2), finalist("packed", "scalar", 4, 3),
    }
    assert.matches("3.00x over packed with scalar loads; 1.50x over the best on packed; "
      .. "arrays padded to 64 bytes; 112.0 MiB, 33% more", advice.text, 1, true)
  end)

  it("gives a function one layout, though sizes differ in their winners", function()
    local function result(n, ...)
      local finalists = {}
      for position, layout in ipairs { ... } do
        finalists[position] = { config = { layout = layout } }
      end
      return { problem = { n = n }, bytes_read = n, finalists = finalists }
    end
    local warnings, interface = {}, checker.plan("records", "avx2", {}).definition.interface
    local chosen, kept = header(interface, {
      result(1, "packed"), result(2, "packed", "merged"), result(3, "merged", "planes"),
    }, warnings)
    assert.equal(24, chosen.constants.p_stride)
    assert.same({ result(2, "merged"), result(3, "merged") }, kept)
    assert.matches("n=1 is left out", warnings[1])
    assert.matches("n=2 is not served by its winner", warnings[2])
  end)

  it("loads and computes as wide as its configuration says", function()
    if not system.output { "cc", "-dumpmachine" }:find "^x86_64" then
      system.skip "needs an x86-64 compiler"
    end
    for target, wide in pairs { avx2 = "vaddps", cuda = "ld%.global[%.nc]*%.v4" } do
      for _, load in ipairs { "scalar", "aligned" } do
        local result = system.scratch():hone {
          "emit", "records", "dim=2", "--target", target, "--only", "layout=packed",
          "--only", "load=" .. load, "--asm",
        }
        if result.stderr:find " is missing: " then
          system.skip(result.stderr:match "[^\n]*")
        end
        assert(result.status == 0, result.stderr)
        assert.equal(load == "aligned", result.stdout:find(wide) ~= nil)
      end
    end
  end)

  it("can load vectors and still compute as with scalar loads", function()
    if system.this_cpu().arch ~= "x86_64" then
      system.skip "needs an x86-64 compiler"
    end
    local result = system.scratch():hone {
      "emit", "records", "dim=2", "type=f64", "--target", "avx2", "--only", "layout=packed",
      "--only", "load=vector", "--only", "arithmetic=scalar", "--asm",
    }
    local loop = assert(result.stdout:match "_share[%w.]*:(.-)%.size", result.stderr)
    assert.matches("vmovupd%s+%([^\n]*%%ymm", loop)
    assert.not_matches("v[%w]*add%d*pd", loop)
  end)

  it("refuses problems past its limits", function()
    for word, message in pairs { ["n=2G"] = "below 2G", ["neighbours=2K"] = "at most 1024" } do
      local result = system.scratch():hone { "tune", "records", word, "--device", "cpu" }
      assert.equal(2, result.status)
      assert.matches(message, result.stderr)
    end
  end)
end)
