"""Downloads of the whole graph."""

import io
from collections.abc import Iterator
from tempfile import TemporaryFile
from typing import IO

from fastapi import APIRouter
from fastapi.responses import StreamingResponse

from lineage_assets.exports.formats import FORMATS, ExportFormat, format_named
from lineage_assets.model.graph import Graph
from lineage_assets.server.answers import Answer
from lineage_assets.server.asking import Asked

router = APIRouter(tags=["exports"], prefix="/exports")

_CHUNK = 2**18


@router.get("")
async def export_formats() -> Answer:
    """`{formats}`: each with its `name`, `title`, `media_type` and `filename`."""
    keys = ("name", "title", "media_type", "filename")
    return Answer({"formats": [{key: getattr(one, key) for key in keys} for one in FORMATS.values()]})


@router.get("/{format}", response_class=StreamingResponse, responses={200: {"content": {"*/*": {}}}})
def export(asked: Asked, format: str) -> StreamingResponse:
    """The graph as a file, as `lineage export` writes it."""
    chosen = format_named(format)
    with asked.graph() as graph:
        return download(graph, chosen)


def download(graph: Graph, chosen: ExportFormat) -> StreamingResponse:
    """It is written out first, so that a failure is an error rather than a file cut short."""
    text = io.TextIOWrapper(TemporaryFile(), encoding="utf-8", errors="replace", newline="")  # noqa: SIM115
    chosen.write(graph, text)
    file = text.detach()
    headers = {
        "Content-Disposition": f'attachment; filename="{chosen.filename}"',
        "Content-Length": str(file.tell()),
    }
    return StreamingResponse(_chunks(file), media_type=chosen.media_type, headers=headers)


def _chunks(file: IO[bytes]) -> Iterator[bytes]:
    with file:
        file.seek(0)
        while chunk := file.read(_CHUNK):
            yield chunk
