"""The chain of custody of a number: each dataset on its way, with its code, runs, checks and sign-offs."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from datetime import datetime
from hashlib import sha256

from lineage_assets.analysis.details import check_json, run_json
from lineage_assets.analysis.governance.disputes import disputed, disputes
from lineage_assets.analysis.governance.policy import Judgement, Verdict, judge
from lineage_assets.analysis.governance.signoffs import State, signed, standing
from lineage_assets.analysis.governance.spots import SpotKind, Spots, upstream_of
from lineage_assets.analysis.governance.strays import StrayWriters
from lineage_assets.analysis.governance.tags import Tags
from lineage_assets.analysis.notes import Note, dataset_json, note_of, notes_json
from lineage_assets.analysis.shapes import place_json, time_json
from lineage_assets.analysis.status import Status, status_at
from lineage_assets.analysis.trace import Trace, trace
from lineage_assets.model.dataset import DatasetKind
from lineage_assets.model.definition import Definition
from lineage_assets.model.document import Json, column_json
from lineage_assets.model.graph import Graph, Version
from lineage_assets.model.names import ColumnRef, DatasetRef
from lineage_assets.model.rulebook import Rulebook

_STORED = (DatasetKind.TABLE, DatasetKind.ASSET, DatasetKind.VECTOR_INDEX)
_SAID_ELSEWHERE = (SpotKind.NO_OWNER, SpotKind.UNREADABLE_CODE)


def custody(
    graph: Graph, book: Rulebook, subject: ColumnRef, now: datetime, notes: Sequence[Note] = ()
) -> Json:
    """The columns that only filter or join rows count too, since they decide the number as much."""
    traced = trace(graph, subject, rows=True)
    columns: dict[DatasetRef, set[str]] = {subject.dataset: set()}
    for ref in (subject, *(end for hop in traced.hops for end in (hop.target, hop.source))):
        columns.setdefault(ref.dataset, set()).update([ref.column] if ref.column else [])
    refs, status = _in_order(graph, columns), status_at(graph, now, columns)
    approved = signed(graph, book)
    standings = [standing(graph, book, ref) for ref in refs if ref == subject.dataset or ref in approved]
    judgement = judge(graph, book, refs)
    spots = [
        spot
        for spot in Spots(graph, book, upstream_of(graph, refs)).all
        if spot.dataset in columns and (not spot.columns or columns[spot.dataset] & set(spot.columns))
    ]
    findings = [Note(p.reason, p.dataset) for p in status.problems if p.dataset in columns]
    findings += _built_too_early(graph, status, refs)
    findings += [
        Note(f"its sign-off has lapsed, since these changed: {', '.join(one.changed)}", one.dataset)
        for one in standings
        if one.state is State.LAPSED
    ]
    failed = (one for one in judgement.results if one.verdict is Verdict.FAIL)
    findings += [Note(f"it breaks the rule {one.rule.name}: {one.message}", one.dataset) for one in failed]
    blind = [Note(spot.message, spot.dataset) for spot in spots if spot.kind not in _SAID_ELSEWHERE]
    blind += [
        Note(disputed(one), one.dataset)
        for one in disputes(graph, refs)
        if one.dataset and one.column in (None, *columns[one.dataset])
    ]
    blind += _doubts(graph, book, judgement, refs)
    chain = list(_chain(graph, traced, refs, columns))
    if not any(link["runs"] for link in chain):
        blind.append(Note("No run is recorded on the way, so it shows the code but not that the code ran."))
    return {
        "origins": [column_json(ref) for ref in trace(graph, subject).origins],
        "chain": chain,
        "signoffs": [one.to_dict() for one in standings],
        "policy": judgement.to_dict(),
        "findings": notes_json(findings)["gaps"],
        **notes_json([*notes, *map(note_of, traced.gaps), *blind]),
    }


def _doubts(graph: Graph, book: Rulebook, judgement: Judgement, refs: Sequence[DatasetRef]) -> Iterator[Note]:
    yield from (Note(one.message) for one in StrayWriters(graph, refs).all())
    for one in judgement.results:
        if one.verdict is Verdict.UNKNOWN:
            yield Note(f"whether it meets the rule {one.rule.name} is not known: {one.message}", one.dataset)
    tags = Tags(graph, book)
    for tag in dict.fromkeys(tag for one in judgement.results for tag in one.rule.forbid):
        yield from map(Note, tags.lost(tag))


def _in_order(graph: Graph, refs: Collection[DatasetRef]) -> list[DatasetRef]:
    """Each before its inputs, as far as cycles allow."""
    readers: dict[DatasetRef, set[DatasetRef]] = {ref: set() for ref in refs}
    for found in graph.dependencies(refs):
        if found.source in readers and found.source != found.dataset:
            readers[found.source].add(found.dataset)
    ordered: dict[DatasetRef, None] = {}
    while waiting := [ref for ref in refs if ref not in ordered]:
        ready = [ref for ref in waiting if ordered and readers[ref] <= ordered.keys()]
        ordered |= dict.fromkeys(ready or waiting[:1])
    return list(ordered)


def _built_too_early(graph: Graph, status: Status, refs: Sequence[DatasetRef]) -> Iterator[Note]:
    """The runs that are listed for its inputs are then not the ones that it was made from."""
    built, inputs = status.last_built, defaultdict(list)
    for found in graph.dependencies(refs):
        inputs[found.dataset].append(found.source)
    runs = {(run.dataset, run.at): run.id for run in graph.last_runs(refs)}
    for ref in (one for one in refs if one in built and status.datasets[one].kind in _STORED):
        seen = list(dict.fromkeys(inputs[ref]))
        for source in seen:
            is_later = source in built and built[source] > built[ref]
            if (
                is_later
                and source in refs
                and runs.get((source, built[source])) != runs.get((ref, built[ref]))
            ):
                yield Note(f"it was last built before {source.name} was, so from an earlier run of that", ref)
            if source in status.datasets and status.datasets[source].kind is DatasetKind.VIEW:
                seen += [further for further in inputs[source] if further not in seen]


def _chain(
    graph: Graph, traced: Trace, refs: Sequence[DatasetRef], columns: dict[DatasetRef, set[str]]
) -> Iterator[Json]:
    datasets, hops = graph.summaries(refs), defaultdict(list)
    for hop in traced.hops:
        if hop.target.column or hop.subtype or traced.subject.column:
            hops[hop.target.dataset].append(hop.to_dict(traced.steps(hop)))
    for ref in refs:
        versions = graph.versions(ref)
        yield {
            **dataset_json(ref),
            "kind": datasets[ref].kind.value,
            "description": datasets[ref].description,
            "owners": list(datasets[ref].owners),
            "columns": sorted(columns[ref]),
            "hops": hops[ref],
            "definitions": [_definition_json(one) for one in graph.writers([ref])],
            "versions": [_version_json(one) for one in reversed(versions)],
            "runs": [run_json(run) | {"code_version": run.code_version} for run in graph.last_runs([ref])],
            "checks": [check_json(check) for check in graph.last_checks([ref])],
        }


def _definition_json(definition: Definition) -> Json:
    return {
        "job": definition.job,
        "origin": definition.basis.origin.value,
        "place": place_json(definition.file, definition.line),
        "code": definition.code,
        "code_sha256": _checksum(definition.code),
    }


def _version_json(version: Version) -> Json:
    return {
        "job": version.definition.job,
        "since": time_json(version.since),
        "until": time_json(version.until),
        "commit": version.commit,
        "run_id": version.run_id,
        "code_sha256": _checksum(version.definition.code),
    }


def _checksum(code: str) -> str | None:
    return sha256(code.encode(errors="backslashreplace")).hexdigest() if code else None
