#!/usr/bin/env python3
"""Times whole processes on cpu, cuda and auto, to show how near auto comes to the better device.

It needs a GPU, and the photos of files.py with desk-22mp.jpg.
"""

import re
import subprocess
import tempfile
from pathlib import Path

from files import Entry, common_parser, describe_machine, make_jobs, measure

DEVICES = ["cpu", "cuda", "auto"]
VIEWS = {
    "mostly outside the set": "--x -0.7497:-0.7425 --y 0.1098:0.117",
    "mostly inside": "--x -0.9:-0.6 --y 0:0.3",
}


def list_jobs(photos: Path, work: Path) -> dict[str, tuple[list[str], str]]:
    """For each name, the arguments of `run` before the output, and the output's suffix."""
    jobs = {}
    for job in make_jobs(photos, work):
        chain = job.operation + " --size 512" * (job.operation == "thumbnail")
        jobs[job.name] = ([chain, str(job.source)], job.suffix)
    for radius in (2, 5):
        chain = f"median --radius {radius}"
        jobs[f"`{chain}`, 22 MP"] = ([chain, str(photos / "desk-22mp.jpg")], ".jpg")
    for name, view in VIEWS.items():
        chain = f"field 'mandelbrot(x, y, 50000)' --size 2048x2048 {view}"
        jobs[f"`mandelbrot`, 4 MP, {name}"] = ([chain], ".png")
    return jobs


def choice_of(auto: Entry) -> str:
    report = subprocess.run([*auto.command, "-v"], capture_output=True, text=True, check=True)
    device = re.findall(r"device (\w+)", report.stderr)[0]
    return f"{device} ({' and '.join(re.findall(r'([0-9]+) ms on', report.stderr))})"


def main() -> None:
    parser = common_parser(__doc__)
    parser.add_argument("--runs", type=int, default=5)
    parser.add_argument("--only", default="", metavar="REGEX", help="of the jobs' names")
    args = parser.parse_args()

    print(f"Whole process, median of {args.runs} runs, on {describe_machine()}.\n")
    print("| Job | cpu ms | cuda ms | auto ms | Over the better | Chose (estimates, ms) |")
    print("|---|--:|--:|--:|--:|---|")
    with tempfile.TemporaryDirectory() as directory:
        for name, (words, suffix) in list_jobs(args.photos, Path(directory)).items():
            if not re.search(args.only, name):
                continue
            output = Path(directory) / f"out{suffix}"
            command = [str(args.gpufilter), "run", *words, str(output), "--device"]
            entries = measure([Entry(d, [*command, d], output) for d in DEVICES], args.runs)
            cpu, cuda, auto = (entry.time * 1e3 for entry in entries)
            times = f"{cpu:.0f} | {cuda:.0f} | {auto:.0f} | {auto / min(cpu, cuda) - 1:+.0%}"
            print(f"| {name} | {times} | {choice_of(entries[2])} |", flush=True)


if __name__ == "__main__":
    main()
