"""A file name for each dataset that is safe on any disk, and needs no escaping in a link."""

import re
import unicodedata
from collections import Counter
from collections.abc import Mapping

from lineage_assets.model.dataset import Dataset, DatasetKind
from lineage_assets.model.names import DatasetRef
from lineage_assets.model.source import digest_of

DATASETS, DASHBOARDS = FOLDERS = ("datasets", "dashboards")

_LONGEST = 80
# Windows' devices, and the names that stand for a folder's own page.
_RESERVED = re.compile(r"(?:con|prn|aux|nul|com\d|lpt\d)(?:\.|$)|(?:readme|index|)$")


def addresses(datasets: Mapping[DatasetRef, Dataset]) -> dict[DatasetRef, str]:
    """Names that would share a file each gain a hash of their own, so the order of scans decides nothing."""
    plain = {ref: f"{_folder(dataset)}/{_slug(ref.name)}" for ref, dataset in datasets.items()}
    uses = Counter(plain.values())
    return {
        ref: f"{path}.md" if uses[path] == 1 else f"{path}--{digest_of(*ref)[:12]}.md"
        for ref, path in plain.items()
    }


def _folder(dataset: Dataset) -> str:
    return DASHBOARDS if dataset.kind is DatasetKind.DASHBOARD else DATASETS


def _slug(name: str) -> str:
    letters = "".join(c for c in unicodedata.normalize("NFKD", name) if not unicodedata.combining(c))
    slug = re.sub(r"[^a-z0-9_.]+", "-", letters.lower())[-_LONGEST:].strip("_.-")
    return f"dataset-{slug}".rstrip("-") if _RESERVED.match(slug) else slug
