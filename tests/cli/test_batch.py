"""Which files a batch takes, where it puts them, and what it says."""

import contextlib
import ctypes
import json
import os
import re
import shutil

import numpy as np
import pytest
from batches import assert_inverted, batch, numbered, picture, pixels, plant, start, tree
from PIL import Image


@pytest.mark.parametrize("threads", [1, 3])
def test_outputs_are_those_of_single_runs(gf, threads):
    names = plant(gf.dir / "src", ["a.png", "a.jpg", "deep/er/b.ppm"], (40, 30))
    names |= plant(gf.dir / "src", ["large.png"], (300, 400))
    Image.fromarray(picture(9)).save(gf.dir / "mark.png")
    chain = "sobel | blend --with mark.png --opacity 0.5 | transpose"
    assert gf.ok("batch", chain, "src", "dst", "--threads", threads) == b""
    assert tree(gf.dir / "dst") == set(names)
    for name in names:
        single = gf.dir / f"single{name[-4:]}"
        gf.ok("run", chain, f"src/{name}", single)
        assert single.read_bytes() == (gf.dir / "dst" / name).read_bytes()


def test_awkward_names(gf):
    names = ["a b.png", "new\nline/\t%41.png", "é.PNG", os.fsdecode(b"\xff.png"), "-v.png", "-/-"]
    pictures = plant(gf.dir / "src", [*names, "n" * 251 + ".png", ".hidden/.a.png"])
    assert len(batch(gf)["done"]) == len(pictures)
    assert_inverted(gf.dir / "dst", pictures)
    assert set(batch(gf)) == {"skipped"}


def test_json_and_failures(gf):
    plant(gf.dir / "src", ["good.png"])
    (gf.dir / "src/bad\x1b.jpg").write_text("no picture")
    (gf.dir / "src/notes.txt").write_text("words")
    done = gf.run("batch", "invert", "src/", "dst", "--json")
    error = "src/bad\x1b.jpg: not an image in any known format"
    assert done.returncode == 2
    assert done.stderr.decode() == f"gpufilter: {error}\n".replace("\x1b", "\\x1b")
    assert sorted(map(json.loads, done.stdout.splitlines()), key=lambda r: r["input"]) == [
        {
            "input": "src/bad\x1b.jpg",
            "output": "dst/bad\x1b.jpg",
            "status": "failed",
            "error": error,
        },
        {"input": "src/good.png", "output": "dst/good.png", "status": "done", "error": None},
        {"input": "src/notes.txt", "output": None, "status": "ignored", "error": None},
    ]
    assert tree(gf.dir / "dst") == {"good.png"}


def test_content_finds_images_without_an_extension(gf):
    plant(gf.dir / "src", ["scan", "b.2024", "c.v2.JPG"])
    (gf.dir / "src/camera.nef").write_bytes(b"II*\0" + bytes(60))
    (gf.dir / "src/paper.pdf").write_bytes(b"%PDF-1.4")
    assert batch(gf, "--format", "jpg")["ignored"] == {"camera.nef", "paper.pdf"}
    assert tree(gf.dir / "dst") == {"scan.jpg", "b.2024.jpg", "c.v2.jpg"}
    assert (gf.dir / "dst/scan.jpg").read_bytes().startswith(b"\xff\xd8")


@pytest.mark.parametrize("shard", ["0/1", "0/2", "1/2"])
def test_a_clash_is_refused_before_any_work(gf, shard):
    plant(gf.dir / "src", ["IMG_1.jpg", "IMG_1.png", "other.png"])
    message = gf.fails("batch", "invert", "src", "dst", "--format", "ppm", "--shard", shard)
    assert "src/IMG_1.jpg and src/IMG_1.png would both become dst/IMG_1.ppm" in message
    assert not (gf.dir / "dst").exists()


