"""The local threshold, clahe and bilateral, against OpenCV and NumPy."""

import cv2
import numpy as np
import pytest
from support import DTYPES, PAD_MODES, assert_exact, assert_within_1, full, noise, padded, rounded

every_depth = pytest.mark.parametrize("dtype", DTYPES)


def scene(rng, shape, dtype=np.uint8):
    """Uneven light, with some grain."""
    light = cv2.resize(rng.random((3, 4)), shape[1::-1], interpolation=cv2.INTER_CUBIC)
    light = light.reshape(shape[:2] + (1,) * (len(shape) - 2))
    return rounded(
        np.clip(0.2 + 0.5 * light + rng.normal(0, 0.04, shape), 0, 1) * full(dtype), dtype
    )


@every_depth
@pytest.mark.parametrize("radius, offset", [(15, 0.04), (1, 0), (90, -0.0123), (1000, 0.01)])
def test_local_threshold(gf, rng, dtype, radius, offset):
    image = scene(rng, (70, 150, 4), dtype)
    side, values = 2 * radius + 1, image[..., :3].astype(float)
    sums = cv2.boxFilter(values, -1, (side, side), normalize=False, borderType=cv2.BORDER_REPLICATE)
    white = values * side**2 > sums - offset * full(dtype) * side**2
    chain = f"threshold --level local --radius {radius} --offset {offset}"
    result = gf.apply(chain, image, device="cpu")
    assert_exact(result[..., :3], (white * full(dtype)).astype(dtype))
    assert np.array_equal(result[..., 3], image[..., 3])


def test_local_threshold_is_opencvs_but_for_its_rounded_mean(gf, rng):
    image = scene(rng, (200, 200))
    expected = cv2.adaptiveThreshold(image, 255, cv2.ADAPTIVE_THRESH_MEAN_C, 0, 31, 11)
    assert_exact(gf.apply(f"threshold --level local --offset {10.5 / 255}", image), expected)


def test_a_sample_at_the_local_level_is_black(gf):
    row = np.array([[153, 0, 0]], np.uint8)  # the middle one's mean is 51, which is 20%
    chain = "threshold --level local --radius 1 --offset "
    assert [gf.apply(chain + offset, row)[0, 1] for offset in ("20%", "0.2001")] == [0, 255]


@pytest.mark.parametrize("dtype", [np.uint8, np.uint16])
@pytest.mark.parametrize(
    "shape, tiles, limit",
    [
        ((128, 320), (8, 8), 2),
        ((131, 320), (8, 8), 2),
        ((1500, 1203), (3, 2), 40),
        ((90, 70), (1, 1), 0),
        ((5, 3), (8, 8), 2),
        ((1, 40), (2, 5), 300),
    ],
)
def test_clahe_is_opencvs(gf, rng, dtype, shape, tiles, limit):
    image = scene(rng, shape, dtype)
    result = gf.apply(f"clahe --tiles {tiles[0]}x{tiles[1]} --limit {limit}", image, device="cpu")
    assert_within_1(result, cv2.createCLAHE(limit, tiles).apply(image).astype(float))


def test_clahe_keeps_chroma(gf, rng):
    image = scene(rng, (100, 120, 4))
    luma = gf.apply("gray", image[..., :3])
    change = cv2.createCLAHE(2, (8, 8)).apply(luma).astype(float) - luma
    result = gf.apply("clahe", image, device="cpu")
    assert_within_1(result[..., :3], image[..., :3] + change[..., None])
    assert np.array_equal(result[..., 3], image[..., 3])


def test_clahe_takes_floats_as_16_bits_over_their_range(gf, rng):
    levels = scene(rng, (60, 60), np.uint16)
    levels[0, :2] = 0, 65535
    expected = gf.apply("clahe --tiles 2 | convert --depth 32", levels)
    for floats in (levels / 65535, levels - 9000.0):
        assert_exact(gf.apply("clahe --tiles 2", floats.astype(np.float32)), expected)


def bilateral(image, sigma, spread, border):
    radius, (height, width, channels) = int(np.ceil(3 * sigma)), image.shape
    colours = 1 if channels < 3 else 3
    wide = padded(image.astype(float), radius, border)
    sums = weights = 0
    for dy, dx in np.ndindex(2 * radius + 1, 2 * radius + 1):
        square = (dy - radius) ** 2 + (dx - radius) ** 2
        other = wide[dy : dy + height, dx : dx + width]
        apart = ((other - image)[..., :colours] ** 2).sum(axis=2, keepdims=True)
        weight = np.exp(-square / (2 * sigma**2) - apart / (2 * spread**2)) * (square <= radius**2)
        weight = weight * (other[..., colours:] if channels > colours else 1)
        sums, weights = sums + weight * other[..., :colours], weights + weight
    return sums / weights


@every_depth
@pytest.mark.parametrize("channels, border", list(enumerate(PAD_MODES, 1)))
def test_bilateral_is_the_formula(gf, rng, dtype, channels, border):
    image = noise(rng, (40, 270, channels), dtype)
    if channels % 2 == 0:
        image[..., -1] = np.maximum(image[..., -1], dtype(full(dtype) / 255))
    expected = bilateral(image, 1.5, 0.2 * full(dtype), border)
    result = gf.apply(f"bilateral --sigma 1.5 --range 0.2 --border {border}", image, device="cpu")
    assert_within_1(result.reshape(image.shape)[..., : expected.shape[2]], expected)


def test_bilateral_of_grey_is_opencvs(gf, rng):
    image = scene(rng, (60, 60))
    expected = cv2.bilateralFilter(image, 13, 25.5, 2, borderType=cv2.BORDER_REPLICATE)
    assert_within_1(gf.apply("bilateral --sigma 2 --range 10%", image), expected.astype(float))


def test_bilateral_spreads_nothing_hidden_or_undefined(gf):
    image = np.full((9, 9, 2), [0.5, 1], np.float32)
    image[2, 2], image[5, 5, 0], image[7, 1, 0] = (0.6, 0), np.nan, np.inf
    np.testing.assert_array_equal(gf.apply("bilateral --sigma 2 --range 1", image), image)


@pytest.mark.parametrize(
    "chain, words",
    [
        ("threshold --radius 5", "--radius needs --level local"),
        ("threshold --level otsu --offset 0.1", "--offset needs --level local"),
        ("threshold --level local --radius 1001", "from 1 to 1000"),
        ("threshold --level local --offset 10", "write --offset 0.03922"),
        ("clahe --tiles 0", "from 1 to 256"),
        ("clahe --tiles 8x", "WxH or N"),
        ("clahe --tiles 99999999999x2", "from 1 to 256"),
        ("convert --depth 16 | clahe --tiles 64", "at most 1024 tiles"),
        ("clahe --limit -1", "--limit must be"),
        ("bilateral --sigma 1e9 --range 0.1", "from 0.1 to 32"),
        ("bilateral --sigma 1 --range 0", "--range must be"),
        ("bilateral --sigma 1", "--range is required"),
    ],
)
def test_bad_options(gf, chain, words):
    gf.save("in.npy", np.zeros((4, 4), np.uint8))
    assert words in gf.fails("run", chain, "in.npy", "out.npy")
