"""What a project's governance has laid down: tags, accepted masking, rules and sign-offs."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from enum import StrEnum

from lineage_assets.model.names import DatasetRef

PII = "pii"


class Requirement(StrEnum):
    LINEAGE = "lineage"
    KNOWN_ORIGINS = "known_origins"
    OWNER = "owner"
    DESCRIPTION = "description"
    COLUMN_DESCRIPTIONS = "column_descriptions"
    SIGN_OFF = "signoff"


class Severity(StrEnum):
    ERROR = "error"
    WARN = "warn"


@dataclass(frozen=True, slots=True)
class StatedTag:
    tag: str
    pattern: str
    """Names columns, or whole datasets."""
    by: str
    """Where it was stated."""


@dataclass(frozen=True, slots=True)
class Rule:
    name: str
    datasets: tuple[str, ...] = ()
    kinds: tuple[str, ...] = ()
    tagged: tuple[str, ...] = ()
    excepted: tuple[str, ...] = ()
    upstream: bool = False
    """It also covers whatever feeds the datasets that it selects."""
    require: tuple[Requirement, ...] = ()
    naming: str | None = None
    column_naming: str | None = None
    forbid: tuple[str, ...] = ()
    allow_pseudonymous: bool = False
    may_read: tuple[str, ...] | None = None
    risk: str | None = None
    severity: Severity = Severity.ERROR
    file: str | None = None
    line: int | None = None


@dataclass(frozen=True, slots=True)
class SignOff:
    dataset: DatasetRef
    hash: str
    by: str
    at: datetime
    note: str | None = None
    withdrawn: bool = False
    """It takes back the sign-off before it."""
    parts: tuple[tuple[str, str], ...] = ()
    """The hash of each dataset upstream, by name, which later tells what has changed."""


@dataclass(frozen=True, slots=True)
class Rulebook:
    project: str = ""
    file: str | None = None
    """The policy's file. None if there is no policy."""
    tags: tuple[StatedTag, ...] = ()
    not_pii: tuple[str, ...] = ()
    """The ids of the suggestions that a person rejected."""
    origins: tuple[str, ...] = ()
    """The systems of record: data may begin there."""
    masking_functions: tuple[str, ...] = ()
    masking_columns: tuple[str, ...] = ()
    counts_mask: bool = True
    rules: tuple[Rule, ...] = ()
    sign_offs: tuple[SignOff, ...] = ()

    @property
    def is_empty(self) -> bool:
        return self == Rulebook(self.project)


def merged(books: Sequence[Rulebook], own: Rulebook | None = None) -> Rulebook:
    """Those of all the projects in a store. `own` takes the place of what its project has recorded."""
    kept = [book for book in books if own is None or book.project != own.project]
    kept = sorted([*kept, *filter(None, [own])], key=lambda book: book.project)
    return Rulebook(
        file=", ".join(book.file for book in kept if book.file) or None,
        tags=tuple(tag for book in kept for tag in book.tags),
        not_pii=tuple(id_ for book in kept for id_ in book.not_pii),
        origins=tuple(name for book in kept for name in book.origins),
        masking_functions=tuple(name for book in kept for name in book.masking_functions),
        masking_columns=tuple(name for book in kept for name in book.masking_columns),
        counts_mask=all(book.counts_mask for book in kept),
        rules=tuple(rule for book in kept for rule in book.rules),
        sign_offs=tuple(one for book in kept for one in book.sign_offs),
    )
