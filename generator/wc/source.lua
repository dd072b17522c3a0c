-- The source of a copy to or from write-combined memory. Whatever the configuration, each byte of
-- the mapping is touched once, in ascending order, by an access that is aligned to its own size.
local Vectors = require "generator.cpu.vectors"
local Writer = require "generator.writer"
local family = require "generator.family"
local frame = require "generator.cpu.frame"
local moves = require "generator.wc.moves"
local targets = require "generator.cpu.targets"

local source = {}

local LINE_BYTES, LEAST_VECTOR_BYTES = 64, 16
local DIRECT_STORE =
  '__asm__ __volatile__("movdir64b %%1, %%0" : : "r"(to + %d), "m"(from[%d]) : "memory");'

---@class Copier
---@field out Writer
---@field vectors Vectors
---@field isa string
---@field access "store"|"load" what is done to the mapping
---@field kind string
---@field width integer bytes

---@param copier Copier
---@param bytes integer at most 8
---@param count integer
local function write_words(copier, bytes, count)
  local out, type = copier.out, ("uint%d_t"):format(8 * bytes)
  for k = 0, count - 1 do
    if copier.access == "load" then
      out:line("const %s v%d = *(const volatile word%d *)(from + %d);", type, k, bytes, k * bytes)
    else
      out:line("%s v%d;", type, k)
      out:line("__builtin_memcpy(&v%d, from + %d, %d);", k, k * bytes, bytes)
    end
  end
  for k = 0, count - 1 do
    if copier.access == "load" then
      out:line("__builtin_memcpy(to + %d, &v%d, %d);", k * bytes, k, bytes)
    else
      out:line("*(volatile word%d *)(to + %d) = v%d;", bytes, k * bytes, k)
    end
  end
end

