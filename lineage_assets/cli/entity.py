"""`lineage entity`: the records behind one key, or every place that they reach."""

import sys
from collections.abc import Iterator
from enum import StrEnum
from typing import Annotated

import typer

from lineage_assets.analysis.entity.places import Places, State
from lineage_assets.analysis.entity.story import Story
from lineage_assets.analysis.entity.upstream import Record
from lineage_assets.cli.console import ConfigOption, StoreOption
from lineage_assets.cli.report.blocks import (
    Block,
    Branch,
    Heading,
    Line,
    Listing,
    Name,
    Paragraph,
    Table,
    count,
    few,
    one_line,
    place,
    section,
    tree,
)
from lineage_assets.cli.report.notes import note_blocks
from lineage_assets.cli.report.output import AtOption, Format, FormatOption, Rows, show
from lineage_assets.model.rows import Row

KEY_HELP = "The key's value. `-` reads it from standard input, which keeps it out of the shell's history."


class _Way(StrEnum):
    UP = "up"
    DOWN = "down"


def command(
    name: Annotated[str, typer.Argument(help="The key's column, as dataset.column.", show_default=False)],
    key: Annotated[str, typer.Argument(help=KEY_HELP, show_default=False)],
    direction: Annotated[
        _Way, typer.Option(case_sensitive=False, help="Down finds this person's rows everywhere instead.")
    ] = _Way.UP,
    at: AtOption = None,
    form: FormatOption = Format.TEXT,
    config: ConfigOption = None,
    store: StoreOption = None,
) -> None:
    """Show the records that a row was merged from, the rule that merged them, and whose fields won."""
    from lineage_assets.analysis.audit.asking import Audit
    from lineage_assets.cli.governed import governed
    from lineage_assets.sync.project import find_project
    from lineage_assets.sync.rows import open_rows

    audit = Audit(governed(store, at, config))
    with open_rows(find_project(config)) as rows:
        if direction is _Way.DOWN:
            show(audit.places(name, key_from(key), rows), form, _place_blocks, _place_rows)
        else:
            show(audit.story(name, key_from(key), rows), form, _story_blocks, _story_rows)


def key_from(given: str) -> str:
    return sys.stdin.readline().strip().removeprefix("\ufeff") if given == "-" else given


def _story_blocks(found: Story) -> Iterator[Block]:
    yield Heading(f"Where {found.subject} = {found.key} comes from")
    if not found.first:
        yield Paragraph("No row has that key.")
    began = [(f"#{r.id}", Name(r.dataset.name), r.began, _values(r.values)) for r in found.records if r.began]
    yield from section("Where its records began", Table(("", "Dataset", "Came from", "Record"), began))
    merges = []
    for dataset, making, records, rules in found.merges:
        where = place(making.definition.file, making.definition.line)
        merges.append(Line(f"{dataset.name}, from {count(records, 'record')}", note=where))
        merges += [Line(one_line(rule), "cyan", indent="  ") for rule in rules]
    yield from section("What merged them", Listing(merges))
    for record in found.first:
        fields = [
            (
                Name(column),
                record.values[column] or "",
                giving.how.value,
                few(f"#{giver.id} {given}" for giver, given in giving.givers),
                Name(one_line("; ".join(giving.rule))),
            )
            for one, column, giving in found.fields
            if one is record
        ]
        header = ("Field", "Value", "How", "From", "Rule")
        yield from section(f"Which record gave each field of #{record.id}", Table(header, fields))
        yield from section(f"The way to #{record.id}", tree(_branch(record, ""), _parents))
    yield from note_blocks(found.to_dict())


def _branch(record: Record, how: str) -> Branch:
    column = record.key if record.key in record.values else next(iter(record.values), "")
    label = f"#{record.id} {record.dataset.name} {column}={record.values.get(column or '')}"
    return Branch(Line(label, note=how), record)


def _parents(record: Record) -> list[Branch]:
    return [_branch(p.record, p.how if p.certain else f"candidate: {p.how}") for p in record.parents]


def _values(row: Row) -> str:
    return ", ".join(f"{column}={value}" for column, value in row.items() if value is not None)


def _story_rows(found: Story) -> Rows:
    yield "record", "dataset", "made_from", "began", "column", "value"
    for record in found.records:
        parents = " ".join(str(parent.record.id) for parent in record.parents)
        for column, value in record.values.items():
            yield record.id, record.dataset.name, parents, record.began, column, value


def _place_blocks(found: Places) -> Iterator[Block]:
    yield Heading(f"Where the data of {found.subject} = {found.key} is")
    for one in found.places:
        if rows := one.finding.rows:
            title = (
                f"{one.dataset.ref.name}: {count(len(rows), 'row' if one.finding.certain else 'candidate')}"
            )
            cells = [[value or "" for value in row.values()] for row in rows]
            yield from section(f"{title} ({one.how})", Table(list(rows[0]), cells))
    for state, title in (
        (State.NOT_SEARCHED, "It may also be in"),
        (State.NONE, "Searched, and nothing found"),
    ):
        listed = [(Name(one.dataset.ref.name), one.how) for one in found.places if one.state is state]
        yield from section(title, Table(("Dataset", "Why"), listed))
    yield from note_blocks(found.to_dict())


def _place_rows(found: Places) -> Rows:
    yield "dataset", "state", "certain", "how", "row", "column", "value"
    for one in found.places:
        head = one.dataset.ref.name, one.state, one.to_dict()["certain"], one.how
        cells: list[tuple[object, ...]]
        cells = [(n, *cell) for n, row in enumerate(one.finding.rows, 1) for cell in row.items()]
        yield from ((*head, *cell) for cell in cells or [(None, None, None)])
