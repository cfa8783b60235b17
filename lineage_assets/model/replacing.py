"""Writing a file so that a reader sees the old one or the new one, never a part of either."""

import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path


@contextmanager
def replacing(file: Path) -> Iterator[Path]:
    """A path beside the file, to write to. It takes the file's place unless the block fails."""
    draft = file.with_name(f".{file.name}.{uuid.uuid4().hex[:12]}")
    try:
        yield draft
        draft.replace(file)
    finally:
        draft.unlink(missing_ok=True)
