#!/usr/bin/env python3
"""Tunes, exports, and races the header against cudaMemcpy, cuBLAS, CUB, PyTorch and (given its
path) BabelStream. Needs nvcc from CUDA 13 and PyTorch, which also holds the arrays and the events.

Calls are made on the default stream, on a created one with and without HONE_STREAMS_OUTLIVE_WORK,
and from a graph. They are queued behind a kernel that sleeps, so the times are the GPU's and not
Python's."""

import argparse
import csv
import ctypes
import json
import statistics

import matrix
from matrix import HERE, Cell, output_of

FUNCTIONS = ["copy", "fill", "scale_f32", "add_f32", "triad_f32", "triad_f64", "dot_f32",
             "dot_f64", "sum_f32"]
LIBRARIES = ["cudaMemcpy", "cudaMemset", "cuBLAS", "CUB"]
GIB = 1 << 30
# Ragged: at a power of two the last tile is whole, and cudaMemcpy takes a faster path.
TUNED_BYTES = [100_000, 1_000_000, 4_000_000, 16_000_000, 64_000_000, GIB]
UNTUNED_BYTES = [66_000, 200_000, 700_000, 2_500_000, 6_000_000, 12_000_000, 30_000_000,
                 100_000_000, 409_600_000, 1_500_000_000, 4_290_000_000]
BABELSTREAM_BYTES = 409_600_000
BABELSTREAM_NAMES = {"Copy": "copy", "Triad": "triad_f64", "Dot": "dot_f64"}
DEFAULT, LASTING, CREATED, GRAPH = WAYS = ["default stream", "created stream, with the macro",
                                           "created stream", "graph"]
ROUNDS, MOST_CALLS, SLEEP_CYCLES_PER_CALL = 5, 150, 40_000


def pytorch_call(torch, kernel, a, b, c):
    result = c[0]
    return {
        "copy": lambda: a.copy_(b),
        "fill": lambda: a.fill_(63),
        "scale": lambda: torch.mul(b, 3, out=a),
        "add": lambda: torch.add(b, c, out=a),
        "triad": lambda: torch.add(b, c, alpha=3, out=a),
        "dot": lambda: torch.dot(a, b, out=result),
        "sum": lambda: torch.sum(a, 0, out=result),
    }[kernel]


def library_call(entry, arrays, stream):
    arguments = [ctypes.c_void_p(array.data_ptr()) for array in arrays]
    arguments += [ctypes.c_size_t(arrays[0].numel()), ctypes.c_void_p(stream.cuda_stream)]

    def call():
        if status := entry(*arguments):
            raise RuntimeError(f"{entry.__name__} failed with status {status}")

    return call


def check(torch, calls, kernel, arrays):
    """Drops each contender that does not give what PyTorch gives."""
    output = arrays[2][:1] if kernel in ("dot", "sum") else arrays[0]
    calls["PyTorch"]()
    expected = output.clone()
    for name, call in list(calls.items()):
        output.fill_(77)
        call()
        if not (torch.equal(output, expected) or torch.allclose(output, expected, rtol=1e-3)):
            print(f"WRONG: {name} for {kernel} of {arrays[0].numel()} elements")
            del calls[name]


def repeated(torch, call, repeats, way):
    def run():
        for _ in range(repeats):
            call()

    if way != GRAPH:
        return run
    graph = torch.cuda.CUDAGraph()
    graph.capture_begin()
    run()
    graph.capture_end()
    return graph.replay


