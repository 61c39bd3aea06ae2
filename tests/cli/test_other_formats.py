"""GIF, WebP, BMP and the rarer formats, and what all formats but PNG and JPEG must refuse."""

import io
import struct
import subprocess

import cv2
import makers as m
import numpy as np
import pytest
from makers import bmp, gif, gif_frame, packed
from numpy.testing import assert_allclose, assert_array_equal
from PIL import Image, ImageCms
from profiles import P3
from support import PROGRAM, noise, rounded


def saved(frames, name, **options):
    file = io.BytesIO()
    first, *rest = [Image.fromarray(frame) for frame in frames]
    first.save(file, name, **({"save_all": True, "append_images": rest} if rest else {}), **options)
    return file.getvalue()


def visible(image):
    image = np.array(image).astype(int)
    return image * (image[..., 3:] > 0)


def test_the_corpus_is_read_as_pillow_reads_it(gf, corpus):
    beyond_pillow = ["float", "16b", "16.pgm", "1023", "2c-8b"]
    paths = [p for p in (corpus / "other").iterdir() if not any(w in p.name for w in beyond_pillow)]
    assert len(paths) >= 20
    for path in paths:
        theirs = Image.open(path)
        if path.name == "yellow_rose-small.bmp":  # Pillow ignores the alpha that its twin declares
            theirs = Image.open(path.with_stem("yellow_rose-small-v5"))
        for frame in range(getattr(theirs, "n_frames", 1)):
            theirs.seek(frame)
            ours = gf.decode(path.read_bytes(), "--frame", frame, "--layout", "rgba")
            assert_allclose(
                visible(ours), visible(theirs.convert("RGBA")), atol=1, err_msg=path.name
            )


@pytest.mark.parametrize("transparent", [None, 5])
def test_gif_frames_are_composed_and_disposed_of(gf, rng, transparent):
    palette, width, height = noise(rng, (128, 3)), 15, 19
    background = [0] * 4  # as in browsers, though the file names a colour
    canvas, frames, shown = np.full((height, width, 4), background), [], []
    for number in range(12):
        (x, y), (w, h) = rng.integers(0, 8, 2), rng.integers(1, 12 if number else 8, 2)
        indices, own = rng.integers(0, 8, (h, w)), noise(rng, (128, 3)) if number % 3 else None
        frames.append(gif_frame(indices, (x, y), number % 4, transparent, number % 5 < 2, own))
        after = canvas.copy()
        area = after[y : y + h, x : x + w]
        indices = indices[: area.shape[0], : area.shape[1]]
        drawn = indices != transparent
        area[drawn] = np.insert(palette if own is None else own, 3, 255, axis=1)[indices[drawn]]
        shown.append(after.copy())
        if number % 4 == 2:
            area[:] = background
        canvas = canvas if number % 4 == 3 else after
    file = gif(width, height, palette, *frames, background=9)
    for number, expected in enumerate(shown):
        assert_array_equal(
            visible(gf.decode(file, "--frame", number, "--layout", "rgba")), expected
        )
    done = gf.run("convert", "-", "out.bmp", input=file)
    assert done.returncode == 0 and b"first of 12 frames" in done.stderr


def test_gif_quirks_are_read_and_damage_is_not(gf, rng):
    palette, indices = noise(rng, (128, 3)), rng.integers(0, 128, (4, 5))
    frame = gif_frame(indices)
    assert_array_equal(gf.decode(gif(0, 0, palette, b"\0", frame)[:-1]), palette[indices])
    assert "cut off" in gf.refuses(gif(5, 4, palette, frame, frame)[:-1])
    too_tall = frame.replace(struct.pack("<HH", 5, 4), struct.pack("<HH", 5, 9))
    assert "damaged GIF" in gf.refuses(gif(5, 9, palette, too_tall))


@pytest.mark.parametrize("lossless", [False, True])
@pytest.mark.parametrize("channels", [3, 4])
def test_webp_frames_are_pillows(gf, rng, lossless, channels):
    frames = [noise(rng, (20, 24, channels))]
    for at in (2, 9):
        frames.append(frames[-1].copy())
        frames[-1][at : at + 6, at : at + 5] = noise(rng, (6, 5, channels))
    file = saved(frames, "WEBP", lossless=lossless)
    theirs = Image.open(io.BytesIO(file))
    for number in range(3):
        theirs.seek(number)
        assert_array_equal(
            gf.decode(file, "--frame", number, "--layout", "rgba"), theirs.convert("RGBA")
        )


