"""Events in files: one to a line, one to a file, or a JSON list; plain or gzipped."""

import gzip
import json
import re
import zlib
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from itertools import chain, islice
from pathlib import Path

from lineage_assets.model.tabular import text_lines

MAX_DOCUMENT = 256 * 2**20
"""The characters of a file that is one JSON value. One with an event to a line may be of any size."""

Complain = Callable[[str, str], None]
"""Told a place, and what is wrong there."""

_SPACE = re.compile(r"\s*")


def chunks_of(file: Path) -> Iterator[bytes]:
    with gzip.open(file) if file.name.lower().endswith(".gz") else file.open("rb") as opened:
        yield from iter(partial(opened.read, 65536), b"")


def read_file(file: Path, place: str, complain: Complain) -> Iterator[tuple[str, object]]:
    """Each JSON value that should be an event, with its place."""
    try:
        if not file.is_file():
            raise ValueError("it is not a regular file")
        lines = (line.rstrip("\r\n") for line in text_lines(chunks_of(file)))
        start = list(islice(lines, 50))
        has_lines = any(map(_is_whole, start)) and not "".join(start).lstrip().startswith("[")
        if has_lines:
            for number, line in enumerate(chain(start, lines), 1):
                yield from values_in(line, lambda _, n=number: f"{place}:{n}", complain)  # type: ignore[misc]
        else:
            yield from values_in(_joined(chain(start, lines)), lambda line: f"{place}:{line}", complain)
    except (OSError, ValueError, EOFError, zlib.error) as error:
        complain(place, str(getattr(error, "strerror", None) or error))


def values_in(text: str, place: Callable[[int], str], complain: Complain) -> Iterator[tuple[str, object]]:
    decoder, position, line = json.JSONDecoder(), 0, 1
    while (start := _SPACE.match(text, position).end()) < len(text):  # type: ignore[union-attr]
        line += text.count("\n", position, start)
        try:
            value, position = decoder.raw_decode(text, start)
        except (ValueError, RecursionError) as error:
            why = getattr(error, "msg", "it is nested too deeply, or holds too long a number")
            complain(place(getattr(error, "lineno", line)), f"it is not valid JSON: {why}")
            return
        value = (
            value["events"] if isinstance(value, dict) and isinstance(value.get("events"), list) else value
        )
        if isinstance(value, list):
            yield from ((f"{place(line)}, event {number}", item) for number, item in enumerate(value, 1))
        else:
            yield place(line), value
        line += text.count("\n", start, position)


def _is_whole(line: str) -> bool:
    return line.startswith("{") and line.rstrip().endswith("}") and '"eventTime"' in line


def _joined(lines: Iterable[str]) -> str:
    kept, size = [], 0
    for line in lines:
        kept.append(line)
        if (size := size + len(line) + 1) > MAX_DOCUMENT:
            raise ValueError(
                f"it is one JSON value of more than {MAX_DOCUMENT // 2**20} MB; put one event on each line"
            )
    return "\n".join(kept)
