"""TIFF, against files built from the specification, and against Pillow and OpenCV."""

import io
import struct

import cv2
import makers as m
import numpy as np
import pytest
from makers import tiff, tiff_page
from numpy.testing import assert_allclose, assert_array_equal
from PIL import Image, ImageCms, TiffImagePlugin
from support import DTYPES, full, noise, rounded

WHITE_IS_0, GREY, RGB, PALETTE, CMYK, YCBCR, LAB, ICC_LAB = 0, 1, 2, 3, 5, 6, 8, 9


def scaled(levels, bits):
    dtype = np.uint8 if bits <= 8 else np.uint16
    return rounded(levels * float(full(dtype)) / (2**bits - 1), dtype)


def by_pillow(image, **options):
    file = io.BytesIO()
    image.save(file, "TIFF", **options)
    return file.getvalue()


def smooth(rng, mode="RGB"):
    return Image.fromarray(noise(rng, (5, 6, 3))).resize((70, 50), Image.BICUBIC).convert(mode)


def test_every_depth_and_arrangement_gives_its_samples(gf, rng):
    for turn in range(76):
        kind = [*range(1, 17), np.float16, np.float32, np.float64][turn % 19]
        channels = turn // 19 + 1
        shape = (*rng.integers(2, 40, 2), channels)
        if isinstance(kind, int):
            samples = rng.integers(0, 2**kind, shape, np.uint8 if kind <= 8 else np.uint16)
            bits, expected = kind, scaled(samples, kind)
        else:
            samples = rng.normal(size=shape).astype(kind)
            bits, expected = None, samples.astype(np.float32)
        inverted, tiled, planar, big, deflate, swapped = map(bool, rng.integers(0, 2, 6))
        photometric = RGB if channels > 2 else WHITE_IS_0 if inverted else GREY
        if photometric == WHITE_IS_0:
            expected[..., 0] = full(expected.dtype) - expected[..., 0]
        tags = {m.EXTRA_SAMPLES: [2]} if channels % 2 == 0 else {}
        page = tiff_page(samples, photometric, bits, tiled and (32, 16), 3, planar, tags)
        file = tiff(page, order="<>"[swapped], big=big, deflate=deflate)
        assert_array_equal(gf.decode(file, "--threads", 3), expected.squeeze(), f"turn {turn}")


@pytest.mark.parametrize("tile", [None, (32, 16)])
def test_many_blocks_are_read_side_by_side(gf, rng, tile):
    samples = noise(rng, (301, 70, 3))
    file = tiff(tiff_page(samples, RGB, tile=tile, rows=7), deflate=True)
    assert_array_equal(gf.decode(file, "--threads", 4), samples)
    gf.ok("box", "-", "out.npy", "--threads", 4, input=file)
    assert_array_equal(gf.load("out.npy"), gf.apply("box", samples))


@pytest.mark.parametrize("planar", [False, True])
def test_one_tall_strip_is_read_row_by_row(gf, rng, planar):
    samples = np.tile(noise(rng, (7, 1500, 3), np.uint16), (140, 1, 1))
    file = tiff(tiff_page(samples, RGB, rows=970, planar=planar))
    assert np.array_equal(gf.decode(file, "--threads", 3), samples)


@pytest.mark.parametrize(("bits", "scale"), [(1, 257), (4, 256), (8, 257), (8, 1)])
def test_palettes(gf, rng, bits, scale):
    colors, indices = noise(rng, (2**bits, 3)), rng.integers(0, 2**bits, (9, 13, 1), np.uint8)
    page = tiff_page(
        indices, PALETTE, bits, tags={m.COLOR_MAP: colors.T.ravel().astype(int) * scale}
    )
    assert_array_equal(gf.decode(tiff(page)), colors[indices[..., 0]])
    assert_array_equal(gf.decode(tiff(page), "--indices"), indices[..., 0])


