#!/usr/bin/python3
"""Times batches as whole processes: gpufilter, libvips and OpenCV, taking turns.

It needs clic-*.png and the three camera JPEGs in the photos directory, and a Python with cv2.
Outputs go to a RAM disk, and take up to 6 MB a file.
"""

import argparse
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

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
JOBS = [
    ("PNG batch", "sobel", "clic-*.png"),
    ("JPEG batch", "sobel", "*mp.jpg"),
    ("thumbnails", "thumbnail", "*mp.jpg"),
]
SAMPLES = 3


def watch_gpu_memory() -> "subprocess.Popen[str] | None":
    """Prints the MiB in use on the first GPU ten times a second, until it is stopped."""
    if not shutil.which("nvidia-smi"):
        return None
    query = ["--query-gpu=memory.used", "--format=csv,noheader,nounits", "--id=0", "--loop-ms=100"]
    return subprocess.Popen(["nvidia-smi", *query], stdout=subprocess.PIPE, text=True)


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
        for path in outputs[SAMPLES:]:
            path.unlink()
        return True

    @property
    def rate(self) -> float:
        return self.files / self.time


def link_inputs(directory: Path, photos: list[Path], count: int) -> str:
    directory.mkdir()
    for index in range(count):
        photo = photos[index % len(photos)]
        (directory / f"{index:06}{photo.suffix}").symlink_to(photo.resolve())
    return str(directory)


def make_batches(operation: str, pattern: str, args: argparse.Namespace, work: Path) -> list[Entry]:
    photos = sorted(args.photos.glob(pattern))
    if not photos:
        sys.exit(f"{args.photos} has no {pattern}")
    many = link_inputs(work / "many", photos, args.count)
    few = link_inputs(work / "few", photos, args.peer_count or args.count)
    chain = f"thumbnail --size {THUMBNAIL_SIZE}" if operation == "thumbnail" else operation
    batches: list[Entry] = []
    for device in args.device or ["auto"]:
        ours = [str(args.gpufilter), "batch", chain, many, str(work / device), "--device", device]
        batches.append(
            Batch(OURS if device == "auto" else f"{OURS}, {device}", ours, work / device)
        )
    peers = [("OpenCV", "opencv")]
    libraries = args.libvips or ["libvips.so.42"]
    for number, library in enumerate(libraries, 1):
        name = f"libvips {number}" if len(libraries) > 1 else "libvips"
        for access in ["", ",access=sequential"] if operation == "sobel" else [""]:
            peers.append((name, library + access))
    for tool, peer in peers:
        output = work / str(len(batches))
        command = [*RESIDENT, peer, operation, few, str(output), THUMBNAIL_SIZE]
        batches.append(Batch(tool, command, output))
    return batches


def check_samples(ours: Entry, opencv: Entry) -> None:
    """Both compute Sobel exactly, and encode JPEG with the same arithmetic."""
    for sample in opencv.output.iterdir():
        if int(output_of(*OPENCV, "compare", ours.output / sample.name, sample)):
            sys.exit(f"{ours.output / sample.name} differs from OpenCV's")


def time_job(name: str, operation: str, pattern: str, args: argparse.Namespace, work: Path) -> None:
    entries = measure(make_batches(operation, pattern, args, work), args.runs)
    batches = [entry for entry in entries if isinstance(entry, Batch)]
    peers = [batch for batch in batches if not batch.tool.startswith(OURS)]
    for ours in batches[: -len(peers)] if operation == "sobel" else []:
        check_samples(ours, peers[0])
    rival = max(peer.rate for peer in peers)
    for batch in batches:
        cells = [
            name if batch is batches[0] else "",
            batch.tool,
            f"{batch.files:,}",
            f"{batch.rate:.1f}",
            f"{min(batch.cpu_seconds) / batch.files * 1e3:.1f}",
            f"{batch.peak_bytes / 1e6:.0f}",
            f"{batch.gpu_bytes / 1e6:.0f}" if batch.gpu_bytes else "",
            f"{batch.mean_bytes / 1e3:,.0f}",
            "" if batch in peers else f"**{batch.rate / rival:.1f}×**",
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
    add("--count", type=int, default=3000, help="files in each batch of photographs")
    add("--peer-count", type=int, help="fewer for the peers; rates are compared")
    add("--device", action="append", help="ours runs on each that is named; by default, auto")
    add("--runs", type=int, default=3)
    add("--only", default="", metavar="TEXT", help="the jobs with this in their name, or 'tiny'")
    add("--work", type=Path, default=Path("/dev/shm"), help="where the outputs go")
    return parser.parse_args()


def main() -> None:
    args = parse_arguments()
    print(f"Whole process, median of {args.runs} runs, on {describe_machine()}.")
    if jobs := [job for job in JOBS if args.only in job[0]]:
        print("\n| Job | Tool | Files | Files/s | CPU ms a file | Peak MB a process", end=" ")
        print("| GPU MB | Output kB a file | Against the faster peer |")
        print("|---|---|--:|--:|--:|--:|--:|--:|--:|")
    for job in jobs:
        with tempfile.TemporaryDirectory(dir=args.work) as directory:
            time_job(*job, args, Path(directory))
    if args.only in "tiny":
        print("\n| 8×8 PNG files | Seconds | Rerun with nothing to do | Peak MB |")
        print("|--:|--:|--:|--:|")
        for count in 10_000, 100_000:
            with tempfile.TemporaryDirectory(dir=args.work) as directory:
                time_tiny_files(count, args, Path(directory))


if __name__ == "__main__":
    main()
