-- hone-mpi, with real ranks on this machine.
local host = require "host"
local system = require "tests.support.system"

local program = system.program .. "-mpi"

-- Open MPI needs telling that root and more ranks than cores are meant.
local launcher_env = {
  OMPI_ALLOW_RUN_AS_ROOT = "1",
  OMPI_ALLOW_RUN_AS_ROOT_CONFIRM = "1",
  OMPI_MCA_rmaps_base_oversubscribe = "1",
  PRTE_MCA_rmaps_default_mapping_policy = ":oversubscribe", -- from Open MPI 5
}

local function mpirun(scratch, words)
  system.need_tools("mpirun", "mpicc")
  local result = scratch:run({ "mpirun", table.unpack(words) }, launcher_env)
  result.json = host.decode_json(result.stdout)
  return result
end

-- Each call notes its variant, its tuner (the worker's parent) and its CPU. K = 5 is the fastest,
-- and with $HOLD set K = 20 never returns.
local function witness(scratch)
  scratch:write("seen.c", [[
    #define _GNU_SOURCE
    #include <sched.h>
    #include <stdio.h>
    #include <stdlib.h>
    #include <unistd.h>
    void seen(int *y) {
      FILE *log = chdir(getenv("HOME")) ? NULL : fopen("calls", "a");
      fprintf(log, "%d %d %d\n", K, (int)getppid(), sched_getcpu());
      fclose(log);
      while (K == 20 && getenv("HOLD")) pause();
      usleep(K == 5 ? 1 : 8000);
      *y = K == 13 ? 0 : 1;
    }
    void one(int *y) { *y = 1; }
  ]])
  local values = {}
  for k = 1, 20 do
    values[k] = k
  end
  return scratch:write("seen.lua", ([[
    return hone.external {
      name = "seen", source = "seen.c", entry = "seen", reference = "one",
      args = { hone.output { "y", type = "i32", count = 1 } }, tune = { K = { %s } },
    }
  ]]):format(table.concat(values, ", ")))
end

local function size(set)
  local count = 0
  for _ in pairs(set) do
    count = count + 1
  end
  return count
end

describe("hone-mpi", function()
  it("shares one search among identical ranks, each on its own core", function()
    local scratch = system.scratch()
    local result = mpirun(scratch, { "-n", "2", program, "tune", witness(scratch), "--json" })
    assert.equal(0, result.status, result.stderr)
    assert.equal(1, #result.json.results)
    assert.same({ ok = 19, wrong = 1 }, result.json.results[1].counts)
    assert.same({ K = 5 }, result.json.results[1].best.config)

    local tuners, cpus, last = {}, {}, nil
    for k, tuner, cpu in scratch:read("calls"):gmatch "(%d+) (%d+) (%d+)" do
      tuners[tuner] = tuners[tuner] or {}
      tuners[tuner][k], last = true, tuner
      assert.equal(tuner, cpus[cpu] or tuner, "two ranks used one CPU")
      cpus[cpu] = tonumber(system.output { "nproc" }) > 1 and tuner or nil
    end
    assert.equal(2, size(tuners))
    for tuner, variants in pairs(tuners) do
      assert.is_true(size(variants) < 20)
      assert.is_true(tuner ~= last or variants["5"], "the final was not held on one rank")
    end
    assert.equal(20, #scratch:json { "query", "seen", "--all" }.results[1].variants)
  end)

  it("gives each kind of device its own search, and stores both", function()
    local scratch = system.scratch()
    local emulator = require "tests.support.emulator"
    local env = emulator.env()
    local function ranks(count, device)
      return "-n", count, "env", "-u", "CUDA_HOME", "-u", "CUDA_PATH",
        "LD_LIBRARY_PATH=" .. env.LD_LIBRARY_PATH, program, "tune", "fill", "bytes=4K", "--device",
        device, "--max-evals", "3", "--json"
    end
    local words = { ranks("2", "cpu") }
    words[#words + 1] = ":"
    table.move({ ranks("1", "cuda") }, 1, select("#", ranks("1", "cuda")), #words + 1, words)
    local result = mpirun(scratch, words)
    assert.equal(0, result.status, result.stderr)
    assert.equal(2, #result.json.results)
    assert.not_equal(result.json.results[1].machine, result.json.results[2].machine)
    assert.equal(2, #scratch:json { "query", "fill", "--machine", "all" }.results)
  end)

  it("resumes a job that was cut off", function()
    system.need_tools("mpirun", "mpicc")
    local scratch = system.scratch()
    local spec = witness(scratch)
    scratch:run({
      "sh", "-c", [[
        HOLD=1 mpirun -n 2 "$0-mpi" tune "$1" --timeout 99s & job=$!
        until "$0" query seen --all --json 2>/dev/null | grep -q '"ok"'; do sleep 0.05; done
        kill $job; wait
      ]], system.program, spec,
    }, launcher_env)
    local cached = 0
    local resumed = mpirun(scratch, { "-n", "2", program, "tune", spec, "--json" })
    local variants = resumed.json.results[1].variants
    for _, variant in ipairs(variants) do
      cached = cached + (variant.cached and 1 or 0)
    end
    assert.equal(20, #variants)
    assert.is_true(cached > 0 and cached < 20)
  end)

  it("refuses a launcher that leaves each process on its own", function()
    system.need_tools "mpicc"
    local result = system.scratch():run({ program, "tune", "fill" }, { SLURM_STEP_NUM_TASKS = "4" })
    assert.equal(2, result.status)
    assert.matches("4 processes were started, but MPI sees only one", result.stderr)
  end)

  it("reports bad input once", function()
    local result = mpirun(system.scratch(), { "-n", "2", program, "tune", "traid" })
    assert.equal(2, result.status)
    assert.equal(1, select(2, result.stderr:gsub("did you mean 'triad'", "")))
  end)
end)
