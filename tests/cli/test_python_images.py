"""The Python package's single images: arrays in and out, files, and comparisons."""

import gc
import io
import pickle
import weakref

import numpy as np
import package
import pytest
from package import refusal
from PIL import Image
from profiles import P3
from support import DTYPES, noise

py, Code = package.gf, package.gf.Code
CHAIN = "gaussian --sigma 1 | sharpen"
same = np.testing.assert_array_equal


class Foreign:
    """An array of a library that has nothing but DLPack."""

    def __init__(self, array):
        self.array = array

    def __dlpack_device__(self):
        return self.array.__dlpack_device__()

    def __dlpack__(self, **options):
        return self.array.__dlpack__(**options)


def random_view(rng, shape, dtype):
    """Axes in any order, each with a step of either sign."""
    order, steps = rng.permutation(len(shape)), rng.choice([1, 1, 1, -1, 2, -3], len(shape))
    order = order if rng.random() < 0.4 else np.arange(len(shape))
    base = noise(rng, [abs(steps[axis]) * shape[axis] + 1 for axis in order], dtype)
    view = base.transpose(np.argsort(order))[tuple(slice(None, None, step) for step in steps)]
    return view[tuple(slice(side) for side in shape)]


@pytest.mark.parametrize("dtype", DTYPES)
@pytest.mark.parametrize("shape", [(20, 31), (20, 31, 2), (20, 31, 3), (20, 31, 4)])
def test_results_are_the_programs(gf, rng, shape, dtype):
    image = noise(rng, shape, dtype)
    result = py.run(CHAIN, image)
    same(result, gf.apply(CHAIN, image).reshape(shape))
    assert result.dtype == dtype and result.flags.c_contiguous and result.flags.writeable


@pytest.mark.parametrize("wrap", [lambda array: array, Foreign])
def test_arrays_may_have_any_strides(rng, wrap):
    for _ in range(150):
        shape, dtype = (
            (*rng.integers(1, 9, 2), *[[], [1], [3], [4]][rng.integers(4)]),
            rng.choice(DTYPES),
        )
        image, out = random_view(rng, shape, dtype), random_view(rng, shape, dtype)
        expected = py.run("box", np.ascontiguousarray(image))
        assert expected.shape == shape
        same(py.run("box", wrap(image)), expected)
        py.run("box", wrap(image), out=wrap(out))
        same(out, expected)
        py.run("box", wrap(image), out=wrap(image))
        same(image, expected)


def test_odd_arrays_give_the_same(rng):
    row = noise(rng, (1, 9, 3), np.uint16)
    repeated = np.broadcast_to(row, (5, 9, 3))
    unaligned = np.frombuffer(b"x" + repeated.tobytes(), np.uint16, offset=1).reshape(5, 9, 3)
    for image in repeated, unaligned, repeated.astype(">u2"):
        same(py.run("invert", image), 65535 - repeated)
    picture = Image.fromarray(noise(rng, (5, 9, 3)))
    same(py.run("invert", picture), 255 - np.asarray(picture))
    with refusal("mode P"):
        py.run("invert", picture.convert("P"))


def test_rows_that_lie_well_are_not_copied(rng):
    image = noise(rng, (9, 9, 3))[::-2, 2:7]
    for array in image, Foreign(image):
        assert py._views.readable("", array).address == image.ctypes.data
    assert py.run("invert", image, out=image) is image


def test_colours_keep_their_order(rng):
    rgb = noise(rng, (8, 9, 3))
    for chain in "gray", "gray | colormap", "convert --layout rgba", "convert --layout bgr":
        expected, actual = py.run(chain, rgb), py.run(chain, rgb[..., ::-1], layout="bgr")
        same(
            actual,
            expected if expected.ndim == 2 else expected[..., [2, 1, 0, 3][: expected.shape[2]]],
        )
    same(py.run("convert --layout bgr", rgb), rgb)


