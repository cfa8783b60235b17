"""Every scan withdraws what Claude said of files that have changed since. Nothing is sent."""

from collections.abc import Collection

from lineage_assets.model.findings import SOURCE_PREFIX
from lineage_assets.store import upkeep
from lineage_assets.store.database import Store
from lineage_assets.sync.project import Project
from lineage_assets.sync.scan import Scanned


def recheck(store: Store, project: Project, scanned: Collection[Scanned]) -> list[Scanned]:
    """Gives a result only if there are warnings. Where Claude was never used, nothing more is loaded."""
    with store.read() as connection:
        read = [one.name for one in upkeep.sources(connection) if one.name.startswith(SOURCE_PREFIX)]
    if not read:
        return []
    from lineage_assets.sync.extraction.run import replay

    areas = [name.removeprefix(SOURCE_PREFIX) for name in read]
    warnings = replay(store, project, areas, {one.source for one in scanned if not one.error})
    return [Scanned(project.source, warnings=tuple(warnings))] if warnings else []
