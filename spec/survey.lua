-- What `hone survey` tunes. It knows no kernel but the one that measures the ceilings: each
-- built-in gets one problem, and as the budget allows, a size for each level of memory and then its
-- own sweep. The choice depends only on the device and the budget, so a repeat asks for the same.
local catalogue = require "spec.catalogue"
local collections = require "generator.collections"
local levels = require "generator.roofline.levels"
local mistake = require "generator.mistake"
local problems = require "spec.problems"
local sorted_keys = require "generator.sorted_keys"
local tour = require "spec.tour"

local survey = {}

local CEILINGS_KERNEL = "roofline"
-- The tour counts its weights in points of the intensity sweep, which are far lighter.
local TOUR_WEIGHT = 1 / 8
-- A kernel that is tuned at one problem has no neighbouring size to learn from.
local LONE_FACTOR = 3
-- A problem of weight 1 needs about this long for its search to get past the opening guesses.
local LEAST_S = 1
-- Verifying keeps copies of the buffers, and the machine may have other work.
local LARGEST_SHARE_OF_MEMORY = 1 / 8
-- Moving this many bytes in a call doubles the time that a problem is given.
local HEAVY_BYTES = { cpu = 1 << 27, gpu = 1 << 32 }

---One call of the tuner: a kernel's problems, which differ at most in their size.
---@class SurveyJob
---@field kernel string
---@field skipped? string why it is not tuned; then there is nothing else
---@field words? string[]
---@field chosen? string[] the problem parameters that do not simply take their defaults
---@field size_name? string the problem parameter in which they differ
---@field weight? number its share of the time, against that of the others
---@field stops? SurveyStop[] in the order of the problems
---@field parts? SurveyParts what the stops are chosen from

---@alias SurveyParts table<"first"|"levels"|"sweep", SurveyStop[]>

---@class SurveyStop
---@field size? integer of a kernel that has sizes
---@field fits? string the level of memory that the size stands for
---@field level? string the same, if the kernel is tuned at every level
---@field headline? boolean it stands for its kernel
---@field weight number
---@field is_chosen? boolean

---@param size number
---@param round fun(value: number): integer
---@return integer size with no more than three significant bits, so that it reads well
local function rounded(size, round)
  local step = 1 << math.max(0, math.floor(math.log(size, 2)) - 2)
  return math.max(1, round(size / step)) * step
end

---@param device Device
---@return "cpu"|"gpu"
local function kind_of(device)
  return device.backend == "cpu" and "cpu" or "gpu"
end

---@param bytes number
---@param device Device
---@return number
local function weight_of(bytes, device)
  return 1 + math.min(bytes / HEAVY_BYTES[kind_of(device)], 2)
end

