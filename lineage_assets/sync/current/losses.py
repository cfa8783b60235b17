"""Finds the columns and datasets that have gone, by comparing each source with what it listed last time.

A source is compared only with itself. So a first scan, a failed scan, a source that was added, removed or
given other options, and two sources that disagree all lose nothing.
"""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import NamedTuple

from sqlalchemy import Connection

from lineage_assets.model.aliases import Role, last_part
from lineage_assets.model.definition import Definition, GapKind, Origin
from lineage_assets.model.graph import Graph
from lineage_assets.model.names import ColumnRef, DatasetRef
from lineage_assets.store import listings

_WAREHOUSE = "warehouse:"
# What these stop mentioning may only have aged out of a log, or stopped being an asset.
_FORGETFUL = ("query_log:", "openlineage:", "dagster")


class _Listed(NamedTuple):
    ref: DatasetRef
    names: tuple[DatasetRef, ...]
    """All that it went by. Once it is gone, its readers may be left with any of them."""
    columns: tuple[str, ...] | None


@dataclass(frozen=True, slots=True)
class _Listing:
    options: str
    datasets: tuple[_Listed, ...] = ()


@dataclass(frozen=True, slots=True)
class Baseline:
    sources: Mapping[str, _Listing] = field(default_factory=dict)
    told: tuple[ColumnRef, ...] = ()
    """Losses that another source has yet to show, as a warehouse does only after dbt's next run."""


class Loss(NamedTuple):
    subject: ColumnRef
    source: str


class Look:
    """One comparison. `scanned` holds the sources that were just read, each with a digest of its options."""

    def __init__(
        self, connection: Connection, graph: Graph, before: Baseline, scanned: Mapping[str, str]
    ) -> None:
        self._graph, self._before = graph, before
        self._roles = listings.roles(connection)
        columns = listings.listed_columns(connection, list(scanned))
        self._homes = {
            name: (dataset.ref, *dataset.aliases)
            for dataset in graph.summaries(list(graph.names())).values()
            for name in (dataset.ref, *dataset.aliases)
        }
        self._now = {name: _Listing(scanned[name], self._listed(name, columns[name])) for name in scanned}
        self._compared = [
            (name, old, self._with_hidden(name, old, new))
            for name, new in self._now.items()
            if (old := before.sources.get(name)) and old.options == new.options
        ]
        self._now |= {name: new for name, _, new in self._compared}

    def losses(self) -> list[Loss]:
        """Those of which nobody has been told."""
        told = self._still_told()
        found: dict[ColumnRef, Loss] = {}
        for source, old, new in self._compared:
            for subject in self._lost(source, old, new):
                if self._key(subject) not in told:
                    found.setdefault(self._key(subject), Loss(subject, source))
        return list(found.values())

    def baseline(self, told: list[ColumnRef], kept: set[str]) -> Baseline:
        """For the next look, with only the `kept` sources."""
        sources = {name: one for name, one in {**self._before.sources, **self._now}.items() if name in kept}
        marked = self._still_told() | set(map(self._key, told))
        lingering = {key for listing in sources.values() for key in self._keys(listing)} if marked else set()
        return Baseline(sources, tuple(sorted(marked & lingering, key=lambda key: key.sort_key)))

    def _listed(self, source: str, columns: Mapping[DatasetRef, list[str]]) -> tuple[_Listed, ...]:
        return tuple(
            _Listed(ref, self._homes.get(ref, (ref,)), tuple(columns[ref]) if ref in columns else None)
            for ref, roles in sorted(self._roles.get(source, {}).items(), key=lambda one: one[0].sort_key)
            if ref in columns or {Role.WRITES, Role.DESCRIBES} <= roles
        )

    def _with_hidden(self, source: str, old: _Listing, new: _Listing) -> _Listing:
        """A table is not gone merely because the file that may create it no longer parses."""
        present = {one.ref for one in new.datasets}
        hidden = (
            was
            for was in (() if source.startswith((_WAREHOUSE, *_FORGETFUL)) else old.datasets)
            if was.ref not in present
            and any(
                one.source == source and (not one.code or last_part(was.ref.name) in one.code.lower())
                for one in self._unread
            )
        )
        return replace(new, datasets=(*new.datasets, *hidden))

    @cached_property
    def _unread(self) -> list[Definition]:
        kinds = (GapKind.UNPARSED, GapKind.LIMIT)
        return [one for one in self._graph.definitions() if any(gap.kind in kinds for gap in one.gaps)]

    def _lost(self, source: str, old: _Listing, new: _Listing) -> Iterator[ColumnRef]:
        now = {name: one for one in new.datasets for name in one.names} | {
            one.ref: one for one in new.datasets
        }
        for was in old.datasets:
            homes = list(dict.fromkeys(self._homes[name][0] for name in was.names if name in self._homes))
            if (one := now.get(was.ref)) is None:
                yield from (ColumnRef(home) for home in homes if self._is_gone(source, home))
            elif was.columns and one.columns:
                left = {name.lower() for name in one.columns}
                yield from (
                    ColumnRef(self._home(one.ref), name) for name in was.columns if name.lower() not in left
                )

    def _is_gone(self, source: str, home: DatasetRef) -> bool:
        """A warehouse knows best what exists, but a table that some job creates will be back."""
        if source.startswith(_FORGETFUL):
            return False
        listers = [
            name
            for name, roles in self._roles.items()
            if any(Role.LISTS_COLUMNS in roles.get(alias, ()) for alias in self._homes[home])
            and (name.startswith(_WAREHOUSE) or not source.startswith(_WAREHOUSE))
            and not name.startswith(_FORGETFUL)
        ]
        return not listers and not any(
            writer.creates and writer.basis.origin is not Origin.OBSERVED
            for writer in self._graph.writers([home])
        )

    def _still_told(self) -> set[ColumnRef]:
        """What has come back can be lost, and told, again."""
        told = set(map(self._key, self._before.told))
        for _, old, new in self._compared if told else ():
            told -= set(self._keys(new)) - set(self._keys(old))
        return told

    def _keys(self, listing: _Listing) -> Iterator[ColumnRef]:
        for one in listing.datasets:
            yield from (self._key(ColumnRef(one.ref, name)) for name in (None, *(one.columns or ())))

    def _key(self, subject: ColumnRef) -> ColumnRef:
        return ColumnRef(self._home(subject.dataset), subject.column and subject.column.lower())

    def _home(self, ref: DatasetRef) -> DatasetRef:
        return self._homes.get(ref, (ref,))[0]
