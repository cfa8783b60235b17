"""Scans DAG files through lineage.yaml, as a user does."""

import textwrap
from pathlib import Path

import yaml

from lineage_assets.model.lineage import Lineage
from lineage_assets.store.database import open_store
from lineage_assets.store.graph import open_graph
from lineage_assets.sync.config import load_config
from lineage_assets.sync.scan_config import scan_configured

SHAPES = Path(__file__).with_name("shapes")


class Scan:
    def __init__(self, folder, *sources):
        (folder / "lineage.yaml").write_text(yaml.safe_dump({"sources": list(sources)}))
        self.store = str(folder / "store.db")
        with open_store(self.store, create=True) as store:
            results = scan_configured(store, load_config(folder / "lineage.yaml"))
        self.errors = [result.error for result in results if result.error]
        self.warnings = [warning for result in results for warning in result.warnings]
        self.parsed = [key for result in results for key in result.parsed]
        with open_graph(self.store) as graph:
            self.definitions = list(graph.definitions())
            self.jobs = {job.name: job for job in graph.jobs()}
            self.datasets = graph.datasets(list(graph.names()))
            self.runs = graph.last_runs(self.datasets)
            self.checks = graph.last_checks(self.datasets)
        self.gaps = Lineage(tuple(self.definitions)).gaps

    @property
    def flows(self):
        return flows(self.definitions)

    @property
    def order(self):
        return {name: sorted(job.after) for name, job in self.jobs.items()}


def flows(definitions):
    """The value edges, as `source > target`."""
    return {
        f"{edge.source} > {each.dataset.name}" + (f".{edge.column}" if edge.column else "")
        for each in definitions
        for edge in each.edges
        if each.dataset and edge.subtype.type == "DIRECT"
    }


def write(folder, files):
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(textwrap.dedent(text).lstrip("\n"))
