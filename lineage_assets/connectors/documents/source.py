"""Documents as the units of a scan. One that cannot be read is a warning, and never a gap in the lineage."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from hashlib import blake2b
from pathlib import Path

from lineage_assets.connectors.documents.names import references_in
from lineage_assets.model.catalog import Catalog
from lineage_assets.model.dataset import Dataset
from lineage_assets.model.errors import LineageError
from lineage_assets.model.lineage import Lineage
from lineage_assets.model.options import Setting
from lineage_assets.model.prose import is_generated, read_prose
from lineage_assets.model.references import Document
from lineage_assets.model.saved import bytes_of, start_of
from lineage_assets.model.secrets import redact
from lineage_assets.model.source import Plan, Unit, digest_of

_LONGEST_TITLE = 120


@dataclass(frozen=True, slots=True)
class Documents:
    setting: Setting

    @property
    def name(self) -> str:
        return self.setting.name

    def plan(self, known: Catalog) -> Plan:
        setting = self.setting
        units = [self._unit(file) for file in setting.files if not is_generated(start_of(file))]
        return Plan(units, warnings=setting.unlisted, partial=bool(setting.unlisted))

    def _unit(self, file: Path) -> Unit:
        place = self.setting.place_of(file)
        try:
            content = blake2b(bytes_of(file, place)).hexdigest()
        except LineageError as error:
            content = str(error)
        return Unit(
            self.setting.key_of(file), digest_of(place, content), partial(_read, file, place), file=place
        )


def _read(file: Path, place: str, upstream: Sequence[Dataset]) -> Lineage:
    try:
        prose = read_prose(bytes_of(file, "it"), file.name)
    except (LineageError, ValueError, OSError) as error:
        return Lineage(documents=(Document(place, problem=redact(str(error))),))
    unread = prose.unread_pages
    pages = ", ".join(map(str, unread[:10])) + (f" and {len(unread) - 10} more" if unread[10:] else "")
    problem = f"no text was found on page {pages}" if unread else ""
    title = redact(prose.title)[:_LONGEST_TITLE].replace("\0", "")
    return Lineage(documents=(Document(place, title, references_in(prose), problem),))
