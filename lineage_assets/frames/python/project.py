"""The source files that code may import or open."""

import posixpath
from collections.abc import Mapping
from typing import Protocol

from lineage_assets.model.errors import LineageError

MOUNT = "/repository"
"""Where code is told that its repository lies, so that nothing depends on where this copy does."""


class Project(Protocol):
    """A file is named by its path from the root of the repository."""

    def text(self, name: str) -> str:
        """Raises LineageError if it cannot be read."""

    def exists(self, name: str) -> bool: ...

    def holds_code(self, folder: str) -> bool: ...

    def names_in(self, folder: str) -> list[str]: ...

    def homes(self) -> list[str]:
        """The folders from which an absolute import starts."""

    def find(self, path: str) -> str | None:
        """The file or folder that the code means by this path."""

    def shown(self, name: str) -> str: ...


class MemoryProject:
    def __init__(self, texts: Mapping[str, str]) -> None:
        self._texts = texts

    def text(self, name: str) -> str:
        if name not in self._texts:
            raise LineageError(f"{name}: there is no such file")
        return self._texts[name]

    def exists(self, name: str) -> bool:
        return name in self._texts

    def holds_code(self, folder: str) -> bool:
        return bool(self.names_in(folder))

    def names_in(self, folder: str) -> list[str]:
        inside = [name[len(folder) + 1 :] for name in self._texts if name.startswith(f"{folder}/")]
        return sorted({name.partition("/")[0] for name in inside})

    def homes(self) -> list[str]:
        return ["."]

    def find(self, path: str) -> str | None:
        name = posixpath.normpath(path.removeprefix(f"{MOUNT}/"))
        return name if self.exists(name) or self.holds_code(name) else None

    def shown(self, name: str) -> str:
        return name
