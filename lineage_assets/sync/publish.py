"""Commits an export to git, or pushes it to a catalog, as lineage.yaml says."""

import hashlib
import json
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

from lineage_assets.analysis.questions import Moment, Questions
from lineage_assets.connectors.catalogs.client import base_url, connected
from lineage_assets.connectors.catalogs.options import Publication
from lineage_assets.connectors.catalogs.pushes import PUSHES
from lineage_assets.connectors.git.commits import commit_file
from lineage_assets.exports.contents import Contents, Exported
from lineage_assets.exports.excerpt import exported
from lineage_assets.exports.formats import FORMATS
from lineage_assets.model.errors import LineageError
from lineage_assets.model.source import digest_of
from lineage_assets.store.database import Store
from lineage_assets.store.graph import snapshot
from lineage_assets.store.positions import load_position, save_position, turn
from lineage_assets.sync.config import Config
from lineage_assets.sync.config.keys import ExportOptions
from lineage_assets.sync.config.section import Section, unknown


@dataclass(frozen=True, slots=True)
class Published:
    changed: bool
    commit: str | None = None
    withdrawn: int = 0
    """The pieces of lineage that an earlier push had sent, and that no longer hold."""

    def __str__(self) -> str:
        if not self.changed:
            return "unchanged"
        withdrawn = f", and withdrew {self.withdrawn:,} outdated" if self.withdrawn else ""
        return f"committed {self.commit[:12]}" if self.commit else f"pushed{withdrawn}"


def publications(config: Config) -> dict[str, Section[Publication]]:
    """Each is read apart, so that a variable which is not set fails only the export that needs it."""
    section = config.section(ExportOptions)
    return {
        name: Section(section.document, ("exports", name), Publication, value)
        for name, value in (section.value.get("exports") or {}).items()
        if value
    }


def publish(store: Store, config: Config, name: str, at: Moment = None, force: bool = False) -> Published:
    """Raises LineageError, with no secret in it. `force` pushes though nothing has changed."""
    listed = publications(config)
    if name not in listed:
        raise LineageError(f"{config.file}: {unknown('export', name, listed)}")
    options = listed[name].read()
    key = f"export:{config.project}/{name}"
    try:
        with turn(store, key) as is_ours, TemporaryDirectory(prefix="lineage-export-") as scratch:
            if not is_ours:
                raise LineageError("it is being published by another process")
            job = _Publishing(store, options, Path(scratch) / "export", at)
            return job.commit(config.folder) if options.git else job.push(key, force)
    except (LineageError, OSError) as error:
        raise LineageError(listed[name].scrubbed(str(error))) from None


class _Publishing:
    def __init__(self, store: Store, options: Publication, file: Path, at: Moment) -> None:
        self._store, self._options, self._file = store, options, file
        self._format = FORMATS[options.format]
        questions = Questions(partial(snapshot, store), at)
        self._graph = exported(questions, options.trace, options.direction, options.rows)

    def commit(self, base: Path) -> Published:
        options, chosen = self._options, self._format
        with self._graph as graph:
            self._write(graph)
        message = f"Update the lineage{f' of {options.trace}' if options.trace else ''} ({chosen.title})"
        path = options.path or chosen.filename
        commit = commit_file(self._file, options.git or "", base, options.branch, path, message)
        return Published(commit is not None, commit)

    def push(self, key: str, force: bool) -> Published:
        """The store keeps a hash of the last whole push, and the keys of all the lineage that was sent."""
        options, push = self._options, PUSHES[self._format.name]
        key += f":{digest_of(options.format, base_url(options.url or ''))}"
        with self._store.read() as connection:
            last, sent = json.loads(load_position(connection, key) or '["", []]')
        token = options.token and options.token.get_secret_value()
        login = options.password and (options.username or "", options.password.get_secret_value())
        current: set[str] = set()
        with connected(options.url or "", token or None, login or None) as client:
            try:
                with self._graph as graph:
                    digest = self._write(graph)
                    if digest == last and not force:
                        return Published(False)
                    last = ""
                    current.update(push.send(client, Contents(graph)))
                stale = sorted(set(sent) - current)
                push.withdraw(client, stale)
            except BaseException:
                self._remember(key, last, {*sent, *current})
                raise
        self._remember(key, digest, current)
        return Published(True, withdrawn=len(stale))

    def _remember(self, key: str, digest: str, sent: set[str]) -> None:
        with self._store.write() as connection:
            save_position(connection, key, json.dumps([digest, sorted(sent)]))

    def _write(self, graph: Exported) -> str:
        """Gives the file's hash."""
        if not any(True for _ in graph.names()):
            raise LineageError("the graph is empty, which would wipe what was published; run `lineage scan`")
        with self._file.open("w", encoding="utf-8", errors="replace", newline="") as out:
            self._format.write(graph, out)
        with self._file.open("rb") as written:
            return hashlib.file_digest(written, "sha256").hexdigest()
