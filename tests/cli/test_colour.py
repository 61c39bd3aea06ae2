"""Colour profiles, against the formulas of their colour spaces and against Pillow."""

import io
import json

import cv2
import numpy as np
import pytest
from PIL import Image, ImageCms
from pngs import chunk, chunks_of, iccp, png
from profiles import GREY, GREY_SRGB, LINEAR, P3, SRGB, WIDE, press
from support import full, noise


def tagged(gf, name, image, space):
    (gf.dir / name).write_bytes(png(image, iccp(space.icc()) if space else b""))
    return name


def profile_of(gf, name):
    return Image.open(gf.dir / name).info.get("icc_profile")


def stored(gf, name):
    image = cv2.imread(str(gf.dir / name), cv2.IMREAD_UNCHANGED)
    return image if image.ndim == 2 else image[..., [2, 1, 0, 3][: image.shape[2]]]


def seen(gf, name):
    """As sRGB, according to Pillow."""
    image, profile = Image.open(gf.dir / name), profile_of(gf, name)
    if profile:
        srgb, exact = ImageCms.createProfile("sRGB"), ImageCms.FLAGS["NOTPRECALC"]
        image = ImageCms.profileToProfile(
            image, io.BytesIO(profile), srgb, outputMode="RGB", flags=exact
        )
    return np.array(image.convert("RGB")).astype(int)


def assert_near(actual, real, levels):
    assert np.abs(actual - real * full(actual.dtype)).max() <= levels


@pytest.mark.parametrize("output", ["out.png", "out.jpg"])
def test_a_wide_gamut_keeps_its_profile_and_its_colours(gf, output):
    reds = np.zeros((64, 64, 3), np.uint8)
    reds[:32, :, 0], reds[32:, :, 0] = 255, 241  # sRGB has one red for both
    gf.ok("resize", "--size", "50%", tagged(gf, "in.png", reds, P3), output)
    assert profile_of(gf, output) == P3.icc()
    assert np.abs(stored(gf, output)[[2, -2], 9] - [[255, 0, 0], [241, 0, 0]]).max() <= 2


def test_a_long_profile_spans_jpeg_segments(gf, rng):
    profile = P3.icc(rng.bytes(200_000))
    Image.new("RGB", (8, 8)).save(gf.dir / "in.jpg", icc_profile=profile)
    gf.ok("invert", "in.jpg", "between.png")
    gf.ok("invert", "between.png", "out.jpg")
    assert profile_of(gf, "between.png") == profile_of(gf, "out.jpg") == profile


@pytest.mark.parametrize("flag", ["--srgb", "--strip"])
@pytest.mark.parametrize("dtype", [np.uint8, np.uint16])
@pytest.mark.parametrize(("space", "channels"), [(P3, 3), (WIDE, 4), (GREY, 1), (GREY, 2)])
def test_conversion_follows_the_formula(gf, rng, flag, dtype, space, channels):
    image, colours = noise(rng, (9, 40, channels), dtype), 3 if space.primaries else 1
    gf.ok("convert", tagged(gf, "in.png", image, space), "out.png", flag)
    assert not profile_of(gf, "out.png")
    gf.ok("convert", "out.png", "out.npy")
    actual = np.atleast_3d(gf.load("out.npy"))
    # Profiles hold 16-bit fractions, whose error sRGB's curve multiplies by 13 near black.
    real = space.convert(image[..., :colours] / full(dtype), SRGB)
    assert_near(actual[..., :colours], real, 1 if dtype == np.uint8 else 40)
    np.testing.assert_array_equal(actual[..., colours:], image[..., colours:])


@pytest.mark.parametrize("depth", ["8", "16", "32"])
def test_storage_order_and_depth_do_not_change_a_conversion(gf, rng, depth):
    image = noise(rng, (9, 40, 4))
    name = tagged(gf, "in.png", image, WIDE)
    gf.ok("convert", name, "out.npy", "--layout", "bgra", "--depth", depth)
    actual = gf.load("out.npy") / full(gf.load("out.npy").dtype)
    expected = np.dstack([WIDE.convert(image[..., :3] / 255, SRGB), image[..., 3] / 255])
    assert np.abs(np.clip(actual, 0, 1) - expected).max() <= 1 / 255
    assert (actual.max() > 1) == (depth == "32")


@pytest.mark.parametrize("flag", ["--srgb", "--strip"])
@pytest.mark.parametrize("dtype", [np.uint8, np.uint16])
def test_opencv_gives_the_same_colours_and_writes_no_profile(gf, rng, opencv, flag, dtype):
    name = tagged(gf, "in.png", noise(rng, (9, 40, 4), dtype), WIDE)
    gf.ok("convert", name, "direct.png", flag)
    gf.ok("convert", name, "out.png", "--codec", "opencv", *[flag] * (flag == "--srgb"))
    assert not profile_of(gf, "out.png")
    np.testing.assert_array_equal(stored(gf, "out.png"), stored(gf, "direct.png"))


