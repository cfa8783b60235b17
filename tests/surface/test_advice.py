"""A command that a message or a page tells the user to run has to exist, with those options."""

import ast
import re

from tests.surface.declared import PACKAGE, commands

_QUOTED = re.compile(r"`(lineage [a-z][^`]*)`")
_FLAG = re.compile(r"(?<!\S)--[a-z-]+")


def _texts(file):
    if file.suffix != ".py":
        return [file.read_text(encoding="utf-8")]
    if "`lineage " not in (code := file.read_text(encoding="utf-8")):
        return []
    nodes = ast.walk(ast.parse(code))
    return [ast.unparse(one) for one in nodes if isinstance(one, ast.Constant | ast.JoinedStr)]


def _faults(line, known):
    path = max((path for path in known if f"{line} ".startswith(f"{path} ")), key=len)
    if path == "lineage":
        return ["no such command"]
    options = [one for one in known[path].params if one.param_type_name == "option"]
    given = set(_FLAG.findall(line))
    unknown = given - {name for one in options for name in (*one.opts, *one.secondary_opts)}
    return sorted(unknown) + [
        one.opts[0] for one in options if one.required and given and not given & {*one.opts}
    ]


def test_each_quoted_command_exists():
    known = dict(commands())
    assert _faults("lineage store prune --kind unsent --all", known) == ["--all", "--before"]
    files = [
        *PACKAGE.rglob("*.py"),
        *PACKAGE.parent.glob("docs/*.md"),
        *PACKAGE.parent.glob("explorer/src/**/*.tsx"),
    ]
    quoted = {
        (file.name, " ".join(line.split()))
        for file in files
        for text in _texts(file)
        for line in _QUOTED.findall(text)
    }
    assert len(quoted) > 100
    assert {one: faults for one in quoted if (faults := _faults(one[1], known))} == {}
