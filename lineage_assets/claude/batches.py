"""The Message Batches API, which takes up to a day and costs half. Bedrock has none."""

import time
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any, TypeVar, cast

from pydantic import BaseModel

from lineage_assets.claude.client import Claude, shaped
from lineage_assets.claude.errors import ClaudeError, Reason

if TYPE_CHECKING:
    from anthropic import Anthropic
    from anthropic.types.messages import MessageBatchResult

M = TypeVar("M", bound=BaseModel)

_LONGEST_PAUSE = 30.0


def submit(claude: Claude, requests: Mapping[str, dict[str, Any]]) -> str | None:
    """The batch's id, or None where there is no such API, as behind some gateways. Raises ClaudeError."""
    # A retry after a lost reply would pay for the batch twice.
    api = cast("Anthropic", claude.api).with_options(max_retries=0)
    from lineage_assets.claude.sdk import NotFoundError, explained

    listed: list[Any] = [{"custom_id": name, "params": request} for name, request in requests.items()]
    with explained(claude.options):
        try:
            return api.messages.batches.create(requests=listed).id
        except NotFoundError:
            return None


def results(claude: Claude, batch: str, shape: type[M], until: float) -> dict[str, M | ClaudeError]:
    """By request. Empty if the API no longer has the batch. Raises ClaudeError unless it ends in time."""
    api, pause = cast("Anthropic", claude.api), 1.0
    from lineage_assets.claude.sdk import NotFoundError, explained

    with explained(claude.options):
        try:
            while api.messages.batches.retrieve(batch).processing_status != "ended":
                if (left := until - time.monotonic()) <= 0:
                    message = f"it is in the message batch {batch}, which the next run collects"
                    raise ClaudeError(Reason.WAITING, message)
                time.sleep(min(pause, left))
                pause = min(2 * pause, _LONGEST_PAUSE)
            found = list(api.messages.batches.results(batch))
        except NotFoundError:
            return {}
    return {one.custom_id: _outcome(claude, one.result, shape) for one in found}


def _outcome(claude: Claude, result: "MessageBatchResult", shape: type[M]) -> M | ClaudeError:
    from lineage_assets.claude.sdk import quoted, tokens_of

    if result.type == "errored":
        error = result.error.error
        reason = Reason.REJECTED if error.type == "invalid_request_error" else Reason.OUTAGE
        return ClaudeError(reason, f"its request in a batch failed: {quoted(error.message, claude.options)}")
    if result.type != "succeeded":
        return ClaudeError(Reason.OUTAGE, f"its request in a batch was not answered ({result.type})")
    claude.meter.add(tokens_of(result.message.usage), batched=True)
    try:
        return shaped(result.message, shape)
    except ClaudeError as error:
        return error