def test_only_marked_or_untagged_extra_samples_are_alpha(gf, rng):
    samples = noise(rng, (5, 7, 5))
    for count, marks, kept in [(4, [0], [0, 1, 2]), (5, [0, 2], [0, 1, 2, 4]), (4, [], range(4))]:
        tags = {m.EXTRA_SAMPLES: marks} if marks else {}
        for planar in [False, True]:
            page = tiff_page(samples[..., :count], RGB, planar=planar, tags=tags)
            done = gf.run("convert", "-", "-", input=tiff(page))
            assert (b"bands were read" in done.stderr) == (len(kept) < count)
            assert_array_equal(gf.decode(done.stdout), samples[..., kept])


@pytest.mark.parametrize("dtype", DTYPES)
def test_premultiplied_alpha_is_divided_out(gf, dtype):
    stored = np.array([[[0, 0], [10, 40], [1, 2], [200, 200]]] * 2).astype(dtype)
    actual = gf.decode(tiff(tiff_page(stored, GREY, tags={m.EXTRA_SAMPLES: [1]})))
    assert_array_equal(actual[0, :, 0], rounded(np.array([0, 0.25, 0.5, 1]) * full(dtype), dtype))
    assert_array_equal(actual[..., 1], stored[..., 1])


@pytest.mark.parametrize("dtype", [np.uint8, np.uint16])
def test_inks_without_a_profile_take_their_share_of_light(gf, rng, dtype):
    samples = noise(rng, (4, 600, 5), dtype)
    left = 1 - samples / full(dtype)
    actual = gf.decode(tiff(tiff_page(samples, CMYK, planar=True, tags={m.EXTRA_SAMPLES: [2]})))
    assert_allclose(actual[..., :3], left[..., :3] * left[..., 3:4] * full(dtype), atol=0.51)
    assert_array_equal(actual[..., 3], samples[..., 4])


@pytest.mark.parametrize(("photometric", "offset"), [(LAB, 0), (ICC_LAB, 128)])
def test_lab_becomes_srgb(gf, photometric, offset):
    colours = np.array([[[255, 0, 0], [0, 0, 0], [138, 81, 70], [75, 68, -112]]] * 2)
    stored = (colours + [0, offset, offset]).astype(np.uint8)
    expected = [[255, 255, 255], [0, 0, 0], [255, 0, 0], [0, 0, 255]]
    actual = gf.decode(tiff(tiff_page(stored, photometric)))
    assert_allclose(actual[0].astype(int), expected, atol=2)


@pytest.mark.parametrize(
    ("photometric", "white"), [(LAB, [0xFFFF, 0, 0]), (ICC_LAB, [0xFF00, 0x8000, 0x8000])]
)
def test_deep_lab_reaches_white(gf, photometric, white):
    actual = gf.decode(tiff(tiff_page(np.array([[white]], np.uint16), photometric)))
    assert actual.tolist() == [[[0xFFFF] * 3]]


def test_subsampled_ycbcr(gf, rng):
    luma, chroma = noise(rng, (8, 6)), noise(rng, (4, 3, 2))
    units = np.dstack([luma.reshape(4, 2, 3, 2).swapaxes(1, 2).reshape(4, 3, 4), chroma])
    tags, _ = tiff_page(np.zeros((8, 6, 3), np.uint8), YCBCR, rows=4, tags={m.SUBSAMPLING: [2, 2]})
    blue, red = np.moveaxis(chroma.repeat(2, 0).repeat(2, 1) - 128.0, 2, 0)
    parts = [1.402 * red, -0.344136 * blue - 0.714136 * red, 1.772 * blue]
    expected = np.clip(luma[..., None] + np.dstack(parts), 0, 255)
    assert_allclose(gf.decode(tiff((tags, [units[:2], units[2:]]))), expected, atol=1)


@pytest.mark.parametrize(
    ("mode", "compression"),
    [("1", "group3"), ("1", "group4"), ("P", "packbits"), ("RGBA", "tiff_lzw"), ("L", "jpeg")]
    + [("RGB", "jpeg"), ("YCbCr", "jpeg")],
)
def test_compressions_as_pillow_reads_them(gf, rng, mode, compression):
    file = by_pillow(smooth(rng, mode), compression=compression)
    expected = Image.open(io.BytesIO(file)).convert("RGBA")
    assert_array_equal(gf.decode(file, "--layout", "rgba"), expected)


