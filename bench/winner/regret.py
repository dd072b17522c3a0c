"""How much slower each tool's pick is than the space's true best, over repeated tuning runs.

usage: python regret.py HONE gpu-triad|cpu-matmul [--runs N] [--seconds S]
Either takes over two minutes, nearly all of it in Kernel Tuner.
The truth is a long exhaustive run by a third timer: every configuration in shuffled rounds, and
then the leaders and all picks for as long again.
"""

import argparse
import json
import os
import random
import statistics
import subprocess
import tempfile
import time

from cases import CASES
from tools import run_hone, run_peer

LEADERS = 12


def key_of(config):
    return tuple(sorted(config.items()))


def relative_times(samplers, seconds):
    """Each sampler's median time, as a share of its round's median, so that drift cancels."""
    shares = {key: [] for key in samplers}
    end = time.monotonic() + seconds
    while time.monotonic() < end:
        times = {key: samplers[key]() for key in random.sample(list(samplers), len(samplers))}
        pace = statistics.median(times.values())
        for key, sample in times.items():
            shares[key].append(sample / pace)
    return {key: statistics.median(values) for key, values in shares.items()}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("hone")
    parser.add_argument("case", choices=[name for name in CASES if hasattr(CASES[name], "sampler")])
    parser.add_argument("--runs", type=int, default=10)
    parser.add_argument("--seconds", type=float, default=8, help="for each half of the truth")
    options = parser.parse_args()
    program, case = os.path.abspath(options.hone), CASES[options.case]()

    picks = {"hone": [], "Kernel Tuner": []}
    with tempfile.TemporaryDirectory() as folder:
        for _ in range(options.runs):
            picks["hone"].append(key_of(run_hone(program, case, folder, "--fresh").winner))
            os.remove(f"{folder}/hone.db")  # or the last winner would be invited to the final
            picks["Kernel Tuner"].append(key_of(run_peer(case, "unverified").winner))

    space = subprocess.check_output([program, "space", case.hone[0], "--json"])
    samplers = {key_of(c): case.sampler(c) for c in json.loads(space)["spaces"][0]["configurations"]}
    for sample in samplers.values():
        sample()
    rough = relative_times(samplers, options.seconds)
    finalists = set(sorted(rough, key=rough.get)[:LEADERS]).union(*picks.values())
    truth = relative_times({key: samplers[key] for key in finalists}, options.seconds)

    for tool, keys in picks.items():
        regrets = sorted(100 * (truth[key] / min(truth.values()) - 1) for key in keys)
        each = " ".join(f"{regret:.1f}" for regret in regrets)
        print(f"{tool:13} median {statistics.median(regrets):.2f}%  worst {regrets[-1]:.2f}%  ({each})")


if __name__ == "__main__":
    main()
