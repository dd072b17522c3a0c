-- Transposition on a GPU: its schedule, and its variants.
local Space = require "generator.space"
local blocks = require "generator.transpose.blocks"
local collections = require "generator.collections"
local early = require "generator.gpu.early"
local family = require "generator.family"
local program = require "generator.gpu.program"
local targets = require "generator.gpu.targets"

local SIDES = { 16, 32, 64, 128, 256 }
-- What a kernel may declare on every card, without opting in to more.
local SHARED_BYTES = 48 << 10
local PLAIN_BLOCK = 256

---@param job TransposeJob
---@param target GpuTarget
---@return Space, Config[] hints the default first
local function space_of(job, target)
  local space, size, widths, sides = Space.new(), job.size, {}, {}
  for _, bytes in ipairs { 4, 8, 16 } do
    widths[#widths + 1] = bytes >= size and bytes // size or nil
  end
  for _, side in ipairs(SIDES) do
    sides[#sides + 1] = side * size >= 128 and side * size <= 512 and side or nil
  end
  -- Strips have no shape but their area, and no choice of padding or order. A header also gives
  -- their winner to wider matrices, so its tile keeps a shape that is sound for those.
  local is_strip, side = math.min(job.rows, job.cols) <= 8, size < 8 and 64 or 32
  local usual = {
    tile_rows = size == 1 and 128 or side, tile_cols = size < 4 and 128 or side, width = 16 // size,
    block = 512, shared = "padded", order = "dst", align = 32, load = "plain", store = "plain",
  }
  space:add("tile_rows", SIDES, is_strip and { usual.tile_rows } or sides,
    "rows of src in a block's tile")
  space:add("tile_cols", SIDES, sides, "columns in that tile")
  space:add("width", widths, nil, "elements in one access to global memory")
  space:add("block", { 64, 128, 256, 512, 1024 }, { 128, 256, 512 }, "threads in a block")
  space:add("shared", { "plain", "padded", "swizzled" },
    is_strip and { "padded" } or { "padded", "swizzled" }, "how the tile avoids bank conflicts")
  space:add("order", { "src", "dst" }, is_strip and { "dst" },
    "the matrix along whose rows successive blocks go")
  space:add("align", { 16, 32, 64 }, job.is_ragged and not is_strip and { 32, 64 } or { 32 },
    "bytes to which a tile's share of each row of dst is aligned")
  space:add("load", collections.names(target.loads), { "plain" }, "the cache hint on loads")
  space:add("store", collections.names(target.stores), { "plain", "nt" },
    "the cache hint on stores")
  space:require("tile_rows * %d >= align and tile_rows * tile_cols * %d >= 2048", size, size)
  space:require("((tile_rows + align // %d) * (tile_cols + width + 1)) * %d <= %d", size, size,
    SHARED_BYTES)
  space:require("block * width <= tile_rows * tile_cols")
  space:require("tile_rows * tile_cols <= 8 * block * width")

  return space, family.hints(usual, {
    {}, { width = usual.width // 2 }, { block = 256 }, { order = "src" }, { shared = "swizzled" },
    { store = "nt" }, { align = 64 }, { tile_rows = usual.tile_rows // 2, block = 256 },
    { tile_rows = 2 * usual.tile_rows, tile_cols = usual.tile_cols // 2 },
    { tile_rows = usual.tile_rows // 2, tile_cols = 2 * usual.tile_cols },
  })
end

---@type ProgramKernel
local PLAIN = {
  name = "plain",
  blocks = ("(rows * cols + %d) / %d"):format(PLAIN_BLOCK - 1, PLAIN_BLOCK),
  write = function(out)
    out:line("const size_t i = (size_t)blockIdx.x * %d + threadIdx.x;", PLAIN_BLOCK)
    out:line("if (i < rows * cols) dst[i] = src[i % rows * cols + i / rows];")
  end,
}

---@param job TransposeJob
---@return Lowered
return function(job)
  local target = targets[job.device.backend]
  local function program_of(config)
    local stage = {
      config = config, type = target.types[job.type], size = job.size, width = config.width,
    }
    local waits = early.suits(target, config.load == "readonly")
    return {
      callable = job.callable, target = target, config = config,
      waits = waits, gap = early.gap(job.device, waits),
      block = config.block or PLAIN_BLOCK,
      kernels = config.baseline and { PLAIN } or blocks.kernels(stage),
    }
  end
  local space, hints = space_of(job, target)
  return family.lowered(space, hints, "one element a thread",
    function(config) return program.variant(program_of(config), job.cases) end,
    function(config) return program.artifact(program_of(config)) end)
end
