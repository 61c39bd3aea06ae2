"""Groups of horizontal bars as an SVG that reads on light and dark pages."""

from dataclasses import dataclass
from html import escape

WIDTH, MARGIN, LABELS, NOTES, LINE = 720, 16, 150, 190, 22
STYLE = """
text { font: 13px system-ui, sans-serif; fill: #1f2328 }
.title { font-weight: 600 } .page { fill: #fff } .bar { fill: #afb8c1 } .ours { fill: #0969da }
@media (prefers-color-scheme: dark) {
  text { fill: #e6edf3 } .page { fill: #0d1117 } .bar { fill: #57606a } .ours { fill: #4493f8 }
}
"""


@dataclass(frozen=True)
class Bar:
    label: str
    value: float
    note: str
    ours: bool = False


def text(x: float, y: float, words: str, style: str = "plain") -> str:
    return f'<text class="{style}" x="{x:.0f}" y="{y + 15:.0f}">{escape(words)}</text>'


def bar_chart(groups: dict[str, list[Bar]], caption: str) -> str:
    """Each group has a scale of its own, which starts at zero."""
    parts, y, left = [], MARGIN, MARGIN + LABELS
    for title, bars in groups.items():
        parts.append(text(MARGIN, y, title, "title"))
        scale = (WIDTH - left - NOTES) / max(bar.value for bar in bars)
        for bar in bars:
            y += LINE
            length, style = max(bar.value * scale, 1), "ours" if bar.ours else "bar"
            parts += [
                text(MARGIN, y, bar.label),
                f'<rect class="{style}" x="{left}" y="{y + 3}" width="{length:.1f}" height="15"/>',
                text(left + length + 8, y, bar.note),
            ]
        y += LINE + MARGIN
    parts.append(text(MARGIN, y, caption))
    height = y + LINE + MARGIN
    return "\n".join(
        [
            f'<svg xmlns="http://www.w3.org/2000/svg" width="{WIDTH}" height="{height}" '
            f'viewBox="0 0 {WIDTH} {height}" role="img">',
            f"<title>{escape(caption)}</title><style>{STYLE}</style>",
            f'<rect class="page" width="{WIDTH}" height="{height}" rx="6"/>',
            *parts,
            "</svg>\n",
        ]
    )
