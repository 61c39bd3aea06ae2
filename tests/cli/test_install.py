"""The installed package, moved away from its prefix, as programs and build systems use it."""

import os
import re
import shutil
import subprocess

import cv2
import numpy as np
import pytest
from PIL import Image
from support import PROGRAM, ROOT, sanitized

BUILD = PROGRAM.parent
SAMPLE = ROOT / "sample_images/color.png"

pytestmark = pytest.mark.skipif(
    not (BUILD / "CMakeCache.txt").exists(), reason="the program is not in its build directory"
)


def output(*command, **options):
    done = subprocess.run(command, capture_output=True, text=True, **options)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def test_the_library_exports_the_header_and_nothing_else():
    header = (ROOT / "include/gpufilter.h").read_text()
    declared = re.findall(r"^GF_API .*?(\w+)\(", header, re.M)
    library = BUILD / "libgpufilter.so"
    exported = output("nm", "--dynamic", "--defined-only", "--format=just-symbols", library)
    assert "gf_chain_run" in declared and sorted(exported.split()) == sorted(declared)
    assert re.search(r"SONAME +libgpufilter\.so\.1\n", output("objdump", "-p", library))


@pytest.mark.parametrize("compiler", ["cc -xc -std=c99", "c++ -xc++ -std=c++11"])
def test_the_header_stands_alone(compiler):
    strict = ["-pedantic-errors", "-Wall", "-Wextra", "-Werror", "-fsyntax-only"]
    assert output(*compiler.split(), *strict, ROOT / "include/gpufilter.h") == ""


def test_the_package_depends_on_all_that_is_loaded_on_demand():
    paths = [*ROOT.glob("io/*/*.c"), *ROOT.glob("workflows/*/*.c")]
    sources = "".join(path.read_text() for path in paths)
    loaded = {name + version for name, version in re.findall(r'"(lib\w+)\.so\.(\d+)"', sources)}
    package = (ROOT / "cmake/Package.cmake").read_text()
    listed = {name.replace("-", "") for name in re.findall(r"lib[\w-]+", package)}
    assert {"libgif7", "libcjson1"} <= loaded <= listed


def test_a_moved_installation_serves_users_and_builders(gf, opencv):
    if sanitized():
        pytest.skip("plain programs cannot link a sanitized library")
    if not shutil.which("pkg-config"):
        pytest.skip("pkg-config is missing")

    def here(*command, **variables):
        return output(*command, cwd=gf.dir, env={**os.environ, **variables})

    def pixels(name):
        return cv2.imread(str(gf.dir / name), cv2.IMREAD_UNCHANGED)

    here("cmake", "--install", BUILD, "--prefix", gf.dir / "first")
    prefix = (gf.dir / "first").rename(gf.dir / "moved")
    for path in [*prefix.rglob("*.cmake"), *prefix.rglob("*.pc")]:
        assert str(ROOT) + "/" not in path.read_text() and "first" not in path.read_text()
    assert (prefix / "share/man/man1/gpufilter.1").read_bytes() == gf.ok("manual")

    # Only the OpenCV module knows JPEG 2000.
    here(prefix / "bin/gpufilter", "run", "gray | sobel", SAMPLE, "program.jp2")
    gf.ok("run", "gray | sobel", SAMPLE, "expected.png")
    np.testing.assert_array_equal(pixels("program.jp2"), pixels("expected.png"))

    examples = prefix / "share/doc/gpufilter/examples"
    here("cmake", "-S", examples, "-B", "found", f"-DCMAKE_PREFIX_PATH={prefix}")
    here("cmake", "--build", "found")
    here("found/edges", SAMPLE, "library.jp2")
    np.testing.assert_array_equal(pixels("library.jp2"), pixels("expected.png"))

    lib = next(prefix.rglob("libgpufilter.so")).parent
    flags = here("pkg-config", "--cflags", "--libs", "gpufilter", PKG_CONFIG_PATH=lib / "pkgconfig")
    here("cc", examples / "edges.c", *flags.split(), "-o", "edges")
    opencv_flags = ["-lopencv_imgcodecs", "-lopencv_core"]
    here("c++", "found/CMakeFiles/mat.dir/mat.cpp.o", *flags.split(), *opencv_flags, "-o", "mat")

    # The library's defaults are the program's with --strip.
    exif = Image.Exif()
    exif[0x112] = 6
    Image.open(SAMPLE).save(gf.dir / "turned.jpg", exif=exif)
    here("./edges", "turned.jpg", "library.jpg", LD_LIBRARY_PATH=lib)
    gf.ok("run", "gray | sobel", "turned.jpg", "program.jpg", "--strip")
    assert (gf.dir / "library.jpg").read_bytes() == (gf.dir / "program.jpg").read_bytes()

    expected = pixels(SAMPLE)
    height, width = expected.shape[:2]
    middle = expected[height // 4 :, width // 4 :][: height // 2, : width // 2]
    middle[:] = np.floor(cv2.blur(middle / 1.0, (11, 11), borderType=cv2.BORDER_REPLICATE) + 0.5)
    for program in ["found/mat", "./mat"]:
        here(program, SAMPLE, "blurred.png", LD_LIBRARY_PATH=lib)
        np.testing.assert_array_equal(pixels("blurred.png"), expected)
