#!/usr/bin/env python3
"""Tunes and exports `copy` and `fill`, and prints Markdown tables of their rates beside those of a
built TransferBench and of CUDA's library. All are timed as TransferBench times itself, and N bytes
count as N. Needs nvcc and an NVIDIA GPU, without which TransferBench does not start."""

import argparse
import ctypes
import json
import mmap
import os
import pathlib
import statistics
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field

import transferbench
from transferbench import Transfer

HERE = pathlib.Path(__file__).resolve().parent
sys.path.insert(0, str(HERE.parent / "application"))
from matrix import ROOT, cuda_library, output_of

KIB, MIB, GIB = 1 << 10, 1 << 20, 1 << 30
# Larger transfers take the knobs that won at this size: each try costs seconds of checking a GiB.
MOST_SWEPT_BYTES = {"device": 64 * MIB, "pinned": 8 * MIB}
# GFX_BLOCK_SIZE, GFX_UNROLL, GFX_WAVE_ORDER
SETTINGS = [(block, unroll, order) for block in (256, 512)
            for unroll, order in ((1, 0), (2, 0), (4, 0), (8, 0), (4, 2), (4, 3))]
BLOCKS_PER_SM = [0.25, 1, 2, 4, 16]
PACK_BYTES = 16
SWEEP_ITERATIONS, FINAL_ITERATIONS = 30, 100
CPU_BYTES, CPU_ITERATIONS, CPU_WARM_UPS = 256 * MIB, 10, 3


class Side(ctypes.Structure):
    _fields_ = [("pinned", ctypes.c_int), ("offset_bytes", ctypes.c_size_t)]


@dataclass
class Job:
    """One `hone tune` command, and the header that it leads to."""

    kernel: str
    sizes_bytes: list
    budget_s: float
    problem: dict = field(default_factory=dict)

    def words(self):
        return [f"{name}={value}" for name, value in self.problem.items()]

    def side(self, name):
        offset_bytes = self.problem.get(f"offset_{name}", self.problem.get("offset", 0))
        return Side(name in self.problem, offset_bytes)

    def route(self, executor):
        src, dst = ("C0" if self.side(name).pinned else "G0" for name in ("src", "dst"))
        return f"{'N0' if self.kernel == 'fill' else src} {executor} {dst}"

    def suits_kernels(self):
        """TransferBench has one offset for both sides, and on CUDA its packs must be aligned."""
        src, dst = (self.side(name).offset_bytes for name in ("src", "dst"))
        return src == dst and src % PACK_BYTES == 0

    def suits_copy_engine(self):
        """TransferBench's DMA executor cannot fill, and ignores BYTE_OFFSET."""
        return self.kernel == "copy" and self.side("src").offset_bytes == 0

    def swept_as(self, size_bytes):
        route = self.route("G0")
        return route, min(size_bytes, MOST_SWEPT_BYTES["pinned" if "C0" in route else "device"])


GPU_JOBS = [
    Job("copy", [64 * KIB, MIB, 16 * MIB, 64 * MIB, GIB], 6),
    Job("copy", [256 * MIB], 2, {"offset": 16}),
    Job("copy", [GIB], 3, {"offset_src": 1}),
    Job("copy", [64 * MIB], 2, {"src": "pinned"}),
    Job("copy", [64 * MIB], 2, {"dst": "pinned"}),
    Job("fill", [64 * KIB, MIB, 16 * MIB, 64 * MIB, GIB], 5),
]


def size_word(size_bytes):
    unit, letter = next(pair for pair in ((GIB, "G"), (MIB, "M"), (KIB, "K"), (1, ""))
                        if size_bytes % pair[0] == 0)
    return f"{size_bytes // unit}{letter}"


def print_row(*cells):
    texts = [cell if isinstance(cell, str) else "–" if cell is None
             else f"{cell:,.0f}" if cell >= 100 else f"{cell:.1f}" for cell in cells]
    print("|", " | ".join(texts), "|", flush=True)


def print_head(*titles):
    print()
    print_row(*titles)
    print_row(*["---"] * len(titles))


def ratio_text(rate, *peers):
    return f"{rate / max(filter(None, peers)):.2f}×" if any(peers) else None


