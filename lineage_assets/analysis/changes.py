"""How one version of a definition differs from the one before."""

import re
from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from enum import StrEnum

from lineage_assets.analysis.shapes import steps_json
from lineage_assets.model.definition import Column, Definition, EdgeKind, Gap, GapKind, Step, Subtype
from lineage_assets.model.document import Json
from lineage_assets.model.names import ColumnRef

CLAUSES: Mapping[Subtype | None, str] = {
    Subtype.JOIN: "join",
    Subtype.FILTER: "filter",
    Subtype.GROUP_BY: "grouping",
    Subtype.SORT: "sort",
}

# A table's namespace differs between environments, but a file's is part of its address.
_STORAGE = ("s3:", "gs:", "abfs", "wasb", "hdfs:", "http")
_FOLDS = {"postgres": str.lower, "snowflake": str.upper, "oracle": str.upper}
_QUOTED_ALIAS = re.compile(r'\bas\s*"([^"]+)"', re.IGNORECASE)
_ABOUT_NAMES = (GapKind.UNKNOWN_SCHEMA, GapKind.AMBIGUOUS_COLUMN)

Source = tuple[str, str, str, tuple[str, ...]]
Uses = dict[str | None, set[tuple[Source, Subtype, tuple[str, ...]]]]


class Kind(StrEnum):
    NEW = "new"
    REMOVED = "removed"
    ADDED = "added"
    DROPPED = "dropped"
    RENAMED = "renamed"
    REORDERED = "reordered"
    TYPE = "type"
    LOGIC = "logic"
    ROWS = "rows"
    DATA = "data"
    CODE = "code"
    INVALID = "invalid"

    @property
    def takes_away(self) -> bool:
        return self in (Kind.DROPPED, Kind.RENAMED, Kind.REMOVED)

    @property
    def reshapes(self) -> bool:
        return self.takes_away or self in (Kind.ADDED, Kind.REORDERED)


@dataclass(frozen=True, slots=True)
class Difference:
    kind: Kind
    summary: str
    column: str | None = None
    previous: str | None = None
    """A renamed column's old name."""
    before: tuple[Step, ...] = ()
    after: tuple[Step, ...] = ()
    line: int | None = None

    @property
    def old_name(self) -> str | None:
        return self.previous or self.column

    def to_dict(self) -> Json:
        return {
            "change": self.kind.value,
            "column": self.column,
            "previous_name": self.previous,
            "summary": self.summary,
            "before": steps_json(self.before),
            "after": steps_json(self.after),
        }


def differences(before: Definition, after: Definition) -> list[Difference]:
    """What the lineage shows to differ. See `hidden_edits` for what it cannot show."""
    old_uses, new_uses = uses_of(before), uses_of(after)
    old = {column.name.lower(): column for column in before.columns}
    new = {column.name.lower(): column for column in after.columns}
    found: list[Difference] = []
    if before.creates and after.creates:
        found += _reshaped(old, new, old_uses, new_uses)
    else:
        found += [_written(new[key], "is now written") for key in new if key not in old]
        found += [_written(old[key], "is no longer written") for key in old if key not in new]
    for key, column in new.items():
        if key in old and (old[key].logic.fingerprint, old_uses.get(key)) != (
            column.logic.fingerprint,
            new_uses.get(key),
        ):
            found.append(_logic(old[key], column, before, after))
    if (before.rows.fingerprint, old_uses.get(None)) != (after.rows.fingerprint, new_uses.get(None)):
        rows = _rows(before, after)
        found += [] if _is_variant(before, after, rows) else [rows]
    return found


def _is_variant(before: Definition, after: Definition, rows: Difference) -> bool:
    """Only one side has the model's incremental form, and the rows differ by no more than what it adds."""
    had, has = ("incremental" in definition.variant for definition in (before, after))
    return bool(before.variant and after.variant) and had != has and not (rows.after if had else rows.before)


