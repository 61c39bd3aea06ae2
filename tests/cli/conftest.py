import os
import shutil
import subprocess
from pathlib import Path

import numpy as np
import pytest
from support import PROGRAM, Program


@pytest.fixture
def gf(tmp_path):
    return Program(tmp_path)


@pytest.fixture
def rng():
    return np.random.default_rng(int(os.environ.get("GPUFILTER_SEED", "1")))


@pytest.fixture(scope="session")
def corpus():
    path = os.environ.get("GPUFILTER_CORPUS")
    if not path or not Path(path).is_dir():
        pytest.skip("GPUFILTER_CORPUS names no directory")
    return Path(path).resolve()


@pytest.fixture
def opencv():
    if not (PROGRAM.parent / "gpufilter-opencv.so").exists():
        pytest.skip("the OpenCV module was not built")


@pytest.fixture(scope="session")
def has_gpu():
    listing = subprocess.run([PROGRAM, "devices"], capture_output=True, text=True, check=True)
    found = "cuda:0" in listing.stdout
    if not found and os.environ.get("GPUFILTER_REQUIRE_GPU") == "1":
        pytest.fail("there is no GPU, and GPUFILTER_REQUIRE_GPU is set")
    return found


@pytest.fixture
def gpu(has_gpu):
    if not has_gpu:
        pytest.skip("there is no GPU")


@pytest.fixture(scope="session")
def cjpeg():
    """libjpeg-turbo's own encoder, for samplings and tables that Pillow cannot write."""
    if not shutil.which("cjpeg"):
        pytest.skip("cjpeg is missing")

    def encode(rgb, *options):
        ppm = b"P6 %d %d 255\n" % rgb.shape[1::-1] + rgb.tobytes()
        done = subprocess.run(["cjpeg", *options], input=ppm, capture_output=True, check=True)
        return done.stdout

    return encode
