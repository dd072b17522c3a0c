-- Writes Lua that means what a Python tree means. Nothing of the file's text gets into it but
-- checked names and quoted literals. Where the operands' kinds and sizes are known to make Lua's
-- operator agree with Python's it is used; otherwise spec/python/operations.lua is called.
local expression = require "spec.expression"
local mistake = require "generator.mistake"
local operations = require "spec.python.operations"
local sorted_keys = require "generator.sorted_keys"

local translate = {}

local DEEPEST_TREE = 60
local MOST_CODE_PER_CHARACTER = 48 -- a chained comparison repeats its middle, and chains can nest
local EXACT_IN_FLOAT = 2.0 ^ 53

---Lua code, and what is known of its values.
---@class Term
---@field code string
---@field kind "integer"|"number"|"boolean"|"string"|"any"
---@field bound? number integers: no magnitude is greater
---@field nonzero? boolean

---@class Context
---@field names table<string, Term>
---@field depth integer
---@field longest_code integer

---@type table<string, fun(tree: Tree, context: Context): Term>
local rules = {}

---The term for code that gives one of these values.
---@param code string
---@param values any[]
---@return Term
function translate.term_of(code, values)
  local term = { code = code, bound = 0.0, nonzero = true }
  for _, value in ipairs(values) do
    local kind = math.type(value) == "integer" and "integer" or type(value)
    term.kind = (kind ~= "table" and (term.kind or kind) == kind) and kind or "any"
    term.bound = kind == "integer" and math.max(term.bound, math.abs(value + 0.0)) or term.bound
    term.nonzero = term.nonzero and value ~= 0
  end
  return term
end

---@param context Context
---@param names table<string, Term>
---@return Context
local function inside(context, names)
  return { names = names, depth = context.depth + 1, longest_code = context.longest_code }
end

---@param tree Tree
---@param context Context
---@return Term
local function term_for(tree, context)
  if context.depth >= DEEPEST_TREE then
    mistake.raise("it has more than the limit of %d operations inside one another", DEEPEST_TREE)
  end
  local term = rules[tree.kind](tree, inside(context, context.names))
  if #term.code > context.longest_code then
    mistake.raise("it is too large")
  end
  return term
end

---@param term Term
---@return string code for its truth
local function truth(term)
  return term.kind == "boolean" and term.code or "_python.truth(" .. term.code .. ")"
end

---@param tree Tree
---@param context Context
---@return string
local function all_codes(tree, context)
  local codes, length = {}, 0
  for position, item in ipairs(tree) do
    codes[position] = term_for(item, context).code
    length = length + #codes[position]
    if length > context.longest_code then
      break
    end
  end
  return table.concat(codes, ", ")
end

---@param term Term
---@return boolean
local function is_number(term)
  return term.kind == "integer" or term.kind == "number"
end

---@param operator string
---@param left Term
---@param right Term
---@return Term
local function called(operator, left, right)
  local code = ("_python.binary[%q](%s, %s)"):format(operator, left.code, right.code)
  return { code = code, kind = "any" }
end

---@param operator string
---@param left Term
---@param right Term
---@return Term
local function arithmetic(operator, left, right)
  local code = ("(%s %s %s)"):format(left.code, operator, right.code)
  local whole = left.kind == "integer" and right.kind == "integer"
  local divides = operator == "/" or operator == "//" or operator == "%"
  if not is_number(left) or not is_number(right) or (divides and not right.nonzero) then
    return called(operator, left, right)
  elseif operator == "/" then
    return { code = code, kind = "number", nonzero = whole and left.nonzero }
  elseif not whole then
    local agrees = operator == "+" or operator == "-" or operator == "*" or operator == "%"
    return agrees and { code = code, kind = "number" } or called(operator, left, right)
  end
  local bounds = { ["*"] = left.bound * right.bound, ["//"] = left.bound, ["%"] = right.bound }
  bounds["+"], bounds["-"] = left.bound + right.bound, left.bound + right.bound
  if (bounds[operator] or math.huge) >= EXACT_IN_FLOAT then
    return called(operator, left, right)
  end
  local nonzero = operator == "*" and left.nonzero and right.nonzero
  return { code = code, kind = "integer", bound = bounds[operator], nonzero = nonzero }
end

function rules.value(tree)
  if tree.value == math.huge then
    mistake.raise("a number needs more than 64 bits")
  end
  local code = math.type(tree.value) == "float" and ("%.17e"):format(tree.value)
    or ("%q"):format(tree.value)
  return translate.term_of(code, { tree.value })
end

function rules.name(tree, context)
  return context.names[tree.name]
    or mistake.unknown("name", tree.name, sorted_keys(context.names)) --[[@as Term]]
end

function rules.list(tree, context)
  return { code = "({" .. all_codes(tree, context) .. "})", kind = "any" }
