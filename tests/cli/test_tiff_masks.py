"""A TIFF page's mask is a separate image, which says what pixels are valid."""

import numpy as np
import pytest
from suites import boxes, report
from support import noise

tifffile = pytest.importorskip("tifffile")

REDUCED, MASK = 1, 4


def masked(gf, name, pages, orientation=1):
    """Each page is a picture and a mask or None. A smaller version of both comes between them."""
    turn = [(274, "H", 1, orientation)]
    with tifffile.TiffWriter(gf.dir / name) as file:
        for picture, mask in pages:
            file.write(picture, metadata=None, extratags=turn)
            file.write(picture[::2, ::2], metadata=None, subfiletype=REDUCED)
            if mask is not None:
                for image, kind in (~mask[::2, ::2], MASK | REDUCED), (mask, MASK):
                    file.write(image, metadata=None, subfiletype=kind, photometric="mask")
    return name


def with_hole(shape, x, y):
    mask = np.ones(shape[:2], bool)
    mask[y, x] = False
    return mask


@pytest.mark.parametrize("shape", [(9, 11), (9, 11, 3), (1500, 1200, 3)])
def test_one_pixel_of_a_mask_is_found(gf, rng, shape):
    picture, x, y = noise(rng, shape), rng.integers(shape[1]), rng.integers(shape[0])
    full = masked(gf, "full.tif", [(picture, np.ones(shape[:2], bool))])
    holed = masked(gf, "holed.tif", [(picture, with_hole(shape, x, y))])
    plain = gf.save("plain.npy", picture)
    for pair in (full, holed), (holed, plain):
        result = report(gf, *pair)
        assert not result["same"] and boxes(result) == [(x, y, 1, 1)]
        assert result["bands"]["list"] == [{"name": "mask", "in": "both"}]
    assert report(gf, full, plain)["same"]
    assert report(gf, holed, holed)["same"]
    assert report(gf, full, holed, "--channels=0")["same"]


def test_a_mask_belongs_to_its_page_and_turns_with_it(gf, rng):
    picture = noise(rng, (9, 11, 3))
    pages = [(picture, None)] * 3
    masked(gf, "a.tif", pages, orientation=6)
    pages[1] = picture, with_hole(picture.shape, 2, 1)
    masked(gf, "b.tif", pages, orientation=6)
    assert b"1 of 3 frames differs: 1" in gf.run("diff", "a.tif", "b.tif").stdout
    assert boxes(report(gf, "a.tif", "b.tif")) == [(9 - 1 - 1, 2, 1, 1)]
    for frame, status in enumerate([0, 1, 0]):
        piped = gf.run(
            "diff", "a.tif", "-", "--frame", frame, input=(gf.dir / "b.tif").read_bytes()
        )
        assert piped.returncode == status


def test_a_mask_is_not_lost_in_silence(gf, rng):
    picture = noise(rng, (9, 11, 3))
    name = masked(gf, "a.tif", [(picture, with_hole(picture.shape, 2, 1))])
    assert b"mask was left out" in gf.run("invert", name, "out.png").stderr
    assert "mask" in gf.fails("invert", name, name)
    assert "mask" in gf.fails("invert", name, "out.png", "--codec=opencv")


def test_a_mask_that_is_cut_off_is_damage(gf, rng):
    picture = noise(rng, (64, 64, 3))
    path = gf.dir / masked(gf, "a.tif", [(picture, with_hole(picture.shape, 2, 1))])
    path.write_bytes(path.read_bytes()[:-100])
    assert "a.tif" in gf.fails("diff", "a.tif", "a.tif")
    assert gf.run("info", "--check", "a.tif").returncode != 0
