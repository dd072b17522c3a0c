-- hone.kernel as a user meets it: mistakes, cases, tolerances and counts.
local system = require "tests.support.system"
local trial = require "tests.generator.support.trial"

local DEVICE = trial.device "avx512"

-- The body is on line 4.
local function spec_text(body, args, more)
  return ("return hone.kernel {\nname = 'k', %s\nargs = { %s },\nbody = function(v, i) %s end }")
    :format(more or "", args or "hone.output { 'y' }, hone.input { 'x' }", body)
end

local function plan_of(text, problem)
  return trial.load(text).plan(problem or {}, DEVICE)
end

local function built_in(name, problem)
  return plan_of(system.read("templates/" .. name .. ".lua"), problem)
end

local function has_op(plan, op)
  for _, node in ipairs(plan.definition.nodes) do
    if node.op == op then
      return true
    end
  end
  return false
end

describe("a mistake in a kernel", function()
  local INTEGERS = "hone.output { 'y', type = 'u8' }, hone.input { 'x', type = 'u8' }"
  for _, mistake in ipairs {
    { "v.y[i] = v.xx[i]", "4: the kernel has no argument 'xx'; did you mean 'x'?" },
    { "v.x[i] = 1", "4: x is an input" },
    { "v.y[i] = v.y[i] + 1", "4: y is read before it is written" },
    { "v.y[i] = v.x", "4: v.x is a whole array" },
    { "v.y[i] = 2 * v.x", "4: v.x is a whole array" },
    { "v.y = v.x[i]", "4: v.y cannot be assigned" },
    { "v.y[i] = nil", "4: expected a number or a value of the kernel, but got nil" },
    { "if v.x[i] < 0 then v.y[i] = 0 end", "4: Lua cannot compare values of the kernel" },
    { "v.y[i] = v.x[i] / #v.x", "4: v.x has no length" },
    { "v.y[i] = hone.max(v.x[i], -1)", "4: -1 does not fit u8", INTEGERS },
    { "v.y[i] = v.x[5 % v.n]", "4: % needs a positive Lua number" },
    { "v.y[i] = hone.lt(v.x[i], 0) and 1 or 2", "4: this comparison is never used" },
    { "v.y[i] = math.sqrt(v.x[i])", "needs hone.sqrt" },
    { "v.y[i] = hone.lt(v.x[i], 0)", "4: a comparison is not a number" },
    { "v.y[i] = v.x[i] & 1", "4: & takes integers or comparisons, not f32" },
    { "v.y[i] = hone.convert(v.x[i], 'f23')", "4: unknown type 'f23'" },
    { "v.y[i] = v.x[0.5]", "4: v.x needs an integer index" },
    { "v.y[i] = v.x[i - 1]", "4: x has 1048576 elements, but the body may reach x[-1]" },
    { "v.y[i] = v.x[2 * i]", "may reach x[2097150]" },
    { "v.y[i] = v.x[i * i]", "bound the index" },
    { "v.y[0] = v.x[i]", "4: every i would write the same element of y" },
    { "v.y[i] = v.y[i - 1]", "4: y is written, so each i must keep", "hone.inout { 'y' }" },
    { "", "3: the body never writes y" },
    { "v.y[i] = v.x[i] / 2", "4: / takes floats, not u8", INTEGERS },
    { "v.y[i] = v.x[i] * 0.5", "4: 0.5 does not fit u8", INTEGERS },
    { "v.y[i] = v.x[i] // v.x[i]", "4: // needs a positive Lua number", INTEGERS },
    { "v.y[i] = v.x[i] << 8", "4: u8 can be shifted by 0 to 7", INTEGERS },
    { "v.s = v.s + 1", "4: s cannot be read", "hone.sum { 's' }" },
    { "", "3: unknown hone.output 'y' key 'cuont'; did you", "hone.output { 'y', cuont = 1 }" },
    { "", "3: the name 'y' is taken", "hone.output { 'y' }, hone.input { 'y' }" },
    { "", "3: the scalar a needs a value", "hone.output { 'y' }, hone.scalar { 'a' }" },
    { "v.y[i] = 1", "3: cannot evaluate 'm'", "hone.output { 'y', count = 'm' }" },
    { "v.y[i] = 1", "unknown hone.kernel key 'rnage'", nil, "rnage = {}," },
    { "v.y[i] = 1", "range must be", nil, "range = { 0, 'n // 2' }," },
    { "v.y[i] = 1", "'width' is a schedule parameter", nil, "problem = { width = 3 }," },
    { "local x = v.x[i] for _ = 1, 1e5 do x = x * x end", "4: the body has more than" },
  } do
    it("is reported: " .. mistake[2], function()
      local is_done, message = pcall(plan_of, spec_text(mistake[1], mistake[3], mistake[4]))
      assert.is_false(is_done)
      assert.matches("^trial%.lua:%d: ", message)
      assert.matches(mistake[2], message, 1, true)
    end)
  end

  it("reaches the user with the file's path and status 2", function()
    local scratch = system.scratch()
    scratch:write("my kernel.lua", spec_text "v.y[i] = v.z[i]")
    local result = scratch:hone { "emit", "my kernel.lua", "--target", "avx2" }
    assert.equal(2, result.status)
    assert.matches("my kernel.lua:4: the kernel has no argument 'z'", result.stderr, 1, true)
    assert.not_matches("traceback", result.stderr)
  end)
end)

