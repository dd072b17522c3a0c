-- The C source of one CPU variant: a function for a range of iterations, and a thread's share.
local Writer = require "generator.writer"
local family = require "generator.family"
local frame = require "generator.cpu.frame"
local methods = require "generator.spatter.methods"
local moves = require "generator.spatter.moves"
local tables = require "generator.spatter.tables"
local targets = require "generator.cpu.targets"

local loops = {}

local ENTRY = family.ENTRY
local LINE_ELEMENTS, PERIOD = 8, 64
-- An entry that follows this closely behind another finds its lines in the cache.
local RECENT_ELEMENTS = 1 << 14
local WINDOW_ELEMENTS = 4096
local LOCALITIES = { near = 3, far = 1, once = 0, page = 1 }

---A longer pattern is not unrolled further, and is a loop if it repeats.
loops.SHORT_ENTRIES = 256

---Whether a long pattern is one block of entries, over and over at equal distances.
---@param all Moves
---@return boolean
function loops.repeats(all)
  for _, side in ipairs(all.length > loops.SHORT_ENTRIES and { all.src, all.dst } or {}) do
    local indices = side.indices
    for j = PERIOD + 1, all.length do
      if indices[j] - indices[j - PERIOD] ~= indices[PERIOD + 1] - indices[1] then
        return false
      end
    end
  end
  return all.length > loops.SHORT_ENTRIES
end

---@param side Side
---@return string
local function pointer_type(side)
  return side.name == "src" and "const double *" or "double *"
end

