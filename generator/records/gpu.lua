-- Records on a GPU. A few neighbouring lanes share each particle's list, and a block works through
-- a run of particles, whose neighbours then stay in its multiprocessor's cache.
local Space = require "generator.space"
local family = require "generator.family"
local layouts = require "generator.records.layouts"
local pair = require "generator.records.pair"
local program = require "generator.gpu.program"
local scalar = require "generator.scalar"
local targets = require "generator.gpu.targets"
local windows = require "generator.gpu.windows"

local PACK_BYTES = windows.PACK_BYTES
-- With `load=columns` this many lanes read one record, a column each; the last is spare.
local COLUMN_LANES = 4
local PLAIN = { layout = "packed", load = "scalar", lanes = 1, block = 256, passes = 1, unroll = 1 }

---The most elements that one aligned load can take from any of a slice's records.
---@param layout Layout
---@param slice Slice
---@return integer
local function widest(layout, slice)
  return layout.is_planar and 1 or math.min(slice.stride & -slice.stride, PACK_BYTES // layout.size)
end

---Loads the packs of a particle's records that hold any entry, into arrays named after both. By
---columns, a matrix's array gets only the lane's own.
---@param out Writer
---@param layout Layout
---@param type string
---@param particle string
---@param load string
local function write_loads(out, layout, type, particle, load)
  for _, slice in ipairs(layout.slices) do
    local width, is_needed = load ~= "scalar" and widest(layout, slice) or 1, {}
    local step = load == "columns" and slice.fields[1].column or 0
    for _, field in ipairs(slice.fields) do
      layouts.each_entry(layout, field, function(place, _, column)
        is_needed[place // width] = is_needed[place // width] or step == 0 or column == 0
      end)
    end
    out:line("%s %s_%s[%d];", type, slice.name, particle, slice.stride)
    for place = 0, slice.stride - 1, width do
      if is_needed[place // width] then
        out:line("hone_load_plain<%d>(%s_%s + %d, %s_slice + %s%s);", width, slice.name, particle,
          place, slice.name, layouts.subscript(layout, slice, particle, place),
          step > 0 and (" + %d * column"):format(step) or "")
      end
    end
  end
end

---@param out Writer
---@param job RecordsJob
---@param config Config
---@param load string
local function write_neighbours(out, job, config, load)
  local target, layout = targets[job.device.backend], layouts.of(job, config)
  local type, sharers = target.types[job.type], load == "columns" and COLUMN_LANES or 1
  out:line("#pragma unroll %d", config.unroll)
  out:open("for (unsigned k = lane / %d; k < count; k += %d)", sharers, config.lanes // sharers)
  out:line("const size_t j = (unsigned)others[k];")
  write_loads(out, layout, type, "j", load)
  pair.write(layout, function(name, op, ...)
    local operands = { ... }
    out:line("%s%s = %s;", operands[#operands] == name and "" or ("const %s "):format(type), name,
      scalar.bare(scalar.operation(op, job.type, operands, target)))
    return name
  end, function(particle, field, place)
    return ("%s_%s[%d]"):format(field.slice.name, particle, place)
  end, load == "columns" and "column == 0 ? d0 : column == 1 ? d1 : d2" or nil)
  out:close()
end

---@param out Writer
---@param job RecordsJob
---@param config Config
---@param load string
local function write_kernel(out, job, config, load)
  local target, layout = targets[job.device.backend], layouts.of(job, config)
  local type, lanes, group = target.types[job.type], config.lanes, config.block // config.lanes
  layouts.write_slices(out, layout, "const " .. type)
  out:line("const unsigned lane = threadIdx.x %% %d;", lanes)
  if load == "columns" then
    out:line("const unsigned column = lane %% %d %% %d;", COLUMN_LANES, job.dim)
  end
  out:line("size_t first = (size_t)blockIdx.x * %d;", group * config.passes)
  out:line("#pragma unroll 1")
  out:open("for (int pass = 0; pass < %d && first < n; pass++, first += %d)", config.passes, group)
  out:line("/* Lanes with nothing to do stay, for the shuffles. */")
  out:line("const size_t own = first + threadIdx.x / %d, i = own < n ? own : first;", lanes)
  out:line("const bool is_live = own < n%s;",
    load == "columns" and (" && lane %% %d < %d"):format(COLUMN_LANES, job.dim) or "")
  out:line("const int *const others = list + start[i];")
  out:line("const unsigned count = is_live ? (unsigned)(start[i + 1] - start[i]) : 0;")
  write_loads(out, layout, type, "i", load)
  for row = 0, job.dim - 1 do
    out:line("%s sum%d = 0;", type, row)
  end
  write_neighbours(out, job, config, load)
  for row = 0, job.dim - 1 do
    for step = 1, math.log(lanes --[[@as integer]], 2) do
      out:line("sum%d += %s;", row, target.shuffle_down:format("sum" .. row, lanes >> step))
    end
    out:line("if (is_live && lane == 0) out[%s] = sum%d;", scalar.affine("i", job.dim, row), row)
  end
  out:close()
end

---@param job RecordsJob
---@param config Config
---@return Program
local function program_of(job, config)
  local settings = config.baseline and PLAIN or config
  local particles, kernels = settings.block // settings.lanes * settings.passes, {}
  for position, load in ipairs { settings.load, settings.load ~= "scalar" and "scalar" or nil } do
    kernels[position] = {
      name = load,
      when = load ~= "scalar" and ("(size_t)state %% %d == 0"):format(PACK_BYTES) or nil,
      blocks = ("(n + %d) / %d"):format(particles - 1, particles),
      write = function(out) write_kernel(out, job, settings, load --[[@as string]]) end,
    }
  end
  return {
    callable = job.callable, target = targets[job.device.backend], config = config,
    block = settings.block, kernels = kernels,
  }
end

---@param job RecordsJob
---@param layout Layout
---@param config Config makes its name one that no other variant has
---@return Program
local function packer_of(job, layout, config)
  local target = targets[job.device.backend]
  local function write(out)
    layouts.write_slices(out, layout, target.types[job.type])
    out:line("const size_t i = (size_t)blockIdx.x * %d + threadIdx.x;", PLAIN.block)
    out:line("if (i >= n) return;")
    layouts.write_packing(out, layout)
  end
  local blocks = ("(n + %d) / %d"):format(PLAIN.block - 1, PLAIN.block)
  return {
    callable = job.packer, target = target, config = config, block = PLAIN.block,
    kernels = { { name = "kernel", blocks = blocks, write = write } },
  }
end

---@param job RecordsJob
---@return Space, Config[] hints the default first
local function space_of(job)
  local space = Space.new()
  local usual = { lanes = 4, block = 512, passes = 16, unroll = 2 }
  local kinds = layouts.add_choice(space, job.layouts, function(layout)
    if widest(layout, layout.fields.p.slice) == 1 or job.offset % PACK_BYTES ~= 0 then
      return { "scalar" }
    end
    -- Padding that no wide load uses only wastes the caches.
    return layout.fields.p.column > job.dim and { "aligned", "columns" } or { "scalar", "aligned" }
  end)
  space:add("load", { "scalar", "aligned", "columns" }, nil,
    "an element at a time, up to 16 bytes, or a column for each of a few lanes")
  space:add("lanes", { 1, 2, 4, 8, 16, 32 }, { 1, 4, 8, 16 },
    "threads that share a particle's list")
  space:add("block", { 64, 128, 256, 512, 1024 }, { 256, 512, 1024 }, "threads in a block")
  space:add("passes", { 1, 4, 16, 64 }, { 1, 4, 16 }, "particles that a thread takes in turn")
  space:add("unroll", { 1, 2, 4, 8 }, { 1, 2, 4 }, "neighbours in a turn of the loop")
  space:require('load ~= "columns" or lanes >= %d', COLUMN_LANES)
  return space, family.hints(usual, kinds)
end

---@param job RecordsJob
---@return Lowered, fun(layout: Layout): LayoutOffer
return function(job)
  local space, hints = space_of(job)
  local lowered = family.lowered(space, hints, "packed, scalar loads, a thread a particle",
    function(config)
      local packer = packer_of(job, layouts.of(job, config), config)
      return program.variant(program_of(job, config), job.cases, packer)
    end,
    function(config) return program.artifact(program_of(job, config)) end)
  return lowered, function(layout)
    local constants, functions = layouts.offer(layout, "static inline __host__ __device__")
    local config = { layout = layout.name, padding = layout.padding }
    local packer = program.artifact(packer_of(job, layout, config))
    return { constants = constants, extras = functions .. packer.source:gsub(packer.entry,
      "@function@_pack") }
  end
end
