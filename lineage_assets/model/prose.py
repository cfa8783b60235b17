"""Documents as plain text that remembers its lines or pages: Markdown, HTML, Confluence exports and PDF."""

import codecs
import email
import email.policy
import io
import logging
import re
from bisect import bisect_right
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import PurePosixPath
from typing import Any

from lineage_assets.model.html_text import html_text
from lineage_assets.model.text import decode_text, encoding_of

MAX_BYTES = 20 * 2**20
MAX_CHARACTERS = 5_000_000
MAX_PAGES = 1000
MAX_PAGE_BYTES, MAX_DRAWN_BYTES = 5 * 2**20, 50 * 2**20
"""Of what draws one page of a PDF, and all of them, unpacked. Parsing takes a hundred times the memory."""
GENERATED = "<!-- Written by `lineage docs`"
"""How each page of our own site begins."""

_HTML = frozenset((".html", ".htm", ".xhtml"))
_MIME = frozenset((".doc", ".mhtml", ".mht"))
SUFFIXES = frozenset((".md", ".markdown", ".rst", ".txt", ".pdf")) | _HTML | _MIME

_CHARSET = re.compile(rb"""(?:charset|encoding)\s{0,9}=\s{0,9}["']?([\w-]{1,30})""", re.I)
_HEADING = re.compile(r"^(?:title:[ \t]*(\S.*)|#[ \t]+(\S.*)|(\S.*)\n={3,}[ \t]*)$", re.M)
_LIGATURES = str.maketrans({"ﬀ": "ff", "ﬁ": "fi", "ﬂ": "fl", "ﬃ": "ffi", "ﬄ": "ffl", "\0": None, "\r": None})


@dataclass(frozen=True, slots=True)
class Prose:
    text: str
    title: str = ""
    starts: tuple[int, ...] = ()
    """The offsets in `text` at which each of `numbers` begins. Empty if the file has no places."""
    numbers: tuple[int, ...] = ()
    paged: bool = False
    """`numbers` are pages, rather than lines of the file."""
    unread_pages: tuple[int, ...] = ()
    """Pages that hold no text, such as scans."""

    def line_at(self, offset: int) -> int | None:
        return None if self.paged else self._number(offset)

    def page_at(self, offset: int) -> int | None:
        return self._number(offset) if self.paged else None

    def where(self, offset: int) -> str:
        number = self._number(offset)
        return f"{'page' if self.paged else 'line'} {number}" if number else ""

    def _number(self, offset: int) -> int | None:
        return self.numbers[max(0, bisect_right(self.starts, offset) - 1)] if self.numbers else None


def read_prose(data: bytes, name: str) -> Prose:
    """Raises ValueError, with a message for the user, if the file cannot be read."""
    if len(data) > MAX_BYTES:
        raise ValueError(f"it is larger than {MAX_BYTES // 2**20} MB")
    suffix = PurePosixPath(name).suffix.lower()
    if suffix == ".pdf" or data.startswith(b"%PDF-"):
        return _pdf(data)
    if suffix in _MIME:
        text, title, _ = html_text(_bounded(_page_in(data)))
        return Prose(text, title)
    if suffix in _HTML:
        text, title, lines = html_text(_bounded(_decoded(data)))
        return Prose(text, title, tuple(lines), tuple(lines.values()))
    text = _bounded(decode_text(data))
    heading = _HEADING.search(text[:2000])
    title = "".join(heading.groups("")).replace("`", "").strip(" \t#\"'") if heading else ""
    starts = (0, *(end.end() for end in re.finditer("\n", text)))
    return Prose(text, title, starts, tuple(range(1, len(starts) + 1)))


def is_generated(text: str) -> bool:
    """Our own pages name every dataset, and say nothing that the graph does not."""
    return text.startswith(GENERATED)


def _bounded(text: str) -> str:
    _check_length(len(text))
    return text


def _check_length(characters: int) -> None:
    if characters > MAX_CHARACTERS:
        raise ValueError(f"it holds more than {MAX_CHARACTERS:,} characters")


