"""A field or document that an AI system uses: where it began, how fresh it is, and when it was checked."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass
from datetime import datetime

from lineage_assets.analysis.governance.stated import with_stated_tags
from lineage_assets.analysis.notes import Note, note_of
from lineage_assets.analysis.shapes import time_json
from lineage_assets.analysis.status import status_at
from lineage_assets.analysis.trace import Trace, trace
from lineage_assets.model.dataset import CheckResult, Dataset, DatasetKind, Outcome
from lineage_assets.model.definition import Origin
from lineage_assets.model.document import Json, column_json
from lineage_assets.model.graph import Graph
from lineage_assets.model.names import ColumnRef, DatasetRef, is_location, match_name


@dataclass(frozen=True)
class Source:
    ref: ColumnRef
    dataset: Dataset
    origins: tuple[ColumnRef, ...]
    refreshed: datetime | None
    validated: CheckResult | None
    """The newest passing check on the column itself, or on its dataset as a whole."""
    problems: tuple[str, ...]
    notes: tuple[Note, ...]

    def to_dict(self) -> Json:
        check, fields = self.validated, self.dataset.fields
        tags = {tag for field in fields if self.ref.column in (None, field.name) for tag in field.tags}
        return {
            **column_json(self.ref),
            "kind": self.dataset.kind.value,
            "owners": list(self.dataset.owners),
            "tags": sorted({*tags, *self.dataset.tags}),
            "origins": [column_json(origin) for origin in self.origins],
            "last_refreshed": time_json(self.refreshed),
            "last_validated": check
            and {"name": check.name, "at": time_json(check.at), "column": check.column},
            "problems": list(self.problems),
        }


def sources_at(graph: Graph, now: datetime, refs: Collection[ColumnRef]) -> dict[ColumnRef, Source]:
    """By the names given, which may be as they were reported."""
    homes = {ref: graph.resolve(ref.dataset) for ref in refs}
    datasets = with_stated_tags(graph).datasets(set(homes.values()))
    status, checks = status_at(graph, now, datasets), graph.last_checks(set(homes.values()))
    written = {definition.dataset for definition in graph.writers(datasets)}
    causes = {stale.dataset: stale.causes for stale in status.stale}
    found = {}
    for given, home in homes.items():
        dataset = datasets.get(home) or Dataset(
            home, DatasetKind.FILE if is_location(home) else DatasetKind.TABLE
        )
        column = given.column and (match_name(given.column, [f.name for f in dataset.fields]) or given.column)
        ref, traced = ColumnRef(home, column), trace(graph, ColumnRef(home, column))
        own = [c for c in checks if c.dataset == home and _bears_on(c, column)]
        problems = [p.reason for p in status.problems if p.dataset == home]
        if home not in datasets:
            problems += [f"{check.name} failed" for check in own if check.outcome is Outcome.FAILURE]
        problems += [
            f"upstream, {p.dataset.name}: {p.reason}"
            for p in status.problems
            if p.dataset in causes.get(home, ())
        ]
        passed = max((c for c in own if c.outcome is Outcome.SUCCESS), key=lambda c: c.at, default=None)
        notes = tuple(_notes(dataset, traced, home in written))
        found[given] = Source(
            ref, dataset, traced.origins, status.last_built.get(home), passed, tuple(problems), notes
        )
    return found


def _bears_on(check: CheckResult, column: str | None) -> bool:
    """The checks that this package adds judge the lineage, not the data."""
    if check.name.startswith("lineage_"):
        return False
    return column is None or check.column is None or check.column.lower() == column.lower()


def _notes(dataset: Dataset, traced: Trace, is_written: bool) -> Iterator[Note]:
    ref: DatasetRef = dataset.ref
    column = traced.subject.column
    if column and dataset.complete and column not in [field.name for field in dataset.fields]:
        yield Note(f"It has no column {column}.", ref)
    elif not is_written and not is_location(ref):
        yield Note("Nothing is known to write it. Check its name, and scan the system that does.", ref)
    yield from map(note_of, traced.gaps)
    for hop in traced.hops:
        if hop.subtype is None and hop.target.column:
            yield Note("Its lineage is known only at table level.", hop.target.dataset)
        if hop.origin is Origin.INFERRED:
            yield Note("Its lineage is inferred, and not confirmed.", hop.target.dataset)
