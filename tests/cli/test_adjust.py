"""adjust, colormap, mask and blend --width, against CSS's formulas, OpenCV and Pillow."""

import cv2
import numpy as np
import pytest
from PIL import Image
from support import DTYPES, assert_exact, assert_within_1, full, noise, rounded

every_depth = pytest.mark.parametrize("dtype", DTYPES)

LUMA = np.array([[0.213, 0.715, 0.072]] * 3)
TURN = np.array([[-0.213, -0.715, 0.928], [0.143, 0.140, -0.283], [-0.787, 0.715, 0.072]])


def css(v, clamp, brightness=1, contrast=1, saturation=1, hue=0):
    angle = np.radians(hue)
    v = clamp(v * brightness)
    v = clamp((v - 0.5) * contrast + 0.5)
    v = clamp(v @ (LUMA + saturation * (np.eye(3) - LUMA)).T)
    return clamp(v @ (LUMA + np.cos(angle) * (np.eye(3) - LUMA) + np.sin(angle) * TURN).T)


@every_depth
@pytest.mark.parametrize(
    "options",
    [
        {},
        {"brightness": 1.7},
        {"brightness": 3, "contrast": 0.4},
        {"contrast": 0},
        {"saturation": 0},
        {"hue": -400},
        {"saturation": 0.4, "hue": 77},
        {"brightness": 0.8, "contrast": 2.5, "saturation": 4, "hue": 130},
    ],
    ids=str,
)
def test_adjust_is_css(gf, rng, dtype, options):
    image = noise(rng, (30, 300, 4), dtype)
    chain = "adjust" + "".join(f" --{name} {value}" for name, value in options.items())
    clamp = (lambda v: v) if dtype == np.float32 else (lambda v: np.clip(v, 0, 1))
    expected = css(image[..., :3].astype(float) / full(dtype), clamp, **options) * full(dtype)
    result = gf.apply(chain, image, device="cpu")
    assert_within_1(result[..., :3], expected)
    assert np.array_equal(result[..., 3], image[..., 3])

    gray = image[..., 0]
    as_colour = gf.apply(chain, np.dstack([gray] * 3))
    assert (as_colour == as_colour[..., :1]).all()
    assert_within_1(gf.apply(chain, gray), as_colour[..., 0].astype(float))


@pytest.mark.parametrize(
    "options, red_becomes",
    [
        ("--hue 90", [0, 91, 0]),
        ("--hue 180", [0, 109, 109]),
        ("--saturation 50%", [155, 27, 27]),
        ("--brightness 0.4", [102, 0, 0]),
        ("--contrast 0.5", [191, 64, 64]),
    ],
)
def test_adjust_worked_values(gf, options, red_becomes):
    red = np.array([[[255, 0, 0]]], np.uint8)
    assert gf.apply(f"adjust {options}", red)[0, 0].tolist() == red_becomes


@every_depth
@pytest.mark.parametrize("name", ["viridis", "magma", "turbo"])
def test_colormap_matches_opencv(gf, rng, dtype, name):
    levels = noise(rng, (9, 300, 2))
    image = rounded(levels / 255 * full(dtype), dtype)
    colours = cv2.applyColorMap(levels[..., 0], getattr(cv2, f"COLORMAP_{name.upper()}"))
    result = gf.apply(f"colormap --name {name} --range 0:100%", image, device="cpu")
    assert np.abs(result[..., :3].astype(int) - colours[..., ::-1]).max() <= 2
    assert_exact(result[..., 3], levels[..., 1])


@every_depth
def test_colormap_spans_the_grey(gf, rng, dtype):
    image = rounded(rng.uniform(0.3, 0.6, (20, 20, 3)) * full(dtype), dtype)
    gray = gf.apply("gray", image).astype(float)
    result = gf.apply("colormap --name gray", image)
    assert np.abs(result - 255 * (gray - gray.min()) / np.ptp(gray)).max() < 0.501
    assert_exact(
        gf.apply("colormap --range 0.5:0.4", image),
        gf.apply("gray | colormap --range 0.5:0.4", image),
    )


