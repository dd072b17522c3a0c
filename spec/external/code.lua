-- The Code of an external kernel's variants and of its reference.
local batch = require "spec.external.batch"
local host = require "host"
local sides = require "spec.external.sides"
local source_line = require("spec.external.source").line_directive

local code = {}

local HOST_FLAGS = { "-O3", "-march=native", "-fno-semantic-interposition" }
local CXX_LINKAGE = 'extern "C" '
local REFERENCE_FLAGS = { "-O2", "-fno-semantic-interposition" }

---@type table<ElementType, string>
local C_TYPES = {
  f16 = "_Float16",
  f32 = "float",
  f64 = "double",
  i8 = "signed char",
  u8 = "unsigned char",
  i16 = "short",
  u16 = "unsigned short",
  i32 = "int",
  u32 = "unsigned",
  i64 = "long long",
  u64 = "unsigned long long",
}

---@alias Macro {name: string, text: string}

---@param value Value
---@return string text as C reads it
function code.spell(value)
  if type(value) == "boolean" then
    return value and "1" or "0"
  elseif math.type(value) == "float" then
    return require("generator.element").to_text(value --[[@as number]], "f64")
  end
  return tostring(value)
end

---A function that takes what the driver passes and calls the user's, so that C converts each
---scalar to the type that the user's function really has, and counts the arguments.
---@param name string
---@param build Build
---@param linkage string
---@return string
local function caller(name, build, linkage)
  local callee, in_cxx, parameters, passed = build.entry, linkage == CXX_LINKAGE, {}, {}
  for position, argument in ipairs(build.args) do
    local is_scalar = argument.role == "scalar"
    local word = "hone_" .. argument.name
    parameters[position] = (is_scalar and C_TYPES[argument.type] .. " " or "void *") .. word
    passed[position] = in_cxx and not is_scalar and "hone_pointer{" .. word .. "}" or word
  end
  -- The volatile pointer keeps the callee from being compiled a second time, inline.
  return source_line(1, "the call of " .. callee .. " with the spec's args")
    .. ("%svoid %s(%s)\n{\n"):format(linkage, name, table.concat(parameters, ", "))
    .. ("    __typeof__(%s) *volatile hone_function = %s;\n"):format(callee, callee)
    .. ("    hone_function(%s);\n}\n"):format(table.concat(passed, ", "))
end

---Kernel Tuner's sources write `#pragma unroll loop_unroll_factor_x`, which needs a constant, and
---mean no pragma at all by 0. gcc expands no macro in its own `#pragma GCC unroll`.
---@param macros Macro[]
---@param text string
---@param backend Backend
---@return string definitions
---@return string text
local function define(macros, text, backend)
  local lines, values = {}, {}
  for position, macro in ipairs(macros) do
    values[macro.name] = macro.text
    local format = "#define %s %s\n"
    if backend ~= "cpu" and macro.name:find("loop_unroll_factor", 1, true) then
      format = "constexpr int %s = %s;\n"
      if macro.text == "0" then
        text = text:gsub("#[ \t]*pragma[ \t]+unroll[ \t(]+" .. macro.name .. "%f[^%w_][ )]*", "")
      end
    end
    lines[position] = format:format(macro.name, macro.text)
  end
  if text:find("unroll", 1, true) then
    text = text:gsub("(#[ \t]*pragma[ \t]+GCC[ \t]+unroll)([^\n]*)", function(pragma, count)
      return pragma .. count:gsub("[%w_]+", values)
    end)
  end
  return table.concat(lines), text
end

