-- `space`, `emit` and `kernels`, and what they say of bad specs.
local system = require "tests.support.system"

local scratch = system.scratch()

local function refusal(arguments)
  local result = scratch:hone(arguments)
  assert.equal(2, result.status, result.stderr)
  assert.equal("", result.stdout)
  assert.matches("^hone: [^\n]*\n$", result.stderr)
  return result.stderr
end

describe("hone space", function()
  it("counts a Lua spec and a T1 file, with no GPU", function()
    for _, name in ipairs { "triad.lua", "triad.t1.json" } do
      assert.equal("236\n", scratch:hone({ "space", system.case(name), "--count" }).stdout)
    end
  end)

  it("says what was meant by a spec's bare name, and by `gpu`", function()
    scratch:write("mine.lua", "")
    assert.matches("did you mean 'mine.lua'", refusal { "space", "mine" })
    assert.matches("cuda:0 or hip:0", refusal { "space", "copy", "--device", "gpu" })
  end)

  it("counts the published T1 files", function()
    for name, count in pairs { convolution = 4362, dedispersion = 11130, gemm = 116928 } do
      local path = system.need_data("spaces/t1/" .. name .. ".json")
      assert.equal(count .. "\n", scratch:hone({ "space", path, "--count" }).stdout)
    end
  end)

  it("lists configurations as JSON and CSV", function()
    local words = { "space", system.case "faulty.lua", "--only", "MODE=7,2" }
    assert.same({ { MODE = 2 }, { MODE = 7 } }, scratch:json(words).spaces[1].configurations)
    words[#words + 1] = "--csv"
    assert.matches("^MODE%s+2%s+7%s+$", scratch:hone(words).stdout)
  end)

  it("refuses an empty space, and unknown names", function()
    local triad = system.case "triad.lua"
    assert.matches("space is empty.* has BLOCK=1K VEC=4 TILE=8",
      refusal { "space", triad, "--only", "BLOCK=1K", "--only", "VEC=4", "--only", "TILE=8" })
    assert.matches("did you mean 'avx2'", refusal { "space", triad, "--target", "axv2" })
    assert.matches("runs on cuda, not on hip", refusal { "space", triad, "--target", "hip" })
    assert.matches("did you mean 'triad'", refusal { "space", "traid" })
    assert.matches("cannot read absent.lua", refusal { "space", "absent.lua" })
    assert.matches("hone.external", refusal { "space", system.case "triad.cu" })
    assert.matches("cannot run 'avx2'",
      refusal { "space", "add", "--target", "sse2", "--only", "isa=avx2" })
  end)
end)

describe("hone emit", function()
  it("shows the variant that --only picks", function()
    local source = scratch:hone({ "emit", system.case "triad.lua", "--only", "VEC=4" }).stdout
    assert.matches('#define BLOCK 64\n.*#define VEC 4\n#line 1 "triad.cu"\n', source)
  end)

  it("shows assembly", function()
    local result = scratch:hone { "emit", system.case "faulty.lua", "--only", "MODE=8", "--asm" }
    assert.matches("%f[%w]exit", result.stdout)
  end)

  it("takes one problem", function()
    assert.matches("one problem", refusal { "emit", "triad", "n=1,2" })
  end)

  it("opens a generated variant with its configuration", function()
    for _, target in ipairs { "avx2", "cuda" } do
      local source = scratch:hone({ "emit", "triad", "--target", target }).stdout
      assert.matches("^/%* triad f32[^/]*unroll=%d", source)
    end
  end)
end)

describe("hone kernels", function()
  it("lists the built-ins, and one's parameters", function()
    assert.matches("\ntriad ", scratch:hone({ "kernels" }).stdout)
    local kernel = scratch:json { "kernels", "triad", "--target", "avx2" }
    assert.equal("n", kernel.parameters[1].name)
    assert.matches("schedule +isa +avx2 ",
      scratch:hone({ "kernels", "triad", "--target", "avx2" }).stdout)
  end)
end)

describe("a mistake in a spec", function()
  local GOOD = [[
return hone.external {
  name = "scale", source = "scale.c",
  problem = { n = 8 },
  args = {
    hone.output { "y", type = "f32" },
    hone.scalar { "k", type = "u8", value = 1 },
  },
  tune = { TILE = { 1, 2 } },
  where = { "TILE <= n" },
}]]
  scratch:write("scale.c", "void scale(float *y, int k) {}\n")

  for _, case in ipairs {
    { "tune =", "tuen =", ":8: unknown hone.external key 'tuen'; did you mean 'tune'" },
    { "type = \"u8\"", "tpye = 1", ":6: .*did you mean 'type'" },
    { "f32", "f33", ":5: unknown type 'f33'; did you mean 'f32'" },
    { "hone.output", "hone.ouptut", ":5: .*did you mean 'output'" },
    { "value = 1", "value = 256", ":6: argument 'k' is of type u8, which cannot hold 256" },
    { "TILE <= n", "TIEL <= n", ":9: .*did you mean 'TILE'" },
    { "TILE <= n", "TILE != n", ":9: .*Lua writes != as ~=" },
    { "TILE <= n", "TILE %% 2", ":9: .*not true or false" },
    { "TILE <= n", "n %% (TILE - 2) == 0", ":9: .* at TILE=2: " },
    { "{ 1, 2 }", "{}", ":8: TILE has 0 values" },
    { "scale.c", "absent.c", ":2: cannot read .*absent.c" },
    { "name = \"scale\"", "name = 'own', entry = 'scael'", ":2: .*did you mean 'scale'" },
    { "n = 8 }", "n = 8", ":%d+: '}' expected" },
    { "n = 8", "n = nil + 1", ":3: attempt to perform arithmetic" },
    { "return", "local spec =", ": a spec must end with" },
    { "return", "\nwhile true do pcall(function() repeat until false end) end return",
      ":2: stopped after" },
    { "return", "local s = 'x' while true do s = s .. s end return",
      ": stopped: not enough memory" },
    { "return", "local function f() return 1 + f() end f() return", ":1: stack overflow" },
  } do
    it("is placed and named: " .. case[2], function()
      local path = "a long path, with späces and longer than Lua would show it in a message/s.lua"
      scratch:write(path:gsub("s.lua$", "scale.c"), scratch:read "scale.c")
      scratch:write(path, (GOOD:gsub(case[1]:gsub("%p", "%%%0"), case[2], 1)))
      assert.matches("^hone: a long path.*/s.lua" .. case[3], refusal { "space", path })
    end)
  end
end)

describe("a T1 file", function()
  local function edited(old, new)
    local text, count = system.read(system.case "triad.t1.json"):gsub(old, new, 1)
    assert.equal(1, count)
    scratch:write("triad.cu", system.read(system.case "triad.cu"))
    return scratch:write("edited.json", text)
  end

  it("in OpenCL can be counted, but is refused by name for tuning", function()
    local path = edited('"Language": "CUDA"', '"Language": "OpenCL"')
    assert.equal("236\n", scratch:hone({ "space", path, "--count" }).stdout)
    assert.matches("'OpenCL' is not supported", refusal { "tune", path })
    assert.matches("'OpenCL' is not supported", refusal { "emit", path })
  end)

  it("is refused at the line that is at fault", function()
    assert.matches(":5: .*limit", refusal { "space", edited("range%(6, 11%)", "range(10**18)") })
    assert.matches(":11: .*attribute", refusal { "space", edited("64 <= BLOCK", "BLOCK.real") })
    assert.matches("line 3, column", refusal { "space", edited('"ConfigurationSpace":', "") })
    assert.matches("needs Values %(it has 'Value'%)",
      refusal { "space", edited("Values", "Value") })
  end)
end)
