"""Columns that code still uses, though their dataset no longer has them."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from datetime import datetime
from difflib import SequenceMatcher
from itertools import pairwise

from lineage_assets.analysis.review.item import Evidence, Item, Kind
from lineage_assets.analysis.review.survey import Survey, at_most, by, line_of, listed
from lineage_assets.analysis.review.words import likeness, words_of
from lineage_assets.model.canonical import read_columns
from lineage_assets.model.dataset import Dataset, Field
from lineage_assets.model.definition import Definition
from lineage_assets.model.names import DatasetRef
from lineage_assets.model.rulings import review_id

Schemas = Sequence[tuple[datetime, Sequence[Field]]]
"""The columns that one source has listed for a dataset over time, oldest first."""
PastSchemas = Callable[[Dataset], Sequence[Schemas]]


def column_items(survey: Survey, past: PastSchemas) -> Iterator[Item]:
    users: defaultdict[tuple[DatasetRef, str], list[tuple[Definition, str]]] = defaultdict(list)
    present = {ref: _current(survey, ref) for ref, dataset in survey.datasets.items() if dataset.complete}
    for definition in survey.graph.definitions():
        for ref, columns in read_columns(definition).items():
            for column in sorted(columns) if present.get(ref) else ():
                if column.lower() not in present[ref]:
                    users[ref, column.lower()].append((definition, column))
    for (ref, _), readers in users.items():
        yield _item(survey, ref, readers, past(survey.datasets[ref]))


def _current(survey: Survey, ref: DatasetRef) -> set[str]:
    """A field inside a struct may be listed by its dotted path."""
    names = survey.columns(ref)
    return names | {name.partition(".")[0] for name in names}


def _item(
    survey: Survey, ref: DatasetRef, readers: Sequence[tuple[Definition, str]], past: Sequence[Schemas]
) -> Item:
    column, label, fields = readers[0][1], survey.label(ref), survey.datasets[ref].fields
    new, why = _from_history(column, past, survey.columns(ref))
    if new is None and (new := _from_code(survey, ref, column)):
        why = [*why, Evidence(f"{label}.{new} is a copy of a column named {column}")]
    if new is None and not why and (new := _most_alike(column, [field.name for field in fields])):
        why = [Evidence(f"{new} is the most similar name; no scan saw the change")]
    evidence = [
        Evidence(f"{by(d)} reads {label}.{name}", d.file, line_of(d, ref, name)) for d, name in readers
    ]
    has = Evidence(f"{label} has {listed([field.name for field in fields])}")
    return Item(
        review_id("column", label.lower(), column.lower(), sorted({by(d) for d, _ in readers})),
        Kind.RENAMED_COLUMN if new else Kind.MISSING_COLUMN,
        f"{label}.{column} is still used, but " + (f"seems to be {new} now" if new else "does not exist"),
        (*at_most(evidence), *why, has),
        f"Use {new} in its place." if new else "Stop using it, or put it back.",
        (ref, *dict.fromkeys(d.dataset for d, _ in readers if d.dataset)),
    )


def _from_history(column: str, past: Sequence[Schemas], now: set[str]) -> tuple[str | None, list[Evidence]]:
    """Follows the column through each change of the schema that took it away."""
    for schemas in past:
        name, why = column, list[Evidence]()
        for (_, before), (at, after) in pairwise(schemas):
            old, new = ([field.name.lower() for field in fields] for fields in (before, after))
            if column.lower() in new:
                name, why = column, []
            elif name.lower() in old and name.lower() not in new:
                heir = _heir(before[old.index(name.lower())], before, after)
                came = f", and {heir} came" if heir else ""
                why.append(Evidence(f"{name} went in the scan of {at:%Y-%m-%d %H:%M} UTC{came}"))
                name = heir or name
        if why:
            return name if name.lower() in now else None, why
    return None, []


def _heir(gone: Field, before: Sequence[Field], after: Sequence[Field]) -> str | None:
    """A rename keeps a column's place and type. A drop and an add do only by chance."""
    old = {field.name.lower() for field in before}
    added = [field for field in after if field.name.lower() not in old]
    if alike := _most_alike(gone.name, [field.name for field in added]):
        return alike
    kept = {field.name.lower() for field in after}
    place = before.index(gone)
    rank = sum(field.name.lower() in kept for field in before[:place])
    for at in (place, rank):
        if at < len(after) and after[at] in added and after[at].type == gone.type:
            return after[at].name
    return None


def _from_code(survey: Survey, ref: DatasetRef, column: str) -> str | None:
    """As in `SELECT amount AS total`, where readers still ask for `amount`."""
    copies = {
        edge.column
        for writer in survey.graph.writers([ref])
        for edge in writer.edges
        if edge.subtype == "IDENTITY" and (edge.source.column or "").lower() == column.lower()
    }
    return copies.pop() if len(copies) == 1 else None


def _most_alike(column: str, names: Sequence[str]) -> str | None:
    def score(name: str) -> float:
        ours, theirs = set(words_of(column)), set(words_of(name))
        if likeness(column, name):
            return 1.0
        ratio = SequenceMatcher(None, column.lower(), name.lower()).ratio()
        return max(ratio, 0.8) if ours and theirs and (ours < theirs or theirs < ours - {"id"}) else ratio

    ranked = sorted(((score(name), name) for name in names), reverse=True)
    clear = ranked and ranked[0][0] >= 0.8 and (len(ranked) == 1 or ranked[0][0] > ranked[1][0])
    return ranked[0][1] if clear else None
