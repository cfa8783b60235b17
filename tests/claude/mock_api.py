"""The Messages API on loopback, for the real SDK: streams, message batches, and Bedrock's path."""

import json
import threading
from collections import deque
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from lineage_assets.claude.options import ClaudeOptions

KEY = "mock-key-for-loopback"
_ERRORS = {400: "invalid_request_error", 401: "authentication_error", 429: "rate_limit_error"}


@dataclass
class Reply:
    text: str = ""
    calls: tuple = ()
    """Pairs of a tool's name and its arguments."""
    stop: str | None = None
    status: int = 200
    breaks: str | None = None
    """`error` sends an error event half way, and `silence` just ends the stream there."""
    usage: dict = field(default_factory=lambda: {"input_tokens": 1000, "output_tokens": 200})


def says(answer, **more):
    return Reply(answer if isinstance(answer, str) else json.dumps(answer), **more)


def calls(name, /, **arguments):
    return Reply(calls=((name, arguments),))


def fails(status, message="the mock failed"):
    return Reply(message, status=status)


class MockClaude:
    """Answers from `script` in order, then by `respond(request)`. `requests` keeps what it was asked."""

    def __init__(self):
        self.reset()
        self._server = ThreadingHTTPServer(("127.0.0.1", 0), _Handler)
        self._server.mock = self
        self.url = f"http://127.0.0.1:{self._server.server_port}"

    def reset(self):
        self.script, self.requests, self.calls, self.batches = deque(), [], [], {}
        self.respond = lambda request: fails(400, "the test scripted no reply")
        self.batches_end = True
        self.batches_status = 200

    def __enter__(self):
        threading.Thread(target=self._server.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self._server.shutdown()
        self._server.server_close()

    def will(self, *replies):
        self.script.extend(replies)

    def options(self, **more):
        return ClaudeOptions(**{"enabled": True, "base_url": self.url, "api_key": KEY, "retries": 0, **more})

    def yaml(self, **more):
        """For lineage.yaml. The process needs ANTHROPIC_API_KEY, which `env` has."""
        return f"claude: {json.dumps({'enabled': True, 'base_url': self.url, 'retries': 0, **more})}\n"

    @property
    def env(self):
        return {"ANTHROPIC_API_KEY": KEY, "ANTHROPIC_BASE_URL": self.url, "NO_PROXY": "127.0.0.1"}

    @property
    def sent(self):
        return json.dumps(self.requests, ensure_ascii=False)

    def reply_to(self, request):
        self.requests.append(request)
        if fault := _fault(request):
            return fails(400, fault)
        return self.script.popleft() if self.script else self.respond(request)


def _fault(request):
    """What the API is documented to refuse."""
    if unknown := request.keys() & {"temperature", "top_p", "top_k"}:
        return f"not supported: {unknown}"
    if request["messages"][-1]["role"] != "user":
        return "prefill is not supported"
    if request.get("tool_choice", {}).get("type") in ("any", "tool"):
        return "a forced tool_choice is not supported"
    return None if all(turn["content"] for turn in request["messages"]) else "content must not be empty"


def _message(request, reply):
    blocks = [{"type": "text", "text": reply.text}] if reply.text else []
    for number, (name, arguments) in enumerate(reply.calls):
        call_id = f"toolu_{len(request['messages'])}_{number}"
        blocks.append({"type": "tool_use", "id": call_id, "name": name, "input": arguments})
    stop = reply.stop or ("tool_use" if reply.calls else "end_turn")
    head = {"id": "msg_1", "type": "message", "role": "assistant", "model": request["model"]}
    return {**head, "content": blocks, "stop_reason": stop, "stop_sequence": None, "usage": reply.usage}


def _error(reply):
    return {"type": "error", "error": {"type": _ERRORS.get(reply.status, "api_error"), "message": reply.text}}


def _events(message, breaks):
    start = {**message, "content": [], "stop_reason": None, "usage": {**message["usage"], "output_tokens": 1}}
    yield {"type": "message_start", "message": start}
    for index, block in enumerate(message["content"]):
        is_text = block["type"] == "text"
        empty = {**block, "text": ""} if is_text else {**block, "input": {}}
        yield {"type": "content_block_start", "index": index, "content_block": empty}
        whole = block["text"] if is_text else json.dumps(block["input"])
        for piece in (whole[: len(whole) // 2], whole[len(whole) // 2 :]):
            kind, key = ("text_delta", "text") if is_text else ("input_json_delta", "partial_json")
            yield {"type": "content_block_delta", "index": index, "delta": {"type": kind, key: piece}}
            if breaks == "error":
                yield {"type": "error", "error": {"type": "overloaded_error", "message": "Overloaded"}}
            if breaks:
                return
        yield {"type": "content_block_stop", "index": index}
    delta = {"stop_reason": message["stop_reason"], "stop_sequence": None}
    yield {"type": "message_delta", "delta": delta, "usage": message["usage"]}
    yield {"type": "message_stop"}


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        mock, path = self._noted()
        request = json.loads(self.rfile.read(int(self.headers["content-length"])))
        if path == "/v1/messages/batches":
            return self._create_batch(mock, request["requests"])
        if path not in ("/v1/messages", "/anthropic/v1/messages"):
            return self._send(404, _error(fails(404, "no such path")))
        reply = mock.reply_to(request)
        if reply.status != 200:
            return self._send(reply.status, _error(reply))
        events = _events(_message(request, reply), reply.breaks)
        body = "".join(f"event: {event['type']}\ndata: {json.dumps(event)}\n\n" for event in events)
        return self._send(200, body, "text/event-stream")

    def do_GET(self):
        mock, path = self._noted()
        name, _, rest = path.removeprefix("/v1/messages/batches/").partition("/")
        if mock.batches_status != 200 or name not in mock.batches:
            status = 404 if mock.batches_status == 200 else mock.batches_status
            return self._send(status, _error(fails(status)))
        if rest == "results":
            lines = "".join(f"{json.dumps(line)}\n" for line in reversed(mock.batches[name]))
            return self._send(200, lines, "application/x-jsonl")
        return self._send(200, self._batch(mock, name, mock.batches_end))

    def _create_batch(self, mock, requests):
        if mock.batches_status != 200:
            return self._send(mock.batches_status, _error(fails(mock.batches_status)))
        name = f"msgbatch_{len(mock.calls)}"
        mock.batches[name] = []
        for one in requests:
            reply = mock.reply_to(one["params"])
            if reply.status != 200:
                result = {"type": "errored", "error": _error(reply)}
            elif reply.breaks:
                result = {"type": "expired"}
            else:
                result = {"type": "succeeded", "message": _message(one["params"], reply)}
            mock.batches[name].append({"custom_id": one["custom_id"], "result": result})
        return self._send(200, self._batch(mock, name, False))

    def _batch(self, mock, name, ended):
        return {
            "id": name,
            "type": "message_batch",
            "processing_status": "ended" if ended else "in_progress",
            "results_url": f"{mock.url}/v1/messages/batches/{name}/results" if ended else None,
        }

    def _noted(self):
        path = self.path.partition("?")[0]
        self.server.mock.calls.append((self.command, path, {k.lower(): v for k, v in self.headers.items()}))
        return self.server.mock, path

    def _send(self, status, body, kind="application/json"):
        data = (body if isinstance(body, str) else json.dumps(body)).encode()
        self.send_response(status)
        self.send_header("content-type", kind)
        self.send_header("content-length", str(len(data)))
        self.send_header("retry-after-ms", "1")
        self.end_headers()
        self.wfile.write(data)

    def log_message(self, *_):
        pass
