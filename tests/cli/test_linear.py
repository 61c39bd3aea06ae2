"""gaussian, sharpen and convolve, against their formulas in double."""

import math

import numpy as np
import pytest
from support import DTYPES, PAD_MODES, assert_within_1, full, noise, rounded

INTEGERS = [np.uint8, np.uint16]


def correlate(image, kernel, border="replicate"):
    height, width = image.shape[:2]
    sides = [(side // 2, side // 2) for side in kernel.shape] + [(0, 0)]
    wide = np.pad(image.astype(float), sides, mode=PAD_MODES[border])
    return sum(w * wide[y : y + height, x : x + width] for (y, x), w in np.ndenumerate(kernel))


def blur(image, sigma, border="replicate"):
    radius = math.ceil(3 * sigma)
    weights = np.exp(-0.5 * (np.arange(-radius, radius + 1) / sigma) ** 2)
    weights /= weights.sum()
    return correlate(correlate(image, weights[:, None], border), weights[None], border)


def unsharp(image, sigma, amount, border="replicate"):
    return image + amount * (image - blur(image, sigma, border))


def assert_filtered(actual, image, linear):
    """Holds `actual` to a linear filter, which weights colour by any alpha."""
    image = image.astype(float)
    if image.shape[2] % 2:
        assert_within_1(actual, linear(image))
        return
    alpha = linear(image[..., -1:])
    visible = actual[..., -1:] != 0
    color = linear(image[..., :-1] * image[..., -1:]) / np.where(visible, alpha, 1)
    assert_within_1(actual[..., -1:], alpha)
    assert_within_1(actual[..., :-1], color * visible)
    assert not (actual * ~visible).any()


def extremes(rng, shape, dtype):
    """Black and white under faint alpha with opaque specks, where a weight's last bits count."""
    image = rng.integers(0, 2, shape) * full(dtype)
    image[..., -1] = rng.choice([0, 1, full(dtype)], shape[:2], p=[0.5, 0.48, 0.02])
    return image.astype(dtype)


def written(kernel):
    return ";".join(",".join(repr(float(weight)) for weight in row) for row in kernel)


@pytest.mark.parametrize("border", PAD_MODES)
@pytest.mark.parametrize("dtype", DTYPES)
def test_gaussian(gf, rng, dtype, border):
    for channels, sigma in [(2, 0.3), (3, 0.6), (4, 2), (3, 11)]:
        image = noise(rng, (14, 23, channels), dtype)
        actual = gf.apply(f"gaussian --sigma {sigma} --border {border}", image)
        assert_filtered(actual, image, lambda v, s=sigma: blur(v, s, border))


@pytest.mark.parametrize("dtype", DTYPES)
def test_sharpen(gf, rng, dtype):
    image = noise(rng, (14, 23, 3), dtype)
    assert_filtered(gf.apply("sharpen", image), image, lambda v: unsharp(v, 1, 1))
    image = noise(rng, (14, 23, 4), dtype)
    image[..., 3] = image[..., 3] / 2 + full(dtype) / 2
    actual = gf.apply("sharpen --sigma 2 --amount 0.5 --border wrap", image)
    assert_filtered(actual, image, lambda v: unsharp(v, 2, 0.5, "wrap"))


@pytest.mark.parametrize("dtype", INTEGERS)
@pytest.mark.parametrize("sigma", [0.34, 1, 10, 1000])
def test_gaussian_of_extremes(gf, rng, dtype, sigma):
    image = extremes(rng, (12, 40, 4), dtype)
    actual = gf.apply(f"gaussian --sigma {sigma}", image, device="cpu")
    assert_filtered(actual, image, lambda v: blur(v, sigma))


@pytest.mark.parametrize("dtype", INTEGERS)
@pytest.mark.parametrize(("sigma", "amount"), [(0.5, 0.5), (1, 1), (1, 25), (3, 10), (2, 100)])
def test_sharpen_that_leaves_little_alpha(gf, rng, dtype, sigma, amount):
    image = noise(rng, (96, 96, 4), dtype) // 128 + dtype(full(dtype) * 0.9)
    image[..., 3] = rng.integers(full(dtype) * 0.3, full(dtype), (96, 96))
    image[::2, :, 3] = (rng.random((48, 96)) * 0.6 + 0.2) * full(dtype)
    actual = gf.apply(f"sharpen --sigma {sigma} --amount {amount}", image, device="cpu")
    assert_filtered(actual, image, lambda v: unsharp(v, sigma, amount))


BLURS = ["gaussian --sigma 0.6", "gaussian --sigma 10", "gaussian --sigma 60", "sharpen --amount 9"]


@pytest.mark.parametrize("chain", BLURS)
@pytest.mark.parametrize("dtype", DTYPES)
def test_opaque_equals_no_alpha(gf, rng, chain, dtype):
    color = noise(rng, (20, 50, 3), dtype)
    opaque = np.full((20, 50, 1), full(dtype), dtype)
    np.testing.assert_array_equal(
        gf.apply(chain, np.dstack([color, opaque]), device="cpu"),
        np.dstack([gf.apply(chain, color, device="cpu"), opaque]),
    )


@pytest.mark.parametrize("chain", BLURS)
def test_flat_stays_flat(gf, chain):
    pixels = [np.uint8([200, 100, 50, 2]), np.uint8([255, 1, 254]), np.uint16([65535, 60001, 1, 1])]
    for pixel in pixels:
        image = np.tile(pixel, (7, 9, 1))
        np.testing.assert_array_equal(gf.apply(chain, image), image)


@pytest.mark.parametrize("dtype", DTYPES)
def test_white_beside_transparent_black_stays_white(gf, dtype):
    image = np.zeros((5, 20, 4), dtype)
    image[:, :10] = full(dtype)
    row = gf.apply("gaussian --sigma 1", image)[2]
    assert 0 < row[10, 3] < full(dtype) / 2 < row[9, 3] < full(dtype)
    assert (row[:13, :3] == full(dtype)).all()
    assert not row[13:].any()


def test_hidden_nan_stays_hidden(gf):
    image = np.ones((5, 5, 4), np.float32)
    image[2, 2] = [np.nan, np.inf, -np.inf, 0]
    assert (gf.apply("gaussian --sigma 1", image)[..., :3] == 1).all()


def test_sigma_0_changes_nothing(gf, rng):
    image = noise(rng, (5, 6, 3))
    np.testing.assert_array_equal(gf.apply("gaussian --sigma 0", image), image)


@pytest.mark.parametrize("border", PAD_MODES)
@pytest.mark.parametrize("dtype", DTYPES)
def test_convolve(gf, rng, dtype, border):
    image = noise(rng, (14, 23, 4), dtype)
    separable = np.outer(rng.normal(size=7), rng.normal(size=3))
    for kernel in [rng.normal(size=(3, 5)), separable, rng.normal(size=(5, 1))]:
        options = f"--divisor -3 --offset 0.4 --border {border}"
        actual = gf.apply(f"convolve --kernel {written(kernel)} {options}", image)
        real = correlate(image[..., :3], kernel / -3, border) + 0.4 * full(dtype)
        assert_within_1(actual[..., :3], real)
        np.testing.assert_array_equal(actual[..., 3], image[..., 3])


@pytest.mark.parametrize("dtype", INTEGERS)
def test_largest_kernel_and_cancelling_weights(gf, rng, dtype):
    image = noise(rng, (6, 50, 3), dtype) % 2 + dtype(full(dtype) - 9)
    cancelling = np.array([[0, 1e6 + 0.3, 0], [0.2, -1e6, 0], [0, 0, 0.1]])
    for kernel in [rng.random((63, 63)) / 2100, cancelling]:
        (gf.dir / "k.txt").write_text(written(kernel))
        actual = gf.apply("convolve --kernel @k.txt", image, device="cpu")
        assert_within_1(actual, correlate(image, kernel))


def test_binomial_kernel_rounds_ties_up(gf, rng):
    image, kernel = noise(rng, (60, 60, 3)), np.outer([1, 4, 6, 4, 1], [1, 4, 6, 4, 1])
    actual = gf.apply(f"convolve --kernel {written(kernel)} --divisor 256", image)
    np.testing.assert_array_equal(actual, rounded(correlate(image, kernel / 256), np.uint8))


def kernel_in(gf, content):
    """The weights of a 3x3 kernel file, read off its response to one bright pixel."""
    (gf.dir / "k.txt").write_bytes(content)
    dot = np.zeros((3, 3), np.float32)
    dot[1, 1] = 1
    return gf.apply("convolve --kernel @k.txt", dot).reshape(3, 3)[::-1, ::-1].tolist()


@pytest.mark.parametrize(
    "content",
    [
        b"1/4,-2,0;3,4,5;6,7,10",
        b"\xef\xbb\xbf0.25\t-2\t0\r\n\r\n3\t4\t5\r\n6\t7\t1e1\r\n\r\n",
        b"# made up\n 1 / 4, -2, 0;  # top\n 3, 4, 5;\n 6, 7,+10;\n",
        b".25;-2;0;\r;;;\r3;4;5;\r6;7;10;",
        b'"0.25","-2","0"\n"3","4","5"\n"6","7","10"',
        "0.25 \N{MINUS SIGN}2\N{NO-BREAK SPACE}0\n3 4 5\n6 7 10".encode(),
        "0.25 -2 0\r\n3 4 5\r\n6 7 10".encode("utf-16"),
    ],
)
def test_ways_to_write_a_kernel(gf, content):
    assert kernel_in(gf, content) == [[0.25, -2, 0], [3, 4, 5], [6, 7, 10]]


@pytest.mark.parametrize(
    ("kernel", "words"),
    [
        ("1,2,x3", "--kernel: column 5: 'x3' is not a number"),
        ("1,2,3\n4,nan,6", "line 2, column 3: 'nan'"),
        ("1,\x1b[2J,3", "column 3: '?[2J'"),
        ("1,2,3\n#DIV/0!,5,6", "line 2, column 1: '#DIV/0!'"),
        ("1,,3", "column 3: a number is missing"),
        ("1,1/0,3", "column 3: this fraction divides by zero"),
        ("1,2,3;4,5,6;7,8", "column 13: row 3 has 2 numbers, but row 1 has 3"),
        ("1 2;3 4", "2 wide and 2 high, but sides must be odd"),
        ("1 " * 65, "65 wide and 1 high"),
        ("1 " * 4000, "at most 63x63"),
        ("1 2 3;4 5 6\n7 8 9", "not some with each"),
        ("0,5 1 0,5", "column 2: this could be a decimal comma"),
        ("0,5, 1, 0,5", "column 2: this could be a decimal comma"),
        ("1;0,5;1\n1;2;1\n1;2;1", "line 1, column 4: this could be a decimal comma"),
        ("0,25;0,5;0,25", "decimal commas"),
        ('"0,5",1,"0,5"', "column 3: this looks like a decimal comma"),
        ("# nothing", "no numbers"),
        ("1e13", "the limit is 1e+12"),
        ("@", "name must follow"),
        ("@absent.txt", "absent.txt: No such file"),
        ("@.", "Is a directory"),
        ("@in.npy", "in.npy: "),
    ],
)
def test_bad_kernels(gf, rng, kernel, words):
    source = gf.save("in.npy", noise(rng, (3, 3)))
    assert words in gf.fails("convolve", "--kernel", kernel, source, "out.npy")


def test_bad_options(gf, rng):
    files = gf.save("in.npy", noise(rng, (3, 3))), "out.npy"
    assert "must not be 0" in gf.fails("convolve", "--kernel", "1", "--divisor", "0", *files)
    assert "--sigma is required" in gf.fails("gaussian", *files)
    (gf.dir / "k.txt").write_bytes(b" " * 2**20 + b"1")
    assert "at most 1 MiB" in gf.fails("convolve", "--kernel", "@k.txt", *files)
