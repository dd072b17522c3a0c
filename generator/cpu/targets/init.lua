-- The CPU targets, by name. A target is data: what it can do beyond the compilers' vector
-- extensions, and how to spell it in inline assembly. Each inherits from a narrower one.

---In `text`, %0 is the result and %1... are the operands.
---@class Instruction
---@field text string
---@field tied? integer the operand that the result overwrites
---@field loading? Instruction[] forms that can load one operand themselves, the best first
---@field operand? integer the one that such a form loads
---@field ratio? integer "pairs": how many neighbouring lanes it adds into one
---@field other? string "pairs": the value in all lanes of a second operand

---A way to move whole vectors. The operands of `text` are what is written, then what is read.
---@class Move
---@field text string
---@field memory string the memory operand's constraint
---@field vectors integer adjacent vectors moved at once
---@field aligned? boolean the address must be a multiple of a vector's size
---@field fence? string must follow the last such move

---What a kernel asks of an instruction set.
---@class Demands
---@field widest_bytes integer the widest type that varies from lane to lane
---@field integers boolean it computes with integers or masks
---@field recent boolean it can use fused multiply-adds, f16 conversions or gathers
---@field halves? boolean it converts to or from f16

---@class Target
---@field name string
---@field arch "any"|"x86_64"|"aarch64"
---@field features string[] for the target attribute, and to be checked at run time
---@field widths fun(demands: Demands): integer[] bytes in a vector, its full width first
---@field repeats? fun(demands: Demands): string? a narrower target that would give the same code
---@field register? string the constraint for a vector
---@field instructions table<string, Instruction> by "op type lanes"; "convert from to lanes"
---@field lacks_byte_products? boolean
---@field loads table<string, Move> by the value of `load`, but for "plain"
---@field stores table<string, Move>
---@field word_stores? table<string, Move> likewise, of 64 bits from a general register
---@field joins? table<integer, string> by a vector's bytes: loads its two halves, from %1 and %2
---@field splice? string picks 32-bit lanes of %0 and then %2 by the indices in %1, at full width
---@field masked? table<"load"|"store"|"spread"|"merge", string> the first two are formats for the
---bits in an element. `spread` loads 64 bits into every lane, and `merge` into those of a mask.
---@field gather? {text: string, mask: "vector"|"bits"} a format for the index's letter, the
---element's letter and its bytes
---@field scatter? string a format as for `gather`; the operands are mask, base, indices and value
---@field strings? table<"copy"|"fill", string> one statement that does a whole idiom

---@type Target
local scalar = {
  name = "scalar",
  arch = "any",
  features = {},
  widths = function(demands) return { demands.widest_bytes } end,
  instructions = {},
  loads = {},
  stores = {},
}

---@type table<string, Target>
local targets = { scalar = scalar }

for _, family in ipairs { "generator.cpu.targets.x86", "generator.cpu.targets.neon" } do
  local parent = scalar
  for _, target in ipairs(require(family)) do
    targets[target.name] = setmetatable(target, { __index = parent })
    parent = target
  end
end

return targets
