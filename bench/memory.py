"""The peak memory of hone's own processes, gcc apart, in the course of a long search.

usage: python3 bench/memory.py HONE [VARIANTS]
"""

import argparse
import json
import os
import re
import subprocess
import tempfile
import time
from pathlib import Path
from select import select

SOURCE = """
void reference(int *y) { *y = 1; }
void one(int *y) { *y = A + B + C >= 0; }
"""
SPEC = """
local function below(count)
  local values = {}
  for value = 0, count - 1 do values[value + 1] = value end
  return values
end
return hone.external {
  name = "one", source = "one.c", reference = "reference",
  tune = { A = below(%d), B = below(10), C = below(10) },
  args = { hone.output { "y", type = "i32", count = 1 } },
}
"""
ROLES = ["tune", "worker", "compiler"]
SAMPLE_S = 0.02
PIPE_BYTES = 1 << 16


def note_peaks(tuner, peaks_kb):
    """Of the tuner and its children. The kernel keeps each one's high-water mark."""
    children = Path(f"/proc/{tuner}/task/{tuner}/children").read_text().split()
    for process in [str(tuner), *children]:
        try:
            status = Path(f"/proc/{process}/status").read_text()
            command = Path(f"/proc/{process}/cmdline").read_text().split("\0")
        except OSError:
            continue
        if peak := re.search(r"VmHWM:\s*(\d+)", status):
            roles = [role for role in ROLES if role in command]
            peaks_kb[process] = ("".join(roles), int(peak[1]))


def measure(program, variants):
    """(Time, peak kB by role) pairs. Output is read slowly, so that the tuner is seen while it prints."""
    peaks_kb, samples, printed = {}, [], b""
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "one.c").write_text(SOURCE)
        Path(folder, "one.lua").write_text(SPEC % (variants // 100))
        command = [program, "tune", f"{folder}/one.lua", "--strategy", "exhaustive", "--json"]
        environment = {**os.environ, "XDG_CACHE_HOME": folder, "HONE_DB": f"{folder}/hone.db"}
        with subprocess.Popen(command, env=environment, stdout=subprocess.PIPE) as tuner:
            while True:
                is_ready = select([tuner.stdout], [], [], SAMPLE_S)[0]
                note_peaks(tuner.pid, peaks_kb)
                sizes_kb = [sum(kb for own, kb in peaks_kb.values() if own == r) for r in ROLES]
                samples.append((time.monotonic(), sizes_kb))
                if is_ready:
                    printed += (piece := os.read(tuner.stdout.fileno(), PIPE_BYTES))
                    if not piece:
                        break
    result = json.loads(printed)["results"][0]
    assert result["counts"] == {"ok": variants} and len(result["variants"]) == variants
    return samples


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("hone")
    parser.add_argument("variants", nargs="?", type=int, default=10000, help="to a hundred")
    options = parser.parse_args()
    samples = measure(options.hone, options.variants // 100 * 100)
    print("| peak so far, MB | tuner | worker | compilers' parents | all |\n" + "| --- " * 5 + "|")
    for share in [0.1, 0.25, 0.5, 0.75, 1]:
        until_s = samples[0][0] + share * (samples[-1][0] - samples[0][0])
        sizes_kb = [sizes for at_s, sizes in samples if at_s <= until_s or share == 1][-1]
        cells = " | ".join(f"{size * 1024 / 1e6:.1f}" for size in [*sizes_kb, sum(sizes_kb)])
        print(f"| {share:.0%} of the run | {cells} |")


if __name__ == "__main__":
    main()
