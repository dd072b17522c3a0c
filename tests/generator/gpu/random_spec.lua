-- Random bodies under random GPU schedules, as exported functions on the emulator, against an
-- independent evaluation. $HONE_TEST_SEED tries others.
local devices = require "generator.devices"
local random_kernel = require "tests.generator.support.random_kernel"
local signature = require "generator.signature"
local system = require "tests.support.system"
local trial = require "tests.generator.support.trial"

local SEED = tonumber(os.getenv "HONE_TEST_SEED") or 1
local BODIES = 10

-- Gives a GPU artifact the signature of a CPU's, which `trial` calls.
local function adapt(artifact, kernel, rewrite)
  local own, arguments = signature.of(kernel), {}
  for position, argument in ipairs(kernel.args) do
    arguments[position] = argument.name == kernel.returns and "&hone_result" or argument.name
  end
  local call = ("if (%s(%s, %s, 0)) __builtin_abort();"):format(artifact.entry,
    table.concat(arguments, ", "), kernel.size)
  if kernel.returns then
    call = ("%s hone_result; %s return hone_result;"):format(own.result, call)
  end
  local entry = artifact.entry .. "_on_host"
  return {
    entry = entry,
    prelude = system.output { rewrite, artifact.prelude },
    source = ("%sstatic %s %s(%s) { %s }\n"):format(system.output { rewrite, artifact.source },
      own.result, entry, own.parameters, call),
  }
end

describe("random bodies agree with an independent evaluation", function()
  for place, card in ipairs {
    { target = "cuda", wave = 32, macro = "-D__CUDA_ARCH__=900" },
    { target = "hip", wave = 64, macro = "-D__HIP_DEVICE_COMPILE__" },
  } do
    it("on " .. card.target, function()
      system.need_tools "g++"
      math.randomseed(SEED, place)
      local scratch, specs = system.scratch(), {}
      local rewrite, blocks = scratch:path "rewrite", scratch:path "blocks.o"
      system.output { "cc", "-I.", "tests/emulator/rewrite.c", "tests/emulator/rewrite_main.c",
        "-o", rewrite }
      system.output { "cc", "-I.", "-O1", "-c", "tests/emulator/blocks.c", "-o", blocks }

      for number = 1, BODIES do
        specs[number] = { text = random_kernel("random" .. number) }
      end
      -- Small blocks, so that the trial's sizes span several.
      local subjects = trial.subjects(specs, devices.typical(card.target), function(plan)
        return {
          trial.sample(plan, { block = 64, width = plan.default.width }),
          trial.sample(plan, { block = 128 }),
        }
      end)
      for _, subject in ipairs(subjects) do
        for position, artifact in ipairs(subject.artifacts) do
          subject.artifacts[position] = adapt(artifact, subject.kernel, rewrite)
        end
      end
      assert.is_true(trial.check(subjects, {
        "g++", "-w", "-ffp-contract=off", "-fsanitize=alignment",
        "-fsanitize-undefined-trap-on-error", card.macro, "-DEMULATED_WAVE=" .. card.wave,
        "-I" .. system.root, "-include", "tests/emulator/runtime.hpp", blocks,
      }) >= 2 * BODIES)
    end)
  end
end)
