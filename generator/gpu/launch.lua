-- One call of a GPU variant, in its two forms: steps for the runtime to time, and the host function
-- that an exported header holds. Both are read off one Geometry, and must do the same.
local collections = require "generator.collections"
local early = require "generator.gpu.early"
local signature = require "generator.signature"

local launch = {}

---@class Geometry
---@field block integer threads
---@field tile integer elements that a block takes at a time
---@field max_blocks integer
---@field lone integer up to this many elements go to one block
---@field waits boolean the kernels may be launched early

---Entry 1 is the main kernel, and entry 2 starts the reductions.
---@param kernel Kernel
---@param geometry Geometry
---@param count integer
---@return Step[]
function launch.steps(kernel, geometry, count)
  local blocks = count <= geometry.lone and 1
    or math.min((count - 1) // geometry.tile + 1, geometry.max_blocks)
  local main = { op = "kernel", grid = { blocks }, block = { geometry.block } }
  if blocks == 1 or #kernel.reductions == 0 then
    return { main }
  end
  local args = collections.names(kernel.reductions)
  return { { op = "kernel", entry = 2, args = args, grid = { 1 }, block = { 1 } }, main }
end

---The host function's parameters, the stream last.
---@param kernel Kernel
---@param api string "cuda" or "hip"
---@return string
local function parameters_of(kernel, api)
  local parameters = {}
  for position, argument in ipairs(kernel.args) do
    parameters[position] = signature.type_of(kernel, argument) .. argument.name
  end
  return ("%s, size_t %s, %sStream_t stream"):format(table.concat(parameters, ", "), kernel.size,
    api)
end

---@param out Writer
---@param kernel Kernel
---@param api string
---@param name string
local function open_function(out, kernel, api, name)
  out:line("static inline %sError_t %s(%s)", api, name, parameters_of(kernel, api))
  out:open()
end

---Writes function `name`, which launches `name`_main, and for reductions `name`_start.
---@param out Writer
---@param kernel Kernel
---@param geometry Geometry
---@param api string
---@param name string
function launch.write(out, kernel, geometry, api, name)
  local size = kernel.size
  local function write_launch(lead, suffix, names, blocks, threads)
    out:line("void *hone_arguments%s[] = {&%s};", suffix, table.concat(names, ", &"))
    local opening, ending = early.launch_call(geometry.waits, api, name .. suffix)
    out:line("%s %s, dim3(%s),", lead, opening, blocks)
    out:line("    dim3(%d), hone_arguments%s, %s;", threads, suffix, ending)
  end
  open_function(out, kernel, api, name)
  out:line("size_t hone_blocks = %s <= %d ? 1 : (%s - 1) / %d + 1;", size, geometry.lone, size,
    geometry.tile)
  out:line("if (hone_blocks > %d) hone_blocks = %d;", geometry.max_blocks, geometry.max_blocks)
  if #kernel.reductions > 0 then
    out:open "if (hone_blocks > 1)"
    local lead = ("const %sError_t hone_status ="):format(api)
    write_launch(lead, "_start", collections.names(kernel.reductions), "1", 1)
    out:line("if (hone_status != %sSuccess) return hone_status;", api)
    out:close()
  end
  local names = collections.names(kernel.args)
  table.insert(names, size)
  write_launch("return", "_main", names, "(unsigned)hone_blocks", geometry.block)
  out:close()
end

---The vendor's memcpy or memset, for a kernel with an `idiom`.
---@param kernel Kernel
---@param case KernelCase
---@return Step[]
function launch.library_steps(kernel, case)
  local to, other = case.args[1], case.args[2]
  if kernel.idiom == "copy" then
    return { { op = "copy", to = to.name, from = other.name, bytes = case.count } }
  end
  return { { op = "set", to = to.name, byte = other.value & 0xff, bytes = case.count } }
end

---@param kernel Kernel
---@param api string
---@return string
function launch.library_name(kernel, api)
  return api .. (kernel.idiom == "copy" and "MemcpyAsync" or "MemsetAsync")
end

---@param out Writer
---@param kernel Kernel
---@param api string
---@param name string
function launch.write_library(out, kernel, api, name)
  open_function(out, kernel, api, name)
  out:line("return %s(%s, %s, %sstream);", launch.library_name(kernel, api),
    table.concat(collections.names(kernel.args), ", "), kernel.size,
    kernel.idiom == "copy" and api .. "MemcpyDefault, " or "")
  out:close()
end

return launch
