-- A kernel's body for groups of adjacent elements, one vector's worth each. A group is computed,
-- stored and folded in separate steps, so a loop may order and overlap them as it likes.
local Vectors = require "generator.cpu.vectors"
local memory = require "generator.cpu.memory"
local reduce = require "generator.cpu.reduce"
local scalar = require "generator.scalar"

---@class Group
---@field base string its first element is i = base + shift
---@field shift integer
---@field suffix string sets its variables apart
---@field is_masked? boolean only the lanes in the variable `mask` may be touched
---@field values table<integer, Operand> by node

---A parameter that cannot apply to a kernel is absent.
---@class CpuConfig
---@field isa string
---@field width integer
---@field unroll integer
---@field accumulators? integer
---@field load? string
---@field store? string
---@field peel "store"|"load"|"none"
---@field tail "overlap"|"masked"|"turn"|"scalar"
---@field ladder? integer
---@field prefetch integer
---@field streams integer
---@field gather? "scalar"|"native"
---@field threads integer

---What the bodies in one function share.
---@class Setting
---@field out Writer
---@field kernel Kernel
---@field target Target
---@field config CpuConfig
---@field types TypeTable

---@class Body
---@field kernel Kernel
---@field config CpuConfig
---@field vectors Vectors
---@field private hoisted Vectors writes where the body was made, before any loop
---@field private uniform? Body computes what is the same for every i, as scalars
---@field private uniform_group Group
---@field private splats table<integer, Operand>
---@field accumulators? integer for each reduction, once generator/cpu/reduce.lua has started them
local Body = {}
Body.__index = Body

---@param base string
---@param shift integer
---@param suffix string
---@return Group
function Body.group(base, shift, suffix)
  return { base = base, shift = shift, suffix = suffix, values = {} }
end

---Code that does not depend on i goes where the writer now stands.
---@param setting Setting
---@param lanes integer
---@return Body
function Body.new(setting, lanes)
  local function body_on(out, count)
    local vectors = Vectors.new(out, setting.target, count, setting.types)
    local fields = { kernel = setting.kernel, config = setting.config, vectors = vectors }
    return setmetatable(fields, Body)
  end
  local body = body_on(setting.out, lanes)
  if lanes > 1 then
    local before = setting.out:fork()
    body.hoisted = Vectors.new(before, setting.target, lanes, setting.types)
    body.uniform, body.uniform_group = body_on(before, 1), Body.group("0", 0, "_x1")
    body.splats = {}
  end
  return body
end

---A variable's name: that of the argument, where only this node stands for it.
---@param id integer
---@param suffix string
---@return string
function Body:name_of(id, suffix)
  local node = self.kernel.nodes[id]
  local name = node.name or node.buffer
  for other_id, other in ipairs(node.buffer and self.kernel.nodes or {}) do
    if other.buffer == name and other_id ~= id then
      name = nil
      break
    end
  end
  return (name or ("t" .. id)) .. suffix
end

---@param id integer a uniform node
---@return Operand
function Body:splat(id)
  if not self.splats[id] then
    local single = self.uniform:value(self.uniform_group, id)
    local type, text = single.type, single.text
    if type == "bool" then
      type, text = "i8", ("(int8_t)-%s"):format(text)
    end
    self.splats[id] = self.hoisted:splat(self:name_of(id, "_x" .. self.vectors.lanes), type, text)
  end
  return self.splats[id]
end

---A node's value in a group, computed when first asked for.
---@param group Group
---@param id integer
---@return Operand
function Body:value(group, id)
  local node, vectors = self.kernel.nodes[id], self.vectors
  if node.uniform and self.uniform then
    return self:splat(id)
  elseif group.values[id] then
    return group.values[id]
  end
  local name = self:name_of(id, group.suffix)
  local result
  if node.op == "const" then
    result = { text = scalar.literal(node.value, node.type, scalar.C), type = node.type }
  elseif node.op == "scalar" then
    result = { text = node.name, type = node.type }
  elseif node.op == "size" then
    result = vectors:define(name, "i64", "(int64_t)" .. self.kernel.size)
  elseif node.op == "index" then
    local first = ("(int64_t)(%s)"):format(scalar.affine(group.base, 1, group.shift))
    local lanes = vectors.lanes > 1 and vectors:build("hone_" .. name, "i64", tostring)
    result = vectors:define(name, "i64", lanes and first .. " + " .. lanes.text or first)
  elseif node.op == "load" then
    result = memory.load(self, group, node, name)
  else
    local operands = {}
    for position, operand in ipairs(node.operands) do
      operands[position] = self:value(group, operand)
    end
    result = vectors:apply(name, node.op, node.type, operands)
  end
  group.values[id] = result
  return result
end

---Does all of a group's loads, and computes what it will store and contribute.
---@param group Group
---@return Group
function Body:compute(group)
  for _, store in ipairs(self.kernel.stores) do
    self:value(group, store.value)
  end
  for _, reduction in ipairs(self.kernel.reductions) do
    for _, id in ipairs(reduce.inputs(self, reduction)) do
      self:value(group, id)
    end
  end
  return group
end

return Body
