"""The HTML report: its files, and its page in a browser."""

import base64
import io
import json
import os
import re
import shutil
import subprocess

import numpy as np
import pytest
from batches import pixels
from browser import chromium
from PIL import Image
from suites import (
    AWKWARD_NAMES,
    TREES,
    canvas,
    contents,
    mixed,
    page_data,
    pair,
    put,
    shown,
    statuses,
)
from support import PROGRAM, noise


def report(gf, *args, place="report"):
    """Makes a report, and returns its page and the images in the page's data."""
    assert gf.run("regress", *TREES, "--report", place, *args).returncode >= 0
    page = gf.dir / place / "index.html"
    return page, page_data(page)


def test_any_format_becomes_an_upright_png(gf, rng):
    image = noise(rng, (9, 14, 3))
    turned = Image.Exif()
    turned[0x0112] = 6
    pair(gf, "a.ppm", image, image[:5] ^ 1)
    pair(gf, "b.tif", image, None)
    put(gf.dir / "new/c.png", np.rot90(image), exif=turned)
    np.save(gf.dir / "new/d.npy", image.astype(np.float32) / 255)
    _, images = report(gf)
    expected = {("a.ppm", "baseline"): image, ("a.ppm", "actual"): image[:5] ^ 1}
    expected |= {("b.tif", "baseline"): image, ("c.png", "actual"): image}
    for (name, role), wanted in {**expected, ("d.npy", "actual"): image}.items():
        picture = images[name]["pictures"][role]
        with Image.open(gf.dir / "report" / picture["src"], formats=["PNG"]) as file:
            assert file.size == (picture["width"], picture["height"])
            assert np.array_equal(file, wanted) and file.getexif().get(0x0112, 1) == 1
    as_stored = report(gf, "--no-orient")[1]["c.png"]["pictures"]["actual"]
    with Image.open(gf.dir / "report" / as_stored["src"]) as file:
        assert file.size == (9, 14) and file.getexif().get(0x0112, 1) == 1


def test_floats_on_another_scale_are_stretched(gf):
    heights = np.float32([[200, 500, 800]])
    for tree in TREES:
        (gf.dir / tree).mkdir()
    for name, image in {"base/a": heights, "new/a": heights + 1, "new/b": heights}.items():
        gf.save(f"{name}.npy", image)
    _, images = report(gf)
    for name, role in ("a.npy", "baseline"), ("b.npy", "actual"), ("b.npy", "thumbnail"):
        with Image.open(gf.dir / "report" / images[name]["pictures"][role]["src"]) as file:
            levels = np.asarray(file)[0]
        np.testing.assert_allclose(levels / levels.max(), [0, 0.5, 1], atol=0.01)


def test_thumbnails_show_the_largest_change(gf):
    size = (900, 500)
    pair(gf, "a.png", canvas(size=size), canvas((5, 5), (490, 700), (494, 700), size=size))
    pair(gf, "thin.png", None, canvas(size=(1, 3000)))
    _, images = report(gf)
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
    for name in theirs:
        put(gf.dir / place / name, b"theirs")
    before = set(contents(gf.dir / place))
    for args in [], ["--include", "added.png"], ["--update", "--prune"], []:
        _, images = report(gf, *args, place=place)
        ours = {p["src"] for image in images.values() for p in image["pictures"].values()}
        assert set(contents(gf.dir / place)) == before | ours | {"index.html"}
    assert not ours and len(images) == 3


def test_a_page_that_is_not_ours_stays(gf):
    mixed(gf)
    put(gf.dir / "site/index.html", b"<h1>Welcome</h1>")
    assert "not replaced" in gf.fails("regress", *TREES, "--report", "site")
    assert contents(gf.dir / "site") == {"index.html": b"<h1>Welcome</h1>"}


def test_a_failed_run_leaves_no_old_results(gf):
    mixed(gf)
    page, _ = report(gf)
    gf.fails("regress", "base", "absent", "--report", "report")
    assert not page.exists()


@pytest.fixture(scope="module")
def page(tmp_path_factory):
    program = shutil.which("chromium")
    if os.environ.get("GPUFILTER_TEST_BROWSER") == "0":
        pytest.skip("GPUFILTER_TEST_BROWSER is 0")
    if not program:
        pytest.skip("there is no chromium on PATH")
    with chromium(program, tmp_path_factory.mktemp("profile")) as opened:
        yield opened


def colour_at(page, x, y):
    clip = {"x": round(x), "y": round(y), "width": 1, "height": 1, "scale": 1}
    data = page.send("Page.captureScreenshot", clip=clip)["data"]
    return Image.open(io.BytesIO(base64.b64decode(data))).getpixel((0, 0))[0]


