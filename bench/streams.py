#!/usr/bin/env python3
"""Measures the rate of raw video between two pipes beside cat's, and a huge image's peak memory."""

import argparse
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from statistics import median

WIDTH, HEIGHT = 3840, 2160
FRAME_BYTES = WIDTH * HEIGHT * 3
CLIP_FRAMES = 10
CHAINS = ["sobel", "gaussian --sigma 3 | sobel", "median --radius 3"]


def cell(text: str) -> str:
    return text.replace("|", r"\|")


def frames_a_second(command: list[str], clip: Path, frames: int) -> float:
    """The whole pipeline, start-up included. The command must keep the number of bytes."""
    start = time.perf_counter()
    clips = [clip] * (frames // CLIP_FRAMES)
    with (
        subprocess.Popen(["cat", *clips], stdout=subprocess.PIPE) as source,
        subprocess.Popen(command, stdin=source.stdout, stdout=subprocess.PIPE) as middle,
    ):
        drain = ["dd", "bs=128K", "of=/dev/null"]
        report = subprocess.run(drain, stdin=middle.stdout, stderr=subprocess.PIPE, text=True)
    seconds = time.perf_counter() - start
    if middle.returncode or f"\n{len(clips) * CLIP_FRAMES * FRAME_BYTES} " not in report.stderr:
        sys.exit(f"{' '.join(command)} failed")
    return len(clips) * CLIP_FRAMES / seconds


def measure_rates(args: argparse.Namespace) -> None:
    raw = ["-", "-", "--raw", f"{WIDTH}x{HEIGHT}:bgr", "--format", "raw"]
    commands = {"`cat`": ["cat"]} | {
        f"`{chain}`, {device}": [str(args.gpufilter), "run", chain, *raw, "--device", device]
        for chain in args.chains
        for device in args.devices
    }
    rates: dict[str, list[float]] = {name: [] for name in commands}
    with tempfile.NamedTemporaryFile(dir="/dev/shm") as clip:
        clip.write(os.urandom(CLIP_FRAMES * FRAME_BYTES))
        clip.flush()
        for _ in range(args.runs):
            for name, command in commands.items():
                rates[name].append(frames_a_second(command, Path(clip.name), args.frames))
    print("| Between the pipes | Frames a second | Of `cat` |\n|---|--:|--:|")
    for name, runs in rates.items():
        print(
            f"| {cell(name)} | {median(runs):.0f} | {median(runs) / median(rates['`cat`']):.0%} |"
        )


def peak_megabytes(program: Path, chain: str, height: int) -> float:
    black = f"printf 'P6 20000 {height} 255 '; head -c {20000 * height * 3} /dev/zero"
    options = ["--format=png", "--threads=2", "--max-pixels=3000000000"]
    command = [str(program), "run", chain, "-", "/dev/null", *options]
    with subprocess.Popen(black, shell=True, stdout=subprocess.PIPE) as source:
        _, status, usage = os.wait4(subprocess.Popen(command, stdin=source.stdout).pid, 0)
    if status:
        sys.exit(f"{chain} failed")
    return float(usage.ru_maxrss) * 1024 / 1e6


def measure_memory(args: argparse.Namespace) -> None:
    print("| Chain | 300 MP, MB | 3,000 MP, MB |\n|---|--:|--:|")
    for chain in [
        "box --radius 3 | sobel",
        "resize --size 2%",
        "resize --size 1% --filter nearest",
    ]:
        small, large = (peak_megabytes(args.gpufilter, chain, h) for h in (15000, 150000))
        print(f"| `{cell(chain)}` | {small:.0f} | {large:.0f} |", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("what", choices=["rate", "memory"])
    parser.add_argument("--gpufilter", type=Path, default=Path("build/gpufilter"))
    parser.add_argument("--devices", nargs="+", default=["cuda", "cpu"])
    parser.add_argument("--chains", nargs="+", default=CHAINS)
    parser.add_argument("--frames", type=int, default=600)
    parser.add_argument("--runs", type=int, default=3)
    args = parser.parse_args()
    (measure_rates if args.what == "rate" else measure_memory)(args)


if __name__ == "__main__":
    main()
