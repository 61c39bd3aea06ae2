"""File formats from end to end, against Pillow, OpenCV and NumPy."""

import io
import os
import subprocess

import cv2
import numpy as np
import pytest
from PIL import Image, ImageOps
from support import DTYPES, PROGRAM, noise


@pytest.mark.parametrize("dtype", DTYPES)
@pytest.mark.parametrize("channels", [(), (2,), (3,), (4,)])
def test_numpy_files_are_numpys_bytes(gf, rng, dtype, channels):
    image = noise(rng, (5, 7, *channels), dtype)
    gf.ok("convert", gf.save("in.npy", image), "out.npy")
    assert (gf.dir / "out.npy").read_bytes() == (gf.dir / "in.npy").read_bytes()

    foreign = np.asfortranarray(image.astype(image.dtype.newbyteorder(">")))
    np.testing.assert_array_equal(gf.apply("convert", foreign), image)


@pytest.mark.parametrize(
    ("name", "mode"),
    [("a.png", mode) for mode in ["L", "LA", "RGB", "RGBA"]]
    + [("a.tif", mode) for mode in ["L", "LA", "RGB", "RGBA"]]
    + [("a.pgm", "L"), ("a.ppm", "RGB"), ("a.bmp", "RGB"), ("a.webp", "RGBA"), ("a.jp2", "RGB")],
)
def test_pillow_agrees_in_both_directions(gf, rng, request, name, mode):
    if name == "a.jp2":
        request.getfixturevalue("opencv")
    image = np.maximum(noise(rng, (33, 41, len(mode))).squeeze(), 1)  # WebP drops hidden colour
    Image.fromarray(image, mode).save(gf.dir / name, lossless=True)
    np.testing.assert_array_equal(gf.decode((gf.dir / name).read_bytes()), image)

    gf.ok("convert", gf.save("in.npy", image), name, "--lossless")
    np.testing.assert_array_equal(np.array(Image.open(gf.dir / name)), image)


@pytest.mark.parametrize(("name", "dtype"), [("a.png", np.uint16), ("a.pfm", np.float32)])
def test_deep_samples_agree_with_opencv(gf, rng, name, dtype):
    image = noise(rng, (9, 11, 3), dtype)
    gf.ok("convert", gf.save("in.npy", image), name)
    read = cv2.imread(str(gf.dir / name), cv2.IMREAD_UNCHANGED)
    np.testing.assert_array_equal(read[..., ::-1], image)


@pytest.mark.parametrize("name", ["a.jpg", "a.png", "a.tif", "a.webp"])
@pytest.mark.parametrize("orientation", [3, 6])
def test_orientation_is_applied_once(gf, rng, opencv, name, orientation):
    picture = Image.fromarray(noise(rng, (10, 17, 3)))
    exif = Image.Exif()
    exif[274] = orientation
    picture.save(gf.dir / name, exif=exif, lossless=True)
    stored = Image.open(gf.dir / name).copy() if name == "a.jpg" else picture
    stored.info["exif"] = exif.tobytes()
    upright = np.array(ImageOps.exif_transpose(Image.Image.copy(stored)))
    for codec in ["auto", "opencv"]:
        np.testing.assert_array_equal(
            gf.decode((gf.dir / name).read_bytes(), "--codec", codec), upright
        )


@pytest.mark.parametrize("name", ["cmyk-adobe.jpg", "flower-small-ycck.jpg"])
def test_cmyk_looks_as_it_does_in_pillow(gf, corpus, name):
    expected = np.array(Image.open(corpus / "jpeg" / name).convert("RGB")).astype(int)
    assert np.abs(gf.decode((corpus / "jpeg" / name).read_bytes()) - expected).max() <= 1


@pytest.mark.parametrize("operation", ["convert", "sobel"])
@pytest.mark.parametrize(
    "name",
    [
        "photos/kodim20.png",
        "photos/clic-toy.png",
        "screens/dark-base.png",
        "jpeg/flower-gray.jpg",
        "pairs/pixelmatch1-a.png",
    ],
)
def test_default_png_is_no_larger_than_opencvs(gf, corpus, name, operation):
    ours = gf.ok(operation, corpus / name, "-")
    pixels = cv2.imdecode(np.frombuffer(ours, np.uint8), cv2.IMREAD_UNCHANGED)
    assert len(ours) <= len(cv2.imencode(".png", pixels)[1])


@pytest.mark.parametrize("output", ["png", "jpg"])
@pytest.mark.parametrize("name", ["flower-420.jpg", "bicycles-restart-markers.jpg"])
def test_bytes_do_not_depend_on_threads(gf, corpus, name, output):
    source = (corpus / "jpeg" / name).read_bytes()
    command = ["sobel", "-", "-", "--format", output, "--device", "cpu", "--threads"]
    assert len({gf.ok(*command, threads, input=source) for threads in [1, 2, 7]}) == 1


@pytest.mark.parametrize("subsampling", ["4:2:0", "4:2:2", "4:4:4"])
def test_jpeg_has_the_pixels_of_pillows_encode(gf, corpus, subsampling):
    source = corpus / "photos/kodim20.png"
    ours = gf.ok("convert", source, "-", "--format", "jpg", "--subsampling", subsampling)
    theirs = io.BytesIO()
    Image.open(source).save(theirs, "JPEG", quality=90, subsampling=subsampling)
    assert Image.open(io.BytesIO(ours)).tobytes() == Image.open(theirs).tobytes()


def test_without_the_module_only_its_formats_fail(gf, rng):
    alone = gf.dir / "bin/gpufilter"
    alone.parent.mkdir()
    alone.write_bytes(PROGRAM.read_bytes())
    alone.chmod(0o755)
    source = gf.dir / gf.save("in.npy", noise(rng, (4, 4)))
    assert subprocess.run([alone, "convert", source, gf.dir / "a.png"]).returncode == 0
    done = subprocess.run([alone, "convert", source, gf.dir / "a.exr"], capture_output=True)
    assert done.returncode == 2 and b"needs the OpenEXR module" in done.stderr
    assert not (gf.dir / "a.exr").exists()


def test_an_image_is_not_written_to_a_terminal(gf, rng):
    ours, theirs = os.openpty()
    message = gf.fails("convert", gf.save("in.npy", noise(rng, (4, 4))), "-", stdout=theirs)
    assert "terminal" in message
    os.close(ours)
    os.close(theirs)
