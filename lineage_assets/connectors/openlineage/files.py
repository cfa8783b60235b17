"""Events in files: one to a line, one to a file, or a JSON list; plain or gzipped."""

import json
import re
from collections.abc import Callable, Iterator
from pathlib import Path

from lineage_assets.model.text import decode_text
from lineage_assets.model.text_stream import LongLineError, chunks_of, first_lines, text_lines, whole_of

MAX_DOCUMENT = 256 * 2**20
"""The bytes of a file that is one JSON value. One with an event to a line may be of any size."""

Complain = Callable[[str, str], None]
"""Told a place, and what is wrong there."""

_SPACE = re.compile(r"\s*")


def read_file(file: Path, place: str, complain: Complain) -> Iterator[tuple[str, object]]:
    """Each JSON value that should be an event, with its place."""
    try:
        if _has_lines(file):
            for number, line in enumerate(text_lines(chunks_of(file)), 1):
                yield from values_in(line.rstrip("\n"), lambda _, n=number: f"{place}:{n}", complain)  # type: ignore[misc]
        elif (data := whole_of(file, MAX_DOCUMENT)) is None:
            limit = f"{MAX_DOCUMENT // 2**20} MB"
            complain(place, f"it is one JSON value of more than {limit}; put one event on each line")
        else:
            yield from values_in(decode_text(data).rstrip(), lambda line: f"{place}:{line}", complain)
    except ValueError as error:
        complain(place, str(error))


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


def _has_lines(file: Path) -> bool:
    try:
        start = first_lines(text_lines(chunks_of(file)), 50)
    except LongLineError:  # A whole document, minified.
        return False
    return any(map(_is_whole, start)) and not "".join(start).lstrip().startswith("[")


def _is_whole(line: str) -> bool:
    return line.startswith("{") and line.rstrip().endswith("}") and '"eventTime"' in line
