"""`lineage store`"""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import asdict
from datetime import UTC, datetime
from typing import TYPE_CHECKING, Annotated

import typer

from lineage_assets.analysis.shapes import time_json
from lineage_assets.cli.console import (
    ExitCode,
    StoreOption,
    TextOrJson,
    TextOrJsonOption,
    print_json,
    printable,
)
from lineage_assets.model.aliases import last_part
from lineage_assets.model.errors import LineageError
from lineage_assets.model.graph import Disagreement, Graph
from lineage_assets.model.names import ColumnRef, DatasetRef
from lineage_assets.model.retention import USUAL_KINDS, Kind

if TYPE_CHECKING:
    from sqlalchemy import Connection

command = typer.Typer(help="Look after the store.", add_completion=False, no_args_is_help=True)


@command.command()
def info(form: TextOrJsonOption = TextOrJson.TEXT, store: StoreOption = None) -> None:
    """Show where the store is, what it holds, and which sources and sensors fill it."""
    from lineage_assets.store import health, schema, upkeep
    from lineage_assets.store.database import open_store

    with open_store(store) as opened, opened.read() as connection:
        counts = {**asdict(upkeep.totals(connection)), "runs": upkeep.count(connection, schema.runs)}
        sources, beats = upkeep.sources(connection), health.heartbeats(connection)
    ticks = {name: datetime.fromtimestamp(beat.at, UTC) for name, beat in beats.items()}
    lines = [
        f"{opened.location}: " + ", ".join(f"{name} {count:,}" for name, count in counts.items()),
        *(f"  {one.name}: units {one.units:,}, changed {one.changed:%Y-%m-%d %H:%M} UTC" for one in sources),
        *(f"  {name}: a sensor, ticked {at:%Y-%m-%d %H:%M} UTC" for name, at in ticks.items()),
    ]
    listed = {
        "sources": [{"name": s.name, "units": s.units, "changed_at": time_json(s.changed)} for s in sources],
        "sensors": [{"name": name, "ticked_at": time_json(at)} for name, at in ticks.items()],
    }
    _report(form, {"store": opened.location, **counts, **listed}, lines)


@command.command()
def prune(
    before: Annotated[str, typer.Option(metavar="TIME", help="Such as 2026-03-01 or '90 days ago'.")],
    kinds: Annotated[
        list[Kind] | None,
        typer.Option("--kind", help="May be repeated. By default, runs and checks.", show_default=False),
    ] = None,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Only count them.")] = False,
    form: TextOrJsonOption = TextOrJson.TEXT,
    store: StoreOption = None,
) -> None:
    """Delete old records. Every version stays, and so does each dataset's status."""
    from lineage_assets.analysis.times import parse_time
    from lineage_assets.store.database import open_store
    from lineage_assets.sync import retention

    moment = parse_time(before, datetime.now(UTC), start_of_day=True).astimezone(UTC)
    with open_store(store) as opened:
        deleted = retention.prune(opened, kinds or USUAL_KINDS, moment, dry_run)
    counts = ", ".join(f"{kind} {count:,}" for kind, count in deleted.items())
    line = f"{'Would delete' if dry_run else 'Deleted'} from before {moment:%Y-%m-%d %H:%M} UTC: {counts}"
    every = {kind.value: deleted.get(kind) for kind in Kind}
    _report(form, {"before": time_json(moment), "dry_run": dry_run, **every}, [line])


@command.command()
def copy(
    target: Annotated[str, typer.Argument(help="A new file, or a PostgreSQL database that holds no store.")],
    form: TextOrJsonOption = TextOrJson.TEXT,
    store: StoreOption = None,
) -> None:
    """Copy all that the store holds, as from SQLite to PostgreSQL. Writers may go on meanwhile."""
    from lineage_assets.store.copying import copy_store
    from lineage_assets.store.database import open_store

    with open_store(store) as opened:
        copied, rows = copy_store(opened, target)
    line = f"Copied {opened.location} to {copied}: rows {rows:,}"
    _report(form, {"store": opened.location, "target": copied, "rows": rows}, [line])


@command.command()
def forget(
    source: Annotated[str, typer.Argument(help="A source or a sensor, as `lineage store info` names it.")],
    form: TextOrJsonOption = TextOrJson.TEXT,
    store: StoreOption = None,
) -> None:
    """Retire all that a source reported, or stop watching a sensor that is gone. History stays."""
    from lineage_assets.store import health, upkeep

    with _writing(store) as connection:
        sources = {found.name for found in upkeep.sources(connection)} | health.last_scans(connection).keys()
        sensors = health.heartbeats(connection)
        if source in sensors:
            health.save_heartbeat(connection, source, None)
            retired, line = 0, f"{source} is no longer watched, unless it ticks again"
        elif source in sources:
            retired = len(upkeep.forget(connection, source, datetime.now(UTC)))
            line = f"{source}: {retired:,} retired"
        else:
            names = ", ".join((*sorted(sources), *sensors)) or "none"
            raise LineageError(f"the store has no source {source}. It has: {names}")
    _report(form, {"source": source, "retired": retired}, [line])


