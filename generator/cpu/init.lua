-- The CPU lowering. A variant is compiled with no -m flags, as its exported source will be.
local frame = require "generator.cpu.frame"
local hints = require "generator.cpu.hints"
local plain = require "generator.plain"
local schedule = require "generator.cpu.schedule"
local source = require "generator.cpu.source"
local targets = require "generator.cpu.targets"

local cpu = {}

local LIBRARY_FUNCTIONS = { copy = "memcpy", fill = "memset" }

---What `export` needs of a variant. It depends on no device and no size.
---@param kernel Kernel
---@param config Config a variant's, or the baseline's
---@return CpuArtifact? nil for the plain loop, whose speed depends on the compiler's flags
function cpu.artifact(kernel, config)
  local artifact = {
    backend = "cpu", arch = "any", prelude = frame.prelude(kernel), features = {},
    threads = config.threads or 1, config = config,
  }
  if config.baseline then
    artifact.library = LIBRARY_FUNCTIONS[kernel.idiom]
    if not artifact.library then
      return nil
    end
    artifact.source, artifact.entry = source.library_call(kernel, artifact.library)
    return artifact
  end
  local target = targets[config.isa]
  artifact.arch, artifact.features = target.arch, target.features
  artifact.source, artifact.entry = source.variant(kernel, config)
  artifact.libm = (artifact.source:find("__builtin_sqrt", 1, true)
    or artifact.source:find("__builtin_fma", 1, true)) and true
  return artifact
end

---The variant that measures an artifact's code.
---@param artifact CpuArtifact
---@return Variant
function cpu.variant(artifact)
  -- With -fno-plt, the library's wrapper is the one jump that an application's call takes too.
  local flags = { "-O2", "-ffp-contract=off", "-fno-plt" }
  local code = {
    backend = "cpu", flags = flags, prelude = artifact.prelude, source = artifact.source,
    entries = { artifact.entry }, unit_flag = artifact.threads > 1 and "-fopenmp" or nil,
  }
  return { code = code, threads = artifact.threads, pad = artifact.config.pad }
end

---@param kernel Kernel
---@param config Config
---@return Variant
local function variant_of(kernel, config)
  local artifact = cpu.artifact(kernel, config)
  return artifact and cpu.variant(artifact) or { code = plain.baseline(kernel) }
end

---@param job Job
---@return Lowered
function cpu.lower(job)
  local kernel, situation = job.kernel, schedule.situation(job)
  local space = schedule.space(situation)
  local default = hints.default(situation, space)
  local arrays = 0
  for _, argument in ipairs(kernel.args) do
    arrays = arrays + ((argument.role == "scalar" or argument.role == "reduction") and 0 or 1)
  end
  return {
    schedule = space.schedule,
    where = space.where,
    default = default,
    hints = hints.likely(situation, space, default),
    baseline = {
      name = LIBRARY_FUNCTIONS[kernel.idiom] or "plain loop, -O3 -march=native",
      config = { baseline = true },
    },
    pads = arrays > 1 and schedule.PADS or nil,
    variant = function(config) return variant_of(kernel, config) end,
    artifact = function(config) return cpu.artifact(kernel, config) end,
  }
end

return cpu
