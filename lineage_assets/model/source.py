"""What a connector offers, so that a scan can read only what changed."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from hashlib import blake2b
from typing import NamedTuple, Protocol

from lineage_assets.model.catalog import Catalog
from lineage_assets.model.dataset import CheckResult, Dataset, Run
from lineage_assets.model.lineage import Lineage


@dataclass(frozen=True, slots=True)
class Unit:
    """A piece of a source that is read, replaced and retired as a whole: a file, a model, a view."""

    key: str
    """Unique in its source, and the same from one scan to the next."""
    digest: str
    """Covers all that `read` was given. The scan adds the upstream schemas and the engine's version."""
    read: Callable[[Sequence[Dataset]], Lineage]
    """Takes the datasets that the units in `after` described, of which it may use the names and the
    fields' names and types. It may run in another process, so it is a `functools.partial` of a module's
    function over plain values. If it raises, the unit keeps its last good lineage and gains a gap."""
    after: tuple[str, ...] = ()
    """The keys of the units whose schemas it needs. Unknown keys are ignored, and cycles are allowed."""
    size: int = 0
    """The characters of code to parse, which tell whether more processes would pay."""
    code_version: str | None = None
    """The same for all variants of one version, as the checksum of a dbt model's file is."""
    file: str | None = None
    """The place to name if it cannot be read."""


@dataclass(frozen=True, slots=True)
class Plan:
    """All that a source holds now. A unit that it no longer lists is retired."""

    units: Sequence[Unit]
    runs: Sequence[Run] = ()
    checks: Sequence[CheckResult] = ()
    warnings: Sequence[str] = ()
    partial: bool = False
    """Some of the source could not be listed, so nothing is retired."""
    kept: tuple[str, ...] = ()
    """The same for one part of the source: a unit whose key starts with one of these is not retired."""


class Source(Protocol):
    @property
    def name(self) -> str:
        """Its identity in the store, such as `sql:/srv/etl`. The same from any working directory."""
        ...

    def plan(self, known: Catalog) -> Plan:
        """Lists the units without parsing them. `known` holds the schemas that other sources reported.

        Raises LineageError if the source cannot be read; its last good lineage then stays.
        """
        ...


class Remembered(NamedTuple):
    """What a scan keeps of a unit, to tell next time whether it must be read again."""

    digest: str
    """Of all that the unit's lineage was made from. Empty if reading it failed."""
    schema_digest: str
    problem: str


def digest_of(*parts: object) -> str:
    """A hash of text, or of values whose `repr` is stable: no sets, and nothing shown by its address."""
    hashed = blake2b(digest_size=16)
    for part in parts:
        data = (part if isinstance(part, str) else repr(part)).encode(errors="backslashreplace")
        hashed.update(b"%d:%b" % (len(data), data))
    return hashed.hexdigest()
