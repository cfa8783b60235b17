"""The file from which Dagster loads the outside datasets, so that it needs no store to load."""

import os
from dataclasses import dataclass
from pathlib import Path

from lineage_assets.model.codec import decode, encode
from lineage_assets.model.dataset import Dataset
from lineage_assets.model.errors import LineageError
from lineage_assets.model.names import DatasetRef
from lineage_assets.model.replacing import replacing

FORMAT = 1
_MAX_BYTES = 256 * 2**20


@dataclass(frozen=True, slots=True)
class Node:
    dataset: Dataset
    source: str | None = None
    """The configured source that knows it best. None if only Dagster's assets mention it."""
    is_asset: bool = False
    """An asset of some code location makes it."""
    parents: tuple[DatasetRef, ...] = ()
    jobs: tuple[str, ...] = ()
    gaps: int = 0


@dataclass(frozen=True, slots=True)
class Snapshot:
    format_version: int
    nodes: tuple[Node, ...] = ()


def read_snapshot(file: Path) -> Snapshot:
    """Empty if there is none yet. Raises LineageError if it cannot be used."""
    try:
        if file.stat().st_size > _MAX_BYTES:
            raise LineageError(f"{file} is larger than {_MAX_BYTES // 2**20} MB")
        snapshot = decode(Snapshot, file.read_bytes())
    except FileNotFoundError:
        return Snapshot(FORMAT)
    except OSError as error:
        raise LineageError(f"{file} cannot be read: {error.strerror}") from None
    except ValueError:
        raise LineageError(f"{file} is damaged; the sensor's next tick writes it again") from None
    if snapshot.format_version > FORMAT:
        raise LineageError(f"{file} was written by a newer release of lineage-assets")
    return snapshot


def write_snapshot(file: Path, snapshot: Snapshot) -> bool:
    """Says whether it changed. A reader sees the old file or the new one, never a part of either."""
    data = encode(snapshot).encode()
    try:
        if file.is_file() and file.read_bytes() == data:
            file.touch()  # Its time tells that it is no older than the last harvest.
            return False
        file.parent.mkdir(parents=True, exist_ok=True)
        if file.parent.name == ".lineage" and not (file.parent / ".gitignore").exists():
            (file.parent / ".gitignore").write_text("*\n")
        with replacing(file) as draft, draft.open("xb") as stream:
            stream.write(data)
            stream.flush()
            os.fsync(stream.fileno())
    except OSError as error:
        advice = "Name another file with `snapshot` in lineage.yaml"
        raise LineageError(f"the snapshot {file} cannot be written: {error.strerror}. {advice}") from None
    return True
