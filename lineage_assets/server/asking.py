"""The parameters that the routes share: which graph, at what time, and what in it."""

from typing import Annotated

from fastapi import Depends, Query, Request
from starlette.concurrency import run_in_threadpool

from lineage_assets.analysis.questions import Name, Named, Questions
from lineage_assets.model.errors import LineageError
from lineage_assets.server.access import Access, AccessDep
from lineage_assets.server.limits import NAME_CHARACTERS
from lineage_assets.server.service import Service
from lineage_assets.store import conversations

_NAME = "A dataset or `dataset.column` by any unique suffix, or a node's `id`."
_TIME = "such as `2026-03-01`, `2026-03-01T14:30Z` or `3 months ago`."

NameText = Annotated[str, Query(max_length=NAME_CHARACTERS, description=_NAME)]
ColumnText = Annotated[str | None, Query(max_length=NAME_CHARACTERS, description="A column of that dataset.")]
Since = Annotated[str | None, Query(description=f"The start, {_TIME}")]
At = Annotated[str | None, Query(description=f"Answer as of a past time, {_TIME}")]


async def _service(request: Request) -> Service:
    service: Service = request.app.state.service
    return service


async def _workspace(
    request: Request,
    access: AccessDep,
    workspace: Annotated[
        str | None, Query(max_length=100, description="A conversation, whose uploads then count too.")
    ] = None,
) -> str | None:
    """Whoever may not open a conversation may not see its uploads."""
    if workspace and access is not Access.WRITE:
        await run_in_threadpool(_open_as_reader, await _service(request), workspace)
    return workspace


def _open_as_reader(service: Service, conversation: str) -> None:
    with service.store.read() as connection:
        conversations.heading(connection, conversation, as_writer=False)


Workspace = Annotated[str | None, Depends(_workspace)]


async def _asked(request: Request, workspace: Workspace, at: At = None) -> Questions:
    service = await _service(request)
    if workspace:
        # Looked up when it is opened, which is in the route's thread rather than in the event loop.
        return Questions(lambda moment: service.workspaces(workspace)(moment), at or None)
    return Questions(service.graphs, at or None)


def named(name: str, column: str | None) -> Name:
    return Named(name, column) if column else name


async def _subject(name: NameText, column: ColumnText = None) -> Name:
    return named(name, column)


async def _optional_subject(
    name: Annotated[str | None, Query(max_length=NAME_CHARACTERS, description=_NAME)] = None,
    column: ColumnText = None,
) -> Name | None:
    if column and not name:
        raise LineageError("A `column` needs the `name` of its dataset.")
    return named(name, column) if name else None


ServiceDep = Annotated[Service, Depends(_service)]
Asked = Annotated[Questions, Depends(_asked)]
Subject = Annotated[Name, Depends(_subject)]
OptionalSubject = Annotated[Name | None, Depends(_optional_subject)]
