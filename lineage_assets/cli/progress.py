"""Progress of long work, on standard error."""

import sys
import time
from typing import Self

from lineage_assets.cli.console import printable

_QUIET_SECONDS = 1.0
_BAR = 24


class Meter:
    """A bar in a terminal, and an occasional line in a log. Quick work shows nothing.

    It starts no thread, so that a scan can still fork its workers.
    """

    def __init__(self) -> None:
        self._terminal = sys.stderr.isatty()
        self._next: float | None = None
        self._drawn = False

    def show(self, name: str, done: int, total: int) -> None:
        now = time.monotonic()
        if self._next is None:  # Starting up is not the work, however long it took.
            self._next = now + _QUIET_SECONDS
        if now < self._next and not (self._drawn and done == total):
            return
        self._next = now + (0.1 if self._terminal else 10)
        state = f"{done:,}/{total:,}" + (", recording" if done == total else "")
        if self._terminal:
            bar = ("#" * (_BAR * done // total)).ljust(_BAR, "-")
            sys.stderr.write(f"\r\x1b[K{printable(name)[-24:]} {bar} {state}")
        else:
            sys.stderr.write(f"{printable(name)}: {state}\n")
        sys.stderr.flush()
        self._drawn = True

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        if self._drawn and self._terminal:
            sys.stderr.write("\r\x1b[K")
