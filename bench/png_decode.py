"""Makes the files for bench_png_decode from a corpus, and prints the commands that time them."""

import argparse
import random
import shutil
from collections.abc import Iterator
from pathlib import Path

from PIL import Image

COUNTS = {"small": "1,64,256,1024", "large": "1,64,256", "screens": "1,64,256"}


def crops(
    photos: list[Path], size: tuple[int, int], across: int, each: int
) -> Iterator[Image.Image]:
    """Random crops of the photographs that are large enough, once reduced to `across` pixels."""
    chooser = random.Random(1)
    for path in photos:
        image = Image.open(path).convert("RGB")
        image.thumbnail((across, image.height), Image.LANCZOS)
        spare = image.width - size[0], image.height - size[1]
        for _ in range(each if min(spare) >= 0 else 0):
            x, y = (chooser.randint(0, pixels) for pixels in spare)
            yield image.crop((x, y, x + size[0], y + size[1]))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", type=Path, help="holds photos/ and real-screens/")
    parser.add_argument("directory", type=Path, help="where the files go")
    args = parser.parse_args()
    for name in COUNTS:
        (args.directory / name).mkdir(parents=True, exist_ok=True)

    photos = sorted((args.corpus / "photos").iterdir())
    for name, images in [
        ("small", crops(photos, (512, 512), 1500, each=2)),
        ("large", crops(photos, (1920, 1080), 2048, each=1)),
    ]:
        for number, image in enumerate(images):
            image.save(args.directory / name / f"{number}.png", compress_level=6)
    for path in (args.corpus / "real-screens").glob("*/*-a.png"):
        with Image.open(path) as image:
            if image.size == (1280, 720) and not image.info.get("interlace"):
                shutil.copyfile(path, args.directory / "screens" / path.name)

    for name, counts in COUNTS.items():
        print(f"bench_png_decode {counts} {args.directory / name}/*.png")


if __name__ == "__main__":
    main()
