#!/usr/bin/python3
"""Times batches as whole processes: gpufilter and its peers, taking turns.

It needs clic-*.png and the three camera JPEGs in the photos directory, and a Python with cv2 and
Pillow. torchvision takes part where it is installed and has a GPU. Outputs go to a RAM disk, and
take up to 35 GB. To use fewer cores, run it under taskset.
"""

import argparse
import json
import re
import shutil
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from importlib.util import find_spec
from pathlib import Path

from datasets import link_files, make_distinct
from files import (
    BENCH,
    OPENCV,
    OURS,
    THUMBNAIL_SIZE,
    Entry,
    common_parser,
    describe_machine,
    measure,
    output_of,
)

RESIDENT = [sys.executable, str(BENCH / "peers" / "resident.py")]
TORCHVISION = [sys.executable, str(BENCH / "peers" / "torchvision_gpu.py")]
CHAINS = {
    "sobel": "sobel",
    "thumbnail": f"thumbnail --size {THUMBNAIL_SIZE}",
    "cover": "resize --size 224x224 --fit cover --filter linear",
}
SAMPLES = 3


@dataclass(frozen=True)
class Job:
    name: str
    operation: str
    dataset: str
    count: int
    peer_count: int
    peers: tuple[str, ...]


JOBS = [
    Job("small JPEG", "cover", "small-jpeg", 200_000, 24_000, ("OpenCV", "Pillow", "torchvision")),
    Job("progressive", "cover", "progressive", 50_000, 12_000, ("OpenCV", "Pillow")),
    Job("small PNG", "sobel", "small-png", 60_000, 2000, ("OpenCV",)),
    Job("PNG batch", "sobel", "photo-png", 9000, 288, ("OpenCV", "libvips")),
    Job("camera JPEG", "sobel", "camera", 3000, 144, ("OpenCV", "libvips", "torchvision")),
    Job("thumbnails", "thumbnail", "camera", 3000, 576, ("OpenCV", "libvips")),
]


def watch_gpu_memory() -> "subprocess.Popen[str] | None":
    """Prints the MiB in use on the first GPU ten times a second, until it is stopped."""
    if not shutil.which("nvidia-smi"):
        return None
    query = ["--query-gpu=memory.used", "--format=csv,noheader,nounits", "--id=0", "--loop-ms=100"]
    return subprocess.Popen(["nvidia-smi", *query], stdout=subprocess.PIPE, text=True)


def unlink_all(paths: list[Path]) -> None:
    for path in paths:
        path.unlink()


class Batch(Entry):
    """Keeps only a sample of its outputs, so that the tools need not share the disk."""

    files = 0
    mean_bytes = 0.0
    gpu_bytes = 0

    def run(self) -> bool:
        shutil.rmtree(self.output, ignore_errors=True)
        # Only the first run, which is not timed, is watched.
        watcher = watch_gpu_memory() if not self.files and self.tool.startswith(OURS) else None
        succeeded = super().run()
        if watcher:
            watcher.terminate()
            self.gpu_bytes = max(map(int, watcher.communicate()[0].split()), default=0) << 20
        if not succeeded:
            return False
        outputs = sorted(path for path in self.output.iterdir() if path.is_file())
        self.files = len(outputs)
        self.mean_bytes = sum(path.stat().st_size for path in outputs) / self.files
        with ThreadPoolExecutor() as pool:
            pool.map(unlink_all, (outputs[SAMPLES + i :: 16] for i in range(16)))
        return True

    @property
    def rate(self) -> float:
        return self.files / self.time


class WarmBatch(Batch):
    """Its program prints its own time, which leaves out seconds of imports."""

    warm = False

    def run(self) -> bool:
        if not self.warm:  # it needs no run that is not timed
            self.warm = True
            return True
        shutil.rmtree(self.output, ignore_errors=True)
        seconds, self.files, self.mean_bytes = json.loads(output_of(*self.command))
        self.seconds.append(seconds)
        self.cpu_seconds.append(seconds)
        return True


def peer_programs(job: Job, args: argparse.Namespace) -> list[tuple[str, list[str]]]:
    peers = [(name, [*RESIDENT, name.lower()]) for name in ("OpenCV", "Pillow")]
    libraries = args.libvips or ["libvips.so.42"]
    for number, library in enumerate(libraries, 1):
        name = f"libvips {number}" if len(libraries) > 1 else "libvips"
        for access in ["", ",access=sequential"] if job.operation == "sobel" else [""]:
            peers.append((name, [*RESIDENT, library + access]))
    if find_spec("torchvision") and shutil.which("nvidia-smi"):
        peers.append(("torchvision", TORCHVISION))
    return [
        (name, program)
        for name, program in peers
        if name.split()[0] in job.peers and re.search(args.peers, name)
    ]


