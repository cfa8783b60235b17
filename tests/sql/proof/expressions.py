"""Random DuckDB expressions over the names in scope. Nearly everything is an integer, so they nest freely."""

from collections import Counter
from dataclasses import dataclass, field
from typing import NamedTuple

INT, KEY, STRUCT, LIST, OTHER = "int", "key", "struct", "list", "other"


class Col(NamedTuple):
    name: str
    type: str = INT


@dataclass
class Scope:
    outer: "Scope | None" = None
    qualified: list = field(default_factory=list)
    """Each `(alias, column)` of the FROM clause."""
    star: list = field(default_factory=list)
    """What `*` gives: a key of USING is there once."""
    rows: int = 1

    def count(self, name):
        return sum(column.name == name for column in self.star)

    def levels(self):
        return [self, *(self.outer.levels() if self.outer else [])]


class Expressions:
    """With `injective`, every input of an expression moves its result, so each edge can be seen."""

    def __init__(self, random, size, injective):
        self.random, self.left, self.injective = random, size, injective
        self.pick = random.choice
        self.loose = set()
        """Names whose column can be dropped with no error, since a pattern or a namesake takes over."""
        self.unqualified = set()
        self.offered = Counter()
        self.filtering = None
        self.outer_names = set()
        """Bare names that mean an outer query's column, other than in a WHERE or ON."""

    @property
    def rebindable(self):
        return self.loose | {name for name in self.unqualified if self.offered[name] > 1}

    def chance(self, probability):
        return self.random.random() < probability

    def afford(self, probability):
        """Whether to add a construct. A query has at most `size` of them."""
        if self.left <= 0 or not self.chance(probability):
            return False
        self.left -= 1
        return True

    def number(self):
        return str(self.random.randint(1, 4))

    def reference(self, scope, kind=INT, local=False):
        levels = scope.levels()[: 1 if local else None]
        depth = self.random.randrange(len(levels)) if self.chance(0.4) else 0
        kinds = (INT, KEY) if kind == INT and not self.injective else (kind,)
        found = [(alias, column) for alias, column in levels[depth].qualified if column.type in kinds]
        if not found:
            return None
        alias, column = self.pick(found)
        counts = [level.count(column.name) for level in scope.levels()]
        if counts[depth] == 1 and not any(counts[:depth]) and self.chance(0.55):
            if depth and scope is not self.filtering:
                self.outer_names.add(column.name)
            self.unqualified.add(column.name)
            return column.name
        if not alias.startswith("r"):  # A table's own name can be in scope twice.
            self.unqualified.add(column.name)
        return f"{alias}.{column.name}"

    def atom(self, scope, local=False):
        if self.chance(0.12) and (struct := self.reference(scope, STRUCT, local)):
            form = self.pick(["{}.{}", "({}).{}", "{}['{}']", "struct_extract({}, '{}')"])
            return form.format(struct, self.pick("fg"))
        if self.chance(0.06) and (items := self.reference(scope, LIST, local)):
            return self.pick(["list_sum({})", "{}[1]"]).format(items)
        if self.chance(0.04) and (found := self.reference(scope, INT, local)) and found.startswith("r"):
            return "({}).{}".format(*found.split("."))  # A field of the whole row.
        return self.reference(scope, INT, local) or f"({self.number()} + 0)"

    def value(self, scope):
        if not self.afford(0.3):
            return self.atom(scope)
        if self.chance(0.25):
            return self.scalar_subquery(scope)
        return self.computed(lambda: self.value(scope), lambda: self.condition(scope), scope)

    def computed(self, value, condition, scope):
        forms = _INJECTIVE if self.injective else _INJECTIVE + _LOSSY
        fillers = {
            "V": value,
            "C": condition,
            "N": self.number,
            "A": lambda: self.atom(scope),
            "L": lambda: self.reference(scope, LIST) or f"[{self.atom(scope)}]",
        }
        parts = self.pick(forms).split("@")
        return parts[0] + "".join(fillers[part[0]]() + part[1:] for part in parts[1:])

    def filter(self, scope):
        before, self.filtering = self.filtering, scope
        condition = self.condition(scope)
        self.filtering = before
        return condition

    def condition(self, scope):
        if not self.afford(0.3):
            right = self.atom(scope) if self.chance(0.5) else self.number()
            return f"{self.atom(scope)} {self.pick(['<', '>=', '<>', '<=', '='])} {right}"
        form = self.random.randrange(8)
        if form < 2:
            return f"({self.condition(scope)} {self.pick(['AND', 'OR'])} {self.condition(scope)})"
        if form == 2:
            return f"{self.pick(['', 'NOT '])}EXISTS ({self.query(scope).sql})"
        if form == 3:
            operator = self.pick(["IN", "NOT IN", "> ANY", "<= ALL"])
            return f"{self.atom(scope)} {operator} ({self.query(scope, width=1).sql})"
        test = self.pick(["IS NOT NULL", "BETWEEN 1 AND {}", "IN (1, 2, {})", "IS DISTINCT FROM {}", "> {}"])
        return f"{self.value(scope)} {test.format(self.atom(scope))}"

    def aggregate(self, scope):
        value = self.atom(scope, local=True)
        if self.injective:
            return f"sum({value})"
        other = self.atom(scope, local=True)
        call = self.pick(_AGGREGATES).format(value, other)
        if self.afford(0.25) and call.startswith(("sum", "count", "min", "max")):
            call += f" FILTER (WHERE {self.atom(scope, local=True)} > {self.number()})"
        return call

    def window(self, scope, named):
        """Ties never matter: ranks and RANGE or GROUPS frames treat peers alike."""
        value = self.atom(scope, local=True)
        if self.injective:
            return f"sum({value}) OVER ()"
        keys = [f"PARTITION BY {self.atom(scope, local=True)}"] * self.chance(0.6)
        keys += [f"ORDER BY {self.atom(scope, local=True)}{self.pick(['', ' DESC'])}"] * self.chance(0.7)
        call = self.pick(["sum({})", "max({})", "count({})", "count(*)", "rank()", "dense_rank()"]).format(
            value
        )
        if "rank" not in call and self.chance(0.2):
            call += f" FILTER (WHERE {self.atom(scope, local=True)} > 1)"
        if "rank" not in call and keys and keys[-1].startswith("ORDER") and self.chance(0.3):
            keys.append(f"RANGE BETWEEN {self.number()} PRECEDING AND CURRENT ROW")
        if not self.chance(0.3):
            return f"{call} OVER ({' '.join(keys)})"
        name = self.fresh("v")
        named.append(f"{name} AS ({' '.join(keys)})")
        return f"{call} OVER {name}"


