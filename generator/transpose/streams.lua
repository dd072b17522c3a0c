-- How a tile leaves for dst past the caches, in whole cache lines, through a buffer. Where the rows
-- of dst are ragged, each moves its share of a tile on to its next line, so a tile reads a halo of
-- later rows of src. The next tile is prefetched row by row between the stores, which keeps reads
-- and writes under way together.
local Vectors = require "generator.cpu.vectors"
local direct = require "generator.transpose.direct"
local family = require "generator.family"
local frame = require "generator.cpu.frame"
local memory = require "generator.cpu.memory"
local scalar = require "generator.scalar"
local squares = require "generator.transpose.squares"

local streams = {}

---A copy whose whole cache lines bypass the caches. With each it prefetches a line that lies
---`from_ahead` bytes on, unless that is 0.
---@param out Writer
---@param tiling Tiling
local function write_stream(out, tiling)
  local target, size, type = tiling.target, tiling.size, scalar.C.types[tiling.type]
  local move, line = target.stores.nt, squares.LINE_BYTES // size
  local bytes = target.widths({ widest_bytes = 4, integers = false, recent = false })[1]
  out:line(frame.qualifiers("static inline", target))
  out:line("void %s_stream(%s *to, const %s *from, size_t count, size_t from_ahead)", family.ENTRY,
    type, type)
  out:open()
  local vectors = Vectors.new(out, target, bytes // 4, { out = out:fork(), declared = {} })
  out:line("size_t i = (0 - (uintptr_t)to) %% %d / %d;", squares.LINE_BYTES, size)
  out:line("if (i > count) i = count;")
  out:line("if (i > 0) __builtin_memcpy(to, from, i * %d);", size)
  out:open("for (; i + %d <= count; i += %d)", line, line)
  out:line("if (from_ahead) " .. squares.prefetch(tiling, "from", "i"))
  for first = 0, line - 1, move.vectors * bytes // size do
    local values = {}
    for position = 1, move.vectors do
      values[position] = ("*(const %s *)(from + %s)"):format(vectors:type("f32"),
        scalar.affine("i", 1, first + (position - 1) * bytes // size))
    end
    memory.move(vectors, move, "f32", "to + " .. scalar.affine("i", 1, first), values)
  end
  out:close()
  out:line("if (i < count) __builtin_memcpy(to + i, from + i, (count - i) * %d);", size)
  out:close()
end

---Defines what `write_tile` calls.
---@param out Writer
---@param tiling Tiling
function streams.write_functions(out, tiling)
  write_stream(out, tiling)
  out:line()
  if direct.suits(tiling) then
    direct.write_functions(out, tiling)
  end
end

---The end of the loop over tiles (tiles.lua), which has a `buffer`.
---@param out Writer
---@param tiling Tiling
function streams.write_tile(out, tiling)
  local size, line = tiling.size, squares.LINE_BYTES // tiling.size
  local prefetches = tiling.config.prefetch ~= "none"
  out:open("if (down == 1 && rows * breadth * %d <= sizeof buffer)", size)
  out:line("%s_tile(buffer, rows, from, cols, rows, breadth, 0, 0);", family.ENTRY)
  out:line("%s_stream(to, buffer, rows * breadth, 0);", family.ENTRY)
  out:line("continue;")
  out:close()
  if direct.suits(tiling) then
    direct.write_tile(out, tiling)
  end
  out:line("const size_t pitch = tile_rows + %d;", line)
  out:open("for (size_t c = 0, fetched = 0; c < breadth; c++, to += rows)")
  out:open("if (c %% %d == 0)", line)
  out:line("const size_t strip = breadth - c < %d ? breadth - c : %d;", line, line)
  out:line("%s_tile(buffer, pitch, from + c, cols, height, strip, 0, 0);", family.ENTRY)
  out:close()
  out:line("const size_t lag = (uintptr_t)to %% %d / %d;", squares.LINE_BYTES, size)
  out:line("const size_t skew = rows %% %d ? %d - lag : 0;", line, line)
  out:line("const size_t begin = top > 0 ? skew : 0;")
  out:line("const size_t end = bottom - top + skew < height ? bottom - top + skew : height;")
  out:line("const %s *const held = buffer + c %% %d * pitch + begin;", scalar.C.types[tiling.type],
    line)
  out:line("size_t held_ahead = 0;")
  if prefetches then
    out:line("/* The next tile of a narrow matrix is one run, and the stream prefetches that. */")
    out:open("if (across == 1)")
    out:line("held_ahead = (uintptr_t)(from + c * height) + from_ahead - (uintptr_t)held;")
    out:reopen("else")
    out:line("for (; fetched * breadth < (c + 1) * height; fetched++)")
    out:line("    for (size_t k = %d; k < %d; k += %d)", line - 1, tiling.config.tile_cols, line)
    out:line("        " .. squares.prefetch(tiling, "from", "fetched * cols + k"))
    out:close()
  else
    out:line("(void)fetched, (void)from_ahead;")
  end
  out:line("if (begin < end) %s_stream(to + begin, held, end - begin, held_ahead);", family.ENTRY)
  out:close()
end

return streams
