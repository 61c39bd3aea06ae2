"""The report's page, in a browser."""

import json
import os
import re
import shutil

import numpy as np
import pytest
from browser import chromium, server
from suites import (
    AWKWARD_NAMES,
    TREES,
    canvas,
    contents,
    html_report,
    mixed,
    pair,
    paste,
    put,
    shown,
    statuses,
)

PHONE = 390, 720


@pytest.fixture(scope="session")
def browser(tmp_path_factory):
    program = shutil.which("chromium")
    if os.environ.get("GPUFILTER_TEST_BROWSER") == "0":
        pytest.skip("GPUFILTER_TEST_BROWSER is 0")
    if not program:
        pytest.skip("there is no chromium on PATH")
    with chromium(program, tmp_path_factory.mktemp("profile")) as opened:
        yield opened


@pytest.fixture
def page(browser):
    browser.errors.clear()
    browser.resize(1280, 720)
    return browser


def pictures(page):
    page.wait_for("[...document.images].every(i => i.complete)")
    assert all(page.each("img", "e.naturalWidth"))
    return page.each("#stage img", "e.alt")


def colour_at(page, place):
    pictures(page)
    page.value("Promise.all([...document.images].map(i => i.decode()))")
    page.settle()
    return page.screenshot().getpixel(tuple(map(round, place)))


def text_of(page, selector="body"):
    """What is shown, unlike textContent."""
    return page.each(selector, "e.innerText")[0]


def listed(page):
    return page.each(".row", "e.title")


def command(page, key="a"):
    """What the page offers on that key; None if it offers nothing."""
    page.press(key)
    offered = page.each("dialog[open] textarea", "e.value")
    if offered:
        page.click("dialog[open] .primary")
        page.wait_for("!document.querySelector('dialog[open]')")
    return offered[0] if offered else None


def test_views_and_keys_away_from_the_trees(gf, page):
    mixed(gf)
    pair(gf, "a.ppm", canvas(size=(300, 400)), canvas((40, 50), (340, 250), size=(300, 400)))
    pair(gf, "z.png", canvas(), b"")
    html_report(gf)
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
    image, middle = page.box("#stage img"), page.middle(".pane")
    assert image["width"] == 8 * 400
    assert middle == pytest.approx((image["x"] + 8 * 342, image["y"] + 8 * 252), abs=2)

    page.press("2", "ArrowLeft")
    middle = page.middle(".pane")
    assert colour_at(page, middle) == (0, 0, 0)
    page.drag(".handle", by=200)
    assert colour_at(page, middle) == (200, 200, 200)
    page.press("3")
    page.value(
        "new Promise(r => new MutationObserver(r).observe(stage, {attributeFilter: ['class']}))"
    )
    page.press("ArrowRight")
    assert colour_at(page, middle) == (0, 0, 0)
    page.press("f")
    page.click(".box")
    assert page.each("#region") == ["Region 1 of 2"]

    page.press("j", "ArrowDown")
    assert pictures(page) == ["baseline"]
    page.press("/", *"add", "Enter")
    assert pictures(page) == ["actual"] and len(page.each(".row")) == 1
    page.press("/", "!", "Enter", "j", "n", "2", "+", "m", "M", "a", "c")
    assert page.each("#stage") == ["No image matches."]


def test_a_reload_shows_the_pictures_of_the_rerun(gf, page):
    with server(gf.dir / "report") as address:
        for level in 10, 90:
            pair(gf, "a.png", None, np.full((40, 60, 3), level, np.uint8))
            pair(gf, "same.png", canvas(), canvas())
            html_report(gf)
            page.open(address) if level == 10 else page.reload()
            assert colour_at(page, page.middle("#stage img")) == (level,) * 3


def test_escape_clears_the_filter(gf, page):
    mixed(gf)
    page.open(html_report(gf)[0])
    for keys in ["Escape"], ["Enter", "Escape"]:
        page.press("/", *"add")
        assert listed(page) == ["fresh/added.png"]
        page.press(*keys)
        assert page.each("#search", "e.value") == [""] and len(listed(page)) == 4


@pytest.mark.parametrize("fragment", ["shop/z 5%.png", "shop%2fz%205%25.png"])
def test_an_address_opens_the_image_it_names(gf, page, fragment):
    for name in "a.png", "shop/z 5%.png":
        pair(gf, name, canvas(), canvas((1, 1)))
    page.open(html_report(gf)[0], f"#{fragment}")
    assert page.each("#path") == ["shop/z 5%.png"]
    page.press("/", *"a.png", "Enter")
    page.wait_for("location.hash == '#a.png'")
    page.value(f"location.hash = {fragment!r}")
    page.wait_for("document.querySelector('[aria-selected=true]')?.title == 'shop/z 5%.png'")


def test_an_address_of_an_image_that_is_gone_says_so(gf, page):
    mixed(gf)
    page.open(html_report(gf)[0], "#shop/gone%E9.png")
    assert pictures(page) == [] and "no image named shop/gone%E9.png" in text_of(page)
    page.press("j")
    assert page.each("#path") == ["deep/er/changed.png"]
    page.value("location.hash = 'other.png'")
    page.wait_for("stage.innerText.includes('no image named other.png')")


