"""A small SVG of where an asset's columns come from.

An image knows the system's theme but not Dagster's, which may differ. So all text sits on opaque
cards, and the lines between them have mid tones that stand out from both a white and a dark page.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field
from xml.sax.saxutils import escape

from lineage_assets.model.definition import EdgeKind
from lineage_assets.model.wording import clipped, legible
from lineage_assets.orchestration.summary import Entry, Source, Summary, Upstream

_MAX_TARGETS = 16
_MAX_CARDS = 6
_MAX_SOURCES = 22
_MAX_LINES = 120

_WIDTH, _CARD, _HEAD, _ROW, _SPACE, _LEGEND = 840, 270, 28, 20, 12, 26
_CHARACTERS = 34
_WHOLE, _ROWS = "whole table", "rows"
_STROKES = {
    EdgeKind.VALUE: ("value", 'stroke="#7c73f0" stroke-width="1.6"'),
    EdgeKind.STEERING: ("steers the value", 'stroke="#d9822b" stroke-width="1.5" stroke-dasharray="5 3"'),
    EdgeKind.ROWS: ("shapes the rows", 'stroke="#8a93a6" stroke-width="1.3" stroke-dasharray="1.5 3.5"'),
}
_STYLE = (
    "text{font:12px ui-monospace,SFMono-Regular,Menlo,Consolas,'DejaVu Sans Mono',monospace;fill:#1f2437}"
    ".title{font-weight:700;fill:#fff}.aside{font-style:italic;fill:#5b6478}.gap{fill:#9a4a00}"
    ".key{font:11px system-ui,sans-serif;fill:#1f2437}path{fill:none;stroke-linecap:round}"
    ".card{fill:#f6f7fb}@media (prefers-color-scheme:dark){.card{fill:#171c2e}text,.key{fill:#e6e9f2}"
    ".aside{fill:#a3abbf}.gap{fill:#f5b564}}"
)


@dataclass(slots=True)
class _Card:
    title: str
    rows: dict[object, tuple[str, str]] = field(default_factory=dict)
    """Each row's label and style, by what it stands for."""
    top: float = 0

    @property
    def height(self) -> int:
        return _HEAD + _ROW * len(self.rows) + 8

    def middle_of(self, row: object) -> float:
        return self.top + _HEAD + 4 + _ROW * (list(self.rows).index(row) + 0.5)


def clip(text: str, limit: int, keep_end: bool = False) -> str:
    """One line of at most `limit` printable characters."""
    return clipped(legible(text) or "\ufffd", limit, keep_end)


def draw(summary: Summary, columns: Sequence[Entry]) -> str:
    target, links = _target(summary, columns)
    cards = _source_cards([source for source, _ in links])
    tall = max(target.height, sum(card.height + _SPACE for card in cards.values()) - _SPACE)
    target.top = (tall - target.height) / 2 + 1
    top = (tall - sum(card.height + _SPACE for card in cards.values()) + _SPACE) / 2 + 1
    for card in cards.values():
        card.top, top = top, top + card.height + _SPACE
    lines = list(
        dict.fromkeys((_start(source, cards), target.middle_of(to), source.kind) for source, to in links)
    )
    lines = lines[:_MAX_LINES]
    height = tall + _SPACE + _LEGEND
    return "".join(
        [
            f'<svg xmlns="http://www.w3.org/2000/svg" width="{_WIDTH}" height="{height}" '
            f'viewBox="0 0 {_WIDTH} {height}"><style>{_STYLE}</style>',
            *(_line(*line) for line in sorted(lines, key=lambda line: line[2] is EdgeKind.VALUE)),
            *(_card(card, 1, "#566079") for card in cards.values()),
            _card(target, _WIDTH - _CARD - 1, "#4f43dd"),
            _legend([kind for kind in _STROKES if any(line[2] is kind for line in lines)], tall + _SPACE),
            "</svg>",
        ]
    )


