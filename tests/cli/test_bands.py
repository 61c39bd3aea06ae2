"""Files of more bands than are delivered, --channels, and samples that are held as floats."""

import io

import makers as m
import numpy as np
import pytest
from numpy.testing import assert_array_equal
from PIL import Image
from profiles import P3
from support import noise

tifffile = pytest.importorskip("tifffile")

WIDE_TYPES = ["i1", "i2", "i4", "u4", "i8", "u8", "f2"]


def as_tiff(samples, planar=False, **options):
    file = io.BytesIO()
    if samples.ndim == 3:
        options["planarconfig"] = "separate" if planar else "contig"
        samples = np.moveaxis(samples, 2, 0) if planar else samples
    tifffile.imwrite(file, samples, **{"photometric": "minisblack", **options})
    return file.getvalue()


def as_npy(samples):
    file = io.BytesIO()
    np.save(file, samples)
    return file.getvalue()


def listed(picks):
    return ",".join(map(str, picks))


def test_any_bands_of_any_arrangement_are_picked(gf, rng):
    for turn in range(48):
        dtype = np.dtype(rng.choice(["<", ">"]) + rng.choice(["u1", "u2", "f4", "f8", *WIDE_TYPES]))
        count = int(rng.integers(2, 12))
        samples = rng.integers(0, 120, (*rng.integers(2, 40, 2), count)).astype(dtype)
        if turn % 3:
            blocks = {"tile": (16, 32)} if turn % 2 else {"rowsperstrip": 2}
            file = as_tiff(
                samples, turn % 3 == 1, byteorder=dtype.str[0].strip("|") or "<", **blocks
            )
        else:
            file = as_npy(np.asfortranarray(samples) if turn % 2 else samples)
        picks = rng.integers(0, count, rng.integers(1, 5))
        actual = gf.decode(file, "--channels", listed(picks), "--threads", 3)
        assert_array_equal(actual, samples[..., picks].squeeze(), f"turn {turn}")


def test_bands_that_are_left_out_earn_a_warning(gf, rng):
    samples = noise(rng, (5, 7, 6))
    colour = as_tiff(samples, photometric="rgb", extrasamples=[0] * 3)
    for file, kept in [(as_tiff(samples), 1), (as_npy(samples), 1), (colour, 3)]:
        done = gf.run("convert", "-", "-", input=file)
        assert done.returncode == 0 and b"only %d of 6 bands" % kept in done.stderr
        assert_array_equal(gf.decode(done.stdout), samples[..., :kept].squeeze())


@pytest.mark.parametrize("name", ["png", "bmp", "pam", "jpeg", "tiff", "npy"])
def test_channels_of_ordinary_files_have_names(gf, rng, name):
    gf.ok("convert", gf.save("in.npy", noise(rng, (300, 400, 3))), f"a.{name}")
    file = (gf.dir / f"a.{name}").read_bytes()
    whole = gf.decode(file)
    for words, picks in [
        ("G", [1]),
        ("b,0", [2, 0]),
        ("B,G,R", [2, 1, 0]),
        ("0,1,2,R", [0, 1, 2, 0]),
    ]:
        actual = gf.decode(file, "--channels", words, "--threads", 4)
        assert_array_equal(actual, whole[..., picks].squeeze())
    assert "no band 'A'; the file has 3, counted from 0: 0 R, 1 G, 2 B" in gf.refuses(
        file, "--channels", "A"
    )
    assert "no band '3'" in gf.refuses(file, "--channels", "3")


@pytest.mark.parametrize("words", ["0,", ",0", "0,,1", "0,0,0,0,0"])
def test_a_malformed_list_is_refused(gf, words):
    assert "1 to 4 bands" in gf.refuses(b"P5 1 1 255\na", "--channels", words)


def test_channels_are_picked_from_each_frame_of_a_stream(gf):
    frames = b"P6 1 1 255\nabc" * 3 + b"P6 2 1 255\nuvwxyz"
    assert gf.ok("convert", "-", "-", "--format=raw", "--channels=B", input=frames) == b"cccwz"


def test_a_profile_stays_only_with_the_colours_that_it_describes(gf, rng):
    Image.fromarray(noise(rng, (3, 3, 4))).save(gf.dir / "a.png", icc_profile=P3.icc())
    for words, kept in [("R,G,B", True), ("B,G,R", False), ("A", False)]:
        gf.ok("convert", "a.png", "b.png", "--channels", words)
        assert ("icc_profile" in Image.open(gf.dir / "b.png").info) == kept


def test_tiff_bands_are_named_by_gdal_or_by_their_inks(gf, rng):
    samples = noise(rng, (4, 5, 4))
    xml = '<GDALMetadata><Item name="DESCRIPTION" sample="2" role="description">nir</Item>'
    file = as_tiff(samples, extratags=[(42112, "s", 0, xml + "</GDALMetadata>")])
    assert_array_equal(gf.decode(file, "--channels", "nir"), samples[..., 2])
    inks = m.tiff(m.tiff_page(samples, 5))
    assert_array_equal(gf.decode(inks, "--channels", "K"), samples[..., 3])


@pytest.mark.parametrize("code", WIDE_TYPES)
@pytest.mark.parametrize("name", ["tif", "npy"])
def test_samples_stand_and_return_to_their_type(gf, rng, code, name):
    dtype, load = np.dtype(code), {"tif": tifffile.imread, "npy": np.load}[name]
    limits = np.finfo(dtype) if code == "f2" else np.iinfo(dtype)
    samples = rng.integers(max(limits.min, -2000), min(limits.max, 2000), (9, 11)).astype(dtype)
    samples[0, :2] = limits.min, limits.max
    source = f"a.{name}"
    file = as_tiff(samples, compression="zlib") if name == "tif" else as_npy(samples)
    (gf.dir / source).write_bytes(file)
    floats = gf.ok("convert", source, "-", "--format=raw")
    assert floats == samples.astype(np.float32).tobytes()
    gf.ok("flip", "--axis=vertical", source, f"b.{name}")
    assert load(gf.dir / f"b.{name}").dtype == dtype
    assert_array_equal(load(gf.dir / f"b.{name}"), samples[::-1])


@pytest.mark.parametrize("dtype", [np.int8, np.uint32, np.float16])
def test_results_are_rounded_and_saturated(gf, dtype):
    samples = np.arange(-100, 100).reshape(10, 20).astype(dtype)
    for factor in [0.37, -2.75, 1e-7, 1e9]:
        real = (samples.astype(np.float32) * np.float32(factor)).astype(float)
        limits = np.finfo(dtype) if dtype == np.float16 else np.iinfo(dtype)
        nearest = real if dtype == np.float16 else np.floor(real + 0.5)
        expected = np.clip(nearest, limits.min, limits.max).astype(dtype)
        assert_array_equal(gf.apply(f"expr --formula 'v * {factor}'", samples), expected)


def test_doubles_and_a_chosen_depth_are_written_as_floats(gf):
    assert gf.apply("convert --depth 32", np.ones((2, 2), np.int16)).dtype == np.float32
    assert gf.apply("convert", np.ones((2, 2))).dtype == np.float32


def test_halves_become_floats_in_another_format(gf):
    assert gf.decode(as_tiff(np.ones((2, 2), np.float16))).dtype == np.float32
