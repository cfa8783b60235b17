"""How much input the engine takes on. Past a limit it gives a `limit` gap."""

MAX_CHARACTERS = 10_000_000
MAX_STATEMENT_CHARACTERS = 5_000_000
MAX_NESTING = 100
MAX_TYPE_NESTING = 12
MAX_CALL_DEPTH = 16
MAX_WORK = 5_000_000
WORK_PER_CHARACTER = 2


class LimitError(Exception):
    """The message completes the sentence "This was not read: ..."."""


class Budget:
    """Counts work that can outgrow the text: stars of stars, calls of calls, shared expressions."""

    def __init__(self, characters: int = 0) -> None:
        self._allowed = self._left = MAX_WORK + WORK_PER_CHARACTER * characters

    def spend(self, work: int) -> None:
        self._left -= work
        if self._left < 0:
            raise LimitError(f"resolving it takes more than {self._allowed:,} steps")
