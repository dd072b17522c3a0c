-- Parses the Python expressions of T1 files into trees. The grammar holds literals, lists,
-- comprehensions, arithmetic, comparisons, logic, subscripts and calls, and no more.
local lpeg = require "lpeg"
local mistake = require "generator.mistake"

local parse = {}

local DEEPEST_NESTING = 24

-- LPeg keeps a few entries for each rule that is open, and its default is too few for that depth.
lpeg.setmaxstack(2000)

---`kind` says what the list part holds:
---  value (`value`), name (`name`), list (items), call (`name`; arguments), and, or, not,
---  unary (`operator`; one), binary (`operator`; two), compare (`operators`; one more operand),
---  choice (then, condition, else), comprehension (element, clauses), for (`name`; the list),
---  if (condition)
---@class Tree
---@field kind string
---@field value? Value
---@field name? string
---@field operator? string
---@field operators? string[]
---@field [integer] Tree

local P, R, S, V, C, Cc, Ct = lpeg.P, lpeg.R, lpeg.S, lpeg.V, lpeg.C, lpeg.Cc, lpeg.Ct

local REFUSED = {
  { "^lambda%f[^%w_]", "lambda" },
  { "^import%f[^%w_]", "import" },
  { "^is%f[^%w_]", "the operator 'is'" },
  { "^None%f[^%w_]", "None" },
  { "^%.%s*[%a_]", "attribute access" },
  { "^:=", "assignment" },
  { "^=", "assignment or a keyword argument" },
  { "^:", "a slice" },
  { "^{", "a set or dictionary" },
  { "^<<", "a shift" },
  { "^>>", "a shift" },
  { "^[&|^~]", "a bitwise operator" },
  { "^[\"']", "a string with a prefix, an escape or no end" },
}

local furthest = 1

local space = lpeg.Cmt(S " \t\r\n" ^ 0, function(_, position)
  furthest = math.max(furthest, position)
  return true
end)
local letter, digits = R("az", "AZ") + "_", R "09" ^ 1 * ("_" * R "09" ^ 1) ^ 0
local word_end = -(letter + R "09")

---@param text string|table
---@return table
local function token(text)
  return P(text) * space
end

---@param text string
---@return table
local function keyword(text)
  return text * word_end * space
end

---@param kind string
---@param pattern table
---@return table
local function node(kind, pattern)
  return Ct(lpeg.Cg(Cc(kind), "kind") * pattern)
end

---Builds a pattern's tree as soon as it matches: LPeg can put off only a few levels of captures.
---@param pattern table
---@return table
local function at_once(pattern)
  return lpeg.Cmt(pattern, function(_, _, tree)
    return true, tree
  end)
end

---@param text string
---@return number value infinite for an integer past 64 bits
local function to_number(text)
  local value = tonumber((text:gsub("_", "")))
  return (text:find("[.eE]") or math.type(value) == "integer") and value or math.huge
end

---@param parts any[] an operand, then operators and operands in turn
---@return Tree
local function left_to_right(parts)
  local tree = parts[1]
  for position = 2, #parts, 2 do
    tree = { kind = "binary", operator = parts[position], tree, parts[position + 1] }
  end
  return tree
end

