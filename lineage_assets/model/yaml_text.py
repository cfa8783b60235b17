"""YAML as people type it, with the line of each value.

Every scalar stays text, so `no` is not false and the commit `123e456` is not a number.
"""

import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any

import yaml

from lineage_assets.model.errors import LineageError

Keys = tuple[str | int, ...]
"""The way to a value: keys of mappings, and places in lists."""

MOST_VALUES = 200_000
_DEEPEST = 50
_TOO_MANY = f"the file holds more than {MOST_VALUES:,} values"
_TOO_DEEP = f"this is nested more than {_DEEPEST} levels deep"
_NULL, _MERGE = "tag:yaml.org,2002:null", "tag:yaml.org,2002:merge"
_BLANKS = str.maketrans({"\xa0": " ", "\u202f": " ", "\u200b": None, "\ufeff": None})


@dataclass(frozen=True, slots=True)
class YamlText:
    file: str
    value: Any = None
    """Dictionaries, lists, text and None."""
    lines: dict[Keys, int] = field(default_factory=dict)

    def line(self, keys: Keys) -> int:
        """That of the value's key, or if it is absent, of the nearest thing around it."""
        return next((self.lines[keys[:n]] for n in range(len(keys), 0, -1) if keys[:n] in self.lines), 1)

    def place(self, keys: Keys) -> str:
        return f"{self.file}:{self.line(keys)}"


def parse_yaml(text: str, file: str, is_generated: bool = False) -> YamlText:
    """Raises LineageError, which never quotes a value: the line may hold a password.

    What a program wrote is first tried with libyaml, which is quicker, but explains a fault less well.
    """
    text = _unfenced(text.translate(_BLANKS))
    _refuse_too_many([(0, text)], file)
    if is_generated and yaml.__with_libyaml__:
        loader, events = _Loader(text, file), yaml.CSafeLoader(text)
        # Only its events: its own composer knows no limits, and overflows the stack on deep nesting.
        vars(loader).update(
            {name: getattr(events, name) for name in ("check_event", "peek_event", "get_event")}
        )
        with suppress(LineageError, yaml.YAMLError):
            return _parsed(loader)
    return _parsed(_Loader(text, file))


def yaml_documents(text: str, file: str, wanted: Callable[[str], object] = bool) -> Iterator[YamlText]:
    """Each document whose text is `wanted`. The others need not be valid."""
    above, values, parts = 0, 0, []
    for part in re.split(r"^---[ \t]*(?:#.*)?$", text, flags=re.MULTILINE):
        if part.strip() and wanted(part):
            parts.append((above, _unfenced(part.translate(_BLANKS))))
        above += part.count("\n")
    _refuse_too_many(parts, file)
    for above, part in parts:
        loader = _Loader(part, file, above, values)
        yield _parsed(loader)
        values = loader.values


def typed_yaml(text: str, file: str) -> Any:
    """For another tool's file, whose `no` is false. As `yaml.safe_load`, but within our limits."""
    _refuse_too_many([(0, text)], file)
    loader = _Loader(text, file)
    try:
        return loader.get_single_data()
    except (yaml.YAMLError, ValueError) as error:
        # The parser's own message quotes the line.
        mark = getattr(error, "problem_mark", None)
        raise LineageError(
            f"{file} is not valid YAML" + (f" (line {mark.line + 1})" if mark else "")
        ) from None


def _refuse_too_many(parts: Sequence[tuple[int, str]], file: str) -> None:
    """libyaml counts in a moment what takes the loader seconds. Any other fault is left for the loader.

    Each part comes with the number of lines above it.
    """
    if not yaml.__with_libyaml__ or sum(len(part) for _, part in parts) <= MOST_VALUES:
        return
    values = depth = 0
    with suppress(yaml.YAMLError, UnicodeError):
        for above, part in parts:
            for event in yaml.parse(part, yaml.CSafeLoader):
                values += isinstance(event, yaml.NodeEvent)
                depth += isinstance(event, yaml.CollectionStartEvent)
                depth -= isinstance(event, yaml.CollectionEndEvent)
                if depth > _DEEPEST:
                    return
                if values > MOST_VALUES and event.start_mark:
                    raise LineageError(f"{file}:{above + event.start_mark.line + 1}: {_TOO_MANY}")


class _Loader(yaml.SafeLoader):
    """Counts as it reads, so a huge file is refused early. An alias counts as all that it stands for."""

    def __init__(self, text: str, file: str, above: int = 0, values: int = 0) -> None:
        self.text, self.file, self.above, self.values = text, file, above, values
        self._sizes: dict[str | None, int] = {}
        self._depth = 0
        try:
            super().__init__(text)
        except yaml.reader.ReaderError as error:
            line = above + text.count("\n", 0, error.position) + 1
            raise LineageError(f"{file}:{line}: this line holds a control character; remove it") from None
        self.line = above

    def compose_node(self, parent: yaml.Node | None, index: yaml.Node | int | None) -> yaml.Node:
        event, before = self.peek_event(), self.values  # type: ignore[no-untyped-call]
        is_alias = isinstance(event, yaml.AliasEvent)
        self.values += self._sizes.get(event.anchor, 1) if is_alias else 1
        is_endless = is_alias and event.anchor in self.anchors and event.anchor not in self._sizes
        if self.values > MOST_VALUES or self._depth > _DEEPEST or is_endless:
            fault = _TOO_MANY if self.values > MOST_VALUES else _TOO_DEEP
            raise LineageError(f"{self.file}:{event.start_mark.line + 1}: {fault}")
        self._depth += 1
        node = super().compose_node(parent, index)
        self._depth -= 1
        if event.anchor and not is_alias:
            self._sizes[event.anchor] = self.values - before
        return node


