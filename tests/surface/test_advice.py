"""A command that a message tells the user to run has to exist, with those options and the required ones."""

import ast
import re

from tests.docs.spelling import faults_of_arguments
from tests.surface.declared import PACKAGE, commands


def _quoted(file):
    if "`lineage " in (code := file.read_text(encoding="utf-8")):
        for node in ast.walk(ast.parse(code)):
            if isinstance(node, ast.Constant | ast.JoinedStr):
                yield from re.findall(r"`(lineage [a-z][^`]*)`", ast.unparse(node))


def _faults(line, known):
    words = line.split()
    path = max((path for path in known if f"{line} ".startswith(f"{path} ")), key=len)
    needed = [one.opts[0] for one in known[path].params if one.required and one.param_type_name == "option"]
    is_only_named = line == path
    return [
        *faults_of_arguments(words[1:]),
        *(one for one in needed if one not in words and not is_only_named),
    ]


def test_each_command_in_a_message_can_be_run():
    known = dict(commands())
    wrong = "lineage store prune --kind unsent --all"
    assert _faults(wrong, known) == ["lineage store prune --all", "--before"]
    quoted = {(file.name, line) for file in PACKAGE.rglob("*.py") for line in _quoted(file)}
    assert len(quoted) > 50
    assert {one: faults for one in quoted if (faults := _faults(one[1], known))} == {}
