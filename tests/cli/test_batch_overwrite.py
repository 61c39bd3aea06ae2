"""Which files in the destination a batch replaces, and which it refuses to."""

import os
import shutil
import time

import numpy as np
import pytest
from batches import (
    IN_PLACE,
    assert_inverted,
    batch,
    contents,
    picture,
    pixels,
    plant,
    start,
    to_version_1,
)
from PIL import Image


def assert_refused(gf, *args):
    before = contents(gf.dir)
    for more in [], ["--force"], ["--dry-run"]:
        assert "--overwrite" in gf.fails("batch", *args, *more)
    assert contents(gf.dir) == before


@pytest.mark.parametrize("args", [[], ["--include=a.*"], ["--files=list"], ["--shard=0/1"]])
def test_an_unlisted_file_is_kept(gf, args):
    pictures = plant(gf.dir / "src", ["a.png"])
    plant(gf.dir / "dst", ["a.png"], (9, 9))
    (gf.dir / "list").write_text("a.png")
    assert_refused(gf, "invert", "src", "dst", *args)
    assert batch(gf, *args, "--overwrite") == {"done": {"a.png"}}
    assert batch(gf, *args, "--force") == {"done": {"a.png"}}
    assert_inverted(gf.dir / "dst", pictures)


def test_only_the_input_with_the_clash_fails(gf):
    plant(gf.dir / "src", ["a.png", "b.png"])
    plant(gf.dir / "dst", ["a.png"])
    assert batch(gf, status=2) == {"failed": {"a.png"}, "done": {"b.png"}}
    assert batch(gf, status=2) == {"failed": {"a.png"}, "skipped": {"b.png"}}


def test_without_records_outputs_are_unlisted(gf):
    plant(gf.dir / "src", ["a.png"])
    batch(gf)
    shutil.rmtree(gf.dir / "dst/.gpufilter")
    assert_refused(gf, "invert", "src", "dst")


@pytest.mark.parametrize("narrowing", ["--include=*.jpg", "--exclude=*.p??", "--files=list"])
@pytest.mark.parametrize("past", ["none", "filtered", "converted"])
def test_a_filter_hides_no_clash_in_place(gf, narrowing, past):
    plant(gf.dir / "src", ["a.ppm" if past == "converted" else "a.png"])
    if past != "none":
        batch(gf, "--in-place", "--format=png", **IN_PLACE)
    plant(gf.dir / "src", ["a.jpg"])
    (gf.dir / "list").write_text("a.jpg")
    assert_refused(gf, "invert", "src", "src", "--in-place", "--format=png", narrowing)


def test_a_filter_hides_no_clash_between_inputs(gf):
    plant(gf.dir / "src", ["a.jpg", "a.ppm"])
    batch(gf, "--format=png", "--include=*.jpg")
    assert_refused(gf, "invert", "src", "dst", "--format=png", "--include=*.ppm")
    (gf.dir / "src/a.jpg").unlink()
    assert batch(gf, "--format=png") == {"done": {"a.ppm"}}


def test_a_renamed_output_is_not_taken_for_that_of_a_new_input(gf):
    plant(gf.dir / "src", ["b.ppm"])
    batch(gf, "--in-place", "--format=png", **IN_PLACE)
    (gf.dir / "src/b.ppm").unlink()
    (gf.dir / "src/b.png").rename(gf.dir / "src/a.png")
    plant(gf.dir / "src", ["a.ppm"], (9, 9))
    assert_refused(gf, "invert", "src", "src", "--in-place", "--format=png")


@pytest.mark.parametrize("version", [1, 2])
@pytest.mark.parametrize("past", ["none", "in place", "destination"])
@pytest.mark.parametrize("thumbs", ["by batch", "by hand"])
def test_the_wrong_way_round(gf, past, thumbs, version):
    plant(gf.dir / ("card" if past == "destination" else "photos"), ["a.png"], (30, 40))
    if past != "none":
        source = "card" if past == "destination" else "photos"
        batch(gf, "--in-place", roots=(source, "photos"))
    if version == 1:
        to_version_1(gf.dir / "photos")
    if thumbs == "by batch":
        batch(gf, chain="thumbnail --size 8", roots=("photos", "thumbs"))
    else:
        plant(gf.dir / "thumbs", ["a.png"])
    assert_refused(gf, "thumbnail --size 8", "thumbs", "photos")


