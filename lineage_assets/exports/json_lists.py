"""JSON with one entry to a line, written as it comes, so that two exports can be compared with `diff`."""

import json
from collections.abc import Iterable, Mapping
from typing import IO


def write_list(entries: Iterable[object], out: IO[str]) -> None:
    out.write("[")
    separator = "\n"
    for entry in entries:
        out.write(separator + json.dumps(entry))
        separator = ",\n"
    out.write("\n]")


def write_lists(head: Mapping[str, object], lists: Mapping[str, Iterable[object]], out: IO[str]) -> None:
    """An object with the keys of `head`, and then those of `lists`."""
    out.write("{" + "".join(f"{json.dumps(key)}: {json.dumps(value)},\n" for key, value in head.items()))
    for number, (key, entries) in enumerate(lists.items()):
        out.write(",\n" * bool(number) + f"{json.dumps(key)}: ")
        write_list(entries, out)
    out.write("}\n")
