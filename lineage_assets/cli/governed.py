"""The questions, under the rules of the project that the command is run in."""

from pathlib import Path

from lineage_assets.analysis.questions import Questions
from lineage_assets.api import ask
from lineage_assets.cli.console import warn
from lineage_assets.model.rulebook import Rulebook


def governed(store: str | None, at: str | None, config: Path | None, policy: Path | None = None) -> Questions:
    """Today's files speak for today, with no scan. The past is judged by what was recorded then."""
    from lineage_assets.sync.governance.rulebooks import load_rulebook
    from lineage_assets.sync.project import find_project

    if at and not policy:
        return ask(store, at)
    book = load_rulebook(find_project(config), policy=policy)
    if not policy:
        _warn_if_unrecorded(store, book)
    return ask(store, at, None if book.is_empty else book)


def _warn_if_unrecorded(store: str | None, book: Rulebook) -> None:
    """The server and `open_graph` see no files, so they would answer otherwise."""
    with ask(store, None).graph() as graph:
        recorded = {one.project: one for one in graph.rulebooks()}
    if book == recorded.get(book.project, Rulebook(book.project)):
        return
    if book.is_empty:
        warn("warning: this project has no tags, policy or sign-offs, so those of its last scan are used")
    else:
        warn(
            "warning: this uses your tags, policy and sign-offs as their files are now. The explorer, REST, "
            "MCP and `open_graph` will differ until `lineage scan` records them"
        )
