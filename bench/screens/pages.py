"""Random pages whose verdicts are known by construction.

A page is a grid of cells above a paragraph. Its changed version has one change in every cell, so
that one screenshot yields a pair for each kind of change.
"""

import random
import re
from dataclasses import dataclass
from typing import NamedTuple

COLUMNS = 4
SIZES = [11, 12, 12, 13, 13, 14, 14, 15, 16, 16, 18, 20, 24]
DENSITIES = [1, 2, 1, 1.25, 1, 1.5, 2, 3]
OTHER_DENSITIES = [1, 2, 1, 1.75, 1, 1.5, 2, 2.5]
WORDS = [
    "Total", "Invoice", "Billing", "Sign-in", "Filter", "Warning", "Quality", "Project", "Delivery",
    "Wallet", "Email",
]  # fmt: skip
PROSE = (
    "Illinois mills will fill 1,117 vials (W/M: 48%) by Friday; <i>jiggly waffles quiz "
    "every officer</i> — <b>Minimum</b> #8 @home, <small>[fine print] ~3.5 × 10²</small> 设置页面"
)
TICK = "M2 6.5l3 3 5-7"
CROSS = "M2.5 2.5l7 7m0-7l-7 7"
DOWN = "M2.5 4.5l3.5 3.5 3.5-3.5"
UP = "M2.5 8l3.5-3.5 3.5 3.5"

# The limits of screen1 were chosen on the first two series, and checked on the fresh one. Those of
# screen2 were chosen on that, and checked on the fourth.
FONTS = {
    "first": [
        "Liberation Sans", "Liberation Serif", "Liberation Mono", "DejaVu Sans", "DejaVu Serif",
        "DejaVu Sans Mono", "Inter", "Open Sans", "Carlito", "EB Garamond", "Quicksand",
    ],
    "second": [
        "Roboto", "Lato", "Cantarell", "Caladea", "Charis SIL", "PT Sans", "PT Serif",
        "JetBrains Mono", "Fira Code", "Roboto Condensed", "Noto Sans Mono",
    ],
    "fresh": [
        "Hack", "Andika", "Linux Libertine O", "Nimbus Sans", "Nimbus Mono PS", "Clear Sans",
        "Karla", "Cabin", "Go Mono", "Vollkorn", "URW Gothic",
    ],
    "fourth": [
        "Liberation Sans", "Roboto", "Inter", "Open Sans", "Lato", "Cantarell", "Caladea",
        "JetBrains Mono", "DejaVu Sans", "Nimbus Roman", "Carlito",
    ],
}  # fmt: skip


class Theme(NamedTuple):
    paper: str
    ink: str
    line: str
    accent: str


THEMES = {
    "first": [
        Theme("ffffff", "1a1a1a", "d0d4d9", "0066cc"),
        Theme("16181d", "e6e6e6", "3c414b", "238636"),
        Theme("f5f5f5", "767676", "e0e0e0", "7b61c9"),
        Theme("fdf6e3", "657b83", "e4dcc3", "cb4b16"),
        Theme("002b36", "839496", "0f4654", "268bd2"),
        Theme("1e3a8a", "fde68a", "3b5bb5", "db2777"),
        Theme("ffffff", "000000", "e5e7eb", "dc2626"),
        Theme("000000", "33ff66", "1f3f27", "a16207"),
        Theme("fff1f2", "9f1239", "fecdd3", "0f766e"),
    ],
    "second": [
        Theme("ffffff", "24292f", "d8dee4", "1f883d"),
        Theme("282a36", "f8f8f2", "44475a", "8a5cd6"),
        Theme("eeeeee", "808080", "d6d6d6", "607d8b"),
        Theme("f4ecd8", "5b4636", "d9cbaa", "a0522d"),
        Theme("2e3440", "8f9bb0", "434c5e", "5e81ac"),
        Theme("4c1d95", "ffffff", "6d3fc0", "ea580c"),
        Theme("ecfdf5", "047857", "a7f3d0", "2563eb"),
        Theme("121212", "ffb74d", "333333", "c62828"),
        Theme("fafafa", "1d4ed8", "e2e2e2", "111827"),
    ],
    "fresh": [
        Theme("ffffff", "333333", "dddddd", "337ab7"),
        Theme("0d1117", "c9d1d9", "30363d", "1f6feb"),
        Theme("f8f9fa", "6c757d", "dee2e6", "198754"),
        Theme("fffbeb", "92400e", "f3dfa2", "4d7c0f"),
        Theme("1f1f1f", "8a8a8a", "383838", "0e639c"),
        Theme("0f766e", "f0fdfa", "2f9e93", "312e81"),
        Theme("ede9fe", "5b21b6", "cfc4f7", "be185d"),
        Theme("282828", "ebdbb2", "504945", "458588"),
        Theme("b91c1c", "ffffff", "d65454", "1f2937"),
    ],
    "fourth": [
        Theme("ffffff", "31333f", "d6d6d9", "ff4b4b"),
        Theme("0e1117", "fafafa", "3d4044", "1c83e1"),
        Theme("f0f2f6", "808495", "d5d8e0", "5a5fcf"),
        Theme("fff8e1", "6d4c41", "ead9a8", "00897b"),
        Theme("222026", "a0a0a8", "403d46", "b3741d"),
        Theme("1565c0", "ffffff", "4a8ad4", "ad1457"),
        Theme("e8f5e9", "1b5e20", "b9dcbb", "6a1b9a"),
        Theme("101820", "7fdbff", "2a3a48", "d84315"),
        Theme("fcfcfc", "0b57d0", "dadce0", "188038"),
    ],
}


