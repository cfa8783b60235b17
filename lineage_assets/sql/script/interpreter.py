"""Follows a script's control flow. Every branch is taken, and what the branches leave behind is united."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from functools import partial

from lineage_assets.model.definition import GapKind
from lineage_assets.sql.flow.relation import Output, Relation
from lineage_assets.sql.flow.trace import CHOSEN, COPY, derive, digest
from lineage_assets.sql.memory import LAST_RESULT, Memory, Notes, Temporary, Variable
from lineage_assets.sql.query.scope import Scope
from lineage_assets.sql.script import calls
from lineage_assets.sql.script.cursors import fetch, open_cursor, rows_of
from lineage_assets.sql.script.into import split_into
from lineage_assets.sql.script.library import Library, walk
from lineage_assets.sql.script.nodes import Block, Choice, Declaration, Loop, Node, Return
from lineage_assets.sql.script.variables import ASSIGNS, Variables
from lineage_assets.sql.statements.commands import command_for
from lineage_assets.sql.statements.execute import execute, named_target
from lineage_assets.sql.statements.session import Session
from lineage_assets.sql.statements.targets import file_target
from lineage_assets.sql.text.fragment import Fragment
from lineage_assets.sql.text.lexer import Kind

_COST_OF_A_REPEAT = 2000
_RUN = ("EXECUTE", "CALL", "INSERT", "UPDATE", "DELETE")
_LEAVES = ("EXIT", "BREAK", "LEAVE", "CONTINUE", "ITERATE")


class Interpreter:
    def __init__(self, session: Session, library: Library) -> None:
        self.session = session
        self.library = library
        self.variables = Variables(session)
        self.running: list[object] = []
        """The routines and the dynamic SQL that the current statement is inside."""
        self.results: list[Relation] | None = None
        """Collects the rows that statements give back, while a caller is waiting for them."""
        self.result_columns: Sequence[str] = ()
        self.is_repeating = False
        """The job has already run this routine once. Calls of calls can make that exponential."""
        self._exits: list[Memory] = []
        self._blocks = 0

    def run(self, nodes: Sequence[Node]) -> None:
        for node in nodes:
            if isinstance(node, Fragment):
                self._statement(node)
            elif isinstance(node, Declaration | Return):
                self._simple(node)
            elif isinstance(node, Choice):
                self._choice(node)
            elif isinstance(node, Loop):
                self._loop(node)
            elif isinstance(node, Block):
                self._block(node)

    @contextmanager
    def scope_for(self, text: Fragment) -> Iterator[Scope]:
        scope = self.session.begin(text.text, text.line)
        self.session.budget.spend(len(text) + _COST_OF_A_REPEAT * self.is_repeating)
        if len(unread := text[_unread_from(text) :]):
            self._unread(unread, scope)
        yield scope
        self.session.frame.seen.absorb(scope.reading.notes)

    @contextmanager
    def under(self, *conditions: Variable) -> Iterator[None]:
        frame = self.session.frame
        before, frame.conditions = frame.conditions, (*frame.conditions, *conditions)
        try:
            yield
        finally:
            frame.conditions = before

    def any_of(self, branches: Sequence[Callable[[], None]]) -> None:
        memory, outcomes = self.session.memory, []
        before = memory.copy()
        for branch in branches:
            self.session.budget.spend((len(before.variables) + len(before.temporaries)) // 10)
            memory.variables, memory.temporaries = dict(before.variables), dict(before.temporaries)
            branch()
            outcomes.append(memory.copy())
        memory.become_any_of(outcomes)

    def give_back(self, relation: Relation, scope: Scope) -> None:
        if self.session.rules.family == "snowflake":
            self.session.memory.temporaries[LAST_RESULT] = Temporary(relation, scope.reading.notes)
        if self.results is None:
            self.session.write(None, relation, scope.reading)
        else:
            self.results.append(self.session.conditioned(relation, scope.reading))

    def _simple(self, node: Declaration | Return) -> None:
        with self.scope_for(node.text if isinstance(node, Declaration) else node.value) as scope:
            if isinstance(node, Declaration):
                self.variables.declare(node.text, scope)
            else:
                self._return(node.value, scope)

    def _choice(self, choice: Choice) -> None:
        tests: list[Variable] = []
        branches: list[Callable[[], None]] = []
        for test, body in choice.arms:
            if test is not None:
                with self.scope_for(test) as scope:
                    tests.append(self.variables.condition(test, scope))
                if len(tests) > 1:  # An arm runs only if those before it did not.
                    both = derive("else", [(COPY, item.trace) for item in tests])
                    tests = [Variable(both, Notes.of(item.notes for item in tests))]
            branches.append(partial(self._run_under, tuple(tests), body))
        self.any_of(branches if choice.arms and choice.arms[-1][0] is None else [*branches, lambda: None])
        if any(map(_stops, walk(choice))):  # Then the test also decides whether what follows is run.
            self.session.frame.conditions += tuple(
                test for test in tests if test.notes.reads or test.trace.over
            )

    def _run_under(self, conditions: Sequence[Variable], body: Sequence[Node]) -> None:
        with self.under(*conditions):
            self.run(body)

    def _block(self, block: Block) -> None:
        memory = self.session.memory
        states = [memory.copy()] if block.handlers else []
        names = (node.text.value(0).lower() for node in block.body if isinstance(node, Declaration))
        hidden = {name: memory.variables[name] for name in names if name in memory.variables}
        self._blocks += 1
        for node in block.body:
            self.run([node])
            if block.handlers:
                states.append(memory.copy())
                self.session.budget.spend(len(memory.variables))
        if block.handlers:
            self.any_of([lambda: None, *(partial(self._handle, states, body) for body in block.handlers)])
        self._blocks -= 1
        memory.variables.update(hidden)

    def _handle(self, states: Sequence[Memory], body: Sequence[Node]) -> None:
        """An error can come at any point of the block."""
        self.session.memory.become_any_of(states)
        self.run(body)

    def _loop(self, loop: Loop) -> None:
        memory = self.session.memory
        self.session.budget.spend(
            len(memory.variables) + sum(len(t.relation.entries) for t in memory.temporaries.values())
        )
        for name in _assigned_in(loop) & memory.variables.keys():  # Each round may see another string.
            held = memory.variables[name]
            more = self.session.holes.add(f"<{name}>", dynamic=True)
            memory.variables[name] = replace(
                held, texts=tuple(text + more for text in held.texts if " " in text)
            )
        start = memory.open_loop(
            digest(" ".join(_spelled(node) for node in walk(loop) if isinstance(node, Fragment)))
        )
        outer_exits, self._exits = self._exits, []
        with self.scope_for(loop.header) as scope:
            condition = self._loop_header(loop.header, scope)
        self._run_under([condition], loop.body)
        memory.become_any_of([memory.copy(), *self._exits])
        memory.close_loop(start)
        self._exits = outer_exits

    def _loop_header(self, header: Fragment, scope: Scope) -> Variable:
        if header.word(0) not in ("FOR", "FOREACH"):
            return self.variables.condition(header[1:], scope)
        at = header.until(("IN", "AS"))
        targets, source = header[1 : min(at, header.until(("SLICE",)))].split(), header[at + 1 :]
        source = source[source.until(("FOR",)) + 1 :] if source[:3].find(("CURSOR",)) else source
        if source.find(("..", "TO")) is not None or source.word(0) == "ARRAY":
            is_array = source.word(0) == "ARRAY"
            bounds = (
                self.variables.value(source[1:], scope)
                if is_array
                else self.variables.condition(source, scope)
            )
            for target in targets:
                self.variables.assign(
                    target, replace(bounds, trace=derive("each", [(CHOSEN, bounds.trace)])), scope
                )
            return bounds
        rows = rows_of(self, source, scope)
        if len(targets) == 1:
            self.variables.records.setdefault(targets[0].value(0).lower(), None)
        self.variables.assign_row(targets, Relation(rows.entries), scope)
        rounds = derive("rounds", [(COPY, rows.rows)])
        rounds.over = rows.tables
        return Variable(rounds, scope.reading.notes)

    def _statement(self, statement: Fragment) -> None:
        if not len(statement):
            return
        with self.scope_for(statement) as scope:
            statement = statement[: _unread_from(statement)]
            if len(statement) and not self._procedural(statement, scope):
                self._sql(statement, scope)

    def _unread(self, text: Fragment, scope: Scope) -> None:
        scope.reading.read_from(text.text, text.line)
        if text.text.startswith(("/*", "$", "'", '"', "`")):
            scope.reading.gap(GapKind.UNPARSED, "A comment or a quoted body is never closed. Close it.", None)
        else:
            message = f"The client command {text.text.split()[0]} runs other code. Scan that code too."
            scope.reading.gap(GapKind.OPAQUE_CODE, message, None)

    def _procedural(self, statement: Fragment, scope: Scope) -> bool:
        """Runs the statement if it belongs to the procedural language rather than to SQL."""
        word, rest = statement.word(0), statement[1:]
        if statement.has("ASYNC ("):
            self._statement(statement.inside(1))
        elif started := _result_set_at(statement):
            rows_of(self, statement.inside(started), scope)
            self.variables.set_cursor(statement.value(word == "LET").lower(), statement.inside(started))
        elif self._is_assignment(statement):
            self.variables.assignment(statement, scope)
        elif word == "SET":
            return self._set(rest, scope)
        elif word == "LET":
            self.variables.declare(rest, scope)
        elif word == "RETURN":
            self._return(rest, scope)
        elif word in _LEAVES:
            self.variables.condition(rest, scope)
            self._exits.append(self.session.memory.copy())
        elif word in ("PERFORM", "ASSERT", "PIPE"):
            rows = self.variables.evaluate(rest[1:] if word == "PIPE" else rest[: rest.until(("AS",))], scope)
            if word == "PIPE":
                self.give_back(rows, scope)
            self.variables.note_found(rows, scope)
        elif word in ("OPEN", "PREPARE"):
            open_cursor(self, rest, scope)
        elif word == "FETCH":
            fetch(self, rest, scope)
        elif (
            results := calls.run_if_call(self, statement, scope, self._blocks > 0 or bool(self.running))
        ) is not None:
            for relation in results:
                self.give_back(relation, scope)
        else:
            return False
        return True

    def _is_assignment(self, statement: Fragment) -> bool:
        at = statement.after_name(0)
        while statement.word(at) in ("(", "[", "."):
            at = (
                at + 2
                if statement.word(at) == "."
                else next((n for n in statement.outer(at) if n > at), len(statement))
            )
        return statement.word(at) == ":=" or (
            statement.word(at) == "=" and statement.value(0).lower() in self.session.memory.variables
        )

    def _set(self, items: Fragment, scope: Scope) -> bool:
        """False if it sets an option of the session."""
        declares = items.word(0) in ("VARIABLE", "VAR") and items.word(1) not in ASSIGNS
        items = items[1:] if declares else items
        name = items.name_parts()[0].lower() if len(items) else ""
        is_variable = name in self.session.memory.variables or (name[:1] in ("@", "(") and name[:2] != "@@")
        if not (declares or is_variable or items.family == "snowflake") or items.find(ASSIGNS) is None:
            return False
        for item in items.split() if items.family == "mysql" else [items]:
            self.variables.assignment(item, scope)
        return True

    def _return(self, value: Fragment, scope: Scope) -> None:
        word, held = value.word(0), self.session.memory.variables
        gives_rows = (
            word == "QUERY"
            or value.has("TABLE (")
            or word in ("SELECT", "WITH", "FROM")
            or value.has("( SELECT")
            or value.has("( WITH")
        )
        if gives_rows and (
            word != "(" or (value.after_brackets(0) == len(value) and self.results is not None)
        ):
            self.give_back(rows_of(self, value[1:] if word in ("QUERY", "TABLE") else value, scope), scope)
        elif word == "NEXT" and len(value) == 1:
            self.give_back(
                Relation(
                    [Output(n, held[n.lower()].trace) for n in self.result_columns if n.lower() in held]
                ),
                scope,
            )
        elif len(value):
            rows = self.variables.evaluate(value[1:] if word == "NEXT" else value, scope)
            if self.results is not None:
                self.give_back(rows, scope)

    def _sql(self, statement: Fragment, scope: Scope) -> None:
        if statement.has("EXPLAIN ANALYZE") and statement.word(2) in (
            "INSERT",
            "UPDATE",
            "DELETE",
            "MERGE",
            "CREATE",
        ):
            statement = statement[2:]  # It runs the statement.
        if command := command_for(statement):
            self.session.memory.temporaries.pop(LAST_RESULT, None)
            return command(statement, scope, self.session)
        if (
            statement.word(0) == "INSERT"
            and statement.family == "tsql"
            and (at := statement.find(("EXEC", "EXECUTE")))
        ):
            results = calls.run_if_call(self, statement[at:], scope, True) or []
            return self._insert(statement[1 + (statement.word(1) == "INTO") : at], results, scope)
        into = split_into(statement, self.session.memory, self._blocks > 0)
        relation = execute(into.statement, scope, self.session)
        if relation is None:
            return None
        if into.variables:
            texts = [self.variables.texts(value) if not relation.tables else () for value in into.values]
            self.variables.assign_row(into.variables, relation, scope, texts)
            self.variables.note_found(relation, scope)
        elif into.file is not None:
            file_target(into.file, scope.reading, self.session).add(relation)
        elif into.table is not None:
            self._insert(into.table, [relation], scope)
        elif (
            statement.word(statement.until(("SELECT", "INSERT", "UPDATE", "DELETE", "MERGE")))
            in ("SELECT", "")
            or self.results is not None
        ):
            self.give_back(relation, scope)
        return None

    def _insert(self, table: Fragment, results: Sequence[Relation], scope: Scope) -> None:
        stop = table.after_name(0)
        names = [item.value(0) for item in table.inside(stop).split()] if table.word(stop) == "(" else None
        target = named_target(table[:stop], scope, self.session)
        for rows in results:
            target.add(rows.with_entries(target.by_position(rows, names)))


def _result_set_at(statement: Fragment) -> int | None:
    """The bracket of a RESULTSET's statement, which runs when it is assigned."""
    opened = (n for n in statement.outer() if statement.word(n) == "(" and statement.word(n + 1) in _RUN)
    at = next(opened, None)
    return at if at and statement.word(at - 1) in (":=", "DEFAULT") else None


def _assigned_in(loop: Loop) -> set[str]:
    return {
        node.value(index).lower()
        for node in walk(loop)
        if isinstance(node, Fragment) and node.word(0) not in ("INSERT", "UPDATE", "DELETE", "MERGE")
        for index in range(len(node))
        if node.word(index + 1) in ASSIGNS or node.word(index - 1) == "INTO" or node.word(0) == "FETCH"
    }


def _spelled(statement: Fragment) -> str:
    return " ".join(token.word or statement.value(index) for index, token in enumerate(statement.tokens))


def _stops(node: Node) -> bool:
    return isinstance(node, Fragment) and (
        node.word(0) in ("RETURN", "THROW", "SIGNAL", *_LEAVES) or node.has("RAISE EXCEPTION")
    )


def _unread_from(text: Fragment) -> int:
    return next((n for n, token in enumerate(text.tokens) if token.kind is Kind.UNREAD), len(text))
