"""--indices on PNG, GIF and BMP files, GIF's canvas, and files of those two that lack a part."""

import io
import struct

import numpy as np
import pytest
from makers import bmp, gif, gif_frame
from numpy.testing import assert_array_equal
from PIL import Image
from pngs import chunk, png
from support import noise


def saved(image, name, **options):
    image.save(file := io.BytesIO(), name, **options)
    return file.getvalue()


def indexed(rng, colors):
    image = Image.fromarray(rng.integers(colors, size=(11, 13), dtype=np.uint8))
    image.putpalette(noise(rng, (colors, 3)).tobytes())
    return image


@pytest.mark.parametrize("interlaced", [False, True])
@pytest.mark.parametrize("bits", [1, 2, 4, 8])
def test_indices_of_a_png(gf, rng, bits, interlaced):
    indices = rng.integers(1 << bits, size=(11, 13))
    palette = chunk(b"PLTE", bytes(range(6))) + chunk(b"tRNS", b"\0")  # some lie beyond it
    file = png(indices, palette, bits=bits, kind=3, interlaced=interlaced)
    assert_array_equal(gf.decode(file, "--indices"), indices)


@pytest.mark.parametrize("name", ["GIF", "BMP", "DIB"])
def test_indices_are_pillows(gf, rng, name):
    file = saved(indexed(rng, 21), name)
    theirs = Image.open(io.BytesIO(file))
    assert_array_equal(gf.decode(file, "--indices"), np.array(theirs))
    assert_array_equal(gf.decode(file), np.array(theirs.convert("RGB")))


def test_indices_of_run_length_coding(gf):
    file = bmp(4, 1, 8, b"\3\1\1\0\0\1", 1, palette=[[9] * 3, [200] * 3])
    assert gf.decode(file, "--indices").tolist() == [[1, 1, 1, 0]]


def test_a_frame_has_indices_only_if_it_is_all_that_is_seen(gf, rng):
    palette, whole = noise(rng, (128, 3)), rng.integers(128, size=(4, 5))
    part = gif_frame(whole[:2, :2], transparent=7)
    file = gif(5, 4, palette, part, part, gif_frame(whole, disposal=2), part)
    around = np.pad(whole[:2, :2], [(0, 2), (0, 3)], constant_values=7)
    for frame, expected in (0, around), (2, whole), (3, around):
        assert_array_equal(gf.decode(file, "--indices", "--frame", frame), expected)
    assert "--indices cannot" in gf.refuses(file, "--indices", "--frame", 1)
    assert "--indices cannot" in gf.refuses(gif(6, 4, palette, gif_frame(whole)), "--indices")

    animated = chunk(b"PLTE", palette.tobytes()) + chunk(b"acTL", struct.pack(">II", 1, 0))
    file = png(whole, animated, bits=8, kind=3)
    assert "fewer frames" in gf.refuses(file, "--indices", "--frame", 1)
    control = chunk(b"fcTL", struct.pack(">5I2H2B", 0, 5, 4, 0, 0, 1, 1, 0, 0))
    file = file[:-12] + control + file[-12:]
    assert "--indices cannot" in gf.refuses(file, "--indices", "--frame", 1)


def test_a_gifs_canvas_is_transparent_whatever_its_background(gf, rng):
    palette, whole = noise(rng, (128, 3)), rng.integers(128, size=(4, 5))
    part = gif_frame(whole[:2, :2])
    expected = np.zeros((4, 5, 4))
    expected[:2, :2] = np.dstack([palette[whole[:2, :2]], np.full((2, 2), 255)])
    assert_array_equal(gf.decode(gif(5, 4, palette, part, background=9)), expected)
    for disposal in 2, 3:
        file = gif(5, 4, palette, gif_frame(whole, disposal=disposal), part, background=9)
        assert_array_equal(gf.decode(file, "--frame", 0), palette[whole])
        assert_array_equal(gf.decode(file, "--frame", 1), expected)


def test_a_gif_without_a_palette_starts_with_black_and_white(gf):
    start = b"GIF87a" + struct.pack("<HH3x", 3, 1)
    file = start + gif_frame(np.array([[0, 1, 90]])) + b";"
    assert gf.decode(file).tolist() == [[[0] * 3, [255] * 3, [90] * 3]]
    assert "has no frames" in gf.refuses(start + b";")


@pytest.mark.parametrize("mode", ["1", "L", "RGB", "RGBA"])
def test_a_bmp_needs_no_file_header(gf, rng, mode):
    file = saved(Image.fromarray(noise(rng, (5, 7, 4))).convert(mode), "BMP")
    expected = gf.decode(file)
    assert_array_equal(gf.decode(file[14:]), expected)
    assert_array_equal(gf.decode(file[:10] + bytes(4) + file[14:]), expected)
    assert "cut off" in gf.refuses(file[14:-8])
