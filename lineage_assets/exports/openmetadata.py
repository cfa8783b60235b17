"""OpenMetadata: the bodies of its PUT requests, in lists that are in the order to send them."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import lru_cache
from typing import IO
from uuid import NAMESPACE_URL, uuid5

from lineage_assets.exports.column_types import family_of
from lineage_assets.exports.contents import Contents, Entry, Exported
from lineage_assets.exports.flows import INFERRED, Flow, flows_by_input, gaps_by_column
from lineage_assets.exports.identity import job_name, shortened
from lineage_assets.exports.json_lists import write_lists
from lineage_assets.model.aliases import is_table
from lineage_assets.model.dataset import DatasetKind
from lineage_assets.model.definition import Definition
from lineage_assets.model.document import Json
from lineage_assets.model.names import DatasetRef

_NONE = "(none)"
_LONGEST_NAME = 256
_RESERVED = re.compile(r'[%>"\x00-\x1f]|:(?=:)')
_MARKDOWN = re.compile(r"[!-/:-@\[-`{-~]")


def write_openmetadata(graph: Exported, out: IO[str]) -> None:
    contents = Contents(graph)
    lineage = edges(contents, lambda name: str(uuid5(NAMESPACE_URL, name)))
    write_lists({}, {**containers(contents), "tables": tables(contents), "lineage": lineage}, out)


def containers(contents: Contents) -> dict[str, list[Json]]:
    schemas = sorted({_parts(ref)[:3] for ref in contents.names})
    return {
        "databaseServices": [
            {"name": name, "serviceType": "CustomDatabase"} for name in dict.fromkeys(s[0] for s in schemas)
        ],
        "databases": [
            {"name": name, "service": _qualified([service])}
            for service, name in dict.fromkeys(schema[:2] for schema in schemas)
        ],
        "databaseSchemas": [{"name": schema[2], "database": _qualified(schema[:2])} for schema in schemas],
    }


def tables(contents: Contents) -> Iterator[Json]:
    return map(_table, contents.entries())


def table_name(table: Json) -> str:
    return f"{table['databaseSchema']}.{_qualified([table['name']])}"


def edges(contents: Contents, id_of: Callable[[str], str]) -> Iterator[Json]:
    """One for each pair of tables. `id_of` takes a table's fully qualified name."""

    def end(ref: DatasetRef) -> Json:
        name = _qualified(_parts(ref))
        return {"id": id_of(name), "type": "table", "fullyQualifiedName": name}

    for dataset, definitions in contents.entries():
        for source, found in flows_by_input(definitions).items():
            details = _details(dataset.ref, found, [one for one in definitions if source in one.inputs])
            yield {
                "edge": {"fromEntity": end(source), "toEntity": end(dataset.ref), "lineageDetails": details}
            }


def _table(entry: Entry) -> Json:
    dataset, gaps, parts = entry.dataset, gaps_by_column(entry.definitions), _parts(entry.dataset.ref)
    columns = [
        {
            "name": _name(field.name),
            "dataType": family_of(field.type),
            "dataTypeDisplay": field.type or "unknown",
            "description": _described(field.description, field.tags, gaps.get(field.name, ())),
        }
        for field in dataset.fields
    ]
    owners = [f"Owners: {', '.join(dataset.owners)}"] if dataset.owners else []
    return {
        "name": parts[3],
        "databaseSchema": _qualified(parts[:3]),
        "tableType": "View" if dataset.kind is DatasetKind.VIEW else "Regular",
        "description": _described(dataset.description, dataset.tags, [*owners, *gaps.get(None, ())]),
        "columns": columns,
    }


def _details(target: DatasetRef, found: Sequence[Flow], definitions: Sequence[Definition]) -> Json:
    sources: defaultdict[tuple[str, str], dict[str, None]] = defaultdict(dict)
    notes = []
    for flow in found:
        source, column = flow.edge.source, flow.edge.column
        if source.column is None or column is None:
            notes.append(f"{column or 'The table'}: {flow.sentence}")
        else:
            how = f"{job_name(flow.definition)}: {flow.how}" if len(definitions) > 1 else flow.how
            sources[_column(target, column), how][_column(source.dataset, source.column)] = None
    if any(flow.is_inferred for flow in found):
        notes.insert(0, f"{INFERRED}, in part or in whole.")
    queries = [one.code for one in definitions if one.code and one.dialect not in (None, "python")]
    return {
        "source": "QueryLineage",
        "description": _described(None, (), notes),
        "columnsLineage": [
            {"fromColumns": list(names), "toColumn": column, "function": how}
            for (column, how), names in sources.items()
        ],
        **({"sqlQuery": "\n;\n".join(queries)} if queries else {}),
    }


def _described(description: str | None, tags: Sequence[str], notes: Iterable[str]) -> str:
    """Descriptions are Markdown, in which our notes quote code."""
    lines = (*([f"Tags: {', '.join(tags)}"] if tags else ()), *notes)
    plain = (_MARKDOWN.sub(r"\\\g<0>", " ".join(line.split())) for line in lines)
    return "\n\n".join(filter(None, (description, *plain)))


@lru_cache(maxsize=4096)
def _parts(ref: DatasetRef) -> tuple[str, ...]:
    """Service, database, schema and table."""
    parts = ref.name.rsplit(".", 2) if is_table(ref) else [ref.name]
    parts = parts if all(parts) and _NONE not in parts else [ref.name]
    service = f"lineage {ref.namespace}" if ref.namespace else "lineage"
    return tuple(map(_name, (service, *[_NONE] * (3 - len(parts)), *parts)))


def _name(text: str) -> str:
    return shortened(_RESERVED.sub(lambda found: f"%{ord(found[0]):02X}", text), _LONGEST_NAME) or "%00"


def _column(dataset: DatasetRef, column: str) -> str:
    return _qualified((*_parts(dataset), _name(column)))


def _qualified(parts: Iterable[str]) -> str:
    return ".".join(f'"{part}"' if "." in part else part for part in parts)
