"""Bands beyond the picture are filtered as grey, and written where the format holds them."""

import io

import numpy as np
import pytest
import tifffile
from support import noise
from test_memory import STARVED, starve

CHAIN = "gaussian --sigma 1 | resize --size 70% | rotate --angle 90"


def write_tiff(path, bands, extra=None, **options):
    extra = extra or [0] * (bands.shape[2] - 3)
    if options.get("planarconfig") == "separate":
        bands = np.moveaxis(bands, 2, 0)
    tifffile.imwrite(path, bands, photometric="rgb", extrasamples=extra, metadata=None, **options)
    return path.name


def each_as_grey(gf, chain, bands):
    return np.dstack([gf.apply(chain, bands[..., i]) for i in range(bands.shape[2])])


@pytest.mark.parametrize(
    "dtype, options",
    [
        (np.uint8, {"rowsperstrip": 7}),
        (np.uint16, {"tile": (16, 16), "compression": "zlib"}),
        (np.float32, {"planarconfig": "separate"}),
    ],
)
def test_tiff(gf, rng, dtype, options):
    bands = noise(rng, (40, 37, 8), dtype)
    path = gf.dir / write_tiff(gf.dir / "a.tif", bands, **options)
    expected = each_as_grey(gf, CHAIN, bands)
    gf.ok("run", CHAIN, path, "all.npy")
    np.testing.assert_array_equal(gf.load("all.npy"), expected)
    gf.ok("run", CHAIN, path, path)
    np.testing.assert_array_equal(tifffile.imread(path), expected)


def test_alpha_keeps_its_place_and_meaning(gf, rng):
    bands = noise(rng, (9, 8, 6))
    gf.ok("flip", "--axis=vertical", write_tiff(gf.dir / "a.tif", bands, [0, 2, 0]), "a.tif")
    page = tifffile.TiffFile(gf.dir / "a.tif").pages[0]
    assert page.extrasamples == (0, 2, 0)
    np.testing.assert_array_equal(page.asarray(), bands[::-1])


@pytest.mark.parametrize("order, dtype", [("C", ">u2"), ("F", "<i2")])
def test_numpy_from_a_file_or_a_pipe(gf, rng, order, dtype):
    bands = np.array(rng.integers(0, 30000, (11, 6, 23)), dtype, order=order)
    piped = (gf.dir / gf.save("a.npy", bands)).read_bytes()
    result = np.load(
        io.BytesIO(gf.ok("flip", "--axis=vertical", "-", "-", "--format=npy", input=piped))
    )
    np.testing.assert_array_equal(result, bands[::-1])
    gf.ok("flip", "--axis=vertical", "a.npy", "a.npy")
    assert gf.load("a.npy").dtype == np.dtype(dtype).newbyteorder("<")
    np.testing.assert_array_equal(gf.load("a.npy"), bands[::-1])


def test_the_picture_decides_what_is_trimmed(gf, rng):
    bands = noise(rng, (20, 20, 5))
    bands[..., :3] = 0
    bands[4:9, 6:15, :3] = 200
    gf.ok("run", "invert | trim", write_tiff(gf.dir / "a.tif", bands), "out.npy")
    np.testing.assert_array_equal(gf.load("out.npy"), 255 - bands[4:9, 6:15])


def test_pages_tees_and_other_layouts(gf, rng):
    pages = noise(rng, (2, 6, 7, 5))
    tifffile.imwrite(gf.dir / "a.tif", pages, photometric="rgb", extrasamples=[0, 0], metadata=None)
    gf.ok("run", "invert | tee b.tif | gray", "a.tif", "c.tif")
    for name, first in [("b.tif", 3), ("c.tif", 1)]:
        written = [page.asarray() for page in tifffile.TiffFile(gf.dir / name).pages]
        np.testing.assert_array_equal(np.array(written)[..., first:], 255 - pages[..., 3:])
    assert b"only 3 of 5 bands" in gf.run("convert", "a.tif", "d.png", "--frame=0").stderr


@pytest.mark.parametrize("tiled", [False, True])
def test_openexr_keeps_names_and_types(gf, rng, tiled):
    oiio = pytest.importorskip("OpenImageIO")
    types = {"main.R": "half", "main.G": "half", "main.B": "half", "main.A": "float"}
    types |= {"Z": "float", "normal.X": "half", "normal.Y": "half", "normal.Z": "float"}
    bands = noise(rng, (50, 21, 8), np.float32).astype(np.float16).astype(np.float32)
    bands[..., 4] = 1e6 * noise(rng, (50, 21), np.float32)
    spec, path = oiio.ImageSpec(21, 50, 8, "float"), str(gf.dir / "a.exr")
    spec.channelnames, spec.channelformats = tuple(types), tuple(map(oiio.TypeDesc, types.values()))
    spec.tile_width = spec.tile_height = 16 * tiled
    file = oiio.ImageOutput.create(path)
    assert file.open(path, spec) and file.write_image(bands) and file.close()

    gf.ok("flip", "--axis=vertical", "a.exr", "b.exr")
    gf.ok("flip", "--axis=horizontal", "b.exr", "b.exr")
    file = oiio.ImageInput.open(str(gf.dir / "b.exr"))
    names, pixels = file.spec().channelnames, file.read_image("float")
    assert dict(zip(names, map(str, file.spec().channelformats), strict=True)) == types
    for i, name in enumerate(types):
        np.testing.assert_array_equal(pixels[..., names.index(name)], bands[::-1, ::-1, i])


def test_a_lone_layer_keeps_its_name(gf):
    oiio = pytest.importorskip("OpenImageIO")
    spec, path = oiio.ImageSpec(3, 2, 1, "float"), str(gf.dir / "a.exr")
    spec.channelnames = ("depth.Z",)
    file = oiio.ImageOutput.create(path)
    assert file.open(path, spec) and file.write_image(np.full((2, 3, 1), 0.25)) and file.close()
    gf.ok("invert", "a.exr", "b.exr")
    gf.ok("flip", "--axis=vertical", "b.exr", "b.exr")
    file = oiio.ImageInput.open(str(gf.dir / "b.exr"))
    assert file.spec().channelnames == ("depth.Z",) and (file.read_image("float") == 0.75).all()


def test_bands_pass_through_openexr_in_order(gf, rng):
    bands = noise(rng, (5, 6, 12), np.float32)
    if gf.run("convert", gf.save("a.npy", bands), "b.exr").stderr.count(b"module"):
        pytest.skip("the OpenEXR module was not built")
    gf.ok("convert", "b.exr", "c.npy")
    np.testing.assert_array_equal(gf.load("c.npy"), bands)


def test_a_header_that_promises_too_many(gf):
    file = io.BytesIO()
    np.lib.format.write_array_header_1_0(
        file, {"descr": "|u1", "fortran_order": False, "shape": (200, 200, 60000)}
    )
    assert "too short" in gf.refuses(file.getvalue() + bytes(100))


@pytest.mark.skipif(not STARVED.exists(), reason="test_starved was not built")
@pytest.mark.parametrize("layout", ["contig", "separate"])
def test_every_allocation_may_fail(gf, rng, layout):
    source = write_tiff(gf.dir / "a.tif", noise(rng, (6, 7, 5)), planarconfig=layout)
    starve(gf, "trim", source, "out/a.tif")
