"""The entry point. Each command's module loads only when it is used, so none pays for another's imports."""

import gc
import io
import os
import sys
from importlib import import_module
from typing import Annotated, Any

import typer
from typer.core import TyperGroup

from lineage_assets.cli.console import ExitCode, warn
from lineage_assets.model.errors import LineageError

_PANELS = {
    "Start": ("demo", "init", "scan", "serve"),
    "Ask": ("trace", "impact", "history", "diff", "compare", "status", "ask"),
    "Read code, with no store": ("sql", "check"),
    "Govern": ("tags", "policy", "signoff", "gaps", "review"),
    "Audit": ("audit", "ai", "entity"),
    "Share": ("export", "publish", "docs", "superset", "mcp"),
    "Operate": ("doctor", "store", "outbox", "evaluate"),
}
_COMMANDS = {name: panel for panel, names in _PANELS.items() for name in names}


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
        return _tidied(found, ctx, _COMMANDS[cmd_name])

    def format_help(self, ctx: Any, formatter: Any) -> None:
        _tidied(self, ctx)
        super().format_help(ctx, formatter)


def _tidied(command: Any, ctx: Any, panel: str | None = None) -> Any:
    """In the help, Typer would give a flag a `<bool>` that it does not take."""
    command.rich_help_panel = panel
    for parameter in command.get_params(ctx):
        if getattr(parameter, "is_flag", False):
            parameter.metavar = ""
    for inner in getattr(command, "commands", {}).values():
        _tidied(inner, ctx)
    return command


app = typer.Typer(
    cls=_LazyCommands, add_completion=False, no_args_is_help=True, pretty_exceptions_enable=False
)


def _show_version(wanted: bool) -> None:
    if wanted:
        from importlib.metadata import version

        print(f"lineage-assets {version('lineage-assets')}")
        raise typer.Exit


@app.callback(
    epilog="Exit codes: 0 fine, 1 a check found something, 2 bad usage or input, 3 a check could not tell."
)
def _root(
    version: Annotated[
        bool, typer.Option("--version", is_eager=True, callback=_show_version, help="Show the version.")
    ] = False,
) -> None:
    """Column-level lineage: where a number came from, what breaks if it changes, and what changed."""


def main() -> None:
    gc.set_threshold(2000, 100, 20)  # By default, much of a command on a large graph is spent collecting.
    if isinstance(sys.stdout, io.TextIOWrapper):  # A name must not crash a terminal that cannot show it.
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        app()
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    except (LineageError, OSError) as error:
        warn(f"error: {error}")
        sys.exit(ExitCode.BAD_INPUT)
