"""A question for Claude, as the Messages API takes it."""

import hashlib
import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal, Protocol

from pydantic import BaseModel

from lineage_assets.analysis.questions import Graphs
from lineage_assets.analysis.tools import TOOLS, Tool
from lineage_assets.claude.cost import Tokens, estimate_tokens
from lineage_assets.claude.options import ClaudeOptions
from lineage_assets.claude.outgoing import sendable
from lineage_assets.model.document import Json


class Answers(Protocol):
    """Where answers are kept between runs."""

    def get(self, keys: Sequence[str]) -> Mapping[str, str]: ...

    def put(self, found: Mapping[str, str], /) -> None: ...


@dataclass(frozen=True, slots=True)
class Prompt:
    system: str
    """What many requests share. The API caches it."""
    text: str | tuple[str, ...]
    """Parts are redacted one by one, so that a block which one leaves open does not swallow the next."""
    max_tokens: int = 8000
    earlier: tuple[tuple[Literal["user", "assistant"], str], ...] = ()
    """The conversation before `text`."""

    @property
    def as_sent(self) -> str:
        return "\n\n".join(map(sendable, [self.text] if isinstance(self.text, str) else self.text))


@dataclass(frozen=True, slots=True)
class Lookups:
    """The only things that a model can call."""

    graphs: Graphs
    tools: Mapping[str, Tool] = field(default_factory=lambda: TOOLS)
    turns: int = 8
    """After this many rounds of calls, it must answer."""


def key_for(options: ClaudeOptions, *content: object) -> str:
    """Names an answer by the model and by all that shaped it."""
    text = json.dumps([options.provider, options.model, options.effort, *content], sort_keys=True)
    return hashlib.blake2b(text.encode(), digest_size=16).hexdigest()


def parameters(
    options: ClaudeOptions, prompt: Prompt, shape: type[BaseModel] | None, lookups: Lookups | None = None
) -> dict[str, Any]:
    system, output = sendable(prompt.system), dict[str, Any]()
    if shape and options.provider == "bedrock":
        # Not every model enforces a schema there. The answer is checked against it in either case.
        system += f"\n\nAnswer with nothing but JSON of this schema:\n{json.dumps(schema_of(shape))}"
    elif shape:
        output["format"] = {"type": "json_schema", "schema": schema_of(shape)}
    if options.effort:
        output["effort"] = options.effort
    turns = [*((role, sendable(text)) for role, text in prompt.earlier), ("user", prompt.as_sent)]
    tools = lookups.tools.values() if lookups else ()
    optional = {
        "output_config": output,
        "thinking": {"type": "adaptive"} if options.effort else None,
        "tools": [{"name": t.name, "description": t.description, "input_schema": t.schema} for t in tools],
    }
    prefix = "anthropic." if options.provider == "bedrock" and options.model.startswith("claude-") else ""
    return {
        "model": prefix + options.model,
        "max_tokens": prompt.max_tokens,
        "system": [{"type": "text", "text": system, "cache_control": {"type": "ephemeral"}}],
        "messages": [{"role": role, "content": text} for role, text in turns if text.strip()],
        **{name: value for name, value in optional.items() if value},
    }


def most_tokens(request: Mapping[str, Any]) -> Tokens:
    """If the prefix is not in the API's cache, and the answer is as long as it may be."""

    def count(*names: str) -> int:
        return sum(estimate_tokens(json.dumps(request.get(name), ensure_ascii=False)) for name in names)

    return Tokens(count("messages"), request["max_tokens"], count("system", "tools", "output_config"))


def schema_of(shape: type[BaseModel]) -> Json:
    """Closed objects with every key required, and none of the bounds that the API does not take."""
    schema: Json = _strict(shape.model_json_schema())
    return schema


def _strict(schema: Json) -> Json:
    kept = {key: schema[key] for key in ("type", "description", "enum", "const", "$ref") if key in schema}
    if "$ref" in kept:
        kept.pop("description", None)
    for key in ("properties", "$defs"):
        if key in schema:
            kept[key] = {name: _strict(part) for name, part in schema[key].items()}
    if "items" in schema:
        kept["items"] = _strict(schema["items"])
    if "anyOf" in schema:
        kept["anyOf"] = [_strict(part) for part in schema["anyOf"]]
    if "properties" in schema:
        kept |= {"required": list(schema["properties"]), "additionalProperties": False}
    return kept
