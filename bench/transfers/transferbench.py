"""Runs a built TransferBench (v1.52) and reads its rates.

Its knobs are environment variables, so each setting needs a process, and each transfer is prepared
and checked on one core for far longer than it runs. So the processes work side by side, in the
interactive mode that pauses around the timed part, and are timed one by one while the rest wait."""

import os
import re
import statistics
import subprocess
import sys
from dataclasses import dataclass

ALONE_FROM_BYTES = 256 << 20
BEFORE_TIMING, AFTER_TIMING = b"Hit <Enter> to continue: ", b"complete. Hit <Enter> to continue: "
ENVIRONMENT = {
    "USE_INTERACTIVE": "1",
    # With 1, the host reads the blocks' clocks from managed memory after each launch, and the next
    # launch is charged for fetching those pages back.
    "USE_SINGLE_STREAM": "0",
    # glibc then keeps the arrays with which each transfer is checked, instead of mapping new ones.
    "MALLOC_MMAP_MAX_": "0",
    "MALLOC_TRIM_THRESHOLD_": str(1 << 40),
}


@dataclass(frozen=True)
class Transfer:
    """`route` is a source, an executor and a destination; `knobs` has (variable, value) pairs."""

    route: str
    sub_executors: int
    size_bytes: int
    knobs: tuple = ()


class Process:
    def __init__(self, program, stem, transfers, iterations):
        self.transfers, self.log, self.output = transfers, stem.with_suffix(".log"), b""
        listing = stem.with_suffix(".cfg")
        listing.write_text("".join(f"-1 ({each.route} {each.sub_executors} {each.size_bytes})\n"
                                   for each in transfers))
        knobs = {name: str(value) for name, value in transfers[0].knobs}
        self.child = subprocess.Popen(
            ["stdbuf", "-o0", program, listing], bufsize=0, stdin=subprocess.PIPE,
            stdout=subprocess.PIPE, stderr=subprocess.STDOUT,
            env={**os.environ, **ENVIRONMENT, **knobs, "NUM_ITERATIONS": str(iterations)})

    def wait_for(self, prompt):
        """False if the process ends instead."""
        while chunk := self.child.stdout.read(1 << 16):
            self.output += chunk
            if self.output.endswith(prompt):
                return True
        return False

    def resume(self):
        self.child.stdin.write(b"\n")

    def rates(self):
        """(transfer, GB/s) for those that ran and passed its check."""
        self.log.write_bytes(self.output)
        rates = re.findall(rb"Executor: +\w+ \d+ \| +([\d.]+) GB/s", self.output)
        if self.child.wait() != 0 or len(rates) != len(self.transfers):
            print(f"TransferBench failed: see {self.log}", file=sys.stderr)
        return zip(self.transfers, map(float, rates))


def measure(program, stem, transfers, iterations):
    """Gives {transfer: GB/s}, the median for one that is listed several times. Inputs and outputs
    stay in files whose paths begin with `stem`."""
    groups = {}
    for transfer in sorted(transfers, key=lambda each: -each.size_bytes):
        alone = transfer.size_bytes >= ALONE_FROM_BYTES
        groups.setdefault(transfer if alone else transfer.knobs, []).append(transfer)
    processes = [Process(program, stem.with_name(f"{stem.name}-{number}"), group, iterations)
                 for number, group in enumerate(groups.values())]
    waiting = processes
    while waiting := [process for process in waiting if process.wait_for(BEFORE_TIMING)]:
        timed = []
        for process in waiting:
            process.resume()
            if process.wait_for(AFTER_TIMING):
                timed.append(process)
        for process in timed:
            process.resume()
    samples = {}
    for process in processes:
        for transfer, rate in process.rates():
            samples.setdefault(transfer, []).append(rate)
    return {transfer: statistics.median(rates) for transfer, rates in samples.items()}