end

function rules.call(tree, context)
  local known = operations.functions[tree.name]
  if not known then
    local names = table.concat(sorted_keys(operations.functions), ", ")
    mistake.raise("the function '%s' is not supported; there are %s", tree.name, names)
  elseif #tree < known[2] or #tree > known[3] then
    mistake.raise("%s cannot take %d arguments", tree.name, #tree)
  end
  local code = ("_python.functions[%q][1](%s)"):format(tree.name, all_codes(tree, context))
  return { code = code, kind = "any" }
end

function rules.unary(tree, context)
  local sign = translate.term_of(tree.operator == "-" and "(-1)" or "1", { 1 })
  return arithmetic("*", sign, term_for(tree[1], context))
end

function rules.binary(tree, context)
  local operator = tree.operator --[[@as string]]
  return arithmetic(operator, term_for(tree[1], context), term_for(tree[2], context))
end

function rules.compare(tree, context)
  local tests, left = {}, term_for(tree[1], context)
  for position, operator in ipairs(tree.operators) do
    local right = term_for(tree[position + 1], context)
    local alike = (is_number(left) and is_number(right))
      or (left.kind == "string" and right.kind == "string")
    tests[position] = alike and not operator:find("in")
        and ("(%s %s %s)"):format(left.code, operator:gsub("!", "~"), right.code)
      or called(operator, left, right).code
    left = right
  end
  return { code = "(" .. table.concat(tests, " and ") .. ")", kind = "boolean" }
end

rules["not"] = function(tree, context)
  return { code = "(not " .. truth(term_for(tree[1], context)) .. ")", kind = "boolean" }
end

rules["and"] = function(tree, context)
  local plain, boxed, all_boolean = {}, {}, true
  for position, operand in ipairs(tree) do
    local term = term_for(operand, context)
    plain[position], all_boolean = term.code, all_boolean and term.kind == "boolean"
    boxed[position] = position == #tree and "{" .. term.code .. "}"
      or ("_python.box_if(%s, %s)"):format(term.code, tree.kind == "or")
  end
  if all_boolean then
    return { code = "(" .. table.concat(plain, " " .. tree.kind .. " ") .. ")", kind = "boolean" }
  end
  return { code = "(" .. table.concat(boxed, " or ") .. ")[1]", kind = "any" }
end

rules["or"] = rules["and"]

function rules.choice(tree, context)
  local condition = truth(term_for(tree[2], context))
  local chosen, other = term_for(tree[1], context).code, term_for(tree[3], context).code
  return { code = ("(%s and {%s} or {%s})[1]"):format(condition, chosen, other), kind = "any" }
end

function rules.comprehension(tree, context)
  local inner, opening, closing = context, "", ""
  for position = 2, #tree do
    local clause = tree[position]
    local operand = term_for(clause[1], inner)
    local names = setmetatable({}, { __index = inner.names })
    if clause.kind == "for" then
      local variable = "_item" .. inner.depth
      local start = "_python.loop(%s, function(%s, _made) "
      opening = opening .. start:format(operand.code, variable)
      closing = (" end, %s)"):format(position == 2 and "{}" or "_made") .. closing
      names[clause.name] = { code = variable, kind = "any" }
    else
      opening, closing = opening .. ("if %s then "):format(truth(operand)), " end" .. closing
    end
    inner = inside(inner, names)
  end
  local body = "_made[#_made + 1] = " .. term_for(tree[1], inner).code
  return { code = opening .. body .. closing, kind = "any" }
end

---@param source string Python
---@param names table<string, Term>
---@param as_condition? boolean give its truth, with a conjunction left as one
---@return Formula
function translate.formula(source, names, as_condition)
  local longest_code = MOST_CODE_PER_CHARACTER * #source
  local function code_for(tree, depth)
    local is_logic = tree.kind == "and" or tree.kind == "or"
    if not as_condition or not is_logic or depth == DEEPEST_TREE then
      local term = term_for(tree, { names = names, depth = depth, longest_code = longest_code })
      return as_condition and truth(term) or term.code
    end
    local codes = {}
    for position, operand in ipairs(tree) do
      codes[position] = code_for(operand, depth + 1)
    end
    return "(" .. table.concat(codes, " " .. tree.kind .. " ") .. ")"
  end
  local tree, code = require("spec.python.parse").expression(source)
  local done = tree ~= nil
  if tree then
    done, code = pcall(code_for, tree, 0)
  end
  if not done then
    mistake.at(source, "in %s: %s", mistake.show(source), mistake.text(code))
  end
  return { code = code, text = source }
end

---A function that gives the expression's value in a scope from spec/expression.lua.
---@param source string Python
---@param names table<string, Term>
---@return Computed
function translate.computed(source, names)
  return expression.compile(translate.formula(source, names))
end

return translate
