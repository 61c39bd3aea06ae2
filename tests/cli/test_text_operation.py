"""The text operation, against Pillow's FreeType and NumPy's compositing."""

import os
import shutil
import subprocess

import numpy as np
import pytest
from batches import batch, pixels, plant
from PIL import Image, ImageDraw, ImageFont
from support import DTYPES, PROGRAM, assert_within_1, full, noise


def write(gf, string, *args, image=None, name="in.npy"):
    image = np.full((120, 400), 255, np.uint8) if image is None else image
    gf.ok("text", b"--string=" + os.fsencode(string), gf.save(name, image), "out.npy", *args)
    return gf.load("out.npy")


def ink_box(page):
    ys, xs = np.nonzero(page < 128)
    return np.array([xs.min(), ys.min(), xs.max() + 1, ys.max() + 1])


def test_it_looks_as_pillow_draws_it(gf):
    if not shutil.which("fc-match"):
        pytest.skip("fc-match is missing")
    font = ImageFont.truetype(subprocess.check_output(["fc-match", "-f%{file}", "sans"]), 80)
    expected = Image.new("L", (400, 120), 255)
    ImageDraw.Draw(expected).text((10, 5), "Größe", font=font, fill=0)
    ours, theirs = write(gf, "Größe", "--size", 80, "--at", "10,5"), np.asarray(expected)
    assert np.abs(ink_box(ours) - ink_box(theirs)).max() <= 2
    assert np.corrcoef(ours.ravel(), theirs.ravel())[0, 1] > 0.9


@pytest.mark.parametrize("dtype", DTYPES)
@pytest.mark.parametrize("channels", [1, 3, 4])
def test_it_is_laid_over_the_image_in_its_colour(gf, rng, dtype, channels):
    cover = (1 - write(gf, "Ag", "--size", 90)[..., None] / 255) * 0.8
    image = noise(rng, (120, 400, channels), dtype)
    image[..., 3:] = np.maximum(image[..., 3:], full(dtype) / 2)
    result = write(gf, "Ag", "--size", 90, "--color", "#ff6600cc", image=image)
    below = image[..., 3:] / full(dtype) if channels == 4 else 1
    alpha = cover + below * (1 - cover)
    colour = np.array([1, 0.4, 0]) * full(dtype)
    expected = (cover * colour + (1 - cover) * below * image[..., :3]) / alpha
    assert_within_1(result, np.dstack([expected, alpha * full(dtype)][: 1 + (channels == 4)]))


def test_gravity_and_offsets_place_it(gf):
    corner = ink_box(write(gf, "H"))
    far = ink_box(write(gf, "H", "--gravity", "southeast"))
    assert (corner[2:] < 30).all() and (far[:2] > [370, 90]).all()
    assert np.array_equal(ink_box(write(gf, "H", "--at", "7,9")), corner + [7, 9] * 2)
    moved = write(gf, "H", "--gravity", "southeast", "--at", "7,9")
    assert np.array_equal(ink_box(moved), far - [7, 9] * 2)
    assert np.abs(ink_box(write(gf, "H", "--gravity", "center")) - (corner + far) / 2).max() <= 1
    assert np.array_equal(write(gf, "H", "--size", "20%"), write(gf, "H"))


def test_it_is_clipped_to_the_image(gf):
    whole = write(gf, "two\nlines", "--size", 50)
    assert ink_box(whole)[3] > 80
    part = write(gf, "two\nlines", "--size", 50, "--at=-20,-30", image=np.uint8([[255] * 31] * 47))
    assert np.array_equal(part, whole[30:77, 20:51])
    assert write(gf, "far", "--at", "99999999,0").min() == write(gf, " ").min() == 255


def test_text_is_shaped(gf):
    assert np.array_equal(write(gf, "e\u0301"), write(gf, "\u00e9"))
    assert np.array_equal(write(gf, "\u0644\u0627"), write(gf, "\ufefb"))  # lam and alef join
    assert np.array_equal(write(gf, b"a\xff"), write(gf, "a\ufffd"))


def test_text_is_never_markup_or_a_file(gf):
    def width(string):
        return ink_box(write(gf, string))[2]

    assert width("<b>x</b>") > 6 * width("x") and width("&amp;") > 3 * width("&")
    assert width("%s%n{other}\\n<") > 10 * width("x")
    plant(gf.dir / "src", ["a.png"], (30, 90))
    assert batch(gf, chain="text --string @handle") == {"done": {"a.png"}}
    assert batch(gf, chain="text --string @other") == {"done": {"a.png"}}


def test_the_input_s_name_is_filled_in(gf):
    assert np.array_equal(write(gf, "{name}!", name="a.b.npy"), write(gf, "a.b!"))
    assert np.array_equal(write(gf, "{name}", name="{ext}.npy"), write(gf, "{{ext}}"))
    plant(gf.dir / "src", ["d/one.png", "two.png"], (30, 90))
    batch(gf, chain="text --string {name}.{ext}")
    for path in "d/one.png", "two.png":
        gf.ok("text", "--string", path.removeprefix("d/"), f"src/{path}", "plain.png")
        assert np.array_equal(pixels(gf.dir / "dst" / path), pixels(gf.dir / "plain.png"))


@pytest.mark.parametrize(
    "args, words",
    [
        (["--size", "0"], "--size must be"),
        (["--size", "5000"], "4096"),
        (["--size", "12pt"], "--size must be"),
        (["--font", "fonts/a.ttf"], "not a file"),
        (["--string", "x" * 20000], "16384 bytes"),
        (["--string", "x" * 2000, "--size", "4000"], "too many"),
    ],
)
def test_bad_options_are_refused(gf, args, words):
    name = gf.save("in.npy", np.zeros((9, 9), np.uint8))
    assert words in gf.fails("text", "--string", "x", name, "out.npy", *args)


def test_pango_is_loaded_on_demand_and_needs_a_font(gf):
    assert b"pango" not in subprocess.check_output(["ldd", PROGRAM])
    (gf.dir / "none.conf").write_text(f"<fontconfig><cachedir>{gf.dir}</cachedir></fontconfig>")
    name, environment = (
        gf.save("in.npy", np.uint8([[0]])),
        {"FONTCONFIG_FILE": gf.dir / "none.conf"},
    )
    assert "needs a font" in gf.fails("text", "--string", "x", name, "o.npy", env=environment)
