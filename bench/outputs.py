#!/usr/bin/python3
"""Times several outputs from one decode as whole processes, taking turns: three sizes by tee
against the largest alone, and split against `vips dzsave --depth one`.

It needs roses-16mp.jpg in the photos directory. To use fewer cores, run it under taskset.
"""

import argparse
import shutil
import subprocess
import tempfile
import time
from pathlib import Path
from statistics import median

from PIL import Image

Command = list[str | Path]

TILE = "512"
VIPS_SETTINGS = {"jpg": "[Q=90,subsample-mode=on]", "png": "[compression=1]"}


def race(commands: list[Command], out: Path, runs: int) -> list[tuple[float, list[int], int]]:
    """Each command's median seconds, its images' pixel counts, and their bytes. Run 0 warms up."""
    seconds: list[list[float]] = [[] for _ in commands]
    made = []
    for run in range(1 + runs):
        for command, times in zip(commands, seconds, strict=True):
            shutil.rmtree(out, ignore_errors=True)
            out.mkdir()
            start = time.perf_counter()
            subprocess.run(command, cwd=out, check=True)
            times.append(time.perf_counter() - start)
            if run == 0:
                files = [path for path in out.rglob("*") if path.suffix[1:] in VIPS_SETTINGS]
                areas = sorted(w * h for w, h in (Image.open(path).size for path in files))
                made.append((areas, sum(path.stat().st_size for path in files)))
    return [(median(times[1:]), *what) for times, what in zip(seconds, made, strict=True)]


def time_tee(args: argparse.Namespace, sources: dict[str, Path], out: Path) -> None:
    print("| 1600, 800 and 400 pixels, to JPEG | The largest alone | All three | Ratio |")
    print("| --- | --: | --: | --: |")
    for kind, operation in ("jpg", "thumbnail"), ("jpg", "resize"), ("png", "resize"):
        large, medium, small = (f"{operation} --size {n}x{n}" for n in (1600, 800, 400))
        chains = [large, f"{large} | tee l.jpg | {medium} | tee m.jpg | {small}"]
        commands = [[*args.ours, "run", chain, sources[kind], "o.jpg"] for chain in chains]
        (alone, _, _), (three, areas, _) = race(commands, out, args.runs)
        assert len(set(areas)) == 3
        print(f"| {operation} from {kind} | {alone:.3f} s | {three:.3f} s | {three / alone:.2f} |")


def time_split(args: argparse.Namespace, sources: dict[str, Path], out: Path) -> None:
    print(f"| Tiles of {TILE} pixels | gpufilter | libvips | Speed-up |")
    print("| --- | --: | --: | --: |")
    for kind, source in sources.items():
        commands = [[*args.ours, "split", "--size", TILE, source, f"{{x}}-{{y}}.{kind}"]]
        layout = ["--depth", "one", "--tile-size", TILE, "--overlap", "0"]
        for vips in args.vips or ["vips"]:
            for access in "", "[access=sequential]":
                suffix = ["--suffix", f".{kind}{VIPS_SETTINGS[kind]}"]
                commands.append([vips, "dzsave", f"{source}{access}", "t", *layout, *suffix])
        ours, *theirs = race(commands, out, args.runs)
        best = min(theirs)
        assert ours[1] == best[1], "the tiles differ"
        cells = " | ".join(f"{s:.3f} s, {size / 1e6:.1f} MB" for s, _, size in (ours, best))
        print(f"| {kind} to {kind} | {cells} | {best[0] / ours[0]:.2f} |")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("photos", type=Path)
    parser.add_argument("--gpufilter", type=Path, default=Path("build/gpufilter"))
    parser.add_argument("--device", default="auto")
    parser.add_argument("--vips", action="append", help="a libvips program; may repeat")
    parser.add_argument("--runs", type=int, default=7)
    parser.add_argument("--work", default="/dev/shm", help="where files are written")
    args = parser.parse_args()
    args.ours = [args.gpufilter.resolve(), "--device", args.device]
    with tempfile.TemporaryDirectory(dir=args.work) as work:
        sources = {"jpg": args.photos.resolve() / "roses-16mp.jpg", "png": Path(work, "roses.png")}
        Image.open(sources["jpg"]).save(sources["png"], compress_level=1)
        if args.vips or shutil.which("vips"):
            time_split(args, sources, Path(work, "out"))
        else:
            print("split is skipped: vips is missing, and --vips names none")
        print()
        time_tee(args, sources, Path(work, "out"))


if __name__ == "__main__":
    main()
