-- The ways in which a CPU does the moves of a pattern. Every access is volatile or in assembly, and
-- every element moved has a lane of a load and of a store to itself, so nothing is collapsed.
local family = require "generator.family"
local scalar = require "generator.scalar"

local methods = {}

---Where one iteration's elements lie: entry j is at `pointer + shift + indices[j]`.
---@class Entries
---@field pointer string
---@field shift integer
---@field indices integer[]
---@field reach integer no access may go this far
---@field is_steady boolean iterations keep the alignment of vectors

---Writes moves for one variant.
---@class Mover
---@field out Writer
---@field target Target
---@field width integer
---@field stream? Move how whole vectors are stored, if not plainly
---@field widths table<integer, boolean> those whose types have been used
---@field private values integer
local Mover = {}
Mover.__index = Mover

---The non-temporal store of this many elements, if there is one.
---@param target Target
---@param width integer
---@return Move?
function methods.stream_of(target, width)
  local move = (width == 1 and (target.word_stores or {}) or target.stores).nt
  return move and move.vectors == 1 and move or nil
end

---@param out Writer
---@param target Target
---@param width integer
---@return Mover
function methods.mover(out, target, width)
  return setmetatable({ out = out, target = target, width = width, widths = {}, values = 0 }, Mover)
end

---@param width? integer
---@return string
function Mover:type(width)
  self.widths[width or self.width] = true
  return ("%s_x%d"):format(family.ENTRY, width or self.width)
end

---@param text string
---@param width? integer
---@return string name
function Mover:define(text, width)
  self.values = self.values + 1
  self.out:line("%s v%d = %s;", self:type(width), self.values, text)
  return "v" .. self.values
end

---@param place Entries
---@param index integer
---@return string
local function address(place, index)
  return scalar.affine(place.pointer, 1, place.shift + index)
end

---@param at string
---@param width? integer
---@return string
function Mover:load(at, width)
  return ("*(const volatile %s *)(%s)"):format(self:type(width), at)
end

---@param at string
---@param value string
---@param width? integer
function Mover:store(at, value, width)
  local type = self:type(width)
  if self.stream and (width or self.width) == self.width then
    self.out:line('__asm__ __volatile__("%s" : "=m"(*(%s *)(%s)) : "%s"(%s));', self.stream.text,
      type, at, self.width == 1 and "r" or self.target.register, value)
  else
    self.out:line("*(volatile %s *)(%s) = %s;", type, at, value)
  end
end

---@param items (string|integer)[]
---@return string name
function Mover:build(items)
  return self:define("{" .. table.concat(items, ", ") .. "}")
end

---@param one string
---@param other string
---@param pick fun(lane: integer): integer from 0; those of `other` follow those of `one`
---@return string name
function Mover:shuffle(one, other, pick)
  local lanes = {}
  for lane = 0, self.width - 1 do
    lanes[lane + 1] = pick(lane)
  end
  return self:define(("HONE_SHUFFLE(%s, %s, %s, %s)"):format(one, other, self:type(),
    table.concat(lanes, ", ")))
end

---How many entries from j on are adjacent in memory.
---@param indices integer[]
---@param j integer
---@param most integer
---@return integer
function methods.run_at(indices, j, most)
  local length = 1
  while length < most and indices[j + length] == indices[j] + length do
    length = length + 1
  end
  return length
end

---@class VectorWindow
---@field start integer
---@field lanes table<integer, integer> for a lane of the group, its position in the window
---@field sources table<integer, integer> the reverse
---@field count integer

