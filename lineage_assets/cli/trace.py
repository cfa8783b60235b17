"""`lineage trace`: where a column or dataset comes from."""

from collections.abc import Iterable, Iterator, Sequence
from typing import Annotated

import typer

from lineage_assets.analysis.trace import Hop, Trace
from lineage_assets.cli.console import StoreOption
from lineage_assets.cli.report.blocks import (
    Block,
    Branch,
    Line,
    Listing,
    Paragraph,
    joined,
    one_line,
    place,
    section,
    tree,
)
from lineage_assets.cli.report.edges import SUBTYPE_WORDS
from lineage_assets.cli.report.gaps import gap_section
from lineage_assets.cli.report.output import NAME_HELP, AtOption, Format, FormatOption, Rows, show
from lineage_assets.model.definition import Origin
from lineage_assets.model.names import ColumnRef, DatasetRef


def command(
    name: Annotated[str, typer.Argument(help=NAME_HELP, show_default=False)],
    rows: Annotated[
        bool, typer.Option("--rows", help="Also follow joins, filters, groupings and sorts.")
    ] = False,
    at: AtOption = None,
    form: FormatOption = Format.TEXT,
    store: StoreOption = None,
) -> None:
    """Trace a column back to its origins, with the logic, file and line of each hop."""
    from lineage_assets.api import ask

    show(ask(store, at).trace(name, rows), form, _blocks, _rows)


def _blocks(found: Trace) -> Iterator[Block]:
    yield _ColumnTree(found).listing() if found.subject.column else _dataset_tree(found)
    if not found.hops and not found.gaps:
        is_constant = any(ref == found.subject for ref, _ in found.logic) and found.subject.column
        yield Paragraph(
            "It uses no other column." if is_constant else "Nothing is known to feed it: it is an origin."
        )
    origins = (
        found.origins if found.subject.column else dict.fromkeys(ColumnRef(o.dataset) for o in found.origins)
    )
    yield from section("Origins", Listing([Line(str(ref)) for ref in origins]))
    yield from gap_section(found.gaps)


def _dataset_tree(found: Trace) -> Listing:
    inputs: dict[DatasetRef, dict[DatasetRef, bool]] = {}  # With whether each is only inferred.
    files: dict[DatasetRef, dict[str, None]] = {}
    for hop in found.hops:
        guessed, source = inputs.setdefault(hop.target.dataset, {}), hop.source.dataset
        guessed[source] = guessed.get(source, True) and hop.origin is Origin.INFERRED
        files.setdefault(hop.target.dataset, {})[hop.file or hop.job or ""] = None
    gaps = {placed.dataset for placed in found.gaps}

    def branch(ref: DatasetRef, is_guess: bool = False) -> Branch:
        text = joined(ref.name, "[inferred]" * is_guess, "[gap]" * (ref in gaps))
        return Branch(Line(text, note=joined(*files.get(ref, ()))), ref)

    return tree(
        branch(found.subject.dataset), lambda ref: [branch(*one) for one in inputs.get(ref, {}).items()]
    )


class _ColumnTree:
    """Under each column: its logic, its sources, and what decides its dataset's rows."""

    def __init__(self, found: Trace) -> None:
        self._found = found
        self._into: dict[ColumnRef, dict[ColumnRef, list[Hop]]] = {}
        for hop in found.hops:
            self._into.setdefault(hop.target, {}).setdefault(hop.source, []).append(hop)
        self._gaps = {(placed.dataset, placed.gap.column) for placed in found.gaps}
        self._constants = {ref: logic.steps for (ref, _), logic in found.logic.items() if ref.column}

    def listing(self) -> Listing:
        return tree(self._branch(self._found.subject, ()), self._children)

    def _children(self, ref: ColumnRef) -> list[Branch]:
        branches = [self._branch(source, hops) for source, hops in self._into.get(ref, {}).items()]
        rows = ColumnRef(ref.dataset)
        if ref.column and any(hop.subtype for hop in self._hops_into(rows)):
            branches.append(self._branch(rows, ()))
        return branches

    def _hops_into(self, ref: ColumnRef) -> list[Hop]:
        return [hop for hops in self._into.get(ref, {}).values() for hop in hops]

    def _branch(self, source: ColumnRef, uses: Sequence[Hop]) -> Branch:
        ref = source._replace(path=())
        own = self._hops_into(ref)
        words = [*map(_use, uses), *_marks(uses)]
        if self._gaps & {(ref.dataset, None), (ref.dataset, ref.column)}:
            words.append("gap")
        places = {(hop.job, hop.file): place(hop.file, hop.line) or hop.job for hop in reversed(own)}
        label = str(source) if source.column or uses else f"rows of {source}"
        text = joined(label, f"[{', '.join(dict.fromkeys(words))}]" if words else "")
        steps = dict.fromkeys(step for hop in own for step in self._found.steps(hop)) or self._constants.get(
            ref, ()
        )
        details = [Line(one_line(step.code), "cyan", place(None, step.line)) for step in steps]
        return Branch(Line(text, "" if own else "green", joined(*places.values())), ref, details)


def _use(hop: Hop) -> str:
    if hop.subtype:
        return SUBTYPE_WORDS[hop.subtype]
    return "table level" if hop.target.column else "input"


def _marks(hops: Iterable[Hop]) -> Iterator[str]:
    for hop in hops:
        if hop.origin not in (None, Origin.PARSED):
            yield str(hop.origin)
        if hop.masking:
            yield "masked"


def _rows(found: Trace) -> Rows:
    yield (
        "target_dataset",
        "target_column",
        "source_dataset",
        "source_column",
        "kind",
        "subtype",
        "logic",
        "origin",
        "job",
        "file",
        "line",
    )
    for hop in found.hops:
        logic = "\n".join(step.code for step in found.steps(hop))
        names = hop.target.dataset.name, hop.target.column, hop.source.dataset.name, hop.source.column
        yield *names, hop.kind, hop.subtype, logic, hop.origin, hop.job, hop.file, hop.line
    for gap, dataset, job, file, _ in found.gaps:
        yield (
            dataset and dataset.name,
            gap.column,
            None,
            None,
            "gap",
            gap.kind,
            gap.message,
            None,
            job,
            file,
            gap.line,
        )
