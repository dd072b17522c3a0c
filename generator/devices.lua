-- Typical devices, so that a variant can be shown, or a space counted, with no such device here.
local collections = require "generator.collections"
local mistake = require "generator.mistake"

local devices = {}

local X86_ISAS = { "scalar", "sse2", "sse4.1", "avx", "avx2", "avx512" }
local TARGETS = { "neon", "cuda", "hip", table.unpack(X86_ISAS) }

-- An H100 and one die of an MI250X.
local GPUS = {
  cuda = { arch = "sm_90", form = "^sm_%d+%l?$", sms = 132, l2 = 50 << 20, shared = 227 << 10 },
  hip = { arch = "gfx90a", form = "^gfx%x+$", sms = 110, l2 = 8 << 20, shared = 64 << 10 },
}

---@param device Device
---@param arch string?
local function describe_gpu(device, arch)
  local gpu = GPUS[device.backend]
  if arch and not arch:find(gpu.form) then
    error(("--arch for %s is written as %s is, not '%s'"):format(device.backend, gpu.arch, arch), 0)
  end
  device.arch, device.sms, device.caches = arch or gpu.arch, gpu.sms, { gpu.l2 }
  device.wave = device.arch:find("^gfx[89]") and 64 or 32
  device.max_block, device.max_threads_per_sm, device.max_shared_bytes = 1024, 2048, gpu.shared
end

---@param device Device
---@param target string
local function describe_cpu(device, target)
  device.threads, device.cores, device.numa_nodes = 2, 2, 1
  device.nodes = { { id = 0, cpus = { 0, 1 }, cores = 2 } }
  device.caches = { 32 << 10, 1 << 20, 32 << 20 }
  device.cpu = { vendor = "", family = 0, model = 0 }
  if target == "neon" then
    device.arch, device.isas, device.features = "aarch64", { "scalar", "neon" }, { "fma" }
    return
  end
  device.arch, device.isas = "x86_64", {}
  repeat
    table.insert(device.isas, X86_ISAS[#device.isas + 1])
  until device.isas[#device.isas] == target
  local has_avx2 = target == "avx2" or target == "avx512"
  device.features = has_avx2 and { "fma", "f16c", "erms" } or {}
end

---@param target string an instruction set, "cuda" or "hip"
---@param arch? string for a GPU
---@return Device
function devices.typical(target, arch)
  if not collections.holds(TARGETS, target) then
    mistake.unknown("target", target, TARGETS)
  end
  local backend = GPUS[target] and target or "cpu"
  local name = ("a typical %s %s"):format(target, GPUS[target] and "GPU" or "CPU")
  local device = { backend = backend, id = backend, name = name, machine = name, arch = "" }
  device.toolchain, device.driver, device.memory_bytes, device.caches = "", "", 64 << 30, {}
  if GPUS[target] then
    describe_gpu(device, arch)
  elseif arch then
    error(("--arch names a GPU, so it cannot go with --target %s"):format(target), 0)
  else
    describe_cpu(device, target)
  end
  return device
end

return devices
