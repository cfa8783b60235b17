"""The explorer's built files."""

import mimetypes
from pathlib import Path

from fastapi import FastAPI
from fastapi.responses import FileResponse, HTMLResponse, Response

from lineage_assets.server.errors import NotFoundError

BUILT = Path(__file__).with_name("static")

# Windows' registry may call a script plain text, and a browser then refuses it.
_TYPES = {".js": "text/javascript", ".css": "text/css", ".html": "text/html", ".svg": "image/svg+xml"}
_NOT_BUILT = """<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width">
<meta name="color-scheme" content="light dark">
<link rel="icon" href="data:,">
<title>Lineage</title>
<h1>The explorer was not built</h1>
<p>Node.js was missing when lineage-assets was installed. Install Node.js 20.19 or later, and then install
lineage-assets again. In a checkout, run <code>make explorer</code>.</p>
<p>The REST API works without it: see its <a href="api/v1/openapi.json">OpenAPI document</a>.</p>
</html>
"""


def is_page(path: str) -> bool:
    """The page and its files hold no lineage, so they need no token."""
    return path == "/" or path.startswith("/assets/") or (path.count("/") == 1 and path != "/metrics")


def serve_page(app: FastAPI, folder: Path) -> None:
    def page() -> Response:
        index = folder / "index.html"
        return _file(index, "no-cache") if index.is_file() else HTMLResponse(_NOT_BUILT)

    def listed(parent: Path, name: str, caching: str) -> Response:
        """Picked from the folder's listing, so that no request's text ever becomes a path."""
        for file in parent.glob("*"):
            if file.name == name and file.is_file():
                return _file(file, caching)
        raise NotFoundError("There is no such page.")

    def beside(name: str) -> Response:
        return listed(folder, name, "no-cache")

    def asset(name: str) -> Response:
        return listed(folder / "assets", name, "max-age=31536000, immutable")

    for path, route in (("/", page), ("/{name}", beside), ("/assets/{name}", asset)):
        app.add_api_route(path, route, methods=["GET", "HEAD"], include_in_schema=False)


def _file(path: Path, caching: str) -> Response:
    kind = _TYPES.get(path.suffix) or mimetypes.guess_type(path.name)[0]
    return FileResponse(path, media_type=kind, headers={"Cache-Control": caching})