def test_dry_run(gf):
    plant(gf.dir / "src", ["a.png", "b/c.png"])
    listing = gf.ok("batch", "invert", "src", "dst", "--dry-run", "--format", "jpg")
    assert listing == b"src/a.png -> dst/a.jpg\nsrc/b/c.png -> dst/b/c.jpg\n"
    assert not (gf.dir / "dst").exists()
    batch(gf, "--include", "a.png")
    assert batch(gf, "--dry-run") == {"skipped": {"a.png"}, "planned": {"b/c.png"}}


def test_globs_repeat(gf):
    plant(gf.dir / "src", ["a.png", "b.jpg", "c.ppm", "old/d.png", "x/old/e.png", "x/f.png"])
    globs = ["--include", "*.png", "--exclude=old", "--include", "*.jpg", "--exclude", "/a.*"]
    assert batch(gf, *globs) == {"done": {"b.jpg", "x/f.png"}}


def test_version_control_and_resource_forks_are_left_alone(gf):
    reserved = [".git/lfs/objects/ab12", "d/.hg/a.png", ".svn/a.png", ".dvc/cache/a.png"]
    reserved += ["module/.git", "._a.png", "d/._b.png"]
    taken = [".github/a.png", "a.git/b.png", "a._b.png", "_.png"]
    plant(gf.dir / "src", reserved + taken)
    assert batch(gf) == {"done": set(taken)}
    listed = "\n".join(reserved + taken).encode()
    assert batch(gf, "--files", "-", input=listed) == {"skipped": set(taken)}


def test_links_and_special_files(gf):
    source = gf.dir / "src"
    pictures = plant(source, ["d/a.png"])
    for name, target in {"d/up": "..", "link.png": "d/a.png", "loop.png": "loop.png"}.items():
        (source / name).symlink_to(target)
    os.mkfifo(source / "pipe.png")
    assert batch(gf, status=2) == {
        "done": {"d/a.png", "link.png"},
        "ignored": {"d/up", "pipe.png"},
        "failed": {"loop.png"},
    }
    assert_inverted(gf.dir / "dst", pictures | {"link.png": pictures["d/a.png"]})


def obey_permissions():
    """Takes from root's next program the two capabilities that override them."""
    drop_from_bounding_set = 24
    for capability in 1, 2:
        ctypes.CDLL(None).prctl(drop_from_bounding_set, capability, 0, 0, 0)


def test_unreadable_files_and_directories(gf):
    plant(gf.dir / "src", ["a.png", "locked.png", "shut/b.png"])
    for name in "locked.png", "shut":
        (gf.dir / "src" / name).chmod(0)
    found = batch(gf, status=2, preexec_fn=obey_permissions)
    (gf.dir / "src/shut").chmod(0o700)
    assert found == {"done": {"a.png"}, "failed": {"locked.png", "shut/"}}


def test_destination_inside_source(gf):
    pictures = plant(gf.dir / "src", ["a.png", "out2/b.png"])
    (gf.dir / "alias").symlink_to("src")
    assert batch(gf, roots=("src", "src/out/x")) == {"done": set(pictures)}
    assert batch(gf, roots=("src", "alias/./out/x/")) == {"skipped": set(pictures)}
    assert_inverted(gf.dir / "src/out/x", pictures)


def test_no_input_is_overwritten_by_accident(gf):
    pictures = plant(gf.dir / "top/src", ["a.png", "src/a.png"])
    plant(gf.dir / "top", ["b.png"])
    (gf.dir / "top/src/b.png").symlink_to("../b.png")
    found = batch(gf, roots=("top/src", "top"), status=2)
    assert found == {"done": {"a.png"}, "failed": {"src/a.png", "b.png"}}
    assert np.array_equal(pixels(gf.dir / "top/src/a.png"), pictures["a.png"])


def test_lists(gf):
    plant(gf.dir / "src", ["a.png", "d/b.png", "c.png", "e\nf.png", "unlisted.png"])
    lines = f"a.png\r\n./a.png\n\n \t\nsrc/d//b.png\n{gf.dir}/src/c.png\nd\ngone.png\ngone".encode()
    assert batch(gf, "--files", "-", input=lines, status=2) == {
        "done": {"a.png", "d/b.png", "c.png"},
        "ignored": {"d"},
        "failed": {"gone.png", "gone"},
    }
    (gf.dir / "list").write_bytes(b"e\nf.png\0a.png\0")
    assert batch(gf, "-0", "--files", "list") == {"done": {"e\nf.png"}, "skipped": {"a.png"}}
    assert "add -0" in gf.fails("batch", "invert", "src", "dst", "--files", "list")