def tune_and_export(options, name, job, *more):
    """Gives a new folder that holds tuned.h."""
    folder = options.folder / name
    folder.mkdir()
    sizes = ",".join(map(str, job.sizes_bytes))
    (folder / "tune.txt").write_text(output_of(
        options.hone, "tune", job.kernel, f"bytes={sizes}", *job.words(), *more, "--budget",
        f"{job.budget_s * options.patience}s", "--db", folder / "hone.db"))
    output_of(options.hone, "export", job.kernel, "--db", folder / "hone.db",
              "-o", folder / "tuned.h")
    return folder


def compile_timer(folder):
    return cuda_library(folder, HERE / "timed.cu")


def sample_count(size_bytes):
    """One hiccup of the host spoils a mean of short calls, so such rates are medians of means."""
    return 9 if size_bytes <= 16 * MIB else 3 if size_bytes <= 64 * MIB else 1


def exported_rates(path, job, size_bytes):
    """GB/s of the library and of hone's function, which take turns."""
    time_calls = ctypes.CDLL(str(path)).time_calls
    time_calls.restype = ctypes.c_bool
    samples_s = [(ctypes.c_double * 2)() for _ in range(sample_count(size_bytes))]
    for mean_s in samples_s:
        if not time_calls(job.side("src"), job.side("dst"), ctypes.c_size_t(size_bytes),
                          FINAL_ITERATIONS, mean_s):
            sys.exit(f"wrong result from {path} for {size_bytes} bytes")
    return [1e-9 * size_bytes / statistics.median(means_s) for means_s in zip(*samples_s)]


def sweep(options, rows, sms):
    """Gives TransferBench's fastest transfer for each route and swept size."""
    cases = dict.fromkeys(job.swept_as(size) for job, size in rows if job.suits_kernels())
    names = ("GFX_BLOCK_SIZE", "GFX_UNROLL", "GFX_WAVE_ORDER")
    rates = transferbench.measure(options.transferbench, options.folder / "sweep", [
        Transfer(route, max(1, int(share * sms)), size, tuple(zip(names, setting)))
        for route, size in cases for setting in SETTINGS for share in BLOCKS_PER_SM],
        SWEEP_ITERATIONS)
    return {(each.route, each.size_bytes): each for each in sorted(rates, key=rates.get)}


def peer_transfers(job, size_bytes, sms, fastest):
    """TransferBench's default, its best and its DMA executor; None for what it cannot do."""
    default = best = engine = None
    offset = (("BYTE_OFFSET", job.problem["offset"]),) if "offset" in job.problem else ()
    if job.suits_kernels():
        default = Transfer(job.route("G0"), sms, size_bytes, offset)
        if won := fastest.get(job.swept_as(size_bytes)):
            best = Transfer(won.route, won.sub_executors, size_bytes, won.knobs + offset)
    if job.suits_copy_engine():
        engine = Transfer(job.route("D0"), 1, size_bytes)
    return default, best, engine


def compare_gpu(options, device):
    folders = [tune_and_export(options, f"gpu-{number}", job, "--device", "cuda:0")
               for number, job in enumerate(GPU_JOBS)]
    with ThreadPoolExecutor() as pool:
        timers = list(pool.map(compile_timer, folders))
    rows = [(job, size) for job in GPU_JOBS for size in job.sizes_bytes]
    fastest = sweep(options, rows, device["sms"])
    # The best is measured anew, since the greatest of many noisy rates is too great.
    peers = [peer_transfers(job, size, device["sms"], fastest) for job, size in rows]
    finalists = [each for three in peers for each in three if each]
    rates = transferbench.measure(options.transferbench, options.folder / "final", [
        each for turn in range(sample_count(0)) for each in finalists
        if turn < sample_count(each.size_bytes)], FINAL_ITERATIONS)
    print_head("kernel", "problem", "TransferBench default", "its best",
               "at blocks × threads, unroll, order", "its DMA", "library", "hone",
               "over TransferBench's kernels", "over the library")
    own_rates = {}
    for (job, size), three in zip(rows, peers):
        default, best, engine = map(rates.get, three)
        library, own = exported_rates(timers[GPU_JOBS.index(job)], job, size)
        setting = three[1] and "{} × {}, {}, {}".format(three[1].sub_executors,
                                                        *dict(three[1].knobs).values())
        problem = " ".join([f"bytes={size_word(size)}", *job.words()])
        print_row(f"`{job.kernel}`", f"`{problem}`", default, best, setting, engine, library, own,
                  ratio_text(own, default, best), ratio_text(own, library))
        own_rates[(job.kernel, size, *job.words())] = own
    share = own_rates["copy", GIB, "offset_src=1"] / own_rates["copy", GIB]
    print(f"\nWith its source off by one byte, hone's copy has {share:.1%} of its aligned rate.")


