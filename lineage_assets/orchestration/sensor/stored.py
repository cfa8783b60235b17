"""One row of Dagster's event log. Its text is costly to read, and its columns are often enough."""

import json
from typing import Any, NamedTuple

from dagster import AssetKey, AssetMaterialization, EventLogEntry, deserialize_value

from lineage_assets.orchestration.payload import PAYLOAD_KEY

UNREADABLE_KEY = "lineage_assets/unreadable"
ROWS_KEY, PARTITION_ROWS_KEY, BYTES_KEY = "dagster/row_count", "dagster/partition_row_count", "size_bytes"

_BESIDE_PAYLOAD = (PAYLOAD_KEY, ROWS_KEY, PARTITION_ROWS_KEY, BYTES_KEY, "dagster/table_name")


class Header(NamedTuple):
    id: int
    run_id: str
    """Empty for a runless event."""
    type: str | None
    at: float


class Stored(NamedTuple):
    header: Header
    step: str
    asset: str | None
    partition: str | None
    text: str

    @property
    def asset_key(self) -> AssetKey:
        return AssetKey.from_db_string(self.asset) or self.details().asset_key

    def event(self) -> Any:
        """The DagsterEvent. Dagster raises many kinds of error for one that it cannot read."""
        return deserialize_value(self.text, EventLogEntry).dagster_event

    def details(self) -> Any:
        return self.event().event_specific_data

    def materialization(self) -> AssetMaterialization:
        """If it is unreadable, what the columns tell of it."""
        try:
            made = json.loads(self.text)["dagster_event"]["event_specific_data"]["materialization"]
            entries = made.get("metadata_entries", ())
            if any(entry["label"] == PAYLOAD_KEY for entry in entries):
                # The rest repeats the payload, as thousands of objects.
                made["metadata_entries"] = [entry for entry in entries if entry["label"] in _BESIDE_PAYLOAD]
            return deserialize_value(json.dumps(made), AssetMaterialization)
        except Exception:
            return AssetMaterialization(
                self.asset_key, partition=self.partition, metadata={UNREADABLE_KEY: True}
            )
