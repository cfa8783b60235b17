"""The sources that a chat may scan: those of lineage.yaml, and no others."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from lineage_assets.model.errors import LineageError
from lineage_assets.store.database import Store
from lineage_assets.sync.config import Config, Entry
from lineage_assets.sync.current.refresh import refresh
from lineage_assets.sync.project import Project
from lineage_assets.sync.scan import Scanned


class RefusedError(LineageError):
    """The request needs rights, or a setting, that the caller does not have."""


@dataclass(frozen=True, slots=True)
class Sources:
    store: Store
    project: Callable[[], Project]
    may_write: bool

    def listed(self) -> Sequence[Entry]:
        return self._config().sources

    def check_rights(self) -> None:
        if not self.may_write:
            raise RefusedError("A scan changes the shared graph, and this token is read-only.")

    def scan(self, names: Sequence[str]) -> tuple[list[Scanned], list[str]]:
        """Each source's result, and the warnings about what followed."""
        self.check_rights()
        results, aftermath = refresh(self.store, self._config(), names)
        return results, aftermath.warnings

    def _config(self) -> Config:
        if (config := self.project().config) is None:
            raise RefusedError(
                "Only the sources in lineage.yaml can be scanned from here, and there is no such file. "
                "`lineage init` writes one. You can also upload the files."
            )
        return config
