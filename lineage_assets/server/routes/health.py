"""Whether the server is up, and what it holds."""

from fastapi import APIRouter, Request

from lineage_assets.server.access import AccessDep, sees_rows
from lineage_assets.server.answers import Answer
from lineage_assets.server.asking import ServiceDep
from lineage_assets.server.schemas.server import Health, Info
from lineage_assets.store import index, schema, upkeep

router = APIRouter(tags=["server"])


@router.get("/health", response_model=Health)
def health(service: ServiceDep) -> Answer:
    """`{status: "ok"}` while the store can be read. It needs no token."""
    with service.store.read() as connection:
        index.revision(connection)
    return Answer({"status": "ok"})


@router.get("/info", response_model=Info)
def info(request: Request, service: ServiceDep, access: AccessDep) -> Answer:
    """`{version, access, rows, revision, datasets}`. The revision changes whenever the lineage does."""
    with service.store.read() as connection:
        held = {
            "revision": index.revision(connection),
            "datasets": upkeep.count(connection, schema.now_datasets),
        }
    return Answer(
        {"version": request.app.version, "access": access.value, "rows": sees_rows(request), **held}
    )
