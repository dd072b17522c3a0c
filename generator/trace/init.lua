-- Runs a kernel's body once, on symbolic values, and records what it loads, computes and stores.
-- It refuses any body whose elements could not be computed in any order, but for updates through an
-- index, which it marks.
local Graph = require "generator.trace.graph"
local element = require "generator.element"
local fault = require "generator.fault"
local mistake = require "generator.mistake"
local value = require "generator.trace.value"

local trace = {}

---A declaration with its type settled, under its C name.
---@class BoundArgument: KernelArgument
---@field declaration Declaration

---@class Trace
---@field graph Graph
---@field stores Store[]
---@field reductions Reduction[]
---@field roles table<string, string> by argument
---@field updated table<string, boolean> as Kernel.updated
---@field places table<string, Place> where each access was first made, by trace.key

---@param access Access|Node
---@return string
function trace.key(access)
  return ("%s %d %d"):format(access.buffer, access.stride, access.offset)
end

---Splits an integer node into stride * base + offset.
---@param nodes Node[]
---@param id integer
---@return integer? base, integer stride, integer offset
local function linear(nodes, id)
  local node = nodes[id]
  if node.op == "const" then
    return nil, 0, element.from_text(node.value) --[[@as integer]]
  elseif node.op == "add" or node.op == "sub" or node.op == "mul" then
    local left, left_stride, left_offset = linear(nodes, node.operands[1])
    local right, right_stride, right_offset = linear(nodes, node.operands[2])
    local sign = node.op == "sub" and -1 or 1
    local stride, offset = left_stride + sign * right_stride, left_offset + sign * right_offset
    if node.op == "mul" then
      stride = left_stride * right_offset + right_stride * left_offset
      offset = left_offset * right_offset
    end
    if stride >= 0 and (not (left and right) or left == right and node.op ~= "mul") then
      return stride > 0 and (left or right) or nil, stride, offset
    end
  end
  return id, 1, 0
end

---@param state Trace
---@param argument BoundArgument
---@param subscript any
---@return Access
local function access_of(state, argument, subscript)
  local is_whole = value.is_symbol(subscript) and element.is_integer(value.type_of(subscript))
  if not (is_whole or math.type(subscript) and math.tointeger(subscript)) then
    fault.raise("v.%s needs an integer index, not %s", argument.declaration.name,
      tostring(subscript))
  end
  local nodes = state.graph.nodes
  local type = is_whole and value.type_of(subscript) or "i64"
  local base, stride, offset = linear(nodes, value.as_type(state.graph, subscript, type))
  local index = base and nodes[base].op ~= "index" and base or nil
  local access = { buffer = argument.name, stride = stride, offset = offset, index = index }
  state.places[trace.key(access)] = state.places[trace.key(access)] or fault.caller()
  return access
end

---@param state Trace
---@param store Store
local function check_store(state, store)
  local index, place = state.graph.nodes[store.index], state.places[trace.key(store)]
  if store.stride == 0 or index and index.uniform then
    fault.at(place, "every i would write the same element of %s; for a total, see hone.sum",
      store.buffer)
  elseif index and not state.updated[store.buffer]
    and (state.roles[index.buffer] ~= "input" or index.index or index.stride > 1) then
    fault.at(place,
      "a store's index must be a * i + b, or an input's element as in v.%s[v.index[i]]",
      store.buffer)
  end
end

