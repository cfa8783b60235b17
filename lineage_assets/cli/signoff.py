"""`lineage signoff`: who approved a report's lineage, and whether that still holds."""

from collections.abc import Iterator
from typing import Annotated

import typer

from lineage_assets.analysis.governance.signoffs import SignOffs
from lineage_assets.analysis.shapes import time_json
from lineage_assets.cli.console import ConfigOption, StoreOption, warn
from lineage_assets.cli.governed import governed
from lineage_assets.cli.report.blocks import Block, Heading, Name, Paragraph, Table, count, few, section, when
from lineage_assets.cli.report.output import AtOption, Format, FormatOption, Rows, show
from lineage_assets.model.errors import LineageError


def command(
    name: Annotated[
        str | None, typer.Argument(help="A report.", show_default="all that are signed, or need to be")
    ] = None,
    by: Annotated[
        str | None, typer.Option(metavar="WHO", help="Sign, in this name.", show_default=False)
    ] = None,
    reviewed: Annotated[
        str | None,
        typer.Option(
            "--hash", metavar="SHA", help="Sign only if this is still its hash.", show_default=False
        ),
    ] = None,
    note: Annotated[
        str | None, typer.Option(metavar="TEXT", help="Kept with the sign-off.", show_default=False)
    ] = None,
    withdraw: Annotated[bool, typer.Option("--withdraw", help="Take the last one back instead.")] = False,
    at: AtOption = None,
    form: FormatOption = Format.TEXT,
    config: ConfigOption = None,
    store: StoreOption = None,
) -> None:
    """Show sign-offs, or with --by approve a report's lineage. It lapses when anything upstream changes."""
    from lineage_assets.store.database import open_store
    from lineage_assets.sync.governance.signing import sign_off
    from lineage_assets.sync.project import SIGN_OFF_FILE, find_project

    if by is None:
        if reviewed or note or withdraw:
            raise LineageError("say who signs, with --by")
        show(governed(store, at, config).sign_offs(name), form, _blocks, _rows)
        return
    if name is None or at:
        raise LineageError("a sign-off cannot be given in the past" if at else "name the report to sign")
    project = find_project(config)
    with open_store(store) as opened:
        found = sign_off(opened, project, name, by, reviewed=reviewed, note=note, withdraw=withdraw)
    show(found, form, _blocks, _rows)
    warn(f"Written to {project.folder / SIGN_OFF_FILE}; commit it.")


def _blocks(found: SignOffs) -> Iterator[Block]:
    yield Heading("Sign-offs")
    rows = [
        (
            Name(one.dataset.name),
            one.state + (" (required)" if one.dataset in found.required else ""),
            one.hash[:12],
            one.last.by if one.last else "",
            when(one.last.at if one.last else None),
            few(one.changed),
        )
        for one in found.standings
    ]
    header = ("Report", "State", "Hash now", "By", "When", "Changed since")
    yield Table(header, rows) if rows else Paragraph("Nothing is signed, and no rule asks for it.")
    for ref, number in found.blind_spots.items():
        if number:
            yield Paragraph(
                f"{ref.name} depends on {count(number, 'blind spot')}. "
                "The hash cannot see a change behind one: see `lineage gaps`."
            )
    if len(found.standings) == 1:
        history = [
            (when(one.at), "withdrawn" if one.withdrawn else "signed", one.by, one.hash[:12], one.note or "")
            for one in found.standings[0].history
        ]
        yield from section("History", Table(("When", "What", "By", "Hash", "Note"), history))


def _rows(found: SignOffs) -> Rows:
    yield "dataset", "state", "required", "hash", "by", "at", "note", "changed", "blind_spots"
    for one in found.standings:
        last = (one.last.by, time_json(one.last.at), one.last.note) if one.last else (None, None, None)
        state = one.state, one.dataset in found.required, one.hash
        yield one.dataset.name, *state, *last, "; ".join(one.changed), found.blind_spots[one.dataset]
