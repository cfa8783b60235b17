"""Column lineage as Markdown, which open-source Dagster shows. Its size is bounded, and names stay text."""

import base64
import re
from collections.abc import Iterable, Sequence
from urllib.parse import quote

from lineage_assets.model.definition import EdgeKind, Gap
from lineage_assets.model.wording import backticks
from lineage_assets.orchestration.diagram import clip, draw
from lineage_assets.orchestration.summary import Entry, Source, Summary, Upstream

_MAX_COLUMNS = 50
_MAX_AT_A_GLANCE = 10
_MAX_UPSTREAMS = 4
_MAX_NAMES = 6
_MAX_STEPS = 3
_MAX_GAPS = 10
_MAX_LINK = 300
# Dagster shows Markdown on the asset's page only below this length, and folds the rest behind a link.
_UNFOLDED = 1000

_PUNCTUATION = re.compile(r"[\\`*_{}\[\]<>()#+!|~&$^=-]")
_AUTOLINK = re.compile(r"(?<=www)(?=\.)|(?=://)|(?=@)", re.IGNORECASE)


def to_markdown(summary: Summary) -> str:
    shown = _most_telling(summary.columns)
    parts = []
    if summary.rows.sources or any(column.sources for column in shown):
        image = base64.b64encode(draw(summary, shown).encode()).decode()
        parts.append(f"![Diagram of the column lineage](data:image/svg+xml;base64,{image})")
    if summary.gaps:
        parts += ["#### Gaps", _gaps(summary.gaps)]
    if any(column.sources or not column.has_gap for column in shown):
        parts.append("#### Columns")
        if len(shown) < len(summary.columns):
            parts.append(
                f"Showing {len(shown)} of {len(summary.columns):,} columns, those with gaps or logic first. "
                "`lineage trace` has them all."
            )
        parts.append("\n".join(["| Column | Sources | Logic |", "| :-- | :-- | :-- |", *map(_line, shown)]))
    if rows := _rows(summary.rows):
        parts += ["#### Rows", *rows]
    return "\n\n".join(parts) or "It has no columns or inputs."


def at_a_glance(summary: Summary) -> str:
    """What fits on the asset's page without a click: the gaps' number, and the first columns' sources."""
    columns = summary.columns
    lines = []
    if summary.gaps:
        kinds = ", ".join(sorted({gap.kind.value.replace("_", " ") for gap, _ in summary.gaps}))
        lines.append(f"⚠ **{len(summary.gaps):,} gap{'s' * (len(summary.gaps) > 1)}**: {kinds}\n")
    rows = [_row(_name(column), _origin(column)) for column in columns[:_MAX_AT_A_GLANCE]]
    if all(column.has_gap and not column.sources for column in columns):
        whole = _sources(summary.rows.sources)
        lines.append(f"Known only at table level: {whole}" if whole else "No source is known.")
        rows = []
    for count in range(len(rows), -1, -1):
        table = ["| Column | Sources |", "|:-|:-|", *rows[:count]] if count else []
        more = (
            [f"\n*{count} of {len(columns):,} columns*"]
            if count < len(rows) or 0 < count < len(columns)
            else []
        )
        text = "\n".join((*lines, *table, *more))
        if len(text.encode("utf-16-le")) // 2 < _UNFOLDED:
            break
    return text


def _most_telling(columns: Sequence[Entry]) -> list[Entry]:
    ranked = sorted(range(len(columns)), key=lambda n: (not columns[n].has_gap, not columns[n].logic))
    return [columns[n] for n in sorted(ranked[:_MAX_COLUMNS])]


def _line(column: Entry) -> str:
    logic = _steps(column.logic)
    if column.declared:
        logic = "*declared*"
    elif not logic and len(column.sources) == 1 and column.sources[0].column and not column.has_gap:
        logic = "*copied*"
    return _row(_name(column), _origin(column), logic)


def _row(*cells: str) -> str:
    return "| " + " | ".join(cell.replace("|", "\\|") for cell in cells) + " |"


def _name(column: Entry) -> str:
    return f"**{escape(clip(column.name, 60))}**"


