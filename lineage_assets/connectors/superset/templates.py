"""Fills in Superset's Jinja from its syntax tree. Jinja only parses: nothing is compiled or run.

What a viewer chooses, such as a filter's values, is not known. So a template has several forms, which
between them take every branch that depends on such a choice.
"""

import operator
import re
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple

import jinja2
from jinja2 import nodes

MOST_FORMS = 16
_MOST_STEPS = 100_000
_LONGEST = 1_000_000
_PARSER = jinja2.Environment()
_VALUES = frozenset(
    "current_user_id current_username current_user_email current_user_roles filter_values get_filters "
    "from_dttm to_dttm row_limit row_offset time_grain".split()
)
"""Superset's names that stand for a value, and never for SQL."""
_COMPARISONS: dict[str, Callable[[Any, Any], Any]] = {
    "eq": operator.eq,
    "ne": operator.ne,
    "in": lambda item, items: item in items,
    "notin": lambda item, items: item not in items,
}

Macros = Mapping[str, Callable[..., str | None]]
"""`dataset` and `metric`. Each gives SQL, or None if it cannot tell."""


class TemplateError(Exception):
    """The message says what could not be followed."""


@dataclass(frozen=True, slots=True)
class _Unknown:
    name: str
    is_value: bool = False
    sql: str | None = None
    """What it renders as, where only its values are unknown."""


class _TimeFilter(NamedTuple):
    from_expr: str = "'{from_dttm}'"
    to_expr: str = "'{to_dttm}'"


def forms_of(template: str, names: Mapping[str, object], macros: Macros) -> list[str]:
    """What may be any SQL stays as `{{ name }}`, for which the SQL engine gives a gap."""
    if "{{" not in template and "{%" not in template and "{#" not in template:
        return [template]
    try:
        body = _PARSER.parse(template).body
        forms: dict[str, None] = {}
        taken: dict[int, int] = {}
        for _ in range(MOST_FORMS):
            filler = _Filler(dict(names), macros, taken)
            filler.block(body)
            forms["".join(filler.pieces)] = None
            if not filler.advance():
                return list(forms)
    except jinja2.TemplateSyntaxError as error:
        raise TemplateError(f"Its Jinja is not valid, on line {error.lineno}: {error.message}") from None
    except RecursionError:
        raise TemplateError("Its Jinja is nested too deeply.") from None
    raise TemplateError(f"Its Jinja has more than {MOST_FORMS} forms. Simplify its conditions.")


