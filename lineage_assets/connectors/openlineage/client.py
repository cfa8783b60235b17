"""The user's standard OpenLineage configuration, as destinations that tell the truth about each event."""

import json
import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

import yaml
from openlineage.client import OpenLineageClient
from openlineage.client.client import Event
from openlineage.client.transport import NoopTransport

from lineage_assets.connectors.openlineage.objects import to_event, to_shallow_event
from lineage_assets.connectors.openlineage.replies import describe, receipt_for
from lineage_assets.connectors.openlineage.spelling import respelled
from lineage_assets.connectors.openlineage.transports import Route, routes_of
from lineage_assets.model.delivery import Destination, Receipt, Reply
from lineage_assets.model.errors import LineageError
from lineage_assets.model.secrets import MASK, redact
from lineage_assets.model.text import decode_text

_SECRET_WORDS = ("key", "secret", "password", "token", "header")
_LONGEST_REASON = 600


class NoEndpointError(LineageError):
    """Nothing can be sent under the present configuration."""


@contextmanager
def configured_destinations() -> Iterator[list[Destination]]:
    """Reads the configuration afresh. Raises NoEndpointError if it is missing, disabled or wrong."""
    client = _configured_client()
    configured = client.transport
    secrets = _secrets(client.config.transport)
    routes = routes_of(configured)
    try:
        if not routes:
            raise NoEndpointError("OpenLineage is disabled: its only transport is `noop`.")
        destinations: dict[str, Destination] = {}
        for number, route in enumerate(routes, 1):
            label = _masked(route.label, secrets)
            label = f"{label} (transport {number})" if label in destinations else label
            destinations[label] = _Endpoint(label, client, route, secrets)
        yield list(destinations.values())
    finally:
        for transport in (*routes, configured):
            with suppress(Exception):  # Each event's outcome is known by now.
                transport.close(0)


class _Endpoint:
    def __init__(self, label: str, client: OpenLineageClient, route: Route, secrets: list[str]) -> None:
        self.label = label
        self._client = client
        self._route = route
        self._secrets = secrets
        typed = route.needs_objects or client.config.dataset.reducing_enabled
        self._to_event = to_event if typed else to_shallow_event

    def send(self, body: str) -> Receipt:
        try:
            event = self._to_event(json.loads(body))
        except (AttributeError, KeyError, TypeError, ValueError) as error:
            return Receipt(Reply.REJECTED, f"The stored event is damaged ({type(error).__name__}).")
        self._client.transport = self._route
        before = self._route.accepted
        try:
            self._client.emit(event)
        except Exception as error:  # A transport is anyone's code.
            receipt = receipt_for(error)
            reason = _masked(receipt.reason, self._secrets)[:_LONGEST_REASON]
            return Receipt(receipt.reply, reason, receipt.retry_after)
        return Receipt(Reply.ACCEPTED if self._route.accepted > before else Reply.FILTERED)


class _Client(OpenLineageClient):
    def add_environment_facets(self, event: Event) -> Event:
        """The stock client reads the whole environment for each event, even if none of it is wanted."""
        return super().add_environment_facets(event) if self.config.facets.environment_variables else event

    @staticmethod
    def _get_config_file_content(config_path: str) -> dict[str, Any]:
        """The stock client takes a file that it cannot read for an empty one."""
        try:
            content = yaml.safe_load(decode_text(Path(config_path).read_bytes())) or {}
        except yaml.YAMLError as error:
            # The parser's own message quotes the line, which may hold a key.
            mark = getattr(error, "problem_mark", None)
            place = f" at line {mark.line + 1}" if mark else ""
            raise NoEndpointError(f"{config_path} is not valid YAML{place}.") from None
        except (OSError, ValueError) as error:
            raise NoEndpointError(f"{config_path} cannot be read: {error}.") from None
        if not isinstance(content, dict):
            raise NoEndpointError(f"{config_path} must be a mapping with a `transport` key.")
        return content


def _configured_client() -> OpenLineageClient:
    if os.environ.get("OPENLINEAGE_DISABLED", "").strip().lower() == "true":
        raise NoEndpointError("OpenLineage is disabled by OPENLINEAGE_DISABLED.")
    named = os.environ.get("OPENLINEAGE_CONFIG")
    if named and not Path(named).is_file():
        raise NoEndpointError(f"OPENLINEAGE_CONFIG names {named}, which is not a file.")
    config = None
    try:
        # With no transport of its own the client would settle for the console.
        config = _Client(transport=NoopTransport(None)).config  # type: ignore[arg-type]
        if not (config.transport or {}).get("type") and not os.environ.get("OPENLINEAGE_URL"):
            raise NoEndpointError(
                "No OpenLineage endpoint is configured. "
                "Set OPENLINEAGE_URL, or give a transport with a `type` in openlineage.yml."
            )
        return _Client(config={"transport": respelled(config.transport)})
    except NoEndpointError:
        raise
    except Exception as error:
        reason = _masked(describe(error), _secrets(config and config.transport))
        raise NoEndpointError(f"The OpenLineage configuration is wrong: {reason}") from None


def _secrets(transport: object) -> list[str]:
    """The configured credentials, longest first, since a receiver may echo one in any words."""
    given = {"key": os.environ.get("OPENLINEAGE_API_KEY"), "url": os.environ.get("OPENLINEAGE_URL", "")}
    found = {word for text in _secret_values([transport, given]) for word in text.split()}
    return sorted((word for word in found if len(word) > len("Bearer")), key=len, reverse=True)


def _secret_values(config: object, name: str = "", secret: bool = False) -> Iterator[str]:
    if isinstance(config, dict):
        for key, value in config.items():
            key = str(key).lower()
            yield from _secret_values(value, key, secret or any(word in key for word in _SECRET_WORDS))
    elif isinstance(config, list):
        for value in config:
            yield from _secret_values(value, name, secret)
    elif secret and config is not None:
        yield str(config)
    elif name in ("url", "endpoint"):
        yield from (part.partition("=")[2] for part in str(config).partition("?")[2].split("&"))


def _masked(text: str, secrets: list[str]) -> str:
    """Also safe to store: PostgreSQL refuses a NUL."""
    for secret in secrets:
        text = text.replace(secret, MASK)
    return redact(text.replace("\x00", "\ufffd").encode(errors="replace").decode())
