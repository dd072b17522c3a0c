-- The CPU function that transposes one tile, as squares that are shuffled in registers. Elements
-- that fit no square of the full width go in squares of 16 bytes a row, and then one at a time.
local Vectors = require "generator.cpu.vectors"
local element = require "generator.element"
local family = require "generator.family"
local frame = require "generator.cpu.frame"
local scalar = require "generator.scalar"

local squares = {}

squares.LINE_BYTES = 64

-- Shuffles are cheapest within this many bytes.
local LANE_BYTES = 16
-- Floats are shuffled at full width by more targets than integers are.
local CARRIERS = { [4] = "f32", [8] = "f64" }

---@class Tiling
---@field config Config
---@field target Target
---@field type ElementType
---@field size integer bytes in an element

---@param lanes integer
---@param source_of fun(lane: integer): integer
---@return integer[]
local function pattern(lanes, source_of)
  local sources = {}
  for lane = 0, lanes - 1 do
    sources[lane + 1] = source_of(lane)
  end
  return sources
end

---Moves a pointer on by whole rows. The compiler is not told where to, or it would keep the offset
---of every row, on the stack.
---@param out Writer
---@param pointer "from"|"to"
---@param rows integer
function squares.advance(out, pointer, rows)
  out:line("%s += %s;", pointer, scalar.affine(pointer .. "_pitch", rows, 0))
  out:line('__asm__("" : "+r"(%s));', pointer)
end

