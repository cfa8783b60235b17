"""An OpenLineage receiver on loopback, whose answers a test decides."""

import gzip
import json
import os
import socket
import threading
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from unittest import mock


class Receiver:
    """`answer(event)` gives a status, or (status, headers, body). It may block, or give None to hang up."""

    def __init__(self):
        self.events = []
        self.requests = []
        self.answer = lambda event: 201
        self.port = 0

    @property
    def url(self):
        return f"http://127.0.0.1:{self.port}"

    def __enter__(self):
        self.start()
        return self

    def __exit__(self, *_):
        self.stop()

    def start(self):
        self._server = ThreadingHTTPServer(("127.0.0.1", self.port), _Handler)
        self._server.receiver = self
        self._server.handle_error = lambda *_: None
        self.port = self._server.server_port
        threading.Thread(target=self._server.serve_forever, args=(0.01,), daemon=True).start()

    def stop(self):
        self._server.shutdown()
        self._server.server_close()

    @contextmanager
    def away(self):
        """Connections are refused, and nothing else can take the port meanwhile."""
        self.stop()
        with socket.socket() as holder:
            holder.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
            holder.bind(("127.0.0.1", self.port))
            try:
                yield
            finally:
                self.start()

    def of(self, job, state=None):
        found = [event for event in self.events if event.get("job", {}).get("name") == job]
        return [event for event in found if state in (None, event["eventType"])]

    def states(self, job):
        return [event["eventType"] for event in self.of(job)]


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    wbufsize = -1

    def do_POST(self):
        receiver = self.server.receiver
        body = self.rfile.read(int(self.headers["Content-Length"]))
        event = json.loads(gzip.decompress(body) if self.headers["Content-Encoding"] else body)
        receiver.requests.append((self.path, self.headers))
        answer = receiver.answer(event)
        if answer is None:
            self.close_connection = True
            return
        status, headers, text = (answer, {}, "") if isinstance(answer, int) else answer
        if status < 300 and not text:
            receiver.events.append(event)
        self._reply(status, headers, text)

    def do_GET(self):
        self._reply(200, {}, "Please sign in")

    def _reply(self, status, headers, text):
        self.send_response(status)
        for name, value in {**headers, "Content-Length": len(text.encode())}.items():
            self.send_header(name, value)
        self.end_headers()
        with suppress(OSError):
            self.wfile.write(text.encode())

    def log_message(self, *_):
        pass


@contextmanager
def isolated_environment(folder):
    """The client reads the home and working folders, and writes to the environment."""
    previous = os.getcwd()  # noqa: PTH109
    os.chdir(folder)
    try:
        with mock.patch.dict(os.environ, HOME=str(folder), NO_PROXY="127.0.0.1", no_proxy="127.0.0.1"):
            yield
    finally:
        os.chdir(previous)
