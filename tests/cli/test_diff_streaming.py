"""Large pairs are compared band by band. A pipe cannot be, so it gives the results to match."""

import json
import os

import numpy as np
import pytest
from PIL import Image
from test_memory import pytestmark as starves
from test_memory import starve
from test_streaming import measures_memory, peak_megabytes

HEIGHT, WIDTH = 3001, 1000


def page(rng):
    """Blocks of colour, so that there are edges to excuse and rows to find again."""
    blocks = rng.integers(0, 256, (HEIGHT // 3 + 1, WIDTH // 20, 3), np.uint8)
    return blocks.repeat(3, 0).repeat(20, 1)[:HEIGHT]


def edit(rng, image, kind):
    image, y = image.copy(), int(rng.integers(400, 2400))
    if kind in ("spots", "late"):
        # A window's rows end near multiples of 16.
        for row in [*(rng.integers(25, 180, 12) * 16 + rng.integers(-2, 2, 12)), HEIGHT - 1]:
            x = rng.integers(WIDTH - 30)
            image[row : row + rng.integers(1, 9), x : x + 30] ^= int(rng.choice([3, 40, 128]))
    if kind == "late":
        image[5, :50] ^= 1
    if kind == "down":
        image[y + 7 : y + 300] = image[y : y + 293].copy()
    if kind == "all":
        image[y // 2 + 3 :] = image[y // 2 : -3].copy()
    if kind == "right":
        image[y : y + 300, 109:] = image[y : y + 300, 100:-9].copy()
    return image


CASES = [
    ("", "spots late down right all"),
    ("--metric yiq --ignore 500x900+0+700", "spots down"),
    ("--metric screen --ignore 1000x400+0+0", "late all"),
    ("--metric screen --max-diff-ratio 1 --ssim", "all"),
    ("--tolerance 1 --mask mask.npy", "spots"),
    ("--max-diff-pixels 999999 --min-psnr 90", "late"),
]


@pytest.mark.parametrize(("options", "kinds"), CASES)
def test_results_are_those_of_whole_images(gf, rng, options, kinds):
    a = page(rng)
    gf.save("a.npy", a)
    gf.save("mask.npy", (a[..., 0] > 200).astype(np.uint8))
    for kind in kinds.split():
        b = edit(rng, a, kind)
        if kind == "right":
            b = np.dstack([b, np.full_like(b[..., 0], 255)])
        data = (gf.dir / gf.save("b.npy", b)).read_bytes()
        words = ["--json", "--threads", rng.choice([1, 2, 4]), *options.split()]
        whole = gf.run("diff", "a.npy", "-", "whole.ppm", *words, input=data)
        assert whole.stderr == b""
        assert gf.run("diff", "a.npy", "b.npy", *words).stdout == whole.stdout, kind
        assert gf.run("diff", "a.npy", "b.npy", "bands.ppm", *words).stdout == whole.stdout, kind
        if whole.returncode:
            assert (gf.dir / "bands.ppm").read_bytes() == (gf.dir / "whole.ppm").read_bytes(), kind
        if kind == "down" and not options:
            assert [move["by"] for move in json.loads(whole.stdout)["moves"]] == [7]


@pytest.mark.parametrize(
    ("options", "height", "width"),
    [
        ("--metric screen --ssim --max-diff-ratio 1", 2999, 1000),
        ("--mask mask.npy --max-diff-ratio 1", 2900, 997),
        ("--ignore 90x90+950+2950", 3001, 999),
    ],
)
def test_allowed_sizes_give_the_results_of_whole_images(gf, rng, options, height, width):
    a = page(rng)
    gf.save("mask.npy", (a[..., 0] > 200).astype(np.uint8))
    Image.fromarray(a).save(gf.dir / "a.jpg")
    gf.save("b.npy", edit(rng, np.asarray(Image.open(gf.dir / "a.jpg")), "spots")[:height, :width])
    for first, second in ("a.jpg", "b.npy"), ("b.npy", "a.jpg"):
        words = ["--json", "--max-size-diff=101", "--threads", rng.choice([1, 4]), *options.split()]
        whole = gf.run("diff", first, "-", *words, input=(gf.dir / second).read_bytes())
        assert json.loads(whole.stdout)["overlap_only"]
        assert gf.run("diff", first, second, *words).stdout == whole.stdout


def test_damage_below_the_overlap_is_an_error(gf):
    Image.new("RGB", (WIDTH, HEIGHT)).save(gf.dir / "a.ppm")
    Image.new("RGB", (WIDTH, HEIGHT + 900)).save(gf.dir / "b.png", compress_level=1)
    assert gf.run("diff", "a.ppm", "b.png", "--max-size-diff=900").returncode == 0
    os.truncate(gf.dir / "b.png", (gf.dir / "b.png").stat().st_size - 300)
    assert "b.png" in gf.fails("diff", "a.ppm", "b.png", "--max-size-diff=900")


def test_damage_below_a_difference_is_an_error(gf, rng):
    a = page(rng)
    Image.fromarray(a).save(gf.dir / "a.png", compress_level=1)
    Image.fromarray(a[::-1]).save(gf.dir / "b.png", compress_level=1)
    os.truncate(gf.dir / "b.png", (gf.dir / "b.png").stat().st_size - 3000)
    assert "b.png" in gf.fails("diff", "a.png", "b.png")


@measures_memory
def test_a_pair_that_passes_is_not_held(gf):
    for name, level in ("a.png", 0), ("b.png", 1):
        Image.new("L", (4000 + level, 16000 - level), level).save(gf.dir / name, compress_level=1)
    words = "--tolerance=1", "--max-size-diff=1", "--device=cpu"
    assert peak_megabytes(gf, "diff", "a.png", "b.png", *words) < 40


@starves
def test_any_allocation_may_fail(gf):
    image = np.zeros((HEIGHT, WIDTH, 3), np.uint8)
    gf.save("a.npy", image)
    image[400, 5] = 9
    starve(gf, "diff", "a.npy", gf.save("b.npy", image), "--json", "--ignore=1x1+0+0", status=1)
