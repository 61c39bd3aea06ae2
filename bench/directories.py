#!/usr/bin/python3
"""Times batches and suites of growing length on cpu, cuda and auto, as whole processes.

It needs a GPU, and the photos of batches.py. --screens names a directory with pairs of screenshots,
NAME-a.png and NAME-b.png, that differ.
"""

import argparse
import shutil
import subprocess
import tempfile
import time
from pathlib import Path
from statistics import median

from batches import CHAINS, JOBS
from datasets import link_files, make_distinct
from files import common_parser, describe_machine

DEVICES = ["cpu", "cuda", "auto"]
COUNTS = {
    "small JPEG": [100, 3000, 5000, 7000, 20_000],
    "progressive": [100, 3000, 5000, 10_000],
    "small PNG": [100, 1500, 2500, 5000],
    "PNG batch": [100, 200, 300, 450],
    "camera JPEG": [100],
}
PAIRS = [100, 1000, 4000]


def seconds_of(command: list[str], output: Path, statuses: tuple[int, ...]) -> float:
    shutil.rmtree(output, ignore_errors=True)
    start = time.perf_counter()
    done = subprocess.run(command, capture_output=True, text=True)
    seconds = time.perf_counter() - start
    if done.returncode not in statuses:
        raise SystemExit(done.stderr)
    return seconds


def compare(name: str, count: int, words: list[str], args: argparse.Namespace, work: Path) -> None:
    statuses = (0, 1) if words[0] == "regress" else (0,)
    runs = [
        [
            seconds_of([str(args.gpufilter), *words, "--device", device], work / "out", statuses)
            for device in DEVICES
        ]
        for _ in range(args.runs)
    ]
    cpu, cuda, auto = (median(times) for times in zip(*runs, strict=True))
    times = f"{cpu:.2f} | {cuda:.2f} | {auto:.2f} | {auto / min(cpu, cuda) - 1:+.0%}"
    print(f"| {name} | {count:,} | {times} |", flush=True)


def time_batches(args: argparse.Namespace, work: Path) -> None:
    for job in (job for job in JOBS if job.name in COUNTS):
        distinct = make_distinct(args.photos, job.dataset, 500, work / job.dataset)
        for count in COUNTS[job.name]:
            source = link_files(distinct, count, work / f"{job.dataset}-{count}")
            words = ["batch", CHAINS[job.operation], str(source), str(work / "out")]
            compare(job.name, count, words, args, work)


def time_suites(args: argparse.Namespace, work: Path) -> None:
    screens = Path(shutil.copytree(args.screens, work / "screens"))
    sides = [sorted(screens.rglob(f"*-{side}.png")) for side in "ab"]
    for count in PAIRS:
        trees = [str(link_files(s, count, work / f"{count}-{i}")) for i, s in enumerate(sides)]
        compare("`regress`, pairs", count, ["regress", *trees, "--metric", "yiq"], args, work)


def main() -> None:
    parser = common_parser(__doc__)
    parser.add_argument("--screens", type=Path)
    parser.add_argument("--runs", type=int, default=3)
    parser.add_argument("--work", type=Path, default=Path("/dev/shm"))
    args = parser.parse_args()
    print(f"Whole process, median of {args.runs} runs, on {describe_machine()}.\n")
    print("| Job | Files | cpu s | cuda s | auto s | Over the better |")
    print("|---|--:|--:|--:|--:|--:|")
    with tempfile.TemporaryDirectory(dir=args.work) as directory:
        time_batches(args, Path(directory))
        if args.screens:
            time_suites(args, Path(directory))


if __name__ == "__main__":
    main()
