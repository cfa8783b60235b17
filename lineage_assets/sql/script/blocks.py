"""Finds the statements of a script, and the blocks, branches and loops around them.

One tolerant reader serves every procedural dialect. Whatever it does not recognise is a plain
statement, which is later parsed or reported, so nothing is dropped.
"""

from collections.abc import Container, Iterator

from lineage_assets.sql.limits import MAX_NESTING, LimitError
from lineage_assets.sql.script import tsql
from lineage_assets.sql.script.nodes import Block, Choice, Declaration, Loop, Node
from lineage_assets.sql.script.routines import read_routine, routine_kind
from lineage_assets.sql.text.fragment import Fragment
from lineage_assets.sql.text.lexer import Kind

_ENDINGS = ("END", "ELSE", "ELSIF", "ELSEIF", "WHEN", "EXCEPTION", "UNTIL")
_TRANSACTION = (
    "",
    ";",
    "TRAN",
    "TRANSACTION",
    "WORK",
    "ISOLATION",
    "DISTRIBUTED",
    "DEFERRED",
    "IMMEDIATE",
    "EXCLUSIVE",
    "READ",
    "NAME",
)
_WITH_SECTIONS = ("oracle", "snowflake", "postgres", "redshift")


class Reader:
    def __init__(self, script: Fragment, in_body: bool = False, depth: int = 0) -> None:
        self.script = script
        self.at = 0
        self.in_body = in_body
        self.depth = depth

    def units(self) -> Iterator[tuple[Node, Fragment]]:
        """Each top-level statement, with its text."""
        while self._skip_separators(batches=True):
            start = self.at
            node = self.statement()
            self.at = max(self.at, start + 1)
            yield node, self.script[start : self.at]

    def nested(self, text: str, line: int) -> list[Node]:
        """A body that is given as a string."""
        reader = Reader(Fragment.of(text, line, self.script.document.rules), True, self.depth + 1)
        return [node for node, _ in reader.units()]

    def word(self, offset: int = 0) -> str:
        return self.script.word(self.at + offset)

    def take(self, words: str) -> bool:
        found = self.script.has(words, self.at)
        self.at += len(words.split()) * found
        return found

    def up_to(self, words: Container[str]) -> Fragment:
        """The tokens before the next of these words, or before the end of the statement."""
        start = self.at
        stops = (
            n for n in self.script.outer(start) if self.script.word(n) in words or self.script.word(n) == ";"
        )
        self.at = next(stops, len(self.script))
        return self.script[start : self.at]

    def _skip_separators(self, batches: bool = False) -> bool:
        while self.word() == ";" and (batches or self.script.kind(self.at) is not Kind.BATCH):
            self.at += 1
        return self.at < len(self.script) and self.word() != ";"

    def sequence(self) -> list[Node]:
        """The statements up to the word that ends or divides the enclosing construct."""
        nodes = []
        while self._skip_separators() and self.word() not in _ENDINGS:
            if self.script.family == "tsql" and routine_kind(self.script, self.at):
                break
            start = self.at
            nodes.append(self.statement())
            self.at = max(self.at, start + 1)
        return nodes

    def statement(self) -> Node:
        self.depth += 1
        try:
            if self.depth > MAX_NESTING:
                raise LimitError(f"its blocks are nested more than {MAX_NESTING} deep")
            self._skip_labels()
            return self._compound() or self.plain()
        finally:
            self.depth -= 1

    def _skip_labels(self) -> None:
        while True:
            if self.word() == "<<" and self.word(2) == ">>":
                self.at += 3
            elif self.word(1) == ":" and self.script.is_name(self.at) and self._is_label():
                self.at += 2
            else:
                return

    def _is_label(self) -> bool:
        return self.script.family == "tsql" or self.word(2) in ("BEGIN", "LOOP", "WHILE", "REPEAT", "FOR")

    def plain(self) -> Fragment:
        start = self.at
        if self.script.family == "tsql":
            self.at = tsql.statement_end(self.script, start)
        else:
            while self.at < len(self.script) and self.script.tokens[self.at].word != ";":
                self.at += 1
        return self.script[start : self.at]

    def _compound(self) -> Node | None:
        word, is_tsql = self.word(), self.script.family == "tsql"
        if routine_kind(self.script, self.at):
            return read_routine(self)
        if self.script.family == "oracle" and word == "WITH" and self.word(1) in ("FUNCTION", "PROCEDURE"):
            self.at += 1
            return read_routine(self)
        if word == "BEGIN" and (
            self.word(1) not in _TRANSACTION or self.script.kind(self.at + 1) is Kind.NAME
        ):
            return self.block([])
        if word == "DECLARE" and self.word(1) != "GLOBAL":
            return self._declare()
        if word == "IF" or (word == "CASE" and not is_tsql):
            return self._tsql_if() if is_tsql else self._choice()
        if word == "WHILE" and is_tsql:
            return Loop(self.plain(), [self.statement()])
        if word in ("WHILE", "FOR", "FOREACH", "LOOP", "REPEAT"):
            return self._loop()
        if word == "FORALL":
            return Loop(
                self.up_to(("INSERT", "UPDATE", "DELETE", "MERGE", "EXECUTE"))[:0], [self.statement()]
            )
        if (word == "DO" and self.script.family != "mysql") or self.script.has("AS PROCEDURE", self.at + 2):
            return self._anonymous_block()
        return None

    def _anonymous_block(self) -> Node:
        text = self.plain()
        body = next(
            (n for n in range(len(text)) if text.kind(n) is Kind.STRING and text.word(n - 1) != "LANGUAGE"),
            None,
        )
        language = text.value(text.until(("LANGUAGE",)) + 1).lower()
        return (
            text
            if body is None or language not in ("", "plpgsql", "sql")
            else Block(self.nested(text.value(body), text[body:].line))
        )

    def _declare(self) -> Node:
        family = self.script.family
        if family in _WITH_SECTIONS and (self.in_body or family in ("oracle", "snowflake")):
            self.at += 1
            return self.block(self.declarations())
        if self.word(2) == "HANDLER":
            self.up_to(
                (
                    "BEGIN",
                    "SET",
                    "INSERT",
                    "UPDATE",
                    "DELETE",
                    "SELECT",
                    "CALL",
                    "ROLLBACK",
                    "RESIGNAL",
                    "GET",
                )
            )
            return Choice([(self.script[:0], [self.statement()])])
        return Declaration(self.plain()[1:])

    def declarations(self) -> list[Node]:
        nodes: list[Node] = []
        while self._skip_separators() and self.word() not in ("BEGIN", "END"):
            if self.take("DECLARE"):
                continue
            if self.word() in ("BEFORE", "AFTER", "INSTEAD") and self.word(1) in ("EACH", "STATEMENT", "OF"):
                self.up_to(("IS",))  # A section of a compound trigger.
                self.take("IS")
                nodes.append(self.block(self.declarations()))
                self.up_to(())
                continue
            if self.word() in (
                "INSERT",
                "UPDATE",
                "DELETE",
                "MERGE",
                "CREATE",
            ):  # The section was never closed.
                break
            is_routine = self.word() in ("PROCEDURE", "FUNCTION")
            nodes.append(read_routine(self) if is_routine else Declaration(self.plain()))
        return nodes

    def block(self, declarations: list[Node]) -> Block:
        was_in_body, self.in_body = self.in_body, True
        self.take("BEGIN")
        is_try = self.take("TRY")
        if (self.take("NOT ATOMIC") or self.take("ATOMIC")) and self.script.has("WITH (", self.at):
            self.at = self.script.after_brackets(self.at + 1)
        body, handlers = self.sequence(), []
        if self.take("EXCEPTION"):
            while self.word() == "WHEN":
                self.up_to(("THEN",))
                self.take("THEN")
                handlers.append(self.sequence())
        self._end("TRY")
        if is_try and self._skip_separators() and self.take("BEGIN CATCH"):
            handlers.append(self.sequence())
            self._end("CATCH")
        self.in_body = was_in_body
        return Block([*declarations, *body], handlers)

    def _end(self, word: str) -> None:
        """END, the construct's own word if it is there, and a label."""
        if self.take("END"):
            self.take(word)
            has_label = (
                self.script.is_name(self.at) and self.word(1) in (";", "") and self.script.family != "tsql"
            )
            self.at += has_label and self.script.kind(self.at + 1) in (Kind.SYMBOL, Kind.BATCH, None)

    def _tsql_if(self) -> Choice:
        arms: list[tuple[Fragment | None, list[Node]]] = []
        while self.word() == "IF":
            arms.append((self.plain()[1:], [self.statement()]))
            if not (self._skip_separators() and self.take("ELSE")):
                return Choice(arms)
        return Choice([*arms, (None, [self.statement()])])

    def _choice(self) -> Choice:
        kind = self.word()
        arms: list[tuple[Fragment | None, list[Node]]] = []
        if self.take("CASE") and (subject := self.up_to(("WHEN",))):
            arms.append((subject, []))
        while self.word() in ("ELSIF", "ELSEIF", "WHEN") or (self.word() == "IF" and not arms):
            self.at += 1
            condition = self.up_to(("THEN",))
            self.take("THEN")
            arms.append((condition, self.sequence()))
        if self.take("ELSE"):
            arms.append((None, self.sequence()))
        self._end(kind)
        return Choice(arms)

    def _loop(self) -> Loop:
        kind = self.word()
        header = self.script[:0] if kind == "REPEAT" else self.up_to(("LOOP", "DO"))
        self.at += self.word() != ";"
        body = self.sequence()
        if self.word() == "UNTIL":
            header = self.up_to(("END",))
        self._end(self.word(1) if self.word(1) in ("LOOP", "FOR", "WHILE", "REPEAT") else kind)
        return Loop(header, body)
