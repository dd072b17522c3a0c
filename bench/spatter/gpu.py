#!/usr/bin/env python3
"""Runs Spatter's JSON files with hone and with a CUDA build of Spatter, and compares them.

A ratio is hone's median rate over Spatter's best run. Where no cache holds the arrays, the cap is
a tuned streaming kernel.
"""

import json
import tempfile
import time
from pathlib import Path

import suite
from suite import run

STREAM_BYTES = 1 << 30


def streaming_rates(arguments):
    """Bytes a second, counted as a result's `line_bytes` are."""
    doubles, sized = [f"n={STREAM_BYTES // 8}", "type=f64"], [f"bytes={STREAM_BYTES}"]
    rates = {}
    for kernel, problem in {"sum": doubles, "fill": sized, "copy": sized}.items():
        printed = run(arguments.hone, "tune", kernel, *problem, "--device", "cuda", "--max-evals", 8,
                      "--fresh", "--json")
        result = json.loads(printed)["results"][0]
        rates[kernel] = (result["bytes_read"] + result["bytes_written"]) / result["best"]["time_s"]
    print("streaming GB/s:", ", ".join(f"{name} {rate / 1e9:.0f}" for name, rate in rates.items()))
    return {**rates, "update": rates["copy"] / 2}


def compare(arguments, file, name, configurations, peer_rates, streaming):
    file.write_text(json.dumps(configurations))
    start_s = time.monotonic()
    printed = run(arguments.hone, "spatter", "-f", file, "--device", "cuda", "--fresh", "--json")
    tuning_s = (time.monotonic() - start_s) / len(configurations)
    for number, result in enumerate(json.loads(printed)["results"]):
        rate, lines = result["spatter"]["mb_per_s"], result["notes"]["line_bytes"]
        # Lines that several iterations share are read far more often than they are fetched.
        is_far = lines >= max(STREAM_BYTES // 16, 0.99 * result["spatter"]["bytes"])
        cap = lines / result["best"]["time_s"] / streaming[suite.stream_for(result)]
        row = suite.Row(name, number, configurations[number], result, rate / 1e3,
                        rate / next(peer_rates), cap if is_far else None, tuning_s)
        suite.print_row(row)
        yield row


def main():
    parser = suite.parser_of(__doc__)
    parser.add_argument("--spatter", required=True, help="the program")
    arguments = parser.parse_args()
    files = {path.stem: suite.read(path, arguments.most_bytes) for path in arguments.files}
    streaming = streaming_rates(arguments)
    with tempfile.TemporaryDirectory() as folder:
        file = Path(folder) / "suite.json"
        # Spatter fills its arrays on one thread, once a run, so it gets all the files as one.
        file.write_text(json.dumps(sum(files.values(), [])))
        printed = run(arguments.spatter, "-b", "cuda", "-v0", "-f", file)
        peer_rates = (float(line.split()[3]) for line in printed.splitlines()[1:])
        suite.print_tables([
            row for name, configurations in files.items()
            for row in compare(arguments, file, name, configurations, peer_rates, streaming)])


if __name__ == "__main__":
    main()
