"""What every command shares: results go to standard output, progress and warnings to standard error."""

import json
import re
import sys
from enum import IntEnum
from typing import Annotated

import typer
from rich.console import Console

from lineage_assets.model.secrets import redact

StoreOption = Annotated[
    str | None,
    typer.Option("--store", envvar="LINEAGE_STORE", help="The store's URL or file.", show_default=False),
]
DialectOption = Annotated[
    str | None,
    typer.Option("--dialect", help="The SQL dialect, or a dbt adapter's name.", show_default=False),
]

_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")


class ExitCode(IntEnum):
    FINE = 0
    FOUND = 1
    BAD_INPUT = 2
    COULD_NOT_TELL = 3


def stdout() -> Console:
    """Markup is off, so that users' text stays text. Style with `rich.text.Text`."""
    width = None if sys.stdout.isatty() else 200
    return Console(markup=False, emoji=False, highlight=False, width=width)


def printable(text: str) -> str:
    """Users' text without the control characters that a terminal would act on."""
    return _CONTROL.sub("\ufffd", text)


def print_json(value: object) -> None:
    sys.stdout.write(json.dumps(value, indent=2) + "\n")


def warn(message: str) -> None:
    print(printable(redact(message)), file=sys.stderr)
