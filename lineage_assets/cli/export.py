"""`lineage export`"""

import io
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import IO, Annotated

import typer

from lineage_assets.analysis.paths import Direction
from lineage_assets.cli.console import StoreOption
from lineage_assets.cli.report.output import NAME_HELP, AtOption
from lineage_assets.exports.formats import FORMATS, format_named
from lineage_assets.model.errors import LineageError
from lineage_assets.model.replacing import replacing


def command(
    name: Annotated[
        str | None, typer.Argument(help=f"Only the trace of this. {NAME_HELP}", show_default=False)
    ] = None,
    format: Annotated[
        str, typer.Option("--format", metavar="FORMAT", help=f"The format to write: {', '.join(FORMATS)}.")
    ] = "json",
    output: Annotated[
        Path | None,
        typer.Option("--output", "-o", metavar="FILE", help="The file to write, instead of standard output."),
    ] = None,
    direction: Annotated[
        Direction | None, typer.Option(case_sensitive=False, help="Of the trace; up by default.")
    ] = None,
    rows: Annotated[
        bool, typer.Option("--rows", help="Also trace joins, filters, groupings and sorts.")
    ] = False,
    at: AtOption = None,
    store: StoreOption = None,
) -> None:
    """Write out the stored graph, or one trace."""
    from lineage_assets.analysis.questions import Questions
    from lineage_assets.exports.excerpt import exported
    from lineage_assets.store.database import open_store
    from lineage_assets.store.graph import snapshot

    chosen = format_named(format)
    if name is None and (direction or rows):
        raise LineageError("--direction and --rows are for a trace; give the name of a dataset or column")
    with (
        open_store(store) as opened,
        exported(Questions(partial(snapshot, opened), at), name, direction or Direction.UP, rows) as graph,
        destination(output, opened.location) as out,
    ):
        chosen.write(graph, out)


@contextmanager
def destination(path: Path | None, store: str) -> Iterator[IO[str]]:
    """A file is replaced only once all of the new one is written."""
    if path and path.resolve() == Path(store).resolve():
        raise LineageError(f"{path} is the store itself; give another file")
    if path is None or str(path) == "-":
        if isinstance(sys.stdout, io.TextIOWrapper):
            sys.stdout.reconfigure(encoding="utf-8", errors="replace", newline="")
        yield sys.stdout
    elif path.exists() and not path.is_file():
        with path.open("w", encoding="utf-8", errors="replace", newline="") as out:
            yield out
    else:
        path = path.resolve()
        path.parent.mkdir(parents=True, exist_ok=True)
        with replacing(path) as draft, draft.open("w", encoding="utf-8", errors="replace", newline="") as out:
            yield out