---Covers the entries from j on with vectors of memory.
---@param place Entries
---@param j integer
---@param width integer
---@param is_masked boolean a window may pass the end of the buffer
---@return VectorWindow[]
local function windows_of(place, j, width, is_masked)
  local lanes, windows = {}, {}
  for lane = 0, width - 1 do
    lanes[lane + 1] = lane
  end
  table.sort(lanes, function(a, b)
    return place.indices[j + a] * width + a < place.indices[j + b] * width + b
  end)
  for _, lane in ipairs(lanes) do
    local index, window = place.indices[j + lane], windows[#windows]
    if not window or index >= window.start + width or window.sources[index - window.start]
      or not is_masked and place.reach < width then
      local start = place.is_steady and index - index % width or index
      start = is_masked and start or math.min(start, place.reach - width)
      window = { start = start, lanes = {}, sources = {}, count = 0 }
      table.insert(windows, window)
    end
    window.lanes[lane], window.sources[index - window.start] = index - window.start, lane
    window.count = window.count + 1
  end
  return windows
end

---A vector with some lanes loaded one by one. With masks, the first fills it and the rest merge.
---@param mover Mover
---@param addresses table<integer, string> by lane, from 0
---@return string
local function load_lanes(mover, addresses)
  local masked, items, value = mover.target.masked, {}, nil
  for lane = 0, mover.width - 1 do
    local at = addresses[lane]
    if not masked then
      items[lane + 1] = at and mover:define(mover:load(at, 1), 1) or 0
    elseif at and not value then
      value = mover:build { 0 }
      mover.out:line('__asm__ __volatile__("%s" : "=v"(%s) : "m"(*(const %s *)(%s)));',
        masked.spread, value, mover:type(1), at)
    elseif at then
      mover.out:line('__asm__ __volatile__("%s" : "+v"(%s)', masked.merge, value)
      mover.out:line('    : "m"(*(const %s *)(%s)), "Yk"((uint16_t)%d));', mover:type(1), at,
        1 << lane)
    end
  end
  return value or mover:build(items)
end

---@param mover Mover
---@param place Entries
---@param j integer
---@return string
local function shuffled_load(mover, place, j)
  local width, singles = mover.width, {}
  local windows = windows_of(place, j, width, false)
  for _, window in ipairs(windows) do
    local lane = window.count == 1 and next(window.lanes)
    if lane then
      singles[lane] = address(place, place.indices[j + lane])
    end
  end
  local value = next(singles) and load_lanes(mover, singles) or nil
  for _, window in ipairs(windows) do
    if window.count > 1 then
      local loaded = mover:define(mover:load(address(place, window.start)))
      value = mover:shuffle(value or loaded, loaded, function(lane)
        return window.lanes[lane] and width + window.lanes[lane] or lane
      end)
    end
  end
  return value --[[@as string]]
end

---@param mover Mover
---@param place Entries
---@param j integer
---@param value string
local function shuffled_store(mover, place, j, value)
  local masked = mover.target.masked
  for _, window in ipairs(windows_of(place, j, mover.width, true)) do
    local mask = 0
    for lane = 0, mover.width - 1 do
      if window.lanes[lane] and masked and window.count > 1 then
        mask = mask | 1 << window.lanes[lane]
      elseif window.lanes[lane] then
        mover:store(address(place, place.indices[j + lane]), ("%s[%d]"):format(value, lane), 1)
      end
    end
    if masked and mask ~= 0 then
      local moved = mover:shuffle(value, value, function(at) return window.sources[at] or at end)
      mover.out:line('__asm__ __volatile__("%s"', masked.store:format(64))
      mover.out:line('    : : "r"(%s), "v"(%s), "Yk"((uint16_t)%d) : "memory");',
        address(place, window.start), moved, mask)
    end
  end
end

---The operands that a hardware gather or scatter shares: its mask, base and indices.
---@param mover Mover
---@param place Entries
---@param j integer
---@return string mask, string inputs
local function native_operands(mover, place, j)
  local target = mover.target
  local mask
  local indices = mover:build { table.unpack(place.indices, j, j + mover.width - 1) }
  if target.gather.mask == "bits" then
    mask = ('"+&Yk"(%s_mask)'):format(indices)
    mover.out:line("uint16_t %s_mask = 0xff;", indices)
  else
    mask = ('"+&%s"(%s)'):format(target.register,
      mover:define(("%s | ~%s"):format(indices, indices)))
  end
  return mask, ('"r"(%s), "%s"(%s)'):format(address(place, 0), target.register, indices)
end

---@param mover Mover
---@param place Entries
---@param j integer
---@return string
local function native_load(mover, place, j)
  local value, mask, inputs = mover:build { 0 }, native_operands(mover, place, j)
  mover.out:line('__asm__ __volatile__("%s"', mover.target.gather.text:format("q", "d", 8))
  mover.out:line('    : "+&%s"(%s), %s : %s : "memory");', mover.target.register, value, mask,
    inputs)
  return value
end

---@param mover Mover
---@param place Entries
---@param j integer
---@param value string
local function native_store(mover, place, j, value)
  if not mover.target.scatter then
    return shuffled_store(mover, place, j, value)
  end
  local mask, inputs = native_operands(mover, place, j)
  mover.out:line('__asm__ __volatile__("%s"', mover.target.scatter:format("q", "d", 8))
  mover.out:line('    : %s : %s, "v"(%s) : "memory");', mask, inputs, value)
end

---Each does the entries from `first` to the last of one iteration.
---@type table<string, fun(mover: Mover, src: Entries, dst: Entries, first: integer)>
methods.ENTRIES = {}

function methods.ENTRIES.runs(mover, src, dst, first)
  local j = first
  while j <= #src.indices do
    local run = methods.run_at(dst.indices, j, methods.run_at(src.indices, j, mover.width))
    local width = mover.width
    while width > run do
      width = width // 2
    end
    mover:store(address(dst, dst.indices[j]), mover:load(address(src, src.indices[j]), width),
      width)
    j = j + width
  end
end
methods.ENTRIES.scalar = methods.ENTRIES.runs

---@param load fun(mover: Mover, place: Entries, j: integer): string
---@param store fun(mover: Mover, place: Entries, j: integer, value: string)
---@return fun(mover: Mover, src: Entries, dst: Entries, first: integer)
local function by_vectors(load, store)
  return function(mover, src, dst, first)
    local width, j = mover.width, first
    while j + width - 1 <= #src.indices do
      local value = methods.run_at(src.indices, j, width) == width
        and mover:define(mover:load(address(src, src.indices[j]))) or load(mover, src, j)
      if methods.run_at(dst.indices, j, width) == width then
        mover:store(address(dst, dst.indices[j]), value)
      else
        store(mover, dst, j, value)
      end
      j = j + width
    end
    methods.ENTRIES.runs(mover, src, dst, j)
  end
end
methods.ENTRIES.shuffle = by_vectors(shuffled_load, shuffled_store)
methods.ENTRIES.native = by_vectors(native_load, native_store)

---@param mover Mover
---@param rows string[] replaced by the columns
local function transpose(mover, rows)
  local width, step = mover.width, 1
  while step < width do
    for k = 1, width do
      if (k - 1) & step == 0 then
        local one, other = rows[k], rows[k + step]
        rows[k] = mover:shuffle(one, other, function(lane)
          return lane & step == 0 and lane or width + lane - step
        end)
        rows[k + step] = mover:shuffle(one, other, function(lane)
          return lane & step == 0 and lane + step or width + lane
        end)
      end
    end
    step = 2 * step
  end
end

---With a delta of 1, an entry's elements in successive iterations are a run. Squares of iterations
---by entries are moved as vectors, and transposed if a side is dense.
---@param mover Mover
---@param sources Entries[] one for each of `width` iterations
---@param destinations Entries[]
---@param dense? "src"|"dst"
function methods.across(mover, sources, destinations, dense)
  local width, length = mover.width, #sources[1].indices
  local function vector_at(places, name, j, k)
    return name == dense and address(places[k], j - 1)
      or address(places[1], places[1].indices[j + k - 1])
  end
  for j = 1, length - width + 1, width do
    local vectors = {}
    for k = 1, width do
      vectors[k] = mover:define(mover:load(vector_at(sources, "src", j, k)))
    end
    if dense then
      transpose(mover, vectors)
    end
    for k = 1, width do
      mover:store(vector_at(destinations, "dst", j, k), vectors[k])
    end
  end
  for k = 1, width do
    methods.ENTRIES.runs(mover, sources[k], destinations[k], length - length % width + 1)
  end
end

return methods
