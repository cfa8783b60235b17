"""A script as a flat list of its statements, with those inside routines, branches and loops."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from lineage_assets.model.dialect_signs import guess_dialect
from lineage_assets.sql.dialects import rules_for
from lineage_assets.sql.limits import LimitError
from lineage_assets.sql.script.blocks import Reader
from lineage_assets.sql.script.nodes import Block, Choice, Declaration, Loop, Node, Return, Routine
from lineage_assets.sql.text.fragment import Fragment
from lineage_assets.sql.text.lexer import Kind

Words = tuple[str, ...]


class Statement(NamedTuple):
    words: Words
    """In lower case, but for strings."""
    line: int
    routine: str = ""
    guards: Words = ()
    """The conditions and loops that it runs under."""
    heads: Routine | None = None
    """Given for the part of a routine's definition that is not its SQL body."""


def statements_of(script: str, dialect: str) -> list[Statement]:
    found: list[Statement] = []
    try:
        for node, text in Reader(Fragment.of(script, 1, rules_for(dialect or guess_dialect(script)))).units():
            if isinstance(node, Routine):
                found.append(Statement(_head(node, text), text.line, ".".join(node.name), heads=node))
            found += _inside([node], None, ())
    except (LimitError, RecursionError):
        pass  # The engine reports this as a gap.
    return found


def _inside(nodes: Sequence[Node], routine: Routine | None, guards: Words) -> Iterator[Statement]:
    name = ".".join(routine.name) if routine else ""
    for node in nodes:
        if isinstance(node, Fragment) and len(node):
            yield Statement(_words(node), node.line, name, guards)
        elif isinstance(node, Return) and not (routine and routine.is_function):
            yield Statement(("return",), node.value.line, name, guards)
        elif isinstance(node, Routine):
            yield from _inside(node.body, node, ())
        elif isinstance(node, Block):
            yield from _inside(node.body, routine, guards)
            for handler in node.handlers:
                yield from _inside(handler, routine, (*guards, "exception"))
        elif isinstance(node, Loop):
            yield from _inside(node.body, routine, (*guards, "loop", *_words(node.header)))
        elif isinstance(node, Choice):
            tried = guards
            for condition, body in node.arms:
                tried = (*tried, "else") if condition is None else (*tried, "if", *_words(condition))
                yield from _inside(body, routine, tried)


def _head(routine: Routine, text: Fragment) -> Words:
    """Its name, parameters and options. In another language, its body too."""
    words = _words(text)
    start = words.index(name) if (name := routine.name[-1].lower()) in words else 0
    first = next(_fragments(routine.body), None)
    if first is None:
        return words[start:]
    if first.document is text.document:
        return words[start : text.tokens.index(first.tokens[0])]
    body = max(words, key=len)
    return tuple(word for word in words[start:] if word is not body)


def _fragments(nodes: Sequence[Node]) -> Iterator[Fragment]:
    for node in nodes:
        if isinstance(node, Block | Routine):
            yield from _fragments(node.body)
        elif isinstance(node, Loop):
            yield from _fragments([node.header, *node.body])
        elif isinstance(node, Choice):
            for condition, body in node.arms:
                yield from _fragments(body if condition is None else [condition, *body])
        elif isinstance(node, Declaration | Return):
            yield from _fragments([node.text if isinstance(node, Declaration) else node.value])
        elif len(node):
            yield node


def _words(text: Fragment) -> Words:
    return tuple(
        f"'{text.value(at)}'" if token.kind is Kind.STRING else text.value(at).lower()
        for at, token in enumerate(text.tokens)
    )
