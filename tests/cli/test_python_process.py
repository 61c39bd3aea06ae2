"""The Python package among threads, signals, forks and GPUs."""

import signal
import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from package import BUILT, output_of, python
from package import gf as py
from support import noise

SLOW = "bilateral --sigma 10 --range 0.1"
FILES = f"[b'P5 1 1 255 x'] * 60000, size=400, chain='{SLOW} | resize --size 1'"
CALLS = {  # each is many minutes of work, in short bands
    "run": f"gf.run('{SLOW}', np.zeros((500000, 1000), np.uint8))",
    "batch": f"gf.load_batch({FILES})",
    "loader": f"next(iter(gf.Loader({FILES}, batch_size=20000)))",
}


@pytest.mark.parametrize("call", CALLS)
def test_other_threads_run_and_ctrl_c_ends_a_call(call):
    script = f"""
import signal, threading, time
def watch(start=time.process_time()):
    while time.process_time() < start + 0.5:
        time.sleep(0.01)
    print("working", flush=True)
signal.signal(signal.SIGINT, signal.default_int_handler)
threading.Thread(target=watch).start()
try:
    {CALLS[call]}
except KeyboardInterrupt:
    print(gf.run("invert", np.zeros((1, 1), np.uint8))[0, 0])
"""
    with python(script) as process:
        try:
            assert process.stdout.readline() == "working\n"
            process.send_signal(signal.SIGINT)
            assert process.communicate(timeout=60)[0] == "255\n"
        finally:
            process.kill()


def test_threads_share_the_package(rng):
    images, chain, start = noise(rng, (8, 200, 200)), py.Chain("invert"), threading.Barrier(4)

    def work(image):
        start.wait()
        return py.load_batch([py.encode(py.run(chain, image), "png")] * 3).images[2, ..., 0]

    with ThreadPoolExecutor(4) as threads:
        np.testing.assert_array_equal(list(threads.map(work, images)), 255 - images)


def test_a_child_of_a_user_is_refused_and_any_other_works():
    script = """
import os, sys, warnings
warnings.simplefilter("ignore")
def in_child(call):
    if os.fork() == 0:
        try:
            call()
            print("works")
        except gf.Error as error:
            print(error.code.name, "spawn" in str(error))
        sys.exit()
    assert os.wait()[1] == 0
image = np.zeros((900, 900), np.uint8)
in_child(lambda: gf.run("sobel", image))
kept = gf.run("sobel", image), gf.Loader([gf.encode(image, "png")] * 9)
batches = iter(kept[1])
next(batches)
in_child(lambda: gf.run("sobel", image))
in_child(lambda: next(batches))
in_child(lambda: list(kept[1]))
assert len(list(batches)) == 8
"""
    assert output_of(script).splitlines() == ["works", *["FORKED True"] * 3]


def test_python_may_end_with_a_loader_under_way():
    script = (
        "batches = iter(gf.Loader([b'P5 1 1 255 x'] * 999, size=500)); print(len(next(batches)))"
    )
    assert output_of(script) == "1\n"


def test_a_missing_gpu_is_an_error(has_gpu):
    with pytest.raises(py.Error) as raised:
        py.load_batch([b""], device="cuda:63" if has_gpu else "cuda")
    assert raised.value.code == py.Code.DEVICE


@pytest.fixture
def package():
    path = BUILT.with_name("python-stand-in")
    if not path.exists():
        pytest.skip("the package was not built with the stand-in")
    return path


def test_arrays_stay_on_a_stand_in_for_a_gpu(package):
    script = """
import ctypes
def fetched(array):  # the stand-in hides its memory at this offset
    assert array.__dlpack_device__() == (2, 1)
    size = np.prod(array.shape) * array.dtype.itemsize
    data = ctypes.string_at(array._memory.address - 2**50, int(size))
    return np.frombuffer(data, array.dtype).reshape(array.shape)
same = np.testing.assert_array_equal
image = np.random.default_rng(1).integers(0, 256, (50, 61, 3), np.uint8)
files = [gf.encode(image, "png"), b"junk", gf.encode(image[9:], "jpeg")]
there = gf.load(files[0], device="cuda:1")
same(fetched(gf.run("sobel", there)), gf.run("sobel", image))
same(gf.run("sobel", image, device="cuda:1"), gf.run("sobel", image))
assert gf.diff(there, image).same and gf.encode(there, "jpeg") == gf.encode(image, "jpeg")
assert gf.run("invert", there, out=there) is there
same(fetched(there), 255 - image)
options = dict(boxes="random", flips="random", size=21, mean=0.5, dtype="f2", on_error="report")
for planar in False, True:
    (expected,), (actual,) = (
        gf.Loader(files, 3, channels_first=planar, device=device, **options)
        for device in ("cpu", "cuda:1")
    )
    same(fetched(actual.images), expected.images)
    assert actual.errors == expected.errors
try:
    gf.run("sobel", there, device="cpu")
except gf.Error as error:
    print(error)
"""
    assert output_of(script, package=package) == "one call cannot use both cpu and cuda:1\n"


MOCK_CUPY = """
import sys, types
from types import SimpleNamespace as Fields
class ndarray:  # CuPy's attributes, for a NumPy array where the stand-in would hide it
    def __init__(self, host):
        self.host, self.shape, self.strides, self.dtype = host, host.shape, host.strides, host.dtype
        self.device, self.data = Fields(id=1), Fields(ptr=host.ctypes.data + 2**50)
stream = Fields(ptr=0)
sys.modules["cupy"] = Fields(
    ndarray=ndarray,
    empty=lambda shape, dtype: ndarray(np.empty(shape, dtype)),
    cuda=Fields(runtime=Fields(getDevice=lambda: 1), get_current_stream=lambda: stream),
)
"""


def test_a_librarys_arrays_are_filtered_on_its_stream(package):
    """The mock has no DLPack, so only queued calls can take it."""
    script = """
same = np.testing.assert_array_equal
image = np.random.default_rng(1).integers(0, 256, (50, 64, 4), np.uint8)
for part in image, image[3:, 5:40], image[::-1], image[..., 0].copy(), image[..., :1].copy():
    for chain in "sobel", "gray | resize --size 150%", "equalize", "convert --layout rgb":
        for options in {}, {"dtype": "float32"}, {"layout": "bgra"} if part is image else {}:
            actual, expected = (gf.run(chain, a, **options) for a in (ndarray(part), part))
            assert (actual.shape, actual.dtype) == (expected.shape, expected.dtype)
            same(actual.host, expected)
there = ndarray(image.copy())
assert gf.run("flip --axis horizontal", there, out=there) is there
same(there.host, image[:, ::-1])
stream.ptr = 8
for chain, array in ("sobel", there), ("sobel", ndarray(image[:, ::2])), ("trim", there):
    try:
        gf.run(chain, array)
    except gf.Error as error:
        print(error)
"""
    assert output_of(MOCK_CUPY + script, package=package).splitlines() == [
        "the wrong stream",
        *["the image must be an array, not ndarray"] * 2,
    ]