def test_nothing_is_written_outside_the_destination(gf):
    plant(gf.dir / "src", ["d/a.png", "b.png"])
    pictures = plant(gf.dir / "outside", ["a.png"])
    (gf.dir / "dst").mkdir()
    (gf.dir / "dst/d").symlink_to("../outside")
    (gf.dir / "dst/b.png").symlink_to("../outside/a.png")
    paths = ["../outside/a.png", "d/../../outside/a.png", f"{gf.dir}/outside/a.png"]
    paths += ["d/a.png", "b.png"]
    found = batch(gf, "--files", "-", input="\n".join(paths).encode(), status=2)
    assert found == {"failed": set(paths)}
    assert tree(gf.dir / "outside") == {"a.png"}
    assert np.array_equal(pixels(gf.dir / "outside/a.png"), pictures["a.png"])


@pytest.mark.parametrize(
    ("args", "words"),
    [
        (["invert", "missing", "dst"], "missing: No such file"),
        (["invert", "src/a.png", "dst"], "Not a directory"),
        (["invert", "src", "src/a.png"], "Not a directory"),
        (["invert", "src", ""], "cannot be empty"),
        (["invert", "src", "./src/"], "add --in-place"),
        (["invert", "src", "dst", "--format", "jgp"], "unknown output format"),
        (["invert", "src", "dst", "--shard", "2/2"], "from 0 to N - 1"),
        (["invert", "src", "dst", "-0"], "needs --files"),
        (["invert", "src", "dst", "--device", "cuda:0,99"], "cuda:"),
        (["field x", "src", "dst"], "reads no image"),
        (["blend --with none.png", "src", "dst"], "none.png: No such file"),
        (["blend --with -", "src", "dst", "--files", "-"], "only one input"),
    ],
)
def test_bad_requests(gf, args, words):
    plant(gf.dir / "src", ["a.png"])
    assert words in gf.fails("batch", *args)
    assert not (gf.dir / "dst").exists()


def test_a_terminal_gets_progress_and_a_summary(gf):
    plant(gf.dir / "src", numbered(5))
    (gf.dir / "src/bad.png").touch()
    near, far = os.openpty()
    process = start(gf, "invert", "src", "dst", stderr=far, env={**os.environ, "TERM": "xterm"})
    os.close(far)
    shown = b""
    with contextlib.suppress(OSError):  # how a terminal's end is told
        while part := os.read(near, 4096):
            shown += part
    assert process.communicate()[0] == b""
    assert re.search(rb"\[[#-]+\] \d/6, [\d.]+ files/s, [\d.]+ s left", shown)
    assert b"gpufilter: src/bad.png: the file is empty\r\n" in shown
    assert b"\x1b[Kgpufilter: 5 done, 0 skipped, 0 ignored, 1 failed in " in shown


@pytest.mark.parametrize("device", ["cuda", "cuda:0,0"])
def test_gpus_give_the_same_files(gf, gpu, device):
    names = plant(gf.dir / "src", numbered(30, ".png"), (90, 70))
    names |= plant(gf.dir / "src", ["large.jpg", "large.ppm"], (1500, 2000))
    shutil.copy(gf.dir / "src/d0/0.png", gf.dir / "mark.png")
    chain = "gaussian --sigma 2 | blend --with mark.png | equalize | expr --formula v*v | sobel"
    batch(gf, "--device", "cpu", chain=chain, roots=("src", "cpu"))
    assert batch(gf, "--device", device, chain=chain) == {"done": set(names)}
    for name in names:
        assert (gf.dir / "dst" / name).read_bytes() == (gf.dir / "cpu" / name).read_bytes()
