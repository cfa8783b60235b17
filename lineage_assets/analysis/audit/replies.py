"""From an agent's answer back to the fields and documents behind it."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

from lineage_assets.analysis.audit.sources import Source, sources_at
from lineage_assets.analysis.notes import Note, notes_json
from lineage_assets.analysis.shapes import time_json
from lineage_assets.model.ai import Chunk, Reply, ai_ref
from lineage_assets.model.document import FORMAT_VERSION, Json
from lineage_assets.model.graph import Graph
from lineage_assets.model.names import ColumnRef, DatasetRef


@dataclass(frozen=True)
class TracedReply:
    reply: Reply
    sources: Mapping[ColumnRef, Source]
    notes: Sequence[Note]

    def to_dict(self) -> Json:
        reply = self.reply
        chunks = [
            {
                "id": c.id,
                "index": c.index,
                "indexed_at": time_json(c.at),
                "sources": list(self._sources_json(c)),
            }
            for c in reply.chunks
        ]
        return {
            "format_version": FORMAT_VERSION,
            "id": reply.id,
            "agent": reply.agent,
            "model": reply.model,
            "at": time_json(reply.at),
            "chunks": chunks,
            **notes_json(self.notes),
        }

    def _sources_json(self, chunk: Chunk) -> Iterator[Json]:
        parts = [(ref, None, None) for ref in chunk.columns]
        for ref, part, modified in (
            *parts,
            *((ColumnRef(p.document), p.part, p.modified) for p in chunk.passages),
        ):
            source = self.sources[ref]
            changed = source.refreshed > chunk.at if source.refreshed and chunk.at else None
            if ref.column is None:  # An edit is seen only when the document is indexed again.
                changed = changed or None
            shown = replace(source, refreshed=source.refreshed or modified)
            yield {**shown.to_dict(), "part": part, "changed_since_indexed": changed}


def traced_reply(then: Graph, later: Graph, reply: Reply) -> TracedReply:
    """Everything is as it was when the answer was given, but for a source that was only scanned `later`."""
    refs = {ref for chunk in reply.chunks for ref in chunk.columns}
    refs |= {ColumnRef(passage.document) for chunk in reply.chunks for passage in chunk.passages}
    sources = sources_at(then, reply.at, sorted(refs, key=lambda ref: ref.sort_key))
    unknown = [ref for ref, source in sources.items() if ref.column and not source.origins]
    for ref, source in sources_at(later, reply.at, unknown).items() if unknown else ():
        if source.origins:
            late = Note(
                "It was scanned only after the answer, so its origins are those of later.", source.ref.dataset
            )
            sources[ref] = replace(
                sources[ref], ref=source.ref, origins=source.origins, notes=(late, *source.notes)
            )
    notes = [note for source in sources.values() for note in source.notes]
    return TracedReply(reply, sources, [*_doubts(then, reply, sources), *notes])


def _doubts(then: Graph, reply: Reply, sources: Mapping[ColumnRef, Source]) -> Iterator[Note]:
    if not reply.chunks:
        yield Note("The answer used no chunk, so nothing says where it came from.")
    for chunk in reply.chunks:
        index = ai_ref(chunk.index)
        if chunk.at is None:
            yield Note(f"Chunk {chunk.id} was not recorded as indexed before the answer.", index)
            continue
        if not (chunk.columns or chunk.passages):
            yield Note(f"Chunk {chunk.id} was recorded with no source.", index)
        homes: dict[DatasetRef, None] = dict.fromkeys(sources[ref].ref.dataset for ref in chunk.columns)
        for home in homes:
            if any(version.until and version.until > chunk.at for version in then.versions(home)):
                yield Note(
                    "Its code changed after the chunk was indexed; the origins are of the new code.", home
                )
