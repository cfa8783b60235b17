"""Each file's last change, and the person who seems to look after it."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path

from lineage_assets.connectors.git.command import git

MOST_COMMITS = 5000
_SWEEP = 30
"""A commit to more files than this is a reformatting or a move, and says little of who knows each."""
_HALF_LIFE_DAYS = 365
_BOT = re.compile(r"\[bot\]|\bbot\b|dependabot|renovate|github-actions", re.IGNORECASE)


@dataclass(frozen=True, slots=True)
class Change:
    commit: str
    at: datetime
    author: str
    files: int


@dataclass(frozen=True, slots=True)
class FileHistory:
    last: Change
    likely_owner: str | None


def file_histories(repository: Path, commit: str, within: str) -> dict[str, FileHistory]:
    """By path from the repository's root. A file that was moved unchanged keeps its past."""
    changes: defaultdict[str, list[Change]] = defaultdict(list)
    later_name: dict[str, str] = {}
    for change, touched in _commits(repository, commit, within):
        moves: dict[str, str] = {}
        for old, new in touched:
            name = later_name.get(new, new)
            if old == new:
                changes[name].append(change)
            else:
                moves |= {new: moves.get(new, ""), old: name}
        later_name |= moves
    changes.pop("", None)
    return {name: FileHistory(found[0], _likely_owner(found)) for name, found in changes.items()}


def _commits(repository: Path, commit: str, within: str) -> Iterator[tuple[Change, list[tuple[str, str]]]]:
    """Newest first. The oldest commit of a shallow clone seems to add every file, so it is left out."""
    shallow = git(repository, "rev-parse", "--is-shallow-repository") == "true"
    options = ("--format=%x01%H%x00%P%x00%ct%x00%aN%x00%aE", "--name-status", "-M100%", "--root", "-z")
    log = git(repository, "log", *options, "--no-merges", f"-n{MOST_COMMITS}", commit, "--", within or ".")
    for record in f"\0{log}".split("\0\x01")[1:]:
        id_, parents, time, name, address, *rest = record.split("\0")
        words = iter(rest)
        touched = []
        for status in (word.strip() for word in words):
            if status:
                first = next(words)
                touched.append((first, next(words) if status.startswith("R") else first))
        if parents or not shallow:
            author = name if _BOT.search(name) or not address else address.lower()
            author = author.encode(errors="replace").decode()
            yield Change(id_, datetime.fromtimestamp(int(time or 0), UTC), author, len(touched)), touched


def _likely_owner(changes: Sequence[Change]) -> str | None:
    """Who made most of its changes, the recent ones counting for more. None if no one stands out."""
    by_people = [change for change in changes if not _BOT.search(change.author)]
    weights: Counter[str] = Counter()
    for change in [change for change in by_people if change.files <= _SWEEP] or by_people[-1:]:
        days = max(0, (changes[0].at - change.at).days)
        weights[change.author] += round(1000 * 0.5 ** (days / _HALF_LIFE_DAYS)) + 1
    ranked = weights.most_common(2)
    return ranked[0][0] if ranked and (len(ranked) == 1 or ranked[0][1] > 1.2 * ranked[1][1]) else None
