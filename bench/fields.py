#!/usr/bin/env python3
"""Times formulas on a GPU, interpreted and compiled, and uneven work on the CPU's cores."""

import argparse
import os
import resource
import subprocess
import tempfile
import time
from pathlib import Path

from kernel_cases import Case
from kernels import SIDE, Timer, heading, row

TARGET = "sin(5*x)*cos(16*y)*exp(x)"  # at 100 GP/s
FIELDS = [TARGET, "sin(5*x*y)*cos(16*(x+y))*exp(x-y)", "x*y", "x" + "*y+x" * 20, "noise(9*x, 9*y)"]
FORMULAS = ["r > g ? v : 1 - v", "v * (1 - (x/width - 0.5)^2 - (y/height - 0.5)^2)", "(v * g)^2.2"]

# Nearly all of the work lies in the lower half of the rows.
UNEVEN = ["mandelbrot(x, y, 4000)", "--x", "-2:1", "--y", "0:1.5", "--size", "4096x2048"]


def gpu_table(build: Path) -> None:
    cases = [Case(f"field '{field}' --size {SIDE}x{SIDE}") for field in FIELDS]
    cases += [Case(f"expr --formula '{formula}'") for formula in FORMULAS]
    rates = []
    with tempfile.TemporaryDirectory() as cache:
        for mode in ("never", "always"):
            os.environ.update(GPUFILTER_NVRTC=mode, XDG_CACHE_HOME=cache)
            timer = Timer(build / "bench_kernels", 1)
            rates.append([f"{SIDE**2 / timer.ask('cuda', case)[0] / 1e9:.0f}" for case in cases])
            timer.process.communicate()
        if not any(Path(cache).iterdir()):
            rates[1] = ["no NVRTC"] * len(cases)
    heading("Chain", "Interpreted GP/s", "Compiled GP/s")
    for case, interpreted, compiled in zip(cases, *rates, strict=True):
        row(f"`{case.chain}`", interpreted, compiled)
    print(f"\nThe target for {TARGET} is 100 GP/s.")


def processor_seconds() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def run_uneven(program: Path, threads: int, value_range: str) -> tuple[float, float]:
    """Returns the whole process's wall and processor seconds."""
    options = ["--device", "cpu", "--threads", str(threads), "--range", value_range]
    start, used = time.perf_counter(), processor_seconds()
    subprocess.run(
        [program, "field", *UNEVEN, "-", *options], stdout=subprocess.DEVNULL, check=True
    )
    return time.perf_counter() - start, processor_seconds() - used


def balance_table(program: Path, most: int) -> None:
    heading("Range", "Threads", "Seconds", "Speed-up", "Cores busy")
    for value_range in ("auto", "0:99"):
        alone = 0.0
        for threads in sorted({1, min(4, most), max(most // 2, 1), most}):
            runs = [run_uneven(program, threads, value_range) for _ in range(min(threads, 3))]
            wall, used = sorted(runs)[len(runs) // 2]
            alone = alone or wall
            busy = used / wall / threads
            row(value_range, threads, f"{wall:.3f}", f"{alone / wall:.1f}×", f"{busy:.0%}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--build", type=Path, default=Path(__file__).parents[1] / "build")
    parser.add_argument("--threads", type=int, default=len(os.sched_getaffinity(0)))
    args = parser.parse_args()

    program = args.build / "gpufilter"
    devices = subprocess.run([program, "devices"], capture_output=True, text=True, check=True)
    print(devices.stdout, end="")
    if "cuda:0" in devices.stdout:
        gpu_table(args.build)
    balance_table(program, args.threads)


if __name__ == "__main__":
    main()