def test_results_may_change_shape_and_type():
    image = np.full((9, 9), 255, np.uint8)
    image[2:4, 3:8] = 0
    assert py.run("trim", image).shape == (2, 5)
    same(py.run("convert", image, dtype="float32"), image / 255)
    same(py.run("field '8 * x' --size 2x1", dtype=np.float32), [[2, 6]])


def test_text_reads_its_files_anew_and_a_chain_once(tmp_path):
    name, black = tmp_path / "it's here.png", np.zeros((2, 2), np.uint8)
    text = f'blend --with "{name}"'
    kept = pickle.loads(pickle.dumps(py.Chain(text)))
    for level in 10, 20:
        py.save(name, black + level)
        assert (py.run(text, black)[0, 0], py.run(kept, black)[0, 0]) == (level, 10)


def test_memory_lives_as_long_as_its_users(rng):
    image = noise(rng, (300, 300))
    part = py.run("invert", image)[5:9]
    memory = py._dlpack.memory_of("", image.copy())
    source, shared = weakref.ref(memory.owner), np.from_dlpack(py.DeviceArray(memory))
    unused = [py.DeviceArray(memory).__dlpack__(max_version=v) for v in (None, (1, 0))]
    del memory
    gc.collect()
    py.run("convert", image)
    same(part, 255 - image[5:9])
    same(shared, image)
    del shared
    assert source() is not None
    del unused
    assert source() is None


def test_mistakes_are_named(tmp_path):
    image = np.zeros((8, 8, 3), np.uint8)
    frozen = np.frombuffer(image.tobytes(), np.uint8).reshape(image.shape)
    for words, call in {
        "did you mean 'sobel'": lambda: py.run("sobell", image),
        "float32 (from 0 to 1), not float64": lambda: py.run("sobel", image / 1),
        "not bool": lambda: py.run("sobel", image > 0),
        "move the channels last": lambda: py.run("sobel", image.T),
        "not (0, 8, 3)": lambda: py.run("sobel", image[:0]),
        "not (1, 8, 8, 3)": lambda: py.run("sobel", image[None]),
        "must be an array, not list": lambda: py.run("sobel", [[1]]),
        "has 3 channels, but rgba has 4": lambda: py.run("sobel", image, layout="rgba"),
        "layout must be one of": lambda: py.run("sobel", image, layout="RGB8"),
        "out is read-only": lambda: py.run("sobel", image, out=frozen),
        "not 'tpu'": lambda: py.run("sobel", image, device="tpu"),
        "null character": lambda: py.load("a\0.png"),
        "a path or a file's bytes, not ndarray": lambda: py.load(image),
        "quality must be": lambda: py.save(tmp_path / "a.jpg", image, quality=0.9),
        "unknown output format": lambda: py.encode(image, "xyz"),
        "--tolerance": lambda: py.diff(image, image, tolerence=1),
        "its verdict is .same": lambda: bool(py.diff(image, image)),
    }.items():
        with refusal(words):
            call()
    for call in py.load, lambda path: py.save(path, image), lambda path: py.diff(path, path):
        with refusal("none/a.png: No such file", Code.FILE):
            call(tmp_path / "none/a.png")
    with refusal("it is 8x7, but the result is 8x8", Code.IMAGE):
        py.run("sobel", image, out=image[1:])
    with refusal("the file in memory: ", Code.IMAGE):
        py.load(py.encode(image, "png")[:-20])
    with refusal("the file in memory: ", Code.IMAGE):
        py.load(b"")
    error = pickle.loads(pickle.dumps(py.Error("text", Code.FILE)))
    assert (str(error), error.code) == ("text", Code.FILE)


def test_limits_are_configured():
    file = py.encode(np.zeros((8, 8), np.uint8), "png")
    py.configure(threads=1, max_pixels=63)
    try:
        with refusal("8x8 is over", Code.IMAGE):
            py.load(file)
    finally:
        py.configure()
    assert py.load(file).shape == (8, 8)


