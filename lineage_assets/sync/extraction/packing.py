"""Cuts long files into pieces, and packs related pieces into requests of 50 to 100 KB."""

import re
import zlib
from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import cache

from lineage_assets.claude.options import ClaudeOptions
from lineage_assets.claude.request import key_for, schema_of
from lineage_assets.model.source import digest_of
from lineage_assets.sync.extraction.known import Known
from lineage_assets.sync.extraction.passages import Passage, Why
from lineage_assets.sync.extraction.prompt import INSTRUCTIONS, Answer, Piece

LEAST, MOST = 50_000, 100_000
_FRAME = 300
"""About what the tags around a piece take."""
_LONGEST_PIECE = MOST // 2 - 2 * _FRAME
"""Two fit a request, so one that is closed for want of room is over half full."""


def pieces_of(passage: Passage, options: ClaudeOptions) -> list[Piece]:
    """The key leaves out the known schemas, or one new column would have every file sent again."""
    asked = (_prompt_digest(), options.conventions, passage.why is Why.DOCUMENT)
    return [Piece(passage, text, key_for(options, *asked, text)) for text in _cut(passage.text)]


def packed(pieces: Sequence[Piece], known: Known) -> list[list[Piece]]:
    """A family of files that fits a request is split only if the request before it would be under `LEAST`."""
    batches: list[list[Piece]] = []
    size = MOST
    for family in _families(pieces, known):
        if size >= LEAST and size + sum(piece.size + _FRAME for piece in family) > MOST:
            size = MOST
        for piece in family:
            if size + piece.size + _FRAME > MOST:
                batches.append([])
                size = 0
            batches[-1].append(piece)
            size += piece.size + _FRAME
    return batches


@cache
def _prompt_digest() -> str:
    return digest_of(INSTRUCTIONS, schema_of(Answer))


def _families(pieces: Sequence[Piece], known: Known) -> list[list[Piece]]:
    """Files that name one table, directly or through others. A table that most of them name joins none."""
    naming = defaultdict(list)
    for number, piece in enumerate(pieces):
        for name in (piece.passage.place, *piece.passage.near, *known.named_in(piece.passage.words)):
            naming[name].append(number)
    heads = list(range(len(pieces)))

    def head(number: int) -> int:
        while heads[number] != number:
            heads[number] = heads[heads[number]]
            number = heads[number]
        return number

    for numbers in naming.values():
        if sum(pieces[number].size for number in numbers) <= MOST:
            for number in numbers:
                heads[head(number)] = head(numbers[0])
    families = defaultdict(list)
    for number in sorted(range(len(pieces)), key=lambda number: pieces[number].passage.place):
        families[head(number)].append(pieces[number])
    return list(families.values())


def _cut(text: str) -> Iterator[str]:
    """A file that fits a request stays whole. Else the lines decide the cuts, so an edit seldom moves one."""
    data, start = text.encode(), 0
    longest = MOST - _FRAME if len(data) <= MOST - _FRAME else _LONGEST_PIECE
    while len(data) - start > longest:
        end = _best_cut(data, start + longest // 2, start + longest)
        yield data[start:end].decode()
        start = end
    yield data[start:].decode()


def _best_cut(data: bytes, first: int, last: int) -> int:
    for boundary in (rb"\n\n+", rb"\n", rb" "):
        if ends := [first + found.end() for found in re.finditer(boundary, data[first:last])]:
            return min(ends, key=lambda end: zlib.crc32(data[end : end + 80]))
    while data[last] & 0xC0 == 0x80:  # Inside a character.
        last -= 1
    return last
