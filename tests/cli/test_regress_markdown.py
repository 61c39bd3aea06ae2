"""`regress --markdown`, as GitHub's own parser reads it."""

import re
import shutil
import subprocess
from xml.etree import ElementTree

import pytest
from suites import AWKWARD_NAMES, TREES, canvas, contents, mixed, pair, paste, put, shown

COMMENT_LIMIT = 65536


def summary(gf, *args, status=1):
    assert gf.run("regress", *TREES, "--markdown=out/summary.md", *args).returncode == status
    return (gf.dir / "out/summary.md").read_text()


def rendered(markdown):
    if not shutil.which("cmark-gfm"):
        pytest.skip("cmark-gfm is missing")
    command = ["cmark-gfm", "--unsafe", "-e", "table", "-e", "autolink", "-e", "strikethrough"]
    html = subprocess.check_output(command, input=markdown.encode())
    return ElementTree.fromstring(b"<body>" + html + b"</body>")


def rows(body):
    return [["".join(cell.itertext()) for cell in row] for row in body.findall("table/tbody/tr")]


def test_failures_are_a_table_with_the_command_that_accepts_them(gf):
    mixed(gf)
    body = rendered(summary(gf))
    assert body.findtext("h3") == "❌ 3 of 4 images failed: 1 changed, 1 added, 1 missing"
    assert rows(body) == [
        ["changed", "deep/er/changed.png", "16 pixels differ (0.667%, exact); PSNR 23.87 dB"],
        ["missing", "old/missing.png", "60x40, with no actual image"],
        ["added", "fresh/added.png", "60x40, with no baseline"],
    ]
    assert paste(gf, body.findtext("details/pre/code")).returncode == 0
    assert summary(gf, status=0) == "### ✅ 3 images passed\n"


def test_an_update_offers_no_command(gf):
    mixed(gf)
    text = summary(gf, "--update", status=0)
    assert text.startswith("### ✅ 2 of 3 images accepted") and "--accept" not in text


def test_names_stay_text(gf, rng):
    letters = list("`|\\*_[]()<>&!#~@: \n")
    names = {*AWKWARD_NAMES, *("".join(rng.choice(letters, 6)) + ".png" for _ in range(60))}
    image = put(gf.dir / "image.png", canvas()).read_bytes()
    for name in names:
        pair(gf, name, None, image)
        pair(gf, f"broken/{name}", b"", None)
    for name in " both ends ", "`", " one end":
        pair(gf, name, None, image)
    body = rendered(summary(gf, status=2))
    expected = {*names, *(f"broken/{name}" for name in names), " both ends ", "`", " one end"}
    assert {row[1] for row in rows(body)} == {shown(n).replace("\\|", "\\x5c|") for n in expected}
    assert all(f"base/{path}: " in why for status, path, why in rows(body) if status == "error")
    assert {e.tag for cell in body.iter("td") for e in cell.iter()} == {"td", "code"}
    assert [e.tag for e in body] == ["h3", "table", "details"]


@pytest.mark.parametrize(
    ("count", "folder"),
    [(250, "a"), (30, "/".join(["\x01" * 250] * 14)), (150, "é" * 80)],
    ids=["many", "long", "long when encoded"],
)
def test_it_fits_a_comment(gf, count, folder):
    pair(gf, "same.png", canvas(), canvas())
    for i in range(count):
        put(gf.dir / "new" / folder / f"{i}.pgm", b"P5 1 1 255 a")
    text = summary(gf)
    assert len(text.encode()) < COMMENT_LIMIT and "--accept" not in text
    left_out = re.search(r"^(\d+) more", text, re.M)
    assert text.count("| added |") + (int(left_out[1]) if left_out else 0) == count


def test_it_has_standard_output_to_itself(gf):
    mixed(gf)
    done = gf.run("regress", *TREES, "--markdown=-")
    assert done.stdout.decode() == summary(gf) and b"3 of 4 images failed" in done.stderr
    for other in "--json", "--junit=-":
        assert "cannot both" in gf.fails("regress", *TREES, "--markdown=-", other)


def test_a_run_that_cannot_start_leaves_no_old_summary(gf):
    pair(gf, "a.png", canvas(), canvas())
    summary(gf, status=0)
    shutil.rmtree(gf.dir / "new")
    assert "`new: No such file or directory`" in summary(gf, status=2)


def test_it_replaces_no_input(gf):
    mixed(gf)
    put(gf.dir / "settings.json", b'{"version": 1}')
    put(gf.dir / "list", b"")
    before = contents(gf.dir)
    options = "--config=settings.json", "--update", "--accept=list"
    for name in "base/same.png", "./settings.json", "list":
        assert "would replace" in gf.fails("regress", *TREES, *options, "--markdown", name)
    assert contents(gf.dir) == before
