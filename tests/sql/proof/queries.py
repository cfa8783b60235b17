"""Random DuckDB queries whose result, as a bag of rows, is fully decided by their input.

Made-up names are a letter and a number: `r` for a table alias, `w` a CTE, `v` a window, `k` a column.
`~t1` is a CTE that hides the table t1. See `rewrites.spelled`.
"""

from typing import NamedTuple

from tests.sql.proof.expressions import INT, KEY, LIST, OTHER, STRUCT, Col, Expressions, Scope

TABLES = {
    "t1": [Col("id", KEY), Col("a"), Col("b"), Col("c")],
    "t2": [Col("id", KEY), Col("b"), Col("d"), Col("s", STRUCT)],
    "t3": [Col("e"), Col("id", KEY), Col("a"), Col("l", LIST)],
}
_MAX_ROWS = 200


class Rel(NamedTuple):
    sql: str
    columns: list
    rows: int = 5


class Queries(Expressions):
    def __init__(self, random, size, injective=False):
        super().__init__(random, size, injective)
        self.tables = {name: Rel(name, columns) for name, columns in TABLES.items()}
        self.serial = 0
        self.unused = []
        self.has_unused_cte = self.by_position = self.names_are_data = False

    def fresh(self, letter):
        self.serial += 1
        return f"{letter}{self.serial}"

    def column_name(self, taken):
        name = self.pick("abcde") if self.chance(0.25) else self.fresh("k")
        return self.fresh("k") if name in taken else name

    def names(self, count):
        names = []
        for _ in range(count):
            names.append(self.column_name(names))
        return names

    def some(self, items, most=2):
        return self.random.sample(items, self.random.randint(1, min(most, len(items))))

    def query(self, outer=None, width=None):
        """With a `width`, exactly that many integer columns."""
        if self.afford(0.25):
            return self.with_cte(outer, width)
        if self.afford(0.18):
            return self.set_operation(outer, width)
        return self.select(outer, width)

    def scalar_subquery(self, scope):
        inner = self.from_clause(scope)
        where = f" WHERE {self.filter(inner[1])}" if not self.injective and self.chance(0.7) else ""
        if self.injective or self.chance(0.7):
            return f"(SELECT {self.aggregate(inner[1])} FROM {inner[0]}{where})"
        value, key = self.atom(inner[1]), self.atom(inner[1], local=True)
        return f"(SELECT {value} FROM {inner[0]}{where} ORDER BY {key}, 1 LIMIT 1)"

    def with_cte(self, outer, width):
        before, parts, mine = dict(self.tables), [], []
        recursive = not self.injective and self.chance(0.2)
        while not parts or self.afford(0.3):
            hides = not recursive and self.chance(0.25)
            name = self.pick(list(self.tables)) if hides else self.fresh("w")
            name = self.fresh("w") if name in [m.sql.lstrip("~") for m in mine] else name
            spelling = f"~{name}" if hides and not name.startswith("w") else name
            body = self.recursion(name) if recursive and not parts else self.query()
            listed = ""
            if self.chance(0.2) and not recursive:
                listed, body = self.relabelled(body)
            parts.append(f"{spelling}{listed} AS {self.pick(['', '', '', 'MATERIALIZED '])}({body.sql})")
            self.tables[name] = Rel(spelling, body.columns, body.rows)
            mine.append(self.tables[name])
            self.unused.append(mine[-1])
        main = self.set_operation(outer, width) if self.afford(0.15) else self.select(outer, width)
        self.has_unused_cte |= any(cte in self.unused for cte in mine)
        self.unused = [cte for cte in self.unused if cte not in mine]
        self.tables = before
        return main._replace(sql=f"WITH {'RECURSIVE ' * recursive}{', '.join(parts)} {main.sql}")

    def relabelled(self, relation):
        self.by_position = True
        count = self.random.randint(1, len(relation.columns))
        renamed = [Col(self.fresh("k"), column.type) for column in relation.columns[:count]]
        listed = f"({', '.join(column.name for column in renamed)})"
        return listed, relation._replace(columns=renamed + relation.columns[count:])

    def recursion(self, name):
        """The columns move along one place in each round, so their sources arrive late."""
        table = self.pick(list(self.tables.values()))
        first, depth = self.joined(Scope(), table.sql, table), self.fresh("k")
        self.unused = [cte for cte in self.unused if cte != table]
        names = [self.fresh("k") for _ in range(3)]
        anchor = ", ".join(f"{self.atom(first)} AS {column}" for column in names)
        source, scope = name, self.joined(Scope(), name, Rel(name, [Col(column) for column in names]))
        if self.chance(0.5):
            alias = self.fresh("r")
            scope = self.joined(scope, alias, table)
            source += f" JOIN {table.sql} AS {alias} ON {self.atom(scope)} = {self.atom(scope)}"
        step = f"{names[1]}, {names[2]}, {self.atom(scope)}, {depth} + 1"
        union = self.pick(["UNION ALL", "UNION ALL", "UNION"])
        sql = (
            f"SELECT {anchor}, 0 AS {depth} FROM {table.sql} {union} "
            f"SELECT {step} FROM {source} WHERE {depth} < 2"
        )
        return Rel(sql, [*map(Col, names), Col(depth, OTHER)], table.rows * 10)

    def set_operation(self, outer, width):
        if width is None and self.chance(0.3):
            left, right = (self.select(outer, self.random.randint(1, 3)) for _ in range(2))
            operator = "UNION ALL BY NAME" if self.injective or self.chance(0.7) else "UNION BY NAME"
            columns = list(dict.fromkeys(left.columns + right.columns))
            self.loose.update(column.name for column in columns)
            return Rel(f"({left.sql}) {operator} ({right.sql})", columns, left.rows + right.rows)
        width = width or self.random.randint(1, 3)
        result = self.select(outer, width)
        sql, rows, more = _operand(result.sql), result.rows, True
        while more:
            lossy = ["UNION", "EXCEPT", "EXCEPT ALL", "INTERSECT", "INTERSECT ALL", "UNION ALL", "UNION ALL"]
            branch = self.query(outer, width)
            sql += f" {'UNION ALL' if self.injective else self.pick(lossy)} {_operand(branch.sql)}"
            rows, more = rows + branch.rows, self.afford(0.25)
        if not self.injective and self.afford(0.15):
            sql += f" ORDER BY {', '.join(column.name for column in result.columns[::-1])} LIMIT 4"
        return Rel(sql, result.columns, rows)

    def joined(self, scope, alias, relation, merged=()):
        return Scope(
            scope.outer,
            scope.qualified + [(alias, column) for column in relation.columns],
            scope.star + [column for column in relation.columns if column.name not in merged],
            scope.rows * relation.rows,
        )

    def from_item(self, scope, lateral):
        """Gives the text, the alias and the relation."""
        alias = self.fresh("r")
        if lateral and self.chance(0.4) and (items := self.reference(scope, LIST, local=True)):
            name = self.fresh("k")
            return f"UNNEST({items}) AS {alias}({name})", alias, Rel("", [Col(name)], 2)
        if not self.unused and self.afford(0.8 if lateral else 0.35):
            if not self.injective and self.chance(0.3):
                return self.reshaped(alias, scope if lateral else Scope())
            body = self.query(scope if lateral else scope.outer)
            listed, body = self.relabelled(body) if self.chance(0.15) else ("", body)
            keyword = "LATERAL " * (lateral and self.chance(0.7))
            return f"{keyword}({body.sql}) AS {alias}{listed}", alias, body
        visible = [cte for cte in self.unused if cte in self.tables.values()]
        table = self.pick(visible or list(self.tables.values()))
        self.unused = [cte for cte in self.unused if cte != table]
        if self.chance(0.35) and all(table.sql != used for used, _ in scope.qualified):
            return table.sql, table.sql, table
        listed, table = self.relabelled(table) if self.afford(0.04) else ("", table)
        return f"{table.sql} {self.pick(['AS ', ''])}{alias}{listed}", alias, table

    def reshaped(self, alias, scope):
        form, (one, two) = self.random.randrange(7), (self.fresh("k"), self.fresh("k"))
        if form < 3:
            x, y = self.atom(scope), self.atom(scope)
            source, listed = [
                (f"(VALUES ({x}, 1), (2, {y}))", [one, two]),
                (f"UNNEST([{x}, {y}])", [one]),
                (f"range({x} % 3)", [one]),
            ][form]
            return f"{source} AS {alias}({', '.join(listed)})", alias, Rel("", [*map(Col, listed)], 2)
        body = self.select(None, 3)
        kept, key, value = (column.name for column in body.columns)
        function, nulls = self.pick(["sum", "max", "count"]), self.pick(["", "INCLUDE NULLS "])
        sql = {
            3: f"({body.sql}) PIVOT ({function}({value}) FOR {key} IN (1 AS {one}, 2 AS {two}))",
            4: f"(PIVOT ({body.sql}) ON {key} IN (1 AS {one}, 2 AS {two}) USING {function}({value})"
            f"{self.pick(['', f' GROUP BY {kept}'])})",
            5: f"({body.sql}) UNPIVOT {nulls}({two} FOR {one} IN ({key}, {value}))",
            6: f"(UNPIVOT ({body.sql}) ON {key}, {value} INTO NAME {one} VALUE {two})",
        }[form]
        self.names_are_data |= form > 4
        columns = [Col(kept), Col(one, OTHER if form > 4 else INT), Col(two)]
        return f"{sql} AS {alias}", alias, Rel("", columns, body.rows * 2)

    def from_clause(self, outer):
        sql, alias, relation = self.from_item(Scope(outer), lateral=False)
        scope = self.joined(Scope(outer), alias, relation)
        self.offered.update(column.name for column in relation.columns)
        while scope.rows * 5 < _MAX_ROWS and self.afford(0.35):
            lateral = self.chance(0.25)
            item, alias, relation = self.from_item(scope, lateral)
            self.offered.update(column.name for column in relation.columns)
            text, scope = self.join(scope, item, alias, relation, lateral)
            sql += text
        if " JOIN " in sql and scope.rows * 5 < _MAX_ROWS and not self.injective and self.afford(0.2):
            return self.nested_join(sql, scope)
        return sql, scope

    def nested_join(self, sql, inner):
        name, alias = self.pick(list(self.tables)), self.fresh("r")
        left = self.joined(Scope(inner.outer), alias, self.tables[name])
        self.offered.update(column.name for column in left.star)
        both = Scope(inner.outer, left.qualified + inner.qualified, left.star + inner.star, inner.rows * 5)
        kind = self.pick(["", "LEFT "])
        return f"{self.tables[name].sql} AS {alias} {kind}JOIN ({sql}) ON {self.filter(both)}", both

    def join(self, scope, item, alias, relation, lateral):
        both = self.joined(scope, alias, relation)
        shared = [column for column in relation.columns if scope.count(column.name)]
        kinds = (KEY,) if self.injective else (KEY, INT)
        keys = [c.name for c in shared if scope.count(c.name) == 1 and c.type in kinds and c in scope.star]
        if lateral or self.chance(0.1) or (self.injective and not keys):
            return self.pick([" CROSS JOIN {}", " JOIN {} ON true"]).format(item), both
        kind = self.pick(["", "", "INNER ", "LEFT ", "LEFT OUTER ", "RIGHT ", "FULL "])
        if not self.injective and self.chance(0.12):
            return f" {self.pick(['SEMI', 'ANTI'])} JOIN {item} ON {self.filter(both)}", scope
        if keys and len(keys) == len(shared) and self.chance(0.25):
            self.loose.update(keys)
            return f" NATURAL {kind}JOIN {item}", self.joined(scope, alias, relation, keys)
        if keys and (self.injective or self.chance(0.45)):
            keys = self.some(keys)
            return f" {kind}JOIN {item} USING ({', '.join(keys)})", self.joined(scope, alias, relation, keys)
        if self.chance(0.1):
            return f", {item}", both
        right = self.atom(self.joined(Scope(), alias, relation))
        on = f"{self.reference(Scope(None, scope.qualified)) or 1} = {right if '.' in right else 2}"
        return f" {kind}JOIN {item} ON {on if self.chance(0.6) else self.filter(both)}", both

    def select(self, outer, width):
        source, scope = self.from_clause(outer)
        windows, lossy = [], not self.injective
        where = f" WHERE {self.filter(scope)}" if lossy and self.afford(0.25) else ""
        if self.afford(0.18):
            items, columns, rest = self.grouped(scope, width)
        else:
            items, columns = self.select_list(scope, width, windows)
            qualify = ""
            if lossy and self.afford(0.07):
                qualify = (
                    f" QUALIFY {self.window(scope, windows)} <= {self.pick([columns[0].name, '2', '3'])}"
                )
            rest = f"{' WINDOW ' * bool(windows)}{', '.join(windows)}{qualify}"
        distinct = order = ""
        if lossy and self.afford(0.12):
            keys = [self.pick([column.name, str(n + 1)]) for n, column in enumerate(columns)]
            self.by_position |= any(key.isdigit() for key in keys)
            self.random.shuffle(keys)
            first = f"{self.atom(scope, local=True)}{self.pick(['', ' DESC', ' NULLS FIRST'])}, "
            first *= not rest and self.chance(0.6)
            order = f" ORDER BY {first}{', '.join(keys) if first or self.chance(0.7) else 'ALL'}"
            if not rest and self.chance(0.4):
                distinct = f"DISTINCT ON ({self.pick([keys[0], self.atom(scope, local=True)])}) "
            else:
                order += self.pick(["", " LIMIT 3", " LIMIT 2 OFFSET 1"])
        elif lossy and self.afford(0.06):
            distinct = "DISTINCT "
        head = f"SELECT {distinct}{', '.join(items)}"
        head = f"FROM {source} {head}" if self.chance(0.04) else f"{head} FROM {source}"
        return Rel(f"{head}{where}{rest}{order}", columns, scope.rows)

    def select_list(self, scope, width, windows):
        items, columns, aliases = [], [], []
        if width is None and self.chance(0.35):
            items, columns = self.star(scope)
        for _ in range(width or self.random.randint(0 if columns else 1, 3)):
            taken = [column.name for column in columns]
            value, kind = self.item(scope, aliases, windows, plain=width is not None)
            bare = value.rpartition(".")[2]
            known = Col(bare, kind) in scope.star and value.count(".") < 2 and value[0] != "("
            if known and bare not in taken and self.chance(0.6):
                items.append(value)
                columns.append(Col(bare, kind))
                continue
            columns.append(Col(self.column_name(taken), kind))
            items.append(f"{value} AS {columns[-1].name}")
            self.loose.add(columns[-1].name)
            if kind == INT and not any(word in value for word in ("SELECT", "OVER", "unnest")):
                aliases.append(columns[-1].name)
        return items, columns

    def item(self, scope, aliases, windows, plain):
        if aliases and self.afford(0.2):
            return f"{self.pick(aliases)} + {self.number()}", INT
        if self.afford(0.1):
            return self.window(scope, windows), INT
        if not plain and self.afford(0.1):
            return f"{{'f': {self.value(scope)}, 'g': {self.value(scope)}}}", STRUCT
        kind = self.pick([KEY, STRUCT, LIST])
        if self.chance(0.3) and (value := self.reference(scope, kind, local=True)):
            if kind == LIST and self.afford(0.5):
                return f"unnest({value})", INT
            if not plain:
                return value, kind
        return self.value(scope), INT

    def star(self, scope):
        prefix, columns = "", scope.star
        if len({column.name for column in columns}) < len(columns) or self.chance(0.25):
            alias = self.pick(scope.qualified)[0]
            prefix, columns = f"{alias}.", [column for owner, column in scope.qualified if owner == alias]
        numbers = [column.name for column in columns if column.type == INT]
        if self.chance(0.15) and (struct := self.reference(scope, STRUCT, local=True)):
            return [f"unnest({struct})" if "." in struct else f"{struct}.*"], [Col("f"), Col("g")]
        if numbers and not prefix and self.afford(0.25):
            names = self.some(numbers, 3)
            listed = ", ".join(f"'{name}'" for name in names)
            self.loose.update(names)
            chosen = self.pick([f"'^({'|'.join(names)})$'", f"[{listed}]", f"lambda p: p IN ({listed})"])
            form = self.pick(["COLUMNS({})", "COLUMNS({}) + 1", "COLUMNS({}) * 2"])
            return [form.format(chosen)], [column for column in columns if column.name in names]
        sql, free = f"{prefix}*", self.random.sample(numbers, len(numbers))
        if free and len(columns) > 1 and self.afford(0.3):
            name = free.pop()
            sql, columns = f"{sql} EXCLUDE ({name})", [column for column in columns if column.name != name]
        if free and self.afford(0.3):
            sql += f" REPLACE ({self.value(scope)} AS {free.pop()})"
        if free and self.afford(0.2):
            old, new = free.pop(), self.fresh("k")
            self.loose.add(old)  # DuckDB lets RENAME name a column that is not there.
            sql, columns = (
                f"{sql} RENAME ({old} AS {new})",
                [Col(new) if c.name == old else c for c in columns],
            )
        return [sql], list(columns)

    def grouped(self, scope, width):
        names = self.names(width or self.random.randint(1, 3))
        count = 0 if self.injective else self.random.randrange(len(names) + 1)
        keys = [self.atom(scope, local=True) + self.pick(["", "", " % 2"]) for _ in range(count)]
        values = keys + [self.aggregate(scope) for _ in names[count:]]
        self.loose.update(names)
        hidden = [self.atom(scope, local=True)] * (not self.injective and self.chance(0.25))
        named = [self.pick([key, key, str(n + 1), names[n]]) for n, key in enumerate(keys)] + hidden
        listed, plain = ", ".join(named), ", ".join(keys + hidden)
        forms = [
            listed,
            listed,
            "ALL",
            f"ROLLUP ({plain})",
            f"CUBE ({plain})",
            f"GROUPING SETS (({plain}), ())",
        ]
        rest = f" GROUP BY {self.pick(forms)}" if named else ""
        if "(" + plain in rest and count < len(names) and keys and self.chance(0.3):
            values[-1] = f"grouping({keys[0]})"
        if not self.injective and self.afford(0.35):
            rest += f" HAVING {self.pick([self.aggregate(scope), names[-1]])} > {self.number()}"
        items = [f"{value} AS {name}" for value, name in zip(values, names, strict=True)]
        return items, [*map(Col, names)], rest or " "


def _operand(sql):
    bare = sql.startswith("SELECT") and not any(
        word in sql for word in ("ORDER", "UNION", "EXCEPT", "INTERSECT")
    )
    return sql if bare else f"({sql})"
