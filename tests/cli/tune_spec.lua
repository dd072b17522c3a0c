-- What `tune` measures, what it reuses, and what it keeps.
local lfs = require "lfs"
local emulator = require "tests.support.emulator"
local system = require "tests.support.system"

local in_place = system.case "in_place.lua"

local function count(variants, cached)
  local total = 0
  for _, variant in ipairs(variants) do
    total = total + (variant.cached == cached and 1 or 0)
  end
  return total
end

local function cache_files(scratch)
  local paths = {}
  for name in lfs.dir(scratch:path "cache/hone/code") do
    paths[#paths + 1] = #name > 2 and scratch:path("cache/hone/code/" .. name) or nil
  end
  return paths
end

-- Each call sleeps for NAP microseconds. SPARE changes nothing.
local function sleeper(scratch, naps, spares)
  scratch:write("nap.c", [[
    #include <unistd.h>
    void nap(int *y) { usleep(NAP); *y = 1; }
  ]])
  return scratch:write("nap.lua", ([[
    return hone.external {
      name = "nap", source = "nap.c", entry = "nap",
      args = { hone.output { "y", type = "i32", count = 1 } },
      tune = { NAP = { %s }, SPARE = { %s } },
    }
  ]]):format(naps, spares or "0"))
end

describe("tune", function()
  it("restores in-place buffers, and a repeat measures nothing", function()
    local scratch = system.scratch()
    local first = scratch:json { "tune", in_place }.results[1]
    assert.same({ ok = 5 }, first.counts)
    assert.equal(5, count(first.variants, false))
    assert.is_true(first.best.interval_s[1] <= first.best.time_s)
    assert.is_true(first.best.time_s <= first.best.interval_s[2])

    local stored = system.read(scratch.db)
    local again = scratch:json { "tune", in_place }
    assert.equal(5, count(again.results[1].variants, true))
    assert.same(first.best, again.results[1].best)
    assert.is_nil(again.wall.measure_s or again.wall.final_s or again.wall.compile_s)
    assert.equal(stored, system.read(scratch.db))

    for _, change in ipairs { { "--fresh" }, { "--cache", "cold" }, { "n=100" } } do
      local changed = scratch:json { "tune", in_place, table.unpack(change) }
      assert.equal(5, count(changed.results[1].variants, false))
    end
  end)

  it("accounts for all of its wall time", function()
    local wall = system.scratch():json { "tune", in_place }.wall
    local sum = -wall.total_s
    for _, seconds in pairs(wall) do
      sum = sum + seconds
    end
    assert.near(wall.total_s, sum, 1e-6)
    assert.is_true(wall.compile_s > 0 and wall.measure_s > 0 and wall.final_s > 0)
  end)

  it("keeps to --max-evals, walks by its seed, and goes on from there", function()
    local function walk(scratch, most)
      local document = scratch:json {
        "tune", "add", "n=300", "--device", "cpu", "--strategy", "random", "--seed", "7",
        "--max-evals", most,
      }
      local configs = {}
      for _, variant in ipairs(document.results[1].variants) do
        configs[#configs + 1] = not variant.config.baseline and variant.config or nil
      end
      return configs, count(document.results[1].variants, false)
    end
    local scratch = system.scratch()
    local first = walk(scratch, "4")
    assert.equal(4, #first)
    assert.same({ first, 0 }, { walk(scratch, "4") })
    local longer, measured = walk(scratch, "6")
    assert.same({ 6, 2 }, { #longer, measured })
    assert.same(longer, (walk(system.scratch(), "6")))
  end)

  it("never lets a narrowed run displace a better winner", function()
    local scratch = system.scratch()
    local spec = sleeper(scratch, "9000, 100, 6000")
    assert.equal(100, scratch:json { "tune", spec }.results[1].best.config.NAP)
    local narrowed = scratch:json { "tune", spec, "--only", "NAP=6000" }
    assert.equal(6000, narrowed.results[1].best.config.NAP)
    assert.equal(100, scratch:json { "query", "nap" }.results[1].best.config.NAP)
  end)

  it("stores the sizes of a sweep, and none that it only probed for a crossover", function()
    local scratch = system.scratch()
    scratch:json { "tune", "copy", "bytes=40,4000,400000", "--device", "cpu", "--max-evals", "12" }
    local sizes = {}
    for i, result in ipairs(scratch:json { "query", "copy", "--all" }.results) do
      sizes[i] = { result.problem.bytes, #result.variants }
    end
    assert.same({ { 40, 13 }, { 4000, 13 }, { 400000, 13 } }, sizes)
  end)

  it("races two sizes' winners and the library at ragged sizes between them", function()
    local results = system.scratch():json {
      "tune", "copy", "bytes=200,4000", "--device", "cpu", "--threads", "1", "--max-evals", "3",
    }.results
    local encode = require("host").encode_json
    local wanted = { results[1].best.config, results[2].best.config, { baseline = true } }
    if encode(wanted[1]) == encode(wanted[2]) then
      system.skip "one variant won both sizes"
    end
    assert.equal("bytes", results[2].between.parameter)
    assert.is_true(#results[2].between.races > 0)
    assert.matches('"tail":"turn"', encode(results[2].between.races[1].standings), 1, true)
    for _, race in ipairs(results[2].between.races) do
      assert.is_true(race.value > 200 and race.value < 4000 and race.value % 16 ~= 0)
      for _, config in ipairs(wanted) do
        assert.matches(encode(config), encode(race.standings), 1, true)
      end
    end
  end)

  it("races nothing between two values of a parameter that is no size", function()
    for _, word in ipairs { "mix=0,90", "offset=16,2048" } do
      local results = system.scratch():json {
        "tune", "copy", "bytes=256", word, "--device", "cpu", "--max-evals", "4",
      }.results
      assert.is_nil(results[2].between or results[2].crossover)
    end
  end)

  it("races a GPU's default configuration at even steps between two sizes", function()
    local results = system.scratch():json({
      "tune", "fill", "bytes=1K,4K", "--device", "cuda:0", "--only", "block=256,128",
      "--only", "width=16", "--only", "unroll=1", "--only", "store=plain", "--max-evals", "2",
    }, emulator.env()).results
    if results[1].best.time_s * results[2].best.time_s >= 1e-4 ^ 2 then
      system.skip "the emulator is too slow for its calls to count as short"
    end
    local sizes = {}
    for position, race in ipairs(results[2].between.races) do
      sizes[position] = race.value
      assert.matches('"block":256', require("host").encode_json(race.standings), 1, true)
    end
    assert.same({ 1344, 1776, 2352, 3104 }, sizes)
    assert.is_nil(results[2].crossover)
  end)

  it("times the same code once", function()
    local scratch = system.scratch()
    local variants = scratch:json { "tune", sleeper(scratch, "100", "1, 2, 3") }.results[1].variants
    assert.equal(3, #variants)
    assert.equal(variants[1].time_s, variants[2].time_s)
    assert.equal(variants[1].time_s, variants[3].time_s)
  end)

  it("keeps what it measured when interrupted, and resumes", function()
    local scratch = system.scratch()
    local result = scratch:run {
      "sh", "-c", [[
        (until "$0" query nap --all --json 2>/dev/null | grep -q '"ok"'; do sleep 0.05; done
         kill -INT $$; kill -INT $$) &
        exec "$0" tune "$1" --timeout 60s
      ]], system.program, sleeper(scratch, "100, 200, 9000000"),
    }
    assert.equal(130, result.status)
    assert.matches("what was measured is kept", result.stderr)
    local resumed = scratch:json { "tune", "nap.lua", "--only", "NAP=100,200" }.results[1]
    assert.is_true(resumed.variants[1].cached)
  end)

  it("prints JSON when interrupted before any result", function()
    local scratch = system.scratch()
    local result = scratch:run {
      "sh", "-c", [[
        (until [ -e "$HONE_DB" ]; do sleep 0.05; done; kill -INT $$) &
        exec "$0" tune "$1" --json
      ]], system.program, sleeper(scratch, "9000000"),
    }
    assert.equal(130, result.status)
    assert.same({}, require("host").decode_json(result.stdout).results)
  end)

  it("ends a budget in mid-call with a winner, and counts that run as finished", function()
    local scratch = system.scratch()
    local spec = sleeper(scratch, "100, 50000000")
    -- With the code in the cache, the budget need not cover a compiler on a busy machine.
    scratch:json { "tune", spec, "--timeout", "1s", "--db", "other.db" }
    local words = { "tune", spec, "--budget", "3s", "--timeout", "60s" }
    local first = scratch:json(words).results[1]
    assert.equal(1, #first.variants)
    assert.equal(100, first.best.config.NAP)
    assert.is_true(first.best.provisional)
    assert.equal(0, count(scratch:json(words).results[1].variants, false))
  end)

  it("replays a final whose winner falls behind one that it left out", function()
    local scratch = system.scratch()
    local spec = sleeper(scratch, "12000, 1")
    scratch:write("nap.c", [[
      #include <unistd.h>
      void nap(int *y) { static int calls; usleep(NAP == 1 && ++calls > 14 ? 30000 : NAP); *y = 1; }
    ]])
    assert.equal(12000, scratch:json({ "tune", spec }).results[1].best.config.NAP)
  end)

  it("draws its progress on a terminal, and nowhere else", function()
    system.need_tools "script"
    local scratch = system.scratch()
    local piped = scratch:hone { "tune", in_place }
    assert.equal("", piped.stderr)
    assert.not_matches("[\r\27]", piped.stdout)
    local shown = scratch:run(
      { "script", "-qec", '"$HONE" tune "$SPEC" --fresh', "/dev/null" },
      { HONE = system.program, SPEC = in_place }
    )
    assert.matches("\r%[[# ]+%].*tried, best .*winner", shown.stdout)
  end)

  it("takes turns with another tuner on the same cores", function()
    local scratch = system.scratch()
    scratch:write("alone.c", [[
      #include <stdlib.h>
      #include <sys/stat.h>
      #include <unistd.h>
      void alone(int *y) {
        if (chdir(getenv("HOME")) || mkdir("busy", 0700)) abort();
        usleep(2000 + K);
        *y = !rmdir("busy");
      }
      void one(int *y) { *y = 1; }
    ]])
    scratch:write("alone.lua", [[
      return hone.external {
        name = "alone", source = "alone.c", entry = "alone", reference = "one",
        args = { hone.output { "y", type = "i32", count = 1 } }, tune = { K = { 1, 2, 3 } },
      }
    ]])
    local script = 'for i in 1 2 3; do "$0" tune alone.lua --json --db $i.db >$i.json & done; wait'
    scratch:run({ "sh", "-c", script, system.program }, { HONE_TURNS = scratch:path "turns" })
    for i = 1, 3 do
      local document = require("host").decode_json(scratch:read(i .. ".json"))
      assert.same({ ok = 3 }, document.results[1].counts)
    end
  end)
end)

describe("the cache of compiled code", function()
  it("is private, serves other sizes, and survives damage", function()
    local scratch = system.scratch()
    scratch:json { "tune", in_place }
    assert.equal("rwx------", lfs.attributes(scratch:path "cache/hone/code", "permissions"))
    local files = cache_files(scratch)
    assert.is_nil(scratch:json { "tune", in_place, "n=77" }.wall.compile_s)
    assert.equal(#files, #cache_files(scratch))

    for i, path in ipairs(files) do
      local bytes = system.read(path)
      local altered = bytes:sub(1, 999) .. "?" .. bytes:sub(1001)
      system.write(path, i % 2 == 0 and bytes:sub(1, i) or altered)
    end
    local document = scratch:json { "tune", in_place, "--fresh" }
    assert.same({ ok = 5 }, document.results[1].counts)
    assert.is_not_nil(document.wall.compile_s)
  end)

  it("moves to TMPDIR if it cannot be made", function()
    local scratch = system.scratch()
    local temporary = scratch:path "café"
    local env = { XDG_CACHE_HOME = scratch:write("file", ""), TMPDIR = temporary }
    assert.same({ ok = 5 }, scratch:json({ "tune", in_place }, env).results[1].counts)
    assert.is_true(system.exists(temporary))
  end)

  it("does the same for a home that is not named in UTF-8, where all else works", function()
    local scratch = system.scratch()
    local home = scratch:path "caf\xe9"
    local env = { XDG_CACHE_HOME = home, TMPDIR = scratch.folder, CPATH = home }
    local spec = scratch:write("caf\xe9/\xe9.lua", system.read(in_place))
    scratch:write("caf\xe9/in_place.c", system.read(system.case "in_place.c"))
    local document = scratch:json({ "tune", spec, "--db", home .. "/hone.db" }, env)
    assert.same({ ok = 5 }, document.results[1].counts)
  end)

  it("loses nothing new while another tuner holds it", function()
    local scratch = system.scratch()
    local script = 'mkdir -p "$2" && flock -s "$2" "$0" tune "$1"'
    local words = { "sh", "-c", script, system.program, in_place, scratch:path "cache/hone/code" }
    assert.equal(0, scratch:run(words, { HONE_CACHE_MB = "0" }).status)
    assert.is_true(#cache_files(scratch) >= 5)
  end)

  it("keeps to its limit", function()
    local scratch = system.scratch()
    scratch:json({ "tune", in_place }, { HONE_CACHE_MB = "0.04" })
    local bytes = 0
    for _, path in ipairs(cache_files(scratch)) do
      bytes = bytes + lfs.attributes(path, "size") / lfs.attributes(path, "nlink")
    end
    assert.is_true(bytes > 0 and bytes <= 0.04 * 2 ^ 20)
  end)
end)
