local build = require "spec.space.build"
local expression = require "spec.expression"
local specs = require "tests.support.specs"

local function from_one_to(last)
  local values = {}
  for value = 1, last do
    values[value] = value
  end
  return values
end

local function brute_force(parameters, conditions, problem)
  local test = expression.compile("(" .. table.concat(conditions, ") and (") .. ")")
  local scope, codes = expression.scope(problem), {}
  local function bind(position, code)
    local parameter = parameters[position]
    if not parameter then
      codes[#codes + 1] = test(scope) and code or nil
      return
    end
    for index, value in ipairs(parameter.values) do
      scope[parameter.name] = value
      bind(position + 1, code * #parameter.values + index - 1)
    end
  end
  bind(1, 0)
  return codes
end

describe("a space", function()
  local NAMES = { "a", "b", "c", "d", "e" }
  local FORMS = {
    "@ * @ * @ <= #0", "@ + @ + @ + @ + @ == #", "@ + @ * @ >= #", "@ * @ - @ < #",
    "#0 > @ * @ + n",
    "@ * @ == @ + #", "@ / (@ + 50) <= 0.2", "@ * 9 // (@ + 50) > 1", "@ % 3 ~= 0 or @ > #",
    "(@ > 2 and (@ < # and @ ~= @))", "@ > 3 and @ < # or @ == 1", "max(@, @) <= #",
    "d * e ~= 0 and @ % d == 0", "not (@ < 5 and @ < 5)", "@ - @ >= @ - #",
  }

  local function random_values(count)
    local values, first, step = {}, math.random(-1, 3), math.random(1, 2)
    local order = math.random(3)
    for index = 1, count do
      local place = ({ index, 1, math.random(index) })[order]
      table.insert(values, place, first + (index - 1) * step)
    end
    return values
  end

  it("holds what filtering the whole product would, in order", function()
    math.randomseed(2)
    local with_points = 0
    for round = 1, 120 do
      local parameters, conditions = {}, {}
      local counts = round % 2 == 0 and { 20, 18, 6, 5, 4 } or { 4, 3, 1, 5, 4 }
      for position, name in ipairs(NAMES) do
        local count = table.remove(counts, math.random(#counts))
        parameters[position] = { name = name, values = random_values(count) }
      end
      for position = 1, math.random(4) do
        conditions[position] = FORMS[math.random(#FORMS)]:gsub("[@#]", function(mark)
          return mark == "@" and NAMES[math.random(#NAMES)] or math.random(5, 40)
        end)
      end
      conditions[#conditions + 1] = round % 4 == 0 and "a + b + c + d + e < 60" or nil
      local expected = brute_force(parameters, conditions, { n = 3 })
      local actual = build.space(parameters, conditions, { n = 3 }).codes
      assert(table.concat(expected, " ") == table.concat(actual, " "),
        table.concat(conditions, "; "))
      with_points = with_points + (#expected > 0 and 1 or 0)
    end
    assert.is_true(with_points > 60)
  end)

  local cube = {}
  for position = 1, 3 do
    cube[position] = { name = NAMES[position], values = from_one_to(1000) }
  end

  -- Each would pass the limit on steps if it were not pruned.
  it("is pruned from a product of 10^9", function()
    assert.equal(449 * 448 // 2, #build.space(cube, { "a + b + c == 450" }, {}).codes)
    assert.equal(1471, #build.space(cube, { "a * b * c <= 100" }, {}).codes)
    assert.equal(100000, #build.space(cube, { "a + b > 1 and c % 100 == 0 and b <= 10" }, {}).codes)
  end)

  it("is refused past the limits", function()
    assert.matches("over 4194304 configurations", specs.message(build.space, cube, {}, {}))
    assert.matches("over 4194304", specs.message(build.space, cube, { "a + b ~= c" }, {}))
    assert.matches("million steps",
      specs.message(build.space, cube, { "(a * b + c) % 9973 == 0" }, {}))
  end)

  it("names the values at which a condition fails", function()
    local message = specs.message(build.space, cube, { "c == 1", "a % (b - 2) == 0" }, {})
    assert.matches("in 'a %% %(b %- 2%) == 0' at a=1, b=2: attempt to perform", message)
  end)

  local schedule = {
    { name = "isa", values = { "sse2", "avx2" } },
    { name = "width", values = { 1, 2, 4, 8, 4096 }, searched = { 2, 4, 8 } },
    { name = "flags", values = { "-Wl,a", "", true } },
  }

  it("is restricted by --only, also to values that are not searched", function()
    local function values(position, ...)
      return build.restrict(schedule, { ... })[position].values
    end
    assert.same({ 2, 4, 8 }, values(2))
    assert.same({ 1, 4096 }, values(2, "width=4K,1"))
    assert.same({ 1, 2, 8 }, values(2, "width=1..3", "width=8"))
    assert.same({ "-Wl,a", true }, values(3, "flags=-Wl,a", "flags=true"))
    assert.matches("did you mean 'width'", specs.message(values, 2, "widht=4"))
    assert.matches("width has no value '3'; choose from 1, 2", specs.message(values, 2, "width=3"))
    local message = specs.message(build.restrict, schedule, { "isa=avx512" }, { isas = {} })
    assert.matches("this CPU cannot run 'avx512'", message)
  end)

  it("offers all values of a parameter that follows the one named", function()
    local width = { name = "width", values = { 4, 8 }, searched = { 8 }, follows = "isa" }
    assert.same({ 8 }, build.restrict({ schedule[1], width }, {})[2].values)
    assert.same({ 4, 8 }, build.restrict({ schedule[1], width }, { "isa=sse2" })[2].values)
  end)

  it("moves the default as little as it can", function()
    local parameters = build.restrict(schedule, { "isa=sse2" })
    local space = build.space(parameters, { "isa == 'avx2' or width <= 4" }, {})
    local default = { isa = "avx2", width = 8, flags = "" }
    assert.same({ isa = "sse2", width = 4, flags = "" }, build.nearest(space, schedule, default))
  end)
end)

describe("a kernel that converts f16", function()
  local function searched_isas(type, target)
    local _, plan = specs.plan("scale", { type, "n=1K" }, target)
    return plan.schedule[1].searched
  end

  it("is searched with the instruction for that alone, if the CPU has it", function()
    assert.same({ "avx2", "avx512" }, searched_isas("type=f16", "avx512"))
    assert.same({ "scalar", "sse2", "avx" }, searched_isas("type=f16", "avx"))
  end)
end)

describe("a kernel whose data does not fit L2", function()
  it("is searched with the widest vectors alone, unless --only names others", function()
    local _, plan = specs.plan("scale", { "n=64M" }, "avx512")
    local function values(position, ...)
      return build.restrict(plan.schedule, { ... })[position].values
    end
    assert.same({ { "avx512" }, { 16 } }, { values(1), values(2) })
    assert.same({ 1, 4, 8, 16 }, values(2, "isa=sse2"))
  end)
end)
