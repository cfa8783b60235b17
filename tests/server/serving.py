"""A server over a store, in this process or in one of its own."""

import os
import re
import subprocess
import sys
from contextlib import contextmanager

from pydantic import TypeAdapter
from starlette.testclient import TestClient

from lineage_assets.server.app import ROUTERS, create_app
from lineage_assets.server.routes import explorer
from lineage_assets.server.service import Service
from lineage_assets.server.settings import Settings
from lineage_assets.store.database import open_store
from lineage_assets.sync.project import Project

READER, WRITER = "reader-0123456789", "writer-0123456789"
TOKENS = {"read_tokens": (READER,), "write_tokens": (WRITER,)}


def bearer(token):
    return {"Authorization": f"Bearer {token}"}


def is_as_documented(answer):
    """Each successful answer of any test has just the keys and types that the OpenAPI document gives it."""
    request = answer.request
    path = request.url.path.removeprefix("/api/v1").removeprefix("/api/internal")
    for route in (route for router in (*ROUTERS, explorer.router) for route in router.routes):
        is_asked = request.method in route.methods and route.path_regex.match(path)
        if is_asked and route.response_model and answer.is_success:
            if answer.headers["content-type"] == "application/json":
                TypeAdapter(route.response_model).validate_json(answer.read(), strict=True, extra="forbid")
            return


@contextmanager
def client_of(location, project=None, built=None, **settings):
    """Its paths are relative to /api/v1."""
    with open_store(location, create=True) as store:
        service = Service(store, project or Project(location.parent))
        app = create_app(service, Settings(**settings), built or location.parent / "not built")
        with TestClient(app, base_url="http://127.0.0.1/api/v1") as client:
            client.service = service
            client.event_hooks["response"].append(is_as_documented)
            yield client


def got(client, path, **parameters):
    answer = client.get(path, params=parameters)
    assert answer.status_code == 200, answer.text
    return answer.json()


@contextmanager
def served(folder, *arguments, env=None):
    """Runs `lineage serve` on a free port, and gives its address and its process."""
    command = [sys.executable, "-m", "lineage_assets.cli", "serve", "--port", "0", *map(str, arguments)]
    environment = {**os.environ, **(env or {})}
    with subprocess.Popen(command, cwd=folder, env=environment, stderr=subprocess.PIPE, text=True) as process:
        try:
            while not (found := re.search(r"http://127\.0\.0\.1:\d+", line := process.stderr.readline())):
                assert line, "the server did not start"
            yield found[0], process
        finally:
            process.terminate()
