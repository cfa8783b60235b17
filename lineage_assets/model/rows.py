"""Rows of a warehouse, which are looked at and never kept."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple, Protocol

from lineage_assets.model.dataset import Dataset
from lineage_assets.model.errors import LineageError

Row = Mapping[str, str | None]
"""Each value as text, by the graph's spelling of its column."""


class Unsearchable(str):
    """The text of a value that a database cannot be asked to compare, such as a list or a JSON object."""


class Match(NamedTuple):
    """The column holds one of the values. With none, it is NULL."""

    column: str
    values: tuple[str, ...]
    loose: bool = False
    """Whatever the letter case and the spaces around it."""


class UnreadableError(LineageError):
    """A dataset's rows cannot be read."""


class Rows(Protocol):
    def find(self, dataset: Dataset, where: Sequence[Match], most: int) -> list[Row]:
        """Rows that meet every match, in a stable order. Raises UnreadableError."""
        ...
