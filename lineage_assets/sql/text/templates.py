"""Stands a plain name in for each template and each unknown piece of dynamic SQL, so the rest parses."""

import re

from lineage_assets.sql.flow.trace import digest

_HOLE = re.compile(r"__hole[0-9a-f]{16}__", re.IGNORECASE)
_TEMPLATE = re.compile(
    r"(?P<comment>\{#(?:(?!\{#).)*?#\})"
    r"|\{%[-+]?\s*(?P<tag>[a-z]+)\b(?P<rest>(?:(?!\{%).)*?)[-+]?%\}"
    r"|\{\{-?(?P<expression>(?:\s*[A-Za-z_]|\s+['\"(\d])(?:[^{}]|\{(?:[^{}]|\{[^{}]*+\})*+\})*?)-?\}\}"
    r"|\$\{[^{}\n]{1,200}\}|\{[A-Za-z_][\w.]{0,100}\}|<%\s*\w+\s*%>",
    re.DOTALL,
)
_CLIENT_VARIABLES = {
    "tsql": re.compile(r"\$\(\w+\)"),
    "oracle": re.compile(r"(?<![\w&])&&?[A-Za-z_]\w*\.(?=\.)|(?<![\w&])&&?\w+"),
}
_SETTING = re.compile(
    r"^[ \t]*+(?::setvar[ \t]+|set[ \t]+hive(?:var|conf):|define[ \t]+)"
    r"(?P<name>[\w.]++)[ \t=]++(?P<value>\"?[\w.-]+\"?)[ \t]*+(?:;|$)",
    re.IGNORECASE | re.MULTILINE,
)
_DBT_CALL = re.compile(r"\s*(ref|source)\s*\(\s*['\"]([\w.-]+)['\"]\s*(?:,\s*['\"]([\w.-]+)['\"]\s*)?\)\s*")
_MYSQL_VERSIONED = re.compile(r"/\*!\d*((?:(?!/\*).)*?)\*/", re.DOTALL)
_SILENT_BLOCKS = ("macro", "set", "call", "comment")


class Holes:
    def __init__(self) -> None:
        self._texts: dict[str, str] = {}
        self._dynamic: set[str] = set()
        self._settings: dict[str, set[str]] = {}
        self.skipped: list[tuple[str, int]] = []
        """Template logic that was not followed, and its line."""

    def add(self, text: str, dynamic: bool = False) -> str:
        name = f"__hole{digest(''.join(text.split()))}__"
        self._texts[name] = text
        if dynamic:
            self._dynamic.add(text)
        return name

    def has_any(self) -> bool:
        return bool(self._texts)

    def named(self, name: str) -> str | None:
        """The text of the first hole in this name."""
        match = _HOLE.search(name) if self._texts else None
        return self._texts.get(match[0].lower()) if match else None

    def restore(self, text: str) -> str:
        return _HOLE.sub(lambda m: self._texts.get(m[0].lower(), m[0]), text) if self._texts else text

    def any_in(self, restored: str) -> bool:
        return any(text in restored for text in self._texts.values())

    def dynamic_in(self, restored: str) -> bool:
        return any(text in restored for text in self._dynamic)

    def fill(self, sql: str, family: str, first_line: int) -> str:
        """Lines stay where they are. Of an `{% if %}`, the first branch is kept."""
        for match in _SETTING.finditer(sql):
            self._settings.setdefault(match["name"].lower(), set()).add(match["value"].strip('"'))
        if family == "mysql":
            sql = _MYSQL_VERSIONED.sub(r" \1 ", sql)
        if pattern := _CLIENT_VARIABLES.get(family):
            sql = pattern.sub(lambda match: self._value(match[0]), sql)
        pieces, position, line = [], 0, first_line
        blocks: list[bool] = []  # For each open block, whether its text is kept.
        hidden = 0
        for match in _TEMPLATE.finditer(sql):
            before = sql[position : match.start()]
            line += before.count("\n")
            pieces.append("\n" * before.count("\n") if hidden else before)
            if match["tag"]:
                hidden += self._follow(match, blocks, line)
            elif not hidden and not match["comment"]:
                pieces.append(self._stand_in(match))
            pieces.append("\n" * match[0].count("\n"))
            line += match[0].count("\n")
            position = match.end()
        return "".join([*pieces, sql[position:]])

    def _follow(self, match: re.Match[str], blocks: list[bool], line: int) -> int:
        """Returns the change in the number of open blocks whose text is hidden."""
        tag = match["tag"]
        if tag in ("for", "else", "elif", "include"):
            self.skipped.append((" ".join(match[0].split()), line))
        if tag.startswith("end") and blocks:
            return blocks.pop() - 1
        if tag in ("else", "elif") and blocks:
            was_kept, blocks[-1] = blocks[-1], False
            return was_kept
        if tag in ("if", "for", "raw", "snapshot", "test") or (tag in _SILENT_BLOCKS and not _assigns(match)):
            blocks.append(tag not in _SILENT_BLOCKS)
            return tag in _SILENT_BLOCKS
        return 0

    def _stand_in(self, match: re.Match[str]) -> str:
        expression = match["expression"] or ""
        if expression.strip().startswith("config"):
            return ""
        if call := _DBT_CALL.fullmatch(expression):
            return f"{call[2]}.{call[3]}" if call[1] == "source" else call[3] or call[2]
        return self._value(match[0])

    def _value(self, reference: str) -> str:
        """The value of a client's variable, if the script sets it to one value only."""
        values = self._settings.get(reference.strip("$&(){}.").rpartition(":")[2].lower(), ())
        return next(iter(values)) if len(values) == 1 and reference[0] in "$&" else self.add(reference)


def _assigns(match: re.Match[str]) -> bool:
    return match["tag"] == "set" and "=" in match["rest"]


def is_hole(word: str) -> bool:
    return _HOLE.fullmatch(word) is not None


def has_templates(sql: str) -> bool:
    return _TEMPLATE.search(sql) is not None if "{" in sql or "<%" in sql else False
