"""Asking a busy server again."""

import time
from collections.abc import Callable, Container, Mapping
from typing import Protocol, TypeVar

BUSY = (429, 502, 503, 504)
_WAITS = (1.0, 2.0, 4.0)
_LONGEST_WAIT = 30


class _Answer(Protocol):
    @property
    def status_code(self) -> int: ...

    @property
    def headers(self) -> Mapping[str, str]: ...


A = TypeVar("A", bound=_Answer)


def patiently(send: Callable[[], A], busy: Container[int] = BUSY) -> A:
    """The first answer whose status is not `busy`, or else the last."""
    for wait in _WAITS:
        if (answer := send()).status_code not in busy:
            return answer
        asked = answer.headers.get("Retry-After", "")
        time.sleep(min(int(asked), _LONGEST_WAIT) if asked.isdecimal() else wait)
    return send()
