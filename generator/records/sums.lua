-- The CPU's loop over particles, with scalar or vector loads and arithmetic.
local Vectors = require "generator.cpu.vectors"
local layouts = require "generator.records.layouts"
local pair = require "generator.records.pair"
local scalar = require "generator.scalar"

local sums = {}

-- A vector holds a 2x2 matrix, or one column of a 3x3 and a spare lane that no result reads.
sums.LANES = 4
local LINE_BYTES = 64

---@class Summing
---@field out Writer
---@field layout Layout
---@field type "f32"|"f64"
---@field vectors Vectors
---@field prefetch integer
---@field is_aligned? boolean
---@field loads_vectors? boolean matrices are loaded as vectors, though the arithmetic is scalar

---@param summing Summing
---@return Arithmetic
local function arithmetic_of(summing)
  return function(name, op, ...)
    local operands = {}
    for position, text in ipairs { ... } do
      operands[position] = { text = text, type = summing.type }
    end
    return summing.vectors:apply(name, op, summing.type, operands).text
  end
end

---@param summing Summing
---@param particle string
---@param slice Slice
---@param place integer
---@return string
local function entry_of(summing, particle, slice, place)
  return ("%s_slice[%s]"):format(slice.name,
    layouts.subscript(summing.layout, slice, particle, place))
end

---Loads a 2x2 matrix, a column of a 3x3, or a position, as one vector. Gives its name.
---@param summing Summing
---@param particle string
---@param field Field
---@param part integer the column
---@return string
local function load_vector(summing, particle, field, part)
  local vectors = summing.vectors:with_lanes(sums.LANES)
  local own = summing.is_aligned and field.name ~= "x" and "aligned_vector"
    or vectors:type(summing.type)
  -- A compiler would turn a vector that is only taken apart back into scalar loads.
  local qualifier = summing.loads_vectors and "const volatile" or "const"
  local first = entry_of(summing, particle, field.slice, field.first + part * field.column)
  return vectors:define(field.name .. part .. "_" .. particle, summing.type,
    ("*(%s %s *)&%s"):format(qualifier, own, first)).text
end

---The text of each entry of neighbour j, by field and place.
---@param summing Summing
---@return table<Field, string[]>
local function neighbours_entries(summing)
  local layout, entries = summing.layout, {}
  for _, field in ipairs(layout.fields) do
    local vector
    entries[field] = {}
    layouts.each_entry(layout, field, function(place, row, column)
      local lane = layout.dim == 2 and 2 * column + row or row
      if summing.loads_vectors and field.name ~= "x" and lane == 0 then
        vector = load_vector(summing, "j", field, column)
      end
      entries[field][place] = vector and ("%s[%d]"):format(vector, lane)
        or entry_of(summing, "j", field.slice, place)
    end)
  end
  return entries
end

---Opens the loop over particle i's neighbours j.
---@param summing Summing
local function open_neighbours(summing)
  local out, size = summing.out, summing.layout.size
  out:open("for (int64_t k = start[i]; k < start[i + 1]; k++)")
  out:line("const size_t j = (size_t)list[k];")
  if summing.prefetch > 0 then
    out:line("const size_t soon = (size_t)list[k + %d < start[n] ? k + %d : k];", summing.prefetch,
      summing.prefetch)
    for _, slice in ipairs(summing.layout.slices) do
      for place = 0, slice.stride - 1, LINE_BYTES // size do
        out:line("__builtin_prefetch(&%s);", entry_of(summing, "soon", slice, place))
      end
    end
  end
end

---@param summing Summing
local function write_scalars(summing)
  local out, layout, type = summing.out, summing.layout, scalar.C.types[summing.type]
  for _, field in ipairs(layout.fields) do
    layouts.each_entry(layout, field, function(place)
      out:line("const %s %s_i%d = %s;", type, field.name, place,
        entry_of(summing, "i", field.slice, place))
    end)
  end
  for row = 0, layout.dim - 1 do
    out:line("%s sum%d = 0;", type, row)
  end
  open_neighbours(summing)
  local entries = neighbours_entries(summing)
  pair.write(layout, arithmetic_of(summing), function(particle, field, place)
    return particle == "i" and ("%s_i%d"):format(field.name, place) or entries[field][place]
  end)
  out:close()
  local register = summing.vectors.target.register
  for row = 0, layout.dim - 1 do
    -- From adjacent stores a compiler would work back, and vectorise the loop.
    if register then
      out:line('__asm__("" : "+%s"(sum%d));', register, row)
    end
    out:line("out[%s] = sum%d;", scalar.affine("i", layout.dim, row), row)
  end
