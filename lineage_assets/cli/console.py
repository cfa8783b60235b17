"""What every command shares: results go to standard output, progress and warnings to standard error."""

import json
import re
import sys
from collections.abc import Mapping
from enum import IntEnum, StrEnum
from pathlib import Path
from typing import Annotated

import typer
from rich.console import Console

from lineage_assets.model.document import FORMAT_VERSION
from lineage_assets.model.secrets import redact


class TextOrJson(StrEnum):
    TEXT = "text"
    JSON = "json"


TextOrJsonOption = Annotated[
    TextOrJson, typer.Option("--format", case_sensitive=False, help="How to write the answer.")
]
SourcesOption = Annotated[
    list[str] | None,
    typer.Option(
        "--source",
        metavar="NAME",
        help="Only this source of lineage.yaml. May be repeated.",
        show_default=False,
    ),
]
StoreOption = Annotated[
    str | None, typer.Option("--store", envvar="LINEAGE_STORE", metavar="STORE", help="Its URL or file.")
]
ConfigOption = Annotated[
    Path | None,
    typer.Option("--config", envvar="LINEAGE_CONFIG", metavar="FILE", help="The lineage.yaml to use."),
]
DialectOption = Annotated[
    str | None, typer.Option("--dialect", metavar="NAME", help="The SQL dialect, or a dbt adapter's name.")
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


def print_json(value: object, *, versioned: bool = True, indent: int | None = 2) -> None:
    """Only a document of another standard is not `versioned`."""
    if versioned and isinstance(value, Mapping):
        value = {"format_version": FORMAT_VERSION, **value}
    sys.stdout.write(json.dumps(value, indent=indent) + "\n")


def warn(message: str) -> None:
    print(printable(redact(message)), file=sys.stderr)
