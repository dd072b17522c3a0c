"""The tuning jobs that hone and Kernel Tuner are both given.

Each has hone's arguments, Kernel Tuner's, and `sampler`: a timer that belongs to neither tool.
"""

import ctypes
import itertools
import subprocess
import tempfile
from pathlib import Path

import numpy

ROOT = Path(__file__).resolve().parents[2]
C_FLAGS = ["-O3", "-march=native"]
PLACEMENTS = 16

# Kernel Tuner's C back end calls a function that times itself and returns milliseconds.
TIMED_C = """
#include <time.h>
#define restrict __restrict
{source}
float timed({parameters})
{{
    struct timespec start, end;
    clock_gettime(CLOCK_MONOTONIC, &start);
    {call};
    clock_gettime(CLOCK_MONOTONIC, &end);
    return (end.tv_sec - start.tv_sec) * 1e3f + (end.tv_nsec - start.tv_nsec) * 1e-6f;
}}
"""

TRIAD_C = """
typedef float pack __attribute__((vector_size(4 * WIDTH), aligned(4)));
static void triad(float *a, const float *b, const float *c, float s, int n)
{
    for (int i = 0; i < n; i += WIDTH * UNROLL) {
        if (PREFETCH) __builtin_prefetch(b + i + PREFETCH);
        for (int k = i; k < i + WIDTH * UNROLL; k += WIDTH)
            *(pack *)(a + k) = *(const pack *)(b + k) + s * *(const pack *)(c + k);
    }
}
"""


def uniform(count, seed):
    return numpy.random.default_rng(seed).uniform(-1, 1, count).astype(numpy.float32)


def defines(config):
    return [f"-D{name}={value}" for name, value in config.items()]


def triad_data(n, size_type):
    b, c, s = uniform(n, 1), uniform(n, 2), numpy.float32(3)
    return [numpy.zeros(n, numpy.float32), b, c, s, size_type(n)], b + s * c


class GpuTriad:
    hone = [ROOT / "tests/cases/triad.lua", "--strategy", "exhaustive"]
    modes = ["unverified", "on-device", "numpy"]
    n = 1 << 24

    def __init__(self):
        arguments, self.answer = triad_data(self.n, numpy.int64)
        self.peer = dict(
            kernel_name="triad",
            kernel_source=(ROOT / "tests/cases/triad.cu").read_text(),
            problem_size=self.n,
            arguments=arguments,
            tune_params=dict(
                BLOCK=[64, 128, 256, 512, 1024],
                VEC=[1, 2, 4],
                TILE=[1, 2, 4, 8],
                STREAM_LOAD=[0, 1],
                STREAM_STORE=[0, 1],
            ),
            restrictions=["BLOCK * VEC * TILE <= 16384"],
            block_size_names=["BLOCK"],
            grid_div_x=["BLOCK", "VEC", "TILE"],
            lang="nvcuda",
        )
        self.on_device = None

    def sampler(self, config):
        import cupy

        self.on_device = self.on_device or tuple(
            cupy.asarray(a) if a.shape else a for a in self.peer["arguments"]
        )
        kernel = cupy.RawKernel(self.peer["kernel_source"], "triad", tuple(defines(config)))
        grid = self.n // (config["BLOCK"] * config["VEC"] * config["TILE"])
        start, end = cupy.cuda.Event(), cupy.cuda.Event()

        def sample(warm_up=3, calls=20):
            for call in range(warm_up + calls):
                if call == warm_up:
                    start.record()
                kernel((grid,), (config["BLOCK"],), self.on_device)
            end.record()
            end.synchronize()
            return cupy.cuda.get_elapsed_time(start, end) / calls

        return sample


class GpuConvolution:
    hone = [ROOT / "examples/convolution/convolution.lua", "--strategy", "exhaustive"]
    modes = ["unverified"]

    def __init__(self, side=2048):
        image = uniform((side + 4) ** 2, 1)
        self.peer = dict(
            kernel_name="convolution",
            kernel_source=(ROOT / "examples/convolution/convolution.cu").read_text(),
            problem_size=(side, side),
            arguments=[numpy.zeros(side**2, numpy.float32), image] + [numpy.int32(side)] * 2,
            cmem_args={"filter": uniform(25, 2)},
            tune_params=dict(
                block_size_x=[16, 32, 48, 64, 128],
                block_size_y=[1, 2, 4, 8, 16],
                tile_size_x=[1, 2, 3, 4],
                tile_size_y=[1, 2, 3, 4],
                read_only=[0, 1],
                use_padding=[0, 1],
            ),
            restrictions=[
                "block_size_x * block_size_y <= 1024",
                "use_padding == 0 or block_size_x % 32 != 0",
                "(block_size_x * tile_size_x + 4 + 31 * use_padding)"
                " * (block_size_y * tile_size_y + 4) <= 12288",
            ],
            grid_div_x=["block_size_x", "tile_size_x"],
            grid_div_y=["block_size_y", "tile_size_y"],
            lang="nvcuda",
        )


