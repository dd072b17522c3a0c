-- The symbolic values that a body computes with: their types, operators and functions. Each
-- operation adds a node to the graph of its operands; misuse is raised at the user's line.
local element = require "generator.element"
local equality = require "generator.trace.equality"
local fault = require "generator.fault"
local mistake = require "generator.mistake"

local value = {}

---@class Symbol
---@field graph Graph
---@field id integer
---@field choice? {condition: integer, chosen: number, otherwise: number} of two Lua numbers
local Symbol = {}

-- Lua's own messages, such as those of math.sqrt, call it this.
Symbol.__name = "a value of the kernel, which needs hone.sqrt, hone.min and their kin"

---@param graph Graph
---@param id integer
---@return Symbol
function value.wrap(graph, id)
  return setmetatable({ graph = graph, id = id }, Symbol)
end

---@param thing any
---@return boolean
function value.is_symbol(thing)
  return getmetatable(thing) == Symbol
end

---@param symbol Symbol
---@return ValueType
function value.type_of(symbol)
  return symbol.graph.nodes[symbol.id].type
end

---@param operand any
local function check_operand(operand)
  local buffer = type(operand) == "table" and rawget(operand, "buffer")
  if buffer then
    fault.raise("v.%s is a whole array; take one element, as in v.%s[i]", buffer, buffer)
  elseif not value.is_symbol(operand) and (type(operand) ~= "number" or operand ~= operand) then
    fault.raise("expected a number or a value of the kernel, but got %s", tostring(operand))
  end
end

---Whether an integer type holds a Lua number. A negative one may stand for its two's complement.
---@param number number
---@param type ValueType
---@return boolean
function value.fits(number, type)
  local whole, bits = math.tointeger(number), 8 * element.bytes(type)
  return whole ~= nil and (bits == 64 or whole >= -1 << (bits - 1) and whole < 1 << bits)
end

---An integer as a type holds it.
---@param number number
---@param type ValueType
---@return integer
function value.wrapped(number, type)
  local least, greatest = element.limits(type)
  return ((number - least) & (greatest - least)) + least --[[@as integer]]
end

---Whether values of a type can be computed with, and reach a Lua number.
---@param type ValueType
---@param number number
---@return boolean
local function holds(type, number)
  if element.is_integer(type) then
    return value.fits(number, type) and value.wrapped(number, type) == number
  end
  return type == "f32" or type == "f64"
end

---@param graph Graph
---@param type ValueType
---@param condition integer
---@param chosen Symbol|number
---@param otherwise Symbol|number
---@return integer id
local function choose(graph, type, condition, chosen, otherwise)
  local operands =
    { condition, value.as_type(graph, chosen, type), value.as_type(graph, otherwise, type) }
  return graph:add { op = "select", type = type, operands = operands }
end

---The node for a symbol or Lua number, as a given type.
---@param graph Graph
---@param operand any
---@param type ValueType
---@return integer id
function value.as_type(graph, operand, type)
  check_operand(operand)
  if value.is_symbol(operand) then
    if operand.graph ~= graph then
      fault.raise("this value was kept from another run of the body")
    elseif value.type_of(operand) == "bool" and type ~= "bool" then
      fault.raise("a comparison is not a number; use hone.select(condition, 1, 0)")
    end
    -- Lua numbers that were chosen between are rounded once, to the type in which they are used.
    local choice = rawget(operand, "choice")
    if choice and holds(type, choice.chosen) and holds(type, choice.otherwise) then
      return choose(graph, type, choice.condition, choice.chosen, choice.otherwise)
    end
    return graph:convert(operand.id, type)
  elseif type == "f16" then
    return graph:convert(value.as_type(graph, operand, "f32"), "f16")
  elseif element.is_integer(type) then
    if not value.fits(operand, type) then
      fault.raise("%s does not fit %s; use hone.convert on the other operand", operand, type)
    end
    operand = value.wrapped(operand, type)
  end
  return graph:add { op = "const", type = type, value = element.to_text(operand, type) }
end

---Floats rank above integers, then wider above narrower, then unsigned above signed.
---@param type ValueType
---@return integer
local function rank(type)
  return (element.is_float(type) and 100 or 0) + 2 * element.bytes(type)
    + (element.facts[type].kind == "unsigned" and 1 or 0)
end

---The graph of some operands and the type in which they meet; Lua numbers have no say.
---@param operands table packed
---@return Graph?, ValueType?
local function common(operands)
  local graph, type
  for position = 1, operands.n do
    local operand = operands[position]
    check_operand(operand)
    if value.is_symbol(operand) and (not type or rank(value.type_of(operand)) > rank(type)) then
      graph, type = operand.graph, value.type_of(operand)
    end
  end
  return graph, type
end

local DOMAINS = {
  numbers = function(type) return type ~= "bool" end,
  floats = element.is_float,
  integers = element.is_integer,
  ["integers or comparisons"] = function(type) return not element.is_float(type) end,
}