@pytest.mark.parametrize("output", ["out.ppm", "out.pam", "out.npy", "out.pfm"])
def test_a_format_without_profiles_gets_srgb(gf, rng, output):
    image = noise(rng, (9, 40, 3))
    gf.ok("convert", tagged(gf, "in.png", image, WIDE), output)
    gf.ok("convert", output, "back.npy", "--depth", "8")
    assert_near(gf.load("back.npy"), WIDE.convert(image / 255, SRGB), 1)


def test_bits_are_given_up_only_after_the_conversion(gf):
    shadows = np.arange(0, 512, 2, dtype=np.uint16).reshape(1, -1, 1).repeat(3, 2)
    name = tagged(gf, "in.png", shadows.repeat(8, 0), LINEAR)
    gf.ok("convert", name, "out.jpg", "--strip", "--quality", "100")
    assert_near(stored(gf, "out.jpg"), LINEAR.convert(shadows / 65535, SRGB), 1.5)


def test_a_profile_that_means_srgb_changes_nothing(gf, rng):
    image = noise(rng, (30, 40, 3), np.uint16)
    gf.ok("convert", tagged(gf, "in.png", image, SRGB), "out.npy")
    np.testing.assert_array_equal(gf.load("out.npy"), image)


@pytest.mark.parametrize(
    ("space", "layout", "kind"),
    [(WIDE, "gray", b"GRAY"), (P3, "gray", None), (GREY, "rgb", b"RGB ")],
)
def test_a_profile_follows_the_image_between_colour_and_grey(gf, space, layout, kind):
    ramp = np.arange(256, dtype=np.uint8).reshape(1, -1, 1)
    name = tagged(gf, "in.png", ramp.repeat(3 if space.primaries else 1, 2), space)
    first = gf.ok("convert", "--layout", layout, name, "-")
    (gf.dir / "out.png").write_bytes(first)
    profile = profile_of(gf, "out.png")
    assert (profile and profile[16:20]) == kind
    assert (np.atleast_3d(stored(gf, "out.png")) == ramp).all()
    assert np.abs(seen(gf, "out.png") - 255 * space.convert(ramp / 255, GREY_SRGB)).max() <= 1


@pytest.mark.parametrize(
    ("first", "second", "channels"),
    [(P3, None, 3), (None, WIDE, 3), (WIDE, P3, 3), (WIDE, None, 1), (P3, GREY, 1)],
)
def test_a_second_input_takes_the_firsts_profile(gf, rng, first, second, channels):
    top = noise(rng, (20, 30, channels))
    base = tagged(gf, "base.png", np.zeros((20, 30, 3), np.uint16), first)
    gf.ok("blend", base, tagged(gf, "top.png", top, second), "out.png")
    assert profile_of(gf, "out.png") == (first and first.icc())
    source = second or (SRGB if channels == 3 else GREY_SRGB)
    assert_near(stored(gf, "out.png"), source.convert(top / 255, first or SRGB), 128)


def test_a_batch_converts_its_second_input_for_each_profile(gf, rng):
    (gf.dir / "src").mkdir()
    names = [f"{i}.png" for i in range(6)]
    for name, space in zip(names, [P3, None, WIDE] * 2, strict=True):
        tagged(gf, f"src/{name}", noise(rng, (20, 30, 3)), space)
    top = noise(rng, (9, 9, 4))
    chain = "blend --with " + tagged(gf, "top.png", top, WIDE)
    gf.ok("batch", chain, "src", "dst", "--threads", "4")
    for name in names:
        assert (gf.dir / "dst" / name).read_bytes() == gf.ok("run", chain, f"src/{name}", "-")

    def statuses(*options):
        lines = gf.ok("batch", chain, "src", "dst", "--json", *options).splitlines()
        return {json.loads(line)["status"] for line in lines}

    assert statuses("--frame", "0") == {"skipped"}
    tagged(gf, "top.png", top, P3)
    assert statuses() == statuses("--strip") == statuses("--strip", "--srgb") == {"done"}


@pytest.mark.parametrize("last", [["--strip"], ["--format", "ppm"], []])
@pytest.mark.parametrize(
    "stages",
    [
        ["sobel", "box"],
        ["invert", "gray", "blend --with top.png", "box"],
        ["blend --with top.png", "gray", "convert --layout rgb --depth 16"],
    ],
)
def test_a_chain_gives_its_pipelines_file(gf, rng, stages, last):
    tagged(gf, "top.png", noise(rng, (9, 9, 4)), P3)
    piped = (gf.dir / tagged(gf, "in.png", noise(rng, (20, 30, 3)), WIDE)).read_bytes()
    for stage in stages[:-1]:
        piped = gf.ok("run", stage, "-", "-", input=piped)
    piped = gf.ok("run", stages[-1], "-", "-", *last, input=piped)
    assert gf.ok("run", " | ".join(stages), "in.png", "-", *last) == piped