---@param parameter ProblemParameter
---@param bytes_each number moved for each unit of the size
---@param device Device
---@return SurveyParts parts a size that is in several is one stop
local function sized_parts(parameter, bytes_each, device)
  local parts, by_size = { levels = {}, sweep = {} }, {}
  local function stop_at(size)
    by_size[size] = by_size[size] or { size = size, weight = weight_of(size * bytes_each, device) }
    return by_size[size]
  end
  local largest = device.memory_bytes * LARGEST_SHARE_OF_MEMORY / bytes_each
  for _, level in ipairs(levels.of(device)) do
    local size = rounded(level.bytes / bytes_each, level.capacity_bytes and math.floor or math.ceil)
    if size <= largest then
      stop_at(size).fits = level.name
      table.insert(parts.levels, stop_at(size))
    end
  end
  for _, size in ipairs(parameter.sweep and parameter.sweep[kind_of(device)] or {}) do
    parts.sweep[#parts.sweep + 1] = size <= largest and stop_at(size) or nil
  end
  -- On a GPU a default size shows little but the cost of a launch.
  local headline = device.backend ~= "cpu" and parts.levels[#parts.levels]
    or stop_at(parameter.default)
  headline.headline, parts.first = true, { headline }
  return parts
end

---@param stop SurveyStop
---@return SurveyParts
local function lone_part(stop)
  return { first = { stop }, levels = {}, sweep = {} }
end

---@param plan Plan
---@return number bytes
local function footprint_of(plan)
  local stated = plan.notes and plan.notes.footprint_bytes --[[@as number?]]
  return stated or plan.bytes_read + plan.bytes_written + plan.bytes_index
end

---Raises the reason if the kernel cannot be surveyed on this device.
---@param name string
---@param spec Spec
---@param device Device
---@param present Device[] all that the machine has
---@return SurveyJob job with no stops yet
local function job_of(name, spec, device, present)
  local is_provided = not spec.needs
  for _, other in ipairs(present) do
    is_provided = is_provided or other.backend == spec.needs
  end
  if spec.refusal then
    mistake.raise("%s", spec.refusal)
  elseif not collections.holds(spec.backends, device.backend) then
    mistake.raise("runs only on %s", table.concat(spec.backends, " or "))
  elseif not is_provided then
    mistake.raise("needs a %s device too", spec.needs)
  end
  -- Only a kernel that streams through ordinary memory is taken through its levels.
  local first = spec.parameters[1] or {}
  local plan = spec.plan(problems.expand(spec.parameters, {})[1], device)
  local is_sized = (first.name == "n" or first.name == "bytes") and (first.default or 0) > 0
    and plan.bytes_index == 0 and footprint_of(plan) > 0 and not (plan.notes or {}).memory
  local job = { kernel = name, words = {}, stops = {}, size_name = is_sized and first.name or nil }
  job.chosen = { job.size_name }
  for _, parameter in ipairs(spec.parameters) do
    local sweep = parameter.name ~= job.size_name and (parameter.sweep or {})[kind_of(device)]
    if sweep then
      local value = device.backend == "cpu" and parameter.default or sweep[#sweep]
      table.insert(job.words, ("%s=%s"):format(parameter.name, value))
      table.insert(job.chosen, parameter.name)
    end
  end

  local bytes = footprint_of(spec.plan(problems.expand(spec.parameters, job.words)[1], device))
  if bytes > device.memory_bytes * LARGEST_SHARE_OF_MEMORY then
    mistake.raise("its default problem needs too much of this device's memory")
  end
  job.parts = is_sized and sized_parts(first, bytes / first.default, device)
    or lone_part { headline = true, weight = LONE_FACTOR * weight_of(bytes, device) }
  return job
end

---Takes up the parts of the jobs in order of importance, until one would not fit in the budget.
---@param jobs SurveyJob[]
---@param budget_s number
local function choose_stops(jobs, budget_s)
  for _, part in ipairs { "first", "levels", "sweep" } do
    -- A kernel with a sweep of its own is one whose size matters most.
    for _, has_sweep in ipairs { true, false } do
      for _, job in ipairs(jobs) do
        local stops = job.parts and (#job.parts.sweep > 0) == has_sweep and job.parts[part] or {}
        local needed_s = 0
        for _, stop in ipairs(stops) do
          needed_s = needed_s + (stop.is_chosen and 0 or stop.weight * LEAST_S)
        end
        if part ~= "first" and needed_s > budget_s then
          return
        end
        budget_s = budget_s - needed_s
        for _, stop in ipairs(stops) do
          job.stops[#job.stops + 1] = not stop.is_chosen and stop or nil
          stop.is_chosen, stop.level = true, part == "levels" and stop.fits or stop.level
        end
      end
    end
  end
end

---@param job SurveyJob
local function settle(job)
  local sizes = {}
  table.sort(job.stops, function(a, b) return a.size < b.size end)
  job.weight, job.parts = 0, nil
  for position, stop in ipairs(job.stops) do
    sizes[position], job.weight = stop.size, job.weight + stop.weight
  end
  if job.size_name then
    table.insert(job.words, ("%s=%s"):format(job.size_name, table.concat(sizes, ",")))
  end
end

---The ceilings come first, so that each later result can be set against them.
---@param request {device: Device, devices: Device[]?, budget_s: number, kernels: string[]} no
---kernels means all
---@return {jobs: SurveyJob[], levels: Level[]}
function survey.plan(request)
  local device, built_ins = request.device, catalogue.built_ins()
  local wanted = {}
  for _, name in ipairs(request.kernels[1] and request.kernels or built_ins) do
    wanted[name] = collections.holds(built_ins, name)
      or mistake.unknown("built-in kernel", name, built_ins)
  end

  local jobs = {}
  for _, stop in ipairs(wanted[CEILINGS_KERNEL] and tour.stops {
    device = device, words = {}, ceilings_only = true,
  } or {}) do
    local parts = lone_part { weight = TOUR_WEIGHT * stop.weight }
    jobs[#jobs + 1] = { kernel = CEILINGS_KERNEL, words = stop.words, stops = {}, parts = parts }
  end
  wanted[CEILINGS_KERNEL] = nil
  for _, name in ipairs(sorted_keys(wanted)) do
    local is_fit, job = pcall(job_of, name, catalogue.built_in(name), device, request.devices or {})
    jobs[#jobs + 1] = is_fit and job or { kernel = name, skipped = mistake.text(job) }
  end

  choose_stops(jobs, request.budget_s)
  for _, job in ipairs(jobs) do
    if not job.skipped then
      settle(job)
    end
  end
  return { jobs = jobs, levels = levels.of(device) }
end

return survey
