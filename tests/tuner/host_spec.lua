local host = require "host"
local system = require "tests.support.system"

describe("host", function()
  it("decodes JSON, and places a fault", function()
    assert.same({ a = { 1, 2.5 } }, host.decode_json '{"a": [1, 2.5],\r\n"b": null}')
    local value, message = host.decode_json '{\n"a": ]'
    assert.is_nil(value)
    assert.matches("^line 2, column 6: ", message)
  end)

  it("keeps the place of a null in an array", function()
    assert.equal("[null,1,null]", host.encode_json(host.decode_json "[null, 1, null]"))
  end)

  it("encodes sequences as arrays and all else as objects", function()
    assert.equal('[[],1,1.0,{"1":1,"3":3},{"1":1,"a":2}]',
      host.encode_json { {}, 1, 1.0, { [1] = 1, [3] = 3 }, { 1, a = 2, f = print } })
  end)

  it("refuses what JSON cannot hold", function()
    local cycle = {}
    cycle.inner = cycle
    assert.error_matches(function() host.encode_json(cycle) end, "inner contains itself")
    assert.error_matches(function() host.encode_json { rtol = 1 / 0 } end, "rtol is not a finite")
    assert.error_matches(function() host.encode_json { [true] = 1 } end, "boolean cannot be a key")
    assert.error_matches(function() host.encode_json { a = "\xe9" } end, "a is not UTF%-8")
    assert.error_matches(function() host.encode_json { ["\xe9"] = 1 } end, "key is not UTF%-8")
  end)

  it("digests a file as it digests the bytes", function()
    local scratch = system.scratch()
    assert.equal(host.digest "a\0b", host.digest_file(scratch:write("é b", "a\0b")))
    assert.equal(host.digest "", host.digest_file(scratch:write("empty", "")))
    assert.matches("No such file", select(2, host.digest_file(scratch:path "absent")))
    assert.matches("not a plain file", select(2, host.digest_file(scratch.folder)))
  end)

  it("keeps bytes where another process can read them, once", function()
    local bytes = ("\0\1\2"):rep(100000)
    assert.equal(bytes, system.output { "cat", host.keep(bytes) })
    assert.equal(host.keep(bytes), host.keep(bytes))
  end)

  it("holds the source files as they are on disk", function()
    local listed = system.output({ "sh", "-c", "ls spec/*.lua" }, { env = { LC_ALL = "C" } })
    assert.equal(listed, table.concat(host.embedded "spec", "\n") .. "\n")
    assert.equal(system.read "spec/types.lua", host.read_embedded "spec/types.lua")
    assert.is_nil(host.read_embedded "spec/absent.lua")
  end)
end)
