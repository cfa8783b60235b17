"""A conversation's uploads: adding one to its workspace, keeping it for all, and discarding it."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from typing import IO, Literal

from sqlalchemy import Connection

from lineage_assets.model.codec import encode
from lineage_assets.model.errors import LineageError
from lineage_assets.model.graph import Graph, PlacedGap
from lineage_assets.model.lineage import Lineage
from lineage_assets.model.names import ColumnRef, DatasetRef
from lineage_assets.model.wording import counted
from lineage_assets.server.chat.harvest import UploadedFile, harvest_files
from lineage_assets.server.chat.parts import Item, Nodes, Part, Show, Text, Uploaded
from lineage_assets.server.chat.privacy import masked_text
from lineage_assets.server.chat.sources import RefusedError
from lineage_assets.server.chat.wording import cited, gap_items, item, listed, view_of
from lineage_assets.server.chat.workspace import is_redefinition, report_of, source_of
from lineage_assets.store import conversations, upkeep
from lineage_assets.store.contents import decoded
from lineage_assets.store.conversations import NotSavedError, SavedUpload
from lineage_assets.store.database import Store
from lineage_assets.store.record import record
from lineage_assets.store.scans import OtherSchemas

MAX_UPLOADS = 20

Files = Sequence[tuple[str, IO[bytes]]]


@dataclass(frozen=True, slots=True)
class Upload:
    id: str
    name: str
    at: datetime
    state: Literal["workspace", "kept"]
    files: tuple[UploadedFile, ...]
    datasets: int
    edges: int
    gaps: int
    warnings: tuple[str, ...]


def uploads_of(connection: Connection, conversation: str) -> list[Upload]:
    return [_upload(saved) for saved in conversations.uploads_of(connection, conversation)]


def add(
    store: Store, conversation: str, files: Files, dialect: str | None, now: datetime
) -> tuple[Upload, Lineage]:
    """It takes the place of an upload of the same files that is still only in the workspace."""
    names = sorted(masked_text(name)[:100] for name, _ in files)
    name = ", ".join(names[:3]) + (f" and {len(names) - 3:,} more" if len(names) > 3 else "")
    with store.read() as connection:
        before = uploads_of(connection, conversation)
        others = [one for one in before if one.state == "workspace" and one.name != name]
        earlier = [found for one in others for found in report_of(connection, one.id, now).lineage.datasets]
    found = harvest_files(files, OtherSchemas(store, ""), earlier, dialect)
    lineage = found.lineage
    datasets = {
        *(one.ref for one in lineage.datasets),
        *(d.dataset for d in lineage.definitions if d.dataset),
    }
    counts = len(datasets), sum(len(d.edges) for d in lineage.definitions), len(lineage.gaps)
    upload = Upload("", name, now, "workspace", found.files, *counts, found.warnings)
    with store.write() as connection:
        for old in uploads_of(connection, conversation):
            if old.state == "workspace" and _names(old) == _names(upload):
                conversations.delete_upload(connection, old.id)
        if len(conversations.uploads_of(connection, conversation)) >= MAX_UPLOADS:
            raise LineageError(f"A conversation holds {MAX_UPLOADS} uploads. Discard one, or start another.")
        made = conversations.add_upload(connection, conversation, encode(upload), encode(lineage), now)
    return replace(upload, id=made), lineage


def keep(connection: Connection, conversation: str, upload: str, now: datetime) -> Upload:
    found = _find(connection, conversation, upload)
    if found.state != "kept":
        report = report_of(connection, upload, now)
        # Apart, since a report whose runs all failed would replace nothing.
        events = Lineage(runs=report.lineage.runs, checks=report.lineage.checks)
        said = replace(report.lineage, runs=(), checks=())
        record(connection, [replace(report, lineage=said), replace(report, lineage=events)])
        conversations.mark_kept(connection, upload)
    return replace(found, state="kept")


def discard(connection: Connection, conversation: str, upload: str, may_write: bool, now: datetime) -> None:
    if _find(connection, conversation, upload).state == "kept":
        if not may_write:
            raise RefusedError("This upload is in the shared graph, and this token is read-only.")
        upkeep.forget(connection, source_of(upload), now)
    conversations.delete_upload(connection, upload)


def announced(upload: Upload, lineage: Lineage, graph: Graph) -> Iterator[Part]:
    """What an upload brought, in the conversation's graph."""
    read = counted(sum(file.kind is not None for file in upload.files), "file")
    yield Text(
        f"I read {read}: {counted(upload.datasets, 'dataset')} and {counted(upload.edges, 'edge')}. "
        "Only this conversation sees them, until you keep them in the shared graph."
    )
    yield Uploaded(upload.id)
    written = [graph.resolve(d.dataset) for d in lineage.definitions if d.dataset]
    own = list(dict.fromkeys((*written, *(graph.resolve(one.ref) for one in lineage.datasets))))
    yield from listed("In the upload", (item(ColumnRef(ref)) for ref in own))
    jobs = {definition.job for definition in lineage.definitions}
    rivals = [d for d in graph.writers(written) if d.dataset and d.job not in jobs]
    yield from listed(
        "Redefined, in this conversation only; once the upload is kept, both count",
        (item(ColumnRef(ref), f"in place of {job}") for ref, job in _replaced(lineage, graph)),
        "changes",
    )
    yield from listed(
        "Other code writes these too, and both count",
        (item(ColumnRef(d.dataset), d.job or d.source) for d in rivals if d.dataset),
        "changes",
    )
    gaps = [
        PlacedGap(gap, d.dataset and graph.resolve(d.dataset), d.job, d.file)
        for d in lineage.definitions
        for gap in d.gaps
    ]
    unread = [Item(file.name, f"not read: {file.problem}") for file in upload.files if file.problem]
    yield from listed("Not known", [*unread, *gap_items(gaps)], "unknown")
    inputs = (graph.resolve(ref) for definition in lineage.definitions for ref in definition.inputs)
    if focus := next(iter((*own, *inputs)), None):
        yield Nodes(cited(map(ColumnRef, own or [focus])))
        yield Show(view_of("trace", ColumnRef(focus), graph))


def _replaced(lineage: Lineage, graph: Graph) -> Iterator[tuple[DatasetRef, str]]:
    """The other jobs that still create, in the shared graph, what the upload redefines."""
    made = (graph.resolve(d.dataset) for d in lineage.definitions if d.dataset and is_redefinition(d))
    for ref in dict.fromkeys(made):
        writing = {d.job for d in graph.writers([ref])}
        standing = (version.definition for version in graph.versions(ref) if version.until is None)
        jobs = (d.job or d.source for d in standing if d.creates and d.job not in writing)
        yield from ((ref, job) for job in dict.fromkeys(jobs))


def _names(upload: Upload) -> Iterable[str]:
    return upload.name, *sorted(file.name for file in upload.files if upload.name.endswith(" more"))


def _find(connection: Connection, conversation: str, upload: str) -> Upload:
    found = next((one for one in uploads_of(connection, conversation) if one.id == upload), None)
    if found is None:
        raise NotSavedError("There is no such upload in this conversation. It may have been discarded.")
    return found


def _upload(saved: SavedUpload) -> Upload:
    return replace(decoded(Upload, saved.summary), id=saved.id, state="kept" if saved.kept else "workspace")
