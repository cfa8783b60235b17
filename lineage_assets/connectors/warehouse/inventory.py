"""What a database's catalog holds, in the same terms for every database."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from enum import StrEnum
from typing import Any, NamedTuple

from lineage_assets.connectors.warehouse.connection import QueryError
from lineage_assets.model.dataset import Field


class Part(StrEnum):
    """Each starts the keys of its units."""

    TABLES = "table:"
    VIEWS = "view:"
    ROUTINES = "routine:"
    QUERIES = "query:"


class Relation(NamedTuple):
    schema: str
    name: str
    fields: tuple[Field, ...]
    is_view: bool = False
    description: str | None = None


class Routine(NamedTuple):
    """A procedure, function, trigger, rule, task or pipe."""

    schema: str
    name: str
    code: str | None
    """Its CREATE statement. None if the user may not see it."""
    description: str | None = None
    schemas: tuple[str, ...] = ()
    """Its own search path."""
    on: str = ""
    """The table that it belongs to, if it is run by changes to one and never called."""
    only_called: bool = False
    """A trigger's function, which means nothing without the trigger's table."""
    schedule: str | None = None


@dataclass(slots=True)
class Inventory:
    database: str
    schemas: tuple[str, ...]
    """The search path of a new session."""
    relations: list[Relation]
    views: dict[tuple[str, str], str | None] = field(default_factory=dict)
    """The query or the CREATE statement of each view. None if the user may not see it."""
    routines: list[Routine] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)
    unlisted: list[str] = field(default_factory=list)
    """The starts of the keys of units that may exist, though they could not be listed."""

    @contextmanager
    def optional(self, part: Part, what: str, remedy: str) -> Iterator[None]:
        try:
            yield
        except QueryError as error:
            self.missing(part, f"{what} could not be read ({error})", remedy if error.refused else "")

    def missing(self, part: Part, what: str, remedy: str) -> None:
        self.unlisted.append(part.value)
        self.warnings.append(f"{what}. {remedy}".strip())


def relations_of(tables: Iterable[Sequence[Any]], columns: Iterable[Sequence[Any]]) -> list[Relation]:
    """From (schema, table, is a view, comment) and (schema, table, position, column, type, comment)."""
    fields = defaultdict(list)
    for schema, table, _, name, kind, comment in sorted(columns, key=lambda column: column[2]):
        fields[schema, table].append(Field(name, kind, comment or None))
    return [
        Relation(schema, name, tuple(fields[schema, name]), bool(is_view), comment or None)
        for schema, name, is_view, comment in tables
    ]


def quoted(*parts: str) -> str:
    return ".".join('"' + part.replace('"', '""') + '"' for part in parts)


def dollar_quoted(body: str) -> str:
    return (
        f"$${body}$$" if "$$" not in body + "$" else "'" + body.replace("\\", "\\\\").replace("'", "''") + "'"
    )
