"""--progressive, --optimize and --max-bytes."""

import io

import numpy as np
import pytest
from batches import batch, plant
from heifs import smooth
from PIL import Image
from support import noise, writable_formats
from tags import camera_file, jpeg

LOSSY = [name for name in ("jpeg", "webp", "avif") if name in writable_formats()]


def photograph(rng, height=300, width=333):
    return smooth(height, width) + noise(rng, (height, width, 3)) // 16


def pixels(file):
    return np.asarray(Image.open(io.BytesIO(file)))


def is_progressive(file):
    return "progressive" in Image.open(io.BytesIO(file)).info


@pytest.mark.parametrize("options", [[], ["--subsampling=4:4:4"], ["--layout=gray"]])
@pytest.mark.parametrize("flag", ["--progressive", "--optimize"])
def test_the_same_pixels_in_fewer_bytes(gf, rng, flag, options):
    command = "convert", gf.save("in.npy", photograph(rng)), "-", "--format=jpeg", *options
    plain, small = gf.ok(*command), gf.ok(*command, flag, "--threads=3")
    np.testing.assert_array_equal(pixels(small), pixels(plain))
    assert len(small) < len(plain) and is_progressive(small) == (flag == "--progressive")
    assert small == gf.ok(*command, flag, "--threads=1")


@pytest.mark.parametrize("flag", ["--progressive", "--optimize"])
@pytest.mark.parametrize("mode", ["RGB", "CMYK"])
def test_in_place_and_lossless_they_keep_the_coefficients(gf, rng, flag, mode):
    Image.fromarray(photograph(rng, 256, 320)).convert(mode).save(gf.dir / "a.jpg", quality=70)
    before = (gf.dir / "a.jpg").read_bytes()
    turn = "transpose", "a.jpg", "-", "--format=jpeg", "--lossless"
    pairs = [(gf.ok(*turn), gf.ok(*turn, flag))]
    gf.ok("convert", "a.jpg", "a.jpg", flag)
    for plain, small in [*pairs, (before, (gf.dir / "a.jpg").read_bytes())]:
        np.testing.assert_array_equal(pixels(small), pixels(plain))
        assert len(small) < len(plain) and is_progressive(small) == (flag == "--progressive")


@pytest.mark.parametrize("extension", LOSSY)
def test_the_highest_quality_that_fits(gf, rng, extension):
    size = (300, 333) if extension == "jpeg" else (48, 48)
    command = "convert", gf.save("in.npy", photograph(rng, *size)), "-", "--format", extension
    at_60 = gf.ok(*command, "--quality=60")
    fitted = gf.ok(*command, "--max-bytes", len(at_60))
    assert len(at_60) * 0.97 < len(fitted) <= len(at_60) and (
        fitted == at_60 or extension != "jpeg"
    )
    assert len(gf.ok(*command, "--max-bytes", len(at_60) - 1)) < len(at_60)
    assert gf.ok(*command, "--max-bytes=1M", "--quality=60") == at_60
    assert gf.ok(*command, "--max-bytes=1M") == gf.ok(*command, "--quality=100")
    assert "even at quality 1" in gf.fails(*command, "--max-bytes=20")


def test_metadata_counts_and_kilobytes_are_thousands(gf, rng):
    (gf.dir / "in.jpg").write_bytes(camera_file(rng))
    command = "resize", "--size=99", "in.jpg", "-", "--format=jpeg", "--progressive", "--max-bytes"
    assert 2700 < len(gf.ok(*command, "3k")) <= 3000
    assert gf.ok(*command, "3 kB") == gf.ok(*command, "3000")
    assert gf.ok(*command, "3KiB") == gf.ok(*command, "3072")
    for nonsense in "0", "-5k", "3x", "k", "1,5M":
        assert "--max-bytes must be a size" in gf.fails(*command, nonsense)
    assert "contradict" in gf.fails(*command, "3k", "--lossless")


def test_a_format_without_a_quality_fits_or_fails(gf, rng):
    source = gf.save("in.npy", noise(rng, (30, 30, 3)))
    assert "--max-bytes" in gf.fails("convert", source, "out.png", "--max-bytes=2k")
    assert not (gf.dir / "out.png").exists()
    gf.ok("convert", source, "out.png", "--max-bytes=4k")


def test_in_place_only_a_file_that_is_too_large_changes(gf, rng):
    (path := gf.dir / "a.jpg").write_bytes(file := jpeg(photograph(rng), quality=80))
    gf.ok("convert", path, path, "--max-bytes", len(file))
    assert path.read_bytes() == file
    gf.ok("invert", path, path, "--max-bytes=1M")
    assert Image.open(path).quantization == Image.open(io.BytesIO(file)).quantization
    gf.ok("convert", path, path, "--max-bytes=9k")
    assert 8000 < path.stat().st_size <= 9000


def test_a_tee_and_a_batch(gf, rng):
    source = gf.save("in.npy", photograph(rng))
    gf.ok("run", "tee a.jpg --progressive --max-bytes 9k | invert", source, "b.jpg")
    a, b = ((gf.dir / name).read_bytes() for name in ("a.jpg", "b.jpg"))
    assert is_progressive(a) and len(a) <= 9000 < len(b) and not is_progressive(b)
    plant(gf.dir / "src", ["a.jpg"])
    for options in [], ["--progressive"], ["--optimize"], ["--max-bytes=9k"]:
        assert batch(gf, *options) == {"done": {"a.jpg"}}