---@param copier Copier
---@param bytes integer
---@param count integer
local function write_vectors(copier, bytes, count)
  local out, register = copier.out, copier.vectors.target.register
  local type = copier.vectors:type("f32", bytes // 4)
  local move = moves.mapped(copier.isa, copier.access, copier.kind, count)
  local function operands(first, mark)
    local list = {}
    for position = 1, move.vectors do
      list[position] = ('"%s%s"(v%d)'):format(mark, register, first + position - 1)
    end
    return table.concat(list, ", ")
  end
  for k = 0, count - 1 do
    out:line(copier.access == "load" and "%s v%d;" or "const %s v%d = *(const %s *)(from + %d);",
      type, k, type, k * bytes)
  end
  for k = 0, count - 1, move.vectors do
    if copier.access == "load" then
      out:line('__asm__ __volatile__("%s" : %s : "%s"(*(const %s *)(from + %d)) : "memory");',
        move.text, operands(k, "="), move.memory, type, k * bytes)
    else
      out:line('__asm__ __volatile__("%s" : "=%s"(*(%s *)(to + %d)) : %s : "memory");', move.text,
        move.memory, type, k * bytes, operands(k, ""))
    end
  end
  for k = 0, copier.access == "load" and count - 1 or -1 do
    out:line("*(%s *)(to + %d) = v%d;", type, k * bytes, k)
  end
end

---Writes a block that moves this many bytes, a power of two, and steps past them.
---@param copier Copier
---@param head string the statement that the block belongs to
---@param bytes integer
local function write_block(copier, head, bytes)
  local out, width = copier.out, math.min(copier.width, bytes)
  out:open(head)
  if copier.kind == "direct" and bytes >= LINE_BYTES then
    for offset = 0, bytes - 1, LINE_BYTES do
      out:line(DIRECT_STORE, offset, offset)
    end
  else
    (width > 8 and write_vectors or write_words)(copier, width, bytes // width)
  end
  out:line("to += %d, from += %d, bytes -= %d;", bytes, bytes, bytes)
  out:close()
end

---@param out Writer
---@param arch string
---@param strength "store"|"load"|"full"|"acquire"
local function write_fence(out, arch, strength)
  local function write_for(known)
    out:line('__asm__ __volatile__("%s" : : : "memory");', moves.FENCES[known][strength])
  end
  if arch ~= "any" then
    return write_for(arch)
  end
  out:line("#if defined(__x86_64__)")
  write_for("x86_64")
  out:line("#elif defined(__aarch64__)")
  write_for("aarch64")
  out:line("#else")
  out:line("__sync_synchronize();")
  out:line("#endif")
end

---Even plain loads of such memory may pass an earlier load, such as that of a flag which says that
---the data is ready. Streaming loads may also come from a line that was read before, which only a
---full fence rules out.
---@param out Writer
---@param arch string
---@param streams boolean
local function write_opening_fence(out, arch, streams)
  out:line("/* Loads of such memory must not pass earlier loads. */")
  if not streams then
    return write_fence(out, arch, "acquire")
  end
  out:open("if (bytes < %d)", LEAST_VECTOR_BYTES)
  write_fence(out, arch, "acquire")
  out:close()
  out:open("else")
  out:line("/* Nor must a streaming load come from a line that was read before. */")
  write_fence(out, arch, "full")
  out:close()
end

---@param copier Copier
---@param unroll integer
local function write_copy(copier, unroll)
  local out, mapped = copier.out, copier.access == "store" and "to" or "from"
  local turn_bytes = unroll * (copier.kind == "direct" and LINE_BYTES or copier.width)
  out:line("/* Up to a line of the mapping. A piece that is too long leaves all wider ones out. */")
  out:open("if (__builtin_expect((uintptr_t)%s %% %d != 0, 0))", mapped, LINE_BYTES)
  for power = 0, 5 do
    write_block(copier, ("if ((uintptr_t)%s & %d && bytes >= %d)"):format(mapped, 1 << power,
      1 << power), 1 << power)
  end
  out:close()
  write_block(copier, ("while (bytes >= %d)"):format(turn_bytes), turn_bytes)
  if turn_bytes > LINE_BYTES then
    write_block(copier, ("while (bytes >= %d)"):format(LINE_BYTES), LINE_BYTES)
  end
  out:open("if (bytes > 0)")
  for power = 5, 0, -1 do
    if 1 << power < turn_bytes then
      write_block(copier, ("if (bytes & %d)"):format(1 << power), 1 << power)
    end
  end
  out:close()
end

---@param copy MappedCopy
---@param config Config
---@return CpuArtifact
function source.artifact(copy, config)
  local target, out = targets[config.isa], Writer.new()
  local access = copy.mapped == "dst" and "store" or "load"
  out:line("/* %s: %s */", copy.name, family.settings(config))
  out:line(frame.qualifiers("HONE_LINKAGE", target))
  out:line("void %s(%s)", family.ENTRY, (family.parameters(copy)))
  out:open()
  local vectors = Vectors.new(out, target, 1, { out = out:fork(), declared = {} })
  for power = 0, 3 do
    out:line("typedef uint%d_t word%d __attribute__((may_alias));", 8 << power, 1 << power)
  end
  out:line("uint8_t *to = (uint8_t *)dst;")
  out:line("const uint8_t *from = (const uint8_t *)src;")
  if access == "load" then
    write_opening_fence(out, target.arch, config.load == "stream")
  end
  write_copy({
    out = out, vectors = vectors, isa = target.name, access = access,
    kind = tostring(config[access]), width = moves.SETS[config.isa].bytes,
  }, config.unroll --[[@as integer]])
  write_fence(out, target.arch, access)
  out:close()

  local features = { table.unpack(target.features) }
  features[#features + 1] = config.store == "direct" and "movdir64b" or nil
  local text, entry = family.named(copy.name, out:text())
  return {
    backend = "cpu", arch = target.arch, prelude = frame.prelude(), source = text, entry = entry,
    features = features, threads = 1, config = config,
  }
end

return source
