"""deskew, on pages of text that Pillow draws and turns."""

import re

import numpy as np
import pytest
from numpy.testing import assert_array_equal
from PIL import Image, ImageDraw
from support import noise


def page(rng, angle, columns=1, lines=40, zoom=2):
    """Turned clockwise."""
    sheet = Image.new("L", (420, 594), 255)
    for line in range(lines):
        for column in range(columns):
            letters = rng.choice(list("etaoinshrdlugpyT   "), rng.integers(40, 58) // columns)
            place = (30 + 190 * column, 40 + 13 * line + 5 * column)
            ImageDraw.Draw(sheet).text(place, "".join(letters))
    sheet = sheet.resize((420 * zoom, 594 * zoom), Image.Resampling.BICUBIC)
    return np.array(sheet.rotate(-angle, Image.Resampling.BICUBIC, fillcolor=255))


def turn_of(gf, image, *options):
    done = gf.run("deskew", "-v", "--device", "cpu", *options, gf.save("in.npy", image), "out.npy")
    assert done.returncode == 0 and gf.load("out.npy").shape == image.shape
    return float(re.search(rb"rotated by (\S+) degrees", done.stderr)[1])


@pytest.mark.parametrize("angle", [0.3, -0.55, 1.7, -4.2, 9.9, -14.8])
def test_finds_the_angle(gf, rng, angle):
    assert turn_of(gf, page(rng, angle)) == pytest.approx(-angle, abs=0.1)


SCANS = {
    "two columns": lambda rng: page(rng, 3.3, columns=2),
    "three lines": lambda rng: page(rng, 3.3, lines=3),
    "small": lambda rng: page(rng, 3.3, zoom=1),
    "large": lambda rng: page(rng, 3.3, zoom=6),
    "light on dark": lambda rng: 255 - page(rng, 3.3),
    "noisy and shaded": lambda rng: np.uint8(
        page(rng, 3.3) * np.linspace(0.3, 0.7, 1188)[:, None] + rng.integers(0, 70, (1188, 840))
    ),
    "a level black bar": lambda rng: np.vstack([np.zeros((30, 840), np.uint8), page(rng, 3.3)]),
    "on transparency": lambda rng: np.dstack(
        [np.zeros((1188, 840), np.uint8), 255 - page(rng, 3.3)]
    ),
    "floats": lambda rng: np.float32(page(rng, 3.3)),
}


@pytest.mark.parametrize("kind", SCANS)
def test_kinds_of_scan(gf, rng, kind):
    assert turn_of(gf, SCANS[kind](rng)) == pytest.approx(-3.3, abs=0.2)


def test_it_is_the_rotation_that_it_reports(gf, rng):
    image = page(rng, 31, zoom=1)
    angle = turn_of(gf, image, "--max-angle", 40)
    assert angle == pytest.approx(-31, abs=0.2)
    assert_array_equal(
        gf.apply("deskew --max-angle 40", image),
        gf.apply(f"rotate --angle {angle} --keep-size", image),
    )
    assert abs(turn_of(gf, image, "--max-angle", 2)) <= 2


def test_level_and_lineless_images_stay(gf, rng):
    shapes = [(1, 1), (1, 50), (50, 1), (300, 400), (2, 90000), (90000, 2)]
    for image in page(rng, 0), np.full((99, 99), 200, np.uint8), *(noise(rng, s) for s in shapes):
        assert_array_equal(gf.apply("deskew", image, device="cpu"), image)
