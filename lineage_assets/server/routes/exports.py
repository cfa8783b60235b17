"""Downloads of the whole graph, or of one trace."""

import io
from collections.abc import Iterator
from tempfile import TemporaryFile
from typing import IO

from fastapi import APIRouter
from fastapi.responses import StreamingResponse

from lineage_assets.analysis.paths import Direction
from lineage_assets.exports.contents import Exported
from lineage_assets.exports.excerpt import exported
from lineage_assets.exports.formats import FORMATS, ExportFormat, format_named
from lineage_assets.server.answers import Answer
from lineage_assets.server.asking import Asked, OptionalSubject
from lineage_assets.server.schemas.server import Formats

router = APIRouter(tags=["exports"], prefix="/exports")

_CHUNK = 2**18


@router.get("", response_model=Formats)
async def export_formats() -> Answer:
    """`{formats}`: each with its `name`, `title`, `media_type` and `filename`."""
    keys = ("name", "title", "media_type", "filename")
    return Answer({"formats": [{key: getattr(one, key) for key in keys} for one in FORMATS.values()]})


@router.get("/{format}", response_class=StreamingResponse, responses={200: {"content": {"*/*": {}}}})
def export(
    asked: Asked,
    format: str,
    subject: OptionalSubject,
    direction: Direction = Direction.UP,
    rows: bool = False,
) -> StreamingResponse:
    """The graph as a file, or with `name` one trace, as `lineage export` writes it."""
    chosen = format_named(format)
    with exported(asked, subject, direction, rows) as graph:
        return download(graph, chosen)


def download(graph: Exported, chosen: ExportFormat) -> StreamingResponse:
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