def race(torch, calls, array_bytes, way=DEFAULT):
    repeats = max(1, min(MOST_CALLS, GIB // array_bytes))
    runs = {name: repeated(torch, call, repeats, way) for name, call in calls.items()}
    events = {name: [] for name in calls}
    for _ in range(ROUNDS):
        for name, call in calls.items():
            start, end = (torch.cuda.Event(enable_timing=True) for _ in range(2))
            torch.cuda._sleep(SLEEP_CYCLES_PER_CALL * (repeats + 4))
            call()
            start.record()
            runs[name]()
            end.record()
            end.synchronize()
            events[name].append(start.elapsed_time(end) * 1e-3 / repeats)
    return {name: statistics.median(times_s) for name, times_s in events.items()}


def measure(torch, libraries, function, reported_s, way):
    kernel, _, element = function.partition("_")
    dtype = torch.float64 if element == "f64" else torch.float32
    whole = [torch.rand(max(UNTUNED_BYTES) // dtype.itemsize, dtype=dtype, device="cuda")
             for _ in range(3)]
    cells = []
    for size in UNTUNED_BYTES + list(reported_s):
        arrays = [array[:size // dtype.itemsize] for array in whole]
        arrays = arrays if element else [array.view(torch.uint8) for array in arrays]
        calls = {"PyTorch": pytorch_call(torch, kernel, *arrays)}
        for name, library in libraries.items():
            if entry := getattr(library, f"{function}_by_{name}", None):
                calls[name] = library_call(entry, arrays, torch.cuda.current_stream())
        check(torch, calls, kernel, arrays)
        if "hone" in calls:
            cells.append(Cell(function, way, size, race(torch, calls, size, way),
                              reported_s.get(size)))
    return cells


def babelstream_times_s(path):
    """It times on the host, a call at a time, so it is a fair peer only at a large size."""
    report = output_of(path, "--csv", "-n", 20, "-s", BABELSTREAM_BYTES // 8)
    rows = csv.DictReader(report[report.index("function,"):].splitlines())
    return {BABELSTREAM_NAMES.get(row["function"]): float(row["min_runtime"]) for row in rows}


def print_targets(options, cells):
    devices = json.loads(output_of(options.hone, "devices", "--json"))["devices"]
    device = next(device for device in devices if device["id"] == "cuda:0")
    for way in WAYS:
        own = [cell for cell in cells if cell.line == way]
        untuned = [cell for cell in own if not cell.reported_s]
        small = [cell.ratio() for cell in untuned if cell.array_bytes <= 16 << 20]
        drifts = [cell.times_s["hone"] / cell.reported_s for cell in own if cell.reported_s]
        print(f"{device['name']}, {way}: mean up to 16 MiB {statistics.geometric_mean(small):.2f}, "
              f"worst {min(cell.ratio() for cell in untuned):.3f}; within 5% of tune in "
              f"{sum(abs(drift - 1) <= 0.05 for drift in drifts)} of {len(drifts)} cells")
    streams = {"fill": 1, "sum": 1, "add": 3, "triad": 3}
    for cell in cells:
        if cell.array_bytes >= GIB and cell.line == CREATED:
            moved_bytes = streams.get(cell.panel.partition("_")[0], 2) * cell.array_bytes
            rate = moved_bytes / cell.times_s["hone"]
            peers = ", ".join(f"{cell.ratio(name):.3f}x {name}"
                              for name in cell.times_s if name != "hone")
            print(f"{cell.panel}, {matrix.size_text(cell.array_bytes)}: "
                  f"{rate / device['peak_bytes_per_s']:.1%} of rated bandwidth, {peers}")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    matrix.add_options(parser, FUNCTIONS)
    parser.add_argument("--babelstream", help="the path of BabelStream's CUDA program")
    options = parser.parse_args()

    reported_s = {function: matrix.tune(options, function, TUNED_BYTES, "--device", "cuda:0")
                  for function in options.kernels}
    matrix.export(options, options.kernels)
    tuned = matrix.cuda_library(options.folder, HERE / "gpu_tuned.cu")
    lasting = matrix.cuda_library(options.folder, HERE / "gpu_tuned.cu",
                                  "-DHONE_STREAMS_OUTLIVE_WORK", name="gpu_lasting")
    if not (options.folder / "gpu_peers.so").exists():
        matrix.cuda_library(options.folder, HERE / "gpu_peers.cu", "-lcublas")
    babelstream_s = babelstream_times_s(options.babelstream) if options.babelstream else {}

    import torch

    peers = ctypes.CDLL(str(options.folder.resolve() / "gpu_peers.so"))
    if peers.start_peers() != 0:
        raise RuntimeError("cannot start cuBLAS")
    libraries = dict.fromkeys(LIBRARIES, peers)
    measured = {function: [] for function in options.kernels}
    for way in WAYS:
        libraries["hone"] = ctypes.CDLL(str((lasting if way == LASTING else tuned).resolve()))
        if way != DEFAULT and torch.cuda.current_stream() == torch.cuda.default_stream():
            torch.cuda.empty_cache()  # PyTorch keeps freed memory for the stream that had it
            torch.cuda.set_stream(torch.cuda.Stream())
        if peers.use_stream(ctypes.c_void_p(torch.cuda.current_stream().cuda_stream)) != 0:
            raise RuntimeError("cannot give cuBLAS its stream")
        for function, cells in measured.items():
            cells += measure(torch, libraries, function, reported_s[function], way)
    for function, cells in measured.items():
        for cell in cells:
            if cell.array_bytes == BABELSTREAM_BYTES and function in babelstream_s:
                cell.times_s["BabelStream"] = babelstream_s[function]
        matrix.save(options, function, cells)

    cells = matrix.load(options)
    matrix.print_summary(cells)
    print_targets(options, cells)
    if options.plot:
        matrix.plot(cells, options.plot, "Exported CUDA functions")


if __name__ == "__main__":
    main()
