"""Writes queries a CTE at a time, and keeps count of where each column's value comes from."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from random import Random

KINDS = ("key",) * 5 + ("amount",) * 10 + ("text",) * 9 + ("time",) * 4 + ("flag",) * 2
"""The kind of the column at each place, in every table and CTE. The first is the primary key."""
TYPES = {"key": "bigint", "amount": "numeric", "text": "text", "time": "timestamp", "flag": "boolean"}
KEYS, AMOUNTS, TEXTS, TIMES = range(5), range(5, 15), range(15, 24), range(24, 28)

THINGS = (
    "order customer invoice payment product shipment account contract ticket campaign supplier store "
    "employee refund session plan"
).split()
_WORDS = {
    "key": "id parent_id region_id owner_id batch_id".split(),
    "amount": "amount total tax discount cost margin quantity balance fee weight score".split(),
    "text": "name status email country channel category code segment currency note".split(),
    "time": "created_at updated_at closed_at due_at".split(),
    "flag": "is_active is_deleted is_test".split(),
}


@dataclass(frozen=True, slots=True)
class Column:
    name: str
    sources: frozenset[tuple[str, str]] = frozenset()
    """The tables and columns that its value comes from. Those that only steer it are left out."""


@dataclass(frozen=True, slots=True)
class Relation:
    name: str
    columns: tuple[Column, ...]

    def __getitem__(self, place: int) -> str:
        return self.columns[place].name


Item = tuple[str, Column]
"""An expression of a select list, and the column that it makes."""


def fresh_columns(chance: Random) -> tuple[Column, ...]:
    names: dict[str, None] = {}
    for kind in KINDS:
        while (name := f"{chance.choice(THINGS)}_{chance.choice(_WORDS[kind])}") in names:
            pass
        names[name] = None
    return tuple(map(Column, names))


class Query:
    def __init__(self, chance: Random) -> None:
        self._chance = chance
        self._ctes: list[str] = []

    def sql(self, last: Relation) -> str:
        return "with " + ",\n\n".join(self._ctes) + f"\n\nselect * from {last.name}"

    def read(self, table: Relation, written: str) -> Relation:
        """`written` is how the query names the table."""
        columns = tuple(Column(c.name, frozenset({(table.name, c.name)})) for c in table.columns)
        where = f"\n    where not {table[-1]}" if self._chance.random() < 0.3 else ""
        if self._chance.random() < 0.7:
            return self._add("source", f"select * from {written}{where}", columns)
        return self._select("source", [(c.name, c) for c in columns], written + where)

    def cleaned(self, of: Relation) -> Relation:
        """Renames and casts, as a staging model does."""
        items = []
        for kind, old, new in zip(KINDS, of.columns, fresh_columns(self._chance), strict=True):
            forms = ["{}", "{}", f"cast({{}} as {TYPES[kind]})"]
            forms += {"text": ["nullif(trim({}), '')", "lower({})"], "amount": ["{} / 100.0"]}.get(kind, [])
            name = new.name if kind != "text" else old.name
            items.append((self._chance.choice(forms).format(old.name), replace(old, name=name)))
        return self._select("renamed", items, of.name)

    def joined(self, left: Relation, others: Sequence[Relation]) -> Relation:
        items: list[Item] = []
        taken: set[str] = set()
        for place in range(len(KINDS)):
            side = self._chance.choice([left, left, *others]) if place else left
            column = side.columns[place]
            name = column.name if column.name not in taken else f"{column.name}_{place}"
            taken.add(name)
            items.append((f"{side.name}.{column.name}", replace(column, name=name)))
        joins = [
            f"\n    {self._chance.choice(('left', 'left', 'inner'))} join {other.name}"
            f" on {left.name}.{left[self._chance.choice(KEYS)]} = {other.name}.{other[0]}"
            for other in others
        ]
        return self._select("joined", items, left.name + "".join(joins))

    def derived(self, of: Relation) -> Relation:
        items = [(column.name, column) for column in of.columns]
        for place in self._chance.sample([*AMOUNTS, *TEXTS, *TIMES], self._chance.randint(3, 10)):
            code, used = self._formula(of, place)
            sources = frozenset().union(*(of.columns[one].sources for one in used))
            items[place] = code, Column(of[place], sources)
        return self._select("enriched", items, of.name)

    def aggregated(self, of: Relation) -> Relation:
        grouped = [0, *self._chance.sample(TEXTS, 3)]
        functions = {"amount": ("sum", "sum", "avg", "max"), "flag": ("bool_or",)}
        items = [(column.name, column) for column in of.columns]
        for place, (name, column) in enumerate(items):
            if place not in grouped:
                function = self._chance.choice(functions.get(KINDS[place], ("min", "max")))
                items[place] = f"{function}({name})", column
        return self._select("totals", items, f"{of.name}\n    group by {', '.join(of[p] for p in grouped)}")

    def latest(self, of: Relation) -> Relation:
        rank = f"row_number() over (partition by {of[0]} order by {of[TIMES[0]]} desc) as recency"
        ranked = self._add("ranked", f"select *, {rank} from {of.name}", of.columns)
        items = [(column.name, column) for column in of.columns]
        return self._select("latest", items, f"{ranked.name}\n    where recency = 1")

    def united(self, first: Relation, second: Relation) -> Relation:
        columns = tuple(
            Column(one.name, one.sources | other.sources)
            for one, other in zip(first.columns, second.columns, strict=True)
        )
        return self._add(
            "united", f"select * from {first.name}\n    union all\n    select * from {second.name}", columns
        )

    def scaled(self, of: Relation, factor: int) -> Relation:
        items = [(column.name, column) for column in of.columns]
        items[AMOUNTS[0]] = f"{of[AMOUNTS[0]]} * {factor}", of.columns[AMOUNTS[0]]
        return self._select("converted", items, of.name)

    def _formula(self, of: Relation, place: int) -> tuple[str, tuple[int, ...]]:
        """An expression of the same kind as the column at `place`, and the places that its value is from."""
        pick = self._chance.choice
        other = pick(next(places for places in (AMOUNTS, TEXTS, TIMES) if place in places))
        a, b = of[place], of[other]
        key, text, time = of[pick(KEYS)], of[pick(TEXTS)], of[pick(TIMES)]
        one, both = (place,), (place, other)
        if place in TIMES:
            return pick([(f"date_trunc('month', {a})", one), (f"greatest({a}, {b})", both)])
        if place in TEXTS:
            size = of[pick(AMOUNTS)]
            banded = f"case when {size} > 1000 then 'large' when {size} > 100 then 'medium' else {a} end"
            return pick([(f"coalesce({a}, {b}, 'none')", both), (f"{a} || '-' || {b}", both), (banded, one)])
        return pick(
            [
                (f"{a} - coalesce({b}, 0)", both),
                (f"round({a} * {b} / 100, 2)", both),
                (f"case when {text} in ('open', 'held') then {a} else 0 end", one),
                (f"sum({a}) over (partition by {key} order by {time})", one),
                (f"lag({a}) over (partition by {key} order by {time})", one),
            ]
        )

    def _select(self, title: str, items: Sequence[Item], source: str) -> Relation:
        listed = ",\n        ".join(
            code if code.rpartition(".")[2] == column.name else f"{code} as {column.name}"
            for code, column in items
        )
        columns = tuple(column for _, column in items)
        return self._add(title, f"select\n        {listed}\n    from {source}", columns)

    def _add(self, title: str, body: str, columns: tuple[Column, ...]) -> Relation:
        name = f"{title}_{len(self._ctes) + 1}"
        self._ctes.append(f"{name} as (\n    {body}\n)")
        return Relation(name, columns)
