-- Renders a kernel's nodes for one element, in C or a language like it. The text has no undefined
-- behaviour where the nodes have none: integer arithmetic goes through unsigned types.
local element = require "generator.element"

local scalar = {}

---C for gcc and clang. f16 needs the helpers in generator/cpu/half.lua.
---@type Dialect
scalar.C = {
  types = {
    bool = "int", f16 = "uint16_t", f32 = "float", f64 = "double",
    u8 = "uint8_t", u16 = "uint16_t", u32 = "uint32_t", u64 = "uint64_t",
    i8 = "int8_t", i16 = "int16_t", i32 = "int32_t", i64 = "int64_t",
  },
  sqrt = { f32 = "__builtin_sqrtf(%s)", f64 = "__builtin_sqrt(%s)" },
  abs = { f32 = "__builtin_fabsf(%s)", f64 = "__builtin_fabs(%s)" },
  fma = { f32 = "__builtin_fmaf(%s, %s, %s)", f64 = "__builtin_fma(%s, %s, %s)" },
  mad = { f32 = "(%s * %s + %s)", f64 = "(%s * %s + %s)" },
  infinity = { f32 = "__builtin_inff()", f64 = "__builtin_inf()" },
  from_half = "hone_from_half(%s)",
  to_half = "hone_to_half(%s)",
}

scalar.INFIX = {
  add = "+", sub = "-", mul = "*", div = "/", shl = "<<", shr = ">>",
  ["and"] = "&", ["or"] = "|", xor = "^", lt = "<", le = "<=", eq = "==", ne = "!=",
}

local WRAPPING = { add = true, sub = true, mul = true, shl = true }

---Drops the parentheses around a whole expression.
---@param text string
---@return string
function scalar.bare(text)
  return text:find("^%b()$") and text:sub(2, -2) or text
end

---@param value string as in Node.value
---@param type ValueType
---@param dialect Dialect
---@return string
function scalar.literal(value, type, dialect)
  local text
  if value:find("inf") then
    text = value:sub(1, -4) .. dialect.infinity[type]
  elseif element.is_float(type) then
    text = type == "f32" and value .. "f" or value
  elseif type == "i32" and value ~= "-2147483648" or type == "bool" then
    text = value
  else
    local number = math.tointeger(tonumber(value))
    local is_short = number > -(1 << 31) and number < 1 << 31
    return ("(%s)%s"):format(dialect.types[type], is_short and value or ("0x%xu"):format(number))
  end
  return text:find("^-") and "(" .. text .. ")" or text
end

---@param reduction Reduction
---@param dialect Dialect
---@return string
function scalar.identity(reduction, dialect)
  local least, greatest = element.limits(reduction.type)
  local value = ({ sum = 0, min = greatest, max = least })[reduction.combine]
  return scalar.literal(element.to_text(value, reduction.type), reduction.type, dialect)
end

---@param op string
---@param type ValueType
---@param dialect Dialect
---@param a string
---@param b? string
---@return string?
local function integer_operation(op, type, dialect, a, b)
  local own = dialect.types[type]
  local wide = dialect.types[element.integer(math.max(4, element.bytes(type)))]
  local is_signed = element.is_signed(type)
  if WRAPPING[op] and own ~= wide then
    return ("(%s)((%s)%s %s (%s)%s)"):format(own, wide, a, scalar.INFIX[op], wide, b)
  elseif op == "neg" then
    return ("(%s)(0 - (%s)%s)"):format(own, wide, a)
  elseif op == "abs" then
    return ("(%s)(%s < 0 ? 0 - (%s)%s : (%s)%s)"):format(own, a, wide, a, wide, a)
  elseif op == "not" then
    return ("(%s)~%s"):format(own, a)
  elseif op == "quotient" then
    local borrow = is_signed and (" - (%s %% %s < 0)"):format(a, b) or ""
    return ("(%s)(%s / %s%s)"):format(own, a, b, borrow)
  elseif op == "remainder" then
    local carry = is_signed and (" + (%s %% %s < 0 ? %s : 0)"):format(a, b, b) or ""
    return ("(%s)(%s %% %s%s)"):format(own, a, b, carry)
  end
end

