"""A tee writes the bytes that its chain would, if it ended there, and changes no other output."""

import numpy as np
import pytest
from batches import contents, picture, pixels, plant
from PIL import Image
from profiles import P3
from support import DTYPES, noise
from test_memory import starve, tagged


def check(gf, source, stages, output, *options):
    """Stages that are tuples are tees: a file's name, and options."""
    words = [s if isinstance(s, str) else f"tee tee-{s[0]} {' '.join(s[1:])}" for s in stages]
    gf.ok("run", " | ".join(words), source, f"tee-{output}", *options)
    for i, stage in enumerate([*stages, (output,)]):
        if not isinstance(stage, str):
            before = " | ".join(s for s in stages[:i] if isinstance(s, str)) or "convert"
            gf.ok("run", before, source, stage[0], *options, *stage[1:])
            assert (gf.dir / f"tee-{stage[0]}").read_bytes() == (gf.dir / stage[0]).read_bytes(), i


@pytest.mark.parametrize(
    "tee, output", [("t.png", "o.npy"), ("t.npy", "o.png"), ("t.pfm", "o.npy")]
)
def test_a_field_gives_each_file_its_values_or_its_colours(gf, tee, output):
    field = "field x*y-0.5 --size 64x48 --colormap viridis | flip --axis vertical"
    gf.ok("run", f"{field} | tee tee-{tee}", f"tee-{output}")
    for name in tee, output:
        gf.ok("run", field, name)
        assert (gf.dir / f"tee-{name}").read_bytes() == (gf.dir / name).read_bytes()


STAGES = ["invert", "gray", "levels --gamma 2", "box", "resize --size 70%", "transpose", "equalize"]
STAGES += ["convert --layout rgba", "pad --margin 3", "blend --with top.png --at 2,2"]


@pytest.mark.parametrize("dtype", DTYPES)
@pytest.mark.parametrize("device", ["cpu", "ref", "cuda"])
def test_random_chains(gf, rng, has_gpu, dtype, device):
    if device == "cuda" and not has_gpu:
        pytest.skip("there is no GPU")
    plant(gf.dir, ["top.png"])
    for _ in range(6):
        source = gf.save("in.npy", noise(rng, (33, 41, 3), dtype))
        tees = [(f"{i}.{rng.choice(['npy', 'tif', 'ppm'])}",) for i in range(3)]
        stages = [*map(str, rng.choice(STAGES, 5)), *tees]
        check(gf, source, [stages[i] for i in rng.permutation(8)], "o.npy", "--device", device)


def test_each_has_its_own_format_profile_and_metadata(gf):
    stages = ["thumbnail --size 10", ("a.jpg", "--quality=30"), ("b.png", "--strip"), "gray"]
    stages += ["convert --layout rgb", ("c.dat", "--format=tiff"), "flip --axis vertical"]
    check(gf, tagged(gf, "in.jpg"), stages, "o.webp")
    assert Image.open(gf.dir / "tee-a.jpg").info["icc_profile"] == P3.icc()


def test_it_takes_the_command_s_options_unless_it_has_its_own(gf):
    source = tagged(gf, "in.png", mode="RGBA")
    check(gf, source, [("a.jpg",), ("b.jpg", "--quality=90")], "o.jpg", "--quality=20", "--strip")
    chain = "tee kept.png --keep safe | pad --margin 1 | tee red.ppm --background red"
    gf.ok("run", chain, source, "o.dat", "--strip", "--format=ppm")
    assert "icc_profile" in Image.open(gf.dir / "kept.png").info
    assert pixels(gf.dir / "red.ppm")[0, 0].tolist() == [255, 0, 0]
    assert pixels(gf.dir / "o.dat")[0, 0].tolist() == [255, 255, 255]


@pytest.mark.parametrize("last", ["o.png", "o.ppm"])
def test_palettes_are_kept_by_those_that_can(gf, last):
    Image.fromarray(picture(1, (20, 20))).quantize(7).save(gf.dir / "in.png")
    check(gf, "in.png", [("a.jpg",), "transpose", ("b.png",), "crop --area 9x9+1+1"], last)
    check(gf, "in.png", ["pad --margin 2", ("a.jpg",), "trim", ("b.png",), ("c.ppm",)], last)
    assert Image.open(gf.dir / "tee-b.png").mode == "P"


