"""The order in which units can be read."""

from collections.abc import Iterator, Mapping, Sequence

Group = tuple[str, ...]


def levels(after: Mapping[str, Sequence[str]]) -> list[list[Group]]:
    """Each level needs only those before it. A group is one key, or keys that need each other."""
    found: list[list[Group]] = []
    depth: dict[str, int] = {}
    for group in _groups(after):
        level = max((depth[other] + 1 for key in group for other in after[key] if other in depth), default=0)
        depth.update(dict.fromkeys(group, level))
        if level == len(found):
            found.append([])
        found[level].append(group)
    return found


def _groups(after: Mapping[str, Sequence[str]]) -> Iterator[Group]:
    """Tarjan's strongly connected components, with no recursion, so that a chain can be any length."""
    number: dict[str, int] = {}
    lowest: dict[str, int] = {}
    unplaced: list[str] = []
    for root in sorted(after):
        path = [] if root in number else [(root, iter(after[root]))]
        while path:
            key, others = path[-1]
            if key not in number:
                number[key] = lowest[key] = len(number)
                unplaced.append(key)
            other = next((other for other in others if other not in number), None)
            if other is not None:
                path.append((other, iter(after[other])))
                continue
            path.pop()
            lowest[key] = min(lowest[other] for other in (key, *after[key]) if other in lowest)
            if lowest[key] == number[key]:
                group = []
                while key in lowest:
                    group.append(unplaced.pop())
                    del lowest[group[-1]]
                yield tuple(group)
