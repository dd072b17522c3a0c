-- Arithmetic on vectors of one lane count, in the vector extensions that gcc and clang share.
-- One lane gives plain scalars. What neither they nor the target can do is done lane by lane.
local element = require "generator.element"
local scalar = require "generator.scalar"

---A value in generated code. A comparison's `type` is that of its mask: a signed integer.
---@class Operand
---@field text string a variable or a literal
---@field type ValueType
---@field is_loaded? boolean it is a whole vector just as it lies in memory

---The vector types that a function uses, declared at its top as they are first needed.
---@class TypeTable
---@field out Writer
---@field declared table<string, boolean>

---@class Vectors
---@field out Writer
---@field target Target
---@field lanes integer
---@field types TypeTable
local Vectors = {}
Vectors.__index = Vectors

local COMPARISONS = { lt = true, le = true, eq = true, ne = true }
local WRAPPING = { add = true, sub = true, mul = true, shl = true }

---@param out Writer
---@param target Target
---@param lanes integer
---@param types TypeTable
---@return Vectors
function Vectors.new(out, target, lanes, types)
  return setmetatable({ out = out, target = target, lanes = lanes, types = types }, Vectors)
end

---The C type of a vector; it may lie at any address.
---@param type ValueType
---@param lanes? integer
---@return string
function Vectors:type(type, lanes)
  lanes = lanes or self.lanes
  if lanes == 1 then
    return scalar.C.types[type]
  end
  local name = type .. "x" .. lanes
  if not self.types.declared[name] then
    self.types.declared[name] = true
    self.types.out:line("typedef %s %s __attribute__((vector_size(%d), aligned(1), may_alias));",
      scalar.C.types[type], name, lanes * element.bytes(type))
  end
  return name
end

---@param name string
---@param type ValueType
---@param text string
---@param exists? boolean the variable is only assigned
---@return Operand
function Vectors:define(name, type, text, exists)
  local declaration = exists and "" or ("const %s "):format(self:type(type))
  self.out:line("%s%s = %s;", declaration, name, scalar.bare(text))
  return { text = name, type = type }
end

---@param operand Operand
---@param lane integer
---@return string
function Vectors:lane(operand, lane)
  return self.lanes == 1 and operand.text or ("%s[%d]"):format(operand.text, lane)
end

