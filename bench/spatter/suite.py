"""What the CPU and GPU comparisons with Spatter share: the suite's files, hone, and the summary."""

import argparse
import json
import statistics
import subprocess
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]


@dataclass
class Row:
    """One configuration. `cap` is its rate in whole lines, over a streaming kernel's."""
    file: str
    number: int
    configuration: dict
    result: dict
    gb_per_s: float
    ratio: float
    cap: float | None
    tuning_s: float


def parser_of(description):
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("files", nargs="+", type=Path)
    parser.add_argument("--hone", default=ROOT / "build/hone")
    parser.add_argument("--most-bytes", type=int, help="lower counts until a sparse array fits")
    return parser


def run(*words, **options):
    return subprocess.check_output(list(map(str, words)), text=True, **options)


def delta_of(configuration):
    """The suite's patterns are lists, or UNIFORM with NR."""
    pattern = configuration.get("pattern", configuration.get("pattern-gather"))
    if isinstance(pattern, str) and pattern.endswith(":NR"):
        return int(pattern.split(":")[1]) * int(pattern.split(":")[2])
    return configuration.get("delta", 8)


def read(path, most_bytes):
    configurations = json.loads(path.read_text())
    for configuration in configurations if most_bytes else []:
        # A delta of 0 takes no memory, but as long as one of 16 would.
        most = most_bytes // (8 * (delta_of(configuration) or 16))
        configuration["count"] = min(configuration.get("count", 1024), most)
    return configurations


def stream_for(result):
    """The streaming kernel that moves lines as a result does. A line partly written is read too."""
    kind = result["problem"]["kind"]
    if "gather" in kind:
        return "sum"
    if kind == "gs":
        return "copy"
    return "update" if result["notes"]["line_bytes"] > 1.01 * result["bytes_written"] else "fill"


def print_row(row):
    winner = " ".join(f"{k}={v}" for k, v in sorted(row.result["best"]["config"].items()))
    failed = sum(variant["status"] != "ok" for variant in row.result["variants"])
    print(f"{row.file:18}{row.number:3} {row.result['problem']['kind']:13}{row.gb_per_s:8.1f} GB/s "
          f"{row.ratio:5.2f}× {f'{row.cap:4.0%} of cap' if row.cap else '':11}  {winner} "
          f"({len(row.result['variants'])} tried, {failed} failed)", flush=True)


def print_tables(rows):
    rows = [row for row in rows if delta_of(row.configuration) > 0]
    groups = {}
    for row in rows:
        groups.setdefault(f"`{row.file}`", []).append(row)
    print("\n| file | patterns | geometric mean | least | of the cap | tuning |")
    print("| --- " * 6 + "|")
    for name, group in {**groups, "all": rows}.items():
        ratios, caps = [row.ratio for row in group], [row.cap for row in group if row.cap]
        span = f"{min(caps):.0%}–{max(caps):.0%}" if caps else ""
        print(f"| {name} | {len(group)} | {statistics.geometric_mean(ratios):.2f} | "
              f"{min(ratios):.2f} | {span} | {sum(row.tuning_s for row in group):.0f} s |")

    kinds = {}
    for row in rows:
        if row.file.endswith("ustride") and row.cap:
            stride = row.configuration["pattern"].split(":")[2]
            cell = f"{row.ratio:.2f}×, {row.cap:.0%}"
            kinds.setdefault(row.result["problem"]["kind"], {})[stride] = cell
    for position, (kind, cells) in enumerate(kinds.items()):
        if position == 0:
            print("\n| stride | " + " | ".join(cells) + " |\n" + "| --- " * (len(cells) + 1) + "|")
        print(f"| {kind} | " + " | ".join(cells.values()) + " |")
