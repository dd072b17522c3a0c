"""What vector loads and alignment gain on one CPU core, for packed 2x2 records. The variants take
turns of about a millisecond, each on a part of the particles, and each figure is a median of ratios
within a round. That holds on a machine whose pace swings by far more than the gains."""

import ctypes
import itertools
import json
import math
import mmap
import pathlib
import random
import re
import statistics
import tempfile
import time
from dataclasses import dataclass

from matrix import output_of

HERE = pathlib.Path(__file__).resolve().parent
DIM, NEIGHBOURS, WINDOW, SHIFT_BYTES = 2, 32, 256, 8
REALS = {"f32": ("float", "f", 4), "f64": ("double", "d", 8)}
PART_PARTICLES = 16 << 10
WRAPPERS = """
void pack(void *state, void *x, void *p, void *f, size_t n) { ENTRY_pack(state, x, p, f, n); }
void sum_part(void *out, void *state, void *start, void *list, size_t n, size_t part, size_t parts)
{
    ENTRY_share(out, state, start, list, n, part, parts);
}
"""


@dataclass(frozen=True)
class Kind:
    load: str
    arithmetic: str = "matched"
    shift_bytes: int = 0


SCALAR, LOADS_ALONE, VECTOR = Kind("scalar"), Kind("vector", "scalar"), Kind("vector")
# What is gained, by which kind, over which.
QUESTIONS = [
    ("vector loads, the same scalar arithmetic", LOADS_ALONE, SCALAR),
    ("vector loads and vector arithmetic", VECTOR, SCALAR),
    ("aligned data, scalar loads", SCALAR, Kind("scalar", shift_bytes=SHIFT_BYTES)),
    ("aligned data, vector loads alone", LOADS_ALONE, Kind("vector", "scalar", SHIFT_BYTES)),
    ("aligned data, vector arithmetic", VECTOR, Kind("vector", shift_bytes=SHIFT_BYTES)),
    ("aligned instructions, on aligned data", Kind("aligned"), VECTOR),
]


def library_of(source, path, *flags):
    if not path.exists():
        output_of("cc", "-O2", "-shared", "-fPIC", *flags, "-xc", "-", "-o", path, input=source)
    return ctypes.CDLL(str(path))


def variant_of(hone, isa, element, kind, folder):
    """A library with the variant's functions `pack` and `sum_part`."""
    settings = {"isa": isa, "layout": "packed", "padding": 64, "prefetch": 0, "threads": 1,
                "load": kind.load, "arithmetic": kind.arithmetic}
    only = [word for name, value in settings.items() for word in ("--only", f"{name}={value}")]
    source = output_of(hone, "emit", "records", f"dim={DIM}", f"type={element}", "--target", isa,
                       *only)
    entry = re.search(r"void (\w+)_share\(", source)[1]
    return library_of(source + WRAPPERS.replace("ENTRY", entry), folder / f"{entry}.so",
                      "-ffp-contract=off")


def allocate(size_bytes):
    return mmap.mmap(-1, size_bytes, mmap.MAP_PRIVATE)


def address(memory, shift_bytes=0):
    return ctypes.byref(ctypes.c_char.from_buffer(memory), shift_bytes)


def race(hone, isa, element, n, rounds, folder):
    """Gives each kind's seconds for all particles, round by round."""
    real, format_letter, size = REALS[element]
    entries = DIM * DIM
    out, x = (allocate(n * DIM * size) for _ in range(2))
    p, f = (allocate(n * entries * size) for _ in range(2))
    arenas = [allocate(len(x) + len(p) + len(f) + mmap.PAGESIZE) for _ in range(2)]
    start, neighbours = allocate(8 * (n + 1)), allocate(4 * n * NEIGHBOURS)
    data = library_of((HERE / "records_data.c").read_text(), folder / "data.so", f"-DREAL={real}")
    for values in (x, p, f):
        data.draw_values(address(values), ctypes.c_size_t(len(values) // size))
    sizes = [ctypes.c_size_t(value) for value in (n, NEIGHBOURS, WINDOW)]
    data.draw_lists(address(start), address(neighbours), *sizes)

    kinds = list(dict.fromkeys(kind for _, *pair in QUESTIONS for kind in pair))
    variants = {kind: variant_of(hone, isa, element, kind, folder) for kind in kinds}
    states, parts = {}, max(1, n // PART_PARTICLES)

    def swap_and_pack():
        """Each allocation takes its turn to be shifted, in case one is faster."""
        arenas.reverse()
        for arena, shift_bytes in zip(arenas, (0, SHIFT_BYTES)):
            states[shift_bytes] = address(arena, shift_bytes)
            variants[SCALAR].pack(states[shift_bytes], *map(address, (x, p, f)), sizes[0])

    def time_part(kind, part):
        arguments = [address(out), states[kind.shift_bytes], address(start), address(neighbours),
                     *map(ctypes.c_size_t, (n, part, parts))]
        started_s = time.perf_counter()
        variants[kind].sum_part(*arguments)
        return time.perf_counter() - started_s

    swap_and_pack()
    expected = None
    for kind in kinds:
        out[:] = bytes(len(out))
        time_part(kind, 0)
        sums = memoryview(out).cast(format_letter)[:n // parts * DIM].tolist()
        expected = expected or sums
        if not all(math.isclose(*pair, abs_tol=1e-3) for pair in zip(sums, expected)):
            raise SystemExit(f"{kind} disagrees with the others")

    # Each call takes the next part, so that none finds its data in the cache.
    times_s, order, turns = {kind: [] for kind in kinds}, random.Random(1), itertools.count()
    for number in range(rounds):
        if number == rounds // 2:
            swap_and_pack()
        for kind in order.sample(kinds, len(kinds)):
            times_s[kind].append(parts * time_part(kind, next(turns) % parts))
    return times_s


def report(hone, n, rounds):
    devices = json.loads(output_of(hone, "devices", "--json"))["devices"]
    cpu = next(device for device in devices if device["id"] == "cpu")
    times_s = {}
    for element in REALS:
        with tempfile.TemporaryDirectory() as folder:
            times_s[element] = race(hone, cpu["isas"][-1], element, n, rounds, pathlib.Path(folder))
    print(f"{cpu['name']}, {cpu['isas'][-1]}, n={n}: median gain (quartiles) of {rounds} rounds")
    print("| gain from |", " | ".join(REALS), "|\n|" + " --- |" * (1 + len(REALS)))
    for question, faster, slower in QUESTIONS:
        cells = []
        for times in times_s.values():
            low, median, high = statistics.quantiles(
                before / after for before, after in zip(times[slower], times[faster]))
            cells.append(f"{median:.3f}× ({low:.2f}–{high:.2f})")
        print(f"| {question} |", " | ".join(cells), "|")
    print("| time with scalar loads |", " | ".join(
        f"{1e3 * statistics.median(times[SCALAR]):.0f} ms" for times in times_s.values()), "|")