---A vector from the text of each lane.
---@param name string
---@param type ValueType
---@param lane_text fun(lane: integer): string
---@return Operand
function Vectors:build(name, type, lane_text)
  local texts = {}
  for lane = 0, self.lanes - 1 do
    texts[lane + 1] = scalar.bare(lane_text(lane))
  end
  local list = table.concat(texts, ", ")
  if self.lanes == 1 or #list <= 80 then
    return self:define(name, type, self.lanes == 1 and list or "{" .. list .. "}")
  end
  local per_line = math.max(1, 80 // (#texts[#texts] + 2))
  self.out:open("const %s %s =", self:type(type), name)
  for first = 1, #texts, per_line do
    self.out:line(table.concat(texts, ", ", first, math.min(#texts, first + per_line - 1)) .. ",")
  end
  self.out:close(";")
  return { text = name, type = type }
end

---A vector of lanes of two others, which are numbered through both from 0.
---@param name string
---@param first Operand
---@param second Operand
---@param sources integer[]
---@return Operand
function Vectors:shuffle(name, first, second, sources)
  local mask = self:type(element.integer(element.bytes(first.type), true))
  return self:define(name, first.type, ("HONE_SHUFFLE(%s, %s, %s, %s)"):format(first.text,
    second.text, mask, table.concat(sources, ", ")))
end

---A variable with one scalar in every lane.
---@param name string
---@param type ValueType
---@param text string of exactly that type
---@return Operand
function Vectors:splat(name, type, text)
  if self.lanes == 1 then
    self.out:line("%s %s = %s;", self:type(type), name, text)
  else
    -- Taking zero away keeps every value, even -0; adding it would not.
    self.out:line("%s %s = {0};", self:type(type), name)
    if text ~= "0" and text ~= "0.0f" and text ~= "0.0" then
      self.out:line("%s = %s - %s;", name, text, name)
    end
  end
  return { text = name, type = type }
end

---A mask as the mask for another type.
---@param mask Operand
---@param type ValueType
---@return string
function Vectors:mask_for(mask, type)
  local wanted = element.integer(element.bytes(type), true)
  if mask.type == wanted then
    return mask.text
  end
  return ("__builtin_convertvector(%s, %s)"):format(mask.text, self:type(wanted))
end

---@param mask string
---@param type ValueType
---@param chosen string
---@param otherwise string
---@return string
function Vectors:blend(mask, type, chosen, otherwise)
  local bits = self:type(element.integer(element.bytes(type), true))
  return ("(%s)((%s & (%s)%s) | (~%s & (%s)%s))"):format(self:type(type), mask, bits, chosen, mask,
    bits, otherwise)
end

---An operation in the vector extensions, if they have it.
---@param op string
---@param type ValueType the operands'
---@param operands Operand[]
---@return string?
function Vectors:expression(op, type, operands)
  local a, b = operands[1].text, operands[2] and operands[2].text
  local own, bytes, is_signed = self:type(type), element.bytes(type), element.is_signed(type)
  local function as_unsigned(text)
    return ("(%s)%s"):format(self:type(element.integer(bytes)), text)
  end
  local function compare(left, infix, right)
    return ("(%s)(%s %s %s)"):format(self:type(element.integer(bytes, true)), left, infix, right)
  end

  if COMPARISONS[op] then
    return compare(a, scalar.INFIX[op], b)
  elseif op == "mul" and bytes == 1 and self.lanes >= 16 and self.target.lacks_byte_products then
    -- Even and odd bytes are multiplied where they lie, as halves of 16-bit lanes.
    local pairs = self:type("u16", self.lanes // 2)
    local left, right = ("(%s)%s"):format(pairs, a), ("(%s)%s"):format(pairs, b)
    return ("(%s)((%s * %s & 0xff) | (%s & 0xff00) * (%s >> 8))"):format(own, left, right, left,
      right)
  elseif WRAPPING[op] and is_signed then
    return ("(%s)(%s %s %s)"):format(own, as_unsigned(a), scalar.INFIX[op], as_unsigned(b))
  elseif scalar.INFIX[op] then
    return ("%s %s %s"):format(a, scalar.INFIX[op], b)
  elseif op == "neg" then
    return is_signed and ("(%s)-%s"):format(own, as_unsigned(a)) or "-" .. a
  elseif op == "not" then
    return "~" .. a
  elseif op == "abs" and is_signed then
    return self:blend(compare(a, "<", "0"), type, "-" .. as_unsigned(a), a)
  elseif op == "abs" then
    local magnitude = ~(-1 << (8 * bytes - 1))
    return ("(%s)(%s & 0x%xu)"):format(own, as_unsigned(a), magnitude)
  elseif op == "min" or op == "max" then
    return self:blend(compare(a, op == "min" and "<" or ">", b), type, a, b)
  elseif op == "mad" then
    return ("%s * %s + %s"):format(a, b, operands[3].text)
  elseif op == "quotient" then
    return a .. " / " .. b .. (is_signed and " + " .. compare(a .. " % " .. b, "<", "0") or "")
  elseif op == "remainder" then
    local rest = a .. " % " .. b
    return is_signed and ("%s + (%s & %s)"):format(rest, compare(rest, "<", "0"), b) or rest
  end
end

---@param name string
---@param type ValueType
---@param instruction Instruction
---@param operands Operand[]
---@return Operand
function Vectors:assemble(name, type, instruction, operands)
  -- The fewer instructions a cache line takes, the more misses the processor keeps in flight.
  for _, form in ipairs(instruction.loading or {}) do
    if operands[form.operand].is_loaded then
      instruction = form
      break
    end
  end
  local register, inputs = self.target.register, {}
  for position, operand in ipairs(operands) do
    local is_tied = position == instruction.tied
    -- clang wants one type for the operands that share a register.
    local cast = is_tied and operand.type ~= type and ("(%s)"):format(self:type(type)) or ""
    inputs[position] = ('"%s"%s(%s)'):format(is_tied and "0" or register,
      position == instruction.operand and " HONE_OR_MEMORY" or "", cast .. operand.text)
  end
  if operands[#operands].text ~= name then
    self.out:line("%s %s;", self:type(type), name)
  end
  self.out:line('__asm__("%s" : "=%s"(%s) : %s);', instruction.text, register, name,
    table.concat(inputs, ", "))
  return { text = name, type = type }
end

---Defines the result of one of a Node's operations; or, if it is named as its last operand is,
---updates that variable.
---@param name string
---@param op string
---@param type ValueType the result's
---@param operands Operand[]
---@return Operand
function Vectors:apply(name, op, type, operands)
  local from = operands[1].type
  local kind = op == "convert" and "convert " .. from or op == "mad" and "fma" or op
  local instruction = self.target.instructions[("%s %s %d"):format(kind, type, self.lanes)]
  if instruction then
    return self:assemble(name, type, instruction, operands)
  end
  local function one_lane(lane)
    local texts = {}
    for position, operand in ipairs(operands) do
      texts[position] = self:lane(operand, lane)
    end
    return scalar.operation(op, type, texts, scalar.C, from)
  end

  local text
  if self.lanes == 1 then
    text = one_lane(0)
  elseif op == "select" then
    text = self:blend(self:mask_for(operands[1], type), type, operands[2].text, operands[3].text)
  elseif op == "convert" then
    text = from ~= "f16" and type ~= "f16"
      and ("__builtin_convertvector(%s, %s)"):format(operands[1].text, self:type(type))
  elseif type == "bool" then
    if not COMPARISONS[op] and operands[2] then
      operands = { operands[1], { text = self:mask_for(operands[2], from), type = from } }
    end
    type = element.integer(element.bytes(from), true)
    text = self:expression(op, from, operands)
  else
    text = self:expression(op, type, operands)
  end
  return text and self:define(name, type, text, operands[#operands].text == name)
    or self:build(name, type, one_lane)
end

---The same kind of vectors with another lane count.
---@param lanes integer
---@return Vectors
function Vectors:with_lanes(lanes)
  return Vectors.new(self.out, self.target, lanes, self.types)
end

---Adds neighbouring lanes of integers into fewer, wider lanes, which keeps their sum.
---@param name string a stem for the steps
---@param operand Operand
---@param bytes integer of a lane of the result
---@return Operand
function Vectors:pair_up(name, operand, bytes)
  local own_bytes, is_signed = element.bytes(operand.type), element.is_signed(operand.type)
  if own_bytes == bytes then
    return operand
  end
  local known = self.target.instructions[("pairs %s %d"):format(operand.type, self.lanes)]
  local direct = known and known.ratio * own_bytes <= bytes and known or nil
  local wide_bytes = (direct and direct.ratio or 2) * own_bytes
  local wider = self:with_lanes(self.lanes * own_bytes // wide_bytes)
  local type, step = element.integer(wide_bytes, is_signed), name .. "_" .. wide_bytes
  if direct then
    local operands = { operand }
    operands[2] = direct.other and self:splat(step .. "_0", operand.type, direct.other)
    return wider:pair_up(name, wider:assemble(step, type, direct, operands), bytes)
  end
  local own, bits = wider:type(type), 8 * own_bytes
  local text = ("((%s)((%s)%s << %d) >> %d) + ((%s)%s >> %d)"):format(own,
    wider:type(element.integer(wide_bytes)), operand.text, bits, bits, own, operand.text, bits)
  return wider:pair_up(name, wider:define(step, type, text), bytes)
end

return Vectors
