"""Images are not held whole, by the host or by a GPU that has too little room."""

import subprocess
import sys

import numpy as np
import pytest
from PIL import Image
from profiles import SRGB, Space
from support import PROGRAM, noise, sanitized

WIDTH, HEIGHT = 4000, 16000  # 192 MB
measures_memory = pytest.mark.skipif(sanitized(), reason="AddressSanitizer keeps freed memory")

# A child's peak starts from its parent's, so a small process starts it.
METER = """
import os, sys
_, status, usage = os.wait4(os.posix_spawn(sys.argv[1], sys.argv[1:], os.environ), 0)
print(status, usage.ru_maxrss, file=sys.stderr)
"""


def peak_megabytes(gf, *args, source="true"):
    command = [sys.executable, "-S", "-c", METER, PROGRAM, *args, "--threads=2"]
    with subprocess.Popen(source, shell=True, cwd=gf.dir, stdout=subprocess.PIPE) as feeder:
        done = subprocess.run(command, cwd=gf.dir, stdin=feeder.stdout, capture_output=True)
    status, kilobytes = done.stderr.split()[-2:]
    assert status == b"0", done.stderr
    return int(kilobytes) / 1000


BLACK = f"printf 'P6 {WIDTH} {HEIGHT} 255 '; head -c {WIDTH * HEIGHT * 3} /dev/zero"


@measures_memory
@pytest.mark.parametrize(
    "chain",
    [
        "box --radius 3 | sobel",
        "crop --area 100x100+5+9000 | invert",
        "resize --size 25x100",
        "resize --size 25x100 --filter nearest",
        "resize --size 2x2 --fit exact --filter nearest",
    ],
)
def test_a_chain_streams(gf, chain):
    assert peak_megabytes(gf, "run", chain, "-", "out.png", source=BLACK) < 110


@measures_memory
def test_a_watermark_is_not_kept_for_every_profile(gf):
    (gf.dir / "src").mkdir()
    for i in range(60):
        profile = Space(f"Gamma {i}", SRGB.primaries, 1.5 + i / 100).icc()
        Image.new("RGB", (8, 8)).save(gf.dir / f"src/{i}.png", icc_profile=profile)
    Image.new("RGBA", (1000, 1000), (200, 100, 50, 255)).save(gf.dir / "mark.png")  # 4 MB
    assert peak_megabytes(gf, "batch", "blend --with mark.png", "src", "dst") < 140
    corners = [Image.open(gf.dir / f"dst/{i}.png").getpixel((0, 0)) for i in (0, 59)]
    assert corners[0][1] + 15 < corners[1][1]  # each has the mark in its own colours


@measures_memory
@pytest.mark.parametrize("name", ["a.png", "a.jpg", "a.tif"])
def test_a_format_streams(gf, name):
    stored = ["--compression=0"] * (name == "a.tif")
    assert peak_megabytes(gf, "convert", "-", name, *stored, source=BLACK) < 110
    assert peak_megabytes(gf, "convert", name, "/dev/null", "--format=ppm") < 90
    piped = peak_megabytes(gf, "convert", "-", "/dev/null", "--format=ppm", source=f"cat {name}")
    assert piped < 90
    (gf.dir / name).unlink()


def test_rows_that_are_skipped_or_gathered(gf, rng):
    image = np.tile(noise(rng, (1013, 4000, 3)), (4, 1, 1))
    header = b"P6 4000 4052 255 "
    for rows in [3, 50]:
        size = ["--size", f"4000x{rows}", "--fit=exact", "--filter=nearest"]
        gf.ok("resize", "-", "out.png", *size, input=header + image.tobytes())
        picked = ((np.arange(rows) + 0.5) * (len(image) / rows)).astype(int)
        assert np.array_equal(gf.decode((gf.dir / "out.png").read_bytes()), image[picked])
    # A strip of this PNG is all of it, and a strip of NumPy is a row.
    for name in ["a.png", "a.npy"]:
        gf.ok("resize", "-", name, "--size=100x", input=header + image.tobytes())
    assert np.array_equal(gf.decode((gf.dir / "a.png").read_bytes()), gf.load("a.npy"))


def test_a_long_pipe_that_must_be_rewound(gf, rng):
    image = np.tile(noise(rng, (1013, 3000), np.float32), (3, 1))
    stream = b"Pf\n3000 3039\n-1.0\n" + image[::-1].tobytes()
    for directory in [gf.dir, gf.dir / "missing"]:
        options = {"input": stream, "env": {"TMPDIR": str(directory)}}
        assert gf.ok("convert", "-", "-", "--format=raw", **options) == image.tobytes()
    assert not list(gf.dir.iterdir())


@pytest.mark.parametrize(
    "chain",
    [
        "sobel | rotate --angle 90 | gaussian --sigma 3 --border wrap | flip --axis vertical",
        "equalize | mix --with in.npy | blend --with in.npy --at 70,-9 --opacity 0.5 | transpose",
        "resize --size 300x20 --fit exact | expr --formula 'v * sin(x + y)'",
    ],
)
@pytest.mark.parametrize("shape", [(1100, 1300, 3), (12, 400000, 4)])
def test_a_gpu_with_little_memory(gf, gpu, rng, chain, shape):
    image = noise(rng, shape)
    budgeted = gf.apply(chain, image, "--gpu-memory=4M", device="cuda")
    assert np.array_equal(budgeted, gf.apply(chain, image, device="cpu"))
