"""What the reports on changes share: the paths, the logic before and after, and what to rebuild."""

import shlex
from collections.abc import Iterator, Sequence

from lineage_assets.analysis.affected import Affected, Effect, Reach
from lineage_assets.analysis.changes import Difference
from lineage_assets.analysis.selection import Selection
from lineage_assets.cli.report.blocks import (
    Block,
    Branch,
    Line,
    Listing,
    joined,
    one_line,
    place,
    section,
    tree,
)
from lineage_assets.model.names import ColumnRef

WORDS = {Effect.FAILS: "will fail", Effect.CHANGES: "will change", Effect.UNKNOWN: "unknown"}
_STYLES = {Effect.FAILS: "red", Effect.CHANGES: "yellow", Effect.UNKNOWN: "magenta"}


def paths(start: ColumnRef, reach: Reach) -> Listing:
    """Each affected item, under the one that leads to it."""
    listed = {item.ref for item in reach.affected}
    below: dict[ColumnRef, list[Branch]] = {}
    for item in reach.affected:
        owners = ", ".join(reach.owners(item.ref.dataset))
        note = joined(
            _why(item),
            "(inferred)" if item.inferred else "",
            place(item.file, item.line),
            owners and f"owner: {owners}",
        )
        line = Line(f"{item.ref}  [{WORDS[item.effect]}]", _STYLES[item.effect], note)
        below.setdefault(item.via if item.via in listed else start, []).append(Branch(line, item.ref))
    return tree(Branch(Line(str(start), "bold"), start), lambda ref: below.get(ref, ()))


def _why(item: Affected) -> str:
    """The tree already shows the hop before."""
    name = f" {item.via}"
    if not item.reason.endswith(name):
        return item.reason
    return (item.reason.removesuffix(name) + " it").replace("the rows of it", "its rows")


def before_and_after(difference: Difference, indent: str = "") -> list[Line]:
    """Each step of the logic, marked as in a diff."""
    was, now = ([one_line(step.code) for step in steps] for steps in (difference.before, difference.after))
    if was == now:
        return []
    lines = [Line(f"- {code}", "red", indent=indent) for code in was if code not in now]
    for code in now:
        lines.append(
            Line(f"  {code}", indent=indent) if code in was else Line(f"+ {code}", "green", indent=indent)
        )
    return lines


def logic_cells(difference: Difference) -> Sequence[str]:
    return ["\n".join(step.code for step in steps) for steps in (difference.before, difference.after)]


def rebuild(selection: Selection) -> Iterator[Block]:
    commands = {"dagster asset materialize": selection.dagster, "dbt build": selection.dbt}
    lines = [Line(f"{command} --select {shlex.quote(text)}") for command, text in commands.items() if text]
    return section("To rebuild", Listing(lines, "sh"))
