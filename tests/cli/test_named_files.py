"""`OP IN... -o DIR`: a batch of files that are named, wherever they lie."""

import json

import numpy as np
import pytest
from batches import assert_inverted, contents, picture, pixels, plant, tree
from PIL import Image


def statuses(gf, *args):
    return [json.loads(line)["status"] for line in gf.ok(*args, "--json").splitlines()]


def test_outputs_get_the_base_names_and_the_bytes_of_single_runs(gf):
    plant(gf.dir, ["a.png", "deep/er/b.jpg", "-c.ppm"])
    inputs = ["./a.png", gf.dir / "deep/er/b.jpg", "./-c.ppm"]
    gf.ok("-o", "out/new", "box", "--radius", 2, *inputs)
    gf.ok("run", "box --radius 2", *inputs, "--output=chained")
    (gf.dir / "single").mkdir()
    for path in inputs:
        gf.ok("box", "--radius", 2, path, f"single/{str(path).split('/')[-1]}")
    assert contents(gf.dir / "out/new") == contents(gf.dir / "single")
    assert contents(gf.dir / "chained") == contents(gf.dir / "single")


def test_a_rerun_skips_what_is_done(gf):
    plant(gf.dir, ["a.png", "d/b.png"])
    command = ["invert", "a.png", "d/b.png", "a.png", "-o", "out", "--format", "ppm"]
    assert gf.ok(*command, "--dry-run") == b"a.png -> out/a.ppm\nd/b.png -> out/b.ppm\n"
    assert not (gf.dir / "out").exists()
    assert statuses(gf, *command) == ["done"] * 2
    Image.fromarray(picture(7, (9, 9))).save(gf.dir / "d/b.png")
    assert statuses(gf, *command) == ["skipped", "done"]
    assert statuses(gf, *command, "--force") == ["done"] * 2
    assert np.array_equal(pixels(gf.dir / "out/b.ppm"), 255 - picture(7, (9, 9)))


def test_namesakes_clash_in_one_run_and_across_runs(gf):
    pictures = plant(gf.dir, ["a/x.ppm", "b/x.ppm"])
    assert "would both become out/x.ppm" in gf.fails("invert", *pictures, "-o", "out")
    gf.ok("invert", "a/x.ppm", "-o", "out")
    assert "--overwrite" in gf.fails("invert", "b/x.ppm", "-o", "out")
    assert_inverted(gf.dir / "out", {"x.ppm": pictures["a/x.ppm"]})
    gf.ok("invert", "b/x.ppm", "-o", "out", "--overwrite")
    assert_inverted(gf.dir / "out", {"x.ppm": pictures["b/x.ppm"]})


def test_other_files_in_the_directory_stay(gf):
    plant(gf.dir, ["a.png", "out/a.png"])
    before = contents(gf.dir)
    assert "--overwrite" in gf.fails("invert", "a.png", "-o", "out")
    assert contents(gf.dir) == before


@pytest.mark.parametrize("directory", ["src", "src/.", "link"])
def test_inputs_are_replaced_only_in_place_and_only_once(gf, directory):
    pictures = plant(gf.dir / "src", ["a.png", "b.png"])
    (gf.dir / "link").symlink_to("src")
    command = ["invert", "src/a.png", "src/../src/b.png", "-o", directory]
    assert "--in-place" in gf.fails(*command, "--overwrite")
    assert statuses(gf, *command, "--in-place") == ["done"] * 2
    assert statuses(gf, *command, "--in-place") == ["skipped"] * 2
    assert statuses(gf, "batch", "invert", "src", "src", "--in-place") == ["skipped"] * 2
    assert_inverted(gf.dir / "src", pictures)


def test_inputs_on_both_sides_of_the_directory_are_refused(gf):
    plant(gf.dir, ["a.png", "out/b.png"])
    before = contents(gf.dir)
    assert "separate runs" in gf.fails("invert", "a.png", "out/b.png", "-o", "out", "--overwrite")
    assert contents(gf.dir) == before


def test_one_failure_does_not_stop_the_rest_and_nothing_is_passed_over_silently(gf):
    pictures = plant(gf.dir, ["a.png"])
    (gf.dir / "notes.txt").write_text("no image")
    assert "gone.png: No such file" in gf.fails("invert", "gone.png", "a.png", "-o", "out")
    assert_inverted(gf.dir / "out", pictures)
    done = gf.run("invert", "a.png", "notes.txt", "out", "-o", "out")
    assert done.returncode == 0
    assert done.stderr == b"gpufilter: warning: notes.txt: it is not an image\n"
    assert "not an image" in gf.fails("invert", "notes.txt", "-o", "other")
    assert "gpufilter batch" in gf.fails("invert", "out", "-o", "other")
    assert "standard input" in gf.fails("invert", "-", "-o", "other")
    assert not (gf.dir / "other").exists()


def test_an_image_s_name_is_the_output_of_one_input(gf):
    pictures = plant(gf.dir, ["a.png", "b.png"])
    gf.ok("invert", "-o", "one.png", "a.png")
    assert np.array_equal(pixels(gf.dir / "one.png"), 255 - pictures["a.png"])
    assert gf.ok("run", "invert", "a.png", "-o", "-") == (gf.dir / "one.png").read_bytes()
    gf.ok("field", "1", "-o", "white.npy")
    assert "must be a directory" in gf.fails("invert", "a.png", "b.png", "-o", "two.png")
    assert "needs -o DIR" in gf.fails("invert", "a.png", "b.png", "--dry-run")
    assert tree(gf.dir) == {"a.png", "b.png", "one.png", "white.npy"}
    gf.ok("invert", "a.png", "b.png", "-o", "odd.png/")
    assert_inverted(gf.dir / "odd.png", pictures)