_INJECTIVE = [
    "(coalesce(@V, 0) + coalesce(@V, 0))",
    "(@V * @N)",
    "CAST(@V AS BIGINT)",
    "({'f': @V, 'g': @N}).f",
    "struct_pack(f := @N, g := @V).g",
    "list_sum([@V, @V])",
    "list_sum(list_transform([@A], lambda p: coalesce(p, 0) + coalesce(@A, 0)))",
]
_LOSSY = [
    "(@V + @V)",
    "(@V - @V)",
    "(@V % 3)",
    "abs(@V)",
    "coalesce(@V, @V)",
    "nullif(@V, @V)",
    "greatest(@V, @V)",
    "CASE WHEN @C THEN @V ELSE @V END",
    "CASE WHEN @C THEN @N END",
    "CASE @V WHEN @A THEN @V ELSE @N END",
    "if(@C, @V, @N)",
    "(@C)::INT",
    "({'f': @V, 'g': @V}).g",
    "(CASE WHEN @C THEN {'f': @A, 'g': @A} ELSE {'f': @A, 'g': @N} END).f",
    "([{'f': @A, 'g': @A}, {'f': @A, 'g': @A}][@A]).g",
    "struct_insert({'f': @A}, g := @A).g",
    "[@V, @V][@A]",
    "len(list_filter(@L, lambda p: p > @A))",
    "list_sum(list_transform(@L, lambda b: b + @A))",
    "list_sum([p + @A FOR p IN @L IF p > @A])",
    "list_reduce([@A, @A], lambda p, q: p + q)",
    "(@A).abs()",
    "nullif({'f': @A, 'g': @N}, {'f': @A, 'g': @N}).g",
    "list_sort([{'f': @A, 'g': @A}, {'f': @A, 'g': @A}])[1].g",
    "length(concat(@V, 'x', @A))",
    "(MAP {1: @A, 2: @A})[@A]",
]
_AGGREGATES = [
    "sum({})",
    "min({})",
    "max({} + {})",
    "count({})",
    "count(*)",
    "count(DISTINCT {})",
    "first({0} ORDER BY {1}, {0})",
    "list({0} ORDER BY {1} DESC, {0})[1]",
    "quantile_disc({}, 0.5)",
    "greatest(0, max({{'f': {}, 'g': {}}}).g)",
]
