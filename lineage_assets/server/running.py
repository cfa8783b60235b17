"""Runs the application on a socket."""

import gc
import socket
import threading
from collections.abc import Iterator
from contextlib import contextmanager

import uvicorn

from lineage_assets.analysis.questions import Questions
from lineage_assets.model.collector import rarer_collections
from lineage_assets.model.errors import LineageError
from lineage_assets.server.app import create_app
from lineage_assets.server.service import Service
from lineage_assets.server.settings import Settings

_SHUTDOWN_SECONDS = 10


def listen(host: str, port: int) -> socket.socket:
    """Port 0 takes any that is free."""
    try:
        family = socket.AF_INET6 if ":" in host else socket.AF_INET
        listener = socket.create_server((host, port), family=family, backlog=1024)
    except (OSError, UnicodeError, TypeError) as error:
        reason = str(getattr(error, "strerror", None) or error).partition(" (while")[0]
        raise LineageError(
            f"Cannot listen on {host}, port {port}: {reason}. See --host and --port."
        ) from None
    # Connections inherit it. Without it, a body waits 40 ms for the client to acknowledge the headers.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


def url_of(listener: socket.socket) -> str:
    host, port = listener.getsockname()[:2]
    host = {"0.0.0.0": "127.0.0.1", "::": "::1"}.get(host, host)
    return f"http://[{host}]:{port}" if ":" in host else f"http://{host}:{port}"


def load(service: Service) -> int:
    """Reads the graph before the first question, and gives the number of its datasets.

    It is then hidden from the garbage collector, whose full pass would stop every request for a second.
    """
    with rarer_collections():
        datasets = len(Questions(service.graphs).search(""))
        gc.freeze()
    return datasets


def server_for(service: Service, settings: Settings) -> uvicorn.Server:
    config = uvicorn.Config(
        create_app(service, settings),
        log_level="warning",
        access_log=False,
        server_header=False,
        proxy_headers=False,
        ws="none",
        timeout_graceful_shutdown=_SHUTDOWN_SECONDS,
    )
    return uvicorn.Server(config)


@contextmanager
def in_background(service: Service, settings: Settings, listener: socket.socket) -> Iterator[None]:
    """The socket is listening already, so a client may connect at once."""
    server = server_for(service, settings)
    thread = threading.Thread(target=server.run, args=[[listener]], daemon=True)
    thread.start()
    try:
        yield
    finally:
        server.should_exit = True
        thread.join()
