"""Whether the model's settings hold on a kernel that had no part in choosing them.

Builds hone with each point of a grid of the settings in tuner/search/settings.h. For each kernel in
turn it picks the point that does best on the other kernels, and scores that on the one left out,
with other seeds. Run it from the repository's root, after `ninja`.
"""

import argparse
import itertools
import json
import subprocess
from pathlib import Path

import numpy

GRID = {
    "features": {
        "order": ["SEES_ALIGNMENT=0"],
        "alignment": ["SEES_ALIGNMENT=1", "HEAD_START=0"],
        "head-start": ["SEES_ALIGNMENT=1", "HEAD_START=0.5"],
    },
    "ambition": {"0": ["AMBITION=0"], "0.5": ["AMBITION=0.5"]},
    "merit": {"rank": ["SPREADS_LEADERS=0"], "root": ["SPREADS_LEADERS=1"]},
    "fit": {"none": ["FIT_STEPS=0"], "learnt": ["FIT_STEPS=3"]},
}
POINTS = list(itertools.product(*GRID.values()))
SOURCES = ["model.c", "surrogate/features.c", "surrogate/fit.c"]
CHOOSING = ["--max-evals", "50", "--seed", "1"]
SCORING = ["--max-evals", "200", "--seed", "2"]


def label(point):
    return " ".join(f"{name}={value}" for name, value in zip(GRID, point))


def build(folder, point):
    """Objects that come before the archive take the place of its own."""
    program = folder / "-".join(["hone", *point])
    if not program.exists():
        link = subprocess.check_output(["ninja", "-t", "commands", "-s", "build/hone"], text=True)
        words = link.split()
        words[words.index("-o") + 1] = f"{program}.new"
        settings = [word for values, value in zip(GRID.values(), point) for word in values[value]]
        words[1:1] = ["-std=c11", "-D_GNU_SOURCE", "-O2", "-I.", "-Ibuild/packages/include"]
        words[1:1] = [f"-DMODEL_{setting}" for setting in settings]
        words[1:1] = [f"tuner/search/{source}" for source in SOURCES]
        subprocess.run(words, check=True)
        Path(f"{program}.new").rename(program)
    return program


def replay(folder, point, path, options, runs):
    """The mean quality after 25, 50, … evaluations."""
    record = folder / "-".join([*point, path.name, *options[1::2], str(runs)])
    if not record.exists():
        command = [build(folder, point), "replay", path, "--json", "--runs", str(runs), *options]
        marks = json.loads(subprocess.check_output(command))["quality"]
        record.write_text(json.dumps([mark["mean"] for mark in marks]))
    return json.loads(record.read_text())


def print_row(name, choice, qualities):
    print(f"| {name} | {choice} |", " | ".join(f"{quality:.3f}" for quality in qualities), "|")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("spaces", type=Path, help="a folder of KERNEL-DEVICE.json.gz files")
    parser.add_argument("folder", type=Path, help="keeps builds and replays, so a run can resume")
    parser.add_argument("--runs", type=int, default=16, help="to choose; twice as many to score")
    arguments = parser.parse_args()
    folder = arguments.folder.resolve()
    folder.mkdir(parents=True, exist_ok=True)
    kernels = {}
    for path in sorted(arguments.spaces.glob("*.json.gz")):
        kernels.setdefault(path.name.split("-")[0], []).append(path)
    if len(kernels) < 2:
        raise SystemExit(f"{arguments.spaces} holds the spaces of fewer than two kernels")

    def qualities(point, kernel, options, runs):
        return [replay(folder, point, path, options, runs) for path in kernels[kernel]]

    early = {
        point: {
            kernel: numpy.mean(qualities(point, kernel, CHOOSING, arguments.runs))
            for kernel in kernels
        }
        for point in POINTS
    }
    print("| mean quality at 25 and 50 | settings |", " | ".join(kernels), "|")
    print("| --- " * (len(kernels) + 2) + "|")
    for point in sorted(POINTS, key=lambda point: -sum(early[point].values())):
        print_row("", label(point), early[point].values())

    print("\n| left out | chosen on the others | 25 | 50 | 100 | 200 |\n" + "| --- " * 6 + "|")
    files = []
    for kernel in kernels:
        chosen = max(POINTS, key=lambda point: sum(early[point].values()) - early[point][kernel])
        scores = qualities(chosen, kernel, SCORING, 2 * arguments.runs)
        print_row(kernel, label(chosen), numpy.mean(scores, axis=0))
        files += scores
    print_row(f"all {len(files)} files", "", numpy.mean(files, axis=0))


if __name__ == "__main__":
    main()
