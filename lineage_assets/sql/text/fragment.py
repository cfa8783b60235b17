"""A run of tokens that still knows its text and its line."""

import bisect
import re
from collections.abc import Container, Iterable, Iterator
from functools import cached_property
from typing import NamedTuple

from lineage_assets.sql.dialects import Rules
from lineage_assets.sql.text.lexer import Kind, Token, tokenize

_CLOSERS = {"(": ")", "[": "]", "CASE": "END"}
_ESCAPES = {"n": "\n", "t": "\t", "r": "\r"}


class Edit(NamedTuple):
    """Replaces the tokens from `start` up to, not including, `stop`."""

    start: int
    stop: int
    text: str = ""


class Document:
    def __init__(self, text: str, first_line: int, rules: Rules) -> None:
        self.text = text
        self.first_line = first_line
        self.rules = rules

    @cached_property
    def _line_ends(self) -> list[int]:
        return [match.start() for match in re.finditer("\n", self.text)]

    def line_at(self, offset: int) -> int:
        return self.first_line + bisect.bisect_left(self._line_ends, offset)


class Fragment:
    def __init__(self, document: Document, tokens: list[Token]) -> None:
        self.document = document
        self.tokens = tokens

    @classmethod
    def of(cls, text: str, first_line: int, rules: Rules) -> "Fragment":
        return cls(Document(text, first_line, rules), tokenize(text, rules))

    def __len__(self) -> int:
        return len(self.tokens)

    def __getitem__(self, span: slice) -> "Fragment":
        return Fragment(self.document, self.tokens[span])

    @property
    def family(self) -> str:
        return self.document.rules.family

    @property
    def text(self) -> str:
        return self.document.text[self.tokens[0].start : self.tokens[-1].end] if self.tokens else ""

    @property
    def line(self) -> int:
        return self.document.line_at(self.tokens[0].start) if self.tokens else self.document.first_line

    def word(self, index: int) -> str:
        """The word or symbol there; empty for other tokens, and outside the fragment."""
        return self.tokens[index].word if 0 <= index < len(self.tokens) else ""

    def kind(self, index: int) -> Kind | None:
        return self.tokens[index].kind if 0 <= index < len(self.tokens) else None

    def has(self, words: str, index: int = 0) -> bool:
        return all(self.word(index + n) == word for n, word in enumerate(words.split()))

    def is_name(self, index: int) -> bool:
        return self.kind(index) in (Kind.WORD, Kind.NAME)

    def value(self, index: int) -> str:
        """A token without its quotes and escapes."""
        if not 0 <= index < len(self.tokens):
            return ""
        token = self.tokens[index]
        text = self.document.text[token.start : token.end]
        if token.kind is Kind.NAME:
            return text[1:-1].replace(text[-1] * 2, text[-1])
        return _unquoted(text, self.document.rules) if token.kind is Kind.STRING else text

    def outer(self, start: int = 0) -> Iterator[int]:
        """The indexes of the tokens outside brackets and CASE expressions, opening brackets included."""
        closers: list[str] = []
        for index in range(start, len(self.tokens)):
            word = self.tokens[index].word
            if not closers or word == ";":
                yield index
            if word in _CLOSERS and (word != "CASE" or self.word(index - 1) not in (".", "END")):
                closers.append(_CLOSERS[word])
            elif closers and word == closers[-1] and self.word(index - 1) != ".":
                closers.pop()
            elif word == ";":
                closers.clear()  # A bracket that is never closed costs only its own statement.

    def find(self, words: Container[str], start: int = 0) -> int | None:
        return next((index for index in self.outer(start) if self.tokens[index].word in words), None)

    def find_phrase(self, phrase: str, start: int = 0) -> int | None:
        first = phrase.partition(" ")[0]
        return next(
            (i for i in self.outer(start) if self.tokens[i].word == first and self.has(phrase, i)), None
        )

    def until(self, words: Container[str], start: int = 0) -> int:
        """Like `find`, but the end of the fragment if there is none."""
        found = self.find(words, start)
        return len(self.tokens) if found is None else found

    def after_brackets(self, index: int) -> int:
        """The index after the bracket that closes the one at `index`."""
        depth = 0
        for position in range(index, len(self.tokens)):
            word = self.tokens[position].word
            depth += (word == "(") - (word == ")")
            if depth == 0:
                return position + 1
        return len(self.tokens)

    def is_closed(self, index: int) -> bool:
        words = [token.word for token in self.tokens[index : self.after_brackets(index)]]
        return words.count("(") == words.count(")")

    def inside(self, index: int) -> "Fragment":
        return self[index + 1 : self.after_brackets(index) - 1]

    def after_name(self, index: int) -> int:
        """The index after the dotted name that starts at `index`. BigQuery's may hold dashes."""
        index += self.word(index) == ":"
        while self.word(index + 1) in (".", "..") or (self.word(index + 1) == "-" and self._touch(index)):
            index += 2
        return min(index + 1, len(self.tokens))

    def _touch(self, index: int) -> bool:
        return self.family == "bigquery" and self.tokens[index].end == self.tokens[index + 1].start

    def name_parts(self) -> list[str]:
        parts = [self.value(index) for index in range(len(self)) if self.word(index) not in (".", "..", ":")]
        return ".".join(parts).replace(".-.", "-").split(".") if self.family == "bigquery" else parts

    def split(self, separator: str = ",") -> list["Fragment"]:
        cuts = [index for index in self.outer() if self.tokens[index].word == separator]
        spans = zip([-1, *cuts], [*cuts, len(self.tokens)], strict=True)
        return [self[after + 1 : stop] for after, stop in spans if after + 1 < stop]

    def edited(self, edits: Iterable[Edit]) -> "Fragment":
        """A new fragment in which every remaining token is on the line that it was on."""
        source, pieces, done = self.document.text, [], 0
        edits = sorted(edits)
        if not edits or not self.tokens:
            return self
        position = self.tokens[0].start
        for start, stop, text in edits:
            if start < done:
                continue
            begin = self.tokens[start].start if start < len(self.tokens) else self.tokens[-1].end
            end = self.tokens[min(stop, len(self.tokens)) - 1].end if stop > start else begin
            lost_lines = source.count("\n", begin, end) - text.count("\n")
            pieces += [
                source[position:begin],
                f" {text} " if stop == start or not text else text,
                "\n" * lost_lines,
            ]
            position, done = max(end, begin), stop
        pieces.append(source[position : self.tokens[-1].end])
        return Fragment.of("".join(pieces), self.line, self.document.rules)

    def without_comments(self) -> "Fragment":
        source, pieces = self.document.text, []
        for token, following in zip(self.tokens, [*self.tokens[1:], None], strict=False):
            between = source[token.end : following.start] if following else ""
            pieces += [source[token.start : token.end], "\n" * between.count("\n") or " " * bool(between)]
        text = "".join(pieces)
        return self if text == self.text else Fragment.of(text, self.line, self.document.rules)

    def prefixed(self, text: str) -> "Fragment":
        return self.edited([Edit(0, 0, text)])


def _unquoted(text: str, rules: Rules) -> str:
    if text.startswith("$"):
        tag = text.index("$", 1) + 1
        return text[tag:-tag]
    quote = text[-1]
    prefix, _, body = text.partition(quote)
    prefix, body = prefix.lower(), body[:-1]
    if "q" in prefix:
        return body[1:-1]
    if rules.family == "bigquery" and len(body) >= 4 and body[:2] == body[-2:] == quote * 2:
        body = body[2:-2]
    if "r" in prefix:
        return body
    if "e" in prefix or "\\" in rules.dialect.tokenizer_class.STRING_ESCAPES:
        return re.sub(
            rf"\\(.)|{quote * 2}", lambda m: _ESCAPES.get(m[1], m[1] or quote), body, flags=re.DOTALL
        )
    return body.replace(quote * 2, quote)
