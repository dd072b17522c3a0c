-- The ways in which particles' fields (a position x, column-major matrices p and f) can lie in one
-- array, `state`. It is cut into slices, which are padded to start on multiples of 64 bytes, or
-- else follow each other with no gap.
local Writer = require "generator.writer"
local family = require "generator.family"
local scalar = require "generator.scalar"

local layouts = {}

local SLICE_ALIGNMENT_BYTES = 64
-- A vector load of a short record reads up to this many elements past it.
local OVERRUN = 2
-- Planes whose length is a power of two would otherwise share the caches' sets.
local PLANE_GAP_BYTES = 17 * 64

layouts.USUAL = { usual_layout = "packed", usual_options = { padding = SLICE_ALIGNMENT_BYTES } }

---@class Field
---@field name "x"|"p"|"f"
---@field first integer its place in a record
---@field column integer from one of its columns to the next; 0 for x
---@field slice Slice

---@class Slice
---@field name string
---@field stride integer elements in a record
---@field fields Field[]

---@class Layout
---@field name string
---@field padding integer bytes to whose multiples slices are padded, or 0
---@field key string tells it from the others by both
---@field summary string
---@field dim integer
---@field size integer bytes in an element
---@field is_planar? boolean each place of a record is an array of its own
---@field slices Slice[]
---@field fields {[integer]: Field, x: Field, p: Field, f: Field}