---What `v.x` is for a buffer x.
---@param state Trace
---@param argument BoundArgument
---@return table
local function array_of(state, argument)
  local graph, name = state.graph, argument.declaration.name
  local written, seen = {}, {}

  -- Two accesses with one stride, less than a stride apart, never meet for different i.
  local function checked_access(subscript)
    local access = access_of(state, argument, subscript)
    for _, other in ipairs(argument.role ~= "input" and seen or {}) do
      local is_alike = other.stride == access.stride and other.index == access.index
      if not is_alike or math.abs(other.offset - access.offset) >= access.stride then
        fault.raise("%s is written, so each i must keep to its own elements of it; "
          .. "read neighbours from a separate input", name)
      end
    end
    table.insert(seen, access)
    return access
  end

  local array = {}
  function array.__index(_, subscript)
    local node = checked_access(subscript) --[[@as Node]]
    local store = written[node.offset]
    if not store and argument.role == "output" then
      fault.raise("%s is read before it is written; declare it with hone.inout", name)
    end
    if not store and node.index and argument.role == "inout" then
      state.updated[argument.name] = true
    end
    node.op, node.type = "load", argument.type
    local id = store and store.value or graph:add(node)
    return value.wrap(graph, argument.type == "f16" and graph:convert(id, "f32") or id)
  end
  function array.__newindex(_, subscript, stored)
    if argument.role == "input" then
      fault.raise("%s is an input and cannot be written; declare it with hone.inout", name)
    end
    local access = checked_access(subscript)
    if not written[access.offset] then
      written[access.offset] = access
      table.insert(state.stores, access)
    end
    written[access.offset].value = value.as_type(graph, stored, argument.type)
  end
  function array.__len()
    fault.raise("v.%s has no length; the size is v.n", name)
  end
  for _, method in ipairs { "__add", "__sub", "__mul", "__div", "__unm", "__eq_number" } do
    array[method] = function()
      fault.raise("v.%s is a whole array; take one element, as in v.%s[i]", name, name)
    end
  end
  return setmetatable({ buffer = name }, array)
end

---The body's first argument.
---@param state Trace
---@param args BoundArgument[]
---@param size string
---@param constants Problem
---@return table
local function variables_of(state, args, size, constants)
  local graph = state.graph
  ---@type table<string, any>
  local readable = { [size] = value.wrap(graph, graph:add { op = "size", type = "i64" }) }
  local declared, contributed = {}, {}
  for name, constant in pairs(constants) do
    readable[name] = constant
  end
  for _, argument in ipairs(args) do
    local name = argument.declaration.name
    declared[name] = argument
    if argument.role == "scalar" then
      local node = { op = "scalar", type = argument.type, name = argument.name }
      readable[name] = value.wrap(graph, graph:add(node))
    elseif argument.role ~= "reduction" then
      readable[name] = array_of(state, argument)
    end
  end

  local function refuse_unknown(name)
    local known = {}
    for _, argument in ipairs(args) do
      table.insert(known, argument.declaration.name)
    end
    fault.raise("the kernel has no argument '%s'; %s", name, mistake.advice(name, known))
  end

  local variables = {}
  function variables.__index(_, name)
    if readable[name] == nil and declared[name] then
      fault.raise("%s cannot be read; assign what element i contributes: v.%s = ...", name, name)
    elseif readable[name] == nil then
      refuse_unknown(name)
    end
    return readable[name]
  end
  function variables.__newindex(_, name, contribution)
    local argument = declared[name]
    if readable[name] ~= nil then
      fault.raise("v.%s cannot be assigned; only an output's element or a reduction can", name)
    elseif not argument then
      refuse_unknown(name)
    elseif contributed[name] then
      fault.raise("v.%s is assigned twice; combine the contributions first", name)
    end
    contributed[name] = true
    table.insert(state.reductions, {
      name = argument.name,
      combine = argument.declaration.combine,
      type = argument.type,
      value = value.as_type(graph, contribution, argument.type),
    })
  end
  return setmetatable({}, variables)
end

---@param body fun(v: table, i: Symbol)
---@param args BoundArgument[]
---@param size string the size's name
---@param constants Problem what else the body may read from `v`
---@return Trace
function trace.run(body, args, size, constants)
  local graph = Graph.new()
  local state = {
    graph = graph, stores = {}, reductions = {}, places = {}, roles = {}, updated = {},
  }
  for _, argument in ipairs(args) do
    state.roles[argument.name] = argument.role
  end
  local index = value.wrap(graph, graph:add { op = "index", type = "i64" })
  body(variables_of(state, args, size, constants), index)

  -- To Lua a comparison is a table, so `if` would quietly take it as true.
  for id = 1, #graph.nodes do
    if graph.untested[id] then
      fault.at(graph.untested[id], "this comparison is never used: Lua's `if` and `and` cannot "
        .. "test data; use hone.select(condition, a, b)")
    end
  end

  local is_written = {}
  for _, store in ipairs(state.stores) do
    check_store(state, store)
    is_written[store.buffer] = true
  end
  for _, reduction in ipairs(state.reductions) do
    is_written[reduction.name] = true
  end
  for _, argument in ipairs(args) do
    if argument.role ~= "input" and argument.role ~= "scalar" and not is_written[argument.name] then
      fault.at(argument.declaration, "the body never writes %s", argument.declaration.name)
    end
  end
  return state
end

return trace