def test_lossless_webp_stays_so_even_under_zero_alpha(gf, rng):
    image = noise(rng, (9, 11, 4))
    image[:4, :, 3] = 0
    gf.ok("convert", gf.save("in.npy", image), "a.webp", "--lossless")
    gf.ok("invert", "a.webp", "b.webp")
    assert_array_equal(Image.open(gf.dir / "b.webp"), image ^ [255, 255, 255, 0])


@pytest.mark.parametrize(("name", "channels"), [("webp", 3), ("webp", 4), ("bmp", 1), ("bmp", 3)])
def test_written_bytes_are_opencvs(gf, rng, name, channels):
    image = noise(rng, (21, 31, channels))
    ours = gf.ok("convert", gf.save("in.npy", image), "-", "--format", name)
    theirs = image[..., [2, 1, 0, 3][:channels]] if channels > 1 else image
    assert ours == cv2.imencode("." + name, theirs, [cv2.IMWRITE_WEBP_QUALITY, 90])[1].tobytes()


@pytest.mark.parametrize(("bits", "header"), [(1, 12), (2, 40), (4, 64), (8, 124)])
def test_bmp_palettes(gf, rng, bits, header):
    palette, indices = noise(rng, (2**bits, 3)), rng.integers(0, 2**bits, (5, 11))
    file = bmp(11, 5, bits, packed(indices[::-1], bits), header=header, palette=palette)
    assert_array_equal(gf.decode(file), palette[indices])


@pytest.mark.parametrize(
    ("bits", "compression", "header", "masks"),
    [
        (16, 0, 40, [0x7C00, 0x3E0, 0x1F]),
        (16, 3, 40, [0xF800, 0x7E0, 0x1F]),
        (16, 3, 56, [0xF00, 0xF0, 0xF, 0xF000]),
        (32, 0, 40, [0xFF0000, 0xFF00, 0xFF, 0xFF000000]),
        (32, 3, 108, [0xFF0000, 0xFF00, 0xFF]),
        (32, 3, 124, [0xFF000000, 0xFF0000, 0xFF00, 0xFF]),
        (32, 6, 40, [0x3FF00000, 0xFFC00, 0x3FF, 0xC0000000]),
    ],
)
def test_bmp_bit_fields_reach_the_whole_range(gf, rng, bits, compression, header, masks):
    words = rng.integers(0, 2**bits, (5, 7), np.dtype(f"u{bits // 8}"))
    file = bmp(7, -5, bits, words, compression, header, masks if compression else ())
    dtype = np.uint16 if compression == 6 else np.uint8
    shares = np.dstack([(words & mask) / mask for mask in masks])
    assert_array_equal(gf.decode(file), rounded(shares * np.iinfo(dtype).max, dtype))


def test_a_spare_byte_of_zeros_is_not_alpha(gf):
    assert gf.decode(bmp(2, 1, 32, bytes([1, 2, 3, 0] * 2))).tolist() == [[[3, 2, 1]] * 2]


def test_bmp_runs(gf):
    greys = [[level] * 3 for level in range(16)]
    runs = bytes([2, 7, 0, 3, 1, 2, 3, 0, 0, 0, 0, 2, 3, 1, 2, 9, 0, 1])
    expected = [[0, 0, 0, 9, 9], [0] * 5, [7, 7, 1, 2, 3]]
    assert gf.decode(bmp(5, 3, 8, runs, 1, palette=greys)).tolist() == expected
    runs = bytes([3, 0x12, 0, 5, 0x34, 0x56, 0x70, 0, 0, 1])
    assert gf.decode(bmp(8, 1, 4, runs, 2, palette=greys)).tolist() == [[1, 2, 1, 3, 4, 5, 6, 7]]
    assert "leaves the image" in gf.refuses(bmp(2, 1, 8, b"\x09\1", 1, palette=greys))
    assert "not in the palette" in gf.refuses(bmp(2, 1, 8, b"\2\x10", 1, palette=greys))


def test_profiles_of_bmp_and_gif_are_carried(gf, rng):
    icc = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()
    extension = b"!\xff\x0bICCRGBG1012" + m.sub_blocks(icc)
    picture = gif(1, 1, noise(rng, (128, 3)), extension, gif_frame(np.zeros((1, 1))))
    for file in [picture, bmp(1, 1, 24, b"abc\0", header=124, icc=icc)]:
        gf.ok("convert", "-", "a.tif", input=file)
        assert Image.open(gf.dir / "a.tif").info["icc_profile"] == icc


