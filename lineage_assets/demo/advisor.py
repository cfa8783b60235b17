"""A small retrieval index, and an agent that answers from it. It matches words in memory, with no model."""

import re
from collections.abc import Iterator
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

import dagster as dg
import duckdb

from lineage_assets import AiLineage, declare_lineage
from lineage_assets.demo.places import WAREHOUSE

_GUIDES = Path(__file__).parent / "care_guides"
_COLUMNS = [f"marts/dim_products.{name}" for name in ("product_name", "category", "list_price")]
_QUESTION = "What does English lavender cost, and when do I prune it?"


@dg.asset(
    key_prefix="advisor",
    deps=[dg.AssetKey(["marts", "dim_products"])],
    group_name="advisor",
    owners=["team:sales"],
    metadata=declare_lineage({"text": _COLUMNS}),
)
def plant_guide() -> None:
    """The catalogue and the care guides, cut into the chunks that the shop's plant advisor searches."""
    chunks = [*_products(), *_sections()]

    ai = AiLineage()
    ai.declare("plant_guide", "vector_index", asset="advisor/plant_guide")
    ai.index("plant_guide", chunks, replace=True)
    ai.validated("care_guides/roses.md", check="read by the growers")

    about = "Answers customers' questions in the web shop."
    ai.declare("plant_advisor", "agent", owners=["team:sales"], description=about, version="1")
    best = sorted(chunks, key=lambda one: -len(_words(one["text"]) & _words(_QUESTION)))[:2]
    ai.answer("plant_advisor", "demo-1", index="plant_guide", chunks=[one["id"] for one in best])


def _products() -> Iterator[dict[str, Any]]:
    with duckdb.connect(WAREHOUSE) as warehouse:
        query = "SELECT product_id, product_name, category, list_price FROM marts.dim_products ORDER BY 1"
        for number, name, category, price in warehouse.execute(query).fetchall():
            text = f"{name} ({category}) will cost you {price}."
            yield {"id": f"product-{number}", "text": text, "columns": _COLUMNS}


def _sections() -> Iterator[dict[str, Any]]:
    for file in sorted(_GUIDES.glob("*.md")):
        modified = datetime.fromtimestamp(file.stat().st_mtime, UTC)
        for section in file.read_text(encoding="utf-8").split("\n## ")[1:]:
            heading, _, text = section.partition("\n")
            document = {"name": f"care_guides/{file.name}", "part": heading, "modified": modified}
            yield {"id": f"{file.stem}-{heading.lower()}", "text": text.strip(), "documents": [document]}


def _words(text: str) -> set[str]:
    return set(re.findall(r"[a-z]{4,}", text.lower()))
