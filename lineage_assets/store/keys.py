"""Names and times as the integers that the tables hold. These are part of the store's format."""

from datetime import UTC, datetime, timedelta
from functools import lru_cache
from hashlib import blake2b

from lineage_assets.model.moments import zoned
from lineage_assets.model.names import DatasetRef

_EPOCH = datetime.fromtimestamp(0, UTC)
_MICROSECOND = timedelta(microseconds=1)


def key_of(*parts: object) -> int:
    return _hashed("\0".join(["\1" if part is None else str(part) for part in parts]))


@lru_cache(maxsize=65536)
def name_key(ref: DatasetRef) -> int:
    return key_of(*ref)


@lru_cache(maxsize=65536)
def folded_key(name: str) -> int:
    """The same for the names that differ only in letter case."""
    return key_of(name.lower())


def column_key(dataset: DatasetRef, column: str | None) -> int:
    return name_key(dataset) if column is None else name_key(dataset) ^ _column_hash(column)


@lru_cache(maxsize=65536)
def _column_hash(column: str) -> int:
    return _hashed(f"\2{column}")


def _hashed(text: str) -> int:
    return int.from_bytes(
        blake2b(text.encode(errors="backslashreplace"), digest_size=8).digest(), signed=True
    )


def to_micros(moment: datetime) -> int:
    return (zoned(moment) - _EPOCH) // _MICROSECOND


def from_micros(micros: int) -> datetime:
    return _EPOCH + micros * _MICROSECOND
