#!/usr/bin/env python3
"""Tunes `records` at 4M particles, and prints the best time of each layout and kind of load.
Packed records with scalar loads get a search of their own first, so that gains are over their best.
Results go to $HONE_DB, as ever. Further words go to `hone tune`: --device cpu --threads 1 offset=8
With --cpu-loads it tests instead the published finding on vector loads and alignment."""

import argparse
import json
import pathlib
import sys

sys.path.insert(0, str(pathlib.Path(__file__).resolve().parents[1] / "application"))
import records_loads
from matrix import ROOT, output_of


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--hone", default=str(ROOT / "build/hone"))
    parser.add_argument("--particles", type=int, default=4 << 20)
    parser.add_argument("--dims", default="2,3")
    parser.add_argument("--windows", default="256,8192")
    parser.add_argument("--seconds", type=float, default=20, help="for each problem")
    parser.add_argument("--cpu-loads", action="store_true")
    parser.add_argument("--rounds", type=int, default=500, help="of --cpu-loads")
    options, more = parser.parse_known_args()
    if options.cpu_loads:
        return records_loads.report(options.hone, options.particles, options.rounds)
    for dim in options.dims.split(","):
        for window in options.windows.split(","):
            tune = [options.hone, "tune", "records", f"n={options.particles}", f"dim={dim}",
                    f"window={window}", *more, "--json", "--budget"]
            output_of(*tune, f"{0.4 * options.seconds}s", "--only", "layout=packed", "--only",
                      "load=scalar")
            result = json.loads(output_of(*tune, f"{0.6 * options.seconds}s"))["results"][0]
            print(f"{result['machine']} dim={dim} window={window}: {result['advice']['text']}")
            print(f"  {result['best']['config']}, of {result['counts']}")
            print(f"  {1e3 * result['baseline']['time_s']:8.3f} ms  {result['baseline']['name']}")
            for kind in result["advice"]["layouts"]:
                print(f"  {1e3 * kind['time_s']:8.3f} ms  {kind['layout']}, {kind['load']}, "
                      f"padding {kind['padding']}", flush=True)


if __name__ == "__main__":
    main()
