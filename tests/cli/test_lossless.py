"""--lossless is honoured or refused. JPEG transforms are held to jpegtran."""

import io
import shutil
import subprocess

import numpy as np
import pytest
from PIL import Image
from profiles import P3, press
from support import noise
from tags import GPS, exif_block, jpeg, segment

TRANSFORMS = {
    "flip --axis horizontal": [["-flip", "horizontal"]],
    "flip --axis vertical": [["-flip", "vertical"]],
    "rotate --angle 90": [["-rotate", "90"]],
    "rotate --angle 180": [["-rotate", "180"]],
    "rotate --angle 270": [["-rotate", "270"]],
    "transpose": [["-transpose"]],
    "transpose | rotate --angle 180": [["-transverse"]],
    "crop --area 21x13+16+16": [["-crop", "21x13+16+16"]],
    "rotate --angle 90 | crop --area 16x32+16+32": [["-rotate", "90"], ["-crop", "16x32+16+32"]],
    "convert": [[]],
}


def jpegtran(file, *steps):
    if not shutil.which("jpegtran"):
        pytest.skip("jpegtran is missing")
    for step in steps:
        command = ["jpegtran", "-perfect", *step]
        file = subprocess.run(command, input=file, capture_output=True, check=True).stdout
    return file


def pixels(file):
    return np.asarray(Image.open(io.BytesIO(file)))


def transform(gf, chain, file, *options):
    return gf.ok("run", chain, "-", "-", "--format=jpg", "--lossless", *options, input=file)


@pytest.mark.parametrize(
    "options", [["-sample", "2x2"], ["-sample", "2x1", "-progressive"], ["-grayscale"], ["-rgb"]]
)
def test_coefficients_move_as_jpegtran_moves_them(gf, rng, cjpeg, options):
    file = cjpeg(noise(rng, (48, 80, 3)), *options)
    for chain, steps in TRANSFORMS.items():
        expected = pixels(jpegtran(file, *steps))
        np.testing.assert_array_equal(pixels(transform(gf, chain, file)), expected, chain)


def test_metadata_follows_and_a_trailer_does_not(gf, rng):
    exif = exif_block({274: 6, 0x13B: "Ann", GPS: {18: "SECRET"}})
    plain = jpeg(
        noise(rng, (32, 48, 3)), exif, extra=segment(0xFE, b"SECRET"), icc_profile=P3.icc()
    )
    for options, orientation, steps in [([], 1, ["-rotate", "90"]), (["--no-orient"], 6, [])]:
        file = transform(gf, "convert", plain + b"SECRET", *options)
        result = Image.open(io.BytesIO(file))
        assert dict(result.getexif()) == {274: orientation, 0x13B: "Ann"}
        assert b"SECRET" not in file and result.info["icc_profile"] == P3.icc()
        np.testing.assert_array_equal(pixels(file), pixels(jpegtran(plain, steps)))


def test_cmyk_is_turned_in_place_with_its_inks_and_profile(gf, rng):
    Image.fromarray(noise(rng, (16, 24, 4)), "CMYK").save(gf.dir / "a.jpg", icc_profile=press())
    expected = pixels(jpegtran((gf.dir / "a.jpg").read_bytes(), ["-rotate", "90"]))
    gf.ok("rotate", "--angle=90", "a.jpg", "a.jpg", "--lossless")
    result = Image.open(gf.dir / "a.jpg")
    assert (result.mode, result.info["icc_profile"]) == ("CMYK", press())
    np.testing.assert_array_equal(np.asarray(result), expected)


def test_a_partial_block_may_be_cut_away_but_not_moved(gf, rng):
    file = jpeg(noise(rng, (35, 37, 3)))
    arguments = ["-", "out.jpg", "--lossless"]
    assert "to 37x32" in gf.fails("rotate", "--angle=90", *arguments, input=file)
    assert "blocks of 16x16" in gf.fails("crop", "--area=8x8+8+0", *arguments, input=file)
    assert not (gf.dir / "out.jpg").exists()
    turned = transform(gf, "crop --area 37x32+0+0 | rotate --angle 90", file)
    expected = jpegtran(file, ["-crop", "37x32+0+0"], ["-rotate", "90"])
    np.testing.assert_array_equal(pixels(turned), pixels(expected))


def test_what_would_lose_is_refused(gf, rng):
    file = jpeg(noise(rng, (16, 16, 3)), icc_profile=P3.icc())
    for command in [["invert"], ["convert", "--quality=90"], ["convert", "--strip"]]:
        assert "--lossless" in gf.fails(*command, "-", "out.jpg", "--lossless", input=file)
    assert "cut off" in gf.fails("convert", "-", "out.jpg", "--lossless", input=file[:-99])
    for shape, dtype, format in [
        ((4, 4, 3), np.uint8, "jpg"),
        ((4, 4, 3), np.uint16, "webp"),
        ((4, 4, 3), np.float32, "png"),
        ((4, 4, 4), np.uint8, "bmp"),
        ((4, 4, 3), np.uint8, "pgm"),
        ((4, 4), np.uint8, "pbm"),
    ]:
        gf.save("in.npy", noise(rng, shape, dtype))
        assert "--lossless" in gf.fails("convert", "in.npy", f"out.{format}", "--lossless")
        gf.ok("convert", "in.npy", "out.tif", "--lossless")
    doubles = gf.save("in.npy", rng.random((4, 4)))
    assert "float64" in gf.fails("convert", doubles, "out.tif", "--lossless")


@pytest.mark.parametrize(
    "mode, output, loss",
    [("RGB", "o.bmp", "its colour space"), ("CMYK", "o.tif", "CMYK"), ("LAB", "o.png", "Lab")],
)
def test_colours_are_converted_only_on_request(gf, rng, mode, output, loss):
    image = Image.frombytes(mode, (8, 8), noise(rng, (8, 8, len(mode))).tobytes())
    image.save(gf.dir / "in.tif", icc_profile=P3.icc() if mode == "RGB" else None)
    assert loss in gf.fails("convert", "in.tif", output, "--lossless")
    assert loss in gf.fails("run", f"tee {output} --lossless", "in.tif", "o.npy")
    gf.ok("convert", "in.tif", output, "--lossless", "--srgb")
