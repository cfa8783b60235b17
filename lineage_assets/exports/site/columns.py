"""What a page says of each column: what it means, and where it comes from."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

from lineage_assets.exports.site.estate import Estate
from lineage_assets.exports.site.markup import bullets, code, table, text
from lineage_assets.model.dataset import Dataset
from lineage_assets.model.definition import Definition, Origin
from lineage_assets.model.names import ColumnRef
from lineage_assets.model.wording import flattened

DRAFT = "*Draft by Claude, not reviewed:*"

_MOST_SOURCES = 8
_LONGEST_STEP = 400


def column_table(estate: Estate, dataset: Dataset) -> str:
    rows = [
        (
            code(field.name),
            code(field.type or ""),
            _description(estate, ColumnRef(dataset.ref, field.name)),
            ", ".join(map(code, field.tags)),
        )
        for field in dataset.fields
    ]
    return table(("Column", "Type", "Description", "Tags"), rows)


def _description(estate: Estate, column: ColumnRef) -> str:
    if column not in estate.descriptions:
        return ""
    said, source = estate.descriptions[column]
    lent = f" *From* {estate.link(source.dataset, source.column)}" if source != column else ""
    return f"{DRAFT} " * (source in estate.drafts) + text(said) + lent


def column_origins(estate: Estate, dataset: Dataset, writers: Sequence[Definition]) -> str:
    sources: defaultdict[str | None, dict[ColumnRef, bool]] = defaultdict(dict)
    steps: defaultdict[str, dict[str, None]] = defaultdict(dict)
    for writer in writers:
        for edge in writer.edges:
            known, source = sources[edge.column], edge.source._replace(path=())
            is_guess = edge.inferred or writer.basis.origin is Origin.INFERRED
            known[source] = is_guess and known.get(source, True)
        for column in writer.columns:
            steps[column.name].update(dict.fromkeys(step.code for step in column.logic.steps))
    found = (
        (name, " ".join(_origin(estate, ColumnRef(dataset.ref, name), sources[name], list(steps[name]))))
        for name in (field.name for field in dataset.fields)
    )
    return bullets(f"**{code(name) or '(no name)'}**: {said}" for name, said in found if said)


def _origin(
    estate: Estate, column: ColumnRef, sources: dict[ColumnRef, bool], steps: Sequence[str]
) -> Iterator[str]:
    origin = estate.origins.get(column)
    if origin:
        yield origin.sentence(code, logic=not steps)
    elif sources:
        yield "Its lineage is too long to sum up here; `lineage trace` has all of it."
    if steps:
        yield f"Logic here: {'; then '.join(map(step_code, steps))}."
    if sources:
        ordered = sorted(sources, key=lambda source: source.sort_key)
        shown = [estate.link(*one[:2]) + " (inferred)" * sources[one] for one in ordered[:_MOST_SOURCES]]
        more = len(ordered) - len(shown)
        yield f"Reads {', '.join(shown)}{f' and {more} more' if more else ''}."


def step_code(step: str) -> str:
    return code(flattened(step, _LONGEST_STEP))
