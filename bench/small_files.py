#!/usr/bin/python3
"""Compares the default PNG encoders with libvips's, and quantize with pngquant, on one core.

The corpus holds real-screens/, pairs/ and photos/. The build needs GPUFILTER_BENCH=ON.
"""

import argparse
import ctypes
import os
import random
import resource
import subprocess
import tempfile
import timeit
from collections.abc import Iterator
from pathlib import Path
from statistics import geometric_mean

import numpy as np
from libvips import UCHAR, Libvips
from PIL import Image, ImageDraw

RUNS = 9


def drawings() -> Iterator[tuple[str, Image.Image]]:
    chooser = random.Random(1)
    y, x = np.mgrid[:800, :1200]
    checker = Image.fromarray(np.where((x // 15 + y // 15) % 2, 102, 153).astype(np.uint8))
    yield "checker", checker.resize((600, 400), Image.LANCZOS)
    tile = np.random.default_rng(1).integers(0, 256, (24, 90, 3), np.uint8)
    yield "tiles", Image.fromarray(tile[y % 24, x % 90])
    ramps = np.dstack([x // 5, (x + y) // 8, np.hypot(x - 600, y - 400) / 3])
    yield "gradients", Image.fromarray(ramps.astype(np.uint8))

    chart = Image.new("RGB", (3600, 2400), "white")
    for colour in "navy", "crimson", "darkgreen":
        points = [(at, chooser.randrange(2400)) for at in range(0, 3601, 120)]
        ImageDraw.Draw(chart).line(points, colour, 6)
    yield "chart", chart.reduce(3)
    words = ["".join(chooser.choices("etaoinshrdlucmfw", k=n % 8 + 2)) for n in range(500)]
    text = "\n".join(" ".join(chooser.choices(words, k=25)) for _ in range(40))
    page = Image.new("RGB", (800, 600), "white")
    ImageDraw.Draw(page).text((8, 8), text, "black")
    yield "text", page.resize((1600, 1200), Image.BICUBIC)


def save_with_libvips(vips: Libvips, image: Image.Image) -> tuple[int, float]:
    """The bytes and the least seconds, from memory to memory."""
    pixels, size = image.tobytes(), ctypes.c_size_t()
    shape = image.width, image.height, len(image.mode), UCHAR
    source = ctypes.c_void_p(
        vips.lib.vips_image_new_from_memory(pixels, ctypes.c_size_t(len(pixels)), *shape)
    )

    def save() -> None:
        file = ctypes.c_void_p()
        vips.check(
            vips.lib.vips_pngsave_buffer(source, ctypes.byref(file), ctypes.byref(size), None)
        )
        vips.lib.g_free(file)

    seconds = min(timeit.repeat(save, number=1, repeat=RUNS))
    vips.lib.g_object_unref(source)
    return size.value, seconds


def compare_png(vips: Libvips, build: Path, path: Path) -> tuple[float, float, float]:
    """Our size over libvips's, the same from the GPU, and libvips's time over ours."""
    line = subprocess.check_output([build / "bench_png_encode", path], text=True)
    cpu_bytes, seconds, gpu_bytes = map(float, line.split()[:3])
    with Image.open(path) as image:
        plain = "RGBA" if "transparency" in image.info else "RGB"
        theirs = save_with_libvips(vips, image.convert(plain) if image.mode == "P" else image)
    return cpu_bytes / theirs[0], gpu_bytes / theirs[0], theirs[1] / seconds


def print_png_row(name: str, results: list[tuple[float, float, float]]) -> None:
    cells = []
    for values, worst in zip(np.transpose(results), (max, max, min), strict=True):
        spread = f" ({worst(values):.2f})" if len(values) > 1 else ""
        cells.append(f"{geometric_mean(values):.2f}{spread}")
    print("|", " | ".join([name, *cells]), "|", flush=True)


def report_png(vips: Libvips, build: Path, corpus: Path, scratch: Path) -> None:
    print(f"Against libvips {vips.version}: geometric means, and the worst in brackets.\n")
    print("| Images | Size | Size from a GPU | Times as fast |\n|---|--:|--:|--:|")
    screens = sorted(corpus.glob("real-screens/*/*-a.png"))
    large = [path for path in screens if np.prod(Image.open(path).size) >= 250_000]
    for name, paths in [
        ("screenshots from 0.25 megapixels", large),
        ("smaller screenshots", [path for path in screens if path not in large]),
        ("pages, maps and icons from other tools' tests", sorted(corpus.glob("pairs/*-a.png"))),
        ("photographs", sorted(corpus.glob("photos/*.png"))),
    ]:
        print_png_row(f"{len(paths)} {name}", [compare_png(vips, build, path) for path in paths])
    for name, image in drawings():
        image.save(scratch / "drawing.png", compress_level=1)
        print_png_row(name, [compare_png(vips, build, scratch / "drawing.png")])


def processor_seconds(*command: object) -> float:
    """The least of three runs."""

    def so_far() -> float:
        return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])

    def run() -> None:
        subprocess.run([*map(str, command)], check=True, env={**os.environ, "OMP_NUM_THREADS": "1"})

    return min(timeit.repeat(run, timer=so_far, number=1, repeat=3))


def psnr(first: Path, second: Path) -> float:
    """As the two look over black and over white."""
    a, b = (np.asarray(Image.open(path).convert("RGBA"), np.float32) for path in (first, second))
    errors = [
        np.mean(
            (((a[..., :3] - under) * a[..., 3:] - (b[..., :3] - under) * b[..., 3:]) / 255) ** 2
        )
        for under in (0, 255)
    ]
    return float(10 * np.log10(255**2 / np.mean(errors)))


def report_quantize(build: Path, corpus: Path, scratch: Path) -> None:
    print("\nAgainst pngquant --nofs, from file to file.\n")
    print("| Image | Colours | PSNR, dB | pngquant's | Size | Times as fast |")
    print("|---|--:|--:|--:|--:|--:|")
    ours, theirs = scratch / "ours.png", scratch / "theirs.png"
    screens = sorted(corpus.glob("real-screens/*/*-a.png"), key=lambda path: -path.stat().st_size)
    alpha = Path(__file__).resolve().parents[1] / "sample_images/alpha.png"
    for path in [*sorted(corpus.glob("photos/*.png")), *screens[:30:10], alpha]:
        for colours in 256, 16:
            options = "--colors", colours, "--threads=1", "--device=cpu"
            seconds = processor_seconds(build / "gpufilter", "quantize", *options, path, ours)
            peer = processor_seconds("pngquant", "--nofs", "-f", "-o", theirs, colours, path)
            print(
                f"| {path.stem} | {colours} | {psnr(path, ours):.2f} | {psnr(path, theirs):.2f} "
                f"| {ours.stat().st_size / theirs.stat().st_size:.2f} | {peer / seconds:.1f} |",
                flush=True,
            )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", type=Path)
    parser.add_argument("--build", type=Path, default=Path("build"))
    parser.add_argument("--libvips", default="libvips.so.42", help="the library to load")
    parser.add_argument("--only", choices=["png", "quantize"])
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        if args.only != "quantize":
            report_png(Libvips(args.libvips, 1), args.build, args.corpus, Path(scratch))
        if args.only != "png":
            report_quantize(args.build, args.corpus, Path(scratch))


if __name__ == "__main__":
    main()
