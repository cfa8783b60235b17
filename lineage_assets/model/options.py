"""How a connector declares its kind of source in lineage.yaml."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, ClassVar

from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, Field

from lineage_assets.model.names import USUAL_SCHEMAS
from lineage_assets.model.source import Source
from lineage_assets.model.wording import encodable

Texts = Annotated[tuple[str, ...], BeforeValidator(lambda v: (v,) if isinstance(v, str) else v)]
"""One text, or a list of them."""

_CRON = re.compile(r"@(hourly|daily|weekly|monthly|yearly)|[\w*,/#?-]+( [\w*,/#?-]+){4}")


def _cron(text: str) -> str:
    if not _CRON.fullmatch(cron := " ".join(text.split())):
        raise ValueError('it must be a cron expression of five fields, such as "0 3 * * *"')
    return cron


Cron = Annotated[str, AfterValidator(_cron)]

# Where names have three parts, a database given alone must not be taken for the schema.
_USUAL_SCHEMAS = {
    **USUAL_SCHEMAS,
    **dict.fromkeys(("sqlserver", "mssql", "synapse", "fabric"), USUAL_SCHEMAS["tsql"]),
    "postgresql": USUAL_SCHEMAS["postgres"],
    "duckdb": "main",
}


class Options(BaseModel):
    """A mapping in lineage.yaml. Scalars arrive as text. A `SecretStr` must come from the environment."""

    model_config = ConfigDict(extra="forbid", frozen=True, hide_input_in_errors=True, defer_build=True)


@dataclass(frozen=True, slots=True)
class Setting:
    """What a scan has worked out for a source, so that no connector does it again."""

    name: str
    """The source's identity in the store."""
    base: Path
    """The folder of lineage.yaml, under which any other relative path lies."""
    path: Path | None = None
    """The `path` option, resolved, and inside a checkout if the source has `git`. It exists."""
    files: tuple[Path, ...] = ()
    """The files under `path` that have one of the kind's suffixes, in order; or `path`, if it is a file."""
    unlisted: tuple[str, ...] = ()
    """What could not be listed, and why. A plan passes these on as warnings, and is then partial."""
    shown_as: str = ""
    """What stands for `path` in places: its path from the root of its repository."""
    for_check: bool = False
    """Two copies of the source are being compared, so nothing may be named by where the copy lies."""

    def key_of(self, file: Path) -> str:
        """A name for one of `files` that is the same in every copy of the source."""
        inside = file.relative_to(self.path) if self.path else file
        return encodable(inside.as_posix())

    def place_of(self, file: Path) -> str:
        """What `Unit.file` and `Definition.file` should hold for one of `files`."""
        return Path(self.shown_as, self.key_of(file)).as_posix()


class SourceOptions(Options):
    """The keys that every source has. A kind adds its own, and must be cheap to import."""

    suffixes: ClassVar[frozenset[str]] = frozenset()
    """The endings of the files that it reads, in lower case: `.sql`, `.csv.gz`."""
    needs_path: ClassVar[bool] = True

    path: str | None = None
    include: Texts = ()
    exclude: Texts = ()
    git: str | None = None
    revision: str | None = None
    namespace: str | None = None
    database: str | None = None
    default_schema: str | None = Field(None, alias="schema")
    dialect: str | None = None
    owners: Texts = ()

    @property
    def search_path(self) -> tuple[str, ...]:
        """For `SqlContext`: what completes a short table name."""
        usual = _USUAL_SCHEMAS.get(re.sub(r"\W", "", self.dialect or "").lower()) if self.database else None
        return tuple(part for part in (self.database, self.default_schema or usual) if part)

    def source(self, setting: Setting) -> Source:
        """Does no work: `Source.plan` does."""
        raise NotImplementedError

    def fingerprint(self, setting: Setting) -> str:
        """Text that changes when the source does, from one or two quick questions to its server.

        The options, the commit and the sizes and times of `setting.files` are covered already.
        A source that has `git` is not checked out for this, so its setting has no path.
        Raises LineageError if the source cannot be reached.
        """
        return ""

    @classmethod
    def claims_folder(cls, folder: Path) -> bool:
        """Whether the folder is a source of this kind as a whole. No other kind then looks inside it."""
        return False

    @classmethod
    def claims_file(cls, file: Path) -> bool:
        """Whether a file that has one of the suffixes is surely of this kind. Looks only at its start."""
        return False

    @classmethod
    def initial(cls, setting: Setting) -> Mapping[str, str | bool | Sequence[str]]:
        """The keys that `lineage init` writes besides the name, the kind and the path."""
        return {}
