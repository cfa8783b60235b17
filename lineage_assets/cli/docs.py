"""`lineage docs`"""

from collections.abc import Sequence
from dataclasses import asdict
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from lineage_assets.cli.console import (
    ConfigOption,
    StoreOption,
    TextOrJson,
    TextOrJsonOption,
    print_json,
    printable,
    warn,
)
from lineage_assets.cli.report.blocks import count
from lineage_assets.model.errors import LineageError

if TYPE_CHECKING:
    from lineage_assets.analysis.documents import Linked
    from lineage_assets.claude.client import Claude
    from lineage_assets.store.database import Store
    from lineage_assets.sync.drafts import Drafts

_MOST_WARNINGS = 20


def command(
    output: Annotated[
        Path, typer.Option("--output", "-o", metavar="FOLDER", help="The site's folder.")
    ] = Path("lineage-docs"),
    form: TextOrJsonOption = TextOrJson.TEXT,
    config: ConfigOption = None,
    store: StoreOption = None,
) -> None:
    """Write a Markdown page for each dataset and dashboard, and report the documents that are out of date."""
    from lineage_assets.analysis.documents import linked_documents
    from lineage_assets.analysis.governance.stated import with_stated_tags
    from lineage_assets.exports.site.folder import write_site
    from lineage_assets.exports.site.pages import pages
    from lineage_assets.store.database import open_store
    from lineage_assets.store.former import former_columns
    from lineage_assets.store.graph import graph_of
    from lineage_assets.sync.config.claude import claude_for
    from lineage_assets.sync.project import find_project

    with open_store(store) as opened:
        claude = claude_for(find_project(config).config, opened)
        drafts = _drafts(claude, opened)
        with opened.read() as connection:
            graph = graph_of(connection)
            if not list(graph.names()):
                raise LineageError("The graph is empty. Fill it with `lineage scan`.")
            documents = linked_documents(graph, partial(former_columns, connection))
            site = pages(with_stated_tags(graph), documents, drafts.texts)
    written = write_site(output, site)
    _warn_of("warning", drafts.problems)
    if form is TextOrJson.JSON:
        report = {"folder": str(output), **asdict(written), "documents": [one.to_dict() for one in documents]}
        usage = {"warnings": drafts.problems, "usage": claude and claude.meter.to_dict()}
        print_json({**report, **usage})
        return
    _warn_of("warning: out of date", _out_of_date(documents))
    counts = f"{len(written.changed)} written, {written.unchanged} unchanged, {len(written.removed)} removed"
    print(printable(f"{output / 'README.md'}: {count(len(site), 'page')}; {counts}"))
    if claude:
        print(f"{count(len(drafts.texts), 'draft')}. Claude: {claude.meter}.")


def _drafts(claude: "Claude | None", store: "Store") -> "Drafts":
    from lineage_assets.store.graph import graph_of
    from lineage_assets.sync.drafts import Drafts, draft, wanted_drafts

    if claude is None:
        return Drafts()
    with store.read() as connection:
        wanted = wanted_drafts(graph_of(connection))
    with claude:
        return draft(claude, wanted)


def _out_of_date(documents: "Sequence[Linked]") -> list[str]:
    from lineage_assets.analysis.documents import Finding

    return [
        f"{one.document.file}, {mention.where}".removesuffix(", ")
        + f" names {mention.name}, which is not there"
        for one in documents
        for mention in one.found(Finding.GONE)
    ]


def _warn_of(kind: str, lines: Sequence[str]) -> None:
    for line in lines[:_MOST_WARNINGS]:
        warn(f"{kind}: {line}")
    if len(lines) > _MOST_WARNINGS:
        warn(f"{kind}: and {len(lines) - _MOST_WARNINGS} more; --format json lists them all")