def hidden_edits(before: Definition, after: Definition) -> list[Difference]:
    """Where an edit of the code could have changed the data with no sign in the lineage."""
    old = {column.name.lower() for column in before.columns}
    traced = {column.name.lower() for column in after.columns if column.logic.fingerprint}
    kept = {column.name.lower() for column in after.columns} & old
    fresh = new_faults(before, after)
    found: dict[str | None, Difference] = {}
    for gap in (*after.gaps, *before.gaps):
        key = gap.column and gap.column.lower()
        if gap in fresh or (key and (key not in kept or (gap.kind in _ABOUT_NAMES and key in traced))):
            continue
        summary = f"the code was edited, and a gap hides what that does ({gap.kind}: {gap.message})"
        found.setdefault(key, Difference(Kind.CODE, summary, gap.column, line=gap.line))
    if not found and not fresh and (kept - traced or not after.columns) and not after.rows.fingerprint:
        found[None] = Difference(Kind.CODE, "the code was edited, and its logic is not known")
    return [found[None]] if None in found else list(found.values())


def respelled(before: Definition, after: Definition) -> Iterator[Difference]:
    """Where quotes keep letter case, `AS "Total"` makes a column that a plain `total` does not find."""
    fold = _FOLDS.get(after.dialect or "")
    if fold is None or not after.creates:
        return
    old = {column.name.lower(): column.name for column in before.columns}
    aliases = [set(_QUOTED_ALIAS.findall(side.code)) for side in (before, after)]
    for column in after.columns:
        was, now = old.get(column.name.lower()), column.name
        if was is None or not (was in aliases[0] or now in aliases[1]):
            continue
        was, now = (n if f'"{n}"' in side.code else fold(n) for n, side in ((was, before), (now, after)))
        if was != now:
            summary = f'it is now spelled "{now}", and was "{was}": code that names it may not find it'
            yield Difference(Kind.CODE, summary, column.name, line=column.line)


def fresh_gaps(before: Definition, after: Definition) -> list[Difference]:
    """Code that reads the same may still be hidden now, as when it is older than its file."""
    known = {(gap.kind, gap.column) for gap in before.gaps}
    return [
        Difference(
            Kind.CODE, f"a new gap hides what it does ({gap.kind}: {gap.message})", gap.column, line=gap.line
        )
        for gap in after.gaps
        if not gap.invalid and gap.kind not in _ABOUT_NAMES and (gap.kind, gap.column) not in known
    ]


def new_faults(before: Definition | None, after: Definition) -> list[Gap]:
    """The reasons for which a database would refuse the code now, and would not have before."""
    known = {gap.message.lower() for gap in before.gaps if gap.invalid} if before else set()
    return [gap for gap in after.gaps if gap.invalid and gap.message.lower() not in known]


def source_key(ref: ColumnRef) -> Source:
    namespace = ref.dataset.namespace or ""
    stored = namespace if namespace.startswith(_STORAGE) else ""
    return stored, ref.dataset.name.lower(), (ref.column or "").lower(), ref.path


def uses_of(definition: Definition) -> Uses:
    """The edges of each column, and under None those of the rows, without spelling or place."""
    uses: Uses = {}
    for edge in definition.edges:
        use = source_key(edge.source), edge.subtype, edge.path
        uses.setdefault(edge.column and edge.column.lower(), set()).add(use)
    return uses


def renamed(old: str, new: str, line: int | None = None) -> Difference:
    return Difference(Kind.RENAMED, f"renamed from {old}", new, old, line=line)


def reordered(old: Sequence[str], new: Sequence[str]) -> list[Difference]:
    """One difference if the columns that both have come in another order."""
    both = set(old) & set(new)
    pairs = zip((n for n in old if n in both), (n for n in new if n in both), strict=False)
    moved = [name for was, name in pairs if was != name]
    return [Difference(Kind.REORDERED, f"columns moved: {_few(moved)}")] if moved else []


