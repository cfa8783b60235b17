"""Giving and withdrawing a sign-off. It is written to the file first, and then recorded in the store."""

from datetime import UTC, datetime
from functools import partial

from lineage_assets.analysis.governance.signoffs import SignOffs, Standing
from lineage_assets.analysis.questions import Name, Questions
from lineage_assets.model.errors import LineageError
from lineage_assets.model.rulebook import SignOff
from lineage_assets.model.secrets import redact
from lineage_assets.store.database import Store
from lineage_assets.store.graph import snapshot
from lineage_assets.sync.decisions import turn_to_decide
from lineage_assets.sync.governance.rulebooks import load_rulebook
from lineage_assets.sync.governance.signoff_file import save_sign_offs
from lineage_assets.sync.project import SIGN_OFF_FILE, Project
from lineage_assets.sync.settling import settle

_SHORTEST_HASH = 12


def sign_off(
    store: Store,
    project: Project,
    name: Name,
    by: str,
    *,
    reviewed: str | None = None,
    note: str | None = None,
    withdraw: bool = False,
) -> SignOffs:
    """`reviewed` is the hash that the person was shown, so that nobody approves what they have not seen."""
    if not by.strip():
        raise LineageError("say who signs")
    file, graphs = project.folder / SIGN_OFF_FILE, partial(snapshot, store)
    with turn_to_decide(file):
        book = load_rulebook(project)
        [found] = Questions(graphs, own=book).sign_offs(name).standings
        _check(found, reviewed, withdraw)
        entry = SignOff(
            found.dataset,
            found.last.hash if withdraw and found.last else found.hash,
            _text(by),
            datetime.now(UTC),
            _text(note) if note else None,
            withdraw,
            () if withdraw else tuple(found.parts.items()),
        )
        save_sign_offs(file, [*book.sign_offs, entry])
    settle(store, project)
    return Questions(graphs).sign_offs(name)


def _check(found: Standing, reviewed: str | None, withdraw: bool) -> None:
    name = found.dataset.name
    if withdraw and found.last is None:
        raise LineageError(f"{name} has no sign-off to withdraw")
    if reviewed is not None and len(reviewed.strip()) < _SHORTEST_HASH:
        raise LineageError(f"give at least the first {_SHORTEST_HASH} characters of the hash")
    if reviewed is not None and not found.hash.startswith(reviewed.strip().lower()):
        raise LineageError(
            f"the lineage of {name} is not the one that was reviewed: its hash is now {found.hash}. "
            "Look at it again before you sign"
        )


def _text(given: str) -> str:
    return redact(given.strip()).encode(errors="replace").decode()
