"""The Python package on a real GPU, with the libraries that people bring to it."""

import threading

import numpy as np
import pytest
from package import gf as py
from support import noise
from test_python_batch import files_of_every_kind, random_options

same = np.testing.assert_array_equal


@pytest.fixture
def torch(gpu):
    return pytest.importorskip("torch")


def test_cupy_arrays_follow_their_stream(gpu, rng):
    cupy = pytest.importorskip("cupy")
    image = noise(rng, (3000, 4096, 3))  # large enough to be read where it lies
    with cupy.cuda.Stream(non_blocking=True):
        result = py.run("sobel | gray", ~cupy.asarray(~image))
        assert np.array_equal(result.get(), py.run("sobel | gray", image))


def test_pytorch_tensors_stay_on_their_gpu_and_follow_its_stream(torch, rng):
    image = noise(rng, (1080, 1920, 3))
    files = [py.encode(image[: 300 + i, : 400 - i], "jpeg") for i in range(100)] + [b"junk"]
    with torch.cuda.stream(torch.cuda.Stream()):
        late = torch.from_numpy(255 - image).cuda()
        py.run("sobel", late.clone().bitwise_not_())  # loading a kernel may wait
        torch.cuda._sleep(4 * 10**9)
        result = py.run("sobel", late.bitwise_not_())
        assert not torch.cuda.current_stream().query()
        assert result.is_cuda and np.array_equal(result.cpu(), py.run("sobel", image))
        options = {"resize": 256, "crop": 224, "std": 0.2, "dtype": "float16", "on_error": "report"}
        expected = py.load_batch(files, channels_first=True, **options).images
        actual = py.load_batch(files, channels_first=True, device="cuda", **options).images
        assert np.array_equal(torch.from_dlpack(actual).cpu(), expected)


def test_jax_arrays_stay_on_their_gpu(gpu, rng, monkeypatch):
    monkeypatch.setenv("XLA_PYTHON_CLIENT_PREALLOCATE", "false")
    jax = pytest.importorskip("jax")
    image = noise(rng, (300, 400, 3))
    there = jax.numpy.asarray(image)
    result = py.run("sobel", there)
    assert result.devices() == there.devices()
    same(result, py.run("sobel", image))


def test_tensors_of_any_depth_and_part(torch, rng):
    for dtype in np.uint8, np.uint16, np.float32:
        image = noise(rng, (2100, 2800, 3), dtype)
        there = torch.from_numpy(image).cuda()
        for part in np.s_[:], np.s_[5:, 16:], np.s_[3:90, 7:200], np.s_[::2]:
            for chain in "sobel", "gaussian --sigma 2 | resize --size 40%", "equalize":
                same(py.run(chain, there[part]).cpu(), py.run(chain, image[part]))


def test_a_loader_gives_the_cpus_batches(torch, rng):
    photos = [py.encode(noise(rng, (200 + i, 300, 3)), "jpeg") for i in range(40)]
    for i in range(12):
        files = [*files_of_every_kind(rng), *photos, b"junk"]
        options = {"boxes": "random", "flips": "random", "shuffle": True, "on_error": "report"}
        options |= {"dtype": ("uint8", "float16", "float32")[i % 3], "channels_first": i % 2}
        options |= random_options(rng)
        loaders = (py.Loader(files, 24, device=device, **options) for device in ("cpu", "cuda"))
        for expected, actual in zip(*loaders, strict=True):
            same(torch.from_dlpack(actual.images).cpu(), expected.images)
            assert actual.errors == expected.errors


def test_a_batch_outlives_the_work_that_was_queued_on_it(torch):
    files = [b"P5 1 1 255 %c" % level for level in range(65, 75)]
    with torch.cuda.stream(torch.cuda.Stream()):
        copies = []
        for batch in py.Loader(files, 1, size=64, device="cuda"):
            torch.cuda._sleep(10**8)
            copies.append(torch.from_dlpack(batch.images).clone())
        assert [copy.unique().tolist() for copy in copies] == [[i] for i in range(65, 75)]


def test_a_graph_can_be_captured_while_a_loader_prefetches(torch):
    """In the mode that torch.compile uses."""
    capturing = threading.Event()

    class Files(list):
        def __getitem__(self, index):
            assert index == 0 or capturing.wait(60)
            return super().__getitem__(index)

    batches = iter(py.Loader(Files([b"P5 1 1 255 A"] * 3), 1, size=64, device="cuda"))
    total = torch.from_dlpack(next(batches).images).int()
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph, capture_error_mode="thread_local"):
        capturing.set()
        later = list(batches)
        total += 1
    graph.replay()
    assert total.unique().tolist() == [66] and len(later) == 2


def test_a_loader_fills_the_callers_tensors(torch):
    files = [b"P5 1 1 255 %c" % level for level in range(65, 75)]
    out = [torch.empty((1, 64, 64, 3), dtype=torch.uint8, device="cuda") for _ in range(3)]
    with torch.cuda.stream(torch.cuda.Stream()):
        copies = []
        for batch in py.Loader(files, 1, size=64, out=out):
            torch.cuda._sleep(10**8)
            copies.append(batch.images.clone())
        assert [copy.unique().tolist() for copy in copies] == [[i] for i in range(65, 75)]
