"""`lineage scan --watch`"""

import signal
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path

from lineage_assets.cli.console import warn
from lineage_assets.sync.current.watch import watch_once
from lineage_assets.sync.scan import Scanned

INTERVAL_SECONDS = 30


def watch(file: Path, store: str | None, show: Callable[[Sequence[Scanned]], None]) -> None:
    """Returns when it is interrupted or terminated. A trouble that lasts is mentioned once."""
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    warn(f"Watching the sources of {file}. Press Ctrl+C to stop.")
    said: Sequence[str] | None = None
    with suppress(KeyboardInterrupt):
        while True:
            done = watch_once(file, store, first=said is None)
            if done.scanned:
                show(done.scanned)
            for warning in done.warnings:
                if warning not in (said or ()):
                    warn(f"warning: {warning}")
            said = done.warnings
            time.sleep(INTERVAL_SECONDS)
