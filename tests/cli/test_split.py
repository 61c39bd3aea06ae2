"""Tiles are NumPy's slices, and have the bytes that crop would write."""

import numpy as np
import pytest
import tifffile
from batches import contents, picture, pixels, plant, tree
from PIL import Image
from support import DTYPES, noise
from test_memory import starve, tagged


def offsets(length, side, overlap):
    found = [0]
    while found[-1] + side < length:
        found.append(found[-1] + side - overlap)
    return found


def slices(image, width, height, overlap=0):
    return {
        f"{x}-{y}": image[y : y + height, x : x + width]
        for x in offsets(image.shape[1], width, overlap)
        for y in offsets(image.shape[0], height, overlap)
    }


@pytest.mark.parametrize("dtype", DTYPES)
def test_tiles_are_slices(gf, rng, dtype):
    for trial in range(6):
        image = noise(rng, (*rng.integers(1, 60, 2), rng.integers(2, 8)), dtype)
        width, height = rng.integers(8, 40, 2)
        overlap = rng.integers(0, 6) * (trial % 2)
        size = ["--size", f"{width}x{height}", "--overlap", overlap, "--threads", 1 + trial % 3]
        gf.ok("split", *size, gf.save("in.npy", image), f"{trial}/{{x}}-{{y}}.npy")
        expected = slices(image, width, height, overlap)
        assert tree(gf.dir / str(trial)) == {f"{name}.npy" for name in expected}
        for name, tile in expected.items():
            assert np.array_equal(gf.load(f"{trial}/{name}.npy"), tile)


@pytest.mark.parametrize("name", ["in.png", "in.jpg", "in.tif", "-"])
def test_a_tall_image_goes_by_in_windows(gf, name):
    path = gf.dir / name.replace("-", "in.ppm")
    Image.fromarray(picture(1, (2500, 1000))).save(path, compress_level=1)
    options = ["--size", "400x301", "--overlap", 45, "--threads", 3]
    gf.ok("split", *options, name, "t/{y}/{x}.ppm", input=path.read_bytes())
    expected = slices(gf.decode(path.read_bytes()), 400, 301, 45)
    assert len(tree(gf.dir / "t")) == len(expected) == 30
    for place, tile in expected.items():
        assert np.array_equal(pixels(gf.dir / "t/{1}/{0}.ppm".format(*place.split("-"))), tile)


def make_palette(gf):
    Image.fromarray(picture(1, (48, 40))).quantize(9).save(gf.dir / "in.png")
    return "in.png"


def make_geotiff(gf):
    keys = (34735, "H", 8, (1, 1, 0, 1, 1024, 0, 1, 1))
    tags = [(33550, "d", 3, (30, 30, 0)), (33922, "d", 6, (0, 0, 0, 5000, 9000, 0)), keys]
    heights = picture(1, (48, 40))[..., 0].astype(np.int16) - 50
    tifffile.imwrite(gf.dir / "in.tif", heights, extratags=tags)
    return "in.tif"


def make_bands(gf):
    bands = np.dstack([picture(1, (48, 40)), picture(2, (48, 40))]).astype(np.int16) - 50
    tifffile.imwrite(gf.dir / "in.tif", bands, photometric="minisblack", planarconfig="contig")
    return "in.tif"


def make_layers(gf):
    gf.ok("convert", make_bands(gf), "in.exr")
    return "in.exr"


@pytest.mark.parametrize(
    "make", [make_palette, make_geotiff, make_bands, make_layers, lambda gf: tagged(gf, "in.jpg")]
)
@pytest.mark.parametrize("options", [[], ["--strip", "--quality=50"]])
def test_a_tile_has_the_bytes_of_a_crop(gf, make, options):
    name = make(gf)
    gf.ok("split", "--size", 32, name, "{name}_{x}_{y}.{ext}", *options)
    gf.ok("crop", "--area", "8x16+32+32", name, f"crop{name[2:]}", *options)
    tile = gf.dir / f"in_32_32{name[2:]}"
    assert tile.read_bytes() == (gf.dir / f"crop{name[2:]}").read_bytes()


def test_the_scale_of_floats_is_judged_on_the_whole_image(gf, rng):
    image = noise(rng, (32, 32), np.float32)
    image[:8, :8] = 50
    gf.ok("split", "--size", 8, gf.save("in.npy", image), "a/{x}-{y}.png")
    assert pixels(gf.dir / "a/0-0.png").min() == 65535
    name = gf.save("in.npy", image + 200)
    assert "normalize" in gf.fails("split", "--size", 8, name, "b/{x}-{y}.png")
    assert not (gf.dir / "b").exists()


def test_only_its_own_files_are_replaced(gf):
    plant(gf.dir, ["in.png", "t/4-4.png"])
    before = contents(gf.dir)
    command = ["split", "--size", 4, "in.png", "t/{x}-{y}.png"]
    assert "t/4-4.png: it exists" in gf.fails(*command)
    assert "replace the input" in gf.fails(*command[:3], "t/4-4.png", command[4], "--overwrite")
    assert contents(gf.dir) == before
    gf.ok(*command, "--overwrite")
    gf.ok(*command)
    assert pixels(gf.dir / "t/4-4.png").shape == (2, 4, 3)


@pytest.mark.parametrize(
    "args, words",
    [
        (["t/{x}-{y}.png"], "--size is required"),
        (["--size=0x4", "t/{x}-{y}.png"], "--size must be"),
        (["--size=4x9", "--overlap=4", "t/{x}-{y}.png"], "--overlap must be"),
        (["--size=4", "t"], "a name of its own"),
        (["--size=4", "t/{x}.png"], "a name of its own"),
        (["--size=1", "t/{x}{y}.png"], "a name of its own"),
        (["--size=4", "t/{x}-{row}.png"], "{row} is not one of {x} {y}"),
        (["--size=4", "t/{x}-{y}.jpg", "--lossless"], "--lossless"),
    ],
)
def test_bad_requests_write_nothing(gf, args, words):
    plant(gf.dir, ["in.png"], (12, 12))
    assert words in gf.fails("split", "in.png", *args)
    assert not (gf.dir / "t").exists()


def test_a_damaged_input_is_an_error(gf):
    plant(gf.dir, ["in.png"], (90, 90))
    (gf.dir / "in.png").write_bytes((gf.dir / "in.png").read_bytes()[:-9000])
    assert "in.png: " in gf.fails("split", "--size=30", "in.png", "t/{x}-{y}.png")


@pytest.mark.parametrize("make", [make_palette, lambda gf: tagged(gf, "in.png")])
def test_allocations_may_fail(gf, make):
    starve(gf, "split", "--size=40", make(gf), "out/{x}-{y}.png")
