#!/usr/bin/python3
"""Renders a series of pages with Chromium, under each kind of noise, for score.py."""

import argparse
from pathlib import Path

from chromium import Renderer, browser
from pages import FONTS, Page

GREY = Renderer("none", "slight")
LCD = Renderer("rgb", "slight")
UNHINTED = Renderer("none", "none")
UNHINTED_LCD = Renderer("rgb", "none")

# Each glyph advances by whole pixels, as in browsers that do not position text more finely.
ROUNDED = "k { display:inline-block; white-space:pre; width:calc-size(auto, round(size, PIXEL)) }"
# Its base, which has the same glyphs and breaks no line elsewhere.
ONE_LINE = "* { white-space:nowrap; font-kerning:none; font-variant-ligatures:none }"

# How each screenshot is taken. In the style, PIXEL is one pixel of the screen.
SHOTS = {
    "base": (GREY, ""),
    "quarter": (GREY, ".text { left:.25px }"),
    "half": (GREY, ".text { left:.5px }"),
    "back": (GREY, ".text { left:-.3px }"),
    "spacing": (GREY, "div > .text:only-child { letter-spacing:calc(PIXEL / 16) }"),
    "page": (GREY, "body { transform:translate(calc(PIXEL * .4), calc(PIXEL * .3)) }"),
    "baseline": (GREY, "div .text, p { transform:translateY(PIXEL) }"),
    "snapped": (GREY, "div > * { translate:PIXEL } .box .text { translate:calc(0px - PIXEL) }"),
    "lcd-half": (LCD, ".text { left:.5px }"),
    "unhinted": (UNHINTED, ""),
    "unhinted-lcd": (UNHINTED_LCD, ""),
    "unhinted-lcd-quarter": (UNHINTED_LCD, ".text { left:.25px }"),
    "line": (GREY, ONE_LINE),
    "drift": (UNHINTED_LCD, ONE_LINE + ROUNDED),
}
CHANGED_SHOTS = ["base", "quarter", "unhinted-lcd", "drift"]
BASES = {shot: "base" for shot in SHOTS if shot not in ("base", "line")} | {"drift": "line"}


def shot_path(folder: Path, number: int, shot: str, changed: bool = False) -> Path:
    return folder / f"{number}-{shot}{'-changed' * changed}.png"


def render(renderer: Renderer, pages: dict[int, Page], folder: Path) -> None:
    shots = {name: style for name, (by, style) in SHOTS.items() if by == renderer}
    with browser(renderer) as tab:
        for number, page in pages.items():
            tab.resize(*page.page_size(), page.density)
            for shot, style in shots.items():
                noise = style.replace("PIXEL", f"{1 / page.density}px")
                for changed in (False, True) if shot in CHANGED_SHOTS else (False,):
                    picture = tab.shoot(page.html(changed, noise))
                    shot_path(folder, number, shot, changed).write_bytes(picture)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("series", choices=FONTS)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--pages", type=int, default=72)
    args = parser.parse_args()
    args.folder.mkdir(parents=True, exist_ok=True)
    pages = [Page.draw(args.series, number) for number in range(args.pages)]
    # Chromium keeps fonts' metrics across a change of density, so each gets a browser of its own.
    for density in sorted({page.density for page in pages}):
        chosen = {number: page for number, page in enumerate(pages) if page.density == density}
        for renderer in (GREY, LCD, UNHINTED, UNHINTED_LCD):
            render(renderer, chosen, args.folder)


if __name__ == "__main__":
    main()