def test_a_bmp_profile_is_dropped_if_cut_off_and_refused_if_vast(gf):
    cut = bmp(1, 1, 24, b"abc\0", header=124, icc=P3.icc())[:-20]
    assert gf.decode(cut).tobytes() == b"cba"
    assert "limit of 64 MiB" in gf.refuses(bmp(1, 1, 24, b"abc\0", header=124, icc=bytes(65 << 20)))


@pytest.mark.parametrize("gap", [b"", b"\n", b" " * 1023, b"\n" * 5000], ids=len)
@pytest.mark.parametrize("comment", [b"", b"#" * 3000 + b"\n"], ids=len)
def test_a_netpbm_file_may_hold_several_images(gf, gap, comment):
    file = b"P5 2 1 255\nab" + gap + b"P6 " + comment + b"1 1 255\nxyz" + b"\nP5x trailing"
    assert gf.decode(file, "--frame", 1).tobytes() == b"xyz"
    assert b"first of 2 frames" in gf.run("convert", "in.image", "a.npy").stderr
    assert gf.ok("convert", "-", "-", "--format=raw", "--frame=1", input=file) == b"xyz"


@pytest.mark.parametrize(
    ("second", "words"),
    [(b"P", "cut off"), (b"P5 2 1", "cut off"), (b"P5\r\n2 1\r\n255\r\ncd", "as text")],
)
def test_damage_in_a_later_netpbm_header_spoils_that_frame(gf, second, words):
    file = b"P5 2 1 255\nab" + second
    assert gf.decode(file).tobytes() == b"ab"
    assert words in gf.refuses(file, "--frame", 1)
    assert words in gf.fails("convert", "-", "a.npy", "--frame=1", input=file)


def test_pfm_has_its_frames_in_a_pipe_too(gf):
    file = b"".join(b"Pf 1 1 -1\n" + struct.pack("<f", value) for value in [0.25, 0.5])
    assert b"first of 2 frames" in gf.run("convert", "-", "a.npy", input=file).stderr
    gf.ok("convert", "-", "a.npy", "--frame=1", input=file)
    assert gf.load("a.npy").tolist() == [[0.5]]


def test_half_floats_in_numpy(gf):
    halves = np.arange(2**16, dtype=np.uint16).view(np.float16).reshape(256, 256)
    assert_array_equal(gf.apply("convert", halves), halves.astype(np.float32))


def test_jpeg_2000_of_12_bits_is_scaled(gf, opencv):
    file = bytearray(cv2.imencode(".jp2", np.full((40, 40), 2**15, np.uint16))[1])
    file[file.index(b"\xff\x4f\xff\x51") + 42] = file[file.index(b"ihdr") + 14] = 11
    assert_array_equal(gf.decode(bytes(file)), round(2048 * 65535 / 4095))  # still the middle


def test_jpeg_2000_names_its_shortest_side(gf, opencv):
    gf.ok("field", "x", "a.jp2", "--size=32x32")
    for size in ["31x40", "40x31"]:
        assert "shortest side is 32" in gf.fails("field", "x", "a.jp2", "--size", size)


def test_a_jpeg_2000_without_detail_may_be_tiny(gf, opencv):
    file = saved([np.full((40, 40), 128, np.uint8)], "JPEG2000")
    (gf.dir / "a.jp2").write_bytes(file.replace(*[struct.pack(">II", n, n) for n in (40, 12000)]))
    assert gf.ok("crop", "--area=2x1+11998+11999", "a.jp2", "-", "--format=raw") == b"\x80\x80"


def test_what_opencv_lacks_is_named(gf, rng):
    stream = saved([noise(rng, (40, 40, 3))], "JPEG2000", no_jp2=True)
    hdr, rows = b"#?RADIANCE\nFORMAT=32-bit_rle_rgbe\n\n-Y 1 +X 9\n", b"abcd" * 9
    for file, words in [
        (stream[:19] + b"\3" + stream[20:], "offset origin"),
        (stream[:42] + b"\x87" + stream[43:], "signed samples"),
        (stream[:46] + b"\2" + stream[47:], "subsampled"),
        (hdr + b"abcd\1\1\1\x08", "old run-length"),
        (hdr.replace(b"\n", b"\r\n") + rows, "CR LF"),
        (hdr.replace(b"FORMAT", b"FORGOT") + rows, "no FORMAT"),
        (struct.pack(">8I", 0x59A66A95, 2, 2, 4, 0, 1, 1, 48) + bytes(60), "24 or 32 bits"),
        (struct.pack(">8I", 0x59A66A95, 2, 2, 8, 0, 1, 2, 9) + bytes(60), "not a palette"),
    ]:
        assert words in gf.refuses(file)