def threaded_rate(folder, kernel):
    output_of("cc", "-O2", "-fopenmp", "-shared", "-fPIC", f"-I{folder}", HERE / "threaded.c",
              "-o", folder / "threaded.so")
    transfer = ctypes.CDLL(str(folder / "threaded.so")).transfer
    src, dst = (mmap.mmap(-1, CPU_BYTES, mmap.MAP_PRIVATE) for _ in range(2))
    period = bytes(range(1, 252)) if kernel == "copy" else b"K"
    src.write((period * (CPU_BYTES // len(period) + 1))[:CPU_BYTES])
    dst.write(bytes(CPU_BYTES))
    arguments = [ctypes.byref(ctypes.c_char.from_buffer(side)) for side in (dst, src)]
    for count in (CPU_WARM_UPS, CPU_ITERATIONS):
        started_s = time.perf_counter()
        for _ in range(count):
            transfer(*arguments, ctypes.c_size_t(CPU_BYTES))
        mean_s = (time.perf_counter() - started_s) / count
    if dst[:] != src[:]:
        sys.exit(f"wrong result from {folder}")
    return 1e-9 * CPU_BYTES / mean_s


def compare_cpu(options):
    cpus = len(os.sched_getaffinity(0))
    routes = {"copy": "U0 C0 U0", "fill": "N0 C0 U0"}
    rates = transferbench.measure(options.transferbench, options.folder / "cpu", [
        Transfer(route, threads, CPU_BYTES) for route in routes.values()
        for threads in {1, max(1, cpus // 2), cpus}], CPU_ITERATIONS)
    rows = []
    for kernel, route in routes.items():
        for threads in sorted({1, cpus}):
            folder = tune_and_export(options, f"cpu-{kernel}-{threads}",
                                     Job(kernel, [CPU_BYTES], 2.5), "--device", "cpu",
                                     "--threads", threads)
            peer = max((rate for each, rate in rates.items()
                        if each.route == route and each.sub_executors <= threads), default=None)
            own = threaded_rate(folder, kernel)
            rows.append((f"`{kernel}`", str(threads), peer, own, ratio_text(own, peer)))
    print_head(f"CPU, `bytes={size_word(CPU_BYTES)}`", "most threads", "TransferBench", "hone", "")
    for row in rows:
        print_row(*row)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("transferbench", help="the path of TransferBenchCuda, v1.52")
    parser.add_argument("--folder", type=pathlib.Path, required=True,
                        help="a new folder, which keeps the headers and every program's output")
    parser.add_argument("--device", choices=["cuda:0", "cpu"], default="cuda:0")
    parser.add_argument("--hone", default=str(ROOT / "build/hone"))
    parser.add_argument("--patience", type=float, default=1, help="multiplies the tuning budgets")
    options = parser.parse_args()
    options.folder = options.folder.resolve()
    if options.folder.exists():
        parser.error(f"{options.folder} exists already")
    options.folder.mkdir(parents=True)

    devices = json.loads(output_of(options.hone, "devices", "--json"))["devices"]
    device = next((each for each in devices if each["id"] == options.device), None)
    if not device:
        sys.exit(f"there is no device {options.device}")
    print(f"{device['name']}: GB/s, with each byte counted once", flush=True)
    if options.device == "cpu":
        compare_cpu(options)
    else:
        compare_gpu(options, device)


if __name__ == "__main__":
    main()
