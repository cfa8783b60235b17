"""The structure of a script. A plain statement is just its Fragment."""

from dataclasses import dataclass, field

from lineage_assets.sql.text.fragment import Fragment


@dataclass(frozen=True, slots=True)
class Declaration:
    """One variable or cursor, without the word DECLARE."""

    text: Fragment


@dataclass(frozen=True, slots=True)
class Return:
    value: Fragment


@dataclass(frozen=True, slots=True)
class Choice:
    """IF or CASE. An arm with no condition is ELSE."""

    arms: list[tuple[Fragment | None, list["Node"]]]


@dataclass(frozen=True, slots=True)
class Loop:
    header: Fragment
    """From its first word: WHILE, UNTIL, FOR or FOREACH. Empty for a bare LOOP."""
    body: list["Node"]


@dataclass(frozen=True, slots=True)
class Block:
    body: list["Node"]
    handlers: list[list["Node"]] = field(default_factory=list)


@dataclass(frozen=True, slots=True)
class Parameter:
    name: str
    is_output: bool = False
    is_table: bool = False


@dataclass(frozen=True, slots=True)
class Trigger:
    table: Fragment
    row_names: tuple[str, ...]
    table_names: tuple[str, ...]
    condition: Fragment | None = None
    function: tuple[str, ...] = ()
    """In PostgreSQL the body is a function of its own."""


@dataclass(frozen=True, slots=True, eq=False)
class Routine:
    """A procedure, function, trigger, task or other named piece of code."""

    name: tuple[str, ...]
    line: int
    body: list["Node"]
    parameters: tuple[Parameter, ...] = ()
    is_function: bool = False
    result_columns: tuple[str, ...] = ()
    result_table: str | None = None
    """T-SQL's `RETURNS @name TABLE`."""
    trigger: Trigger | None = None
    language: str | None = None
    """Set where the body is not SQL, and so is not read."""


Node = Fragment | Declaration | Return | Choice | Loop | Block | Routine