def claims(side):
    """Small files whose headers claim a square of this side."""
    grey, palette = np.zeros((40, 40, 1), np.uint8), np.zeros((128, 3), np.uint8)
    huge = {m.WIDTH: [side], m.HEIGHT: [side]}
    for blocks in [{278: [side]}, {278: [40]}, {322: [side], 323: [side]}]:
        for deflate in [False, True]:
            yield m.tiff(m.tiff_page(grey, 1, rows=40, tags=huge | blocks), deflate=deflate)
    yield gif(side, side, palette, gif_frame(grey[..., 0]))
    yield bmp(side, side, 24, bytes(2000))
    yield bmp(side, side, 8, b"\0\1", 1, palette=palette)
    webp = saved([grey[..., 0], grey[..., 0] + 1], "WEBP", lossless=True)
    yield webp[:24] + (side - 1).to_bytes(3, "little") * 2 + webp[30:]
    for magic in [b"P2", b"P5", b"PF"]:
        yield b"%s %d %d 255\n" % (magic, side, side) + b"1 " * 1000
    yield b"#?RADIANCE\nFORMAT=32-bit_rle_rgbe\n\n-Y %d +X %d\n" % (side, side) + bytes(2000)
    yield struct.pack(">8I", 0x59A66A95, side, side, 24, 0, 1, 0, 0) + bytes(2000)
    jp2 = saved([grey[..., 0]], "JPEG2000")
    yield jp2.replace(struct.pack(">II", 40, 40), struct.pack(">II", side, side))


def test_a_small_file_that_claims_a_vast_image_is_refused_without_using_memory(gf):
    for file in claims(30000):
        assert "memory" not in gf.refuses(file)


def test_no_codec_library_is_loaded_at_start_up():
    needed = subprocess.check_output(["ldd", PROGRAM], text=True)
    assert "libc.so" in needed
    assert not any(
        name in needed for name in ["tiff", "webp", "libgif", "opencv", "OpenEXR", "lcms", "cjson"]
    )


def test_files_cut_off_are_refused(gf, rng):
    frames = [noise(rng, (9, 10, 4)) for _ in range(2)]
    files = [saved(frames[:n], name) for name in ["GIF", "WEBP", "TIFF"] for n in (1, 2)]
    files += [m.tiff(*[m.tiff_page(frame, 2, tile=(16, 16)) for frame in frames], deflate=True)]
    files += [bmp(4, 50, 8, b"\4\1\0\0" * 50, 1, palette=[[0] * 3] * 2)]
    (gf.dir / "in").mkdir()
    for number, file in enumerate(files):
        for size in range(1, len(file) - 16, 5):  # padding and end markers may be missing
            (gf.dir / f"in/{number}-{size}.tif").write_bytes(file[:size])
    assert gf.run("batch", "convert", "in", "out", "--format", "npy").returncode == 2
    assert not list(gf.dir.glob("out/*.npy"))


@pytest.mark.parametrize(
    ("head", "name"),
    [
        (b"\xff\x0a", "JPEG XL"),
        (b"\0\0\1\0\1\0\x10\x10\0\0", "Windows icon"),
        (b"FUJIFILMCCD-RAW", "Camera raw"),
    ],
)
def test_formats_that_cannot_be_read_are_named(gf, head, name):
    assert f"{name} files cannot be read" in gf.refuses(head + bytes(50))


def test_a_batch_passes_over_icons_and_raw_files(gf, rng):
    (gf.dir / "in").mkdir()
    (gf.dir / "in/a.ico").write_bytes(b"\0\0\1\0\1\0\x10\x10\0\0" + bytes(50))
    (gf.dir / "in/b.dng").write_bytes(b"II*\0" + bytes(50))
    (gf.dir / "in/c.gif").write_bytes(saved([noise(rng, (4, 4))], "GIF"))
    gf.ok("batch", "invert", "in", "out")
    assert [path.name for path in gf.dir.glob("out/?.*")] == ["c.gif"]


def test_radiance_saturates_what_it_cannot_hold(gf, opencv):
    row = [[-0.25, 0.5, 0.25], [-1, -2, -3], [np.nan, 1, 0], [np.inf, 0, 0]]
    gf.ok("convert", gf.save("in.npy", np.float32([row])), "out.hdr")
    found = cv2.imread(str(gf.dir / "out.hdr"), cv2.IMREAD_UNCHANGED)[0, :, ::-1]
    assert_allclose(found, [[0, 0.5, 0.25], [0, 0, 0], [0, 1, 0], [2.0**127, 0, 0]], rtol=0.01)
