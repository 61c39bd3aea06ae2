"""The files of the HTML report. test_regress_page.py opens it in a browser."""

import re

import numpy as np
import pytest
from batches import pixels
from PIL import Image
from suites import TREES, canvas, contents, html_report, mixed, pair, put
from support import noise


def linked_files(page):
    return {page.name, *re.findall(r'"(gpufilter-pictures/[^"]+)"', page.read_text())}


def test_any_format_becomes_an_upright_png(gf, rng):
    image = noise(rng, (9, 14, 3))
    turned = Image.Exif()
    turned[0x0112] = 6
    pair(gf, "a.ppm", image, image[:5] ^ 1)
    pair(gf, "b.tif", image, None)
    put(gf.dir / "new/c.png", np.rot90(image), exif=turned)
    np.save(gf.dir / "new/d.npy", image.astype(np.float32) / 255)
    _, images = html_report(gf)
    expected = {("a.ppm", "baseline"): image, ("a.ppm", "actual"): image[:5] ^ 1}
    expected |= {("b.tif", "baseline"): image, ("c.png", "actual"): image}
    for (name, role), wanted in {**expected, ("d.npy", "actual"): image}.items():
        picture = images[name]["pictures"][role]
        with Image.open(gf.dir / "report" / picture["src"], formats=["PNG"]) as file:
            assert file.size == (picture["width"], picture["height"])
            assert np.array_equal(file, wanted) and file.getexif().get(0x0112, 1) == 1
    as_stored = html_report(gf, "--no-orient")[1]["c.png"]["pictures"]["actual"]
    with Image.open(gf.dir / "report" / as_stored["src"]) as file:
        assert file.size == (9, 14) and file.getexif().get(0x0112, 1) == 1


def test_floats_on_another_scale_are_stretched(gf):
    heights = np.float32([[200, 500, 800]])
    for tree in TREES:
        (gf.dir / tree).mkdir()
    for name, image in {"base/a": heights, "new/a": heights + 1, "new/b": heights}.items():
        gf.save(f"{name}.npy", image)
    _, images = html_report(gf)
    for name, role in ("a.npy", "baseline"), ("b.npy", "actual"), ("b.npy", "thumbnail"):
        with Image.open(gf.dir / "report" / images[name]["pictures"][role]["src"]) as file:
            levels = np.asarray(file)[0]
        np.testing.assert_allclose(levels / levels.max(), [0, 0.5, 1], atol=0.01)


def test_thumbnails_show_the_largest_change(gf):
    size = (900, 500)
    pair(gf, "a.png", canvas(size=size), canvas((5, 5), (490, 700), (494, 700), size=size))
    pair(gf, "thin.png", None, canvas(size=(1, 3000)))
    _, images = html_report(gf)
    close, thin = (
        pixels(gf.dir / "report" / i["pictures"]["thumbnail"]["src"]) for i in images.values()
    )
    assert (close.shape, thin.shape) == ((108, 144, 3), (1, 143, 3))
    diff = pixels(gf.dir / "report" / images["a.png"]["pictures"]["diff"]["src"])
    assert np.array_equal(close, diff[648:756, 356:])


@pytest.mark.parametrize("place", ["report", "new/report", "new"])
def test_a_rerun_removes_our_pictures_and_nothing_else(gf, place):
    mixed(gf)
    theirs = {"notes.txt", "gpufilter-pictures/logo.png", "gpufilter-pictures/abc-diff.png"}
    theirs |= {"gpufilter-pictures/0123456789abcdef-diff.png", "gpufilter-pictures/page.js"}
    theirs |= {"gpufilter-pictures/0123456789abcdef-actual.png/inside.txt"}
    for name in theirs:
        put(gf.dir / place / name, b"theirs")
    before = set(contents(gf.dir / place))
    for args in [], ["--include", "added.png"], ["--update", "--prune"], []:
        page, images = html_report(gf, *args, place=place)
        assert set(contents(gf.dir / place)) == before | linked_files(page)
    assert [image["pictures"] for image in images.values()] == [{}] * 3


def test_pictures_are_named_by_their_content(gf):
    seen = {}
    for spot in 1, 2, 1:
        pair(gf, "a.png", canvas(), canvas((spot, spot)))
        pair(gf, "twin.png", canvas(), canvas((spot, spot)))
        _, images = html_report(gf)
        assert images["a.png"]["pictures"] == images["twin.png"]["pictures"]
        for name, content in contents(gf.dir / "report/gpufilter-pictures").items():
            assert seen.setdefault(name, content) == content
    assert len(set(seen.values())) == len(seen)


def test_pictures_do_not_pile_up_without_their_page(gf):
    pair(gf, "a.png", canvas(), canvas((1, 1)))
    page, images = html_report(gf)
    page.unlink()  # as if the run had been killed
    put(gf.dir / "report/gpufilter-pictures/.gpufilter-7-diff.png.tmp", b"half")
    kept = gf.dir / "report" / images["a.png"]["pictures"]["actual"]["src"]
    copy = put(kept.with_name("my copy.png"), kept.read_bytes())
    pair(gf, "a.png", canvas((9, 9)), canvas((2, 2)))
    html_report(gf)
    copy.unlink()
    assert set(contents(gf.dir / "report")) == linked_files(page)


def test_whatever_an_earlier_page_shows_is_removed(gf):
    """Release 0.3.0 named pictures by their images' paths."""
    mixed(gf)
    name = "gpufilter-pictures/770c064753fcca9e-actual.png"
    old = put(gf.dir / "report" / name, canvas())
    links = f'{{"src": "{name}"}} "gpufilter-pictures/../../new/same.png"'
    mark = '<meta name="generator" content="gpufilter regress">'
    put(gf.dir / "report/index.html", (mark + links).encode())
    html_report(gf)
    assert not old.exists() and (gf.dir / "new/same.png").exists()


def test_an_error_after_a_difference_leaves_no_picture(gf):
    frames = [b"P5 2 1 255 " + levels for levels in (b"aa", b"ab", b"a")]
    pair(gf, "a.pgm", frames[0] + frames[0], frames[1] + frames[2])
    page, images = html_report(gf)
    assert images["a.pgm"]["status"] == "error"
    assert set(contents(gf.dir / "report")) == linked_files(page)


def test_a_page_that_is_not_ours_stays(gf):
    mixed(gf)
    put(gf.dir / "site/index.html", b"<h1>Welcome</h1>")
    assert "not replaced" in gf.fails("regress", *TREES, "--report", "site")
    assert contents(gf.dir / "site") == {"index.html": b"<h1>Welcome</h1>"}


def test_a_failed_run_leaves_no_old_results(gf):
    mixed(gf)
    page, _ = html_report(gf)
    gf.fails("regress", "base", "absent", "--report", "report")
    assert not page.exists()
