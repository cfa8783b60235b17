"""Files and a topic of events as the units of a scan: one for each job, and for each dataset seen alone."""

from collections.abc import Iterator
from functools import partial

from lineage_assets.connectors.openlineage.events import Event, parse_event
from lineage_assets.connectors.openlineage.files import read_file
from lineage_assets.connectors.openlineage.history import History, history_of
from lineage_assets.connectors.openlineage.topic import Topic
from lineage_assets.connectors.openlineage.tracing import Defaults, schemas_for, trace
from lineage_assets.model.catalog import Catalog
from lineage_assets.model.errors import LineageError
from lineage_assets.model.options import Setting
from lineage_assets.model.source import Plan, Unit, digest_of

_MOST_SHOWN = 20


class EventSource:
    def __init__(self, setting: Setting, topic: Topic | None, defaults: Defaults) -> None:
        self._setting, self._topic, self._defaults = setting, topic, defaults

    @property
    def name(self) -> str:
        return self._setting.name

    def plan(self, known: Catalog) -> Plan:
        """Always partial: logs are rotated and topics expire, and a job outlives its events."""
        skipped = _Skipped()
        history = history_of(self._events(skipped))
        if skipped.shown and not (history.accounts or history.runs):
            raise LineageError(f"no event could be read; {skipped.shown[0]}")
        more = [f"{skipped.more} more events were skipped"] if skipped.more else []
        return Plan(
            units_of(history, known, self._defaults),
            history.runs,
            history.checks,
            [*self._setting.unlisted, *skipped.shown, *more],
            partial=True,
        )

    def _events(self, skipped: "_Skipped") -> Iterator[Event]:
        setting = self._setting
        streams = [read_file(file, setting.place_of(file), skipped.add) for file in setting.files]
        for stream in (*streams, *([self._topic.read(skipped.add)] if self._topic else ())):
            for place, raw in stream:
                try:
                    yield parse_event(raw)
                except (ValueError, RecursionError) as error:
                    skipped.add(place, str(error))


def units_of(history: History, known: Catalog, defaults: Defaults) -> list[Unit]:
    units = []
    for key, accounts in history.accounts.items():
        schemas, size = schemas_for(accounts, known), sum(len(each.sql or "") for each in accounts)
        read = partial(trace, accounts, schemas, defaults)
        units.append(Unit(key, digest_of(accounts, schemas, defaults), read, size=size))
    return units


class _Skipped:
    def __init__(self) -> None:
        self.shown: list[str] = []
        self.more = 0

    def add(self, place: str, why: str) -> None:
        if len(self.shown) < _MOST_SHOWN:
            self.shown.append(f"{place} was skipped: {why}")
        else:
            self.more += 1
