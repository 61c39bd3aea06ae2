"""What `regress` finds in two trees, and how it says so."""

import json
import os
import re
import shutil
import struct
import zlib
from xml.etree import ElementTree

import numpy as np
import pytest
from suites import AWKWARD_NAMES, TREES, canvas, mixed, pair, put, regress, shown, statuses
from support import noise


def test_each_kind_of_result(gf):
    mixed(gf)
    pair(gf, "notes.txt", b"one", b"another")
    done = gf.run("regress", *TREES)
    assert (done.returncode, done.stderr) == (1, b"")
    changed, *rest = done.stdout.decode().splitlines()
    assert changed.startswith("changed  deep/er/changed.png: 16 ")
    assert rest == [
        "added    fresh/added.png",
        "missing  old/missing.png",
        "3 of 4 images failed: 1 changed, 1 added, 1 missing",
    ]
    report = json.loads(gf.run("regress", *TREES, "--json").stdout)
    assert (report["same"], report["updated"]) == (False, False)
    assert report["counts"] == {"same": 1, "changed": 1, "added": 1, "missing": 1, "error": 0}
    assert report["images"][0]["diff_pixels"] == 16


@pytest.mark.parametrize("name", ["changed", "added", "missing"])
def test_each_failure_is_enough(gf, name):
    mixed(gf)
    found = statuses(gf, "--include", f"{name}.png", "--include", "same.png", status=1)
    assert sorted(found.values()) == sorted([name, "same"])


def test_a_pass_is_silent_and_judges_pixels_rather_than_bytes(gf):
    put(gf.dir / "base/a.png", canvas((3, 3)), compress_level=0)
    put(gf.dir / "new/a.png", canvas((3, 3))[..., 0], compress_level=9)
    assert gf.ok("regress", *TREES) == b""


@pytest.mark.parametrize(
    "options",
    [[], ["--tolerance", 40, "--ignore", "9x9+1+1", "--ssim"], ["--metric", "yiq"]],
    ids=["exact", "tolerant", "yiq"],
)
def test_results_are_those_of_diff(gf, rng, options):
    for i in range(9):
        a = noise(rng, (*rng.integers(11, 70, 2), 3 + i % 2))
        b = np.where(rng.random(a.shape) < i % 3 / 50, noise(rng, a.shape), a)
        pair(gf, f"{i}.png", a, b[: len(b) - (i == 8)])
    found = regress(gf, *options, "--threads", 3, status=1)
    assert found == regress(gf, *options, "--device", "ref", "--threads", 1, status=1)
    for name, image in found.items():
        alone = json.loads(gf.run("diff", f"base/{name}", f"new/{name}", "--json", *options).stdout)
        assert image["status"] == ("same" if alone["same"] else "changed")
        assert {key: image[key] for key in alone} == alone


def with_data(png, packed):
    """A PNG whose chunks have the right checksums, whatever they hold."""
    body = b"IDAT" + packed
    chunk = struct.pack(">I", len(body) - 4) + body + struct.pack(">I", zlib.crc32(body))
    return png[:33] + chunk + png[-12:]


DAMAGE = {
    "empty": lambda png: b"",
    "pointer": lambda png: b"version https://git-lfs.github.com/spec/v1\n",
    "cut off": lambda png: png[:-20],
    "flipped bit": lambda png: png[:50] + bytes([png[50] ^ 1]) + png[51:],
    "too few rows": lambda png: with_data(png, zlib.compress(bytes(181 * 39))),
    "bad filter": lambda png: with_data(png, zlib.compress(bytes(181 * 39) + b"\x09" * 181)),
}


@pytest.mark.parametrize("damage", DAMAGE)
def test_an_unreadable_image_never_passes(gf, damage):
    good = put(gf.dir / "good.png", canvas((5, 5))).read_bytes()
    bad = DAMAGE[damage](good)
    cases = {"both": (bad, bad), "a": (bad, good), "b": (good, bad)}
    cases |= {"added": (None, bad), "missing": (bad, None)}
    for name, sides in {**cases, "fine": (good, good)}.items():
        pair(gf, f"{name}.png", *sides)
    done = gf.run("regress", *TREES, "--max-diff-ratio", 1)
    assert done.returncode == 2
    assert done.stdout == b"5 of 6 images failed: 5 errors\n"
    blamed = re.findall(r"^gpufilter: (\S+)\.png: .+$", done.stderr.decode(), re.M)
    assert blamed == ["base/a", "new/added", "new/b", "new/both", "base/missing"]


