"""Paints small changes into the noisy text of a real pair."""

import random
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

Pixels = NDArray[np.uint8]
Area = tuple[slice, slice]


class Glyph(NamedTuple):
    top: int
    left: int
    bottom: int
    right: int

    def area(self, margin: int = 0) -> Area:
        top, left = max(self.top - margin, 0), max(self.left - margin, 0)
        return slice(top, self.bottom + margin), slice(left, self.right + margin)

    def size(self) -> tuple[int, int]:
        return self.bottom - self.top, self.right - self.left


def paper_of(image: Pixels, glyph: Glyph) -> Pixels:
    colours, counts = np.unique(image[glyph.area(8)].reshape(-1, 3), axis=0, return_counts=True)
    return np.array(colours[counts.argmax()])


def glyph_at(image: Pixels, y: int, x: int) -> Glyph | None:
    """The box of the ink that touches a pixel, if it is a small one."""
    near = Glyph(y, x, y + 1, x + 1)
    rows, columns = near.area(32)
    ink = abs(image[rows, columns].astype(int) - paper_of(image, near)).max(2)
    strong = ink > max(ink[y - rows.start, x - columns.start] // 3, 24)
    found = np.zeros_like(strong)
    grown = found.copy()
    grown[y - rows.start, x - columns.start] = True
    while ((grown := grown & strong) != found).any():
        found, padded = grown, np.pad(grown, 1)
        tall = padded[:-2] | padded[1:-1] | padded[2:]
        grown = tall[:, :-2] | tall[:, 1:-1] | tall[:, 2:]
    ys, xs = np.nonzero(found)
    if len(ys) < 2 or max(np.ptp(ys), np.ptp(xs)) > 28:
        return None
    ys, xs = ys + rows.start, xs + columns.start
    return Glyph(int(ys.min()), int(xs.min()), int(ys.max()) + 1, int(xs.max()) + 1)


def noisy_glyphs(before: Pixels, after: Pixels, chance: random.Random) -> list[Glyph]:
    places = np.argwhere(abs(before.astype(int) - after).max(2) > 16).tolist()
    glyphs = (glyph_at(after, y, x) for y, x in chance.sample(places, min(len(places), 150)))
    return list(dict.fromkeys(glyph for glyph in glyphs if glyph))


def faded(image: Pixels, glyph: Glyph, area: Area, share: float) -> Pixels:
    painted = image.copy()
    painted[area] = np.round(image[area] * (1 - share) + paper_of(image, glyph) * share)
    return painted


def replaced(image: Pixels, glyph: Glyph, other: Glyph) -> Pixels | None:
    """By a glyph of the same size and colours, unless that is much the same shape."""
    if glyph.size() != other.size() or (paper_of(image, glyph) != paper_of(image, other)).any():
        return None
    old, new = image[glyph.area()].astype(int), image[other.area()]
    if (abs(old - new).max(2) > 0.7 * np.ptp(old, axis=(0, 1)).max()).mean() < 0.12:
        return None
    painted = image.copy()
    painted[glyph.area()] = new
    return painted


def changes(before: Pixels, after: Pixels, seed: str, each: int) -> Iterator[tuple[str, Pixels]]:
    """Copies of `after` with one change, up to `each` of a kind."""
    glyphs = noisy_glyphs(before, after, random.Random(seed))
    letters = [glyph for glyph in glyphs if min(glyph.size()) >= 5]
    for dot in [glyph for glyph in glyphs if max(glyph.size()) <= 4][:each]:
        yield "Dot erased", faded(after, dot, dot.area(), 1)
    for letter in letters[:each]:
        yield "Letter erased", faded(after, letter, letter.area(), 1)
        word = letter._replace(left=letter.left - 24, right=letter.right + 24).area(5)
        for percent in (25, 15):
            yield f"Word {percent}% paler", faded(after, letter, word, percent / 100)
        swaps = (replaced(after, letter, other) for other in letters)
        if (swap := next((swap for swap in swaps if swap is not None), None)) is not None:
            yield "Letter replaced", swap
