"""Cardwright beside the fastest peer, as an SVG that suits light and dark pages."""

from html import escape

from ..report import figure
from .entrants import CARDWRIGHT
from .race import Race
from .tables import fastest_peer

WIDTH, TOP, ROW_HEIGHT = 760, 64, 42
BARS_LEFT, BAR_WIDTH, BAR_HEIGHT = 230, 310, 14
STYLE = """
text { font: 13px system-ui, sans-serif; fill: #1f2328 } .strong { font-weight: 600 }
.page { fill: #fff } .ours { fill: #0969da } .theirs { fill: #afb8c1 }
@media (prefers-color-scheme: dark) {
  text { fill: #e6edf3 } .page { fill: #0d1117 } .ours { fill: #4493f8 } .theirs { fill: #656c76 }
}"""


def text(x: float, y: float, words: str, attributes: str = "") -> str:
    return f'<text x="{x:.0f}" y="{y:.0f}" {attributes}>{escape(words)}</text>'


def bar(y: float, share: float, kind: str, label: str) -> str:
    width = max(share * BAR_WIDTH, 1)
    size = f'width="{width:.1f}" height="{BAR_HEIGHT}"'
    shape = f'<rect class="{kind}" x="{BARS_LEFT}" y="{y}" {size} rx="2"/>'
    return shape + text(BARS_LEFT + width + 6, y + BAR_HEIGHT - 2, label)


def chart(race: Race, notes: int) -> str:
    title = f"Cardwright and the fastest peer on {notes:,} notes"
    parts = [
        text(16, 24, title, 'class="strong"'),
        text(16, 44, "Median time; shorter is better. Each pair of bars has its own scale."),
        text(WIDTH - 16, 44, "Speed", 'text-anchor="end"'),
    ]
    y = TOP
    for row, results in race.results.items():
        if peer := fastest_peer(results):
            ours, theirs = results[CARDWRIGHT].ms, peer[1].ms
            longer, middle = max(ours, theirs), y + BAR_HEIGHT + 5
            ratio = f"{figure(theirs / ours)}×"
            parts += [
                text(16, middle, row.title),
                bar(y, ours / longer, "ours", f"{figure(ours)} ms, Cardwright"),
                bar(
                    y + BAR_HEIGHT + 2, theirs / longer, "theirs", f"{figure(theirs)} ms, {peer[0]}"
                ),
                text(WIDTH - 16, middle, ratio, 'class="strong" text-anchor="end"'),
            ]
            y += ROW_HEIGHT
    head = f'<svg xmlns="http://www.w3.org/2000/svg" width="{WIDTH}" height="{y}" role="img">'
    page = '<rect class="page" width="100%" height="100%"/>'
    return "\n".join(
        [head, f"<title>{title}</title>", f"<style>{STYLE}</style>", page, *parts, "</svg>\n"]
    )
