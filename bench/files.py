#!/usr/bin/python3
"""Times file-to-file jobs as whole processes: gpufilter, libvips and OpenCV, taking turns.

It needs kodim20.png and roses-16mp.jpg in the photos directory, and a Python with cv2.
To use fewer cores, run it under taskset.
"""

import argparse
import os
import shutil
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass, field
from pathlib import Path
from statistics import median

from chart import Bar, bar_chart

BENCH = Path(__file__).resolve().parent
OPENCV = [sys.executable, str(BENCH / "peers" / "opencv.py")]
OURS = "gpufilter"
THUMBNAIL_SIZE = "512"


@dataclass(frozen=True)
class Job:
    name: str
    operation: str
    source: Path
    suffix: str


@dataclass
class Entry:
    """One way for a tool to do a job, and what it measured."""

    tool: str
    command: list[str]
    output: Path
    seconds: list[float] = field(default_factory=list)
    cpu_seconds: list[float] = field(default_factory=list)
    peak_bytes: int = 0

    def run(self) -> bool:
        self.output.unlink(missing_ok=True)
        start = time.perf_counter()
        _, status, usage = os.wait4(os.posix_spawnp(self.command[0], self.command, os.environ), 0)
        self.seconds.append(time.perf_counter() - start)
        self.cpu_seconds.append(usage.ru_utime + usage.ru_stime)
        self.peak_bytes = max(self.peak_bytes, usage.ru_maxrss * 1024)
        return status == 0

    @property
    def time(self) -> float:
        return median(self.seconds)


def output_of(*command: str | Path) -> str:
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout.strip()


def make_jobs(photos: Path, work: Path) -> list[Job]:
    roses, large_png = photos / "roses-16mp.jpg", work / "roses-16mp.png"
    output_of(*OPENCV, "to_png", roses, large_png)
    return [
        Job("small PNG", "sobel", photos / "kodim20.png", ".png"),
        Job("large PNG", "sobel", large_png, ".png"),
        Job("large JPEG", "sobel", roses, ".jpg"),
        Job("thumbnail", "thumbnail", roses, ".jpg"),
    ]


def make_entries(job: Job, args: argparse.Namespace, work: Path) -> list[Entry]:
    entries: list[Entry] = []
    size = [THUMBNAIL_SIZE] if job.operation == "thumbnail" else []

    def add(tool: str, program: list[str], reading: str = "", writing: str = "") -> None:
        output = work / f"{len(entries)}{job.suffix}"
        files = [f"{job.source}{reading}", f"{output}{writing}"]
        sizing = ["--size", *size] if size and tool == OURS else size
        entries.append(Entry(tool, [*program, job.operation, *files, *sizing], output))

    add(OURS, [str(args.gpufilter)])
    add("OpenCV", OPENCV)
    settings = "[compression=1]" if job.suffix == ".png" else "[Q=90,subsample-mode=on]"
    for number, vips in enumerate(args.vips, 1):
        name = f"libvips {number}" if len(args.vips) > 1 else "libvips"
        for access in [""] if size else ["", "[access=sequential]"]:
            add(name, [vips], access, settings)
    return entries


def measure(entries: list[Entry], runs: int) -> list[Entry]:
    """Returns each tool's fastest entry. A first run warms the caches and is not counted."""
    working = [entry for entry in entries if entry.run()]
    if lost := {entry.tool for entry in entries} - {entry.tool for entry in working}:
        sys.exit(f"{', '.join(sorted(lost))} failed")
    for entry in working:
        entry.seconds.clear()
        entry.cpu_seconds.clear()
    for entry in working * runs:
        if not entry.run():
            sys.exit(f"{' '.join(entry.command)} failed")
    tools = dict.fromkeys(entry.tool for entry in working)
    return [min((e for e in working if e.tool == tool), key=lambda e: e.time) for tool in tools]


def check_pixels(ours: Entry, opencv: Entry) -> None:
    """Both compute Sobel exactly, and encode JPEG with the same arithmetic."""
    difference = int(output_of(*OPENCV, "compare", ours.output, opencv.output))
    if difference:
        sys.exit(f"{' '.join(ours.command)} differs from OpenCV by up to {difference}")


