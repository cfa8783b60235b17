"""The only calls into sqlglot's parser and generator, with the limits that keep them safe."""

import logging
import re
from collections.abc import Container, Iterator
from contextlib import contextmanager
from contextvars import ContextVar

from sqlglot import exp
from sqlglot.errors import ErrorLevel, ParseError, TokenError
from sqlglot.tokenizer_core import Token, TokenType

from lineage_assets.sql.dialects import Rules
from lineage_assets.sql.limits import MAX_NESTING, MAX_STATEMENT_CHARACTERS, MAX_TYPE_NESTING, LimitError

_OPENING = (TokenType.L_PAREN, TokenType.L_BRACKET, TokenType.L_BRACE, TokenType.CASE)
_CLOSING = (TokenType.R_PAREN, TokenType.R_BRACKET, TokenType.R_BRACE, TokenType.END)
_CONTAINERS = (TokenType.ARRAY, TokenType.STRUCT, TokenType.MAP)
_JOIN_WORDS = (TokenType.JOIN, TokenType.ON, TokenType.USING, TokenType.CROSS, TokenType.NATURAL)
_WATCHED = frozenset((*_OPENING, *_CLOSING, *_JOIN_WORDS, TokenType.LT))
_MAX_BARE_JOINS = 10
_MAX_SHOWN = 2000

_ours: ContextVar[bool] = ContextVar("ours", default=False)
# sqlglot logs the text of what it cannot read, which may hold a secret. We report a gap instead.
logging.getLogger("sqlglot").addFilter(lambda _: not _ours.get())


@contextmanager
def quietly() -> Iterator[None]:
    """Around each call of sqlglot, whose warnings would put SQL in the log."""
    reset = _ours.set(True)
    try:
        yield
    finally:
        _ours.reset(reset)


class UnparsedError(Exception):
    def __init__(self, reason: str, line: int = 1) -> None:
        super().__init__(reason)
        self.line = line


class BareJoinsError(UnparsedError):
    pass


class Syntax:
    def __init__(self, rules: Rules) -> None:
        self._dialect = rules.dialect
        self._type_words = rules.dialect.parser_class.TYPE_TOKENS
        self._generator = rules.dialect.generator(
            comments=False, unsupported_level=ErrorLevel.IGNORE, normalize_functions="upper"
        )

    @quietly()
    def parse(self, text: str) -> exp.Expr:
        """One statement. Raises UnparsedError or LimitError."""
        check_length(text)
        try:
            tokens = self._dialect.tokenize(text)
            if not text.isascii() and (curly := next(filter(_has_curly_quote, tokens), None)):
                raise UnparsedError("it has a typographic quote where SQL needs a straight one", curly.line)
            _check_shape(tokens, self._type_words)
            trees = [tree for tree in self._dialect.parser().parse(tokens, text) if _is_statement(tree)]
        except ParseError as error:
            raise _explained(error) from None
        except TokenError:
            raise UnparsedError("a quote or a comment is never closed") from None
        except RecursionError:
            raise LimitError("it is nested too deeply") from None
        except (ValueError, TypeError, AttributeError, LookupError, AssertionError, ArithmeticError):
            raise UnparsedError("the parser could not make sense of it") from None
        if len(trees) != 1 or trees[0] is None or isinstance(trees[0], exp.Command):
            raise UnparsedError("this form of statement is not known")
        return trees[0]

    @quietly()
    def render(self, node: exp.Expr) -> str:
        """May change the tree, so it is for after resolving, or for a leaf."""
        try:
            text = self._generator.sql(node).strip()
        except (RecursionError, ValueError, TypeError, AttributeError, LookupError, AssertionError):
            return "(an expression that cannot be shown)"
        return text if len(text) <= _MAX_SHOWN else f"{text[:_MAX_SHOWN]} ..."


def check_length(statement: str) -> None:
    if len(statement) > MAX_STATEMENT_CHARACTERS:
        raise LimitError(f"it is longer than {MAX_STATEMENT_CHARACTERS:,} characters")


def spelled(node: exp.Expr) -> str:
    """One spelling for a fingerprint, whatever the comments, spacing and case of names."""
    return node.sql(comments=False, normalize=True, unsupported_level=ErrorLevel.IGNORE)


def _is_statement(tree: exp.Expr | None) -> bool:
    return tree is not None and not isinstance(tree, exp.Semicolon)


def _has_curly_quote(token: Token) -> bool:
    return token.token_type is TokenType.VAR and any(
        quote in token.text for quote in "\u2018\u2019\u201c\u201d"
    )


def _check_shape(tokens: list[Token], type_words: Container[TokenType]) -> None:
    """Refuses the few shapes on which the parser overflows the stack, or backtracks without end."""
    opened: list[bool] = []  # For each open bracket, whether a type's name opened it.
    typed = bare_joins = run = 0
    kinds = [token.token_type for token in tokens]
    for index in [index for index, kind in enumerate(kinds) if kind in _WATCHED]:
        kind, before = kinds[index], kinds[index - 1]
        if kind in _OPENING:
            opened.append(before in type_words and kind is not TokenType.CASE)
            typed += opened[-1]
            run = run + 1 if before is TokenType.R_BRACKET else 0
        elif kind in _CLOSING:
            typed -= opened.pop() if opened else 0
        elif kind is TokenType.LT:
            run = run + 1 if before in _CONTAINERS and not _closed_since(kinds, index) else 0
        else:
            bare_joins = max(
                -2, bare_joins + (before is not TokenType.ARRAY if kind is TokenType.JOIN else -1)
            )
        if len(opened) > MAX_NESTING or run > MAX_NESTING:
            raise LimitError(f"it is nested more than {MAX_NESTING} deep")
        if typed > MAX_TYPE_NESTING:
            raise LimitError(
                f"its arrays, structs or conversions are nested more than {MAX_TYPE_NESTING} deep"
            )
        if bare_joins > _MAX_BARE_JOINS:
            raise BareJoinsError("too many of its joins have no condition")


def _closed_since(kinds: list[TokenType], index: int) -> bool:
    """Whether a `>` lies between this `<` and the one before it."""
    position = index - 1
    while position > 0 and kinds[position] not in (TokenType.LT, TokenType.GT):
        position -= 1
    return kinds[position] is not TokenType.LT


def _explained(error: ParseError) -> UnparsedError:
    first = error.errors[0] if error.errors else {}
    near = " ".join(str(first.get("highlight") or "").split())[:40]
    reason = str(first.get("description") or "")
    reason = (
        "unexpected text" if re.search("<class|<Token|Unexpected token", reason) or not reason else reason
    )
    shown = near if re.fullmatch(r"[\w\s(),.=*<>]{1,40}", near) else ""  # A string may be a secret.
    return UnparsedError(
        f"{reason[0].lower()}{reason[1:]}" + (f" near '{shown}'" if shown else ""), first.get("line") or 1
    )
