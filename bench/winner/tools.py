"""Runs one tuning job with hone or with Kernel Tuner."""

import json
import os
import subprocess
import tempfile
import time
import warnings
from dataclasses import dataclass


@dataclass
class Outcome:
    seconds: float
    variants: int
    winner: dict
    detail: str = ""


def run_hone(program, case, folder, *options):
    """Times the whole process, with its database and cache in `folder`."""
    command = [program, "tune", *case.hone, *options, "--json", "--db", f"{folder}/hone.db"]
    environment = {**os.environ, "XDG_CACHE_HOME": folder, "CUDA_CACHE_DISABLE": "1"}
    start = time.perf_counter()
    printed = subprocess.run(command, env=environment, stdout=subprocess.PIPE, check=True).stdout
    seconds = time.perf_counter() - start
    document = json.loads(printed)
    result = document["results"][0]
    wall = " ".join(f"{k[:-2]} {v:.2f}" for k, v in document["wall"].items() if v >= 0.005)
    return Outcome(seconds, result["counts"]["ok"], result["best"]["config"], wall)


def on_device_check(answer):
    """Options with which Kernel Tuner compares its first argument on the GPU. It copies its own
    `answer` to the host, so this is a callback, which finds the buffer through an observer."""
    import cupy
    from kernel_tuner.observers import BenchmarkObserver

    class Bystander(BenchmarkObserver):
        def get_results(self):
            return {}

    bystander, expected = Bystander(), cupy.asarray(answer)
    cupy.allclose(expected, expected)  # compiled before the clock starts

    def verify(_answer, _results, atol):
        memory = cupy.cuda.UnownedMemory(int(bystander.dev.allocations[0]), answer.nbytes, None)
        output = cupy.ndarray(answer.shape, answer.dtype, cupy.cuda.MemoryPointer(memory, 0))
        bystander.dev.synchronize()
        is_right = bool(cupy.allclose(output, expected, atol=atol))
        output.fill(0)  # or the next configuration would pass on this one's work
        cupy.cuda.Device().synchronize()
        return is_right

    return dict(verify=verify, observers=[bystander])


def run_peer(case, mode):
    """Times the tune_kernel call alone, with its default iterations."""
    import kernel_tuner

    options = dict(case.peer, quiet=True)
    unchecked = [None] * len(options["arguments"])
    if mode == "numpy":
        options.update(answer=[case.answer] + unchecked[1:], atol=1e-3)
    elif mode == "on-device":
        options.update(on_device_check(case.answer), answer=unchecked, atol=1e-3)
    with tempfile.TemporaryDirectory() as folder, warnings.catch_warnings():
        warnings.simplefilter("ignore")
        os.chdir(folder)
        start = time.perf_counter()
        results, _ = kernel_tuner.tune_kernel(**options)
        seconds = time.perf_counter() - start
        os.chdir("/")
    timed = [result for result in results if isinstance(result.get("time"), float)]
    best = min(timed, key=lambda result: result["time"])
    winner = {name: best[name] for name in options["tune_params"]}
    return Outcome(seconds, len(timed), winner, f"Kernel Tuner {kernel_tuner.__version__}")
