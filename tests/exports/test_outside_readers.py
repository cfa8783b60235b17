"""DataHub's and OpenMetadata's own models, Mermaid in Chromium, and the whole demo through every reader."""

import json
import shutil
import subprocess
import tarfile
from pathlib import Path

import pytest
from playwright.sync_api import sync_playwright
from prov.model import ProvDerivation, ProvDocument

from lineage_assets.connectors.catalogs import datahub
from lineage_assets.connectors.catalogs.client import connected
from lineage_assets.exports.contents import Contents
from lineage_assets.model.dataset import Dataset, Field
from lineage_assets.model.lineage import Lineage
from lineage_assets.model.memory_graph import MemoryGraph
from lineage_assets.model.names import DatasetRef
from lineage_assets.store.graph import open_graph
from tests.connectors.catalogs.mocks import DataHub, serving
from tests.environments import CACHE, installed
from tests.exports import sample
from tests.exports.sample import written

pytestmark = pytest.mark.integration

HERE = Path(__file__).parent
MERMAID = "12.4.0"
LABELS = (
    "end",
    "direction TB",
    "<img src=x onerror=alert(1)>",
    "`**bold**` __init__ _a_",
    "1. item",
    "%%{init: {}}%%",
    "fa:fa-user",
    "&lt;b&gt; #35; a\\nb",
    "style a:#f00;",
    "[link](https://example.com)",
    "名前 é",
    sample.ODD_COLUMN,
)
DRAW = """async (text) => {
  mermaid.initialize({startOnLoad: false, securityLevel: "loose"});
  document.body.innerHTML = (await mermaid.render("drawn", text)).svg;
  const all = (selector) => [...document.querySelectorAll(selector)];
  return {
    labels: all(".node .nodeLabel").map((node) => node.textContent),
    arrows: all("path.flowchart-link").length,
    markup: all("img, a, b, i, em, strong, ol, math").length,
  };
}"""


@pytest.fixture(scope="module")
def demo(built_demo):
    with open_graph(built_demo.home / "lineage.db") as graph:
        return {name: written(name, graph) for name in ("json", "prov", "datahub", "openmetadata")}


def test_the_catalogs_own_models_read_every_edge(tmp_path, demo):
    hub = DataHub()
    with serving(hub) as url, connected(url, None, None) as client:
        list(datahub.send(client, Contents(sample.GRAPH)))
    given = [(name, json.loads(written(name))) for name in ("datahub", "openmetadata")]
    posted = [json.loads(body) for method, _, body in hub.requests if method == "POST"]
    given += [("pushed_to_datahub", [one for body in posted for one in body["proposals"]])]
    given += [(name, json.loads(demo[name])) for name in ("datahub", "openmetadata")]
    (tmp_path / "given.json").write_text(json.dumps(given))
    command = [
        installed(HERE / "catalogs.txt") / "python",
        HERE / "catalog_models.py",
        tmp_path / "given.json",
    ]
    read = json.loads(subprocess.check_output(command, env={"DATAHUB_TELEMETRY_ENABLED": "false"}))
    assert read[:3] == [{"pairs": len(sample.TABLE_PAIRS), "edges": len(sample.EDGES)}] * 3
    assert [one["edges"] for one in read[3:]] == [len(edges_into_datasets(demo))] * 2


def edges_into_datasets(demo):
    edges = [edge for edge in json.loads(demo["json"])["edges"] if edge["target"]["dataset"]]
    assert len(edges) > 250
    return edges


def test_the_demo_is_whole_in_prov_and_is_scanned_back_unchanged(tmp_path, demo, lineage):
    document = ProvDocument.deserialize(content=demo["prov"], format="jsonld")
    assert len(list(document.get_records(ProvDerivation))) == len(edges_into_datasets(demo))
    (tmp_path / "graph.json").write_text(demo["json"])
    assert lineage("scan", "graph.json", "--store", "again.db").returncode == 0
    with open_graph(tmp_path / "again.db") as graph:
        assert written("json", graph) == demo["json"]


def mermaid_script():
    packed = CACHE / f"mermaid-{MERMAID}.tgz"
    if not packed.exists():
        CACHE.mkdir(exist_ok=True)
        subprocess.run(["npm", "pack", "--silent", f"mermaid@{MERMAID}"], cwd=CACHE, check=True)
    with tarfile.open(packed) as archive:
        return archive.extractfile("package/dist/mermaid.min.js").read().decode()


def test_mermaid_draws_every_edge_and_each_label_as_text():
    fields = tuple(map(Field, (*LABELS, "$$x^2$$")))
    names = MemoryGraph.of(Lineage(datasets=(Dataset(DatasetRef("direction LR"), fields=fields),)))
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page(offline=True)
        page.add_script_tag(content=mermaid_script())
        whole, labelled = (page.evaluate(DRAW, written("mermaid", graph)) for graph in (sample.GRAPH, names))
    inputs_without_edges, gaps = 1, 2
    assert (whole["arrows"], whole["markup"]) == (len(sample.EDGES) + inputs_without_edges + gaps, 0)
    assert sorted(text.replace("\u200b", "") for text in labelled["labels"]) == sorted(f.name for f in fields)
    assert labelled["markup"] == 0
