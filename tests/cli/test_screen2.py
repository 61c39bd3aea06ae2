"""The metric screen2, held to its rule in NumPy, to drawn lines of text and to real baselines."""

import json
from collections import Counter
from functools import cache

import numpy as np
import pytest
import screen2_rule
from suites import pair, regress, report
from test_screen import CHANGES, FINE, GLYPHS, NOISES, SLIGHT_CHANGES, THEMES, page

TEXT = "18.61 86 1861 6.8 816 18 68.1 88"


@cache
def coverage(text, advance, left, top, snapped, dot):
    """By a line of text. All lengths are in twelfths of a pixel."""
    canvas = np.zeros((56 * FINE, 300 * FINE), np.uint8)
    for i, character in enumerate(text):
        glyph = np.array([list(row) for row in GLYPHS[character]]) == "#"
        glyph = glyph.repeat(dot, 0).repeat(dot, 1)
        x = (left + i * advance) // FINE * FINE if snapped else left + i * advance
        canvas[top:, x:][: glyph.shape[0], : glyph.shape[1]] |= glyph
    return canvas.reshape(56, FINE, 300, FINE).sum((1, 3), dtype=int)


def line(theme, text=TEXT, advance=96, dx=0, dy=0, snapped=False, dot=15, ink=100, weight=100):
    """`weight` darkens the edges of strokes alone, as another renderer's gamma does."""
    paper, color, _ = (np.array(c) for c in THEMES[theme])
    cover = coverage(text, advance, 12 * FINE + dx, 12 * FINE + dy, snapped, dot)
    cover = np.minimum(cover * weight // 100, FINE**2)[..., None]
    return (paper + (color - paper) * cover * ink // (100 * FINE**2)).astype(np.uint8)


def boxed(theme, rim=1, top=0, shade=4, **text):
    """A line in a box, which fills the image as in an element's screenshot."""
    image = line(theme, **text)
    paper, color, _ = (np.array(c) for c in THEMES[theme])
    box = np.zeros(image.shape[:2], bool)
    box[top : top + 55] = True
    box[top + rim : top + 55 - rim, rim : 300 - rim] = False
    image[box] = paper + (color - paper) // shade
    return image


def blurred(image):
    """By about 5 pixels, behind a grey veil."""
    image = image.astype(int)
    for axis in (0, 1, 0, 1, 0, 1):
        image = sum(np.roll(image, by, axis) for by in range(-5, 6)) // 11
    return (image // 4 + 60).astype(np.uint8)


def spotted(image, *places, by):
    image = image.copy()
    for x, y in places:
        image[y, x] = np.where(image[y, x] > 127, image[y, x] - by, image[y, x] + by)
    return image


def counts(gf, a, b, *args, metric="screen2"):
    result = report(gf, a, b, "--metric", metric, *args)
    return result["diff_pixels"], result["excused_pixels"]


def failing(gf, pairs, metric="screen2"):
    """The names of the pairs that fail."""
    for name, images in pairs.items():
        pair(gf, f"{name}.ppm", *images)
    done = gf.run("regress", "base", "new", "--json", "--metric", metric)
    images = json.loads(done.stdout)["images"]
    return {image["path"][:-4] for image in images if image["status"] != "same"}


DRIFT = {"advance": 99, "weight": 106}  # 8 pixels by the line's end
LARGE = {"text": TEXT[:10], "advance": 288, "dot": 48}


@pytest.mark.parametrize("theme", THEMES)
def test_noise_that_screen1_fails_passes(gf, theme):
    plain = line(theme)
    pairs = {
        "longer": (plain, line(theme, **DRIFT)),
        "shorter and snapped": (plain, line(theme, advance=93, snapped=True, weight=95)),
        "centred": (plain, line(theme, dx=-45, **DRIFT)),
        "longer and lower": (plain, line(theme, dy=12, **DRIFT)),
        "large and lower": (line(theme, **LARGE), line(theme, **LARGE, dx=3, dy=24, weight=108)),
        "across the edge": (boxed(theme), boxed(theme, top=1, dy=12)),
        "lone pixel": (plain, spotted(plain, (100, 45), by=60)),
        "blurred": (blurred(line(theme, **LARGE)), blurred(line(theme, **LARGE, dx=96))),
    }
    assert failing(gf, pairs) == set()
    assert failing(gf, pairs, "screen1") == set(pairs)


@pytest.mark.parametrize("theme", THEMES)
def test_changes_that_resemble_that_noise_fail(gf, theme):
    plain = line(theme)
    pairs = {
        "a digit in a drift": (plain, line(theme, TEXT[:-1] + "6", **DRIFT)),
        "a full stop in a drift": (plain, line(theme, TEXT.replace("8.1", "8 1"), **DRIFT)),
        "paler in a drift": (plain, line(theme, ink=80, **DRIFT)),
        "moved and drifting": (plain, line(theme, dx=48, **DRIFT)),
        "lowered and drifting": (plain, line(theme, dy=24, **DRIFT)),
        "spaced by a pixel": (plain, line(theme, advance=107, weight=106)),
        "spaced, same glyphs": (line(theme, snapped=True), line(theme, advance=99, snapped=True)),
        "larger": (plain, line(theme, advance=102, dot=16)),
        "large, lowered copy": (line(theme, **LARGE), line(theme, **LARGE, dy=24)),
        "border colour": (boxed(theme), boxed(theme, shade=2)),
        "border removed": (boxed(theme), boxed(theme, rim=0)),
        "strong pixel": (plain, spotted(plain, (100, 45), by=90)),
        "dotted line": (plain, spotted(plain, *((x, 45) for x in range(9, 99, 3)), by=40)),
        "blur gone": (blurred(line(theme, **LARGE)), blurred(line(theme, ""))),
    }
    assert failing(gf, pairs) == set(pairs)


@pytest.mark.parametrize("theme", THEMES)
def test_screen1_s_verdicts_stand_and_slighter_changes_fail(gf, theme):
    noise = {"lcd": True, "dx": 3}
    changes = CHANGES + SLIGHT_CHANGES + [noise | change for change in [*CHANGES, {"ink": 85}]]
    pairs = {f"change {i}": (page(theme), page(theme, **v)) for i, v in enumerate(changes)}
    ruled = [line(theme), line(theme, dx=3), line(theme, dx=3)]
    for image, rows, share in zip(ruled, (1, 2, 1), (8, 8, 4), strict=True):
        paper, color, _ = (np.array(c) for c in THEMES[theme])
        image[23 : 23 + rows, 16:250] = paper + (color - paper) // share
    pairs |= {"rule thicker": ruled[:2], "rule darker": ruled[::2]}
    noises = {f"noise {i}": (page(theme), page(theme, **v)) for i, v in enumerate(NOISES)}
    assert failing(gf, pairs | noises) == set(pairs)


def test_a_tiny_image_is_not_all_edge(gf):
    for size in (1, 2, 8):
        a = np.full((size, size, 3), 200, np.uint8)
        assert counts(gf, a, spotted(a, (0, 0), by=50))[0] == 1


def random_pair(rng, rows):
    """Lines that differ by degrees, so that many lie near a limit."""

    def tile():
        theme = rng.choice(list(THEMES))
        ends = {"advance": (91, 104), "dx": (-20, 30), "dy": (-14, 26), "weight": (90, 116)}
        change = {name: rng.integers(*end) for name, end in ends.items() if rng.random() < 0.7}
        change |= {"snapped": rng.random() < 0.3, "ink": rng.choice([100, 100, 91, 86])}
        frame = {"top": rng.integers(2), "rim": rng.choice([1, 1, 2]), "shade": rng.choice([4, 5])}
        images = [boxed(theme), boxed(theme, **frame, **change)]
        if rng.random() < 0.2:
            images = [blurred(image) for image in images]
        return [images[0], spotted(images[1], (rng.integers(300), 40), by=rng.integers(55, 75))]

    images = np.concatenate([tile() for _ in range(rows)], 1)
    return images[:, : -rng.integers(1, 4), rng.integers(14) : -rng.integers(1, 50)]


@pytest.mark.parametrize("channels", [1, 2, 3, 4])
def test_every_cpu_follows_the_rule_in_either_order(gf, rng, channels):
    a, b = random_pair(rng, 3 if channels == 1 else 2)[..., [0, 1, 2, 1][:channels]]
    expected = screen2_rule.counts(a, b)
    assert counts(gf, a, b, "--device", "ref") == counts(gf, b, a, "--device", "cpu") == expected
    for level in ("baseline", "avx2"):
        words = ["diff", "0.npy", "1.npy", "--metric", "screen2", "--json"]
        result = json.loads(gf.run(*words, env={"GPUFILTER_ISA": level}).stdout)
        assert (result["diff_pixels"], result["excused_pixels"]) == expected
    assert counts(gf, np.float32(a / 255), b * np.uint16(257)) == expected


def test_bands_and_threads_change_nothing(gf, rng):
    """Over 8 MiB, files are compared in bands. A pipe is held whole."""
    a, b = np.tile(random_pair(rng, 5), (1, 14, 4, 1))
    assert a.nbytes > 8 << 20
    data = (gf.dir / gf.save("b.npy", b)).read_bytes()
    words = ["--json", "--metric", "screen2", "--threads"]
    for limit in ("0", "1"):
        options = ["--max-diff-ratio", limit, *words]
        whole = gf.run("diff", gf.save("a.npy", a), "-", *options, 1, input=data)
        assert json.loads(whole.stdout)["excused_pixels"] > 0
        for threads in (1, 5):
            assert gf.run("diff", "a.npy", "b.npy", *options, threads).stdout == whole.stdout


def test_verdicts_are_frozen(gf):
    """These lines step across the rule's limits. Other counts need another name than screen2."""
    sweeps = [
        [{"advance": advance, "weight": 104} for advance in range(88, 106, 2)],
        [{"advance": 99, "weight": weight} for weight in range(86, 122, 4)],
        [{"advance": 98, "dx": dx, "dy": dx // 2, "weight": 96} for dx in range(8, 44, 4)],
        [{"dx": 3, "ink": ink} for ink in range(87, 96)],
        [{"top": i % 2, "rim": 1 + i // 6, "shade": 3 + i % 3, "dx": 2} for i in range(9)],
    ]
    found = []
    for sweep in sweeps:
        themes = [list(THEMES)[i % 3] for i in range(len(sweep))]
        a = np.vstack([boxed(theme) for theme in themes])
        b = np.vstack([boxed(theme, **change) for theme, change in zip(themes, sweep, strict=True)])
        found.append(counts(gf, a, b)[0])
    a, b = (blurred(line("light", **LARGE, **change)) for change in ({}, {"dx": 240, "ink": 50}))
    assert [*found, counts(gf, a, b)[0]] == [2477, 3414, 8922, 2984, 1824, 1807]


def test_settings_name_either_metric(gf):
    for name in ("newest", "first", "second"):
        pair(gf, f"{name}.png", line("light"), line("light", **DRIFT))
    rules = [
        {"glob": "first.png", "metric": "screen1"},
        {"glob": "second.png", "metric": "screen2"},
    ]
    settings = {"version": 1, "defaults": {"metric": "screen"}, "rules": rules}
    (gf.dir / "settings.json").write_text(json.dumps(settings))
    images = regress(gf, "--config", "settings.json", status=1)
    assert {path: (image["metric"], image["status"]) for path, image in images.items()} == {
        "newest.png": ("screen2", "same"),
        "first.png": ("screen1", "changed"),
        "second.png": ("screen2", "same"),
    }


def test_a_move_must_explain_what_differs(gf, rng):
    """A move by a pixel is excused, and says nothing of the bar beside it."""
    a = np.full((40, 200), 255, np.uint8)
    a[10:21, 20:120] = rng.integers(0, 256, (11, 100))
    b = np.roll(a, 1, 1)
    b[10:21, 160:166] = 0
    assert [move["by"] for move in report(gf, a, b)["moves"]] == [1]
    result = report(gf, a, b, "--metric", "screen")
    assert (result["diff_pixels"], result["moves"]) == (66, [])


def test_real_baselines(gf, corpus):
    for tree, side in [("base", "a"), ("new", "b")]:
        (gf.dir / tree).mkdir()
        for path in (corpus / "real-screens").glob(f"*/*-{side}.png"):
            name = f"{path.parent.name}-{path.name[:-6]}.png"
            (gf.dir / tree / name).write_bytes(path.read_bytes())
    if not any((gf.dir / "base").iterdir()):
        pytest.skip("the corpus has no real-screens")
    images = regress(gf, "--metric", "screen", status=1)
    failed = Counter(path.split("-")[0] for path in images if images[path]["status"] != "same")
    assert failed == {"change": 30, "noise": 1, "platform": 9}
