"""Prints the CPU benchmark's figures, a row for each of those in docs/performance.md."""

import math
import statistics

from matrix import ELEMENT_BYTES, Cell, size_text

LEAST_RATIO, MOST_DRIFT = 0.97, 1.05
L1_BYTES, L2_BYTES = 48_000, 1_000_000


def kind_of(cell):
    return cell.line.partition(", ")[2] or "one thread"


def name_of(cell):
    return f"{cell.panel} {cell.line} at {size_text(cell.array_bytes)}"


def span(values):
    values = list(values)
    return f"{min(values):.2f} to {max(values):.2f}"


def print_group(title, cells):
    if not cells:
        return
    losses = sorted((cell for cell in cells if cell.ratio() < LEAST_RATIO), key=Cell.ratio)
    sure = [cell for cell in losses if min(cell.highs.values()) < LEAST_RATIO]
    print(f"{title}: mean {statistics.geometric_mean(map(Cell.ratio, cells)):.2f}, "
          f"worst {min(map(Cell.ratio, cells)):.2f}; {len(losses)} of {len(cells)} cells under "
          f"{LEAST_RATIO}, {len(sure)} of them with 95% confidence")
    for cell in losses:
        peer = cell.best_peer()
        print(f"    {name_of(cell)}: {cell.ratio():.2f} of {peer}, at most {cell.highs[peer]:.2f}")


def print_peers(cells):
    for panel in ("copy", "fill"):
        for line in ("aligned", "odd addresses"):
            print_group(f"{panel}, {line}",
                        [cell for cell in cells if (cell.panel, cell.line) == (panel, line)])
    groups = {}
    for cell in cells:
        if cell.panel in ("dot", "scale", "add", "triad"):
            groups.setdefault(kind_of(cell), []).append(cell)
    for kind, members in groups.items():
        print_group(f"dot, scale, add, triad; {kind}", members)


def print_reductions(cells):
    for level, low, high in (("L1", 0, L1_BYTES), ("L2", L1_BYTES, L2_BYTES)):
        members = [cell for cell in cells
                   if cell.panel in ("dot", "sum") and cell.line in ELEMENT_BYTES
                   and low < cell.array_bytes * (2 if cell.panel == "dot" else 1) <= high]
        if members:
            print(f"dot and sum in {level}, over the loop: "
                  f"{span(cell.ratio('loop') for cell in members)}")
        if members and all(cell.loads_s for cell in members):
            print(f"    loads alone, over the loop: "
                  f"{span(cell.times_s['loop'] / cell.loads_s for cell in members)}; hone over "
                  f"loads alone: {span(cell.loads_s / cell.times_s['hone'] for cell in members)}")


def print_tuned(cells):
    for cell in cells:
        if cell.times_s:
            peer = "glibc" if cell.panel == "copy" else "loop"
            print(f"{cell.panel} {cell.line}, 8 KiB, over {peer}: {cell.ratio(peer):.2f}")

    for title, field in (("tune's", "over_tune"), ("its own before the replay", "over_itself")):
        medians = [statistics.median(getattr(cell, field)) for cell in cells]
        print(f"the application's time over {title}: median {statistics.median(medians):.2f}; of "
              f"{len(cells)} cells, {sum(value <= MOST_DRIFT for value in medians)} at most 5% "
              f"slower, {sum(abs(value - 1) <= MOST_DRIFT - 1 for value in medians)} within 5%")
    print("over tune's, by size: the median of all replays, and its 95% interval")
    groups = {}
    for cell in sorted(cells, key=lambda cell: ("threads" in cell.line, cell.array_bytes)):
        title = f"{size_text(cell.array_bytes)}, {kind_of(cell)}"
        groups.setdefault(title, []).extend(cell.over_tune)
    for title, ratios in groups.items():
        edge = max(0, math.floor(len(ratios) / 2 - 0.98 * math.sqrt(len(ratios))))
        ratios.sort()
        interval = span(ratios[edge:len(ratios) - edge])
        print(f"    {title}: {statistics.median(ratios):.2f}, {interval}")


def print_all(cells):
    untuned = [cell for cell in cells if not cell.reported_s]
    print_peers(untuned)
    print_reductions(untuned)
    print_tuned([cell for cell in cells if cell.reported_s])
