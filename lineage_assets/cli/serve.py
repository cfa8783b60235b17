"""`lineage serve`: the explorer and the REST API."""

from contextlib import suppress
from importlib.util import find_spec
from typing import Annotated

import typer

from lineage_assets.cli.console import ConfigOption, StoreOption, warn
from lineage_assets.model.errors import MissingExtraError

EXPLORER_PORT = 3100


def command(
    port: Annotated[
        int, typer.Option(min=0, max=65535, metavar="N", help="The port; 0 takes any free one.")
    ] = EXPLORER_PORT,
    host: Annotated[
        str, typer.Option(metavar="ADDRESS", help="The address to listen on. Any but loopback needs a token.")
    ] = "127.0.0.1",
    allow_host: Annotated[
        list[str] | None,
        typer.Option(
            metavar="NAME", help="A name by which it is reached. Repeat it for more.", show_default=False
        ),
    ] = None,
    config: ConfigOption = None,
    store: StoreOption = None,
) -> None:
    """Serve the explorer and the REST API. Tokens come from LINEAGE_READ_TOKEN and LINEAGE_WRITE_TOKEN."""
    require_server("The server")
    from lineage_assets.server.running import listen, load, server_for, url_of
    from lineage_assets.server.service import Service
    from lineage_assets.server.settings import Settings
    from lineage_assets.store.database import open_store
    from lineage_assets.sync.project import find_project

    settings = Settings.from_environment(host, tuple(allow_host or ()))
    project = find_project(config)
    with listen(host, port) as listener, open_store(store, create=True) as opened:
        service = Service(opened, project)
        datasets = load(service)
        server = server_for(service, settings)
        warn(f"The explorer is at {url_of(listener)}, and shows {opened.location}\nPress Ctrl+C to stop it.")
        if not datasets:
            warn("That store is empty. Fill it with `lineage scan`, or name another with --store.")
        with suppress(KeyboardInterrupt):
            server.run([listener])


def require_server(purpose: str) -> None:
    if not all(map(find_spec, ("fastapi", "uvicorn", "mcp", "prometheus_client", "python_multipart"))):
        raise MissingExtraError("server", purpose)