def _target(summary: Summary, columns: Sequence[Entry]) -> tuple[_Card, list[tuple[Source, object]]]:
    card, links = _Card(summary.name), list[tuple[Source, object]]()
    whole = [source for source in summary.rows.sources if source.kind is EdgeKind.VALUE]
    if whole:
        card.rows[EdgeKind.VALUE] = (_WHOLE, "aside")
        links += [(source, EdgeKind.VALUE) for source in whole]
    for column in columns[:_MAX_TARGETS]:
        label = clip(column.name, _CHARACTERS - 2) + " ?" if column.has_gap else column.name
        card.rows[column.name, 0] = (label, "gap" if column.has_gap else "")
        links += [(source, (column.name, 0)) for source in column.sources]
    if hidden := len(summary.columns) - len(columns[:_MAX_TARGETS]):
        card.rows[...] = (f"and {hidden:,} more", "aside")
    if shaping := [source for source in summary.rows.sources if source.kind is not EdgeKind.VALUE]:
        card.rows[EdgeKind.ROWS] = (_ROWS, "aside")
        links += [(source, EdgeKind.ROWS) for source in shaping]
    return card, links


def _source_cards(sources: Sequence[Source]) -> dict[Upstream | None, _Card]:
    """In the order of first use, which keeps crossings few. What does not fit is counted in a last row."""
    grouped: dict[Upstream, dict[str | None, None]] = {}
    for source in sources:
        grouped.setdefault(source.upstream, {})[source.column] = None
    shown = list(grouped.items())[: _MAX_CARDS if len(grouped) <= _MAX_CARDS else _MAX_CARDS - 1]
    share = _MAX_SOURCES
    while sum(min(len(names), share) for _, names in shown) > _MAX_SOURCES:
        share -= 1
    cards: dict[Upstream | None, _Card] = {}
    for upstream, names in shown:
        card = cards[upstream] = _Card(upstream.name)
        for name in list(names)[: share if len(names) <= share else share - 1]:
            card.rows[name] = (_WHOLE, "aside") if name is None else (name, "")
        if len(card.rows) < len(names):
            card.rows[...] = (f"and {len(names) - len(card.rows):,} more", "aside")
    if len(shown) < len(grouped):
        cards[None] = _Card(f"{len(grouped) - len(shown):,} more tables", {...: ("their columns", "aside")})
    return cards


def _start(source: Source, cards: dict[Upstream | None, _Card]) -> float:
    if source.upstream not in cards:
        return cards[None].middle_of(...)
    card = cards[source.upstream]
    return card.middle_of(source.column if source.column in card.rows else ...)


def _line(start: float, end: float, kind: EdgeKind) -> str:
    left, right, middle = _CARD + 1, _WIDTH - _CARD - 1, _WIDTH // 2
    curve = f"M{left} {start:g}C{middle} {start:g} {middle} {end:g} {right} {end:g}"
    return f'<path d="{curve}" {_STROKES[kind][1]}/>'


def _card(card: _Card, left: int, colour: str) -> str:
    box = f'<rect x="{left}" y="{card.top:g}" width="{_CARD}"'
    title = escape(clip(card.title, _CHARACTERS, keep_end=True))
    parts = [
        f'{box} height="{card.height}" rx="7" class="card" stroke="{colour}"/>',
        f'{box} height="{_HEAD}" rx="7" fill="{colour}"/>',
        f'<rect x="{left}" y="{card.top + _HEAD - 8:g}" width="{_CARD}" height="8" fill="{colour}"/>',
        f'<text class="title" x="{left + 12}" y="{card.top + 18:g}">{title}</text>',
    ]
    for row, (label, style) in card.rows.items():
        place = f'x="{left + 12}" y="{card.middle_of(row) + 4:g}"'
        parts.append(f'<text class="{style}" {place}>{escape(clip(label, _CHARACTERS))}</text>')
    return "".join(parts)


def _legend(kinds: Sequence[EdgeKind], top: int) -> str:
    parts, left = [], 13
    for kind in kinds:
        label, stroke = _STROKES[kind]
        parts.append(f'<path d="M{left} {top + 12}h24" {stroke}/>')
        parts.append(f'<text class="key" x="{left + 31}" y="{top + 16}">{label}</text>')
        left += 50 + 6 * len(label)
    backing = (
        f'<rect x="1" y="{top}" width="{left - 4}" height="24" rx="12" class="card" stroke="#8a93a666"/>'
    )
    return backing + "".join(parts)
