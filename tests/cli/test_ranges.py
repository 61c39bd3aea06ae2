"""Values outside 0 to 1: normalize, histograms, percentages, and pictures that would be blank."""

import json

import cv2
import numpy as np
import pytest
from batches import batch, plant
from support import DTYPES, assert_exact, full, noise, rounded
from test_memory import STARVED, starve
from test_streaming import measures_memory, peak_megabytes


def terrain(rng, shape=(60, 70)):
    """Heights in metres: a valley and a plateau."""
    heights = rng.normal(300, 30, shape) + rng.integers(0, 2, shape) * rng.normal(380, 20, shape)
    return heights.astype(np.float32)


def stretched(color, clip):
    ordered = np.sort(color[np.isfinite(color)].astype(float))
    clipped = int(ordered.size * clip / 100)
    low, high = ordered[clipped], ordered[-1 - clipped]
    return np.clip(
        (color.astype(float) - low) * full(color.dtype) / (high - low), 0, full(color.dtype)
    )


@pytest.fixture
def devices(has_gpu):
    return ["ref", "cpu"] + ["cuda"] * has_gpu


@pytest.mark.parametrize("dtype", DTYPES)
@pytest.mark.parametrize("clip", [0, 0.5, 20])
def test_normalize_equals_numpy(gf, rng, devices, dtype, clip):
    image = noise(rng, (40, 50, 4), dtype)
    image[..., :3] = image[..., :3] * [0.3, 0.5, 0.2] + 0.25 * full(dtype)
    for device in devices:
        result = gf.apply(f"normalize --clip {clip}", image, device=device)
        assert_exact(result[..., :3], rounded(stretched(image[..., :3], clip), dtype))
        assert np.array_equal(result[..., 3], image[..., 3])


@pytest.mark.parametrize("outlier", [-9999, -3e38, 3e38])
@pytest.mark.parametrize("shift", [0, -500, 1e6])
def test_normalize_clips_exactly_beside_far_outliers(gf, rng, devices, outlier, shift):
    image = terrain(rng) + np.float32(shift)
    image[0] = outlier
    image[1, :3] = np.nan, np.inf, -np.inf
    results = [gf.apply("normalize --clip 3%", image, device=device) for device in devices]
    np.testing.assert_allclose(results[0], stretched(image, 3), atol=2e-7)
    assert len({result.tobytes() for result in results}) == 1


@pytest.mark.parametrize(
    "values, dtype, clip, expected",
    [
        ([7, 7], np.uint8, 0, [7, 7]),
        ([0.25, 0.25], np.float32, 0, [0.25, 0.25]),
        ([500, 500], np.float32, 10, [1, 1]),
        ([np.nan, np.inf], np.float32, 10, [np.nan, 1]),
        ([-3e38, 0, 3e38], np.float32, 0, [0, 0.5, 1]),
        ([1, 2, 2, 2, 6], np.uint16, 50, [0, 13107, 13107, 13107, 65535]),
        ([1, 2, 2, 2, 5], np.float32, 20, [0, 0.25, 0.25, 0.25, 1]),
    ],
)
def test_normalize_without_much_of_a_range(gf, values, dtype, clip, expected):
    result = gf.apply(f"normalize --clip {clip}", np.array([values], dtype))
    np.testing.assert_array_equal(result, [expected])


@pytest.mark.parametrize("scale", [1, -1e-4, 1e30])
@pytest.mark.parametrize("outlier", [None, -9999, -3e38, 3e38])
def test_equalize_ranks_floats_on_any_scale(gf, rng, devices, scale, outlier):
    image = terrain(rng) * np.float32(scale)
    if outlier:
        image[:9] = outlier
    ranks = np.searchsorted(np.sort(image, axis=None), image, "right")
    expected = (ranks - ranks.min()) / (image.size - ranks.min())
    results = [gf.apply("equalize", image, device=device) for device in devices]
    assert np.abs(results[0] - expected).max() < 1 / 255
    assert len({result.tobytes() for result in results}) == 1


@pytest.mark.parametrize("scale, shift", [(3, 200), (1, -255), (1e-3, -0.1), (1e30, 0)])
def test_otsu_splits_floats_on_any_scale_as_opencv_splits_bytes(gf, rng, devices, scale, shift):
    levels = np.clip(terrain(rng) / 3.2, 0, 255).astype(np.uint8)
    expected = cv2.threshold(levels, 0, 1, cv2.THRESH_OTSU)[1]
    image = (levels * float(scale) + shift).astype(np.float32)
    for device in devices:
        assert np.array_equal(gf.apply("threshold --level otsu", image, device=device), expected)


