-- Headers of real variants, under each compiler and on each processor.
local build_header = require("spec.export").header
local results = require "tests.generator.header.results"
local system = require "tests.support.system"

local FUNCTIONS = { "copy", "fill", "triad_f32", "dot_f32", "sum_f64", "hypot_f32" }
local STRICT = "-Wall -Wextra -pedantic -Wshadow -Werror"

local scratch = system.scratch()
scratch:write("every_size.c", system.read "tests/generator/header/every_size.c")

local function export(name, functions, fleet, prefix)
  local kernels = results.kernels(functions, fleet)
  scratch:write(name, build_header({ kernels = kernels, prefix = prefix }).text)
end

local function run(line)
  local words = {}
  for word in line:gmatch "%S+" do
    table.insert(words, word)
  end
  if not words[1]:find "^%./" then
    system.need_tools(words[1])
  end
  return system.output(words, { folder = scratch.folder, env = { OMP_NUM_THREADS = 3,
    OMP_WAIT_POLICY = "passive" } })
end

local FLEET = {
  results.device "sse2", results.device "avx2", results.device "avx512", results.device "neon",
  results.device("cuda", "sm_80"), results.device("cuda", "sm_90"),
  results.device("hip", "gfx90a"), results.device("hip", "gfx1030"),
}
FLEET[5].sms, FLEET[8].sms = 108, 40

describe("a fleet's header", function()
  setup(function()
    export("tuned.h", FUNCTIONS, FLEET)
  end)

  for _, compiler in ipairs {
    "gcc -std=c99 -O0", "gcc -std=c99 -O2 -fopenmp", "g++ -x c++ -O2", "clang -std=c99 -O2",
    "clang++ -x c++ -O0 -fopenmp",
  } do
    it("is right at every size under " .. compiler, function()
      run(("%s %s every_size.c -lm -o every_size"):format(compiler, STRICT))
      assert.equal("right\n", run "./every_size")
    end)
  end

  it("is right on older x86 processors", function()
    run "x86_64-linux-gnu-gcc -O1 -static every_size.c -lm -o every_size"
    for _, model in ipairs { "Conroe", "Haswell" } do
      assert.equal("right\n", run(("qemu-x86_64 -cpu %s every_size"):format(model)))
    end
  end)

  it("is right on Arm, where it uses NEON", function()
    run(("aarch64-linux-gnu-gcc -std=c99 -O2 -static %s every_size.c -lm -o arm"):format(STRICT))
    assert.matches("hone_dot_f32_variant", run "aarch64-linux-gnu-nm arm")
    assert.equal("right\n", run "qemu-aarch64 arm")
  end)

  local GPU_CALLS = [[
#include "tuned.h"
float call(float *a, size_t n)
{
    if (hone_copy_API(a, a + n, n, 0) || hone_dot_f32_API(a, a, a + n, n, 0)) return 0;
    return hone_dot_f32(a, a, n);
}
]]

  it("compiles under nvcc", function()
    scratch:write("calls.cu", (GPU_CALLS:gsub("API", "cuda")))
    run "nvcc -arch=sm_80 -Werror all-warnings -Xcompiler -Wall,-Wextra,-Werror -c calls.cu"
    assert.matches("cudaLaunchKernel", run "nm calls.o")
  end)

  it("compiles under hipcc", function()
    scratch:write("calls.hip", (GPU_CALLS:gsub("API", "hip")))
    run(("hipcc --offload-arch=gfx90a -O1 %s -c calls.hip -o calls.o"):format(STRICT))
    assert.matches("hipLaunchKernel", run "nm calls.o")
  end)
end)

describe("headers", function()
  it("keep a product unfused where it was verified so", function()
    export("hypot.h", { "hypot_f32" }, { FLEET[2] })
    scratch:write("hypot.c", '#include "hypot.h"\nvoid f(float *y) { hone_hypot_f32(y, y, *y); }')
    local assembly = run "x86_64-linux-gnu-gcc -O2 -fopenmp -S -o - hypot.c"
    assert.matches("vmulps", assembly)
    assert.no.matches("vfmadd", assembly)
  end)

  it("refuse Intel's assembler syntax, in which their instructions would be wrong", function()
    export("dot.h", { "dot_f32" }, { FLEET[2] })
    scratch:write("dot.c", '#include "dot.h"\nfloat f(float *x) { return hone_dot_f32(x, x, 99); }')
    system.need_tools "clang"
    local built = scratch:run { "clang", "--target=x86_64-linux-gnu", "-masm=intel", "-c", "dot.c" }
    assert.matches("error: hone_dot_f32 cannot be compiled with -masm=intel", built.stderr, 1, true)
  end)

  it("add no code to a debug build that does not call them", function()
    export("idle.h", FUNCTIONS, FLEET)
    scratch:write("idle.c", '#include "idle.h"\n')
    run "gcc -O0 -c idle.c"
    assert.not_matches(" [tT] ", run "nm idle.o")
  end)

  it("use no threads in a forked child, which would wait for its parent's", function()
    export("copy.h", { "copy" }, FLEET)
    scratch:write("fork.c", [[
#include "copy.h"
#include <sys/wait.h>
#include <unistd.h>
static char clock = 7, from[1 << 20] = {7}, to[1 << 20];
int main(void)
{
    int status = 1;
#pragma omp parallel
#pragma omp single
    status = 2;
    if (fork() == 0) {
        alarm(20);
        hone_copy(to, from, sizeof to);
        return to[0] != clock;
    }
    wait(&status);
    return status != 0;
}
]])
    assert.matches("#pragma omp parallel", scratch:read "copy.h")
    run "gcc -O1 -fopenmp fork.c -o fork"
    run "./fork"
  end)

  it("need no link flags, however many a unit or a program has", function()
    local fleet = { FLEET[2], FLEET[4] }
    export("one.h", { "copy", "dot_f32" }, fleet)
    export("two.h", { "dot_f32", "sum_f32" }, { FLEET[1] })
    export("mine.h", { "dot_f32" }, fleet, "mine")
    scratch:write("other.c", [[
#include "one.h"
float other(const float *x) { return hone_dot_f32(x, x, 3); }
]])
    scratch:write("main.c", [[
#include "one.h"
#include "two.h"
#include "mine.h"
#include "one.h"
float other(const float *x);
int main(void)
{
    const float x[] = {1, 2, 3};
    float y[3];
    hone_copy(y, x, sizeof y);
    return other(y) + mine_dot_f32(x, y, 3) + hone_sum_f32(y, 3) != 34 + MINE_DOT_PAD_BYTES;
}
]])
    run(("cc -std=c99 -O2 %s main.c other.c -o several"):format(STRICT))
    run "./several"
  end)
end)
