-- The C source of one CPU variant. A tuning run is mostly compiling, so what variants have in
-- common is a function of its own, which a unit compiles once: the path for lengths under one
-- vector, the team of threads, and the serial variant that a threaded one runs on each share.
local Writer = require "generator.writer"
local collections = require "generator.collections"
local family = require "generator.family"
local frame = require "generator.cpu.frame"
local loops = require "generator.cpu.loops"
local scalar = require "generator.scalar"
local signature = require "generator.signature"
local targets = require "generator.cpu.targets"
local team = require "generator.cpu.team"

local source = {}

local ENTRY = family.ENTRY
-- Out of line, a function is the same code in a header as among the many variants of a unit.
local SHARED_LINKAGE = "static __attribute__((noinline))"

---@param out Writer
---@param kernel Kernel
---@param target Target
local function write_string_instruction(out, kernel, target)
  local to, from = kernel.args[1].name, kernel.args[2].name
  out:line("size_t rest = end - i;")
  out:line("%s += i;", to)
  if kernel.idiom == "copy" then
    out:line("%s += i;", from)
  end
  out:line(target.strings[kernel.idiom], to, from, "rest")
end

---A function with the kernel's signature, which for a thread's share also takes `i` and `end`.
---@class Worker
---@field kernel Kernel
---@field config CpuConfig
---@field is_share boolean

---@param worker Worker
---@param linkage string
---@param write fun(setting: Setting) what lies between the declarations and the return
---@return string
local function text_of(worker, linkage, write)
  local out, kernel, target = Writer.new(), worker.kernel, targets[worker.config.isa]
  frame.open(out, kernel, frame.qualifiers(linkage, target), ENTRY,
    worker.is_share and team.RANGE_PARAMETERS or nil)
  local types = { out = out:fork(), declared = {} }
  frame.declare_totals(out, kernel)
  if worker.is_share then
    out:line("(void)%s;", kernel.size)
  else
    out:line("size_t i = %d;", kernel.first)
    out:line("const size_t end = %s;", scalar.end_of(kernel))
  end
  -- Elements that do not depend on i are loaded ahead of the loops, but only if there is an i.
  local is_guarded = false
  for _, node in ipairs(kernel.nodes) do
    is_guarded = is_guarded or node.op == "load" and node.uniform or false
  end
  if is_guarded then
    out:open("if (i < end)")
  end
  write { out = out, kernel = kernel, target = target, config = worker.config, types = types }
  if is_guarded then
    out:close()
  end
  frame.close(out, kernel)
  return out:text()
end

---@param kernel Kernel
---@param label string
---@param text string
---@return string source, string entry
local function named(kernel, label, text)
  local type = kernel.type and "_" .. kernel.type or ""
  return family.named(("%s%s_%s"):format(kernel.name, type, label), text)
end

---@param text string a function's
---@return string the same, to be compiled once however many variants of a unit bring it
local function once(text)
  return ("#ifndef %s_DEFINED\n#define %s_DEFINED\n%s#endif\n"):format(ENTRY, ENTRY, text)
end

---@param kernel Kernel
---@param config Config
---@return string
local function banner_of(kernel, config)
  return ("/* %s%s: %s */\n"):format(kernel.name, kernel.type and " " .. kernel.type or "",
    family.settings(config))
end

---@param config CpuConfig
---@return string
local function label_of(config)
  local store = (config.store or "plain") ~= "plain" and "_" .. config.store or ""
  return ("%s_u%d%s"):format(config.isa:gsub("%.", ""), config.unroll, store)
end

---@type table<Kernel, table<function, {key: string, source: string, entry: string}>>
local latest = setmetatable({}, { __mode = "k" })

---`make(worker)`, unless that was its last work: neighbours in a space have the same parts.
---@param make fun(worker: Worker): string, string
---@param worker Worker
---@return string source, string entry
local function recall(make, worker)
  latest[worker.kernel] = latest[worker.kernel] or {}
  local known = latest[worker.kernel]
  local key = family.settings(worker.config) .. tostring(worker.is_share)
  if not known[make] or known[make].key ~= key then
    local text, entry = make(worker)
    known[make] = { key = key, source = text, entry = entry }
  end
  return known[make].source, known[make].entry
end

---@param worker Worker
---@return string source, string entry
local function short(worker)
  local text = text_of(worker, SHARED_LINKAGE, loops.write_short)
  return named(worker.kernel, "short", once(text) .. "\n")
end

---@param worker Worker
---@return string source, string entry
local function serial(worker)
  local kernel, config, short_text = worker.kernel, worker.config, ""
  local linkage = worker.is_share and SHARED_LINKAGE or "HONE_LINKAGE"
  local text = text_of(worker, linkage, function(setting)
    if config.store == "rep" then
      return write_string_instruction(setting.out, kernel, setting.target)
    elseif loops.leaves_short(config) then
      ---@type table
      local relevant = { isa = config.isa, width = config.width, gather = config.gather }
      local short_name
      short_text, short_name =
        recall(short, { kernel = kernel, is_share = worker.is_share, config = relevant })
      setting.out:open("if (end - i < %d)", config.width)
      setting.out:line("%s%s(%s%s);", kernel.returns and "return " or "", short_name,
        signature.of(kernel, frame.OPAQUE_SUFFIX).arguments, worker.is_share and ", i, end" or "")
      if not kernel.returns then
        setting.out:line("return;")
      end
      setting.out:close()
    end
    loops.write(setting)
  end)
  return named(kernel, label_of(config), banner_of(kernel, config) .. short_text .. once(text))
end

---@param kernel Kernel
---@param config Config
---@return string source, string entry
function source.variant(kernel, config)
  local is_threaded = (config.threads or 1) > 1
  local work_text, work_name = recall(serial, {
    kernel = kernel, config = collections.copy(config, "threads"),
    is_share = is_threaded and not team.can_slice(kernel),
  })
  if not is_threaded then
    return work_text, work_name
  end
  local team_text, team_name = named(kernel, "team", once(team.source(kernel, SHARED_LINKAGE)))
  local out = Writer.new()
  frame.begin(out, kernel, "HONE_LINKAGE", ENTRY)
  out:line("%s%s(%s, %s);", kernel.returns and "return " or "", team_name,
    signature.of(kernel, frame.OPAQUE_SUFFIX).arguments, work_name)
  out:close()
  return named(kernel, label_of(config),
    banner_of(kernel, config) .. table.concat({ work_text, team_text, out:text() }, "\n"))
end

---A function that only calls the C library's, which has the kernel's signature.
---@param kernel Kernel
---@param library string
---@return string source, string entry
function source.library_call(kernel, library)
  local out = Writer.new()
  frame.begin(out, kernel, "HONE_LINKAGE", ENTRY)
  out:line("__builtin_%s(%s);", library, signature.of(kernel, frame.OPAQUE_SUFFIX).arguments)
  out:close()
  return named(kernel, library, out:text())
end

return source
