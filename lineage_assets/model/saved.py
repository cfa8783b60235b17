"""Files that describe data, read within limits. A fault is a LineageError that never quotes a value."""

import json
import re
from collections.abc import Callable, Sequence
from functools import partial
from typing import IO, Any, Literal, Protocol

from lineage_assets.model.dataset import Dataset
from lineage_assets.model.errors import LineageError
from lineage_assets.model.lineage import Lineage
from lineage_assets.model.source import Unit, digest_of
from lineage_assets.model.text import decode_text, encoding_of

MAX_BYTES = 20 * 2**20
_ENOUGH_TO_TELL = 2**14


class SavedFile(Protocol):
    def is_file(self) -> bool: ...

    def open(self, mode: Literal["rb"]) -> IO[bytes]: ...


def opened(file: SavedFile, place: str) -> IO[bytes]:
    try:
        if not file.is_file():
            raise LineageError(f"{place} is missing, or is not a regular file")
        return file.open("rb")
    except OSError as error:
        raise LineageError(f"{place}: {error.strerror}") from None


def bytes_of(file: SavedFile, place: str) -> bytes:
    with opened(file, place) as stream:
        data = stream.read(MAX_BYTES + 1)
    if len(data) > MAX_BYTES:
        raise LineageError(f"{place} is larger than {MAX_BYTES // 2**20} MB; split it")
    return data


def text_of(data: bytes, place: str) -> str:
    try:
        return decode_text(data)
    except ValueError as error:
        raise LineageError(f"{place}: {error}") from None


def start_of(file: SavedFile) -> str:
    """Enough to tell its kind by, even if it is damaged: reading it will then say so."""
    try:
        with opened(file, "") as stream:
            data = stream.read(_ENOUGH_TO_TELL)
    except (LineageError, OSError):
        return ""
    try:
        return decode_text(data)
    except ValueError:
        return data.decode(encoding_of(data), errors="replace").replace("\0", "").lstrip("\ufeff")


def parse_json(text: str, place: str) -> Any:
    try:
        return json.loads(text, strict=False)
    except json.JSONDecodeError as error:
        raise LineageError(f"{place}:{error.lineno}: this is not valid JSON: {error.msg}") from None
    except (RecursionError, ValueError):
        raise LineageError(f"{place} is nested too deeply, or holds a number that is too long") from None


def finished_unit(key: str, file: str | None, read: Callable[[], Lineage]) -> Unit:
    """For what is cheaper to read than to track. If `read` fails, so does the unit, and it alone."""
    try:
        lineage = read()
    except LineageError as error:
        return failing_unit(key, file, str(error))
    return Unit(key, digest_of(lineage), partial(_given, lineage), file=file)


def failing_unit(key: str, file: str | None, message: str) -> Unit:
    """The scan names the file, so the message need not."""
    if file and (named := re.match(rf"{re.escape(file)}(?::(\d+))?(:)? ", message)):
        message = (f"line {named[1]}: " if named[1] else "" if named[2] else "it ") + message[named.end() :]
    return Unit(key, "", partial(_refuse, message), file=file)


def _given(lineage: Lineage, upstream: Sequence[Dataset]) -> Lineage:
    return lineage


def _refuse(message: str, upstream: Sequence[Dataset]) -> Lineage:
    raise LineageError(message)
