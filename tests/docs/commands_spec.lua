-- Runs the commands that the docs show, page by page, on the emulated GPUs where a page needs one.
--
-- Commands are the lines of a `sh` block, and those after "$ " in any block. All that start with
-- hone are run, and so are cc and a program just built, unless their block needs some other tool.
-- A block of Lua or C whose first line is a comment holding a file name is saved under that name.
local emulator = require "tests.support.emulator"
local matches_any = require("generator.collections").matches_any
local system = require "tests.support.system"

local GPU_SIGNS = { "device cuda", "device hip", "pinned", "_wc", "convolution", "b cuda" }
local TUNING = { tune = true, roofline = true, spatter = true, survey = true }

-- Words that shorten a command's long list of problems, `unless` it matches one of those patterns.
local SHORTER = {
  { command = "tune copy", words = "bytes=64,4K", unless = { "bytes=" } },
  { command = "tune fill", words = "bytes=64,4K", unless = { "bytes=" } },
  { command = "roofline", words = "type=f32", unless = { "type=" } },
  { command = "roofline", words = "iterations=0,8", unless = { "iterations=", "%-%-ceilings" } },
  { command = "survey", words = "triad", unless = { "survey %a" } },
}

-- The same command on a problem a thousandth the size, with a short search.
local function shrink(line)
  local command = line:match "^hone (%a+)"
  line = line:gsub("%s+#.*", ""):gsub("(=%w+)%.%.%w+", "%1"):gsub("([=,]%d+)[MG]%f[^%w]", "%1K")
  for _, rule in ipairs(SHORTER) do
    if line:find("^hone " .. rule.command) and not matches_any(line, rule.unless) then
      line = line .. " " .. rule.words
    end
  end
  if TUNING[command] then
    line = line:gsub("^hone %a+", "%0 --max-evals 2"):gsub(" %-%-budget %w+", "")
  end
  return line
end

local function commands_in(block, language)
  local all, of_hone, needs_other_tool = {}, {}, false
  for text in block:gsub("\\\n", ""):gmatch "[^\n]+" do
    local line = text:match "^%$ (.*)" or language == "sh" and text
    if line then
      table.insert(all, shrink(line))
      of_hone[#of_hone + 1] = line:find "^hone " and all[#all] or nil
      needs_other_tool = needs_other_tool or not matches_any(line, { "^hone ", "^cc %-", "^%./" })
    end
  end
  return needs_other_tool and of_hone or all
end

local function read_page(page)
  local steps, commands = {}, ""
  for language, block in system.read(page):gmatch "\n```(%a*)\n(.-)```" do
    local name = block:match "^%-%- ([%w_]+%.lua)\n" or block:match "^/%* ([%w_]+%.%a+) %*/\n"
    steps[#steps + 1] = name and { name = name, text = block }
    for _, command in ipairs(commands_in(block, language)) do
      steps[#steps + 1], commands = { command = command }, commands .. command .. "\n"
    end
  end
  return steps, commands
end

local pages = system.output { "find", "README.md", "docs", "examples", "-name", "*.md" }
for page in pages:gmatch "[^\n]+" do
  local steps, commands = read_page(page)
  if commands ~= "" then
    it("the commands of " .. page .. " work", function()
      local scratch = system.scratch()
      local env = matches_any(commands, GPU_SIGNS) and emulator.env() or {}
      -- These two take their sizes from the caches.
      if matches_any(commands, { "hone roofline", "hone survey" }) then
        env.HWLOC_SYNTHETIC = system.SMALL_CACHES
      end
      env.PATH = system.program:match "(.*)/" .. ":" .. os.getenv "PATH"
      scratch:run { "ln", "-s", system.root .. "/examples", system.root .. "/tests", "." }
      -- An example's page may be read in its own folder.
      if page:find "^examples/" then
        scratch:run { "cp", "-r", page:match ".*/" .. ".", "." }
      end
      for _, step in ipairs(steps) do
        if step.name then
          scratch:write(step.name, step.text)
        else
          -- A GPU's assembly comes from the vendor's own compiler, which may not be here.
          local is_assembly = step.command:find "%-%-asm"
          local result =
            scratch:run({ "sh", "-c", step.command }, is_assembly and { PATH = env.PATH } or env)
          if is_assembly and result.status == 1 and result.stderr:find "RTC" then
            system.skip(result.stderr)
          end
          assert.equal(0, result.status, step.command .. "\n" .. result.stderr)
        end
      end
    end)
  end
end
