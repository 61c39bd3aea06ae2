#!/usr/bin/python3
"""Times batches of HEIC thumbnails and of AVIF outputs against libvips with the same libheif.

It needs heif/iphone-grid-p3.heic and photos/ in the corpus, vipsthumbnail and Pillow. libvips gets
the fastest of one process and a process for each core. To use fewer cores, run it under taskset.
"""

import argparse
import os
import resource
import shutil
import subprocess
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path
from statistics import median

from datasets import link_files, make_distinct

Command = list[str | Path]

CORES = len(os.sched_getaffinity(0))


@dataclass(frozen=True)
class Job:
    name: str
    source: Path
    size: str
    ours: list[str]
    theirs: str  # the name of an output, with its settings


@dataclass(frozen=True)
class Result:
    seconds: float
    cpu_seconds: float
    sizes: list[int]


def cpu_time() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def run(commands: list[Command], out: Path) -> Result:
    """Runs the commands side by side."""
    shutil.rmtree(out, ignore_errors=True)
    out.mkdir()
    start, cpu_start = time.perf_counter(), cpu_time()
    processes = [subprocess.Popen(command, stderr=subprocess.DEVNULL) for command in commands]
    if any([process.wait() for process in processes]):
        raise SystemExit(f"{commands[0][0]} failed")
    seconds = time.perf_counter() - start
    sizes = [path.stat().st_size for path in out.glob("*.*") if path.is_file()]
    return Result(seconds, cpu_time() - cpu_start, sizes)


def contenders(job: Job, args: argparse.Namespace, out: Path) -> list[list[Command]]:
    files = sorted(job.source.iterdir())
    chain = f"thumbnail --size {job.size}"
    ours = [args.gpufilter, "batch", chain, job.source, out, "--device", args.device, *job.ours]
    vips = [args.vipsthumbnail, "--size", f"{job.size}x{job.size}>", "-o", f"{out}/{job.theirs}"]
    shares = [[*vips, "--vips-concurrency=1", *files[i::CORES]] for i in range(CORES)]
    return [[ours], [[*vips, *files]], shares]


def race(job: Job, args: argparse.Namespace, out: Path) -> None:
    entries = contenders(job, args, out)
    rounds = [[run(commands, out) for commands in entries] for _ in range(args.runs)]
    ours, *theirs = (
        Result(median(r.seconds for r in runs), median(r.cpu_seconds for r in runs), runs[0].sizes)
        for runs in zip(*rounds, strict=True)
    )
    best = min(theirs, key=lambda result: result.seconds)
    assert len(ours.sizes) == len(best.sizes) == len(list(job.source.iterdir()))
    cells = (
        f"{len(r.sizes) / r.seconds:.2f}/s, {r.cpu_seconds:.1f} s of CPU, {sum(r.sizes) // 1000} kB"
        for r in (ours, best)
    )
    print(f"| {job.name} | {' | '.join(cells)} | {best.seconds / ours.seconds:.2f} |", flush=True)


def make_jobs(corpus: Path, work: Path, per_core: int) -> list[Job]:
    phone = Path(shutil.copy(corpus / "heif/iphone-grid-p3.heic", work))
    phones = link_files([phone], per_core * CORES, work / "heic")
    make_distinct(corpus / "photos", "small-jpeg", 6 * per_core * CORES, work / "jpeg")
    jpeg = "%s.jpg[Q=90,subsample-mode=on]"
    avif = "%s.avif[Q=50,effort=3,subsample-mode=on]"  # that effort is libaom's speed 6, as ours is
    return [
        Job("12 MP HEIC to 512-pixel JPEG", phones, "512", [], jpeg),
        Job("Small JPEG to AVIF", work / "jpeg", "1024", ["--format=avif", "--quality=50"], avif),
    ]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", type=Path)
    parser.add_argument("--gpufilter", type=Path, default=Path("build/gpufilter"))
    parser.add_argument("--device", default="auto")
    parser.add_argument("--vipsthumbnail", default="vipsthumbnail")
    parser.add_argument(
        "--per-core", type=int, default=8, help="HEIC files; six times as many JPEG"
    )
    parser.add_argument("--runs", type=int, default=5)
    parser.add_argument("--work", default="/dev/shm", help="where files are written")
    args = parser.parse_args()
    print(f"| Job, on {CORES} cores | gpufilter | libvips | Speed-up |\n| --- | --: | --: | --: |")
    with tempfile.TemporaryDirectory(dir=args.work) as work:
        for job in make_jobs(args.corpus, Path(work), args.per_core):
            race(job, args, Path(work, "out"))


if __name__ == "__main__":
    main()
