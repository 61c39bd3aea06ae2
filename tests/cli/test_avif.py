"""Writing AVIF, as libavif reads it."""

import numpy as np
import pytest
from heifs import avifdec, avifenc, needs_libheif, smooth
from PIL import Image, ImageOps
from profiles import P3
from support import noise
from tags import GPS, exif_block

pytestmark = needs_libheif


def like(theirs, image):
    """libavif gives grey with alpha as RGBA."""
    theirs = np.atleast_3d(theirs)
    return theirs[..., -image.shape[2] :] if image.shape[2] < 3 else theirs


@pytest.mark.parametrize("dtype", ["u1", "u2"])
@pytest.mark.parametrize(
    ("channels", "sampling"), [(1, "400"), (2, "400"), (3, "420"), (3, "422"), (4, "444")]
)
def test_lossy(gf, dtype, channels, sampling):
    image = smooth(33, 45, channels, dtype)
    options = ["--subsampling", ":".join(sampling)] if channels > 2 else []
    gf.ok("convert", gf.save("in.npy", image), "out.avif", *options)
    theirs, said = avifdec(gf, "out.avif")
    error = np.abs(like(theirs, image).astype(int) - image) / np.iinfo(dtype).max * 255
    assert f"YUV{sampling}" in said and theirs.dtype == dtype
    assert error.mean() < 2 and error.max() < 12
    assert channels % 2 or error[..., -1].max() < 0.2


@pytest.mark.parametrize("shape", [(1, 1, 1), (9, 1, 2), (3, 70, 3), (17, 18, 4)])
def test_lossless(gf, rng, shape):
    image = noise(rng, shape)
    gf.ok("convert", gf.save("in.npy", image), "out.avif", "--lossless")
    np.testing.assert_array_equal(like(avifdec(gf, "out.avif")[0], image), image)
    gf.ok("invert", "out.avif", "out.avif")
    gf.ok("invert", "out.avif", "out.npy")
    np.testing.assert_array_equal(np.atleast_3d(gf.load("out.npy")), image)


def test_lossless_holds_twelve_bits_and_refuses_more(gf, rng):
    deep = noise(rng, (8, 9, 3), np.uint16)
    assert "12 bits" in gf.fails("convert", gf.save("in.npy", deep), "out.avif", "--lossless")
    twelve = np.round((deep >> 4) / 4095 * 65535).astype(np.uint16)
    gf.ok("convert", gf.save("in.npy", twelve), "out.avif", "--lossless")
    np.testing.assert_array_equal(gf.decode((gf.dir / "out.avif").read_bytes()), twelve)


def test_the_bytes_do_not_depend_on_threads(gf, rng):
    source = gf.save("in.npy", smooth(200, 200) + noise(rng, (200, 200, 3)) // 32)
    command = "convert", source, "-", "--format=avif", "--quality=30"
    assert gf.ok(*command, "--threads=1") == gf.ok(*command, "--threads=5")


@pytest.mark.parametrize("orientation", range(2, 9))
def test_orientation_profile_and_resolution(gf, rng, orientation):
    exif = b"Exif\0\0" + exif_block({274: orientation})
    source = Image.fromarray(noise(rng, (6, 10, 4)))
    source.save(gf.dir / "in.png", exif=exif, icc_profile=P3.icc(), dpi=(300, 300))
    gf.ok("convert", "in.png", "out.avif", "--no-orient", "--lossless")
    np.testing.assert_array_equal(avifdec(gf, "out.avif")[0], source)
    gf.ok("convert", "out.avif", "out.png")
    back = Image.open(gf.dir / "out.png")
    np.testing.assert_array_equal(back, ImageOps.exif_transpose(Image.open(gf.dir / "in.png")))
    assert back.info["icc_profile"] == P3.icc() and round(back.info["dpi"][0]) == 300


def test_in_place_it_keeps_bits_sampling_and_metadata(gf):
    (gf.dir / "exif").write_bytes(exif_block({GPS: {18: "datum"}}))
    name = avifenc(gf, smooth(16, 16, 4), "-d", 12, "-y", 444, "--exif", "exif")
    before = (gf.dir / name).read_bytes()
    gf.ok("convert", name, name)
    assert (gf.dir / name).read_bytes() == before
    gf.ok("invert", name, name)
    assert "Bit Depth : 12 * Format : YUV444 * Alpha : Not prem" in avifdec(gf, name)[1]
    assert b"datum" in (gf.dir / name).read_bytes()
