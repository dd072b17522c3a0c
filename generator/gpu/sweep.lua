-- Writes the loops in which a grid of any size works through the elements from `begin` to `rest`.
local element = require "generator.element"
local scalar = require "generator.scalar"
local updates = require "generator.gpu.updates"
local windows = require "generator.gpu.windows"

local sweep = {}

---What every part of one variant's source needs.
---@class GpuContext
---@field kernel Kernel
---@field target GpuTarget
---@field device Device
---@field windows Windows
---@field config GpuConfig

---@class Sweep
---@field width integer
---@field unroll integer
---@field access "aligned"|"shifted"|"single" pieces, loads put together from two, or elements
---@field from? string where it starts, if not at `begin`

---The local that holds a reduction's running value.
---@param reduction Reduction
---@return string
function sweep.total(reduction)
  return reduction.name .. "_0"
end

---Writes the work of one element.
---@param out Writer
---@param context GpuContext
---@param index string
---@param in_window fun(access: Access|Node): string? where it is held, if not in its buffer
function sweep.element(out, context, index, in_window)
  local values = scalar.evaluate(out, context.kernel, {
    dialect = context.target,
    index = index,
    load = in_window,
  })
  for _, store in ipairs(context.kernel.stores) do
    local place = in_window(store)
      or ("%s[%s]"):format(store.buffer, scalar.subscript(store, index, values))
    local combine = (store --[[@as AtomicStore]]).combine
    if combine then
      local own = context.kernel.nodes[store.value].type
      local type = context.target.types[updates.folded_type(combine, own)]
      out:line("hone_commit((%s *)&%s, (%s)%s, hone_%s_of());", type, place, type,
        values[store.value], combine)
    else
      out:line("%s = %s;", place, values[store.value])
    end
  end
  for _, reduction in ipairs(context.kernel.reductions) do
    local total = sweep.total(reduction)
    out:line("%s = %s;", total,
      scalar.combine(reduction, total, values[reduction.value], context.target))
  end
end

---@param out Writer
---@param context GpuContext
---@param shape Sweep
---@param window Window
---@param index string
---@param turn string the subscript that picks this turn's array, if there are several
local function write_moves(out, context, shape, window, index, turn)
  local config = context.config
  for _, piece in ipairs((windows.pieces(window, shape.width, shape.access == "single"))) do
    local held = ("&%s%s[%d]"):format(window.name, turn, piece.offset - window.offsets[1])
    local address = ("&%s[%s]"):format(window.buffer,
      scalar.affine(index, window.stride, piece.offset))
    local hint = config.load == "readonly" and not window.read_only and "plain" or config.load
    if window.stored then
      out:line("hone_store_%s<%d>(%s, %s);", config.store, piece.count, address, held)
    elseif shape.access == "shifted" and window.buffer ~= context.windows.list[1].buffer then
      out:line("hone_load_shifted_%s<%d>(%s, %s, (size_t)&%s[begin] %% %d);", hint, piece.count,
        held, address, window.buffer, piece.count * element.bytes(window.type))
    else
      out:line("hone_load_%s<%d>(%s, %s);", hint, piece.count, held, address)
    end
  end
end

---Writes `body` once for each value of `counter` below `count`; with one value it has no counter.
---@param out Writer
---@param counter string
---@param count integer
---@param body fun()
local function write_unrolled(out, counter, count, body)
  if count == 1 then
    return body()
  end
  out:line "#pragma unroll"
  out:open("for (int %s = 0; %s < %d; %s++)", counter, counter, count, counter)
  body()
  out:close()
end