def _decoded(data: bytes, charset: str | None = None) -> str:
    """A declared encoding counts only where the bytes are not Unicode: editors convert files, not tags."""
    declared = _CHARSET.search(data[:4096])
    charset = charset or (declared[1].decode() if declared else None)
    if charset and encoding_of(data) == "utf-8":
        try:
            data.decode()
        except UnicodeDecodeError:
            try:
                if codecs.lookup(charset).name not in ("iso8859-1", "utf-16"):
                    data = data.decode(charset).encode()
            except (LookupError, UnicodeError):
                pass
    return decode_text(data)


def _page_in(data: bytes) -> str:
    """Confluence's "Export to Word" and a browser's "single file" are both HTML inside a MIME message."""
    try:
        for part in email.message_from_bytes(data, policy=email.policy.compat32).walk():
            payload = part.get_payload(decode=True) if part.get_content_type() == "text/html" else None
            if isinstance(payload, bytes):
                return _decoded(payload, part.get_content_charset())
    except RecursionError:
        raise ValueError("its parts are nested too deeply") from None
    if b"<html" in data[:4096].lower():
        return _decoded(data)
    raise ValueError("it is not a web page or a Confluence export; save it as PDF or HTML")


def _pdf(data: bytes) -> Prose:
    pages: list[str] = []
    starts = [0]
    for page in _pdf_pages(data):
        pages.append(page.translate(_LIGATURES).encode(errors="replace").decode() + "\n")
        starts.append(starts[-1] + len(pages[-1]))
        _check_length(starts[-1])
    unread = tuple(number for number, page in enumerate(pages, 1) if not page.strip())
    if len(unread) == len(pages):
        raise ValueError("it holds no text; if it is a scan, run OCR on it first")
    text = "".join(pages)
    title = text.lstrip().partition("\n")[0].strip()
    return Prose(text, title, tuple(starts[:-1]), tuple(range(1, len(pages) + 1)), True, unread)


def _pdf_pages(data: bytes) -> Iterable[str]:
    from pypdf import PdfReader

    # It logs each flaw that it mends, which would reach the terminal.
    logging.getLogger("pypdf").setLevel(logging.CRITICAL)
    try:
        reader = PdfReader(io.BytesIO(data))
        if reader.is_encrypted and not reader.decrypt(""):
            problem = "it is locked with a password"
        elif len(reader.pages) > MAX_PAGES:
            problem = f"it has more than {MAX_PAGES:,} pages"
        elif not (problem := _too_much_drawn(reader.pages)):
            yield from (page.extract_text() for page in reader.pages)
            return
    except Exception as error:  # A damaged file raises errors of any type.
        problem = f"it is not a PDF that can be read ({str(error)[:200] or type(error).__name__})"
    raise ValueError(problem)


def _too_much_drawn(pages: Iterable[Any]) -> str:
    total, seen = 0, set[int]()
    for number, page in enumerate(pages, 1):
        contents, size = page.raw_get("/Contents").get_object() if "/Contents" in page else [], 0
        for part in (*(contents if isinstance(contents, list) else [contents]), *_forms_in(page, seen)):
            size += len(part.get_object().get_data()) if hasattr(part.get_object(), "get_data") else 0
            if size > MAX_PAGE_BYTES:
                return f"page {number} unpacks to more than {MAX_PAGE_BYTES // 2**20} MB"
        if (total := total + size) > MAX_DRAWN_BYTES:
            return f"its pages unpack to more than {MAX_DRAWN_BYTES // 2**20} MB"
    return ""


def _forms_in(holder: Any, seen: set[int]) -> Iterator[Any]:
    """The drawings that a page takes in. Images are never unpacked."""
    for key in ("/Resources", "/XObject"):
        holder = holder[key] if key in holder and isinstance(holder[key], dict) else {}
    for form in (one.get_object() for one in holder.values()):
        if isinstance(form, dict) and form.get("/Subtype") == "/Form" and id(form) not in seen:
            seen.add(id(form))
            yield form
            yield from _forms_in(form, seen)