---@param parts any[] an operand, then operators and operands in turn
---@return Tree
local function chain(parts)
  local tree = { kind = "compare", operators = {}, parts[1] }
  for position = 2, #parts, 2 do
    tree.operators[#tree], tree[#tree + 1] = parts[position], parts[position + 1]
  end
  return #tree > 1 and tree or tree[1]
end

---@param tree Tree
---@return Tree
local function unless_alone(tree)
  return #tree > 1 and tree or tree[1]
end

---What follows the first item tells a comprehension from a list, and a tuple from brackets.
---@param parts table
---@return Tree
local function enclosed(parts)
  if #parts == 1 and parts.opener == "(" and not parts.comma then
    return parts[1]
  end
  parts.kind = parts[2] and parts[2].kind == "for" and "comprehension" or "list"
  return parts
end

---@param tree table a name, then its arguments if it is called
---@return Tree
local function name_or_call(tree)
  if tree[2] and tree[2].kind == "for" then
    return { kind = "call", name = tree.name, { kind = "comprehension", table.unpack(tree) } }
  end
  tree.kind = tree.called and "call" or "name"
  return tree
end

local reserved = P(false)
for word in ("and or not in is if else for lambda import True False None"):gmatch("%a+") do
  reserved = reserved + word * word_end
end
local name = lpeg.Cg(C(letter * (letter + R "09") ^ 0 - reserved), "name") * space
local exponent = S "eE" * S "+-" ^ -1 * digits
local float = (digits * "." * digits ^ -1 + "." * digits) * exponent ^ -1 + digits * exponent
local number = (float + digits - "0" * R "09" ^ 1 * -S ".eE") * word_end / to_number
local text = '"' * C((1 - S '"\\\n') ^ 0) * '"' + "'" * C((1 - S "'\\\n") ^ 0) * "'"
local constant = number * space + text * space
  + keyword "True" * Cc(true) + keyword "False" * Cc(false)
local comparison = token(C(P "==" + "!=" + "<=" + ">=" + (S "<>" - "<<" - ">>")))
  + keyword "in" * Cc "in"
  + keyword "not" * keyword "in" * Cc "not in"
local comma = token "," * lpeg.Cg(Cc(true), "comma")

-- No rule is tried twice at one position, so parsing takes linear time.
local grammar = space * P {
  "test",
  test = at_once(V "choice" / unless_alone),
  choice = node("choice", V "any" * (keyword "if" * V "any" * keyword "else" * V "test") ^ -1),
  any = node("or", V "all" * (keyword "or" * V "all") ^ 0) / unless_alone,
  all = node("and", V "negation" * (keyword "and" * V "negation") ^ 0) / unless_alone,
  negation = node("not", keyword "not" * V "negation")
    + Ct(V "sum" * (comparison * V "sum") ^ 0) / chain,
  sum = Ct(V "term" * (token(C(S "+-")) * V "term") ^ 0) / left_to_right,
  term = Ct(V "factor" * (token(C(P "//" + S "*/%" - "**")) * V "factor") ^ 0) / left_to_right,
  factor = node("unary", lpeg.Cg(S "+-", "operator") * space * V "factor")
    + Ct(V "subscripted" * (token(C "**") * V "factor") ^ -1) / left_to_right,
  subscripted = Ct(V "atom" * (token "[" * Cc "[]" * V "test" * token "]") ^ 0) / left_to_right,
  atom = node("value", lpeg.Cg(constant, "value"))
    + Ct(name * V "arguments" ^ -1) / name_or_call
    + Ct(lpeg.Cg("(", "opener") * space * V "items" * token ")") / enclosed
    + Ct(token "[" * V "items" * token "]") / enclosed,
  arguments = token "(" * lpeg.Cg(Cc(true), "called") * V "items" * token ")",
  items = (V "test" * (V "clauses" + (comma * V "test") ^ 0 * comma ^ -1)) ^ -1,
  clauses = V "loop" * (V "loop" + V "filter") ^ 0,
  loop = node("for", keyword "for" * name * keyword "in" * V "any"),
  filter = node("if", keyword "if" * V "any"),
} * -1

---@param source string
---@return string? fault
local function too_deep(source)
  local depth = 0
  for bracket in source:gmatch("[][()]") do
    depth = math.max(depth + ((bracket == "(" or bracket == "[") and 1 or -1), 0)
    if depth > DEEPEST_NESTING then
      return ("it nests deeper than the limit of %d brackets"):format(DEEPEST_NESTING)
    end
  end
  return nil
end

---@param source string
---@return string
local function describe_failure(source)
  local rest = mistake.start_of(source:sub(furthest), 21)
  for _, refused in ipairs(REFUSED) do
    if rest:find(refused[1]) then
      return ("%s is not supported (at '%s')"):format(refused[2], rest)
    end
  end
  return rest == "" and "it ends too soon" or ("it cannot be read from '%s'"):format(rest)
end

---@param source string
---@return Tree? tree
---@return string? reason
function parse.expression(source)
  local fault = too_deep(source)
  if fault then
    return nil, fault
  end
  furthest = 1
  local done, tree = pcall(grammar.match, grammar, source)
  if not done then
    return nil, "it is too long, or nests too deeply"
  end
  return tree, not tree and describe_failure(source) or nil
end

return parse
