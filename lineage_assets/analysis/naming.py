"""Finds the dataset or column that a person means by a few typed words."""

import re
from collections.abc import Iterable, Iterator, Sequence
from difflib import get_close_matches
from itertools import islice

from lineage_assets.model.definition import EdgeKind
from lineage_assets.model.errors import LineageError
from lineage_assets.model.graph import Graph
from lineage_assets.model.names import ColumnRef, DatasetRef, best_spelled, split_name

_MAX_NAME = 1000
_MAX_LISTED = 20
_MAX_PATH = 4
_SEPARATOR = re.compile(r"[./]")


class UnclearNameError(LineageError):
    """A name means nothing, or several things. `candidates` are those things, or else near misses."""

    def __init__(self, message: str, candidates: Sequence[ColumnRef] = (), ambiguous: bool = False) -> None:
        super().__init__(message)
        self.candidates, self.ambiguous = tuple(candidates[:_MAX_LISTED]), ambiguous


def find_name(graph: Graph, text: str, *, past: bool = False, first: bool = False) -> ColumnRef:
    """A dataset or `dataset.column` by any unique suffix, or a column by its name alone.

    `NAMESPACE::NAME` tells apart datasets that have one name. With `past`, the columns of earlier
    versions count too. With `first`, a name that several columns have means the one that feeds all the rest.
    """
    if len(text) > _MAX_NAME:
        raise LineageError(f"A name has at most {_MAX_NAME} characters; this one has {len(text)}.")
    namespace, separator, name = text.strip().rpartition("::")
    parts = split_name(name)
    if not parts:
        raise LineageError("Give a dataset, or a column as dataset.column.")
    found = _matches(graph, parts, namespace if separator else None, past)
    if not found and separator:
        found = _matches(graph, (text.strip(),), None, past)
    if first and len(parts) == 1 and len(found) > 1:
        found = first_of(graph, found) or found
    if len(found) == 1:
        return found[0]
    if found:
        message = f"'{text}' could mean any of these. Give more of the name:\n{_listing(found)}"
        raise UnclearNameError(message, found, ambiguous=True)
    removed = "\nFor a dataset that has been removed, give a time when it was there with --at." * past
    message, close = _not_found(graph, text, parts)
    raise UnclearNameError(message + removed, close)


def with_ids(graph: Graph, ids: Iterable[str]) -> list[DatasetRef]:
    """The datasets that have these ids. Either half of an id may itself hold `::`."""
    splits = [
        DatasetRef(text[found.start() + 2 :], text[: found.start()] or None)
        for text in ids
        for found in islice(re.finditer("(?=::)", text), _MAX_PATH)
    ]
    known = graph.summaries(splits)
    return [ref for ref in dict.fromkeys(splits) if ref in known]


def find_column(graph: Graph, dataset: DatasetRef, name: str, *, past: bool = False) -> ColumnRef:
    """`name` is taken whole, even with dots or quotes in it."""
    found = _columns(graph, [dataset], name, past)
    if len(found) == 1:
        return found[0]
    close = found or _close(name, _named_columns(graph, [dataset]))
    hint = f" Did you mean:\n{_listing(close)}" if close else ""
    raise UnclearNameError(f"{dataset.name} has no column '{name}'.{hint}", close, ambiguous=bool(found))


def first_of(graph: Graph, columns: Sequence[ColumnRef]) -> list[ColumnRef]:
    """The one column from which each of the others is copied or computed, if there is one."""
    if any(ref.column is None for ref in columns):
        return []
    roots = set(columns) - _computed_from(graph, set(columns))
    return list(roots) if len(roots) == 1 and set(columns) <= roots | _computed_from(graph, roots) else []


def _computed_from(graph: Graph, level: set[ColumnRef]) -> set[ColumnRef]:
    reached: set[ColumnRef] = set()
    while level:
        links = (link for link in graph.links_from(level) if link.edge.subtype.kind is EdgeKind.VALUE)
        level = {link.target._replace(path=()) for link in links if link.edge.column} - reached
        reached |= level
    return reached


def _matches(graph: Graph, parts: Sequence[str], namespace: str | None, past: bool) -> list[ColumnRef]:
    whole = [ColumnRef(ref) for ref in _datasets(graph, parts, namespace)]
    for cut in range(len(parts) - 1, max(0, len(parts) - 2 - _MAX_PATH), -1):
        refs = _datasets(graph, parts[:cut], namespace)
        columns = _columns(graph, refs, ".".join(parts[cut:]), past)
        if not columns and not whole:
            path = tuple(parts[cut + 1 :])
            columns = [found._replace(path=path) for found in _columns(graph, refs, parts[cut], past)]
        if columns:
            exact = [found for found in whole if found.dataset.name == ".".join(parts)]
            return exact or whole + columns
    if whole or namespace is not None:
        return whole
    return _columns(graph, list(graph.names()), ".".join(parts), past=False)


