"""The settings file of `regress`."""

import json

import pytest
from batches import pixels
from suites import TREES, canvas, html_report, pair, put, regress, statuses

# Files like this one are in users' repositories. It must open, and mean the same, for good.
VERSION_1 = """{
\t"version": 1,

\t"defaults": {"tolerance": 2},
\t"rules": [
\t\t{"glob": "text/", "metric": "yiq", "threshold": 0.2, "include-antialiasing": true},
\t\t{"glob": ["clock.png", "**/feed/*.png"], "ignore": ["4x4+0+0", "4x4+10+0"]},
\t\t{"glob": "/clock.png", "ignore": "4x4+20+0"},
\t\t{"glob": "masked.png", "mask": "masks/corner.png"},
\t\t{"glob": "budget-*", "max-diff-pixels": 16, "max-diff-ratio": 0.5},
\t\t{"glob": "photo-*", "min-psnr": 30, "min-ssim": 0.9, "ssim": false},
\t\t{"glob": "*-strict.png", "tolerance": null, "max-diff-pixels": null, "max-diff-ratio": null}
\t]
}
"""
CASES = {
    "faint.png": (canvas((0, 0), level=202), "same"),
    "faint-strict.png": (canvas((0, 0), level=202), "changed"),
    "plain.png": (canvas((0, 0), level=203), "changed"),
    "text/pale.png": (canvas((0, 0), level=160), "same"),
    "text/dark.png": (canvas((0, 0), level=100), "changed"),
    "clock.png": (canvas((0, 0), (10, 0), (20, 0)), "same"),
    "deep/clock.png": (canvas((0, 0), (10, 0), (20, 0)), "changed"),
    "a/b/feed/c.png": (canvas((0, 0), (10, 0)), "same"),
    "masked.png": (canvas((30, 30)), "same"),
    "budget-kept.png": (canvas((0, 0)), "same"),
    "budget-broken.png": (canvas((0, 0), (9, 9)), "changed"),
    "budget-strict.png": (canvas((0, 0)), "changed"),
    "photo-near.png": (canvas((20, 20), level=190), "same"),
    "photo-far.png": (canvas((20, 20)), "changed"),
}


@pytest.mark.parametrize(
    ("encoding", "ending"), [("utf-8", "\n"), ("utf-8-sig", "\r\n"), ("utf-16", "\r\n")]
)
def test_version_1_opens_for_good(gf, encoding, ending):
    put(gf.dir / "base/settings.json", VERSION_1.replace("\n", ending).encode(encoding))
    put(gf.dir / "base/masks/corner.png", 200 - canvas((30, 30)))
    for name, (image, _) in CASES.items():
        pair(gf, name, canvas(), image)
    found = statuses(gf, "--config", "base/settings.json", status=1)
    assert found == {name: status for name, (_, status) in CASES.items()}


def test_the_command_line_lies_between_defaults_and_rules(gf):
    rules = [{"glob": "ruled.png", "metric": "exact", "ignore": None}]
    settings = {"version": 1, "defaults": {"metric": "exact", "ignore": "4x4+0+0"}, "rules": rules}
    put(gf.dir / "s.json", json.dumps(settings).encode())
    for name in "ruled.png", "other.png":
        pair(gf, name, canvas(), canvas((0, 0), (10, 10), (20, 20)))
    found = regress(gf, "--config=s.json", "--metric=yiq", "--ignore=4x4+10+10", status=1)
    assert [(i["metric"], i["diff_pixels"]) for i in found.values()] == [("yiq", 16), ("exact", 48)]


def test_sizes_may_differ_by_rule(gf):
    rules = [{"glob": "wide*", "max-size-diff": 3}, {"glob": "strict*", "max-size-diff": None}]
    put(gf.dir / "s.json", json.dumps({"version": 1, "rules": rules}).encode())
    for name, growth in {"near": 1, "far": 3, "wide": 3, "strict": 1}.items():
        pair(gf, f"{name}.png", canvas(), canvas(size=(40, 60 + growth)))
    pair(gf, "wide-spot.png", canvas(), canvas((1, 1), size=(38, 62)))
    options = "--config=s.json", "--max-size-diff=1"
    found = statuses(gf, *options, status=1)
    assert [name for name in found if found[name] == "same"] == ["near.png", "wide.png"]

    page, images = html_report(gf, *options)
    assert "is 62x38, which is allowed" in images["wide-spot.png"]["summary"]
    assert "allowed" not in images["far.png"]["summary"]
    assert "--config s.json --max-size-diff 1 base new" in page.read_text()
    diff = images["wide-spot.png"]["pictures"]["diff"]
    assert pixels(page.parent / diff["src"]).shape[:2] == (diff["height"], diff["width"])
    gf.ok("regress", *TREES, *options, "--update")
    assert pixels(gf.dir / "base/wide.png").shape[:2] == (40, 60)


