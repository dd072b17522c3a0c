-- Which variant a call reaches. These variants do nothing but return their own number.
local build_header = require("spec.export").header
local system = require "tests.support.system"

local PORTABLE = 99

local function artifact(number, traits)
  local made = { entry = "probe_entry", prelude = "", config = {} }
  made.source = ([[
static int probe_entry(const void *p, size_t m, size_t n)
{
    (void)p, (void)m, (void)n;
    return %d;
}
]]):format(number)
  for key, value in pairs(traits or {}) do
    made[key] = value
  end
  return made
end

local function cpu(name, vendor, family, model, arch)
  local identity = { vendor = vendor, family = family, model = model }
  return { backend = "cpu", name = name, arch = arch or "x86_64", cpu = identity, toolchain = "cc" }
end

local HOST = cpu("host", "none", 0, 0, system.output({ "uname", "-m" }):match "%S+")

-- Each finalist is { number, time, traits... }.
local function result(problem, finalists, more)
  local made = {
    kernel = "probe", problem = problem, device = HOST, threads = 4, tuned_at = "2000",
    baseline = { name = "loop", time_s = 2 }, finalists = {},
    definition = {
      interface = {
        name = "probe", result = "int", parameters = "const void *p, size_t m, size_t n",
        arguments = "p, m, n", pointers = { "p" }, portable = artifact(PORTABLE),
        sizes = { { parameter = "m", argument = "m" }, { parameter = "n", argument = "n" } },
        in_place_test = "p == (const void *)8192",
        constants = { stride = 12 }, extras = "enum { @function@_extra = 5 };\n",
      },
    },
  }
  problem.m = problem.m or 1
  for position, finalist in ipairs(finalists) do
    local traits = { threads = finalist.threads, features = finalist.features }
    local config = { number = finalist[1], store = finalist.store, width = finalist.width }
    traits.config, traits.library = config, finalist.library
    made.finalists[position] = { config = config, time_s = finalist[2] or 1, tied = finalist.tied }
    made.finalists[position].artifact = finalist[1] and artifact(finalist[1], traits) or nil
  end
  for key, value in pairs(more or {}) do
    made[key] = value
  end
  made.machine = made.device.name
  return made
end

local function build(results)
  return build_header { kernels = { { operand = "probe", results = results } } }
end

local scratch = system.scratch()

-- Builds a program that prints these C expressions. AT(n) is an aligned call.
local function compile(results, expressions, command)
  scratch:write("probe.h", build(results).text)
  scratch:write("probe.c", ([[
#include "probe.h"
#include <stdio.h>
#define AT(n) hone_probe(NULL, 1, n)
#define OFF(bytes, n) hone_probe((const void *)(4096 + bytes), 1, n)
static inline int nested(size_t n)
{
    int got = 0;
#pragma omp parallel num_threads(2)
#pragma omp single
    got = AT(n);
    return got;
}
int main(void)
{
    const int got[] = {%s};
    for (size_t i = 0; i < sizeof got / sizeof got[0]; i++) printf(i ? " %%d" : "%%d", got[i]);
}
]]):format(expressions))
  command = command or { "cc" }
  system.output({ command[1], "-Werror", "-o", "probe", "probe.c", table.unpack(command, 2) },
    { folder = scratch.folder })
  return scratch:path "probe"
end

local function printed(results, expressions)
  return system.output { compile(results, expressions) }
end

