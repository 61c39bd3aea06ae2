"""Tone operations, the colour matrix and statistics against NumPy and OpenCV."""

import json

import cv2
import numpy as np
import pytest
from support import DTYPES, assert_exact, assert_within_1, full, noise

every_depth = pytest.mark.parametrize("dtype", DTYPES)


@every_depth
@pytest.mark.parametrize(
    "chain, curve",
    [
        ("invert", lambda v: 1 - v),
        ("threshold", lambda v: v > 0.5),
        ("threshold --level 0.31", lambda v: v > 0.31),
        ("levels --black 0.25 --white 0.75", lambda v: 2 * v - 0.5),
        ("levels --white 0.5 --gamma 2.2", lambda v: (2 * v) ** (1 / 2.2)),
        ("sigmoid", lambda v: 1 / (1 + np.exp(-10 * (v - 0.5)))),
        ("sigmoid --gain -3 --midpoint 0.2", lambda v: 1 / (1 + np.exp(3 * (v - 0.2)))),
        ("matrix --rows '0,0,1; .3,.3,.3,.1; 2,-1,1/3,-.5'", None),
    ],
)
def test_formulas(gf, rng, dtype, chain, curve):
    image = noise(rng, (40, 40, 4), dtype)
    color = image[..., :3].astype(float) / full(dtype)
    matrix = np.array([[0, 0, 1], [0.3, 0.3, 0.3], [2, -1, 1 / 3]])
    expected = curve(color) if curve else color @ matrix.T + [0, 0.1, -0.5]
    result = gf.apply(chain, image)
    assert_within_1(result[..., :3], expected * float(full(dtype)))
    assert np.array_equal(result[..., 3], image[..., 3])


def test_worked_values(gf):
    levels = np.arange(65536, dtype=np.uint16).reshape(256, 256)
    assert_exact(gf.apply("invert", levels), 65535 - levels)
    ramp = np.array([[0, 51, 52, 64, 255]], np.uint8)
    assert gf.apply("threshold --level 0.2", ramp).tolist() == [[0, 0, 255, 255, 255]]
    assert gf.apply("levels --gamma 2", ramp).tolist() == [[0, 114, 115, 128, 255]]
    assert gf.apply("matrix --rows '1,0,0;0,0,0;0,0,0'", ramp).tolist() == [[0, 15, 16, 19, 76]]


def two_humps(rng, shape):
    levels = rng.normal(60, 20, shape) + rng.integers(0, 2, shape) * rng.normal(110, 9, shape)
    return np.clip(levels, 5, 250).astype(np.uint8)


def test_otsu_equals_opencv_at_every_depth(gf, rng):
    image = two_humps(rng, (90, 90))
    expected = cv2.threshold(image, 0, 255, cv2.THRESH_OTSU)[1]
    for depth in (8, 16, 32):
        chain = f"convert --depth {depth} | threshold --level otsu | convert --depth 8"
        assert_exact(gf.apply(chain, image), expected)


@pytest.mark.parametrize("depth", [8, 16, 32])
def test_equalize_is_opencv_on_each_channel(gf, rng, depth):
    image = two_humps(rng, (60, 60, 3)) // np.array([1, 3, 255], np.uint8) + np.uint8(3)
    expected = cv2.merge([cv2.equalizeHist(plane) for plane in cv2.split(image)])
    chain = f"convert --layout bgr --depth {depth} | equalize | convert --depth 8"
    assert_within_1(gf.apply(chain, image), expected.astype(float))


@every_depth
@pytest.mark.parametrize("channels", [1, 2, 3, 4])
def test_joined_steps_equal_separate_ones(gf, rng, has_gpu, dtype, channels):
    stages = [
        "invert",
        "levels --gamma 1.3",
        "sigmoid",
        "equalize",
        "convert --layout bgra",
        "matrix --rows '1,.2,0;0,.5,.4,.1;.3,0,.9'",
        "swizzle --order gbar",
        "convert --depth 16",
        "levels --white 0.8",
        "convert --layout gray --background '#39c'",
        "threshold --level 0.4",
    ]
    image = expected = noise(rng, (20, 30, channels), dtype)
    for count, stage in enumerate(stages, 1):
        expected = gf.apply(stage, expected)
        if count in (4, 7, 10, 11):
            for device in ["cpu"] + ["cuda"] * has_gpu:
                result = gf.apply(" | ".join(stages[:count]), image, device=device)
                assert np.array_equal(result, expected)


