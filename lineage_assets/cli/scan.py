"""`lineage scan`"""

from dataclasses import asdict
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from lineage_assets.cli.console import DialectOption, ExitCode, StoreOption, print_json, printable, warn
from lineage_assets.cli.progress import Meter

if TYPE_CHECKING:
    from lineage_assets.store.upkeep import Totals
    from lineage_assets.sync.scan import Scanned

_MOST_WARNINGS = 20


class Format(StrEnum):
    TEXT = "text"
    JSON = "json"


def command(
    paths: Annotated[
        list[Path] | None,
        typer.Argument(
            help="dbt projects, target folders or manifests; SQL files or folders. By default, here."
        ),
    ] = None,
    dialect: DialectOption = None,
    namespace: Annotated[
        str | None, typer.Option(help="The warehouse's OpenLineage namespace, such as postgres://host:5432.")
    ] = None,
    compile: Annotated[bool, typer.Option("--compile", help="Run dbt to compile a project first.")] = False,
    store: StoreOption = None,
    format: Annotated[Format, typer.Option(help="How to report.")] = Format.TEXT,
) -> None:
    """Record the lineage of dbt projects and SQL files. A rescan parses only what changed."""
    from lineage_assets.sync.paths import Options
    from lineage_assets.sync.scan_paths import scan_paths

    with Meter() as meter:
        done = scan_paths(paths or [Path()], Options(dialect, namespace, compile), store, meter.show)
    for source in done.sources:
        for warning in source.warnings[:_MOST_WARNINGS]:
            warn(f"warning: {warning}")
        if len(source.warnings) > _MOST_WARNINGS:
            warn(f"warning: and {len(source.warnings) - _MOST_WARNINGS} more; --format json lists them all")
        if source.error:
            warn(f"error: {source.error}")
    if format is Format.JSON:
        sources = [_as_json(source) for source in done.sources]
        print_json({"store": done.store, "sources": sources, **asdict(done.totals)})
    else:
        for source in done.sources:
            print(printable(_as_text(source)))
        print(printable(_totals(done.store, done.totals)))
    if any(source.error for source in done.sources):
        raise typer.Exit(ExitCode.BAD_INPUT)


def _as_json(source: "Scanned") -> dict[str, object]:
    return {**asdict(source), "parsed": len(source.parsed), "retired": len(source.retired)}


def _as_text(source: "Scanned") -> str:
    if source.error:
        return f"{source.source}: failed; what was recorded before has stayed"
    unchanged = source.units - len(source.parsed)
    counts = f"{len(source.parsed):,} parsed, {unchanged:,} unchanged, {len(source.retired):,} retired"
    return f"{source.source}: {counts}"


def _totals(store: str, totals: "Totals") -> str:
    return f"{store}: datasets {totals.datasets:,}, edges {totals.edges:,}, gaps {totals.gaps:,}"
