---@meta
-- The records inside the generator. Those that leave it (Kernel, CpuArtifact) are in
-- spec/types.lua.

---What hone.input, output, inout, scalar, sum, min and max return: the user's keys, and these.
---@class Declaration
---@field role "input"|"output"|"inout"|"scalar"|"reduction"
---@field name string
---@field file string
---@field line integer
---@field data_file? any what the user wrote as `file`
---@field combine? Combine reductions
---@field [string] any

---One problem of one kernel on one device: all that a lowering is told.
---@class Job
---@field kernel Kernel
---@field problem Problem
---@field device Device
---@field count integer the problem's `n` or `bytes`
---@field footprint_bytes integer the size of all its buffers together
---@field cases fun(): KernelCase[] those of the workload; made on the first call

---Its `args` are the kernel's (a reduction is an output of one element), then the size as a u64
---scalar.
---@class KernelCase: Case
---@field count integer the value of the size argument

---A lowering's share of a Plan; the fields mean what they do there.
---@class Lowered
---@field schedule ScheduleParameter[]
---@field where string[]
---@field default Config
---@field hints? Config[]
---@field baseline {name: string, config: Config}
---@field pads? integer[]
---@field tile_sizes? integer[] elements that variants take at a time; cases straddle these
---@field variant fun(config: Config): Variant
---@field artifact fun(config: Config): table?

---What `require "generator.cpu"` and `require "generator.gpu"` give.
---@class Lowering
---@field lower fun(job: Job): Lowered must not call job.cases(), but its `variant` may

---How one language spells what C leaves to libraries. Each string is a format for its operands.
---@class Dialect
---@field types table<ValueType, string>
---@field sqrt table<ValueType, string> by float type, as are the next four
---@field abs table<ValueType, string>
---@field fma table<ValueType, string>
---@field mad table<ValueType, string>
---@field infinity table<ValueType, string>
---@field mul? table<ValueType, string> where `*` might be fused with an addition
---@field from_half string f16 to f32
---@field to_half string f32 to f16, rounding to nearest