def test_what_opencv_writes_by_default(gf, rng):
    for image in [noise(rng, (9, 8, 4)), noise(rng, (9, 8, 3), np.float32)]:  # no tag; LogLuv
        file = cv2.imencode(".tif", image)[1]
        expected = cv2.imdecode(file, cv2.IMREAD_UNCHANGED)
        order = [2, 1, 0, 3][: image.shape[2]]
        assert_allclose(gf.decode(file.tobytes()), expected[..., order], atol=1e-5)


def test_pages_are_frames_but_previews_are_not(gf, rng):
    first, second, preview = noise(rng, (5, 6, 1)), noise(rng, (7, 4, 3)), noise(rng, (2, 2, 1))
    reduced = tiff_page(preview, GREY, tags={m.SUBFILE_TYPE: [1]})
    turned = tiff_page(second, RGB, tags={m.ORIENTATION: [6]})
    file = tiff(reduced, tiff_page(first, GREY), reduced, turned)
    assert_array_equal(gf.decode(file, "--frame", 0), first.squeeze())
    assert_array_equal(gf.decode(file, "--frame", 1), np.rot90(second, -1))
    assert "no frame 2" in gf.refuses(file, "--frame", 2)
    assert b"first of 2 frames" in gf.run("convert", "-", "out.png", input=file).stderr
    assert_array_equal(gf.decode(tiff(tiff_page(first, GREY), reduced)), first.squeeze())


@pytest.mark.parametrize(
    ("dtype", "count", "photometric", "tags", "words"),
    [
        (np.int16, 1, GREY, {m.BITS: [12]}, "12-bit signed"),
        (np.uint32, 1, GREY, {m.BITS: [24]}, "24-bit integer"),
        (np.uint32, 1, GREY, {m.SAMPLE_FORMAT: [5]}, "complex"),
        (np.int8, 4, CMYK, {}, "in this colour space"),
        (np.uint8, 1, GREY, {m.COMPRESSION: [34712]}, "compression 34712"),
        (np.uint8, 1, GREY, {m.COMPRESSION: [8], 317: [2, 2]}, "Predictor"),
        (np.uint8, 1, 32803, {}, "interpretation 32803"),
        (np.uint8, 3, RGB, {m.SUBFILE_TYPE: [1], m.SUB_IFDS: [8]}, "Camera raw"),
    ],
)
def test_what_cannot_be_read_is_named(gf, dtype, count, photometric, tags, words):
    page = tiff_page(np.zeros((2, 2, count), dtype), photometric, tags=tags)
    assert words in gf.refuses(tiff(page))


def test_first_pixels_that_spell_canons_mark_are_pixels(gf):
    entries = {m.WIDTH: 8, m.HEIGHT: 1, m.BITS: 8, m.PHOTOMETRIC: GREY, 273: 8, 279: 8}

    def file(changes):
        tags = b"".join(struct.pack("<HHII", t, 4, 1, v) for t, v in (entries | changes).items())
        return b"II*\0\x10\0\0\0CR\2\0abcd\6\0" + tags + bytes(20)

    assert gf.decode(file({})).tobytes() == b"CR\2\0abcd"
    assert "Camera raw" in gf.refuses(file({273: 96}))


def test_what_libtiff_lacks_is_not_called_damage(gf):
    nibbles = tiff_page(np.zeros((2, 2, 1), np.uint8), GREY, 4, tags={317: [2]})
    assert "kind of TIFF cannot be read" in gf.refuses(tiff(nibbles, deflate=True))
    sparse = tiff(tiff_page(np.zeros((1, 9, 1), np.uint8), GREY))
    for tag in [273, 279]:
        at = sparse.index(struct.pack("<HHI", tag, 4, 1)) + 8
        sparse = sparse[:at] + bytes(4) + sparse[at + 4 :]
    assert "sparse TIFF" in gf.refuses(sparse)


def test_damage_in_a_deflated_strip_never_gives_other_pixels(gf, rng):
    samples = np.array(smooth(rng)) & 0xF0
    file = tiff(tiff_page(samples, RGB, rows=50), deflate=True)
    for at in rng.integers(300, len(file) - 8, 25):
        damaged = file[:at] + bytes([file[at] ^ 0x14]) + file[at + 1 :]
        if gf.run("convert", "-", "out.npy", input=damaged).returncode != 2:
            assert_array_equal(gf.load("out.npy"), samples)


