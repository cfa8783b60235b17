"""CODEOWNERS, as GitHub and GitLab read it: the last rule that matches wins, in each section."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from fnmatch import fnmatchcase
from functools import cached_property
from pathlib import Path

from lineage_assets.model.text import decode_text

PLACES = (".github/CODEOWNERS", "CODEOWNERS", "docs/CODEOWNERS", ".gitlab/CODEOWNERS")
MAX_BYTES = 3 * 2**20

_SECTION = re.compile(r"\^?\[(?P<name>[^\]]+)\](?:\[\d+\])?(?P<owners>\s.*|$)")
_WORD = re.compile(r"(?:\\.|[^\s\\])+")


@dataclass(frozen=True)
class _Rule:
    section: str
    parts: tuple[str, ...]
    owners: tuple[str, ...]
    excludes: bool

    @cached_property
    def literals(self) -> frozenset[str]:
        """The names that a path must hold, which rule out most rules cheaply."""
        return frozenset(part for part in self.parts if not set(part) & set("*?["))


class CodeOwners:
    def __init__(self, text: str = "") -> None:
        self._rules: list[_Rule] = []
        section, defaults = "", tuple[str, ...]()
        for line in (re.sub(r"(^|\s)#.*", "", line).strip() for line in text.split("\n")):
            if heading := _SECTION.fullmatch(line):
                section, defaults = heading["name"].lower(), _owners(heading["owners"].split())
            elif words := _WORD.findall(line):
                parts = _parts(re.sub(r"\\(.)", r"\1", words[0].removeprefix("!")))
                self._rules.append(_Rule(section, parts, _owners(words[1:]) or defaults, line[0] == "!"))

    @classmethod
    def of(cls, root: Path) -> "CodeOwners":
        """Raises ValueError if the file is there but cannot be read."""
        file = next((root / place for place in PLACES if (root / place).is_file()), None)
        if file and file.stat().st_size > MAX_BYTES:
            raise ValueError("it is larger than 3 MB")
        return cls(decode_text(file.read_bytes()) if file else "")

    def owners(self, path: str) -> tuple[str, ...]:
        names = path.split("/")
        held = set(names)
        matching = [rule for rule in self._rules if rule.literals <= held and _matches(rule.parts, names)]
        last = {rule.section: rule.owners for rule in matching}
        excluded = {rule.section for rule in matching if rule.excludes}
        return tuple(dict.fromkeys(o for section in last if section not in excluded for o in last[section]))


def _owners(words: Sequence[str]) -> tuple[str, ...]:
    return tuple(word.strip(",") for word in words if "@" in word)


def _parts(pattern: str) -> tuple[str, ...]:
    """`docs/*` owns only the folder's own files; any other pattern owns all that is below what it names."""
    anchored = "/" in pattern.rstrip("/")
    parts = [part.replace("[", "[[]") for part in pattern.split("/") if part]
    below = ("*", "**") if pattern.endswith("/") else () if anchored and parts[-1] == "*" else ("**",)
    return (*(() if anchored else ("**",)), *parts, *below)


def _matches(parts: Sequence[str], names: Sequence[str]) -> bool:
    reached = {0}
    for part in parts:
        if part == "**":
            reached = set(range(min(reached), len(names) + 1))
        else:
            reached = {at + 1 for at in reached if at < len(names) and fnmatchcase(names[at], part)}
        if not reached:
            return False
    return len(names) in reached
