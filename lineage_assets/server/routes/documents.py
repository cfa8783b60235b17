"""The scanned documents, linked to what they name."""

from fastapi import APIRouter

from lineage_assets.analysis.documents import Former, linked_documents
from lineage_assets.model.document import FORMAT_VERSION
from lineage_assets.server.answers import Answer, Window
from lineage_assets.server.asking import Asked, ServiceDep
from lineage_assets.server.schemas.documents import Documents
from lineage_assets.store.former import former_columns

router = APIRouter(tags=["questions"])


@router.get("/documents", response_model=Documents)
def documents(service: ServiceDep, asked: Asked, page: Window) -> Answer:
    """`{documents}`: each with the datasets and columns that it names, and whether any of them is gone."""

    def former() -> Former:
        with service.store.read() as connection:
            return former_columns(connection)

    with asked.graph() as graph:
        found = linked_documents(graph, former)
    return page.cut({"format_version": FORMAT_VERSION, "documents": [one.to_dict() for one in found]})