def test_jpeg_coefficients_and_premultiplied_colours_are_kept(gf, rng):
    plant(gf.dir, ["in.jpg"], (32, 32))
    check(gf, "in.jpg", ["transpose", ("a.jpg", "--lossless"), "box"], "o.png")
    check(gf, "in.jpg", [("a.png",), "transpose"], "o.jpg", "--lossless")
    gf.ok("convert", gf.save("in.npy", noise(rng, (9, 9, 4), np.float32)), "in.exr")
    check(gf, "in.exr", [("a.png",), "transpose", ("b.npy",)], "o.exr")


def test_before_and_after_an_operation_that_looks_at_the_pixels(gf):
    np.save(gf.dir / "in.npy", np.pad(picture(1), [(3, 3), (2, 2), (0, 0)]))
    stages = ["invert", ("a.png",), "invert", "trim", ("b.png",), "trim", "invert", ("c.png",)]
    check(gf, "in.npy", stages, "o.png")
    assert pixels(gf.dir / "tee-b.png").shape == (6, 8, 3)


def test_templates_and_pipes(gf):
    (image,) = plant(gf.dir, ["d/a.b.png"]).values()
    piped = gf.ok("run", "tee {dir}/{name}-copy.{ext} | tee - | invert", "d/a.b.png", "o.png")
    assert piped == (gf.dir / "d/a.b-copy.png").read_bytes()
    assert np.array_equal(
        gf.decode(gf.ok("run", "invert | tee t.png", "-", "-", input=piped)), ~image
    )
    assert np.array_equal(pixels(gf.dir / "t.png"), ~image)
    gf.ok("run", "field 1 --size 2x2 | tee f.png | invert", "o.png")
    assert np.array_equal(pixels(gf.dir / "f.png"), ~pixels(gf.dir / "o.png"))
    assert "several frames" in gf.fails(
        "run", "tee s.png", "-", "s.pgm", input=b"P5 1 1 255\na" * 2
    )
    assert not list(gf.dir.glob("s.*"))


@pytest.mark.parametrize("rest", ["", "| invert"])
def test_the_output_may_still_replace_the_input(gf, rest):
    (image,) = plant(gf.dir, ["a.png"]).values()
    gf.ok("run", f"tee copy.png {rest}", "a.png", "a.png")
    assert np.array_equal(pixels(gf.dir / "copy.png"), image)
    assert np.array_equal(pixels(gf.dir / "a.png"), ~image if rest else image)


@pytest.mark.parametrize(
    "chain, words",
    [
        ("invert | tee in.png", "never replaces"),
        ("invert | tee link.png --allow-loss", "never replaces"),
        ("tee top.png | blend --with top.png", "never replaces"),
        ("tee ./o.png | invert", "written twice"),
        ("tee t.png | invert | tee t.png", "written twice"),
        ("tee", "needs a PATH"),
        ("tee t.png u.png", "unexpected 'u.png'"),
        ("tee {stem}.png", "{stem} is not one of {dir} {name} {ext}"),
        ("tee t.xyz", "t.xyz"),
        ("tee t.png --strip --keep all", "contradict"),
        ("tee t.jpg --lossless", "--lossless"),
        ("tee t.png | tee missing/u.png", "missing/u.png: No such file"),
        ("tee t.png | crop --area 99x99+0+0", "in.png: crop"),
        ("tee t.png | trim | crop --area 99x99+0+0", "in.png: crop"),
    ],
)
def test_an_error_leaves_no_file(gf, chain, words):
    plant(gf.dir, ["in.png", "top.png"])
    (gf.dir / "link.png").symlink_to("in.png")
    before = contents(gf.dir)
    assert words in gf.fails("run", chain, "in.png", "o.png", "--overwrite")
    assert contents(gf.dir) == before


def test_it_is_explained(gf):
    assert "only in a chain" in gf.fails("tee", "a.png")
    assert b"--quality" in gf.ok("help", "tee") and b"\n  tee " in gf.ok("help")


def test_allocations_may_fail(gf):
    chain = "invert | gray | tee out/a.jpg | trim | invert | tee out/b.png | invert"
    starve(gf, "run", chain, tagged(gf, "in.png"), "out/o.png")
    Image.fromarray(picture(1)).quantize(7).save(gf.dir / "in.png")
    starve(gf, "run", "tee out/a.ppm | transpose", "in.png", "out/o.png")
