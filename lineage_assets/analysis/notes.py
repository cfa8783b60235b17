"""Why an answer for an auditor is incomplete."""

from collections.abc import Iterable
from typing import NamedTuple

from lineage_assets.model.document import Json
from lineage_assets.model.graph import PlacedGap
from lineage_assets.model.names import DatasetRef


class Note(NamedTuple):
    message: str
    dataset: DatasetRef | None = None


def note_of(placed: PlacedGap) -> Note:
    where = placed.gap.column or (None if placed.dataset else placed.file or placed.job)
    return Note(f"{where}: {placed.gap.message}" if where else placed.gap.message, placed.dataset)


def notes_json(notes: Iterable[Note]) -> Json:
    gaps = [{"message": n.message, "dataset": n.dataset and n.dataset.name} for n in dict.fromkeys(notes)]
    return {"complete": not gaps, "gaps": gaps}


def dataset_json(ref: DatasetRef) -> Json:
    return {"dataset": ref.name, "namespace": ref.namespace}
