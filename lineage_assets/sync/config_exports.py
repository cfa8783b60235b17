"""What lineage.yaml says about where exports go."""

import re
from typing import Annotated

from pydantic import AfterValidator, Field

from lineage_assets.connectors.catalogs.options import Publication
from lineage_assets.model.options import Options


def _named(exports: dict[str, Publication]) -> dict[str, Publication]:
    if not all(re.fullmatch(r"[A-Za-z]\w{0,99}", name, re.ASCII) for name in exports):
        raise ValueError("a name may hold only letters, digits and `_`, since it also names an asset")
    return exports


class ExportOptions(Options):
    exports: Annotated[dict[str, Publication], AfterValidator(_named)] = Field(default_factory=dict)
