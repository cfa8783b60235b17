"""Whether a command is spelled as the product takes it, without running it."""

import inspect
import re
import tomllib
from enum import EnumType
from functools import cache
from typing import get_args, get_type_hints

import typer

from lineage_assets.cli.main import app
from tests.docs.pages import CHECKOUT

_LINEAGE = re.compile(r"(?:^|[ /])lineage((?: +(?![&|;>#])(?:\"[^\"]*\"|'[^']*'|\S)+)+)", re.MULTILINE)
_WORD = re.compile(r"(?:\"[^\"]*\"|'[^']*'|\S)+")


def faults(text):
    """Of each `lineage` and `make` command in a piece of shell, and of each extra that it installs."""
    text = re.sub(r"(?:^| )#.*", "", text, flags=re.MULTILINE)
    for arguments in _LINEAGE.findall(text):
        yield from faults_of_arguments([word.strip("[]") for word in _WORD.findall(arguments)])
    targets = re.findall(r"^([\w-]+):", (CHECKOUT / "Makefile").read_text(), re.MULTILINE)
    yield from (f"make {name}" for name in re.findall(r"^make (\S+)", text, re.M) if name not in targets)
    extras = tomllib.loads((CHECKOUT / "pyproject.toml").read_text())["project"]["optional-dependencies"]
    for listed in re.findall(r"(?:install|add) .*\[([a-z,]+)\]", text):
        yield from (f"the extra {name}" for name in listed.split(",") if name not in extras)


def faults_of_arguments(words):
    path = ()
    while words and _children(path) and re.fullmatch(r"[a-z][a-z-]*", words[0]):
        name, *words = words
        if name not in _children(path):
            yield " ".join(("lineage", *path, name))
            return
        path = (*path, name)
    options = _options(path)
    for word, following in zip(words, [*words[1:], ""], strict=False):
        if re.match(r"--?[a-z]", word):
            is_value = re.fullmatch(r"[a-z][a-z|_-]*", following)
            if word not in options:
                yield " ".join(("lineage", *path, word))
            elif options[word] and is_value and not set(following.split("|")) <= options[word]:
                yield " ".join(("lineage", *path, word, following))


@cache
def every_option(path=()):
    return set(_options(path)).union(*(every_option((*path, name)) for name in _children(path)))


@cache
def _command(path):
    return (
        _command(path[:-1]).get_command(_context(path[:-1]), path[-1])
        if path
        else typer.main.get_command(app)
    )


def _context(path):
    return typer.Context(_command(path))


def _children(path):
    command = _command(path)
    return command.list_commands(_context(path)) if hasattr(command, "list_commands") else []


@cache
def _options(path):
    """Each with its choices, if it has any."""
    command = _command(path)
    hints = get_type_hints(inspect.unwrap(command.callback)) if command.callback else {}
    return {
        name: _choices(hints.get(parameter.name))
        for parameter in command.get_params(_context(path))
        for name in (*parameter.opts, *parameter.secondary_opts)
    }


def _choices(hint):
    return (
        {one.value for one in hint}
        if isinstance(hint, EnumType)
        else set().union(*map(_choices, get_args(hint)))
    )
