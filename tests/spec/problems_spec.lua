local problems = require "spec.problems"
local sizes = require "spec.sizes"
local specs = require "tests.support.specs"

describe("a size", function()
  it("takes suffixes, fractions and exponents", function()
    for text, size in pairs {
      ["0"] = 0, ["4096"] = 4096, ["4k"] = 4096, ["4KB"] = 4096, ["4kIb"] = 4096, ["64B"] = 64,
      ["5G"] = 5 << 30, ["1.5GiB"] = 3 << 29, ["0.25K"] = 256, ["1e6"] = 1000000, ["2.5e3"] = 2500,
      ["9223372036854775807"] = math.maxinteger, ["8589934591G"] = 8589934591 << 30,
    } do
      assert.equal(size, sizes.parse(text), text)
      assert.equal("integer", math.type(sizes.parse(text)), text)
    end
  end)

  it("says what is wrong with it", function()
    for text, reason in pairs {
      ["9223372036854775808"] = "too large", ["8589934592G"] = "too large", ["1e19"] = "too large",
      ["-1"] = "negative", ["1.1K"] = "whole", ["1.5"] = "whole", ["4X"] = "not a size",
      ["4iB"] = "not a size", ["K"] = "not a size", ["0x10"] = "not a size", [""] = "not a size",
      ["1G..64"] = "backwards", ["65..127"] = "no power", ["64.."] = "an end",
    } do
      assert.matches(reason, (select(2, sizes.expand(text))))
    end
  end)

  it("gives the powers of two in a range", function()
    assert.same({ 64, 128, 256 }, sizes.expand "64..256")
    assert.same({ 128, 256, 512, 1024 }, sizes.expand "100..2000")
    assert.equal(63, #sizes.expand "0..9223372036854775807")
  end)
end)

describe("problems", function()
  local parameters = {
    { name = "n", default = 8, sweep = { cpu = { 1, 2 } } },
    { name = "type", default = "f32", choices = { "f32", "f64" } },
    { name = "offset" },
    { name = "pattern", text = true },
    { name = "alpha", default = 0.5 },
  }

  local function column(words, name, sweep)
    local values = {}
    for position, problem in ipairs(problems.expand(parameters, words, sweep)) do
      values[position] = problem[name]
    end
    return values
  end

  it("take defaults or sweeps, and leave out what has neither", function()
    assert.same({ { n = 8, type = "f32", alpha = 0.5 } }, problems.expand(parameters, {}))
    assert.same({ 1, 2 }, column({}, "n", "cpu"))
    assert.same({ 8 }, column({}, "n", "gpu"))
  end)

  it("combine lists and ranges, each value once", function()
    assert.same({ 5, 2, 4, 1024 }, column({ "n=5, 2..4,2", "n=1K" }, "n", "cpu"))
    assert.same({ "f64", "f32", "f64", "f32" }, column({ "type=f64,f32", "n=1,2" }, "type"))
    assert.same({ "1,2:3" }, column({ "pattern=1,2:3" }, "pattern"))
    assert.same({ -2.0, 1e-3 }, column({ "alpha=-2,1e-3" }, "alpha"))
  end)

  it("refuse bad words, with the nearest name", function()
    local function refusal(...)
      return specs.message(problems.expand, parameters, { ... })
    end
    assert.matches("did you mean 'offset'", refusal "ofset=1")
    assert.matches("did you mean 'f64'", refusal "type=f46")
    assert.matches("n: '%-4' is negative", refusal "n=-4")
    assert.matches("lacks a value", refusal "n=1,,2")
    assert.matches("commas part the values", refusal "n=1,048,576")
    assert.matches("set with %-%-only", refusal "unroll=2")
    assert.matches("not a number", refusal "alpha=1e999")
    assert.matches("limit of 4096", refusal("n=1..4T", "offset=1..4T", "alpha=1,2,3"))
  end)

  it("are read by their look where the spec is not at hand", function()
    local values = problems.filter(nil, { "n=1K..2K", "type=f32", "flag=true", "alpha=0.5" })
    assert.same({ n = { 1024, 2048 }, type = { "f32" }, flag = { true }, alpha = { 0.5 } }, values)
  end)
end)
