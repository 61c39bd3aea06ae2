"""Bytes that a JPEG does not need are passed over, and those that damage left over are not."""

import io
import re
import shutil
import struct
import subprocess

import numpy as np
import pytest
from numpy.testing import assert_array_equal
from PIL import Image
from support import noise

EOI = b"\xff\xd9"
JUNK = bytes(range(12, 240, 19))
TRAILER = b"\0\0\xe1\x08\x17\0\0\0Motion_Panorama" + bytes(range(256)) + b"\xff\xda\xff\xc0SEFT"
KINDS = {
    "baseline": [],
    "restarts": ["-restart", "1"],
    "progressive": ["-progressive"],
    "progressive-restarts": ["-progressive", "-restart", "1"],
    "multi-scan": ["-scans", "scans.txt", "-restart", "1"],
}


def encoded(gf, options):
    """The picture is always the same, since about one padding in fifty reads as data."""
    if not shutil.which("cjpeg"):
        pytest.skip("cjpeg is missing")
    (gf.dir / "scans.txt").write_text("0; 1; 2;")
    coarse = Image.fromarray(noise(np.random.default_rng(1), (30, 40, 3)))
    coarse.resize((120, 90)).save(gf.dir / "in.ppm")
    command = ["cjpeg", *options, "in.ppm"]
    return subprocess.run(command, cwd=gf.dir, capture_output=True, check=True).stdout


def before_markers(file, padding):
    start = file.index(b"\xff\xda") + 2
    scan = rb"(?s)(?:^|\xff\xda).*?(?=\xff[\xc4\xd9\xda])"
    data = re.sub(scan, lambda found: found[0] + padding, file[start:])
    return file[:start] + re.sub(rb"(?=\xff[\xd0-\xd7])", padding, data)


def with_dnl(file, height=0):
    frame = re.search(rb"\xff[\xc0\xc2]", file).start()
    end = re.compile(rb"\xff[\xc4\xd9\xda]").search(file, file.index(b"\xff\xda") + 2).start()
    dnl = b"\xff\xdc\0\4" + file[frame + 5 : frame + 7]
    return file[: frame + 5] + struct.pack(">H", height) + file[frame + 7 : end] + dnl + file[end:]


def assert_reads_as(gf, file, clean):
    expected = np.array(Image.open(io.BytesIO(clean)))
    assert_array_equal(gf.decode(file, "--threads", 1), expected)
    gf.ok("convert", "-", "out.npy", "--threads", 4, input=file)
    assert_array_equal(gf.load("out.npy"), expected)


@pytest.mark.parametrize("kind", KINDS)
def test_padding_and_trailers_are_passed_over(gf, kind):
    clean = encoded(gf, KINDS[kind])
    for padding in bytes(3), bytes(9000), JUNK, b"\xff" * 20:
        assert_reads_as(gf, before_markers(clean, padding), clean)
    for end in TRAILER, TRAILER + EOI, EOI + TRAILER, bytes(100), b"ab" * 600_000:
        assert_reads_as(gf, clean[:-2] + end, clean)


@pytest.mark.parametrize("kind", KINDS)
def test_a_dnl_marker_gives_the_height(gf, kind):
    clean = encoded(gf, KINDS[kind])
    for height in 0, 0xFFFF:
        assert_reads_as(gf, with_dnl(clean, height), clean)
    assert "nor a DNL" in gf.refuses(with_dnl(clean).replace(b"\xff\xdc", b"\xff\xfe"))


def test_a_webcams_frame_needs_no_tables(gf):
    clean = encoded(gf, KINDS["restarts"])
    frame = clean[: clean.index(b"\xff\xc4")] + clean[clean.index(b"\xff\xdd") :]
    for padding in b"", bytes(16), JUNK:
        assert_reads_as(gf, before_markers(frame, padding), clean)


def test_arithmetic_coding_may_be_padded_with_zeros(gf):
    clean = encoded(gf, ["-arithmetic"])
    assert_array_equal(gf.decode(clean[:-2] + bytes(50) + EOI), gf.decode(clean))
    assert "damaged JPEG" in gf.refuses(clean[:-2] + JUNK * 4 + EOI)


@pytest.mark.parametrize("kind", KINDS)
def test_data_that_was_overwritten_or_repeated_is_refused(gf, kind):
    clean = encoded(gf, KINDS[kind])
    for filler in b"\0", b" ":
        gf.refuses(clean[:-30] + filler * 5000)
    assert "damaged JPEG" in gf.refuses(clean[:-30] + b" " * 5000 + EOI)
    start = clean.rindex(b"\xff\xd0") + 2 if "-restart" in KINDS[kind] else len(clean) - 700
    assert "damaged JPEG" in gf.refuses(clean[: start + 60] + clean[start:])
