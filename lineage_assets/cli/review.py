"""`lineage review`"""

import sys
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from lineage_assets.analysis.review.item import Item, Kind
from lineage_assets.cli.console import (
    ConfigOption,
    ExitCode,
    StoreOption,
    TextOrJson,
    TextOrJsonOption,
    print_json,
    printable,
    warn,
)
from lineage_assets.model.errors import LineageError

if TYPE_CHECKING:
    from lineage_assets.sync.decisions import Decision
    from lineage_assets.sync.review import Review, Sample

command = typer.Typer(add_completion=False)

Ids = Annotated[list[str], typer.Argument(metavar="ID", help="Ids, or their first four characters or more.")]
NoteOption = Annotated[
    str | None, typer.Option(metavar="TEXT", help="A reason, which is kept with the decision.")
]
KindOption = Annotated[
    list[Kind] | None,
    typer.Option("--kind", metavar="KIND", help=f"Only this kind: {', '.join(Kind)}. May be repeated."),
]
AllOption = Annotated[bool, typer.Option("--all", help="List every item, and the decisions too.")]
StrictOption = Annotated[bool, typer.Option("--strict", help="Exit with 1 if any item is open.")]

_MOST_OF_A_KIND = 20
_SAMPLE_SIZE = 20


@command.callback(invoke_without_command=True)
def _root(
    context: typer.Context,
    kinds: KindOption = None,
    everything: AllOption = False,
    strict: StrictOption = False,
    form: TextOrJsonOption = TextOrJson.TEXT,
    config: ConfigOption = None,
    store: StoreOption = None,
) -> None:
    """Settle what the graph will not guess. By itself, it lists the queue."""
    if context.invoked_subcommand is None:
        _list(kinds, everything, strict, config, store, form)
    else:
        given = {"config": config, "store": store, "form": form.value}
        context.default_map = {context.invoked_subcommand: {k: v for k, v in given.items() if v}}


def _list(
    kinds: list[Kind] | None,
    everything: bool,
    strict: bool,
    config: Path | None,
    store: str | None,
    form: TextOrJson,
) -> None:
    with _review(config, store) as review:
        queue = review.queue()
    items = [item for item in queue.open if not kinds or item.kind in kinds]
    decided = [one for one in queue.decided if not kinds or one.kind in kinds]
    for warning in queue.warnings:
        warn(f"warning: {warning}")
    if form is TextOrJson.JSON:
        listed = {"items": [item.to_dict() for item in items], "decisions": _as_json(decided)}
        print_json({**listed, "warnings": list(queue.warnings)})
    else:
        _print(_queue_lines(items, decided, whole=everything or bool(kinds), with_decisions=everything))
    if strict and items:
        raise typer.Exit(ExitCode.FOUND)


@command.command()
def suggest(
    kinds: KindOption = None,
    form: TextOrJsonOption = TextOrJson.TEXT,
    config: ConfigOption = None,
    store: StoreOption = None,
) -> None:
    """Have Claude look into near matches, ambiguous names and implicit dependencies. It decides nothing."""
    from lineage_assets.store.database import open_store
    from lineage_assets.sync.advice import advise
    from lineage_assets.sync.config.claude import claude_for
    from lineage_assets.sync.project import find_project
    from lineage_assets.sync.review import Review

    project = find_project(config)
    if (claude := claude_for(project.config)) is None:
        raise LineageError("Claude is off. Turn it on with `claude: {enabled: true}` in lineage.yaml")
    with open_store(store) as opened, claude:
        items = [item for item in Review(opened, project).queue().open if not kinds or item.kind in kinds]
        found = advise(claude, opened, items)
    for problem in found.problems:
        warn(f"warning: {problem}")
    if form is TextOrJson.JSON:
        report = {"items": [item.to_dict() for item in found.items], "warnings": found.problems}
        print_json({**report, "usage": claude.meter.to_dict()})
    else:
        _print(line for one in found.items for line in (_item_line(one), *_advice_lines(one), ""))
        print(f"Items with a suggestion: {len(found.items):,}. Claude: {claude.meter}.")
    if found.problems:
        raise typer.Exit(ExitCode.COULD_NOT_TELL)


@command.command()
def accept(
    ids: Ids,
    choice: Annotated[
        str | None,
        typer.Option(metavar="NAME", help="The name or owner that is right, if not the suggested one."),
    ] = None,
    note: NoteOption = None,
    form: TextOrJsonOption = TextOrJson.TEXT,
    config: ConfigOption = None,
    store: StoreOption = None,
) -> None:
    """Agree with items: join the names, choose the owner, trust the edge, or acknowledge the fault."""
    from lineage_assets.sync.decisions import Answer

    with _review(config, store) as review:
        _report(review, review.decide(ids, Answer.ACCEPTED, choice=choice, note=note), form)


@command.command()
def reject(
    ids: Ids,
    note: NoteOption = None,
    form: TextOrJsonOption = TextOrJson.TEXT,
    config: ConfigOption = None,
    store: StoreOption = None,
) -> None:
    """Disagree with items, so that they are not raised again. A rejected guess leaves the graph."""
    from lineage_assets.sync.decisions import Answer

    with _review(config, store) as review:
        _report(review, review.decide(ids, Answer.REJECTED, note=note), form)


@command.command()
def undo(
    ids: Ids,
    form: TextOrJsonOption = TextOrJson.TEXT,
    config: ConfigOption = None,
    store: StoreOption = None,
) -> None:
    """Withdraw decisions, and all that they did to the graph."""
    with _review(config, store) as review:
        _report(review, review.undo(ids), form, "no longer ")


