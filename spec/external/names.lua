-- The file-scope names of a source, as far as sharing a unit needs them (spec/external/batch.lua).
-- Both functions give nil where a declaration could hide a name from them.
local collections = require "generator.collections"
local outline = require "spec.external.outline"
local sorted_keys = require "generator.sorted_keys"

local names = {}

local AFTER_DECLARATOR = collections.set "; , = [ {"
local ATTRIBUTES = collections.set [[
  __attribute__ __launch_bounds__ __align__ __cluster_dims__ __maxnreg__
]]
local SPECIFIERS = collections.set "static const volatile struct union"
local TAGS = collections.set "struct union enum"

---@param of Outline
---@param word string
---@return boolean plain it is no macro, or one that gives only specifiers, types and numbers
local function is_plain(of, word)
  local _, bodies = outline.expansion(of.macros, word)
  for _, body in ipairs(bodies) do
    if body:find("^%(") or body:gsub("__[%w_]+%s*%b()", ""):find("[^%w_%s*]") then
      return false
    end
  end
  return true
end

---The texts of an item's head, less its attributes and what its initialisers hold.
---@param of Outline
---@param item Item
---@return string[]? texts nil if a macro may declare something there
local function declaration_of(of, item)
  local texts, initialising, index = {}, false, 1
  while item.head[index] do
    local text = of.tokens[item.head[index]].text
    initialising = initialising and text ~= "," and text ~= ";"
    if ATTRIBUTES[text] then
      index = index + 2 -- its brackets
    elseif not initialising then
      texts[#texts + 1] = text
      initialising = text == "=" and not item.has_body and not item.has.template
    end
    index = index + 1
  end
  for position, text in ipairs(texts) do
    local is_declared = texts[position + 1] == "(" or AFTER_DECLARATOR[texts[position + 1]]
    if of.macros[text] and (is_declared or not is_plain(of, text)) then
      return nil
    end
  end
  return texts
end

---The functions that a C++ source declares, but for its kernel. Adds replacements that give them
---C++ linkage, as with C's they would be the same function in every namespace.
---@param of Outline
---@param entry string
---@param replacements table<integer, string>
---@return string[]?
function names.to_merge(of, entry, replacements)
  local found, kernel = {}, entry:match("^[%w_:]*"):match("[%w_]*$")
  for position, token in ipairs(of.tokens) do
    local before = of.tokens[position - 1] and of.tokens[position - 1].text
    local after = of.tokens[position + 1] and of.tokens[position + 1].text
    if token.text == '"C"' and before == "extern" then
      replacements[position] = '"C++"'
    elseif token.text == "namespace" and before ~= "using" and after ~= "{" then
      -- Its own namespaces could extend the toolchain's; an alias cannot.
      local is_alias = of.tokens[position + 2] and of.tokens[position + 2].text == "="
      if not is_alias then
        return nil
      end
    end
  end
  for _, item in ipairs(of.items) do
    local texts = declaration_of(of, item)
    if not texts or (item.has.using and not item.has["="] and not item.has.namespace) then
      return nil
    end
    for position, text in ipairs(texts) do
      local before, is_called = texts[position - 1], texts[position + 1] == "("
      if is_called and text:find("^__") then
        return nil
      elseif is_called and before ~= ":" and before ~= "~" and not item.has.operator then
        found[text] = outline.may_name_function(text) or nil
      end
    end
  end
  found[kernel] = nil
  return sorted_keys(found)
end

---@param of Outline
---@param item Item
---@param found table<string, boolean>
local function add_enumerators(of, item, found)
  for position = item.first + 1, item.last do
    local before, text = of.tokens[position - 1].text, of.tokens[position].text
    if (before == "{" or before == ",") and outline.is_word(text) and not of.macros[text] then
      found[text] = true
    end
  end
end

---@param of Outline
---@param item Item
---@param found table<string, boolean>
---@return boolean known false if it has a form that is not understood
---@return boolean has_storage it defines a function or a variable
local function add_declared(of, item, found)
  local texts = declaration_of(of, item)
  if not texts or item.has.extern then
    return false, false
  elseif item.has_body then
    found[item.name] = true
    return true, true
  elseif texts[1] == "_Static_assert" then
    return true, false
  elseif item.name then
    -- Only a plain prototype may have brackets: in `type (name);` they hide a variable.
    local _, brackets = table.concat(texts):gsub("[(,=]", "")
    local has_result = #texts > 4 and not SPECIFIERS[texts[#texts - 4]]
    return brackets == 1 and texts[#texts - 1] == ")" and has_result, false
  end
  local has_variable = false
  for position, text in ipairs(texts) do
    if text == "(" then
      return false, false
    elseif outline.is_word(text) and AFTER_DECLARATOR[texts[position + 1]] and not TAGS[text] then
      found[text], has_variable = true, has_variable or not TAGS[texts[position - 1]]
    end
  end
  if item.has.enum and item.has["{"] and not item.has["="] then
    add_enumerators(of, item, found)
  end
  return true, has_variable and not item.has.typedef
end

---The names that a C source defines. Adds replacements that make them static, which also spares
---compiling a reference that stands beside the kernel.
---@param of Outline
---@param entry string
---@param replacements table<integer, string>
---@return string[]?
function names.to_rename(of, entry, replacements)
  local found, has_storage = {}, {}
  for _, item in ipairs(of.items) do
    local known
    known, has_storage[item] = add_declared(of, item, found)
    if not known then
      return nil
    end
  end
  for _, item in ipairs(of.items) do
    if (has_storage[item] or found[item.name]) and not outline.says(of, item, { "static" }) then
      replacements[item.first] = "static __attribute__((unused)) " .. of.tokens[item.first].text
    end
  end
  -- Renaming is done by macros, which a condition, or a macro's # and ##, could notice.
  for _, token in ipairs(of.tokens) do
    local is_test = token.word and (token.word:find("if") or token.word == "undef")
    if token.word == "define" and token.rest:find("#") then
      return nil
    end
    for word in (is_test and token.rest or ""):gmatch("[%a_][%w_]*") do
      if found[word] then
        return nil
      end
    end
  end
  return found[entry] and sorted_keys(found) or nil
end

return names
