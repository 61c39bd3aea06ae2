#!/usr/bin/python3
"""Times batches and suites of growing length on cpu, cuda and auto, as whole processes.

It needs a GPU, and the photos of batches.py. --screens names a directory with pairs of screenshots,
NAME-a.png and NAME-b.png, that differ.
"""

import argparse
import re
import shutil
import subprocess
import tempfile
import time
from pathlib import Path
from statistics import median

from batches import CHAINS, JOBS
from datasets import link_files, make_distinct
from files import common_parser, describe_machine
from PIL import Image

DEVICES = ["cpu", "cuda", "auto"]
COUNTS = {
    "small JPEG": [100, 3000, 5000, 7000, 20_000],
    "progressive": [100, 3000, 5000, 10_000],
    "small PNG": [100, 1500, 2500, 5000],
    "PNG batch": [100, 200, 300, 450],
    "camera JPEG": [100],
}
PAIRS = {"screenshots": [100, 2000, 6000], "photographs": [100, 1000]}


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
    for job in (job for job in JOBS if job.name in COUNTS and re.search(args.only, job.name)):
        distinct = make_distinct(args.photos, job.dataset, 500, work / job.dataset)
        for count in COUNTS[job.name]:
            source = link_files(distinct, count, work / f"{job.dataset}-{count}")
            words = ["batch", CHAINS[job.operation], str(source), str(work / "out")]
            compare(job.name, count, words, args, work)


def retouch_photographs(photos: Path, directory: Path) -> Path:
    directory.mkdir()
    for path in photos.glob("clic-*.png"):
        shutil.copyfile(path, directory / f"{path.stem}-a.png")
        with Image.open(path) as photo:
            photo.paste("red", (100, 100, 140, 120))
            photo.save(directory / f"{path.stem}-b.png", compress_level=3)
    return directory


def time_suites(args: argparse.Namespace, work: Path) -> None:
    sources = {"photographs": retouch_photographs(args.photos, work / "photographs")}
    if args.screens:
        sources["screenshots"] = Path(shutil.copytree(args.screens, work / "screenshots"))
    for name, source in sources.items():
        sides = [sorted(source.rglob(f"*-{side}.png")) for side in "ab"]
        for count in PAIRS[name]:
            trees = [
                link_files(s, count, work / f"{name}-{count}-{i}") for i, s in enumerate(sides)
            ]
            words = ["regress", *map(str, trees), "--metric", "yiq"]
            compare(f"`regress`, pairs of {name}", count, words, args, work)


def main() -> None:
    parser = common_parser(__doc__)
    parser.add_argument("--screens", type=Path)
    parser.add_argument("--only", default="", metavar="REGEX", help="of the jobs' names")
    parser.add_argument("--runs", type=int, default=3)
    parser.add_argument("--work", type=Path, default=Path("/dev/shm"))
    args = parser.parse_args()
    print(f"Whole process, median of {args.runs} runs, on {describe_machine()}.\n")
    print("| Job | Files | cpu s | cuda s | auto s | Over the better |")
    print("|---|--:|--:|--:|--:|--:|")
    with tempfile.TemporaryDirectory(dir=args.work) as directory:
        time_batches(args, Path(directory))
        if re.search(args.only, "regress"):
            time_suites(args, Path(directory))


if __name__ == "__main__":
    main()
