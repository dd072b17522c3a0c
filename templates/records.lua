-- A sum over each particle's neighbours, which reads their positions and two matrices each. How
-- those lie in memory is part of the schedule. docs/families/records.md describes it.
local driver = require "generator.driver"
local element = require "generator.element"
local family = require "generator.family"
local layouts = require "generator.records.layouts"
local workload = require "generator.workload"

local SUMMARY = "a sum over neighbours' 2x2 or 3x3 records, in the best layout"
local MOST_PARTICLES, MOST_NEIGHBOURS = (1 << 31) - 1, 1024

-- Particles, and their mean number of neighbours.
local RAGGED_SHAPES = {
  { 0, 4 }, { 1, 1 }, { 2, 0 }, { 3, 2 }, { 7, 40 }, { 16, 5 }, { 33, 9 }, { 64, 3 }, { 255, 17 },
  { 1025, 2 }, { 4099, 1 },
}
-- With these every sum is exact, so no tolerance can hide a lost pair.
local SMALL_WHOLES = { low = -2, high = 2, whole = true }

local REFERENCE = [[
#include <stddef.h>
#include <stdint.h>

void hone_reference(PARAMETERS)
{
#pragma omp parallel for if (n > 10000)
    for (size_t i = 0; i < n; i++) {
        double sum[DIM] = {0};
        for (int64_t k = start[i]; k < start[i + 1]; k++) {
            const size_t j = (size_t)list[k];
            double d[DIM], form = 0;
            for (int r = 0; r < DIM; r++) d[r] = (double)x[i * DIM + r] - x[j * DIM + r];
#pragma GCC unroll 9
            for (int entry = 0; entry < DIM * DIM; entry++) {
                const size_t own = i * DIM * DIM + entry, other = j * DIM * DIM + entry;
                sum[entry % DIM] += ((double)p[own] + p[other]) * d[entry / DIM];
                form += d[entry % DIM] * ((double)f[own] + f[other]) * d[entry / DIM];
            }
            for (int r = 0; r < DIM; r++) sum[r] += form * d[r];
        }
        for (int r = 0; r < DIM; r++) out[i * DIM + r] = sum[r];
    }
}
]]

-- `start` and `list` arrive as random bits, which choose the lengths and the neighbours.
local BUILDER = [[
void hone_build(void *out, void *state, uint64_t *start, uint32_t *list, void *x, void *p, void *f,
                size_t n, size_t neighbours, size_t spread, size_t window)
{
    for (size_t i = 0; i <= n; i++)
        start[i] = i * neighbours + (i > 0 && i < n ? start[i] % (spread + 1) : 0);
    for (size_t i = 0; i < n; i++) {
        const size_t low = i > window ? i - window : 0, high = n - i > window ? i + window + 1 : n;
        for (uint64_t k = start[i]; k < start[i + 1]; k++)
            list[k] = (uint32_t)(low + (list[k] * (uint64_t)(high - low) >> 32));
    }
}
]]

---One problem on one device: all that a skeleton is told.
---@class RecordsJob
---@field device Device
---@field type "f32"|"f64"
---@field size integer bytes in an element
---@field dim integer
---@field n integer
---@field offset integer of `state`
---@field layouts table<integer|string, Layout> in order, and by key
---@field callable Callable the function that is tuned
---@field packer Callable the one that fills `state`
---@field whole Callable has every argument of a case
---@field cases Case[]

---@param job RecordsJob
---@param n integer
---@param neighbours integer
---@param spread integer a list may have this many more or fewer
---@param window integer
---@param is_exact? boolean
---@return Case
local function case_of(job, n, neighbours, spread, window, is_exact)
  local room, dim = 0, job.dim
  for _, layout in ipairs(job.layouts) do
    room = math.max(room, layouts.count(layout, n))
  end
  local amounts = {
    out = n * dim, state = room, start = n + 1, list = n * neighbours, x = n * dim,
    p = n * dim * dim, f = n * dim * dim,
    n = n, neighbours = neighbours, spread = spread, window = window,
  }
  local args = {}
  for _, given in ipairs(job.whole.args) do
    local fill = is_exact and given.type == job.type and SMALL_WHOLES or nil
    table.insert(args, {
      name = given.name, role = given.role, type = given.type, count = amounts[given.name],
      fill = fill,
    })
  end
  for _, name in ipairs(job.whole.sizes) do
    table.insert(args, { name = name, role = "scalar", type = "u64", value = amounts[name] })
  end
  args[1].atol =
    not is_exact and 64 * element.facts[job.type].epsilon * (neighbours + 4) ^ 1.5 or nil
  return { label = ("n=%d neighbours=%d"):format(n, neighbours), args = args }
end

