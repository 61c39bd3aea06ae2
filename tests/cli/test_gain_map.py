"""A JPEG's gain map follows the picture."""

import io

import numpy as np
import pytest
from gain_maps import ISO, gain_map_of, hdr_photograph, pixels
from heifs import smooth
from PIL import Image
from tags import tags_of


def original(gf, height=192, width=256, colour=False, **options):
    """The map is the picture at a quarter of its size, so it must stay like the result."""
    image = smooth(height, width, 1).repeat(3, 2)
    small = Image.fromarray(image).resize((width // 4, height // 4), Image.BOX)
    file = hdr_photograph(image, np.asarray(small.convert("RGB" if colour else "L")), **options)
    (gf.dir / "in.jpg").write_bytes(file)
    return file


def assert_follows(file):
    picture, gains = (Image.open(io.BytesIO(f)).convert("L") for f in (file, gain_map_of(file)))
    assert np.abs(np.divide(picture.size, 4) - gains.size).max() <= 0.75
    error = np.abs(np.asarray(picture.resize(gains.size, Image.BOX), int) - gains)
    assert error.mean() < 4, error.mean()


@pytest.mark.parametrize("orientation", [1, 7])
@pytest.mark.parametrize(
    "chain",
    [
        "convert",
        "crop --area 101x77+35+50",
        "resize --size 150x100 --fit cover | flip --axis horizontal",
        "resize --size 130x200 --fit exact --like pillow",
        "rotate --angle 90 | crop --area 90x90+61+3 | pad --margin 20 --background black",
        "rotate --angle -20 --background black",
        "warp --corners 10,20,180,5,170,160,30,150",
    ],
)
def test_it_follows_geometry(gf, chain, orientation):
    original(gf, orientation=orientation, colour=orientation > 1)
    assert_follows(gf.ok("run", chain, "in.jpg", "-", "--format=jpeg"))


def test_it_goes_to_a_tee(gf):
    original(gf)
    gf.ok("run", "transpose | tee a.jpg | invert", "in.jpg", "b.jpg")
    assert_follows((gf.dir / "a.jpg").read_bytes())
    assert gain_map_of((gf.dir / "b.jpg").read_bytes()) is None


def test_it_follows_a_scaled_decode(gf):
    image = np.kron(smooth(101, 131, 1), np.ones((9, 9, 3), np.uint8))
    gains = np.asarray(Image.fromarray(image[..., 0]).resize((295, 227), Image.BOX))
    (gf.dir / "in.jpg").write_bytes(hdr_photograph(image, gains, orientation=6))
    assert_follows(gf.ok("thumbnail", "--size=120", "in.jpg", "-", "--format=jpeg"))


@pytest.mark.parametrize("options", [[], ["--progressive"], ["--max-bytes=7k"], ["--lossless"]])
def test_it_is_announced_and_holds_nothing_private(gf, options):
    original(gf)
    gf.ok("flip", "--axis=vertical", "in.jpg", "out.jpg", *options)
    file = (gf.dir / "out.jpg").read_bytes()
    assert_follows(file)
    (gf.dir / "map.jpg").write_bytes(gain_map := gain_map_of(file))
    outer, inner = tags_of(gf.dir / "out.jpg", gf.dir / "map.jpg")
    outer, inner = ({k.split(":")[1]: v for k, v in tags.items()} for tags in (outer, inner))
    assert (outer["DirectoryItemLength"], outer["Rating"]) == (len(gain_map), 4)
    assert inner["GainMapMax"] == 3 and ISO + b"numbers" in gain_map
    assert file.count(ISO) == 2 and b"SECRET" not in file
    assert "--max-bytes=7k" not in options or len(file) <= 7000


def test_lossless_moves_its_coefficients_too(gf):
    before = original(gf)
    for _ in range(2):
        gf.ok("rotate", "--angle=180", "in.jpg", "in.jpg", "--lossless")
    after = (gf.dir / "in.jpg").read_bytes()
    np.testing.assert_array_equal(pixels(gain_map_of(after)), pixels(gain_map_of(before)))
    gf.ok("crop", "--area=99x99+16+16", "in.jpg", "in.jpg", "--lossless")
    assert_follows((gf.dir / "in.jpg").read_bytes())


def test_new_area_is_shown_as_it_is(gf):
    original(gf, least=-1)
    file = gf.ok("pad", "--margin=64", "in.jpg", "-", "--format=jpeg")
    assert abs(pixels(gain_map_of(file))[0, 0] - 255 / 4) < 2


def test_in_place(gf):
    file = original(gf)
    assert b"an HDR gain map" in gf.ok("info", "in.jpg")
    assert "an HDR gain map" in gf.fails("gaussian", "--sigma=9", "in.jpg", "in.jpg")
    gf.ok("resize", "--size=50%", "in.jpg", "in.jpg")
    assert_follows(after := (gf.dir / "in.jpg").read_bytes())
    assert after.count(b"SECRET") == 2
    (gf.dir / "in.jpg").write_bytes(file + b"\0\0\0\x18ftypmp42")
    assert "an appended video" in gf.fails("resize", "--size=50%", "in.jpg", "in.jpg")
    (gf.dir / "in.jpg").write_bytes(file[:-9])
    assert "an appended image" in gf.fails("resize", "--size=50%", "in.jpg", "in.jpg")


@pytest.mark.parametrize(
    "words", ["gaussian --sigma=9", "convert --strip", "convert --keep=profile"]
)
def test_when_it_is_left_behind_nothing_announces_it(gf, words):
    original(gf)
    file = gf.ok(*words.split(), "in.jpg", "-", "--format=jpeg")
    assert gain_map_of(file) is None and b"gain-map" not in file and ISO not in file


def test_an_iphone_s_headroom_outlives_its_maker_s_notes(gf, corpus):
    gf.ok("rotate", "--angle=90", corpus / "jpeg/icc-display-p3-iphone.jpg", "out.jpg")
    gain_map = gain_map_of(file := (gf.dir / "out.jpg").read_bytes())
    assert pixels(gain_map).shape == (192, 256) and b"Apple iOS" not in file
    assert b'HDRGainMapHeadroom="8.0' in gain_map and b"aux:hdrgainmap" in gain_map
