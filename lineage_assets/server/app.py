"""The web application: the REST API under /api/v1, and the explorer at /, with its own /api/internal."""

from importlib.metadata import version
from pathlib import Path

from fastapi import FastAPI

from lineage_assets.server.access import BEARER
from lineage_assets.server.answers import Answer
from lineage_assets.server.chat import routes as chat
from lineage_assets.server.errors import Refusal, handle_errors
from lineage_assets.server.guard import Guard
from lineage_assets.server.page import BUILT, serve_page
from lineage_assets.server.parameters import ONLY_KNOWN
from lineage_assets.server.routes import (
    ai,
    audit,
    code,
    documents,
    entity,
    explorer,
    exports,
    gaps,
    health,
    ingest,
    metrics,
    policy,
    questions,
    review,
    signoffs,
    tags,
    webhooks,
)
from lineage_assets.server.service import Service
from lineage_assets.server.settings import Settings

ROUTERS = (
    health.router,
    documents.router,
    questions.router,
    code.router,
    review.router,
    tags.router,
    policy.router,
    signoffs.router,
    gaps.router,
    ai.router,
    entity.router,
    audit.router,
    exports.router,
    ingest.router,
    webhooks.router,
    chat.router,
)


def create_app(service: Service, settings: Settings, built: Path = BUILT) -> FastAPI:
    app = FastAPI(
        title="lineage-assets",
        version=version("lineage-assets"),
        openapi_url="/api/v1/openapi.json",
        # FastAPI's own pages load their scripts from the network.
        docs_url=None,
        redoc_url=None,
        redirect_slashes=False,
        default_response_class=Answer,
        generate_unique_id_function=lambda route: route.name,
    )
    app.state.service, app.state.settings = service, settings
    for router in ROUTERS:
        app.include_router(
            router,
            prefix="/api/v1",
            dependencies=[BEARER, ONLY_KNOWN],
            responses={
                "4XX": {"model": Refusal, "description": "The request was refused."},
                503: {"model": Refusal, "description": "The store cannot be used. Try again."},
            },
        )
    app.include_router(metrics.router)
    app.include_router(
        explorer.router, prefix="/api/internal", dependencies=[ONLY_KNOWN], include_in_schema=False
    )
    serve_page(app, built)
    handle_errors(app)
    app.add_middleware(Guard, settings=settings)
    return app