def mix(colour: str, other: str, share: float) -> str:
    pairs = zip(bytes.fromhex(colour), bytes.fromhex(other), strict=True)
    return bytes(round(a + (b - a) * share) for a, b in pairs).hex()


def nudge(colour: str, levels: int, channels: tuple[int, ...] = (0, 1, 2)) -> str:
    """Moves channels towards the middle of their range."""
    values = bytearray.fromhex(colour)
    for c in channels:
        values[c] += levels if values[c] < 128 else -levels
    return values.hex()


def text(words: str, style: str = "") -> str:
    return f'<span class=text style="{style}">{words}</span>'


def box(words: str, style: str) -> str:
    return f'<span class=box style="{style}">{text(words)}</span>'


def icon(path: str) -> str:
    return f'<svg width=12 height=12><path d="{path}" fill=none stroke=currentColor /></svg>'


def changes(theme: Theme, chance: random.Random) -> dict[str, tuple[str, str]]:
    """What each cell holds, before and after."""
    word = chance.choice(WORDS)
    digit, other = chance.sample("0123456789", 2)
    digits = chance.choice(["08", "68", "38", "89", "56", "17"])
    letters = chance.choice(["ce", "ao", "nh", "il", "uv", "EF", "OQ"])
    price = f"${chance.randrange(1, 99)}{{}}.{chance.randrange(10, 99)}"
    button = f"background:#{theme.accent};color:#fff;border-radius:5px;"
    rule = f"border-bottom:1px solid #{theme.line};"
    frame = f"border:1px solid #{theme.line};"
    dot = f'<i class=dot style="background:#{theme.accent}"></i>'
    shade = f"color:#fff;background:linear-gradient(100deg,#{theme.accent},#%s);"
    shadow = f"box-shadow:0 1px 4px #{theme.ink}50;"
    darker = f"border-color:#{mix(theme.line, theme.ink, 0.25)}"
    hue = nudge(theme.ink, 64, (chance.randrange(3),))

    def reworded(before: str, after: str) -> tuple[str, str]:
        return text(before), text(after)

    def restyled(style: str) -> tuple[str, str]:
        return text(word), text(word, style)

    def reboxed(before: str, after: str) -> tuple[str, str]:
        return box(word, before), box(word, before + after)

    return {
        "digit": reworded(price.format(digit), price.format(other)),
        "similar digit": reworded(*map(price.format, digits)),
        "similar letter": reworded(*(f"Type {letter}" for letter in letters)),
        "full stop added": reworded(word, word + "."),
        "full stop to comma": reworded(*chance.choice([("1.250", "1,250"), ("No.", "No,")])),
        "minus added": reworded(f"<s>-</s>{digit}5", f"-{digit}5"),
        "bold": restyled("font-weight:bold"),
        "italic": restyled("font-style:italic"),
        "underline": restyled("text-decoration:underline"),
        "font 1 px larger": restyled("font-size:calc(1em + 1px)"),
        "text 25% paler": restyled(f"color:#{mix(theme.ink, theme.paper, 0.25)}"),
        "text 15% paler": restyled(f"color:#{mix(theme.ink, theme.paper, 0.15)}"),
        "text 10% paler": restyled(f"color:#{mix(theme.ink, theme.paper, 0.10)}"),
        "text hue": restyled(f"color:#{hue}"),
        "text moved 3 px": restyled("margin-left:3px"),
        "text lowered 2 px": restyled("top:2px"),
        "fill by 20 levels": reboxed(button, f"background:#{nudge(theme.accent, 20, (1, 2))}"),
        "fill by 6 levels": reboxed("", f"background:#{nudge(theme.paper, 6)}"),
        "gradient": reboxed(shade % "303030", shade % "303050"),
        "box moved 3 px": reboxed(button, "margin-left:3px"),
        "box moved 2 px": reboxed(button, "margin-left:2px"),
        "corners squared": reboxed(button, "border-radius:0"),
        "rule removed": reboxed(rule, "border-color:transparent"),
        "rule 1 px thicker": reboxed(rule, "border-width:2px"),
        "rule colour": reboxed(rule, darker),
        "border 1 px thicker": reboxed(frame, "border-width:2px;margin:-1px"),
        "border colour": reboxed(frame, darker),
        "shadow removed": reboxed(frame + shadow, "box-shadow:none"),
        "dot removed": (text(word) + dot, text(word)),
        "dot colour": (text(word) + dot, text(word) + dot.replace(theme.accent, "c8a000")),
        "icon swapped": (text(word) + icon(TICK), text(word) + icon(CROSS)),
        "icon flipped": (text(word) + icon(DOWN), text(word) + icon(UP)),
    }