@command.command()
def sample(
    size: Annotated[
        int | None,
        typer.Option(
            min=1, max=1000, metavar="N", help="Draw a new sample of this many edges.", show_default=False
        ),
    ] = None,
    seed: Annotated[
        int | None, typer.Option(metavar="N", help="Draw a new sample that can be drawn again.")
    ] = None,
    form: TextOrJsonOption = TextOrJson.TEXT,
    config: ConfigOption = None,
    store: StoreOption = None,
) -> None:
    """Spot-check random edges, and report the accuracy found. Draws 20 if no sample has been drawn."""
    with _review(config, store) as review:
        drawn = review.sample()
        if size or seed is not None or not drawn.edges:
            drawn = review.draw(size or _SAMPLE_SIZE, seed)
        if form is TextOrJson.JSON:
            edges = _as_json(drawn.edges)
            print_json({"edges": edges, **drawn.accuracy.to_dict()})
            return
        waiting = [edge for edge in drawn.edges if edge.decision == "open"]
        if sys.stdin.isatty() and sys.stdout.isatty():
            _ask(review, waiting)
        else:
            _print(line for edge in waiting for line in (*_edge_lines(edge), ""))
        _print(_accuracy_lines(review.sample()))


@contextmanager
def _review(config: Path | None, store: str | None) -> Iterator["Review"]:
    from lineage_assets.store.database import open_store
    from lineage_assets.sync.project import find_project
    from lineage_assets.sync.review import Review

    project = find_project(config)
    with open_store(store) as opened:
        yield Review(opened, project)


def _ask(review: "Review", edges: Sequence["Decision"]) -> None:
    from lineage_assets.sync.decisions import Answer

    for edge in edges:
        _print(iter(("", *_edge_lines(edge))))
        reply = ""
        while reply not in ("y", "n", "s", "q"):
            reply = typer.prompt("Is this edge right? [y]es, [n]o, [s]kip, [q]uit").strip().lower()[:1]
        if reply == "q":
            return
        if reply != "s":
            review.decide([edge.id], Answer.ACCEPTED if reply == "y" else Answer.REJECTED)


def _report(review: "Review", made: Sequence["Decision"], form: TextOrJson, prefix: str = "") -> None:
    if form is TextOrJson.JSON:
        print_json({"decisions": _as_json(made)})
        return
    _print(_decision_line(one, prefix) for one in made)
    if any(one.kind is Kind.SPOT_CHECK for one in made):
        _print(_accuracy_lines(review.sample()))
    warn(f"Kept in {review.file}; commit it.")


def _queue_lines(
    items: Sequence[Item], decided: Sequence["Decision"], whole: bool, with_decisions: bool
) -> Iterator[str]:
    from lineage_assets.sync.review import with_place

    counts: Counter[Kind] = Counter()
    for item in items:
        counts[item.kind] += 1
        if whole or counts[item.kind] <= _MOST_OF_A_KIND:
            yield _item_line(item)
            yield from (f"    {with_place(evidence)}" for evidence in item.evidence)
            yield from (f"    Suggestion: {item.suggestion}", *_advice_lines(item), "")
    if with_decisions and decided:
        yield from (*map(_decision_line, decided), "")
    kinds = ", ".join(f"{kind} {count:,}" for kind, count in counts.items())
    opening = f"{len(items):,} open ({kinds})" if items else "Nothing to review"
    yield f"{opening}; {len(decided):,} decided."
    if not whole and any(count > _MOST_OF_A_KIND for count in counts.values()):
        yield f"The first {_MOST_OF_A_KIND} of each kind are shown. --kind or --all shows the rest."
    if items:
        yield "Answer with `lineage review accept ID` or `lineage review reject ID`."


def _item_line(item: Item) -> str:
    return f"{item.id}  {item.kind}  {item.summary}"


def _advice_lines(item: Item) -> Iterator[str]:
    if advice := item.advice:
        choice = f" --choice {advice.choice}" if advice.choice else ""
        verdict = "is unsure" if advice.answer == "unsure" else f"suggests {advice.answer}{choice}"
        yield f"    Claude {verdict}: {advice.reason}"


def _decision_line(one: "Decision", prefix: str = "") -> str:
    choice = f" as {one.choice}" if one.choice else ""
    return f"{one.id}  {prefix}{one.decision}{choice}: {one.summary}" + (
        f"  ({one.note})" if one.note else ""
    )


def _edge_lines(edge: "Decision") -> list[str]:
    return [f"{edge.id}  {edge.summary}", *(f"    {line}" for line in edge.evidence)]


def _accuracy_lines(drawn: "Sample") -> Iterator[str]:
    found = drawn.accuracy
    if found.share is not None and found.interval:
        low, high = found.interval
        judged = f"{found.right} of {found.right + found.wrong} judged edges are right"
        yield f"Accuracy {found.share:.0%}: {judged} (95% interval {low:.0%} to {high:.0%})."
    if found.open:
        yield f"Still to judge: {found.open}. Use `lineage review accept ID` or `reject ID`."
    else:
        yield f"`lineage review sample --size {_SAMPLE_SIZE}` draws a new sample."


def _as_json(decisions: Sequence["Decision"]) -> list[dict[str, object]]:
    return [one.model_dump(mode="json") for one in decisions]


def _print(lines: Iterator[str]) -> None:
    for line in lines:
        print(printable(line.replace("\n", " ")))
