"""Dublin Core records in RDF/XML: one for each dataset and each column."""

import re
from collections.abc import Iterable, Iterator, Sequence
from typing import IO
from xml.sax.saxutils import escape

from lineage_assets.exports.contents import Contents, Entry, Exported
from lineage_assets.exports.flows import Flow, flows_by_column, gap_sentences, gaps_by_column
from lineage_assets.exports.identity import URN, job_name, node_id, work_id
from lineage_assets.model.definition import Definition

_HEAD = (
    '<?xml version="1.0" encoding="UTF-8"?>\n'
    '<rdf:RDF xmlns:rdf="http://www.w3.org/1999/02/22-rdf-syntax-ns#" '
    'xmlns:dc="http://purl.org/dc/elements/1.1/" xmlns:dcterms="http://purl.org/dc/terms/">\n'
)
_TYPES = "http://purl.org/dc/dcmitype/"
_NOT_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")


def write_dublin_core(graph: Exported, out: IO[str]) -> None:
    contents = Contents(graph)
    out.write(_HEAD)
    out.writelines(map(_code, contents.unplaced))
    for entry in contents.entries():
        out.writelines(_records(entry))
    out.write("</rdf:RDF>\n")


def _code(definition: Definition) -> str:
    return _record(
        work_id(definition),
        job_name(definition),
        _links("dc:type", [f"{_TYPES}Software"]),
        _links("dcterms:requires", (URN + node_id(ref) for ref in definition.inputs)),
        _texts("dcterms:provenance", gap_sentences([definition])),
    )


def _records(entry: Entry) -> Iterator[str]:
    dataset, own = entry.dataset, node_id(entry.dataset.ref)
    fed, gaps = flows_by_column(entry.definitions), gaps_by_column(entry.definitions)
    inputs = [node_id(ref) for definition in entry.definitions for ref in definition.inputs]
    yield _record(
        own,
        dataset.ref.name,
        _links("dc:type", [f"{_TYPES}Dataset"]),
        _texts("dc:description", [dataset.description]),
        _texts("dc:publisher", dataset.owners),
        _texts("dc:subject", dataset.tags),
        _texts("dc:format", [dataset.kind.value]),
        _lineage(fed.get(None, ()), gaps.get(None, ()), inputs),
    )
    for field in dataset.fields:
        yield _record(
            node_id(dataset.ref, field.name),
            field.name,
            _links("dcterms:isPartOf", [URN + own]),
            _texts("dc:description", [field.description]),
            _texts("dc:subject", field.tags),
            _texts("dc:format", [field.type]),
            _lineage(fed.get(field.name, ()), gaps.get(field.name, ())),
        )


def _lineage(found: Sequence[Flow], gaps: Iterable[str], inputs: Iterable[str] = ()) -> str:
    sources = [*inputs, *(node_id(*flow.edge.source[:2]) for flow in found)]
    told = [*(flow.sentence for flow in found), *gaps]
    return _links("dcterms:source", (URN + one for one in sources)) + _texts("dcterms:provenance", told)


def _record(own: str, title: str, *elements: str) -> str:
    body = _texts("dc:identifier", [URN + own]) + _texts("dc:title", [title]) + "".join(elements)
    return f'  <rdf:Description rdf:about="{URN}{own}">\n{body}  </rdf:Description>\n'


def _texts(element: str, texts: Iterable[str | None]) -> str:
    safe = (escape(_NOT_XML.sub("\ufffd", text), {"\r": "&#13;"}) for text in texts if text)
    return "".join(f"    <{element}>{text}</{element}>\n" for text in safe)


def _links(element: str, iris: Iterable[str]) -> str:
    return "".join(f'    <{element} rdf:resource="{iri}"/>\n' for iri in dict.fromkeys(iris))
