"""`lineage scan`"""

import sys
from collections.abc import Sequence
from dataclasses import asdict, replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from lineage_assets.cli.console import (
    ConfigOption,
    DialectOption,
    ExitCode,
    SourcesOption,
    StoreOption,
    TextOrJson,
    TextOrJsonOption,
    print_json,
    printable,
    warn,
)
from lineage_assets.cli.progress import Meter
from lineage_assets.model.errors import LineageError

if TYPE_CHECKING:
    from lineage_assets.store.upkeep import Totals
    from lineage_assets.sync.extraction.outcome import Extraction
    from lineage_assets.sync.paths import Options
    from lineage_assets.sync.scan import Scanned
    from lineage_assets.sync.scan_paths import Done

_MOST_WARNINGS = 20


def command(
    paths: Annotated[
        list[Path] | None,
        typer.Argument(
            help="Projects, folders or files. By default, all that lineage.yaml lists, or else here."
        ),
    ] = None,
    names: SourcesOption = None,
    config: ConfigOption = None,
    dialect: DialectOption = None,
    namespace: Annotated[
        str | None,
        typer.Option(
            metavar="URI", help="The warehouse's OpenLineage namespace, such as postgres://host:5432."
        ),
    ] = None,
    compile: Annotated[bool, typer.Option("--compile", help="Run dbt to compile a project first.")] = False,
    watch: Annotated[
        bool, typer.Option("--watch", help="Keep scanning the sources of lineage.yaml as they change.")
    ] = False,
    claude: Annotated[
        bool | None,
        typer.Option(
            "--claude/--no-claude",
            help="Send Claude the gaps, other scripts and documents. By default, as lineage.yaml says.",
            show_default=False,
        ),
    ] = None,
    dry_run: Annotated[
        bool,
        typer.Option(
            "--claude-dry-run", help="Scan as usual, but only show what Claude would be sent, and its price."
        ),
    ] = False,
    form: TextOrJsonOption = TextOrJson.TEXT,
    store: StoreOption = None,
) -> None:
    """Record the lineage of paths, or of all that lineage.yaml lists. A rescan parses only what changed."""
    from lineage_assets.sync.paths import Options

    if watch:
        if paths or names or dialect or namespace or compile:
            raise LineageError("--watch takes all its sources and their options from lineage.yaml")
        if claude or dry_run:
            raise LineageError("--watch sends nothing to Claude. Run `lineage scan --claude` beside it")
        _watch(config, store, form)
        return
    done, read = _scan(
        paths or [], names, config, Options(dialect, namespace, compile), store, claude, dry_run
    )
    _report(done, read, form)
    if any(source.error for source in done.sources):
        raise typer.Exit(ExitCode.BAD_INPUT)
    if read and read.failure:
        warn(f"error: {read.failure.message}. What was answered is kept, and the next scan asks for the rest")
        raise typer.Exit(ExitCode.COULD_NOT_TELL)


def _report(done: "Done", read: "Extraction | None", form: TextOrJson) -> None:
    _warn_of(done.sources)
    for warning in read.warnings if read else ():
        warn(f"warning: {warning}")
    if form is TextOrJson.JSON:
        sources = [_as_json(source) for source in done.sources]
        print_json(
            {
                "store": done.store,
                "sources": sources,
                **asdict(done.totals),
                "claude": read and read.to_dict(),
            }
        )
        return
    _print(done.sources)
    if read:
        from lineage_assets.cli.report.extraction import extraction_lines

        print(printable("\n".join(extraction_lines(read))))
    print(printable(_totals(done.store, done.totals)))


def _watch(given: Path | None, store: str | None, form: TextOrJson) -> None:
    from lineage_assets.cli.watching import watch
    from lineage_assets.sync.config import find_config

    def show(sources: "Sequence[Scanned]") -> None:
        _warn_of(sources)
        if form is TextOrJson.JSON:
            print_json({"sources": [_as_json(source) for source in sources]}, indent=None)
        else:
            _print(sources)
        sys.stdout.flush()

    if (file := find_config(given)) is None:
        raise LineageError("--watch needs a lineage.yaml. `lineage init` writes one")
    watch(file, store, show)


def _warn_of(sources: "Sequence[Scanned]") -> None:
    for source in sources:
        for warning in source.warnings[:_MOST_WARNINGS]:
            warn(f"warning: {warning}")
        if len(source.warnings) > _MOST_WARNINGS:
            warn(f"warning: and {len(source.warnings) - _MOST_WARNINGS} more; --format json lists them all")
        if source.error:
            warn(f"error: {_with_name(source.source, source.error)}")


def _print(sources: "Sequence[Scanned]") -> None:
    from lineage_assets.sync.project import STATED

    for source in sources:
        if not source.source.startswith(STATED):
            print(printable(_as_text(source)))


def _scan(
    paths: list[Path],
    names: list[str] | None,
    file: Path | None,
    options: "Options",
    store: str | None,
    claude: bool | None,
    dry_run: bool,
) -> "tuple[Done, Extraction | None]":
    from lineage_assets.store.database import open_store
    from lineage_assets.store.upkeep import totals
    from lineage_assets.sync.config.claude import claude_is_on
    from lineage_assets.sync.project import find_project
    from lineage_assets.sync.scan_paths import scan_listed, scan_paths

    if len(paths) == 1 and paths[0].name.lower() in ("lineage.yaml", "lineage.yml"):
        paths, file = [], paths[0]
    project = find_project(file)
    if names and (paths or project.config is None):
        raise LineageError("--source names a source in lineage.yaml, and takes no path. See `lineage init`")
    claude = dry_run or (claude_is_on(project.config) if claude is None else claude)
    with Meter() as meter:
        if project.config and not paths:
            done = scan_listed(project.config, names or None, options, store, meter.show)
        else:
            done = scan_paths(paths or [Path()], options, store, meter.show, project, may_be_empty=claude)
        if not claude:
            return done, None
        from lineage_assets.sync.extraction.run import Scope, extract

        scanned = [one.source for one in done.sources if not one.error]
        scope = Scope(scanned, paths or ([] if project.config else [Path()]), is_full=not (paths or names))
        with open_store(store) as opened:
            read = extract(opened, project, scope, dry_run=dry_run, progress=meter.show)
            with opened.read() as connection:
                return replace(done, totals=totals(connection)), read


def _with_name(source: str, error: str) -> str:
    return error if source.partition(":")[2] in error else f"{source}: {error}"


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
