-- With a wrap of 1 nearly every store is dead, and with a delta of 0 every access repeats. These
-- count, in the assembly of the code that is timed, the bytes that its main loop moves.
local system = require "tests.support.system"

local scratch = system.scratch()
local SIXTEEN = "pattern=UNIFORM:16:24 "

-- Each word after a | is an --only.
local function assembly(line)
  local words, only = { "emit", "spatter", "--asm" }, nil
  for word in line:gmatch "%S+" do
    only = word == "|" and "--only" or only
    words[#words + 1] = word ~= "|" and only or nil
    words[#words + 1] = word ~= "|" and word or nil
  end
  local result = scratch:hone(words)
  if result.stderr:find " is missing: " then
    system.skip(result.stderr:match "[^\n]*")
  end
  assert.equal(0, result.status, result.stderr)
  return result.stdout
end

local count = system.count

-- The bytes loaded and stored, apart from the stack and constants, in the first loop that has any.
local function x86_loop_bytes(text)
  for label, after in text:gmatch "\n(%.L[%w_]+):()" do
    local body = text:match("^(.-)\tj%a+\t" .. label:gsub("%.", "%%.") .. "\n", after) or ""
    local loaded, stored = 0, 0
    for operands in body:gmatch "\tv?mov%w*%s([^\n#]*%([^\n#]*)" do
      local bytes = operands:find "zmm" and 64 or operands:find "ymm" and 32 or 8
      if not operands:find "%(%%r[si]p" then
        local is_store = operands:find "%)%s*$"
        loaded, stored = loaded + (is_store and 0 or bytes), stored + (is_store and bytes or 0)
      end
    end
    if loaded > 0 then
      return { loaded, stored }
    end
  end
end

describe("no access is collapsed", function()
  for line, iterations in pairs {
    [SIXTEEN .. "kind=gather delta=0 --target avx2 | method=scalar unroll=4"] = 4,
    [SIXTEEN .. "kind=scatter delta=0 --target avx2 | method=scalar unroll=4"] = 4,
    [SIXTEEN .. "kind=gather delta=1 --target avx512 | method=across width=8"] = 8,
    [SIXTEEN .. "kind=scatter delta=1 --target avx2 | method=across width=4"] = 4,
    ["pattern=UNIFORM:16:1 delta=0 --target avx512 | method=runs width=8 unroll=8"] = 8,
    ["pattern=UNIFORM:16:1:NR kind=scatter --target avx2 | width=4 unroll=2 store=nt"] = 2,
  } do
    it("in " .. line, function()
      system.need_tools "x86_64-linux-gnu-gcc"
      assert.same({ 128 * iterations, 128 * iterations }, x86_loop_bytes(assembly(line)))
    end)
  end

  it("by hardware gathers and scatters", function()
    system.need_tools "x86_64-linux-gnu-gcc"
    local text = assembly "kind=gs pattern_gather=UNIFORM:16:3 pattern_scatter=UNIFORM:16:5 \z
      --target avx512 | method=native width=8 unroll=1"
    assert.same({ 2, 2 }, { count(text, "vgatherqpd"), count(text, "vscatterqpd") })
  end)

  it("by loads that merge into a vector", function()
    system.need_tools "x86_64-linux-gnu-gcc"
    local text = assembly(SIXTEEN .. "delta=0 --target avx512 | method=shuffle width=8 unroll=1")
    assert.equal(16, count(text, "vpbroadcastq"))
  end)

  it("by scalar stores past the caches", function()
    system.need_tools "x86_64-linux-gnu-gcc"
    local text = assembly "pattern=UNIFORM:16:8:NR kind=scatter --target avx2 \z
      | method=scalar unroll=1 store=nt prefetch=0"
    assert.same({ 16, 1 }, { count(text, "movnti"), count(text, "sfence") })
  end)

  it("and prefetches are of the kind that `fetch` names", function()
    system.need_tools "x86_64-linux-gnu-gcc"
    local line = "pattern=UNIFORM:16:8:NR --target avx2 | method=scalar unroll=1 prefetch=32 fetch="
    assert.equal(16, count(assembly(line .. "once"), "prefetchnta"))
    assert.equal(1, count(assembly(line .. "page"), "\tprefetch"))
  end)

  it("in PTX", function()
    local gather = assembly(SIXTEEN .. "delta=0 --target cuda | unroll=4 load=nt")
    assert.equal(4, count(gather, "ld%.global%.cs"))
    assert.is_true(count(gather, "st%.volatile%.shared") >= 4)
    local scatter = assembly(SIXTEEN .. "kind=scatter delta=0 --target cuda | unroll=4 load=nt")
    assert.same({ 4, 4 }, { count(scatter, "ld%.global%.cs"), count(scatter, "st%.global") })
  end)

  it("for AMD", function()
    local gather = assembly(SIXTEEN .. "delta=0 --target hip | unroll=4 order=pattern")
    assert.equal(4, count(gather, "global_load_dwordx2"))
    assert.is_true(count(gather, "ds_write_b64") + count(gather, "flat_store_dwordx2") >= 4)
  end)
end)