def test_histograms_span_the_colours_of_floats(gf, rng, devices):
    image = rng.integers(-200, 824, (50, 60, 4), endpoint=True).astype(np.float32)
    image[0, :2, 0] = -200, 824
    image[..., 3] = 1
    text = gf.ok("stats", "--json", gf.save("in.npy", image))
    *colors, alpha = json.loads(text)["channels"]
    for c, channel in enumerate(colors):
        assert channel["range"] == [-200, 824]
        assert channel["histogram"] == np.histogram(image[..., c], 256, (-200, 824))[0].tolist()
    assert (alpha["range"], alpha["histogram"][255]) == ([0, 1], 3000)
    for device in devices:
        file = (gf.dir / "in.npy").read_bytes()
        piped = gf.ok("stats", "--json", "-", "--device", device, input=file)
        assert json.loads(piped)["channels"] == [*colors, alpha]


SPELLINGS = [
    ("threshold --level 0.5", "threshold --level 50%"),
    ("threshold --level 0.333", "threshold --level 33.3%"),
    ("levels --black 0.007 --white 1.1", "levels --black 0.7% --white 1.1e2%"),
    ("sigmoid --midpoint 0.4", "sigmoid --midpoint 40%"),
    ("convolve --kernel 1 --offset -0.25", "convolve --kernel 1 --offset -25%"),
    ("mix --with src/a.png --offset 0.1", "mix --with src/a.png --offset 10%"),
    ("blend --with src/a.png --opacity 0.3", "blend --with src/a.png --opacity 30%"),
    ("matrix --rows 1,0,0,0.2;0,1,0;0,0,1/2", "matrix --rows 1,0,0,20%;0,1,0;0,0,1/2"),
    ("convert --background 0.1,0.2,1", "convert --background 10%,20%,100%"),
]


@pytest.mark.parametrize("number, percentage", SPELLINGS)
def test_a_percentage_is_the_same_pixels_and_recipe(gf, rng, number, percentage):
    plant(gf.dir / "src", ["a.png"])
    image = noise(rng, (6, 8, 3), np.float32)
    assert np.array_equal(gf.apply(number, image), gf.apply(percentage, image))
    made = batch(gf, chain=number)
    assert batch(gf, chain=percentage) == batch(gf, chain=number) != made


@pytest.mark.parametrize(
    "dtype, chain, words",
    [
        (np.uint8, "levels --black 10 --white 240", "write --black 0.03922 --white 0.9412"),
        (np.uint8, "levels --white 240 --gamma 2", "write --white 0.9412"),
        (np.uint8, "levels --black 10", "all white"),
        (np.uint8, "threshold --level 128", "all black"),
        (np.uint8, "sigmoid --midpoint 51", "write --midpoint 0.2"),
        (np.uint8, "convolve --kernel -1,0,1 --offset 128", "write --offset 0.502"),
        (np.uint8, "mix --with in.npy --weights 1,-1 --offset 128", "write --offset 0.502"),
        (np.uint8, "matrix --rows 1,0,0,51;0,1,0,9;0,0,1,9", "an offset of 0.2"),
        (np.uint16, "threshold --level 13107", "out of 65535, write --level 0.2"),
        (np.float32, "levels --black 10 --white 240", "write --black 0.03922 --white 0.9412"),
        (np.float32, "threshold --level 128", "write --level 0.502"),
        (np.float32, "convolve --kernel -1,0,1 --offset 128", "all white"),
    ],
)
def test_an_option_on_another_scale_is_refused(gf, rng, dtype, chain, words):
    message = gf.fails("run", chain, gf.save("in.npy", noise(rng, (9, 9, 3), dtype)), "out.png")
    assert words in message and "0 to 1" in message and "in.npy" in message
    assert not (gf.dir / "out.png").exists()


@pytest.mark.parametrize(
    "chain, output",
    [
        ("convert", "out.png"),
        ("convert", "out.jpg"),
        ("convert --depth 16", "out.npy"),
        ("convert --depth 8 | resize --size 9x9 | convert --depth 32", "out.npy"),
        ("invert | transpose", "out.png"),
        ("gaussian --sigma 2", "out.pgm"),
        ("expr --formula v/2", "out.png"),
        ("expr --formula 0.5 | convert --depth 8 | mix --with in.npy", "out.png"),
        ("levels --gamma 2", "out.png"),
        ("levels --black 10% --white 90%", "out.npy"),
        ("threshold", "out.npy"),
        ("threshold --level 100000", "out.npy"),
        ("expr --formula v*1000 | levels --black 10 --white 240", "out.npy"),
        ("sigmoid", "out.npy"),
    ],
)
def test_values_on_another_scale_are_refused(gf, rng, devices, chain, output):
    gf.save("in.npy", terrain(rng))
    messages = {
        gf.fails("run", chain, "in.npy", output, "--device", device, "--threads", threads)
        for device in devices
        for threads in (1, 3)
    }
    (message,) = messages
    assert "normalize" in message and "in.npy" in message
    assert [path.name for path in gf.dir.iterdir()] == ["in.npy"]


