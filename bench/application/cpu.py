#!/usr/bin/env python3
"""Tunes, exports, and races the header from a C application against glibc, a -ffast-math loop,
OpenBLAS, VOLK and (with --likwid) likwid-bench. Needs libopenblas-dev and libvolk2-dev."""

import argparse
import os
import pathlib
import re
import subprocess
import sys
import time
from typing import NamedTuple

import cpu_figures
import likwid
import matrix
from matrix import HERE, ROOT, Cell, output_of

TYPED = [f"{kernel}_{element}" for kernel in ("dot", "sum", "scale", "add", "triad")
         for element in ("f32", "f64")]
# Small sizes are ragged, as a caller's are: at a round one, the handling of the tail goes untimed.
TUNED_BYTES = [2200] + [8192 << 2 * step for step in range(8)]
UNTUNED_BYTES = [3000, 5800, 13_000, 21_000, 45_000, 100_000, 210_000, 700_000, 1_500_000,
                 5_000_000, 12_000_000, 50_000_000, 300_000_000]
SMALL_TUNED_BYTES, SMALL_UNTUNED_BYTES = [150, 450, 1500], [200, 333, 700, 1100]
ONE_A_LEVEL_BYTES = [13_000, 210_000, 5_000_000, 300_000_000]
LEAST_SHARED_BYTES, HEADLINE_BYTES = 128 << 10, 8192
ALL_THREADS = len(os.sched_getaffinity(0))
# At each tuned size, `tune` and the application take turns for this long.
REPLAYS_S = 0.4

# Idle OpenMP and OpenBLAS threads must soon stop spinning, or each pool slows the other.
ENVIRONMENT = {**os.environ, "GOMP_SPINCOUNT": "10000", "OPENBLAS_THREAD_TIMEOUT": "19"}
HAS_AVX512 = "avx512f" in pathlib.Path("/proc/cpuinfo").read_text()
if HAS_AVX512:  # OpenBLAS takes a processor newer than itself for a Haswell.
    ENVIRONMENT["OPENBLAS_CORETYPE"] = "SkylakeX"
ENVIRONMENT.pop("OPENBLAS_L2_SIZE", None)


class Line(NamedTuple):
    """A line of the plot. The fields after its name are those of a race in race.c."""

    name: str
    job: str
    contenders: str = "!(*_team)"
    threads: int = 1
    parts: int = 1
    spacing: int = 0
    offset: int = 0


def build(options):
    """The application gets -O2 alone; only the peer's loops get the compiler's best."""
    compiler, folder, more = os.environ.get("CC", "cc"), options.folder, []
    if options.likwid:
        more = ["-DWITH_LIKWID", likwid.write_assembly(folder, "avx512" if HAS_AVX512 else "avx")]
    output_of(compiler, "-O3", "-march=native", "-ffast-math", "-c", HERE / "plain.c",
              "-o", folder / "plain.o")
    output_of(compiler, "-O2", "-fopenmp", "-D_GNU_SOURCE", f"-I{ROOT}", f"-I{folder}", *more,
              HERE / "race.c", HERE / "cores.c", HERE / "contenders.c", folder / "plain.o",
              "-lopenblas", "-lvolk", "-lm", "-o", folder / "race")


def race(application, line, sizes_bytes):
    """Gives a cell for each size."""
    element_bytes = matrix.element_bytes(line.job)
    cells = {size // element_bytes: Cell(line.job.partition("_")[0], line.name, size, {}, highs={})
             for size in sizes_bytes}
    print(*line[1:], *cells, file=application.stdin, flush=True)
    while (row := application.stdout.readline() or sys.exit("the application failed")) != "\n":
        count, contender, time_s, high = row.split(",")
        cell = cells[int(count)]
        if contender == "loads":
            cell.loads_s = float(time_s)
        else:
            cell.times_s[contender], cell.highs[contender] = float(time_s), float(high)
    return list(cells.values())


def tune(options, function):
    """Gives the results by thread count and size. Only arithmetic is raced with threads."""
    sizes = TUNED_BYTES if function in TYPED else SMALL_TUNED_BYTES + TUNED_BYTES
    on_cpu = ("--device", "cpu")
    results = {1: matrix.tune_for_export(options, function, sizes, *on_cpu, "--threads", 1)}
    if function in TYPED and not function.startswith("sum") and ALL_THREADS > 1:
        shared = [size for size in sizes if size >= LEAST_SHARED_BYTES]
        results[ALL_THREADS] = matrix.tune_for_export(options, function, shared, *on_cpu)
    return results