@pytest.mark.parametrize(("mode", "name"), [("RGB", "tiff_lzw"), ("RGB", "jpeg"), ("1", "group4")])
def test_a_strip_that_ends_early_is_refused(gf, rng, mode, name):
    file = by_pillow(smooth(rng, mode), compression=name)
    (size,) = Image.open(io.BytesIO(file)).tag_v2[279]
    entries = [struct.pack("<HHII", 279, 4, 1, count) for count in (size, size // 2)]
    assert "damaged TIFF" in gf.refuses(file.replace(*entries))


@pytest.mark.parametrize("dtype", DTYPES)
def test_written_files_are_the_same_everywhere_and_read_by_others(gf, rng, dtype):
    image = np.tile(noise(rng, (270, 8, 3), dtype), (1, 50, 1))
    gf.ok("convert", gf.save("in.npy", image), "a.tif", "--threads", 1)
    file = (gf.dir / "a.tif").read_bytes()
    assert gf.ok("convert", "in.npy", "-", "--format", "tif", "--threads", 5) == file
    assert np.array_equal(cv2.imread(str(gf.dir / "a.tif"), cv2.IMREAD_UNCHANGED)[..., ::-1], image)
    gf.ok("convert", "in.npy", "a.tif", "--compression", 0)
    assert len(file) < image.nbytes < (gf.dir / "a.tif").stat().st_size


def test_written_alpha_is_marked_straight(gf, rng):
    gf.ok("convert", gf.save("in.npy", noise(rng, (3, 4, 4), np.uint16)), "a.tif")
    assert Image.open(gf.dir / "a.tif").tag_v2[m.EXTRA_SAMPLES] == (2,)


@pytest.mark.parametrize("middle", ["b.tif", "b.webp"])
def test_metadata_survives_a_round_trip(gf, rng, middle):
    exif = Image.Exif()
    exif.update({271: "Maker", 33432: "Someone", m.ORIENTATION: 6})
    exif[0x8769] = {33434: TiffImagePlugin.IFDRational(1, 3), 34855: 400}
    exif[0x8825] = {1: "N"}
    icc = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()
    xmp = b'<x:xmpmeta xmlns:x="adobe:ns:meta/"/>'
    smooth(rng).save(gf.dir / "a.webp", exif=exif, icc_profile=icc, xmp=xmp)
    for source, target in [("a.webp", middle), (middle, "c.tif"), ("c.tif", "d.webp")]:
        gf.ok("convert", source, target, "--keep=all")
        result = Image.open(gf.dir / target)
        tags = result.getexif()
        assert (result.size, tags.get(m.ORIENTATION, 1)) == ((50, 70), 1)
        assert (tags[271], tags[33432], tags.get_ifd(0x8825)[1]) == ("Maker", "Someone", "N")
        assert tags.get_ifd(0x8769)[34855] == 400 and tags.get_ifd(0x8769)[33434].denominator == 3
        assert result.info["icc_profile"] == icc and xmp in (gf.dir / target).read_bytes()


def test_resolution_and_an_unapplied_orientation_are_kept(gf, rng):
    file = by_pillow(smooth(rng), dpi=(300, 150), tiffinfo={m.ORIENTATION: 3})
    gf.ok("convert", "-", "a.webp", "--no-orient", input=file)
    assert Image.open(gf.dir / "a.webp").getexif() == {274: 3, 282: 300, 283: 150, 296: 2}
    gf.ok("convert", "a.webp", "a.tif", "--no-orient")
    result = Image.open(gf.dir / "a.tif")
    assert (result.info["dpi"], result.tag_v2[m.ORIENTATION]) == ((300, 150), 3)


@pytest.mark.parametrize("name", ["a.tif", "a.webp", "a.bmp"])
def test_a_full_disk_is_an_error(gf, rng, name):
    (gf.dir / name).symlink_to("/dev/full")
    assert "No space left" in gf.fails("convert", gf.save("in.npy", noise(rng, (9, 9))), name)
