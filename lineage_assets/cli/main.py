"""The entry point. Each command's module loads only when it is used, so none pays for another's imports."""

import io
import os
import sys
from importlib import import_module
from typing import Any

import typer
from typer.core import TyperGroup

from lineage_assets.cli.console import ExitCode, warn
from lineage_assets.model.errors import LineageError

_COMMANDS = (
    "demo",
    "sql",
    "init",
    "scan",
    "review",
    "evaluate",
    "trace",
    "impact",
    "check",
    "history",
    "diff",
    "compare",
    "status",
    "tags",
    "policy",
    "signoff",
    "gaps",
    "ai",
    "entity",
    "audit",
    "ask",
    "export",
    "publish",
    "docs",
    "superset",
    "serve",
    "mcp",
    "outbox",
    "store",
)


class _LazyCommands(TyperGroup):
    """Finds `lineage NAME` in the module `cli.NAME`, whose `command` is a function or a Typer group."""

    def list_commands(self, ctx: Any) -> list[str]:
        return list(_COMMANDS)

    def get_command(self, ctx: Any, cmd_name: str) -> Any:
        if cmd_name not in _COMMANDS:
            return None
        command = import_module(f"lineage_assets.cli.{cmd_name}").command
        if not isinstance(command, typer.Typer):
            function, command = command, typer.Typer(add_completion=False)
            command.command()(function)
        found = typer.main.get_command(command)
        found.name = cmd_name
        return found


app = typer.Typer(
    cls=_LazyCommands, add_completion=False, no_args_is_help=True, pretty_exceptions_enable=False
)


@app.callback()
def _root() -> None:
    """Column-level lineage: where a number came from, what breaks if it changes, and what changed."""


def main() -> None:
    if isinstance(sys.stdout, io.TextIOWrapper):  # A name must not crash a terminal that cannot show it.
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        app()
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    except (LineageError, OSError) as error:
        warn(f"error: {error}")
        sys.exit(ExitCode.BAD_INPUT)
