"""Decides which code location forwards what belongs to none: runless events, and runs made by scripts.

Locations need not share a store, so each says in Dagster's own storage which assets it has and
what it has taken. One gives way to a better-placed location only for a while, and drops a thing
only when another has taken it. So a location that dies causes a delay, never a loss.
"""

import hashlib
import json
from collections.abc import Collection, Iterable
from dataclasses import dataclass, replace

from dagster import AssetKey, DagsterInstance

from lineage_assets.model.codec import decode, encode

PATIENCE_SECONDS = 900.0

_NAMES = "lineage_assets/locations"
_REFRESH_SECONDS = 300.0
_FORGET_SECONDS = 30 * 86400.0
_MOST_TAKEN = 10_000


@dataclass(frozen=True, slots=True)
class _Entry:
    at: float = 0.0
    makes: frozenset[str] = frozenset()
    knows: frozenset[str] = frozenset()
    taken: tuple[str, ...] = ()

    def claim(self, keys: Collection[str]) -> tuple[int, int]:
        return len(self.makes.intersection(keys)), len(self.knows.intersection(keys))


class Roster:
    def __init__(
        self,
        instance: DagsterInstance,
        location: str | None,
        makes: Iterable[AssetKey],
        knows: Iterable[AssetKey],
        now: float,
    ) -> None:
        """A sensor that is evaluated outside a code location has no `location`, and is not listed."""
        self._storage = instance.daemon_cursor_storage
        self._location = location
        self._now = now
        self._names = json.loads(self._storage.get_cursor_values({_NAMES}).get(_NAMES, "[]"))
        values = self._storage.get_cursor_values({_key(name) for name in (*self._names, location or "")})
        self._others = {name: decode(_Entry, values.get(_key(name), "{}")) for name in self._names}
        self._published = self._others.pop(location, _Entry())
        self._taken = {name for entry in self._others.values() for name in entry.taken}
        self._own = replace(self._published, makes=_digests(makes), knows=_digests(knows))
        self.publish(())

    @property
    def alone(self) -> bool:
        return not self._others

    def taken_elsewhere(self, name: str) -> bool:
        return _digest(name) in self._taken

    def known_elsewhere(self, key: AssetKey) -> bool:
        return any(_digest(key.to_string()) in entry.knows for entry in self._others.values())

    def is_best_placed(self, keys: Iterable[AssetKey]) -> bool:
        """The location that makes the assets, else one that knows them, else the first by name."""
        digests = _digests(keys)
        own = self._own.claim(digests)
        return not any(
            claim > own or (claim == own and name < (self._location or ""))
            for name, entry in self._others.items()
            if self._now - entry.at < PATIENCE_SECONDS
            for claim in [entry.claim(digests)]
        )

    def publish(self, taken: Iterable[str]) -> None:
        """Call it only once what was `taken` is safe in the store."""
        self._own = replace(self._own, taken=(*self._own.taken, *map(_digest, taken))[-_MOST_TAKEN:])
        fresh = self._own == self._published and self._now - self._own.at < _REFRESH_SECONDS
        if self._location is None or (fresh and self._location in self._names):
            return
        self._own = self._published = replace(self._own, at=self._now)
        others = (name for name, entry in self._others.items() if self._now - entry.at < _FORGET_SECONDS)
        self._names = sorted((self._location, *others))
        # One key a call: given a new key and an old one together, Dagster on SQLite drops the new one.
        self._storage.set_cursor_values({_key(self._location): encode(self._own)})
        # Two locations may overwrite each other's list of names. The loser adds itself on its next tick.
        self._storage.set_cursor_values({_NAMES: json.dumps(self._names)})


def _key(location: str) -> str:
    return f"{_NAMES}/{location}"


def _digests(keys: Iterable[AssetKey]) -> frozenset[str]:
    return frozenset(_digest(key.to_string()) for key in keys)


def _digest(text: str) -> str:
    return hashlib.blake2b(text.encode(), digest_size=8).hexdigest()
