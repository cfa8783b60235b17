"""Statements, each kept once under the hash of its content."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, replace
from hashlib import blake2b
from typing import TypeVar

from sqlalchemy import Connection, select

from lineage_assets.model.codec import decode, encode
from lineage_assets.model.dataset import Dataset, Job
from lineage_assets.model.definition import Definition
from lineage_assets.model.findings import Finding
from lineage_assets.model.references import Document
from lineage_assets.model.report import Alias, Ruling, Statement
from lineage_assets.model.rulebook import Rulebook
from lineage_assets.model.source import digest_of
from lineage_assets.store import bulk
from lineage_assets.store.database import StoreError
from lineage_assets.store.keys import folded_key
from lineage_assets.store.schema import contents, statements

T = TypeVar("T")

_KINDS: dict[str, type[Statement]] = {
    "definition": Definition,
    "dataset": Dataset,
    "job": Job,
    "document": Document,
    "finding": Finding,
    "alias": Alias,
    "ruling": Ruling,
    "rulebook": Rulebook,
}
_KIND_NAMES = {kind: name for name, kind in _KINDS.items()}


@dataclass(frozen=True, slots=True)
class Bundle:
    """The statements of one report, ready to be stored."""

    digest: str
    code_digest: str
    """Of its definitions alone."""
    parts: dict[str, tuple[Statement, str]]
    """Each statement and its encoded form, by hash."""

    @classmethod
    def of(cls, found: Iterable[Statement], encoded: Sequence[str] = ()) -> "Bundle":
        """`encoded` spares encoding the first of them again."""
        parts = {}
        for place, statement in enumerate(found):
            body = encoded[place] if place < len(encoded) else encode(statement)
            parts[content_hash(_KIND_NAMES[type(statement)], body)] = statement, body
        code = [name for name, (statement, _) in parts.items() if isinstance(statement, Definition)]
        return cls(digest_of(*sorted(parts)), digest_of(*sorted(code)), parts)


def content_hash(kind: str, body: str) -> str:
    return blake2b(body.encode(), digest_size=16, person=kind.encode()).hexdigest()


def decoded(kind: type[T], body: str) -> T:
    try:
        return decode(kind, body)
    except ValueError:
        raise StoreError(
            f"the store is corrupt: a stored {kind.__name__.lower()} cannot be read. "
            "Run `lineage store verify`, and restore a backup"
        ) from None


def credited(statement: T, source: str) -> T:
    """A definition is stored without its source, so that two sources can share it."""
    return replace(statement, source=source) if isinstance(statement, Definition) else statement


class Contents:
    """Decodes each statement once, and none that it was given."""

    def __init__(self, connection: Connection) -> None:
        self._connection = connection
        self._known: dict[str, Statement] = {}

    def __getitem__(self, content: str) -> Statement:
        if content not in self._known:
            raise StoreError("the store is corrupt: a statement is missing. Restore a backup")
        return self._known[content]

    def load(self, hashes: Iterable[str]) -> None:
        missing = set(hashes) - self._known.keys()
        for name, kind, body in bulk.fetch_by_text(
            self._connection, select(contents), contents.c.hash, missing
        ):
            self._known[name] = decoded(_KINDS[kind], body)

    def listed_in(self, digests: Collection[str]) -> dict[str, list[str]]:
        """The hashes of the statements in each of these reports, which are loaded too."""
        found = defaultdict(list)
        query = select(statements.c.digest, statements.c.hash).order_by(statements.c.hash)
        for digest, name in bulk.fetch_by_text(self._connection, query, statements.c.digest, digests):
            found[digest].append(name)
        self.load(name for names in found.values() for name in names)
        return found

    def save(self, bundles: Iterable[Bundle]) -> None:
        new = {bundle.digest: bundle for bundle in bundles}
        parts = {name: part for bundle in new.values() for name, part in bundle.parts.items()}
        self._known.update({name: statement for name, (statement, _) in parts.items()})
        for column, unsaved in ((statements.c.digest, new), (contents.c.hash, parts)):
            for (name,) in bulk.fetch_by_text(self._connection, select(column).distinct(), column, unsaved):
                del unsaved[name]
        rows = [(name, _KIND_NAMES[type(statement)], body) for name, (statement, body) in parts.items()]
        bulk.insert(self._connection, contents, rows)
        listed = [
            (bundle.digest, name, _folded_key(statement))
            for bundle in new.values()
            for name, (statement, _) in bundle.parts.items()
        ]
        bulk.insert(self._connection, statements, listed)


def _folded_key(statement: Statement) -> int | None:
    if isinstance(statement, Definition) and statement.dataset:
        return folded_key(statement.dataset.name)
    return None
