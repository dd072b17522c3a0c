-- A group's loads and stores: whole vectors, masked ones, a target's own moves, gathers, and lane
-- by lane. Stores are volatile, so compilers keep their order and width and make no memcpy of them.
local element = require "generator.element"
local scalar = require "generator.scalar"

local memory = {}

local LINE_BYTES = 64
local REGISTER_BYTES = 16

---Whether adjacent elements reach adjacent memory.
---@param access Access|Node
---@return boolean
function memory.is_contiguous(access)
  return access.stride == 1 and not access.index
end

---@param kernel Kernel
---@param access Store|Node
---@return ValueType
function memory.type_of(kernel, access)
  return access.type or kernel.nodes[access.value].type
end

---The loads that differ from element to element, and then the stores.
---@param kernel Kernel
---@return (Store|Node)[]
function memory.accesses(kernel)
  local accesses = {}
  for _, node in ipairs(kernel.nodes) do
    accesses[#accesses + 1] = node.op == "load" and not node.uniform and node or nil
  end
  return table.move(kernel.stores, 1, #kernel.stores, #accesses + 1, accesses)
end

---Whether an access fills a register, as the targets' own instructions need.
---@param kernel Kernel
---@param access Store|Node
---@param lanes integer
---@return boolean
function memory.fills_register(kernel, access, lanes)
  return memory.is_contiguous(access)
    and lanes * element.bytes(memory.type_of(kernel, access)) >= REGISTER_BYTES
end

---The contiguous load or store that peeling aligns: the first of the widest.
---@param kernel Kernel
---@param kind "load"|"store"
---@return (Store|Node)?
function memory.leader(kernel, kind)
  local leader, leader_bytes = nil, 0
  for _, access in ipairs(memory.accesses(kernel)) do
    local bytes = element.bytes(memory.type_of(kernel, access))
    if (access.op or "store") == kind and memory.is_contiguous(access) and bytes > leader_bytes then
      leader, leader_bytes = access, bytes
    end
  end
  return leader
end

---@param access Access|Node contiguous
---@param group {base: string, shift: integer}
---@return string
function memory.address(access, group)
  local base = group.base:find(" ") and "(" .. group.base .. ")" or group.base
  return scalar.affine(access.buffer .. " + " .. base, 1, group.shift + access.offset)
end

---The element that one lane of a group reaches.
---@param body Body
---@param group Group
---@param access Access|Node
---@param lane integer
---@return string
local function element_at(body, group, access, lane)
  local stride, index = access.stride, body.kernel.nodes[access.index]
  local base, offset = group.base, stride * (group.shift + lane) + access.offset
  if index then
    -- An index that is in memory is loaded from there, which is quicker than extracting it.
    base = index.op == "load" and element_at(body, group, index, lane)
      or body.vectors:lane(body:value(group, access.index), lane)
    base, offset = (stride ~= 1 or access.offset ~= 0) and "(size_t)" .. base or base, access.offset
  end
  return ("%s[%s]"):format(access.buffer,
    scalar.affine(base, stride --[[@as integer]], offset --[[@as integer]]))
end

---Whether a target's gather instruction, if it has one, can do a load.
---@param kernel Kernel
---@param node Node
---@param lanes integer
---@return boolean
function memory.can_gather(kernel, node, lanes)
  local index = kernel.nodes[node.index]
  if not index or node.uniform or node.stride ~= 1 then
    return false
  end
  local narrower = math.min(element.bytes(index.type), element.bytes(node.type))
  return index.type ~= "u32" and narrower >= 4 and narrower * lanes >= REGISTER_BYTES
end

---@param body Body
---@param group Group
---@param node Node
---@param name string
---@return Operand
local function gather(body, group, node, name)
  local vectors, indices = body.vectors, body:value(group, node.index)
  local way, register, bytes = vectors.target.gather, vectors.target.register,
    element.bytes(node.type)
  ---@cast way -nil
  local result = vectors:splat(name, node.type, "0")
  local mask, constraint = "hone_mask_" .. name, "Yk"
  if way.mask == "bits" then
    vectors.out:line("uint16_t %s = 0xffff;", mask)
  else
    local bits = element.integer(bytes, true)
    constraint = register --[[@as string]]
    vectors:splat(mask, bits, scalar.literal("-1", bits, scalar.C))
  end
  local text = way.text:format(element.bytes(indices.type) == 4 and "d" or "q",
    bytes == 4 and "s" or "d", bytes)
  vectors.out:line('__asm__ __volatile__("%s"', text)
  vectors.out:line('    : "+&%s"(%s), "+&%s"(%s) : "r"(%s), "%s"(%s) : "memory");', register, name,
    constraint, mask, scalar.affine(node.buffer, 1, node.offset), register, indices.text)
  return result
end

---@param body Body
---@param group Group
---@param node Node
---@param name string
---@return Operand
function memory.load(body, group, node, name)
  local vectors, target = body.vectors, body.vectors.target
  if group.is_masked then
    vectors.out:line("%s %s;", vectors:type(node.type), name)
    vectors.out:line('__asm__ __volatile__("%s" : "=v"(%s) : "r"(%s), "Yk"(mask) : "memory");',
      target.masked.load:format(8 * element.bytes(node.type)), name, memory.address(node, group))
    return { text = name, type = node.type }
  elseif memory.is_contiguous(node) and vectors.lanes > 1 then
    local text = ("*(const %s *)(%s)"):format(vectors:type(node.type), memory.address(node, group))
    local loaded = vectors:define(name, node.type, text)
    loaded.is_loaded = true
    return loaded
  elseif body.config.gather == "native" and memory.can_gather(body.kernel, node, vectors.lanes) then
    return gather(body, group, node, name)
  end
  return vectors:build(name, node.type, function(lane)
    return element_at(body, group, node, lane)
  end)
end

---@param body Body
---@param group Group
---@param store Store
local function store_plainly(body, group, store)
  local vectors, value = body.vectors, body:value(group, store.value)
  if group.is_masked then
    vectors.out:line('__asm__ __volatile__("%s" : : "r"(%s), "v"(%s), "Yk"(mask) : "memory");',
      vectors.target.masked.store:format(8 * element.bytes(value.type)),
      memory.address(store, group), value.text)
  elseif memory.is_contiguous(store) then
    vectors.out:line("*(volatile %s *)(%s) = %s;", vectors:type(value.type),
      memory.address(store, group), value.text)
  else
    for lane = 0, vectors.lanes - 1 do
      vectors.out:line("%s = %s;", element_at(body, group, store, lane), vectors:lane(value, lane))
    end
  end
end

---Whether an access can be made by a move in a loop over this many groups.
---@param body Body
---@param access Store|Node
---@param move Move?
---@param count integer
---@return boolean
local function can_move(body, access, move, count)
  return move ~= nil and count % move.vectors == 0
    and memory.fills_register(body.kernel, access, body.vectors.lanes)
    and (not move.aligned or access == memory.leader(body.kernel, access.op or "store"))
end

---Loads or stores adjacent vectors by a move.
---@param vectors Vectors
---@param move Move
---@param type ValueType
---@param address string
---@param names string[] the vectors
---@param is_load? any
function memory.move(vectors, move, type, address, names, is_load)
  local registers = {}
  for position, name in ipairs(names) do
    registers[position] =
      ('"%s%s"(%s)'):format(is_load and "=" or "", vectors.target.register, name)
  end
  local place = ('"%s%s"(*(%s%s *)(%s))'):format(is_load and "" or "=", move.memory,
    is_load and "const " or "", vectors:type(type, vectors.lanes * move.vectors), address)
  local list = table.concat(registers, ", ")
  vectors.out:line('__asm__ __volatile__("%s" : %s : %s);', move.text, is_load and list or place,
    is_load and place or list)
end

---@param body Body
---@param access Store|Node
---@param move Move
---@param group Group the first of those moved
---@param names string[] their vectors
local function write_move(body, access, move, group, names)
  memory.move(body.vectors, move, memory.type_of(body.kernel, access),
    memory.address(access, group), names, access.op)
end

---Does the loads of a loop's groups that a move can do; `compute` does the rest.
---@param body Body
---@param groups Group[] adjacent in pairs
---@param move Move?
function memory.preload(body, groups, move)
  local is_index = {}
  for _, access in ipairs(move and memory.accesses(body.kernel) or {}) do
    is_index[access.index or 0] = true
  end
  for id, node in ipairs(move and body.kernel.nodes or {}) do
    ---@cast move -nil
    if node.op == "load" and not is_index[id] and can_move(body, node, move, #groups) then
      for first = 1, #groups, move.vectors do
        local names = {}
        for position = 1, move.vectors do
          local group = groups[first + position - 1]
          names[position] = body:name_of(id, group.suffix)
          group.values[id] = { text = names[position], type = node.type }
        end
        body.vectors.out:line("%s %s;", body.vectors:type(node.type), table.concat(names, ", "))
        write_move(body, node, move, groups[first], names)
      end
    end
  end
end

---Does all the stores of computed groups.
---@param body Body
---@param groups Group[]
---@param move? Move for those that it can do; the groups are then aligned and adjacent in pairs
function memory.store(body, groups, move)
  for _, store in ipairs(body.kernel.stores) do
    if move and can_move(body, store, move, #groups) then
      for first = 1, #groups, move.vectors do
        local names = {}
        for position = 1, move.vectors do
          names[position] = body:value(groups[first + position - 1], store.value).text
        end
        write_move(body, store, move, groups[first], names)
      end
    else
      for _, group in ipairs(groups) do
        store_plainly(body, group, store)
      end
    end
  end
end

---Prefetches each line that the groups will reach `distance_bytes` from now. A prefetch past a
---buffer's end is harmless.
---@param body Body
---@param groups Group[]
---@param distance_bytes integer
function memory.prefetch(body, groups, distance_bytes)
  local is_done = {}
  for _, access in ipairs(memory.accesses(body.kernel)) do
    local is_bypassed = not access.op and body.config.store == "nt"
    if memory.is_contiguous(access) and not is_done[access.buffer] and not is_bypassed then
      is_done[access.buffer] = true
      local bytes = element.bytes(memory.type_of(body.kernel, access))
      for _, group in ipairs(groups) do
        if group.shift * bytes % LINE_BYTES == 0 then
          body.vectors.out:line("__builtin_prefetch((const void *)((uintptr_t)(%s) + %d), %d);",
            memory.address(access, group), distance_bytes, access.op and 0 or 1)
        end
      end
    end
  end
end

return memory
