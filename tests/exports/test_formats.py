"""Each format is read by a reader that is not ours, and must give the edges that the sample lists."""

import csv
import io
import json
import re
from dataclasses import replace
from urllib.parse import unquote

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from prov.model import ProvDerivation, ProvDocument
from rdflib import RDF, Graph, Namespace
from rdflib.namespace import DC, DCTERMS, PROV

from lineage_assets.exports import contents
from lineage_assets.exports.formats import FORMATS
from lineage_assets.exports.mermaid import label
from lineage_assets.exports.sheet import cell
from lineage_assets.model.lineage import Lineage
from lineage_assets.model.memory_graph import MemoryGraph
from lineage_assets.model.names import DatasetRef
from lineage_assets.store.database import open_store
from lineage_assets.store.graph import snapshot
from tests.delivery.rules import assert_valid
from tests.exports import sample
from tests.exports.sample import BILLS, EDGES, GAP, LOGIC, ORDERS, written

OURS = Namespace("urn:lineage-assets:term:")


@pytest.fixture(autouse=True)
def no_network(monkeypatch):
    def refuse(*args, **more):
        raise AssertionError("a reader reached for the network")

    monkeypatch.setattr("socket.socket.connect", refuse)
    monkeypatch.setattr("socket.getaddrinfo", refuse)


def named(iri):
    namespace, name, *column = map(unquote, str(iri).rpartition(":")[2].split("/"))
    return DatasetRef(name, namespace), *(column or [None])


def assert_all_edges(found):
    assert (len(found), set(found)) == (len(EDGES), EDGES)


def test_the_names_of_the_formats():
    names = "openlineage prov dublin-core atlas openmetadata collibra datahub csv mermaid json"
    assert set(FORMATS) == set(names.split())


@pytest.mark.parametrize("name", FORMATS)
def test_logic_gaps_and_guesses_are_in_every_format(name):
    text = re.sub(r"#(\d+);", lambda code: chr(int(code[1])), written(name))
    assert "SUM(fee) * 2" in text
    assert "Declare what" in text
    assert "inferred" in text.lower()
    sure = replace(sample.BILLING, edges=sample.BILLING.edges[:4])
    plain = written(name, MemoryGraph.of(Lineage((sure,)))).replace('"inferred": false', "")
    assert "inferred" not in plain.replace('"name": "inferred"', "").lower()


@pytest.mark.parametrize("name", FORMATS)
def test_an_empty_graph_is_a_whole_file(name):
    text = written(name, MemoryGraph([]))
    if FORMATS[name].filename.endswith(("json", "jsonld")):
        json.loads(text)
    assert "shop" not in text


def test_the_bytes_depend_on_neither_order_pages_nor_the_time_of_asking(tmp_path, monkeypatch):
    turned = replace(sample.LINEAGE, definitions=sample.LINEAGE.definitions[::-1])
    with open_store(tmp_path / "a.db", create=True) as one, open_store(tmp_path / "b.db", create=True) as two:
        sample.put(one)
        with snapshot(one) as graph:
            first = {name: written(name, graph) for name in FORMATS}
        sample.put(two, turned)
        sample.put(two, sample.LATER, sample.FEBRUARY)
        monkeypatch.setattr(contents, "PAGE", 2)
        with snapshot(two, sample.JANUARY) as past, snapshot(two) as now:
            assert {name: written(name, past) for name in FORMATS} == first
            assert all(written(name, now) != first[name] for name in FORMATS)


def test_openlineage_fits_the_schemas(shared_data):
    events = [json.loads(line) for line in written("openlineage").splitlines()]
    found, gaps = [], []

    def end(entry):
        return DatasetRef(entry["name"], entry["namespace"]), entry.get("field")

    for event in events:
        limits = event.get("job", {}).get("facets", {}).pop("lineageAssets_limits", {})
        assert_valid(event)
        gaps += [gap["message"] for gap in limits.get("gaps", ())]
        found += [(*end(edge["source"]), *end(edge["target"])) for edge in limits.get("otherEdges", ())]
        for output in event.get("outputs", ()):
            facet = output["facets"]["columnLineage"]
            inputs = {name: field["inputFields"] for name, field in facet["fields"].items()}
            for column, sources in (inputs | {None: facet.get("dataset", ())}).items():
                found += [(*end(s), end(output)[0], column) for s in sources for _ in s["transformations"]]
    assert_all_edges(found)
    assert gaps == [GAP, "It does not parse."]
    (billing,) = [event for event in events if event.get("job", {}).get("name") == "billing"]
    assert [output["name"] for output in billing["outputs"]] == ["shop.mart.bills", "shop.mart.daily"]


