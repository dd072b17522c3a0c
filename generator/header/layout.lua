-- A caller lays out its data once, so all of a function's variants must expect one layout: that
-- which was advised for its largest problem, or else won it.
local family = require "generator.family"
local text = require "generator.header.text"

---@param finalist Finalist
---@param outside Interface
---@return string
local function layout_of(finalist, outside)
  return family.layout_key(finalist.config, outside)
end

---@param outside Interface has `layouts`
---@param results StoredResult[] their other finalists are dropped
---@param warnings string[]
---@return Interface outside with the chosen layout's fields
---@return StoredResult[] results those with a finalist left
return function(outside, results, warnings)
  local largest, kept = results[1], {}
  for _, result in ipairs(results) do
    largest = result.bytes_read > largest.bytes_read and result or largest
  end
  local chosen = layout_of(largest.finalists[1], outside)
  for _, finalist in ipairs(largest.advice and largest.finalists or {}) do
    local own = layout_of(finalist, outside)
    chosen = own == family.layout_key(largest.advice, outside) and own or chosen
  end
  if largest.advice and family.layout_key(largest.advice, outside) ~= chosen then
    table.insert(warnings, ("%s on %s: the layout is %s, as the advised one has no variant to "
      .. "export"):format(largest.kernel, largest.machine, chosen))
  end
  for _, result in ipairs(results) do
    local finalists = {}
    for _, finalist in ipairs(result.finalists) do
      finalists[#finalists + 1] = layout_of(finalist, outside) == chosen and finalist or nil
    end
    if finalists[1] ~= result.finalists[1] then
      table.insert(warnings, ("%s on %s: %s is %s, as a function has one layout, here %s"):format(
        result.kernel, result.machine, text.pairs(result.problem),
        finalists[1] and "not served by its winner" or "left out", chosen))
    end
    result.finalists = finalists
    kept[#kept + 1] = finalists[1] and result or nil
  end
  return setmetatable(outside.layouts[chosen], { __index = outside }) --[[@as Interface]], kept
end
