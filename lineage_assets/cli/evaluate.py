"""`lineage evaluate`"""

from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from lineage_assets.cli.console import (
    ConfigOption,
    ExitCode,
    TextOrJson,
    TextOrJsonOption,
    print_json,
    printable,
    warn,
)

if TYPE_CHECKING:
    from lineage_assets.sync.extraction.evaluation import Score
    from lineage_assets.sync.extraction.outcome import Extraction


def command(
    cases: Annotated[
        Path | None, typer.Argument(help="Your own labelled files, as YAML. By default, the built-in ones.")
    ] = None,
    model: Annotated[
        str | None, typer.Option(metavar="NAME", help="In place of the one in lineage.yaml.")
    ] = None,
    dry_run: Annotated[
        bool, typer.Option("--dry-run", help="Only show what would be sent, and its price.")
    ] = False,
    form: TextOrJsonOption = TextOrJson.TEXT,
    config: ConfigOption = None,
) -> None:
    """Score Claude's extraction on labelled files. This sends them, and needs a key."""
    from lineage_assets.cli.report.extraction import extraction_lines
    from lineage_assets.sync.config.claude import claude_options
    from lineage_assets.sync.extraction.evaluation import CASES, evaluate, load_cases
    from lineage_assets.sync.project import find_project

    options = claude_options(find_project(config).config, without=("api_key",) if dry_run else ())
    if model and model != options.model:
        options = options.model_copy(update={"model": model, "prices": None})
    done, scores = evaluate(load_cases(cases or CASES), options, dry_run)
    if stopped := done.failure or next((one for one in done.unread if one.reason == "budget"), None):
        warn(f"error: {stopped.message}. Nothing is scored. {done.meter}")
        raise typer.Exit(ExitCode.COULD_NOT_TELL)
    if form is TextOrJson.JSON:
        print_json(done.to_dict() if dry_run else _as_json(done, scores))
    else:
        print(printable("\n".join(extraction_lines(done) if dry_run else _lines(done, scores))))


def _as_json(done: "Extraction", scores: "Mapping[str, Score]") -> dict[str, object]:
    whole = done.to_dict()
    return {key: whole[key] for key in ("files", "unread", "dropped", "usage")} | {
        part: {
            "precision": score.precision,
            "recall": score.recall,
            "right": score.right,
            "wrong": [{"file": file, "claim": claim} for file, claim in score.wrong],
            "missed": [{"file": file, "claim": claim} for file, claim in score.missed],
        }
        for part, score in scores.items()
    }


def _lines(done: "Extraction", scores: "Mapping[str, Score]") -> Iterator[str]:
    from lineage_assets.cli.report.extraction import unread_lines

    yield f"{done.meter.model} on {done.files:,} files; claims dropped: {done.dropped.total():,}"
    yield from unread_lines(done.unread)
    for part, score in scores.items():
        precision, recall = (
            "none" if share is None else f"{share:.0%}" for share in (score.precision, score.recall)
        )
        counts = f"{score.right:,} right, {len(score.wrong):,} wrong, {len(score.missed):,} missed"
        yield f"{part}: precision {precision}, recall {recall} ({counts})"
        yield from (f"  wrong   {file}: {claim}" for file, claim in score.wrong)
        yield from (f"  missed  {file}: {claim}" for file, claim in score.missed)
    yield str(done.meter)
