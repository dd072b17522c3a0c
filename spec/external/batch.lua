-- Lets variants of a user's source share a translation unit, which spares most of a compiler's
-- start. A GPU variant goes in a namespace; a C variant has its file-scope names renamed and made
-- static. Every macro that it touches is restored after it.
--
-- Sharing must never change what a variant means. So a source is shared only if it keeps to forms
-- whose effect is known to end with it; and what is missed must then fail to compile, upon which
-- the runtime compiles Code.alone.
local collections = require "generator.collections"
local lexer = require "spec.external.lexer"
local names = require "spec.external.names"
local outline = require "spec.external.outline"
local sorted_keys = require "generator.sorted_keys"

local batch = {}

local matches_any = collections.matches_any

local PLAIN_DIRECTIVES = collections.set [[
  if ifdef ifndef elif else endif define undef line error warning
]]
local LOCAL_PRAGMAS = { "^unroll", "^nounroll", "^GCC%s+unroll", "^GCC%s+ivdep", "^clang%s+loop" }
local FILE_SCOPE_OPENMP = collections.set "declare threadprivate requires begin assumes"
local UNIT_WIDE_WORDS = collections.set [[
  __COUNTER__ __INCLUDE_LEVEL__ _Pragma __pragma __func__ __FUNCTION__ __PRETTY_FUNCTION__
  constructor destructor alias weak __managed__
]]

-- Headers that only reserved macros can steer, and that leave no state behind.
local STANDARD_HEADERS = collections.set [[
  arm_neon.h assert.h complex.h cooperative_groups.h ctype.h cuda_bf16.h cuda_fp16.h cuda_fp8.h
  cuda_pipeline.h errno.h fenv.h float.h inttypes.h limits.h malloc.h math.h mma.h omp.h pthread.h
  sched.h signal.h stdalign.h stdarg.h stdatomic.h stdbool.h stddef.h stdint.h stdio.h stdlib.h
  string.h strings.h sys/mman.h sys/time.h sys/types.h time.h unistd.h
]]
local STANDARD_FAMILIES = { "^%w*intrin%.h$", "^cuda/", "^cooperative_groups/", "^hip/" }
local STEERING_MACROS = { "^_", "^NDEBUG$", "^CUDA", "^HIP", "^CCCL", "^LIBCUDA", "^NV_" }

local TYPE_WORDS = collections.set [[
  true false bool char short int long signed unsigned float double size_t
]]

---A source made ready to share.
---@class Shared
---@field text string without the includes that moved to `prelude`
---@field prelude string
---@field macros string[] those that it defines or undefines
---@field names string[] C: those to rename. GPU: functions that may overload the toolchain's
---@field backend Backend

---@param text string
---@return boolean
local function has_unit_wide_word(text)
  for word in text:gmatch("[%a_][%w_]*") do
    if UNIT_WIDE_WORDS[word] then
      return true
    end
  end
  return false
end

---@param token Token a directive other than an include
---@return boolean local whether its effect ends with the statement, or with restoring a macro
local function is_local(token)
  local rest = token.rest or ""
  if token.word == "pragma" then
    local construct = rest:match("^omp%s+(%a+)")
    return matches_any(rest, LOCAL_PRAGMAS) or (construct and not FILE_SCOPE_OPENMP[construct])
  end
  return PLAIN_DIRECTIVES[token.word] and not has_unit_wide_word(rest)
end

---@param token Token
---@return string? header the standard header that it includes
local function standard_header(token)
  local header = token.word == "include" and token.rest:match("^<([^>]+)>")
  if header and (STANDARD_HEADERS[header] or matches_any(header, STANDARD_FAMILIES)) then
    return header
  end
  return nil
end

---@param tokens Token[]
---@return integer count of the leading tokens that are includes, #lines or parts of fresh guards
local function count_opening(tokens)
  local guards, position = {}, 1
  while tokens[position] do
    local token = tokens[position]
    local guard = lexer.guard_macro(token, tokens[position + 1])
    if guard and not guards[guard] then
      guards[guard], position = true, position + 2
    elseif standard_header(token) or token.word == "line" or token.word == "endif" then
      position = position + 1
    else
      break
    end
  end
  return position - 1
end

