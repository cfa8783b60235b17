"""`lineage superset`: context and warnings where analysts work, and a dashboard of the lineage."""

from collections import Counter
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from lineage_assets.cli.console import (
    ConfigOption,
    ExitCode,
    StoreOption,
    TextOrJson,
    TextOrJsonOption,
    print_json,
    printable,
    warn,
)
from lineage_assets.cli.report.blocks import count
from lineage_assets.cli.superset_validate import validate
from lineage_assets.model.errors import LineageError

if TYPE_CHECKING:
    from lineage_assets.connectors.superset.writes import Writes, Written
    from lineage_assets.sync.config import Config, Entry

command = typer.Typer(
    add_completion=False, no_args_is_help=True, help="Validate Superset's charts, and write context to it."
)
command.command()(validate)

SourceOption = Annotated[
    str | None,
    typer.Option(
        "--source",
        metavar="NAME",
        help="Which source of lineage.yaml, if several are Supersets.",
        show_default=False,
    ),
]
DryRun = Annotated[bool, typer.Option("--dry-run", help="Show each change, and make none.")]


@command.command()
def enrich(
    dry_run: DryRun = False,
    source: SourceOption = None,
    form: TextOrJsonOption = TextOrJson.TEXT,
    config: ConfigOption = None,
    store: StoreOption = None,
) -> None:
    """Describe datasets, columns and metrics, warn of stale data, and tell the dashboards' owners."""
    from lineage_assets.store.database import open_store
    from lineage_assets.sync.superset import commands

    loaded, entry = _source(config, source)
    with open_store(store) as opened:
        _report(commands.enrich(opened, loaded, entry, dry_run), form)


@command.command()
def dashboard(
    dry_run: DryRun = False,
    source: SourceOption = None,
    form: TextOrJsonOption = TextOrJson.TEXT,
    config: ConfigOption = None,
    store: StoreOption = None,
) -> None:
    """Publish the lineage as tables, and create a dashboard over them. Run it again to refresh them."""
    from lineage_assets.store.database import open_store
    from lineage_assets.sync.superset import commands

    _, entry = _source(config, source)
    with open_store(store) as opened:
        _report(commands.publish_dashboard(opened, entry, dry_run), form)


@command.command()
def undo(
    dry_run: DryRun = False,
    source: SourceOption = None,
    form: TextOrJsonOption = TextOrJson.TEXT,
    config: ConfigOption = None,
) -> None:
    """Remove all that `enrich` and `dashboard` wrote, and nothing else."""
    from lineage_assets.sync.superset import commands

    _report(commands.undo(_source(config, source)[1], dry_run), form)


def _source(given: Path | None, name: str | None) -> "tuple[Config, Entry]":
    from lineage_assets.sync.config import find_config, load_config
    from lineage_assets.sync.superset.target import superset_source

    if (file := find_config(given)) is None:
        raise LineageError(
            "there is no lineage.yaml here; give --config, or write one with a Superset source"
        )
    config = load_config(file)
    return config, superset_source(config, name)


def _report(writes: "Writes", form: TextOrJson) -> None:
    if form is TextOrJson.JSON:
        print_json(writes.to_dict())
    else:
        for one in writes.written:
            print(printable("\n".join(_lines(one, writes.dry_run))))
        print(printable("\n".join([_total(writes), *writes.notes, *filter(None, [writes.url])])))
    for problem in writes.problems:
        warn(f"warning: not done: {problem}")
    if writes.problems:
        raise typer.Exit(ExitCode.FOUND)


def _lines(one: "Written", in_full: bool) -> list[str]:
    lines = [f"{one.action} {one.kind} {one.name}"]
    for part, before, after in one.changes if in_full else ():
        old, new = (list(filter(None, (text or "").splitlines())) for text in (before, after))
        lines += [f"  {part}", *(f"    - {line}" for line in old if line not in new)]
        lines += [f"    + {line}" for line in new if line not in old]
    return lines


def _total(writes: "Writes") -> str:
    if not writes.written:
        return "Nothing was changed." if writes.problems else "Nothing to change."
    counted = ", ".join(count(n, kind) for kind, n in Counter(one.kind for one in writes.written).items())
    return f"Would change {counted}. Nothing was written." if writes.dry_run else f"Changed {counted}."
