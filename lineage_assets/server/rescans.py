"""Scans of the configured sources that run in the background, one at a time."""

import logging
import threading
from collections.abc import Collection
from pathlib import Path

from lineage_assets.model.errors import LineageError
from lineage_assets.model.secrets import redact
from lineage_assets.store.database import Store
from lineage_assets.sync.config import load_config
from lineage_assets.sync.current.refresh import refresh

_log = logging.getLogger("lineage_assets")


class Rescans:
    """Requests that arrive during a scan are served together by one more, so none is missed or piles up."""

    def __init__(self, store: Store, config_file: Path | None) -> None:
        self._store, self._config_file = store, config_file
        self._lock = threading.Lock()
        self._wanted: set[str] = set()
        self._worker: threading.Thread | None = None

    def request(self, names: Collection[str] | None = None) -> list[str]:
        """Returns at once, with the sources to be scanned: by default, those read from files or git."""
        if self._config_file is None:
            raise LineageError("The server was started with no lineage.yaml, so it has no sources to scan.")
        config = load_config(self._config_file)
        if names is None:
            names = [e.name for e in config.sources if any(map(e.section.value.get, ("path", "git")))]
        wanted = [config.source(name).name for name in names]
        with self._lock:
            self._wanted.update(wanted)
            if self._worker is None and wanted:
                self._worker = threading.Thread(target=self._work, args=[self._config_file], daemon=True)
                self._worker.start()
        return wanted

    def wait(self) -> None:
        """Until all that was requested is done."""
        if worker := self._worker:
            worker.join()

    def _work(self, config_file: Path) -> None:
        while names := self._take():
            try:
                config = load_config(config_file)
                listed = [entry.name for entry in config.sources if entry.name in names]
                results, aftermath = refresh(self._store, config, listed)
                problems = [*(one.error for one in results if one.error), *aftermath.warnings]
            except Exception as error:  # The thread must live to serve the next request.
                problems = [f"{type(error).__name__}: {error}"]
            for problem in problems:
                _log.warning("rescan: %s", redact(problem))

    def _take(self) -> set[str]:
        with self._lock:
            names, self._wanted = self._wanted, set()
            if not names:
                self._worker = None
            return names
