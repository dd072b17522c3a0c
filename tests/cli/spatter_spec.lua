local host = require "host"
local spatter = require "spec.spatter"
local system = require "tests.support.system"

local scratch = system.scratch()

local function words_of(line)
  local words = {}
  for word in line:gmatch "%S+" do
    table.insert(words, word)
  end
  return words
end

local function run(flags, env)
  return scratch:hone(words_of("spatter -b serial --max-evals 1 " .. flags), env)
end

describe("hone spatter", function()
  it("takes Spatter's flags, and prints its columns", function()
    local result = run "-pUNIFORM:4:3:NR -d2 -l100 -kScatter -v2 -r3 -s -z64 -m0 -o0 -a -t1 -n \z
      first --dense-buffers --atomic-thread-fence --atomic-writes"
    assert.equal(0, result.status, result.stderr)
    assert.matches("'name': 'first', 'kernel': 'scatter', 'pattern': [0, 3, 6, 9], 'delta': 2,",
      result.stdout, 1, true)
    local time, rate =
      result.stdout:match "\nconfig +bytes +time%(s%) +bw%(MB/s%) *\n0 +3200 +(%S+) +(%S+)"
    assert.near(1, 3200 / time / 1e6 / rate, 1e-4)
  end)

  it("lets the later of a delta and a pattern win, and in a file the pattern", function()
    local options = { delta = 2, pattern = "UNIFORM:4:3:NR" }
    local first = spatter.configurations { options = options, order = { "delta", "pattern" } }[1]
    assert.matches("'delta': 12,", first.shown)
    assert.matches("'delta': 12,", spatter.decode(host.encode_json { options }, {})[1].shown)
  end)

  it("runs a file, and then answers from the database", function()
    scratch:write("é.json", '\xEF\xBB\xBF[\r\n{"kernel": "GS", "pattern-gather": [3, 0], '
      .. '"count": 5, "pattern-scatter": "UNIFORM:2:1:NR", "other": null},\r\n'
      .. '{"kernel": "MultiGather",'
      .. ' "pattern": "UNIFORM:4:5", "pattern-gather": [3, 3, 0], "wrap": 2}]')
    for _, is_cached in ipairs { false, true } do
      local results = run "-f é.json -l7 --json".json.results
      assert.same({ 160, 24576 }, { results[1].spatter.bytes, results[2].spatter.bytes })
      assert.equal(is_cached, results[2].variants[1].cached)
    end
    assert.equal(1, #scratch:json { "query", "spatter", "kind=multigather" }.results)
  end)

  it("sets a copy beside the stride-1 gather", function()
    assert.matches("\n0 +64000 [^\n]*\ncopy +128000 ", run "--stream-check -l1000".stdout)
  end)

  it("refuses bad input before it tunes anything, with the place and the cause", function()
    for text, message in pairs {
      ['[{"pattern": [1]},\n {"pattern": [1,]}]'] = "bad.json: line 2",
      ['{"pattern": [1]}'] = "bad.json: it must hold an array",
      ['[{"pattern": [1]}, null]'] = "configuration 1: it must be an object",
      ['[{"pattern": [1, null]}]'] = "configuration 0: pattern: entry 1 must be a whole number",
      ['[{"pattern": [1]}, {"pattern": "MS1:4"}]'] = "configuration 1: pattern: 'MS1:4', column 6",
      ['[{"pattern": [1], "count": 1.5}]'] = "count must be a whole number from 1, not 1.5",
      ['[{"pattern": [1], "count": 1e15}]'] = "past the limit",
      ['[{"pattern": [1], "pattern-size": 2}]'] = "a pattern size of 2",
      ['[{"pattern": [1], "kernel": "gahter"}]'] = "did you mean 'gather'",
      ['[{"pattern": [1], "kernel": "gs"}]'] = "the kernel gs needs pattern-gather",
      ['[{"kernel": "gs", "pattern-gather": [1], "pattern-scatter": [1, 2]}]'] = "one length",
      ['[{"kernel": "multiscatter", "pattern": [1], "pattern-scatter": [1]}]'] = "entry 0 is 1",
    } do
      scratch:write("bad.json", text)
      local result = run "-f bad.json"
      assert.same({ 2, "" }, { result.status, result.stdout }, text)
      assert.matches(message, result.stderr, 1, true)
    end
    for flags, message in pairs {
      [""] = "needs --pattern", ["-p1 -b opnmp"] = "'openmp'", ["-p1 -l0"] = "--count takes",
      ["a.json"] = "follows -f", ["-p1 --device cuda"] = "cannot go with",
    } do
      local result = run(flags)
      assert.equal(2, result.status, flags)
      assert.matches(message, result.stderr, 1, true)
    end
  end)

  it("reads the whole standard suite", function()
    local total = 0
    for _, folder in ipairs { "app-traces", "basic-tests" } do
      local path = system.need_data("spatter-suite/" .. folder)
      for _, name in ipairs(host.list(path)) do
        total = total + #spatter.configurations { options = { file = path .. "/" .. name } }
      end
    end
    assert.equal(74, total)
  end)

  it("exports a function for each pattern", function()
    for _, problem in ipairs { "name=odd pattern=5,1,3 delta=6", "kind=gs" } do
      local line = "tune spatter count=64 --device cpu --max-evals 1 --db x.db " .. problem
      scratch:json(words_of(line))
    end
    assert.equal(0, scratch:hone(words_of "db merge x.db --db y.db").status)
    assert.equal(0, scratch:hone(words_of "export spatter --db y.db -o tuned.h").status)
    scratch:write("main.c", [[
#include "tuned.h"
int main(void)
{
    double sparse[12] = {0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11}, dense[2 * HONE_SPATTER_ODD_LENGTH];
    hone_spatter_odd(dense, sparse, 2, 0);
    return dense[0] != 5 || dense[2] != 3 || dense[3] != 11 || dense[4] != 7;
}
]])
    local built = scratch:run(words_of "cc -std=c99 -Wall -Wextra -pedantic -Werror main.c")
    assert.equal(0, built.status, built.stderr)
    assert.equal(0, scratch:run { "./a.out" }.status)
  end)
end)

describe("verification of a gather or scatter", function()
  -- The status of the scalar variant, once a compiler has applied this edit to its source.
  local function status_after(edit, flags)
    local compiler = scratch:write("cc.sh", ([[
#!/bin/sh
for word; do case $word in *.c) sed -i '%s' "$word";; esac; done
exec cc "$@"
]]):format(edit))
    scratch:run { "chmod", "+x", compiler }
    local results = run(flags .. " --only method=scalar --json", { CC = compiler }).json.results
    for _, variant in ipairs(results[1].variants) do
      if not variant.config.baseline then
        return variant.status, variant.message
      end
    end
  end

  it("finds a gather that skips the iterations whose stores are dead", function()
    local edit = "/method=scalar/,/HONE_LINKAGE/s/src, 0, count,/src, count - 1, 1,/"
    assert.equal("wrong", (status_after(edit, "-p0,9 -l500")))
  end)

  it("finds one wrong element in an output that is known by its digest", function()
    -- No small case has this many iterations.
    local flags, edit = "-kscatter -p0,9 -d512 -l20000", "/method=scalar/,/HONE_LINKAGE/s/%s/"
    assert.equal("ok", (status_after(edit:format "src, 0, count,/src, 0, count + 0,", flags)))
    local status, message =
      status_after(edit:format "src, 0, count,/src, 0, count - (count == 20000),", flags)
    assert.equal("wrong", status)
    assert.matches("the digest of dst", message)
  end)

  it("accepts any writer of an element, and no other value", function()
    -- Both entries write element 4, and these edits change what the later one stores.
    local flags, edit = "-kscatter -p4,7,4 -d8 -l500", "/(dst + 4) =/s/(src + 2)/%s/"
    assert.equal("ok", (status_after(edit:format "(src)", flags)))
    local status, message = status_after(edit:format "(src + 1)", flags)
    assert.equal("wrong", status)
    assert.matches("dst[4] is", message, 1, true)
  end)
end)