---Writes `unroll` packs, `step` apart from i on: all their loads, then the work, then the stores.
---@param out Writer
---@param context GpuContext
---@param shape Sweep
---@param unroll integer
---@param may_run_out? boolean packs after the first may lie past `rest`
local function write_packs(out, context, shape, unroll, may_run_out)
  local turn = unroll > 1 and "[turn]" or ""
  local index = unroll > 1 and "i + turn * hone_step" or "i"
  local function each_turn(body)
    write_unrolled(out, "turn", unroll, may_run_out and unroll > 1 and function()
      out:open("if (%s < rest)", index)
      body()
      out:close()
    end or body)
  end
  local function move_all(moved)
    if #moved > 0 then
      each_turn(function()
        for _, window in ipairs(moved) do
          write_moves(out, context, shape, window, index, turn)
        end
      end)
    end
  end
  local function in_window(access)
    local window = context.windows.of[access]
    return window and ("%s%s[%s]"):format(window.name, turn, scalar.affine("lane",
      shape.width > 1 and access.stride or 0, access.offset - window.offsets[1]))
  end

  local loaded, stored = {}, {}
  for _, window in ipairs(context.windows.list) do
    out:line("%s %s%s[%d];", context.target.types[window.type], window.name,
      unroll > 1 and ("[%d]"):format(unroll) or "", windows.span(window, shape.width))
    table.insert(window.stored and stored or loaded, window)
  end
  move_all(loaded)
  each_turn(function()
    write_unrolled(out, "lane", shape.width, function()
      sweep.element(out, context, shape.width > 1 and index .. " + lane" or index, in_window)
    end)
  end)
  move_all(stored)
end

---@param factors (string|integer)[]
---@return string
local function product(factors)
  local constant, texts = 1, {}
  for _, factor in ipairs(factors) do
    if tonumber(factor) then
      constant = constant * math.tointeger(tonumber(factor))
    else
      table.insert(texts, factor)
    end
  end
  if constant ~= 1 or #texts == 0 then
    table.insert(texts, constant)
  end
  return table.concat(texts, " * ")
end

---A wave takes a row of consecutive packs. The letters of `wave_order`, fastest first, lay rows out
---by turn of the unrolled loop (U), wave of the block (W) and block (C).
---@param context GpuContext
---@param shape Sweep
---@return string start this thread's first element, counted from `begin`
---@return string step from one of its packs to the next
local function layout(context, shape)
  local config, wave = context.config, context.target.wave
  local order = config.wave_order
  ---The elements in everything that varies faster than a letter.
  local function distance(letter, ...)
    local faster, factors = order:sub(1, order:find(letter) - 1), { ... }
    table.insert(factors, faster:find "C" and "(size_t)gridDim.x" or 1)
    table.insert(factors, faster:find "W" and config.block or wave)
    table.insert(factors, faster:find "U" and shape.unroll or 1)
    table.insert(factors, shape.width)
    return product(factors)
  end
  local terms = { distance("C", "(size_t)blockIdx.x") }
  if order:find "^W" then
    table.insert(terms, product { "threadIdx.x", shape.width })
  else
    table.insert(terms, distance("W", "threadIdx.x / " .. wave))
    table.insert(terms, product { "threadIdx.x % " .. wave, shape.width })
  end
  return table.concat(terms, " + "), distance "U"
end

---@param out Writer
---@param context GpuContext
---@param shape Sweep
function sweep.write(out, context, shape)
  local start, step = layout(context, shape)
  local advance = product { "(size_t)gridDim.x", context.config.block, shape.unroll, shape.width }
  out:line("size_t i = %s + %s;", shape.from or "begin", start)
  local last = "i"
  if shape.unroll > 1 then
    out:line("const size_t hone_step = %s;", step)
    last = "i + " .. product { "hone_step", shape.unroll - 1 }
  end
  out:line "#pragma unroll 1"
  out:open("for (; %s < rest; i += %s)", last, advance)
  write_packs(out, context, shape, shape.unroll)
  out:close()
  if shape.unroll > 1 then
    -- A loop here would wait for memory once for each pack, and a short call waits for this block.
    out:line "/* What is left of the last tile. */"
    out:open "if (i < rest)"
    write_packs(out, context, shape, shape.unroll - 1, true)
    out:close()
  end
end

return sweep
