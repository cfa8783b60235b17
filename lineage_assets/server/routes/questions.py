"""The questions, with the names and the JSON that they have everywhere else."""

from typing import Annotated

from fastapi import APIRouter, Query

from lineage_assets.analysis.affected import Effect
from lineage_assets.analysis.impact import Change
from lineage_assets.analysis.paging import paged_by
from lineage_assets.analysis.search import ResultKind
from lineage_assets.server.answers import Answer, Window
from lineage_assets.server.asking import Asked, ColumnText, NameText, OptionalSubject, Since, Subject, named
from lineage_assets.server.limits import NAME_CHARACTERS
from lineage_assets.server.schemas.graph import Details, Matches
from lineage_assets.server.schemas.questions import Compared, Diff, History, Impact, Status, Trace, Unused

router = APIRouter(tags=["questions"])


@router.get("/search", response_model=Matches)
def search(
    asked: Asked,
    page: Window,
    query: Annotated[str, Query(max_length=NAME_CHARACTERS, description="Words, or parts of words.")] = "",
    kind: Annotated[list[ResultKind] | None, Query(description="Only these kinds.")] = None,
) -> Answer:
    """`{results}`: datasets, columns, metrics and dashboards, best first. With no words, every dataset."""
    found = asked.search(query, kind or ())
    return page.of(paged_by(found.to_dict, results=found))


@router.get("/describe", response_model=Details)
def describe(asked: Asked, subject: Subject) -> Answer:
    """One dataset or column: its direct hops, code, owners, freshness, runs, checks and gaps."""
    return Answer(asked.describe(subject).to_dict())


@router.get("/trace", response_model=Trace)
def trace(asked: Asked, subject: Subject, page: Window, rows: bool = False) -> Answer:
    """`{subject, origins, hops, gaps}`: where it comes from. `rows` also follows joins and filters."""
    return page.of(asked.trace(subject, rows).pages())


@router.get("/impact", response_model=Impact)
def impact(
    asked: Asked,
    subject: Subject,
    page: Window,
    change: Annotated[Change | None, Query(description="By default a drop, or with `to` a rename.")] = None,
    to: Annotated[str | None, Query(max_length=NAME_CHARACTERS, description="A column's new name.")] = None,
    effect: Annotated[Effect | None, Query(description="List only what is affected in this way.")] = None,
) -> Answer:
    """`{subject, change, affected, blocked, selection, counts}`: what fails, changes or is unknown."""
    return page.of(asked.impact(subject, change, to or None).pages(effect))


@router.get("/unused", response_model=Unused)
def unused(asked: Asked, subject: OptionalSubject, page: Window) -> Answer:
    """The columns that nothing uses, in one dataset or in all."""
    return page.cut(asked.unused(subject).to_dict())


@router.get("/history", response_model=History)
def history(
    asked: Asked, subject: Subject, page: Window, upstream: bool | None = None, since: Since = None
) -> Answer:
    """`{subject, versions}`, newest first. For a column, those upstream too unless `upstream` is false."""
    return page.cut(asked.history(subject, upstream, since or None).to_dict())


@router.get("/diff", response_model=Diff)
def diff(asked: Asked, subject: OptionalSubject, page: Window, since: Since = None) -> Answer:
    """`{subject, since, changes, patches}`: from `since` to `at`. With only a name, its last change."""
    return page.cut(asked.diff(subject, since or None).to_dict())


@router.get("/compare", response_model=Compared)
def compare(
    asked: Asked,
    a: NameText,
    b: NameText,
    page: Window,
    a_column: ColumnText = None,
    b_column: ColumnText = None,
) -> Answer:
    """Why two numbers differ: their shared origins, and where their paths part."""
    return page.cut(asked.compare(named(a, a_column), named(b, b_column)).to_dict())


@router.get("/status", response_model=Status)
def status(asked: Asked, subject: OptionalSubject, page: Window) -> Answer:
    """`{at, problems, stale}`: everywhere, or at and upstream of one dataset."""
    return page.cut(asked.status(subject).to_dict())
