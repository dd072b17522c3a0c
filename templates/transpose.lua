-- dst[c * rows + r] = src[r * cols + c]. docs/families/transpose.md describes it.
local driver = require "generator.driver"
local element = require "generator.element"
local family = require "generator.family"
local frame = require "generator.cpu.frame"
local workload = require "generator.workload"

local SUMMARY = "dst = the transpose of a row-major src"

-- Rows and columns: empty, below and past a vector, skinny either way, and past the largest tiles.
local RAGGED_SHAPES = {
  { 0, 5 }, { 5, 0 }, { 1, 1 }, { 1, 37 }, { 37, 1 }, { 2, 3 }, { 4, 4 }, { 7, 9 }, { 17, 15 },
  { 33, 65 }, { 3, 1031 }, { 1031, 3 }, { 33001, 2 }, { 2, 33001 }, { 2053, 12 }, { 13, 2051 },
  { 31, 300 }, { 300, 32 }, { 531, 35 }, { 67, 1100 }, { 259, 262 }, { 320, 64 }, { 64, 320 },
}
local ALIGNED_SHAPES = { { 16, 16 }, { 576, 80 }, { 64, 528 }, { 4096, 3 }, { 3, 4096 } }

-- Strips of rows keep a large problem's reference from taking longer than its search.
local PORTABLE = [[
HONE_LINKAGE void hone_plain_loop(%s)
{
    for (size_t top = 0; top < rows; top += 16)
        for (size_t c = 0; c < cols; c++)
            for (size_t r = top; r < rows && r < top + 16; r++)
                dst[c * rows + r] = src[r * cols + c];
}
]]

---One problem on one device: all that a skeleton is told.
---@class TransposeJob
---@field callable Callable
---@field device Device
---@field type ElementType
---@field size integer bytes in an element
---@field rows integer
---@field cols integer
---@field is_ragged boolean some rows of either matrix start inside a cache line
---@field cases Case[]
---@field plain Code the portable loop

---Elements are only moved, so they are filled and compared as any bits.
---@param rows integer
---@param cols integer
---@param size integer
---@return Case
local function case_of(rows, cols, size)
  local type = element.integer(size)
  return {
    label = ("rows=%d cols=%d"):format(rows, cols),
    args = {
      { name = "dst", role = "output", type = type, count = rows * cols },
      { name = "src", role = "input", type = type, count = rows * cols },
      { name = "rows", role = "scalar", type = "u64", value = rows },
      { name = "cols", role = "scalar", type = "u64", value = cols },
    },
  }
end

---@param job TransposeJob
---@param offset integer?
---@return Case[]
local function cases_of(job, offset)
  local cases = { case_of(job.rows, job.cols, job.size) }
  cases[1].args[1].offset, cases[1].args[2].offset = offset, offset
  for turn, shape in ipairs(RAGGED_SHAPES) do
    table.insert(cases, case_of(shape[1], shape[2], job.size))
    workload.lay_out(cases[#cases], job.callable --[[@as Kernel]], turn)
  end
  for _, shape in ipairs(ALIGNED_SHAPES) do
    table.insert(cases, case_of(shape[1], shape[2], job.size))
  end
  return cases
end

---@param problem table
---@param device Device
---@return Plan
local function plan_of(problem, device)
  local rows, cols, type, size = problem.rows, problem.cols, problem.type,
    element.bytes(problem.type)
  if (rows + 1.0) * (cols + 1.0) * size >= 2 ^ 62 then
    error(("rows=%d cols=%d is too large for any memory"):format(rows, cols), 0)
  end
  local offset = workload.offset_of(problem, "src", type)
  local callable = {
    name = "transpose_" .. type, summary = SUMMARY, sizes = { "rows", "cols" },
    args = {
      { name = "dst", role = "output", type = type }, { name = "src", role = "input", type = type },
    },
  }
  local portable = {
    entry = "hone_plain_loop", prelude = frame.prelude(), config = {},
    source = PORTABLE:format((family.parameters(callable))),
  }
  local job = {
    callable = callable, device = device, type = type, size = size, rows = rows, cols = cols,
    is_ragged = (rows * size | cols * size | (offset or 0)) % 64 ~= 0,
    plain = family.plain_code(portable, { "-O3", "-march=native" }),
  }
  job.cases = cases_of(job, offset)

  local is_cpu = device.backend == "cpu"
  local plan = require(is_cpu and "generator.transpose.cpu" or "generator.transpose.gpu")(job)
  plan.bytes_read, plan.bytes_written = rows * cols * size, rows * cols * size
  plan.bytes_index, plan.flops = 0, 0
  plan.checked_against = "reference: a plain loop"
  -- Below the sizes that were tuned, a header needs a variant whose stores stay in the caches.
  -- A tile's height matters by less than memory's pace drifts, so the final compares those too.
  plan.contrasts = is_cpu and { "store", "tile_rows" } or nil
  plan.definition = { interface = family.interface(callable, device.backend) }
  plan.definition.interface.portable = is_cpu and portable or nil
  function plan.workload()
    return {
      cases = job.cases,
      driver = driver.code(job.cases[1].args),
      references = { family.plain_code(portable, { "-O1" }) },
    }
  end
  return plan
end

return family.spec {
  name = "transpose",
  summary = SUMMARY,
  folder = "generator/transpose",
  parameters = {
    { name = "rows", default = 2048, sweep = { gpu = { 8192 } }, help = "of src" },
    { name = "cols", default = 2048, sweep = { gpu = { 8192 } }, help = "of src" },
    { name = "type", default = "f32", choices = element.names },
    { name = "offset", help = "bytes by which both buffers miss alignment" },
  },
  plan = plan_of,
}