def open_on_a_phone(gf, page):
    size = 360, 640
    pair(gf, "shop/cart.png", canvas(size=size), canvas((9, 9), size=size))
    mixed(gf)
    page.resize(*PHONE, phone=True)
    page.open(html_report(gf)[0], "#shop%2Fcart.png")
    assert pictures(page) == ["baseline", "actual"]


def test_a_phone_shows_both_pictures_and_can_mark_them(gf, page):
    open_on_a_phone(gf, page)
    boxes = page.each("#stage img", "e.getBoundingClientRect().toJSON()")
    assert all(box["top"] >= 0 and box["bottom"] <= PHONE[1] for box in boxes)
    assert all(box["left"] >= 0 and box["right"] <= PHONE[0] for box in boxes)
    assert all(box["width"] > PHONE[0] * 0.6 for box in boxes)
    for target in "#mark", "#browse", ".row[title$='added.png'] .name", "#mark", "#accept-marked":
        page.click(target)
    assert "Accept 2 images" in text_of(page, "dialog[open]")


def test_a_pinch_zooms_and_one_finger_pans(gf, page):
    open_on_a_phone(gf, page)
    before, (x, y) = page.box("#stage img"), page.middle("#stage img")
    page.touch(*([(x - reach, y), (x + reach, y)] for reach in (30, 60, 90)))
    assert page.box("#stage img")["width"] == pytest.approx(3 * before["width"], rel=0.02)
    assert page.middle("#stage img") == pytest.approx((x, y), abs=4)
    page.touch([(x, y)], [(x + 30, y)], [(x + 50, y)])
    assert page.middle("#stage img") == pytest.approx((x + 50, y), abs=4)


@pytest.mark.parametrize("policy", ["default-src 'self'", "sandbox allow-scripts"])
def test_it_works_under_a_content_security_policy(gf, page, policy):
    mixed(gf)
    html_report(gf)
    with server(gf.dir / "report", policy) as address:
        page.open(address)
        assert pictures(page) == ["baseline", "actual"]
        assert page.box("nav")["right"] <= page.box("#stage")["left"]
        page.press("M")
        assert paste(gf, command(page)).returncode == 0
        watched = "new ReportingObserver(() => {}, {buffered: true, types: ['csp-violation']})"
        assert page.value(f"(o => (o.observe(), o.takeRecords().length))({watched})") == 0
    assert contents(gf.dir / "base") == contents(gf.dir / "new")


@pytest.mark.parametrize("policy", ["sandbox; default-src 'none'", "script-src 'none'"])
def test_without_scripts_it_is_a_plain_list(gf, page, policy):
    mixed(gf)
    html_report(gf)
    with server(gf.dir / "report", policy) as address:
        page.open(address)
        assert "changed: deep/er/changed.png" in text_of(page)
        links = page.each("a", "e.getAttribute('href')")
    assert len(links) == 5 and all((gf.dir / "report" / link).exists() for link in links)


def test_the_legend_has_the_colours_of_the_diff(gf, page):
    white = np.full((40, 60, 3), 255, np.uint8)
    actual = white[:, :50].copy()
    actual[20:24, 20:24] = 0
    pair(gf, "a.png", white, actual)
    page.open(html_report(gf, "--ignore=8x8+0+0")[0])
    assert "differs" not in text_of(page)
    page.press("4")
    assert "differs" in text_of(page)
    swatches = page.each("#legend li", "getComputedStyle(e, '::before').backgroundColor")
    legend = dict(zip(page.each("#legend li"), swatches, strict=True))
    pictures(page)
    box = page.box("#stage img")
    scale = box["width"] / 60
    for words, x, y in ("differs", 22, 22), ("ignored", 2, 6), ("only in one image", 56, 20):
        drawn = colour_at(page, (box["x"] + x * scale, box["y"] + y * scale))
        assert legend[words] == f"rgb{drawn}"


def test_a_count_lists_its_images(gf, page):
    mixed(gf)
    page.open(html_report(gf)[0])
    page.click("#filters [data-status=added]")
    assert listed(page) == ["fresh/added.png"] and pictures(page) == ["actual"]
    page.click("#filters [data-status=missing]")
    assert listed(page) == ["old/missing.png"]
    page.click("#filters [data-status=missing]")
    assert len(listed(page)) == 4


def test_long_names_keep_their_ends(gf, page):
    start = "checkout-with-a-saved-card-and-a-voucher-" * 3
    ends = ["dark-linux.png", "light-linux.png"]
    for end in ends:
        pair(gf, f"{start}/{start}{end}", canvas(), canvas((1, 1)))
    page.resize(900, 720)
    page.open(html_report(gf)[0])
    unclipped = "e.scrollWidth <= e.clientWidth && e.scrollHeight <= e.clientHeight + 2"
    texts = page.each(".row div div", f"{unclipped} ? e.textContent : ''")
    assert all(any(text.endswith(end) for text in texts) for end in ends)