class _Filler:
    def __init__(self, names: dict[str, object], macros: Macros, taken: dict[int, int]) -> None:
        self.pieces: list[str] = []
        self._names, self._macros, self._taken = names, macros, taken
        self._choices: dict[int, tuple[int, list[int]]] = {}
        """For each open `if` that was met: how many branches it has, and the open ones inside it."""
        self._steps = self._size = self._quotes = 0

    def advance(self) -> bool:
        """Moves each choice on to its next branch, once those inside it are through. False: all are."""
        open_ = {key for key, (count, _) in self._choices.items() if self._taken.get(key, 0) + 1 < count}
        for key in open_:
            if open_.isdisjoint(self._choices[key][1]):
                self._taken[key] = self._taken.get(key, 0) + 1
        return bool(open_)

    def block(self, body: Iterable[nodes.Node]) -> None:
        for node in body:
            if isinstance(node, nodes.Output):
                for part in node.nodes:
                    self._write(self._value(part))
            elif isinstance(node, nodes.If):
                self._if(node)
            elif isinstance(node, nodes.For):
                self._for(node)
            elif isinstance(node, nodes.Assign):
                self._bind(node.target, self._value(node.node))
            else:
                what = type(node).__name__.lower()
                raise TemplateError(
                    f"Its Jinja has a statement that is not followed ({what}, line {node.lineno})."
                )

    def _spend(self, size: int = 0) -> None:
        self._steps, self._size = self._steps + 1, self._size + size
        if self._steps > _MOST_STEPS or self._size > _LONGEST:
            raise TemplateError("Its Jinja gives too much text, or loops too long. Simplify it.")

    def _write(self, value: object) -> None:
        if isinstance(value, list | dict | _TimeFilter):
            value = _Unknown("list")
        if not isinstance(value, _Unknown):
            text = str(value)
        elif self._quotes % 2:
            text = f"{{{value.name}}}"
        else:
            text = value.sql or (f"'{{{value.name}}}'" if value.is_value else f"{{{{ {value.name} }}}}")
        self._spend(len(text))
        self._quotes += re.sub(r"--[^\n']*'[^\n]*\n", "", text).count("'") if "'" in text else 0
        self.pieces.append(text)

    def _if(self, node: nodes.If) -> None:
        branches: list[list[nodes.Node]] = []
        for part in (node, *node.elif_):
            test = self._value(part.test)
            if test:
                branches.append(part.body)
            if test and not isinstance(test, _Unknown):
                break
        else:
            # Leaving text out adds no column, but leaving a name as it was may.
            if node.else_ or not branches or any(node.find_all(nodes.Assign)):
                branches.append(node.else_)
        before = set(self._choices)
        self.block(branches[min(self._taken.get(id(node), 0), len(branches) - 1)])
        if len(branches) > 1:
            self._choices[id(node)] = len(branches), [key for key in self._choices if key not in before]

    def _for(self, node: nodes.For) -> None:
        items = self._value(node.iter)
        if node.test or node.else_:
            raise TemplateError(f"Its Jinja has a loop with `if` or `else` (line {node.lineno}).")
        turns = list(items) if isinstance(items, list | dict) else [_combined([items], "item")]
        outer = dict(self._names)
        for number, item in enumerate(turns):
            self._spend()
            self._names["loop"] = {"first": not number, "last": number == len(turns) - 1, "index": number + 1}
            self._bind(node.target, item)
            self.block(node.body)
        self._names = outer

    def _bind(self, target: nodes.Node, value: object) -> None:
        if isinstance(target, nodes.Name):
            self._names[target.name] = value
        elif isinstance(target, nodes.Tuple):
            fits = isinstance(value, list) and len(value) == len(target.items)
            for number, item in enumerate(target.items):
                self._bind(item, value[number] if fits and isinstance(value, list) else _Unknown("item"))

    def _value(self, node: nodes.Node) -> Any:
        self._spend()
        match node:
            case nodes.TemplateData():
                return node.data
            case nodes.Const():
                return node.value
            case nodes.Name():
                return self._names.get(node.name, _Unknown(node.name, node.name in _VALUES))
            case nodes.List() | nodes.Tuple():
                return [self._value(item) for item in node.items]
            case nodes.Getattr():
                return _item(self._value(node.node), node.attr)
            case nodes.Getitem():
                return _item(self._value(node.node), self._value(node.arg))
            case nodes.Call():
                return self._call(node)
            case nodes.Filter() if node.node:
                return self._filter(node.name, self._value(node.node), [self._value(a) for a in node.args])
            case nodes.Not():
                value = self._value(node.node)
                return value if isinstance(value, _Unknown) else not value
            case nodes.Compare() if len(node.ops) == 1 and node.ops[0].op in _COMPARISONS:
                left, right = self._value(node.expr), self._value(node.ops[0].expr)
                if isinstance(left, str) and (isinstance(right, str) or _is_texts(right)):
                    return _COMPARISONS[node.ops[0].op](left, right)
                return _Unknown("condition", True)
            case nodes.Concat() | nodes.Add():
                return self._joined([self._value(part) for part in node.iter_child_nodes()], "")
        parts = [self._value(part) for part in node.iter_child_nodes() if isinstance(part, nodes.Expr)]
        # `a if x else b` and `x or b` may give a text, which may be SQL.
        return (
            _Unknown("expression")
            if any(isinstance(p, str) for p in parts)
            else _combined(parts, "expression")
        )

    def _call(self, node: nodes.Call) -> object:
        args = [self._value(arg) for arg in node.args]
        keys = {keyword.key: self._value(keyword.value) for keyword in node.kwargs}
        name = node.node.name if isinstance(node.node, nodes.Name) else "call"
        if name in self._macros:
            try:
                return self._macros[name](*args, **keys) or _Unknown(name)
            except TypeError:
                return _Unknown(name)
        if name == "get_time_filter":
            return _TimeFilter()
        if name == "cache_key_wrapper" and args:
            return args[0]
        if isinstance(node.node, nodes.Getattr):
            return _combined([self._value(node.node.node), *args], node.node.attr)
        return _Unknown(name, name in _VALUES)

    def _filter(self, name: str, value: object, args: list[Any]) -> object:
        if name == "where_in":
            return _Unknown("values", True, "('{values}')")
        if name in ("int", "float", "length", "to_datetime") and isinstance(value, _Unknown):
            return _Unknown(value.name, True)
        if name == "join" and isinstance(value, list):
            return self._joined(value, args[0] if args and isinstance(args[0], str) else "")
        if name in ("default", "d", "safe", "string") and not isinstance(value, _Unknown):
            return value
        if name in ("upper", "lower", "trim") and isinstance(value, str):
            self._spend(len(value))
            return {"upper": value.upper(), "lower": value.lower(), "trim": value.strip()}[name]
        return _combined([value], name)

    def _joined(self, parts: list[Any], separator: str) -> object:
        if _is_texts(parts):
            self._spend(sum(map(len, parts)) + len(separator) * len(parts))
            return separator.join(parts)
        is_quoting = all(not re.search(r"\w", part) for part in parts if isinstance(part, str))
        return _combined(parts, "text") if is_quoting else _Unknown("text")


def _is_texts(value: object) -> bool:
    return isinstance(value, list) and all(isinstance(item, str) for item in value)


def _item(owner: object, key: object) -> object:
    if isinstance(owner, _TimeFilter):
        return owner._asdict().get(str(key)) or _Unknown(str(key), True)
    if isinstance(owner, dict) and isinstance(key, str) and key in owner:
        return owner[key]
    if isinstance(owner, list) and isinstance(key, int) and -len(owner) <= key < len(owner):
        return owner[key]
    return _combined([owner], "item")


def _combined(parts: list[Any], name: str) -> _Unknown:
    """What is made from values alone is a value."""
    unknown = [part for part in parts if isinstance(part, _Unknown)]
    is_value = bool(unknown) and all(part.is_value for part in unknown)
    return _Unknown(unknown[0].name if unknown else name, is_value)
