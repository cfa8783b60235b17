"""The nodes of a dbt manifest, indexed so that a selection costs what it selects."""

import posixpath
import re
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from fnmatch import fnmatchcase
from functools import lru_cache
from itertools import accumulate
from pathlib import Path
from typing import Any

from lineage_assets.frames.python.values import has_hole, listed
from lineage_assets.model.text import decode_json

_ATOM = re.compile(r"(@)?(?:(\d*)(\+))?(?:([\w.]+):)?(.+?)(?:(\+)(\d*))?")
_METHOD = re.compile(r"fqn|source|path|file|tag|package|resource_type|group|config\.\w+")
_KEPT = ("name", "fqn", "tags", "original_file_path", "package_name", "config", "source_name")


class Nodes:
    def __init__(self, nodes: Mapping[str, Any]) -> None:
        self._nodes = {key: {name: node.get(name) for name in _KEPT} for key, node in nodes.items()}
        self.parents: dict[str, list[str]] = {
            key: list((node.get("depends_on") or {}).get("nodes") or ()) for key, node in nodes.items()
        }
        self._children: dict[str, list[str]] = {}
        for key, own in self.parents.items():
            for parent in own:
                self._children.setdefault(parent, []).append(key)
        self._labelled: dict[str, Mapping[str, list[str]]] = {}

    def is_ephemeral(self, key: str) -> bool:
        return bool((self._nodes[key]["config"] or {}).get("materialized") == "ephemeral")

    def selected(self, words: Sequence[str]) -> set[str]:
        """Raises ValueError, which says why they cannot be followed."""
        return set[str]().union(*(set.intersection(*map(self._atom, word.split(","))) for word in words))

    def _atom(self, text: str) -> set[str]:
        match = _ATOM.fullmatch(text)
        if match is None or has_hole(text) or "$" in text:
            raise ValueError("its selection is known only when it runs")
        everything, up_depth, up, method, value, down, down_depth = match.groups()
        found = self._matching(method or _method_for(value), value)
        below = _reached(found, self._children, down_depth) if down or everything else found
        if up or everything:
            return below | _reached(below if everything else found, self.parents, up_depth)
        return below

    def _matching(self, method: str, value: str) -> set[str]:
        if not _METHOD.fullmatch(method):
            raise ValueError(f"the selection method `{method}` is not followed")
        if method not in self._labelled:
            index = defaultdict(list)
            for key, node in self._nodes.items():
                for label in _labels(method, key.partition(".")[0], node):
                    index[label].append(key)
            self._labelled[method] = index
        labelled, pattern = self._labelled[method], posixpath.normpath(value) if method == "path" else value
        if not re.search(r"[*?\[]", pattern):
            return set(labelled.get(pattern, ()))
        return {key for label, keys in labelled.items() if fnmatchcase(label, pattern) for key in keys}


@lru_cache(maxsize=4)
def nodes_of(file: Path, changed: int, size: int) -> Nodes:
    """The file is read again if its time of change or its size differs."""
    try:
        manifest = decode_json(file.read_bytes())
        return Nodes({**manifest["nodes"], **(manifest.get("sources") or {})})
    except (OSError, ValueError, KeyError, TypeError, AttributeError):
        raise ValueError("its manifest.json cannot be read. Run `dbt parse`") from None


def _method_for(value: str) -> str:
    return "path" if "/" in value else "file" if value.endswith((".sql", ".py", ".csv")) else "fqn"


def _labels(method: str, kind: str, node: Mapping[str, Any]) -> list[str]:
    """The values that select a node by this method."""
    path, fqn, config = node["original_file_path"] or "", node["fqn"] or [], node["config"] or {}
    if method == "fqn":
        names = [node["name"] or "", *_starts(".".join(fqn), "."), *_starts(".".join(fqn[1:]), ".")]
        return names if kind != "source" else []
    if method == "source":
        name = f"{node['source_name']}.{node['name']}"
        return [*_starts(name, "."), f"{node['package_name']}.{name}"] if kind == "source" else []
    if method == "path":
        return list(_starts(path.replace("\\", "/"), "/"))
    if method == "file":
        return [posixpath.basename(path), posixpath.splitext(posixpath.basename(path))[0]]
    known = {"tag": node["tags"], "package": node["package_name"], "resource_type": kind}
    return [str(each) for each in listed(known.get(method, config.get(method.removeprefix("config."))))]


def _starts(name: str, separator: str) -> Iterator[str]:
    """`a.b.c` gives `a`, `a.b` and itself."""
    return accumulate(name.split(separator), lambda start, part: f"{start}{separator}{part}")


def _reached(start: set[str], links: Mapping[str, list[str]], depth: str | None) -> set[str]:
    found, level = set(start), start
    for _ in range(min(int(depth or len(links)), len(links))):
        if not (level := {other for key in level for other in links.get(key, ())} - found):
            break
        found |= level
    return found
