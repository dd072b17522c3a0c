-- The device tests on emulated GPUs, and what hone says when there is no real one.
-- scripts/test-device runs the same tests on hardware.
local emulator = require "tests.support.emulator"
local system = require "tests.support.system"

local built = system.program:match "(.*)/" .. "/tests/runtime/gpu"

local function run_device_tests(env, ...)
  env.HONE_TURNS = system.scratch().env.HONE_TURNS
  local result = system.run({ built .. "/device_tests", ... }, { env = env })
  assert.equal(0, result.status, result.stdout .. result.stderr)
  return result.stdout
end

local function forwarding_env()
  local env = emulator.env()
  env.LD_LIBRARY_PATH = built .. "/forwarder:" .. env.LD_LIBRARY_PATH
  return env
end

describe("the device tests pass", function()
  for _, device in ipairs { "cuda:0", "hip:1" } do
    it("on the emulated " .. device, function()
      assert.matches("# 0 failed on .*%(emulated%)",
        run_device_tests(emulator.env(), device, system.program))
    end)
  end

  it("with HIP forwarded to CUDA", function()
    assert.matches("# 0 failed on .*%(forwarded%)", run_device_tests(forwarding_env(), "hip:0"))
  end)
end)

describe("a .hip source tuned through the forwarder", function()
  it("is stored under a machine that is no AMD card's", function()
    local scratch = system.scratch()
    scratch:write("in_place.hip", system.read(system.case "in_place.cu"))
    scratch:write("in_place.c", system.read(system.case "in_place.c"))
    local spec = system.read(system.case "in_place_gpu.lua"):gsub('%.cu", hip = true', '.hip"')
    scratch:write("in_place.lua", spec)

    local tuned = scratch:json({ "tune", "in_place.lua" }, forwarding_env()).results[1]
    assert.truthy(tuned.best)
    local stored = scratch:json({ "query", "--machine", "all" }).results
    assert.equal(1, #stored)
    assert.equal("forwarded-test-gpu", stored[1].machine)
  end)
end)

-- The emulator's compiler is g++, and takes its source on standard input.
local OVERREADING_COMPILER = [[
#!/bin/sh
sed 's/const size_t end = n;/& if (n) (void)((const volatile float *)b)[n];/' |
    PATH=${PATH#*:} g++ "$@"
]]

describe("a generated variant that reads one element too many", function()
  it("crashes, though its results are right", function()
    local scratch, env = system.scratch(), emulator.env()
    system.output { "chmod", "+x", scratch:write("g++", OVERREADING_COMPILER) }
    env.PATH = scratch.folder .. ":" .. os.getenv "PATH"
    local words = { "tune", "scale", "n=4096", "--device", "cuda:0", "--max-evals", "1", "--json" }
    local result = scratch:hone(words, env)
    assert.equal(1, result.status)
    assert.matches("illegal memory access", result.stdout)
  end)
end)

describe("on a card whose driver", function()
  local function tune_copy(env)
    return system.scratch():json({
      "tune", "copy", "bytes=8M", "--device", "cuda:0", "--max-evals", "1",
    }, env).results[1]
  end

  it("understates its memory's rate, as a Jetson's does, right variants are ok", function()
    local env = emulator.env()
    env.HONE_EMULATED_ATTRIBUTE_36 = "1" -- the memory's clock, in kHz
    env.HONE_EMULATED_ATTRIBUTE_18 = "1" -- integrated
    for _, variant in ipairs(tune_copy(env).variants) do
      assert.equal("ok", variant.status, variant.message)
    end
  end)

  it("loses its MPS server, nothing is stored against the variant", function()
    local scratch, env = system.scratch(), emulator.env()
    local words = { "tune", system.case "faulty_gpu.lua", "--only", "MODE=traps", "--json" }
    env.HONE_EMULATED_TRAP_RESULT = "810"
    assert.equal(1, scratch:hone(words, env).status)
    local again = scratch:hone(words, emulator.env()).stdout
    assert.matches('"cached": ?false', again)
    assert.not_matches('"cached": ?true', again)
  end)

  it("is given another of the vendor's variables, the device is probed again", function()
    local scratch, env = system.scratch(), emulator.env "gfx90a"
    assert.matches("gfx90a", scratch:hone({ "devices" }, env).stdout)
    env.HONE_EMULATED_AMD_ARCH, env.HSA_OVERRIDE_GFX_VERSION = "gfx1030", "10.3.0"
    assert.matches("gfx1030", scratch:hone({ "devices" }, env).stdout)
  end)
end)

describe("with no such GPU, hone says what is missing:", function()
  local function message(scratch, device, env)
    local result = scratch:hone({ "tune", "copy", "--device", device }, env)
    assert.equal(1, result.status)
    return result.stderr
  end

  it("the library or the device", function()
    if system.exists "/dev/kfd" or system.exists "/dev/nvidiactl" then
      system.skip "needs a machine with no GPU"
    end
    for _, backend in ipairs { "cuda", "hip" } do
      local text = message(system.scratch(), backend .. ":0")
      assert.truthy(text:find "is missing: found no lib" or text:find "but finds no GPU", text)
    end
  end)

  it("a compiler that works", function()
    local scratch, env = system.scratch(), emulator.env()
    system.output { "mkdir", scratch:path "lib" }
    system.output { "cc", "-shared", "-xc", "/dev/null", "-o", scratch:path "lib/libnvrtc.so.13" }
    env.CUDA_HOME = scratch.folder
    local text = message(scratch, "cuda:0", env)
    assert.matches("NVRTC is too old: .*libnvrtc.so.13 has no nvrtc", text)
  end)
end)
