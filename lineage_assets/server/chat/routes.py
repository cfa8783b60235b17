"""The chat's part of the REST API."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Annotated

from fastapi import APIRouter, Depends, Form, Header, HTTPException, Path, Query, UploadFile
from fastapi.responses import Response, StreamingResponse
from pydantic import BaseModel, Field
from pydantic_core import to_json

from lineage_assets.analysis.questions import Questions
from lineage_assets.exports.excerpt import exported
from lineage_assets.server.access import Access, AccessDep
from lineage_assets.server.answers import Window
from lineage_assets.server.asking import ServiceDep
from lineage_assets.server.chat import archives
from lineage_assets.server.chat.conversations import MAX_CHARACTERS, Chat, Conversation, Summary
from lineage_assets.server.chat.parts import Message, Part, Problem
from lineage_assets.server.chat.sources import RefusedError
from lineage_assets.server.chat.uploads import Upload
from lineage_assets.server.chat.views import format_for
from lineage_assets.server.limits import CONVERSATIONS, NAME_CHARACTERS, READERS_CONVERSATIONS
from lineage_assets.server.routes.exports import download
from lineage_assets.server.schemas.common import Paging
from lineage_assets.store.conversations import NotSavedError
from lineage_assets.store.database import StoreError

router = APIRouter(tags=["chat"])

_LINES = "application/x-ndjson"
_ONE = "/conversations/{conversation}"
Id = Annotated[str, Path(max_length=100)]
Short = Annotated[str, Field(max_length=NAME_CHARACTERS)]


class Titled(BaseModel, extra="forbid"):
    title: Short = ""


class Question(BaseModel, extra="forbid"):
    text: str = Field(min_length=1, max_length=MAX_CHARACTERS)
    view: dict[Short, Short] = Field(default={}, max_length=30, description="The keys of the explorer's URL.")


class Wanted(BaseModel):
    """A `download` part's format, and the keys of its view."""

    format: Short = "json"
    view: Short | None = None
    dataset: Short | None = None
    namespace: Short | None = None
    column: Short | None = None
    direction: Short | None = None
    rows: Short | None = None
    change: Short | None = None
    to: Short | None = None
    with_: Short | None = Field(default=None, alias="with")
    at: Short | None = None
    since: Short | None = None


@dataclass(frozen=True)
class Conversations:
    conversations: list[Summary]
    page: Paging


@dataclass(frozen=True)
class Received:
    upload: Upload
    message: Message


def _chat(service: ServiceDep, access: AccessDep) -> Iterator[Chat]:
    try:
        yield Chat(service.store, lambda: service.project, service.workspaces, access is Access.WRITE)
    except RefusedError as error:
        raise HTTPException(403, str(error)) from None
    except archives.TooLargeError as error:
        raise HTTPException(413, str(error)) from None


ChatDep = Annotated[Chat, Depends(_chat)]


@router.get("/conversations")
def list_conversations(chat: ChatDep, page: Window) -> Conversations:
    """Newest first. A read-only token sees only those that were started with one."""
    listed, total = chat.listed(page.limit, page.offset)
    return Conversations(listed, Paging(**page.among({"conversations": total})))


@router.post("/conversations", status_code=201)
def start_conversation(chat: ChatDep, body: Titled | None = None) -> Conversation:
    """With no title, it takes that of its first question."""
    most = CONVERSATIONS if chat.may_write else READERS_CONVERSATIONS
    if chat.listed(1)[1] >= most:
        raise HTTPException(413, f"There may be at most {most:,} conversations. Delete one first.")
    return chat.start(body.title if body else "")


@router.get(_ONE)
def open_conversation(chat: ChatDep, conversation: Id) -> Conversation:
    return chat.open(conversation)


@router.patch(_ONE)
def retitle_conversation(chat: ChatDep, conversation: Id, body: Titled) -> Conversation:
    return chat.retitle(conversation, body.title)


@router.delete(_ONE, status_code=204)
def delete_conversation(chat: ChatDep, conversation: Id) -> None:
    """What was kept stays in the shared graph."""
    chat.delete(conversation)


@router.post(f"{_ONE}/messages", response_model=Message, responses={200: {"content": {_LINES: {}}}})
def send_message(
    chat: ChatDep,
    conversation: Id,
    body: Question,
    accept: Annotated[str, Header(include_in_schema=False)] = "",
) -> Response:
    """The answer. With `Accept: application/x-ndjson`, one part a line, then `{type: "done", message}`."""
    answer = chat.ask(conversation, body.text, body.view)
    if _LINES in accept:
        return StreamingResponse(_lines(answer), media_type=_LINES, headers={"X-Accel-Buffering": "no"})
    *_, message = answer
    return Response(to_json(message), media_type="application/json")


@router.post(f"{_ONE}/uploads", status_code=201)
def upload_files(
    chat: ChatDep,
    conversation: Id,
    files: list[UploadFile],
    dialect: Annotated[str, Form(max_length=100)] = "",
) -> Received:
    """Harvests files into the conversation's workspace. Send together those that belong together."""
    return Received(
        *chat.upload(conversation, [(one.filename or "", one.file) for one in files], dialect or None)
    )


@router.post(_ONE + "/uploads/{upload}/keep")
def keep_upload(chat: ChatDep, conversation: Id, upload: Id) -> Upload:
    """Puts it in the shared graph. Needs write rights."""
    return chat.keep(conversation, upload)


@router.delete(_ONE + "/uploads/{upload}", status_code=204)
def discard_upload(chat: ChatDep, conversation: Id, upload: Id) -> None:
    """One that was kept is retired from the shared graph, which needs write rights."""
    chat.discard(conversation, upload)


@router.get(f"{_ONE}/download", response_class=StreamingResponse, responses={200: {"content": {"*/*": {}}}})
def download_view(chat: ChatDep, conversation: Id, wanted: Annotated[Wanted, Query()]) -> StreamingResponse:
    """The file of a `download` part."""
    graphs = chat.workspaces(chat.open(conversation).id)
    view = {key: value for key, value in wanted.model_dump(by_alias=True).items() if value}
    chosen = format_for(graphs, wanted.format, view)
    with exported(Questions(graphs, wanted.at or None), None) as graph:
        return download(graph, chosen)


def _lines(answer: Iterator[Part | Message]) -> Iterator[bytes]:
    try:
        for one in answer:
            yield to_json({"type": "done", "message": one} if isinstance(one, Message) else one) + b"\n"
    except (StoreError, NotSavedError):
        yield to_json(Problem("error", "The answer could not be saved. Ask again.")) + b"\n"