def test_hovering_does_not_move_the_picture(gf, page):
    size = 1200, 1600
    pair(gf, "a.png", canvas(size=size), canvas((9, 9), size=size))
    page.open(html_report(gf)[0])
    for width in range(780, 1000, 40):
        page.resize(width, 720)
        page.wait_for(f"innerWidth == {width}")
        page.hover(0, 0)
        page.settle()
        before = page.box("#stage img")
        page.hover(*page.middle("#stage img"))
        page.settle()
        assert re.fullmatch(r"\d+, \d+", text_of(page, "#pointer"))
        assert page.box("#stage img") == before


def test_a_picture_that_is_gone_says_so(gf, page):
    clear = np.zeros((40, 60, 4), np.uint8)
    pair(gf, "a.png", clear, canvas())
    path, images = html_report(gf)
    for role in "actual", "thumbnail":
        (gf.dir / "report" / images["a.png"]["pictures"][role]["src"]).unlink()
    page.open(path)
    page.wait_for("[...document.images].every(i => i.naturalWidth)")
    assert "The actual picture could not be loaded" in text_of(page, "#stage")
    assert pictures(page) == ["baseline"]


def test_names_stay_text_and_can_be_accepted(gf, page):
    for name in AWKWARD_NAMES:
        pair(gf, name, canvas(), canvas((1, 1)))
    page.open(html_report(gf)[0])
    seen = []
    for _ in AWKWARD_NAMES:
        assert pictures(page) == ["baseline", "actual"]
        seen += page.each("#path")
        page.press("m", "j")
    assert sorted(seen) == sorted(map(shown, AWKWARD_NAMES))
    assert "owned" not in page.value("document.title")
    assert paste(gf, command(page)).returncode == 0
    assert contents(gf.dir / "base") == contents(gf.dir / "new")

    page.value("location.hash = encodeURIComponent('#hash?query=%41 %.png')")
    page.wait_for("document.getElementById('path').textContent.startsWith('#hash')")


def test_marks_make_one_command_with_the_run_s_options(gf, page):
    for name in "abcde":
        pair(gf, f"{name}.png", canvas(), canvas((1, 1)))
    page.open(html_report(gf, "--metric=yiq", "--ignore=2x2+9+9")[0])
    assert command(page) is None
    page.click(".row:nth-child(2) input")
    page.click(".row:nth-child(5) input", shift=True)
    page.click(".row:nth-child(4) input")
    page.reload()
    assert page.each(".row input", "e.checked") == [False, True, True, False, True]

    page.send("Browser.grantPermissions", permissions=["clipboardReadWrite"])
    page.click("#accept-marked")
    page.wait_for("copied.textContent.includes('Copied')")
    offered = page.value("navigator.clipboard.readText()")
    assert "--metric yiq --ignore 2x2+9+9" in offered and paste(gf, offered).returncode == 0
    assert "".join(n[0] for n, s in statuses(gf, status=1).items() if s == "same") == "bce"


def test_a_mark_does_not_pass_to_new_content(gf, page):
    for name in "a.png", "b.png":
        pair(gf, name, canvas(), canvas((1, 1)))
    page.open(html_report(gf)[0])
    page.press("M")
    put(gf.dir / "new/b.png", canvas((2, 2)))
    assert b"new/b.png has changed" in paste(gf, command(page)).stderr
    html_report(gf)
    page.reload()
    assert page.each(".row input", "e.checked") == [True, False]


def test_a_missing_image_is_accepted_by_pruning_it_alone(gf, page):
    mixed(gf)
    pair(gf, "old/other.png", canvas(), None)
    page.open(html_report(gf)[0], "#old%2Fmissing.png")
    assert paste(gf, command(page, "c")).returncode == 0
    assert [p.name for p in (gf.dir / "base/old").iterdir()] == ["other.png"]

    page.open(html_report(gf, "--allow-missing")[0], "#old%2Fother.png")
    assert page.each("#verdict") == ["2 of 3 images failed"]
    assert command(page, "c") is None


def test_5000_failures_cost_no_more_than_a_screenful(gf, page):
    pair(gf, "0.png", canvas(), canvas((1, 1)))
    path, images = html_report(gf)
    one = json.dumps(images["0.png"], separators=(",", ":"))
    many = ",".join(re.sub(r"\b0\.png", f"{i}.png", one) for i in range(5000))
    path.write_text(re.sub(r'^\{"path".*\}(?=\]\}$)', many, path.read_text(), flags=re.M))
    page.open(path, "#1500.png")
    assert page.each("[aria-selected=true]", "e.title") == ["1500.png"]
    page.press("End")
    assert page.each("#path") == ["4999.png"]
    assert page.box("[aria-selected=true]")["bottom"] == pytest.approx(720, abs=1)
    assert len(page.each("*", "0")) < 400
    page.click("#mark-all")
    assert len(set(command(page).splitlines())) == 5000
