"""Fills in a Jinja template from its syntax tree. Jinja only parses: it never compiles or runs anything."""

import posixpath
import re
from collections import ChainMap
from collections.abc import Callable, Iterable, Mapping, MutableMapping, Sequence
from dataclasses import dataclass, field
from functools import partial

import jinja2
from jinja2 import nodes

from lineage_assets.connectors.project import Files
from lineage_assets.frames.python.library import FAULTS, Library
from lineage_assets.frames.python.values import (
    SEQUENCES,
    Budget,
    Made,
    Native,
    Outside,
    Place,
    Text,
    Unknown,
    Value,
    as_text,
    items_of,
    truth,
)
from lineage_assets.model.definition import GapKind

Names = MutableMapping[str, Value]

_PARSER = jinja2.Environment(extensions=["jinja2.ext.do"], keep_trailing_newline=True)
_DEEPEST = 20
_SAME_FOR_ALL_TASKS = re.compile(
    r"(ds|ts)(_nodash\w*)?\b|(logical|execution)_date|data_interval_|(prev|next|yesterday|tomorrow)_|(macros|var)\.|run_id"
)
_METHODS = {"upper": "upper", "lower": "lower", "trim": "strip", "replace": "replace", "title": "title"}
_FUNCTIONS = {"string": "str", "safe": "str", "int": "int", "length": "len", "list": "list", "sort": "sorted"}


@dataclass(slots=True)
class Filled:
    pieces: list[str] = field(default_factory=list)
    places: list[Place] = field(default_factory=list)
    """Where each line that has ended was written."""
    problems: list[tuple[GapKind, str, Place]] = field(default_factory=list)

    @property
    def text(self) -> str:
        return "".join(self.pieces)


