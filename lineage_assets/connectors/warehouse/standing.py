"""Replays a log's DDL, to keep only the scripts that account for what the tables hold at its end."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from typing import NamedTuple

from lineage_assets.connectors.warehouse.sessions import Placed, Script
from lineage_assets.connectors.warehouse.statements import Name, Verb, listed, lowered
from lineage_assets.connectors.warehouse.tables import Defaults, Lookup

_Scripts = dict[Script, str]
"""Each with the place at which its shape was first seen."""


class Kept(NamedTuple):
    script: Script
    place: str
    table: Name
    """The whole name of what it writes, if its first words tell."""


class Standing:
    def __init__(self, lookup: Lookup, ordered: bool) -> None:
        self.routines: dict[tuple[Name, str], Placed] = {}
        self.writers: defaultdict[Name, _Scripts] = defaultdict(dict)
        self._lookup, self._ordered = lookup, ordered
        self._others: _Scripts = {}
        self._dropped: set[Name] = set()
        self._settled: set[Script] = set()
        """Running one of these again would change nothing."""
        self._earlier: dict[Name, _Scripts] = {}
        """The writers of a table that was dropped or renamed, in case it is rebuilt from itself."""

    def replay(self, scripts: Iterable[Placed]) -> None:
        for script, place in scripts:
            if script in self._settled:
                continue
            verb = script.last.verb
            if verb not in (Verb.READ, Verb.RUN, Verb.WRITE, Verb.CREATE):
                self._settled.clear()
            if verb is Verb.READ or verb is Verb.RUN:
                self._others.setdefault(script, place)
                self._settled.add(script)
            elif verb is Verb.WRITE or verb is Verb.CREATE:
                self._write(script, place)
            elif verb is Verb.DROP:
                self._dropped.update(
                    self.whole(lowered(n), script.defaults) for n in listed(script.last.rest)
                )
            elif verb is Verb.RENAME or verb is Verb.SWAP:
                self._rename(script, place)
            elif verb is Verb.ALTER:
                self._alter(script)
            elif verb is Verb.DEFINE or verb is Verb.UNDEFINE:
                self._define(script, place)

    def kept(self, is_wanted: Callable[[Kept], bool]) -> Iterator[Kept]:
        """A table that is gone stays for as long as another was filled from it."""
        left = {table: scripts for table, scripts in self.writers.items() if scripts}
        waiting = [Kept(script, place, ()) for script, place in self._others.items()]
        for table in [table for table in left if table not in self._dropped]:
            found = [Kept(script, place, table) for script, place in left[table].items()]
            if any(map(is_wanted, found)):
                waiting += found
                del left[table]
        waiting = [one for one in waiting if one.table or is_wanted(one)]
        while waiting:
            yield (one := waiting.pop())
            for table in sorted(self._read_by(one.script) & left.keys()) if left and _writes(one) else ():
                if table in self._dropped or not self._lookup.find(table, Defaults()):
                    waiting += [Kept(script, place, table) for script, place in left.pop(table).items()]

    def whole(self, name: Name, defaults: Defaults) -> Name:
        spellings = defaults.spellings(name)
        if len(spellings) == 1:
            return spellings[0]
        there = (one for one in spellings if self.writers.get(one) or self._lookup.find(one, Defaults()))
        return next(there, spellings[0])

    def _read_by(self, script: Script) -> set[Name]:
        return {
            whole for step in script.steps for name in step.names for whole in script.defaults.spellings(name)
        }

    def _write(self, script: Script, place: str) -> None:
        creates = script.last.verb is Verb.CREATE
        table = script.defaults.spellings(script.last.target)[0]
        table = table if creates else self.whole(script.last.target, script.defaults)
        scripts = self.writers[table]
        if creates and self._ordered and scripts and list(scripts) != [script]:
            self._settled.difference_update(scripts)
            from_itself = table not in self._dropped and table in self._read_by(script)
            scripts = self.writers[table] = scripts if from_itself else {}
        if script not in scripts and len(scripts) == 1:  # The table's creation would now wipe this write.
            self._settled.difference_update(scripts)
        scripts.setdefault(script, place)
        if not creates or len(scripts) == 1:
            self._settled.add(script)
        self._dropped.discard(table)

    def _alter(self, script: Script) -> None:
        """The table's columns are those of its creation, as altered since."""
        table = self.whole(script.last.target, script.defaults)
        scripts = self.writers.get(table, {})
        for made in [
            one for one in scripts if any(s.verb is Verb.CREATE and not s.temporary for s in one.steps)
        ]:
            if made.defaults == script.defaults and script.last is not made.last:
                scripts[made._replace(steps=(*made.steps, script.last))] = scripts.pop(made)

    def _rename(self, script: Script, place: str) -> None:
        """What filled a table under its old name filled it under the new one."""
        statement, defaults = script.last, script.defaults
        old_text, new_text = statement.text[slice(*statement.span)], statement.rest
        if len(lowered(new_text)) == 1 and len(statement.target) > 1:
            new_text = _beside(old_text, new_text)
        old, new = self.whole(statement.target, defaults), defaults.spellings(lowered(new_text))[0]
        if len(lowered(new_text)) == 1:
            new = (*old[:-1], new[-1])
        moved, replaced = self.writers.pop(old, {}), self.writers.pop(new, {})
        self._earlier[old] = moved
        self.writers[new] = _retargeted(moved, new_text)
        if statement.verb is Verb.SWAP:
            self.writers[old] = _retargeted(replaced, old_text)
        elif not moved:
            self.writers[new] = {script: place}
        if not self._ordered or any(new in self._read_by(one) for one in moved):
            self.writers[new] = _distinct({**(replaced or self._earlier.get(new, {})), **self.writers[new]})
        self._dropped.discard(new)

    def _define(self, script: Script, place: str) -> None:
        name = script.defaults.spellings(script.last.target)[0]
        if script.last.verb is Verb.UNDEFINE:
            self.routines = {key: found for key, found in self.routines.items() if key[0] != name}
        else:  # Overloads differ in their parameters.
            parameters = script.last.text[script.last.span[1] :].partition(")")[0]
            overload = str(parameters.count(",")) if parameters.lstrip().startswith("(") else ""
            self.routines[name, overload] = script, place


def _writes(kept: Kept) -> bool:
    return kept.script.last.verb is not Verb.READ


def _beside(old: str, new: str) -> str:
    """`a.b.old` and `new` give `a.b.new`."""
    if old.startswith("`"):
        return ".".join(f"`{part}`" for part in (*old.replace("`", "").split(".")[:-1], new.strip("`")))
    return f"{old[: old.rfind('.')]}.{new}"


def _retargeted(scripts: _Scripts, name: str) -> _Scripts:
    found = {}
    for script, place in scripts.items():
        old = script.last.target
        steps = (s.retargeted(name) if s.target == old and not s.temporary else s for s in script.steps)
        found[script._replace(steps=tuple(steps))] = place
    return found


def _distinct(scripts: _Scripts) -> _Scripts:
    by_text = {(tuple(step.text for step in one.steps), one.defaults): one for one in scripts}
    return {one: scripts[one] for one in by_text.values()}
