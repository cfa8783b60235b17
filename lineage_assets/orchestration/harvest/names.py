"""What the harvest's definitions are called."""

import re

from dagster import AssetKey

HARVEST = "lineage_harvest"
"""The first part of each harvest asset's key, their group, and their op."""
JOB = "lineage_harvest_job"
SCHEDULE = "lineage_full_scan"
SENSOR = "lineage_change_sensor"
SOURCES_TAG = "lineage_assets/sources"
NAME, NAMESPACE = "lineage_assets/name", "lineage_assets/namespace"
"""The metadata by which an external asset says which dataset it is."""


def is_harvest(key: AssetKey) -> bool:
    return key.path[0] == HARVEST


def word(text: str) -> str:
    """As Dagster allows in the name of a group or an output."""
    return re.sub(r"[^A-Za-z0-9_]", "_", text) or "_"
