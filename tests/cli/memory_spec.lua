-- Tuning on other memory than a CPU's own: write-combined, and that of one NUMA node.
local emulator = require "tests.support.emulator"
local system = require "tests.support.system"

describe("a write-combined copy", function()
  it("says that it needs CUDA", function()
    local run = system.scratch():hone({ "tune", "copy_to_wc", "bytes=64" },
      { CUDA_VISIBLE_DEVICES = "", LD_LIBRARY_PATH = false })
    assert.equal(1, run.status)
    assert.matches("write%-combined memory comes from CUDA: ", run.stderr)
  end)

  it("is left out of a survey without CUDA", function()
    local run = system.scratch():hone({ "survey", "copy_to_wc", "--device", "cpu" },
      { CUDA_VISIBLE_DEVICES = "", LD_LIBRARY_PATH = false })
    assert.matches("skipped copy_to_wc: needs a cuda device too", run.stdout)
  end)

  it("never lets ordinary memory pass for it", function()
    local scratch, env = system.scratch(), emulator.env()
    for _, kernel in ipairs { "copy_to_wc", "copy_from_wc" } do
      local result = scratch:json({ "tune", kernel, "bytes=300", "offset=3", "--max-evals", "4" },
        env).results[1]
      assert.same({ ok = #result.variants }, result.counts)
      assert.is_false(result.write_combined.behaves)
      assert.is_false(scratch:json { "query", kernel }.results[1].write_combined.behaves)
      assert.matches("NOT write%-combined", scratch:hone { "query", kernel }.stdout)
      assert.matches(",false\n", scratch:hone { "query", kernel, "--csv" }.stdout:gsub("\r", ""))
    end
    local export = scratch:hone { "export", "copy_to_wc", "copy_from_wc", "-o", "tuned.h" }
    assert.matches("did not behave as write%-combined", export.stderr)
    if system.this_cpu().arch == "x86_64" then
      -- Plain loads win at this size, by their lighter fence.
      assert.matches("movntdqa", scratch:read "tuned.h")
    end
    scratch:write("use.c", [[
      #include "tuned.h"
      int main(void)
      {
          char there[9] = "", back[9] = "";
          hone_copy_to_wc(there, "combined", 8);
          hone_copy_from_wc(back, there, 8);
          return strcmp(back, "combined") || HONE_COPY_TO_WC_TUNED_ON_WC
              || HONE_COPY_FROM_WC_TUNED_ON_WC;
      }
    ]])
    local build = scratch:run { "cc", "-std=c99", "-O2", "-Wall", "-Werror", "use.c", "-o", "use" }
    assert.equal(0, build.status, build.stderr)
    assert.equal(0, scratch:run { "./use" }.status)
  end)
end)

describe("a NUMA node", function()
  -- hwloc then reports a node 4095, which the kernel does not have.
  local TWO_NODES = { HWLOC_SYNTHETIC = "package:2 [numa(indexes=0,4095)] core:1 pu:1" }

  local function tune(env, ...)
    return system.scratch():hone({ "tune", "--device", "cpu", "--max-evals", "1", "--json", ... },
      env)
  end

  it("holds the buffers that name it", function()
    local run = tune(nil, "fill", "bytes=64K", "node=0")
    if run.stderr:find("not permitted") or run.stderr:find("not implemented") then
      system.skip "this system forbids mbind"
    end
    assert.equal(0, run.status, run.stderr)
    run = tune(TWO_NODES, "copy", "bytes=64K", "node_src=4095")
    assert.equal(1, run.status)
    assert.matches("cannot place memory on NUMA node 4095", run.stderr)
  end)

  it("confines the threads to its CPUs", function()
    local function threads_of(...)
      return system.scratch():hone({
        "space", "copy", "bytes=64M", "--device", "cpu", "--count", "--only", "threads=2", ...
      }, TWO_NODES).status
    end
    if threads_of() ~= 0 then
      system.skip "needs CPUs 0 and 1"
    end
    assert.equal(2, threads_of "node_threads=0")
    local run = tune(TWO_NODES, "fill", "bytes=1M", "node_threads=0,4095")
    assert.equal(0, run.status, run.stderr)
    assert.equal(2, #run.json.results)
  end)

  it("must be one of this machine's", function()
    local run = tune(nil, "copy", "bytes=1K", "node_dst=5000")
    assert.equal(2, run.status)
    assert.matches("node_dst=5000 is no NUMA node of this machine, whose nodes are: %d", run.stderr)
  end)
end)
