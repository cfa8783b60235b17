"""Answers as JSON, a page at a time."""

import json
from dataclasses import dataclass
from typing import Annotated

from fastapi import Depends, Query
from fastapi.responses import JSONResponse
from pydantic_core import to_json

from lineage_assets.analysis.paging import Paged, paged
from lineage_assets.model.document import Json
from lineage_assets.server.limits import LARGEST_PAGE, PAGE


class Answer(JSONResponse):
    def render(self, content: object) -> bytes:
        try:
            return to_json(content)
        except ValueError:  # Users' text may hold half a surrogate pair, which UTF-8 cannot.
            return json.dumps(content, separators=(",", ":")).encode()


@dataclass(frozen=True)
class Page:
    """One window, which cuts every list of an answer."""

    offset: int
    limit: int

    def cut(self, answer: Json) -> Answer:
        return self.of(paged(answer))

    def of(self, pages: Paged) -> Answer:
        answer, totals = pages(slice(self.offset, self.offset + self.limit))
        return Answer({**answer, "page": self.among(totals)})

    def among(self, totals: dict[str, int]) -> Json:
        """Where it lies in lists of these lengths."""
        end = self.offset + self.limit
        following = end if end < max(totals.values(), default=0) else None
        return {"offset": self.offset, "limit": self.limit, "next_offset": following, "totals": totals}


async def _page(
    limit: Annotated[int, Query(ge=1, le=LARGEST_PAGE, description="The most entries of each list.")] = PAGE,
    offset: Annotated[int, Query(ge=0, le=2**31, description="The last page's `next_offset`.")] = 0,
) -> Page:
    return Page(offset, limit)


Window = Annotated[Page, Depends(_page)]
