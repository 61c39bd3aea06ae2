"""The metric screen1, held to its rule in NumPy, to drawn pages and to Chromium's."""

import json
from functools import cache

import numpy as np
import pytest
import screen_rule
from test_diff import boxes, pixel, report

FINE = 12  # samples a pixel each way, which makes quarters and an LCD's thirds whole
GLYPHS = {
    "1": ["  #  ", " ##  ", "  #  ", "  #  ", "  #  ", "  #  ", " ### ", "     "],
    "6": [" ### ", "#    ", "#    ", "#### ", "#   #", "#   #", " ### ", "     "],
    "8": [" ### ", "#   #", "#   #", " ### ", "#   #", "#   #", " ### ", "     "],
    ".": ["     ", "     ", "     ", "     ", "     ", "     ", "  #  ", "     "],
    ",": ["     ", "     ", "     ", "     ", "     ", "     ", "  #  ", " ##  "],
    " ": ["     "] * 8,
}
THEMES = {
    "light": ((255, 255, 255), (26, 26, 26), (0, 102, 204)),
    "dark": ((22, 24, 29), (230, 230, 230), (35, 134, 54)),
    "faint": ((0, 43, 54), (101, 123, 131), (38, 139, 210)),
}


@cache
def coverage(text, left, top, bold, lcd):
    """Of each channel by a line of text, whose dots are 1.25 pixels wide."""
    dots = np.array([list(" ".join(GLYPHS[c][row] for c in text)) for row in range(8)]) == "#"
    line = np.zeros((8, 90 * FINE), bool)
    for x in range(left, left + bold + 1):
        line[:, x : x + 15 * dots.shape[1]] |= dots.repeat(15, 1)
    stripes = [np.roll(line, lcd * FINE // 3 * side, 1) for side in (1, 0, -1)]
    across = np.dstack([stripe.reshape(8, 90, FINE).sum(2) for stripe in stripes])
    dot_rows = (np.arange(56 * FINE).reshape(56, FINE, 1) - top) // 15
    return np.tensordot((dot_rows == np.arange(8)).sum(1), across, 1)


def page(theme, text="18.61 86", dx=0, dy=0, bold=0, lcd=False, ink=100, **shapes):
    """Text above a rule and a button. `dx`, `dy` and `bold` are in twelfths of a pixel."""
    paper, color, accent = (np.array(c) for c in THEMES[theme])
    cover = coverage(text, 9 * FINE + dx, 5 * FINE + dy, bold, lcd)
    image = paper + (color - paper) * cover * ink // (100 * FINE**2)
    image[30 : 30 + shapes.get("rule", 1), 4:80] = paper + (color - paper) // 6
    image[42:52, shapes.get("button", 8) :][:, :40] = accent + shapes.get("fill", 0)
    return image.astype(np.uint8)


NOISES = [{"dx": 3}, {"dx": -6}, {"dx": 18}, {"dy": 12}, {"dx": 5, "dy": 4}, {"lcd": True}]
NOISES += [{"lcd": True, "dx": 3}, {"button": 9}, {"fill": 2}]
CHANGES = [{"text": "16.61 86"}, {"text": "18 61 86"}, {"dx": 36}, {"dy": 24}, {"bold": 9}]
CHANGES += [{"rule": 0}, {"rule": 2}, {"button": 11}, {"fill": 3}, {"ink": 70}]
SLIGHT_CHANGES = [{"text": "18,61 86"}, {"ink": 80}]  # which noise can hide


def counts(gf, a, b, *args, metric="screen1"):
    result = report(gf, a, b, "--metric", metric, *args)
    return result["diff_pixels"], result["excused_pixels"]


def random_pair(rng, channels):
    """Tiles of drawn pages that differ by degrees, so that many windows lie near a limit."""

    def tile():
        theme = rng.choice(list(THEMES))
        degrees = {"dx": 26, "dy": 20, "bold": 6, "lcd": 2, "fill": 5}
        change = {name: rng.integers(end) for name, end in degrees.items() if rng.random() < 0.4}
        if rng.random() < 0.5:
            change = rng.choice([{"ink": rng.integers(75, 100)}, {"text": "18,61 86"}, change])
        return np.array([page(theme), page(theme, **change)])

    pair = np.concatenate([np.concatenate([tile() for _ in range(4)], 2) for _ in range(2)], 1)
    top, left, bottom, right = rng.integers(1, 14, 4)
    return pair[:, top:-bottom, left:-right][..., [0, 1, 2, 1][:channels]]


@pytest.mark.parametrize("theme", THEMES)
def test_noise_passes(gf, theme):
    for noise in NOISES:
        differing, excused = counts(gf, page(theme), page(theme, **noise))
        assert differing == 0 < excused, noise


@pytest.mark.parametrize("theme", THEMES)
def test_changes_fail(gf, theme):
    noisy = [{"lcd": True, "dx": 3} | change for change in CHANGES]
    for change in CHANGES + SLIGHT_CHANGES + noisy:
        assert counts(gf, page(theme), page(theme, **change))[0] > 0, change


def test_dither_passes(gf, rng):
    ramp = np.linspace(20, 230, 150)[None, :, None] + np.zeros((40, 1, 3))
    a, b = (np.round(ramp + rng.uniform(-1, 1, ramp.shape)).astype(np.uint8) for _ in "ab")
    assert counts(gf, a, b)[0] == 0 < counts(gf, a, b + np.uint8(5))[0]


def test_only_the_change_is_boxed_among_noise(gf):
    changed = page("light", "18.61 88", dx=3, lcd=True)
    result = report(gf, page("light"), changed, "--metric", "screen")
    [(x, y, width, height)] = boxes(result)
    assert 58 <= x < x + width <= 72 and 5 <= y < y + height <= 15
    assert result["metric"] == "screen2"


def test_alpha_counts_and_deep_samples_are_rounded(gf):
    assert counts(gf, pixel(0, 0, 0), pixel(0, 0, 0, 0)) == (1, 0)
    assert counts(gf, pixel(255, 255, 255), pixel(255, 255, 255, 0)) == (1, 0)
    a, b = page("dark"), page("dark", bold=5, dx=2)
    expected = counts(gf, a, b)
    assert counts(gf, a, np.uint16(np.maximum(b * 257.0 - 128, 0))) == expected
    assert counts(gf, np.float32(a / 255), b) == expected


@pytest.mark.parametrize("channels", [1, 2, 3, 4])
def test_every_cpu_follows_the_rule_in_either_order(gf, rng, channels):
    a, b = random_pair(rng, channels)
    expected = screen_rule.counts(a, b)
    assert min(expected) > 0
    assert counts(gf, a, b, "--device", "ref") == counts(gf, b, a, "--device", "cpu") == expected
    for level in ("baseline", "avx2"):
        words = ["diff", "0.npy", "1.npy", "--metric", "screen1", "--json", "--threads", "3"]
        result = json.loads(gf.run(*words, env={"GPUFILTER_ISA": level}).stdout)
        assert (result["diff_pixels"], result["excused_pixels"]) == expected


def test_the_gpu_follows_the_rule(gf, rng, gpu):
    for channels in (1, 2, 3, 4):
        a, b = random_pair(rng, channels)
        assert counts(gf, a, b, "--device", "cuda") == screen_rule.counts(a, b)


def test_verdicts_are_frozen(gf):
    """These pages step across the rule's limits. Other counts need another name than screen1."""
    sweeps = [
        [{"dx": dx, "lcd": dx % 2} for dx in range(17, 29)],
        [{"dy": dy, "dx": 1} for dy in range(12, 24)],
        [{"bold": bold, "dy": bold % 5, "dx": -2} for bold in range(12)],
        [{"ink": ink, "fill": ink % 5} for ink in range(82, 94)],
        [{"ink": ink, "dx": 3, "text": "18,61 86"} for ink in range(70, 94, 2)],
    ]
    found = []
    for sweep in sweeps:
        themes = [list(THEMES)[i % 3] for i in range(len(sweep))]
        a = np.hstack([page(theme) for theme in themes])
        b = np.hstack([page(theme, **change) for theme, change in zip(themes, sweep, strict=True)])
        found.append(counts(gf, a, b)[0])
    assert found == [1322, 1858, 1590, 1666, 354]


@pytest.mark.parametrize("theme", ["light", "dark"])
def test_chromium_s_noise_passes_and_its_changes_fail(gf, corpus, has_gpu, theme):
    base = corpus / "screens" / f"{theme}-base.png"
    shots = sorted(set(base.parent.glob(f"{theme}-*.png")) - {base})
    assert len(shots) == 21
    for shot in shots:
        found = counts(gf, base, shot, "--device", "cpu", metric="screen")
        assert (found[0] == 0) == ("-noise-" in shot.name), shot.name
        if has_gpu:
            assert counts(gf, base, shot, "--device", "cuda", metric="screen") == found
