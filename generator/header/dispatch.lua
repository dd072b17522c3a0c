-- Writes a function's variants, and for each distinct route a function that chooses among them.
-- What is left to a back end is the choice of the route.
local Writer = require "generator.writer"
local host = require "host"
local routes = require "generator.header.routes"
local skeleton = require "templates.header.skeleton"
local text = require "generator.header.text"

-- With no more tests than this, compilers inline a route, which saves the shortest calls a jump.
local MOST_INLINE_TESTS = 4

---@class Dispatch
---@field export Export
---@field machines {device: Device, route: integer, artifacts: Artifact[]}[] in order of name
---@field private parts string[] text, in which everything is defined before its use
---@field private names table<string, string> what has been written, by its key
---@field private artifacts table<string, Artifact>
---@field private variant_count integer
---@field private rest_count integer
---@field private route_numbers table<string, integer>
---@field route_count integer
local Dispatch = {}
Dispatch.__index = Dispatch

---@param export Export
---@return Dispatch
function Dispatch.new(export)
  local dispatch = { export = export, machines = {}, parts = {}, names = {}, artifacts = {} }
  dispatch.route_numbers, dispatch.variant_count, dispatch.route_count = {}, 0, 0
  dispatch.rest_count = 0
  return setmetatable(dispatch, Dispatch)
end

---Fills a skeleton with the function's name and signature, and with `values`.
---@param template string
---@param values? table<string, string>
---@return string
function Dispatch:fill(template, values)
  local interface = self.export.interface
  return text.fill(template, setmetatable(values or {}, {
    __index = {
      name = self.export.name,
      result = interface.result,
      parameters = interface.parameters,
      arguments = interface.arguments,
      ["return"] = interface.result == "void" and "" or "return ",
    },
  }))
end

---A statement that passes the call on. C forbids returning a void expression.
---@param name string
---@return string
function Dispatch:call(name)
  return self:fill("@return@@name@(@arguments@);", { name = name })
end

---@param part string
function Dispatch:add(part)
  self.parts[#self.parts + 1] = part
end

---@private
---@param part string
function Dispatch:add_once(part)
  if part ~= "" and not self.names[part] then
    self.names[part] = part
    self:add(part)
  end
end

---@return string
function Dispatch:text()
  return table.concat(self.parts, "\n")
end

---Writes an artifact under a name that no other header's has.
---@param artifact Artifact
---@param name string
function Dispatch:define(artifact, name)
  self:add_once((artifact.prelude:gsub("\n+$", "\n")))
  -- A variant stays the function that was measured, and the tests before it stay small.
  local linkage = artifact.library and "static inline" or "static HONE_OUT_OF_LINE"
  local source = artifact.source:gsub(text.identifier(artifact.entry, "an entry"), name)
    :gsub("HONE_LINKAGE", linkage):gsub("static __attribute__%(%(noinline%)%)", linkage)
  if self.export.interface.unfused then
    source = text.fill(skeleton.unfused, { source = source })
  end
  local is_threaded = (artifact.threads or 1) > 1
  self:add(is_threaded and "#ifdef _OPENMP\n" .. source .. "#endif\n" or source)
end

---Writes, once, a function that ends the program with a message.
---@param name string
---@return string name
function Dispatch:refusal(name)
  if not self.names[name] then
    self.names[name] = name
    local unused = self.export.interface.arguments:gsub("([%w_]+),?", "(void)%1;")
    self:add(self:fill(skeleton.refusal, { refusal = name, unused = unused }))
  end
  return name
end

---@private
---@param key string
---@return string name
function Dispatch:variant(key)
  if not self.names[key] then
    self.variant_count = self.variant_count + 1
    self.names[key] = ("%s_variant%d"):format(self.export.name, self.variant_count)
    self:define(self.artifacts[key], self.names[key])
  end
  return self.names[key]
end

---@private
---@param leaf Route
---@return string name
function Dispatch:leaf(leaf)
  if not leaf.team then
    return leaf.serial and self:variant(leaf.serial) or self:refusal(self.export.name .. "_refuse")
  end
  local serial, team = self:variant(leaf.serial), self:variant(leaf.team)
  local name = team .. "_or" .. serial:match("%d+$")
  if not self.names[name] then
    self.names[name] = name
    self:add_once(skeleton.fork_watch)
    self:add(self:fill(skeleton.team_or_serial, { name = name, serial = serial, team = team }))
  end
  return name
end

---@private
---@param out Writer
---@param route Route
---@param is_inline boolean
function Dispatch:write_tests(out, route, is_inline)
  if not route.branches then
    out:line(self:call(self:leaf(route)))
    return
  end
  for position, branch in ipairs(route.branches) do
    if position == 1 then
      out:open("if (%s)", branch.test)
    elseif is_inline and position > MOST_INLINE_TESTS and branch.test then
      local rest = { branches = { table.unpack(route.branches, position) } }
      self.rest_count = self.rest_count + 1
      local name = ("%s_larger%d"):format(self.export.name, self.rest_count)
      self:add(self:tests_text(rest, name, false))
      out:reopen("else")
      out:line(self:call(name))
      break
    else
      out:reopen(branch.test and ("else if (%s)"):format(branch.test) or "else")
    end
    self:write_tests(out, branch.route, is_inline)
  end
  out:close()
end

---@private
---@param route Route
---@param name string
---@param is_inline boolean
---@return string text of a function
function Dispatch:tests_text(route, name, is_inline)
  local out, linkage = Writer.new(), is_inline and "inline" or "HONE_OUT_OF_LINE"
  local values = { name = name, linkage = linkage }
  out:line(self:fill("static @linkage@ @result@ @name@(@parameters@)", values))
  out:open()
  self:write_tests(out, route, is_inline)
  out:close()
  return out:text()
end

---@param number integer
---@return string
function Dispatch:route_name(number)
  return ("%s_route%d"):format(self.export.name, number)
end

---Adds one machine, with whatever its route needs that is not yet written.
---@param results StoredResult[]
function Dispatch:add_machine(results)
  local route = routes.of_machine(self.export, results, self.artifacts)
  local key = host.encode_json(route)
  if not self.route_numbers[key] then
    self.route_count = self.route_count + 1
    self.route_numbers[key] = self.route_count
    local tests = self:tests_text(route, self:route_name(self.route_count), true)
    self:add(("/* As tuned on %s. */\n%s"):format(text.comment(results[1].machine), tests))
  end

  local used = {}
  for _, leaf in ipairs(routes.leaves(route)) do
    used[#used + 1] = self.artifacts[leaf.serial]
    used[#used + 1] = self.artifacts[leaf.team]
  end
  local machine = { device = results[1].device, route = self.route_numbers[key], artifacts = used }
  table.insert(self.machines, machine)
end

---@return string cases of a switch on the route's number
function Dispatch:cases()
  local lines = {}
  for number = 1, self.route_count do
    local ending = self.export.interface.result == "void" and "\n        break;" or ""
    local call = self:call(self:route_name(number))
    lines[number] = ("    case %d:\n        %s%s"):format(number, call, ending)
  end
  return table.concat(lines, "\n")
end

return Dispatch
