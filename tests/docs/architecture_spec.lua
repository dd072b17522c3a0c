-- Dependencies run one way, as the table in docs/architecture.md says, and name what exists.
local system = require "tests.support.system"

-- What each folder may include or require, beside its own files.
local USES = {
  base = {},
  db = { "base/" },
  generator = { "templates.header." },
  lib = { "base/", "db/", "runtime/cpu/probe.h" },
  runtime = { "base/" },
  spec = { "generator" },
  templates = { "generator" },
  tuner = { "base/", "db/", "runtime/" },
}

-- The only places that know of these libraries.
local LUA_PLACES = { "tuner/lua/", "tuner/script.c" }
local KEEPERS = {
  ["sqlite3.h"] = { "db/" },
  ["lua.h"] = LUA_PLACES,
  ["lauxlib.h"] = LUA_PLACES,
  ["mpi.h"] = { "tuner/mpi/" },
}

local function starts_with_any(text, starts)
  for _, start in ipairs(starts) do
    if text:sub(1, #start) == start then
      return true
    end
  end
  return false
end

for folder, uses in pairs(USES) do
  it(folder .. "/ uses only what it may", function()
    local pattern = [[#include ["<].*|require[ (]+"[a-z_.]+"]]
    local found = system.output { "grep", "-rEo", "--include=*.[ch]", "--include=*.lua", pattern,
      folder }
    for path, name in found:gmatch '([^\n:]+):[^"<]*["<]([^">]+)' do
      local owner = name:match "^%a+"
      local is_allowed = not USES[owner] or owner == folder or starts_with_any(name, uses)
      assert.is_true(is_allowed and starts_with_any(path, KEEPERS[name] or { "" }),
        path .. " uses " .. name)
    end
  end)
end

-- The linters let such a call pass, and on a rare path no other test may make it.
it("no Lua calls a function that its module lacks", function()
  for path in system.output { "find", "spec", "generator", "templates", "-name", "*.lua" }
    :gmatch "[^\n]+" do
    local text = system.read(path)
    for name, module in text:gmatch 'local ([%w_]+) = require "([%w_.]+)"\n' do
      for called in text:gmatch("%f[%w_.]" .. name .. '%.([%w_]+) ?[({]') do
        assert.is_not_nil(require(module)[called], ("%s calls %s.%s"):format(path, name, called))
      end
    end
  end
end)
