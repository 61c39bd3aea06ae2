"""field and expr, against NumPy in double and the published colour maps."""

import cv2
import numpy as np
import pytest
from support import DTYPES, assert_within_1, full, noise

WAVES = "sin(5*x)*cos(16*y)*exp(x)"


def grid(width, height, x=(0, 1), y=(0, 1)):
    xs = x[0] + (np.arange(width) + 0.5) * (x[1] - x[0]) / width
    ys = y[1] - (np.arange(height) + 0.5) * (y[1] - y[0]) / height
    return np.meshgrid(xs, ys)


def values(gf, expression, *options):
    gf.ok("field", expression, "f.npy", *options)
    return gf.load("f.npy")


def picture(gf, expression, *options):
    gf.ok("field", expression, "f.png", *options)
    gf.ok("convert", "f.png", "f.npy")
    return gf.load("f.npy")


def test_defaults_sample_the_unit_square_with_y_upward(gf):
    x, y = grid(1024, 1024)
    field = values(gf, WAVES)
    assert field.dtype == np.float32
    np.testing.assert_allclose(field, np.sin(5 * x) * np.cos(16 * y) * np.exp(x), atol=2e-6)


def test_intervals_and_a_leading_minus(gf):
    x, y = grid(7, 5, (-3, 3), (10, -2))
    field = values(gf, "-x^2 + y", "--size", "7x5", "--x", "-3:3", "--y", "10:-2")
    np.testing.assert_allclose(field, -(x**2) + y, atol=2e-6)
    assert not values(gf, "x", "--size", "49x3", "--x", "-0.7:0.7")[:, 24].any()


def test_float_files_ignore_range_and_map(gf):
    gf.ok("field", "100*x", "f.pfm", "--size", "2x1", "--range", "0:1", "--colormap", "magma")
    gf.ok("convert", "f.pfm", "f.npy")
    assert gf.load("f.npy").tolist() == [[25, 75]]


def test_a_given_range_saturates_and_may_run_backwards(gf):
    options = ["--size", "5x1", "--x", "-1.5:3.5", "--range"]
    assert picture(gf, "x", *options, "0:2").tolist() == [[0, 0, 128, 255, 255]]
    assert picture(gf, "x", *options, "2:0").tolist() == [[255, 255, 128, 0, 0]]


def test_auto_range_spans_the_finite_values(gf):
    field = values(gf, WAVES, "--size", "300x200").astype(float)
    levels = picture(gf, WAVES, "--size", "300x200")
    assert np.abs(levels - 255 * (field - field.min()) / np.ptp(field)).max() < 0.501
    wild = "x == 0 ? 0/0 : x == 1 ? 1/0 : x == 2 ? -1/0 : (x - 4) * 3e38"
    levels = picture(gf, wild, "--size", "6x1", "--x", "-0.5:5.5")
    assert levels.tolist() == [[0, 255, 0, 0, 128, 255]]


@pytest.mark.parametrize("value, level", [(1, 255), (7, 255), (0.5, 128), (0, 0), (-1, 0)])
def test_a_flat_field_goes_from_black_to_white(gf, value, level):
    assert (picture(gf, f"({value})", "--size", "3x3") == level).all()


def palette(gf, name):
    options = ["--size", "256x1", "--x", "-0.5:255.5", "--range", "0:255", "--colormap", name]
    return picture(gf, "x", *options)[0].astype(int)


@pytest.mark.parametrize("name", ["viridis", "magma", "turbo"])
def test_colour_maps_match_opencv(gf, name):
    ramp = np.arange(256, dtype=np.uint8)[None]
    expected = cv2.applyColorMap(ramp, getattr(cv2, f"COLORMAP_{name.upper()}"))[0, :, ::-1]
    assert np.abs(palette(gf, name) - expected).max() <= 2


def test_coolwarm_is_straight_in_morelands_polar_lab(gf):
    share = np.abs(np.linspace(-1, 1, 256))
    warm = np.arange(256) >= 128
    size, saturation = 88 - 8 * share, 1.08 * share
    spin = 1.08 * np.sqrt(88**2 - 80**2) / (80 * np.sin(1.08)) * (1 - share)
    hue = np.where(warm, 0.5 + spin, -1.1 - spin)
    chroma = size * np.sin(saturation)
    lab = np.stack([size * np.cos(saturation), chroma * np.cos(hue), chroma * np.sin(hue)], 1)
    ours = cv2.cvtColor(palette(gf, "coolwarm")[None].astype(np.float32) / 255, cv2.COLOR_RGB2Lab)
    assert np.linalg.norm(ours[0] - lab, axis=1).max() < 1.5


def test_mandelbrot_counts_iterations(gf):
    options = ["--size", "96x64", "--x", "-2:1", "--y", "-1:1"]
    x, y = grid(96, 64, (-2, 1), (-1, 1))
    z, counts = np.zeros_like(x, complex), np.zeros_like(x)
    for _ in range(30):
        inside = np.abs(z) <= 2
        z = np.where(inside, z * z + x + 1j * y, z)
        counts += inside
    np.testing.assert_array_equal(values(gf, "mandelbrot(x, y, 30)", *options), counts)


