"""What the routes work on."""

from collections.abc import Callable

from lineage_assets.analysis.questions import Graphs
from lineage_assets.server.chat.workspace import Workspaces
from lineage_assets.server.graphs import HeldGraphs
from lineage_assets.server.rescans import Rescans
from lineage_assets.store.database import Store
from lineage_assets.sync.config import load_config
from lineage_assets.sync.project import Project


class Service:
    def __init__(self, store: Store, project: Project) -> None:
        self.store = store
        self.graphs: Graphs = HeldGraphs(store)
        self.rescans = Rescans(store, project.config.file if project.config else None)
        self.workspaces: Callable[[str], Graphs] = Workspaces(store, self.graphs)
        """Gives a conversation's graph by its id."""
        self._project = project

    @property
    def project(self) -> Project:
        """As its file is now. An old copy would undo the aliases that were stated since."""
        config = self._project.config
        return Project(self._project.folder, load_config(config.file)) if config else self._project
