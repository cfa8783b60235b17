"""Units whose `read` goes through the staged results."""

import zlib
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial

from lineage_assets.model.catalog import Catalog
from lineage_assets.model.codec import decode, encode
from lineage_assets.model.dataset import Dataset
from lineage_assets.model.lineage import Lineage
from lineage_assets.model.source import Plan, Source, Unit
from lineage_assets.store import staged
from lineage_assets.store.database import Store
from lineage_assets.store.keys import key_of
from lineage_assets.sync.config import Config
from lineage_assets.sync.current.refresh import Aftermath, refresh
from lineage_assets.sync.reading import own_digest
from lineage_assets.sync.scan import Scanned
from lineage_assets.sync.tasks import Outcome, Task, read_task, schema_digest

_Read = Callable[[Sequence[Dataset]], Lineage]


def read_and_stage(store: Store, source: str, tasks: Sequence[Task]) -> tuple[dict[str, Outcome], int]:
    """The units' datasets, and how many were parsed here. One that raises is left for the scan to report."""
    keys = {unit.key: _key(source, unit) for task in tasks for unit in task.units if unit.size}
    with store.read() as connection:
        ready = staged.staged_schemas(connection, keys.values())
    fresh: list[staged.Staged] = []

    def read(unit: Unit, upstream: Sequence[Dataset]) -> Lineage:
        key, inputs = keys[unit.key], schema_digest(upstream)
        if found := ready.get(key, {}).get(inputs):
            return _unpacked(found)
        lineage = unit.read(upstream)
        fresh.append(
            staged.Staged(key, inputs, _packed(Lineage(datasets=lineage.datasets)), _packed(lineage))
        )
        return lineage

    outcomes: dict[str, Outcome] = {}
    for task in tasks:
        units = [replace(unit, read=partial(read, unit)) if unit.size else unit for unit in task.units]
        outcomes |= read_task(replace(task, units=units))
    if fresh:
        with store.write() as connection:
            staged.stage(connection, source, fresh)
    return outcomes, len(fresh)


def refresh_from_staged(
    store: Store, config: Config, names: Sequence[str]
) -> tuple[list[Scanned], Aftermath]:
    done = refresh(store, config, names, partial(_Prepared, store))
    with store.write() as connection:
        staged.discard(connection, [config.source(name).id for name in names])
    return done


@dataclass(frozen=True, slots=True)
class _Prepared:
    """A source that is not parsed again where a worker has done it."""

    store: Store
    inner: Source

    @property
    def name(self) -> str:
        return self.inner.name

    def plan(self, known: Catalog) -> Plan:
        plan = self.inner.plan(known)
        keys = [_key(self.name, unit) for unit in plan.units]
        with self.store.read() as connection:
            ready = staged.staged_lineage(connection, keys)
        units = [
            replace(unit, read=partial(_taken, ready[key], unit.read), size=0) if key in ready else unit
            for key, unit in zip(keys, plan.units, strict=True)
        ]
        return replace(plan, units=units)


def _taken(ready: Mapping[str, bytes], read: _Read, upstream: Sequence[Dataset]) -> Lineage:
    found = ready.get(schema_digest(upstream))
    return _unpacked(found) if found else read(upstream)


def _key(source: str, unit: Unit) -> int:
    return key_of(source, unit.key, own_digest(unit), *unit.after)


def _packed(lineage: Lineage) -> bytes:
    return zlib.compress(encode(lineage).encode(), 1)


def _unpacked(data: bytes) -> Lineage:
    return decode(Lineage, zlib.decompress(data))