---Loads a square wider than 16 bytes with its 16-byte pieces transposed. Joining halves of two rows
---as they are loaded takes the place of a step of shuffles.
---@param vectors Vectors
---@param type ElementType
---@param group integer elements in 16 bytes
---@return table<integer, Operand> from 0
local function load_pieces(vectors, type, group)
  local out, lanes, joined, rows = vectors.out, vectors.lanes, { [0] = {}, {} }, {}
  local half_type = vectors:type(type, lanes // 2)
  for row = 0, lanes - 1 do
    if row // group % 2 == 0 then
      for half = 0, 1 do
        local name = ("%s%d"):format(half == 0 and "left" or "right", row)
        local place = ('"m"(*(const %s *)(%s%%s))'):format(half_type,
          scalar.affine("from", 1, half * lanes // 2))
        out:line("%s %s;", vectors:type(type), name)
        out:line('__asm__("%s" : "=%s"(%s)', vectors.target.joins[lanes // group * LANE_BYTES],
          lanes == 2 * group and "x" or vectors.target.register, name)
        out:line("    : %s, %s);", place:format "",
          place:format((" + %d * from_pitch"):format(group)))
        joined[half][row] = { text = name, type = type }
      end
      if row + group + 1 < lanes then
        squares.advance(out, "from", (row + 1) % group == 0 and group + 1 or 1)
      end
    end
  end
  for row = 0, lanes - 1 do
    local halves = joined[row // (lanes // 2)]
    rows[row] = lanes == 2 * group and halves[row % group]
      or vectors:shuffle("pieces" .. row, halves[row % group], halves[row % group + 2 * group],
        pattern(lanes, function(lane)
          return (lane // group * 2 + row // group % 2) * group + lane % group
        end))
  end
  return rows
end

---Loads a square at `from`, which it moves, and transposes it. Rows are zipped within each 16
---bytes, once for each doubling of the elements there, with one instruction a step.
---@param vectors Vectors
---@param tiling Tiling
---@return table<integer, Operand> columns from 0; a square of 16 bytes reads only `height` rows
function squares.columns(vectors, tiling)
  local lanes, group = vectors.lanes, LANE_BYTES // tiling.size
  local type = CARRIERS[tiling.size] or element.integer(tiling.size)
  local rows = lanes > group and load_pieces(vectors, type, group) or {}
  for row = 0, lanes > group and -1 or lanes - 1 do
    vectors.out:line(row > 0 and ("if (height > %d) from += from_pitch;"):format(row)
      or "/* Rows. */")
    rows[row] = vectors:define("row" .. row, type, ("*(const %s *)from"):format(vectors:type(type)))
  end
  local half = group // 2
  for step = 1, math.log(group, 2) do
    local zipped = {}
    for row = 0, lanes - 1 do
      local first = row // group * group + row % group // 2
      zipped[row] = vectors:shuffle(("step%d_%d"):format(step, row), rows[first],
        rows[first + half], pattern(lanes, function(lane)
          return lane % 2 * lanes + lane // group * group + row % 2 * half + lane % group // 2
        end))
    end
    rows = zipped
  end
  return rows
end

---@param out Writer
---@param tiling Tiling
---@param linkage string
---@param suffix string
---@param more_parameters? string
function squares.open_function(out, tiling, linkage, suffix, more_parameters)
  local type = scalar.C.types[tiling.type]
  out:line(frame.qualifiers(linkage, tiling.target))
  out:line("void %s_%s(%s *to, size_t to_pitch, const %s *from,", family.ENTRY, suffix, type, type)
  out:line("    size_t from_pitch, size_t height, size_t breadth%s)", more_parameters or "")
  out:open()
end

---One square. It moves whole vectors; one of 16 bytes only `height` and `breadth` of them.
---@param out Writer
---@param tiling Tiling
---@param lanes integer
local function write_square(out, tiling, lanes)
  squares.open_function(out, tiling, "static inline __attribute__((always_inline))",
    "square" .. lanes)
  local vectors = Vectors.new(out, tiling.target, lanes, { out = out:fork(), declared = {} })
  local columns = squares.columns(vectors, tiling)
  out:line("(void)height;")
  for column = 0, lanes - 1 do
    if column > 0 then
      out:line("if (breadth == %d) return;", column)
      squares.advance(out, "to", 1)
    end
    out:line("*(%s *)to = %s;", vectors:type(columns[column].type), columns[column].text)
  end
  out:close()
  out:line()
end

---A statement that prefetches an element of the next tile, whose address may be outside the matrix.
---@param tiling Tiling
---@param pointer "from"|"to"
---@param subscript string
---@return string
function squares.prefetch(tiling, pointer, subscript)
  return ("__builtin_prefetch((void *)((uintptr_t)%s + %s_ahead + (%s) * %d), %d, 2);")
    :format(pointer, pointer, subscript, tiling.size, pointer == "to" and 1 or 0)
end

---Opens two loops that cover a tile with whole squares, at row `r` and column `c`. The first and
---last of each line overlap their neighbours, so that the others can be aligned.
---@param out Writer
---@param tiling Tiling
---@param lanes integer
---@param is_direct? boolean rows stay where they are, and are taken in order if `splices`
function squares.open_cover(out, tiling, lanes, is_direct)
  local axes = { { "r", "height", "to", "down" }, { "c", "breadth", "from", "across" } }
  for _, axis in ipairs(axes) do
    local index, extent, pointer, count = table.unpack(axis)
    local lag = ("%s > %d && %s_pitch %% %d == 0 ? (uintptr_t)%s / %d %% %d : 0"):format(extent,
      2 * lanes, pointer, lanes // 2, pointer, tiling.size, lanes)
    out:line("const size_t %s_lag = %s;", index, is_direct and index == "r" and "0" or lag)
    out:line("const size_t %s = (%s + %s_lag + %d) / %d;", count, extent, index, lanes - 1, lanes)
  end
  out:open("for (size_t pass = 0; pass < across; pass++)")
  local column = "pass"
  if tiling.config.order == "diagonal" then
    local line = squares.LINE_BYTES // tiling.size
    -- Squares that share a line stay neighbours.
    local mask = tiling.config.tile_rows // lanes - line // lanes
    out:line("const size_t turn = %s(pass | %d) < across ? %d : 0;",
      is_direct and "!splices && " or "", mask, mask)
    column = "pass ^ (step & turn)"
  end
  out:open("for (size_t step = 0; step < down; step++)")
  out:line("size_t r = step * %d, c = (%s) * %d;", lanes, column, lanes)
  for _, axis in ipairs(axes) do
    out:line((("@ = @ > @_lag ? @ - @_lag : 0;"):gsub("@", axis[1])))
    out:line("if (%s > %s - %d) %s = %s - %d;", axis[1], axis[2], lanes, axis[1], axis[2], lanes)
  end
end

---@param out Writer
---@param tiling Tiling
---@param lanes integer
---@param is_widest boolean
local function write_cover(out, tiling, lanes, is_widest)
  local config = tiling.config
  out:open("if (height >= %d && breadth >= %d)", lanes, lanes)
  squares.open_cover(out, tiling, lanes)
  if is_widest and config.store == "plain" and config.prefetch ~= "none" then
    out:line("#pragma GCC unroll 16")
    out:open("for (size_t k = 0; k < %d; k++)", lanes)
    out:line(squares.prefetch(tiling, "from", ("(r + k) * from_pitch + c + %d"):format(lanes - 1)))
    if config.prefetch == "both" then
      out:line(squares.prefetch(tiling, "to", ("(c + k) * to_pitch + r + %d"):format(lanes - 1)))
    end
    out:close()
  end
  out:line("%s_square%d(to + c * to_pitch + r, to_pitch, from + r * from_pitch + c,",
    family.ENTRY, lanes)
  out:line("    from_pitch, %d, %d);", lanes, lanes)
  out:close()
  out:close()
  out:line("return;")
  out:close()
end

---Where short rows are adjacent, a vector may run on into the next: what it reads there is dropped,
---and what it writes there is written over.
---@param out Writer
---@param lanes integer
local function write_skinny(out, lanes)
  local square = ("%s_square%d"):format(family.ENTRY, lanes)
  out:open("if (breadth < %d && from_pitch == breadth)", lanes)
  out:line("for (; (top + %d) * breadth + %d <= height * breadth; top += %d)", lanes - 1, lanes,
    lanes)
  out:line("    %s(to + top, to_pitch, from + top * breadth,", square)
  out:line("        breadth, %d, breadth);", lanes)
  out:reopen("else if (height < %d && to_pitch == height)", lanes)
  out:line("for (; (left + %d) * height + %d <= breadth * height; left += %d)", lanes - 1, lanes,
    lanes)
  out:line("    %s(to + left * height, height, from + left,", square)
  out:line("        from_pitch, height, %d);", lanes)
  out:close()
end

---Writes ENTRY_tile(to, to_pitch, from, from_pitch, height, breadth, to_ahead, from_ahead). The
---last two are the distances in bytes to the next tile, for prefetching.
---@param out Writer
---@param tiling Tiling
function squares.write_tile(out, tiling)
  local width, group = tiling.config.width --[[@as integer]], LANE_BYTES // tiling.size
  local sides = width > group and { width, group } or width > 1 and { width } or {}
  for _, lanes in ipairs(sides) do
    write_square(out, tiling, lanes)
  end
  squares.open_function(out, tiling, "static __attribute__((noinline))", "tile",
    ", size_t to_ahead, size_t from_ahead")
  out:line("size_t top = 0, left = 0;")
  out:line("(void)to_ahead, (void)from_ahead;")
  for position, lanes in ipairs(sides) do
    write_cover(out, tiling, lanes, position == 1)
  end
  if width > 1 then
    write_skinny(out, group)
  end
  out:line("for (size_t c = left; c < breadth; c++)")
  out:line("    for (size_t r = top; r < height; r++)")
  out:line("        to[c * to_pitch + r] = from[r * from_pitch + c];")
  out:close()
end

return squares
