#!/usr/bin/python3
"""Shows how gpufilter's time grows with a window's radius, and with a suite's number of rules.

Figures are the CPU time of the whole process on one thread, as the least of several runs.
"""

import argparse
import json
import tempfile
from pathlib import Path

import numpy as np
from diffs import silenced
from files import Entry, common_parser, describe_machine, measure
from PIL import Image

WINDOWS = [
    ("box", np.float32, [3, 10, 100, 1000]),
    ("median", np.uint16, [8, 16, 32, 64, 127]),
    ("median", np.float32, [8, 16, 32, 64, 127]),
]
RULES = 3000


def milliseconds(args: argparse.Namespace, words: list[str | Path], output: Path) -> float:
    command = [args.gpufilter, *words, "--device", "cpu", "--threads", "1"]
    with silenced(1), silenced(2):
        (entry,) = measure([Entry("gpufilter", [str(word) for word in command], output)], args.runs)
    return min(entry.cpu_seconds) * 1e3


def time_windows(args: argparse.Namespace, work: Path) -> None:
    photo = Image.open(args.photos / "table-10mp.jpg").convert("L").resize((args.side,) * 2)
    values = (np.array(photo) + np.random.default_rng(1).random(photo.size)) / 256
    source, output = work / "in.npy", work / "out.npy"
    print(f"| {args.side}×{args.side} grey | Radius: ms |\n|---|---|")
    for op, dtype, radii in WINDOWS:
        np.save(source, (values * (65535 if dtype == np.uint16 else 1)).astype(dtype))
        times = (
            f"{r}: {milliseconds(args, [op, '--radius', str(r), source, output], output):.0f}"
            for r in radii
        )
        print(f"| {op}, {dtype.__name__} | {', '.join(times)} |", flush=True)


def time_rules(args: argparse.Namespace, work: Path) -> None:
    names = [f"page-{number // 10}/state-{number % 10}.png" for number in range(RULES)]
    trees = [work / "baseline", work / "actual"]
    for path in (tree / name for tree in trees for name in names):
        path.parent.mkdir(parents=True, exist_ok=True)
        Image.new("RGB", (16, 16)).save(path)
    print(f"\n| Rules for {RULES:,} tiny pairs | ms |\n|--:|--:|")
    for count in 0, RULES:
        rules = [{"glob": name, "tolerance": 1} for name in names[:count]]
        (work / "rules.json").write_text(json.dumps({"version": 1, "rules": rules}))
        words: list[str | Path] = ["regress", *trees, "--config", work / "rules.json"]
        print(f"| {count:,} | {milliseconds(args, words, work / 'none'):.0f} |", flush=True)


def main() -> None:
    parser = common_parser(__doc__)
    parser.add_argument("--side", type=int, default=3000)
    parser.add_argument("--runs", type=int, default=3)
    args = parser.parse_args()
    print(f"CPU time, on {describe_machine()}.\n")
    with tempfile.TemporaryDirectory() as directory:
        time_windows(args, Path(directory))
        time_rules(args, Path(directory))


if __name__ == "__main__":
    main()
