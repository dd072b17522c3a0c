-- Finds where a spec and its source disagree in ways that compile and verify, so that the winner
-- would mean nothing. It judges only what is plainly written, and lets the rest pass.
local collections = require "generator.collections"
local element = require "generator.element"
local lexer = require "spec.external.lexer"
local mistake = require "generator.mistake"
local outline = require "spec.external.outline"

local audit = {}

local QUALIFIERS = collections.set "const volatile restrict __restrict __restrict__ signed unsigned"
-- By the words that are left without the qualifiers. A sign changes no element's place.
local TYPES = {
  float = "f32", double = "f64", short = "i16", int = "i32", [""] = "i32", long = "i64",
  ["long long"] = "i64", size_t = "i64", int16_t = "i16", uint16_t = "i16", int32_t = "i32",
  uint32_t = "i32", int64_t = "i64", uint64_t = "i64",
}
-- Narrower elements are often read several at a time.
local LEAST_JUDGED_BYTES = 4

---Refuses a source that defines a tuning parameter itself, whatever hone defines it as.
---@param source Source
---@param schedule ScheduleParameter[]
function audit.macros(source, schedule)
  local is_tuned, directives = {}, lexer.directives(source.text)
  for _, parameter in ipairs(schedule) do
    is_tuned[parameter.name] = true
  end
  -- For each open #if, whether what it holds may be skipped. An include guard's never is.
  local is_conditional = {}
  for position, directive in ipairs(directives) do
    local word, name = directive.word or "", (directive.rest or ""):match("^[%w_]*")
    if word:find("^if") then
      local is_guard = lexer.guard_macro(directive, directives[position + 1]) and not is_tuned[name]
      table.insert(is_conditional, is_conditional[#is_conditional] or not is_guard)
    elseif word:find("^el") then
      is_conditional[#is_conditional] = true
    elseif word == "endif" then
      is_conditional[#is_conditional] = nil
    elseif word == "undef" then
      is_tuned[name] = nil
    elseif word == "define" and is_tuned[name] and not is_conditional[#is_conditional] then
      mistake.at(name, "%s overrides the tuning parameter %s with `#define %s`; put that between "
        .. "`#ifndef %s` and `#endif`", source.name, name, directive.rest, name)
    end
  end
end

---Only a warning, as a header of the toolchain's might read the macro.
---@param source Source
---@param description ExternalSpec
function audit.idle_parameters(source, description)
  local launch_text = description.launch_text
  if not launch_text or source.mentions("##") then
    return
  end
  for _, parameter in ipairs(description.schedule) do
    local name = parameter.name
    if #parameter.values > 1 and not source.mentions(name) and not launch_text:find(name) then
      io.stderr:write("hone: warning: the tuning parameter ", name, " is nowhere in the source\n")
    end
  end
end

---@class PlainParameter
---@field text string
---@field type? ElementType absent unless it is spelled in C's own words
---@field is_pointer boolean

---@param words string[] the tokens of one parameter
---@param macros table<string, string[]>
---@return PlainParameter
local function parameter_of(words, macros)
  local type_words, stars, is_plain = {}, 0, #words > 1 and outline.is_word(words[#words])
  for position = 1, #words - 1 do
    local word = words[position]
    stars, is_plain = stars + (word == "*" and 1 or 0), is_plain and not macros[word]
    type_words[#type_words + 1] = word ~= "*" and not QUALIFIERS[word] and word or nil
  end
  local is_named = outline.may_name_function(words[#words])
  return {
    text = table.concat(words, " "):gsub("%* ", "*"),
    type = is_plain and is_named and stars <= 1 and TYPES[table.concat(type_words, " ")] or nil,
    is_pointer = stars > 0,
  }
end

---@param source Source
---@param name string
---@return PlainParameter[] none unless the source defines the function exactly once
local function parameters_of(source, name)
  local of, words, parameters = source.outline or outline.of(source.text), {}, {}
  source.outline = of
  local found = collections.filter(of.items, function(item)
    return item.has_body and item.name == name
  end)
  local head = #found == 1 and of.exact and found[1].head or {}
  for place = 1, #head - 2 do
    if of.tokens[head[place]].text == name and of.tokens[head[place + 1]].text == "(" then
      for position = head[place + 1] + 1, head[place + 2] do
        local token = of.tokens[position]
        if token.word or token.text == "(" or token.text == "<" then
          return {} -- its commas need not part parameters
        elseif token.text == "," or position == head[place + 2] then
          parameters[#parameters + 1], words = parameter_of(words, of.macros), {}
        else
          words[#words + 1] = token.text
        end
      end
    end
  end
  return parameters
end

---@param parameter PlainParameter
---@param argument Argument
---@param converts boolean scalars are converted to the parameter's type
---@return boolean
local function is_misread(parameter, argument, converts)
  local wanted, given = parameter.type --[[@as ElementType]], argument.type
  if parameter.is_pointer == (argument.role == "scalar") then
    return true
  elseif not parameter.is_pointer then
    local has_float = element.is_float(wanted) or element.is_float(given)
    return not converts and has_float and wanted ~= given
  end
  return element.bytes(given) >= LEAST_JUDGED_BYTES and wanted ~= given:gsub("u", "i")
end

---Refuses arguments that the function would read as something else.
---@param source Source
---@param entry string
---@param args Argument[] those that it is passed
---@param converts boolean it is called from C, and not launched
function audit.arguments(source, entry, args, converts)
  local parameters = parameters_of(source, entry:match("^[%w_]*"))
  for position, parameter in ipairs(parameters) do
    local argument = args[position]
    -- A lone word may be a macro for several parameters.
    if not parameter.text:find(" ") then
      return
    elseif not argument and parameter.type then
      mistake.at("args", "%s in %s takes `%s`, but the spec has no argument %d", entry, source.name,
        parameter.text, position)
    elseif parameter.type and is_misread(parameter, argument, converts) then
      mistake.at(argument.name, "argument %d, '%s', is %s %s, but %s in %s takes `%s`", position,
        argument.name, argument.role == "scalar" and "a scalar" or "an array of", argument.type,
        entry, source.name, parameter.text)
    end
  end
end

return audit
