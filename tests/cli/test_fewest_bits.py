"""PNG and TIFF in the fewest bits, as Pillow reads them."""

import io

import numpy as np
import pytest
from PIL import Image
from pngs import chunk, png
from profiles import P3
from support import noise
from test_memory import STARVED, starve
from test_streaming import measures_memory, peak_megabytes

BITS_PER_SAMPLE, COMPRESSION, GROUP_4 = 258, 259, 4
both_formats = pytest.mark.parametrize("out", ["out.png", "out.tif"])


def form(path):
    """The bits of a sample, and Pillow's mode."""
    with Image.open(path) as image:
        bits = path.read_bytes()[24] if image.format == "PNG" else image.tag_v2[BITS_PER_SAMPLE][0]
        return bits, image.mode


def check(gf, chain, source, out, *args):
    """Returns the file's form, once both readers find in it what an array gets."""
    gf.ok("run", chain, source, out, *args)
    gf.ok("run", chain, source, "plain.npy", *args)
    expected = gf.load("plain.npy")
    np.testing.assert_array_equal(gf.decode((gf.dir / out).read_bytes()), expected)
    mode = "L" if expected.ndim == 2 else ["LA", "RGB", "RGBA"][expected.shape[2] - 2]
    if expected.dtype == np.uint8:
        np.testing.assert_array_equal(Image.open(gf.dir / out).convert(mode), expected)
    return form(gf.dir / out)


