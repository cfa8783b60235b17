"""Objects that change in place, and what they hold after branches of which any may have been taken."""

from collections.abc import Callable, Sequence

from lineage_assets.frames.python.values import BIRTHS, Modelled, Value


class Mutable(Modelled):
    """Its `state` is replaced through `Heap.change`, never altered, so every name for it sees the change."""

    def __init__(self, state: Value) -> None:
        self.state = state
        self.born = next(BIRTHS)

    def merged(self, states: Sequence[Value], tests: Sequence[Value]) -> Value:
        """The state that stands for any of these. `tests` decide which."""
        raise NotImplementedError

    def changed_since(self, state: Value) -> None:
        """Those who use it may have seen this earlier state instead."""
        raise NotImplementedError


class Slot(Mutable):
    """An attribute or a dict's entry that holds a frame. Each branch sees only what it put there itself."""

    def __init__(
        self,
        holder: dict[Value, Value],
        key: Value,
        born: int,
        choose: Callable[[list[Value], Sequence[Value]], Value],
    ) -> None:
        self._holder, self._key, self.born, self._choose = holder, key, born, choose

    @property
    def state(self) -> Value:
        return self._holder.get(self._key)

    @state.setter
    def state(self, value: Value) -> None:
        if value is not None:
            self._holder[self._key] = value

    def merged(self, states: Sequence[Value], tests: Sequence[Value]) -> Value:
        return self._choose(list(states), tests)


class Ending:
    """One way in which a stretch of code may end: what it had changed by then."""

    def __init__(self, states: dict[Mutable, Value]) -> None:
        self.states = states
        self.time = next(BIRTHS)


class Heap:
    def __init__(self) -> None:
        self._log: list[tuple[Mutable, Value]] = []

    def change(self, subject: Mutable, state: Value) -> None:
        self._log.append((subject, subject.state))
        subject.state = state

    def mark(self) -> int:
        return len(self._log)

    def ending(self, mark: int) -> Ending:
        return Ending({subject: subject.state for subject, _ in self._log[mark:]})

    def undo(self, mark: int, since: Ending) -> None:
        """Objects that were made after `since` belong to one branch alone, and stay as they are."""
        undone = self._log[mark:]
        del self._log[mark:]
        for subject, state in reversed(undone):
            if subject.born < since.time:
                subject.state = state

    def join(self, mark: int, endings: Sequence[Ending], tests: Sequence[Value], since: Ending) -> None:
        """Each object made before `since` becomes what any of the endings left it."""
        before = dict(reversed(self._log[mark:]))
        for subject in dict.fromkeys(each for ending in endings for each in ending.states):
            if subject.born < since.time:
                first = before.get(subject, subject.state)
                states = [end.states.get(subject, first) for end in endings if subject.born < end.time]
                self._become_any(subject, states, tests)

    def rewind(self, mark: int, last: int, time: int) -> None:
        """Each object made before `time` goes back to any state that it has had since `mark`.

        A change after `last` that is its final one did not happen.
        """
        had: dict[Mutable, list[Value]] = {}
        for subject, state in self._log[mark:]:
            if subject.born < time:
                had.setdefault(subject, []).append(state)
        unfinished = self.ending(last).states
        for subject, states in had.items():
            self._become_any(subject, states if subject in unfinished else [*states, subject.state], ())

    def _become_any(self, subject: Mutable, states: Sequence[Value], tests: Sequence[Value]) -> None:
        distinct = list({id(state): state for state in states}.values())
        self.change(subject, distinct[0] if len(distinct) == 1 else subject.merged(distinct, tests))