class Templates:
    def __init__(
        self, files: Files, budget: Budget, folders: Sequence[str], names: Mapping[str, Value]
    ) -> None:
        self._files, self._budget, self._library = files, budget, Library(files, budget)
        self._folders, self._names = folders, names
        self._out, self._depth, self._size = Filled(), 0, 0
        self._pending: Place | None = None

    def fill(self, value: Value, place: Place, endings: tuple[str, ...] = ()) -> Filled:
        """A text that has one of the endings names a file, as it does for Airflow."""
        self._out, self._pending, self._size = Filled(), None, 0
        text, place = as_text(value), value.place if isinstance(value, Text) else place
        names = ChainMap({}, dict(self._names))
        if text.endswith(endings) and "\n" not in text:
            self._file(text, place, names)
        else:
            self._template(text, place, names)
        self._out.places.append(self._pending or place)
        return self._out

    def _file(self, name: str, asked_at: Place, names: Names) -> None:
        paths = (posixpath.join(folder, name.lstrip("/")) for folder in self._folders)
        found = next(filter(None, map(self._files.find, paths)), None) or self._files.find(name)
        if found is None or self._files.is_folder(found):
            message = f"The file {name} was not found beside the DAG or under its template_searchpath."
            self._out.problems.append((GapKind.UNPARSED, message, asked_at))
        else:
            self._template(self._files.text(found), Place(found, 1), names)

    def _template(self, text: str, start: Place, names: Names) -> None:
        if "{" not in text:
            return self._write(text, start)
        try:
            body = _PARSER.parse(text).body
        except jinja2.TemplateSyntaxError as error:
            place = start._replace(line=start.line + error.lineno - 1)
            self._out.problems.append((GapKind.UNPARSED, f"This is not valid Jinja: {error.message}", place))
            return self._write(text, start)
        return self._block(body, start, names)

    def _write(self, text: str, place: Place, moves: bool = True) -> None:
        self._size += len(text)
        self._budget.allow(self._size if self._size > 1_000_000 else len(text))
        self._out.pieces.append(text)
        for number, line in enumerate(text.split("\n")):
            here = place._replace(line=place.line + number * moves)
            if number:
                self._out.places.append(self._pending or here)
                self._pending = None
            if line.strip():
                self._pending = self._pending or here

    def _block(self, body: Iterable[nodes.Node], start: Place, names: Names) -> None:
        if self._depth > _DEEPEST:
            return self._out.problems.append((GapKind.LIMIT, "Its templates are nested too deeply.", start))
        self._depth += 1
        for node in body:
            self._budget.spend()
            self._statement(node, start, names)
        self._depth -= 1
        return None

    def _statement(self, node: nodes.Node, start: Place, names: Names) -> None:
        place = start._replace(line=start.line + node.lineno - 1)
        if isinstance(node, nodes.Output):
            for part in node.nodes:
                here = start._replace(line=start.line + part.lineno - 1)
                self._write(self._shown(part, names), here, isinstance(part, nodes.TemplateData))
        elif isinstance(node, nodes.If):
            self._block(self._branch(node, place, names), start, names)
        elif isinstance(node, nodes.For):
            self._loop(node, start, place, names)
        elif isinstance(node, nodes.Assign):
            _bind(node.target, self._value(node.node, names), names)
        elif isinstance(node, nodes.AssignBlock):
            _bind(node.target, self._captured(partial(self._block, node.body, start, names)), names)
        elif isinstance(node, nodes.Macro):
            names[node.name] = Native(partial(self._macro, node, start, names))
        elif isinstance(node, nodes.Include):
            self._file(as_text(self._value(node.template, names)), place, names)
        elif isinstance(node, nodes.Import | nodes.FromImport):
            own: Names = ChainMap({}, names)
            self._captured(partial(self._file, as_text(self._value(node.template, names)), place, own))
            if isinstance(node, nodes.Import):
                names[node.target] = dict(own)
            else:
                pairs = (name if isinstance(name, tuple) else (name, name) for name in node.names)
                names.update({alias: own.get(name, Unknown(name)) for name, alias in pairs})
        else:
            self._doubt(f"A Jinja {type(node).__name__} tag was not followed.", place)

    def _doubt(self, message: str, place: Place) -> None:
        advice = "Give what it depends on in `params`, or under `variables` in lineage.yaml."
        self._out.problems.append((GapKind.DYNAMIC_SQL, f"{message} {advice}", place))

    def _branch(self, node: nodes.If, place: Place, names: Names) -> Sequence[nodes.Node]:
        for arm in (node, *node.elif_):
            test = truth(self._value(arm.test, names))
            if test is None and (node.elif_ or node.else_):
                self._doubt("Only one branch of this {% if %} was read.", place)
            if test is not False:
                return arm.body
        return node.else_

    def _loop(self, node: nodes.For, start: Place, place: Place, names: Names) -> None:
        items = items_of(self._value(node.iter, names))
        if items is None:
            self._doubt("What this {% for %} goes through is not known, so it was read once.", place)
        rounds = []
        for item in [Unknown()] if items is None else items:
            inner: Names = ChainMap({}, names)
            _bind(node.target, item, inner)
            self._budget.spend()
            if node.test is None or truth(self._value(node.test, inner)) is not False:
                rounds.append(inner)
        for n, inner in enumerate(rounds):
            inner["loop"] = {"index": n + 1, "index0": n, "first": n == 0, "last": n + 1 == len(rounds)}
            self._block(node.body, start, inner)
        if not rounds:
            self._block(node.else_, start, names)

    def _captured(self, write: Callable[[], None]) -> str:
        outer, pending = self._out, self._pending
        self._out = inner = Filled(problems=outer.problems)
        write()
        self._out, self._pending = outer, pending
        return inner.text

    def _macro(self, node: nodes.Macro, start: Place, names: Names, made: Made) -> str:
        parameters = [arg.name for arg in node.args]
        defaults = zip(parameters[::-1], node.defaults[::-1], strict=False)
        given = {name: self._value(default, names) for name, default in defaults}
        given |= dict(zip(parameters, made.args, strict=False)) | made.kwargs
        return self._captured(partial(self._block, node.body, start, ChainMap(given, names)))

    def _shown(self, node: nodes.Expr, names: Names) -> str:
        """A run's date stays a template, which names the same thing in every task that uses it."""
        value = self._value(node, names)
        if isinstance(value, Unknown) and not value.options:
            code = _code(node)
            return f"{{{{ {code} }}}}" if _SAME_FOR_ALL_TASKS.match(code) else as_text(Unknown(code))
        return as_text(value)

    def _value(self, node: nodes.Node, names: Names) -> Value:
        self._budget.spend()
        try:
            return self._evaluate(node, partial(self._value, names=names), names)
        except FAULTS:
            return Unknown()

    def _evaluate(self, node: nodes.Node, value: Callable[[nodes.Node], Value], names: Names) -> Value:
        match node:
            case nodes.TemplateData() | nodes.Const():
                return node.data if isinstance(node, nodes.TemplateData) else node.value
            case nodes.Name():
                return names.get(node.name, Outside("range") if node.name == "range" else Unknown())
            case nodes.List() | nodes.Tuple():
                return [value(item) for item in node.items]
            case nodes.Dict():
                return {as_text(value(pair.key)): value(pair.value) for pair in node.items}
            case nodes.Getattr() | nodes.Getitem():
                return self._member(
                    value(node.node), node.attr if isinstance(node, nodes.Getattr) else value(node.arg)
                )
            case nodes.Concat():
                return self._library.joined([self._shown(part, names) for part in node.nodes])
            case nodes.And() | nodes.Or() | nodes.Not() | nodes.CondExpr() | nodes.Test():
                return _by_truth(node, value)
            case nodes.BinExpr():
                return self._library.combine(node.operator, value(node.left), value(node.right))
            case nodes.Compare(ops=[operand]):
                return self._compare(operand.op, value(node.expr), value(operand.expr))
            case nodes.Call() | nodes.Filter() if node.node and not (node.dyn_args or node.dyn_kwargs):
                kwargs = {str(pair.key): value(pair.value) for pair in node.kwargs}
                made = Made(
                    Outside(getattr(node, "name", "")), list(map(value, node.args)), kwargs, Place("", 0)
                )
                return self._apply(value(node.node), made)
        return Unknown()

    def _member(self, value: Value, key: Value) -> Value:
        if not self._budget.is_known(key):
            return Unknown()
        if isinstance(key, int) or (isinstance(value, dict) and key in value):
            return value[key]
        is_method = isinstance(value, (str, *SEQUENCES)) or (
            isinstance(value, dict) and key in ("items", "keys", "values", "get")
        )
        return self._library.attribute(value, key) if is_method else Unknown()

    def _compare(self, op: str, left: Value, right: Value) -> Value:
        if op not in ("eq", "ne", "in", "notin") or not self._budget.is_known([left, right]):
            return Unknown()
        return (left == right if op in ("eq", "ne") else left in right) == (op in ("eq", "in"))

    def _apply(self, subject: Value, made: Made) -> Value:
        """A call of `subject`, or if the call has a name, that filter."""
        name = made.callee.name
        if not name and isinstance(subject, Outside):
            return (
                self._library.call(Made(subject, made.args, {}, made.place))
                if subject.name == "range"
                else Unknown()
            )
        if not name:
            return subject.call(made) if isinstance(subject, Native) else Unknown()
        if truth(subject) is None:
            return Unknown()
        if name == "join":
            return self._library.joined([as_text(item) for item in subject], as_text(made.get(0) or ""))
        if name in _METHODS:
            return self._library.attribute(as_text(subject), _METHODS[name]).call(made)
        if name in _FUNCTIONS:
            return self._library.call(Made(Outside(_FUNCTIONS[name]), [subject], {}, made.place))
        return subject if name in ("default", "d") else Unknown()


