#!/usr/bin/python3
"""Times `gpufilter diff` and odiff as whole processes, taking turns, with a diff image written.

Chromium renders the screenshots: a shop's page with text, tables and photographs, at 1920x1080
and at 15 megapixels. In "edited" pairs a few prices and buttons have changed; in "shifted" pairs
a banner has pushed everything down; "noisy" pairs are edited, and everything has also moved by a
fraction of a pixel. odiff's native program is in the npm package odiff-bin, as
node_modules/@odiff/linux-x64/odiff.
"""

import argparse
import os
import random
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from statistics import median

from files import Entry, common_parser, describe_machine

SIZES = {"1920×1080": (1920, 1080), "15 MP": (1920, 7812)}
PHOTOS = ["clic-pepper.png", "clic-street.png", "clic-toy.png", "kodim20.png"]
STYLE = """
body { margin: 0; font: 15px/1.5 sans-serif; color: #222; background: #f3f4f6 }
header { padding: 18px 40px; font-size: 26px; color: white;
         background: linear-gradient(90deg, #1d4e89, #3a8fb7) }
aside { height: 40px; background: #fde9b5 }
section { display: flex; gap: 32px; margin: 20px 160px; padding: 20px; background: white;
          border-radius: 10px; box-shadow: 0 2px 6px #0002 }
img { width: 320px; height: 210px; object-fit: cover; flex: none }
h2 { margin: 0 } td { padding: 6px 24px; border-bottom: 1px solid #ddd; white-space: nowrap }
button { padding: 8px 20px; border: 0; border-radius: 6px; color: white; background: #2a7d46 }
button.edited { background: #c2571a }
"""
NOISE = "<style>body { transform: translate(.4px, .3px) }</style>"
WORDS = (
    "parcel depot order returns within working days delivery notebook lamp pencil garden "
    "kitchen the a of and with from stock price quality warranty size colour cotton steel"
)

# Our options, and odiff's for the same work. odiff looks for antialiasing only if asked.
CONTESTS: dict[str, tuple[list[str], list[str]]] = {
    "yiq": (["--metric", "yiq"], []),
    "screen": (["--metric", "screen"], ["--aa"]),
}


def product(number: int, photos: Path, edited: bool) -> str:
    rng, words = random.Random(number), WORDS.split()
    title, text = (" ".join(rng.choices(words, k=count)) for count in (4, 70))
    prices = [rng.randrange(100, 9000) + (edited and row == 2) for row in range(5)]
    rows = "".join(f"<tr><td>{rng.choice(words)}<td>In stock<td>{price:,}" for price in prices)
    photo = (photos / PHOTOS[number % len(PHOTOS)]).resolve().as_uri()
    return (
        f'<section><img src="{photo}"><div><h2>{title}</h2><p>{text}</p>'
        f'<button class="{"edited" if edited else ""}">Add to basket</button></div>'
        f"<table>{rows}</table></section>"
    )


def screenshot(args: argparse.Namespace, work: Path, variant: str, size: tuple[int, int]) -> Path:
    picture, page = work / f"{variant}-{size[1]}.png", work / "page.html"
    if picture.exists():
        return picture
    edited = variant in ("edited", "noisy")
    products = (product(i, args.photos, edited and i % 5 == 1) for i in range(32))
    banner = {"shifted": "<aside></aside>", "noisy": NOISE}.get(variant, "")
    head = f"<!doctype html><style>{STYLE}</style><header>Catalogue</header>"
    page.write_text(head + banner + "".join(products))
    flags = ["--headless", "--no-sandbox", "--hide-scrollbars", f"--user-data-dir={work / 'user'}"]
    shot = [f"--window-size={size[0]},{size[1]}", f"--screenshot={picture}", page.as_uri()]
    subprocess.run([args.chromium, *flags, *shot], check=True, capture_output=True)
    return picture


@contextmanager
def silenced(descriptor: int) -> Iterator[None]:
    kept = os.dup(descriptor)
    with open(os.devnull, "wb") as nowhere:
        os.dup2(nowhere.fileno(), descriptor)
    try:
        yield
    finally:
        os.dup2(kept, descriptor)
        os.close(kept)


def race(entries: list[Entry], runs: int, drawing: bool) -> None:
    """A first run warms the caches and is not counted."""
    with silenced(1), silenced(2):
        for entry in entries * (runs + 1):
            if entry.run() or entry.output.exists() != drawing:
                sys.exit(f"{' '.join(entry.command)} found or drew no difference")
    for entry in entries:
        del entry.seconds[0], entry.cpu_seconds[0]


def version_of(program: str | Path) -> str:
    said = subprocess.check_output([program, "--version"], stderr=subprocess.STDOUT, text=True)
    return " ".join(said.split()[:2])


def contest(args: argparse.Namespace, work: Path, metric: str, pair: list[Path]) -> list[str]:
    programs = {"gpufilter": [str(args.gpufilter), "diff"], "odiff": [args.odiff]}
    entries = []
    for (tool, program), options in zip(programs.items(), CONTESTS[metric], strict=True):
        output = work / f"{tool}.png"
        files = [str(path) for path in (pair if args.no_image else [*pair, output])]
        entries.append(Entry(tool, program + files + options, output))
    race(entries, args.runs, not args.no_image)
    ours, odiff = entries
    return [
        *(f"{entry.time * 1e3:.0f}" for entry in entries),
        f"**{odiff.time / ours.time:.1f}×**",
        " / ".join(f"{median(entry.cpu_seconds) * 1e3:.0f}" for entry in entries),
        " / ".join(f"{e.output.stat().st_size / 1e3:,.0f}" for e in entries if not args.no_image),
    ]


def parse_with_programs(parser: argparse.ArgumentParser) -> argparse.Namespace:
    """Adds the options that name odiff and Chromium, parses, and checks that the programs exist."""
    parser.add_argument("--odiff", default="odiff", help="the native program, not npm's wrapper")
    parser.add_argument("--chromium", default="chromium")
    args = parser.parse_args()
    for program in [args.gpufilter, args.odiff, args.chromium]:
        if not shutil.which(program):
            parser.error(f"{program} is not a program")
    return args


def parse_arguments() -> argparse.Namespace:
    parser = common_parser(__doc__)
    add = parser.add_argument
    add("--metric", choices=list(CONTESTS), action="append", help="default: all; may repeat")
    add("--no-image", action="store_true", help="time the verdict alone")
    add("--runs", type=int, default=9)
    add("--keep", type=Path, metavar="DIR", help="keep the screenshots here, and reuse them")
    args = parse_with_programs(parser)
    if missing := [name for name in PHOTOS if not (args.photos / name).exists()]:
        parser.error(f"{args.photos} lacks {missing[0]}")
    return args


def main() -> None:
    args = parse_arguments()
    print(f"Whole process, median of {args.runs} runs, on {describe_machine()}.", end=" ")
    print(f"{version_of(args.gpufilter)}; {version_of(args.odiff)}.\n")
    print("| Pair | Metric | gpufilter ms | odiff ms | Speed-up | CPU ms | Diff image kB |")
    print("|---|---|--:|--:|--:|--:|--:|", flush=True)
    with tempfile.TemporaryDirectory() as directory:
        work = Path(args.keep or directory).resolve()
        work.mkdir(parents=True, exist_ok=True)
        for name, size in SIZES.items():
            for variant in ("edited", "shifted", "noisy"):
                pair = [screenshot(args, work, which, size) for which in ("base", variant)]
                for metric in args.metric or CONTESTS:
                    cells = [f"{name}, {variant}", metric, *contest(args, work, metric, pair)]
                    print(f"| {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    main()
