-- Tunes users' own sources, to see each feature of hone.external reach the kernel.
local emulator = require "tests.support.emulator"
local system = require "tests.support.system"

local function only(restrictions)
  local words = {}
  for restriction in restrictions:gmatch "%S+" do
    words[#words + 1] = "--only=" .. restriction
  end
  return table.unpack(words)
end

-- Gives the status of each variant by its value of `key`, and the result.
local function tune(scratch, words, key, env)
  local result = scratch:json({ "tune", table.unpack(words) }, env).results[1]
  local statuses, messages = {}, {}
  for _, variant in ipairs(result.variants) do
    statuses[variant.config[key]], messages[variant.config[key]] = variant.status, variant.message
  end
  return statuses, messages, result
end

describe("a C source", function()
  it("gets every kind of input, macro and flag, however its files were saved", function()
    local scratch = system.scratch()
    local header = "{'descr': '<i2', 'fortran_order': False, 'shape': (2, 2), }\n"
    scratch:write("dätä dir/a.npy",
      "\x93NUMPY\1\0" .. string.pack("<s2i2i2i2i2", header, 1, 2, 3, 4))
    scratch:write("dätä dir/b.raw", string.pack("dddd", 10, 20, 30, 40))
    scratch:write("dätä dir/inc/real.h",
      "\xEF\xBB\xBF#pragma once\r\n// caf\xE9\r\ntypedef REAL real;\r\n")
    scratch:write("dätä dir/sum.c", [[
#include <real.h>
void sum(real *y, short *a, double *b, int *c, real *d, unsigned *e, double s, int n) {
#pragma omp parallel for
    for (int i = 0; i < n; i++)
        y[i] = (a[i] OPERATOR b[i]) + c[i] + d[i] + (e[i] < n) + s + FROM_FLAG +
               "]] .. "\xE9" .. [["[1];
}
void expected(real *y, short *a, double *b, int *c, real *d, unsigned *e, double s, int n) {
    for (int i = 0; i < n; i++) y[i] = 11 * (i + 1) + i * n + 0.5 + 1 + 0.25 + 100;
}]])
    local spec = [[
return hone.external {
  name = "sum", source = "sum.c", reference = "expected", include = { "inc" },
  problem = { n = 4, type = "f32" },
  defines = { REAL = "type == 'f32' and 'float' or 'double'" }, flags = { "${FLAGS}" },
  args = {
    hone.output "y", hone.input { "a", type = "i16", file = "a.npy" },
    hone.input { "b", type = "f64", file = "b.raw" },
    hone.input { "c", type = "i32", fill = function(i, problem) return i * problem.n end },
    hone.input { "d", fill = 0.5 },
    hone.input { "e", type = "u32", fill = { low = 0, high = "n - 1" } },
    hone.scalar { "s", value = "1 / n" }, hone.scalar { "n", type = "i64" },
  },
  tune = { OPERATOR = { "+", "-", "+ +", "?" }, FLAGS = { "-O1 -DFROM_FLAG=100" } },
}]]
    scratch:write("dätä dir/sum.lua", "\xEF\xBB\xBF" .. spec:gsub("\n", "\r\n"))
    for _, type in ipairs { "type=f32", "type=f64" } do
      local statuses, messages = tune(scratch, { "dätä dir/sum.lua", type }, "OPERATOR")
      assert.same({ ["+"] = "ok", ["-"] = "wrong", ["+ +"] = "ok", ["?"] = "compile_error" },
        statuses)
      assert.matches("sum.c:5", messages["?"])
    end
  end)

  it("keeps its measurements when a list grows, but not when a header changes", function()
    local scratch = system.scratch()
    local spec = [[return hone.external { name = "put", source = "put.c", tune = { H = { %s } },
      args = { hone.output { "y", type = "i32", count = 1 } } }]]
    scratch:write("put.c", "#include H\nvoid put(int *y) { *y = VALUE; }")
    scratch:write("a.h", "#define VALUE 1\n")
    scratch:write("b.h", "#define VALUE 1\n")
    local function run(list)
      scratch:write("put.lua", spec:format(list))
      local statuses, _, result = tune(scratch, { "put.lua" }, "H")
      assert.equal("the default configuration", result.checked_against)
      local cached = 0
      for _, variant in ipairs(result.variants) do
        cached = cached + (variant.cached and 1 or 0)
      end
      return statuses['"b.h"'], cached
    end
    assert.same({ nil, 0 }, { run [['"a.h"']] })
    assert.same({ "ok", 1 }, { run [['"a.h"', '"b.h"']] })
    scratch:write("b.h", "#define VALUE 2\n")
    assert.same({ "wrong", 0 }, { run [['"a.h"', '"b.h"']] })
  end)

  it("is checked against a given answer, and may tune gcc's unroll pragma", function()
    local scratch = system.scratch()
    scratch:write("y.raw", string.pack("fff", 0, 2, 4))
    scratch:write("ramp.c", [[
void ramp(float *y) {
#pragma GCC unroll STEP
    for (int i = 0; i < 3; i++) y[i] = i * STEP;
}]])
    scratch:write("ramp.lua", [[return hone.external { name = "ramp", source = "ramp.c",
      tune = { STEP = { 1, 2 } }, args = { hone.output { "y", type = "f32", count = 3,
      answer = "y.raw" } } }]])
    assert.same({ "wrong", "ok" }, (tune(scratch, { "ramp.lua" }, "STEP")))
    scratch:write("y.raw", string.pack("fff", 0, 1, 2))
    assert.same({ "ok", "wrong" }, (tune(scratch, { "ramp.lua" }, "STEP")))
  end)

  it("is warned of a tuning parameter that nothing reads", function()
    local scratch = system.scratch()
    scratch:write("put.c", "void put(int *y) { *y = TILE_X; }")
    scratch:write("put.lua", [[return hone.external { name = "put", source = "put.c",
      tune = { TILEX = { 1, 2 }, TILE_X = { 1, 2 }, LEVEL = { 1, 2 } }, flags = { "-O${LEVEL}" },
      args = { hone.output { "y", type = "i32", count = 1 } } }]])
    local stderr = scratch:hone { "tune", "put.lua", "--max-evals", "1" }.stderr
    assert.matches("warning: the tuning parameter TILEX is nowhere in the source", stderr)
    assert.equal(1, system.count(stderr, "warning"))
  end)

  it("is right in the matrix product example, at a ragged size", function()
    local spec = system.root .. "/examples/matmul/matmul.lua"
    local words = { spec, "n=37", only "BLOCK_I=16 BLOCK_J=32 BLOCK_K=8,64" }
    assert.same({ [8] = "ok", [64] = "ok" }, (tune(system.scratch(), words, "BLOCK_K")))
  end)
end)

describe("a CUDA source", function()
  it("may hold its reference, a main, a template and Kernel Tuner's macros", function()
    local scratch = system.scratch()
    scratch:write("add.cu", [[
#include <cuda_runtime.h>
#include <stdint.h>
#include <stdlib.h>
__constant__ float step[1];
__host__ __device__ float twice(float x) { return 2 * x; }
template <int SIGN> __global__ void add(float *y, const float *x, int64_t n) {
#pragma unroll loop_unroll_factor_i
    for (int i = blockIdx.x * block_size_x + threadIdx.x; i < n; i += grid_size_x * block_size_x)
        y[i] = twice(x[i]) + SIGN * kernel_tuner * step[0];
}
extern "C" void reference(float *y, const float *x, const float *by, int64_t n) {
    for (int i = 0; i < n; i++) y[i] = twice(x[i]) + by[0];
}
int main() { float *y; cudaMalloc(&y, 4); add<1><<<1, 1>>>(y, y, 1); }
]])
    scratch:write("add.lua", [[
return hone.external {
  name = "add", source = "add.cu", entry = "add<DIRECTION>", reference = "reference",
  problem = { n = 300, type = "f32" }, grid = { 2 }, block = { 32 },
  args = {
    hone.output "y", hone.input "x", hone.input { "by", count = 1, fill = 3, symbol = "step" },
    hone.scalar { "n", type = "i64" },
  },
  tune = { DIRECTION = { 1, -1 }, loop_unroll_factor_i = { 0 } },
}]])
    local statuses = tune(scratch, { "add.lua" }, "DIRECTION", emulator.env())
    assert.same({ [1] = "ok", [-1] = "wrong" }, statuses)
    if system.has_tool "nvcc" then
      assert.matches("%.entry _Z3addILi1EE", scratch:hone({ "emit", "add.lua", "--asm" }).stdout)
    end
  end)

  it("is right in the convolution example, at a ragged size", function()
    local words = {
      system.root .. "/examples/convolution/convolution.lua", "width=70", "height=9",
      only "block_size_x=16 block_size_y=2 tile_size_x=3 tile_size_y=2 read_only=1",
    }
    local statuses = tune(system.scratch(), words, "use_padding", emulator.env())
    assert.same({ [0] = "ok", [1] = "ok" }, statuses)
  end)

  it("is tuned from a T1 file", function()
    local scratch = system.scratch()
    scratch:write("triad.cu", system.read(system.case "triad.cu"))
    scratch:write("t1.json", (system.read(system.case "triad.t1.json"):gsub("16777216", "2048")))
    local words = { "t1.json", only "BLOCK=256 TILE=1 VEC=1,4 STREAM_LOAD=0 STREAM_STORE=0" }
    assert.same({ [1] = "ok", [4] = "ok" }, (tune(scratch, words, "VEC", emulator.env())))
  end)

  it("has the maths library in its reference, as under nvcc", function()
    local scratch = system.scratch()
    scratch:write("root.cu", [[
__global__ void root(float *y) { y[threadIdx.x] = sqrtf(threadIdx.x); }
void expected(float *y) { for (size_t i = 0; i < 4; i++) y[i] = sqrt(i); }]])
    scratch:write("root.lua", [[return hone.external { name = "root", source = "root.cu",
      reference = "expected", tune = { BLOCK = { 4, 2 } }, grid = 1, block = "BLOCK",
      args = { hone.output { "y", type = "f32", count = 4 } } }]])
    assert.same({ [4] = "ok", [2] = "wrong" },
      (tune(scratch, { "root.lua" }, "BLOCK", emulator.env())))
  end)

  it("is checked against a T1 file's ReferenceArguments, by each method", function()
    local scratch = system.scratch()
    scratch:write("put.cu", "__global__ void put(float *y) { y[threadIdx.x] = 10 + OFF; }")
    scratch:write("y.raw", string.pack("ffff", 10, 10, 10, 10))
    local function statuses(fill, method, threshold)
      scratch:write("put.json", ([=[{
        "ConfigurationSpace": {"TuningParameters": [{"Name": "OFF", "Values": "[3, 0, 1]"}]},
        "KernelSpecification": {"Language": "CUDA", "KernelName": "put", "KernelFile": "put.cu",
          "GlobalSize": {"X": 1}, "LocalSize": {"X": 4},
          "Arguments": [{"Name": "y", "Type": "float", "MemoryType": "Vector", "Size": 4}],
          "ReferenceArguments": [{"Name": "right", "TargetName": "y", %s,
            "ValidationMethod": "%s", "ValidationThreshold": %s}]}}]=]):format(fill, method,
        threshold))
      local found = tune(scratch, { "put.json" }, "OFF", emulator.env())
      return table.concat({ found[0], found[1], found[3] }, " ")
    end
    local constant = '"FillType": "Constant", "FillValue": 10'
    local file = '"FillType": "BinaryRaw", "DataSource": "y.raw"'
    assert.equal("ok ok wrong", statuses(constant, "SideBySideComparison", 2))
    assert.equal("ok ok wrong", statuses(file, "SideBySideRelativeComparison", 0.2))
    assert.equal("ok wrong wrong", statuses(file, "AbsoluteDifference", 3))

    local misnamed = system.read(scratch:path "put.json"):gsub('TargetName": "y', "%0y")
    local result = scratch:hone({ "tune", scratch:write("put.json", misnamed) }, emulator.env())
    assert.matches("unknown output 'yy'; did you mean 'y'", result.stderr)
  end)
end)
