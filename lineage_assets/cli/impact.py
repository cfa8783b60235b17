"""`lineage impact`: what a change would break, before it is written."""

from collections.abc import Iterator
from typing import Annotated

import typer

from lineage_assets.analysis.affected import Effect
from lineage_assets.analysis.impact import Change, Impact
from lineage_assets.analysis.unused import Unused
from lineage_assets.cli.console import StoreOption
from lineage_assets.cli.report.blocks import Block, Heading, Name, Paragraph, Table, count, few, section
from lineage_assets.cli.report.effects import WORDS, paths, rebuild
from lineage_assets.cli.report.output import NAME_HELP, AtOption, Format, FormatOption, Rows, show
from lineage_assets.model.errors import LineageError
from lineage_assets.model.names import DatasetRef

_TITLES = {
    Change.DROP: "If {} is dropped",
    Change.RENAME: "If {} is renamed",
    Change.TYPE: "If the type of {} changes",
    Change.LOGIC: "If the logic of {} changes",
}


def command(
    name: Annotated[str | None, typer.Argument(help=NAME_HELP, show_default=False)] = None,
    change: Annotated[
        Change | None,
        typer.Option(case_sensitive=False, help="What would happen to it.", show_default="drop"),
    ] = None,
    to: Annotated[
        str | None, typer.Option(metavar="NAME", help="The new name of a renamed column.", show_default=False)
    ] = None,
    unused: Annotated[
        bool, typer.Option("--unused", help="List the columns that nothing uses, in NAME or everywhere.")
    ] = False,
    at: AtOption = None,
    form: FormatOption = Format.TEXT,
    store: StoreOption = None,
) -> None:
    """Show what will fail, what will change and what is unknown if a column or dataset changes."""
    from lineage_assets.api import ask

    if unused and (change or to):
        raise LineageError("--unused does not go with --change or --to.")
    if unused:
        show(ask(store, at).unused(name), form, _unused_blocks, _unused_rows)
    elif name is None:
        raise LineageError("Give a dataset or column, or --unused.")
    else:
        show(ask(store, at).impact(name, change, to), form, _blocks, _rows)


def _blocks(found: Impact) -> Iterator[Block]:
    yield Heading(_TITLES[found.change].format(found.subject))
    if not found.affected:
        yield Paragraph("Nothing in the graph is affected.")
        return
    yield _by_dataset(found)
    if found.change is Change.TYPE:
        yield Paragraph(
            "Types are not checked: code that computes with the column fails if the new type does not fit."
        )
    yield from section("Paths", paths(found.subject, found.reach))
    blocked = [
        (Name(ref.name), Name(via.name), ", ".join(found.reach.owners(ref)))
        for ref, via in found.blocked.items()
    ]
    title = "Blocked: these do not use it, but come after a failure"
    yield from section(title, Table(("Dataset", "After", "Owners"), blocked))
    yield from rebuild(found.selection)


def _by_dataset(found: Impact) -> Table:
    groups: dict[tuple[str, DatasetRef], list[str]] = {}
    for item in sorted(found.affected, key=lambda item: (list(Effect).index(item.effect), item.inferred)):
        names = groups.setdefault((WORDS[item.effect] + " (inferred)" * item.inferred, item.ref.dataset), [])
        if item.ref.column:
            names.append(item.ref.column)
        elif item.spreads:
            names.insert(0, "(rows)" if item.effect is not Effect.UNKNOWN else "(any)")
    rows = [
        (effect, Name(ref.name), ", ".join(found.reach.owners(ref)), few(names))
        for (effect, ref), names in groups.items()
    ]
    return Table(("Effect", "Dataset", "Owners", "Columns"), rows)


def _rows(found: Impact) -> Rows:
    yield "effect", "dataset", "column", "reason", "owners", "trail", "job", "file", "line", "inferred"
    for item in found.affected:
        owners, path = "; ".join(found.reach.owners(item.ref.dataset)), " > ".join(found.reach.path(item))
        yield (
            item.effect,
            item.ref.dataset.name,
            item.ref.column,
            item.reason,
            owners,
            path,
            item.job,
            item.file,
            item.line,
            str(item.inferred).lower(),
        )
    for ref, via in found.blocked.items():
        yield (
            "blocked",
            ref.name,
            None,
            f"comes after {via.name}",
            "; ".join(found.reach.owners(ref)),
            *[None] * 5,
        )


def _unused_blocks(found: Unused) -> Iterator[Block]:
    yield Heading(f"{count(sum(column.certain for column in found.columns), 'column')} that nothing uses")
    for certain, title in ((True, "Unused"), (False, "No use is known, but one may be hidden")):
        groups: dict[tuple[str, str, str], list[str]] = {}
        for column in found.columns:
            if column.certain is certain:
                key = column.ref.dataset.name, ", ".join(column.owners), column.reason
                groups.setdefault(key, []).append(column.ref.column or "")
        rows = [(Name(name), owners, why, ", ".join(names)) for (name, owners, why), names in groups.items()]
        yield from section(title, Table(("Dataset", "Owners", "Why", "Columns"), rows))


def _unused_rows(found: Unused) -> Rows:
    yield "dataset", "column", "certain", "reason", "owners"
    for ref, certain, reason, owners in found.columns:
        yield ref.dataset.name, ref.column, str(certain).lower(), reason, "; ".join(owners)