def test_noise_is_smooth_bounded_and_zero_on_the_lattice(gf):
    field = values(gf, "noise(x, y)", "--x", "-16:16", "--y", "-16:16")
    assert 0.5 < np.abs(field).max() <= 1 and abs(field.mean()) < 0.02
    assert max(np.abs(np.diff(field, axis=axis)).max() for axis in (0, 1)) < 3 / 32
    cells = field[:-32].ravel(), field[32:].ravel()
    assert abs(np.corrcoef(*cells)[0, 1]) < 0.2
    assert not values(gf, "noise(floor(x), floor(y))", "--x", "-16:16", "--y", "-16:16").any()


@pytest.mark.parametrize("dtype", DTYPES)
def test_expr_sees_every_variable_and_copies_alpha(gf, rng, dtype):
    image, other = noise(rng, (9, 14, 4), dtype), noise(rng, (9, 14, 3), dtype)
    formula = "v*w + (r - 2*g + 3*b)*a/4 + x/width - 2*y/height"
    chain = f"expr --formula '{formula}' --with {gf.save('other.npy', other)}"
    v, w = image[..., :3] / full(dtype), other / full(dtype)
    r, g, b, a = np.split(image / full(dtype), 4, axis=2)
    y, x, _ = np.indices((9, 14, 1))
    real = (v * w + (r - 2 * g + 3 * b) * a / 4 + x / 14 - 2 * y / 9) * full(dtype)
    for head in ("", "convert --layout bgra | "):
        result = gf.apply(head + chain, image)
        assert_within_1(result[..., :3], real)
        np.testing.assert_array_equal(result[..., 3], image[..., 3])


def test_expr_on_grey_and_with_a_richer_second_image(gf, rng):
    image, other = noise(rng, (4, 5)), noise(rng, (4, 5, 4), np.uint16)
    np.testing.assert_array_equal(gf.apply("expr --formula '(r + g - b) * a'", image), image)
    result = gf.apply(f"expr --formula w --with {gf.save('other.npy', other)}", image)
    np.testing.assert_array_equal(result, other[..., :3])


def test_a_field_starts_a_chain(gf):
    gf.ok("run", "field x --size 4x2 | expr --formula 8*v | transpose", "f.npy")
    assert gf.load("f.npy").tolist() == [[1, 1], [3, 3], [5, 5], [7, 7]]


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (["sin(x) + * y"], "column 10: expected a number"),
        (["v"], "column 1: unknown name 'v'"),
        (["(" * 201 + "x" + ")" * 201], "over 200 deep"),
        (["x" + "+x" * 32768], "64 KiB"),
        (["x", "--size", "12"], "--size must be WxH"),
        (["x", "--size", "99999x99999"], "--max-pixels"),
        (["x", "--x", "0,1"], "--x must be two numbers"),
        (["x", "--range", "1:1"], "--range must be auto or two different"),
        (["x", "--colormap", "jet"], "viridis"),
    ],
)
def test_bad_fields_are_refused(gf, arguments, words):
    assert words in gf.fails("field", *arguments, "f.png")
    assert not (gf.dir / "f.png").exists()


def test_expr_checks_its_second_image(gf, rng):
    a, b = gf.save("a.npy", noise(rng, (4, 5))), gf.save("b.npy", noise(rng, (5, 4)))
    assert "column 3: 'w' needs" in gf.fails("expr", "--formula", "v+w", a, "out.png")
    assert "sizes must be equal" in gf.fails("expr", "--formula", "w", "--with", b, a, "out.png")


def test_a_gpu_gives_the_same_bits_however_it_gets_its_kernel(gf, gpu):
    expected = values(gf, WAVES, "--device", "cpu").tobytes()

    def check(mode):
        env = {"GPUFILTER_NVRTC": mode, "XDG_CACHE_HOME": str(gf.dir)}
        gf.ok("field", WAVES, "g.npy", "--device", "cuda", env=env)
        assert gf.load("g.npy").tobytes() == expected
        return list(gf.dir.glob("gpufilter/*"))

    assert not check("never")
    entries = check("always")
    if not entries:
        pytest.skip("NVRTC is missing")
    stored, inode = entries[0].read_bytes(), entries[0].stat().st_ino
    assert check("always")[0].stat().st_ino == inode
    entries[0].write_bytes(stored[:-100])
    assert check("always")[0].stat().st_size == len(stored)


def test_batches_and_streams_compile_their_formulas(gf, gpu, rng):
    chain, frames = "expr --formula 'v * sin(x + y)'", rng.integers(0, 256, (6, 40, 50), "uint8")
    (gf.dir / "src").mkdir()
    for i, frame in enumerate(frames):
        gf.save(f"src/{i}.npy", frame)

    def results(device, mode):
        env = {"GPUFILTER_NVRTC": mode, "XDG_CACHE_HOME": str(gf.dir / mode)}
        gf.ok("batch", chain, "src", mode, "--device", device, env=env)
        compiled = list(gf.dir.glob(f"{mode}/gpufilter/*"))
        options = "--raw=50x40:gray", "--format=raw", "--device", device
        stream = gf.ok("run", chain, "-", "-", *options, input=frames.tobytes(), env=env)
        return compiled, stream, [gf.load(f"{mode}/{i}.npy").tobytes() for i in range(6)]

    compiled, *on_gpu = results("cuda", "always")
    assert on_gpu == list(results("cpu", "never")[1:])
    env = {"GPUFILTER_NVRTC": "always", "XDG_CACHE_HOME": str(gf.dir / "single")}
    gf.ok("run", chain, "src/0.npy", "one.npy", "--device", "cuda", env=env)
    if not list(gf.dir.glob("single/gpufilter/*")):
        pytest.skip("NVRTC is missing")
    assert len(compiled) == 1