def page(rng, height=90, width=131):
    blocks = rng.random((height // 3 + 1, width // 3 + 1)) > 0.2
    return Image.fromarray(blocks.repeat(3, 0).repeat(3, 1)[:height, :width])


def indexed(rng, indices):
    image = Image.fromarray(indices.astype(np.uint8), "P")
    image.putpalette(noise(rng, 3 * (int(indices.max()) + 1)).tobytes())
    return image


@both_formats
@pytest.mark.parametrize(
    "count, bits", [(2, 1), (3, 2), (4, 2), (5, 4), (16, 4), (17, 8), (256, 8)]
)
def test_quantize_gives_a_palette(gf, rng, out, count, bits):
    source = gf.save("in.npy", noise(rng, (70, count % 9 + 60, 3)))
    assert check(gf, f"quantize --colors {count}", source, out) == (bits, "P")


@pytest.mark.parametrize("opaque", [False, True])
def test_alpha_survives_even_if_all_is_opaque(gf, rng, opaque):
    image = noise(rng, (40, 40, 4))
    image[..., 3] |= 255 * opaque
    source = gf.save("in.npy", image)
    assert check(gf, "quantize --colors 9", source, "out.png") == (4, "P")
    assert check(gf, "quantize --colors 9", source, "out.tif") == (8, "RGBA")


@both_formats
@pytest.mark.parametrize("levels, bits", [([255], 1), ([0, 85], 2), ([17, 85], 4), ([0, 254], 8)])
def test_grey_stays_grey(gf, rng, out, levels, bits):
    source = gf.save("in.npy", rng.choice(levels, (30, 37)).astype(np.uint8))
    assert check(gf, "quantize", source, out) == (bits, "1" if bits == 1 else "L")


@both_formats
@pytest.mark.parametrize("level", ["0.5", "otsu", "local"])
def test_a_grey_threshold_is_bilevel(gf, rng, out, level):
    source = gf.save("in.npy", noise(rng, (50, 61, 3)))
    assert check(gf, f"gray | threshold --level {level}", source, out) == (1, "1")
    assert out == "out.png" or Image.open(gf.dir / out).tag_v2[COMPRESSION] == GROUP_4


@both_formats
def test_other_results_keep_their_bits(gf, rng, out):
    gray = gf.save("gray.npy", noise(rng, (20, 20)))
    assert check(gf, "threshold | convert --depth 8", gray, out) == (8, "L")
    assert check(gf, "threshold | convert --depth 16 | threshold", gray, out)[0] == 16
    assert check(gf, "threshold", gf.save("rgb.npy", noise(rng, (20, 20, 3))), out) == (8, "RGB")
    page(rng).save(gf.dir / "page.png")
    assert check(gf, "convert --depth 8", "page.png", out) == (8, "L")
    assert check(gf, "gaussian --sigma 1", "page.png", out) == (8, "L")


@both_formats
@pytest.mark.parametrize("source", ["page.png", "page.tif", "page.pbm"])
@pytest.mark.parametrize(
    "chain", ["convert", "rotate --angle 90", "invert | median", "pad --margin 3"]
)
def test_bilevel_files_stay_so(gf, rng, source, chain, out):
    page(rng).save(gf.dir / source)
    assert check(gf, chain, source, out) == (1, "1")


@pytest.mark.parametrize("name", ["page.png", "page.tif"])
def test_a_bilevel_file_is_replaced_without_loss(gf, rng, name):
    (before := page(rng)).save(gf.dir / name)
    assert "1-bit" in gf.fails("gaussian", "--sigma=1", name, name)
    gf.ok("flip", "--axis=vertical", name, name)
    gf.ok("run", "invert | threshold", name, name)
    assert form(gf.dir / name) == (1, "1")
    np.testing.assert_array_equal(Image.open(gf.dir / name), ~np.array(before)[::-1])


def test_each_page_has_its_own_form(gf, rng):
    pages = [page(rng), indexed(rng, rng.integers(0, 3, (9, 9))), page(rng, 20, 9).convert("L")]
    pages[0].save(gf.dir / "in.tif", save_all=True, append_images=pages[1:])
    gf.ok("invert", "in.tif", "out.tif")
    result = Image.open(gf.dir / "out.tif")
    for number, before in enumerate(pages):
        result.seek(number)
        assert result.mode == before.mode
        np.testing.assert_array_equal(result.convert("RGB"), ~np.array(before.convert("RGB")))


def test_an_animation_has_one_form(gf, rng):
    frames = [Image.fromarray(noise(rng, (20, 20, 3))) for _ in range(3)]
    frames[0].save(gf.dir / "in.png", save_all=True, append_images=frames[1:])
    gf.ok("quantize", "--colors=4", "in.png", "out.png")
    result = Image.open(gf.dir / "out.png")
    result.seek(2)
    np.testing.assert_array_equal(result, gf.apply("quantize --colors 4", np.array(frames[2])))


def test_the_background_colour_follows(gf):
    rgb = np.array([[[200, 0, 0], [0, 0, 200]]], np.uint8)
    for chain, samples, before, after in [
        ("quantize", rgb, b"\0\xc0\0\0\0\0", b"\1"),
        ("threshold", rgb[..., :1], b"\0\xff", b"\0\1"),
    ]:
        (gf.dir / "in.png").write_bytes(png(samples, chunk(b"bKGD", before)))
        assert chunk(b"bKGD", after) in gf.ok("run", chain, "in.png", "-", "--keep=all")


@both_formats
def test_a_filtered_palette_file_gets_a_new_palette(gf, rng, out):
    indexed(rng, rng.integers(0, 11, (40, 45))).save(gf.dir / "in.png")
    assert check(gf, "invert", "in.png", out) == (4, "P")
    assert check(gf, "flip --axis vertical", "in.png", out) == (4, "P")
    assert check(gf, "gaussian --sigma 1", "in.png", out) == (8, "RGB")


@both_formats
@pytest.mark.parametrize("level", [0, 1, 6])
@pytest.mark.parametrize("mixed_rows, mode", [(0, "P"), (40, "RGB")])
def test_bytes_are_the_same_wherever_colours_run_out(gf, rng, out, level, mixed_rows, mode):
    indices = np.arange(1500).repeat(500).reshape(1500, 500) // 100
    indices[1300 : 1300 + mixed_rows] = rng.integers(0, 200, (mixed_rows, 500))
    indexed(rng, indices).save(gf.dir / "in.png", compress_level=1)
    args = ["box --radius 1", "in.png", "-", "--format", out[4:], "--compression", level]
    files = {gf.ok("run", *args, "--threads", threads) for threads in (1, 3)}
    assert len(files) == 1 and Image.open(io.BytesIO(file := files.pop())).mode == mode
    gf.ok("run", *args[:2], "plain.npy")
    np.testing.assert_array_equal(Image.open(io.BytesIO(file)).convert("RGB"), gf.load("plain.npy"))


def test_a_palette_is_converted_to_srgb(gf, rng):
    Image.fromarray(noise(rng, (40, 40, 3))).save(gf.dir / "in.png", icc_profile=P3.icc())
    for out in "out.png", "out.ppm":
        gf.ok("quantize", "--colors=7", "--strip", "in.png", out)
    assert form(gf.dir / "out.png") == (4, "P")
    np.testing.assert_array_equal(*(Image.open(p).convert("RGB") for p in gf.dir.glob("out.*")))


def test_a_tee_goes_by_the_chain_before_it(gf, rng):
    chain = "quantize --colors 4 | tee a.png | gray | threshold | tee b.tif | box --radius 1"
    gf.ok("run", chain, gf.save("in.npy", noise(rng, (30, 30, 3))), "c.png")
    forms = [form(gf.dir / name) for name in ("a.png", "b.tif", "c.png")]
    assert forms == [(2, "P"), (1, "1"), (8, "L")]


@measures_memory
@pytest.mark.parametrize("chain, held", [("convert", 0), ("threshold", 0), ("invert", 16)])
def test_bilevel_rows_stream_or_wait_packed(gf, chain, held):
    source = "printf 'P4 8000 16000 '; head -c 16000000 /dev/zero"  # 128 MB as bytes
    plain = peak_megabytes(gf, "run", chain, "-", "out.pbm", source=source)
    assert peak_megabytes(gf, "run", chain, "-", "out.png", source=source) < plain + held + 10


@pytest.mark.skipif(not STARVED.exists(), reason="test_starved was not built")
@both_formats
@pytest.mark.parametrize("chain", ["invert", "box --radius 1", "gray | threshold"])
def test_allocations_may_fail(gf, rng, chain, out):
    indexed(rng, rng.integers(0, 9, (30, 30))).save(gf.dir / "in.png")
    starve(gf, "run", chain, "in.png", f"out/{out}")
