"""The lineage dashboard's objects have fixed UUIDs, so they are found whatever people rename them to."""

import uuid

TABLES = ("lineage_subjects", "lineage_flow", "lineage_logic", "lineage_stale", "lineage_dashboards")
CHARTS = ("about", "flow", "stale", "dashboards", "logic", "all_stale")
DASHBOARD = "dashboard"

_ROOT = uuid.UUID("7b1d0c52-3a64-4f0e-9c58-6e2f41a7d9b3")


def uuid_of(name: str) -> str:
    return str(uuid.uuid5(_ROOT, name))


OURS = frozenset(map(uuid_of, (*TABLES, *CHARTS, DASHBOARD)))