@pytest.mark.parametrize(
    "args, words",
    [
        (["matrix", "--rows", "1,0,0;0,x,0;0,0,1"], "--rows: column 9: expected a number"),
        (["matrix", "--rows", "1,0,0;0,1;0,0,1"], "column 10: expected ','"),
        (["matrix", "--rows", "1,0,0;0,1,0"], "column 12: expected ';'"),
        (["matrix", "--rows", "0,5,0,5,0;0,1,0;0,0,1"], "decimal commas"),
        (["matrix", "--rows", "1/0,0,0;0,1,0;0,0,1"], "column 1: expected a number"),
        (["matrix", "--rows", "1,0,0;0,1,0;0,0,1;1"], "column 19: expected the end"),
        (["threshold", "--level", "128"], "--level 0.502"),
        (["threshold", "--level", "half"], "a number, a percentage, otsu or local"),
        (["levels", "--black", "1"], "must differ"),
    ],
)
def test_bad_options(gf, args, words):
    assert words in gf.fails(*args, gf.save("in.npy", np.zeros((1, 1), np.uint8)), "out.png")


@every_depth
@pytest.mark.parametrize("shape", [(1, 1, 3), (7, 3001, 4), (1500, 1501, 1)])
def test_stats_equal_numpy_on_every_device(gf, rng, has_gpu, dtype, shape):
    image = noise(rng, shape, dtype)
    name = gf.save("in.npy", image)
    text = gf.ok("stats", "--json", name, "--device", "ref", "--threads", 1)
    for device in ["cpu"] + ["cuda"] * has_gpu:
        assert gf.ok("stats", "--json", name, "--device", device, "--threads", 3) == text
    channels = json.loads(text)["channels"]
    assert len(channels) == shape[2]
    for channel, plane in zip(channels, np.moveaxis(image, 2, 0).astype(float), strict=True):
        found = [channel[key] for key in ("min", "max", "mean", "deviation", "count")]
        expected = [plane.min(), plane.max(), plane.mean(), plane.std(), plane.size]
        assert found == pytest.approx(expected, rel=1e-8)
        if dtype != np.float32:
            bins = np.histogram(plane, 256, (0, full(dtype) + 1))[0]
            assert channel["histogram"] == bins.tolist()
        assert sum(channel["histogram"]) == plane.size


def test_stats_leave_out_what_is_not_finite(gf):
    name = gf.save("in.npy", np.array([[np.nan, -2, np.inf, 4]], np.float32))
    (gray,) = json.loads(gf.ok("stats", "--json", name))["channels"]
    assert [gray[key] for key in ("count", "min", "max", "mean", "deviation")] == [2, -2, 4, 1, 3]
    assert gray["range"] == [-2, 4]
    assert gray["histogram"] == [1] + [0] * 254 + [1]


def test_stats_name_colours_rather_than_positions(gf):
    cv2.imwrite(str(gf.dir / "in.png"), np.array([[[1, 2, 3]]], np.uint8))
    for codec in ("auto", "opencv"):
        lines = gf.ok("stats", "in.png", "--codec", codec).decode().splitlines()[1:]
        assert [line.split()[:2] for line in lines] == [["red", "3"], ["green", "2"], ["blue", "1"]]


@pytest.mark.parametrize("dtype, side", [(np.uint8, 256), (np.uint16, 2048)])
def test_a_formula_applied_as_a_table_gives_the_same_pixels(gf, rng, dtype, side):
    image = noise(rng, (side, side, 4), dtype)
    formula = "sqrt(v - 0.1) + sin(9 * v) / 3"
    table = gf.apply(f"expr --formula '{formula}'", image, device="cpu")
    assert_exact(table, gf.apply(f"expr --formula '{formula} + 0 * x'", image, device="cpu"))