def test_copies_are_readable_just_when_diff_can_read_them(gf, rng):
    png = put(gf.dir / "good.png", noise(rng, (9, 9, 3)) // 64).read_bytes()
    for i in range(40):
        packed = bytearray(png[41:-16])
        packed[rng.integers(len(packed))] ^= (i > 1) << rng.integers(8)
        damaged = with_data(png, bytes(packed) + bytes(i % 2))
        pair(gf, f"copies/{i}.png", damaged, damaged)
        pair(gf, f"decoded/{i}.png", damaged, damaged + b"trailing bytes")
    found = statuses(gf, status=2)
    assert all(found[f"copies/{i}.png"] == found[f"decoded/{i}.png"] for i in range(40))
    assert set(found.values()) == {"same", "error"}


def test_copies_are_refused_for_what_diff_refuses(gf):
    pair(gf, "a.png", canvas(), canvas())
    assert "--max-pixels" in regress(gf, "--max-pixels", 9, status=2)["a.png"]["error"]
    put(gf.dir / "mask.png", b"nothing")
    assert "mask.png" in regress(gf, "--mask", "mask.png", status=2)["a.png"]["error"]
    assert "no frame 1" in regress(gf, "--frame", 1, status=2)["a.png"]["error"]


def test_files_that_are_not_plain(gf):
    pair(gf, "plain.png", canvas(), canvas())
    pair(gf, "linked.png", canvas(), None)
    pair(gf, "bare", (gf.dir / "base/plain.png").read_bytes(), b"")
    (gf.dir / "new/linked.png").symlink_to("plain.png")
    (gf.dir / "new/dangling.png").symlink_to("nowhere")
    (gf.dir / "new/loop").symlink_to(".")
    os.mkfifo(gf.dir / "new/pipe.png")
    errors = dict.fromkeys(["bare", "dangling.png", "loop", "pipe.png"], "error")
    assert statuses(gf, status=2) == {"plain.png": "same", "linked.png": "same", **errors}
    assert gf.ok("regress", *TREES, *(f"--exclude={name}" for name in errors)) == b""


def test_one_tree_may_lie_in_the_other(gf):
    pair(gf, "a.png", canvas(), canvas())
    shutil.move(gf.dir / "new", gf.dir / "base/new")
    for trees in ("base", "base/new"), ("base/new/", "./base"):
        assert statuses(gf, trees=trees, status=0) == {"a.png": "same"}


def test_nothing_to_compare_is_an_error(gf):
    pair(gf, "notes.txt", b"", b"")
    assert "no images in base or new" in gf.fails("regress", *TREES)
    pair(gf, "a.png", canvas(), canvas())
    assert "--include" in gf.fails("regress", *TREES, "--include", "b.png")
    assert "--update" in gf.fails("regress", "absent", "new")
    assert "absent: No such" in gf.fails("regress", "base", "absent")
    assert "Not a directory" in gf.fails("regress", "base/a.png", "new/a.png")
    assert "--metric yiq" in gf.fails("regress", *TREES, "--threshold", 0.2)


def test_a_gpu_is_used_or_refused(gf, has_gpu):
    mixed(gf)
    if has_gpu:
        assert regress(gf, "--device", "cuda", status=1) == regress(gf, status=1)
    else:
        assert "cuda:0" in gf.fails("regress", *TREES, "--device", "cuda")


def test_many_pairs_share_a_gpu_with_little_memory(gf, gpu, rng):
    for tree in TREES:
        (gf.dir / tree).mkdir()
        for i in range(24):
            gf.save(f"{tree}/{i}.npy", rng.integers(0, 256, (1000, 1100, 3), dtype="uint8"))
    on_gpu = regress(gf, "--device", "cuda", "--gpu-memory", "48M", "--threads", 8, status=1)
    assert on_gpu == regress(gf, "--device", "cpu", status=1)


def test_junit(gf):
    mixed(gf)
    pair(gf, "broken.png", canvas(), b"")
    assert gf.run("regress", *TREES, "--junit", "made/here/out.xml").returncode == 2
    (suite,) = ElementTree.parse(gf.dir / "made/here/out.xml").getroot()
    assert [suite.get(key) for key in ("tests", "failures", "errors")] == ["5", "3", "1"]
    assert {case.get("name"): [(c.tag, c.get("type")) for c in case] for case in suite} == {
        "broken.png": [("error", "error")],
        "deep/er/changed.png": [("failure", "changed")],
        "fresh/added.png": [("failure", "added")],
        "old/missing.png": [("failure", "missing")],
        "same.png": [],
    }
    done = gf.run("regress", *TREES, "--exclude", "broken.png", "--junit", "/dev/full")
    assert done.returncode == 2 and b"No space" in done.stderr


def test_junit_has_standard_output_to_itself(gf):
    mixed(gf)
    done = gf.run("regress", *TREES, "--junit", "-")
    assert ElementTree.fromstring(done.stdout).get("failures") == "3"
    assert done.returncode == 1 and b"3 of 4 images failed" in done.stderr


def test_names_stay_text(gf):
    for name in AWKWARD_NAMES:
        pair(gf, name, canvas(), canvas((1, 1)))
        pair(gf, f"broken/{name}", None, b"")
    names = [prefix + name for name in AWKWARD_NAMES for prefix in ("", "broken/")]
    done = gf.run("regress", *TREES, "--junit", "out.xml")
    for stream, prefix in (done.stdout, "changed  "), (done.stderr, "gpufilter: new/broken/"):
        lines = stream.decode().split("\n")
        assert all(any(x.startswith(f"{prefix}{shown(n)}: ") for x in lines) for n in AWKWARD_NAMES)
    cases = ElementTree.parse(gf.dir / "out.xml").iter("testcase")
    assert {case.get("name") for case in cases} == set(map(shown, names))
    assert set(regress(gf, status=2)) == {os.fsencode(n).decode(errors="replace") for n in names}
