"""A dataset as all its sources describe it, and definitions under the names that result."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace
from typing import TypeVar

from lineage_assets.model.dataset import Dataset, DatasetKind, Field, Job
from lineage_assets.model.definition import Definition
from lineage_assets.model.names import ASSET_NAMESPACE, ColumnRef, DatasetRef
from lineage_assets.model.report import Claim

T = TypeVar("T")

_STEP = "schema_step"
OWNERS_FROM = "owners_from"
"""The property that marks owners which the dataset's own code did not give."""
CHOSEN_OWNERS = (OWNERS_FROM, "review")


class Spelling:
    """Gives a column its dataset's spelling, where only one column can be meant."""

    def __init__(self, names: Iterable[str]) -> None:
        self.exact = set(names)
        self._folded: dict[str, str | None] = {}
        for name in self.exact:
            folded = name.lower()
            self._folded[folded] = None if folded in self._folded else name

    def __call__(self, name: str) -> str:
        return name if name in self.exact else self._folded.get(name.lower()) or name


def at_step(dataset: Dataset, step: int) -> Dataset:
    """Where one source defines a table several times over, as migrations do, the highest step holds."""
    return replace(dataset, properties=(*dataset.properties, (_STEP, str(step)))) if step else dataset


def step_of(dataset: Dataset) -> int:
    return int(dict(dataset.properties).get(_STEP, 0))


def merge_dataset(
    ref: DatasetRef,
    names: Iterable[DatasetRef],
    descriptions: Iterable[Claim[Dataset]],
    writers: Sequence[Claim[Definition]],
    read: Iterable[str],
) -> Dataset:
    """The units that write a dataset are believed first, and then the newest description."""
    own = {(claim.source, claim.unit) for claim in writers}
    ranked = sorted(descriptions, key=lambda claim: ((claim.source, claim.unit) not in own, *newest(claim)))
    said = [claim.statement for claim in ranked]
    complete = [claim for claim in ranked if claim.statement.complete]
    steps = (claim.statement for claim in complete if claim.source == complete[0].source)
    schema = max(steps, key=step_of, default=None)
    fields = _merge_fields(said, schema)
    for claim in writers:
        if schema is None or claim.statement.creates:
            fields += _missing(fields, written_columns(claim.statement))
    if schema is None:
        fields += _missing(fields, {name.lower(): name for name in sorted(read)}.values())
    plain = DatasetKind.ASSET if ref.namespace == ASSET_NAMESPACE else DatasetKind.TABLE
    owning = _owning(said)
    origin = [pair for dataset in owning[:1] for pair in dataset.properties if pair[0] == OWNERS_FROM]
    properties = _properties(dataset.properties for dataset in said)
    return Dataset(
        ref,
        kind=next((dataset.kind for dataset in said if dataset.kind is not DatasetKind.ASSET), plain),
        fields=tuple(fields),
        complete=schema is not None,
        aliases=tuple(sorted(set(names) - {ref}, key=lambda name: name.sort_key)),
        system=_first(dataset.system for dataset in said),
        description=_first(dataset.description for dataset in said),
        owners=_united(dataset.owners for dataset in owning),
        tags=_united(dataset.tags for dataset in said),
        max_age=_first(dataset.max_age for dataset in said),
        url=_first(dataset.url for dataset in said),
        properties=(*(pair for pair in properties if pair[0] != OWNERS_FROM), *origin),
    )


def _owning(said: Sequence[Dataset]) -> list[Dataset]:
    """A person's choice comes first, then declared owners, and those filled in for want of any come last."""
    owned = [dataset for dataset in said if dataset.owners]
    chosen = [dataset for dataset in owned if CHOSEN_OWNERS in dataset.properties]
    return chosen or [dataset for dataset in owned if OWNERS_FROM not in dict(dataset.properties)] or owned


def merge_jobs(claims: Iterable[Claim[Job]]) -> list[Job]:
    by_name = defaultdict(list)
    for claim in sorted(claims, key=newest):
        by_name[claim.statement.name].append(claim.statement)
    return [
        Job(
            name,
            system=_first(job.system for job in said),
            description=_first(job.description for job in said),
            owners=_united(job.owners for job in said),
            schedule=_first(job.schedule for job in said),
            max_duration=_first(job.max_duration for job in said),
            after=_united(job.after for job in said),
            properties=_properties(job.properties for job in said),
        )
        for name, said in sorted(by_name.items())
    ]


