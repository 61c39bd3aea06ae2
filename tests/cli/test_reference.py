"""The reference against OpenCV, the formulas in NumPy's doubles, and worked values."""

import cv2
import numpy as np
import pytest
from support import DTYPES, PAD_MODES, assert_exact, assert_within_1, full, noise, padded, rounded

every_depth = pytest.mark.parametrize("dtype", DTYPES)
every_border = pytest.mark.parametrize("border", PAD_MODES)


def row(*pixels, dtype=np.uint8):
    return np.array([pixels], dtype)


@every_depth
@every_border
def test_sobel_equals_opencv(gf, rng, dtype, border):
    image = noise(rng, (19, 23, 4), dtype)
    image = image if dtype == np.float32 else image // 5
    wide = padded(image, 1, border).astype(np.float64)
    gx, gy = (cv2.Sobel(wide, -1, dx, 1 - dx)[1:-1, 1:-1] for dx in (1, 0))
    for direction, length in [("both", np.hypot(gx, gy)), ("x", abs(gx)), ("y", abs(gy))]:
        length[..., 3] = image[..., 3]
        result = gf.apply(f"sobel --direction {direction} --border {border}", image)
        assert_exact(result, rounded(length, dtype))


def test_sobel_worked_values(gf):
    step = row(10, 10, 40, 40, 200)
    assert gf.apply("sobel", step).tolist() == [[0, 120, 120, 255, 255]]
    assert gf.apply("sobel --scale 0.25", step).tolist() == [[0, 30, 30, 160, 160]]


def window_sums(image, radius, border):
    """Exact, from a table of integer sums."""
    wide = padded(image, radius, border)
    table = np.pad(wide.cumsum(0).cumsum(1), [(1, 0), (1, 0), (0, 0)])
    n = 2 * radius + 1
    return table[n:, n:] - table[:-n, n:] - table[n:, :-n] + table[:-n, :-n]


@every_depth
@every_border
@pytest.mark.parametrize("radius", [1, 3, 30])
def test_box_equals_opencv(gf, rng, dtype, border, radius):
    image = noise(rng, (11, 17, 3), dtype)
    wide = padded(image, radius, border).astype(np.float64)
    mean = cv2.blur(wide, (2 * radius + 1,) * 2)[radius:-radius, radius:-radius]
    result = gf.apply(f"box --radius {radius} --border {border}", image)
    assert_exact(result, rounded(mean, dtype))


@pytest.mark.parametrize("radius", [3, 20])
def test_a_huge_float_spoils_only_the_boxes_that_hold_it(gf, rng, radius):
    image = noise(rng, (100, 110), np.float32)
    plain = gf.apply(f"box --radius {radius}", image, device="cpu")
    image[50, 50], image[51, 50] = 1e30, np.nan
    spoilt = gf.apply(f"box --radius {radius}", image, device="cpu")
    near = np.s_[50 - radius : 52 + radius, 50 - radius : 51 + radius]
    assert not (spoilt[near] < 1e20).any()
    spoilt[near] = plain[near]
    np.testing.assert_array_equal(spoilt, plain)


@pytest.mark.parametrize("dtype", [np.uint8, np.uint16])
@every_border
def test_box_weights_colour_by_alpha(gf, rng, dtype, border):
    image = noise(rng, (14, 16, 4), dtype)
    image[:8, :, 3] = rng.integers(0, 2, (8, 16))
    terms = image.astype(np.int64)
    terms[..., :3] *= terms[..., 3:]
    sums = window_sums(terms, 2, border)
    alpha = (2 * sums[..., 3:] + 25) // 50
    color = (2 * sums[..., :3] + sums[..., 3:]) // np.maximum(2 * sums[..., 3:], 1)
    expected = np.concatenate([np.where(alpha > 0, color, 0), alpha], axis=2)
    assert_exact(gf.apply(f"box --radius 2 --border {border}", image), expected)


@every_depth
def test_box_of_opaque_rgba_is_that_of_rgb(gf, rng, dtype):
    image = noise(rng, (9, 9, 4), dtype)
    image[..., 3] = full(dtype)
    result = gf.apply("box --radius 2", image)
    assert np.array_equal(result[..., :3], gf.apply("box --radius 2", image[..., :3].copy()))
    assert (result[..., 3] == full(dtype)).all()


def test_box_hides_transparent_colour(gf):
    result = gf.apply("box", row([255, 255, 255, 255], [0, 0, 0, 0], [9, 9, 9, 0]))
    assert result.tolist() == [[[255, 255, 255, 170], [255, 255, 255, 85], [0, 0, 0, 0]]]


