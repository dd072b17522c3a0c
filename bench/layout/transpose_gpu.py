#!/usr/bin/env python3
"""Tunes and exports `transpose`, and races the header against PyTorch and against a copy of the
same bytes. Needs nvcc and PyTorch. Results go to $HONE_DB, as ever."""

import argparse
import ctypes
import pathlib
import sys
import tempfile

sys.path.insert(0, str(pathlib.Path(__file__).resolve().parents[1] / "application"))
from gpu import race
from matrix import ROOT, cuda_library, output_of

TUNED = [(16384, 16384), (8191, 8193), (1 << 24, 3)]
UNTUNED = [(3, 1 << 24), (5000, 12000), (1_000_003, 41)]
TYPES = {"f32": "float32", "f16": "float16"}
CALLER = """#include "tuned.h"
extern "C" int transpose_f32(float *dst, const float *src, size_t rows, size_t cols)
{ return hone_transpose_f32_cuda(dst, src, rows, cols, 0); }
extern "C" int transpose_f16(uint16_t *dst, const uint16_t *src, size_t rows, size_t cols)
{ return hone_transpose_f16_cuda(dst, src, rows, cols, 0); }
"""


def build(options, folder):
    for rows, cols in TUNED:
        print(output_of(options.hone, "tune", "transpose", f"rows={rows}", f"cols={cols}",
                        "type=" + ",".join(TYPES), "--device", "cuda:0", "--budget", options.budget))
    output_of(options.hone, "export", "transpose", "-o", folder / "tuned.h")
    (folder / "caller.cu").write_text(CALLER)
    return ctypes.CDLL(str(cuda_library(folder, folder / "caller.cu")))


def measure(torch, library, element, rows, cols):
    src = torch.rand(rows, cols, dtype=getattr(torch, TYPES[element]), device="cuda")
    dst = torch.zeros(cols, rows, dtype=src.dtype, device="cuda")
    entry = getattr(library, f"transpose_{element}")
    arguments = [ctypes.c_size_t(word) for word in (dst.data_ptr(), src.data_ptr(), rows, cols)]
    if entry(*arguments) != 0 or not torch.equal(dst, src.t()):
        sys.exit(f"wrong for {element} {rows} x {cols}")
    times_s = race(torch, {"hone": lambda: entry(*arguments),
                           "PyTorch": lambda: dst.copy_(src.t()),
                           "copy": lambda: dst.view(-1).copy_(src.view(-1))}, src.nbytes)
    rates = " | ".join(f"{2e-9 * src.nbytes / time_s:,.0f}" for time_s in times_s.values())
    print(f"| {element} | {rows} × {cols} | {rates} | {times_s['PyTorch'] / times_s['hone']:.2f}× | "
          f"{times_s['copy'] / times_s['hone']:.0%} |")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--hone", default=str(ROOT / "build/hone"))
    parser.add_argument("--budget", default="10s", help="for each shape")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        library = build(options, pathlib.Path(folder))
    import torch
    print(torch.cuda.get_device_name(), "PyTorch", torch.__version__)
    print("| type | shape | hone GB/s | PyTorch | copy | over PyTorch | of copy |")
    for element in TYPES:
        for rows, cols in TUNED + UNTUNED:
            measure(torch, library, element, rows, cols)


if __name__ == "__main__":
    main()
