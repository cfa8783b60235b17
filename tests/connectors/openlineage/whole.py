"""The lineage of a list of events, with no scan around it."""

from collections.abc import Iterable
from dataclasses import replace

from lineage_assets.connectors.openlineage.events import parse_event
from lineage_assets.connectors.openlineage.history import history_of
from lineage_assets.connectors.openlineage.tracing import Defaults, schemas_for, trace
from lineage_assets.model.catalog import Catalog, MemoryCatalog
from lineage_assets.model.errors import LineageError
from lineage_assets.model.lineage import Lineage, combine


def lineage_of_events(events: Iterable[object], known: Catalog | None = None) -> Lineage:
    """Takes parsed JSON, in any order. Raises LineageError for the first that is not an event."""
    parsed = []
    for number, raw in enumerate(events, 1):
        try:
            parsed.append(parse_event(raw))
        except ValueError as error:
            raise LineageError(f"event {number}: {error}") from None
    history, catalog = history_of(parsed), known or MemoryCatalog()
    found = combine(trace(each, schemas_for(each, catalog), Defaults()) for each in history.accounts.values())
    return replace(found, runs=tuple(history.runs), checks=tuple(history.checks))
