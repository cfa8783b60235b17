"""The files that Python code imports or names. None outside the repository is ever opened."""

import posixpath
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path, PurePosixPath
from typing import Any

from lineage_assets.frames.ends.names import Home
from lineage_assets.frames.python.project import MOUNT
from lineage_assets.model.catalog import Table
from lineage_assets.model.errors import LineageError
from lineage_assets.model.options import Setting
from lineage_assets.model.text import decode_text
from lineage_assets.model.wording import encodable

MAX_BYTES = 5 * 2**20


class Files:
    """A file is named by its path from the root of the repository."""

    def __init__(self, setting: Setting) -> None:
        assert setting.path
        parts = PurePosixPath(setting.shown_as).parts
        inside = bool(parts) and setting.path.parts[-len(parts) :] == parts and ".." not in parts
        folder = setting.path if setting.path.is_dir() else setting.path.parent
        self.root = (setting.path.parents[len(parts) - 1] if inside else folder).resolve()
        self.folder = self.name_of(folder.resolve())
        self._shown = "" if inside else setting.shown_as if folder == setting.path else ""
        base = setting.base.resolve()
        self.home = Home(
            self.name_of(base) if base.is_relative_to(self.root) else ".",
            None if setting.for_check else base.as_posix(),
        )

    def name_of(self, path: Path) -> str:
        return path.relative_to(self.root).as_posix()

    def shown(self, name: str) -> str:
        return encodable(PurePosixPath(self._shown, name).as_posix())

    def exists(self, name: str) -> bool:
        try:
            path = (self.root / name).resolve()
            return path.is_relative_to(self.root) and path.exists()
        except (OSError, ValueError, RuntimeError):
            return False

    def is_folder(self, name: str) -> bool:
        return self.exists(name) and (self.root / name).is_dir()

    def holds_code(self, folder: str) -> bool:
        return self.is_folder(folder) and any((self.root / folder).glob("**/*.py"))

    def find(self, path: str, near: str | None = None) -> str | None:
        """A path on Airflow's own machine, such as /opt/airflow/include/a.sql, is matched by its end."""
        return next((name for name in self._candidates(path, near) if self.exists(name)), None)

    def names_in(self, folder: str) -> list[str]:
        return sorted(path.name for path in (self.root / folder).iterdir())

    def text(self, name: str) -> str:
        path = self.root / name
        try:
            if not self.exists(name) or not path.is_file():
                raise ValueError("it is not a regular file inside the repository")
            if path.stat().st_size > MAX_BYTES:
                raise ValueError(f"it is larger than {MAX_BYTES // 2**20} MB")
            return decode_text(path.read_bytes())
        except (OSError, ValueError) as error:
            raise LineageError(f"{self.shown(name)}: {getattr(error, 'strerror', None) or error}") from None

    def homes(self) -> list[str]:
        """The source's folder and those above it, nearest first."""
        return [self.folder, *map(str, PurePosixPath(self.folder).parents)]

    def _candidates(self, path: str, near: str | None) -> Iterator[str]:
        path = posixpath.normpath(path.replace("\\", "/"))
        if path == MOUNT or path.startswith(f"{MOUNT}/"):
            yield path[len(MOUNT) + 1 :] or "."
            return
        parts = PurePosixPath(path).parts
        if path.startswith(("/", "$", "~", "\ue000")):
            # A file's bare name alone would be a guess.
            last = len(parts) - (1 if "." in parts[-1] else 0)
            endings = ["/".join(parts[start:]) for start in range(1, last)]
            if "dags" in parts:
                inside = parts[len(parts) - parts[::-1].index("dags") :]
                yield posixpath.normpath(posixpath.join(self.folder, *inside))
        else:
            endings = [path]
        for ending in endings:
            for home in [*([near] if near else []), *self.homes()]:
                yield posixpath.normpath(posixpath.join(home, ending))


@dataclass(slots=True)
class Snapshot:
    """What the files answered while some code was followed, so that another process can follow it again.

    Its `repr` changes when any file that the code needs does. It also notes which tables were asked for.
    """

    files: Files | None = field(repr=False)
    answers: dict[tuple[str, ...], Any] = field(default_factory=dict)
    tables: dict[str, None] = field(default_factory=dict)

    def close(self) -> None:
        self.files = None

    def text(self, name: str) -> str:
        text, problem = self._answer((None, f"{name} was not read"), "text", name)
        if text is None:
            raise LineageError(problem)
        return str(text)

    def exists(self, name: str) -> bool:
        return bool(self._answer(False, "exists", name))

    def holds_code(self, folder: str) -> bool:
        return bool(self._answer(False, "holds_code", folder))

    def names_in(self, folder: str) -> list[str]:
        return list(self._answer([], "names_in", folder))

    def homes(self) -> list[str]:
        return list(self._answer([], "homes"))

    def find(self, path: str) -> str | None:
        return self._answer(None, "find", path) or None

    def shown(self, name: str) -> str:
        return str(self._answer(name, "shown", name))

    def tables_named(self, name: str) -> Sequence[Table]:
        self.tables[name] = None
        return ()

    def _answer(self, default: Any, question: str, *given: str) -> Any:
        key = (question, *map(str, given))
        if key not in self.answers and self.files:
            try:
                answer = getattr(self.files, question)(*given)
                self.answers[key] = (answer, "") if question == "text" else answer
            except LineageError as error:
                self.answers[key] = (None, str(error))
        return self.answers.get(key, default)
