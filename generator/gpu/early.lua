-- Early launches: from compute capability 9.0, CUDA can start a kernel while the one before it in
-- the stream ends, which saves a microsecond a call. The kernel then waits for that one by itself,
-- before it touches memory, so the stream's order holds.
local early = {}

local FIRST_CAPABILITY = 90

---A kernel's first statement.
early.WAIT = [[
#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ >= 900
asm volatile("griddepcontrol.wait;" ::: "memory"); /* for the kernel before this one */
#endif]]

---The host function through which such a kernel is launched.
early.LAUNCHER = [[
#if defined(CUDART_VERSION) && CUDART_VERSION >= 11080
/* Driver 580 can hang if a stream or a graph is destroyed with early launches still under way. So
 * they go only to the default stream, which lasts, unless the application vouches for its own. */
static inline bool hone_stream_lasts(cudaStream_t stream)
{
#if defined(HONE_STREAMS_OUTLIVE_WORK)
    cudaStreamCaptureStatus capture = cudaStreamCaptureStatusNone;
    return cudaStreamIsCapturing(stream, &capture) == cudaSuccess &&
           capture == cudaStreamCaptureStatusNone;
#elif defined(CUDA_API_PER_THREAD_DEFAULT_STREAM)
    return stream == cudaStreamLegacy;
#else
    return stream == 0 || stream == cudaStreamLegacy;
#endif
}
#endif

/* Only code that was compiled for 9.0 or later has the wait, and an application may hold older code
 * for any device. */
template <class Kernel>
static inline cudaError_t hone_launch_early(Kernel *kernel, dim3 grid, dim3 block, void **arguments,
                                            cudaStream_t stream)
{
#if defined(CUDART_VERSION) && CUDART_VERSION >= 11080
    static signed char known[64]; /* by device: 1 if this unit's kernels wait, -1 if not */
    int device = 0;
    if (hone_stream_lasts(stream) && cudaGetDevice(&device) == cudaSuccess &&
        device < (int)sizeof known) {
        signed char waits = __atomic_load_n(&known[device], __ATOMIC_RELAXED);
        cudaFuncAttributes code;
        if (!waits && cudaFuncGetAttributes(&code, (const void *)kernel) == cudaSuccess) {
            waits = code.ptxVersion >= 90 ? 1 : -1;
            __atomic_store_n(&known[device], waits, __ATOMIC_RELAXED);
        }
        if (waits > 0) {
            cudaLaunchAttribute early = {};
            early.id = cudaLaunchAttributeProgrammaticStreamSerialization;
            early.val.programmaticStreamSerializationAllowed = 1;
            const cudaLaunchConfig_t config = {grid, block, 0, stream, &early, 1};
            return cudaLaunchKernelExC(&config, (const void *)kernel, arguments);
        }
    }
#endif
    return cudaLaunchKernel((const void *)kernel, grid, block, arguments, 0, stream);
}
]]

---Whether a variant waits by itself. One that reads through the read-only path must not: compilers
---take such a load for a constant, and may move it ahead of the wait.
---@param target GpuTarget
---@param reads_read_only boolean
---@return boolean
function early.suits(target, reads_read_only)
  return target.name == "cuda" and not reads_read_only
end

---How a step's launch is timed. Where some candidates start early, the others are charged the gap
---that an application would see, or the slower might win.
---@param device Device
---@param waits boolean
---@return Gap?
function early.gap(device, waits)
  local capability = tonumber(device.arch:match "^sm_(%d+)") or 0
  return capability >= FIRST_CAPABILITY and (waits and "overlapped" or "counted") or nil
end

---The start of a call that launches a kernel, and its end, between which go the grid, the block and
---the arguments.
---@param waits boolean?
---@param api string
---@param kernel string
---@return string, string
function early.launch_call(waits, api, kernel)
  if waits then
    return ("hone_launch_early(%s"):format(kernel), "stream)"
  end
  return ("%sLaunchKernel((const void *)%s"):format(api, kernel), "0, stream)"
end

return early