---@param layout table
---@param slices {[1]: string, [2]: integer, [3]: table<string, integer>}[] name, stride, and
---each field's first place
---@param column integer
---@return Layout
local function completed(layout, slices, column)
  layout.slices, layout.fields = {}, {}
  for position, given in ipairs(slices) do
    local slice = { name = given[1], stride = given[2], fields = {} }
    for order, name in ipairs { "x", "p", "f" } do
      if given[3][name] then
        local field = { name = name, first = given[3][name], slice = slice }
        field.column = name == "x" and 0 or column
        layout.fields[order], layout.fields[name], slice.fields[#slice.fields + 1] =
          field, field, field
      end
    end
    layout.slices[position] = slice
  end
  return layout
end

---@param job RecordsJob
---@param config table gives `layout` and `padding`; by default the baseline's
---@return Layout
function layouts.of(job, config)
  return job.layouts[family.layout_key(config, layouts.USUAL)]
end

---Only records with no gaps of their own may go without padding: the others exist to be aligned.
---@param dim integer
---@param size integer
---@return table<integer|string, Layout> layouts simplest first, and by key
function layouts.all(dim, size)
  local all, entries = {}, dim * dim
  local function add(name, summary, slices, column, is_gapless)
    for _, padding in ipairs { SLICE_ALIGNMENT_BYTES, is_gapless and 0 or nil } do
      local key = family.layout_key({ layout = name, padding = padding }, layouts.USUAL)
      all[key] = completed({
        name = name, padding = padding, key = key, summary = summary, dim = dim, size = size,
        is_planar = name == "planes",
      }, slices, column)
      table.insert(all, all[key])
    end
  end
  local function apart(x_stride, stride)
    return { { "x", x_stride, { x = 0 } }, { "p", stride, { p = 0 } }, { "f", stride, { f = 0 } } }
  end
  add("packed", "no gaps in a record", apart(dim, entries), dim, true)
  for _, stride in ipairs(dim == 3 and { 12, 16 } or {}) do
    add("padded" .. stride, ("matrices of %d, positions of 4"):format(stride), apart(4, stride), 4)
  end
  local whole = (2 * entries + dim + 3) // 4 * 4
  add("merged", ("one record of %d for p, f and x"):format(whole),
    { { "record", whole, { p = 0, f = entries, x = 2 * entries } } }, dim)
  add("planes", "one array an entry", apart(dim, entries), dim, true)
  return all
end

---Adds `layout` and `padding` to a space, and the rules that allow each pair only some values of
---`load`. Without padding a slice is aligned only for some n, and a header must serve them all.
---@param space Space
---@param all Layout[]
---@param loads_of fun(layout: Layout): string[]
---@return Config[] kinds every combination that is allowed, the unpadded last
function layouts.add_choice(space, all, loads_of)
  local names, kinds, unpadded = {}, {}, {}
  for _, layout in ipairs(all) do
    local loads, list = loads_of(layout), layout.padding > 0 and kinds or unpadded
    for _, load in ipairs(loads) do
      list[#list + 1] = (layout.padding > 0 or load ~= "aligned")
        and { layout = layout.name, padding = layout.padding, load = load } or nil
    end
    if layout.padding > 0 then
      table.insert(names, layout.name)
      space:require('layout ~= %q or load == "%s"', layout.name,
        table.concat(loads, '" or load == "'))
    end
  end
  space:require('padding > 0 or (layout == "packed" or layout == "planes") and load ~= "aligned"')
  space:add("layout", names, nil, "how the records lie in memory")
  space:add("padding", { SLICE_ALIGNMENT_BYTES, 0 }, nil,
    "each array in `state` starts on a multiple of this many bytes, or with 0 where the last ends")
  return table.move(unpadded, 1, #unpadded, #kinds + 1, kinds)
end

---@param layout Layout
---@param stride integer
---@param spare integer
---@return string length stride * n + spare elements, rounded up to 64 bytes
local function rounded(layout, stride, spare)
  local unit = SLICE_ALIGNMENT_BYTES // layout.size
  return ("(%s) / %d * %d"):format(scalar.affine("n", stride, spare + unit - 1), unit, unit)
end

---Elements in a slice, or in one plane of it, as C over `n`.
---@param layout Layout
---@param slice? Slice
---@return string
function layouts.length(layout, slice)
  local spare = layout.is_planar and PLANE_GAP_BYTES // layout.size or OVERRUN
  local stride = slice and not layout.is_planar and slice.stride or 1
  local length =
    layout.padding > 0 and rounded(layout, stride, spare) or scalar.affine("n", stride, 0)
  return slice and layout.is_planar and ("%s * %d"):format(length, slice.stride) or length
end

---Where a slice starts, or with none where `state` ends, as C over `n`. It always ends on a
---multiple of 64 bytes, as aligned_alloc requires.
---@param layout Layout
---@param slice? Slice
---@return string
function layouts.start(layout, slice)
  if not slice and layout.padding == 0 then
    return rounded(layout, 2 * layout.dim * layout.dim + layout.dim, OVERRUN)
  end
  local lengths = {}
  for position, earlier in ipairs(layout.slices) do
    if earlier == slice then
      break
    end
    lengths[position] = layouts.length(layout, earlier)
  end
  return lengths[1] and table.concat(lengths, " + ") or "0"
end

---@param layout Layout
---@param n integer
---@return integer elements in `state`
function layouts.count(layout, n)
  return family.evaluate(layouts.start(layout), { n = n })
end

---The subscript in its slice of one place of a particle's record.
---@param layout Layout
---@param slice Slice
---@param particle string
---@param place integer
---@return string
function layouts.subscript(layout, slice, particle, place)
  if layout.is_planar then
    return place == 0 and particle or ("%s + %s"):format(scalar.affine("plane", place, 0), particle)
  end
  return scalar.affine(particle, slice.stride, place)
end

---Defines a pointer to each slice, and `plane`.
---@param out Writer
---@param layout Layout
---@param type string as the pointers have it
function layouts.write_slices(out, layout, type)
  if layout.is_planar then
    out:line("const size_t plane = %s;", layouts.length(layout))
  end
  for _, slice in ipairs(layout.slices) do
    out:line("%s *const %s_slice = state + %s;", type, slice.name, layouts.start(layout, slice))
  end
end

---Calls `visit` with each entry of a field: its place in a record, row and column.
---@param layout Layout
---@param field Field
---@param visit fun(place: integer, row: integer, column: integer)
function layouts.each_entry(layout, field, visit)
  for column = 0, field.name == "x" and 0 or layout.dim - 1 do
    for row = 0, layout.dim - 1 do
      visit(field.first + column * field.column + row, row, column)
    end
  end
end

---Copies particle i from the packed arrays x, p and f to its slices.
---@param out Writer
---@param layout Layout
function layouts.write_packing(out, layout)
  local dim = layout.dim
  for _, field in ipairs(layout.fields) do
    layouts.each_entry(layout, field, function(place, row, column)
      out:line("%s_slice[%s] = %s[%s];", field.slice.name,
        layouts.subscript(layout, field.slice, "i", place), field.name,
        scalar.affine("i", field.name == "x" and dim or dim * dim, column * dim + row))
    end)
  end
end

---What a header says of a layout, but for its packing function.
---@param layout Layout
---@param qualifiers string of its functions
---@return table<string, integer> constants, string functions
function layouts.offer(layout, qualifiers)
  local out, constants = Writer.new(), {
    dim = layout.dim, align_bytes = SLICE_ALIGNMENT_BYTES, ["layout_" .. layout.name] = 1,
    column_stride = layout.fields.p.column, padding_bytes = layout.padding,
  }
  local function write_function(comment, name, parameters, value)
    out:line()
    out:line("/* %s */", comment)
    out:line("__attribute__((unused))")
    out:line("%s size_t @function@_%s(%s)", qualifiers, name, parameters)
    out:open()
    out:line("(void)n;")
    out:line("return %s;", value)
    out:close()
  end
  write_function(("Elements in `state`, laid out as %s: %s."):format(layout.name, layout.summary),
    "state_count", "size_t n", layouts.start(layout))
  for _, field in ipairs(layout.fields) do
    local slice, is_matrix = field.slice, field.name ~= "x"
    local place = scalar.affine(is_matrix and ("c * %d + r"):format(field.column) or "r", 1,
      field.first)
    constants[field.name .. "_stride"] = layout.is_planar and 1 or slice.stride
    write_function(("The subscript in `state` of particle i's %s(%s)."):format(field.name,
      is_matrix and "r, c" or "r"), field.name .. "_at",
      "size_t n, size_t i, size_t r" .. (is_matrix and ", size_t c" or ""),
      layouts.start(layout, slice) .. (layout.is_planar
        and (" + (%s) * (%s) + i"):format(place, layouts.length(layout))
        or (" + i * %d + %s"):format(slice.stride, place)))
  end
  return constants, out:text() .. "\n/* Fills `state` from packed, column-major arrays. */\n"
end

return layouts