def _written(column: Column, summary: str) -> Difference:
    return Difference(Kind.LOGIC, summary, column.name, line=column.line)


def _reshaped(
    old: Mapping[str, Column], new: Mapping[str, Column], old_uses: Uses, new_uses: Uses
) -> Iterator[Difference]:
    added: dict[object, list[str]] = {}
    for key, column in new.items():
        if key not in old:
            added.setdefault((column.logic.fingerprint, frozenset(new_uses.get(key, ()))), []).append(key)
    now_called = {}
    for key, column in old.items():
        if key in new:
            continue
        twins = added.get((column.logic.fingerprint, frozenset(old_uses.get(key, ()))))
        if twins and (column.logic.fingerprint or key in old_uses):
            twin = now_called[key] = twins.pop(0)
            yield renamed(column.name, new[twin].name, new[twin].line)
        else:
            yield Difference(Kind.DROPPED, "dropped", column.name, before=column.logic.steps)
    taken = {*old, *now_called.values()}
    for key, column in new.items():
        if key not in taken:
            yield Difference(Kind.ADDED, "added", column.name, after=column.logic.steps, line=column.line)
    yield from reordered([now_called.get(key, key) for key in old], list(new))


def _logic(old: Column, new: Column, before: Definition, after: Definition) -> Difference:
    moved = _moved_sources(_sources(before, old.name), _sources(after, new.name))
    was, now = _unlike(old.logic.steps, new.logic.steps)
    line = now[0].line if now else new.line
    summary = "expression changed" if was or now else "logic changed"
    return Difference(Kind.LOGIC, summary + moved, new.name, None, old.logic.steps, new.logic.steps, line)


def _rows(before: Definition, after: Definition) -> Difference:
    was, now = _unlike(before.rows.steps, after.rows.steps)
    parts = []
    for clause, word in CLAUSES.items():
        had, has = (any(step.clause is clause for step in steps) for steps in (was, now))
        if had or has:
            parts.append(f"{word} {'changed' if had and has else 'added' if has else 'removed'}")
    inputs = [{ref.name for ref in definition.inputs} for definition in (before, after)]
    summary = (", ".join(parts) or "rows changed") + _moved_sources(*inputs)
    return Difference(Kind.ROWS, summary, before=was, after=now, line=now[0].line if now else None)


def _unlike(old: Sequence[Step], new: Sequence[Step]) -> tuple[tuple[Step, ...], tuple[Step, ...]]:
    """The steps that only one side has. A step can read the same and differ through an earlier one."""
    for key in (_step_text, _step_meaning):
        was, now = _surplus(old, new, key), _surplus(new, old, key)
        old, new = (was, now) if was or now or key is _step_meaning else (old, new)
    return tuple(old), tuple(new)


def _step_text(step: Step) -> object:
    return step.clause, step.code


def _step_meaning(step: Step) -> object:
    return step.clause, step.fingerprint or step.code


def _surplus(steps: Sequence[Step], others: Sequence[Step], key: Callable[[Step], object]) -> list[Step]:
    spare = Counter(map(key, others))
    found = []
    for step in steps:
        spare[key(step)] -= 1
        if spare[key(step)] < 0:
            found.append(step)
    return found


def _sources(definition: Definition, column: str) -> set[str]:
    edges = (edge for edge in definition.edges if edge.subtype.kind is not EdgeKind.ROWS)
    return {str(edge.source) for edge in edges if edge.column == column}


def _moved_sources(old: set[str], new: set[str]) -> str:
    changes = (("now uses", new - old), ("no longer uses", old - new))
    return "".join(f"; {words} {_few(sorted(names))}" for words, names in changes if names)


def _few(names: Sequence[str]) -> str:
    return ", ".join(names[:5]) + (f" and {len(names) - 5} more" if len(names) > 5 else "")
