#!/usr/bin/env python3
"""growth.py HONE [WORD...]: every command on a small input and on one ten times as large.

Prints wall time, processor time (compilers and workers included) and the peak memory of the largest
process, which GNU time reports. Each run starts with an empty database, unless it names one, and an
empty compile cache. With WORDs, only the rows whose names hold one of them are run.
"""
import os
import resource
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import inputs

SEED_MEASUREMENTS = 25
FEW = "--device cpu --max-evals 2"


def fleet(machines):
    return inputs.database("seed.db", machines, 4)


def sweep(sizes):
    return inputs.database("seed.db", 1, sizes)


def sizes(count):
    return "n=" + ",".join(str(1024 + 64 * position) for position in range(count))


# The row's name, what grows, its small value, and the command for a value. Commands before "&&"
# prepare for the last, and are not timed.
ROWS = [
    ("devices", "", 0, lambda _: "devices"),
    ("kernels", "", 0, lambda _: "kernels"),
    ("kernels SPEC", "taps", 150, lambda k: f"kernels {inputs.filter_spec(k)}"),
    ("emit, avx2", "taps", 150, lambda k: f"emit {inputs.filter_spec(k)} --target avx2"),
    ("emit, cuda", "taps", 150, lambda k: f"emit {inputs.filter_spec(k)} --target cuda"),
    ("emit, C file", "lines", 2000, lambda k: f"emit {inputs.external_spec(10, k)}"),
    ("space --count", "configurations", 10**5,
     lambda k: f"space {inputs.external_spec(k)} --count"),
    ("space", "configurations", 10**5, lambda k: f"space {inputs.external_spec(k)}"),
    ("space --json", "configurations", 10**5, lambda k: f"space {inputs.external_spec(k)} --json"),
    ("tune, size", "elements", 2 * 10**6, lambda k: f"tune triad n={k} {FEW}"),
    ("tune, sweep", "sizes", 2, lambda k: f"tune triad {sizes(k)} {FEW}"),
    ("tune, body", "taps", 10, lambda k: f"tune {inputs.filter_spec(k)} {FEW}"),
    ("tune, C file", "lines", 2000, lambda k: f"tune {inputs.external_spec(10, k)} {FEW}"),
    ("tune, all", "configurations", 20,
     lambda k: f"tune {inputs.external_spec(k)} --strategy exhaustive"),
    ("tune, 20 of many", "configurations", 10**5,
     lambda k: f"tune {inputs.external_spec(k)} --max-evals 20"),
    ("tune, a repeat", "machines", 100,
     lambda k: f"tune triad n=1K --device cpu --max-evals {SEED_MEASUREMENTS} --db {fleet(k)}"),
    ("spatter -p", "indices", 200, lambda k: f"spatter -p {inputs.pattern(k)} -l 64 {FEW}"),
    ("spatter -f", "patterns", 2, lambda k: f"spatter -f {inputs.spatter_file(k)} {FEW}"),
    ("roofline", "s of budget", 1, lambda k: f"roofline --device cpu --budget {k}s"),
    ("survey", "s of budget", 1, lambda k: f"survey triad dot --device cpu --budget {k}s"),
    ("replay", "records", 10**4, lambda k: f"replay {inputs.recording(k)} --max-evals 100"),
    ("replay", "evaluations", 200, lambda k: f"replay {inputs.recording(10**4)} --max-evals {k}"),
    ("query", "machines", 100, lambda k: f"query triad n=1K --db {fleet(k)}"),
    ("query", "sizes", 400, lambda k: f"query --db {sweep(k)}"),
    ("query, nearest", "sizes", 400, lambda k: f"query triad n=3..1G --db {sweep(k)}"),
    ("query --machine all", "machines", 100, lambda k: f"query --machine all --db {fleet(k)}"),
    ("query --all", "sizes", 400, lambda k: f"query --all --json --db {sweep(k)}"),
    ("query --effects", "sizes", 400, lambda k: f"query --effects --db {sweep(k)}"),
    ("query --robust", "machines", 100, lambda k: f"query --robust --machine all --db {fleet(k)}"),
    ("export", "sizes", 400, lambda k: f"export triad -o - --db {sweep(k)}"),
    ("export", "machines", 100, lambda k: f"export triad -o - --machine all --db {fleet(k)}"),
    ("report", "sizes", 400, lambda k: f"report -o - --db {sweep(k)}"),
    ("report", "machines", 100, lambda k: f"report -o - --machine all --db {fleet(k)}"),
    ("db check", "machines", 100, lambda k: f"db check --db {fleet(k)}"),
    ("db merge", "machines", 100, lambda k: f"db merge {fleet(k)}"),
    ("db import", "records", 10**4, lambda k: f"db import {inputs.recording(k)}"),
    ("db dump, csv", "machines", 100, lambda k: f"db dump --format csv --db {fleet(k)}"),
    ("db dump, t4", "records", 10**4,
     lambda k: f"db import {inputs.recording(k)} && db dump --format t4"),
    ("db prune", "machines", 100, lambda k: f"db merge {fleet(k)} && db prune triad --machine all"),
]


def children_s():
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def measure(hone, commands):
    """The last command's wall seconds, processor seconds and peak MiB."""
    Path(os.environ["HONE_DB"]).unlink(missing_ok=True)
    shutil.rmtree(Path(os.environ["XDG_CACHE_HOME"], "hone", "code"), ignore_errors=True)
    for command in commands.split("&&"):
        start_s, used_s = time.perf_counter(), children_s()
        ran = subprocess.run(["time", "-o", "peak", "-f", "%M", hone, *command.split()],
                             stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True)
        if ran.returncode != 0:
            sys.exit(f"hone {command[:100]}: status {ran.returncode}\n{ran.stderr}")
    peak_mib = int(Path("peak").read_text()) / 1024
    return time.perf_counter() - start_s, children_s() - used_s, peak_mib


def cells(wall_s, processor_s, peak_mib):
    return f"{wall_s:9.2f}{processor_s:7.2f}{peak_mib:6.0f}"


def main(hone, words):
    os.environ.update(HONE_DB=os.path.abspath("hone.db"), XDG_CACHE_HOME=os.path.abspath("cache"))
    measure(hone, f"tune triad n=1K --device cpu --max-evals {SEED_MEASUREMENTS} --db seed.db")
    print(f"{'':44}{'small':>22}{'ten times':>22}")
    headings = f"{'wall s':>9}{'cpu s':>7}{'MiB':>6}"
    print(f"{'command':22}{'small input':22}{headings}{headings}  growth")
    for name, unit, small, command in ROWS:
        if words and not any(word in name for word in words):
            continue
        first = measure(hone, command(small))
        line = f"{name:22}{f'{small:,} {unit}' if small else '':22}{cells(*first)}"
        if small:
            second = measure(hone, command(10 * small))
            line += f"{cells(*second)}{second[1] / first[1]:7.1f}x"
        print(line, flush=True)


if __name__ == "__main__":
    if len(sys.argv) < 2:
        sys.exit(__doc__)
    program = os.path.abspath(sys.argv[1])
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        main(program, sys.argv[2:])
