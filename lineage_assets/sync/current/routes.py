"""Which queue of the outbox an owner's notices wait in, and where each queue leads.

A queue is named for an owner and a medium, and never holds an address. So a corrected address also
serves the notices that already wait.
"""

from collections.abc import Iterable, Sequence
from typing import Any

from lineage_assets.connectors.notifications.mail import Mailbox
from lineage_assets.connectors.notifications.options import Route, Smtp
from lineage_assets.connectors.notifications.webhook import Webhook
from lineage_assets.model.delivery import Destination
from lineage_assets.model.errors import LineageError
from lineage_assets.model.yaml_text import Keys
from lineage_assets.store.outbox import Queue
from lineage_assets.sync.config import Config
from lineage_assets.sync.config.keys import CurrentOptions
from lineage_assets.sync.config.section import Section

NOTICES = "notices"

_FALLBACK = "(fallback)"
_MEDIA = ("webhook", "email")


class Routes:
    def __init__(self, config: Config) -> None:
        section = config.section(CurrentOptions)
        notify = section.value.get("notify") or {}
        self._document, self._smtp = section.document, notify.get("smtp")
        self._prefix = f"{config.project}'s notices to " if config.project else "notices to "
        self._routes: dict[str, dict[str, Any]] = {
            owner: route
            for owner, route in {**(notify.get("owners") or {}), _FALLBACK: notify.get("fallback")}.items()
            if route
        }

    def __bool__(self) -> bool:
        return bool(self._routes)

    def queues_for(self, owners: Iterable[str]) -> list[Queue]:
        """Owners who share an address share a queue, so that it gets one message."""
        wanted = set(map(_folded, owners))
        names = [name for name in self._routes if _folded(name) in wanted] or [_FALLBACK]
        found = (
            self._queue(next(o for o, other in self._routes.items() if other.get(medium) == address), medium)
            for name in names
            for medium in _MEDIA
            if (address := self._routes.get(name, {}).get(medium))
        )
        return list(dict.fromkeys(found))

    def holds(self, queue: Queue) -> bool:
        """Whether it is this project's, in a store that several may share."""
        return queue.channel == NOTICES and queue.name.startswith(self._prefix)

    def destinations(self, queue: Queue) -> Sequence[Destination]:
        """The fallback's, if the owner has none any more. Raises LineageError if a variable is not set."""
        owner, _, medium = queue.name.removeprefix(self._prefix).rpartition(" by ")
        choices = [(name, each) for name in (owner, _FALLBACK) for each in (medium, *_MEDIA)]
        chosen = next(((name, each) for name, each in choices if self._routes.get(name, {}).get(each)), None)
        if chosen is None:
            raise LineageError(f"{self._document.file}: `notify` has neither {owner} nor a fallback")
        owner, medium = chosen
        keys: Keys = ("notify", "fallback") if owner == _FALLBACK else ("notify", "owners", owner)
        route = Section(self._document, keys, Route, {medium: self._routes[owner][medium]}).read()
        if route.webhook:
            return [Webhook(route.webhook.get_secret_value().strip())]
        server = Section(self._document, ("notify", "smtp"), Smtp, self._smtp).read()
        return [Mailbox(server, address) for address in route.email]

    def _queue(self, owner: str, medium: str) -> Queue:
        return Queue(NOTICES, f"{self._prefix}{owner} by {medium}")


def _folded(owner: str) -> str:
    """Dagster writes `team:finance`, and CODEOWNERS `@finance`."""
    return owner.strip().lower().removeprefix("team:").removeprefix("@")