def _datasets(graph: Graph, parts: Sequence[str], namespace: str | None) -> list[DatasetRef]:
    wanted = _pieces(".".join(parts))
    folded = [piece.lower() for piece in wanted]
    best: dict[DatasetRef, tuple[bool, bool, bool]] = {}
    for name, dataset in graph.find(wanted[-1] if wanted else parts[-1]).items():
        pieces = _pieces(name.name)
        tail = pieces[-len(wanted) :]
        if [piece.lower() for piece in tail] != folded or namespace not in (None, name.namespace or ""):
            continue
        # Only a full name outranks a suffix, so that `orders` never picks one of two tables by itself.
        in_full = pieces == tail and (len(wanted) > 1 or name == dataset)
        rank = (in_full, in_full and name.name == ".".join(parts), tail == wanted)
        best[dataset] = max(rank, best.get(dataset, rank))
    top = max(best.values(), default=None)
    return sorted((ref for ref, rank in best.items() if rank == top), key=lambda ref: ref.sort_key)


def _pieces(name: str) -> list[str]:
    return [piece for piece in _SEPARATOR.split(name) if piece]


def _columns(graph: Graph, refs: Sequence[DatasetRef], wanted: str, past: bool) -> list[ColumnRef]:
    found: list[ColumnRef] = []
    for ref, dataset in graph.datasets(refs).items():
        names = {field.name for field in dataset.fields}
        if past and not best_spelled(wanted, names, str):
            names = {column.name for v in graph.versions(ref) for column in v.definition.columns}
        found += [ColumnRef(ref, name) for name in best_spelled(wanted, names, str)]
    return sorted(found, key=lambda column: column.sort_key)


def _listing(found: Sequence[ColumnRef]) -> str:
    names = [str(ref) for ref in found[:_MAX_LISTED]]
    lines = [
        f"  {ref.dataset.namespace or ''}::{name}" if names.count(name) > 1 else f"  {name}"
        for ref, name in zip(found, names, strict=False)
    ]
    if len(found) > _MAX_LISTED:
        lines.append(f"  and {len(found) - _MAX_LISTED} more")
    return "\n".join(lines)


def _not_found(graph: Graph, text: str, parts: Sequence[str]) -> tuple[str, list[ColumnRef]]:
    refs = list(graph.names())
    if not refs:
        return f"Nothing is named '{text}': the graph is empty. Fill it with `lineage scan`.", []
    for name in parts[-2:]:
        if users := _inlining(graph, refs, name):
            return (
                f"{name} is an ephemeral dbt model, so it has no table or columns of its own. "
                f"Its SQL is traced as part of these; ask about them, or their inputs:\n{_listing(users)}"
            ), users
    close = _suggestions(graph, refs, parts)
    return f"Nothing is named '{text}'." + (f" Did you mean:\n{_listing(close)}" if close else ""), close


def _inlining(graph: Graph, refs: Sequence[DatasetRef], name: str) -> list[ColumnRef]:
    found = (
        ColumnRef(ref)
        for ref, dataset in graph.summaries(refs).items()
        if name.lower() in dict(dataset.properties).get("dbt_ephemeral", "").lower().split(", ")
    )
    return sorted(found, key=lambda ref: ref.sort_key)


def _suggestions(graph: Graph, refs: Sequence[DatasetRef], parts: Sequence[str]) -> list[ColumnRef]:
    found: list[ColumnRef] = []
    if len(parts) > 1:
        tables = _datasets(graph, parts[:-1], None) or [t.dataset for t in _close(parts[-2], _named(refs))]
        found += _close(parts[-1], _named_columns(graph, tables))
    found += _close(_SEPARATOR.split(parts[-1])[-1], _named(refs))
    if not found:
        found += _close(parts[-1], _named_columns(graph, refs))
    return found[:5]


def _named(refs: Iterable[DatasetRef]) -> Iterator[tuple[str, ColumnRef]]:
    return ((_SEPARATOR.split(ref.name)[-1], ColumnRef(ref)) for ref in refs)


def _named_columns(graph: Graph, refs: Sequence[DatasetRef]) -> Iterator[tuple[str, ColumnRef]]:
    for ref, dataset in graph.datasets(refs).items():
        yield from ((field.name, ColumnRef(ref, field.name)) for field in dataset.fields)


def _close(wanted: str, named: Iterable[tuple[str, ColumnRef]]) -> list[ColumnRef]:
    by_name: dict[str, list[ColumnRef]] = {}
    for name, ref in named:
        by_name.setdefault(name.lower(), []).append(ref)
    close = get_close_matches(wanted.lower(), by_name, n=3, cutoff=0.7)
    close += [name for name in by_name if len(wanted) > 2 and wanted.lower() in name and name not in close][
        :3
    ]
    return [ref for name in close for ref in by_name[name]]
