-- For a built-in kernel that brings its own loop skeleton. Its template says what is computed and
-- makes its plans; its skeletons, in a folder of generator/, use the shared targets and writer.
local collections = require "generator.collections"
local host = require "host"
local signature = require "generator.signature"
local version = require "generator.version"

local family = {}

---@class FamilyDescription
---@field name string that of its file in templates/
---@field summary string
---@field parameters ProblemParameter[]
---@field backends? Backend[] default all
---@field needs? Backend as in Spec
---@field folder string holds its skeletons, as "generator/transpose" does
---@field plan fun(problem: Problem, device: Device): Plan its `definition` holds an `interface`

---@param given FamilyDescription
---@return Spec
function family.spec(given)
  local template = assert(host.read_embedded(("templates/%s.lua"):format(given.name)))
  return {
    name = given.name,
    summary = given.summary,
    backends = given.backends or { "cuda", "hip", "cpu" },
    needs = given.needs,
    parameters = given.parameters,
    source = host.digest(template),
    plan = function(problem, device)
      local plan = given.plan(problem, device)
      plan.key = (plan.key or "") .. version(device.backend, given.folder)
      return plan
    end,
  }
end

---Stands for a function's name until the text that it is a digest of is complete.
family.ENTRY = "\1"

---Gives a source's functions names that no other source has.
---@param stem string
---@param text string
---@return string source, string entry
function family.named(stem, text)
  local entry = ("hone_%s_%s"):format(stem, host.digest(text):sub(1, 12))
  return text:gsub(family.ENTRY, entry), entry
end

---A configuration, for the comment above its code. That is the same for any gap between arrays,
---and for any team of several threads.
---@param config Config
---@return string
function family.settings(config)
  local settings = collections.settings(collections.copy(config, "pad", "threads"))
  return table.concat(settings, " ") .. ((config.threads or 1) > 1 and ", threaded" or "")
end

---@param usual Config
---@param changes Config[] each has only the parameters in which it differs
---@return Config[]
function family.hints(usual, changes)
  for _, change in ipairs(changes) do
    for name, value in pairs(usual) do
      change[name] = change[name] or value
    end
  end
  return changes
end

---A plan's share that says what is searched. Its baseline is no configuration of the space.
---@param space Space
---@param hints Config[] the default first
---@param baseline string its name
---@param variant fun(config: Config): Variant
---@param artifact fun(config: Config): table?
---@return Lowered
function family.lowered(space, hints, baseline, variant, artifact)
  return {
    schedule = space.schedule, where = space.where, default = hints[1], hints = hints,
    baseline = { name = baseline, config = { baseline = true } },
    variant = variant, artifact = artifact,
  }
end

---The value of C on sizes that has only + - * / %, comparisons, && and casts to size_t.
---@param expression string
---@param values table<string, integer>
---@return any
function family.evaluate(expression, values)
  local lua = expression:gsub("%(size_t%)", ""):gsub("/", "//"):gsub("&&", "and")
  return assert(load("return " .. lua, "=size", "t", values))()
end

---Names how a configuration expects its data to lie: "packed", or "packed padding=0".
---@param config table
---@param usual {usual_layout: string?, usual_options: Config?} as an Interface has them
---@return string
function family.layout_key(config, usual)
  local unusual = {}
  for name, value in pairs(usual.usual_options or {}) do
    unusual[name] = config[name] ~= value and config[name] or nil
  end
  local words = collections.settings(unusual)
  table.insert(words, 1, config.layout or usual.usual_layout)
  return table.concat(words, " ")
end

---Portable C as a unit of its own: a reference, or a baseline.
---@param artifact Artifact
---@param flags string[]
---@return Code
function family.plain_code(artifact, flags)
  local source = artifact.prelude .. artifact.source
  return { backend = "cpu", flags = flags, source = source, entries = { artifact.entry } }
end

---What a function takes: `args`, then each of `sizes` as a size_t, then on a GPU the stream.
---@class Callable
---@field name string without the prefix or the back end: "transpose_f32"
---@field summary? string
---@field args KernelArgument[] a "u8" buffer is not opaque
---@field sizes string[] problem parameters

---The parameters of a kernel or a CPU function, and their names.
---@param callable Callable
---@param dialect? Dialect
---@return string parameters, string[] names
function family.parameters(callable, dialect)
  local parameters, names = {}, {}
  for position, argument in ipairs(callable.args) do
    local type = signature.type_of(callable --[[@as Kernel]], argument, dialect)
    parameters[position], names[position] = type .. argument.name, argument.name
  end
  for _, size in ipairs(callable.sizes) do
    parameters[#names + 1], names[#names + 1] = "size_t " .. size, size
  end
  return table.concat(parameters, ", "), names
end

---@param callable Callable
---@param backend Backend
---@return Interface
function family.interface(callable, backend)
  local parameters, names = family.parameters(callable)
  local is_cpu, sizes, pointers = backend == "cpu", {}, {}
  for position, size in ipairs(callable.sizes) do
    sizes[position] = { parameter = size, argument = size }
  end
  for _, argument in ipairs(callable.args) do
    pointers[#pointers + 1] = argument.role ~= "scalar" and argument.name or nil
  end
  return {
    name = callable.name,
    summary = callable.summary,
    result = is_cpu and "void" or backend .. "Error_t",
    parameters = parameters .. (is_cpu and "" or (", %sStream_t stream"):format(backend)),
    arguments = table.concat(names, ", ") .. (is_cpu and "" or ", stream"),
    sizes = sizes,
    pointers = pointers,
  }
end

return family