---Moves includes to a prelude. Each must be a standard header in the opening, or repeat one.
---@param of Outline
---@param replacements table<integer, string>
---@return string? prelude nil if a token or directive rules sharing out
local function hoist(of, replacements)
  local includes, is_included, opening = {}, {}, count_opening(of.tokens)
  for position, token in ipairs(of.tokens) do
    local header = standard_header(token)
    if header and position <= opening then
      includes[#includes + 1] = "#include <" .. header .. ">\n"
      is_included[header], replacements[position] = true, ""
    elseif is_included[header] and header ~= "assert.h" then -- which acts anew each time
      replacements[position] = ""
    elseif UNIT_WIDE_WORDS[token.text] or (token.word and not is_local(token)) then
      return nil
    end
  end
  return table.concat(includes)
end

---@param of Outline
---@param build Build
---@return string[] macros those that the variant defines or undefines
local function touched_macros(of, build)
  local touched = {}
  for _, token in ipairs(of.tokens) do
    if token.word == "define" or token.word == "undef" then
      touched[token.rest:match("^[%w_]*")] = true
    end
  end
  for _, macro in ipairs(build.macros) do
    touched[macro.name] = true
  end
  return sorted_keys(touched)
end

---@param name string
---@return boolean
local function may_steer_headers(name)
  return matches_any(name, STEERING_MACROS) and not name:find("_C?U?HP*_*$")
end

---Adds the macros that tuning parameters, `defines` and flags make.
---@param of Outline
---@param build Build
local function add_outer_macros(of, build)
  for _, macro in ipairs(build.macros) do
    of.macros[macro.name] = of.macros[macro.name] or {}
    table.insert(of.macros[macro.name], " " .. macro.text)
  end
  for position, flag in ipairs(build.flags) do
    local definition = build.flags[position - 1] == "-D" and flag
      or flag:match("^%-D(.+)")
      or flag:match("^%-%-define%-macro=(.+)")
    local name, body = (definition or ""):match("^([%w_]+)=?(.*)")
    if name then
      of.macros[name] = of.macros[name] or {}
      table.insert(of.macros[name], " " .. body)
    end
  end
end

---@param of Outline
---@return boolean
local function macros_are_plain(of)
  for _, bodies in pairs(of.macros) do
    for _, body in ipairs(bodies) do
      local unbalanced = body:gsub("%b{}", ""):find("[{}]") or body:gsub("%b()", ""):find("[()]")
      if unbalanced or has_unit_wide_word(body) or body:find("extern") then
        return false
      end
    end
  end
  return true
end

---@param entry string
---@return boolean global whether its template arguments mean the same outside the namespace
local function has_global_arguments(entry)
  for word in (entry:match("<.*") or ""):gmatch("%f[%w_][%a_][%w_]*") do
    if not TYPE_WORDS[word] then
      return false
    end
  end
  return not entry:find("^::")
end

---What `prepare` depends on in a build: builds with equal keys can use one result.
---@param build Build
---@return string
function batch.key(build)
  local parts = { table.concat(build.flags, " "), tostring(has_global_arguments(build.entry)) }
  for _, macro in ipairs(build.macros) do
    parts[#parts + 1] = not tonumber(macro.text) and macro.name .. " " .. macro.text or nil
  end
  return table.concat(parts, "\n")
end

---@param text string a source with its local headers inlined
---@param backend Backend
---@param build Build
---@return Shared? shared nil if it has to be compiled alone
function batch.prepare(text, backend, build)
  local of, replacements = outline.of(text), {}
  local prelude, macros = hoist(of, replacements), touched_macros(of, build)
  add_outer_macros(of, build)
  if not (prelude and of.exact and macros_are_plain(of) and has_global_arguments(build.entry)) then
    return nil
  end
  for _, name in ipairs(prelude ~= "" and macros or {}) do
    if may_steer_headers(name) then
      return nil
    end
  end
  local find = backend == "cpu" and names.to_rename or names.to_merge
  local found = find(of, build.entry, replacements)
  if not found then
    return nil
  end
  -- Each function's name gets an overload that nothing can call, so that `using ::name` is valid
  -- whether or not the toolchain has functions of that name. Those would otherwise be hidden.
  for position, name in ipairs(backend ~= "cpu" and found or {}) do
    prelude = prelude .. (position == 1 and "struct hone_never;\n" or "")
    prelude = prelude .. ("__device__ void %s(hone_never &, hone_never &);\n"):format(name)
  end
  return {
    text = outline.rewrite(of, replacements),
    prelude = prelude,
    macros = macros,
    names = found,
    backend = backend,
  }
end

---@param shared Shared
---@param build Build
---@param name string the variant's own: its namespace, or its entry and the start of its C names
---@param body string its macros and `shared.text`
---@return {source: string, entries: string[], symbols: table<string, string>?}
function batch.wrap(shared, build, name, body)
  local before, after, is_c = {}, {}, shared.backend == "cpu"
  local function save(macro)
    before[#before + 1] = ('#pragma push_macro("%s")\n'):format(macro)
    after[#after + 1] = ('#undef %s\n#pragma pop_macro("%s")\n'):format(macro, macro)
  end
  local function refuse_if_defined(macro)
    before[#before + 1] = ('#ifdef %s\n#error "%s is taken"\n#endif\n'):format(macro, macro)
  end
  for _, macro in ipairs(build.macros) do
    refuse_if_defined(macro.name)
  end
  for _, macro in ipairs(shared.macros) do
    save(macro)
  end
  if is_c then
    for _, own in ipairs(shared.names) do
      refuse_if_defined(own)
      before[#before + 1] = ("#define %s %s_%s\n"):format(own, name, own)
      after[#after + 1] = ("#undef %s\n"):format(own)
    end
    return { source = table.concat(before) .. body .. table.concat(after), entries = { name } }
  end

  before[#before + 1] = ("namespace %s {\n"):format(name)
  for _, own in ipairs(shared.names) do
    before[#before + 1] = ("using ::%s;\n"):format(own)
  end
  local symbols = {}
  for argument, symbol in pairs(build.symbols) do
    symbols[argument] = name .. "::" .. symbol
  end
  return {
    source = table.concat(before) .. body .. "}\n" .. table.concat(after),
    entries = { name .. "::" .. build.entry },
    symbols = next(symbols) and symbols or nil,
  }
end

return batch