describe("a kernel's plan", function()
  it("counts each buffer once, and indices apart", function()
    local triad = built_in("triad", { n = 100, type = "f64" })
    assert.same({ 1600, 800, 0, 200 },
      { triad.bytes_read, triad.bytes_written, triad.bytes_index, triad.flops })
    local args = "hone.output { 'y' }, hone.input { 'x' }, hone.input { 'p', type = 'i64' }"
    local body = "v.y[i] = v.x[i] + v.x[i + 1] + v.x[v.p[i]]"
    local mixed = plan_of(spec_text(body, args, "range = { 0, 'n - 1' },"), { n = 101 })
    assert.same({ 800, 400, 800 }, { mixed.bytes_read, mixed.bytes_written, mixed.bytes_index })
    assert.same({ low = 0, high = 100 }, mixed.workload().cases[1].args[3].fill)
  end)

  it("verifies empty, ragged, page-end and aliased calls, but never an aliased copy", function()
    local function labels(name)
      local list = {}
      for position, case in ipairs(built_in(name).workload().cases) do
        list[position] = case.label
      end
      return table.concat(list, "\n")
    end
    for _, part in ipairs { "n=0,", "n=1,", "n=257,", "at a page's end", "b is a", "c is a" } do
      assert.matches(part, labels "triad", 1, true)
    end
    assert.not_matches(" is ", labels "copy")
  end)

  it("checks long sums exactly, and short ones tightly", function()
    local longest_exact = 0
    for _, case in ipairs(built_in("dot").workload().cases) do
      local result = case.args[3]
      if not (result.atol or result.rtol) then
        longest_exact = math.max(longest_exact, case.count)
      elseif case.count < 1000 then
        assert.is_true(result.atol < 1e-3)
      end
    end
    assert.is_true(longest_exact > 50000)
  end)

  it("fuses a multiply and an add only where the rounding cannot grow", function()
    assert.is_true(has_op(plan_of(spec_text "v.y[i] = v.x[i] * v.x[i] + 1"), "mad"))
    for _, use in ipairs {
      "1 / s", "hone.sqrt(s)", "hone.select(hone.lt(s, 0), 1, 2)", "hone.convert(s * 9, 'i32')",
    } do
      local plan = plan_of(spec_text("local s = v.x[i] * v.x[i] + v.x[i]; v.y[i] = " .. use))
      assert.is_false(has_op(plan, "mad"))
      assert.is_nil(plan.workload().cases[1].args[1].atol)
    end
  end)

  it("takes offsets for all buffers or one, and refuses one inside an element", function()
    local args = built_in("add", { offset = 4, offset_c = 12 }).workload().cases[1].args
    assert.same({ 4, 4, 12 }, { args[1].offset, args[2].offset, args[3].offset })
    assert.error_matches(function() built_in("add", { offset = 2 }) end, "a multiple of 4")
  end)

  it("mixes sizes up to the problem's", function()
    local plan = built_in("copy", { bytes = 200, mix = 50 })
    local sizes = plan.workload().cases[1].mix.bytes
    assert.same({ 101, 200 }, { math.min(table.unpack(sizes)), math.max(table.unpack(sizes)) })
    assert.near(150, plan.bytes_read, 3)
  end)
end)

describe("hone tune finds no wrong variant of", function()
  local function check(scratch, ...)
    local words = { "tune", "--device", "cpu", "--strategy", "random", "--max-evals", "8", ... }
    local variants = scratch:json(words).results[1].variants
    assert.is_true(#variants >= 8)
    for _, variant in ipairs(variants) do
      assert.equal("ok", variant.status, variant.message)
    end
  end

  it("the examples", function()
    check(system.scratch(), system.root .. "/examples/fused/adam.lua", "n=1000")
    check(system.scratch(), system.root .. "/examples/stencil/smooth.lua", "n=1000", "radius=2")
  end)

  it("a scatter and a gather with two reductions, whose names C reserves", function()
    local scratch = system.scratch()
    local args = "hone.inout { 'end' }, hone.input { 'float' }, hone.input { 'p', type = 'i32' }, "
      .. "hone.min { 'i' }, hone.sum { 't1' }"
    scratch:write("k.lua", spec_text([[local x = v.float[v.p[i] ]
      v["end"][v.p[i] ] = v["end"][v.p[i] ] + x; v.i = x; v.t1 = x * x]], args))
    check(scratch, "k.lua", "n=40000")
  end)
end)
