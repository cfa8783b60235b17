"""Anthropic's SDK, directly or on Bedrock, with its failures turned into reasons."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from lineage_assets.claude.cost import Tokens
from lineage_assets.claude.errors import ClaudeError, Reason
from lineage_assets.claude.options import ClaudeOptions
from lineage_assets.claude.outgoing import sendable
from lineage_assets.model.errors import MissingExtraError
from lineage_assets.model.secrets import MASK

try:
    import anthropic
    import httpx2
    from anthropic.types import Usage
    from botocore.exceptions import BotoCoreError  # type: ignore[import-untyped]
except ImportError:
    raise MissingExtraError("claude", "Asking Claude") from None

Client = anthropic.Anthropic | anthropic.AnthropicBedrockMantle
NotFoundError = anthropic.NotFoundError


def connect(options: ClaudeOptions) -> Client:
    """Sends nothing."""
    key = options.api_key.get_secret_value() if options.api_key else None
    shared: dict[str, Any] = {
        "api_key": key,
        "base_url": options.base_url,
        "timeout": anthropic.Timeout(options.timeout, connect=min(10, options.timeout)),
        "max_retries": options.retries,
    }
    with explained(options):
        if options.provider == "bedrock":
            return anthropic.AnthropicBedrockMantle(aws_region=options.region, **shared)
        client = anthropic.Anthropic(**shared)
    if not (client.api_key or client.auth_token or client.credentials):
        raise ClaudeError(Reason.ACCESS, "there is no API key for Claude; set ANTHROPIC_API_KEY")
    return client


def tokens_of(usage: Usage) -> Tokens:
    cached = (usage.cache_creation_input_tokens or 0, usage.cache_read_input_tokens or 0)
    return Tokens(usage.input_tokens or 0, usage.output_tokens or 0, *cached)


@contextmanager
def explained(options: ClaudeOptions) -> Iterator[None]:
    try:
        yield
    except anthropic.APIStatusError as error:
        detail = error.body.get("error") if isinstance(error.body, dict) else None
        said = detail.get("message") if isinstance(detail, dict) else error.message
        reason, what = _judged(error.status_code, options.model)
        raise ClaudeError(reason, f"{what}: {quoted(said, options)}") from None
    except (anthropic.APIConnectionError, httpx2.HTTPError) as error:
        said = quoted(str(error.__cause__ or error) or type(error).__name__, options)
        raise ClaudeError(Reason.OUTAGE, f"Claude could not be reached: {said}") from None
    except (anthropic.AnthropicError, BotoCoreError, RuntimeError) as error:
        # The SDK raises RuntimeError where it finds no AWS credentials, and for events out of order.
        if "credentials" not in str(error) and isinstance(error, RuntimeError | anthropic.APIError):
            raise ClaudeError(Reason.OUTAGE, f"the API's reply could not be read: {error}"[:300]) from None
        raise ClaudeError(Reason.ACCESS, f"Claude cannot be asked: {quoted(error, options)}") from None


def _judged(status: int, model: str) -> tuple[Reason, str]:
    if status == 429:
        return Reason.RATE_LIMITED, "the API's rate limit is reached"
    if status in (401, 402, 403):
        return Reason.ACCESS, f"the API denied access ({status})"
    if status == 404:
        return Reason.ACCESS, f"the API does not know {model}, or this address (404)"
    if status in (400, 413, 422):
        return Reason.REJECTED, f"the API rejected the request ({status})"
    return Reason.OUTAGE, "the API failed" + (" while it answered" if status == 200 else f" ({status})")


def quoted(said: object, options: ClaudeOptions) -> str:
    text = " ".join(str(said).split())
    given = options.api_key.get_secret_value() if options.api_key else None
    for key in filter(None, (given, os.environ.get("ANTHROPIC_API_KEY"))):
        text = text.replace(key, MASK)
    return sendable(text)[:300]
