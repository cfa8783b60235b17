"""Tests each configured transport without giving it an event, which a backend would keep for good."""

import os
from collections.abc import Callable, Iterator
from copy import copy
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any, cast
from urllib.parse import urljoin

import requests
from openlineage.client.transport import (
    CompositeTransport,
    ConsoleTransport,
    FileTransport,
    HttpTransport,
    KafkaTransport,
    NoopTransport,
    TransformTransport,
    Transport,
)

from lineage_assets.connectors.openlineage.client import _configured_client, _masked, _secrets
from lineage_assets.connectors.openlineage.replies import receipt_for
from lineage_assets.connectors.openlineage.transports import routes_of
from lineage_assets.model.diagnosis import Diagnosis, ok, problem, unknown, warning

Probe = Callable[[], Diagnosis]

_KAFKA_SECONDS = 30.0
_BY_A_TICK = "Materialize an asset, and see whether `lineage outbox` says that its events are held."
_THE_URL = "OPENLINEAGE_URL (or the transport's `url` and `endpoint`)"
_THE_KEY = "Set OPENLINEAGE_API_KEY, or the transport's `auth`, to a key that may write events."


def probes(seconds: float) -> list[tuple[str, Probe]]:
    """Each with its transport's label. Raises NoEndpointError. Nothing is contacted until one is called."""
    client = _configured_client()
    secrets = _secrets(client.config.transport)

    def masked(label: str, transport: Transport) -> Diagnosis:
        try:
            found = _probe(label, transport, seconds)
        except Exception as error:  # A transport is anyone's code.
            found = _unanswered(label, error)
        return replace(found, message=_masked(found.message, secrets))

    # A route gives the address to which events really go, but hides a Kafka producer's other calls.
    labelled = [
        (_masked(route.label, secrets), leaf if isinstance(leaf, KafkaTransport) else route.transport)
        for leaf in _leaves(client.transport)
        for route in routes_of(copy(leaf))
    ]
    return [(label, partial(masked, label, transport)) for label, transport in labelled]


def _leaves(transport: Transport) -> Iterator[Transport]:
    if isinstance(transport, CompositeTransport):
        for child in transport.transports:
            yield from _leaves(child)
    elif isinstance(transport, TransformTransport):
        yield from _leaves(transport.transport)
    elif not isinstance(transport, NoopTransport):
        yield transport


def _probe(label: str, transport: Transport, seconds: float) -> Diagnosis:
    if isinstance(transport, HttpTransport):
        return _http(label, transport, seconds)
    if isinstance(transport, KafkaTransport):
        return _kafka(label, transport, seconds)
    if isinstance(transport, FileTransport) and "://" not in transport.config.log_file_path:
        return _file(label, transport)
    if isinstance(transport, ConsoleTransport):
        return warning(label, "Events are only written to the code location's log.")
    return unknown(label, "It is set up, but only sending an event could test it.", _BY_A_TICK)


def _http(label: str, transport: HttpTransport, seconds: float) -> Diagnosis:
    """Even an empty POST may be stored, so it asks with GET, under the headers that an event would have."""
    bearer = transport.config.auth.get_bearer()
    ask = partial(
        transport.session.request,
        url=urljoin(transport.url, transport.endpoint),
        headers={**({"Authorization": bearer} if bearer else {}), **transport.config.custom_headers},
        timeout=min(seconds, transport.timeout),
        verify=transport.verify,
        cert=transport.cert,
        allow_redirects=False,
        stream=True,
    )
    transport.session.max_redirects = 1  # With none, requests raises even for one that it is not to follow.
    with ask("GET") as answer:
        if answer.status_code != 404:
            return _answered(label, answer)
    with ask("OPTIONS") as options:  # Some frameworks answer 404 for a route that only takes POST.
        return (
            _reached(label, answer)
            if "POST" in options.headers.get("Allow", "")
            else _answered(label, answer)
        )


def _answered(label: str, answer: requests.Response) -> Diagnosis:
    status, said = answer.status_code, f"HTTP {answer.status_code} {answer.reason}".strip()
    if 300 <= status < 400:
        target = answer.headers.get("Location", "").partition("?")[0]
        return problem(label, f"It redirects to {target} ({said}).", f"Put the final address in {_THE_URL}.")
    if status == 401:
        return problem(label, f"It refused the credentials ({said}).", _THE_KEY)
    if status == 407:
        return problem(
            label, f"The proxy refused ({said}).", "Correct HTTPS_PROXY, or list the host in NO_PROXY."
        )
    if status == 403:
        return unknown(
            label, f"{said}: the key is wrong, or is good only for writing.", f"{_THE_KEY} {_BY_A_TICK}"
        )
    if status == 404 or (answer.ok and "html" in answer.headers.get("Content-Type", "")):
        seen = said if status == 404 else "A web page answered"
        message = f"{seen}: the path is wrong, or the server shows it only to a POST."
        return unknown(label, message, f"Check {_THE_URL}. {_BY_A_TICK}")
    if status in (408, 429) or (status >= 500 and status != 501):
        return problem(
            label, f"It is failing or busy ({said}).", "See the backend's log. Events wait meanwhile."
        )
    return _reached(label, answer)


def _reached(label: str, answer: requests.Response) -> Diagnosis:
    return ok(
        label,
        f"It answers (HTTP {answer.status_code} to a GET). No event was sent, so it is not verified that it "
        "accepts ours, or that the key may write.",
    )


def _unanswered(label: str, error: Exception) -> Diagnosis:
    reason = receipt_for(error).reason
    if isinstance(error, requests.exceptions.SSLError):
        return problem(label, reason, "Check the URL's scheme, or give its CA's file in REQUESTS_CA_BUNDLE.")
    if isinstance(error, requests.exceptions.InvalidHeader):
        return problem(label, reason, _THE_KEY)
    if isinstance(error, requests.RequestException):
        return problem(label, reason, f"Start the backend, or correct {_THE_URL}. Events wait meanwhile.")
    return problem(label, reason, "Correct the transport's settings.")


def _kafka(label: str, transport: KafkaTransport, seconds: float) -> Diagnosis:
    from confluent_kafka import KafkaException

    try:
        # Asking for the topic by name would make some brokers create it.
        topics = cast(Any, transport.producer).list_topics(timeout=min(seconds, _KAFKA_SECONDS)).topics
    except KafkaException as error:
        fix = "Start the brokers, or correct `bootstrap.servers` and the credentials in the transport."
        return problem(label, f"Kafka did not answer: {error.args[0].str()}.", fix)
    if transport.topic not in topics:
        message = "The brokers answer, but show no such topic. They may create it with the first event."
        return unknown(label, message, "Create the topic, or correct `topic`, and let this user write to it.")
    return ok(label, "The topic exists. No event was sent, so it is not verified that this user may write.")


def _file(label: str, transport: FileTransport) -> Diagnosis:
    file = Path(transport.config.log_file_path).absolute()
    if not file.parent.is_dir():
        return problem(label, f"{file.parent} does not exist.", "Create it, or correct `log_file_path`.")
    target = file if transport.config.append and file.exists() else file.parent
    if (transport.config.append and file.is_dir()) or not os.access(target, os.W_OK):
        return problem(
            label, f"{target} cannot be written.", "Let this user write it, or change `log_file_path`."
        )
    return ok(label, f"{target} can be written.")