end

---Lanes are summed only once a particle is done: `linear` gathers the entries of p times d, and
---cubicR those of the quadratic form times d[R].
---@param summing Summing
local function write_vectors(summing)
  local out, layout, vectors, type = summing.out, summing.layout, summing.vectors, summing.type
  local dim, fields, apply = layout.dim, layout.fields, arithmetic_of(summing)
  local parts = dim == 2 and 1 or dim
  local function load(particle, field, part)
    return load_vector(summing, particle, field, part)
  end
  local function spread(name, sources)
    local d = { text = "d", type = type }
    return vectors:shuffle(name, d, d, sources).text
  end
  local function joined(field, part)
    return apply(field.name .. part, "add", field.name .. part .. "_i", load("j", field, part))
  end

  load("i", fields.x, 0)
  for part = 0, parts - 1 do
    load("i", fields.p, part)
    load("i", fields.f, part)
  end
  vectors:splat("linear", type, "0")
  for row = 0, dim - 1 do
    vectors:splat("cubic" .. row, type, "0")
  end
  open_neighbours(summing)
  apply("d", "sub", "x0_i", load("j", fields.x, 0))
  for row = 0, dim - 1 do
    spread("d" .. row, { row, row, row, row })
  end
  local pd, fd
  for part = 0, parts - 1 do
    local by_column = dim == 2 and spread("by_column", { 0, 0, 1, 1 }) or "d" .. part
    pd = apply("pd" .. part, pd and "mad" or "mul", joined(fields.p, part), by_column, pd)
    fd = apply("fd" .. part, fd and "mad" or "mul", joined(fields.f, part), by_column, fd)
  end
  apply("linear", "add", pd, "linear")
  apply("form", "mul", fd, dim == 2 and spread("by_row", { 0, 1, 0, 1 }) or "d")
  for row = 0, dim - 1 do
    apply("cubic" .. row, "mad", "form", "d" .. row, "cubic" .. row)
  end
  out:close()

  for row = 0, dim - 1 do
    local terms = {}
    for lane = 0, dim == 2 and 3 or 2 do
      table.insert(terms, ("cubic%d[%d]"):format(row, lane))
      terms[#terms + 1] = lane % dim == row and ("linear[%d]"):format(lane) or nil
    end
    out:line("out[%s] = %s;", scalar.affine("i", dim, row), table.concat(terms, " + "))
  end
end

---Writes the body of a function that does particles [begin, end).
---@param out Writer
---@param job RecordsJob
---@param target Target
---@param config Config
function sums.write(out, job, target, config)
  local layout, loads_vectors = layouts.of(job, config), config.arithmetic == "scalar"
  local is_scalar = config.load == "scalar" or loads_vectors
  local vectors =
    Vectors.new(out, target, is_scalar and 1 or sums.LANES, { out = out:fork(), declared = {} })
  local function write_loop(is_aligned)
    out:open("for (size_t i = begin; i < end; i++)")
    local write = is_scalar and write_scalars or write_vectors
    write {
      out = out, layout = layout, type = job.type, vectors = vectors, is_aligned = is_aligned,
      loads_vectors = loads_vectors, prefetch = config.prefetch --[[@as integer]],
    }
    out:close()
  end
  layouts.write_slices(out, layout, "const " .. scalar.C.types[job.type])
  if config.load == "aligned" then
    local bytes = sums.LANES * job.size
    out:open("if ((uintptr_t)state %% %d == 0)", bytes)
    out:line("typedef %s aligned_vector __attribute__((vector_size(%d), may_alias));",
      scalar.C.types[job.type], bytes)
    write_loop(true)
    out:line("return;")
    out:close()
  end
  write_loop(false)
end

return sums