---One operation on rendered operands, fit to be an operand itself. It may repeat them.
---@param op string
---@param type ValueType the result's
---@param operands string[]
---@param dialect Dialect
---@param from? ValueType the operand's type, for `convert`
---@return string
function scalar.operation(op, type, operands, dialect, from)
  local a, b, c = table.unpack(operands)
  local special = element.is_integer(type) and integer_operation(op, type, dialect, a, b)
  if special then
    return special
  elseif scalar.INFIX[op] and not (dialect[op] and dialect[op][type]) then
    return ("(%s %s %s)"):format(a, scalar.INFIX[op], b)
  elseif op == "neg" or op == "not" then
    return ("(%s%s)"):format(op == "neg" and "-" or "!", a)
  elseif op == "min" or op == "max" then
    return ("(%s %s %s ? %s : %s)"):format(a, op == "min" and "<" or ">", b, a, b)
  elseif op == "select" then
    return ("(%s ? %s : %s)"):format(a, b, c)
  elseif op ~= "convert" then
    return dialect[op][type]:format(a, b, c)
  elseif from == "f16" or type == "f16" then
    return (from == "f16" and dialect.from_half or dialect.to_half):format(scalar.bare(a))
  end
  return ("(%s)%s"):format(dialect.types[type], a)
end

---`total` with `value` folded in. It may repeat both.
---@param reduction Reduction
---@param total string
---@param value string
---@param dialect Dialect
---@return string
function scalar.combine(reduction, total, value, dialect)
  local op = reduction.combine == "sum" and "add" or reduction.combine
  return scalar.bare(scalar.operation(op, reduction.type, { value, total }, dialect))
end

---`stride * base + offset`, without the parts that do nothing.
---@param base string
---@param stride integer
---@param offset integer
---@return string
function scalar.affine(base, stride, offset)
  if stride == 0 then
    return tostring(offset)
  elseif stride ~= 1 then
    base = ("%d * %s"):format(stride, base:find("[^%w_]") and "(" .. base .. ")" or base)
  end
  if offset == 0 then
    return base
  end
  return ("%s %s %d"):format(base, offset < 0 and "-" or "+", math.abs(offset))
end

---One past the last `i`.
---@param kernel Kernel
---@return string
function scalar.end_of(kernel)
  if kernel.first + kernel.margin == 0 then
    return kernel.size
  end
  return ("%s > %d ? %s : %d"):format(kernel.size, kernel.first + kernel.margin,
    scalar.affine(kernel.size, 1, -kernel.margin), kernel.first)
end

---The subscript of a load or store.
---@param access Access|Node
---@param index string the element's i
---@param values string[] from scalar.evaluate
---@return string
function scalar.subscript(access, index, values)
  local base = access.index and values[access.index] or index
  if access.index and (access.stride ~= 1 or access.offset ~= 0) then
    base = "(size_t)" .. base
  end
  return scalar.affine(base, access.stride, access.offset)
end

---@class ElementOptions
---@field dialect Dialect
---@field index string an expression for this element's i
---@field load? fun(node: Node): string? where it is held, if not in its buffer

---Declares a constant for each node of one element, and gives the text of every node's value by
---its position. The caller then writes the stores and folds the reductions.
---@param out Writer
---@param kernel Kernel
---@param options ElementOptions
---@return string[]
function scalar.evaluate(out, kernel, options)
  local dialect, values = options.dialect, {}
  for id, node in ipairs(kernel.nodes) do
    local text
    if node.op == "const" then
      values[id] = scalar.literal(node.value, node.type, dialect)
    elseif node.op == "scalar" then
      values[id] = node.name
    elseif node.op == "index" or node.op == "size" then
      local source = node.op == "index" and options.index or kernel.size
      text = ("(%s)(%s)"):format(dialect.types.i64, source)
    elseif node.op == "load" then
      text = options.load and options.load(node)
        or ("%s[%s]"):format(node.buffer, scalar.subscript(node, options.index, values))
    else
      local operands = {}
      for position, operand in ipairs(node.operands) do
        operands[position] = values[operand]
      end
      local from = kernel.nodes[node.operands[1]].type
      text = scalar.operation(node.op, node.type, operands, dialect, from)
    end
    if text then
      values[id] = "t" .. id
      out:line("const %s %s = %s;", dialect.types[node.type], values[id], scalar.bare(text))
    end
  end
  return values
end

---Writes one whole element: its nodes, then plain stores. Gives the values, for the reductions.
---@param out Writer
---@param kernel Kernel
---@param options ElementOptions
---@return string[]
function scalar.element(out, kernel, options)
  local values = scalar.evaluate(out, kernel, options)
  for _, store in ipairs(kernel.stores) do
    local subscript = scalar.subscript(store, options.index, values)
    out:line("%s[%s] = %s;", store.buffer, subscript, values[store.value])
  end
  return values
end

return scalar