def _bind(target: nodes.Node, value: Value, names: Names) -> None:
    if isinstance(target, nodes.Name):
        names[target.name] = value
    elif isinstance(target, nodes.Tuple):
        items = items_of(value) or []
        for n, inner in enumerate(target.items):
            _bind(inner, items[n] if n < len(items) else Unknown(), names)


def _code(node: nodes.Node | None) -> str:
    match node:
        case nodes.Name():
            return node.name
        case nodes.Const():
            return repr(node.value).replace("{", "").replace("}", "")
        case nodes.Getattr():
            return f"{_code(node.node)}.{node.attr}"
        case nodes.Getitem():
            return f"{_code(node.node)}[{_code(node.arg)}]"
        case nodes.Call() | nodes.Filter():
            given = ", ".join([*map(_code, node.args), *(f"{k.key}={_code(k.value)}" for k in node.kwargs)])
            if isinstance(node, nodes.Call):
                return f"{_code(node.node)}({given})"
            return f"{_code(node.node)} | {node.name}" + (f"({given})" if given else "")
        case nodes.BinExpr():
            return f"{_code(node.left)} {node.operator} {_code(node.right)}"
        case nodes.Neg():
            return f"-{_code(node.node)}"
    return "unknown"


def _by_truth(node: nodes.Node, value: Callable[[nodes.Node], Value]) -> Value:
    """Unknown, unless the truth of what it tests is known."""
    match node:
        case nodes.And() | nodes.Or() if (holds := truth(left := value(node.left))) is not None:
            return left if holds is isinstance(node, nodes.Or) else value(node.right)
        case nodes.Not() if (holds := truth(value(node.node))) is not None:
            return not holds
        case nodes.CondExpr() if (holds := truth(value(node.test))) is not None:
            chosen = node.expr1 if holds else node.expr2
            return value(chosen) if chosen else ""
        case nodes.Test(name="defined" | "none") if truth(given := value(node.node)) is not None:
            return node.name == "defined" or given is None
    return Unknown()
