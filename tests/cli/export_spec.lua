local emulator = require "tests.support.emulator"
local lfs = require "lfs"
local records = require "tests.support.records"
local system = require "tests.support.system"

local succeeded = system.succeeded

local function tune(scratch, ...)
  succeeded(scratch:hone { "tune", "--device", "cpu", "--max-evals", "2", ... })
end

local function exported(scratch, ...)
  return succeeded(scratch:hone { "export", "-o", "-", ... }).stdout
end

describe("hone export", function()
  local scratch
  before_each(function()
    scratch = system.scratch()
  end)

  local function assert_refused(status, words, ...)
    local result = scratch:hone { "export", ... }
    assert.equal(status, result.status, result.stderr)
    assert.matches(words, result.stderr, 1, true)
  end

  it("leaves the file alone when nothing was tuned or the usage is bad", function()
    scratch:write("kept.h", "kept")
    assert_refused(1, "hone tune", "copy", "-o", "kept.h")
    assert_refused(2, "name a kernel", "-o", "kept.h")
    assert_refused(2, "-o FILE.h", "copy")
    tune(scratch, "copy", "bytes=4K")
    assert_refused(1, "fill", "copy", "fill", "-o", "kept.h")
    assert_refused(2, "C identifier", "copy", "--prefix", "my-app", "-o", "kept.h")
    assert_refused(2, "not a header", "copy", "-o", scratch.db)
    assert_refused(2, "not a header that hone wrote", "copy", "-o", "kept.h")
    assert_refused(1, "cannot write", "copy", "-o", "missing/tuned.h")
    assert.equal("kept", scratch:read "kept.h")
  end)

  it("writes the same bytes again, also from a merged copy, and keeps the time stamp", function()
    tune(scratch, "dot", "n=100,4K")
    succeeded(scratch:hone { "export", "dot", "-o", "é a.h" })
    lfs.touch(scratch:path "é a.h", 1000, 1000)
    succeeded(scratch:hone { "export", "dot", "dot", "-o", "é a.h" })
    assert.equal(1000, lfs.attributes(scratch:path "é a.h", "modification"))
    succeeded(scratch:hone { "db", "merge", scratch.db, "--db", "fleet.db" })
    local text = exported(scratch, "dot", "--db", "fleet.db", "--machine", "all")
    assert.equal(scratch:read "é a.h", text)
    assert.matches("n=4096 type=f32 .-x plain loop", text)
  end)

  it("gives an external kernel's macros, and a function", function()
    local spec = records.small_kernel(scratch)
    tune(scratch, spec, "n=64", "--only", "STEP=2", "--only", "WAY=down")
    tune(scratch, spec, "n=4K", "--only", "STEP=1", "--only", "WAY=up")
    scratch:write("twice.h", exported(scratch, spec))
    scratch:write("other.c", '#include "twice.h"\n')
    scratch:write("main.c", [[
#include "twice.h"
int main(void)
{
    enum { up = 1, down };
    static float x[5000] = {1, 2, 3}, y[5000];
    hone_twice(y, x, 2);
    hone_twice(y + 2, x + 2, 4998);
    return y[1] != 4 || y[2] != 6 || HONE_TWICE_STEP != 1 || HONE_TWICE_N4096_WAY != up ||
           HONE_TWICE_N64_STEP > 2 || HONE_TWICE_PAD_BYTES != 0;
}
]])
    for _, compiler in ipairs {
      { "gcc", "-std=c99" }, { "g++", "-xc++" }, { "clang", "-std=c99" },
    } do
      system.need_tools(compiler[1])
      succeeded(scratch:run { compiler[1], compiler[2], "-O2", "-Wall", "-Wextra", "-pedantic",
        "-Werror", "main.c", "other.c" })
      succeeded(scratch:run { "./a.out" })
    end
  end)

  it("gives each request its own problem words, and a spec its defaults", function()
    tune(scratch, "dot", "n=100", "type=f32,f64", "--threads", "999")
    tune(scratch, "sum", "n=100", "type=f32,f64", "--threads", "999")
    local function functions(...)
      local names = {}
      for name in exported(scratch, ...):gmatch "#define HONE_HAS_([%w_]+)" do
        names[#names + 1] = name
      end
      return table.concat(names, " ")
    end
    assert.equal("DOT_F64 SUM_F64", functions("dot", "sum", "type=f64", "--threads", "999"))
    assert.equal("DOT_F64 SUM_F32", functions("dot", "type=f64", "+", "sum", "type=f32"))
    assert.equal("DOT_F32 DOT_F64 SUM_F64", functions("dot", "+", "sum", "type=f64"))
    assert.equal("DOT_F32 DOT_F64", functions("dot", "type=f64", "+", "dot", "type=f32"))
    assert_refused(2, "each side of +", "dot", "+", "-o", "-")
    assert_refused(1, "other --threads or --cache", "dot", "--cache", "cold", "-o", "-")

    local text = [[return hone.kernel { name = "times", problem = { n = 64, k = 7777 },
      args = { hone.inout { "y" } }, body = function(v, i) v.y[i] = v.y[i] * v.k end }]]
    scratch:write("times.lua", text)
    tune(scratch, "times.lua", "k=7777,5555")
    assert.matches("k=7777", exported(scratch, "times.lua"))
    assert.not_matches("k=5555", exported(scratch, "times.lua"))
    assert.not_matches("k=7777", exported(scratch, "times.lua", "k=5555"))
    assert_refused(2, "differ in k", "times.lua", "k=5555,7777", "-o", "-")
    assert_refused(2, "differ in k", "times.lua", "+", "times.lua", "k=5555", "-o", "-")

    scratch:write("text.lua", (text:gsub('"times"', '"text"'):gsub("k = ", 'mode = "a", k = ')))
    tune(scratch, "text.lua", "mode=12")
    assert.matches("mode=12", exported(scratch, "text.lua", "mode=12"))

    scratch:write("other.lua", (text:gsub("%* v.k", "+ v.k")))
    tune(scratch, "other.lua", "n=128")
    assert_refused(2, "both named times", "times.lua", "other.lua", "-o", "-")
  end)

  it("takes merged source only with its spec or --trust-source, and never old source", function()
    local spec = records.small_kernel(scratch)
    tune(scratch, spec, "--only", "STEP=1")
    succeeded(scratch:hone { "db", "merge", scratch.db, "--db", "fleet.db" })
    assert_refused(1, "--trust-source", "twice", "--db", "fleet.db", "-o", "twice.h")
    assert.matches("edition 1", exported(scratch, "twice", "--db", "fleet.db", "--trust-source"))
    assert.matches("edition 1", exported(scratch, spec, "--db", "fleet.db"))
    assert_refused(2, "not a header", spec, "-o", spec)
    records.small_kernel(scratch, 2)
    assert_refused(1, "has changed", spec, "-o", "twice.h")
  end)

  it("takes an earlier release's built-in, until this release's is tuned", function()
    system.need_tools "sqlite3"
    tune(scratch, "dot", "n=100", "type=f64")
    succeeded(scratch:run { "sqlite3", scratch.db, "UPDATE study SET source = 'earlier'" })
    local earlier = succeeded(scratch:hone { "export", "dot", "-o", "-" })
    assert.matches("hone_dot_f64", earlier.stdout)
    assert.matches("tuned with another source", earlier.stderr)
    tune(scratch, "dot", "n=100", "type=f32")
    assert.not_matches("hone_dot_f64", exported(scratch, "dot"))
  end)

  it("serves only the tuned sizes of an external kernel whose conditions name the size", function()
    local spec = records.small_kernel(scratch)
    system.write(spec, (system.read(spec):gsub("tune =", 'where = { "n %% STEP == 0" }, %0')))
    tune(scratch, spec, "n=64", "--only", "STEP=2")
    scratch:write("twice.h", exported(scratch, spec))
    scratch:write("main.c", [[
#include "twice.h"
static float x[64] = {1}, y[64];
int main(int argc, char **argv) { hone_twice(y, x, 65 - argc); return y[0] != 2; }
]])
    succeeded(scratch:run { "cc", "main.c" })
    succeeded(scratch:run { "./a.out" })
    assert.matches("hone_twice has no variant", scratch:run({ "./a.out", "63" }).stderr)
  end)

  it("takes a GPU's results from a merged copy", function()
    for _, device in ipairs { "cuda:0", "hip:0" } do
      succeeded(scratch:hone({ "tune", "scale", "n=1K", "--device", device, "--max-evals", "1" },
        emulator.env()))
    end
    succeeded(scratch:hone { "db", "merge", scratch.db, "--db", "fleet.db" })
    local text = exported(scratch, "scale", "--machine", "all", "--db", "fleet.db")
    assert.matches("hone_scale_f32_cuda.*hone_scale_f32_hip", text)
    assert.equal(exported(scratch, "scale", "--machine", "all"), text)
  end)

  it("marks the GPU functions and macros of an emulated device, and hides them from C", function()
    local env = emulator.env()
    scratch:write("ones.cu", 'extern "C" __global__ void ones(int *y) { y[threadIdx.x] = 1; }')
    scratch:write("ones.lua", [[
return hone.external {
  name = "ones", source = "ones.cu", entry = "ones", problem = { n = 32 }, tune = { TILE = { 4 } },
  args = { hone.output { "y", type = "i32", count = "n" } }, grid = { "1" }, block = { "n" },
}
]])
    for _, request in ipairs {
      { "fill", "bytes=4K", "hip:0" }, { "ones.lua", "n=64", "cuda:0" },
    } do
      succeeded(scratch:hone({ "tune", request[1], request[2], "--device", request[3],
        "--max-evals", "1" }, env))
    end
    local text = exported(scratch, "fill", "ones", "--machine", "all")
    assert.matches("hone_fill_hip on [^\n]*EMULATED", text)
    assert.matches("HONE_ONES_N64_LAUNCH_BLOCK 64, 1, 1", text)
    scratch:write("gpu.h", text)
    scratch:write("main.c", '#include "gpu.h"\nint main(void) { return HONE_FILL_PAD_BYTES; }\n')
    succeeded(scratch:run { "cc", "-std=c99", "-pedantic", "-Werror", "main.c" })
  end)
end)

describe("the example application", function()
  local scratch
  before_each(function()
    scratch = system.scratch()
    system.output { "cp", "-r", system.root .. "/examples/application", scratch:path "my app" }
  end)

  it("builds with Make, and solves its system", function()
    system.need_tools "make"
    succeeded(scratch:run { "make", "-C", "my app", "HONE=" .. system.program,
      "TUNE_OPTIONS=--max-evals 1 --threads 1" })
    assert.matches("^100003 of 100003", succeeded(scratch:run { "my app/solve" }).stdout)
  end)

  it("builds with CMake, and again only when a spec changes", function()
    system.need_tools("cmake", "ninja")
    succeeded(scratch:run { "cmake", "-G", "Ninja", "-S", "my app", "-B", "build",
      "-Dhone_DIR=" .. system.root .. "/cmake", "-DHONE_EXECUTABLE=" .. system.program,
      "-DTUNE_OPTIONS=--max-evals;1;--threads;1" })
    local function build()
      return succeeded(scratch:run { "cmake", "--build", "build" }).stdout
    end
    assert.matches("Building C object", build())
    succeeded(scratch:run { "build/solve" })
    assert.no.matches("Building C object", build())

    local wrong = scratch:read("my app/blend.lua"):gsub("%] %+ v.b", "] - v.b")
    scratch:write("my app/blend.lua", wrong)
    assert.matches("Building C object", build())
    assert.equal(1, scratch:run({ "build/solve" }).status)
  end)

  it("exports from CMake what it asked for, whatever else the database holds", function()
    system.need_tools("cmake", "ninja")
    tune(scratch, "dot", "n=64", "type=f32,f64", "--db", "own.db")
    scratch:write("main.c", [[
#include "tuned.h"
#if defined(HONE_HAS_DOT_F32) || !defined(HONE_HAS_DOT_F64) || !defined(HONE_HAS_SUM_F32)
#error "the wrong functions"
#endif
int main(void) { return 0; }
]])
    scratch:write("CMakeLists.txt", [[
cmake_minimum_required(VERSION 3.18)
project(asking C)
find_package(hone REQUIRED)
add_executable(main main.c)
hone_tune(main KERNELS dot type=f64 n=128  sum n=64  OPTIONS --max-evals 1 --db own.db --threads=1)
]])
    succeeded(scratch:run { "cmake", "-G", "Ninja", "-B", "build",
      "-Dhone_DIR=" .. system.root .. "/cmake", "-DHONE_EXECUTABLE=" .. system.program })
    succeeded(scratch:run { "cmake", "--build", "build" })
    assert.not_matches("n=64 type=f64", scratch:read "build/hone/main/tuned.h")
  end)
end)
