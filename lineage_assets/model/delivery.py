"""What an outbox and the places that it sends to say to each other."""

from dataclasses import dataclass
from enum import Enum, auto
from typing import Protocol


@dataclass(frozen=True, slots=True)
class Message:
    stream: str
    """Messages of one stream are sent in order."""
    label: str
    """A few words by which a person knows it."""
    body: str


class Reply(Enum):
    ACCEPTED = auto()
    FILTERED = auto()
    """The user's configuration leaves it out."""
    REJECTED = auto()
    """This message will never be accepted as it is."""
    FAILED = auto()
    """The receiver broke, perhaps because of this message."""
    UNAVAILABLE = auto()
    """The receiver is down or busy, whatever the message."""
    MISCONFIGURED = auto()
    """Nothing will be accepted until someone changes the address or the credentials."""


@dataclass(frozen=True, slots=True)
class Receipt:
    reply: Reply
    reason: str = ""
    retry_after: float | None = None
    """The seconds that the receiver asked us to wait."""


class Destination(Protocol):
    @property
    def label(self) -> str:
        """Tells it from the other destinations, and holds no secret."""
        ...

    def send(self, body: str) -> Receipt:
        """Returns once the outcome is known, and never raises."""
        ...