@command.command()
def aliases(form: TextOrJsonOption = TextOrJson.TEXT, store: StoreOption = None) -> None:
    """List the names that are taken to be one dataset."""
    from lineage_assets.store.graph import open_graph

    with open_graph(store) as graph:
        joined = [found for found in graph.summaries(list(graph.names())).values() if found.aliases]
    listed = [{**one.ref._asdict(), "aliases": [alias._asdict() for alias in one.aliases]} for one in joined]
    lines = [" = ".join(map(_spelled, (one.ref, *one.aliases))) for one in joined]
    _report(form, {"datasets": listed}, lines or ["No dataset has more than one name."])


@command.command()
def alias(
    name: Annotated[str, typer.Argument(help="A whole name: NAME, or NAMESPACE::NAME.")],
    to: Annotated[str | None, typer.Option(help="Join it to this dataset.")] = None,
    apart: Annotated[bool, typer.Option("--apart", help="Join it to no other.")] = False,
    reset: Annotated[bool, typer.Option("--reset", help="Withdraw an earlier decision.")] = False,
    form: TextOrJsonOption = TextOrJson.TEXT,
    store: StoreOption = None,
) -> None:
    """Overrule which dataset a name belongs to. The decision outlasts rescans."""
    from lineage_assets.store import upkeep
    from lineage_assets.store.graph import StoredGraph

    if (to is not None) + apart + reset != 1:
        raise LineageError("give one of --to DATASET, --apart and --reset")
    with _writing(store) as connection:
        graph = StoredGraph(connection)
        ref = _exactly(graph, name, upkeep.decided(connection))
        target = _exactly(graph, to) if to is not None else ref if apart else None
        upkeep.decide(connection, ref, target, datetime.now(UTC))
        home = graph.resolve(ref)
    line = f"{_spelled(ref)} is " + ("its own dataset" if home == ref else _spelled(home))
    _report(form, {**ref._asdict(), "dataset": home._asdict()}, [line])


@command.command()
def disagreements(form: TextOrJsonOption = TextOrJson.TEXT, store: StoreOption = None) -> None:
    """List the columns to which two sources give different inputs."""
    from lineage_assets.store.graph import open_graph

    with open_graph(store) as graph:
        found = graph.disagreements()
    lines = [line for one in found for line in _disagreement_lines(one)]
    _report(form, {"disagreements": list(map(_disagreement_json, found))}, lines or ["The sources agree."])


@command.command()
def verify(form: TextOrJsonOption = TextOrJson.TEXT, store: StoreOption = None) -> None:
    """Check that the store is whole, and that today's graph follows from what was reported."""
    from lineage_assets.store import upkeep
    from lineage_assets.store.database import open_store

    with open_store(store) as opened, opened.read() as connection:
        faults = upkeep.verify(connection)
    _report(form, {"faults": faults}, faults or ["The store is sound."])
    if faults:
        raise typer.Exit(ExitCode.FOUND)


@command.command()
def reindex(form: TextOrJsonOption = TextOrJson.TEXT, store: StoreOption = None) -> None:
    """Build today's graph afresh from what was reported."""
    from lineage_assets.store import upkeep

    with _writing(store) as connection:
        upkeep.reindex(connection)
        counts = asdict(upkeep.totals(connection))
    _report(form, counts, ["Built afresh: " + ", ".join(f"{name} {n:,}" for name, n in counts.items())])


@contextmanager
def _writing(location: str | None) -> Iterator["Connection"]:
    from lineage_assets.store.database import open_store

    with open_store(location) as store, store.write() as connection:
        yield connection


def _report(form: TextOrJson, value: Mapping[str, object], lines: Sequence[str]) -> None:
    if form is TextOrJson.JSON:
        print_json(value)
    else:
        print(printable("\n".join(lines)))


def _spelled(ref: DatasetRef) -> str:
    return ref.name if ref.namespace is None else f"{ref.namespace}::{ref.name}"


def _exactly(graph: Graph, text: str, others: Sequence[DatasetRef] = ()) -> DatasetRef:
    """No suffix and no other case will do here: the spellings are what is being decided."""
    known = list(graph.find(last_part(text.rpartition("::")[2])))
    named = {ref for ref in (*known, *others) if _spelled(ref) == text}
    named = named or {ref for ref in known if ref.name == text}
    if len(named) != 1:
        choices = f"; give one of: {', '.join(map(_spelled, known))}" if known else ""
        raise LineageError(f"{text} is {'ambiguous' if named else 'not a whole name in the store'}{choices}")
    return named.pop()


def _disagreement_lines(found: Disagreement) -> list[str]:
    subject = ColumnRef(found.dataset, found.column) if found.dataset else "A query"
    return [
        f"{subject}, by {found.job}",
        f"  believed, {found.basis} by {found.source}: {_listed(found.inputs)}",
        f"  other, {found.other_basis} by {found.other_source}: {_listed(found.other_inputs)}",
    ]


def _listed(inputs: Sequence[ColumnRef]) -> str:
    return ", ".join(map(str, inputs)) or "no input"


def _disagreement_json(found: Disagreement) -> dict[str, object]:
    from lineage_assets.model.document import column_json

    def side(source: str, basis: str, inputs: Sequence[ColumnRef]) -> dict[str, object]:
        return {"source": source, "basis": basis, "inputs": list(map(column_json, inputs))}

    return {
        "target": found.dataset and column_json(ColumnRef(found.dataset, found.column)),
        "job": found.job,
        "believed": side(found.source, found.basis, found.inputs),
        "other": side(found.other_source, found.other_basis, found.other_inputs),
    }