def inherited_peak(work: Path) -> int:
    """Linux starts a child's peak memory at its parent's, so nothing smaller can be seen."""
    idle = Entry("", ["true"], work / "nothing")
    idle.run()
    return idle.peak_bytes


def print_rows(job: Job, entries: list[Entry], floor: int) -> None:
    ours = entries[0]
    for entry in entries:
        cells = [
            job.name if entry is ours else "",
            entry.tool,
            f"{entry.time * 1e3:.1f}",
            f"{min(entry.seconds) * 1e3:.0f} to {max(entry.seconds) * 1e3:.0f}",
            f"{median(entry.cpu_seconds) * 1e3:.0f}",
            f"{'≤ ' if entry.peak_bytes <= floor else ''}{entry.peak_bytes / 1e6:.0f}",
            f"{entry.output.stat().st_size / 1e3:,.0f}",
            f"**{speed_up(entries):.1f}×**" if entry is ours else "",
        ]
        print(f"| {' | '.join(cells)} |", flush=True)


def speed_up(entries: list[Entry]) -> float:
    return min(peer.time for peer in entries[1:]) / entries[0].time


def bars_of(entries: list[Entry]) -> list[Bar]:
    ours, *peers = entries
    note = f"{ours.time * 1e3:,.0f} ms, {speed_up(entries):.1f}× as fast as the next"
    return [Bar(ours.tool, ours.time, note, ours=True)] + [
        Bar(peer.tool, peer.time, f"{peer.time * 1e3:,.0f} ms") for peer in peers
    ]


def describe_machine() -> str:
    lines = Path("/proc/cpuinfo").read_text().splitlines()
    models = [line.partition(":")[2].strip() for line in lines if line.startswith("model name")]
    return f"{len(os.sched_getaffinity(0))} cores of {models[0] if models else os.uname().machine}"


def common_parser(description: str | None) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(description=description)
    corpus = Path(os.environ.get("GPUFILTER_CORPUS", "."))
    add = parser.add_argument
    add("--gpufilter", type=Path, default=BENCH.parent / "build" / "gpufilter")
    add("--photos", type=Path, default=corpus / "photos", help="default: in GPUFILTER_CORPUS")
    return parser


def parse_arguments() -> argparse.Namespace:
    parser = common_parser(__doc__)
    add = parser.add_argument
    add("--vips", action="append", help="a vips program (see peers/portable-vips); may repeat")
    add("--runs", type=int, default=7)
    add("--only", default="", metavar="TEXT", help="the jobs with this in their name")
    add("--svg", type=Path, help="also draw a chart")
    args = parser.parse_args()
    args.vips = args.vips or ["vips"]
    for program in [args.gpufilter, *args.vips]:
        if not shutil.which(program):
            parser.error(f"{program} is not a program")
    if not (args.photos / "roses-16mp.jpg").exists():
        parser.error(f"{args.photos} lacks roses-16mp.jpg")
    return args


def main() -> None:
    args = parse_arguments()
    caption = f"Whole process, median of {args.runs} runs, on {describe_machine()}."
    versions = [output_of(program, "--version") for program in [args.gpufilter, *args.vips]]
    versions.append(f"OpenCV {output_of(*OPENCV, '--version')}, with Python's start-up")
    print(caption, "; ".join(version.splitlines()[0] for version in versions) + ".\n")
    print("| Job | Tool | ms | Range | CPU ms | Peak MB | Output kB | Against the faster peer |")
    print("|---|---|--:|--:|--:|--:|--:|--:|")

    groups = {}
    with tempfile.TemporaryDirectory() as directory:
        work = Path(directory)
        for job in make_jobs(args.photos, work):
            if args.only in job.name:
                entries = measure(make_entries(job, args, work), args.runs)
                if job.operation == "sobel":
                    check_pixels(*entries[:2])
                print_rows(job, entries, inherited_peak(work))
                groups[f"{job.name}: {job.operation} of {job.source.name}"] = bars_of(entries)
    if args.svg:
        args.svg.write_text(bar_chart(groups, caption))


if __name__ == "__main__":
    main()
