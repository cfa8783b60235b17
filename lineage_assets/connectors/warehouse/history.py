"""A log held as numbers: each distinct shape once, and some 25 bytes for each query."""

from array import array
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import islice
from operator import le
from typing import NamedTuple

from lineage_assets.connectors.warehouse.shapes import Shape, Shaper
from lineage_assets.connectors.warehouse.statements import Statement, Verb, is_sql, statements_of

MAX_SHAPES = 100_000
MAX_QUERY_CHARACTERS = 5_000_000


class Query(NamedTuple):
    sql: str
    at: float | None = None
    session: str = ""
    """Empty where the log does not say."""
    database: str = ""
    schema: str = ""
    line: int = 0
    cut: bool = False
    failed: bool = False
    """It takes back the session's last query, if the same: PostgreSQL logs a query before running it."""


@dataclass(frozen=True, slots=True, eq=False)
class Run:
    """A shape, with the defaults under which it ran."""

    statements: Sequence[Statement]
    database: str
    schema: str
    place: str


class History:
    def __init__(self, dialect: str, *, ordered: bool = True) -> None:
        self.dialect = dialect
        self.ordered = ordered
        """False for statistics, which say what ran but neither when nor in which session."""
        self.left_out = 0
        """Queries past a limit."""
        self.not_sql: str | None = None
        """The place of the first query that does not look like SQL."""
        self._shaper = Shaper(dialect)
        self._statements: dict[tuple[str, str | None, bool], tuple[Statement, ...]] = {}
        self._numbers: dict[tuple[Shape, str, str, bool], int] = {}
        self._runs = [Run((), "", "", ""), Run((Statement(Verb.FAIL),), "", "", "")]
        self._sessions = {"": 0}
        self._times, self._in_session, self._ran = array("d"), array("I"), array("I")

    def add(self, queries: Iterable[Query], place: str) -> None:
        """One file, or one view. What was read before a fault stays."""
        start, last = len(self._ran), dict[int, int]()
        at = self._times[-1] if self._times else 0.0
        try:
            for query in queries:
                number = self._number(query, place)
                if not (number or query.failed):
                    continue
                session = self._sessions.setdefault(query.session, len(self._sessions))
                if query.failed:
                    if session in last and self._ran[last[session]] == number:
                        self._ran[last[session]] = 0
                    number = 1
                at = at if query.at is None else query.at
                last[session] = len(self._ran)
                self._times.append(at)
                self._in_session.append(session)
                self._ran.append(number)
        finally:
            if len(self._ran) > start and self._times[start] > self._times[-1]:  # Newest first, ties too.
                self._times[start:] = self._times[start:][::-1]
                for numbers in (self._in_session, self._ran):
                    numbers[start:] = numbers[start:][::-1]

    def events(self) -> Iterator[tuple[int, Run]]:
        """In order of time, each with its session, which is 0 if it is not known."""
        order: Iterable[int] = range(len(self._ran))
        if not all(map(le, self._times, islice(self._times, 1, None))):
            order = sorted(order, key=self._times.__getitem__)
        return ((self._in_session[at], self._runs[self._ran[at]]) for at in order)

    def _number(self, query: Query, place: str) -> int:
        if len(query.sql) > MAX_QUERY_CHARACTERS:
            self.left_out += 1
            return 0
        shape = self._shaper.shape(query.sql)
        key = shape, query.database, query.schema, query.cut
        if (number := self._numbers.get(key)) is not None:
            return number
        if len(self._numbers) >= MAX_SHAPES:
            self.left_out += 1
            return 0
        plain = " ".join(shape.text.split()).rstrip("; "), shape.job, query.cut
        if plain not in self._statements:
            self._statements[plain] = tuple(statements_of(shape.text, shape.job, query.cut))
        number = self._numbers[key] = len(self._runs) if self._statements[plain] else 0
        where = f"{place}:{query.line}" if query.line else place
        is_blank = query.sql and not plain[0]  # A comment alone, with which pools test a connection.
        if not (number or is_blank or query.failed or is_sql(shape.text)):
            self.not_sql = self.not_sql or where
        if number:
            self._runs.append(Run(self._statements[plain], query.database, query.schema, where))
        return number
