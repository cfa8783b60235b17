"""A build of a fifth of the models, for the sensor: `python -m benchmarks.scale.backlog fill|drain STORE`.

Every model is an asset. The run is real, but its step writes its events straight into the run's log, since
yielding them would take minutes; so Dagster knows no earlier materialization of any. Each carries its model's
lineage from the scan. The OpenLineage events are sent to a file.
"""

import json
import os
import sqlite3
import sys
import time
from collections.abc import Iterator
from contextlib import closing
from dataclasses import replace
from datetime import UTC, datetime
from pathlib import Path

import dagster as dg

from lineage_assets import with_lineage
from lineage_assets.model.dataset import Dataset
from lineage_assets.model.definition import Basis
from lineage_assets.model.lineage import Lineage
from lineage_assets.model.names import DatasetRef, asset_ref
from lineage_assets.orchestration.payload import PAYLOAD_KEY, write_payload
from lineage_assets.orchestration.sensor import drain
from lineage_assets.store import scans
from lineage_assets.store.database import open_store

_SHARE = 5
_SOURCE = "dbt:estate/analytics"
_INSERT = """INSERT INTO event_logs (run_id, event, dagster_event_type, timestamp, step_key, asset_key)
VALUES (?, ?, 'ASSET_MATERIALIZATION', ?, 'build', ?)"""
_PARENTS, _EVENTS = Path("parents.json"), Path("events.jsonl")


def fill(location: str) -> None:
    with open_store(location) as store, store.read() as connection:
        keys = [key for key in scans.remembered(connection, _SOURCE) if key.startswith("model.")]
        scanned = scans.standing_lineage(connection, _SOURCE, keys)
    built = [_as_built(scanned[key]) for key in sorted(keys, key=lambda key: int(key.rpartition("_")[2]))]
    _PARENTS.write_text(json.dumps([[_key(dataset.ref) for dataset in one.datasets] for one in built]))

    @dg.op
    def build(context: dg.OpExecutionContext) -> None:
        file = context.instance.event_log_storage.path_for_shard(context.run.run_id)
        with closing(sqlite3.connect(file)) as log, log:
            log.executemany(_INSERT, _rows(built[: len(built) // _SHARE], context.run.run_id))

    with dg.DagsterInstance.get() as instance:
        dg.GraphDefinition("nightly", node_defs=[build]).to_job().execute_in_process(instance=instance)


def _key(ref: DatasetRef) -> list[str]:
    return ref.name.split(".")[1:]


def _as_built(scanned: Lineage) -> Lineage:
    (definition,), (own,) = scanned.definitions, scanned.datasets
    datasets = [own, *map(Dataset, definition.inputs)]
    return replace(
        scanned,
        definitions=(replace(definition, basis=Basis.RUNTIME),),
        datasets=tuple(replace(one, aliases=(*one.aliases, asset_ref(_key(one.ref)))) for one in datasets),
    )


def _rows(built: list[Lineage], run_id: str) -> Iterator[tuple[str, ...]]:
    for lineage in built:
        key, now = dg.AssetKey(_key(lineage.datasets[0].ref)), datetime.now(UTC)
        made = dg.AssetMaterialization(key, metadata={PAYLOAD_KEY: write_payload(lineage)})
        data = {"materialization": json.loads(dg.serialize_value(made))}
        event = json.dumps({"dagster_event": {"event_specific_data": data}})
        yield run_id, event, f"{now:%Y-%m-%d %H:%M:%S.%f}", key.to_string()


def drain_all(location: str) -> None:
    """Prints the seconds by the clock and of CPU. Loading the definitions is not counted."""
    specs = [dg.AssetSpec(key, deps=parents) for key, *parents in json.loads(_PARENTS.read_text())]
    models = dg.multi_asset(name="models", specs=specs)(lambda: None)
    definitions = with_lineage(dg.Definitions(assets=[models]), store=location)
    definitions.get_repository_def()
    transport = {"type": "file", "log_file_path": str(_EVENTS), "append": True}
    os.environ["OPENLINEAGE__TRANSPORT"] = json.dumps(transport)
    began, cpu = time.perf_counter(), time.process_time()
    with dg.DagsterInstance.get() as instance:
        report = drain(definitions, instance)
    print(time.perf_counter() - began, time.process_time() - cpu, report.recorded)
    with _EVENTS.open() as events:
        traced = sum('"columnLineage"' in event for event in events)
    _EVENTS.unlink()
    assert report.recorded == traced == len(specs) // _SHARE and not report.problems, (report, traced)


if __name__ == "__main__":
    {"fill": fill, "drain": drain_all}[sys.argv[1]](sys.argv[2])