def test_colormap_of_elevations(gf):
    heights = np.array([[200, 500, np.nan, 800, np.inf]], np.float32)
    assert gf.apply("colormap --name gray", heights).tolist() == [[0, 128, 0, 255, 255]]
    ranged = gf.apply("colormap --name gray --range 0:1000", heights)
    assert ranged.tolist() == [[51, 128, 0, 204, 255]]
    message = gf.fails("colormap", "--range", "0:1", "in.npy", "out.png")
    assert "from 200 to 800" in message and "--range" in message


@every_depth
@pytest.mark.parametrize("channels", [1, 2, 3, 4])
def test_mask_multiplies_alpha(gf, rng, dtype, channels):
    image, mask = noise(rng, (7, 290, channels), dtype), noise(rng, (7, 290, 2), dtype)
    colours = 1 if channels < 3 else 3
    alpha = image[..., -1] / full(dtype) if channels > colours else 1.0
    result = gf.apply(f"mask --with {gf.save('m.npy', mask[..., 0])}", image, device="cpu")
    assert_exact(result[..., -1], rounded(alpha * mask[..., 0].astype(float), dtype))
    assert np.array_equal(result[..., :colours], image[..., :colours])
    result = gf.apply(f"mask --with {gf.save('m.npy', mask)}", image, device="cpu")
    assert_within_1(result[..., -1], alpha * mask[..., 0] * (mask[..., 1] / full(dtype)))


def test_a_colour_mask_is_pillows_putalpha(gf, rng):
    image, mask = noise(rng, (20, 20, 3)), noise(rng, (20, 20, 3))
    expected = Image.fromarray(image)
    expected.putalpha(Image.fromarray(mask).convert("L"))
    assert_exact(gf.apply(f"mask --with {gf.save('m.npy', mask)}", image), np.array(expected))
    assert "sizes must be equal" in gf.fails(
        "mask", "--with", gf.save("m.npy", mask[1:]), "in.npy", "out.npy"
    )


def test_a_mask_is_not_a_colour(gf, opencv):
    """Another second input would lose sRGB's curve to meet a linear image."""
    gf.ok("field", "0.5", "linear.hdr", "--size", "4x4")
    Image.new("L", (4, 4), 51).save(gf.dir / "m.png")
    gf.ok("mask", "--with", "m.png", "linear.hdr", "out.npy")
    assert np.allclose(gf.load("out.npy")[..., -1], 0.2)


@every_depth
@pytest.mark.parametrize("width, pixels", [("25%", 50), ("130%", 260), ("31", 31), ("0.01%", 1)])
def test_blend_width_is_a_resize_first(gf, rng, dtype, width, pixels):
    image = noise(rng, (90, 200, 3), dtype)
    gf.ok("resize", "--size", f"{pixels}x", gf.save("top.npy", noise(rng, (33, 70, 4))), "fit.npy")
    place = "--gravity southeast --at 3,4"
    assert_exact(
        gf.apply(f"blend --with top.npy --width {width} {place}", image, device="cpu"),
        gf.apply(f"blend --with fit.npy {place}", image),
    )


def test_blend_width_follows_each_image_of_a_batch(gf):
    (gf.dir / "src").mkdir()
    for width in (40, 80):
        gf.save(f"src/{width}.npy", np.zeros((50, width), np.uint8))
    gf.save("top.npy", np.full((5, 10), 255, np.uint8))
    assert gf.run("batch", "blend --with top.npy --width 50%", "src", "dst").returncode == 0
    assert [(gf.load(f"dst/{width}.npy") == 255).sum() for width in (40, 80)] == [200, 800]


@pytest.mark.parametrize(
    "chain, words",
    [
        ("adjust --brightness -1", "from 0 to 100"),
        ("adjust --hue nan", "--hue must be"),
        ("colormap --range 1:1", "two different numbers"),
        ("colormap --range 0:1e39", "below 3.4e38"),
        ("colormap --range 0,2:0,8", "--range must be"),
        ("colormap --range 51:255", "write --range 0.2:1"),
        ("blend --with in.npy --width 0.25", "such as 25%"),
        ("blend --with in.npy --width 0%", "above 0"),
        ("blend --with in.npy --width 1e300%", "times the image's area"),
        ("blend --with in.npy --width 99999", "times the image's area"),
    ],
)
def test_bad_options(gf, chain, words):
    gf.save("in.npy", np.zeros((4, 4), np.uint8))
    assert words in gf.fails("run", chain, "in.npy", "out.npy")
