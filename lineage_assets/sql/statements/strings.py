"""Works out the strings that an expression can give, which is how dynamic SQL is read."""

import itertools
import re
from collections.abc import Callable, Sequence

from sqlglot import exp

from lineage_assets.sql.memory import MAX_TEXTS, Memory
from lineage_assets.sql.query.functions import function_name
from lineage_assets.sql.text.templates import Holes

Texts = tuple[str, ...]

_MAX_LENGTH = 1_000_000
_FORMAT_FIELD = re.compile(r"%(?:(\d+)\$)?-?\d*([sILtTd%])")
_SAME = frozenset("paren cast trim ltrim rtrim to_char to_varchar subquery alias identifier".split())


def possible_texts(node: exp.Expr, memory: Memory, holes: Holes) -> Texts:
    """Each unknown piece is a hole in the text. Nothing is returned if no piece is known."""
    return _Evaluator(memory, holes).known(node)


class _Evaluator:
    def __init__(self, memory: Memory, holes: Holes) -> None:
        self.memory = memory
        self.holes = holes

    def known(self, node: exp.Expr) -> Texts:
        if isinstance(node, exp.Literal | exp.National | exp.RawString | exp.Heredoc | exp.ByteString):
            return (node.name,)
        if isinstance(node, exp.Column | exp.Parameter | exp.Placeholder):
            name = node.name.lower()
            held = self.memory.variables.get(f"@{name}" if isinstance(node, exp.Parameter) else name)
            held = held or self.memory.variables.get(name)
            return held.texts if held and not node.args.get("table") else ()
        if isinstance(node, exp.Add | exp.DPipe):
            operands = list(node.flatten())
            is_text = isinstance(node, exp.DPipe) or not any(operand.is_number for operand in operands)
            return self._built(operands, lambda *pieces: "".join(pieces)) if is_text else ()
        if isinstance(node, exp.Select) and len(node.expressions) == 1 and not node.args.get("from_"):
            return self.known(node.expressions[0])
        if isinstance(node, exp.Case | exp.If | exp.Coalesce | exp.Array):
            return self._any_of(_results(node))
        return self._function(node)

    def _function(self, node: exp.Expr) -> Texts:
        name, arguments = function_name(node), list(node.iter_expressions())
        if isinstance(node, exp.Convert):
            return self.known(node.expression)
        if not arguments:
            return ()
        if name in _SAME or name == "dynamic_identifier":
            return self.known(arguments[0])
        if name in ("chr", "char") and arguments[0].name in ("9", "10", "13", "32", "34", "39"):
            return (chr(int(arguments[0].name)),)
        builders: dict[str, Callable[..., str]] = {
            "concat": lambda *pieces: "".join(pieces),
            "concat_ws": lambda separator, *pieces: separator.join(pieces),
            "replace": lambda text, old="", new="", *_: text.replace(old, new) if old else text,
            "format": _formatted,
            "quotename": lambda text, mark="[", *_: _literal(text) if mark == "'" else f"[{text}]",
            "quote_ident": _identifier,
            **dict.fromkeys(("quote_literal", "quote_nullable", "quote"), _literal),
            **dict.fromkeys(("upper", "lower"), lambda text, *_: text),
        }
        return self._built(arguments, builders[name]) if name in builders else ()

    def _built(self, arguments: Sequence[exp.Expr], build: Callable[..., str]) -> Texts:
        known = [self.known(argument) for argument in arguments]
        if not any(known):
            return ()
        options = [texts or (self._hole(argument),) for texts, argument in zip(known, arguments, strict=True)]
        choices = list(itertools.islice(itertools.product(*options), MAX_TEXTS + 1))
        if len(choices) > MAX_TEXTS or any(_longest(choice) > _MAX_LENGTH for choice in choices):
            return ()
        return tuple(dict.fromkeys(build(*choice) for choice in choices))

    def _any_of(self, nodes: Sequence[exp.Expr]) -> Texts:
        known = [self.known(node) for node in nodes]
        options = [texts or (self._hole(node),) for texts, node in zip(known, nodes, strict=True)]
        texts = tuple(dict.fromkeys(text for option in options for text in option))
        return texts if any(known) and len(texts) <= MAX_TEXTS else ()

    def _hole(self, node: exp.Expr) -> str:
        named = node.find(exp.Column, exp.Parameter, exp.Placeholder)
        return self.holes.add(f"<{named.name if named else function_name(node)}>", dynamic=True)


def _longest(pieces: Sequence[str]) -> int:
    """An upper bound for what any builder makes of these, as REPLACE can multiply a length."""
    lengths = sorted(map(len, pieces), reverse=True)
    return max(sum(lengths), lengths[0] * (lengths[1] if len(lengths) > 1 else 1) // 100)


def _results(node: exp.Expr) -> list[exp.Expr]:
    if isinstance(node, exp.Coalesce | exp.Array):
        return list(node.iter_expressions())
    branches = node.args["ifs"] if isinstance(node, exp.Case) else [node]
    otherwise = node.args.get("default") or node.args.get("false")
    return [*(branch.args["true"] for branch in branches), *([otherwise] if otherwise else [])]


def _literal(text: str, *_: str) -> str:
    return "'" + text.replace("'", "''") + "'"


def _identifier(text: str, *_: str) -> str:
    return text if re.fullmatch(r"[a-z_][a-z0-9_]*", text) else '"' + text.replace('"', '""') + '"'


def _formatted(template: str, *arguments: str) -> str:
    positions = itertools.count()

    def fill(match: re.Match[str]) -> str:
        if match[2] == "%":
            return "%"
        position = int(match[1]) - 1 if match[1] else next(positions)
        text = arguments[position] if 0 <= position < len(arguments) else ""
        return _identifier(text) if match[2] == "I" else _literal(text) if match[2] in "LT" else text

    return _FORMAT_FIELD.sub(fill, template)