@pytest.mark.parametrize("kind", ["png", "jpeg", "webp", "tiff", "bmp", "gif"])
def test_files_and_bytes_agree_with_pillow(tmp_path, rng, kind):
    image, name = noise(rng, (20, 30, 3)) & 0xC0, tmp_path / f"\udcff é.{kind}"
    py.save(name, image[..., ::-1], layout="bgr", lossless=kind == "webp")
    file = py.encode(image, kind, lossless=kind == "webp")
    assert name.read_bytes() == file
    expected = np.asarray(Image.open(io.BytesIO(file)).convert("RGB"))
    assert kind == "jpeg" or np.array_equal(expected, image)
    for source in name, str(name), file, bytearray(file), np.frombuffer(file, np.uint8):
        same(py.load(source), expected)
    same(py.load(file, layout="bgr"), expected[..., ::-1])


def test_loading_is_the_programs(gf, rng):
    first, second = (Image.fromarray(noise(rng, (20, 30, 3))) for _ in range(2))
    name = gf.dir / "in.tif"
    first.save(
        name, save_all=True, append_images=[second], icc_profile=P3.icc(), tiffinfo={0x112: 6}
    )
    for options, command in [
        ({}, "convert --srgb --frame 0"),
        ({"frame": 1, "orient": False, "srgb": False}, "convert --frame 1 --no-orient"),
        ({"chain": "gray", "dtype": np.uint16}, "run gray|convert\t--depth=16 --srgb --frame 0"),
    ]:
        gf.ok(*command.split(" "), name, "expected.png")
        expected = np.asarray(Image.open(gf.dir / "expected.png"), options.get("dtype"))
        same(py.load(name, **options), expected)
        same(py.load(name, **options, out=np.empty_like(expected, order="F")), expected)


def test_a_dash_is_a_files_name(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    py.save("-", np.full((2, 2), 7, np.uint8), format="png")
    assert (tmp_path / "-").exists() and py.load("-")[0, 0] == 7


def test_comparisons(tmp_path):
    a = np.zeros((20, 30), np.uint8)
    b = a.copy()
    b[4, 7], b[5, 8] = 9, 3
    found = py.diff(a, b, picture=tmp_path / "diff.png")
    assert (found.same, found.diff_pixels, found.max_delta, found.ssim) == (False, 2, 9, None)
    assert found.regions == [(7, 4, 2, 2)] and (tmp_path / "diff.png").exists()
    assert py.diff(a, b, ignore=["1x1+7+4", "1x1+8+5"], ssim=True).same
    assert py.diff(a, b, max_diff_pixels=2).same and py.diff(a, a, metric="screen").same

    for name, last in ("a.tif", a), ("b.tif", b):
        Image.fromarray(a).save(
            tmp_path / name, save_all=True, append_images=[Image.fromarray(last)]
        )
    assert py.diff(tmp_path / "a.tif", tmp_path / "b.tif").diff_pixels == 2
    assert py.diff(tmp_path / "a.tif", a).same
    kept = (tmp_path / "a.tif").read_bytes()
    for other in b, tmp_path / "b.tif":
        with pytest.raises(py.Error):
            py.diff(tmp_path / "a.tif", other, picture=tmp_path / "a.tif")
    assert (tmp_path / "a.tif").read_bytes() == kept


def test_pytorch_tensors(rng):
    torch = pytest.importorskip("torch")
    image = noise(rng, (20, 30, 3))
    planes = torch.from_numpy(image).permute(2, 0, 1).contiguous()
    result = py.run(CHAIN, planes.permute(1, 2, 0))
    assert isinstance(result, torch.Tensor)
    same(result, py.run(CHAIN, image))
    py.run("invert", image, out=planes.permute(1, 2, 0))
    same(planes.permute(1, 2, 0), 255 - image)
    with refusal("torch.bfloat16"):
        py.run("invert", torch.zeros(2, 2, dtype=torch.bfloat16))
    with refusal("detach"):
        py.run("invert", torch.zeros(2, 2, requires_grad=True))


def test_jax_arrays(rng):
    jnp = pytest.importorskip("jax.numpy")
    image = noise(rng, (20, 30, 3))
    result = py.run(CHAIN, jnp.asarray(image))
    assert isinstance(result, jnp.ndarray)
    same(result, py.run(CHAIN, image))