def rule(text):
    return '{"version": 1, "rules": [{"glob": "a"}, {"glob": "b", ' + text + "}]}"


MISTAKES = {
    "": "s.json:1:1: not valid JSON: it is empty",
    '{"version": 1': "s.json:1:14: not valid JSON: it ends too soon",
    '{\r\n"version": 1,\r\n}': "s.json:3:1: not valid JSON: JSON allows no comma",
    '{"rules": [1,]}': "s.json:1:14: not valid JSON: JSON allows no comma",
    '{\n\t// why\n"version": 1}': "s.json:2:2: not valid JSON: JSON has no comments",
    "{version: 1}": "s.json:1:2: not valid JSON: expected a value, or a name in double quotes",
    '{"é": 1 "b": 2}': "s.json:1:9: not valid JSON: expected a comma",
    '{"a": "x\\y"}': "s.json:1:9: not valid JSON: a backslash",
    '{"version": 1} {}': "s.json:1:16: not valid JSON: there is more",
    "{\0}\0": "s.json: it is not text",
    "[" * 5000: "not valid JSON",
    "[]": "s.json: expected an object",
    "{}": 's.json: it needs "version": 1',
    '{"version": 2, "novelty": 1}': "s.json: version 2 needs a newer gpufilter",
    '{"version": 1, "rule": []}': "s.json: unknown key 'rule'; did you mean 'rules'?",
    '{"version": 1, "metric": "yiq"}': "the keys are version, defaults and rules",
    '{"version": 1, "rules": {}}': '"rules" must be a list',
    '{"version": 1, "rules": [7]}': "rule 1: expected an object",
    '{"version": 1, "rules": [{}]}': 'rule 1: a rule needs a "glob"',
    '{"version": 1, "rules": [{"glob": ["a", 1]}]}': 'rule 1: a rule needs a "glob"',
    '{"version": 1, "defaults": {"glob": "a"}}': "defaults: unknown option 'glob'",
    rule('"tolerence": 1'): "s.json: rule 2: unknown option 'tolerence'; did you mean 'tolerance'?",
    rule('"tolerance": "1"'): 'rule 2: "tolerance" must be a number',
    rule('"tolerance": 256'): "tolerance must be a number from 0 to 255, not '256'",
    rule('"tolerance": 1, "tolerance": 2'): 'rule 2: "tolerance" is given twice',
    rule('"ssim": 1'): '"ssim" must be true or false',
    rule('"ignore": ["5"]'): "ignore must be WxH+X+Y",
    rule('"metric": "exact", "threshold": 0.2'): "threshold is for --metric yiq",
    rule('"mask": "absent.png"'): "rule 2: ./absent.png: No such file",
}


def test_mistakes_are_named(gf):
    pair(gf, "unmatched.png", canvas(), canvas())
    assert "s.json: No such file" in gf.fails("regress", *TREES, "--config", "s.json")
    for text, words in MISTAKES.items():
        put(gf.dir / "s.json", text.encode())
        assert words in gf.fails("regress", *TREES, "--config", "s.json")


def test_a_rule_matches_what_its_glob_would_include(gf):
    paths = [
        "a.png",
        "a/a.png",
        "a/b/a.png",
        "b/a/b/c.png",
        "ab/c.png",
        "b/[a].png",
        "a/b.png/c.png",
    ]
    for path in paths:
        pair(gf, path, canvas(), canvas((3, 3)))
    globs = (
        "a.png /a.png ./a/ a a/b **/a/b b/a/b/c.png a/*/a.png */b/ b/**/c.png b.png/ a//b c.png/"
    )
    for glob in [*globs.split(), r"b/\[a].png", "[a].png", "?b/c.png", "*.png", "b/a/b/c"]:
        rules = [{"glob": ["no/such.png", glob], "max-diff-pixels": 99}]
        (gf.dir / "rules.json").write_text(json.dumps({"version": 1, "rules": rules}))
        verdicts = gf.run("regress", "base", "new", "--json", "--config", "rules.json").stdout
        passed = [image["path"] for image in json.loads(verdicts)["images"] if image["same"]]
        included = gf.run("regress", "base", "new", "--json", "--include", glob).stdout or "{}"
        assert passed == [image["path"] for image in json.loads(included).get("images", [])], glob
