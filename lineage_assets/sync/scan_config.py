"""A scan of the sources that lineage.yaml lists."""

from collections.abc import Callable, Sequence
from contextlib import ExitStack

from lineage_assets.model.errors import LineageError
from lineage_assets.model.source import Source
from lineage_assets.store.database import Store, StoreError
from lineage_assets.store.health import save_scans
from lineage_assets.sync.config import Config
from lineage_assets.sync.extraction.recheck import recheck
from lineage_assets.sync.project import Project
from lineage_assets.sync.roster import update_roster
from lineage_assets.sync.scan import Scanned, ScanProgress, scan_all
from lineage_assets.sync.settling import Settled, settle
from lineage_assets.sync.sources import open_source


def scan_configured(
    store: Store,
    config: Config,
    names: Sequence[str] | None = None,
    progress: ScanProgress | None = None,
    through: Callable[[Source], Source] = lambda source: source,
) -> list[Scanned]:
    """Scans the named sources, or all. One that fails has an `error`, and keeps its last good lineage.

    Results follow for the sources that were retired, and for the aliases and decisions if they have faults.
    """
    entries = config.sources if names is None else [config.source(name) for name in dict.fromkeys(names)]
    project = Project(config.folder, config)
    results: dict[str, Scanned] = {}
    with ExitStack() as stack:
        opened = {}
        # In one order for all, so that two scans never wait for each other's checkouts.
        for entry in sorted(entries, key=lambda entry: entry.id):
            try:
                opened[entry.id] = stack.enter_context(open_source(config, entry))
            except LineageError as error:
                results[entry.id] = Scanned(entry.id, error=str(error))
        found = [(through(one), one.commit) for entry in entries if (one := opened.get(entry.id))]
        scanned, faults = scan_and_settle(store, project, found, progress)
    results |= {one.source: one for one in scanned}
    paths = {name: source.local_path for name, source in opened.items() if not results[name].error}
    with store.write() as connection:
        save_scans(connection, {entry.id: results[entry.id].error for entry in entries})
        retired = update_roster(connection, config, paths)
    if any(one.retired for one in retired):
        scanned, faults = scan_and_settle(store, project, (), progress)
    faults += recheck(store, project, results.values())
    return [*(results[entry.id] for entry in entries), *retired, *faults]


def scan_and_settle(
    store: Store, project: Project, found: Sequence[tuple[Source, str | None]], progress: ScanProgress | None
) -> tuple[list[Scanned], list[Scanned]]:
    """The sources' results, and one for the project's aliases and decisions if they have faults."""
    faults: list[Scanned] = []

    def join_names() -> bool:
        try:
            settled = settle(store, project)
            faults[:] = (
                [Scanned(project.source, warnings=tuple(settled.warnings))] if settled.warnings else []
            )
        except StoreError:
            raise
        except LineageError as error:
            settled, faults[:] = Settled(), [Scanned(project.source, error=str(error))]
        return bool(settled.aliases)

    return scan_all(store, found, progress, join_names), faults