def with_background(image, value, rows):
    image[:rows] = value
    return image


OFF_SCALE = {
    "bytes": lambda rng: noise(rng, (60, 70, 3)).astype(np.float32),
    "a scan on black": lambda rng: with_background(terrain(rng), 0, 45),
    "no data": lambda rng: with_background(terrain(rng), -9999, 30),
    "not a number": lambda rng: with_background(terrain(rng), np.nan, 58),
    "opaque": lambda rng: np.dstack([terrain(rng), np.full((60, 70), 0.5, np.float32)]),
    "signed": lambda rng: np.array([[-100, 0, 1000, 32767]], np.int16),
}


@pytest.mark.parametrize("kind", OFF_SCALE)
def test_normalize_is_the_way_out(gf, rng, kind):
    gf.save("in.npy", OFF_SCALE[kind](rng))
    assert "normalize" in gf.fails("convert", "in.npy", "out.png")
    gf.ok("normalize", "in.npy", "out.png")
    assert len(np.unique(cv2.imread(str(gf.dir / "out.png")))) > 2


def unit(rng):
    return noise(rng, (60, 70), np.float32)


@pytest.mark.parametrize(
    "make, chain",
    [
        (lambda rng: unit(rng) * 0, "convert"),
        (lambda rng: unit(rng) * 0, "threshold --level 128"),
        (lambda rng: unit(rng) * 0 + 1, "threshold"),
        (lambda rng: unit(rng) * 0 + 1.0000001, "convert"),
        (lambda rng: unit(rng) * np.nan, "convert"),
        (lambda rng: unit(rng) * 8, "convert"),
        (lambda rng: with_background(unit(rng), terrain(rng)[:50], 50), "convert"),
        (lambda rng: with_background(terrain(rng), 0, 57), "convert"),
        (lambda rng: with_background(unit(rng), -9999, 59), "convert"),
        (lambda rng: np.round(unit(rng)) * 255, "convert"),
        (unit, "expr --formula 5+v*1000"),
        (unit, "levels --black 0.5 --white 0.5001"),
        (unit, "levels --black -1 --white 4"),
        (unit, "sobel --scale 10000"),
        (terrain, "expr --formula (v-500)*100"),
        (terrain, "levels --black 489 --white 490"),
        (terrain, "threshold --level 5000"),
        (terrain, "threshold --level 0"),
        (terrain, "normalize | sobel --scale 10000"),
        (lambda rng: with_background(terrain(rng), 0, 9), "threshold"),
        (lambda rng: noise(rng, (9, 9)), "levels --black -1 --white 4"),
        (lambda rng: noise(rng, (9, 9)), "convolve --kernel -8 --offset 4"),
        (lambda rng: noise(rng, (9, 9)), "convert --depth 32 | expr --formula 9+v"),
    ],
)
def test_no_false_alarms(gf, rng, make, chain):
    gf.ok("run", chain, gf.save("in.npy", make(rng)), "out.png")


def test_options_may_be_on_the_scale_of_a_float_image(gf, rng):
    image = terrain(rng)
    assert np.array_equal(gf.apply("threshold --level 489", image), image > 489)
    assert np.array_equal(gf.apply("threshold --level -489", -image), image < 489)
    assert_exact(gf.apply("levels --black 200 --white 800", image), (image - 200) / 600)


@measures_memory
def test_floats_that_are_checked_to_the_last_row_still_stream(gf):
    black = f"head -c {4000 * 12000 * 4} /dev/zero"
    args = ["levels --white 255 | box", "-", "out.png", "--raw=4000x12000:gray:32"]
    assert peak_megabytes(gf, "run", *args, source=black) < 90


@pytest.mark.skipif(not STARVED.exists(), reason="test_starved was not built")
def test_every_allocation_may_fail(gf, rng):
    gf.save("in.npy", terrain(rng, (9, 9)))
    starve(gf, "stats", "in.npy")
    for chain in ["normalize --clip 5", "equalize", "box | levels --white 800 | transpose"]:
        starve(gf, "run", chain, "in.npy", "out/a.pgm")


@pytest.mark.parametrize("chain", ["normalize", "equalize", "levels --white 800"])
def test_fractions_are_not_rounded_back_to_a_signed_type(gf, rng, chain):
    heights = terrain(rng).astype(np.int16)
    assert np.array_equal(gf.apply(chain, heights), gf.apply(chain, heights.astype(np.float32)))
