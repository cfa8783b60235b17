"""The syntax trees of a project's modules."""

import ast
import warnings

from lineage_assets.frames.python.project import Project
from lineage_assets.model.errors import LineageError


class InvalidPythonError(LineageError):
    def __init__(self, message: str, file: str, line: int | None) -> None:
        super().__init__(message)
        self.file, self.line = file, line


class Trees:
    """Parses each module once for all the files that import it."""

    def __init__(self, files: Project) -> None:
        self.files = files
        self._trees: dict[str, ast.Module] = {}

    def __getitem__(self, name: str) -> ast.Module:
        if name not in self._trees:
            try:
                with warnings.catch_warnings(action="ignore"):
                    self._trees[name] = ast.parse(self.files.text(name))
            except SyntaxError as error:
                place = f"{self.files.shown(name)}:{error.lineno}"
                raise InvalidPythonError(
                    f"{place} is not valid Python: {error.msg}", name, error.lineno
                ) from None
            except (RecursionError, MemoryError, ValueError):
                raise LineageError(f"{self.files.shown(name)} is nested too deeply") from None
        return self._trees[name]
