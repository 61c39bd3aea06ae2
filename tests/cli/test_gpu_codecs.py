"""Real files through a GPU's codecs."""

import json
import re
import shutil
import subprocess

import cv2
import numpy as np
import pytest
from PIL import Image
from profiles import P3
from support import noise


def convert_tree(gf, source, device, *args):
    """Returns what became of each file, and what -v said."""
    done = gf.run("batch", "convert", source, device, "--device", device, "--json", "-v", *args)
    outcomes = [json.loads(line) for line in done.stdout.splitlines()]
    return {
        each["input"]: (each["status"], each["error"]) for each in outcomes
    }, done.stderr.decode()


def test_jpeg_files_have_the_cpus_bytes(gf, gpu, corpus):
    args = "--format", "jpg", "--include", "*.jpg", "--include", "clic*"
    on_gpu, said = convert_tree(gf, corpus, "cuda", *args)
    assert on_gpu == convert_tree(gf, corpus, "cpu", *args)[0]
    assert "files encoded: " in said and "files encoded: 0 on the GPU" not in said
    assert "files decoded: " in said and "files decoded: 0 on the GPU" not in said
    for path in (gf.dir / "cpu").rglob("*.jpg"):
        assert (
            path.read_bytes() == (gf.dir / "cuda" / path.relative_to(gf.dir / "cpu")).read_bytes()
        )


@pytest.mark.parametrize("size", [200, 512, 1000])
@pytest.mark.parametrize("name", ["desk-22mp.jpg", "roses-16mp.jpg", "table-10mp.jpg"])
def test_thumbnails_have_the_cpus_pixels(gf, gpu, corpus, name, size):
    command = "thumbnail", "--size", size, corpus / "photos" / name
    assert b"decoded on the GPU" in gf.run(*command, "gpu.ppm", "--device", "cuda", "-v").stderr
    gf.ok(*command, "cpu.ppm", "--device", "cpu")
    assert (gf.dir / "gpu.ppm").read_bytes() == (gf.dir / "cpu.ppm").read_bytes()


@pytest.mark.parametrize("folder", ["photos", "screens", "pairs"])
def test_png_files_are_sound_and_small(gf, gpu, corpus, folder):
    _, said = convert_tree(gf, corpus / folder, "cuda", "--include", "*.png")
    assert "files encoded: " in said and "files encoded: 0 on the GPU" not in said
    outputs = sorted((gf.dir / "cuda").glob("*.png"))
    assert outputs
    for path in outputs:
        ours = cv2.imread(str(path), cv2.IMREAD_UNCHANGED)
        assert np.array_equal(
            ours, cv2.imread(str(corpus / folder / path.name), cv2.IMREAD_UNCHANGED)
        )
        if ours.nbytes >= 256 << 10:
            assert path.stat().st_size <= 1.02 * cv2.imencode(".png", ours)[1].size, path.name
    if not shutil.which("pngcheck"):
        pytest.skip("all passed but pngcheck, which is missing")
    subprocess.run(["pngcheck", "-q", *outputs], check=True)


@pytest.mark.parametrize("memory", ["6G", "256M"])
def test_png_files_are_decoded_in_groups(gf, gpu, rng, memory):
    source = gf.dir / "in"
    source.mkdir()
    for i in range(96):
        shape = 520 + i, 600 - i, [1, 3, 4][i % 3]
        picture = np.cumsum(rng.integers(-2, 3, shape), axis=1)
        cv2.imwrite(str(source / f"{i}.png"), picture.astype(np.uint16 if i % 5 == 0 else np.uint8))
    damaged = bytearray((source / "7.png").read_bytes())
    damaged[len(damaged) // 2] ^= 1
    (source / "7.png").write_bytes(damaged)

    args = "--format", "npy", "--threads", "2"
    on_gpu, said = convert_tree(gf, source, "cuda", "--gpu-memory", memory, *args)
    assert on_gpu == convert_tree(gf, source, "cpu", *args)[0]
    assert [status for status, _ in on_gpu.values()].count("failed") == 1
    assert int(re.search(r"files decoded: (\d+) on the GPU", said)[1]) >= 4
    outputs = sorted((gf.dir / "cpu").glob("*.npy"))
    assert len(outputs) == 95
    for path in outputs:
        assert path.read_bytes() == (gf.dir / "cuda" / path.name).read_bytes()


@pytest.mark.parametrize("name", ["out.jpg", "out.png"])
def test_metadata_is_carried(gf, gpu, rng, name):
    exif = Image.Exif()
    exif[315] = "Artist"
    picture = Image.fromarray(noise(rng, (300, 400, 3)))
    picture.save(gf.dir / "in.png", icc_profile=P3.icc(), exif=exif)
    assert b"encoded on the GPU" in gf.run("sobel", "in.png", name, "--device", "cuda", "-v").stderr
    written = Image.open(gf.dir / name)
    assert written.info["icc_profile"] == Image.open(gf.dir / "in.png").info["icc_profile"]
    assert written.getexif()[315] == "Artist"


def test_a_size_of_memory_is_checked_on_any_device(gf, rng):
    gf.save("in.npy", noise(rng, (3, 4, 3)))
    gf.ok("sobel", "in.npy", "out.png", "--gpu-memory", "2G")
    assert "--gpu-memory must be" in gf.fails("sobel", "in.npy", "out.png", "--gpu-memory", "2")
