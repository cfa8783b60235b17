"""`lineage docs`"""

from dataclasses import asdict
from functools import partial
from pathlib import Path
from typing import Annotated

import typer

from lineage_assets.cli.console import StoreOption, print_json, printable, warn
from lineage_assets.cli.report.blocks import count
from lineage_assets.cli.scan import Format
from lineage_assets.model.errors import LineageError

_MOST_WARNINGS = 20


def command(
    output: Annotated[Path, typer.Option("--output", "-o", help="The site's folder.")] = Path("lineage-docs"),
    store: StoreOption = None,
    format: Annotated[Format, typer.Option(help="How to report.")] = Format.TEXT,
) -> None:
    """Write a Markdown page for each dataset and dashboard, and report the documents that are out of date."""
    from lineage_assets.analysis.documents import Finding, linked_documents
    from lineage_assets.exports.site.folder import write_site
    from lineage_assets.exports.site.pages import pages
    from lineage_assets.model.document import FORMAT_VERSION
    from lineage_assets.store.database import open_store
    from lineage_assets.store.former import former_columns
    from lineage_assets.store.graph import graph_of

    with open_store(store) as opened, opened.read() as connection:
        graph = graph_of(connection)
        if not list(graph.names()):
            raise LineageError("The graph is empty. Fill it with `lineage scan`.")
        documents = linked_documents(graph, partial(former_columns, connection))
        site = pages(graph, documents)
    written = write_site(output, site)
    if format is Format.JSON:
        report = {"folder": str(output), **asdict(written), "documents": [one.to_dict() for one in documents]}
        print_json({"format_version": FORMAT_VERSION, **report})
        return
    gone = [(one.document.file, mention) for one in documents for mention in one.found(Finding.GONE)]
    for file, mention in gone[:_MOST_WARNINGS]:
        place = ", ".join(filter(None, (file, mention.where)))
        warn(f"out of date: {place} names {mention.name}, which is not there")
    if gone[_MOST_WARNINGS:]:
        warn(f"out of date: and {len(gone) - _MOST_WARNINGS} more; {output / 'documents.md'} lists them all")
    counts = f"{len(written.changed)} written, {written.unchanged} unchanged, {len(written.removed)} removed"
    print(printable(f"{output / 'README.md'}: {count(len(site), 'page')}; {counts}"))
