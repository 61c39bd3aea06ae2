"""Colour spaces that are stated without a profile, HDR, and linear light, against worked values."""

import io
import json
import struct

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from PIL import Image, ImageCms
from pngs import chunk, chunks_of, iccp, png
from profiles import P3, SRGB, Space
from support import noise
from tags import INTEROP, PHOTO, exif_block, jpeg

ADOBE_RGB = Space("", (0.64, 0.33, 0.21, 0.71, 0.15, 0.06), 563 / 256)
BT2020 = (0.708, 0.292, 0.170, 0.797, 0.131, 0.046)
LINEAR = Space("", SRGB.primaries, 1.0)


def cicp(primaries, transfer, full=1):
    return chunk(b"cICP", bytes([primaries, transfer, 0, full]))


def gama(exponent):
    return chunk(b"gAMA", struct.pack(">I", round(1e5 / exponent)))


def chrm(primaries):
    return chunk(
        b"cHRM", struct.pack(">8I", *(round(1e5 * v) for v in (0.3127, 0.329, *primaries)))
    )


def pixels(file):
    return np.asarray(Image.open(io.BytesIO(file)))


STATED = {
    "cICP": (cicp(12, 13), P3),
    "cICP over a profile": (cicp(12, 13) + iccp(ADOBE_RGB.icc()), P3),
    "linear BT.2020": (cicp(9, 8), Space("", BT2020, 1.0)),
    "gAMA": (gama(1), LINEAR),
    "gAMA and cHRM": (gama(1.8) + chrm(ADOBE_RGB.primaries), Space("", ADOBE_RGB.primaries, 1.8)),
    "EXIF": (chunk(b"eXIf", exif_block({PHOTO: {0xA001: 65535, INTEROP: {1: "R03"}}})), ADOBE_RGB),
}


@pytest.mark.parametrize("name", STATED)
def test_a_stated_space_counts_as_a_profile(gf, rng, name):
    tags, space = STATED[name]
    samples = noise(rng, (20, 20, 3), np.uint16)
    file, expected = png(samples, tags), space.convert(samples / 65535, SRGB)
    assert_allclose(gf.decode(file, "--srgb") / 65535, expected, atol=0.004)
    stripped = gf.ok("convert", "-", "-", "--strip", input=file)
    assert_allclose(gf.decode(stripped) / 65535, expected, atol=0.004)
    assert_array_equal(gf.decode(file), samples)
    assert gf.ok("convert", "-", "-", "--format=ppm", input=file).endswith(
        samples.astype(">u2").tobytes()
    )
    for format in ["png", "tif"]:
        carried = gf.ok("flip", "--axis=vertical", "-", "-", "--format", format, input=file)
        assert_allclose(gf.decode(carried, "--srgb")[::-1] / 65535, expected, atol=0.004)


def test_little_cms_agrees_with_the_carried_profile(gf):
    mark = exif_block({PHOTO: {0xA001: 65535, INTEROP: {1: "R03"}}})
    file = jpeg(np.full((8, 8, 3), (100, 160, 70), np.uint8), mark, quality=100)
    result = Image.open(io.BytesIO(gf.ok("convert", "-", "-", input=file)))
    seen = ImageCms.profileToProfile(
        result, io.BytesIO(result.info["icc_profile"]), ImageCms.createProfile("sRGB")
    )
    assert_allclose(np.asarray(seen), 255 * ADOBE_RGB.convert(pixels(file) / 255, SRGB), atol=2)
    converted = gf.ok("convert", "-", "-", "--srgb", input=file)
    assert "profile" not in json.loads(gf.ok("info", "--json", "-", input=converted))


@pytest.mark.parametrize(
    "tags",
    [
        gama(2.2),
        gama(2.2) + chrm(SRGB.primaries),
        gama(1) + chunk(b"sRGB", b"\0"),
        cicp(1, 13) + iccp(P3.icc()),
        cicp(2, 2),
        chunk(b"gAMA", bytes(4)) + chunk(b"cHRM", bytes(32)),
    ],
)
def test_tags_that_mean_srgb_or_nothing_change_nothing(gf, rng, tags):
    samples = noise(rng, (9, 9, 3))
    assert_array_equal(gf.decode(png(samples, tags), "--srgb"), samples)


