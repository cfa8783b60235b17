"""Text that is too large to hold, as people save it. A fault is a ValueError, with a message for the user."""

import codecs
import gzip
import zlib
from collections.abc import Iterable, Iterator
from functools import partial
from io import BytesIO, StringIO
from itertools import accumulate, chain, islice
from pathlib import Path

from lineage_assets.model.text import encoding_of

LONGEST_LINE = 20_000_000
_CHUNK = 2**16
_FEW_CHUNKS = 16
_SAMPLE_BYTES = 4096
_ENOUGH_OF_A_START = 2**22


class LongLineError(ValueError):
    pass


def chunks_of(path: Path) -> Iterator[bytes]:
    """Unpacked, if the file is gzipped, whatever its name."""
    try:
        if path.exists() and not path.is_file():
            raise ValueError("it is not a regular file")
        with path.open("rb") as file:
            stream = gzip.GzipFile(fileobj=file) if file.peek(2)[:2] == b"\x1f\x8b" else file
            yield from iter(partial(stream.read1, _CHUNK), b"")
    except (EOFError, zlib.error, gzip.BadGzipFile):
        raise ValueError("its gzip data is damaged or cut short") from None
    except OSError as error:
        raise ValueError(error.strerror) from None


def whole_of(path: Path, most: int) -> bytes | None:
    """None if its chunks come to more than `most` bytes, which is found out before any is held."""
    if path.is_file() and path.stat().st_size > most:
        return None
    if len(start := list(islice(chunks_of(path), _FEW_CHUNKS))) < _FEW_CHUNKS:
        return small if len(small := b"".join(start)) <= most else None
    if any(size > most for size in accumulate(map(len, chunks_of(path)))):
        return None
    whole = BytesIO()  # Unlike a join, it never holds the data twice.
    whole.writelines(chunks_of(path))
    return whole.getvalue()


def text_lines(chunks: Iterable[bytes]) -> Iterator[str]:
    """`decode_text` for a stream: lines that each end in `\\n`. Appended files may mix encodings of ASCII."""
    return chain.from_iterable(map(_lines_of, _whole_lines(_decoded(iter(chunks)))))


def first_lines(lines: Iterator[str], count: int) -> list[str]:
    """Enough to tell a format by: fewer than `count`, if they are huge."""
    found, size = [], 0
    for line in islice(lines, count):
        found.append(line)
        if (size := size + len(line)) > _ENOUGH_OF_A_START:
            break
    return found


def _decoded(chunks: Iterator[bytes]) -> Iterator[str]:
    start = b""
    while len(start) < _SAMPLE_BYTES and (chunk := next(chunks, None)) is not None:
        start += chunk
    encoding = encoding_of(start)
    errors = "lineage-cp1252" if encoding == "utf-8" else "strict"
    decoder, held = codecs.getincrementaldecoder(encoding)(errors), ""
    try:
        for chunk in chain([start], chunks, [None]):
            text = held + decoder.decode(chunk or b"", final=chunk is None)
            text, held = (text[:-1], "\r") if chunk is not None and text.endswith("\r") else (text, "")
            yield text.replace("\r\n", "\n").replace("\r", "\n") if "\r" in text else text
    except UnicodeDecodeError:
        raise ValueError(f"it looks like {encoding} but is damaged") from None


def _as_cp1252(error: UnicodeError) -> tuple[str, int]:
    assert isinstance(error, UnicodeDecodeError)
    return error.object[error.start : error.end].decode("cp1252", errors="replace"), error.end


codecs.register_error("lineage-cp1252", _as_cp1252)


def _whole_lines(texts: Iterable[str]) -> Iterator[str]:
    """The same text, in blocks that each end with a line."""
    pending: list[str] = []
    size = 0
    for text in texts:
        if end := text.rfind("\n") + 1:
            yield "".join((*pending, text[:end]))
            pending, size = [], 0
        pending.append(text[end:])
        if (size := size + len(text) - end) > LONGEST_LINE:
            raise LongLineError(f"a line is longer than {LONGEST_LINE:,} characters")
    if last := "".join(pending).rstrip("\x00\x1a"):
        yield last + "\n"


def _lines_of(block: str) -> Iterable[str]:
    if "\x00" in block:
        raise ValueError("it holds a NUL character, so it is not text; save it as UTF-8")
    lines = StringIO(block, newline="\n")
    return (line.lstrip("\ufeff") for line in lines) if "\ufeff" in block else lines