---@class Operation
---@field op string
---@field spelling string for messages
---@field domain string a key of DOMAINS
---@field arity? integer default 2
---@field result? ValueType default the operands'
---@field is_ordering? boolean a Lua number cannot stand for its two's complement
---@field on_numbers? function what it gives when no operand is symbolic

---@param operation Operation
---@return fun(...: Symbol|number): any
local function operator(operation)
  local arity = operation.arity or 2
  return function(...)
    local operands = table.pack(...)
    if operands.n ~= arity then
      fault.raise("%s takes %d operands, not %d", operation.spelling, arity, operands.n)
    end
    local graph, type = common(operands)
    if not (graph and type) then
      return operation.on_numbers(...)
    elseif not DOMAINS[operation.domain](type) then
      fault.raise("%s takes %s, not %s; see hone.%s", operation.spelling, operation.domain,
        type == "bool" and "a comparison" or type, type == "bool" and "select" or "convert")
    end
    local ids = {}
    for position, operand in ipairs(operands) do
      if type == "bool" and not value.is_symbol(operand) then
        fault.raise("%s cannot join a comparison and a number", operation.spelling)
      elseif operation.is_ordering and not (value.is_symbol(operand) or holds(type, operand)) then
        fault.raise("%s does not fit %s; use hone.convert on the other operand", operand, type)
      end
      ids[position] = value.as_type(graph, operand, type)
    end
    local node = { op = operation.op, type = operation.result or type, operands = ids }
    return value.wrap(graph, graph:add(node))
  end
end

Symbol.__add = operator { op = "add", spelling = "+", domain = "numbers" }
Symbol.__sub = operator { op = "sub", spelling = "-", domain = "numbers" }
Symbol.__mul = operator { op = "mul", spelling = "*", domain = "numbers" }
Symbol.__div = operator { op = "div", spelling = "/", domain = "floats" }
Symbol.__band = operator { op = "and", spelling = "&", domain = "integers or comparisons" }
Symbol.__bxor = operator { op = "xor", spelling = "~", domain = "integers or comparisons" }

local either = operator { op = "or", spelling = "|", domain = "integers or comparisons" }

function Symbol.__bor(left, right)
  return (rawequal(right, equality.witness) and equality.observe or either)(left, right)
end

-- Lua passes a unary metamethod its operand twice.
for method, operation in pairs {
  __unm = { op = "neg", spelling = "-", domain = "numbers", arity = 1 },
  __bnot = { op = "not", spelling = "~", domain = "integers or comparisons", arity = 1 },
} do
  local apply = operator(operation)
  Symbol[method] = function(operand) return (apply(operand)) end
end

for method, operation in pairs {
  __idiv = { op = "quotient", spelling = "//", domain = "integers", is_ordering = true },
  __mod = { op = "remainder", spelling = "%", domain = "integers", is_ordering = true },
} do
  local apply = operator(operation)
  Symbol[method] = function(dividend, divisor)
    -- The size is positive wherever there is an element, but what all share is computed sooner.
    local is_by_size = value.is_symbol(divisor) and value.is_symbol(dividend)
      and divisor.graph.nodes[divisor.id].op == "size"
      and not dividend.graph.nodes[dividend.id].uniform
    if not is_by_size and (type(divisor) ~= "number" or divisor <= 0) then
      fault.raise("%s needs a positive Lua number on its right, or the size for a value that "
        .. "depends on i", operation.spelling)
    end
    return (apply(dividend, divisor))
  end
end

for method, operation in pairs {
  __shl = { op = "shl", spelling = "<<", domain = "integers" },
  __shr = { op = "shr", spelling = ">>", domain = "integers" },
} do
  local apply = operator(operation)
  Symbol[method] = function(shifted, count)
    local own = value.type_of(value.is_symbol(shifted) and shifted or count)
    local bits = 8 * element.bytes(own)
    if not element.is_integer(own) then
      return (apply(shifted, count))
    elseif value.is_symbol(count) then
      count = value.convert(count, own --[[@as ElementType]]) & (bits - 1)
    elseif type(count) == "number" and (count < 0 or count >= bits) then
      fault.raise("%s can be shifted by 0 to %d, not by %s", own, bits - 1, count)
    end
    return (apply(shifted, count))
  end
end

