-- Where a vector is a cache line, squares are streamed to dst straight from registers. A line that
-- does not start with a square is spliced from that square and the one above it.
local Vectors = require "generator.cpu.vectors"
local family = require "generator.family"
local frame = require "generator.cpu.frame"
local memory = require "generator.cpu.memory"
local scalar = require "generator.scalar"
local squares = require "generator.transpose.squares"

local direct = {}

---@param tiling Tiling
---@return boolean
function direct.suits(tiling)
  return tiling.target.splice ~= nil and tiling.config.width * tiling.size == squares.LINE_BYTES
end

---One square. If it `splices`, it writes the line in which each of its columns starts, and leaves
---them in `above` for the next; the first of a strip only does the latter.
---@param out Writer
---@param tiling Tiling
local function write_direct_square(out, tiling)
  local target, line = tiling.target, tiling.config.width --[[@as integer]]
  local type, lanes = scalar.C.types[tiling.type], squares.LINE_BYTES // 4
  out:line(frame.qualifiers("static inline __attribute__((always_inline))", target))
  out:line("void %s_direct_square(%s *to, size_t to_pitch, const %s *from,", family.ENTRY, type,
    type)
  out:line("    size_t from_pitch, %s *above, int splices, int is_first)", type)
  out:open()
  local vectors = Vectors.new(out, target, line, { out = out:fork(), declared = {} })
  local columns, indices = squares.columns(vectors, tiling), {}
  local carrier = columns[0].type
  local function each_column(write)
    for column = 0, line - 1 do
      if column > 0 then
        squares.advance(out, "to", 1)
      end
      write(columns[column].text, ("((%s *)above)[%d]"):format(vectors:type(carrier), column))
    end
  end
  for index = 0, 2 * lanes - 1 do
    indices[index + 1] = index
  end
  out:line("static const uint32_t lanes[] = {%s};", table.concat(indices, ","))
  out:open "if (!splices)"
  each_column(function(value)
    memory.move(vectors, target.stores.nt, carrier, "to", { value })
  end)
  out:line("return;")
  out:reopen("else if (!is_first)")
  out:line("%s spliced;", vectors:type(carrier))
  out:line("size_t lag;")
  each_column(function(value, above)
    out:line("lag = (uintptr_t)to %% %d;", squares.LINE_BYTES)
    out:line('__asm__("%s" : "=v"(spliced)', target.splice)
    out:line('    : "v"(*(const %s *)((const char *)(lanes + %d) - lag)), "v"(%s), "0"(%s));',
      vectors:type("u32", lanes), lanes, value, above)
    memory.move(vectors, target.stores.nt, carrier, "(char *)to - lag", { "spliced" })
  end)
  out:close()
  for column = 0, line - 1 do
    out:line("((%s *)above)[%d] = %s;", vectors:type(carrier), column, columns[column].text)
  end
  out:close()
end

---A tile, with its halo, that is at least a square broad and a whole number of them high. The
---second square of a strip lies `second` elements on from the first.
---@param out Writer
---@param tiling Tiling
local function write_direct(out, tiling)
  local line = tiling.config.width --[[@as integer]]
  local lines_a_row = tiling.config.tile_cols // line
  squares.open_function(out, tiling, "static __attribute__((noinline))", "direct",
    ", size_t from_ahead, int splices, ptrdiff_t second")
  out:line("%s above[%d] __attribute__((aligned(%d)));", scalar.C.types[tiling.type], line * line,
    squares.LINE_BYTES)
  squares.open_cover(out, tiling, line, true)
  if tiling.config.prefetch == "none" then
    out:line("(void)from_ahead;")
  else
    out:line("const size_t fetched = (pass * down + step) * %d;", line)
    out:line("const size_t next = fetched / %d * from_pitch + fetched %% %d * %d + %d;",
      lines_a_row, lines_a_row, line, line - 1)
    out:line("#pragma GCC unroll 16")
    out:line("for (size_t k = 0; k < %d; k++)", line)
    out:line("    " .. squares.prefetch(tiling, "from",
      ("next + k / %d * from_pitch + k %% %d * %d"):format(lines_a_row, lines_a_row, line)))
  end
  out:line("%s_direct_square(to + c * to_pitch + r, to_pitch,", family.ENTRY)
  out:line("    from + (r ? second + (ptrdiff_t)((r - %d) * from_pitch) : 0) + c,", line)
  out:line("    from_pitch, above, splices, r == 0);")
  out:close()
  out:close()
  out:close()
end

---Defines what `write_tile` calls.
---@param out Writer
---@param tiling Tiling
function direct.write_functions(out, tiling)
  write_direct_square(out, tiling)
  out:line()
  write_direct(out, tiling)
  out:line()
end

local TILE = [[
if (down > 1 && rows >= 2 * @line && cols > @line) {
    const int is_ragged = rows % @line != 0;
    const size_t skip = is_ragged ? 0 : (0 - (uintptr_t)to) / sizeof *to % @line;
    if (height >= skip + @line)
        @direct(to + skip, rows, from + skip * cols, cols,
            (height - skip) / @line * @line, breadth, from_ahead, is_ragged, @line * cols);
    if (is_ragged && bottom == rows)
        @direct(dst + (left + 1) * rows - 2 * @line, rows,
            src + (rows - 2 * @line) * cols + left, cols, 2 * @line, breadth, 0, 1, @line * cols);
    if (top > 0 || (!is_ragged && skip == 0)) continue;
    /* The lines in which one row of dst ends and the next starts, and then its two ends. */
    const size_t seam = left > 0 ? left : 1, down_to_last = (rows - @line) * cols;
    @direct(dst + seam * rows - @line, rows, src + down_to_last + seam - 1, cols,
        2 * @line, right - seam, 0, 1, 1 - (ptrdiff_t)down_to_last);
    for (size_t k = 0; left == 0 && k < @line; k++) {
        dst[k] = src[k * cols];
        dst[rows * cols - 1 - k] = src[(rows - k) * cols - 1];
    }
    continue;
}
]]

---Within the loop over tiles (tiles.lua), does the tile unless the matrix is skinny.
---@param out Writer
---@param tiling Tiling
function direct.write_tile(out, tiling)
  local words = { line = tiling.config.width, direct = family.ENTRY .. "_direct" }
  out:block((TILE:gsub("@(%a+)", words)))
end

return direct
