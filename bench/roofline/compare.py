#!/usr/bin/env python3
"""Runs builds of mixbench and then `hone roofline --csv` on one device, and compares their CSV.

On a CPU the two sweeps differ in array size and statistic, so the peaks are then compared apart:
mixbench's first or last row and hone's exported function (best_read.c) take turns, each reporting its best
run on the same number of bytes.
"""
import argparse
import os
import pathlib
import shlex
import statistics
import subprocess
import tempfile
import time

ROOT = pathlib.Path(__file__).resolve().parents[2]
COLUMNS_A_TYPE = 4
TYPES = {"Single": "f32", "Double": "f64", "Half": "f16", "Integer": "i32"}
PINNED = {"OMP_PROC_BIND": "true", **os.environ}
PAIRED_ROWS, ROUNDS = [(0, 64), (0, 256), (512, 8)], 9  # steps and MiB


def sweep(words, **options):
    """Gives {type's label: {row: (GFLOP/s, GB/s)}} and the seconds that the command took."""
    started_s = time.monotonic()
    lines = subprocess.run(words, check=True, text=True, stdout=subprocess.PIPE,
                           **options).stdout.splitlines()
    elapsed_s = time.monotonic() - started_s
    rows = [[cell.strip() for cell in line.split(",")] for line in lines]
    labels = next(row for row in rows if row[0] == "Experiment ID")[1::COLUMNS_A_TYPE]
    points = {label: {} for label in labels}
    for row in (row for row in rows if row[0].isdigit()):
        for position, label in enumerate(labels):
            _, _, gflops, gb_per_s = row[1 + position * COLUMNS_A_TYPE:][:COLUMNS_A_TYPE]
            if gflops:
                points[label][int(row[0])] = (float(gflops), float(gb_per_s))
    return points, elapsed_s


def peak(points, column):
    return max(point[column] for point in points.values())


def peer_row(command, size_mib, steps):
    """mixbench's f32 GB/s with that many multiply-adds. Its argument counts 8 MiB."""
    with subprocess.Popen([*shlex.split(command), str(size_mib // 8)], text=True,
                          stdout=subprocess.PIPE, env=PINNED) as process:
        row = next(line for line in process.stdout if line.split(",")[0].strip() == str(steps))
        process.terminate()
    return float(row.split(",")[COLUMNS_A_TYPE])


def compare_rows(options, folder):
    print("\n| row | array | unit | hone | mixbench | ratio |\n" + "| --- " * 6 + "|")
    for steps, size_mib in PAIRED_ROWS:
        problem = ["roofline", "type=f32", f"iterations={steps}", f"n={size_mib << 18}",
                   "--device", "cpu", "--db", f"{folder}/{size_mib}.db"]
        for words in ([options.hone, "tune", *problem],
                      [options.hone, "export", *problem, "-o", f"{folder}/tuned.h"],
                      ["cc", "-O2", "-fopenmp", f"-I{folder}", ROOT / "bench/roofline/best_read.c",
                       "-lm", "-o", f"{folder}/best_read"]):
            subprocess.run(words, check=True, capture_output=True)
        rounds = []
        for _ in range(ROUNDS):
            theirs = max(peer_row(command, size_mib, steps) for command in options.mixbench)
            ours = subprocess.check_output([f"{folder}/best_read", str(size_mib), str(steps)],
                                           env=PINNED)
            rounds.append((float(ours), theirs))
        unit, factor = ("GFLOP/s", (2 * steps + 1) / 4) if steps else ("GB/s", 1)
        own, peer = (factor * statistics.median(rates) for rates in zip(*rounds))
        ratio = statistics.median(ours / theirs for ours, theirs in rounds)
        print(f"| {steps} | {size_mib} MiB | {unit} | {own:.1f} | {peer:.1f} | {ratio:.2f}× |",
              flush=True)


def compare_sweeps(options, folder):
    peers = [sweep(shlex.split(command)) for command in options.mixbench]
    own, own_s = sweep([options.hone, "roofline", "--device", options.device, "--csv",
                        "--db", options.db or f"{folder}/hone.db"],
                       env=dict(os.environ, XDG_CACHE_HOME=folder))
    print(f"seconds: hone {own_s:.1f}, mixbench {min(seconds for _, seconds in peers):.1f}\n")
    has_rates = options.device != "cpu"
    titles = ["type", "hone GFLOP/s", "mixbench", *["hone GB/s", "mixbench"] * has_rates, "rows",
              "least"]
    print("| " + " | ".join(titles) + " |\n" + "| --- " * len(titles) + "|")
    for label, points in own.items():
        best = {row: max(peer[label][row] for peer, _ in peers) for row in points}
        ratios = [points[row][0] / best[row][0] for row in points]
        peaks = [f"{peak(side, column):,.0f}" for column in range(1 + has_rates)
                 for side in (points, best)]
        print(f"| `{TYPES[label.split()[0]]}` | {' | '.join(peaks)} | "
              f"{statistics.geometric_mean(ratios):.2f}× | {min(ratios):.2f}× |", flush=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("mixbench", nargs="+", help="command lines of built programs; each row takes their best")
    parser.add_argument("--device", required=True)
    parser.add_argument("--hone", default=str(ROOT / "build/hone"))
    parser.add_argument("--db", help="default: an empty one")
    parser.add_argument("--peaks-only", action="store_true", help="CPU: leave out the sweeps")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        if not options.peaks_only:
            compare_sweeps(options, folder)
        if options.device == "cpu":
            compare_rows(options, folder)


if __name__ == "__main__":
    main()
