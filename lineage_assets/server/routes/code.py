"""Questions about SQL that comes in the request. No file is read, and nothing is run or stored."""

from typing import Annotated

from fastapi import APIRouter
from pydantic import BaseModel, Field

from lineage_assets.analysis.check import check
from lineage_assets.server.answers import Answer, Window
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
def check_change(body: Proposal, page: Window) -> Answer:
    """Judges the change from one set of SQL files to another, as `lineage check` does."""
    sides = (graph_of_texts(files, body.dialect) for files in (body.base, body.head))
    return page.cut(check(*sides).to_dict())
