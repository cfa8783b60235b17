"""Turns what people say about names, in lineage.yaml and in reviews, into aliases of reported names."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from difflib import get_close_matches
from typing import NamedTuple

from lineage_assets.model.aliases import Mention, Role, is_table, join_names
from lineage_assets.model.names import DatasetRef, best_spelled, id_of, split_name
from lineage_assets.model.report import Alias


class Same(NamedTuple):
    """`other` is another name for `name`. Each is a namespace, or a dataset's `[NAMESPACE::]NAME`."""

    other: str
    name: str
    place: str


@dataclass(frozen=True, slots=True)
class StatedNames:
    namespaces: Sequence[Same] = ()
    datasets: Sequence[Same] = ()


def aliases_for(stated: StatedNames, mentions: Iterable[Mention]) -> tuple[list[Alias], list[str]]:
    """Also says what could not be applied. A name that fits two datasets joins neither."""
    found = set(mentions)
    names = join_names(found)
    homes = _namespace_homes(stated.namespaces)
    decided = {
        ref: ref._replace(namespace=homes[ref.namespace]) for ref in names if (ref.namespace or "") in homes
    }
    index = _Index(
        join_names([*found, *(Mention(Role.DECIDED, ref, "", home) for ref, home in decided.items())])
        if decided
        else names
    )
    problems = []
    for other, name, place in stated.datasets:
        try:
            moved, home = index.dataset(other), index.dataset(name)
        except LookupError as error:
            problems.append(f"{place}: {other} is not joined to {name}: {error.args[0]}")
        else:
            decided |= index.join(moved, home)
    return [Alias(ref, decided[ref]) for ref in sorted(decided, key=lambda ref: ref.sort_key)], problems


def _namespace_homes(stated: Sequence[Same]) -> dict[str | None, str]:
    homes: dict[str | None, str] = {}
    for other, name, _ in stated:
        moved, home = homes.get(other, other), homes.get(name, name)
        if moved != home:
            homes = {key: home if value == moved else value for key, value in homes.items()} | {moved: home}
    return homes


class _Index:
    def __init__(self, names: dict[DatasetRef, DatasetRef]) -> None:
        self._homes = names
        self._members: defaultdict[DatasetRef, list[DatasetRef]] = defaultdict(list)
        self._spelled: defaultdict[str, list[DatasetRef]] = defaultdict(list)
        for ref, home in names.items():
            self._members[home].append(ref)
            self._spelled[ref.name.lower()].append(ref)

    def dataset(self, text: str) -> DatasetRef:
        """Only a whole name will do: a suffix could come to mean another table."""
        namespace, separator, name = text.strip().rpartition("::")
        name = name if name.lower() in self._spelled else ".".join(split_name(name))
        refs = [
            ref
            for ref in self._spelled.get(name.lower(), ())
            if (not separator or namespace == (ref.namespace or "")) and (is_table(ref) or ref.name == name)
        ]
        homes = {self._homes[ref] for ref in refs}
        if len({home.namespace for home in homes}) == 1:
            homes = {self._homes[ref] for ref in best_spelled(name, refs, lambda ref: ref.name)}
        if len(homes) > 1:
            raise LookupError(f"{text} could be {' or '.join(sorted(map(id_of, homes)))}; write one of those")
        if not homes:
            raise LookupError(f"no source reports {text}{self._advice(name.lower())}")
        return homes.pop()

    def _advice(self, name: str) -> str:
        ending = [known for known in self._spelled if known == name or known.endswith(f".{name}")]
        close = sorted(ending) or get_close_matches(name, self._spelled, 1, 0.8)
        refs = [ref for known in close[:3] for ref in self._spelled[known]]
        spelled = sorted({id_of(ref) if ref.name.lower() == name else ref.name for ref in refs})
        return f"; did you mean {' or '.join(spelled)}?" if spelled else ""

    def join(self, moved: DatasetRef, home: DatasetRef) -> dict[DatasetRef, DatasetRef]:
        """Every name of the one dataset moves, since a name that is decided follows no other rule."""
        if moved == home:
            return {}
        members = dict.fromkeys(self._members.pop(moved), home)
        self._members[home] += members
        self._homes |= members
        return members
