"""The edits of SQL files that can change or remove data and yet leave their lineage as it was."""

import re
from collections import Counter
from collections.abc import Collection, Iterator, Mapping, Sequence
from posixpath import basename

from lineage_assets.analysis.changes import Difference, Kind
from lineage_assets.analysis.comparison import Edit
from lineage_assets.analysis.statements import Statement, Words, statements_of
from lineage_assets.analysis.untraced import About, Act, acts_of, refuses_no_row, written_by
from lineage_assets.model.graph import Graph
from lineage_assets.model.names import DatasetRef

_MAX_SHOWN = 16

Text = tuple[str, str]
"""A script and its dialect."""
Scripts = Mapping[str, Sequence[Statement]]


def script_edits(base: Graph, head: Graph) -> Iterator[Edit]:
    texts = _following_moves(_texts(base), _texts(head)), _texts(head)
    old, new = (
        {job: statements_of(*text) for job, text in ours.items() if theirs.get(job) != text}
        for ours, theirs in (texts, texts[::-1])
    )
    jobs = _jobs(old) & _jobs(new)
    had, has = _acts(old), _acts(new)
    told: set[tuple[DatasetRef, About, Words]] = set()
    for ours, theirs, is_added in ((has, had, True), (had, has, False)):
        others = {(act.about, act.name) for act in theirs}
        for act, file in ours.items():
            if act in theirs or (act.about is About.JOB and act.name[0] not in jobs):
                continue
            is_edited = (act.about, act.name) in others
            if act.about is About.ROUTINE and is_added and not is_edited:
                continue
            found = _difference(act, is_added, is_edited)
            for ref in _touched(act, is_added, base, head):
                if is_added or (ref, act.about, act.name) not in told:
                    yield Edit(ref, found, file, file)
                told.add((ref, act.about, act.name))
    for file in sorted(old.keys() & new.keys()):
        for name in _reordered(old[file], new[file]):
            found = Difference(Kind.DATA, "the statements that write and read it run in another order")
            yield from (Edit(ref, found, file, file) for ref in _tables(base, name))


def _texts(graph: Graph) -> dict[str, Text]:
    given = ((job.name, dict(job.properties)) for job in graph.jobs())
    return {name: (said["script"], said.get("dialect", "")) for name, said in given if "script" in said}


def _following_moves(old: Mapping[str, Text], new: Mapping[str, Text]) -> dict[str, Text]:
    """The base's files, under the head's path where only the folder differs."""
    gone, come = ([file for file in ours if file not in theirs] for ours, theirs in ((old, new), (new, old)))
    counts = [Counter(map(basename, files)) for files in (gone, come)]
    moved = {name: file for file in come if counts[0][name := basename(file)] == counts[1][name] == 1}
    return {file if file in new else moved.get(basename(file), file): text for file, text in old.items()}


def _jobs(scripts: Scripts) -> set[str]:
    return {*scripts, *(statement.routine for script in scripts.values() for statement in script)}


def _acts(scripts: Scripts) -> dict[Act, str]:
    return {act: file for file, script in scripts.items() for act in acts_of(script, file)}


def _difference(act: Act, is_added: bool, is_edited: bool) -> Difference:
    shown = " ".join(act.words[:_MAX_SHOWN]).replace(" . ", ".")[:200]
    verb = ("added, moved or edited" if is_edited else "added") if is_added else "removed"
    line = act.line if is_added else None
    if act.about is About.MANNER:
        return Difference(Kind.DATA, f"`{shown}` was {verb}", line=line)
    return Difference(Kind.CODE, f"`{shown}` was {verb}, and what that does is not traced", line=line)


def _touched(act: Act, is_added: bool, base: Graph, head: Graph) -> Collection[DatasetRef]:
    """Nothing can be lost from a table that is new, and what went with its table needs no word."""
    if act.about is About.JOB:
        return dict.fromkeys(d.dataset for d in head.definitions() if d.job == act.name[0] and d.dataset)
    if act.about in (About.OBJECT, About.ROUTINE):
        known = set(base.names())
        return [ref for ref in _users(head, act.name[-1]) if ref in known]
    other = base if is_added else head
    tables = other.datasets(_tables(other, act.name))
    if act.about is not About.RULE or (is_added and not refuses_no_row(act.words)):
        return tables
    named = act.words[:1] if is_added else act.words
    return [ref for ref, found in tables.items() if any(f.name.lower() in named for f in found.fields)]


def _tables(graph: Graph, name: Words) -> list[DatasetRef]:
    found = graph.find(name[-1]).items()
    parts = ((tuple(alias.name.lower().split(".")), ref) for alias, ref in found)
    return list(dict.fromkeys(ref for known, ref in parts if known[-len(name) :] == name[-len(known) :]))


def _users(graph: Graph, name: str) -> Collection[DatasetRef]:
    """The datasets that lie in a schema of this name, or whose code has it."""
    word = re.compile(rf"(?<!\w){re.escape(name)}(?!\w)", re.IGNORECASE)
    inside = [ref for ref in graph.names() if name in ref.name.lower().split(".")[:-1]]
    naming = (d.dataset for d in graph.definitions() if d.dataset and word.search(d.code))
    return inside or dict.fromkeys(naming)


def _reordered(old: Sequence[Statement], new: Sequence[Statement]) -> list[Words]:
    """The tables for which a statement that both sides have now runs after more writes, or fewer."""
    counts = [Counter((one.routine, one.words) for one in script) for script in (old, new)]
    both = {key for key, count in counts[0].items() if counts[1][key] == count}
    was, now = (
        set(_writes_before([one for one in script if (one.routine, one.words) in both]))
        for script in (old, new)
    )
    return sorted({name for name, _, _ in was ^ now})


def _writes_before(script: Sequence[Statement]) -> Iterator[tuple[Words, Words, int]]:
    tables = {name[-1]: name for one in script if (name := written_by(one.words))}
    writes: Counter[tuple[str, str]] = Counter()
    for one in script:
        if one.heads is None and not {"view", "index", "grant", "comment"}.intersection(one.words[:4]):
            for word in tables.keys() & one.words:
                yield tables[word], one.words, writes[one.routine, word]
        if name := written_by(one.words):
            writes[one.routine, name[-1]] += 1