def replay_s(options, function, size, result):
    """The winner's time as `tune` measures it now. Its first figure is from another pace."""
    is_library = function not in TYPED
    stand_in = next(finalist for finalist in result["finalists"]
                    if is_library or not finalist.get("baseline"))
    config = stand_in["config"]
    settings = {"pad": 0} if stand_in.get("baseline") else config
    only = [f"--only={name}={value}" for name, value in settings.items()]
    for path in options.folder.glob("replay.db*"):
        path.unlink()
    again, = matrix.tune_results(options, "replay.db", function, [size], *only, "--max-evals", 1,
                                 "--device", "cpu", "--threads", result["threads"]).values()
    time_s = next(each["time_s"] for each in again["finalists"] if each["config"] == config)
    return time_s * result["best"]["time_s"] / stand_in["time_s"]


def beside_tune(options, application, line, size, result):
    """Times hone's function just before and just after each replay of `tune`."""
    line = line._replace(spacing=0)
    alone = line._replace(contenders="hone")
    is_headline = size == HEADLINE_BYTES and line.job.startswith(("copy", "dot", "sum"))
    cell = Cell(line.job.partition("_")[0], line.name, size, {})
    if is_headline:
        cell, = race(application, line, [size])
    cell.reported_s, cell.over_tune, cell.over_itself = result["best"]["time_s"], [], []
    end_s = time.monotonic() + REPLAYS_S
    while not cell.over_tune or time.monotonic() < end_s:
        before_s = race(application, alone, [size])[0].times_s["hone"]
        tuned_s = replay_s(options, line.job, size, result)
        after_s = race(application, alone, [size])[0].times_s["hone"]
        cell.over_tune.append(after_s / tuned_s)
        cell.over_itself.append(after_s / before_s)
    return cell


def lines_of(options, function, threads, pad):
    """The first lines are one for each thread count that was tuned."""
    kernel, _, element = function.partition("_")
    usual = Line(element or "aligned", function, spacing=pad)
    lines = [usual]
    if threads > 1:
        lines.append(usual._replace(name=f"{element}, {threads} threads", threads=threads,
                                    contenders="!(loads)"))
    # likwid-bench's threads never wait for each other, so hone meets it on those terms too.
    if threads > 1 and options.likwid and kernel in ("dot", "triad"):
        lines.append(usual._replace(name=f"{element}, a part a thread", threads=threads,
                                    parts=threads, contenders="@(hone|likwid|likwid_nt)"))
    if not element:
        lines.append(usual._replace(name="odd addresses", spacing=pad + 6, offset=1))
    if element == "f64":
        lines.append(usual._replace(name="f64, 16-byte aligned", offset=16,
                                    contenders="!(likwid*|loads)"))
    if function in ("scale_f64", "triad_f64"):
        lines.append(usual._replace(name="f64, in place", job=f"{kernel}_in_place_f64"))
    return lines


def sizes_of(line):
    if line.parts > 1:
        return ONE_A_LEVEL_BYTES
    if line.threads > 1:  # Below these no contender gains from threads: the cells would be repeats.
        return [size for size in UNTUNED_BYTES if size > LEAST_SHARED_BYTES / 4]
    return (SMALL_UNTUNED_BYTES if line.job in ("copy", "fill") else []) + UNTUNED_BYTES


def measure(options, function, results, pad):
    lines, cells = lines_of(options, function, max(results), pad), []
    command = [options.folder / "race", str(matrix.element_bytes(function)), str(UNTUNED_BYTES[-1])]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True,
                          env=ENVIRONMENT) as application:
        for line in lines:
            cells += race(application, line, sizes_of(line))
        for line, by_size in zip(lines, results.values()):
            cells += [beside_tune(options, application, line, size, result)
                      for size, result in by_size.items()]
    return cells


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    matrix.add_options(parser, ["copy", "fill", *TYPED])
    parser.add_argument("--likwid", action="store_true", help="also race likwid-bench's kernels")
    options = parser.parse_args()

    for function in options.kernels:
        results = tune(options, function)
        pad = int(re.search(r"_PAD_BYTES (\d+)", matrix.export(options, [function]))[1])
        build(options)
        matrix.save(options, function, measure(options, function, results, pad))

    cells = matrix.load(options)
    cpu_figures.print_all(cells)
    if options.plot:
        matrix.plot(cells, options.plot, "Exported CPU functions")


if __name__ == "__main__":
    main()
