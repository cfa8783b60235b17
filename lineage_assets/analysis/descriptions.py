"""How a dataset differs apart from its code: its declared columns, its table, a seed's rows, its settings."""

from collections.abc import Iterable, Iterator, Mapping

from lineage_assets.analysis.changes import Difference, Kind, reordered
from lineage_assets.analysis.sameness import Relations
from lineage_assets.model.dataset import Dataset
from lineage_assets.model.names import DatasetRef, split_name


def relation_of(dataset: Dataset) -> tuple[str, ...]:
    """The table of a dbt node that goes by its id."""
    return split_name(dict(dataset.properties).get("relation", ""))


def content_of(dataset: Dataset) -> str | None:
    """A digest of what decides a dbt node's data apart from its SQL."""
    return dict(dataset.properties).get("content")


def relations(datasets: Iterable[Dataset]) -> Relations:
    return {parts: dataset.ref.name for dataset in datasets if (parts := _folded(dataset))}


def _folded(dataset: Dataset) -> tuple[str, ...]:
    return tuple(part.lower() for part in relation_of(dataset))


def described_differences(
    old: Mapping[DatasetRef, Dataset], new: Mapping[DatasetRef, Dataset]
) -> dict[DatasetRef, list[Difference]]:
    both = [(ref, old[ref], new[ref]) for ref in new if ref in old]
    built = [(_folded(was), _folded(now)) for ref, was, now in both if not _is_source(ref)]
    moves = {pair for was, now in built for pair in zip(was[:-1], now[:-1], strict=False)}
    return {ref: [*_content(was, now), *_table(ref, was, now, moves)] for ref, was, now in both}


def _is_source(ref: DatasetRef) -> bool:
    return ref.name.startswith("source.")


def _content(old: Dataset, new: Dataset) -> Iterator[Difference]:
    if "unknown" in (content_of(old), content_of(new)):
        yield Difference(Kind.DATA, "its data may differ: dbt keeps no checksum of a seed of more than 1 MB")
    elif content_of(old) != content_of(new):
        is_seed = any(name.name.startswith("seed.") for name in (new.ref, *new.aliases))
        yield Difference(
            Kind.DATA, "the seed's data changed" if is_seed else "a setting that decides its data changed"
        )


def _table(ref: DatasetRef, old: Dataset, new: Dataset, moves: set[tuple[str, str]]) -> Iterator[Difference]:
    """A model's database and schema are the environment's. So are a source's, if models moved alike."""
    was, now = _folded(old), _folded(new)
    if not was or not now or was == now:
        return
    moved = any(a != b and (a, b) not in moves for a, b in zip(was[:-1], now[:-1], strict=False))
    if was[-1] != now[-1] or (moved and _is_source(ref)):
        names = ".".join(relation_of(new)), ".".join(relation_of(old))
        yield Difference(Kind.DATA, "its table is now {}, and was {}".format(*names))


def schema_differences(old: Dataset, new: Dataset, by_code: bool) -> Iterator[Difference]:
    """Where code decides the columns (`by_code`), its differences already tell all but their types."""
    was = {field.name.lower(): field for field in old.fields}
    now = {field.name.lower(): field for field in new.fields}
    if old.complete and new.complete and not by_code:
        yield from (Difference(Kind.DROPPED, "dropped", was[key].name) for key in was if key not in now)
        yield from (Difference(Kind.ADDED, "added", now[key].name) for key in now if key not in was)
        yield from reordered(list(was), list(now))
    for key, field in now.items():
        before = was[key].type if key in was else None
        if before and field.type and before.lower().replace(" ", "") != field.type.lower().replace(" ", ""):
            yield Difference(Kind.TYPE, f"type changed from {before} to {field.type}", field.name)
