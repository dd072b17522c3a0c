local api = require "spec.api"
local npy = require "spec.external.npy"
local specs = require "tests.support.specs"
local system = require "tests.support.system"

local FILES = {
  ["spec.lua"] = [[
local scale = 2
function shift(i) return i + 1 end
return hone.external {
  name = "kernel", source = "kernel.c", include = { "include" }, flags = { "-DFLAG" },
  reference = "reference", reference_source = "reference.c", problem = { n = 2 },
  args = {
    hone.output { "y", type = "f32", rtol = 0.5 },
    hone.input { "x", type = "u8", file = "x.bin" },
    hone.input { "z", type = "f16", fill = function(i) return scale * shift(i) end },
  },
  tune = { K = { 1, 2 } },
  where = { "K < 9" },
}]],
  ["kernel.c"] = '#include "near.h"\n#if 0\n#include <far.h>\n#endif\nvoid kernel(void);\n',
  ["near.h"] = '#include "deep/deep.h"\n',
  ["deep/deep.h"] = '#ifndef DEEP\n#define DEEP\n#include "../deep/deep.h"\nint deep;\n#endif\n',
  ["include/far.h"] = "int far;\n",
  ["unused.h"] = "int unused;\n",
  ["reference.c"] = "void reference(int first);\n",
  ["x.bin"] = "ab",
}

-- The spec's path in a new folder, after replacements {file, old, new}.
local function edited(...)
  local scratch = system.scratch()
  for name, text in pairs(FILES) do
    for _, edit in ipairs { ... } do
      if edit[1] == name then
        local first, last = assert(text:find(edit[2], 1, true))
        text = text:sub(1, first - 1) .. edit[3] .. text:sub(last + 1)
      end
    end
    scratch:write(name, text)
  end
  return scratch:path "spec.lua"
end

local function digest(...)
  return api.open({ spec = edited(...) }).source
end

describe("an external kernel's digest", function()
  it("follows all that could change a measurement", function()
    local original = digest()
    for _, edit in ipairs {
      { "kernel.c", "(void)", "(int)" }, { "deep/deep.h", "int", "long" },
      { "include/far.h", "int", "long" }, { "reference.c", "int", "long" }, { "x.bin", "a", "c" },
      { "spec.lua", "FLAG", "OTHER" }, { "spec.lua", "0.5", "0.25" },
      { "spec.lua", "scale = 2", "scale = 3" },
      { "spec.lua", "i + 1", "i + 2" }, { "spec.lua", "scale * shift", "scale + shift" },
    } do
      assert.are_not.equal(original, digest(edit), edit[1] .. " " .. edit[3])
    end
  end)

  it("ignores the space, the folder, other files and how files are saved", function()
    local original = digest()
    for _, edit in ipairs {
      { "spec.lua", "{ 1, 2 }", "{ 0, 1,\n 2, 3 }" }, { "spec.lua", "K < 9", "K < 8" },
      { "spec.lua", "local", "\xEF\xBB\xBF-- moved\r\nlocal" }, { "unused.h", "int", "long" },
      { "near.h", "\n", "\r\n" }, { "kernel.c", "#", "\xEF\xBB\xBF#" },
    } do
      assert.equal(original, digest(edit), edit[1] .. " " .. edit[3])
    end
  end)

  it("follows the default configuration where that is the reference", function()
    local none = { "spec.lua", 'reference = "reference", reference_source = "reference.c",', "" }
    assert.equal(digest(none), digest(none, { "spec.lua", "{ 1, 2 }", "{ 1, 2, 3 }" }))
    assert.are_not.equal(digest(none), digest(none, { "spec.lua", "{ 1, 2 }", "{ 2, 1 }" }))
  end)

  it("follows every header that a macro could name", function()
    local by_macro = { "kernel.c", '"near.h"', "PASTE(un, used.h)" }
    assert.are_not.equal(digest(by_macro), digest(by_macro, { "unused.h", "int", "long" }))
  end)
end)

describe("an external kernel's workload", function()
  local function args_of(...)
    local _, plan = specs.plan(edited(...))
    return api.workload({ plan = plan.handle }).cases[1].args
  end

  it("holds what functions make, rounded as the type rounds", function()
    local function made(values)
      local args = args_of { "spec.lua", "scale * shift(i)", "({ " .. values .. " })[i + 1]" }
      return { string.unpack("I2I2", system.read(args[3].fill.path)) }
    end
    assert.same({ 0x3C00, 0xC100, 5 }, made "1, -2.5")
    assert.same({ 0x6800, 0x6802, 5 }, made "2049, 2051")
    assert.same({ 0x0001, 0x7C00, 5 }, made "2 ^ -24, 1e9")
  end)

  it("has a reference with the flags that are not for speed", function()
    local flags = '"-Ofast", "-ffast-math", "-lquadmath", "-funroll-loops", "-L/absent/math"'
    local _, plan = specs.plan(edited { "spec.lua", '"-DFLAG"', flags })
    local kept = table.concat(api.workload({ plan = plan.handle }).references[1].flags, " ")
    assert.matches("/include %-lquadmath %-L/absent/math$", kept)
  end)

  it("has tolerances that grow with the likely length of a sum", function()
    local function tolerance(type, count)
      local output = { "spec.lua", '"f32", rtol = 0.5', ('"%s", count = 1'):format(type) }
      local input = ('"%s", count = %d }, -- '):format(type, count)
      return args_of(output, { "spec.lua", '"f16", fill', input })[1].stol
    end
    assert.near(7.6e-6, tolerance("f32", 4), 1e-7)
    assert.near(9.8e-4, tolerance("f32", 1 << 20), 1e-5)
    assert.equal(1e-12, tolerance("f64", 4))
    assert.same({ 0.5, 0, 0 }, { args_of()[1].rtol, args_of()[1].atol, args_of()[1].stol })
  end)
end)

describe("a .npy header", function()
  local function header(descr, order, shape, version)
    local text = ("{'descr': %s, 'fortran_order': %s, 'shape': %s, }\n"):format(descr, order, shape)
    local format = version and "<c6BBs4" or "<c6BBs2"
    return npy.header(format:pack("\x93NUMPY", version or 1, 0, text))
  end

  it("gives the type, the count and where the data starts", function()
    assert.same({ type = "f32", count = 12, skip_bytes = 70 }, header("'<f4'", "False", "(3, 4)"))
    assert.same({ type = "u8", count = 1, skip_bytes = 67 }, header("'|b1'", "True", "()", 2))
  end)

  it("is refused where the bytes would be misread", function()
    assert.matches("big%-endian", select(2, header("'>f8'", "False", "(3,)")))
    assert.matches("Fortran", select(2, header("'<f8'", "True", "(3, 2)")))
    assert.matches("not plain", select(2, header("'<c8'", "False", "(3,)")))
    assert.matches("shape", select(2, header("'<f8'", "False", "(4294967296, 4294967296)")))
    assert.matches("cut short", select(2, npy.header "\x93NUMPY\1\0\255\0{'descr'"))
  end)
end)
