"""Takes deleted assets out of the stored graph."""

import json
from collections.abc import Collection
from datetime import UTC, datetime

from dagster import AssetKey

from lineage_assets.model.names import ASSET_SOURCE
from lineage_assets.orchestration.sensor.output import units_of
from lineage_assets.orchestration.sensor.roster import Roster
from lineage_assets.store.database import Store
from lineage_assets.store.positions import load_position, save_position
from lineage_assets.store.record import retire

# An asset may be on its way to another location, or back after a bad deployment.
_GRACE_SECONDS = 3600.0


def retire_deleted(
    store: Store, reader: str, known: Collection[AssetKey], roster: Roster, now: float
) -> None:
    """Remembers each asset that the location has had, with the time at which it went missing."""
    name = f"assets:{reader}"
    with store.read() as connection:
        before: dict[str, float | None] = json.loads(load_position(connection, name) or "{}")
    after: dict[str, float | None] = dict.fromkeys(key.to_string() for key in known)
    gone: list[str] = []
    for text in before.keys() - after.keys():
        key, since = AssetKey(json.loads(text)), before[text] or now
        if now - since < _GRACE_SECONDS or roster.known_elsewhere(key):
            after[text] = since
        else:
            gone += units_of(key)
    if after != before:
        with store.write() as connection:
            if gone:
                retire(connection, ASSET_SOURCE, gone, datetime.fromtimestamp(now, UTC))
            save_position(connection, name, json.dumps(after))
