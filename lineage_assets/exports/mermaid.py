"""A Mermaid flowchart: a box for each dataset, and an arrow for each edge."""

import re
from collections import Counter
from collections.abc import Iterator
from typing import IO

from lineage_assets.exports.contents import Contents, Entry, Exported, feeds_whole, inputs_without_edges
from lineage_assets.exports.flows import Flow, flows
from lineage_assets.exports.identity import job_name, work_id
from lineage_assets.model.definition import Definition, EdgeKind, Subtype
from lineage_assets.model.names import DatasetRef
from lineage_assets.model.source import digest_of
from lineage_assets.model.wording import clipped, legible

_LONGEST_LOGIC, _LONGEST_GAP = 60, 160
# All but letters, digits, single spaces and joining marks. Mermaid finds `direction TB` even inside quotes.
_SPECIAL = re.compile(r"[^\w ./]|(?<![^\W_])[_.]|[_.](?![^\W_])|(?<=direction) |(?<=www)\.")


def write_mermaid(graph: Exported, out: IO[str]) -> None:
    contents = Contents(graph)
    shared = {name for name, count in Counter(ref.name for ref in contents.names).items() if count > 1}
    out.write("flowchart LR\n  classDef gap fill:#fff4e0,stroke:#b26a00,color:#5c3700\n")
    for entry in contents.entries():
        out.writelines(f"  {line}\n" for line in _box(entry, contents, entry.dataset.ref.name in shared))
    for definition in graph.definitions():
        out.writelines(f"  {line}\n" for line in _arrows(definition))


def label(text: str, limit: int = 0) -> str:
    """Quoted, and with an entity code for each character that Mermaid, Markdown or HTML would act on."""
    text = legible(text) or "\ufffd"
    text = clipped(text, limit) if limit else text
    # Mermaid draws what stands between two `$$` as mathematics, even when they are given as codes.
    text = re.sub(r"\$(?=\$)", "$\u200b", text)
    return '"' + _SPECIAL.sub(lambda found: f"#{ord(found[0])};", text) + '"'


def _id(dataset: DatasetRef, column: str | None = None) -> str:
    return f"n{digest_of(dataset.name, dataset.namespace or '', repr(column))[:16]}"


def _box(entry: Entry, contents: Contents, with_namespace: bool) -> Iterator[str]:
    ref, fields = entry.dataset.ref, entry.dataset.fields
    title = label(f"{ref.name} ({ref.namespace})" if with_namespace and ref.namespace else ref.name)
    if not fields:
        yield f"{_id(ref)}[{title}]"
        return
    yield f"subgraph g{_id(ref)}[{title}]"
    yield from (f"  {_id(ref, field.name)}[{label(field.name)}]" for field in fields)
    if ref in contents.used_whole or any(map(feeds_whole, entry.definitions)):
        yield f'  {_id(ref)}(["whole table"])'
    yield "end"


def _arrows(definition: Definition) -> Iterator[str]:
    own = f"j{digest_of(work_id(definition))[:16]}"

    def target(column: str | None) -> str:
        return _id(definition.dataset, column) if definition.dataset else own

    if definition.dataset is None:
        yield f"{own}[[{label(job_name(definition))}]]"
    for flow in flows([definition]):
        yield f"{_id(*flow.edge.source[:2])} {_arrow(flow)} {target(flow.edge.column)}"
    for source in inputs_without_edges(definition):
        yield f'{_id(source)} -.->|"input"| {target(None)}'
    for number, gap in enumerate(definition.gaps):
        node, text = f"{own}g{number}", label(f"gap, {gap.kind}: {gap.message}", _LONGEST_GAP)
        yield node + "{{" + text + "}} -.- " + target(gap.column)
        yield f"class {node} gap"


def _arrow(flow: Flow) -> str:
    subtype = flow.edge.subtype
    line = "-->" if subtype.kind is EdgeKind.VALUE and not flow.is_inferred else "-.->"
    word = subtype.value.lower().replace("_", " ")
    if subtype is Subtype.IDENTITY:
        word = ""
    elif subtype.kind is EdgeKind.VALUE:
        word = flow.logic or word
    text = ", ".join(filter(None, ("inferred" * flow.is_inferred, word)))
    return f"{line}|{label(text, _LONGEST_LOGIC)}|" if text else line
