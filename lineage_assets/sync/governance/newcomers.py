"""Tells the owner of a new pipeline that it has no column lineage: once."""

import json
import uuid
from collections import defaultdict
from datetime import UTC, datetime

from sqlalchemy import Connection

from lineage_assets.analysis.governance.pipelines import pipelines
from lineage_assets.model.notice import Casualty, Notice
from lineage_assets.model.source import digest_of
from lineage_assets.store.database import Store
from lineage_assets.store.graph import graph_of
from lineage_assets.store.index import revision
from lineage_assets.store.outbox import Queue
from lineage_assets.store.positions import load_position, save_position
from lineage_assets.store.scans import remembered, standing_lineage
from lineage_assets.sync.config import Config
from lineage_assets.sync.current.notices import queue_notice
from lineage_assets.sync.current.routes import Routes


def tell_of_newcomers(store: Store, config: Config) -> list[Casualty]:
    """Gives those that are news. The first look only learns what there is: `lineage gaps` lists that.

    Names are kept for good, so a pipeline that leaves and comes back is not new.
    """
    routes, position = Routes(config), f"pipelines:{config.project}"
    if not routes:
        return []
    with store.read() as connection:
        before, now = load_position(connection, position), revision(connection)
        looked, known = json.loads(before) if before else (None, [])
        if looked == now:
            return []
        found = {_key(name): fault for name, fault in pipelines(graph_of(connection)).items()}
        found |= _scanned_files(connection, config, set(known))
    new = found.keys() - set(known) if known else set()
    news = [fault for key, fault in found.items() if fault and key in new]
    shares: defaultdict[Queue, list[Casualty]] = defaultdict(list)
    for one in news:
        for queue in routes.queues_for(one.owners):
            shares[queue].append(one)
    with store.write() as connection:
        if load_position(connection, position) != before:  # Another process has just done this.
            return []
        for queue, share in shares.items():
            queue_notice(
                connection, queue, Notice(uuid.uuid4().hex, datetime.now(UTC), untraced=tuple(share))
            )
        save_position(connection, position, json.dumps([now, sorted({*known, *found})]))
    return news


def _scanned_files(connection: Connection, config: Config, known: set[str]) -> dict[str, None]:
    """The scanned files, to be remembered; and the jobs of those that were known, and now cannot be read.

    A file of table definitions has no job until it is damaged, and that does not make it new.
    """
    keys = []
    for entry in config.sources:
        units = remembered(connection, entry.id)
        keys += [_key(entry.id, unit) for unit in units]
        damaged = [unit for unit, last in units.items() if last.problem and _key(entry.id, unit) in known]
        for lineage in standing_lineage(connection, entry.id, damaged).values():
            keys += [_key(one.job or one.file) for one in lineage.definitions]
    return dict.fromkeys(keys)


def _key(*names: str | None) -> str:
    return digest_of(*names)[:12]
