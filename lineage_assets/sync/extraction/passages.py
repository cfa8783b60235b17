"""Chooses what Claude is given: code that has gaps, scripts that no parser reads, and documents."""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import date
from enum import StrEnum
from functools import cached_property
from pathlib import Path

from lineage_assets.claude.outgoing import sendable
from lineage_assets.claude.rows import without_printed_rows, without_rows
from lineage_assets.model import prose
from lineage_assets.model.definition import Basis, Definition, Gap, GapKind
from lineage_assets.model.errors import LineageError
from lineage_assets.model.names import DatasetRef
from lineage_assets.model.saved import bytes_of
from lineage_assets.model.source import digest_of
from lineage_assets.model.text import decode_text
from lineage_assets.sync.detection import matches
from lineage_assets.sync.extraction.areas import CODE_KINDS, Area, leaves
from lineage_assets.sync.extraction.known import Known, words_of
from lineage_assets.sync.listing import has_suffix

MAX_CHARACTERS = 1_000_000
# A notebook's file holds the rows that its cells printed, so only the code that the scan kept is sent.
_NOT_WHOLE = (".ipynb", ".zip", ".gz")
_MOVES_DATA = re.compile(
    r"\bselect\b[\s\S]{1,2000}?\bfrom\b|\b(?:insert|merge)\s+into\b|\b(?:create|truncate|into)\s+table\b"
    r"|\bupdate\s+\S+\s+set\b|(?<![a-z])(?:[pm]y?sql|sqlplus|sqlldr|sqlcmd|snowsql|bcp|bq|hdfs|sqoop|jdbc|odbc|spark"
    r"|kafka|parquet|csv|dataset|libname)(?![a-z])|\b(?:s3|gs)://|(?:read|write|saveAs)_?table|sql_?table|sqlcommand",
    re.IGNORECASE,
)


class Why(StrEnum):
    GAPS = "gaps"
    SCRIPT = "script"
    DOCUMENT = "document"


@dataclass(frozen=True)
class Passage:
    """One file, or one piece of code that has no file, as Claude would see it."""

    area: str
    place: str
    why: Why
    text: str = ""
    problem: str = ""
    """Why it cannot be sent."""
    path: Path | None = None
    gapped: Sequence[Definition] = ()
    original: prose.Prose | None = None
    """Tells the places in the file. None where the text is not the file's."""
    changed: date | None = field(default=None, compare=False)

    @cached_property
    def digest(self) -> str:
        return digest_of(self.text)

    @cached_property
    def words(self) -> set[str]:
        return words_of(self.text)

    @cached_property
    def near(self) -> set[DatasetRef]:
        return {ref for one in self.gapped for ref in (one.dataset, *one.inputs) if ref}

    def place_of(self, line_index: int) -> tuple[int | None, int | None]:
        """The line and page in the file of a line of `text`, which redaction never moves."""
        if self.original is None:
            return None, None
        offset = self._starts[min(line_index, len(self._starts) - 1)]
        return self.original.line_at(offset), self.original.page_at(offset)

    @cached_property
    def _starts(self) -> list[int]:
        return [0, *(end.end() for end in re.finditer("\n", self.original.text if self.original else ""))]


def is_readable(gap: Gap) -> bool:
    """No reading of the code reveals a schema that is not in it, or mends code that is wrong."""
    return gap.kind is not GapKind.UNKNOWN_SCHEMA and not gap.invalid


def gapped_by_source(known: Known) -> dict[str, list[Definition]]:
    found = defaultdict(list)
    for definition in known.graph.definitions():
        if definition.basis is not Basis.INFERRED and any(map(is_readable, definition.gaps)):
            found[definition.source].append(definition)
    return found


def passages_of(
    area: Area, gapped: Sequence[Definition], known: Known, exclude: Sequence[str]
) -> Iterator[Passage]:
    setting = area.setting
    root = setting.path if setting else None
    by_place = defaultdict(list)
    for definition in gapped:
        by_place[definition.file or definition.job or ""].append(definition)
    is_code = area.kind in CODE_KINDS
    files = {setting.place_of(file): file for file in setting.files} if setting and is_code else {}
    for place, definitions in sorted(by_place.items()):
        if place and not matches(place, exclude) and (found := _gaps(area, place, definitions, files, known)):
            yield found
    for file in area.others if setting else ():
        place = setting.place_of(file) if setting else ""
        if place in by_place or matches(place, exclude) or leaves(file, root):
            continue
        why = Why.DOCUMENT if has_suffix(file, prose.SUFFIXES) else Why.SCRIPT
        found = read_passage(area, place, why, file, known)
        if found.problem or _is_worth_reading(found, known):
            yield found


def read_passage(
    area: Area, place: str, why: Why, file: Path, known: Known, gapped: Sequence[Definition] = ()
) -> Passage:
    try:
        data = bytes_of(file, "it")
        original = prose.read_prose(data, file.name) if why is Why.DOCUMENT else as_prose(decode_text(data))
        text = to_send(original.text, known, is_printed=original.paged)
    except (LineageError, ValueError, OSError) as error:
        return Passage(area.name, place, why, problem=str(error), path=file)
    return Passage(area.name, place, why, text, "", file, gapped, original, area.changed(place))


def as_prose(text: str) -> prose.Prose:
    return prose.read_prose(text.encode(errors="replace"), "code.txt")


def to_send(text: str, known: Known, *, is_printed: bool = False) -> str:
    if len(text) > MAX_CHARACTERS:
        raise ValueError(f"it holds more than {MAX_CHARACTERS:,} characters")
    text = sendable(without_rows(text, known.is_header))
    return without_printed_rows(text) if is_printed else text


def _gaps(
    area: Area, place: str, gapped: Sequence[Definition], files: Mapping[str, Path], known: Known
) -> Passage | None:
    file, root = files.get(place), area.setting.path if area.setting else None
    if file and leaves(file, root):
        return None
    if file and not has_suffix(file, _NOT_WHOLE):
        return read_passage(area, place, Why.GAPS, file, known, gapped)
    code = "\n\n".join(dict.fromkeys(one.code for one in gapped if one.code and one.dialect is not None))
    try:
        text = to_send(code, known)
    except ValueError as error:
        return Passage(area.name, place, Why.GAPS, problem=str(error), path=file)
    return Passage(area.name, place, Why.GAPS, text, path=file, gapped=gapped) if text.strip() else None


def _is_worth_reading(passage: Passage, known: Known) -> bool:
    if passage.why is Why.DOCUMENT:
        return bool(passage.text.strip()) and not prose.is_generated(passage.text)
    qualified = (ref.name.lower().split(".")[-2:] for ref in known.named_in(passage.words))
    text = passage.text.lower()
    named = any(len(parts) > 1 and ".".join(parts) in text for parts in qualified)
    return named or bool(_MOVES_DATA.search(passage.text))
