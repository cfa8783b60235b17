"""Questions about SQL that comes in the request. It names no file to read, and nothing is run or stored."""

from typing import Annotated

from fastapi import APIRouter
from pydantic import BaseModel, Field

from lineage_assets.analysis.check import check
from lineage_assets.analysis.governance.proposal import check_policy
from lineage_assets.model.rulebook import merged
from lineage_assets.server.answers import Answer, Window
from lineage_assets.server.asking import ServiceDep
from lineage_assets.server.limits import CHECK_FILES, NAME_CHARACTERS
from lineage_assets.server.schemas.document import Lineage
from lineage_assets.server.schemas.questions import Checked
from lineage_assets.sql import analyze_sql
from lineage_assets.sync.harvest import graph_of_texts

router = APIRouter(tags=["code"])

Dialect = Annotated[str | None, Field(max_length=100, description="A SQL dialect, or a dbt adapter's name.")]
Files = Annotated[
    dict[Annotated[str, Field(min_length=1, max_length=NAME_CHARACTERS)], str],
    Field(max_length=CHECK_FILES, description="The text of each SQL file, by a name that is only a label."),
]


class Script(BaseModel, extra="forbid"):
    sql: str
    dialect: Dialect = None
    tables: dict[str, dict[str, str | None]] | None = Field(
        default=None, alias="schema", description="Each table's columns, in order, with their types or null."
    )


class Proposal(BaseModel, extra="forbid"):
    base: Files
    head: Files
    dialect: Dialect = None


@router.post("/sql", response_model=Lineage)
def sql(body: Script) -> Answer:
    """The lineage of a query, a script or a procedure, as `lineage sql` gives it."""
    return Answer(analyze_sql(body.sql, body.dialect, body.tables).to_dict())


@router.post("/check", response_model=Checked, name="check")
def check_change(body: Proposal, page: Window, service: ServiceDep) -> Answer:
    """Judges the change from one set of SQL files to another, as `lineage check` does.

    Both sides are held to the recorded policy, under the aliases and decisions of the server's project.
    """
    project = service.project
    base, head = (graph_of_texts(files, body.dialect, project) for files in (body.base, body.head))
    with service.graphs(None) as graph:
        book = merged(graph.rulebooks())
    policy = check_policy(base, book, head, book)
    return page.cut({**check(base, head).to_dict(), "policy": policy and policy.to_dict()})