def make_batches(job: Job, args: argparse.Namespace, work: Path) -> list[Entry]:
    count, peer_count = (max(round(n * args.scale), 1) for n in (job.count, job.peer_count))
    distinct = make_distinct(args.photos, job.dataset, count, work / "distinct")
    many = str(link_files(distinct, count, work / "many"))
    few = str(link_files(distinct, peer_count, work / "few"))
    batches: list[Entry] = []
    for options in args.options or [""]:
        output = work / str(len(batches))
        ours = [str(args.gpufilter), "batch", CHAINS[job.operation], many, str(output)]
        batches.append(Batch(f"{OURS} {options}".strip(), [*ours, *options.split()], output))
    for tool, program in peer_programs(job, args):
        output = work / str(len(batches))
        command = [*program, job.operation, few, str(output), THUMBNAIL_SIZE]
        batches.append((WarmBatch if program is TORCHVISION else Batch)(tool, command, output))
    return batches


def check_samples(ours: Entry, opencv: Entry) -> None:
    """Both compute Sobel exactly, and encode JPEG with the same arithmetic."""
    for sample in opencv.output.iterdir():
        if int(output_of(*OPENCV, "compare", ours.output / sample.name, sample)):
            sys.exit(f"{ours.output / sample.name} differs from OpenCV's")


def time_job(job: Job, args: argparse.Namespace, work: Path) -> None:
    entries = measure(make_batches(job, args, work), args.runs)
    batches = [entry for entry in entries if isinstance(entry, Batch)]
    first = batches[0]
    for peer in batches:
        if peer.tool == "OpenCV" and job.operation == "sobel":
            check_samples(first, peer)
    for batch in batches:
        cells = [
            job.name if batch is first else "",
            batch.tool,
            f"{batch.files:,}",
            f"{batch.rate:.1f}",
            f"{min(batch.cpu_seconds) / batch.files * 1e3:.1f}",
            f"{batch.peak_bytes / 1e6:.0f}",
            f"{batch.gpu_bytes / 1e6:.0f}" if batch.gpu_bytes else "",
            f"{batch.mean_bytes / 1e3:,.0f}",
            "" if batch is first else f"{first.rate / batch.rate:.1f}×",
        ]
        print(f"| {' | '.join(cells)} |", flush=True)


def time_tiny_files(count: int, args: argparse.Namespace, work: Path) -> None:
    source, target = work / "in", work / "out"
    (work / "tiny.ppm").write_bytes(b"P6 8 8 255 " + bytes(range(192)))
    output_of(args.gpufilter, "convert", work / "tiny.ppm", work / "tiny.png")
    for index in range(count):
        directory = source / str(index // 1000)
        directory.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(work / "tiny.png", directory / f"{index}.png")
    command = [str(args.gpufilter), "batch", "sobel", str(source), str(target)]
    first, again = (Entry(OURS, command, work / "nothing") for _ in range(2))
    for _ in range(args.runs):
        shutil.rmtree(target, ignore_errors=True)
        if not (first.run() and again.run()):
            sys.exit(f"{' '.join(command)} failed")
    peak = max(first.peak_bytes, again.peak_bytes)
    print(f"| {count:,} | {first.time:.2f} | {again.time:.2f} | {peak / 1e6:.0f} |", flush=True)


def parse_arguments() -> argparse.Namespace:
    parser = common_parser(__doc__)
    add = parser.add_argument
    add("--libvips", action="append", help="the library (see peers/portable-vips); may repeat")
    add("--scale", type=float, default=1, help="multiplies the numbers of files")
    add("--options", action="append", help="ours runs with each, as in --options='--device cpu'")
    add("--peers", default="", metavar="REGEX", help="of the peers' names")
    add("--runs", type=int, default=3)
    add("--only", default="", metavar="REGEX", help="of the jobs' names, or 'tiny'")
    add("--work", type=Path, default=Path("/dev/shm"), help="where the outputs go")
    return parser.parse_args()


def main() -> None:
    args = parse_arguments()
    print(f"Whole process, median of {args.runs} runs, on {describe_machine()}.")
    if jobs := [job for job in JOBS if re.search(args.only, job.name)]:
        print("\n| Job | Tool | Files | Files/s | CPU ms a file | Peak MB a process", end=" ")
        print("| GPU MB | Output kB a file | The first is |")
        print("|---|---|--:|--:|--:|--:|--:|--:|--:|")
    for job in jobs:
        with tempfile.TemporaryDirectory(dir=args.work) as directory:
            time_job(job, args, Path(directory))
    if re.search(args.only, "tiny"):
        print("\n| 8×8 PNG files | Seconds | Rerun with nothing to do | Peak MB |")
        print("|--:|--:|--:|--:|")
        for count in 10_000, 100_000:
            with tempfile.TemporaryDirectory(dir=args.work) as directory:
                time_tiny_files(count, args, Path(directory))


if __name__ == "__main__":
    main()
