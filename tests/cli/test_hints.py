"""Habits from other tools get the name, or the whole command, that was meant."""

import shlex

import pytest
from batches import contents, plant

SYNONYMS = {
    "blur": "gaussian",
    "identify": "info",
    "grayscale": "gray",
    "Negate": "invert",
    "compare": "diff",
    "composite": "blend",
    "mogrify": "batch",
}


@pytest.mark.parametrize("theirs", SYNONYMS)
def test_other_tools_names(gf, theirs):
    assert f"did you mean '{SYNONYMS[theirs]}'?" in gf.fails(theirs, "a.png", "b.png")


def test_a_chain_suggests_only_what_a_chain_takes(gf):
    assert "did you mean 'gaussian'?" in gf.fails("run", "gray | blur", "a.png", "b.png")
    assert "'diff'" not in gf.fails("run", "compare", "a.png", "b.png")
    assert "'resize --size 50%'?" in gf.fails("run", "resize 50% | gray", "a.png", "b.png")
    assert "| goes between" in gf.fails("run", "box gray", "a.png", "b.png")


MEANT = {
    "resize 50% a.png o.png": "resize --size 50% a.png o.png",
    "resize a.png 'o 1.png' 4x4 --strip": "resize a.png 'o 1.png' --size 4x4 --strip",
    "resize 50% a.png b.png -o out": "resize --size 50% a.png b.png -o out",
    "rotate 90 a.png o.png": "rotate --angle 90 a.png o.png",
    "flip vertical a.png o.png": "flip --axis vertical a.png o.png",
    "run 'resize --size 50% --quality 80' a.png o.jpg": (
        "run 'resize --size 50%' --quality 80 a.png o.jpg"
    ),
    """batch 'gray --strip | expr --formula "v * 2" --format=jpg' . out""": (
        """batch "gray | expr --formula 'v * 2'" --strip --format=jpg . out"""
    ),
    "convert a.png png8:o.png": "quantize a.png o.png",
    "gray a.png png8:o.png": "gray a.png o.png",
    "text 'A b' a.png o.png": "text --string 'A b' a.png o.png",
    "convert a.png JPG:o.dat": "convert a.png o.dat --format jpg",
    "batch gray a.png": "run gray a.png -o DIR",
    "batch gray a.png b.png": "run gray a.png b.png -o DIR",
    "batch gray a.png b.png c.png out/": "run gray a.png b.png c.png -o out/",
    "gray a.png b.png c.png": "gray a.png b.png c.png -o DIR",
    "run gray a.png b.png out": "run gray a.png b.png -o out",
}


@pytest.mark.parametrize("typed", MEANT)
def test_the_command_that_was_meant_is_shown_and_works(gf, typed):
    plant(gf.dir, ["a.png", "b.png", "c.png"])
    before = contents(gf.dir)
    assert gf.fails(*shlex.split(typed)).endswith(f"did you mean: gpufilter {MEANT[typed]}\n")
    assert contents(gf.dir) == before
    gf.ok(*shlex.split(MEANT[typed]))


def test_a_second_input_may_stand_before_the_output_option(gf):
    plant(gf.dir, ["a.png", "b.png"])
    gf.ok("blend", "a.png", "b.png", "-o", "o.png")
    gf.ok("blend", "a.png", "b.png", "expected.png")
    assert (gf.dir / "o.png").read_bytes() == (gf.dir / "expected.png").read_bytes()


def test_a_long_list_of_files_is_shortened(gf):
    names = list(plant(gf.dir, [f"{i}.png" for i in range(200)]))
    assert gf.fails("gray", *names).endswith("gray 0.png 1.png 2.png ... 199.png -o DIR\n")


def test_files_may_look_like_values_and_prefixes(gf):
    plant(gf.dir, ["90", "a.png"])
    gf.ok("box", "90", "a.png", "-o", "out")
    gf.ok("gray", "a.png", "./png8:o.png")
    gf.ok("gray", "a.png", "12:30.png")


@pytest.mark.parametrize("command", [["batch", "gray", "src", "out"], ["regress", "src", "src"]])
def test_an_include_that_matches_nothing_says_so(gf, command):
    plant(gf.dir / "src", ["a.png"])
    done = gf.run(*command, "--include", "*.PNG", "--include", "*.png")
    assert done.returncode == 0
    assert done.stderr.startswith(b"gpufilter: warning: --include '*.PNG' matches no")
    assert done.stderr.count(b"--include") == 1