---@param mover Mover
---@param all Moves
---@param method string
---@param src Entries
---@param dst Entries
local function write_iteration(mover, all, method, src, dst)
  local out, places, first = mover.out, { src = src, dst = dst }, 1
  if method == "table" then
    local function at(side)
      return side.is_dense and side.name .. " + j"
        or ("%s + %s_%s[j]"):format(side.name, ENTRY, side.name)
    end
    out:open("for (size_t j = 0; j < %d; j++)", all.length)
    mover:store(at(all.dst), mover:load(at(all.src), 1), 1)
    return out:close()
  elseif loops.repeats(all) then
    local blocks = {}
    out:open("for (ptrdiff_t block = 0; block < %d; block++)", all.length // PERIOD)
    for _, side in ipairs { all.src, all.dst } do
      local indices, pointer = { table.unpack(side.indices, 1, PERIOD) }, side.name .. "_block"
      local step, reach = side.indices[PERIOD + 1] - indices[1], math.max(table.unpack(indices)) + 1
      out:line("%s%s = %s + block * %d;", pointer_type(side), pointer, side.name, step)
      -- A window may start before the lowest index, which only the first block has room for.
      blocks[side.name] = {
        pointer = pointer, shift = 0, indices = indices, reach = step < 0 and 0 or reach,
        is_steady = places[side.name].is_steady and step >= 0 and step % mover.width == 0,
      }
    end
    methods.ENTRIES[method](mover, blocks.src, blocks.dst, 1)
    out:close()
    first = all.length - all.length % PERIOD + 1
  end
  methods.ENTRIES[method](mover, src, dst, first)
end

---Prefetches each line that a turn is the first to touch. With `fetch=page` it takes only the
---first, which starts the walk of the page table and leaves the lines to the hardware.
---@param out Writer
---@param side Side
---@param iterations integer
---@param config Config
local function write_prefetches(out, side, iterations, config)
  local reversed, offsets, is_listed = {}, {}, {}
  for j, index in ipairs(side.indices) do
    reversed[j] = side.reach - index
  end
  local follows = moves.reuse(reversed, side.delta)
  for k = 0, iterations - 1 do
    for j, index in ipairs(side.indices) do
      local line = (index + k * side.delta) // LINE_ELEMENTS
      if not is_listed[line] and not (follows[j] and follows[j] * side.delta < RECENT_ELEMENTS) then
        is_listed[line], offsets[#offsets + 1] = true, line * LINE_ELEMENTS
      end
    end
  end
  local step = iterations * side.delta
  local lines_a_turn = math.max(1, math.min(#offsets, step // LINE_ELEMENTS))
  local ahead = math.max(1, config.prefetch // lines_a_turn) * step
  for _, offset in ipairs(config.fetch == "page" and { offsets[1] } or offsets) do
    out:line("__builtin_prefetch((const void *)((uintptr_t)%s + %d), %d, %d);", side.name,
      8 * (offset + ahead), side.name == "dst" and 1 or 0, LOCALITIES[config.fetch])
  end
end

---@param mover Mover
---@param all Moves
---@param method string
---@param iterations integer
---@param config? Config says how to prefetch
local function write_loop(mover, all, method, iterations, config)
  local out, places, dense = mover.out, { src = {}, dst = {} }, all.dense
  out:open("for (; left >= %d; left -= %d)", iterations, iterations)
  for _, side in ipairs { all.src, all.dst } do
    if config and config.prefetch > 0 and not side.is_dense
      and not (side.name == "dst" and mover.stream) then
      write_prefetches(out, side, iterations, config)
    end
    for k = 1, iterations do
      places[side.name][k] = {
        pointer = side.is_dense and method == "across" and "row" .. k or side.name,
        shift = side.is_dense and 0 or (k - 1) * side.delta,
        indices = side.indices, reach = side.reach, is_steady = side.delta % mover.width == 0,
      }
    end
  end
  for k = 1, iterations do
    if method ~= "across" then
      write_iteration(mover, all, method, places.src[k], places.dst[k])
    elseif dense then
      out:line("%srow%d = %s;", pointer_type(dense), k, dense.name)
    end
    if dense then
      out:line(("@ = @ == last_row ? first_row : @ + %d;"):gsub("@", dense.name), all.length)
    end
  end
  if method == "across" then
    methods.across(mover, places.src, places.dst, dense and dense.name)
  end
  for _, side in ipairs { all.src, all.dst } do
    if not side.is_dense then
      out:line("%s += %d;", side.name, iterations * side.delta)
    end
  end
  out:close()
end

---@param out Writer
---@param all Moves
---@param config Config
local function write_range(out, all, config)
  local target, method, types = targets[config.isa], config.method --[[@as string]], out:fork()
  local mover = methods.mover(out, target, config.width --[[@as integer]])
  out:line()
  out:line(frame.qualifiers("static __attribute__((noinline))", target))
  out:line("void %s_range(double *dst, const double *src, size_t i, size_t left%s)", ENTRY,
    all.dense and ", size_t wrap" or "")
  out:open()
  for _, side in ipairs { all.src, all.dst } do
    if side.is_dense then
      out:line("%sconst first_row = %s, *const last_row = %s + %d * (wrap - 1);",
        pointer_type(side),
        side.name, side.name, all.length)
    elseif method == "table" then
      tables.write(types, "static", ("%s_%s"):format(ENTRY, side.name), side.indices)
    end
    out:line("%s += %d * %s;", side.name, side.delta, side.is_dense and "(i % wrap)" or "i")
  end
  local iterations = method == "across" and config.width or config.unroll --[[@as integer]]
  local stream = config.store == "nt" and methods.stream_of(target, mover.width) or nil
  if stream then
    out:open("if ((uintptr_t)dst %% %d == 0)", 8 * config.width)
  end
  mover.stream = stream
  write_loop(mover, all, method, iterations --[[@as integer]], config)
  mover.stream = nil
  if stream then
    out:line('__asm__ __volatile__("%s" : : : "memory");', stream.fence)
    out:close()
  end
  if stream or iterations > 1 then
    write_loop(mover, all, method == "across" and "runs" or method, 1)
  end
  out:close()
  for _, width in ipairs { 1, 2, 4, 8 } do
    if mover.widths[width] then
      types:line("typedef uint64_t %s __attribute__((%smay_alias));", mover:type(width),
        width > 1 and ("vector_size(%d), aligned(8), "):format(8 * width) or "")
    end
  end
end

---One thread's part of `total` iterations from `first`. Parts are whole squares of any width.
---@param out Writer
---@param all Moves
---@param dst string
---@param first string
---@param total string
local function write_share(out, all, dst, first, total)
  out:line("const size_t share = (%s / threads + 8) / 8 * 8, i = thread * share;", total)
  out:line("if (i < %s)", total)
  out:line("    %s_range(%s, src, %si, %s - i < share ? %s - i : share%s);", ENTRY, dst, first,
    total,
    total, all.dense and ", wrap" or "")
end

---@param out Writer
---@param all Moves
local function write_team(out, all)
  if not all.dst.is_dense then
    return write_share(out, all, "dst", "", "count")
  end
  out:line("/* All but the last `wrap` rows are overwritten. Each thread stores those to a window")
  out:line(" * of its own, if that is small, so that threads do not fight over a few lines. */")
  out:line("double window[%d] __attribute__((aligned(64)));", WINDOW_ELEMENTS)
  out:line("const int is_small = wrap <= %d;", WINDOW_ELEMENTS // all.length)
  out:open("for (int is_last = 0; is_last < 2; is_last++)")
  out:line("const size_t total = is_last ? wrap : count - wrap;")
  write_share(out, all, "is_small && !is_last ? window : dst", "(is_last ? count - wrap : 0) + ",
    "total")
  out:open("if (!is_small && !is_last)")
  out:block("#ifdef _OPENMP\n#pragma omp barrier\n#endif")
  out:close()
  out:close()
end

---@param all Moves
---@param callable Callable
---@param config Config
---@return Writer
function loops.share(all, callable, config)
  local out = Writer.new()
  write_range(out, all, config)
  out:line()
  out:line("static inline void %s_share(%s, size_t thread, size_t threads)", ENTRY,
    (family.parameters(callable)))
  out:open()
  out:line("if (count == 0) return;")
  if all.dense then
    out:line("if (wrap == 0 || wrap > count) wrap = count;")
  end
  if config.threads > 1 then
    write_team(out, all)
  else
    out:line("(void)thread, (void)threads;")
    out:line("%s_range(dst, src, 0, count%s);", ENTRY, all.dense and ", wrap" or "")
  end
  out:close()
  return out
end

return loops