def test_the_wrong_way_round_with_one_recipe_and_one_size(gf):
    plant(gf.dir / "a", ["x.ppm"])
    batch(gf, roots=("a", "b"))
    batch(gf, roots=("b", "c"))
    assert_refused(gf, "invert", "c", "b")


@pytest.mark.parametrize("size", [(6, 8), (3, 3), (20, 20)])
@pytest.mark.parametrize("name", ["a.png", "a.ppm"])
def test_an_edited_output_is_kept(gf, name, size):
    plant(gf.dir / "src", [name])
    batch(gf)
    time.sleep(0.02)  # file times move in ticks
    Image.fromarray(picture(7, size)).save(gf.dir / "dst" / name)
    assert_refused(gf, "invert", "src", "dst")
    assert batch(gf, "--overwrite") == {"done": {name}}


def test_ordinary_reruns_need_no_option(gf):
    done, skipped = {"done": {"d/a.png"}}, {"skipped": {"d/a.png"}}
    plant(gf.dir / "src", ["d/a.png"])
    batch(gf)
    os.utime(gf.dir / "dst/d/a.png", (0, 0))
    assert batch(gf) == skipped
    shutil.copytree(gf.dir / "dst", gf.dir / "copy", copy_function=shutil.copyfile)
    assert batch(gf, roots=("src", "copy")) == skipped
    assert batch(gf, roots=("src/d", "dst/d")) == {"skipped": {"a.png"}}
    assert batch(gf, chain="sobel", roots=("src/d", "dst/d")) == {"done": {"a.png"}}
    plant(gf.dir / "src", ["d/a.png"], (9, 9))
    assert batch(gf, chain="gray") == done
    shutil.copytree(gf.dir / "src", gf.dir / "twin", copy_function=shutil.copyfile)
    assert batch(gf, roots=("twin", "dst")) == done
    pictures = plant(gf.dir / "next", ["d/a.png"], (11, 9))
    assert batch(gf, roots=("next", "dst")) == done
    assert_inverted(gf.dir / "dst", pictures)


def test_a_file_that_appears_during_the_run_is_kept(gf):
    """Reports with long names fill the pipe, so the last file waits until they are read."""
    names = list(plant(gf.dir / "src", [f"{'d' * 250}/" * 3 + f"{i:02}.ppm" for i in range(30)]))
    process = start(gf, "invert", "src", "dst", "--json", "--threads=1", pipesize=4096)
    process.stdout.peek(1)
    mine = plant(gf.dir / "dst", names[-1:])[names[-1]]
    assert b"during the run; add --overwrite" in process.communicate()[1]
    assert np.array_equal(pixels(gf.dir / "dst" / names[-1]), mine)


def test_a_dry_run_shows_what_is_in_the_way(gf):
    plant(gf.dir / "src", ["a.png"])
    (gf.dir / "dst/a.png").mkdir(parents=True)
    assert "not a regular file" in gf.fails("batch", "invert", "src", "dst", "--dry-run")


def test_a_dry_run_shows_what_in_place_would_refuse_or_leave(gf):
    plant(gf.dir / "src", ["plain.png", "trailer.png"])
    with open(gf.dir / "src/trailer.png", "ab") as file:
        file.write(b"something that no writer keeps")
    before = contents(gf.dir)
    found = batch(gf, "--in-place", "--dry-run", status=2, **IN_PLACE)
    assert found == {"planned": {"plain.png"}, "failed": {"trailer.png"}}
    assert set(batch(gf, "--in-place", "--dry-run", "--allow-loss", **IN_PLACE)) == {"planned"}
    for args in ["--dry-run"], []:
        assert set(batch(gf, "--in-place", *args, chain="convert", **IN_PLACE)) == {"skipped"}
    assert contents(gf.dir) == before
    found = batch(gf, "--in-place", status=2, **IN_PLACE)
    assert found == {"done": {"plain.png"}, "failed": {"trailer.png"}}
