-- The function that a header makes of a user's C source must do what was verified.
local collections = require "generator.collections"
local system = require "tests.support.system"

local succeeded = system.succeeded

local SPEC = [[
return hone.external {
  name = "twice", source = "twice.c", problem = { n = 256 },
  args = {
    hone.output { "new", type = "f32", count = "n" }, hone.input { "x", type = "f32", count = "n" },
    hone.scalar { "n", type = "i64", value = "n" },
  },
  %s
}
]]

local MAIN = [[
%s
#include "twice.h"
static float x[256], y[256];
static int run(void)
{
    for (int i = 0; i < 256; i++) x[i] = (float)i;
    hone_twice(y, x, 256);
    for (int i = 0; i < 256; i++)
        if (y[i] != 2 * x[i]) return 1;
    return 0;
}
int main(int argc, char **argv)
{
    int status = 0;
    (void)argv;
    if (argc == 1) return run();
#pragma omp parallel num_threads(2)
#pragma omp single
    status = run();
    return status;
}
]]

describe("an exported external kernel", function()
  local scratch
  before_each(function()
    scratch = system.scratch()
  end)

  -- Gives the export's messages.
  local function export(fields, includes, body)
    scratch:write("twice.lua", SPEC:format(fields))
    scratch:write("twice.c", ("%s\nvoid twice(float *y, const float *x, long n)\n{\n%s\n}\n")
      :format(includes, body))
    succeeded(scratch:hone { "tune", "twice.lua" })
    return succeeded(scratch:hone { "export", "twice.lua", "-o", "twice.h" }).stderr
  end

  local function build(lead, compiler, ...)
    system.need_tools(compiler)
    scratch:write("main.c", MAIN:format(lead))
    return scratch:run { compiler, "-O2", "main.c", ... }
  end

  local function need_two_threads()
    if system.this_cpu().threads < 2 then
      system.skip "needs two CPUs"
    end
  end

  it("has exactly its tuned team if it numbers its threads, or refuses", function()
    need_two_threads()
    export('tune = { NT = { 2 } }, threads = "NT"', "#include <omp.h>", [[
#pragma omp parallel
for (long i = omp_get_thread_num(); i < n; i += NT) y[i] = 2 * x[i];]])
    assert.matches("Compile and link with %-fopenmp", scratch:read "twice.h")
    succeeded(build("", "gcc", "-fopenmp"))
    succeeded(scratch:run({ "./a.out" }, { OMP_NUM_THREADS = "1" }))
    assert.matches("needs a team of 2", scratch:run({ "./a.out", "nested" }).stderr)
  end)

  it("has at most its tuned team otherwise", function()
    export('tune = { NT = { 1 } }, threads = "NT"', "#include <omp.h>", [[
#pragma omp parallel for
for (long i = 0; i < n; i++) y[i] = 2 * x[i] * omp_get_num_threads();]])
    succeeded(build("", "gcc", "-fopenmp"))
    succeeded(scratch:run({ "./a.out" }, { OMP_NUM_THREADS = "3" }))
    succeeded(scratch:run { "./a.out", "nested" })
  end)

  it("runs in any team if it asks for the team's size", function()
    need_two_threads()
    export('tune = { NT = { 2 } }, threads = "NT", flags = { "-fno-common", "-UNDEBUG" }',
      "#include <omp.h>", [[
#pragma omp parallel
for (long i = omp_get_thread_num(); i < n; i += omp_get_num_threads()) y[i] = 2 * x[i];]])
    succeeded(build("", "gcc", "-fopenmp", "-Wall", "-Werror"))
    succeeded(scratch:run { "./a.out", "nested" })
  end)

  it("is not offered where a flag that changes its meaning would be lost", function()
    local body = "for (long i = 0; i < n; i++) y[i] = 2 * x[i];"
    assert.matches("cannot carry the flag %-funsigned%-char",
      export('tune = { A = { 1 } }, flags = { "-funsigned-char" }', "", body))
    assert.not_matches("HONE_HAS_TWICE", scratch:read "twice.h")
    assert.matches("only for gcc", export('tune = { A = { 1 } }, flags = { "-fwrapv" }', "", body))
    succeeded(build("", "gcc", "-Werror"))
    assert.no.equal(0, build("", "clang", "-Werror").status)
  end)

  it("keeps apart from the application's macros and keywords, and names its libraries", function()
    export("tune = { T = { 2 } }", "#include <math.h>",
      "for (long i = 0; i < n; i++) y[i] = ldexpf(x[i], T - 1);")
    assert.matches("Link with %-lm", scratch:read "twice.h")
    succeeded(build("#define T 5\n#define twice 6", "g++", "-Werror"))
    succeeded(scratch:run { "./a.out" })
  end)

  it("takes the path that was tuned where its source asks for an instruction set", function()
    if not collections.holds(system.this_cpu().isas, "avx2") then
      system.skip "needs AVX2"
    end
    export("tune = { A = { 1 } }", "", [[
#ifdef __AVX2__
for (long i = 0; i < n; i++) y[i] = 2 * x[i];
#endif]])
    for _, compiler in ipairs { "gcc", "g++", "clang" } do
      succeeded(build("", compiler))
      succeeded(scratch:run { "./a.out" })
    end
  end)
end)