def pictures(page):
    page.wait_for("[...document.images].every(i => i.complete)")
    assert all(page.each("img", "e.naturalWidth"))
    return page.each("#stage img", "e.alt")


def test_views_and_keys_away_from_the_trees(gf, page):
    mixed(gf)
    pair(gf, "a.ppm", canvas(size=(300, 400)), canvas((40, 50), (340, 250), size=(300, 400)))
    pair(gf, "z.png", canvas(), b"")
    report(gf)
    for tree in TREES:
        shutil.rmtree(gf.dir / tree)
    page.open((gf.dir / "report").rename(gf.dir / "moved #1") / "index.html")
    assert page.each("#verdict") == ["5 of 6 images failed"]
    assert page.each(".row b") == ["error", "changed", "changed", "missing", "added", "same"]
    assert "the file is empty" in page.each("#stage")[0]

    page.press("j")
    assert pictures(page) == ["baseline", "actual"] and len(page.each(".pane")) == 2
    page.press("4", "n", "n")
    assert pictures(page) == ["diff"] and page.each("#region") == ["Region 2 of 2"]
    pane, image = page.box(".pane"), page.box("#stage img")
    middle = pane["x"] + pane["width"] / 2, pane["y"] + pane["height"] / 2
    assert image["width"] == 8 * 400
    assert middle == pytest.approx((image["x"] + 8 * 342, image["y"] + 8 * 252), abs=2)

    page.press("2", "ArrowLeft")
    assert colour_at(page, *middle) == 0
    page.drag(".handle", by=200)
    assert colour_at(page, *middle) == 200
    page.press("3")
    for state in "!!", "!":
        page.wait_for(f"{state}document.querySelector('.flipped')")
    page.press("ArrowRight")
    assert colour_at(page, *middle) == 0
    page.press("f")
    page.drag(".box")
    assert page.each("#region") == ["Region 1 of 2"]

    page.press("j", "ArrowDown")
    assert pictures(page) == ["baseline"]
    page.press("/", *"add", "Enter")
    assert pictures(page) == ["actual"] and len(page.each(".row")) == 1
    page.drag("#filters [data-status=added]")
    page.press("j", "n", "2", "+", "c")
    assert page.each("#stage") == ["No image matches."]


def test_names_stay_text_and_can_be_accepted(gf, page):
    for name in AWKWARD_NAMES:
        pair(gf, name, canvas(), canvas((1, 1)))
    page.open(report(gf)[0])
    seen, commands = [], []
    for _ in AWKWARD_NAMES:
        assert pictures(page) == ["baseline", "actual"]
        seen += page.each("#path")
        commands.append(page.value("acceptCommand(state.image)"))
        page.press("j")
    assert sorted(seen) == sorted(map(shown, AWKWARD_NAMES))
    assert "owned" not in page.value("document.title")

    script = "\n".join(['gpufilter() { "$0" "$@"; }', *filter(None, commands)])
    subprocess.run(["sh", "-ec", script, PROGRAM], cwd=gf.dir, check=True)
    assert list(statuses(gf, status=1).values()).count("same") == 5

    page.value("location.hash = encodeURIComponent('#hash?query=%41 %.png')")
    page.wait_for("document.getElementById('path').textContent.startsWith('#hash')")


def test_a_missing_image_is_accepted_by_pruning_it_alone(gf, page):
    mixed(gf)
    pair(gf, "old/other.png", canvas(), None)
    page.open(report(gf)[0], "#old%2Fmissing.png")
    script = 'gpufilter() { "$0" "$@"; }; ' + page.value("acceptCommand(state.image)")
    subprocess.run(["sh", "-ec", script, PROGRAM], cwd=gf.dir, check=True)
    assert [p.name for p in (gf.dir / "base/old").iterdir()] == ["other.png"]

    page.open(report(gf, "--allow-missing")[0], "#old%2Fother.png")
    assert page.each("#verdict") == ["2 of 3 images failed"]
    assert page.value("acceptCommand(state.image)") is None


def test_2000_failures_cost_no_more_than_a_screenful(gf, page):
    pair(gf, "0.png", canvas(), canvas((1, 1)))
    path, images = report(gf)
    one = json.dumps(images["0.png"], separators=(",", ":"))
    many = ",".join(one.replace('"0.png"', f'"{i}.png"') for i in range(2000))
    path.write_text(re.sub(r'^\{"path".*\}(?=\]\}$)', many, path.read_text(), flags=re.M))
    page.open(path, "#1500.png")
    assert page.each("[aria-selected=true]", "e.title") == ["1500.png"]
    page.press("End")
    assert page.each("#path") == ["1999.png"]
    assert page.box("[aria-selected=true]")["bottom"] == pytest.approx(720, abs=1)
    assert len(page.each("*", "0")) < 400
