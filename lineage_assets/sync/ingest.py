"""Takes in OpenLineage events as they are posted.

A run's events come one by one, in any order, and each may hold only part of what it did. So they are kept,
and the lineage of a job is worked out from all of them, exactly as a scan of a file of events would.
"""

import json
import threading
from collections.abc import Collection, Sequence
from dataclasses import replace

from lineage_assets.connectors.openlineage.events import Event, Named, parse_event
from lineage_assets.connectors.openlineage.history import family_of, history_of, still_needed
from lineage_assets.connectors.openlineage.source import units_of
from lineage_assets.connectors.openlineage.tracing import Defaults
from lineage_assets.model.catalog import Catalog
from lineage_assets.model.codec import encode
from lineage_assets.model.secrets import redact, redact_code
from lineage_assets.model.source import Plan
from lineage_assets.store import received
from lineage_assets.store.contents import decoded
from lineage_assets.store.database import Store, StoreError
from lineage_assets.store.scans import OtherSchemas
from lineage_assets.sync.scan import scan

SOURCE = "openlineage:api"

_TURN = threading.Lock()


def ingest(store: Store, documents: Sequence[object]) -> dict[int, str]:
    """Gives the reason for each that is not an event, by its index. The rest are stored when it returns."""
    refused, events = {}, []
    for index, document in enumerate(documents):
        try:
            event = _without_secrets(parse_event(document))
            events.append((family_of(event), encode(event)))
        except ValueError as error:
            refused[index] = str(error)
        except RecursionError:
            refused[index] = "it is nested too deeply"
    if events:
        with _TURN:
            _record(store, events)
    return refused


def _record(store: Store, events: Sequence[tuple[str, str]]) -> None:
    with store.write() as connection:
        received.keep(connection, events)
    source = _Received(store, {family for family, _ in events})
    if error := scan(store, source).error:
        raise StoreError(f"the events were kept, but their lineage was not recorded: {error}")
    if source.spent:
        with store.write() as connection:
            received.drop(connection, source.spent)


class _Received:
    name = SOURCE

    def __init__(self, store: Store, families: Collection[str]) -> None:
        self._store, self._families = store, families
        self.spent: list[str] = []

    def plan(self, known: Catalog) -> Plan:
        with self._store.read() as connection:
            events = {body: decoded(Event, body) for body in received.kept(connection, self._families)}
        history, needed = history_of(events.values()), still_needed(events.values())
        self.spent = [body for body, event in events.items() if event not in needed]
        named = {ref for event in events.values() for ref, _ in (*event.inputs, *event.outputs)}
        schemas = OtherSchemas(self._store, SOURCE, only=named)
        return Plan(units_of(history, schemas, Defaults()), history.runs, history.checks, partial=True)


def _without_secrets(event: Event) -> Event:
    def packed(facets: str) -> str:
        return json.dumps(_masked(json.loads(facets), ""), separators=(",", ":"))

    def side(datasets: Sequence[Named]) -> tuple[Named, ...]:
        return tuple(Named(ref, packed(facets)) for ref, facets in datasets)

    return replace(event, facets=packed(event.facets), inputs=side(event.inputs), outputs=side(event.outputs))


def _masked(value: object, key: str) -> object:
    if isinstance(value, dict):
        return {name: _masked(inner, name) for name, inner in value.items()}
    if isinstance(value, list):
        return [_masked(inner, key) for inner in value]
    if isinstance(value, str):
        return redact_code(value) if key == "query" else redact(value)
    return value
