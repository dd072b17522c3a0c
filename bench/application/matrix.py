"""What the CPU and GPU benchmarks share: hone's commands, the cells measured, and their plot."""

import json
import pathlib
import statistics
import subprocess
import sys
from dataclasses import asdict, dataclass

HERE = pathlib.Path(__file__).resolve().parent
ROOT = HERE.parents[1]
ELEMENT_BYTES = {"f32": 4, "f64": 8}


@dataclass
class Cell:
    """One job at one size. If the size was tuned, `reported_s` is what `hone tune` measured.

    On a CPU, `highs` has the top of the 95% interval of each peer's ratio, and `loads_s` the time
    of the loads alone. For each replay of `tune`, `over_tune` has hone's time just after it over
    the replay's, and `over_itself` the same time over hone's just before."""

    panel: str
    line: str
    array_bytes: int
    times_s: dict
    reported_s: float | None = None
    highs: dict | None = None
    loads_s: float | None = None
    over_tune: list | None = None
    over_itself: list | None = None

    def best_peer(self):
        return min((name for name in self.times_s if name != "hone"), key=self.times_s.get)

    def ratio(self, peer=None):
        return self.times_s[peer or self.best_peer()] / self.times_s["hone"]


def add_options(parser, kernels):
    parser.add_argument("kernels", nargs="*", default=kernels, help="default: all")
    parser.add_argument("--hone", default=str(ROOT / "build/hone"))
    parser.add_argument("--folder", type=pathlib.Path, required=True,
                        help="keeps the database and the cells; a later run adds to them")
    parser.add_argument("--budget", help="of each `hone tune`; default: hone's own")
    parser.add_argument("--plot", help="write this SVG file (needs matplotlib)")


def output_of(*words, **options):
    words = [str(word) for word in words]
    done = subprocess.run(words, capture_output=True, text=True, **options)
    if done.returncode != 0:
        sys.exit(f"{' '.join(words)}\n{done.stdout}{done.stderr}")
    return done.stdout


def cuda_library(folder, source, *flags, name=None):
    """Compiles a CUDA source, which may include the folder's headers, into the folder."""
    library = folder / f"{name or source.stem}.so"
    output_of("nvcc", "-O2", "-arch=native", "-shared", "-Xcompiler=-fPIC", f"-I{folder}", source,
              *flags, "-o", library)
    return library


def element_bytes(function):
    return ELEMENT_BYTES.get(function.rpartition("_")[2], 1)


def tune_results(options, database, function, sizes_bytes, *more):
    """Tunes "copy" or "dot_f32" at these array sizes; gives the results that have a winner."""
    kernel, _, element = function.partition("_")
    counts = ",".join(str(size // element_bytes(function)) for size in sizes_bytes)
    problem = [f"type={element}", f"n={counts}"] if element else [f"bytes={counts}"]
    options.folder.mkdir(parents=True, exist_ok=True)
    document = output_of(options.hone, "tune", kernel, *problem, *more, "--json",
                         "--db", options.folder / database)
    return {
        result["problem"]["n" if element else "bytes"] * element_bytes(function): result
        for result in json.loads(document)["results"] if result["best"]
    }


def tune_for_export(options, function, sizes_bytes, *more):
    print("tuning", function, file=sys.stderr)
    budget = ["--budget", options.budget] if options.budget else []
    return tune_results(options, "hone.db", function, sizes_bytes, *budget, *more)


def tune(options, function, sizes_bytes, *more):
    """Gives the winners' times by size."""
    results = tune_for_export(options, function, sizes_bytes, *more)
    return {size: result["best"]["time_s"] for size, result in results.items()}


def export(options, functions):
    """Writes tuned.h, and gives its text."""
    kernels = sorted({function.partition("_")[0] for function in functions})
    output_of(options.hone, "export", *kernels, "--db", options.folder / "hone.db",
              "-o", options.folder / "tuned.h")
    return (options.folder / "tuned.h").read_text()


def save(options, function, cells):
    text = json.dumps([asdict(cell) for cell in cells])
    (options.folder / f"{function}.json").write_text(text)


def load(options):
    paths = sorted(options.folder.glob("*.json"))
    return [Cell(**cell) for path in paths for cell in json.loads(path.read_text())]


def size_text(size_bytes):
    for unit, factor in (("GB", 1e9), ("MB", 1e6), ("kB", 1e3), ("B", 1)):
        if size_bytes >= factor:
            return f"{size_bytes / factor:.3g} {unit}"


def lines_of(cells):
    lines = {}
    for cell in cells:
        if cell.reported_s is None:
            lines.setdefault((cell.panel, cell.line), []).append(cell)
    return lines


def print_summary(cells):
    print(f"{'at untuned sizes, over the best peer':42} mean  worst")
    for (panel, line), members in lines_of(cells).items():
        worst = min(members, key=Cell.ratio)
        mean = statistics.geometric_mean(cell.ratio() for cell in members)
        print(f"{panel + ', ' + line:42} {mean:4.2f}  {worst.ratio():4.2f} at "
              f"{size_text(worst.array_bytes)} ({worst.best_peer()})")

    drifts = sorted(cell.times_s["hone"] / cell.reported_s for cell in cells if cell.reported_s)
    print(f"at tuned sizes, the time over what tune reported: median "
          f"{statistics.median(drifts):.2f}, from {drifts[0]:.2f} to {drifts[-1]:.2f}; "
          f"{sum(drift <= 1.05 for drift in drifts)} of {len(drifts)} at most 1.05")


def plot(cells, path, title):
    import matplotlib

    matplotlib.use("svg")
    matplotlib.rcParams.update({"svg.fonttype": "none", "svg.hashsalt": "", "font.size": 8})
    from matplotlib import pyplot, ticker

    lines = lines_of(cells)
    panels = list(dict.fromkeys(panel for panel, _ in lines))
    rows = len(panels) // 4 + 1  # with a place left for the legend
    figure, grid = pyplot.subplots(rows, 4, figsize=(11, 2.6 * rows + 0.4), sharey=True,
                                   layout="constrained")
    axes_of = dict(zip(panels, grid.flat))
    names, curves = sorted({line for _, line in lines}), {}
    for (panel, line), members in lines.items():
        curves[line], = axes_of[panel].loglog(
            [cell.array_bytes for cell in members], [cell.ratio() for cell in members], ".-",
            color=f"C{names.index(line)}", linewidth=1)
    least = min(cell.ratio() for members in lines.values() for cell in members)
    for panel, axes in axes_of.items():
        axes.axhspan(min(0.7, 0.95 * least), 1, color="#fde8e8", zorder=0)
        axes.set(title=panel, xlabel="size of one array", ymargin=0.02)
        axes.xaxis.set_major_formatter(ticker.EngFormatter("B"))
        axes.xaxis.set_major_locator(ticker.LogLocator(100))
        axes.yaxis.set_major_locator(ticker.FixedLocator([0.5, 0.8, 1, 1.25, 1.5, 2, 3, 5, 10]))
        axes.yaxis.set_major_formatter("{x:g}×")
        axes.minorticks_off()
        axes.grid(linewidth=0.3)
    for axes in grid.flat[len(panels):]:
        axes.remove()
    figure.legend([curves[name] for name in names], names, loc="lower right", frameon=False,
                  bbox_to_anchor=(0.95, 0.1))
    figure.suptitle(f"{title}: speed over the best peer at untuned sizes (red is a loss)")
    figure.savefig(path, metadata={"Date": None, "Creator": None})
