"""Conversions of floats, 16-bit inks and Lab, against their formulas and Little CMS itself."""

import ctypes
import struct
from dataclasses import replace

import numpy as np
import pytest
from makers import tiff, tiff_page
from profiles import D50, LINEAR, SRGB, WIDE, assemble, fixed
from support import full, noise
from test_memory import excuse_little_cms, starve
from test_memory import pytestmark as starves

ICC, EXTRA_SAMPLES, RGB, CMYK, ICC_LAB = 34675, 338, 2, 5, 9


def little_cms(profile, image, kind, result_kind):
    """Without its short cuts, to sRGB."""
    lib, pointer, unoptimised = ctypes.CDLL("liblcms2.so.2"), ctypes.c_void_p, 0x100
    for maker in lib.cmsOpenProfileFromMem, lib.cmsCreate_sRGBProfile, lib.cmsCreateTransform:
        maker.restype = pointer
    source = pointer(lib.cmsOpenProfileFromMem(profile, len(profile)))
    target = pointer(lib.cmsCreate_sRGBProfile())
    transform = pointer(lib.cmsCreateTransform(source, kind, target, result_kind, 0, unoptimised))
    image, result = image.copy(), np.zeros((*image.shape[:2], 3), image.dtype)
    lib.cmsDoTransform(transform, image.ctypes, result.ctypes, result.size // 3)
    return result


@pytest.mark.parametrize(
    "space", [WIDE, LINEAR, replace(WIDE, gamma=None)], ids=["1.8", "1", "table"]
)
def test_floats_of_any_size_convert_as_in_little_cms(gf, rng, space):
    image = (rng.random((6, 700, 4)) * np.reshape([1, 1e-3, 1e-9, 9, 1e4, -1], (6, 1, 1))).astype(
        "f"
    )
    image[0, :4, :3] = [[0, 0, 0], [1, 1, 1], [np.nan, 0, 0], [1, 0, 0]]
    page = tiff_page(image, RGB, tags={ICC: space.icc(), EXTRA_SAMPLES: [2]})
    (gf.dir / "in.tif").write_bytes(tiff(page))
    gf.ok("convert", "in.tif", "out.npy", "--srgb")
    floats = 1 << 22 | 4 << 16 | 3 << 3 | 4
    actual, expected = gf.load("out.npy"), little_cms(space.icc(), image[..., :3], floats, floats)
    np.testing.assert_array_equal(actual[..., 3], image[..., 3])
    np.testing.assert_array_equal(np.isnan(actual[..., :3]), np.isnan(expected))
    # A channel that the others all but cancel has their errors, times the curve's slope of 13.
    scale = np.maximum(np.abs(expected).max(axis=2, keepdims=True), 1.0).astype(float) ** 2.4
    assert np.nanmax(np.abs(actual[..., :3] - expected) / scale) < 4e-4
    assert np.nanmedian(np.abs(actual[0, :, :3] - expected[0])) < 2e-5


def bent_press(rng, size, connection):
    """An uneven grid between curves that are not straight, in tables of `size` bytes a sample."""
    c, m, y, k = np.indices((5,) * 4).reshape(4, -1) / 4
    lightness = (1 - 0.4 * c) * (1 - 0.5 * m) * (1 - 0.1 * y) * (1 - 0.7 * k)
    a, b = (60 * m - 30 * c) * (1 - k), (80 * y - 45 * c) * (1 - k)
    grid = np.stack([lightness, a / 256 + 0.5, b / 256 + 0.5], 1) - 0.03 * rng.random((625, 3))
    curves = [np.linspace(0, 1, 256) ** power for power in (0.7, 0.8, 1.2, 0.9, 1.1, 1, 0.95)]
    values = np.concatenate([*curves[:4], grid.ravel(), *curves[4:]])
    lut = b"mft%d\0\0\0\0\4\3\5\0" % size + fixed(np.eye(3).flat)
    lut += struct.pack(">HH", 256, 256) * (size - 1)
    lut += (values * (256**size - 1)).astype(f">u{size}").tobytes()
    return assemble(b"prtr", b"CMYK", connection, "Bent", {b"A2B0": lut})


@pytest.mark.parametrize(
    ("size", "connection", "channels"), [(2, b"Lab ", 4), (1, b"Lab ", 5), (2, b"XYZ ", 4)]
)
def test_deep_inks_convert_as_in_little_cms(gf, rng, size, connection, channels):
    profile, image = bent_press(rng, size, connection), noise(rng, (20, 600, channels), np.uint16)
    image[0] = rng.integers(0, 3, image[0].shape) * 32767.5
    tags = {ICC: profile} | ({EXTRA_SAMPLES: [2]} if channels > 4 else {})
    actual = gf.decode(tiff(tiff_page(image, CMYK, tags=tags))).astype(int)
    expected = little_cms(profile, image[..., :4], 6 << 16 | 4 << 3 | 2, 4 << 16 | 3 << 3 | 2)
    np.testing.assert_array_equal(actual[..., 3:], image[..., 4:])
    errors = np.abs(actual[..., :3] - expected)
    assert errors.max() < 64
    assert errors.mean() < 2


@pytest.mark.parametrize("dtype", [np.uint8, np.uint16])
def test_lab_follows_its_formula(gf, rng, dtype):
    image = noise(rng, (8, 600, 3), dtype)
    lightness, a, b = np.moveaxis(image / ((full(dtype) + 1) / 256), 2, 0)
    y = (lightness / 2.55 + 16) / 116
    t = np.dstack([y + (a - 128) / 500, y, y - (b - 128) / 200])
    xyz = np.where(t > 6 / 29, t**3, 108 / 841 * (t - 4 / 29)) * D50
    expected = SRGB.from_light(xyz @ np.linalg.inv(SRGB.matrix()).T) * full(dtype)
    errors = np.abs(gf.decode(tiff(tiff_page(image, ICC_LAB))) - expected) / full(dtype)
    assert errors.max() < 0.008  # published matrices differ in their fourth digit
    assert np.median(errors) < 0.3 / 255 / (1 if dtype == np.uint8 else 20)


@starves
def test_lack_of_memory_changes_no_colour(gf, rng, monkeypatch):
    excuse_little_cms(gf, monkeypatch)
    inks = tiff_page(
        noise(rng, (3, 9, 4), np.uint16), CMYK, tags={ICC: bent_press(rng, 2, b"Lab ")}
    )
    floats = tiff_page(noise(rng, (3, 9, 3), np.float32), RGB, tags={ICC: WIDE.icc()})
    for page in inks, floats:
        (gf.dir / "in.tif").write_bytes(tiff(page))
        starve(gf, "convert", "in.tif", "out/a.npy", "--srgb")
