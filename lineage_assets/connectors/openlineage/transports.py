"""The configured transports, rearranged so that each one raises unless its event has arrived."""

from copy import copy
from typing import Any, cast
from urllib.parse import urljoin, urlsplit

import attr
from openlineage.client import event_v2
from openlineage.client.client import Event
from openlineage.client.transport import (
    AsyncHttpTransport,
    CompositeTransport,
    DatadogTransport,
    FileTransport,
    HttpConfig,
    HttpTransport,
    KafkaTransport,
    NoopTransport,
    TransformTransport,
    Transport,
)
from requests.utils import get_netrc_auth

from lineage_assets.connectors.openlineage.objects import to_document
from lineage_assets.connectors.openlineage.replies import SendError, receipt_for
from lineage_assets.model.delivery import Reply

_KAFKA_SECONDS = 10
# These log a warning for an event that has no run, and return as if they had sent it.
_RUNS_ONLY = ("amazon_datazone_api", "gcplineage")


class Route(Transport):
    """One place that is owed every event."""

    kind = "route"
    needs_objects = True
    """Code on the way may look inside the facets."""

    def __init__(self, transport: Transport, label: str) -> None:
        self.transport = transport
        self.label = label
        self.accepted = 0

    def emit(self, event: Event) -> None:
        if isinstance(event, event_v2.RunEvent) or self.transport.kind not in _RUNS_ONLY:
            self._send(event)
            self.accepted += 1

    def close(self, timeout: float = -1) -> bool:
        return self.transport.close(timeout)

    def _send(self, event: Event) -> None:
        self.transport.emit(event)


def routes_of(transport: Transport) -> list[Route]:
    """A composite succeeds if any of its transports does, so each becomes a route of its own."""
    if isinstance(transport, NoopTransport):
        return []
    if isinstance(transport, CompositeTransport):
        children = [found for child in transport.transports if (found := routes_of(child))]
        if transport.config.continue_on_success or len(children) < 2:
            return [route for routes in children for route in routes]
        return [_Failover(transport, children)] if transport.config.continue_on_failure else children[0]
    if isinstance(transport, TransformTransport):
        return [_Transformed(transport, route) for route in routes_of(transport.transport)]
    if isinstance(transport, DatadogTransport):
        return routes_of(transport.http)
    if isinstance(transport, AsyncHttpTransport):
        settings = attr.asdict(transport.config, recurse=False)
        shared = {name: settings[name] for name in attr.fields_dict(HttpConfig) if name in settings}
        return [_Http(HttpTransport(HttpConfig(**shared)))]
    if isinstance(transport, HttpTransport):
        return [_Http(transport)]
    if isinstance(transport, KafkaTransport):
        return [_Kafka(transport)]
    if isinstance(transport, FileTransport):
        return [Route(transport, transport.config.log_file_path.partition("?")[0])]
    return [Route(transport, transport.name or transport.kind or type(transport).__name__)]


class _Http(Route):
    def __init__(self, transport: HttpTransport) -> None:
        base = urlsplit(transport.url)
        # Joined to `/prefix`, the endpoint would replace it. A URL may also hold the endpoint already.
        path = base.path.rstrip("/").removesuffix("/" + transport.endpoint.strip("/"))
        transport.url = base._replace(path=path + "/", query="", fragment="").geturl()
        if not transport.endpoint:
            transport.endpoint = base._replace(fragment="").geturl()
        elif base.query and "?" not in transport.endpoint:
            transport.endpoint += "?" + base.query
        # The outbox retries. The transport's own retries would sleep through the tick's time limit.
        transport.config.retry = {"total": 0, "read": False, "respect_retry_after_header": False}
        transport.close()
        # A redirected POST becomes a GET, whose 200 would look like delivery.
        transport.session.max_redirects = 0
        target = urlsplit(urljoin(transport.url, transport.endpoint))
        _read_environment_once(transport, target.geturl())
        super().__init__(transport, f"{target.scheme}://{target.netloc.rpartition('@')[2]}{target.path}")
        self.needs_objects = type(transport) is not HttpTransport

    def _send(self, event: Event) -> None:
        sent: Any = event if self.needs_objects else to_document(event)
        content = getattr(self.transport.emit(sent), "content", b"")
        if content.lstrip()[:14].lower().startswith((b"<!doctype html", b"<html")):
            raise SendError(Reply.MISCONFIGURED, "The answer was a web page, not an API's; check the URL.")


def _read_environment_once(transport: HttpTransport, url: str) -> None:
    """Proxies, certificates and .netrc. Looking them up for each event costs as much as sending it."""
    session = transport.session
    settings = session.merge_environment_settings(url, {}, None, transport.verify, None)
    session.proxies, session.auth = settings["proxies"], get_netrc_auth(url)
    transport.verify = cast(bool | str, settings["verify"])
    session.trust_env = False


class _Kafka(Route):
    """The stock transport only logs a failed delivery, and waits for it without a limit."""

    def __init__(self, transport: KafkaTransport) -> None:
        super().__init__(transport, f"Kafka topic {transport.topic}")
        transport.flush = False
        self._producer = _ReportingProducer(transport.producer)
        transport.producer = cast(Any, self._producer)

    def _send(self, event: Event) -> None:
        self.transport.emit(event)
        self._producer.confirm()


class _ReportingProducer:
    def __init__(self, producer: Any) -> None:
        self._producer = producer
        self._errors: list[Any] = []
        self.flush = producer.flush

    def produce(self, **message: Any) -> None:
        errors = self._errors = []
        try:
            self._producer.produce(**{**message, "on_delivery": lambda error, _: errors.append(error)})
        except Exception as error:
            if not (error.args and hasattr(error.args[0], "retriable")):
                raise
            errors.append(error.args[0])

    def confirm(self) -> None:
        self._producer.flush(_KAFKA_SECONDS)
        if not self._errors:
            self._producer.purge(blocking=False)
            raise SendError(Reply.UNAVAILABLE, f"Kafka did not confirm the event in {_KAFKA_SECONDS} s.")
        if error := self._errors[0]:
            reply = Reply.REJECTED if error.name() == "MSG_SIZE_TOO_LARGE" else Reply.UNAVAILABLE
            raise SendError(reply, f"Kafka: {error.str()}")


class _Transformed(Route):
    def __init__(self, transform: TransformTransport, route: Route) -> None:
        transform = copy(transform)
        transform.transport = self._route = route
        super().__init__(transform, route.label)

    def emit(self, event: Event) -> None:
        self.transport.emit(event)
        self.accepted = self._route.accepted


class _Failover(Route):
    """A composite with `continue_on_success: false`: the first child that takes the event is enough."""

    def __init__(self, transport: CompositeTransport, children: list[list[Route]]) -> None:
        labels = (" and ".join(route.label for route in routes) for routes in children)
        super().__init__(transport, " or ".join(labels))
        self._children = children

    def emit(self, event: Event) -> None:
        errors = []
        for routes in self._children:
            before = sum(route.accepted for route in routes)
            try:
                for route in routes:
                    route.emit(event)
            except Exception as error:  # A transport is anyone's code.
                errors.append(error)
            else:
                self.accepted += sum(route.accepted for route in routes) - before
                return
        # The event is hopeless only if every child says so.
        raise min(errors, key=lambda error: receipt_for(error).reply is Reply.REJECTED)

    def close(self, timeout: float = -1) -> bool:
        closed = [route.close(timeout) for routes in self._children for route in routes]
        return all(closed)