---@param first string[]
---@param source Source
---@param flags string[] the user's, which come last and so prevail
---@param backend Backend
---@return string[]
local function all_flags(first, source, flags, backend)
  local all = table.move(first, 1, #first, 1, {})
  if backend == "cpu" and source.uses_openmp then
    all[#all + 1] = "-fopenmp"
  end
  if not source.whole then
    all[#all + 1] = "-I" .. source.folder
  end
  return table.move(flags, 1, #flags, #all + 1, all)
end

---@class Build
---@field macros Macro[]
---@field flags string[]
---@field entry string
---@field args {name: string, role: string, type: ElementType}[] with no sizes, which share code
---@field symbols table<string, string> by argument

---What all variants of a source on one back end have in common.
---@class Maker
---@field source Source
---@field backend Backend
---@field text string what the compiler gets of the source
---@field stand_ins string
---@field shared table<string, Shared|false> by batch.key

---@param source Source
---@param backend Backend
---@param flags string[]
---@return Maker
function code.maker(source, backend, flags)
  local maker = { source = source, backend = backend, shared = {} }
  maker.text, maker.stand_ins = source.text, ""
  if backend ~= "cpu" then
    maker.text, maker.stand_ins = sides.device(source, flags)
  end
  return maker
end

---@param maker Maker
---@param build Build
---@return Shared|false
local function shared_form(maker, build)
  local key = batch.key(build)
  if maker.shared[key] == nil then
    local shared = maker.source.whole and batch.prepare(maker.text, maker.backend, build)
    maker.shared[key] = shared or false
  end
  return maker.shared[key]
end

---Leaves out the macros that nothing names, so that configurations that differ only in those have
---equal Codes. Sound for a source that can be shared, as it includes nothing that reads them.
---@param maker Maker
---@param build Build
---@return Build
local function without_unused_macros(maker, build)
  local texts = { maker.stand_ins, table.unpack(build.flags) }
  for _, macro in ipairs(build.macros) do
    texts[#texts + 1] = macro.text
  end
  local outside = table.concat(texts, "\n")
  local function occurs(text)
    return maker.text:find(text, 1, true) or outside:find(text, 1, true)
  end
  if occurs("##") then
    return build
  end
  local used = {}
  for _, macro in ipairs(build.macros) do
    used[#used + 1] = occurs(macro.name) and macro or nil
  end
  local entry, args, symbols = build.entry, build.args, build.symbols
  return { macros = used, flags = build.flags, entry = entry, args = args, symbols = symbols }
end

---@param maker Maker
---@param build Build
---@param linkage? string what stands before the definition of a C entry
---@return Code
function code.variant(maker, build, linkage)
  local source, backend, is_c = maker.source, maker.backend, maker.backend == "cpu"
  local shared = shared_form(maker, build)
  build = shared and without_unused_macros(maker, build) or build
  local flags = all_flags(is_c and HOST_FLAGS or {}, source, build.flags, backend)
  local function text_of(text, entry)
    local definitions, body = define(build.macros, text, backend)
    return definitions .. body .. (is_c and caller(entry, build, linkage or "") or "")
  end
  local name = "hone_" .. host.digest(host.encode_json(build) .. source.digest):sub(1, 16)
  local alone = {
    backend = backend,
    flags = flags,
    source = maker.stand_ins .. text_of(maker.text, name),
    entries = { is_c and name or build.entry },
    symbols = next(build.symbols) and build.symbols or nil,
    depends = not source.whole and source.digest or nil,
  }
  if not shared then
    return alone
  end
  local batched = batch.wrap(shared, build, name, text_of(shared.text, name)) --[[@as Code]]
  batched.backend, batched.flags, batched.alone = backend, flags, alone
  batched.prelude = maker.stand_ins .. shared.prelude
  return batched
end

---The ways to compile a reference: as C, or in a GPU source, which is C++, as that.
---@param source Source
---@param build Build
---@return Code[]
function code.references(source, build)
  local is_c = source.name:lower():find("%.c$") ~= nil
  local text = is_c and source.text or sides.host(source, build.entry)
  local flags = all_flags(REFERENCE_FLAGS, source, build.flags, "cpu")
  local definitions = define(build.macros, text, "cpu")
  local function reference(with_flags, with_text)
    local depends = not source.whole and source.digest or nil
    local record = { backend = "cpu", flags = with_flags, source = definitions .. with_text }
    record.entries, record.depends = { "hone_reference" }, depends
    return record
  end
  local as_c = text:gsub('extern%s*"C"(%s*[^%s{])', "%1")
    .. caller("hone_reference", build, "")
  if is_c then
    return { reference(flags, as_c) }
  end
  local as_cxx = text
    .. "struct hone_pointer { void *to; template <class T> operator T *() { return (T *)to; } };\n"
    .. caller("hone_reference", build, CXX_LINKAGE)
  return { reference(flags, as_c), reference({ "-xc++", "-lstdc++", table.unpack(flags) }, as_cxx) }
end

return code