@pytest.mark.filterwarnings("error::prov.model.ProvWarning")
def test_prov_is_read_by_the_prov_library():
    document = ProvDocument.deserialize(content=written("prov"), format="jsonld")
    ends = [one.args for one in document.get_records(ProvDerivation)]
    assert_all_edges([(*named(used.uri), *named(made.uri)) for made, used, *_ in ends])


def test_prov_is_read_as_rdf():
    graph = Graph().parse(data=written("prov"), format="json-ld")
    steps = {
        (*named(graph.value(step, PROV.entity)), *named(made)): step
        for made, step in graph.subject_objects(PROV.qualifiedDerivation)
    }
    assert_all_edges(steps)
    assert str(graph.value(steps[ORDERS, "fee", BILLS, "due"], OURS.logic)) == LOGIC
    assert str(graph.value(steps[ORDERS, "unlisted", BILLS, "who"], OURS.origin)) == "inferred"
    short = {(*named(used), *named(made)) for made, used in graph.subject_objects(PROV.wasDerivedFrom)}
    assert EDGES - short == {(ORDERS, "unlisted", BILLS, "who")}
    assert set(graph.objects(None, PROV.entity)) <= set(graph.subjects(RDF.type, PROV.Entity))
    assert set(graph.objects(None, PROV.hadActivity)) < set(graph.subjects(RDF.type, PROV.Activity))


def test_dublin_core_is_read_as_rdf():
    graph = Graph().parse(data=written("dublin-core"), format="xml")
    sources = {(*named(used), *named(made)) for made, used in graph.subject_objects(DCTERMS.source)}
    assert sources == EDGES | {(source, None, target, None) for source, target in sample.TABLE_PAIRS}
    told = [str(text) for text in graph.objects(None, DCTERMS.provenance)]
    assert sum(text.startswith("From ") for text in told) == len(EDGES)
    assert f"From shop.raw.orders.fee by billing. DIRECT AGGREGATION: {LOGIC}" in told
    assert sample.ODD_COLUMN in map(str, graph.objects(None, DC.title))
    assert all(graph.value(source, DC.title) for source in graph.objects(None, DCTERMS.source))


def test_csv_has_a_row_for_each_edge_gap_and_bare_input():
    rows = list(csv.DictReader(io.StringIO(written("csv"), newline="")))

    def end(row, side):
        name, column = (row[f"{side}_{part}"].replace("'", "") for part in ("dataset", "column"))
        return DatasetRef(name, row[f"{side}_namespace"]), column or None

    assert_all_edges([(*end(r, "source"), *end(r, "target")) for r in rows if r["record"] == "edge"])
    assert [row["gap_message"] for row in rows if row["record"] == "gap"] == ["It does not parse.", GAP]
    assert [end(row, "source") for row in rows if row["record"] == "input"] == [(sample.TWIN, None)]
    assert [row["logic"] for row in rows if row["subtype"] == "JOIN"] == ["ON rates.day = orders.day"]


@settings(max_examples=150)
@given(st.lists(st.text(' =+-@\t\r\n;,"a\uff1d', max_size=6), min_size=1, max_size=3))
def test_no_cell_is_a_formula_under_any_separator(texts):
    out = io.StringIO(newline="")
    csv.writer(out).writerow(map(cell, texts))
    for separator in ",;\t":
        for row in csv.reader(io.StringIO(out.getvalue(), newline=""), delimiter=separator):
            assert not any(text.lstrip().startswith(("=", "+", "-", "@", "\uff1d")) for text in row)
    assert [cell(text).replace("'", "") for text in texts] == texts


@settings(max_examples=50)
@given(st.text())
def test_a_mermaid_label_has_only_words_and_codes(text):
    assert re.fullmatch(r'"([\w ./]|#\d+;)+"', label(text))
