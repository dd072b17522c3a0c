-- Nothing that was stored is lost: not to kills, other processes or a full disk.
local records = require "tests.support.records"
local system = require "tests.support.system"

local KILLS = 100 -- each of tune and of merge
local KILLED = 128 + 9

-- Sends SIGKILL to hone after `seconds`; gives whether it was still running.
local function killed_after(scratch, seconds, words)
  local result = scratch:run {
    "timeout", "--foreground", "--preserve-status", "-s", "KILL", ("%.4f"):format(seconds),
    system.program, table.unpack(words),
  }
  assert(result.status == 0 or result.status == KILLED, result.stderr)
  return result.status == KILLED
end

-- Kills at random moments up to a horizon that follows how long a whole run takes here. `attempt`
-- runs once with a time to live, and says whether it was killed.
local function kill_repeatedly(seed, attempt)
  math.randomseed(seed)
  local horizon_s, kills = 0.05, 0
  while kills < KILLS do
    local killed = attempt(0.001 + math.random() * horizon_s)
    kills = kills + (killed and 1 or 0)
    horizon_s = horizon_s * (killed and 1.03 or 0.8)
  end
end

local function import(scratch, db, device, count)
  scratch:write("cache.json", records.cache("blur", device, count))
  scratch:json { "db", "import", "cache.json", "--db", db }
end

local function dumped_lines(scratch)
  return scratch:hone({ "db", "dump", "--format", "csv" }).stdout:gmatch "[^\n]+"
end

describe("the database", function()
  local scratch, spec
  before_each(function()
    scratch = system.scratch()
    spec = records.small_kernel(scratch)
  end)

  it("stays sound and keeps its rows when tune is killed", function()
    scratch:json { "tune", spec, "n=1" }
    local n, stored = 1, {}
    kill_repeatedly(1, function(seconds)
      n = n + 1
      local killed = killed_after(scratch, seconds, { "tune", spec, "n=" .. n })
      scratch:json { "db", "check" }
      local lines = {}
      for line in dumped_lines(scratch) do
        lines[line] = true
      end
      for line in pairs(stored) do
        assert.is_true(lines[line], line)
      end
      stored = lines
      return killed
    end)
    assert.is_true(scratch:json({ "db", "check" }).studies > 1)
    assert.is_table(scratch:json({ "tune", spec, "n=" .. n }).results[1].best.config)
  end)

  it("has all of a killed merge or none of it", function()
    import(scratch, scratch.db, "mine", 10)
    import(scratch, "a.db", "a", 300)
    import(scratch, "b.db", "b", 300)
    local before = system.read(scratch.db)
    kill_repeatedly(2, function(seconds)
      local killed = killed_after(scratch, seconds, { "db", "merge", "a.db", "b.db" })
      local count = scratch:json({ "db", "check" }).measurements
      assert.is_true(count == 610 or (killed and count == 10), count)
      os.remove(scratch.db .. "-journal") -- one that was begun but is not needed may remain
      system.write(scratch.db, before)
      return killed
    end)
  end)

  it("is made and filled by eight processes at once", function()
    local result = scratch:run { "sh", "-c", [[
      for n in 1 2 3 4 5 6 7 8; do "$0" tune "$1" n=${n}00,1000 & jobs="$jobs $!"; done
      for job in $jobs; do wait $job || failed=1; done
      exit ${failed:-0}]], system.program, spec }
    assert.equal(0, result.status, result.stderr)
    local totals = scratch:json { "db", "check" }
    assert.equal(9, totals.studies)
    assert.equal(9 * 6, totals.measurements)
  end)

  it("is not written by a repeat", function()
    scratch:json { "tune", spec, "n=64..256" }
    local before = system.read(scratch.db)
    scratch:json { "tune", spec, "n=64..256" }
    assert.equal(before, system.read(scratch.db))
  end)

  local function assert_prints_and_fails(result, before)
    assert.equal(1, result.status)
    assert.matches("STEP=", result.stdout)
    assert.matches(scratch.db, result.stderr, 1, true)
    scratch:json { "db", "check" }
    assert.equal(before, system.read(scratch.db))
  end

  it("lets tune print its result when it is read-only", function()
    import(scratch, scratch.db, "a", 3)
    -- Permissions do not stop root, but SQLite reads a write version above 2 as read-only.
    local bytes = system.read(scratch.db)
    bytes = bytes:sub(1, 18) .. "\3" .. bytes:sub(20)
    system.write(scratch.db, bytes)
    local result = scratch:hone { "tune", spec }
    assert_prints_and_fails(result, bytes)
    assert.matches("read-only", result.stderr, 1, true)
  end)

  it("lets tune print its result when it cannot grow", function()
    import(scratch, scratch.db, "a", 20000)
    local before = system.read(scratch.db)
    local limited = [[trap "" XFSZ; ulimit -f 1024; exec "$0" tune "$1"]]
    assert_prints_and_fails(scratch:run { "sh", "-c", limited, system.program, spec }, before)
  end)

  it("is not taken for empty when it is out of reach", function()
    system.output { "ln", "-s", "loop", scratch:path "loop" }
    local result = scratch:hone { "query", "--machine", "all", "--db", "loop/hone.db" }
    assert.equal(1, result.status)
    assert.matches("cannot use the database loop/hone.db: Too many levels", result.stderr)
  end)

  it("may have a path as long as SQLite takes, and no longer", function()
    local folder = scratch.folder .. ("/" .. ("x"):rep(150)):rep(2) .. "/"
    local longest = folder .. ("y"):rep(504 - #folder)
    import(scratch, longest, "a", 3)
    local result = scratch:hone { "tune", spec, "--db", longest .. "y" }
    assert.equal(2, result.status)
    assert.matches("has 505 bytes, and SQLite takes at most 504", result.stderr)
  end)

  it("lies under XDG_DATA_HOME by default, with a journal that is safe on NFS", function()
    scratch:json({ "tune", spec }, { HONE_DB = false })
    assert.equal("hone.db\n", scratch:run({ "ls", "data/hone" }).stdout)
    assert.equal("\1\1", scratch:read("data/hone/hone.db"):sub(19, 20)) -- WAL would be 2, 2
  end)
end)
