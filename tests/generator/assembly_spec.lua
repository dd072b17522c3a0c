-- Compilers undo what they can: these read the assembly to see that a variant is what it claims.
local system = require "tests.support.system"

local scratch = system.scratch()

-- Each word after a | is an --only.
local function emit(line)
  local words, only = { "emit" }, nil
  for word in line:gmatch "%S+" do
    if word == "|" then
      only = "--only"
    else
      words[#words + 1] = only
      words[#words + 1] = word
    end
  end
  local result = scratch:hone(words)
  assert.equal(0, result.status, result.stderr)
  return result.stdout
end

local count = system.count

local function check(claims, tool)
  for _, claim in ipairs(claims) do
    it(claim[1], function()
      system.need_tools(tool)
      local assembly = emit("--asm " .. claim[1])
      for pattern, least in pairs(claim.has or {}) do
        assert(count(assembly, pattern) >= least, ("fewer than %d of %s"):format(least, pattern))
      end
      for _, pattern in ipairs { "memcpy", "memset", "memmove", table.unpack(claim.lacks or {}) } do
        assert.not_matches(pattern, assembly)
      end
    end)
  end
end

scratch:write("gather.lua", [[return hone.kernel {
  name = "pick",
  args = { hone.output { "y" }, hone.input { "x" }, hone.input { "p", type = "i32" } },
  body = function(v, i) v.y[i] = v.x[v.p[i] ] end,
}]])

describe("x86 assembly of", function()
  check({
    { "copy --target sse2", has = { ["%%xmm%d+, %d*%("] = 4 }, lacks = { "ymm", "\tv%l" } },
    { "copy --target avx", has = { ["%%ymm%d+, %d*%("] = 4, vzeroupper = 1 }, lacks = { "zmm" } },
    { "copy --target avx512 | unroll=8", has = { ["%%zmm%d+, %-?%d*%("] = 8 } },
    { "copy --target avx512 | width=32", has = { ymm = 8 }, lacks = { "zmm" } },
    { "copy --target avx512 | tail=masked", has = { ["vmovdqu8[^\n]*{%%k"] = 4 } },
    { "copy --target avx2 | store=nt", has = { ["vmovntps %%ymm"] = 4, sfence = 1 } },
    { "copy --target avx2 | store=rep", has = { ["rep movsb"] = 1 } },
    { "fill --target avx2 | store=rep", has = { ["rep stosb"] = 1 } },
    { "fill --target avx2 | isa=scalar unroll=8", has = { movb = 8 }, lacks = { "xmm" } },
    { "add --target avx2 | isa=scalar unroll=8", has = { addss = 8 }, lacks = { "addps" } },
    { "sum type=i32 --target avx2 | isa=scalar unroll=8", lacks = { "padd" } },
    { "triad --target avx", has = { ["vmulps[^\n]*ymm"] = 4 }, lacks = { "vfmadd" } },
    { "triad --target avx2", has = { ["vfmadd213ps %d*%("] = 4 }, lacks = { "prefetch", "movnt" } },
    { "dot --target avx512", has = { ["vfmadd231ps %d*%([^\n]*zmm"] = 4 } },
    { "triad --target avx512 | prefetch=512", has = { prefetch = 12 } },
    { "triad type=f16 --target avx2", has = { vcvtph2ps = 8, vcvtps2ph = 4 } },
    { "scale type=i32 --target sse4.1", has = { pmulld = 4 } },
    { "sum type=u8 --target avx512", has = { ["vpsadbw %%zmm"] = 4 } },
    { "gather.lua --target avx2 | gather=native", has = { vgatherdps = 4 } },
    { "gather.lua --target avx512 | gather=scalar", lacks = { "vp?gather" } },
  }, "x86_64-linux-gnu-gcc")

  it("dot keeps its accumulators apart", function()
    system.need_tools "x86_64-linux-gnu-gcc"
    local assembly = emit "--asm dot --target avx512 | unroll=8 accumulators=8"
    local is_seen, accumulators = {}, 0
    for register in assembly:gmatch "vfmadd231ps [^\n]*(%%zmm%d+)\n" do
      accumulators, is_seen[register] = accumulators + (is_seen[register] and 0 or 1), true
    end
    assert.is_true(accumulators >= 8)
  end)
end)

describe("NEON assembly of", function()
  check({
    { "copy --target neon | load=pair store=pair", has = { ["ldp q"] = 2, ["stp q"] = 2 } },
    { "copy --target neon | load=nt store=nt", has = { ["ldnp q"] = 2, ["stnp q"] = 2 } },
    { "dot --target neon", has = { ["fmla v%d+%.4s"] = 4 } },
    { "add type=f16 --target neon", has = { fcvtl = 8, fcvtn = 4 } },
  }, "aarch64-linux-gnu-gcc")
end)

-- After a deliberate change, write the file anew with the command in its test.
describe("the source", function()
  for name, line in pairs {
    triad = "triad --target avx512 | unroll=2 tail=masked",
    sum = "sum type=f64 --target sse2 | unroll=2 accumulators=2 tail=scalar",
  } do
    it("of " .. line .. " is as recorded", function()
      assert.equal(system.read("tests/generator/golden/" .. name .. ".c"), emit(line))
    end)
  end
end)
