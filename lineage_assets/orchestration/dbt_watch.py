"""Sees the dbt commands that a step starts, and the metadata that dagster-dbt puts on their events.

A body may make its own `DbtCliResource`, as the dbt component does, and an event does not lead back
to its command. So two methods of dagster-dbt are wrapped while a traced step runs, and then put back.
"""

import logging
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import wraps
from typing import Any, Protocol

from dagster_dbt import DbtCliInvocation, DbtCliResource
from dagster_dbt.core.dbt_event_iterator import DbtEventIterator

from lineage_assets.model.secrets import redact


class Watcher(Protocol):
    def started(self, resource: DbtCliResource, invocation: DbtCliInvocation) -> None: ...

    def streamed(self, event: Any) -> None: ...


_log = logging.getLogger(__name__)
_lock = threading.RLock()
_watchers: list[Watcher] = []
_originals: dict[tuple[type, str], Any] = {}


@contextmanager
def watching(watcher: Watcher) -> Iterator[None]:
    with _lock:
        if not _watchers:
            _wrap(DbtCliResource, "cli", lambda watcher, resource, made: watcher.started(resource, made))
            _wrap(DbtEventIterator, "__next__", lambda watcher, _, event: watcher.streamed(event))
        _watchers.append(watcher)
    try:
        yield
    finally:
        with _lock:
            _watchers.remove(watcher)
            while _originals and not _watchers:
                (owner, name), original = _originals.popitem()
                setattr(owner, name, original)


def _wrap(owner: type, name: str, tell: Callable[[Watcher, Any, Any], None]) -> None:
    original = _originals[owner, name] = getattr(owner, name)

    @wraps(original)
    def method(self: object, *args: Any, **kwargs: Any) -> Any:
        result = original(self, *args, **kwargs)
        for watcher in list(_watchers):
            try:
                tell(watcher, self, result)
            except Exception as error:
                _log.warning("Lineage could not follow dbt: %s", redact(str(error)))
        return result

    setattr(owner, name, method)
