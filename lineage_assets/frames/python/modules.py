"""Finds the module that an import names among the project's files, and follows it once."""

import ast
import posixpath
import sys
from typing import TYPE_CHECKING

from lineage_assets.frames.python.statements import run
from lineage_assets.frames.python.values import (
    Budget,
    Outside,
    Package,
    Scope,
    TooMuchError,
    Value,
)
from lineage_assets.model.errors import LineageError

if TYPE_CHECKING:
    from lineage_assets.frames.python.machine import Machine


class Modules:
    def __init__(self, machine: "Machine") -> None:
        self._machine, self._files = machine, machine.trees.files
        self._loaded: dict[str, Scope] = {}
        self.import_budget: Budget | None = None
        """If set, imported modules are followed on it, and what fails in one is taken for outside code."""
        self.unread: dict[str, str] = {}
        """Those modules and variables by their dotted names, each with the reason."""

    def load(self, file: str, as_main: bool = False) -> Scope:
        if file not in self._loaded:
            self._loaded[file] = Scope(file, names={"__name__": "__main__"} if as_main else {})
            run(self._machine, self._machine.trees[file].body, self._loaded[file])
        return self._loaded[file]

    def find(self, dotted: str, level: int, importer: str) -> Value:
        parts = dotted.split(".") if dotted else []
        if level:
            homes = [posixpath.normpath(posixpath.join(importer, *[".."] * level))]
        elif parts[0] in sys.stdlib_module_names or parts[0] == "airflow":
            homes = []
        else:
            homes = self._files.homes()
            homes += [*(f"{home}/plugins" for home in homes), posixpath.dirname(importer)]
        for home in homes:
            if found := self.local(posixpath.normpath(posixpath.join(home, *parts))):
                return found
        return Outside(dotted)

    def local(self, path: str) -> Scope | Package | Outside | None:
        for file in map(posixpath.normpath, (f"{path}.py", f"{path}/__init__.py")):
            if self._files.exists(file):
                return self._imported(file, self.import_budget) if self.import_budget else self.load(file)
        return Package(path) if self._files.holds_code(path) else None

    def _imported(self, file: str, budget: Budget) -> Scope | Outside:
        dotted = "./" + file.removesuffix(".py").removesuffix("/__init__")  # No package has such a name.
        if file not in self._loaded and dotted not in self.unread:
            try:
                body = self._machine.trees[file].body
            except LineageError as error:
                self.unread[dotted] = str(error)
            else:
                scope = self._loaded[file] = Scope(file)
                for statement in body:
                    if not self._followed_on(budget, statement, scope):
                        reason = (
                            f"{self._files.shown(file)}:{statement.lineno} takes too many steps to follow"
                        )
                        for name in _names_set_by(statement, scope):
                            scope.names[name] = Outside(f"{dotted}.{name}")
                            self.unread[f"{dotted}.{name}"] = reason
        return self._loaded.get(file) or Outside(dotted)

    def _followed_on(self, budget: Budget, statement: ast.stmt, scope: Scope) -> bool:
        machine = self._machine
        before = machine.doubts, machine.tests, machine.attempted, dict(machine.stopped_at)
        try:
            with machine.budget.paid_by(budget):
                run(machine, [statement], scope)
        except (TooMuchError, RecursionError):
            machine.doubts, machine.tests, machine.attempted, machine.stopped_at = before
            return False
        return True


def _names_set_by(statement: ast.stmt, scope: Scope) -> set[str]:
    """With the collections that it names, which it may have filled in part."""
    if isinstance(statement, ast.Import | ast.ImportFrom):
        return {alias.asname or alias.name for alias in statement.names}
    names = [node for node in ast.walk(statement) if isinstance(node, ast.Name)]
    stored = [
        n for n in names if isinstance(n.ctx, ast.Store) or isinstance(scope.names.get(n.id), list | dict)
    ]
    return {node.id for node in stored} | ({statement.name} if hasattr(statement, "name") else set())
