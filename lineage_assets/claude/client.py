"""The one way to ask Claude. The budget, the cache, redaction and the count of tokens all apply here."""

import json
import re
from collections.abc import Generator, Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any, Self, TypeVar

from pydantic import BaseModel, ValidationError

from lineage_assets.claude.cost import Meter
from lineage_assets.claude.errors import ClaudeError, Reason
from lineage_assets.claude.options import ClaudeOptions
from lineage_assets.claude.outgoing import sendable, sendable_json
from lineage_assets.claude.request import Answers, Lookups, Prompt, key_for, most_tokens, parameters
from lineage_assets.model.document import Json
from lineage_assets.model.errors import LineageError

if TYPE_CHECKING:
    from anthropic.types import Message, ToolUseBlock

    from lineage_assets.claude.sdk import Client

M = TypeVar("M", bound=BaseModel)

_MOST_CALLS = 12
_FENCED = re.compile(r"\A```(?:json)?\n|\n```\Z")


@dataclass(frozen=True, slots=True)
class Said:
    """The next piece of an answer's text."""

    text: str


@dataclass(frozen=True, slots=True)
class Called:
    """A tool that the model called, with its answer or why it had none."""

    name: str
    arguments: Json
    answer: Json | None
    error: str = ""


class Claude:
    """One run, with one budget, for one thread. The SDK is loaded when the first request is sent."""

    def __init__(self, options: ClaudeOptions, answers: Answers | None = None) -> None:
        self.options = options
        self.answers = answers
        self.meter = Meter(options)

    @cached_property
    def api(self) -> "Client":
        if not self.options.enabled:
            raise LineageError("Claude is off. Turn it on with `claude: {enabled: true}` in lineage.yaml")
        from lineage_assets.claude.sdk import connect

        return connect(self.options)

    def ask(self, prompt: Prompt, shape: type[M], lookups: Lookups | None = None) -> M:
        """An answer of this shape, from the cache if it was asked before. Raises ClaudeError."""
        return self.remembered(prompt, shape, lookups) or self._asked(prompt, shape, lookups)

    def remembered(self, prompt: Prompt, shape: type[M], lookups: Lookups | None = None) -> M | None:
        """Sends nothing."""
        key = self._key(prompt, shape, lookups)
        if self.answers is None or (kept := self.answers.get([key]).get(key)) is None:
            return None
        self.meter.remembered += 1
        return shape.model_validate_json(kept)

    def ask_afresh(self, prompt: Prompt, shape: type[M], lookups: Lookups | None = None) -> M:
        """For a caller that keeps the answers by itself. Raises ClaudeError."""
        steps = self._run(parameters(self.options, prompt, shape, lookups), lookups)
        while True:
            try:
                next(steps)
            except StopIteration as end:
                return shaped(end.value, shape)

    def stream(self, prompt: Prompt, lookups: Lookups | None = None) -> Iterator[Said | Called]:
        """A free answer as it is made, which is never cached. Raises ClaudeError, perhaps after some text."""
        check_whole((yield from self._run(parameters(self.options, prompt, None, lookups), lookups)))

    def close(self) -> None:
        if client := self.__dict__.pop("api", None):
            client.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _key(self, prompt: Prompt, shape: type[M], lookups: Lookups | None) -> str:
        return key_for(self.options, parameters(self.options, prompt, shape, lookups))

    def _asked(self, prompt: Prompt, shape: type[M], lookups: Lookups | None) -> M:
        answer = self.ask_afresh(prompt, shape, lookups)
        if self.answers is not None:
            self.answers.put({self._key(prompt, shape, lookups): answer.model_dump_json()})
        return answer

    def _run(
        self, request: dict[str, Any], lookups: Lookups | None
    ) -> Generator[Said | Called, None, "Message"]:
        for _ in range(lookups.turns if lookups else 0):
            message = yield from self._send(request)
            calls = [block for block in message.content if block.type == "tool_use"]
            if message.stop_reason != "tool_use" or not calls or lookups is None:
                return message
            results = []
            for number, call in enumerate(calls):
                called = _call(call, lookups, allowed=number < _MOST_CALLS)
                yield called
                results.append(_result(call.id, called))
            said = [_repeated(block) for block in message.content if block.type != "text" or block.text]
            turn = [{"role": "assistant", "content": said}, {"role": "user", "content": results}]
            request = request | {"messages": request["messages"] + turn}
        return (yield from self._send(request | ({"tool_choice": {"type": "none"}} if lookups else {})))

    def _send(self, request: dict[str, Any]) -> Generator[Said, None, "Message"]:
        self.meter.admit(most_tokens(request))
        api = self.api
        from lineage_assets.claude.sdk import explained, tokens_of

        message, ended = None, False
        try:
            with explained(self.options), api.messages.stream(**request) as stream:
                for event in stream:
                    message, ended = stream.current_message_snapshot, event.type == "message_stop"
                    if event.type == "text":
                        yield Said(event.text)
        finally:
            if message is not None:
                self.meter.add(tokens_of(message.usage))
        if message is None or not ended:
            raise ClaudeError(Reason.OUTAGE, "the connection ended before Claude's answer did")
        return message


def check_whole(message: "Message") -> None:
    """Raises ClaudeError unless the model finished its answer."""
    stop = str(message.stop_reason)
    if stop == "refusal":
        raise ClaudeError(Reason.REFUSED, "Claude declined to answer")
    if stop in ("max_tokens", "model_context_window_exceeded"):
        raise ClaudeError(Reason.CUT_OFF, "Claude's answer was cut off at its length limit")
    if stop == "tool_use":
        raise ClaudeError(Reason.INVALID, "Claude asked for a tool in place of an answer; none was run")
    if stop not in ("end_turn", "stop_sequence"):
        raise ClaudeError(Reason.INVALID, f"Claude stopped without an answer ({stop})")


def shaped(message: "Message", shape: type[M]) -> M:
    check_whole(message)
    text = "".join(block.text for block in message.content if block.type == "text")
    try:
        return shape.model_validate_json(_FENCED.sub("", text.strip()))
    except ValidationError as error:
        fault = error.errors()[0]
        where = ".".join(map(str, fault["loc"]))[:80]
        what = "valid JSON" if fault["type"] == "json_invalid" else f"of the shape asked for, at `{where}`"
        raise ClaudeError(Reason.INVALID, f"Claude's answer was not {what}") from None


def _call(call: "ToolUseBlock", lookups: Lookups, allowed: bool) -> Called:
    arguments: Json = dict(call.input) if isinstance(call.input, dict) else {}
    if not allowed:
        return Called(call.name, arguments, None, f"at most {_MOST_CALLS} calls are run at a time")
    if call.name not in lookups.tools:
        return Called(call.name, arguments, None, f"the only tools are {', '.join(lookups.tools)}")
    try:
        return Called(call.name, arguments, lookups.tools[call.name].call(lookups.graphs, arguments))
    except LineageError as error:
        return Called(call.name, arguments, None, str(error))


def _result(call_id: str, called: Called) -> Json:
    failed = called.answer is None
    content = sendable(called.error) if failed else json.dumps(sendable_json(called.answer))
    return {"type": "tool_result", "tool_use_id": call_id, "content": content, "is_error": failed}


def _repeated(block: Any) -> Json:
    """A block of an answer as a request takes it, without what the SDK adds while it streams."""
    keys = {"type", "text", "id", "name", "input", "thinking", "signature", "data"}
    repeated: Json = block.model_dump(include=keys, exclude_none=True)
    return repeated