def newest(claim: Claim[Dataset | Job | Definition]) -> tuple[float, str, str]:
    """A sort key that puts the newest claim first."""
    return -claim.since.timestamp(), claim.source, claim.unit


def written_columns(definition: Definition) -> list[str]:
    names = dict.fromkeys(column.name for column in definition.columns)
    names.update({edge.column: None for edge in definition.edges if edge.column})
    return list(names)


def read_columns(definition: Definition) -> dict[DatasetRef, set[str]]:
    found: defaultdict[DatasetRef, set[str]] = defaultdict(set)
    for dataset, column, _ in (*definition.reads, *[edge.source for edge in definition.edges]):
        if column is not None:
            found[dataset].add(column)
    return found


def renamed(definition: Definition, resolve: Callable[[DatasetRef], DatasetRef]) -> Definition:
    """Under canonical dataset names. The very same object if it has them already."""
    refs = [*definition.inputs, *([definition.dataset] if definition.dataset else [])]
    names = {ref: resolve(ref) for ref in refs}
    if all(old == new for old, new in names.items()):
        return definition
    return replace(
        _with_sources(definition, lambda old: ColumnRef(names[old.dataset], old.column, old.path)),
        dataset=definition.dataset and names[definition.dataset],
        gaps=tuple(replace(gap, sources=_united([map(resolve, gap.sources)])) for gap in definition.gaps),
    )


def respelled(definition: Definition, spellings: Mapping[DatasetRef, Spelling]) -> Definition:
    """With each column as its dataset spells it. The very same object if it is so already."""
    read = read_columns(definition)
    if any(spellings[ref](name) != name for ref in read for name in read[ref] - spellings[ref].exact):
        definition = _with_sources(
            definition,
            lambda old: ColumnRef(old.dataset, old.column and spellings[old.dataset](old.column), old.path),
        )
    if definition.dataset is None:
        return definition
    spell = spellings[definition.dataset]
    own = (*written_columns(definition), *(gap.column for gap in definition.gaps if gap.column))
    if all(spell(name) == name for name in own):
        return definition
    return replace(
        definition,
        columns=tuple(replace(column, name=spell(column.name)) for column in definition.columns),
        edges=tuple(replace(edge, column=edge.column and spell(edge.column)) for edge in definition.edges),
        gaps=tuple(replace(gap, column=gap.column and spell(gap.column)) for gap in definition.gaps),
    )


def _with_sources(definition: Definition, change: Callable[[ColumnRef], ColumnRef]) -> Definition:
    edges = (replace(edge, source=change(edge.source)) for edge in definition.edges)
    return replace(definition, edges=_united([edges]), reads=_united([map(change, definition.reads)]))


def _merge_fields(said: Sequence[Dataset], schema: Dataset | None) -> list[Field]:
    fields = list(schema.fields) if schema else []
    for dataset in said:
        if dataset is schema or not dataset.fields:
            continue
        spell = Spelling(field.name for field in fields)
        more = {spell(field.name): field for field in dataset.fields}
        fields = [_filled(field, more.pop(field.name, None)) for field in fields]
        if schema is None:
            fields += more.values()
    return fields


def _filled(field: Field, other: Field | None) -> Field:
    if other is None or other == field:
        return field
    description = field.description or other.description
    return Field(field.name, field.type or other.type, description, _united([field.tags, other.tags]))


def _missing(fields: Sequence[Field], names: Iterable[str]) -> list[Field]:
    present = {field.name.lower() for field in fields}
    return [Field(name) for name in names if name.lower() not in present]


def _first(values: Iterable[T | None]) -> T | None:
    return next((value for value in values if value), None)


def _united(groups: Iterable[Iterable[T]]) -> tuple[T, ...]:
    return tuple(dict.fromkeys(item for group in groups for item in group))


def _properties(groups: Iterable[Iterable[tuple[str, str]]]) -> tuple[tuple[str, str], ...]:
    found: dict[str, str] = {}
    for name, value in _united(groups):
        found.setdefault(name, value)
    found.pop(_STEP, None)
    return tuple(found.items())
