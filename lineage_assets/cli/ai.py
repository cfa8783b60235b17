"""`lineage ai`: what an AI system, or one of its answers, was made from."""

from collections.abc import Iterator
from datetime import datetime
from typing import Annotated

import typer

from lineage_assets.cli.console import StoreOption
from lineage_assets.cli.report.blocks import (
    Block,
    Heading,
    Line,
    Listing,
    Name,
    Paragraph,
    Table,
    section,
    when,
)
from lineage_assets.cli.report.notes import note_blocks
from lineage_assets.cli.report.output import Answer, AtOption, Format, FormatOption, Rows, show
from lineage_assets.model.document import Json
from lineage_assets.model.names import ColumnRef, DatasetRef


def command(
    name: Annotated[
        str | None, typer.Argument(help="A model, feature set, index or agent.", show_default="list them")
    ] = None,
    answer: Annotated[
        str | None, typer.Option(metavar="ID", help="Trace this answer. NAME is then its agent, if needed.")
    ] = None,
    at: AtOption = None,
    form: FormatOption = Format.TEXT,
    store: StoreOption = None,
) -> None:
    """Trace an AI system, or one of its answers, to the fields and documents behind it."""
    from lineage_assets.analysis.audit.asking import Audit
    from lineage_assets.api import ask
    from lineage_assets.store.ai import StoredReplies
    from lineage_assets.store.database import open_store

    audit = Audit(ask(store, at))
    with open_store(store) as opened:
        if answer is not None:
            show(audit.reply(answer, name, StoredReplies(opened)), form, _reply_blocks, _reply_rows)
        elif name is not None:
            show(audit.system(name, StoredReplies(opened)), form, _system_blocks, _system_rows)
        else:
            show(audit.systems(), form, _list_blocks, _list_rows)


def _list_blocks(found: Answer) -> Iterator[Block]:
    listed = found.to_dict()["systems"]
    yield (
        _nodes(listed)
        if listed
        else Paragraph("No AI system is recorded. A pipeline does so with AiLineage.")
    )


def _nodes(listed: list[Json]) -> Table:
    rows = [
        (
            Name(n["dataset"]),
            n["kind"].replace("_", " "),
            n["version"] or "",
            ", ".join(n["owners"]),
            n["description"] or "",
        )
        for n in listed
    ]
    return Table(("Name", "Kind", "Version", "Owners", "Description"), rows)


def _system_blocks(found: Answer) -> Iterator[Block]:
    answer = found.to_dict()
    yield Heading(f"What {answer['subject']['dataset']} is made from")
    yield _nodes(answer["systems"])
    for node, use in dict.fromkeys((one["used_by"], one["use"]) for one in answer["sources"]):
        lines = [line for one in answer["sources"] if one["used_by"] == node for line in _source(one)]
        yield from section(f"{node}: {use}", Listing(lines))
    replies = [(_when(one["at"]), one["agent"], Name(one["id"])) for one in answer["answers"]]
    yield from section("Latest answers", Table(("When", "Agent", "Id"), replies))
    yield from note_blocks(answer)


def _reply_blocks(found: Answer) -> Iterator[Block]:
    answer = found.to_dict()
    model = f" with {answer['model']}" if answer["model"] else ""
    yield Heading(f"Answer {answer['id']} of {answer['agent']}{model}, at {_when(answer['at'])}")
    for chunk in answer["chunks"]:
        title = f"Chunk {chunk['id']} of {chunk['index']}, indexed {_when(chunk['indexed_at'])}"
        yield from section(title, Listing([line for one in chunk["sources"] for line in _source(one)]))
    yield from note_blocks(answer)


def _source(source: Json) -> Iterator[Line]:
    def detail(text: str, style: str = "") -> Line:
        return Line(text, style, indent="    ")

    yield Line(_named(source), "bold", source.get("part") or ", ".join(source["tags"]), indent="  ")
    yield from (detail(f"from {_named(origin)}") for origin in source["origins"])
    check, refreshed = source["last_validated"], source["last_refreshed"]
    yield detail(f"last refreshed {_when(refreshed)}" if refreshed else "no refresh is recorded")
    yield detail(
        f"last validated {_when(check['at'])} ({check['name']})" if check else "no check on it passes"
    )
    if source.get("changed_since_indexed"):
        yield detail("it was rebuilt after the chunk was indexed, so the chunk may be out of date", "yellow")
    yield from (detail(problem, "red") for problem in source["problems"])


def _named(ref: Json) -> str:
    if ref["column"] and ref["namespace"] == "file":
        return f"{ref['column']} in {ref['dataset']}"
    return str(ColumnRef(DatasetRef(ref["dataset"]), ref["column"]))


def _when(moment: str | None) -> str:
    return when(datetime.fromisoformat(moment) if moment else None)


_FACTS = ("source", "origins", "last_refreshed", "last_validated", "problems")


def _facts(source: Json) -> tuple[object, ...]:
    origins, check = "; ".join(map(_named, source["origins"])), source["last_validated"]
    return (
        _named(source),
        origins,
        source["last_refreshed"],
        check and check["at"],
        "; ".join(source["problems"]),
    )


def _list_rows(found: Answer) -> Rows:
    yield "dataset", "kind", "version", "owners"
    for node in found.to_dict()["systems"]:
        yield node["dataset"], node["kind"], node["version"], "; ".join(node["owners"])


def _system_rows(found: Answer) -> Rows:
    yield "used_by", "use", *_FACTS
    yield from ((one["used_by"], one["use"], *_facts(one)) for one in found.to_dict()["sources"])


def _reply_rows(found: Answer) -> Rows:
    yield "chunk", "index", "indexed_at", *_FACTS
    for chunk in found.to_dict()["chunks"]:
        for facts in map(_facts, chunk["sources"]) if chunk["sources"] else [("",) * len(_FACTS)]:
            yield chunk["id"], chunk["index"], chunk["indexed_at"], *facts
