-- Seeded samples of the built-ins' variants, and of random bodies', against an independent
-- evaluation. $HONE_TEST_SEED tries others, and $HONE_TEST_BODIES more.
local emulator = require "tests.support.emulator"
local random_kernel = require "tests.generator.support.random_kernel"
local system = require "tests.support.system"
local trial = require "tests.generator.support.trial"

local SEED = tonumber(os.getenv "HONE_TEST_SEED") or 1
local GCC = { "cc", "-std=c99", "-O2", "-fopenmp" }
local CLANG = { "clang", "-x", "c++", "-std=c++11", "-O1", "-ffp-contract=off" }
local CROSS = { "aarch64-linux-gnu-gcc", "-std=c99", "-O2", "-static" }

local function random_kernels(count)
  local specs = {}
  for number = 1, count do
    specs[number] = { text = random_kernel("random" .. number) }
  end
  return specs
end

-- Chooses `count` configurations, half of them for the widest instruction set.
local function sampler(count, fixed)
  return function(plan)
    local configs = {}
    for number = 1, count do
      local isa = number % 2 == 1 and plan.default.isa or nil
      configs[number] = trial.sample(plan, setmetatable({ isa = isa }, { __index = fixed }))
    end
    return configs
  end
end

describe("variants agree with an independent evaluation", function()
  before_each(function() math.randomseed(SEED) end)

  it("for the built-ins, in C99 with OpenMP", function()
    local device = trial.own_device()
    local specs = trial.built_ins { "f16", "f32", "f64", "i16", "i64", "u8" }
    assert.is_true(trial.check(trial.subjects(specs, device, sampler(3)), GCC) > 1000)
  end)

  it("for the built-ins, in C++, with no optimisation, and with fast maths", function()
    system.need_tools "clang"
    local device = trial.own_device()
    local subjects = trial.subjects(trial.built_ins { "f16", "i8" }, device, sampler(2))
    trial.check(subjects, CLANG)
    trial.check(subjects, { "g++", "-O0" })
    trial.check(subjects, { "cc", "-O3", "-ffast-math" })
  end)

  it("for short calls in laps, and for narrow sums in two-operand instructions", function()
    system.need_tools "clang"
    local device = trial.own_device()
    local function picker(plan)
      local names = require("generator.collections").names(plan.schedule)
      local reduces = table.concat(names, " "):find "accumulators"
      local oldest = device.isas[2]
      return {
        trial.sample(plan, reduces and { isa = oldest } or { isa = oldest, tail = "turn" }),
        trial.sample(plan, reduces and {} or { isa = plan.default.isa, tail = "turn" }),
      }
    end
    local subjects = trial.subjects(trial.built_ins { "i16", "u8" }, device, picker)
    assert.is_true(trial.check(subjects, CLANG) > 100)
  end)

  it("for random bodies", function()
    local device = trial.own_device()
    local subjects = trial.subjects(random_kernels(24), device, sampler(3, { unroll = 2 }))
    trial.check(subjects, GCC)
    system.need_tools "clang"
    trial.check({ table.unpack(subjects, 1, 10) }, CLANG)
  end)

  it("for NEON, under emulation", function()
    system.need_tools(CROSS[1], "qemu-aarch64")
    local device = trial.device "neon"
    local built_ins = trial.built_ins { "f16", "f32", "f64", "u8" }
    trial.check(trial.subjects(built_ins, device, sampler(3)), CROSS, { "qemu-aarch64" })
    local subjects = trial.subjects(random_kernels(12), device, sampler(2, { unroll = 2 }))
    trial.check(subjects, CROSS, { "qemu-aarch64" })
  end)
end)

-- The reference stands between the two: CPU variants agree with both it and the evaluation above.
describe("random bodies agree with their references", function()
  for position, device in ipairs { "cpu", "cuda:0", "hip:0" } do
    it("on " .. device, function()
      math.randomseed(SEED, position)
      local scratch = system.scratch()
      local env = device ~= "cpu" and emulator.env(device == "hip:0" and "gfx90a" or nil) or nil
      for _, spec in ipairs(random_kernels(tonumber(os.getenv "HONE_TEST_BODIES") or 3)) do
        local variants = scratch:json({
          "tune", scratch:write("random.lua", spec.text), "n=5003", "--device", device,
          "--threads", 1, "--strategy", "random", "--seed", SEED, "--max-evals", 3,
        }, env).results[1].variants
        assert.is_true(#variants >= 3)
        for _, variant in ipairs(variants) do
          assert.equal("ok", variant.status, ("%s\n%s"):format(variant.message, spec.text))
        end
      end
    end)
  end
end)
