-- Processes, scratch files and skips for specs. Specs run from the project's root.
local host = require "host"
local lfs = require "lfs"

local system = {}

system.root = lfs.currentdir()

-- A value for $HWLOC_SYNTHETIC, which keeps small the arrays that are sized by the caches.
system.SMALL_CACHES = "L2:1(size=1048576) L1:1(size=32768) core:1 pu:1"

local function quote(word)
  return "'" .. tostring(word):gsub("'", [['\'']]) .. "'"
end

function system.read(path)
  local file <close> = assert(io.open(path, "rb"))
  return file:read "a"
end

function system.write(path, bytes)
  local file <close> = assert(io.open(path, "wb"))
  assert(file:write(bytes))
  return path
end

function system.exists(path)
  return lfs.attributes(path) ~= nil
end

-- Runs an argument list to its end, and gives `status`, `stdout` and `stderr`. `options` may hold
-- `folder`, `env` (false unsets a variable) and `timeout_s` (default 120, then status 124).
function system.run(words, options)
  options = options or {}
  local line = { "cd", quote(options.folder or "."), "&&" }
  for name, value in pairs(options.env or {}) do
    line[#line + 1] = value and ("export %s=%s &&"):format(name, quote(value))
      or ("unset %s &&"):format(name)
  end
  line[#line + 1] = "timeout -k 5 " .. (options.timeout_s or 120)
  for _, word in ipairs(words) do
    line[#line + 1] = quote(word)
  end

  local stderr_path = os.tmpname()
  local pipe = assert(io.popen(table.concat(line, " ") .. " </dev/null 2>" .. quote(stderr_path)))
  local stdout = pipe:read "a"
  local _, ending, code = pipe:close()
  local stderr = system.read(stderr_path)
  os.remove(stderr_path)
  return { status = ending == "signal" and 128 + code or code, stdout = stdout, stderr = stderr }
end

-- As `run`, but it must succeed; gives its standard output.
function system.output(words, options)
  local result = system.run(words, options)
  if result.status ~= 0 then
    error(("%s: status %d\n%s"):format(table.concat(words, " "), result.status, result.stderr), 2)
  end
  return result.stdout
end

-- Gives back the result of a run, which must have succeeded.
function system.succeeded(result)
  require "luassert".equal(0, result.status, result.stdout .. result.stderr)
  return result
end

local Scratch = {}
Scratch.__index = Scratch

function Scratch:__gc()
  os.execute("rm -rf " .. quote(self.folder))
end

-- A scratch folder lasts until Lua closes, since its paths may outlive the object.
local scratches = {}

-- A new folder, which is also the home, database and cache of the hone that it runs.
function system.scratch()
  local folder = system.output({ "mktemp", "-d", "-t", "hone-test.XXXXXX" }):gsub("\n$", "")
  local scratch = setmetatable({ folder = folder, db = folder .. "/hone.db" }, Scratch)
  scratch.env = {
    HOME = folder,
    HONE_DB = scratch.db,
    HONE_TURNS = folder .. "/turns", -- tests do not wait for each other to finish timing
    XDG_CACHE_HOME = folder .. "/cache",
    XDG_DATA_HOME = folder .. "/data",
  }
  scratches[#scratches + 1] = scratch
  return scratch
end

function Scratch:path(name)
  return self.folder .. "/" .. name
end

-- Gives the file's path; makes its folders.
function Scratch:write(name, bytes)
  if name:find "/" then
    system.output { "mkdir", "-p", self:path(name:match "(.*)/") }
  end
  return system.write(self:path(name), bytes)
end

function Scratch:read(name)
  return system.read(self:path(name))
end

-- As `system.run`, in this folder and with its environment; `env` adds to that.
function Scratch:run(words, env)
  local merged = {}
  for _, variables in ipairs { self.env, env or {} } do
    for name, value in pairs(variables) do
      merged[name] = value
    end
  end
  return system.run(words, { folder = self.folder, env = merged })
end

-- $HONE_PROGRAM names another build to test, such as build/sanitized/hone.
system.program = assert(host.real_path(os.getenv "HONE_PROGRAM" or "build/hone"))

-- Runs hone with these arguments. With --json among them the result also has `json`.
function Scratch:hone(arguments, env)
  local result = self:run({ system.program, table.unpack(arguments) }, env)
  for _, word in ipairs(arguments) do
    if word == "--json" then
      result.json = host.decode_json(result.stdout)
    end
  end
  return result
end

-- Runs hone with --json added, which must succeed, and gives the document.
function Scratch:json(arguments, env)
  local words = { table.unpack(arguments) }
  words[#words + 1] = "--json"
  local result = self:hone(words, env)
  if result.status ~= 0 or not result.json then
    error(("hone %s: status %d\n%s"):format(table.concat(words, " "), result.status, result.stderr),
      2)
  end
  return result.json
end

function system.this_cpu()
  return system.scratch():json({ "devices", "--device", "cpu" }).devices[1]
end

-- The widest instruction set of this CPU.
function system.own_isa()
  local isas = system.this_cpu().isas
  return isas[#isas]
end

function system.count(text, pattern)
  return select(2, text:gsub(pattern, ""))
end

function system.case(name)
  return system.root .. "/tests/cases/" .. name
end

-- Ends the running `it` as skipped.
function system.skip(reason)
  -- The `pending` that ends a test is visible only inside its function; a core has one too.
  require "busted.core"().pending(reason)
end

function system.has_tool(name)
  return system.run({ "sh", "-c", 'command -v "$0"', name }).status == 0
end

-- Skips the running `it` unless all these programs are installed.
function system.need_tools(...)
  for _, name in ipairs { ... } do
    if not system.has_tool(name) then
      system.skip("needs " .. name)
    end
  end
end

-- The full path of a file under $HONE_TEST_DATA; skips the running `it` without it.
function system.need_data(name)
  local folder = os.getenv "HONE_TEST_DATA"
  return folder and host.real_path(folder .. "/" .. name)
    or system.skip("needs $HONE_TEST_DATA/" .. name)
end

return system