describe("an exported function", function()
  it("changes variant at the crossover, or at the geometric mean", function()
    assert.equal("1 1 2 2 3 3", printed({
      result({ n = 100 }, { { 1 } }),
      result({ n = 10000 }, { { 2 } }),
      result({ n = 1 << 40 }, { { 3 } }, { crossover = { parameter = "n", value = 5 << 32 } }),
    }, "AT(0), AT(999), AT(1000), AT((5ull << 32) - 1), AT(5ull << 32), AT(SIZE_MAX)"))
  end)

  it("changes variant at a measured crossover though the one before it ties again", function()
    assert.equal("1 2 2", printed({
      result({ n = 100 }, { { 1 } }),
      result({ n = 1000 }, { { 2 }, { 1, 1.02, tied = true } },
        { crossover = { parameter = "n", value = 200 } }),
    }, "AT(199), AT(200), AT(1000)"))
  end)

  -- Each race is { size, { number, time }... }.
  local function raced(...)
    local races = {}
    for position, race in ipairs { ... } do
      races[position] = { value = table.remove(race, 1), standings = {} }
      for place, standing in ipairs(race) do
        races[position].standings[place] =
          { config = { number = standing[1] }, time_s = standing[2] }
      end
    end
    return { between = { parameter = "n", races = races } }
  end

  it("takes the rival that also does well between two sizes", function()
    assert.equal("2 2 3", printed({
      result({ n = 100 }, { { 1 }, { 2, 1.005 } }),
      result({ n = 1600 }, { { 3 } },
        raced({ 400, { 3, 1 }, { 2, 1.02 }, { 1, 1.3 } }, { 200, { 2, 1 }, { 1, 1.2 }, { 3, 2 } })),
    }, "AT(100), AT(282), AT(283)"))
  end)

  it("gives the sizes between two to a variant that won only there", function()
    assert.equal("1 2 2 3", printed({
      result({ n = 100 }, { { 1 }, { 2, 1.08 } }),
      result({ n = 1600 }, { { 3 } }, raced { 400, { 2, 1 }, { 1, 1.2 }, { 3, 1.2 } }),
    }, "AT(199), AT(200), AT(799), AT(800)"))
  end)

  it("ignores races of variants that are gone, and races outside the two sizes", function()
    assert.equal("1 1 3", printed({
      result({ n = 100 }, { { 1 } }),
      result({ n = 1600 }, { { 3 } }, raced({ 200, { 3, 1 }, { 7, 2 } }, { 90, { 3, 1 } })),
    }, "AT(90), AT(399), AT(400)"))
  end)

  it("keeps one variant for neighbours that tie, but not through a wide tie", function()
    assert.equal("1 1 3", printed({
      result({ n = 100 }, { { 1 } }),
      result({ n = 1000 }, { { 2 }, { 1, 1.02, tied = true } }),
      result({ n = 10000 }, { { 3 }, { 1, 1.2, tied = true } }),
    }, "AT(100), AT(1000), AT(10000)"))
  end)

  it("keeps a variant that loses less than another test would cost", function()
    assert.equal("1 1 3", printed({
      result({ n = 100 }, { { 1, 1e-9 } }),
      result({ n = 200 }, { { 2, 2e-9 }, { 1, 2.1e-9 } }),
      result({ n = 9000 }, { { 3, 2e-7 }, { 1, 2.1e-7 } }),
    }, "AT(100), AT(200), AT(9000)"))
  end)

  it("reaches each of more ranges than it tests inline", function()
    local results, calls = {}, {}
    for number = 1, 7 do
      results[number] = result({ n = 1 << 2 * number }, { { number } })
      calls[number] = ("AT(%d)"):format(1 << 2 * number)
    end
    assert.equal("1 2 3 4 5 6 7", printed(results, table.concat(calls, ", ")))
    assert.matches("HONE_OUT_OF_LINE int hone_probe_larger1", build(results).text)
  end)

  it("takes the tuner's choice among ties, even if another was a little faster", function()
    assert.equal("1", printed({ result({ n = 9 }, { { 1 }, { 2, 0.99, tied = true } }) }, "AT(9)"))
  end)

  it("keeps to the library where a lead over it may be noise", function()
    assert.equal("2 1 1", printed({
      result({ n = 100 }, { { 1 }, { 2, 1.2, library = "memset", tied = true } }),
      result({ n = 1000 }, { { 1 }, { 2, 1.2, library = "memset" } }),
      result({ n = 10000 }, { { 1 }, { 2, 1.6, library = "memset", tied = true } }),
    }, "AT(100), AT(1000), AT(10000)"))
  end)

  it("does not keep to the library in calls so short that its own tests would show", function()
    assert.equal("1", printed({
      result({ n = 100 }, { { 1, 5e-9 }, { 2, 6e-9, library = "memset", tied = true } }),
    }, "AT(100)"))
  end)

  it("passes over a winner that cannot be exported", function()
    assert.equal("2", printed({ result({ n = 100 }, { { false }, { 2, 1.5 } }) }, "AT(100)"))
  end)

  it("does not stream at sizes far below those tuned", function()
    local nt = { 1, store = "nt" }
    assert.equal("2 1", printed({ result({ n = 1000 }, { nt, { 2, 2 } }) }, "AT(9), AT(600)"))
    assert.equal("99", printed({ result({ n = 1000 }, { nt }) }, "AT(9)"))
  end)

  it("does not stream in place", function()
    assert.equal("2 1", printed({
      result({ n = 100 }, { { 1 } }), result({ n = 10000 }, { { 2, store = "nt" } }),
    }, "AT(10000), OFF(4096, 10000)"))
  end)

  it("does not narrow its vectors in place", function()
    assert.equal("2 1 3", printed({
      result({ n = 100 }, { { 1, width = 8 } }), result({ n = 1000 }, { { 2, width = 4 } }),
      result({ n = 10000 }, { { 3, width = 8 } }),
    }, "AT(1000), OFF(4096, 1000), OFF(4096, 10000)"))
  end)

  it("chooses by alignment, and borrows sizes that an alignment lacks", function()
    assert.equal("2 3 3 4 4 1", printed({
      result({ n = 100 }, { { 1 } }),
      result({ n = 10000 }, { { 2 } }),
      result({ n = 10000, offset = 16 }, { { 3 } }),
      result({ n = 10000, offset_p = 1 }, { { 4 } }),
    }, "OFF(64, 9000), OFF(32, 9000), OFF(48, 9000), OFF(8, 9000), OFF(3, 9000), OFF(3, 100)"))
  end)

  it("tells shapes with the same area apart", function()
    assert.equal("1 2", printed({
      result({ m = 4, n = 4096 }, { { 1 } }),
      result({ m = 128, n = 128 }, { { 2 } }),
    }, "hone_probe(NULL, 3, 5000), hone_probe(NULL, 120, 125)"))
  end)

  it("goes by the newer of two results at one size", function()
    assert.equal("1", printed({
      result({ n = 100 }, { { 1 } }, { cache = "cold", tuned_at = "2001" }),
      result({ n = 100, mix = 50 }, { { 2 } }),
    }, "AT(100)"))
  end)

  it("uses threads only with OpenMP, when they are free, and at sizes that gain", function()
    local results = {
      result({ n = 1000 }, { { 2, 1e-6, threads = 4 }, { 1, 1.02e-6 } }),
      result({ n = 10000 }, { { 2, 5e-6, threads = 4 }, { 1, 15e-6 } }),
    }
    local calls = "AT(1000), AT(10000), nested(10000)"
    assert.equal("1 1 1", printed(results, calls))
    local program = compile(results, calls, { "cc", "-fopenmp" })
    assert.equal("1 2 1", system.output({ program }, { env = { OMP_NUM_THREADS = 2 } }))
    assert.equal("1 1 1", system.output({ program }, { env = { OMP_NUM_THREADS = 1 } }))
  end)

  it("starts threads at the crossover, or where one thread takes as long as they did", function()
    local function around(size, more)
      local program = compile({
        result({ n = 1000 }, { { 1, 1e-6 } }),
        result({ n = 16000 }, { { 2, 1 / 2 ^ 17, threads = 4 }, { 1, 1 / 2 ^ 16 } }, more),
      }, ("AT(%d), AT(%d)"):format(size - 1, size), { "cc", "-fopenmp" })
      return system.output({ program }, { env = { OMP_NUM_THREADS = 2 } })
    end
    assert.equal("1 2", around(8000))
    assert.equal("1 2", around(2000, { crossover = { parameter = "n", value = 2000 } }))
  end)

  it("goes by the races between two sizes for threads too", function()
    local function team(number, time_s)
      return { number, time_s, threads = 4 }
    end
    local program = compile({
      result({ n = 100 }, { team(2), { 1, 2 } }),
      result({ n = 1600 }, { team(3), { 1, 2 } }, raced { 400, { 3, 1 }, { 2, 1.2 } }),
    }, "AT(199), AT(200)", { "cc", "-fopenmp" })
    assert.equal("2 3", system.output({ program }, { env = { OMP_NUM_THREADS = 2 } }))
  end)

  it("keeps threads through a size where they lost, if they won on both sides", function()
    local won, lost = { { 2, 1, threads = 4 }, { 1, 2 } }, { { 1, 1 }, { 2, 2, threads = 4 } }
    local results = {}
    for position, finalists in ipairs { lost, won, lost, lost, won, lost } do
      results[position] = result({ n = 10 * position }, finalists)
    end
    local calls = "AT(10), AT(20), AT(30), AT(40), AT(50), AT(60)"
    local program = compile(results, calls, { "cc", "-fopenmp" })
    assert.equal("1 2 2 2 2 1", system.output({ program }, { env = { OMP_NUM_THREADS = 2 } }))
  end)

  it("judges threads against one thread of the same final, not of a faster moment", function()
    local program = compile({
      result({ n = 10000 }, { { 1, 4e-6 } }, { threads = 1 }),
      result({ n = 10000 }, { { 2, 5e-6, threads = 4 }, { 1, 9e-6 } }),
    }, "AT(10000)", { "cc", "-fopenmp" })
    assert.equal("2", system.output({ program }, { env = { OMP_NUM_THREADS = 2 } }))
  end)

  it("comes with its family's constants, and the pad that gained most", function()
    assert.equal("12 5 192", printed({
      result({ n = 1 }, { { 1 } }, { pad = { bytes = 192, gain = 1.3 } }),
      result({ n = 9 }, { { 1 } }, { pad = { bytes = 64, gain = 1.1 } }),
    }, "HONE_PROBE_STRIDE, hone_probe_extra, HONE_PROBE_PAD_BYTES"))
  end)

  it("is refused when results differ in what no call passes", function()
    local results = {
      result({ n = 1, radius = 1 }, { { 1 } }), result({ n = 1, radius = 2 }, { { 2 } }),
    }
    assert.error_matches(function() build(results) end, "hone export probe radius=2", 1, true)
  end)

  it("goes by the results without an optional parameter", function()
    local results = { result({ n = 1, dst = "pinned" }, { { 1 } }), result({ n = 9 }, { { 2 } }) }
    assert.equal("2", printed(results, "AT(1)"))
  end)

  it("leaves out an emulated device beside hardware, and marks it when alone", function()
    local device = cpu("fake", "none", 0, 0)
    device.emulated = true
    local alone = build { result({ n = 1 }, { { 1 } }, { device = device }) }
    assert.matches("EMULATED", alone.text)
    assert.no.matches("2.00x", alone.text)
    local both = build {
      result({ n = 1 }, { { 1 } }, { device = device }), result({ n = 1 }, { { 2 } }),
    }
    assert.no.matches("fake", both.text)
    assert.matches("2.00x loop", both.text)
    assert.matches("emulated", both.warnings[1])
  end)

  it("keeps other people's names as text", function()
    local name = '*/ #error x\n#error y "\\ ??/\n/* \u{202e}%s@name@\\'
    local hostile = result({ n = 1, ["*/"] = name }, { { 1 } }, {
      device = cpu(name, name, 1, 1, HOST.arch), baseline = { name = name, time_s = 1 },
    })
    hostile.device.toolchain, hostile.definition.interface.summary = name, name
    local program = compile({ hostile }, "AT(1)", { "cc", "-std=c99", "-Wall", "-fopenmp" })
    assert.equal("1", system.output { program })
  end)
end)

