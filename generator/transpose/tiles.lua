-- The C source of one CPU variant: the walk over tiles.
local Writer = require "generator.writer"
local family = require "generator.family"
local frame = require "generator.cpu.frame"
local scalar = require "generator.scalar"
local squares = require "generator.transpose.squares"
local streams = require "generator.transpose.streams"

local tiles = {}

-- The buffer of streamed tiles is on the stack, and should stay in the nearest cache.
local MOST_BUFFER_BYTES = 32 << 10

---The function that does one thread's run of tiles. They are numbered along the rows of one panel
---of src after another.
---@param out Writer
---@param tiling Tiling
---@param parameters string
local function write_share(out, tiling, parameters)
  local config, size, type = tiling.config, tiling.size, scalar.C.types[tiling.type]
  local line, is_streamed = squares.LINE_BYTES // size, config.store == "nt"
  local room = math.min((config.tile_rows + line) * config.tile_cols,
    MOST_BUFFER_BYTES // size)
  out:line(frame.qualifiers("static", tiling.target))
  out:line("void %s_share(%s,", family.ENTRY, parameters)
  out:line("    size_t thread, size_t threads)")
  out:open()
  out:line("if (rows == 0 || cols == 0) return;")
  out:line("/* A skinny matrix gets longer tiles. */")
  out:line("size_t tile_rows = %d, tile_cols = %d;", config.tile_rows, config.tile_cols)
  out:line("if (cols < %d) tile_rows = (%d / cols - 1) * %d;", room // (config.tile_rows + line),
    room // line, line)
  out:line("else if (rows < tile_rows / 2) tile_cols = (%d / rows - 1) * %d;", room // line, line)
  out:line("/* Where rows miss a cache line alike, a shorter first tile aligns the others. */")
  for _, axis in ipairs { { "rows", "dst", "down" }, { "cols", "src", "across" } } do
    local extent, pointer, count = table.unpack(axis)
    -- A streamed tile has no room for more rows; otherwise the last takes what fills no square.
    local is_bounded = is_streamed and extent == "rows"
    local least = is_bounded and 1 or line
    out:line((("const size_t @_lag = @ > tile_@ && @ %% %d == 0 ? (uintptr_t)%s / %d %% %d : 0;")
      :gsub("@", extent)), is_bounded and line or line // 2, pointer, size,
      is_bounded and math.min(2 * line, config.tile_rows --[[@as integer]]) or line)
    out:line((("const size_t %s = @ < %d ? 1 : (@ + @_lag - %d) / tile_@ + 1;"):gsub("@", extent)),
      count, least, least)
  end
  out:line("const size_t panel = %s;", config.panel == 0 and "across"
    or config.panel // config.tile_cols)
  if is_streamed then
    out:line("%s buffer[%d] __attribute__((aligned(%d)));", type, room, squares.LINE_BYTES)
  end
  out:line("size_t tile = down * across * thread / threads;")
  out:line("const size_t last = down * across * (thread + 1) / threads;")
  out:line("size_t edge = tile / (down * panel) * panel;")
  out:line("size_t span = across - edge < panel ? across - edge : panel;")
  out:line("size_t band = (tile - edge * down) / span;")
  out:line("size_t column = edge + (tile - edge * down) % span;")
  out:open("for (; tile < last; tile++)")
  out:line("const size_t top = band ? band * tile_rows - rows_lag : 0;")
  out:line("const size_t left = column ? column * tile_cols - cols_lag : 0;")
  out:line("const size_t bottom = band + 1 < down ? (band + 1) * tile_rows - rows_lag : rows;")
  out:line("const size_t right = column + 1 < across ? (column + 1) * tile_cols - cols_lag : cols;")
  if is_streamed then
    out:line("const size_t reach = rows %% %d ? bottom + %d : bottom;", line, line)
  end
  out:line("const size_t height = %s - top, breadth = right - left;",
    is_streamed and "(reach < rows ? reach : rows)" or "bottom")
  out:open("if (++column == edge + span)")
  out:line("if (++band == down) band = 0, edge += span;")
  out:line("span = across - edge < panel ? across - edge : panel;")
  out:line("column = edge;")
  out:close()
  out:line("%s *to = dst + left * rows + top;", type)
  out:line("const %s *from = src + top * cols + left;", type)
  out:line("const size_t rise = band * tile_rows - rows_lag - top;")
  out:line("const size_t run = column * tile_cols - cols_lag - left;")
  out:line("const size_t from_ahead = (rise * cols + run) * %d;", size)
  if is_streamed then
    streams.write_tile(out, tiling)
  else
    out:line("%s_tile(to, rows, from, cols, height, breadth,", family.ENTRY)
    out:line("    (run * rows + rise) * %d, from_ahead);", size)
  end
  out:close()
  if is_streamed and tiling.target.stores.nt.fence then
    out:line('__asm__ __volatile__("%s" : : : "memory");', tiling.target.stores.nt.fence)
  end
  out:close()
end

---Defines family.ENTRY_share, and what it calls.
---@param tiling Tiling
---@param callable Callable
---@return Writer
function tiles.write(tiling, callable)
  local out = Writer.new()
  squares.write_tile(out, tiling)
  out:line()
  if tiling.config.store == "nt" then
    streams.write_functions(out, tiling)
  end
  write_share(out, tiling, (family.parameters(callable)))
  return out
end

return tiles
