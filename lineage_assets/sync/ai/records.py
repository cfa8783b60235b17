"""The records that a pipeline sends, whether to a store or to `POST /api/v1/ai/records`."""

from datetime import UTC, datetime
from typing import Annotated, Literal

from pydantic import AfterValidator, BaseModel, ConfigDict, Field, StringConstraints

from lineage_assets.model.moments import zoned

Name = Annotated[
    str, StringConstraints(strip_whitespace=True, min_length=1, max_length=1000, pattern=r"^[^\x00-\x1f]*$")
]
_FIRST = datetime(1970, 1, 1, tzinfo=UTC)


def _column(text: str) -> str:
    if not all(text.rpartition(".")):
        raise ValueError('write an asset key or a table, a dot, and a column, as in "shop/orders.amount"')
    return text


def _past(moment: datetime) -> datetime:
    """A time ahead of ours, from a wrong clock, would hide every later record."""
    return max(_FIRST, min(zoned(moment), datetime.now(UTC)))


ColumnName = Annotated[Name, AfterValidator(_column)]
Time = Annotated[datetime, AfterValidator(_past)]


class _Given(BaseModel):
    model_config = ConfigDict(
        extra="forbid", frozen=True, hide_input_in_errors=True, coerce_numbers_to_str=True
    )


class GivenDocument(_Given):
    name: Name
    """A path or a URL."""
    part: Name | None = None
    modified: Time | None = None


class GivenChunk(_Given):
    id: Name
    columns: tuple[ColumnName, ...] = ()
    documents: tuple[GivenDocument, ...] = ()


class _Record(_Given):
    at: Time = Field(default_factory=lambda: datetime.now(UTC))


class NodeRecord(_Record):
    """A model, a feature set, an index or an agent, with what it is made from."""

    record: Literal["node"] = "node"
    name: Name
    kind: Literal["ml_model", "feature_set", "vector_index", "agent"]
    columns: tuple[ColumnName, ...] = ()
    datasets: tuple[Name, ...] = ()
    documents: tuple[GivenDocument, ...] = ()
    uses: tuple[Name, ...] = ()
    owners: tuple[Name, ...] = ()
    description: Annotated[str, StringConstraints(max_length=10_000)] | None = None
    version: Name | None = None
    asset: Name | None = None


class IndexRecord(_Record):
    record: Literal["index"] = "index"
    name: Name
    chunks: tuple[GivenChunk, ...]
    replace: bool = False


class AnswerRecord(_Record):
    record: Literal["answer"] = "answer"
    agent: Name
    id: Name
    index: Name
    chunks: tuple[Name, ...]
    model: Name | None = None


class ValidationRecord(_Record):
    record: Literal["validation"] = "validation"
    document: Name
    check: Name = "review"
    passed: bool = True


Record = Annotated[NodeRecord | IndexRecord | AnswerRecord | ValidationRecord, Field(discriminator="record")]