describe("a fleet's header", function()
  local function on(device, number, ...)
    return result({ n = 1 }, { { number, features = { ... } } }, { device = device })
  end
  local function fleet()
    return {
      on(cpu("haswell", "GenuineIntel", 6, 60), 1, "avx2", "fma"),
      on(cpu("nehalem", "GenuineIntel", 6, 26), 2, "sse4.1"),
      on(cpu("skylake", "GenuineIntel", 6, 85), 3, "avx512f"),
      on(cpu("zen1", "AuthenticAMD", 23, 1), 4, "avx2"),
      on(cpu("Rome", "AuthenticAMD", 23, 49), 5, "avx2"),
      on(cpu("Roma", "AuthenticAMD", 23, 49), 6, "avx2"),
      on(cpu("a72", "0x41", 0x41, 0xd08, "aarch64"), 7, "neon"),
      on(cpu("n1", "0x41", 0x41, 0xd0c, "aarch64"), 8, "neon"),
    }
  end

  it("gives each x86 model the nearest relative that it can run", function()
    system.need_tools("qemu-x86_64", "x86_64-linux-gnu-gcc")
    local program = compile(fleet(), "AT(1), AT(1)", { "x86_64-linux-gnu-gcc", "-static" })
    for model, number in pairs {
      Haswell = 1, Nehalem = 2, EPYC = 4, ["EPYC-Rome"] = 5, Conroe = PORTABLE,
      ["Skylake-Server,-avx512f"] = 1, SandyBridge = 2, ["Haswell,-xsave"] = 2, Opteron_G4 = 2,
    } do
      local got = system.output { "qemu-x86_64", "-cpu", model, program }
      assert.equal(("%s: %d %d"):format(model, number, number), model .. ": " .. got)
    end
  end)

  it("tells Arm cores apart", function()
    system.need_tools("qemu-aarch64", "aarch64-linux-gnu-gcc")
    local program = compile(fleet(), "AT(1)", { "aarch64-linux-gnu-gcc", "-static" })
    for model, number in pairs { ["cortex-a72"] = "7", ["neoverse-n1"] = "8" } do
      assert.equal(number, system.output { "qemu-aarch64", "-cpu", model, program })
    end
  end)

  it("gives each GPU of a host the nearest tuned card, and asks about each once", function()
    system.need_tools "g++"
    local results = {}
    for number, card in ipairs {
      { "A100", "sm_80", 108 }, { "H100 PCIe", "sm_90", 114 }, { "H100", "sm_90", 132 },
      { "H200", "sm_90", 132 },
    } do
      local device = { backend = "cuda", name = card[1], arch = card[2], sms = card[3] }
      results[number] = on(device, number)
    end
    scratch:write("mock/cuda_runtime.h", [[
struct cudaDeviceProp { const char *name; int major, minor, multiProcessorCount; };
enum { cudaSuccess };
static int current, asked;
static int cudaGetDevice(int *device) { return *device = current, 0; }
static int cudaGetDeviceProperties(cudaDeviceProp *facts, int device)
{
    const cudaDeviceProp cards[] = {
        {"H200", 9, 0, 132}, {"H100", 9, 0, 132}, {"H800", 9, 0, 114}, {"V100", 7, 0, 80}};
    return *facts = cards[device], asked++, 0;
}
#define hone_probe hone_probe_cuda
#define ON(device) (current = device, AT(1))
]])
    local command = { "g++", "-D__CUDACC__", "-Imock" }
    local program = compile(results, "ON(0), ON(1), ON(2), ON(3), ON(0), asked", command)
    assert.equal("4 3 2 1 4 4", system.output { program })
  end)

  it("chooses the machine without a data race", function()
    scratch:write("probe.h", build({ result({ n = 1 }, { { 1 } }) }).text)
    scratch:write("race.c", [[
#include "probe.h"
#include <pthread.h>
static void *call(void *got)
{
    *(int *)got = hone_probe(NULL, 1, 1);
    return NULL;
}
int main(void)
{
    pthread_t other;
    int got[2];
    pthread_create(&other, NULL, call, &got[0]);
    call(&got[1]);
    pthread_join(other, NULL);
    return got[0] != 1 || got[1] != 1;
}
]])
    local program = scratch:path "race"
    system.output { "cc", "-fsanitize=thread", "-pthread", "-o", program, scratch:path "race.c" }
    local ran = system.run { program }
    if ran.stderr:find "unexpected memory mapping" then
      system.skip "ThreadSanitizer cannot run under this kernel"
    end
    assert.same({ status = 0, stdout = "", stderr = "" }, ran)
  end)
end)