@dataclass
class Page:
    font: str
    size: int
    density: float
    theme: Theme
    cells: dict[str, tuple[str, str]]
    loners: list[str]  # single characters, which have no neighbours to share their noise

    @classmethod
    def draw(cls, series: str, number: int) -> "Page":
        chance = random.Random(f"{series} {number}")
        fonts, themes = FONTS[series], THEMES[series]
        theme = themes[number % len(themes)]
        densities = OTHER_DENSITIES if series == "fourth" else DENSITIES
        density = densities[number % len(densities)]
        font = fonts[number % len(fonts)]
        loners = chance.sample("0123456789—-+×?i%AM", COLUMNS)
        return cls(font, chance.choice(SIZES), density, theme, changes(theme, chance), loners)

    def cell_size(self) -> tuple[int, int]:
        """In CSS pixels: multiples of 4, which are whole at every density."""
        return (self.size * 5 + 40) // 4 * 4, (self.size * 5 // 4 + 26) // 4 * 4

    def page_size(self) -> tuple[int, int]:
        width, height = self.cell_size()
        return COLUMNS * width, (len(self.cells) // COLUMNS + 4) * height

    def html(self, changed: bool, noise: str) -> str:
        width, height = self.cell_size()
        cells = "".join(f"<div>{cell[changed]}</div>" for cell in self.cells.values())
        cells += "".join(f"<div>{text(loner)}</div>" for loner in self.loners)
        body = f"{cells}<p>{text(PROSE)}"
        if "k {" in noise:  # the style wants each character in an element
            body = re.sub(r"(<[^>]*>)|(.)", lambda m: m[1] or f"<k>{m[2]}</k>", body)
        return f"""<!doctype html><meta charset=utf-8><style>
            html {{ background:#{self.theme.paper}; color:#{self.theme.ink} }}
            body {{ margin:0; font:{self.size}px/1.25 "{self.font}"; width:{COLUMNS * width}px }}
            div {{ float:left; box-sizing:border-box; width:{width}px; height:{height}px;
                   padding:7px; white-space:nowrap; display:flex; align-items:start;
                   font-variant-ligatures:none }}
            p {{ clear:both; margin:0; padding:7px }}
            svg, .dot {{ margin:3px 0 0 4px; flex:none }}
            s {{ visibility:hidden }}
            .text {{ position:relative }}
            k {{ text-decoration:inherit }}
            .box {{ padding:3px 6px }}
            .dot {{ width:6px; height:6px; border-radius:3px }}
            {noise}</style>{body}"""
