#!/usr/bin/env python3
"""Tunes each configuration of Spatter's JSON files, exports the winner, and races it (race.cc)
against builds of Spatter's library.

A ratio is the median over the rounds of one race, against the build that comes closest. Where no
cache holds the arrays, a tuned streaming kernel runs on them in the same rounds, as the cap.
"""

import json
import os
import re
import shlex
import statistics
import subprocess
import tempfile
import time
from pathlib import Path

import suite
from suite import run

STREAM_BYTES = 1 << 28
UPDATE = """return hone.kernel {
  name = "update", problem = { n = 1, type = "f64" }, args = { hone.inout { "x" } },
  body = function(v, i) v.x[i] = v.x[i] + 1 end,
}
"""
STREAMS = """
#define STREAM(name) size_t name(double *dst, const double *src, size_t n)
volatile double total;
STREAM(sum) { total = hone_sum_f64(src, n); return 8 * n; }
STREAM(fill) { hone_fill(dst, 1, 8 * n); return 8 * n; }
STREAM(copy) { hone_copy(dst, src, 8 * n); return 16 * n; }
STREAM(update) { hone_update_f64(dst, n); return 8 * n; }
"""
TUNED = """
void tuned(double *dst, const double *src, size_t count, size_t wrap) { %s(dst, src, count%s); }
"""


def export(hone, folder, name, kernels, wrapper):
    """Builds the winners in this name's database into NAME.so. `wrapper` is given the header."""
    header, source = folder / f"{name}.h", folder / f"{name}.c"
    run(hone, "export", *kernels, "--db", folder / f"{name}.db", "-o", header,
        stderr=subprocess.STDOUT)
    source.write_text(f'#include "{header.name}"\n' + wrapper(header.read_text()))
    run("cc", "-O2", "-fopenmp", "-shared", "-fPIC", source, "-o", folder / f"{name}.so")


def build_streams(hone, folder):
    update = folder / "update.lua"
    update.write_text(UPDATE)
    doubles, sized = [f"n={STREAM_BYTES // 8}", "type=f64"], [f"bytes={STREAM_BYTES}"]
    problems = {"sum": doubles, "fill": sized, "copy": sized, update: doubles}
    for kernel, problem in problems.items():
        run(hone, "tune", kernel, *problem, "--device", "cpu", "--budget", "3s",
            "--db", folder / "streams.db")
    export(hone, folder, "streams", problems, lambda _: STREAMS)


def build_racers(arguments, folder):
    source, racers = Path(__file__).with_name("race.cc"), []
    run("c++", "-O1", "-std=c++17", "-fopenmp", "-DUSE_OPENMP", "-isystem", arguments.include, "-c",
        source, "-o", folder / "race.o")
    for number, build in enumerate(arguments.spatter):
        racers.append(folder / f"race{number}")
        run("c++", folder / "race.o", *shlex.split(build), "-ldl", "-o", racers[-1])
    return racers


def tune(hone, folder, configuration):
    """Leaves one.json and tuned.so, and gives the result."""
    (folder / "one.json").write_text(json.dumps([configuration]))
    for path in folder.glob("tuned.db*"):
        path.unlink()
    printed = run(hone, "spatter", "-f", folder / "one.json", "--device", "cpu", "--json",
                  "--db", folder / "tuned.db")
    return json.loads(printed)["results"][0]


def compare(arguments, folder, racers, path, number, configuration):
    start_s = time.monotonic()
    result = tune(arguments.hone, folder, configuration)
    tuning_s = time.monotonic() - start_s
    wrap = "" if result["problem"]["kind"] == "gs" else ", wrap"
    export(arguments.hone, folder, "tuned", ["spatter"],
           lambda header: TUNED % (re.search(r"(hone_spatter_[a-z]+_\w{6})\(", header)[1], wrap))
    lines = result["notes"]["line_bytes"]
    is_far = 8 * suite.delta_of(configuration) * configuration["count"] >= STREAM_BYTES // 2
    races = []
    for racer in racers:
        printed = run(racer, folder / "one.json", folder / "tuned.so", folder / "streams.so",
                      suite.stream_for(result) if is_far else "none",
                      env=dict(os.environ, OMP_PROC_BIND="true"))
        races.append([list(map(float, line.split())) for line in printed.splitlines()])
    ratio = min(statistics.median(times[0] / times[1] for times in race) for race in races)
    rounds = [times for race in races for times in race]
    gb_per_s = 1e-9 * result["spatter"]["bytes"] / statistics.median(times[1] for times in rounds)
    cap = statistics.median(lines * times[2] / times[1] for times in rounds) if is_far else None
    row = suite.Row(path.stem, number, configuration, result, gb_per_s, ratio, cap, tuning_s)
    suite.print_row(row)
    return row


def main():
    parser = suite.parser_of(__doc__)
    parser.add_argument("--include", required=True, help="the folder with Spatter/Input.hh")
    parser.add_argument("--spatter", action="append", required=True,
                        help="linker words for libSpatter and its OpenMP runtime; may repeat")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        racers = build_racers(arguments, folder)
        build_streams(arguments.hone, folder)
        suite.print_tables([
            compare(arguments, folder, racers, path, number, configuration)
            for path in arguments.files
            for number, configuration in enumerate(suite.read(path, arguments.most_bytes))])


if __name__ == "__main__":
    main()
