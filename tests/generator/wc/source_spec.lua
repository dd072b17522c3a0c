-- Every write-combined copy is right, and touches its mapping only as a mapping allows.
local devices = require "generator.devices"
local families = require "tests.support.families"
local system = require "tests.support.system"

local WATCH = "tests/generator/wc/watch.c"

local function watch(name, platform)
  local device, compiler, launcher = families.platform(platform)
  local plan = families.plan(name, { bytes = 1 << 20 }, device)
  local artifacts = { plan.definition.interface.portable }
  for _, config in ipairs(families.configs(plan)) do
    -- The unrolls between these give nothing new.
    artifacts[#artifacts + 1] = config.unroll ~= 4 and config.unroll ~= 8
      and plan.artifact(config) or nil
  end
  assert.is_true(#artifacts > 8)
  local text, entries = families.unit(artifacts)
  local header = ("%s#define COPIES %s\n#define TO_MAPPING %d\n")
    :format(text, entries, name == "copy_to_wc" and 1 or 0)
  local run = families.run(WATCH, header, compiler, launcher)
  assert.same({ 0, "" }, { run.status, run.stdout })
end

local function assembly(name, target, ...)
  local run = system.scratch():hone { "emit", name, "--target", target, "--asm", ... }
  assert.equal(0, run.status, run.stderr)
  return run.stdout
end

describe("a write-combined copy", function()
  for _, name in ipairs { "copy_to_wc", "copy_from_wc" } do
    it(name .. " is right and orderly here", function() watch(name) end)
    it(name .. " is right with NEON", function() watch(name, "neon") end)
  end

  it("is watched closely enough to refuse memcpy", function()
    local device, compiler, launcher = families.platform()
    if device.arch ~= "x86_64" then
      system.skip "single-stepping needs x86"
    end
    local run = families.run(WATCH, [[
      #include <string.h>
      static void library(void *dst, const void *src, size_t bytes) { memcpy(dst, src, bytes); }
      #define COPIES library
      #define TO_MAPPING 1
    ]], compiler, launcher)
    assert.matches("unsafe", run.stdout)
  end)

  it("holds 32 lines in registers, streams them, and is fenced", function()
    if system.this_cpu().arch ~= "x86_64" then
      system.skip "needs an x86 compiler"
    end
    local from = assembly("copy_from_wc", "avx512", "--only", "isa=avx512", "--only", "unroll=32")
    assert.matches("mfence.*vmovntdqa[^\n]*%%zmm31.*sfence", from)
    assert.is_nil(from:find("%(%%rsp%)") or from:find("memcpy"))
    assert.matches("vmovntps.*sfence", assembly("copy_to_wc", "avx"))
  end)

  it("opens a read with the light fence only where no streaming load follows", function()
    local plan = families.plan("copy_from_wc", { bytes = 64 }, devices.typical "avx2")
    local text = plan.artifact(plan.default).source
    local limit = tonumber(text:match 'if %(bytes < (%d+)%)[^}]*"lfence"[^}]*}%s*else[^}]*"mfence"')
    local streamed = 0
    for least in text:gmatch "bytes [>=&]+ (%d+)%)%s*{[^{}]*movntdqa" do
      assert.is_true(tonumber(least) >= limit)
      streamed = streamed + 1
    end
    assert.is_true(streamed >= 4)
    local plain = plan.artifact { isa = "avx", load = "plain", unroll = 4 }.source
    assert.matches('"lfence".*vmovaps.*"sfence"', plain)
    assert.not_matches("mfence", plain)
  end)

  it("starts from MOVDIR64B where there is one, which a header then checks for", function()
    local device = devices.typical "avx2"
    assert.equal("nt", families.plan("copy_to_wc", { bytes = 64 }, device).default.store)
    table.insert(device.features, "movdir64b")
    local plan = families.plan("copy_to_wc", { bytes = 64 }, device)
    local artifact = plan.artifact(plan.default)
    assert.matches('"movdir64b ', artifact.source)
    assert.equal("movdir64b", artifact.features[#artifact.features])
  end)
end)
