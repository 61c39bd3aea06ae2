"""In a batch, a tee's outputs are recorded, resumed and protected like any other."""

import json
import os
import signal

import numpy as np
import pytest
from batches import (
    IN_PLACE,
    assert_inverted,
    batch,
    contents,
    numbered,
    picture,
    pixels,
    plant,
    start,
    tree,
    wait_until,
)
from PIL import Image
from test_memory import starve

CHAIN = "tee copies/{dir}/{name}.ppm | invert | tee {dir}/{name}-dark.{ext}"


def assert_complete(root, pictures):
    expected = {}
    for name, image in pictures.items():
        stem, extension = name.rsplit(".", 1)
        expected |= {name: image, f"{stem}-dark.{extension}": image, f"copies/{stem}.ppm": ~image}
    assert_inverted(root, expected)


def stamps(root):
    return {name: (root / name).stat().st_ino for name in tree(root)}


def test_outputs_are_made_listed_and_skipped(gf):
    pictures = plant(gf.dir / "src", ["a.png", "d/b.png"])
    assert gf.ok("batch", CHAIN, "src", "dst", "--dry-run").decode().splitlines()[:3] == [
        f"src/a.png -> dst/{name}" for name in ("copies/a.ppm", "a-dark.png", "a.png")
    ]
    assert not (gf.dir / "dst").exists()
    assert batch(gf, chain=CHAIN) == {"done": set(pictures)}
    assert_complete(gf.dir / "dst", pictures)
    report = json.loads(gf.ok("batch", CHAIN, "src", "dst", "--json").splitlines()[1])
    assert report["tees"] == ["dst/copies/d/b.ppm", "dst/d/b-dark.png"]
    assert report["status"] == "skipped"
    assert batch(gf, chain=CHAIN + " --compression 1") == {"done": set(pictures)}


@pytest.mark.parametrize("harm", [os.remove, lambda path: os.truncate(path, 0)])
def test_a_lost_output_is_made_again(gf, harm):
    pictures = plant(gf.dir / "src", ["a.png", "b.png"])
    batch(gf, chain=CHAIN)
    before = stamps(gf.dir / "dst")
    harm(gf.dir / "dst/copies/a.ppm")
    assert batch(gf, chain=CHAIN) == {"done": {"a.png"}, "skipped": {"b.png"}}
    assert_complete(gf.dir / "dst", pictures)
    assert stamps(gf.dir / "dst")["a-dark.png"] == before["a-dark.png"]


@pytest.mark.parametrize("in_place", [False, True])
def test_a_killed_run_is_finished(gf, in_place):
    pictures = plant(gf.dir / "src", numbered(150))
    roots, options = ("src", "src" if in_place else "dst"), ["--in-place"] * in_place
    process = start(gf, CHAIN, *roots, *options)
    wait_until(lambda: list((gf.dir / roots[1]).glob("copies/*/*.ppm")))
    process.send_signal(signal.SIGKILL)
    process.communicate()
    batch(gf, *options, chain=CHAIN, roots=roots)
    assert batch(gf, *options, chain=CHAIN, roots=roots) == {"skipped": set(pictures)}
    assert_complete(gf.dir / roots[1], pictures)


def test_shards_and_named_files(gf):
    pictures = plant(gf.dir / "src", numbered(12))
    for shard in "0/2", "1/2":
        batch(gf, "--shard", shard, chain=CHAIN)
    assert_complete(gf.dir / "dst", pictures)
    gf.ok("run", CHAIN, *(f"src/{name}" for name in pictures), "-o", "flat")
    assert_complete(gf.dir / "flat", {name[3:]: image for name, image in pictures.items()})


@pytest.mark.parametrize("after_a_run", [False, True])
def test_another_s_file_fails_that_input_and_stays(gf, after_a_run):
    pictures = plant(gf.dir / "src", ["a.png", "b.png"])
    if after_a_run:
        batch(gf, chain=CHAIN)
    (theirs,) = plant(gf.dir / "dst", ["a-dark.png"], (30, 30)).values()
    for options in ["--dry-run"], []:
        assert batch(gf, *options, chain=CHAIN, status=2)["failed"] == {"a.png"}
    assert np.array_equal(pixels(gf.dir / "dst/a-dark.png"), theirs)
    batch(gf, "--overwrite", chain=CHAIN)
    assert_complete(gf.dir / "dst", pictures)


