-- Mistakes that users make in specs, and what they are told.
local api = require "spec.api"
local specs = require "tests.support.specs"
local system = require "tests.support.system"

local scratch = system.scratch()

-- The complaint about a kernel `k` of an f32 output and an f32 scalar, or nil.
local function complaint(file, text)
  scratch:write(file, text)
  local launch = file:find "%.cu$" and "grid = 1, block = 1," or ""
  local path = scratch:write("k.lua", ([[
    return hone.external { name = "k", source = "%s", tune = { TILE = 1 }, %s args = {
      hone.output { "y", type = "f32", count = 4 }, hone.scalar { "a", type = "f32", value = 1 } } }
  ]]):format(file, launch))
  local _, plan = specs.plan(path, {})
  local done, problem = pcall(api.workload, { plan = plan.handle })
  return not done and problem.message or nil
end

describe("a source that defines a tuning parameter", function()
  local KERNEL = "\nvoid k(float *y, float a) {}"

  it("is refused where that always holds", function()
    for _, text in ipairs { "#define TILE 8", "#ifndef H\n#define H\n#define TILE 8\n#endif" } do
      assert.matches("k.c overrides the tuning parameter TILE", complaint("k.c", text .. KERNEL))
    end
  end)

  it("is taken where that is a default, or is meant", function()
    for _, text in ipairs {
      "#ifndef TILE\n#define TILE 8\n#endif", "#ifndef TILE\n#define TILE\n#endif",
      "#if !kernel_tuner\n#ifndef K_H\n#define K_H\n#define TILE 8\n#endif\n#endif",
      "#undef TILE\n#define TILE 8", "#define TILES 8", "/*\n#define TILE 8\n*/",
    } do
      assert.is_nil(complaint("k.c", text .. KERNEL), text)
    end
  end)
end)

describe("a function's parameters", function()
  it("must not read the arguments as something else", function()
    for parameters, message in pairs {
      ["double *y, float a"] = "'y', is an array of f32, but k in k.cu takes `double *y`",
      ["const unsigned *y, float a"] = "takes `const unsigned *y`",
      ["float a, float *y"] = "argument 1, 'y'",
      ["float *y, double a"] = "'a', is a scalar f32",
      ["float *y, float a, int n"] = "takes `int n`, but the spec has no argument 3",
    } do
      local text = ("__global__ void k(%s) {}"):format(parameters)
      assert.matches(message, complaint("k.cu", text), 1, true)
    end
  end)

  it("pass where C converts them, or where their types are not plain", function()
    for _, text in ipairs {
      "void k(float *restrict y, double a) {}", "void k(real *y, float a) {}",
      "void k(unsigned char *y, float a) {}", "void k(float y[], float a) {}",
      "#define double float\nvoid k(double *y, float a) {}", "void k(ALL_OF_THEM) {}",
      "#if A\nvoid k(double *y, float a) {}\n#else\nvoid k(float *y, float a) {}\n#endif",
    } do
      assert.is_nil(complaint("k.c", text), text)
    end
  end)
end)

describe("a habit from another language", function()
  it("is answered with what to write", function()
    for body, remedy in pairs {
      ["v.y[i] = x[i]"] = "as v.x",
      ["v.y[i] = sqrt(v.x[i])"] = "did you mean hone.sqrt?",
      ["v.y[i] += v.x[i]"] = "Lua has no +=",
    } do
      local path = scratch:write("k.lua", ([[
        return hone.kernel { name = "k", problem = { n = 8, type = "f32" },
          args = { hone.inout "y", hone.input "x" }, body = function(v, i) %s end }
      ]]):format(body))
      assert.matches(remedy, specs.message(specs.plan, path, {}), 1, true)
    end
  end)
end)
