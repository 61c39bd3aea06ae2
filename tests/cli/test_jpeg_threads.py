"""Many threads index a JPEG that has no restart markers. One thread gives the results to match."""

import io

import numpy as np
import pytest
from PIL import Image
from support import noise


def photograph(rng, mode="RGB", **options):
    """Busy and flat parts, so that units are of any length."""
    image = noise(rng, (501, 803, 3)) // rng.choice([1, 4, 255], (501, 1, 1)).astype(np.uint8)
    image[200:300] = 77
    Image.fromarray(image).convert(mode).save(file := io.BytesIO(), "JPEG", quality=97, **options)
    assert file.tell() > 100_000
    return file.getvalue()


@pytest.mark.parametrize(
    ("mode", "subsampling"), [("RGB", 0), ("RGB", 1), ("RGB", 2), ("L", 0), ("CMYK", 0)]
)
def test_pixels_are_those_of_one_thread(gf, rng, mode, subsampling):
    file = photograph(rng, mode, subsampling=subsampling)
    (gf.dir / "in.jpg").write_bytes(file + file)
    for chain in "convert", "thumbnail --size 90":
        one, many = (
            gf.ok("run", chain, "in.jpg", "-", "--format=npy", "--threads", n) for n in (1, 7)
        )
        assert one == many


@pytest.mark.parametrize("format", ["jpeg", "png", "tiff"])
def test_a_thumbnail_on_many_threads_has_the_same_bytes(gf, rng, format):
    (gf.dir / "in.jpg").write_bytes(photograph(rng))
    words = "thumbnail", "--size=420", "in.jpg", "-", "--format", format, "--threads"
    assert gf.ok(*words, 1) == gf.ok(*words, 16)


def test_verdicts_are_those_of_one_thread(gf, rng):
    file, statuses = photograph(rng), set()
    for trial in range(40):
        at = int(rng.integers(1000, len(file))) if trial > 3 else len(file) - 2 - trial
        fault = [rng.bytes(1), rng.bytes(30), b"\xff\xd9", b""][trial % 4]
        rest = file[at + len(fault) :] if fault else b""
        (gf.dir / "in.jpg").write_bytes(file[:at] + fault + rest)
        one, many = (
            gf.run("convert", "in.jpg", "-", "--format=npy", "--threads", n) for n in (1, 5)
        )
        assert (one.returncode, one.stderr) == (many.returncode, many.stderr)
        assert one.returncode or one.stdout == many.stdout
        statuses.add(one.returncode)
    assert statuses == {0, 2}
