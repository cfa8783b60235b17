"""What a command wrote to Superset, or would write."""

from dataclasses import dataclass, field
from typing import NamedTuple

from lineage_assets.model.document import FORMAT_VERSION, Json


class Change(NamedTuple):
    part: str
    before: str | None
    """Our part only. None where there was none, as `after` is where there is none left."""
    after: str | None


class Written(NamedTuple):
    kind: str
    id: int | None
    name: str
    action: str
    """`update`, `create` or `delete`."""
    changes: tuple[Change, ...] = ()


@dataclass
class Writes:
    dry_run: bool = False
    written: list[Written] = field(default_factory=list)
    problems: list[str] = field(default_factory=list)
    """What should have been written and was not."""
    notes: list[str] = field(default_factory=list)
    url: str | None = None
    """The lineage dashboard's."""

    def to_dict(self) -> Json:
        return {
            "format_version": FORMAT_VERSION,
            "dry_run": self.dry_run,
            "written": [
                {**one._asdict(), "changes": [change._asdict() for change in one.changes]}
                for one in self.written
            ],
            "problems": self.problems,
            "notes": self.notes,
            "url": self.url,
        }
