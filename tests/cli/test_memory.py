"""Whole commands, with each of their allocations failing in turn, the libraries' too."""

import json
import os
import shutil
import socket
import struct
import subprocess
from pathlib import Path

import pytest
from batches import picture, plant
from PIL import Image
from profiles import P3
from support import PROGRAM, noise, writable_formats
from tags import camera_file

STARVED = PROGRAM.with_name("test_starved")
pytestmark = pytest.mark.skipif(not STARVED.exists(), reason="test_starved was not built")


class Starved:
    """One process that runs a command over and over; see tests/starve/starve.c."""

    def __init__(self, directory, args, threads):
        self.directory = directory
        self.logs = [directory / "stdout", directory / "stderr"]
        self.socket, theirs = socket.socketpair()
        self.socket.settimeout(120)
        with theirs, open(self.logs[0], "ab") as out, open(self.logs[1], "ab") as err:
            command = [STARVED, *args, f"--threads={threads}"]
            self.process = subprocess.Popen(
                command, cwd=directory, stdin=theirs, stdout=out, stderr=err
            )

    def run(self, victim):
        """Returns the status, the messages, what was made and the number of allocations."""
        out = self.directory / "out"
        shutil.rmtree(out, ignore_errors=True)
        out.mkdir()
        for log in self.logs:
            os.truncate(log, 0)
        self.socket.send(struct.pack("i", victim))
        reply = self.socket.recv(8)
        printed, messages = (log.read_text() for log in self.logs)
        assert reply, f"allocation {victim} ended the process: {messages}"
        files = (path for path in out.rglob("*") if path.is_file() and path.suffix != ".records")
        made = {path.relative_to(out): path.read_bytes() for path in files}
        status, allocations = struct.unpack("ii", reply)
        return status, messages, (printed, made), allocations

    def open_files(self):
        return len(list(Path(f"/proc/{self.process.pid}/fd").iterdir()))


def starve(gf, *args, threads=1, status=0):
    """Each run gives the right result, or a message and whole files only. They go in out/."""
    if not STARVED.exists():
        pytest.skip("test_starved was not built")
    starved = Starved(gf.dir, args, threads)
    try:
        starved.run(0)  # what is loaded once is not the command's
        healthy, messages, expected, allocations = starved.run(0)
        assert healthy == status, messages
        open_files, refusals = starved.open_files(), 0
        for victim in range(1, allocations + 1):
            actual, messages, result, _ = starved.run(victim)
            context = f"allocation {victim} of {allocations}: {messages}"
            if actual == 2:
                refusals += 1
                assert messages.startswith("gpufilter: ") and messages.count("\n") == 1, context
                assert "memory" in messages.lower(), context
                whole = result[1].items() <= expected[1].items()
                assert whole or args[0] == "regress", context  # its report tells of the failure
            else:
                wrong = [path for path in expected[1] if result[1].get(path) != expected[1][path]]
                assert (actual, result[0], wrong) == (status, expected[0], []), context
        assert refusals > 0
        assert starved.open_files() == open_files
        starved.socket.close()
        assert starved.process.wait(120) == 0, starved.logs[1].read_text()
    finally:
        starved.process.kill()


def tagged(gf, name, **options):
    """A picture with an orientation, a profile and a resolution, where the format has them."""
    exif = Image.Exif()
    exif[274] = 6
    image = Image.fromarray(picture(1, (40, 48))).convert(options.pop("mode", "RGB"))
    options = {"exif": exif, "icc_profile": P3.icc(), "dpi": (300, 300), **options}
    image.save(gf.dir / name, **options)
    return name


@pytest.mark.parametrize("extension", writable_formats())
def test_writing_and_reading_back(gf, monkeypatch, extension):
    # OpenEXR 3.1 leaks the attributes of a header that it cannot finish, and libheif its codec.
    if extension in ("exr", "avif"):
        monkeypatch.setenv("ASAN_OPTIONS", "detect_leaks=0")
    kept = extension in ["png", "jpeg", "tiff", "webp", "avif"]
    source = tagged(gf, "in.png", mode="RGBA", icc_profile=P3.icc() if kept else None)
    starve(gf, "convert", source, f"out/a.{extension}")
    gf.ok("convert", source, f"a.{extension}")
    shape = ["--raw={}x{}:rgba".format(*Image.open(gf.dir / source).size)] * (extension == "raw")
    starve(gf, "convert", f"a.{extension}", "out/a.png", *shape)


@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("a.jpg", {"progressive": True}),
        ("a.jpg", {"mode": "CMYK"}),
        ("a.png", {"mode": "P", "transparency": 0}),
        ("a.gif", {}),
        ("a.tif", {"compression": "jpeg"}),
    ],
)
def test_reading_other_kinds(gf, name, options):
    starve(gf, "convert", tagged(gf, name, **options), "out/a.png", "--compression=6")


@pytest.mark.parametrize("extension", ["png", "gif", "webp", "tif"])
def test_reading_a_later_frame(gf, extension):
    first, second = (Image.fromarray(picture(seed)) for seed in (1, 2))
    first.save(gf.dir / f"a.{extension}", save_all=True, append_images=[second])
    starve(gf, "convert", f"a.{extension}", "out/a.npy", "--frame=1")


