-- CPU variants share functions within a unit. None may become other code, or a wrong one, by it.
local system = require "tests.support.system"
local trial = require "tests.generator.support.trial"

local function kernel(body)
  return ([[return hone.kernel {
    name = "k",
    args = {
      hone.output { "y", count = "2 * n" }, hone.input { "x", count = "3 * n" },
      hone.input { "p", type = "i32" },
    },
    range = { 2, "n - 3" },
    body = function(v, i) %s end,
  }]]):format(body)
end

local function changed(config, changes)
  for name, value in pairs(config) do
    changes[name] = changes[name] or value
  end
  return changes
end

local function serial_and_threaded(plan)
  local serial = changed(plan.default, { threads = 1, unroll = 2, ladder = 0, tail = "overlap" })
  return { serial, changed(serial, { threads = 2 }) }
end

describe("a threaded variant", function()
  local bodies = {
    { "v.y[i] = v.x[i - 2] + v.x[i + 3]", is_sliced = true },
    { "v.y[2 * i + 1] = v.x[3 * i]", is_sliced = true },
    { "v.y[i] = v.x[v.p[i] ]", is_sliced = true },
    { "v.y[i] = v.x[i] * v.x[0]", is_sliced = false },
    { "v.y[i] = v.x[i] + v.x[2 * i]", is_sliced = false },
    { "v.y[i] = v.x[i] + hone.convert(i, 'f32')", is_sliced = false },
  }

  it("runs its serial twin on slices only where that is the same kernel", function()
    local specs = {}
    for position, body in ipairs(bodies) do
      specs[position] = { text = kernel(body[1]) }
    end
    local subjects = trial.subjects(specs, trial.own_device(), serial_and_threaded)
    for position, subject in ipairs(subjects) do
      local serial, threaded = table.unpack(subject.artifacts)
      local has_twin = threaded.source:find(serial.source, 1, true) ~= nil
      assert.equal(bodies[position].is_sliced, has_twin, bodies[position][1])
    end
    trial.check(subjects, { "cc", "-O1", "-fopenmp" })
  end)
end)

describe("a variant among others in a unit", function()
  -- The instructions of a function, without comments or the numbers of labels.
  local function instructions(source, name, flags)
    local scratch = system.scratch()
    local assembly = system.output {
      "cc", "-O2", "-S", "-o", "-", scratch:write("unit.c", source), table.unpack(flags),
    }
    assert.equal(1, system.count(assembly, "\n" .. name .. ":"))
    assert.not_matches("%.part%.", assembly)
    return (assembly:match("\n" .. name .. ":(.-)%.size"):gsub("%.L%a*%d+", ".L")
      :gsub("\n#[^\n]*", ""))
  end

  it("is the code that it is alone in a header", function()
    local plan = trial.load(system.read "templates/triad.lua").plan({}, trial.own_device())
    local serial, threaded = table.unpack(serial_and_threaded(plan))
    local own, texts = plan.artifact(serial), {}
    for position, config in ipairs { threaded, changed(threaded, { unroll = 4 }), serial } do
      texts[position] = plan.artifact(config).source
    end
    local header = "#define HONE_LINKAGE static __attribute__((noinline, used))\n"
    assert.equal(instructions(header .. own.prelude .. own.source, own.entry, {}),
      instructions(own.prelude .. table.concat(texts), own.entry, { "-fopenmp", "-fPIC" }))
  end)
end)

describe("a compiler with no OpenMP", function()
  it("fails the threaded variants of a unit, and not the serial ones", function()
    if system.this_cpu().threads < 2 then
      system.skip "needs two threads"
    end
    local scratch = system.scratch()
    local compiler = scratch:write("compiler", [[#!/bin/sh
case "$*" in *-fopenmp*) exit 1 ;; esac
exec cc "$@"
]])
    system.output { "chmod", "+x", compiler }
    local counts = scratch:json({
      "tune", "scale", "n=64K", "--device", "cpu", "--threads", 2, "--strategy", "exhaustive",
      "--only", "isa=scalar", "--only", "unroll=1,2,4,8", "--only", "threads=1,2",
    }, { CC = compiler }).results[1].counts
    assert.same({ ok = 5, compile_error = 4 }, counts)
  end)
end)
