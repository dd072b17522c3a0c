-- The host functions that exported headers hold.
local checker = require "tests.generator.families.checker"
local early = require "generator.gpu.early"
local samples = require "tests.generator.gpu.samples"
local schedule = require "generator.gpu.schedule"
local system = require "tests.support.system"
local trial = require "tests.generator.support.trial"

-- Its tiles are 1,024 elements, and the largest size below needs more than its grid has.
local CONFIG = schedule.simple(128, 4, 2, 1)

-- The built-ins' baselines and a random variant of each, with a use of every function.
local function unit(backend, runtime_header)
  math.randomseed(7)
  local texts = { ("#include <stdint.h>\n#include <%s>\n"):format(runtime_header) }
  for position, name in ipairs(samples.STREAMS) do
    local plan = samples.plan(name, backend, { type = ({ "f16", "f32", "u8" })[position % 3 + 1] })
    for _, config in ipairs { plan.baseline.config, trial.sample(plan, {}) } do
      local artifact = plan.artifact(config)
      table.insert(texts, artifact.prelude .. artifact.source)
      table.insert(texts, ("void *use_%d = (void *)%s;\n"):format(#texts, artifact.entry))
    end
  end
  for _, kernel in ipairs { "transpose", "records" } do
    local plan = checker.plan(kernel, backend, {})
    local text, names = checker.subjects(plan, { plan.hints[3] })
    table.insert(texts, ("%svoid *use_%s = (void *)%s;\n"):format(text, kernel, names[1]))
  end
  return table.concat(texts)
end

describe("an exported GPU function", function()
  it("launches what was timed, and gives the right result", function()
    system.need_tools "g++"
    local scratch, sizes = system.scratch(), { 0, 1, 1024, 1025, 8192, 8193, 500009 }
    local header, expected = {}, {}
    for _, n in ipairs(sizes) do
      for position, name in ipairs { "triad", "sum" } do
        local plan = samples.plan(name, "hip", { n = n, type = "i32" })
        local artifact = plan.artifact(CONFIG)
        header[position] = ("%s%s#define %s %s\n"):format(artifact.prelude, artifact.source,
          name:upper(), artifact.entry)
        for _, step in ipairs(plan.variant(CONFIG).calls[1]) do
          table.insert(expected, ("%d x %d\n"):format(step.grid[1], step.block[1]))
        end
      end
    end
    scratch:write("functions.h", table.concat(header))
    system.output {
      "g++", "-O1", "-DEMULATED_WAVE=64", "-I.", "-I" .. scratch.folder,
      "tests/generator/gpu/application.cpp", "-x", "c", "-D_GNU_SOURCE", "tests/emulator/blocks.c",
      "-o", scratch:path "application",
    }
    assert.equal(table.concat(expected),
      system.output { scratch:path "application", table.unpack(sizes) })
  end)

  it("starts early exactly where it was timed so, and its rivals are charged the gap", function()
    local plan = samples.plan("copy", "cuda", {})
    local function launched(config)
      local artifact = plan.artifact(config)
      return { plan.variant(config).calls[1][1].gap, artifact.source:find "launch_early" ~= nil }
    end
    local readonly = schedule.simple(128, 4, 2, 1)
    readonly.load = "readonly"
    assert.same({ "overlapped", true }, launched(CONFIG))
    assert.same({ "counted", false }, launched(readonly))
    assert.same({ "counted", false }, launched(plan.baseline.config))
    plan = samples.plan("copy", "hip", {})
    assert.same({ nil, false }, launched(CONFIG))
  end)

  it("starts early only with the wait compiled in, and on a stream that lasts", function()
    system.need_tools "nvcc"
    local scratch = system.scratch()
    scratch:write("launcher.h", early.LAUNCHER)
    -- The default stream with new and with old code, stream 0, a stream of its own, and a capture.
    for flag, expected in pairs {
      ["-O0"] = "early ordinary early ordinary ordinary ",
      ["--default-stream=per-thread"] = "early ordinary ordinary ordinary ordinary ",
      ["-DHONE_STREAMS_OUTLIVE_WORK"] = "early ordinary early early ordinary ",
    } do
      system.output {
        "nvcc", flag, "--cudart=none", "-I" .. scratch.folder, "tests/generator/gpu/launcher.cpp",
        "-o", scratch:path "launcher",
      }
      assert.equal(expected, (system.output { scratch:path "launcher" }:gsub("\n", " ")))
    end
  end)

  it("compiles under nvcc without warnings", function()
    system.need_tools "nvcc"
    local scratch = system.scratch()
    system.output {
      "nvcc", "-Werror", "all-warnings", "-Xcompiler", "-Wall,-Wextra,-Wshadow,-Werror", "-c",
      scratch:write("unit.cu", unit("cuda", "cuda_runtime.h")), "-o", scratch:path "unit.o",
    }
  end)

  it("compiles under hipcc without warnings", function()
    system.need_tools "hipcc"
    local scratch = system.scratch()
    system.output {
      "hipcc", "--offload-arch=gfx90a", "-Wall", "-Wextra", "-Wshadow", "-Werror",
      "-Wno-unused-command-line-argument", "-c",
      scratch:write("unit.hip", unit("hip", "hip/hip_runtime.h")), "-o", scratch:path "unit.o",
    }
  end)
end)