def test_clashes_are_found_even_where_globs_hide_them(gf):
    pictures = plant(gf.dir / "src", ["a/x.ppm", "b/x.ppm"])
    chain = "tee flat/{name}.ppm"
    assert "both become dst/flat/x.ppm" in gf.fails("batch", chain, "src", "dst")
    assert "a tee and another" in gf.fails("batch", "tee {dir}/{name}.ppm", "src", "dst")
    batch(gf, "--include", "a/", chain=chain)
    assert "another input" in gf.fails("batch", chain, "src", "dst", "--include", "b/")
    assert np.array_equal(pixels(gf.dir / "dst/flat/x.ppm"), pictures["a/x.ppm"])


@pytest.mark.parametrize(
    "path",
    [
        "../{name}.png",
        "a/../../src/{name}.png",
        "ABSOLUTE/{name}.png",
        ".gpufilter/{name}.png",
        "link/{name}.png",
        "{name}/x.png",
        "same.png",
        "-",
    ],
)
def test_nothing_is_written_outside_the_destination(gf, path):
    plant(gf.dir / "src", ["...png"])
    (gf.dir / "dst").mkdir()
    (gf.dir / "dst/link").symlink_to("../src")
    before = contents(gf.dir)
    chain = f"invert | tee {path}".replace("ABSOLUTE", str(gf.dir))
    gf.fails("batch", chain, "src", "dst", "--overwrite")
    assert contents(gf.dir) == before


@pytest.mark.parametrize(
    "command",
    [
        ["batch", "invert | tee src/{name}2.png", "src", "."],
        ["batch", "invert | tee {name}2.png", "src", "src", "--in-place"],
        ["batch", "invert | tee {name}2.png", "src", "src", "--in-place", "--format=ppm"],
        ["batch", "invert | tee {name}.png", "src", "src", "--in-place", "--format=ppm"],
        ["run", "invert | tee src/{name}2.png", "src/a.png", "src/a2.png", "-o", "."],
    ],
)
def test_no_input_is_replaced(gf, command):
    pictures = plant(gf.dir / "src", ["a.png", "a2.png"])
    assert gf.run(*command, "--overwrite").returncode == 2
    for name, image in pictures.items():
        assert np.array_equal(pixels(gf.dir / "src" / name), image)


@pytest.mark.parametrize("options", [[], ["--format=bmp"]])
@pytest.mark.parametrize("rest", ["", "| invert"])
def test_in_place_its_outputs_are_never_taken_for_inputs(gf, rest, options):
    pictures = plant(gf.dir / "src", ["a.png", "d/b.png"])
    chain = f"tee old/{{dir}}/{{name}}.png {rest}"
    assert batch(gf, "--in-place", *options, chain=chain, **IN_PLACE) == {"done": set(pictures)}
    before = contents(gf.dir / "src")
    assert "done" not in batch(gf, "--in-place", *options, chain=chain, **IN_PLACE)
    assert contents(gf.dir / "src") == before
    assert_inverted(gf.dir / "src/old", {name: ~image for name, image in pictures.items()})


@pytest.mark.parametrize("again", [["flip --axis vertical"], ["invert", "--force"]])
@pytest.mark.parametrize("where", ["src", "src/d", "moved"])
def test_in_place_the_only_copy_of_an_original_stays(gf, again, where):
    plant(gf.dir / "src", ["d/a.png"])
    tee = "tee {dir}/{name}-old.png | "
    batch(gf, "--in-place", chain=tee + "invert", **IN_PLACE)
    if where == "moved":
        (gf.dir / "src").rename(gf.dir / where)
    before = contents(gf.dir / where)
    command = ["batch", tee + again[0], where, where, "--in-place", *again[1:]]
    assert b"--overwrite" in gf.run(*command).stderr
    assert contents(gf.dir / where) == before
    gf.ok(*command, "--overwrite")
    assert contents(gf.dir / where) != before


def test_a_separate_tee_is_recorded_too(gf):
    (gf.dir / "src").mkdir()
    Image.fromarray(picture(1)).quantize(7).save(gf.dir / "src/a.png")
    for status in "done", "skipped":
        assert batch(gf, chain="tee {name}-p.png | gray") == {status: {"a.png"}}
    assert Image.open(gf.dir / "dst/a-p.png").mode == "P"


def test_allocations_may_fail(gf):
    plant(gf.dir / "src", ["a.ppm"])
    starve(gf, "batch", CHAIN, "src", "out", "--overwrite")
    starve(gf, "run", CHAIN, "src/a.ppm", "-o", "out")
