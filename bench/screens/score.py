#!/usr/bin/python3
"""Counts the wrong verdicts that `gpufilter regress` gives on the pages from render.py.

A noise pair is a whole page. A change pair is one cell, so that no other change can give it away.
"""

import argparse
import json
import subprocess
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory

from pages import COLUMNS, FONTS, Page
from PIL import Image
from render import BASES, CHANGED_SHOTS, shot_path

PROGRAM = Path(__file__).resolve().parents[2] / "build" / "gpufilter"

Case = tuple[str, str]  # the change, or "" for none; and the shot


def pairs(page: Page, number: int, folder: Path) -> Iterator[tuple[Case, Image.Image, Image.Image]]:
    for shot, other in BASES.items():
        before, after = (Image.open(shot_path(folder, number, name)) for name in (other, shot))
        yield ("", shot), before, after
    width, height = (round(side * page.density) for side in page.cell_size())
    for shot in CHANGED_SHOTS:
        base = Image.open(shot_path(folder, number, BASES.get(shot, shot)))
        changed = Image.open(shot_path(folder, number, shot, changed=True))
        for index, change in enumerate(page.cells):
            row, column = divmod(index, COLUMNS)
            cell = (column * width, row * height, (column + 1) * width, (row + 1) * height)
            yield (change, shot), base.crop(cell), changed.crop(cell)


def wrong_verdicts(page: Page, number: int, folder: Path, command: list[str]) -> list[Case]:
    with TemporaryDirectory() as work:
        sides = [Path(work, "before"), Path(work, "after")]
        cases = {}
        for index, (case, *images) in enumerate(pairs(page, number, folder)):
            cases[f"{index}.ppm"] = case
            for side, image in zip(sides, images, strict=True):
                side.mkdir(exist_ok=True)
                image.save(side / f"{index}.ppm")
        done = subprocess.run([*command, *sides, "--json"], stdout=subprocess.PIPE)
    if done.returncode > 1:
        raise SystemExit(done.returncode)
    images = json.loads(done.stdout)["images"]
    failed = {cases[image["path"]] for image in images if image["status"] == "changed"}
    return [case for case in cases.values() if (case in failed) != bool(case[0])]


def print_tables(wrong: Counter[Case], changes: list[str], pages: int) -> None:
    print(f"| Noise | Wrongly failed, of {pages} |\n|---|--:|")
    for shot in BASES:
        print(f"| {shot} | {wrong['', shot]} |")
    print(f"\n| Missed, of {pages} | {' | '.join(CHANGED_SHOTS)} |")
    print("|---|" + "--:|" * len(CHANGED_SHOTS))
    for change in changes:
        print(f"| {change} | {' | '.join(str(wrong[change, shot]) for shot in CHANGED_SHOTS)} |")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("series", choices=FONTS)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--gpufilter", default=str(PROGRAM))
    parser.add_argument("--metric", default="screen")
    parser.add_argument("--list", action="store_true", help="name each wrong verdict")
    args = parser.parse_args()
    count = len(list(args.folder.glob("*-base.png")))
    if count == 0:
        parser.error(f"{args.folder} holds no pages")
    command = [args.gpufilter, "regress", "--metric", args.metric]
    wrong: Counter[Case] = Counter()
    for number in range(count):
        page = Page.draw(args.series, number)
        cases = wrong_verdicts(page, number, args.folder, command)
        wrong.update(cases)
        for change, shot in cases if args.list else []:
            print(number, page.font, page.size, f"x{page.density}", shot, change, sep="\t")
    print_tables(wrong, list(page.cells), count)


if __name__ == "__main__":
    main()