@pytest.mark.parametrize("device", ["ref", "cpu"])
def test_the_largest_box_sums_do_not_overflow(gf, device):
    white = np.full((2, 3, 4), 65535, np.uint16)
    assert_exact(gf.apply("box --radius 1000", white, device=device), white)


@pytest.mark.parametrize(
    "chain, expected",
    [
        ("transpose", cv2.transpose),
        ("flip --axis horizontal", lambda image: cv2.flip(image, 1)),
        ("flip --axis vertical", lambda image: cv2.flip(image, 0)),
        ("rotate --angle 90", lambda image: cv2.rotate(image, cv2.ROTATE_90_CLOCKWISE)),
        ("rotate --angle 180", lambda image: cv2.rotate(image, cv2.ROTATE_180)),
        ("rotate --angle 270", lambda image: cv2.rotate(image, cv2.ROTATE_90_COUNTERCLOCKWISE)),
        ("crop --area 4x3+2+1", lambda image: image[1:4, 2:6]),
    ],
)
def test_moves_equal_opencv(gf, rng, chain, expected):
    image = noise(rng, (5, 7, 3), np.uint16)
    assert_exact(gf.apply(chain, image), expected(image))


def hard_light(b, s):
    return np.where(s <= 0.5, 2 * b * s, 1 - 2 * (1 - b) * (1 - s))


def soft_light(b, s):
    d = np.where(b <= 0.25, ((16 * b - 12) * b + 4) * b, np.sqrt(b))
    return np.where(s <= 0.5, b - (1 - 2 * s) * b * (1 - b), b + (2 * s - 1) * (d - b))


MODES = {
    "over": lambda b, s: s,
    "multiply": lambda b, s: b * s,
    "screen": lambda b, s: b + s - b * s,
    "overlay": lambda b, s: hard_light(s, b),
    "darken": np.minimum,
    "lighten": np.maximum,
    "color-dodge": lambda b, s: np.minimum(1, b / np.maximum(1 - s, 1e-30)),
    "color-burn": lambda b, s: 1 - np.minimum(1, (1 - b) / np.maximum(s, 1e-30)),
    "hard-light": hard_light,
    "soft-light": soft_light,
    "difference": lambda b, s: abs(b - s),
    "exclusion": lambda b, s: b + s - 2 * b * s,
}


@every_depth
@pytest.mark.parametrize("mode", MODES)
def test_blend_follows_w3c(gf, rng, dtype, mode):
    base, top = (noise(rng, (30, 30, 4), dtype) for _ in range(2))
    top[..., 3] = np.maximum(top[..., 3], full(dtype) / 255)
    (cb, ab), (cs, a_s) = (np.split(x.astype(float) / full(dtype), [3], 2) for x in (base, top))
    a_s = a_s * 0.7
    alpha = a_s + ab * (1 - a_s)
    color = (a_s * ((1 - ab) * cs + ab * MODES[mode](cb, cs)) + (1 - a_s) * ab * cb) / alpha
    result = gf.apply(f"blend --with {gf.save('top.npy', top)} --mode {mode} --opacity 0.7", base)
    assert_within_1(result, np.concatenate([color, alpha], axis=2) * full(dtype))


@pytest.mark.parametrize("mode", MODES)
def test_blend_is_exact_on_every_pair_of_opaque_levels(gf, mode):
    base, top = (x.astype(np.uint8) for x in np.mgrid[:256, :256])
    expected = rounded(MODES[mode](base / 255, top / 255) * 255 + 1e-9, np.uint8)
    assert_exact(gf.apply(f"blend --with {gf.save('top.npy', top)} --mode {mode}", base), expected)


@every_depth
def test_blend_keeps_opaque_and_transparent_pixels(gf, rng, dtype):
    base, top = (noise(rng, (20, 20, 4), dtype) for _ in range(2))
    top[..., 3] = rng.integers(0, 2, (20, 20)) * full(dtype)
    base[:5, :, 3] = 0
    expected = np.where(top[..., 3:] > 0, top, base)
    assert np.array_equal(gf.apply(f"blend --with {gf.save('top.npy', top)}", base), expected)


