-- Keeps users' argument names apart from C, C++ and the names in generated code. Generated locals
-- are in LOCALS, or match one of the patterns after it.
local collections = require "generator.collections"

local names = {}

local RESERVED = collections.set [[
  alignas alignof and asm auto bitand bitor bool break case catch char class compl concept const
  constexpr continue decltype default delete do double else enum explicit export extern false float
  for friend goto if inline int long mutable namespace new noexcept not nullptr operator or private
  protected public register requires restrict return short signed sizeof static struct switch
  template this throw true try typedef typeid typename typeof union unsigned using virtual void
  volatile while xor
  co_await co_return co_yield consteval constinit const_cast dynamic_cast and_eq
  not_eq or_eq xor_eq reinterpret_cast static_assert static_cast thread_local
  I NULL EOF NAN INFINITY complex errno linux noreturn stderr stdin stdout unix memcpy memset
  min max blockDim blockIdx gridDim threadIdx warpSize dim3 cudaSuccess hipSuccess
]]
local LOCALS = collections.set [[
  bytes n i begin edge end head lane mask rest share stream thread threads turn
]]

local PATTERNS = {
  "^_", "^hone_", "^HONE_", "^t%d+$", "^[fiu]%d+x%d+$", "_x?%d+$", "_t$", "_arg$", "_head$",
  "_tail$", "_total$", "_ptr$", "^omp_", "^M_%u", "^%u[%u%d]*_M[AI][XN]$", "_EPSILON$",
  "^EXIT_",
}

---The identifier for an argument: its own name wherever that is safe.
---@param name string
---@return string
function names.safe(name)
  local is_taken = RESERVED[name] or LOCALS[name] or collections.matches_any(name, PATTERNS)
  return is_taken and name .. "_arg" or name
end

---The same for a function that has no generated locals.
---@param name string
---@return string
function names.unreserved(name)
  return RESERVED[name] and name .. "_arg" or name
end

return names
