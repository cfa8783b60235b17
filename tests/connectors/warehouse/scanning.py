"""Scans a lineage.yaml into a real store, and says what the graph then holds."""

import csv
import json

from lineage_assets.store.database import open_store
from lineage_assets.store.graph import open_graph
from lineage_assets.sync.config import load_config
from lineage_assets.sync.scan_config import scan_configured
from lineage_assets.sync.sources import fingerprint


class Estate:
    def __init__(self, folder, *sources):
        self.folder, self.store = folder, folder / "lineage.db"
        self.configure(*sources)

    def configure(self, *sources):
        named = [{"name": f"s{number}", **source} for number, source in enumerate(sources)]
        (self.folder / "lineage.yaml").write_text(json.dumps({"sources": named}))

    def scan(self):
        """The result of the first source."""
        with open_store(self.store, create=True) as store:
            result, *others = scan_configured(store, load_config(self.folder / "lineage.yaml"))
        assert [other.error for other in others if other.error] == []
        with open_graph(self.store) as graph:
            self.definitions = list(graph.definitions())
            self.datasets = {ref.name: one for ref, one in graph.datasets(list(graph.names())).items()}
            self.jobs = {job.name: job for job in graph.jobs()}
        return result

    def fingerprint(self):
        config = load_config(self.folder / "lineage.yaml")
        return fingerprint(config, config.sources[0])

    @property
    def flows(self):
        return flows(self.definitions)

    @property
    def gaps(self):
        return [gap for definition in self.definitions for gap in definition.gaps]

    def writers(self, name):
        return [one.job for one in self.definitions if one.dataset and one.dataset.name == name]


def flows(definitions):
    """The value edges, in lower case."""
    return {
        f"{edge.source} > {definition.dataset.name}.{edge.column}".lower()
        for definition in definitions
        for edge in definition.edges
        if definition.dataset and edge.subtype.type == "DIRECT"
    }


def write_csv(path, header, rows, **style):
    with path.open("w", newline="", encoding="utf-8") as file:
        csv.writer(file, **style).writerows([header, *rows])
