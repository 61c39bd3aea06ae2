#!/usr/bin/env python3
"""Times each kernel beside a device copy, NPP and OpenCV, and prints Markdown tables.

Images are 8192x8192, random (or discs), and already in the device's memory. They have 8 bits unless
named like rgb16 or rgb32. A share is of the speed of a device copy that moves the same bytes.
"""

import argparse
import math
import os
import re
import statistics
import subprocess
import sys
import time
from pathlib import Path
from typing import Any

import cv2
import numpy as np
from kernel_cases import Case, OpenCVCall, all_cases

SIDE = 8192
CHANNELS = {"gray": 1, "rgb": 3, "rgba": 4}


class Timer:
    """A running bench_kernels."""

    def __init__(self, program: Path, threads: int) -> None:
        command = [str(program), str(SIDE), str(threads)]
        self.process = subprocess.Popen(
            command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True
        )

    def ask(self, device: str, case: Case) -> tuple[float, float]:
        """Returns seconds and bytes moved."""
        assert self.process.stdin and self.process.stdout
        print(device, case.image, case.chain, file=self.process.stdin, flush=True)
        answer = self.process.stdout.readline().split()
        if not answer:
            raise SystemExit(f"no answer for {case.chain}")
        return float(answer[0]), float(answer[1])


def make_input(layout: str, depth: int) -> Any:
    if layout == "discs":  # as in kernels.cpp
        y, x = np.ogrid[:SIDE, :SIDE]
        radius = 8 + ((x // 64 * 7).astype(np.int16) + (y // 64 * 13).astype(np.int16)) % 32
        u, v = ((i % 64 - 32).astype(np.int16) for i in (x, y))
        return (u * u + v * v < radius * radius) * np.uint8(200)
    shape = SIDE, SIDE, CHANNELS[layout]
    if depth == 32:
        return np.random.default_rng(1).random(shape, np.float32)
    image = np.empty(shape, f"u{depth // 8}")
    words = image.reshape(-1).view(np.uint64)
    words[:] = np.random.PCG64(1).random_raw(words.size)
    return image


def time_opencv(call: OpenCVCall, case: Case) -> float:
    image = make_input(case.layout, case.depth)
    out = np.empty_like(image)
    times: list[float] = []
    while len(times) < 2 or (len(times) < 8 and sum(times) < 1):
        start = time.perf_counter()
        call(image, out)
        times.append(time.perf_counter() - start)
    return statistics.median(times[1:])


def row(*cells: object) -> None:
    print("| " + " | ".join(str(cell).replace("|", r"\|") for cell in cells) + " |", flush=True)


def heading(*cells: str) -> None:
    print()
    row(*cells)
    row(*["---"] * len(cells))


def gpu_table(timer: Timer, cases: list[Case], rivals: bool) -> None:
    heading("Chain", "Image", "ms", "Share", "Target", "NPP's share")
    for case in cases:
        copy = Case("flip --axis vertical", case.layout, depth=case.depth)
        copy_seconds, copy_bytes = timer.ask("copy:0", copy)
        seconds, moved = timer.ask("task" if case.task else "cuda", case)
        ideal = moved * copy_seconds / copy_bytes
        share = 100 * ideal / seconds
        npp = 100 * ideal / timer.ask(case.npp, case)[0] if case.npp and rivals else math.nan
        target = f"{case.share}%{' MISSED' * (share < case.share)}" if case.share else ""
        rival = "" if not case.npp else "not run" if math.isnan(npp) else f"{npp:.3g}%"
        row(f"`{case.chain}`", case.image, f"{seconds * 1e3:.3f}", f"{share:.0f}%", target, rival)
    seconds, moved = timer.ask("copy:0", Case("flip --axis vertical"))
    print(f"\nA device copy of the RGB image moves {moved / seconds / 1e12:.2f} TB/s.")


def cpu_table(timer: Timer, cases: list[Case], threads: int) -> None:
    cv2.setNumThreads(threads)
    heading("Chain", "Image", "ms", "OpenCV's ms", "Ratio", "Target")
    for case in cases:
        seconds = timer.ask("cpu", case)[0]
        versus = ["", "", ""]
        if case.opencv:
            rival = time_opencv(case.opencv, case)
            target = f"{case.ratio:g}×{' MISSED' * (rival / seconds < case.ratio)}"
            versus = [f"{rival * 1e3:.1f}", f"{rival / seconds:.2f}×", target]
        row(f"`{case.chain}`", case.image, f"{seconds * 1e3:.1f}", *versus)
    print(f"\nThreads: {threads}. OpenCV {cv2.__version__}.")


def vips_table(timer: Timer, cases: list[Case], threads: int, library: str) -> None:
    heading("Chain", "Image", "ms", "libvips' ms", "Ratio", "Target")
    for case in cases:
        assert case.vips
        script = Path(__file__).with_name("libvips.py")
        words = sys.executable, script, library, threads, SIDE, CHANNELS[case.layout], *case.vips
        done = subprocess.run([str(word) for word in words], capture_output=True, text=True)
        if done.returncode:
            print(f"\nThe comparison with libvips was not run: {done.stderr.strip()}")
            return
        answer, version = done.stdout.split()
        seconds, rival = timer.ask("cpu", case)[0], float(answer)
        versus = (
            f"{rival * 1e3:.1f}",
            f"{rival / seconds:.2f}×",
            "1×" + " MISSED" * (rival < seconds),
        )
        row(f"`{case.chain}`", case.image, f"{seconds * 1e3:.1f}", *versus)
    print(f"\nThreads: {threads}. libvips {version}.")


def start_up_ms(program: Path) -> float:
    times = []
    for _ in range(101):
        start = time.perf_counter()
        subprocess.run([program, "--version"], stdout=subprocess.DEVNULL, check=True)
        times.append(time.perf_counter() - start)
    return statistics.median(times) * 1e3


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--build", type=Path, default=Path(__file__).parents[1] / "build")
    parser.add_argument("--only", default="", metavar="REGEX", help="of 'CHAIN IMAGE'")
    parser.add_argument("--device", choices=["cpu", "cuda"], help="default: both, if present")
    parser.add_argument("--no-npp", action="store_true", help="its wide windows take seconds")
    parser.add_argument("--threads", type=int, default=len(os.sched_getaffinity(0)))
    parser.add_argument("--libvips", default="libvips.so.42", metavar="FILE", help="for resize")
    args = parser.parse_args()

    program = args.build / "gpufilter"
    devices = subprocess.run([program, "devices"], capture_output=True, text=True, check=True)
    print(devices.stdout, end="")
    print(f"gpufilter --version takes {start_up_ms(program):.2f} ms (target: under 5).")
    cases = [case for case in all_cases() if re.search(args.only, f"{case.chain} {case.image}")]
    timer = Timer(args.build / "bench_kernels", args.threads)
    if args.device != "cpu" and "cuda:0" in devices.stdout:
        gpu_table(timer, cases, not args.no_npp)
    if args.device != "cuda":
        cpu_table(timer, cases, args.threads)
        if resizes := [case for case in cases if case.vips]:
            vips_table(timer, resizes, args.threads, args.libvips)
    timer.process.communicate()


if __name__ == "__main__":
    main()
