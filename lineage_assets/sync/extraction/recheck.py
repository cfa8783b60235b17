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
        if not any(one.name.startswith(SOURCE_PREFIX) for one in upkeep.sources(connection)):
            return []
    from lineage_assets.sync.extraction.run import replay

    warnings = replay(store, project, {one.source for one in scanned if not one.error})
    return [Scanned(project.source, warnings=tuple(warnings))] if warnings else []
