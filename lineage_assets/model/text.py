"""Text as people save it."""

import codecs
import json
from typing import Any

_MARKS = (
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
)


def decode_text(data: bytes) -> str:
    """Decode UTF-8, UTF-16 or Windows-1252, with or without a byte-order mark, to `\\n` line ends.

    Raises ValueError, with a message for the user, if the bytes are not text.
    """
    try:
        text = data.decode(encoding_of(data))
    except UnicodeDecodeError as error:
        if error.encoding != "utf-8":
            raise ValueError(f"it looks like {error.encoding} but is damaged at byte {error.start}") from None
        text = data.removeprefix(codecs.BOM_UTF8).decode("cp1252", errors="replace")
    text = text.rstrip("\x00\x1a")  # Padding, and the end-of-file mark of DOS tools.
    if "\x00" in text:
        raise ValueError("it is not text; save it as UTF-8")
    return text.lstrip("\ufeff").replace("\r\n", "\n").replace("\r", "\n")


def decode_json(data: bytes) -> Any:
    """As `json.loads` of the decoded text, but quicker and smaller for UTF-8 as programs write it."""
    from pydantic_core import from_json

    try:
        return from_json(data)
    except ValueError:
        return json.loads(decode_text(data))


def encoding_of(data: bytes) -> str:
    for mark, encoding in _MARKS:
        if data.startswith(mark):
            return encoding
    head = data[:4096]
    even, odd = head[::2].count(0), head[1::2].count(0)
    if max(even, odd) > len(head) / 4 and min(even, odd) < len(head) / 20:
        return "utf-16-le" if odd > even else "utf-16-be"
    return "utf-8"
