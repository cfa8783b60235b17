"""Columns that code still uses, though their dataset no longer has them."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from datetime import datetime
from difflib import SequenceMatcher
from functools import cache
from itertools import pairwise

from lineage_assets.analysis.review.item import Evidence, Item, Kind
from lineage_assets.analysis.review.survey import Survey, at_most, by, line_of, listed
from lineage_assets.analysis.review.words import likeness, words_of
from lineage_assets.model.canonical import read_columns, step_of
from lineage_assets.model.dataset import Dataset, Field
from lineage_assets.model.definition import Definition
from lineage_assets.model.names import DatasetRef
from lineage_assets.model.rulings import review_id

Schemas = Sequence[tuple[datetime, Sequence[Field]]]
"""The columns that one source has listed for a dataset over time, oldest first."""
PastSchemas = Callable[[Dataset], Sequence[Schemas]]


_NO_COLUMN = re.compile(r"There is no column (.+?) in ")


def column_items(survey: Survey, past: PastSchemas) -> Iterator[Item]:
    present = {ref: _current(survey, ref) for ref, dataset in survey.datasets.items() if dataset.complete}
    history = cache(lambda ref: past(survey.datasets[ref]))
    users: defaultdict[tuple[DatasetRef, str], dict[str, Evidence]] = defaultdict(dict)
    for definition in survey.graph.definitions():
        for refs, column, line in _uses(survey, definition):
            if all(present.get(ref) and column.lower() not in present[ref] for ref in refs):
                ref = max(refs, key=lambda ref: _likelihood(survey, ref, column, history(ref)))
                text, at = f"{by(definition)} uses {column}", line or line_of(definition, ref, column)
                users[ref, column.lower()].setdefault(by(definition), Evidence(text, definition.file, at))
    for (ref, column), uses in users.items():
        yield _item(survey, ref, column, uses, history(ref))


def _uses(survey: Survey, definition: Definition) -> Iterator[tuple[Sequence[DatasetRef], str, int | None]]:
    """Each column with the datasets that it may be meant for. One that none of them has is only a gap."""
    for gap in definition.gaps:
        if gap.invalid and gap.sources and (named := _NO_COLUMN.match(gap.message)):
            yield gap.sources, named[1], gap.line
    for ref, columns in read_columns(definition).items():
        past = _migrated(survey, ref, definition.source)
        yield from (([ref], column, None) for column in sorted(columns) if column.lower() not in past)


def _migrated(survey: Survey, ref: DatasetRef, source: str) -> set[str]:
    """A migration may use what a later one takes away. Other code of that source gets a gap for it."""
    steps = [said for by_source, said in survey.described[ref] if by_source == source and said.complete]
    last = max(map(step_of, steps), default=0)
    earlier = {field.name.lower() for said in steps if step_of(said) < last for field in said.fields}
    return earlier - {field.name.lower() for said in steps if step_of(said) == last for field in said.fields}


def _likelihood(survey: Survey, ref: DatasetRef, column: str, past: Sequence[Schemas]) -> tuple[bool, bool]:
    return bool(_from_history(column, past, set())[1]), _new_name(survey, ref, column, past)[0] is not None


def _current(survey: Survey, ref: DatasetRef) -> set[str]:
    """A field inside a struct may be listed by its dotted path."""
    names = survey.columns(ref)
    return names | {name.partition(".")[0] for name in names}


def _item(
    survey: Survey, ref: DatasetRef, column: str, uses: Mapping[str, Evidence], past: Sequence[Schemas]
) -> Item:
    label = survey.label(ref)
    new, why = _new_name(survey, ref, column, past)
    has = Evidence(f"{label} has {listed([field.name for field in survey.datasets[ref].fields])}")
    return Item(
        review_id("column", label.lower(), column, sorted(uses)),
        Kind.RENAMED_COLUMN if new else Kind.MISSING_COLUMN,
        f"{label}.{column} is still used, but " + (f"seems to be {new} now" if new else "does not exist"),
        (*at_most(list(uses.values())), *why, has),
        f"Use {new} in its place." if new else "Stop using it, or put it back.",
        (ref,),
    )


def _new_name(
    survey: Survey, ref: DatasetRef, column: str, past: Sequence[Schemas]
) -> tuple[str | None, list[Evidence]]:
    new, why = _from_history(column, past, survey.columns(ref))
    if new is None and (new := _from_code(survey, ref, column)):
        why = [*why, Evidence(f"{survey.label(ref)}.{new} is a copy of a column named {column}")]
    if (
        new is None
        and not why
        and (new := _most_alike(column, [f.name for f in survey.datasets[ref].fields]))
    ):
        why = [Evidence(f"{new} is the most similar name; no scan saw the change")]
    return new, why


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
