"""Grids of images, against NumPy."""

import numpy as np
import pytest
from batches import contents, picture, pixels, plant
from PIL import Image
from profiles import P3
from support import DTYPES, full, noise
from test_memory import excuse_little_cms, starve, tagged


def montage(gf, images, *args):
    names = [gf.save(f"{i}.npy", image) for i, image in enumerate(images)]
    gf.ok("montage", *names, "-o", "out.npy", *args)
    return gf.load("out.npy")


@pytest.mark.parametrize("dtype", DTYPES)
def test_it_appends(gf, rng, dtype):
    wide = [noise(rng, (5, width, 3), dtype) for width in (3, 9, 1)]
    assert np.array_equal(montage(gf, wide, "--columns", 99), np.hstack(wide))
    tall = [image.transpose(1, 0, 2).copy() for image in wide]
    assert np.array_equal(montage(gf, tall, "--columns", 1), np.vstack(tall))


@pytest.mark.parametrize("count", [1, 2, 5, 9, 30])
def test_images_are_centred_in_their_rows_and_columns(gf, rng, count):
    images = [noise(rng, (*rng.integers(1, 20, 2), 3)) for _ in range(count)]
    columns, gap = int(np.ceil(np.sqrt(count))), 3
    widths = [max(image.shape[1] for image in images[c::columns]) for c in range(columns)]
    heights = [max(len(im) for im in images[i : i + columns]) for i in range(0, count, columns)]
    xs, ys = (
        np.cumsum([0, *sides]) + gap * np.arange(len(sides) + 1) for sides in (widths, heights)
    )
    expected = np.full((ys[-1] - gap, xs[-1] - gap, 3), [255, 0, 0], np.uint8)
    for i, image in enumerate(images):
        (row, column), (height, width, _) = divmod(i, columns), image.shape
        x, y = xs[column] + (widths[column] - width) // 2, ys[row] + (heights[row] - height) // 2
        expected[y : y + height, x : x + width] = image
    options = ["--gap", gap, "--background", "red", "--threads", 2]
    assert np.array_equal(montage(gf, images, *options), expected)


def test_the_richest_layout_and_depth_win(gf, rng):
    gray, rgba = noise(rng, (2, 4)), noise(rng, (4, 4, 4), np.uint16)
    sheet = montage(gf, [gray, rgba], "--gravity", "north")
    assert np.array_equal(sheet[:, 4:], rgba) and not sheet[2:, :4].any()
    assert np.array_equal(sheet[:2, :4], np.dstack([gray, gray, gray, gray | 255]) * 257.0)
    assert montage(gf, [gray, gray], "--gap", 1)[0, 4] == full(np.uint8)


def test_cells_hold_upright_thumbnails(gf):
    plant(gf.dir, ["small.png"], (5, 10))
    gf.ok(
        "montage", tagged(gf, "a.jpg", icc_profile=None), "small.png", "--cell=20x12", "-o", "o.png"
    )
    gf.ok("thumbnail", "--size=20x12", "a.jpg", "first.png")
    gf.ok("resize", "--size=20x12", "small.png", "second.png")
    expected = np.full((12, 40, 3), 255)
    expected[:, 5:15], expected[1:11, 20:] = (
        pixels(gf.dir / "first.png"),
        pixels(gf.dir / "second.png"),
    )
    assert np.array_equal(pixels(gf.dir / "o.png"), expected)


def test_a_shared_profile_stays_and_others_become_srgb(gf):
    image, exif = Image.fromarray(picture(1)), Image.Exif()
    exif[315] = "An artist"
    image.save(gf.dir / "p3.png", icc_profile=P3.icc(), exif=exif)
    image.save(gf.dir / "plain.png")
    gf.ok("montage", "p3.png", "p3.png", "-o", "same.png")
    gf.ok("montage", "p3.png", "plain.png", "-o", "mixed.png")
    gf.ok("convert", "--srgb", "p3.png", "converted.png")
    with Image.open(gf.dir / "same.png") as same, Image.open(gf.dir / "mixed.png") as mixed:
        assert same.info["icc_profile"] == P3.icc() and not same.getexif()
        assert np.array_equal(same, np.hstack([image, image]))
        assert "icc_profile" not in mixed.info
        assert np.array_equal(mixed, np.hstack([pixels(gf.dir / "converted.png"), image]))


def test_linear_light_gets_its_curve_once(gf):
    gf.ok("convert", gf.save("a.npy", np.full((2, 2, 3), 0.18, np.float32)), "a.exr")
    gf.ok("convert", gf.save("b.npy", np.full((2, 2, 3), 118, np.uint8)), "b.png")
    for other in "a.exr", "b.png":
        gf.ok("montage", "a.exr", other, "-o", "o.png", "--strip")
        assert (pixels(gf.dir / "o.png") == 118).all()
        gf.ok("montage", "a.exr", other, "-o", "o.exr")
        np.testing.assert_allclose(gf.decode((gf.dir / "o.exr").read_bytes()), 0.18, atol=0.002)


@pytest.mark.parametrize("background, ink", [("white", "black"), ("black", "white")])
def test_labels_are_the_files_names(gf, background, ink):
    names = ["d/<b>{name}.png", "long" * 40 + ".png"]
    plant(gf.dir, names, (10, 150))
    gf.ok("montage", *names, "--labels", "--background", background, "--gap=20", "-o", "o.png")
    sheet = pixels(gf.dir / "o.png")
    blank = np.full((18, 150, 3), sheet[0, 160])
    text = f"text --string <b>{{{{name}}}}.png --size 12 --gravity center --color {ink}"
    assert np.array_equal(sheet[10:, :150], gf.apply(text, blank))
    assert (sheet[:, 150:170] == blank[0, 0]).all() and (sheet[10:, 170:] != blank).any()


def test_pipes_go_in_and_out(gf):
    pictures = plant(gf.dir, ["a.png", "b.png"])
    sheet = gf.ok("montage", "-", "b.png", "-o", "-", input=(gf.dir / "a.png").read_bytes())
    assert np.array_equal(gf.decode(sheet), np.hstack(list(pictures.values())))


@pytest.mark.parametrize(
    "args, words",
    [
        (["-o", "b.png"], "--allow-loss"),
        (["gone.png", "-o", "o.png"], "gone.png: No such file"),
        (["-o", "o.png", "--cell=9x"], "--cell must be"),
        (["-o", "o.png", "--gap=99999999"], "o.png: "),
        (["o.png"], "did you mean: gpufilter montage a.png b.png -o o.png"),
        ([], "did you mean: gpufilter montage a.png b.png -o OUT"),
    ],
)
def test_bad_requests_write_nothing(gf, args, words):
    plant(gf.dir, ["a.png", "b.png"])
    before = contents(gf.dir)
    assert words in gf.fails("montage", "a.png", "b.png", *args)
    assert contents(gf.dir) == before


def test_allocations_may_fail(gf, monkeypatch):
    excuse_little_cms(gf, monkeypatch)
    plant(gf.dir, ["b.png"])
    starve(gf, "montage", tagged(gf, "a.png"), "b.png", "--cell=16", "-o", "out/sheet.png")
