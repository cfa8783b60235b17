"""`lineage export`"""

import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import UTC, datetime
from pathlib import Path
from typing import IO, Annotated

import typer

from lineage_assets.cli.console import StoreOption
from lineage_assets.cli.report.output import AtOption
from lineage_assets.exports.formats import FORMATS, format_named
from lineage_assets.model.errors import LineageError


def command(
    format: Annotated[str, typer.Option(help=f"The format to write: {', '.join(FORMATS)}.")] = "json",
    output: Annotated[
        Path | None, typer.Option("--output", "-o", help="The file to write, instead of standard output.")
    ] = None,
    at: AtOption = None,
    store: StoreOption = None,
) -> None:
    """Write out the stored graph."""
    from lineage_assets.analysis.times import parse_time
    from lineage_assets.store.database import open_store
    from lineage_assets.store.graph import graph_of

    chosen = format_named(format)
    moment = None if at is None else parse_time(at, datetime.now(UTC))
    with (
        open_store(store) as opened,
        opened.read() as connection,
        destination(output, opened.location) as out,
    ):
        chosen.write(graph_of(connection, moment), out)


@contextmanager
def destination(path: Path | None, store: str) -> Iterator[IO[str]]:
    """A file is replaced only once all of the new one is written."""
    if path and path.resolve() == Path(store).resolve():
        raise LineageError(f"{path} is the store itself; give another file")
    if path is None or str(path) == "-":
        yield sys.stdout
    elif path.exists() and not path.is_file():
        with path.open("w", encoding="utf-8") as out:
            yield out
    else:
        path = path.resolve()
        path.parent.mkdir(parents=True, exist_ok=True)
        partial = path.with_name(f".{path.name}.{os.getpid()}")
        try:
            with partial.open("w", encoding="utf-8") as out:
                yield out
            partial.replace(path)
        finally:
            partial.unlink(missing_ok=True)
