#!/usr/bin/python3
"""Times `gpufilter regress` against a parallel loop of odiff, over two trees of screenshots.

A tenth of the pairs have changed, and the rest are byte-identical. Both tools use pixelmatch's
measure. The screenshots are windows onto the long page of diffs.py, each at another height. To use
fewer cores, run it under taskset.
"""

import argparse
import os
import re
import resource
import shutil
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path
from statistics import median

from diffs import SIZES, parse_with_programs, screenshot, version_of
from files import common_parser, describe_machine
from PIL import Image

CHANGED_ONE_IN = 10
VERDICT = re.compile(r"pixels differ|different pixels", re.IGNORECASE)


@dataclass
class Run:
    seconds: float
    cpu_seconds: float
    output: str


def make_trees(args: argparse.Namespace, work: Path) -> list[str]:
    """The page has an edit in every 1,400 rows or so, so a changed window is moved to hold one."""
    width, height = SIZES["1920×1080"]
    base, edited = (
        Image.open(screenshot(args, work, v, SIZES["15 MP"])) for v in ("base", "edited")
    )
    names = [f"{number:04}.png" for number in range(args.pairs)]
    for number, name in enumerate(names):
        baseline, actual = work / "baseline" / name, work / "actual" / name
        if actual.exists():
            continue
        for path in baseline, actual:
            path.parent.mkdir(exist_ok=True)
        changed = number % CHANGED_ONE_IN == 0
        top = number * 13 % (base.height - 2 * height)
        window = (0, top, width, top + height)
        while changed and base.crop(window) == edited.crop(window):
            window = (0, window[1] + height // 2, width, window[3] + height // 2)
        base.crop(window).save(baseline)
        if changed:
            edited.crop(window).save(actual)
        else:
            shutil.copyfile(baseline, actual)
    return names


def timed(command: list[str], work: Path, listing: str) -> Run:
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    start = time.perf_counter()
    done = subprocess.run(command, cwd=work, input=listing, capture_output=True, text=True)
    seconds = time.perf_counter() - start
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    cpu = after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime
    return Run(seconds, cpu, done.stdout + done.stderr)


def contest(args: argparse.Namespace, work: Path, names: list[str], drawing: bool) -> list[str]:
    ours = [str(args.gpufilter.resolve()), "regress", "baseline", "actual", "--metric", "yiq"]
    cores = str(len(os.sched_getaffinity(0)))
    loop = ["xargs", "-P", cores, "-I{}", args.odiff, "baseline/{}", "actual/{}"]
    if drawing:
        ours, loop = [*ours, "--report", "out"], [*loop, "out/{}-diff.png"]
    changed = len(names[::CHANGED_ONE_IN])
    runs: list[list[Run]] = [[], []]
    for _ in range(args.runs):
        for command, done in zip((ours, loop), runs, strict=True):
            shutil.rmtree(work / "out", ignore_errors=True)
            (work / "out").mkdir()
            done.append(timed(command, work, "\n".join(names)))
            drawn = len(list((work / "out").rglob("*-diff.png")))
            found = sum(bool(VERDICT.search(line)) for line in done[-1].output.splitlines())
            if (found, drawn) != (changed, changed * drawing):
                sys.exit(f"{command[0]} found {found} differences and drew {drawn}, of {changed}")
    wall = [median(run.seconds for run in done) for done in runs]
    cpu = [median(run.cpu_seconds for run in done) for done in runs]
    return [
        *(f"{seconds:.2f}" for seconds in wall),
        f"**{wall[1] / wall[0]:.1f}×**",
        " / ".join(f"{seconds:.2f}" for seconds in cpu),
    ]


def parse_arguments() -> argparse.Namespace:
    parser = common_parser(__doc__)
    add = parser.add_argument
    add("--pairs", type=int, default=500)
    add("--runs", type=int, default=3)
    add("--keep", type=Path, metavar="DIR", help="keep the trees here, and reuse them")
    args = parse_with_programs(parser)
    args.odiff = os.path.abspath(str(shutil.which(args.odiff)))
    return args


def main() -> None:
    args = parse_arguments()
    print(f"{args.pairs} pairs, median of {args.runs} runs, on {describe_machine()}.", end=" ")
    print(f"{version_of(args.gpufilter)}; {version_of(args.odiff)}.\n")
    print("| Output | gpufilter s | odiff s | Speed-up | CPU s |")
    print("|---|--:|--:|--:|--:|", flush=True)
    with tempfile.TemporaryDirectory() as directory:
        work = Path(args.keep or directory).resolve()
        work.mkdir(parents=True, exist_ok=True)
        names = make_trees(args, work)
        for label, drawing in ("verdicts", False), ("report; diff images", True):
            print(f"| {' | '.join([label, *contest(args, work, names, drawing)])} |", flush=True)


if __name__ == "__main__":
    main()
