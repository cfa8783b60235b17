"""What to rebuild after a change, in the words that Dagster and dbt take."""

import re
from collections.abc import Iterable
from dataclasses import dataclass

from lineage_assets.model.dataset import Dataset, DatasetKind
from lineage_assets.model.document import Json
from lineage_assets.model.names import ASSET_NAMESPACE

SHOWN_ONLY = frozenset({DatasetKind.EXPOSURE, DatasetKind.CHART, DatasetKind.DASHBOARD})
"""Kinds that show data to people and hold none."""

_NOT_BUILT = SHOWN_ONLY | {DatasetKind.METRIC, DatasetKind.SEMANTIC_MODEL}


@dataclass(frozen=True, slots=True)
class Selection:
    """Names each dataset by itself: `name+` would also rebuild what the change does not reach."""

    dagster: str
    dbt: str

    @classmethod
    def of(cls, datasets: Iterable[Dataset]) -> "Selection":
        built = [dataset for dataset in datasets if dataset.kind not in _NOT_BUILT]
        keys = {ref.name for d in built for ref in (d.ref, *d.aliases) if ref.namespace == ASSET_NAMESPACE}
        selectors = {dict(dataset.properties).get("dbt_selector", "") for dataset in built} - {""}
        # Dagster's syntax has no escapes, so a character that it cannot quote is matched by a wildcard.
        quoted = (re.sub(r'["\\\r\n]', "*", key) for key in sorted(keys))
        return cls(" or ".join(f'key:"{key}"' for key in quoted), " ".join(sorted(selectors)))

    def to_dict(self) -> Json:
        return {"dagster": self.dagster, "dbt": self.dbt}
