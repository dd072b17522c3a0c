-- Lowers a kernel to CUDA or HIP.
local Writer = require "generator.writer"
local collections = require "generator.collections"
local early = require "generator.gpu.early"
local host = require "host"
local kernel_source = require "generator.gpu.kernel"
local launch = require "generator.gpu.launch"
local prelude = require "generator.gpu.prelude"
local schedule = require "generator.gpu.schedule"
local targets = require "generator.gpu.targets"
local updates = require "generator.gpu.updates"
local windows = require "generator.gpu.windows"

local gpu = {}

-- Within both limits, one block reduces everything sooner than the launch that starts several ends.
local LONE_BLOCK_BYTES, LONE_BLOCK_TILES = 256 << 10, 8

-- The parameters that change a kernel's source. The size of its grid does not, so variants that
-- differ in that alone are compiled once.
local COMPILED = { "block", "width", "unroll", "load", "store", "wave_order", "bounds" }

---@param kernel Kernel
---@param found Windows
---@return integer
local function most_for_one_block(kernel, found)
  return #kernel.reductions > 0
    and LONE_BLOCK_BYTES // math.max(1, schedule.traffic(found).held_bytes) or 0
end

---@param context GpuContext
---@return Geometry
local function geometry_of(context)
  local config = context.config
  local tile = config.block * config.width * config.unroll
  local most = most_for_one_block(context.kernel, context.windows)
  return {
    block = config.block,
    tile = tile,
    max_blocks = config.blocks_per_sm > 0 and config.blocks_per_sm * context.device.sms
      or context.target.max_threads // config.block,
    lone = math.max(tile, math.min(LONE_BLOCK_TILES * tile, most)),
    waits = kernel_source.waits(context),
  }
end

---A name that no other kernel or configuration has.
---@param context GpuContext
---@param stem string
---@return string
local function name_of(context, stem)
  local config = context.config
  local name = ("%s_b%d_w%d_u%d"):format(stem, config.block, config.width, config.unroll)
  return name .. (config.load == "plain" and "" or "_ld" .. config.load)
    .. (config.store == "plain" and "" or "_st" .. config.store)
    .. (config.wave_order == "WUC" and "" or "_" .. config.wave_order:lower())
    .. (config.bounds == "block" and "" or "_" .. config.bounds)
end

---@param context GpuContext
---@param linkage string
---@param name string
---@return Writer
local function write_kernels(context, linkage, name)
  local kernel, out = context.kernel, Writer.new()
  local settings = collections.settings(context.config, COMPILED)
  out:line("/* %s%s for %s, on a grid of any size.", kernel.name,
    kernel.type and " " .. kernel.type or "", context.target.name:upper())
  out:line(" * %s */", table.concat(settings, " "))
  kernel_source.write_main(out, context, linkage, name .. "_main")
  if #kernel.reductions > 0 then
    out:line()
    kernel_source.write_start(out, context, linkage, name .. "_start")
  end
  return out
end

---@param job Job
---@return Lowered
function gpu.lower(job)
  local kernel, refused = updates.atomic(job.kernel)
  if not kernel then
    error(("a GPU can update %s through an index only by +, -, min or max, in a type other than "
      .. "f16 and with no other use of the element; use --device cpu"):format(refused), 0)
  end
  local target = targets[job.device.backend]
  local found, reduces = windows.find(kernel), #kernel.reductions > 0
  local stem = ("hone_%s_%s"):format(kernel.name, host.digest(host.encode_json(kernel)):sub(1, 6))
  local parts = kernel_source.prelude_parts(kernel, found)
  local prelude_text = prelude.text(target, parts)
  local plain = schedule.simple(256, 1, 1, reduces and job.device.max_threads_per_sm // 256 or 0)

  local function context_of(config)
    return {
      kernel = kernel, target = target, device = job.device, windows = found,
      config = config.baseline and plain or config,
    }
  end

  local any_waits = kernel_source.waits(context_of(plain))

  local lowered = schedule.space(job, target, found) --[[@as Lowered]]
  lowered.baseline = {
    name = kernel.idiom and launch.library_name(kernel, target.name)
      or reduces and "plain grid-stride loop" or "one element a thread",
    config = { baseline = true },
  }
  local tile = geometry_of(context_of(lowered.default)).tile
  -- Cases reach past twice each size, and so past the largest tile and past a lone block.
  lowered.tile_sizes = { tile, math.max(16 * tile, most_for_one_block(kernel, found) // 2) }

  function lowered.variant(config)
    local context, is_library = context_of(config), config.baseline and kernel.idiom
    local geometry, calls = geometry_of(context), {}
    for position, case in ipairs(job.cases()) do
      calls[position] = is_library and launch.library_steps(kernel, case)
        or launch.steps(kernel, geometry, case.count)
      for _, step in ipairs(calls[position]) do
        step.gap = any_waits and early.gap(job.device, geometry.waits and not is_library) or nil
      end
    end
    local name = name_of(context, stem)
    return {
      calls = calls,
      code = not is_library and {
        backend = target.name,
        flags = target.flags,
        prelude = prelude_text,
        source = write_kernels(context, 'extern "C"', name):text(),
        entries = { name .. "_main", reduces and name .. "_start" or nil },
      } or nil,
    }
  end

  ---@return GpuArtifact
  function lowered.artifact(config)
    local artifact = { backend = target.name, config = config, prelude = "" }
    local out
    if config.baseline and kernel.idiom then
      out, artifact.entry, artifact.library = Writer.new(), stem, lowered.baseline.name
      launch.write_library(out, kernel, target.name, artifact.entry)
    else
      local context = context_of(config)
      local geometry = geometry_of(context)
      artifact.entry = ("%s_g%d"):format(name_of(context, stem),
        context.config.blocks_per_sm * job.device.sms)
      artifact.prelude = prelude.text(target, parts, geometry.waits)
      out = write_kernels(context, "static", artifact.entry)
      out:line()
      launch.write(out, kernel, geometry, target.name, artifact.entry)
    end
    artifact.source = out:text()
    return artifact
  end
  return lowered
end

return gpu