def _origin(column: Entry) -> str:
    if not column.sources:
        return "⚠ **not traced**" if column.has_gap else "*constant*" if column.written else "*not written*"
    values = _sources(s for s in column.sources if s.kind is EdgeKind.VALUE)
    steering = _sources(s for s in column.sources if s.kind is not EdgeKind.VALUE)
    parts = (values, steering and f"*steered by* {steering}", "⚠ **not fully traced**" * column.has_gap)
    return " · ".join(filter(None, parts))


def _sources(sources: Iterable[Source]) -> str:
    grouped: dict[Upstream, list[str]] = {}
    for source in sources:
        grouped.setdefault(source.upstream, []).extend([source.column] if source.column else [])
    parts = [
        f"{_link(upstream)} {_names(columns)}".strip()
        for upstream, columns in list(grouped.items())[:_MAX_UPSTREAMS]
    ]
    if len(grouped) > _MAX_UPSTREAMS:
        parts.append(f"and {len(grouped) - _MAX_UPSTREAMS:,} more tables")
    return " · ".join(parts)


def _names(names: Sequence[str]) -> str:
    shown = ", ".join(_code(name, 40) for name in names[:_MAX_NAMES])
    return shown + (f" and {len(names) - _MAX_NAMES:,} more" if len(names) > _MAX_NAMES else "")


def _link(upstream: Upstream) -> str:
    label = escape(clip(upstream.name, 60, keep_end=True))
    path = "/".join(quote(part, safe="") for part in upstream.key.path) if upstream.key else ""
    return f"[{label}](/assets/{path})" if 0 < len(path) <= _MAX_LINK else label


def _steps(steps: Sequence[str]) -> str:
    shown = [_code(step, 120) for step in steps[-_MAX_STEPS:]]
    return " → ".join(["…", *shown] if len(steps) > _MAX_STEPS else shown)


def _rows(rows: Entry) -> list[str]:
    parts = []
    if whole := _sources(s for s in rows.sources if s.kind is EdgeKind.VALUE):
        parts.append(f"Known only at table level: {whole}")
    if shaping := _sources(s for s in rows.sources if s.kind is not EdgeKind.VALUE):
        parts.append(f"They depend on {shaping}")
    if rows.logic:
        shown = [f"- {_code(step, 160)}" for step in rows.logic[:_MAX_NAMES]]
        hidden = len(rows.logic) - len(shown)
        parts.append("\n".join(shown + [f"- and {hidden:,} more clauses"] * bool(hidden)))
    return parts


def _gaps(gaps: Sequence[tuple[Gap, str | None]]) -> str:
    """Gaps that differ only in their column are told once."""
    grouped: dict[tuple[str, str, str | None], list[Gap]] = {}
    for gap, file in gaps:
        grouped.setdefault((gap.kind.value, gap.message, file), []).append(gap)
    lines = []
    for (kind, message, file), alike in list(grouped.items())[:_MAX_GAPS]:
        columns = list(dict.fromkeys(gap.column for gap in alike if gap.column))
        covers = f" in {_names(columns)}" if columns else ""
        line = f":{alike[0].line}" if alike[0].line else ""
        place = f" ({escape(clip(file, 60, keep_end=True))}{line})" if file else ""
        lines.append(
            f"⚠ **{kind.replace('_', ' ').capitalize()}**{covers}. {_prose(clip(message, 600))}{place}"
        )
    if len(grouped) > _MAX_GAPS:
        lines.append(f"And {len(grouped) - _MAX_GAPS:,} more gaps.")
    return "\n\n".join(lines)


def _prose(message: str) -> str:
    """Only its `code spans` keep their meaning."""
    pieces = re.split(r"(?<!`)`([^`]+)`(?!`)", message)
    return "".join(_code(piece, 200) if n % 2 else escape(piece) for n, piece in enumerate(pieces))


def escape(text: str) -> str:
    """Text that Markdown shows as it is. A word joiner keeps an address from becoming a link."""
    text = _AUTOLINK.sub("\u2060", re.sub(r"\s+", " ", text))
    return _PUNCTUATION.sub(lambda mark: f"&#{ord(mark[0])};" if mark[0] in "|\\" else f"\\{mark[0]}", text)


def _code(text: str, limit: int) -> str:
    # In a table, a backslash before a bar would undo the escape that keeps the bar inside its cell.
    text = clip(text, limit).replace("\\|", "\\\u2060|")
    fence = backticks(text)
    return f"{fence} {text} {fence}" if "`" in text else f"`{text}`"