@pytest.mark.parametrize("extension", ["png", "jpg"])
def test_threads_are_not_left_waiting(gf, rng, extension):
    gf.ok("convert", gf.save("in.npy", noise(rng, (500, 400, 3)) // 64), f"a.{extension}")
    starve(gf, "sobel", f"a.{extension}", f"out/a.{extension}", threads=3)


@pytest.mark.parametrize(
    "chain",
    [
        "gray | box --border wrap | sobel | equalize | transpose | threshold --level otsu",
        "gaussian --sigma 1 | sharpen | convolve --kernel @kernel | median | erode",
        "thumbnail --size 9 | blend --with in.jpg | crop --area 2x2+1+1 | expr --formula v*x",
        "pad --margin 2 --background '#f008' | trim | deskew | resize --size 9 --like pillow",
        "rotate --angle 9 | warp --matrix '.4,0,0;0,.4,0' | resize --size 9x3 --fit contain",
        "field 'sin(x) * y' --size 9x9 --colormap magma | levels --gamma 2 | resize --size 50%",
    ],
)
def test_chains(gf, chain):
    (gf.dir / "kernel").write_text("1 2 3", "utf-16")
    source = [] if chain.startswith("field") else [tagged(gf, "in.jpg")]
    starve(gf, "run", chain, *source, "out/a.png")


def excuse_little_cms(gf, monkeypatch):
    """2.14 leaks the curves of a transform that it cannot finish. Other leaks still count."""
    (gf.dir / "leaks").write_text("leak:liblcms2.so\n")
    monkeypatch.setenv("LSAN_OPTIONS", "suppressions=leaks:print_suppressions=0")


@pytest.mark.parametrize("depth", [8, 16])
def test_converting_colours(gf, monkeypatch, depth):
    if depth == 8:
        excuse_little_cms(gf, monkeypatch)
    starve(gf, "convert", tagged(gf, "a.png"), "out/a.ppm", f"--depth={depth}")


def test_trimming_a_palette_file(gf):
    Image.new("P", (9, 9)).save(gf.dir / "a.png")
    starve(gf, "trim", "a.png", "out/a.png")


def test_stats(gf):
    starve(gf, "stats", tagged(gf, "a.png"), "--json")


@pytest.mark.parametrize("threads", [1, 3])
def test_batch(gf, threads):
    plant(gf.dir / "src", ["a.png", "d/b.jpg", "d/e/c"])
    starve(gf, "batch", "invert", "src", "out", threads=threads)


def test_batch_with_a_list_and_records(gf):
    plant(gf.dir / "src", ["a.png", "b.ppm"])
    (gf.dir / "list").write_text("a.png\nb.ppm\n")
    command = "batch", "invert", "src", "dst", "--files", "list"
    gf.ok(*command)
    starve(gf, *command, "--json")


@pytest.mark.parametrize("metric", ["exact", "yiq"])
def test_diff(gf, metric):
    plant(gf.dir, ["a.png", "b.jpg", "mask.ppm"], (30, 40))
    options = "--json", "--ssim", "--ignore=2x2+0+0", f"--metric={metric}"
    starve(gf, "diff", "a.png", "b.jpg", "out/d.png", *options, status=1)
    starve(gf, "diff", "a.png", "b.jpg", "--mask=mask.ppm")


def test_diff_of_frames_and_bands(gf, rng):
    for name, count in ("a.png", 2), ("b.png", 3):
        first, *rest = (Image.fromarray(noise(rng, (6, 8, 3))) for _ in range(count))
        first.save(gf.dir / name, save_all=True, append_images=rest)
    bands = rng.random((3, 4, 5))
    arrays = gf.save("a.npy", bands), gf.save("b.npy", bands + 1e-12)
    for a, b in ("a.png", "b.png"), arrays:
        starve(gf, "diff", a, b, "out/d.png", "--json", "--ignore=2x2+0+0", status=1)
        starve(gf, "diff", b, b, "--json")


def test_regress(gf):
    plant(gf.dir / "old", ["same.png", "d/changed.png", "missing.ppm"])
    plant(gf.dir / "new", ["same.png", "added.ppm", "d/changed.png"])
    rule = '{"glob": "d/*", "tolerance": 1, "ignore": ["2x2+0+0"]}'
    (gf.dir / "settings").write_text(f'{{"version": 1, "rules": [{rule}]}}')
    options = "--config=settings", "--report=out", "--junit=out/junit.xml", "--markdown=out/a.md"
    starve(gf, "regress", "old", "new", *options, status=1)


def test_accepting(gf):
    """Not through starve(), since a refusal has a line for the image and one for the update."""
    if not STARVED.exists():
        pytest.skip("test_starved was not built")
    plant(gf.dir / "new", ["a.ppm", "b.ppm"])
    (gf.dir / "old").mkdir()
    images = json.loads(gf.run("regress", "old", "new", "--json").stdout)["images"]
    (gf.dir / "list").write_text("".join(f"{i['fingerprint']} {i['path']}\n" for i in images))
    starved = Starved(gf.dir, ["regress", "out", "new", "--update", "--accept=list"], 1)
    try:
        _, _, (_, expected), allocations = starved.run(0)
        assert len(expected) == 2
        for victim in range(1, allocations + 1):
            status, messages, (_, made), _ = starved.run(victim)
            assert (status, made) in [(0, expected), (2, {})]
            assert status == 0 or "memory" in messages.lower()
        starved.socket.close()
        assert starved.process.wait(120) == 0
    finally:
        starved.process.kill()


@pytest.mark.parametrize(("keep", "output"), [("safe", "webp"), ("safe", "png"), ("all", "jpg")])
def test_selecting_metadata(gf, rng, keep, output):
    (gf.dir / "in.jpg").write_bytes(camera_file(rng))
    starve(gf, "invert", "in.jpg", f"out/a.{output}", "--keep", keep)


def test_a_lossless_transform(gf, monkeypatch, rng):
    monkeypatch.setenv("ASAN_OPTIONS", "detect_leaks=0")  # TurboJPEG 2.1 leaks half a handle
    (gf.dir / "in.jpg").write_bytes(camera_file(rng))
    starve(gf, "run", "transpose | crop --area 9x9+0+0", "in.jpg", "out/a.jpg", "--lossless")
