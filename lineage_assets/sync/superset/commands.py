"""Enriching, the lineage dashboard and undoing both, for the command and for the Dagster asset."""

from datetime import UTC, datetime

from lineage_assets.analysis.reliance import Cause, causes_of
from lineage_assets.analysis.status import State, Status, status
from lineage_assets.analysis.validation import Fault, validate
from lineage_assets.connectors.superset.dashboard.objects import (
    create_dashboard,
    database_id,
    delete_dashboard,
)
from lineage_assets.connectors.superset.dashboard.rows import table_rows
from lineage_assets.connectors.superset.dashboard.tables import drop_tables, publish_tables
from lineage_assets.connectors.superset.enrich.texts import Texts
from lineage_assets.connectors.superset.enrich.writing import Enrichment, remove_context, write_context
from lineage_assets.connectors.superset.names import SYSTEM, namespace_of
from lineage_assets.connectors.superset.options import SupersetOptions
from lineage_assets.connectors.superset.writes import Writes
from lineage_assets.model.errors import LineageError
from lineage_assets.model.graph import Graph
from lineage_assets.model.links import explorer_url
from lineage_assets.model.names import DatasetRef
from lineage_assets.store.database import Store
from lineage_assets.store.graph import graph_of
from lineage_assets.sync.config import Config, Entry
from lineage_assets.sync.current.notices import send_notices
from lineage_assets.sync.current.refresh import undelivered
from lineage_assets.sync.superset.notices import tell_owners
from lineage_assets.sync.superset.target import writing_to

_SEND_SECONDS = 60.0


def enrich(store: Store, config: Config, entry: Entry, dry_run: bool = False) -> Writes:
    """The owners are told first, so that they hear of it even while Superset is down."""
    writes = Writes(dry_run)
    with writing_to(entry, writes) as (options, client):
        with store.read() as connection:
            graph = graph_of(connection)
            found = status(graph, datetime.now(UTC))
            datasets, charts, dashboards = (
                _scanned(found, options, kind) for kind in ("dataset", "chart", "dashboard")
            )
            if not datasets:
                raise LineageError(f"the store has no dataset of `{entry.name}`; run `lineage scan` first")
            causes = _causes(graph, found)
            texts = Texts(graph, found, causes, explorer_url())
            contexts = texts.contexts(list(datasets.values()))
        stale = {found.datasets[ref]: causes[ref] for ref in dashboards.values() if ref in causes}
        writes.notes += tell_owners(store, config, entry, stale, dry_run)
        if not dry_run:
            writes.notes += undelivered(send_notices(store, config, _SEND_SECONDS))
        enrichment = Enrichment(
            {uuid: contexts[ref] for uuid, ref in datasets.items()},
            {uuid: texts.warning(ref) for uuid, ref in charts.items()},
        )
        write_context(client, enrichment, options.enrich is None or options.enrich.owners, writes)
    return writes


def publish_dashboard(store: Store, entry: Entry, dry_run: bool = False) -> Writes:
    writes = Writes(dry_run)
    with writing_to(entry, writes) as (options, client):
        if options.dashboard is None:
            advice = "add `dashboard`, with the `url` of a database and its name in Superset as `database`"
            raise LineageError(f"{entry.place}: nothing says where the dashboard's tables go; {advice}")
        database = database_id(client, options.dashboard)
        with store.read() as connection:
            graph = graph_of(connection)
            found = status(graph, datetime.now(UTC))
            if not found.datasets:
                raise LineageError("the store is empty; run `lineage scan` first")
            rows = table_rows(graph, found, _causes(graph, found), explorer_url())
        publish_tables(options.dashboard, rows, writes)
        create_dashboard(client, options.dashboard, database, writes)
    return writes


def undo(entry: Entry, dry_run: bool = False) -> Writes:
    """It needs no store: all that we wrote is marked where it lies."""
    writes = Writes(dry_run)
    with writing_to(entry, writes) as (options, client):
        remove_context(client, writes)
        kept = delete_dashboard(client, writes)
        if options.dashboard:
            drop_tables(options.dashboard, kept, writes)
        elif any(one.kind == "dataset" and one.action == "delete" for one in writes.written):
            writes.problems.append("the dashboard's tables stay, since no `dashboard` says where they are")
        if options.enrich or options.dashboard:
            writes.notes.append("Dagster writes it all again while the source has `enrich` or `dashboard`.")
    return writes


def _causes(graph: Graph, found: Status) -> dict[DatasetRef, list[Cause]]:
    """A table that seems to be missing is left out: it may only be one that no source was asked to list."""
    causes = causes_of(found)
    is_scanned = any(dataset.system == SYSTEM for dataset in found.datasets.values())
    for finding in validate(graph).findings if is_scanned else ():
        if finding.fault is Fault.COLUMN_GONE and (gone := finding.missing):
            cause = Cause(gone.dataset, State.BROKEN, f"its column {gone.column} is gone")
            for hit in (finding.subject, *finding.dashboards):
                if cause not in causes.setdefault(hit.ref, []):
                    causes[hit.ref].append(cause)
    return causes


def _scanned(found: Status, options: SupersetOptions, kind: str) -> dict[str, DatasetRef]:
    """By UUID. Two Supersets may share those, so the namespace counts too."""
    return {
        properties["superset_uuid"]: ref
        for ref, dataset in found.datasets.items()
        if ref.namespace == namespace_of(options.instance)
        and (properties := dict(dataset.properties)).get("superset_type") == kind
    }
