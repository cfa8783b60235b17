"""Tells a dashboard's owners when it comes to rely on stale or broken data: once, until that recovers."""

import json
import uuid
from collections import defaultdict
from collections.abc import Mapping, Sequence
from datetime import UTC, datetime

from lineage_assets.analysis.reliance import Cause
from lineage_assets.model.dataset import Dataset
from lineage_assets.model.notice import Notice, StaleDashboard
from lineage_assets.model.source import digest_of
from lineage_assets.store.database import Store
from lineage_assets.store.outbox import Queue
from lineage_assets.store.positions import load_position, save_position
from lineage_assets.sync.config import Config, Entry
from lineage_assets.sync.current.notices import queue_notice
from lineage_assets.sync.current.routes import Routes


def tell_owners(
    store: Store, config: Config, entry: Entry, stale: Mapping[Dataset, Sequence[Cause]], dry_run: bool
) -> list[str]:
    """Gives a line for each dashboard that is news. Its notice and the mark of that are saved together."""
    routes, position = Routes(config), f"stale:{entry.id}"
    with store.read() if dry_run else store.write() as connection:
        before = set(json.loads(load_position(connection, position) or "[]"))
        told: set[str] = set()
        shares: defaultdict[Queue, list[StaleDashboard]] = defaultdict(list)
        lines = []
        for dashboard, causes in stale.items():
            properties = dict(dashboard.properties)
            title = properties.get("superset_title", dashboard.ref.name)
            marks = {digest_of(properties["superset_uuid"], c.dataset, c.state.value) for c in causes}
            told |= marks & before
            if marks <= before:
                continue
            queues = routes.queues_for(dashboard.owners)
            if not queues:
                lines.append(f"{title} relies on stale data, and `notify` has no route for its owners.")
                continue
            told |= marks
            lines.append(f"{title} relies on stale data: its owners {'would be' if dry_run else 'are'} told.")
            problems = tuple((cause.dataset.name, cause.problem) for cause in causes)
            for queue in queues:
                shares[queue].append(StaleDashboard(title, problems, dashboard.owners, dashboard.url))
        if not dry_run and told != before:
            for queue, share in shares.items():
                notice = Notice(uuid.uuid4().hex, datetime.now(UTC), dashboards=tuple(share))
                queue_notice(connection, queue, notice)
            save_position(connection, position, json.dumps(sorted(told)) if told else None)
    return lines
