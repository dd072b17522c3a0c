local records = require "tests.support.records"
local system = require "tests.support.system"

describe("hone query", function()
  local scratch, tuned
  setup(function()
    scratch = system.scratch()
    tuned = scratch:json({ "tune", records.small_kernel(scratch), "n=1K,16K" }).results
  end)

  it("gives what tune gave", function()
    local results = scratch:json({ "query" }).results
    assert.equal(2, #results)
    for position, result in ipairs(results) do
      for _, key in ipairs { "kernel", "machine", "problem", "best", "baseline", "bytes_read" } do
        assert.same(tuned[position][key], result[key], key)
      end
      assert.is_nil(result.variants)
      assert.is_nil(result.stale)
    end
  end)

  it("lists every variant and why some failed", function()
    local variants = scratch:json({ "query", "twice", "n=1K", "--all" }).results[1].variants
    assert.equal(6, #variants)
    for _, variant in ipairs(variants) do
      assert.is_true(variant.cached)
      assert.equal(variant.config.STEP == 3 and "wrong" or "ok", variant.status)
      assert.equal(variant.config.STEP == 3, variant.message ~= nil)
    end
    local _, lines = scratch:hone({ "query", "twice", "--all", "--csv" }).stdout:gsub("\n", "")
    assert.equal(13, lines)
    assert.matches("of 12 tried: 4 wrong", scratch:hone({ "query", "twice" }).stdout)
  end)

  it("takes lists and ranges, and marks the nearest size", function()
    assert.equal(2, #scratch:json({ "query", "twice", "n=64..1M", "--exact" }).results)
    local results = scratch:json({ "query", "twice", "n=5000" }).results
    assert.equal(1, #results)
    assert.equal(16384, results[1].problem.n)
    assert.same({ n = 5000 }, results[1].nearest_to)
    assert.matches("nearest to n=5000", scratch:hone({ "query", "twice", "n=5000" }).stdout)
  end)

  it("says what it holds when nothing matches", function()
    for _, case in ipairs {
      { { "twise" }, 1, "did you mean 'twice'" },
      { { "twice", "n=5000", "--exact" }, 1, "it holds n=1K, n=16K" },
      { { "twice", "--machine", "elsewhere" }, 1, tuned[1].machine },
      { { "copy" }, 1, "run `hone tune` first" },
      { { "triad", "n=-1" }, 2, "-1" },
      { { "twice", "--all", "--robust" }, 2, "choose one" },
    } do
      local result = scratch:hone { "query", table.unpack(case[1]) }
      assert.equal(case[2], result.status, result.stderr)
      assert.matches(case[3], result.stderr, 1, true)
    end
    assert.equal(1, scratch:hone({ "query", "--db", "absent/hone.db" }).status)
    assert.is_false(system.exists(scratch:path "absent"))
  end)

  it("weighs parameters and finds one configuration for all sizes", function()
    assert.equal(5, #scratch:json({ "query", "twice", "n=1K", "--effects" }).effects)
    local robust = scratch:json({ "query", "twice", "--robust" }).robust[1]
    assert.equal(2, robust.measured_in)
    assert.not_equal(3, robust.config.STEP)
    assert.matches("worst slowdown", scratch:hone({ "query", "twice", "--robust" }).stdout)
  end)

  it("marks what an edit made stale, and compares before with after", function()
    local edited = system.scratch()
    system.write(edited.db, system.read(scratch.db))
    local spec = records.small_kernel(edited, 2)
    assert.same({ "source" }, edited:json({ "query", spec }).results[1].stale)

    local shouted = edited:write("TWICE.LUA", system.read(spec))
    assert.same({ "source" }, edited:json({ "query", shouted }).results[1].stale)

    edited:json { "tune", spec, "n=1K" }
    local results = edited:json({ "query", "twice" }).results
    assert.is_nil(results[1].stale)
    assert.same({ "source" }, results[2].stale)
    assert.matches("stale source", edited:hone({ "query" }).stdout)
    assert.equal(3, #edited:json({ "query", "--stale" }).results)
    local change = edited:json({ "query", "--compare" }).compare[1]
    assert.equal(tuned[1].best.time_s, change.before_time_s)
    assert.equal(results[1].best.time_s, change.after_time_s)
  end)

  it("agrees with the documented views", function()
    system.need_tools "sqlite3"
    local function ask(sql)
      return scratch:run({ "sqlite3", scratch.db, sql }).stdout
    end
    local best = tuned[2].best.config
    assert.equal(("%d|%s\n"):format(best.STEP, best.WAY), ask [[
      SELECT json_extract(config, '$.STEP'), json_extract(config, '$.WAY') FROM best
      WHERE json_extract(problem, '$.n') = 16384]])
    assert.equal("4\n", ask "SELECT count(*) FROM measurements WHERE status = 'wrong'")
  end)
end)