@pytest.mark.parametrize("flag", ["--srgb", "--strip"])
def test_conversion_is_the_same_on_any_threads_and_device(gf, rng, has_gpu, flag):
    picture = Image.fromarray(noise(rng, (500, 400, 3)))
    picture.save(gf.dir / "in.jpg", icc_profile=WIDE.icc())
    runs = [("ref", 1), ("cpu", 2), ("cpu", 7)] + [("cuda", 4)] * has_gpu
    command = "box", "in.jpg", "-", flag, "--compression", 0  # a GPU would deflate in its own way
    files = {gf.ok(*command, "--device", d, "--threads", n) for d, n in runs}
    assert len(files) == 1


@pytest.mark.parametrize("progressive", [False, True])
@pytest.mark.parametrize("profile", [None, press(), press()[:200], P3.icc()], ids="-CXR")
def test_cmyk_becomes_srgb(gf, rng, profile, progressive):
    inks = Image.fromarray(noise(rng, (70, 50, 4)), "CMYK")
    inks.save(gf.dir / "in.jpg", icc_profile=profile, progressive=progressive)
    files = {gf.ok("convert", "in.jpg", "-", "--threads", threads) for threads in [1, 5]}
    assert len(files) == 1
    actual = Image.open(io.BytesIO(files.pop()))
    assert "icc_profile" not in actual.info
    plain = np.array(Image.open(gf.dir / "in.jpg").convert("RGB")).astype(int)
    if profile == press():
        assert np.abs(np.array(actual) - seen(gf, "in.jpg")).mean() < 0.5
        assert np.abs(np.array(actual) - plain).mean() > 10
    else:
        assert np.abs(np.array(actual) - plain).max() <= 1


SLOPPY = {
    "cut off": iccp(P3.icc()[:300]),
    "no profile at all": iccp(b"?" * 500),
    "without its tags": iccp(P3.icc()[:128] + bytes(len(P3.icc()) - 128)),
    "for grey": iccp(GREY.icc()),
    "not deflated": chunk(b"iCCP", b"name\0\0" + P3.icc()),
    "empty": chunk(b"iCCP"),
    "with a bad checksum": iccp(P3.icc())[:-1] + b"?",
}


@pytest.mark.parametrize("fault", SLOPPY)
def test_a_sloppy_profile_counts_as_srgb(gf, rng, fault):
    image = noise(rng, (5, 7, 3))
    (gf.dir / "in.png").write_bytes(png(image, SLOPPY[fault]))
    gf.ok("convert", "in.png", "out.npy")
    np.testing.assert_array_equal(gf.load("out.npy"), image)
    assert b"iCCP" not in dict(chunks_of(gf.ok("gray", "in.png", "-")))


def test_colour_chunks_are_carried_until_a_conversion(gf, rng):
    image = noise(rng, (5, 7, 3))
    colour = [(b"gAMA", (100000).to_bytes(4)), (b"cHRM", bytes(range(32))), (b"cICP", b"\1\10\0\1")]
    (gf.dir / "in.png").write_bytes(png(image, b"".join(chunk(*c) for c in colour)))
    gf.ok("convert", "in.png", "out.png")
    assert chunks_of((gf.dir / "out.png").read_bytes())[1:4] == colour
    np.testing.assert_array_equal(np.array(Image.open(gf.dir / "out.png")), image)

    (gf.dir / "in.png").write_bytes(png(image, chunk(*colour[0]) + iccp(LINEAR.icc())))
    assert b"gAMA" not in dict(chunks_of(gf.ok("convert", "in.png", "-", "--srgb")))


@pytest.mark.parametrize(
    "name", ["icc-display-p3-iphone.jpg", "icc-adobe-rgb.jpg", "bench-orientation-5-icc-brg.jpg"]
)
def test_photographs_keep_their_look(gf, corpus, name):
    source = corpus / "jpeg" / name
    for flags in [[], ["--srgb"], ["--strip"]]:
        gf.ok("convert", source, "out.png", "--no-orient", *flags)
        assert np.abs(seen(gf, "out.png") - seen(gf, source)).max() <= 1


def test_little_cms_is_loaded_only_to_understand_a_profile(gf, rng):
    def loads(*args):
        done = gf.run(*args, env={"LD_DEBUG": "files"})
        assert done.returncode == 0
        return b"liblcms2" in done.stderr

    image = noise(rng, (8, 8, 3))
    plain, p3 = tagged(gf, "plain.png", image, None), tagged(gf, "p3.png", image, P3)
    assert not loads("info", plain)
    assert not loads("gray", plain, "out.jpg", "--srgb")
    assert not loads("invert", p3, "out.jpg")
    assert not loads("diff", p3, p3)
    assert loads("convert", p3, "out.jpg", "--srgb")