def _parsed(loader: _Loader) -> YamlText:
    file, nodes = loader.file, []
    try:
        while loader.check_node():
            if (node := loader.get_node()) and node.tag != _NULL:
                nodes.append(node)
    except yaml.MarkedYAMLError as error:
        raise LineageError(_explained(error, "\n" * loader.above + loader.text, file)) from None
    if len(nodes) > 1:
        line = nodes[1].start_mark.line + 1
        raise LineageError(f"{file}:{line}: a second YAML document starts here; remove the `---` above it")
    builder = _Builder(file)
    return YamlText(file, builder.build(nodes[0], ()) if nodes else None, builder.lines)


def _unfenced(text: str) -> str:
    """As it is pasted from Markdown. No line moves."""
    fenced = re.fullmatch(r"(\s*)```\w*(\n.*\n)```\s*", text, re.DOTALL)
    return fenced[1] + fenced[2] if fenced else text


class _Builder:
    def __init__(self, file: str) -> None:
        self.lines: dict[Keys, int] = {}
        self._file = file

    def build(self, node: yaml.Node, keys: Keys) -> Any:
        self._check(node, len(keys))
        if isinstance(node, yaml.MappingNode):
            pairs = self._pairs(node, len(keys))
            self.lines.update({(*keys, name): key.start_mark.line + 1 for name, (key, _) in pairs.items()})
            return {name: self.build(value, (*keys, name)) for name, (_, value) in pairs.items()}
        if isinstance(node, yaml.SequenceNode):
            self.lines.update({(*keys, n): item.start_mark.line + 1 for n, item in enumerate(node.value)})
            return [self.build(item, (*keys, n)) for n, item in enumerate(node.value)]
        return None if node.tag == _NULL else node.value

    def _pairs(self, node: yaml.Node, depth: int) -> dict[str, tuple[yaml.Node, yaml.Node]]:
        if not isinstance(node, yaml.MappingNode):
            raise self._error(node, "`<<` must be given a mapping")
        merged: dict[str, tuple[yaml.Node, yaml.Node]] = {}
        own: dict[str, tuple[yaml.Node, yaml.Node]] = {}
        for key, value in node.value:
            self._check(key, depth)
            if key.tag == _MERGE:
                for other in value.value if isinstance(value, yaml.SequenceNode) else [value]:
                    merged = self._pairs(other, depth + 1) | merged
            elif not isinstance(key, yaml.ScalarNode):
                raise self._error(key, "a value that starts with `{` or `[` needs quotes around it")
            elif key.value in own:
                first = own[key.value][0].start_mark.line + 1
                raise self._error(key, f"`{key.value}` is also on line {first}; is a `-` missing?")
            else:
                own[key.value] = key, value
        return merged | own

    def _check(self, node: yaml.Node, depth: int) -> None:
        if not node.tag.startswith("tag:yaml.org,2002:"):
            raise self._error(node, "a value that starts with `!` needs quotes around it")
        if depth > _DEEPEST:  # Through aliases.
            raise self._error(node, _TOO_DEEP)

    def _error(self, node: yaml.Node, message: str) -> LineageError:
        return LineageError(f"{self._file}:{node.start_mark.line + 1}: {message}")


def _explained(error: yaml.MarkedYAMLError, text: str, file: str) -> str:
    problem, context = error.problem or "", error.context or ""
    unclosed = "quoted scalar" in context or "flow" in context or "simple key" in context
    mark = (error.context_mark if unclosed else None) or error.problem_mark
    number = mark.line + 1 if mark else 1
    line = "".join(text.split("\n")[number - 1 : number])
    if conflict := re.search(r"^<{7} ", text, re.MULTILINE):
        number, advice = text.count("\n", 0, conflict.start()) + 1, "a merge conflict is not resolved"
    elif "\\t" in problem:
        advice = "it holds a tab; use spaces"
    elif "escape" in problem:
        advice = "a backslash in double quotes starts an escape; use single quotes, or forward slashes"
    elif "flow" in context and "${" in line:
        advice = 'inside `[...]` or `{...}`, write "${NAME}" in quotes'
    elif "alias" in problem + context or "cannot start any token" in problem:
        advice = "a value that starts with `*`, `@`, `%` or a backtick needs quotes around it"
    elif "simple key" in context:
        advice = "a key needs a colon and a space after it"
    elif unclosed:
        advice = "a quote or bracket that opens here is not closed"
    else:
        advice = "check its indentation and the space after each colon, and quote a value that holds `: `"
    return f"{file}:{number}: this line is not valid YAML: {advice}"
