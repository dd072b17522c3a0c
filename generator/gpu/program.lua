-- A GPU variant that is one launch, of the first of several kernels that suits a call. Its timed
-- steps and its exported host function are read off the same expressions, so they cannot differ.
local Writer = require "generator.writer"
local early = require "generator.gpu.early"
local family = require "generator.family"
local prelude = require "generator.gpu.prelude"

local program = {}

---`when` and `blocks` are C over the sizes and `(size_t)pointer`, as family.evaluate takes.
---@class ProgramKernel
---@field name string
---@field when? string the last kernel has none
---@field blocks string
---@field most_blocks? integer a limit on them, for a kernel that strides over its grid
---@field height? integer the grid's second extent
---@field write fun(out: Writer) its body

---@class Program
---@field callable Callable
---@field target GpuTarget
---@field config Config
---@field block integer threads
---@field kernels ProgramKernel[]
---@field parts? PreludePart[] default "packs" alone
---@field helpers? string device functions, whose names start with family.ENTRY
---@field waits? boolean it may be launched early, and so its pointers are not declared apart
---@field gap? Gap

---@param expression string
---@param case Case
---@return any
local function evaluate(expression, case)
  local values = {}
  for _, argument in ipairs(case.args) do
    values[argument.name] = argument.value or argument.offset or 0
  end
  return family.evaluate(expression, values)
end

---@param given Program
---@param linkage string
---@return Writer
local function write_kernels(given, linkage)
  local out, parameters = Writer.new(), family.parameters(given.callable, given.target)
  out:line("/* %s: %s */", given.callable.name, family.settings(given.config))
  if given.helpers then
    out:block(given.helpers)
    out:line()
  end
  if not given.waits then
    parameters = parameters:gsub("%*", "*__restrict__ ")
  end
  for _, kernel in ipairs(given.kernels) do
    out:line("%s __global__ void __launch_bounds__(%d)", linkage, given.block)
    out:line("%s_%s(%s)", family.ENTRY, kernel.name, parameters)
    out:open()
    if given.waits then
      out:block(early.WAIT)
    end
    kernel.write(out)
    out:close()
    out:line()
  end
  return out
end

---@param given Program
---@param case Case
---@param earlier integer entries before this program's
---@return Step[]
local function steps_of(given, case, earlier)
  local _, names = family.parameters(given.callable)
  local entry = 1
  while given.kernels[entry].when and not evaluate(given.kernels[entry].when, case) do
    entry = entry + 1
  end
  local blocks = evaluate(given.kernels[entry].blocks, case)
  blocks = math.min(blocks, given.kernels[entry].most_blocks or blocks)
  local step = { op = "kernel", entry = earlier + entry, args = names, block = { given.block } }
  step.grid, step.gap = { blocks, given.kernels[entry].height }, given.gap
  return { blocks > 0 and step or nil }
end

---Adds a program's kernels to `code`.
---@param code Code
---@param given Program
---@param cases Case[]
---@return Step[][]
local function include(code, given, cases)
  local source, name = family.named(given.callable.name, write_kernels(given, 'extern "C"'):text())
  local calls = {}
  for position, case in ipairs(cases) do
    calls[position] = steps_of(given, case, #code.entries)
  end
  for _, kernel in ipairs(given.kernels) do
    table.insert(code.entries, name .. "_" .. kernel.name)
  end
  code.source = code.source .. source
  return calls
end

---@param given Program
---@param cases Case[]
---@param preparation? Program runs first, untimed
---@return Variant
function program.variant(given, cases, preparation)
  local target = given.target
  local code = { backend = target.name, flags = target.flags, source = "", entries = {} }
  code.prelude = prelude.text(target, given.parts or { "packs" })
  local calls = include(code, given, cases)
  return { code = code, calls = calls, prepare = preparation and include(code, preparation, cases) }
end

---@param given Program
---@return GpuArtifact
function program.artifact(given)
  local out, api = write_kernels(given, "static"), given.target.name
  local outside = family.interface(given.callable, api)
  local _, names = family.parameters(given.callable)
  out:line("__attribute__((unused))")
  out:line("static inline %s %s(%s)", outside.result, family.ENTRY, outside.parameters)
  out:open()
  out:line("void *hone_arguments[] = {&%s};", table.concat(names, ", &"))
  for _, kernel in ipairs(given.kernels) do
    out:open(kernel.when and ("if (%s)"):format(kernel.when))
    out:line("size_t hone_blocks = %s;", kernel.blocks)
    if kernel.most_blocks then
      out:line("if (hone_blocks > %d) hone_blocks = %d;", kernel.most_blocks, kernel.most_blocks)
    end
    out:line("if (hone_blocks == 0) return %sSuccess;", api)
    local opening, ending = early.launch_call(given.waits, api, family.ENTRY .. "_" .. kernel.name)
    out:line("return %s,", opening)
    out:line("    dim3((unsigned)hone_blocks, %d), dim3(%d), hone_arguments, %s;",
      kernel.height or 1, given.block, ending)
    out:close()
  end
  out:close()
  local source, entry = family.named(given.callable.name, out:text())
  return {
    backend = api, source = source, entry = entry, config = given.config,
    prelude = prelude.text(given.target, given.parts or { "packs" }, given.waits),
  }
end

return program
