"""Conversations, as the routes and `lineage ask` hold them. Whoever answers, this masks and saves."""

import logging
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from datetime import UTC, datetime

from pydantic import TypeAdapter
from sqlalchemy import Connection

from lineage_assets.analysis.questions import Graphs
from lineage_assets.model.errors import LineageError
from lineage_assets.model.secrets import redact
from lineage_assets.model.wording import flattened
from lineage_assets.server.chat import uploads
from lineage_assets.server.chat.answerer import Answerer, Turn
from lineage_assets.server.chat.by_claude import answer
from lineage_assets.server.chat.parts import Message, Part, Problem, Text, View, settled
from lineage_assets.server.chat.privacy import masked_text
from lineage_assets.server.chat.sources import RefusedError, Sources
from lineage_assets.server.chat.uploads import Files, Upload
from lineage_assets.store import conversations as saved
from lineage_assets.store.database import Store, StoreError
from lineage_assets.sync.project import Project
from lineage_assets.sync.settling import settle

MAX_CHARACTERS = 2000
MAX_MESSAGES = 1000
MAX_TITLE = 80

_MESSAGE = TypeAdapter(Message)
_log = logging.getLogger("lineage_assets")


@dataclass(frozen=True, slots=True)
class Summary:
    id: str
    title: str
    created_at: datetime
    updated_at: datetime


@dataclass(frozen=True, slots=True)
class Conversation(Summary):
    messages: list[Message]
    uploads: list[Upload]


@dataclass(frozen=True, slots=True)
class Chat:
    """One caller's access. Without write rights, they see only the conversations started without them."""

    store: Store
    project: Callable[[], Project]
    """Read at each use. A fault in lineage.yaml stops a scan, but no question."""
    workspaces: Callable[[str], Graphs]
    may_write: bool
    answerer: Answerer = answer
    clock: Callable[[], datetime] = lambda: datetime.now(UTC)

    def start(self, title: str = "") -> Conversation:
        with self.store.write() as connection:
            made = saved.start(connection, _title(title), self.may_write, self.clock())
            return self._opened(connection, made.id)

    def listed(self, limit: int, offset: int = 0) -> tuple[list[Summary], int]:
        """Newest first, and how many there are."""
        with self.store.read() as connection:
            found = saved.headings(connection, self.may_write, limit, offset)
            total = saved.count(connection, self.may_write)
        return [Summary(one.id, one.title, one.created, one.updated) for one in found], total

    def open(self, conversation: str) -> Conversation:
        with self.store.read() as connection:
            return self._opened(connection, conversation)

    def retitle(self, conversation: str, title: str) -> Conversation:
        with self.store.write() as connection:
            saved.heading(connection, conversation, self.may_write)
            saved.retitle(connection, conversation, _title(title))
            return self._opened(connection, conversation)

    def delete(self, conversation: str) -> None:
        with self.store.write() as connection:
            saved.heading(connection, conversation, self.may_write)
            saved.delete(connection, conversation)

    def ask(self, conversation: str, text: str, view: View) -> Iterator[Part | Message]:
        """Saves the request at once. The result yields each part of the answer, and then the whole of it."""
        if not text.strip() or len(text) > MAX_CHARACTERS:
            raise LineageError(
                f"A message has 1 to {MAX_CHARACTERS:,} characters. Upload longer text as a file."
            )
        text, now, before = masked_text(text.strip()), self.clock(), self._with_room(conversation)
        self._save(conversation, Message("user", now, (Text(text),)), title=text)
        sources = Sources(self.store, self.project, self.may_write)
        view = {key: masked_text(value) for key, value in view.items()}
        ids = [upload.id for upload in before.uploads]
        turn = Turn(text, now, self.workspaces(conversation), sources, before.messages, view, ids)
        return self._answered(conversation, turn)

    def upload(self, conversation: str, files: Files, dialect: str | None = None) -> tuple[Upload, Message]:
        self._with_room(conversation)
        upload, lineage = uploads.add(self.store, conversation, files, dialect, self.clock())
        with self.workspaces(conversation)(None) as graph:
            message = Message("assistant", self.clock(), settled(uploads.announced(upload, lineage, graph)))
        self._save(conversation, message, title=upload.name)
        return upload, message

    def keep(self, conversation: str, upload: str) -> Upload:
        if not self.may_write:
            raise RefusedError("Keeping an upload changes the shared graph, and this token is read-only.")
        project = self.project()
        with self.store.write() as connection:
            saved.heading(connection, conversation)
            kept = uploads.keep(connection, conversation, upload, self.clock())
        if project.config:  # Its aliases may speak of the names that are new.
            settle(self.store, project)
        return kept

    def discard(self, conversation: str, upload: str) -> None:
        with self.store.write() as connection:
            saved.heading(connection, conversation, self.may_write)
            uploads.discard(connection, conversation, upload, self.may_write, self.clock())

    def _answered(self, conversation: str, turn: Turn) -> Iterator[Part | Message]:
        """What was said so far is saved even if the listener goes away."""
        parts: list[Part] = []
        try:
            for part in self._parts(turn):
                parts.append(part)
                yield part
        finally:
            message = Message("assistant", self.clock(), settled(parts))
            self._save(conversation, message)
        yield message

    def _parts(self, turn: Turn) -> Iterator[Part]:
        try:
            yield from self.answerer(turn)
        except StoreError:
            raise
        except LineageError as error:
            yield Problem("refused" if isinstance(error, RefusedError) else "error", redact(str(error)))
        except Exception:  # The answer has begun to stream, so the only place left to say so is in it.
            _log.exception("The chat could not answer.")
            yield Problem("error", "Something went wrong while I was answering. The log says what.")

    def _with_room(self, conversation: str) -> Conversation:
        found = self.open(conversation)
        if len(found.messages) >= MAX_MESSAGES:
            raise LineageError(f"A conversation holds {MAX_MESSAGES:,} messages. Start another.")
        return found

    def _save(self, conversation: str, message: Message, title: str = "") -> None:
        with self.store.write() as connection:
            if title and not saved.heading(connection, conversation).title:
                saved.retitle(connection, conversation, _title(title))
            saved.add_message(connection, conversation, _MESSAGE.dump_json(message).decode(), message.at)

    def _opened(self, connection: Connection, conversation: str) -> Conversation:
        head = saved.heading(connection, conversation, self.may_write)
        messages = [_MESSAGE.validate_json(body) for body in saved.messages_of(connection, conversation)]
        own = uploads.uploads_of(connection, conversation)
        return Conversation(head.id, head.title, head.created, head.updated, messages, own)


def _title(text: str) -> str:
    return flattened(masked_text(text), MAX_TITLE)
