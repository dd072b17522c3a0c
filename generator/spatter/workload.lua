-- What a gather or scatter is verified on, and the reference.
local Writer = require "generator.writer"
local driver = require "generator.driver"
local moves = require "generator.spatter.moves"
local tables = require "generator.spatter.tables"

local workload = {}

-- Up to this many moves, the host can afford to ask of each whether it explains its element.
local JUDGED_MOVES = 1 << 17
local SMALL_BYTES = 16 << 20
-- A larger output is not kept twice, and a larger input grows to a multiple of this, so that a
-- file's configurations can share it. The small cases name wrong elements and find stray reads.
local LARGE_ELEMENTS = 8 << 20
local NEVER = 1 << 62

-- With `wrap` equal to `count`, the result depends on every move.
local SMALL_CASES = {
  { count = 19, wrap = 19 }, { count = 1, wrap = 1 }, { count = 8, wrap = 3, offset = 8 },
  { count = 77, wrap = 1 }, { count = 203, wrap = 203, offset = 24 }, { count = 333, wrap = 50 },
}

---@param all Moves
---@param shape {count: integer, wrap: integer, offset: integer?, at_end: boolean?}
---@return Case
local function case_of(all, shape)
  local count, wrap = shape.count, shape.wrap
  local function buffer(side, role)
    return {
      name = side.name, role = role, type = "f64", count = moves.extent(side, count, wrap),
      offset = shape.offset, at_end = shape.at_end,
    }
  end
  local case = {
    label = ("count=%d"):format(count) .. (all.dense and ", wrap=" .. wrap or ""),
    args = {
      buffer(all.dst, "output"), buffer(all.src, "input"),
      { name = "count", role = "scalar", type = "u64", value = count },
      all.dense and { name = "wrap", role = "scalar", type = "u64", value = wrap } or nil,
    },
  }
  if moves.collide(all, count) and count * all.length <= 2 * JUDGED_MOVES then
    case.racy = true
  elseif moves.collide(all, count) then
    -- All writers then agree, and what is checked is which elements were written.
    case.args[2].fill = { constant = 1 / 3 }
  end
  case.args[1].digested = not case.racy and case.args[1].count > LARGE_ELEMENTS or nil
  return case
end

---@param all Moves
---@return Case[]
function workload.cases(all)
  local cases = { case_of(all, all --[[@as table]]) }
  local src = cases[1].args[2]
  if src.count > LARGE_ELEMENTS then
    src.count, src.lasting = src.count + -src.count % LARGE_ELEMENTS, true
  end
  local function fits(count)
    local bytes = 8 * (moves.extent(all.src, count, count) + moves.extent(all.dst, count, count))
    return bytes <= SMALL_BYTES and count * all.length <= JUDGED_MOVES
  end
  for _, shape in ipairs(SMALL_CASES) do
    cases[#cases + 1] = fits(shape.count) and case_of(all, shape) or nil
  end
  local long = math.max(2, math.min(all.count, JUDGED_MOVES)) | 1
  while long > 3 and not fits(long) do
    long = long // 2 | 1
  end
  table.insert(cases, case_of(all, { count = long, wrap = long }))
  if fits(23) then
    table.insert(cases, case_of(all, { count = 23, wrap = 23, at_end = true }))
  end
  return cases
end

local REFERENCE = [[

/* Makes only the moves that are not overwritten: those of each entry's last `life` iterations. */
void hone_reference(@parameters@)
{
    const size_t longest = @longest@;
    for (size_t i = count > longest ? count - longest : 0; i < count; i++)
        for (size_t k = 0; k < LENGTH && life[k] >= count - i; k++)
            DST(i, entry[k]) = SRC(i, entry[k]);
}

/* Marks each element that holds the value of any of its writers, and gives it the last one's. */
void hone_settle(@parameters@)
{
    const double legal = 0x1.5eed5eed5eedp+77;
    for (size_t i = 0; i < count; i++)
        for (size_t j = 0; j < LENGTH; j++)
            if (DST(i, j) == SRC(i, j)) DST(i, j) = legal;
    for (size_t i = count; i-- > 0;)
        for (size_t j = LENGTH; j-- > 0;)
            if (DST(i, j) == legal) DST(i, j) = SRC(i, j);
}
]]

---@param all Moves
---@return Code
local function reference_of(all)
  local out, entries, lives = Writer.new(), {}, {}
  local reuse = all.dst.is_dense and {} or moves.reuse(all.dst.indices, all.dst.delta)
  for j = 1, all.length do
    entries[j] = j - 1
  end
  table.sort(entries, function(a, b)
    local one, other = reuse[a + 1] or NEVER, reuse[b + 1] or NEVER
    return one > other or one == other and a < b
  end)
  for k, entry in ipairs(entries) do
    lives[k] = reuse[entry + 1] or NEVER
  end
  out:line("#include <stddef.h>")
  out:line("#define LENGTH %d", all.length)
  for _, side in ipairs { all.src, all.dst } do
    tables.write(out, "static", side.name .. "_index", side.indices)
    out:line("#define %s(i, j) %s[%d * %s + %s_index[j]]", side.name:upper(), side.name, side.delta,
      side.is_dense and "(i % wrap)" or "i", side.name)
  end
  tables.write(out, "static", "entry", entries)
  tables.write(out, "static", "life", lives)
  out:block((REFERENCE:gsub("@(%a+)@", {
    parameters = "double *dst, const double *src, size_t count"
      .. (all.dense and ", size_t wrap" or ""),
    longest = all.dst.is_dense and "wrap" or "life[0]",
  })))
  return {
    backend = "cpu", flags = { "-O2" }, source = out:text(),
    entries = { "hone_reference", "hone_settle" },
  }
end

---@param all Moves
---@return Workload
function workload.of(all)
  local cases = workload.cases(all)
  return { cases = cases, driver = driver.code(cases[1].args), references = { reference_of(all) } }
end

return workload