function Symbol.__pow(base, exponent)
  if type(exponent) == "number" and exponent < 0 then
    return 1 / base ^ -exponent
  elseif type(exponent) ~= "number" or exponent ~= 0.5 and not math.tointeger(exponent) then
    fault.raise("^ needs a whole Lua number or 0.5 on its right")
  elseif exponent == 0 then
    return value.wrap(base.graph, value.as_type(base.graph, 1, value.type_of(base)))
  elseif exponent <= 1 then
    return exponent == 1 and base or value.sqrt(base)
  end
  local half = base ^ (exponent // 2)
  return exponent % 2 == 0 and half * half or half * half * base
end

for method, name in pairs { __lt = "lt", __le = "le", __eq = "eq", __eq_number = "eq" } do
  Symbol[method] = function()
    fault.raise("Lua cannot compare values of the kernel; use hone.select(hone.%s(a, b), x, y)",
      name)
  end
end

function Symbol.__index()
  fault.raise("this is a single value, not an array")
end

Symbol.__newindex = Symbol.__index

function Symbol.__tostring(symbol)
  return "a value of type " .. value.type_of(symbol)
end

---@param op string
---@param on_numbers function
---@param is_swapped? boolean
---@return fun(a: Symbol|number, b: Symbol|number): Symbol
local function comparison(op, on_numbers, is_swapped)
  local apply = operator {
    op = op, spelling = "a comparison", domain = "numbers", result = "bool",
    is_ordering = op == "lt" or op == "le", on_numbers = on_numbers,
  }
  return is_swapped and function(a, b) return (apply(b, a)) end or apply
end

local function less(a, b) return a < b end
local function at_most(a, b) return a <= b end

value.lt, value.gt = comparison("lt", less), comparison("lt", less, true)
value.le, value.ge = comparison("le", at_most), comparison("le", at_most, true)
value.eq = comparison("eq", function(a, b) return a == b end)
value.ne = comparison("ne", function(a, b) return a ~= b end)
for _, op in ipairs { "min", "max" } do
  local apply = operator {
    op = op, spelling = "hone." .. op, domain = "numbers", is_ordering = true,
    on_numbers = math[op],
  }
  value[op] = function(result, second, ...)
    result = apply(result, second)
    return select("#", ...) > 0 and value[op](result, ...) or result
  end
end
value.sqrt = operator {
  op = "sqrt", spelling = "hone.sqrt", domain = "floats", arity = 1, on_numbers = math.sqrt,
}

local absolute = operator {
  op = "abs", spelling = "hone.abs", domain = "numbers", arity = 1, on_numbers = math.abs,
}

---@param x Symbol|number
---@return Symbol|number
function value.abs(x)
  local _, type = common(table.pack(x))
  return type and element.facts[type].kind == "unsigned" and x or absolute(x)
end

local fused = operator { op = "fma", spelling = "hone.fma", domain = "floats", arity = 3 }

---@param a Symbol|number
---@param b Symbol|number
---@param c Symbol|number
---@return Symbol|number
function value.fma(a, b, c)
  local _, type = common(table.pack(a, b, c))
  return type and element.is_float(type) and fused(a, b, c) or a * b + c
end

---The type of a choice between two Lua numbers: that which was compared, if it holds them.
---@param condition Symbol
---@param a number
---@param b number
---@return ValueType
local function type_for_numbers(condition, a, b)
  local nodes = condition.graph.nodes
  local compared = nodes[condition.id]
  while compared.type == "bool" and compared.operands do
    compared = nodes[compared.operands[1]]
  end
  local type = compared.type
  local is_whole = math.tointeger(a) and math.tointeger(b)
  if element.is_float(type) then
    local is_long = math.type(a) == "integer" and math.type(b) == "integer"
      and math.max(math.abs(a), math.abs(b)) * element.facts[type].epsilon > 2
    return is_long and "i64" or type
  elseif not is_whole then
    return "f64"
  end
  return holds(type, a) and holds(type, b) and type or "i64"
end

---@param condition Symbol|boolean
---@param chosen Symbol|number
---@param otherwise Symbol|number
---@return Symbol|number
function value.select(condition, chosen, otherwise)
  if type(condition) == "boolean" then
    return condition and chosen or otherwise
  elseif not value.is_symbol(condition) or value.type_of(condition) ~= "bool" then
    fault.raise("hone.select takes a comparison first, such as hone.lt(a, b)")
  end
  ---@cast condition Symbol
  local _, own = common(table.pack(chosen, otherwise))
  if own == "bool" then
    return condition & chosen | ~condition & otherwise
  end
  local graph = condition.graph
  local result_type =
    own or type_for_numbers(condition, chosen --[[@as number]], otherwise --[[@as number]])
  local result = value.wrap(graph, choose(graph, result_type, condition.id, chosen, otherwise))
  if not own and element.is_float(result_type) then
    rawset(result, "choice", { condition = condition.id, chosen = chosen, otherwise = otherwise })
  end
  return result
end

---@param x Symbol
---@param type ElementType
---@return Symbol
function value.convert(x, type)
  if type == "bool" or not element.facts[type] then
    fault.raise("unknown type '%s'; %s", type, mistake.advice(type, element.names))
  elseif not value.is_symbol(x) then
    check_operand(x)
    fault.raise("hone.convert takes a value of the kernel; a Lua number needs no type")
  end
  local id = value.as_type(x.graph, x, type)
  return value.wrap(x.graph, type == "f16" and x.graph:convert(id, "f32") or id)
end

return value
