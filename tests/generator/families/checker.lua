-- Builds a family's exported code into its checker (NAME_check.c) for some target, and runs it.
local catalogue = require "spec.catalogue"
local family = require "generator.family"
local scalar = require "generator.scalar"
local system = require "tests.support.system"
local trial = require "tests.generator.support.trial"

local checker = {}

local STRICT = "-Wall -Wextra -Wshadow -Werror"
checker.BUILDS = {
  gcc = { command = "cc -std=c99 -pedantic -O1 -fopenmp -fsanitize=address " .. STRICT },
  clang = { command = "clang -x c++ -std=c++11 -O1 " .. STRICT },
  neon = {
    command = "aarch64-linux-gnu-gcc -std=c99 -O2 -static " .. STRICT, target = "neon",
    launcher = "qemu-aarch64",
  },
  hip = {
    command = "g++ -x c++ -O0 -DEMULATED_WAVE=64", target = "hip",
    more = "-x c -D_GNU_SOURCE tests/emulator/blocks.c",
  },
}

-- `problem` overrides the defaults; the default target is this CPU.
function checker.plan(kernel, target, problem)
  local spec, full = catalogue.open(kernel), {}
  for _, parameter in ipairs(spec.parameters) do
    full[parameter.name] = problem[parameter.name] or parameter.default
  end
  checker.isa = checker.isa or not target and system.own_isa()
  return spec.plan(full, trial.device(target or checker.isa))
end

-- The artifacts of these configurations, each with what a header adds for its layout.
function checker.subjects(plan, configs)
  local texts, names, outside = {}, {}, plan.definition.interface
  for _, config in ipairs(configs) do
    local artifact = plan.artifact(config)
    local offer = outside.layouts and outside.layouts[family.layout_key(config, outside)]
    local extras = offer and offer.extras:gsub("@function@", artifact.entry)
    if not texts[artifact.entry] then
      texts[artifact.entry], names[#names + 1] = true, artifact.entry
      table.insert(texts, artifact.prelude .. artifact.source .. (extras or ""))
    end
  end
  return table.concat(texts), names
end

-- Gives the number of calls that were right.
function checker.run(kernel, build, problem, text, names)
  system.need_tools(build.command:match "%S+", build.launcher)
  local scratch, words = system.scratch(), {}
  scratch:write("subjects.h", table.concat({
    text, "#define TYPE " .. scalar.C.types[problem.type], "#define DIM " .. (problem.dim or 0),
    ("#define SUBJECTS SUBJECT(%s)\n"):format(table.concat(names, ") SUBJECT(")),
  }, "\n"))
  local line = ("%s -I. tests/generator/families/%s_check.c %s"):format(build.command, kernel,
    build.more or "")
  for word in line:gmatch "%S+" do
    table.insert(words, word)
  end
  table.move({ "-I" .. scratch.folder, "-o", scratch:path "check" }, 1, 3, #words + 1, words)
  system.output(words)
  local result = system.run({ build.launcher or "env", scratch:path "check" },
    { env = { OMP_NUM_THREADS = 3, OMP_WAIT_POLICY = "passive" } })
  assert(result.status == 0, result.stdout .. result.stderr)
  return tonumber(result.stdout)
end

-- Tunes, and requires every variant to be right.
function checker.tune(scratch, words, env)
  local results = scratch:json({ "tune", table.unpack(words) }, env).results
  for _, result in ipairs(results) do
    assert(#result.variants > 1)
    for _, variant in ipairs(result.variants) do
      assert(variant.status == "ok", variant.message)
    end
  end
  return results[1]
end

return checker
