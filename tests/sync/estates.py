"""A project with a lineage.yaml, driven as the commands drive it."""

import os
from textwrap import dedent
from unittest import mock

from lineage_assets.store import upkeep
from lineage_assets.store.database import open_store
from lineage_assets.store.graph import open_graph
from lineage_assets.sync.config import load_config
from lineage_assets.sync.decisions import Answer
from lineage_assets.sync.project import Project
from lineage_assets.sync.review import Review
from lineage_assets.sync.scan_config import scan_configured
from tests.sync.folders import git, put


def write(folder, files):
    put(folder, {name: dedent(text) for name, text in files.items()})


def commit(folder, files, author="first", date="2026-01-01T12:00:00Z"):
    folder.mkdir(parents=True, exist_ok=True)
    git(put(folder, files), "init", "-q", "-b", "main")
    git(folder, "add", "-A")
    with mock.patch.dict(os.environ, GIT_COMMITTER_DATE=date):
        git(folder, "commit", "-qm", "change", "--author", f"{author} <{author}@example.com>")
    return git(folder, "rev-parse", "HEAD")


class Company:
    def __init__(self, folder, store):
        self.folder, self.location = folder, str(store)

    def write(self, files):
        write(self.folder, files)
        return self

    @property
    def config(self):
        return load_config(self.folder / "lineage.yaml")

    def scan(self, names=None):
        with open_store(self.location, create=True) as store:
            results = scan_configured(store, self.config, names)
            with store.read() as connection:
                assert upkeep.verify(connection) == []
        return {one.source: one for one in results}

    def review(self, method, *arguments, **options):
        with open_store(self.location) as store:
            found = getattr(Review(store, Project(self.folder, self.config)), method)(*arguments, **options)
            with store.read() as connection:
                assert upkeep.verify(connection) == []
        return found

    def items(self, kind=None):
        return [item for item in self.review("queue").open if kind in (None, item.kind)]

    def accept(self, *items, **options):
        return self.review("decide", [item.id for item in items], Answer.ACCEPTED, **options)

    def reject(self, *items):
        return self.review("decide", [item.id for item in items], Answer.REJECTED)

    def datasets(self):
        with open_graph(self.location) as graph:
            return {ref.name: found for ref, found in graph.datasets(list(graph.names())).items()}

    def definitions(self):
        with open_graph(self.location) as graph:
            return list(graph.definitions())

    def edges(self):
        return {
            f"{e.source} -> {d.dataset.name}.{e.column}"
            for d in self.definitions()
            for e in d.edges
            if e.column
        }