---@param job RecordsJob
---@param problem table
---@return Case[]
local function cases_of(job, problem)
  local cases = { case_of(job, job.n, problem.neighbours, 0, math.min(problem.window, job.n)) }
  cases[1].args[2].offset = job.offset
  for turn, shape in ipairs(RAGGED_SHAPES) do
    local n, neighbours = table.unpack(shape)
    local shifted = case_of(job, n, neighbours, neighbours, n, turn % 2 == 0)
    workload.lay_out(shifted, job.whole --[[@as Kernel]], turn)
    table.insert(cases, shifted)
    table.insert(cases, case_of(job, n, neighbours, neighbours, n, turn % 2 == 1))
  end
  return cases
end

---@param problem table
---@param device Device
---@return RecordsJob
local function job_of(problem, device)
  if problem.n > MOST_PARTICLES then
    error(("n must be below 2G, since neighbour lists hold i32, not %d"):format(problem.n), 0)
  elseif problem.neighbours > MOST_NEIGHBOURS then
    error(("neighbours must be at most %d, not %d"):format(MOST_NEIGHBOURS, problem.neighbours), 0)
  end
  local type = problem.type
  local function argument(name, role, own_type)
    return { name = name, role = role or "input", type = own_type or type }
  end
  local out, start, list = argument("out", "output"), argument("start", "input", "i64"),
    argument("list", "input", "i32")
  local x, p, f, name = argument "x", argument "p", argument "f", "records_" .. type
  local job = {
    device = device, type = type, size = element.bytes(type), dim = problem.dim, n = problem.n,
    offset = workload.offset_of(problem, "state", type) or 0,
    layouts = layouts.all(problem.dim, element.bytes(type)),
    callable = {
      name = name, summary = SUMMARY, args = { out, argument "state", start, list },
      sizes = { "n" },
    },
    packer = {
      name = name .. "_pack", args = { argument("state", "output"), x, p, f }, sizes = { "n" },
    },
    whole = {
      name = name, args = { out, argument("state", "scratch"), start, list, x, p, f },
      sizes = { "n", "neighbours", "spread", "window" },
    },
  }
  job.cases = cases_of(job, problem)
  return job
end

---@param job RecordsJob
---@return Code[]
local function references_of(job)
  local source = REFERENCE:gsub("DIM", job.dim):gsub("PARAMETERS", (family.parameters(job.whole)))
  local plain = { prelude = "", source = source, entry = "hone_reference", config = {} }
  return { family.plain_code(plain, { "-O2", "-fopenmp" }), family.plain_code(plain, { "-O2" }) }
end

---@param problem table
---@param device Device
---@return Plan
local function plan_of(problem, device)
  local job = job_of(problem, device)
  local lowering = device.backend == "cpu" and "generator.records.cpu" or "generator.records.gpu"
  local plan, offer_of = require(lowering)(job)
  local n, dim, pairs = job.n, job.dim, job.n * problem.neighbours
  -- Each record counts once, as neighbours are shared; the caches serve the other requests.
  plan.bytes_read, plan.bytes_written = n * (2 * dim * dim + dim) * job.size, n * dim * job.size
  plan.bytes_index, plan.flops = 4 * pairs + 8 * (n + 1), pairs * (6 * dim * dim + 4 * dim - 1)
  plan.checked_against = "reference: a plain loop over the packed arrays"
  -- Threads double the kinds, and a final has no room to double them again.
  plan.contrasts = { "layout", "load", (device.threads or 1) == 1 and "padding" or nil }
  plan.advise = function(finalists) return require "generator.records.advice"(job, finalists) end

  local interface = family.interface(job.callable, device.backend)
  interface.pointers, interface.layouts = { "state" }, {}
  interface.usual_layout = layouts.USUAL.usual_layout
  interface.usual_options = layouts.USUAL.usual_options
  for _, layout in ipairs(job.layouts) do
    interface.layouts[layout.key] = offer_of(layout)
  end
  plan.definition = { interface = interface }
  function plan.workload()
    local code = driver.code(job.cases[1].args, { builder = BUILDER })
    return { cases = job.cases, driver = code, references = references_of(job) }
  end
  return plan
end

return family.spec {
  name = "records",
  summary = SUMMARY,
  folder = "generator/records",
  parameters = {
    { name = "n", default = 64 << 10, sweep = { gpu = { 4 << 20 } }, help = "particles" },
    { name = "dim", default = 3, choices = { 2, 3 }, help = "the matrices are dim by dim" },
    { name = "neighbours", default = 32, help = "of each particle" },
    { name = "window", default = 256, help = "neighbours are at random within this many places" },
    { name = "type", default = "f32", choices = { "f32", "f64" } },
    { name = "offset", help = "bytes by which the records miss alignment" },
  },
  plan = plan_of,
}
