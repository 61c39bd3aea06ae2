"""median, erode and dilate, held to NumPy and OpenCV."""

import itertools

import cv2
import numpy as np
import pytest
from numpy.lib.stride_tricks import sliding_window_view
from support import DTYPES, PAD_MODES, noise, padded

PICKS = {"median": np.median, "erode": np.min, "dilate": np.max}


@pytest.fixture(params=["cpu", "cuda"])
def tuned(request):
    if request.param == "cuda":
        request.getfixturevalue("gpu")
    return request.param


def expected(op, image, radius, border="replicate"):
    windows = sliding_window_view(padded(image, radius, border), (2 * radius + 1,) * 2, (0, 1))
    return PICKS[op](windows, axis=(-2, -1)).astype(image.dtype)


@pytest.mark.parametrize("op", PICKS)
@pytest.mark.parametrize("dtype", DTYPES)
@pytest.mark.parametrize("border", PAD_MODES)
def test_equals_numpy(gf, rng, op, dtype, border):
    for shape, radius in [((19, 23, 4), 1), ((19, 23, 3), 2), ((4, 3, 2), 6), ((5, 5), 0)]:
        image = noise(rng, shape, dtype)
        actual = gf.apply(f"{op} --radius {radius} --border {border}", image)
        np.testing.assert_array_equal(actual, expected(op, image, radius, border))


@pytest.mark.parametrize("device", ["ref", "cpu"])
def test_floats_sort_by_sign_of_zero_and_nan_last(gf, device):
    ordered = np.array([-np.inf, -1, -0.0, 0.0, 1e-45, np.inf, np.nan], np.float32)
    for op, shift in [("erode", -1), ("median", 0), ("dilate", 1)]:
        actual = gf.apply(op, ordered[None], device=device)[0]
        assert actual.tobytes() == ordered[np.clip(np.arange(7) + shift, 0, 6)].tobytes()


def test_the_5x5_network_is_right_for_every_window(gf, tuned):
    # A network that is right for all zeros and ones is right for any values.
    ones = np.array(list(itertools.product(range(6), repeat=5))).ravel()
    image = (np.arange(5)[:, None] < ones).astype(np.uint8)
    actual = gf.apply("median --radius 2", image, device=tuned)
    np.testing.assert_array_equal(actual, expected("median", image, 2))


def shaded_noise(rng, shape):
    """Its extremes and medians vary even over large windows."""
    y, x = np.mgrid[: shape[0], : shape[1]]
    shade = 100 + 100 * np.sin(x / 170) * np.cos(y / 90)
    return (shade[..., None] + rng.integers(0, 50, shape)).astype(np.uint8)


@pytest.mark.parametrize("radius", [5, 7, 30, 127])
def test_large_medians_equal_opencv(gf, rng, tuned, radius):
    image = shaded_noise(rng, (300, 700, 3))
    actual = gf.apply(f"median --radius {radius}", image, device=tuned)
    np.testing.assert_array_equal(actual, cv2.medianBlur(image, 2 * radius + 1))


@pytest.mark.parametrize("radius", [7, 24, 127])
@pytest.mark.parametrize("dtype", [np.uint16, np.float32])
def test_large_deep_medians_equal_opencvs_of_their_ranks(gf, rng, dtype, radius):
    ranks = shaded_noise(rng, (280, 530, 3))
    ranks[:90, :200] = np.indices((90, 200, 1)).sum(0) % 2 * 255  # medians that leap, among ties
    values = rng.integers(0, 65536, 256) if dtype == np.uint16 else rng.normal(size=256)
    values = np.sort(values).astype(dtype)
    actual = gf.apply(f"median --radius {radius}", values[ranks], device="cpu")
    np.testing.assert_array_equal(actual, values[cv2.medianBlur(ranks, 2 * radius + 1)])


@pytest.mark.parametrize("dtype", DTYPES)
def test_the_largest_median_counts_a_whole_window(gf, rng, tuned, dtype):
    for image in (noise(rng, (3, 4), dtype), np.ones((3, 4), dtype)):
        actual = gf.apply("median --radius 127 --border wrap", image, device=tuned)
        np.testing.assert_array_equal(actual, expected("median", image, 127, "wrap"))


@pytest.mark.parametrize("radius", [3, 62, 1000])
def test_large_extremes_equal_opencv(gf, rng, tuned, radius):
    image = shaded_noise(rng, (400, 2200, 3))
    image[..., 0] = np.arange(2200) // 9
    for op, rival in [("erode", cv2.erode), ("dilate", cv2.dilate)]:
        actual = gf.apply(f"{op} --radius {radius}", image, device=tuned)
        np.testing.assert_array_equal(actual, rival(image, np.ones((2 * radius + 1,) * 2)))


@pytest.mark.parametrize(("op", "limit"), [("median", 127), ("erode", 1000), ("dilate", 1000)])
def test_the_radius_is_limited(gf, op, limit):
    name = gf.save("in.npy", np.zeros((2, 2), np.uint8))
    assert f"0 to {limit}" in gf.fails(op, "--radius", limit + 1, name, "out.npy")
