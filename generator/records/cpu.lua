-- Records on a CPU: the schedule, and the variants.
local Space = require "generator.space"
local Writer = require "generator.writer"
local cpu = require "generator.cpu"
local family = require "generator.family"
local frame = require "generator.cpu.frame"
local layouts = require "generator.records.layouts"
local scalar = require "generator.scalar"
local shares = require "generator.cpu.shares"
local sums = require "generator.records.sums"
local targets = require "generator.cpu.targets"

---@param job RecordsJob
---@param config Config
---@return CpuArtifact
local function artifact_of(job, config)
  local out, target = Writer.new(), targets[config.isa]
  out:line(frame.qualifiers("static", target))
  out:line("void %s_share(%s,", family.ENTRY, (family.parameters(job.callable)))
  out:line("    size_t thread, size_t threads)")
  out:open()
  out:line("const size_t begin = n * thread / threads, end = n * (thread + 1) / threads;")
  sums.write(out, job, target, config)
  out:close()
  return shares.artifact(job.callable, config, out)
end

---@param job RecordsJob
---@param layout Layout
---@return CpuArtifact
local function plain_of(job, layout)
  return artifact_of(job, {
    isa = "scalar", layout = layout.name, padding = layout.padding, load = "scalar", prefetch = 0,
    threads = 1,
  })
end

---Padding is zeroed, as vectors bring it into arithmetic, where a subnormal number can be slow.
---@param job RecordsJob
---@param layout Layout
---@param name string
---@return string
local function packer_of(job, layout, name)
  local out = Writer.new()
  out:line("__attribute__((unused))")
  out:line("static inline void %s(%s)", name, (family.parameters(job.packer)))
  out:open()
  layouts.write_slices(out, layout, scalar.C.types[job.type])
  out:line("__builtin_memset(state, 0, (%s) * sizeof *state);", layouts.start(layout))
  out:open("for (size_t i = 0; i < n; i++)")
  layouts.write_packing(out, layout)
  out:close()
  out:close()
  return out:text()
end

---The runtime passes a case's every argument, of which each function takes some.
---@param job RecordsJob
---@param config Config
---@return Variant
local function variant_of(job, config)
  local artifact =
    config.baseline and plain_of(job, job.layouts.packed) or artifact_of(job, config)
  local variant, out, entry = cpu.variant(artifact), Writer.new(), artifact.entry
  local code = variant.code --[[@as Code]]
  out:block(packer_of(job, layouts.of(job, config), entry .. "_pack"))
  for position, callable in ipairs { job.callable, job.packer } do
    local callee = position == 1 and entry or entry .. "_pack"
    code.entries[position] = callee .. "_case"
    out:line()
    out:line("void %s_case(%s)", callee, (family.parameters(job.whole)))
    out:open()
    out:line("%s(%s);", callee, table.concat(select(2, family.parameters(callable)), ", "))
    out:close()
  end
  code.source = code.source .. "\n" .. out:text()
  code.flags = config.baseline and { "-O3", "-march=native", "-ffp-contract=fast" } or code.flags
  variant.prepare = {}
  for position in ipairs(job.cases) do
    variant.prepare[position] = { { op = "kernel", entry = 2 } }
  end
  return variant
end

---@param job RecordsJob
---@return Space, Config[] hints the default first
local function space_of(job)
  local space, isas = Space.new(), job.device.isas or { "scalar" }
  local kinds = layouts.add_choice(space, job.layouts, function(layout)
    local p, f = layout.fields.p, layout.fields.f
    local starts = p.slice.stride | f.first | (job.dim == 3 and p.column or 0)
    local is_aligned = (starts | job.offset // job.size) % sums.LANES == 0
    return layout.is_planar and { "scalar" }
      or { "scalar", "vector", is_aligned and "aligned" or nil }
  end)
  space:add("load", { "scalar", "vector", "aligned" }, nil,
    "an element at a time, or four at any address, or four that are aligned")
  space:add("arithmetic", { "matched", "scalar" }, { "matched" },
    "as wide as the loads, or an element at a time even after vector loads")
  space:add("isa", isas, { isas[#isas] }, "the instruction set")
  space:add("prefetch", { 0, 8, 16, 32 }, { 0, 16 },
    "neighbours ahead whose records are prefetched")
  local threads = space:add_threads(job.device, layouts.count(job.layouts.packed, job.n) * job.size)
  space:require('arithmetic == "matched" or load ~= "scalar"')
  space:require('isa ~= "scalar" or load == "scalar"')
  space:require('layout ~= "planes" or prefetch == 0')
  local usual = {
    layout = "packed", padding = job.layouts.packed.padding, arithmetic = "matched",
    isa = isas[#isas], prefetch = 0, threads = threads,
  }
  usual.load = #isas > 1 and "vector" or "scalar"
  table.insert(kinds, 1, {})
  return space, family.hints(usual, kinds)
end

---@param job RecordsJob
---@return Lowered, fun(layout: Layout): LayoutOffer
return function(job)
  local space, hints = space_of(job)
  local lowered = family.lowered(space, hints, "packed, plain loop, -O3 -march=native",
    function(config) return variant_of(job, config) end,
    function(config) return not config.baseline and artifact_of(job, config) or nil end)
  return lowered, function(layout)
    local constants, functions = layouts.offer(layout, "static inline")
    return {
      constants = constants, portable = plain_of(job, layout),
      extras = functions .. packer_of(job, layout, "@function@_pack"),
    }
  end
end
