-- A CPU function: for each architecture its routes and the choice among them, then portable code.
local Dispatch = require "generator.header.dispatch"
local skeleton = require "templates.header.skeleton"
local sorted_keys = require "generator.sorted_keys"
local text = require "generator.header.text"

local cpu = {}

-- Positions in `struct hone_cpu`'s features.
local LEAF1_ECX, LEAF7_EBX, LEAF7_ECX, LEAF7_EDX, XCR0 = 1, 2, 3, 4, 5

-- Each feature's word and bits, then the features that a compiler takes it to imply.
local X86_FEATURES = {
  sse2 = { LEAF1_ECX, 0 },
  sse3 = { LEAF1_ECX, 1 << 0 },
  ssse3 = { LEAF1_ECX, 1 << 9, "sse3" },
  ["sse4.1"] = { LEAF1_ECX, 1 << 19, "ssse3" },
  ["sse4.2"] = { LEAF1_ECX, 1 << 20, "sse4.1", "popcnt" },
  popcnt = { LEAF1_ECX, 1 << 23 },
  ymm_saved = { XCR0, 0x06 },
  avx = { LEAF1_ECX, 1 << 28, "sse4.2", "ymm_saved" },
  fma = { LEAF1_ECX, 1 << 12, "avx" },
  f16c = { LEAF1_ECX, 1 << 29, "avx" },
  avx2 = { LEAF7_EBX, 1 << 5, "avx" },
  bmi2 = { LEAF7_EBX, 1 << 8 },
  erms = { LEAF7_EBX, 1 << 9 },
  zmm_saved = { XCR0, 0xe0 },
  avx512f = { LEAF7_EBX, 1 << 16, "avx2", "fma", "f16c", "zmm_saved" },
  avx512dq = { LEAF7_EBX, 1 << 17, "avx512f" },
  avx512bw = { LEAF7_EBX, 1 << 30, "avx512f" },
  avx512vl = { LEAF7_EBX, 1 << 31, "avx512f" },
  movdir64b = { LEAF7_ECX, 1 << 28 },
  fsrm = { LEAF7_EDX, 1 << 4 },
}
local FEATURES = { x86_64 = X86_FEATURES, aarch64 = { neon = { 1, 0 }, fma = { 1, 0 } } }

local LONGEST_NAME, LONGEST_VENDOR = 48, 12
local NO_IDENTITY = { vendor = "none", family = 0, model = 0 }

---@param arch string
---@param artifacts Artifact[]
---@return integer[] words
---@return string[] names of all the features needed
local function needs_of(arch, artifacts)
  local words, needed = { 0, 0, 0, 0, 0 }, {}
  local function need(name)
    local feature = FEATURES[arch][name]
    if not feature then
      error(("a variant needs the unknown CPU feature '%s'"):format(text.comment(name)), 0)
    end
    words[feature[1]], needed[name] = words[feature[1]] | feature[2], true
    for position = 3, #feature do
      need(feature[position])
    end
  end
  for _, artifact in ipairs(artifacts) do
    for _, name in ipairs(artifact.features or {}) do
      need(name)
    end
  end
  return words, sorted_keys(needed)
end

---The table of tuned machines. Of two equally near the first is taken, so it starts with those
---that use the most features.
---@param arch string
---@param dispatch Dispatch
---@return string
local function rows_of(arch, dispatch)
  local rows = {}
  for position, machine in ipairs(dispatch.machines) do
    local words, names = needs_of(arch, machine.artifacts)
    local device = machine.device
    local identity = not device.emulated and device.cpu or NO_IDENTITY
    local is_named = arch == "x86_64" and not device.emulated
    local row = ("        {%s, %s, %d, %d, {0x%x, 0x%x, 0x%x, 0x%x, 0x%x}, %d},"):format(
      text.literal(is_named and tostring(device.name):sub(1, LONGEST_NAME) or ""),
      text.literal(arch == "x86_64" and tostring(identity.vendor):sub(1, LONGEST_VENDOR) or ""),
      text.integer(identity.family, "a CPU's family") & 0xfff,
      text.integer(identity.model, "a CPU's model") & 0xfff,
      words[1], words[2], words[3], words[4], words[5], machine.route)
    rows[position] = { text = row, features = #names, position = position }
  end
  table.sort(rows, function(one, other)
    if one.features ~= other.features then
      return one.features > other.features
    end
    return one.position < other.position
  end)
  for position, row in ipairs(rows) do
    rows[position] = row.text
  end
  return table.concat(rows, "\n")
end

---@param export Export
---@param machines ResultGroup[]
---@return string
function cpu.body(export, machines)
  local fallback, portable = Dispatch.new(export), export.name .. "_portable"
  if export.interface.portable then
    fallback:define(export.interface.portable, portable)
  else
    fallback:refusal(portable)
  end

  local by_arch = {}
  for _, machine in ipairs(machines) do
    local arch = machine.results[1].device.arch
    if FEATURES[arch] then
      by_arch[arch] = by_arch[arch] or Dispatch.new(export)
      by_arch[arch]:add_machine(machine.results)
    end
  end

  local call, parts = fallback:call(portable), {}
  for position, arch in ipairs(sorted_keys(by_arch)) do
    local dispatch = by_arch[arch]
    local has_att_syntax = arch == "x86_64" and dispatch:text():find('__asm__[%a_ ]*%("[^"]*%%')
    dispatch:add(text.fill(skeleton.cpu_support, { identify = skeleton.identify[arch] }))
    local values = { rows = rows_of(arch, dispatch), cases = dispatch:cases(), portable = call }
    values.syntax_check = has_att_syntax and dispatch:fill(skeleton.syntax_check) or ""
    dispatch:add(dispatch:fill(skeleton.cpu_function, values))
    parts[position] = ("#%s %s && \\\n    %s\n%s"):format(position == 1 and "if" or "elif",
      skeleton.cpu_conditions[arch], skeleton.host_condition, dispatch:text())
  end
  local elsewhere = fallback:fill(skeleton.portable_function, { portable = call })
  if #parts > 0 then
    elsewhere = table.concat(parts) .. "#else\n" .. elsewhere .. "#endif\n"
  end
  return fallback:text() .. "\n" .. elsewhere
end

return cpu
