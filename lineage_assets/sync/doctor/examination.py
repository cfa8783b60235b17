"""Runs the checks one after another, so that none can hold up or stop the rest."""

import tempfile
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from threading import Thread

from lineage_assets.connectors.openlineage.probe import Probe
from lineage_assets.model.diagnosis import Diagnosis, Part, Verdict, unknown
from lineage_assets.model.errors import LineageError
from lineage_assets.model.secrets import redact
from lineage_assets.store.database import Store
from lineage_assets.sync.config import Config, find_config, load_config
from lineage_assets.sync.doctor.endpoint import endpoint_probes
from lineage_assets.sync.doctor.files import check_beside, check_config, faults_in
from lineage_assets.sync.doctor.sources import check_source
from lineage_assets.sync.doctor.storage import check_flow, check_writing, open_untouched
from lineage_assets.sync.project import find_project


class Examination:
    def __init__(self, file: Path | None, location: str | None, names: Sequence[str], seconds: float) -> None:
        """Raises LineageError for bad usage: a named config or source that is not there."""
        self._location, self._seconds = location, seconds
        self._store: Store | None = None
        self._store_faults: list[Diagnosis] | None = None
        self._file: Path | None = None
        self._config: Config | None = None
        self._config_error: LineageError | None = None
        try:
            self._file = find_config(file)
            self._config = load_config(self._file) if self._file else None
        except LineageError as error:
            if self._file and not self._file.exists():
                raise
            self._config_error = error
        if names and not (self._config or self._config_error):
            raise LineageError(
                "--source names a source in lineage.yaml, and there is none. See `lineage init`"
            )
        config = self._config
        self._entries = ([*map(config.source, dict.fromkeys(names))] or config.sources) if config else ()

    def run(self, parts: Collection[Part]) -> Iterator[tuple[Part, Diagnosis]]:
        checks = {
            Part.CONFIG: self._files,
            Part.STORE: self._storage,
            Part.SOURCES: self._sources,
            Part.OPENLINEAGE: self._endpoint,
        }
        try:
            for part in (part for part in Part if part in parts):
                yield from ((part, _presentable(found)) for found in checks[part]())
        finally:
            if self._store:
                self._store.close()

    def _files(self) -> Iterator[Diagnosis]:
        if self._config_error:
            yield from faults_in(self._file.name if self._file else "lineage.yaml", self._config_error)
        else:
            yield from self._within("lineage.yaml", partial(check_config, self._config))
        folder = (
            self._file.parent if self._file else Path.cwd() if self._config_error else find_project().folder
        )
        yield from self._within("project", partial(check_beside, folder))

    def _storage(self) -> Iterator[Diagnosis]:
        yield from self._open_once()
        if store := self._store:
            yield from self._within("store", partial(check_writing, store))
            yield from self._within("store", lambda: check_flow(store, self._has_endpoint()))

    def _sources(self) -> Iterator[Diagnosis]:
        if self._config_error:
            yield unknown("sources", "None was checked, since lineage.yaml has faults.", "Mend those first.")
        if self._config is None:
            return
        self._open_once()  # It only adds the last scans, so its faults are not told here.
        for entry in self._entries:
            with tempfile.TemporaryDirectory(prefix="lineage-doctor-", ignore_cleanup_errors=True) as scratch:
                check = partial(check_source, self._config, entry, self._store, Path(scratch).resolve())
                yield from self._within(entry.name, check, entry.section.scrubbed)

    def _endpoint(self) -> Iterator[Diagnosis]:
        probes: list[tuple[str, Probe]] = []

        def configure() -> Iterator[Diagnosis]:
            found = endpoint_probes(self._seconds)
            if isinstance(found, Diagnosis):
                yield found
            else:
                probes.extend(found)

        yield from self._within("configuration", configure)
        for label, probe in probes:
            yield from self._within(label, partial(_only, probe))

    def _open_once(self) -> list[Diagnosis]:
        if self._store_faults is None:
            self._store_faults = self._within("store", self._open)
        return self._store_faults

    def _open(self) -> Iterator[Diagnosis]:
        opened = open_untouched(self._location)
        if isinstance(opened, Diagnosis):
            yield opened
        else:
            self._store = opened

    def _has_endpoint(self) -> bool:
        probes = endpoint_probes(self._seconds)
        return not isinstance(probes, Diagnosis) or probes.verdict is not Verdict.WARN

    def _within(
        self, subject: str, check: Callable[[], Iterable[Diagnosis]], scrubbed: Callable[[str], str] = redact
    ) -> list[Diagnosis]:
        """Not every driver has a time limit. A thread left waiting does not keep the process alive."""
        found: list[Diagnosis] = []

        def work() -> None:
            try:
                for one in check():
                    found.append(one)
            except Exception as error:  # A fault in one check must not stop the others.
                message = scrubbed(f"The check failed: {type(error).__name__}: {error}".partition("\n")[0])
                found.append(unknown(subject, message, "Mend any other problem, and run this again."))

        thread = Thread(target=work, daemon=True)
        thread.start()
        thread.join(self._seconds)
        if not thread.is_alive():
            return found
        fix = "See that it can be reached from here. If it is only slow, raise --timeout."
        return [*found, unknown(subject, f"The check did not end within {self._seconds:g} s.", fix)]


def _only(probe: Probe) -> list[Diagnosis]:
    return [probe()]


def _presentable(found: Diagnosis) -> Diagnosis:
    return replace(
        found,
        subject=redact(found.subject),
        message=redact(found.message),
        fix=found.fix and redact(found.fix),
    )
