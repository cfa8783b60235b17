"""What a model, feature set, index or agent is made from."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import NamedTuple

from lineage_assets.analysis.audit.sources import Source, sources_at
from lineage_assets.analysis.governance.spots import missing_columns, upstream_of
from lineage_assets.analysis.notes import Note, dataset_json, note_of, notes_json
from lineage_assets.analysis.shapes import time_json
from lineage_assets.model.ai import Replies, Reply
from lineage_assets.model.aliases import is_table
from lineage_assets.model.dataset import AI_KINDS, Dataset, DatasetKind
from lineage_assets.model.document import FORMAT_VERSION, Json, column_json
from lineage_assets.model.errors import LineageError
from lineage_assets.model.graph import Graph
from lineage_assets.model.names import ColumnRef, DatasetRef

_MOST_REPLIES = 20
_USES = {
    DatasetKind.ML_MODEL: "training",
    DatasetKind.FEATURE_SET: "features",
    DatasetKind.VECTOR_INDEX: "retrieval",
    DatasetKind.AGENT: "input",
}


class Use(NamedTuple):
    node: Dataset
    source: Source


@dataclass(frozen=True)
class Systems:
    nodes: Sequence[Dataset]

    def to_dict(self) -> Json:
        return {"format_version": FORMAT_VERSION, "systems": [_node_json(node) for node in self.nodes]}


@dataclass(frozen=True)
class System:
    nodes: Sequence[Dataset]
    """Itself, and then the AI nodes that it uses."""
    uses: Sequence[Use]
    replies: Sequence[Reply]
    notes: Sequence[Note]

    def to_dict(self) -> Json:
        return {
            "format_version": FORMAT_VERSION,
            "subject": column_json(ColumnRef(self.nodes[0].ref)),
            "kind": self.nodes[0].kind.value,
            "systems": [_node_json(node) for node in self.nodes],
            "sources": [
                {**source.to_dict(), "used_by": node.ref.name, "use": _USES[node.kind]}
                for node, source in self.uses
            ],
            "answers": [{"id": r.id, "agent": r.agent, "at": time_json(r.at)} for r in self.replies],
            **notes_json(self.notes),
        }


def systems(graph: Graph) -> Systems:
    return Systems(_nodes(graph, list(graph.names())))


def system(graph: Graph, ref: DatasetRef, replies: Replies, at: datetime) -> System:
    nodes = _nodes(graph, upstream_of(graph, [ref]))
    if not nodes or nodes[0].ref != ref:
        raise LineageError(f"{ref.name} is not a model, a feature set, a vector index or an agent.")
    refs, notes = {node.ref for node in nodes}, []
    read: list[tuple[Dataset, ColumnRef]] = []
    for node in nodes:
        writers = graph.writers([node.ref])
        edges = [edge for definition in writers for edge in definition.edges]
        known = graph.datasets({edge.source.dataset for edge in edges})
        notes += [Note(message, node.ref) for one in writers for message in missing_columns(known, one)]
        named = {edge.source.dataset for edge in edges if edge.source.column}
        inputs = {edge.source._replace(path=()) for edge in edges if edge.source.dataset not in refs}
        for one in sorted(inputs, key=lambda one: one.sort_key):
            if one.column or one.dataset not in named:
                read.append((node, one))
            if one.dataset not in named and is_table(one.dataset):
                notes.append(Note(f"Which columns of {one.dataset.name} it reads is not recorded.", node.ref))
        if not edges:
            notes.append(Note("Nothing is recorded of what it was made from.", node.ref))
    sources = sources_at(graph, at, [one for _, one in read])
    notes += map(note_of, graph.gaps_in(refs))
    notes += [note for source in sources.values() for note in source.notes]
    newest = replies.newest([node.ref.name for node in nodes], at, _MOST_REPLIES)
    return System(nodes, [Use(node, sources[one]) for node, one in read], newest, notes)


def _nodes(graph: Graph, refs: Sequence[DatasetRef]) -> list[Dataset]:
    known = graph.summaries(refs)
    return [known[ref] for ref in refs if ref in known and known[ref].kind in AI_KINDS]


def _node_json(node: Dataset) -> Json:
    return {
        **dataset_json(node.ref),
        "kind": node.kind.value,
        "description": node.description,
        "owners": list(node.owners),
        "version": dict(node.properties).get("version"),
    }