def test_grey_follows_its_gamma(gf):
    ramp = np.arange(256, dtype=np.uint8)[None]
    assert_allclose(
        gf.decode(png(ramp, gama(1)), "--srgb"), 255 * SRGB.from_light(ramp / 255), atol=1
    )
    narrow = gf.decode(png(ramp, cicp(1, 13, full=0)), "--srgb")
    assert_allclose(narrow, np.clip((ramp - 16.0) / 219, 0, 1) * 255, atol=1)


def pq(nits):
    y = (np.array(nits) / 10000) ** 0.1593017578125
    return ((0.8359375 + 18.8515625 * y) / (1 + 18.6875 * y)) ** 78.84375


@pytest.mark.parametrize(
    ("transfer", "signal"), [(16, pq([0, 26, 203, 400, 1000])), (18, [0, 0.38, 0.75, 0.86, 1])]
)
def test_hdr_is_tone_mapped_unless_the_output_can_say_so(gf, transfer, signal):
    samples = np.repeat(np.uint16(np.array(signal) * 65535), 3).reshape(1, -1, 3)
    file = png(samples, cicp(9, transfer))
    for format in ["tif", "bmp"]:
        result = gf.ok("convert", "-", "-", "--depth=8", "--format", format, input=file)
        black, grey, white, brighter, peak = pixels(result)[0, :, 1]
        assert black == 0 and abs(grey - 100) <= 2 and 240 <= white < brighter < peak
        assert not Image.open(io.BytesIO(result)).info.get("icc_profile")
    kept = gf.ok("convert", "-", "-", input=file)
    assert [kind for kind, _ in chunks_of(kept)][:3] == [b"IHDR", b"cICP", b"IDAT"]
    assert_array_equal(gf.decode(kept), samples)


@pytest.fixture
def light(gf, rng):
    """in.exr, and its linear values."""
    values = noise(rng, (12, 16, 3), np.float32)
    gf.ok("convert", gf.save("in.npy", values), "in.exr")
    return values


def test_linear_light_gets_the_curve_on_the_way_to_integers(gf, light):
    seen = SRGB.from_light(light)
    for command, full in [
        (["convert"], 65535),
        (["convert", "--depth=8"], 255),
        (["run", "convert --depth 8 | flip --axis vertical | flip --axis vertical"], 255),
    ]:
        gf.ok(*command, "in.exr", "out.png")
        assert_allclose(gf.decode((gf.dir / "out.png").read_bytes()), seen * full, atol=0.6)
    gf.ok("diff", "in.exr", "out.png", "--tolerance=0.6")
    for format in ["tif", "pfm", "exr"]:
        assert_array_equal(gf.decode(gf.ok("convert", "in.exr", "-", "--format", format)), light)
    assert_allclose(gf.decode((gf.dir / "in.exr").read_bytes(), "--srgb"), seen, atol=1e-5)


@pytest.mark.parametrize(
    ("tags", "space"),
    [(b"", SRGB), (gama(1), LINEAR), (iccp(P3.icc()), P3)],
    ids=["sRGB", "linear", "P3"],
)
def test_integers_lose_their_curve_on_the_way_to_linear_light(gf, rng, tags, space):
    samples = noise(rng, (9, 9, 3)) // 2 + 100
    result = gf.decode(gf.ok("convert", "-", "-", "--format=exr", input=png(samples, tags)))
    assert_allclose(np.clip(result, 0, 1), space.convert(samples / 255, LINEAR), atol=1e-3)


def test_a_second_input_is_brought_to_the_first_ones_light(gf, light):
    gf.ok("convert", "in.exr", "in.png")
    for first, second in [("in.exr", "in.png"), ("in.png", "in.exr")]:
        gf.ok("mix", first, second, "out.exr")
        assert_allclose(gf.decode((gf.dir / "out.exr").read_bytes()), light, atol=1e-3)


def test_premultiplied_colour_is_divided_before_the_curve(gf):
    red = png(np.full((2, 2, 4), (255, 0, 0, 128), np.uint8))
    exr = gf.ok("convert", "-", "-", "--format=exr", input=red)
    assert_allclose(gf.decode(exr)[0, 0], [128 / 255, 0, 0, 128 / 255], atol=1e-6)
    assert_array_equal(pixels(gf.ok("convert", "-", "-", "--depth=8", input=exr)), pixels(red))
