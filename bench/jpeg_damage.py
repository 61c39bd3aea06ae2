#!/usr/bin/env python3
"""Counts how many damaged JPEG files each program refuses, and how many padded ones it reads.

Damage is one byte of the entropy-coded data set to a random other value, and counts if libjpeg
then gives other pixels. Padding is 9 to 200 random bytes, or zeros, before one marker in that data.
"""

import argparse
import io
import json
import random
import re
import subprocess
import tempfile
from pathlib import Path

from PIL import Image

KINDS: dict[str, list[str]] = {
    "baseline": [],
    "baseline, grey": ["-grayscale", "-optimize"],
    "restart markers": ["-restart", "1"],
    "progressive": ["-progressive"],
    "progressive, restart markers": ["-progressive", "-restart", "1"],
}
SCAN = re.compile(rb"\xff\xda\0(.)", re.DOTALL)
MARKER = re.compile(rb"\xff[^\0]")


def encode(photo: Path, size: int, options: list[str]) -> bytes:
    image = Image.open(photo).convert("RGB")
    image.thumbnail((size, size))
    image.save(ppm := io.BytesIO(), "PPM")
    command = ["cjpeg", "-quality", "85", *options]
    return subprocess.run(command, input=ppm.getvalue(), capture_output=True, check=True).stdout


def intervals(file: bytes) -> list[range]:
    """The runs of entropy-coded bytes, each up to a marker."""
    found = []
    for scan in SCAN.finditer(file):
        start = scan.start() + 2 + scan[1][0]
        for marker in MARKER.finditer(file, start):
            found.append(range(start, marker.start()))
            start = marker.end()
            if not 0xD0 <= marker[0][1] <= 0xD7:
                break
    return found


def pixels(file: bytes) -> bytes | None:
    try:
        return bytes(Image.open(io.BytesIO(file)).tobytes())
    except OSError:
        return None


def damaged(file: bytes, count: int, rng: random.Random) -> list[bytes]:
    places = [at for interval in intervals(file) for at in interval]
    clean = pixels(file)
    files: list[bytes] = []
    while len(files) < count:
        at = rng.choice(places)
        mutant = file[:at] + bytes([file[at] ^ rng.randrange(1, 256)]) + file[at + 1 :]
        if pixels(mutant) != clean:
            files.append(mutant)
    return files


def padded(file: bytes, count: int, highest: int, rng: random.Random) -> list[bytes]:
    ends = rng.choices([interval.stop for interval in intervals(file)], k=count)
    values = range(highest + 1)
    return [
        file[:at] + bytes(rng.choices(values, k=rng.randint(9, 200))) + file[at:] for at in ends
    ]


def shares_refused(programs: list[Path], files: list[bytes]) -> list[float]:
    shares = []
    with tempfile.TemporaryDirectory() as name:
        (source := Path(name, "in")).mkdir()
        for number, file in enumerate(files):
            (source / f"{number}.jpg").write_bytes(file)
        for number, program in enumerate(programs):
            command = [str(program), "batch", "gray", str(source), f"{name}/{number}"]
            options = ["--format=pgm", "--json", "--device=cpu"]
            done = subprocess.run(command + options, capture_output=True)
            errors = [json.loads(line)["error"] for line in done.stdout.splitlines()]
            assert len(errors) == len(files), done.stderr
            shares.append(sum(map(bool, errors)) / len(files))
    return shares


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("photos", nargs="+", type=Path)
    parser.add_argument("--program", action="append", type=Path, required=True, help="repeatable")
    parser.add_argument("--size", type=int, default=320, help="of the longer side")
    parser.add_argument("--count", type=int, default=500, help="of damaged files from each photo")
    args = parser.parse_args()

    print(f"Each cell has a figure for {', '.join(map(str, args.program))}.\n")
    print("| Kind | Damage refused | Random padding read | Zeros read |\n|---|--:|--:|--:|")
    for kind, options in KINDS.items():
        rng = random.Random(0)
        files = [encode(photo, args.size, options) for photo in args.photos]
        mutants = [mutant for file in files for mutant in damaged(file, args.count, rng)]
        cells = [shares_refused(args.program, mutants)]
        for highest in 0xFE, 0:
            whole = [one for file in files for one in padded(file, args.count // 5, highest, rng)]
            cells.append([1 - share for share in shares_refused(args.program, whole)])
        print("|", " | ".join([kind, *(" / ".join(f"{s:.1%}" for s in c) for c in cells)]), "|")


if __name__ == "__main__":
    main()
