#!/usr/bin/python3
"""Makes the directories that batches are timed on. It needs Pillow.

Usage: datasets.py PHOTOS KIND COUNT DIR
"""

import random
import shutil
import sys
from concurrent.futures import ProcessPoolExecutor
from functools import cache, partial
from pathlib import Path

from PIL import Image

COPIES = {"photo-png": "clic-*.png", "camera": "*mp.jpg"}
DISTINCT = {"small-jpeg": 8000, "progressive": 8000, "small-png": 1000}
REDUCED_SIDE = 1500


@cache
def reduced(path: Path) -> Image.Image:
    with Image.open(path) as photo:
        photo.thumbnail((REDUCED_SIDE, REDUCED_SIDE))
        return photo.convert("RGB")


def make_crop(photos: list[Path], kind: str, directory: Path, index: int) -> Path:
    draw = random.Random(index)
    photo = reduced(draw.choice(photos))
    width, height = draw.randint(450, 510), draw.randint(330, 420)
    if kind == "small-png":
        width = height = 512
    elif draw.random() < 0.25:
        width, height = height, width
    x, y = draw.randint(0, photo.width - width), draw.randint(0, photo.height - height)
    crop = photo.crop((x, y, x + width, y + height))
    path = directory / f"{index:06}.{'png' if kind == 'small-png' else 'jpg'}"
    if kind == "small-png":
        crop.save(path, compress_level=6)
    else:
        sampling = draw.choice(["4:4:4", "4:4:4", "4:2:0"])
        quality, progressive = draw.randint(85, 96), kind == "progressive"
        crop.save(path, quality=quality, subsampling=sampling, progressive=progressive)
    return path


def make_distinct(photos: Path, kind: str, count: int, directory: Path) -> list[Path]:
    """Copies of some photographs, or up to `count` random crops of them all."""
    sources = sorted(photos.glob(COPIES.get(kind, "*.[jp][pn]g")))
    if not sources:
        sys.exit(f"{photos} has no photographs for {kind}")
    directory.mkdir()
    if kind in COPIES:
        return [Path(shutil.copy(source, directory)) for source in sources]
    with ProcessPoolExecutor() as pool:
        crop = partial(make_crop, sources, kind, directory)
        return list(pool.map(crop, range(min(count, DISTINCT[kind])), chunksize=50))


def link_files(files: list[Path], count: int, directory: Path) -> Path:
    directory.mkdir()
    for index in range(count):
        file = files[index % len(files)]
        (directory / f"{index:06}{file.suffix}").hardlink_to(file)
    return directory


def main() -> None:
    photos, kind, count, directory = sys.argv[1:]
    distinct = Path(f"{directory}.distinct")
    link_files(make_distinct(Path(photos), kind, int(count), distinct), int(count), Path(directory))
    shutil.rmtree(distinct)


if __name__ == "__main__":
    main()
