-- The command line's name=a,b words, for problems and for --only.
local host = require "host"
local mistake = require "generator.mistake"
local sizes = require "spec.sizes"

local words = {}

---Groups words by the parameter that they name; one that is named twice gets both texts.
---@param list string[]
---@param parameters {name: string}[]
---@param what string such as "problem parameter"
---@param elsewhere? string where a name that resembles none of these may belong
---@return table<string, string[]>
function words.by_name(list, parameters, what, elsewhere)
  local names, known, texts = {}, {}, {}
  for position, parameter in ipairs(parameters) do
    names[position], known[parameter.name] = parameter.name, true
  end
  for _, word in ipairs(list) do
    local name, text = word:match("^([^=]*)=(.*)$")
    if not name then
      mistake.raise("%s is not of the form name=value", mistake.show(word))
    elseif not known[name] then
      local aside = elsewhere and not host.nearest(name, names) and " (" .. elsewhere .. ")" or ""
      mistake.raise("unknown %s %s; %s%s", what, mistake.show(name), mistake.advice(name, names),
        aside)
    end
    texts[name] = texts[name] or {}
    table.insert(texts[name], text)
  end
  return texts
end

---@param text string
---@return fun(): string? items those between commas, without the spaces round them
function words.items(text)
  local next_item = text:gmatch("[^,]*")
  return function()
    local item = next_item()
    return item and (item:match("^%s*(.*%S)") or "")
  end
end

---The choices that an item spells: one by its name or number, or the numbers in a range.
---@param item string
---@param choices Value[]
---@return Value[]
function words.choose(item, choices)
  local low, high = sizes.bounds(item)
  local number = not low and tonumber(item)
  local chosen = {}
  for _, choice in ipairs(choices) do
    local in_range = low and type(choice) == "number" and low <= choice and choice <= high
    if in_range or tostring(choice) == item or (number and choice == number) then
      chosen[#chosen + 1] = choice
    end
  end
  return chosen
end

return words
