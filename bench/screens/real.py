#!/usr/bin/python3
"""Counts the wrong verdicts on real pairs, and on small changes painted into the noisy ones.

The folder has NAME-a.png and NAME-b.png under noise/, platform/ and change/.
"""

import argparse
import json
import subprocess
from collections import Counter
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import paint
from PIL import Image
from score import PROGRAM

KINDS = ["noise", "platform", "change"]


def fails(command: list[str], before: Path, after: Path) -> bool:
    done = subprocess.run([*command, before, after, "--json"], stdout=subprocess.PIPE)
    if done.returncode > 1:
        raise SystemExit(done.returncode)
    return not json.loads(done.stdout)["same"]


def painted_verdicts(command: list[str], files: list[Path], each: int) -> list[tuple[str, bool]]:
    """Each kind of change, and whether it was found."""
    before, after = (np.array(Image.open(file).convert("RGB")) for file in files)
    verdicts = []
    with TemporaryDirectory() as work:
        copies = [Path(work, "before.npy"), Path(work, "after.npy")]
        np.save(copies[0], before)
        for kind, painted in paint.changes(before, after, files[0].name, each):
            np.save(copies[1], painted)
            verdicts.append((kind, fails(command, *copies)))
    return verdicts


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--gpufilter", default=str(PROGRAM))
    parser.add_argument("--metric", default="screen")
    parser.add_argument("--paint", type=int, default=4, help="changes of a kind in each pair")
    parser.add_argument("--list", action="store_true", help="name each wrong verdict")
    args = parser.parse_args()
    command = [args.gpufilter, "diff", "--metric", args.metric]
    right: Counter[tuple[str, bool]] = Counter()
    for kind in KINDS:
        for before in sorted((args.folder / kind).glob("*-a.png")):
            files = [before, before.with_name(before.name.replace("-a.png", "-b.png"))]
            failed = fails(command, *files)
            right[kind, failed == (kind == "change")] += 1
            if args.list and failed != (kind == "change"):
                print(before)
            if kind != "change" and not failed and args.paint:
                right.update(painted_verdicts(command, files, args.paint))
    if not right:
        parser.error(f"{args.folder} holds no pairs")
    print("| Pairs | Wrong | Of |\n|---|--:|--:|")
    for kind in KINDS + sorted({kind for kind, _ in right} - set(KINDS)):
        print(f"| {kind} | {right[kind, False]} | {right[kind, False] + right[kind, True]} |")


if __name__ == "__main__":
    main()
