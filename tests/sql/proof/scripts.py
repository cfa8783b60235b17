"""Random scripts that pass data through temporary tables and change the table `dest`."""

from tests.sql.proof.expressions import INT, Col, Scope
from tests.sql.proof.queries import Queries, Rel

DEST = [Col("x"), Col("y"), Col("a")]


class Scripts(Queries):
    def script(self):
        self.writable, statements = [], []
        for _ in range(self.random.randint(0, 2)):
            statements.append(self.temporary())
            while self.writable and self.afford(0.55):
                statements.append(self.change(self.pick(self.writable)))
        for _ in range(self.random.randint(1, 2)):
            self.unused = self.writable[-1:]
            statements.append(self.change(Rel("dest", DEST)))
        return ";\n".join(statements)

    def temporary(self):
        form = self.random.randrange(6)
        name = self.pick(self.writable).sql if self.writable and form == 0 else self.fresh("w")
        body = self.query(width=self.random.randint(2, 3))
        table = Rel(name, body.columns, body.rows)
        if name in self.tables:  # The columns stay, since a view may name them.
            table = self.tables[name]
            body = self.query(width=len(table.columns))
            listed = ", ".join(column.name for column in table.columns)
            return f"CREATE OR REPLACE TEMP TABLE {name} AS SELECT * FROM ({body.sql}) AS r0({listed})"
        self.tables[name] = table
        self.unused = [table]
        if form == 1:
            return f"CREATE TEMP VIEW {name} AS {body.sql}"
        self.writable.append(table)
        if form == 2:
            columns = ", ".join(f"{column.name} BIGINT" for column in body.columns)
            return f"CREATE TEMP TABLE {name} ({columns});\nINSERT INTO {name} {body.sql}"
        return f"CREATE TEMP TABLE {name} AS {body.sql}"

    def change(self, table):
        return self.pick([self.insert, self.insert, self.update, self.update, self.delete, self.merge])(table)

    def insert(self, table):
        names = [column.name for column in table.columns]
        if self.chance(0.4):
            return f"INSERT INTO {table.sql} {self.query(width=len(names)).sql}"
        listed = self.some(names, 3)
        body = self.query(width=len(listed)).sql
        if self.chance(0.3):
            return f"INSERT INTO {table.sql} BY NAME SELECT * FROM ({body}) AS r0({', '.join(listed)})"
        return f"INSERT INTO {table.sql} ({', '.join(listed)}) {body}"

    def matched(self, table):
        """A source with one row for each key, so that it is settled which row a change takes."""
        body, alias = self.select(None, 3), self.fresh("r")
        key, *others = (column.name for column in body.columns)
        values = ", ".join(f"max({name}) AS {name}" for name in others)
        source = f"(SELECT {key}, {values} FROM ({body.sql}) GROUP BY {key}) AS {alias}"
        scope = self.joined(self.joined(Scope(), table.sql, table), alias, body)
        on = f"{table.sql}.{self.pick(table.columns).name} = {alias}.{key}"
        return source, on, scope, self.joined(Scope(), alias, body)

    def assignments(self, table, scope):
        names = self.some([column.name for column in table.columns if column.type == INT])
        return ", ".join(f"{name} = {self.value(scope)}" for name in names)

    def update(self, table):
        if self.chance(0.4):
            source, on, scope, _ = self.matched(table)
            return f"UPDATE {table.sql} SET {self.assignments(table, scope)} FROM {source} WHERE {on}"
        scope = self.joined(Scope(), table.sql, table)
        where = f" WHERE {self.condition(scope)}" if self.chance(0.6) else ""
        return f"UPDATE {table.sql} SET {self.assignments(table, scope)}{where}"

    def delete(self, table):
        if self.chance(0.4):
            source, on, scope, _ = self.matched(table)
            return f"DELETE FROM {table.sql} USING {source} WHERE {on} AND {self.condition(scope)}"
        if self.chance(0.15):
            return self.pick(["DELETE FROM ", "TRUNCATE "]) + table.sql
        return f"DELETE FROM {table.sql} WHERE {self.condition(self.joined(Scope(), table.sql, table))}"

    def merge(self, table):
        source, on, scope, incoming = self.matched(table)
        listed = self.some([column.name for column in table.columns], 3)
        values = ", ".join(self.atom(incoming) for _ in listed)
        own = self.joined(Scope(), table.sql, table)
        clauses = [
            f"WHEN MATCHED AND {self.atom(scope)} > {self.number()} THEN DELETE",
            f"WHEN MATCHED THEN UPDATE SET {self.assignments(table, scope)}",
            f"WHEN NOT MATCHED{self.pick(['', f' AND {self.atom(incoming)} > 1'])} "
            f"THEN INSERT ({', '.join(listed)}) VALUES ({values})",
            f"WHEN NOT MATCHED BY SOURCE THEN UPDATE SET {listed[0]} = {self.atom(own)}",
        ]
        chosen = [clause for clause in clauses if self.chance(0.55)] or clauses[1:2]
        return f"MERGE INTO {table.sql} USING {source} ON {on} {' '.join(chosen)}"
