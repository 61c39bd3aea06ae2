"""Runs the built program in a scratch directory, on NumPy arrays or on files."""

import functools
import os
import shutil
import subprocess
from pathlib import Path

import numpy as np
import pytest

ROOT = Path(__file__).resolve().parents[2]
PROGRAM = Path(os.environ.get("GPUFILTER_PROGRAM", ROOT / "build/gpufilter")).resolve()
DTYPES = [np.uint8, np.uint16, np.float32]
PAD_MODES = {"replicate": "edge", "reflect101": "reflect", "wrap": "wrap", "constant": "constant"}


def full(dtype):
    return 1.0 if dtype == np.float32 else np.iinfo(dtype).max


def noise(rng, shape, dtype=np.uint8):
    if dtype == np.float32:
        return rng.random(shape, dtype=np.float32)
    return rng.integers(0, full(dtype), shape, dtype=dtype, endpoint=True)


def rounded(values, dtype):
    """Real numbers as the product stores them: half up, then saturated."""
    if dtype == np.float32:
        return values.astype(dtype)
    return np.clip(np.floor(values + 0.5), 0, full(dtype)).astype(dtype)


def padded(image, radius, border):
    sides = [(radius, radius)] * 2 + [(0, 0)] * (image.ndim - 2)
    return np.pad(image, sides, mode=PAD_MODES[border])


def assert_exact(actual, expected):
    """Equal for integers; floats, which are never called exact, to a few roundings."""
    assert actual.shape == expected.shape
    if actual.dtype == np.float32:
        np.testing.assert_allclose(actual, expected, rtol=1e-5, atol=1e-5)
    else:
        np.testing.assert_array_equal(actual, expected)


def assert_within_1(actual, real):
    """Within one level, at the image's own depth, of the formula in real numbers."""
    if actual.dtype == np.float32:
        assert_exact(actual, real)
    else:
        assert actual.shape == real.shape
        assert np.abs(actual - np.clip(real, 0, full(actual.dtype))).max() <= 1


@functools.cache
def writable_formats():
    """As the program lists them, so that a new one is tested unasked. Some need a module."""

    def write(name):
        command = [PROGRAM, "field", "x", "-", "--size=64x64", "--format", name]
        return subprocess.run(command, capture_output=True).stderr.decode()

    names = write("?").split("choose from")[1].split()
    assert "png" in names
    complete = PROGRAM.with_name("gpufilter-opencv.so").exists()
    return [name for name in names if complete or "module" not in write(name)]


@functools.cache
def sanitized():
    return b"__asan_init" in PROGRAM.read_bytes()


def strace(*options):
    """The start of a command that tampers with a program's system calls."""
    quiet = ["strace", "-f", "-o", os.devnull]
    if not shutil.which("strace") or subprocess.run([*quiet, "true"]).returncode:
        pytest.skip("strace is missing, or not allowed")
    return [*quiet, "-E", "LSAN_OPTIONS=detect_leaks=0", *options]  # that needs ptrace itself


class Program:
    def __init__(self, directory):
        self.dir = directory

    def run(self, *args, env=None, **options):
        environment = {**os.environ, **(env or {})}
        options = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, **options}
        command = [PROGRAM, *(a if isinstance(a, bytes) else str(a) for a in args)]
        return subprocess.run(command, cwd=self.dir, env=environment, timeout=120, **options)

    def ok(self, *args, **options):
        """Expects silent success, and returns standard output."""
        done = self.run(*args, **options)
        assert (done.returncode, done.stderr) == (0, b"")
        return done.stdout

    def fails(self, *args, **options):
        """Expects status 2 and one line, which it returns."""
        done = self.run(*args, **options)
        assert done.returncode == 2, done.stderr
        assert not done.stdout
        assert done.stderr.startswith(b"gpufilter: ") and done.stderr.count(b"\n") == 1
        return done.stderr.decode()

    def save(self, name, image):
        np.save(self.dir / name, image)
        return name

    def load(self, name):
        return np.load(self.dir / name)

    def decode(self, file, *args):
        """The pixels of a file's bytes."""
        (self.dir / "in.image").write_bytes(file)
        self.ok("convert", "in.image", "out.npy", *args)
        return self.load("out.npy")

    def refuses(self, file, *args):
        """Why a file's bytes cannot be read."""
        (self.dir / "in.image").write_bytes(file)
        return self.fails("convert", "in.image", "out.npy", *args)

    def apply(self, chain, image, *args, device="ref"):
        """Runs a chain on an array of grey, grey and alpha, RGB or RGBA."""
        self.ok("run", chain, self.save("in.npy", image), "out.npy", "--device", device, *args)
        return self.load("out.npy")