class CpuMatmul:
    hone = [ROOT / "examples/matmul/matmul.lua", "--strategy", "exhaustive"]
    modes = ["unverified", "numpy"]

    def __init__(self, n=256):
        a, b = uniform(n * n, 1), uniform(n * n, 2)
        self.answer = (a.reshape(n, n) @ b.reshape(n, n)).ravel()
        source = TIMED_C.format(
            source=(ROOT / "examples/matmul/matmul.c").read_text(),
            parameters="float *c, const float *a, const float *b, int n",
            call="matmul(c, a, b, n)",
        )
        self.peer = dict(
            kernel_name="timed",
            kernel_source=source,
            problem_size=1,
            arguments=[numpy.zeros(n * n, numpy.float32), a, b, numpy.int32(n)],
            tune_params=dict(
                BLOCK_I=[16, 32, 64], BLOCK_J=[32, 64, 128, 256], BLOCK_K=[8, 16, 32, 64, 128]
            ),
            compiler_options=C_FLAGS,
            lang="C",
        )
        # Rounds rotate among these, so that no one draw of physical pages decides.
        self.placements = [
            [page_aligned(array) for array in self.peer["arguments"][:3]] for _ in range(PLACEMENTS)
        ]

    def build(self, config, shift_bytes):
        """The timed function, starting that far into a cache line."""
        shift = ["-falign-functions=64", f"-fpatchable-function-entry={shift_bytes},{shift_bytes}"]
        with tempfile.TemporaryDirectory() as folder:
            path = f"{folder}/variant.so"
            command = ["cc", "-shared", "-fPIC", *C_FLAGS, *shift, *defines(config), "-xc", "-"]
            subprocess.run([*command, "-o", path], input=self.peer["kernel_source"], text=True,
                           check=True)
            timed = ctypes.CDLL(path).timed
        timed.restype = ctypes.c_float
        return timed

    def sampler(self, config):
        # Where its loops fall in a cache line moves a configuration by 7% and more, and is luck.
        builds = [self.build(config, shift_bytes) for shift_bytes in (0, 16, 32, 48)]
        turns = itertools.cycle(
            [ctypes.c_void_p(array.ctypes.data) for array in arrays] for arrays in self.placements
        )

        def sample():
            words = [*next(turns), int(self.peer["arguments"][3])]
            return sum(timed(*words) for timed in builds) / len(builds)

        return sample


def page_aligned(array):
    block = numpy.zeros(array.nbytes + 4096, numpy.uint8)
    view = block[-block.ctypes.data % 4096 :][: array.nbytes].view(array.dtype)
    view[:] = array
    return view


class CpuBuiltIn:
    """The spaces differ, so this one is compared in verified variants a second."""

    hone = ["triad", "n=64K", "--device", "cpu", "--strategy", "exhaustive"]
    modes = ["numpy"]

    def __init__(self):
        arguments, self.answer = triad_data(1 << 16, numpy.int32)
        source = TIMED_C.format(
            source=TRIAD_C,
            parameters="float *a, const float *b, const float *c, float s, int n",
            call="triad(a, b, c, s, n)",
        )
        self.peer = dict(
            kernel_name="timed",
            kernel_source=source,
            problem_size=1,
            arguments=arguments,
            tune_params=dict(WIDTH=[1, 2, 4, 8, 16], UNROLL=[1, 2, 4, 8], PREFETCH=[0, 128, 512]),
            compiler_options=C_FLAGS,
            lang="C",
        )


class CpuBuiltInWide(CpuBuiltIn):
    """With choices that hone leaves out at this size, so that its fixed costs weigh less."""

    hone = CpuBuiltIn.hone + [
        f"--only={values}"
        for values in ("store=plain,nt", "tail=scalar,overlap,masked", "peel=none,store,load")
    ]


CASES = {
    "gpu-triad": GpuTriad,
    "gpu-convolution": GpuConvolution,
    "cpu-matmul": CpuMatmul,
    "cpu-built-in": CpuBuiltIn,
    "cpu-built-in-wide": CpuBuiltInWide,
}
