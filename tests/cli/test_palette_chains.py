"""A chain that only moves pixels keeps a palette and its indices."""

import io
import json

import numpy as np
import pytest
from numpy.testing import assert_array_equal
from PIL import Image
from profiles import P3
from support import noise

MOVES = {
    "flip --axis horizontal": lambda a: a[:, ::-1],
    "crop --area 5x4+1+2 | rotate --angle 90": lambda a: np.rot90(a[2:6, 1:6], -1),
    "resize --size 200% --filter nearest": lambda a: a.repeat(2, 0).repeat(2, 1),
    "resize --size 200% --filter nearest --like pillow": lambda a: a.repeat(2, 0).repeat(2, 1),
    "warp --corners 1,2,6,2,6,6,1,6 --filter nearest --background '#010203'": lambda a: a[2:6, 1:6],
    "pad --margin 2 --background '#010203'": lambda a: np.pad(a, 2, constant_values=7),
}


def mask(gf, rng, name, **options):
    """Classes 2 and 255 have one colour, so only their indices tell them apart."""
    indices, palette = rng.choice(np.uint8([0, 1, 2, 255]), (8, 10)), noise(rng, (256, 3))
    palette[255], palette[7] = palette[2], (1, 2, 3)
    image = Image.fromarray(indices, "P")
    image.putpalette(palette.tobytes())
    image.save(gf.dir / name, **options)
    return indices, palette


@pytest.mark.parametrize("source", ["png", "tif", "bmp"])
@pytest.mark.parametrize("output", ["png", "tif", "bmp"])
def test_indices_survive(gf, rng, source, output):
    indices, palette = mask(gf, rng, f"in.{source}")
    for chain, move in MOVES.items():
        gf.ok("run", chain, f"in.{source}", f"out.{output}")
        result = Image.open(gf.dir / f"out.{output}")
        assert (result.mode, result.getpalette()) == ("P", palette.ravel().tolist())
        assert_array_equal(np.asarray(result), move(indices))


def test_in_place_with_transparency_and_a_profile(gf, rng):
    indices, _ = mask(gf, rng, "a.png", transparency=b"\0\x80", icc_profile=P3.icc())
    gf.ok("flip", "--axis=vertical", "a.png", "a.png")
    result = Image.open(gf.dir / "a.png")
    assert (result.info["transparency"], result.info["icc_profile"]) == (b"\0\x80", P3.icc())
    assert_array_equal(np.asarray(result), indices[::-1])
    assert json.loads(gf.ok("info", "--json", "a.png"))["palette"] == 256


@pytest.mark.parametrize(
    ("chain", "options", "mode"),
    [
        ("invert", [], "P"),
        ("convert --layout rgb", [], "RGB"),
        ("resize --size 50%", [], "P"),
        ("pad --margin 1", [], "P"),  # the palette is full, and has no white
        ("convert", ["--indices"], "L"),
    ],
)
def test_other_chains_give_samples_or_a_new_palette(gf, rng, chain, options, mode):
    mask(gf, rng, "in.png")
    result = Image.open(io.BytesIO(gf.ok("run", chain, "in.png", "-", *options)))
    assert result.mode == mode
    assert mode != "P" or len(result.getpalette()) == 3 * len(result.getcolors())


@pytest.mark.parametrize(
    ("options", "index"), [({}, 2), ({"transparency": 1}, 1)], ids=["white", "transparent"]
)
def test_new_area_finds_or_gains_an_entry(gf, options, index):
    image = Image.new("P", (3, 3))
    image.putpalette([200, 0, 0, 0, 0, 200])
    image.save(gf.dir / "a.png", **options)
    gf.ok("pad", "--margin=1", "a.png", "a.png")
    result = Image.open(gf.dir / "a.png")
    assert_array_equal(np.asarray(result), np.pad(np.zeros((3, 3)), 1, constant_values=index))
    assert (
        result.getpalette()[: 3 * index + 3]
        == [200, 0, 0, 0, 0, 200, 255, 255, 255][: 3 * index + 3]
    )


def test_two_colours_of_new_area_give_samples(gf, rng):
    mask(gf, rng, "in.png")
    gf.ok("run", "pad --margin 1 --background '#010203' | pad --margin 1", "in.png", "out.png")
    result = Image.open(gf.dir / "out.png").convert("RGB")
    assert [result.getpixel((i, i)) for i in (0, 1)] == [(255, 255, 255), (1, 2, 3)]


def test_trim_measures_colours_and_moves_indices(gf, rng):
    indices, palette = mask(gf, rng, "in.png")
    framed = np.pad(indices, 3, constant_values=2)
    framed[1, 1] = 255  # another index, but the same colour
    image = Image.fromarray(framed, "P")
    image.putpalette(palette.tobytes())
    image.save(gf.dir / "in.png")
    gf.ok("run", "flip --axis vertical | trim --tolerance 0", "in.png", "in.png")
    result = Image.open(gf.dir / "in.png")
    assert (result.mode, result.getpalette()) == ("P", palette.ravel().tolist())
    assert_array_equal(np.asarray(result), indices[::-1])