@pytest.mark.parametrize(
    "options, rows, columns",
    [
        ("--at 1,2", [2, 3], [1, 2]),
        ("--at -1,5", [5], [0]),
        ("--gravity center", [2, 3], [3, 4]),
        ("--gravity southeast --at 1,0", [4, 5], [5, 6]),
        ("--gravity north --at 1,1", [1, 2], [4, 5]),
        ("--at 8,0", [], []),
    ],
)
def test_blend_places_and_clips(gf, options, rows, columns):
    top = gf.save("top.npy", np.full((2, 2), 9, np.uint8))
    expected = np.zeros((6, 8), np.uint8)
    expected[np.ix_(rows, columns)] = 9
    assert_exact(gf.apply(f"blend --with {top} {options}", np.zeros_like(expected)), expected)


def test_two_inputs_are_promoted(gf):
    other = gf.save("other.npy", row([1000, 2000, 3000, 65535], dtype=np.uint16))
    assert gf.apply(f"blend --with {other}", row(7)).tolist() == [[[1000, 2000, 3000]]]
    assert gf.apply(f"mix --with {other}", row(2)).tolist() == [[[757, 1257, 1757, 65535]]]


@every_depth
def test_mix_equals_opencv(gf, rng, dtype):
    a, b = (noise(rng, (9, 9, 4), dtype) for _ in range(2))
    expected = cv2.addWeighted(a.astype(float), 1.3, b.astype(float), -0.6, 0.1 * full(dtype))
    chain = f"mix --with {gf.save('b.npy', b)} --weights 1.3,-0.6 --offset 0.1"
    assert_within_1(gf.apply(chain, a), expected)


@pytest.mark.parametrize(
    "weights, advised", [("0,5,0,5", True), ("0.5,20000", False), ("20000,0.5", False)]
)
def test_points_are_advised_only_where_a_comma_may_be_decimal(gf, weights, advised):
    name = gf.save("in.npy", row(1))
    message = gf.fails("mix", name, name, "out.npy", "--weights", weights)
    assert ("decimal commas" in message) == advised


@every_depth
def test_gray(gf, rng, dtype):
    image = noise(rng, (30, 30, 4), dtype)
    result = gf.apply("gray", image)
    assert_within_1(result[..., 0], image[..., :3] @ [0.299, 0.587, 0.114])
    assert np.array_equal(result[..., 1], image[..., 3])
    assert np.array_equal(gf.apply("convert --layout rgba | gray", result), result)


def test_depth_conversions_on_every_level(gf):
    deep = np.arange(65536, dtype=np.uint16).reshape(256, 256)
    shallow = np.arange(256, dtype=np.uint8).reshape(16, 16)
    assert_exact(gf.apply("convert --depth 8", deep), rounded(deep / 257, np.uint8))
    assert_exact(gf.apply("convert --depth 16", shallow), shallow.astype(np.uint16) * 257)
    assert_exact(gf.apply("convert --depth 32", shallow), shallow / 255)
    assert_exact(gf.apply("convert --depth 32 | convert --depth 16", deep), deep)


def test_floats_saturate_and_nan_is_zero(gf):
    odd = row(np.nan, -np.inf, -0.1, 0.5, 1.5, np.inf, dtype=np.float32)
    assert gf.apply("convert --depth 8", odd).tolist() == [[0, 0, 0, 128, 255, 255]]


@pytest.mark.parametrize("chain", ["convert", "transpose", "sobel", "box", "swizzle --order r"])
def test_every_nan_is_stored_alike(gf, chain):
    nans = row(0xFFC00001, 0x7F800123, dtype=np.uint32).view(np.float32)
    assert (gf.apply(chain, nans, device="cpu").view(np.uint32) == 0x7FC00000).all()


def test_alpha_is_flattened(gf):
    image = row([200, 100, 0, 51], [1, 2, 3, 0])
    assert gf.apply("convert --layout rgb", image).tolist() == [[[244, 224, 204], [255] * 3]]
    on_blue = [[[40, 20, 204], [0, 0, 255]]]
    assert gf.apply("convert --layout bgr --background '#00f'", image).tolist() == on_blue
    assert gf.apply("convert --layout rgb", image, "--background", "0,0,1").tolist() == on_blue


@pytest.mark.parametrize("storage", ["rgba", "bgra"])
@pytest.mark.parametrize(
    "order, expected",
    [("bgra", [3, 2, 1, 4]), ("ggr", [2, 2, 1]), ("ab", [4, 3]), ("r", 1)],
)
def test_swizzle_names_colours(gf, storage, order, expected):
    result = gf.apply(f"convert --layout {storage} | swizzle --order {order}", row([1, 2, 3, 4]))
    assert result.tolist() == [[expected]]


def test_swizzle_of_missing_channels(gf):
    assert gf.apply("swizzle --order rbaa", row(7)).tolist() == [[[7, 7, 255, 255]]]
