-- The loops that take a variant from `i` to `end`: short lengths, the head that is peeled to reach
-- alignment, the unrolled main loop, and the tail.
local Body = require "generator.cpu.body"
local element = require "generator.element"
local memory = require "generator.cpu.memory"
local reduce = require "generator.cpu.reduce"
local scalar = require "generator.scalar"

local loops = {}

-- Larger bodies do short lengths one element at a time, to keep their code small.
local MOST_NODES_FOR_HALVING = 8
-- With tail=turn, so many vectors are done before the loop jumps back.
local LAP_VECTORS = 16

---@param base string
---@param shift integer of the first
---@param count integer
---@param lanes integer
---@param role? string
---@return Group[]
local function adjacent_groups(base, shift, count, lanes, role)
  local groups = {}
  for position = 0, count - 1 do
    local suffix = (role or "") .. "_" .. position
    groups[position + 1] = Body.group(base, shift + position * lanes, suffix)
  end
  return groups
end

---@param body Body
---@param groups Group[]
---@return Group[]
local function compute(body, groups)
  for _, group in ipairs(groups) do
    body:compute(group)
  end
  return groups
end

---One turn of a loop over whole, aligned groups.
---@param body Body
---@param groups Group[]
local function write_turn(body, groups)
  local target, config = body.vectors.target, body.config
  memory.preload(body, groups, target.loads[config.load])
  -- Stores among the loads run faster than a burst of each. But a load just after a store waits if
  -- their addresses agree within a page, as with two arrays from malloc, so stores lag by a group.
  local move = target.stores[config.store]
  local lag = body.vectors.lanes == 1 and 0 or move and move.vectors > 1 and #groups or 1
  for position, group in ipairs(groups) do
    reduce.fold(body, body:compute(group), position - 1)
    memory.store(body, { groups[position - lag] }, move)
  end
  memory.store(body, { table.unpack(groups, #groups - lag + 1) }, move)
  if body.vectors.lanes == 1 then
    -- An empty statement that compilers cannot vectorise.
    body.vectors.out:line('__asm__ __volatile__("");')
  end
end

---@param setting Setting
---@param limit string
local function write_one_by_one(setting, limit)
  setting.out:open("for (; i < %s; i++)", limit)
  write_turn(Body.new(setting, 1), adjacent_groups("i", 0, 1, 1))
  setting.out:close()
end

---The `count` elements from i, as one masked group.
---@param body Body
---@param count string from 1 to the lanes
local function write_masked(body, count)
  local group = Body.group("i", 0, "_0")
  group.is_masked = true
  body.vectors.out:line("const uint64_t mask = ~(uint64_t)0 >> (64 - %s);",
    count:find(" ") and "(" .. count .. ")" or count)
  reduce.fold(body, body:compute(group), 0, { infix = "<", limit = count })
  memory.store(body, { group })
end

---Any length from `count` to twice `count` groups, as that many from each end. All are computed
---before any is stored, so the overlap is right in place too.
---@param setting Setting
---@param lanes integer
---@param count integer
local function write_from_both_ends(setting, lanes, count)
  local body = Body.new(setting, lanes)
  local heads = compute(body, adjacent_groups("i", 0, count, lanes, "_head"))
  local tails = compute(body, adjacent_groups("end", -count * lanes, count, lanes, "_tail"))
  memory.store(body, heads)
  memory.store(body, tails)
end

---Fewer elements than one group holds, with no mask.
---@param setting Setting
function loops.write_short(setting)
  local out, kernel, lanes = setting.out, setting.kernel, setting.config.width
  if #kernel.reductions > 0 or #kernel.nodes > MOST_NODES_FOR_HALVING then
    return write_one_by_one(setting, "end")
  end
  local branch = out.open
  for halvings = 1, math.floor(math.log(lanes, 2) + 0.5) - 1 do
    branch(out, "%sif (end - i >= %d)", halvings > 1 and "else " or "", lanes >> halvings)
    write_from_both_ends(setting, lanes >> halvings, 1)
    branch = out.reopen
  end
  branch(out, "%sif (i < end)", lanes > 2 and "else " or "")
  write_turn(Body.new(setting, 1), adjacent_groups("i", 0, 1, 1))
  out:close()
end

---Whether `loops.write` leaves the lengths of `loops.write_short` to its caller. A ladder keeps
---them, as it is for calls so short that a jump counts.
---@param config CpuConfig
---@return boolean
function loops.leaves_short(config)
  return config.width > 1 and config.tail == "overlap" and (config.ladder or 0) == 0
end

---Opens an `if` for each class of lengths that needs no loop, and a last `else` for the loops.
---@param setting Setting
---@return boolean whether it opened any
local function open_length_classes(setting)
  local out, config = setting.out, setting.config
  local lanes, ladder = config.width, config.ladder or 0
  local least = (config.tail == "turn" and config.unroll or ladder // 2) * lanes
  if least == 0 then
    return false
  elseif config.tail == "turn" then
    out:open("if (__builtin_expect(end - i < %d, 0))", least)
  else
    -- The longest class is what a ladder is chosen for, so it alone is reached with no jump.
    out:open("if (__builtin_expect(end - i - %d <= %d, 1))", least, least)
    write_from_both_ends(setting, lanes, ladder // 2)
    out:reopen("else if (end - i < %d)", least)
  end
  if config.tail ~= "masked" then
    out:open("if (end - i < %d)", lanes)
    loops.write_short(setting)
  else
    out:open("if (end - i <= %d)", lanes)
    out:open("if (i < end)")
    write_masked(Body.new(setting, lanes), "end - i")
    out:close()
  end
  local count = 1
  while count * lanes < least do
    out:reopen("else if (end - i <= %d)", 2 * count * lanes)
    write_from_both_ends(setting, lanes, count)
    count = 2 * count
  end
  out:close()
  out:reopen("else")
  return true
end

---How many elements come before the leading buffer's first aligned one.
---@param setting Setting
---@param is_never_zero boolean a whole group, if it is aligned already
---@return string
local function head_length(setting, is_never_zero)
  local kernel, lanes = setting.kernel, setting.config.width
  local leader = assert(memory.leader(kernel, setting.config.peel --[[@as "load"|"store"]]))
  local bytes = element.bytes(memory.type_of(kernel, leader))
  local position = ("(uintptr_t)(%s)%s"):format(memory.address(leader, { base = "i", shift = 0 }),
    bytes > 1 and " / " .. bytes or "")
  return (is_never_zero and "%d - %s %% %d" or "(%d - %s) %% %d"):format(
    is_never_zero and lanes or 0, position, lanes)
end

---Turns laid end to end, each behind a test of its own. A test that falls through is nearly free,
---so a short call pays for a single jump, whatever its length.
---@param setting Setting
---@param body Body
local function write_laps(setting, body)
  local out, lanes, unroll = setting.out, setting.config.width, setting.config.unroll
  out:open("for (;; i += %d)", LAP_VECTORS * lanes)
  for shift = 0, LAP_VECTORS * lanes - 1, unroll * lanes do
    out:line("if (__builtin_expect(%s >= end - %d, 0)) break;", scalar.affine("i", 1, shift),
      unroll * lanes)
    out:open()
    write_turn(body, adjacent_groups("i", shift, unroll, lanes))
    out:close()
  end
  out:close()
end

---@param setting Setting
---@param body Body
---@param leaves_turn? boolean a whole turn from the end is done apart, so no group is left over
local function write_main_loop(setting, body, leaves_turn)
  local out, config = setting.out, setting.config
  local lanes, unroll, streams = config.width, config.unroll, config.streams
  local step, groups = lanes * unroll // streams, {}
  for stream = 0, streams - 1 do
    local base = stream == 0 and "i" or "i + " .. scalar.affine("share", stream, 0)
    for position = 0, unroll // streams - 1 do
      table.insert(groups, Body.group(base, position * lanes, "_" .. #groups))
    end
  end
  if streams > 1 then
    out:line("const size_t share = (end - i) / %d * %d;", step * streams, step)
    out:open("for (const size_t rest = i + share; i < rest; i += %d)", step)
  else
    -- Against a limit that does not move, compilers need no second counter.
    out:open("for (; (ptrdiff_t)i %s (ptrdiff_t)(end - %d); i += %d)",
      leaves_turn and "<" or "<=", step, step)
  end
  if config.prefetch > 0 then
    memory.prefetch(body, groups, config.prefetch)
  end
  write_turn(body, groups)
  out:close()
  if streams > 1 then
    out:line("i += %d * share;", streams - 1)
  end
  local count = leaves_turn and 0 or unroll // 2
  while count > 0 do
    out:open("if (i + %d <= end)", count * lanes)
    write_turn(body, adjacent_groups("i", 0, count, lanes))
    out:line("i += %d;", count * lanes)
    out:close()
    count = count // 2
  end
end

---Folds the lanes of an overlapping group that no other group has counted.
---@param body Body
---@param group Group
---@param is_head boolean
local function fold_edge(body, group, is_head)
  local test = is_head and { infix = "<", limit = "head" }
    or { infix = ">=", limit = ("%d - (end - i)"):format(body.vectors.lanes) }
  reduce.fold(body, body:compute(group), 0, test)
end

---The head and tail are whole groups that overlap the loops' work. They are computed first and
---stored last, so an output that is also read is never read after it is written.
---@param setting Setting
---@param body Body
local function write_with_overlapping_stores(setting, body)
  local out, config = setting.out, setting.config
  local lanes, is_peeled = config.width, config.peel ~= "none"
  -- A ladder is for short calls, where a branch costs more than a store that was not needed.
  local is_branchless = (config.ladder or 0) > 0 or config.tail == "turn"
  local tail_count = is_branchless and config.unroll or 1
  if is_peeled then
    out:line("const size_t begin = i, head = %s;", head_length(setting, is_branchless))
  end
  local heads = compute(body, adjacent_groups("begin", 0, is_peeled and 1 or 0, lanes, "_head"))
  local tails = adjacent_groups("end", -tail_count * lanes, tail_count, lanes, "_tail")
  compute(body, tails)
  if is_peeled then
    out:line("i += head;")
  end
  if config.tail == "turn" then
    write_laps(setting, body)
  else
    write_main_loop(setting, body, is_branchless)
  end
  if is_branchless then
    memory.store(body, tails)
    memory.store(body, heads)
    return
  end
  for _, edge in ipairs { tails[1], heads[1] } do
    out:open(edge == heads[1] and "if (head > 0)" or "if (i < end)")
    memory.store(body, { edge })
    fold_edge(body, edge, edge == heads[1])
    out:close()
  end
end

---The head and tail are done where they fall, if there are any.
---@param setting Setting
---@param body Body
local function write_with_exact_edges(setting, body)
  local out, config = setting.out, setting.config
  local function write_edge(is_head)
    if config.tail == "scalar" then
      return write_one_by_one(setting, is_head and "head" or "end")
    end
    out:open(is_head and "if (head > 0)" or "if (i < end)")
    if config.tail == "masked" then
      write_masked(body, is_head and "head" or "end - i")
    else
      local group = is_head and Body.group("i", 0, "_0") or Body.group("end", -config.width, "_0")
      fold_edge(body, group, is_head)
    end
    if is_head then
      out:line("i += head;")
    end
    out:close()
  end

  if config.peel ~= "none" then
    out:line("size_t head = %s;", head_length(setting, false))
    if config.tail == "scalar" then
      out:line("head = head < end - i ? i + head : end;")
    elseif config.tail == "masked" then
      out:line("head = head < end - i ? head : end - i;")
    end
    write_edge(true)
  end
  write_main_loop(setting, body)
  if config.width > 1 then
    write_edge(false)
  end
end

---Writes all that lies between the declarations of `i`, `end` and the totals, and their return.
---@param setting Setting
function loops.write(setting)
  local out, config = setting.out, setting.config
  if config.width == 1 then
    config = setmetatable({ peel = "none", tail = "scalar" }, { __index = config })
    setting.config = config
  end
  local has_classes = open_length_classes(setting)
  local body = Body.new(setting, config.width)
  reduce.start(body, config.accumulators or 1)
  if #setting.kernel.stores > 0 and (config.tail == "overlap" or has_classes) then
    write_with_overlapping_stores(setting, body)
  else
    write_with_exact_edges(setting, body)
  end
  reduce.finish(body)
  local move = setting.target.stores[config.store]
  if move and move.fence then
    out:line('__asm__ __volatile__("%s" : : : "memory");', move.fence)
  end
  if has_classes then
    out:close()
  end
end

return loops
