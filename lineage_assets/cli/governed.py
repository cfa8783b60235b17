"""The questions, under the rules of the project that the command is run in."""

from pathlib import Path

from lineage_assets.analysis.questions import Questions
from lineage_assets.api import ask


def governed(store: str | None, at: str | None, config: Path | None, policy: Path | None = None) -> Questions:
    """Today's files speak for today, with no scan. The past is judged by what was recorded then."""
    from lineage_assets.sync.governance.rulebooks import load_rulebook
    from lineage_assets.sync.project import find_project

    if at and not policy:
        return ask(store, at)
    book = load_rulebook(find_project(config), policy=policy)
    return ask(store, at, None if book.is_empty else book)
