"""lineage-signoffs.yaml. Entries are only ever added, so it is its own history."""

from collections.abc import Sequence
from datetime import datetime
from pathlib import Path

import yaml
from pydantic import Field

from lineage_assets.model.errors import LineageError
from lineage_assets.model.moments import zoned
from lineage_assets.model.names import DatasetRef
from lineage_assets.model.options import Options
from lineage_assets.model.rulebook import SignOff
from lineage_assets.sync.config import read_yaml
from lineage_assets.sync.decisions import MAX_BYTES, replace_text
from lineage_assets.sync.governance.policy_file import validated

_HEADER = "# Written by `lineage signoff`; commit it. Comments are not kept.\n"


class _Entry(Options):
    dataset: str
    namespace: str | None = None
    by: str
    at: datetime
    hash: str
    note: str | None = None
    withdrawn: bool = False
    upstream: str = Field("", description="A line for each dataset: its short hash, a space, its name.")


class _File(Options):
    signoffs: tuple[_Entry, ...] = ()


class _Dumper(yaml.SafeDumper):
    def represent_scalar(self, tag: str, value: str, style: str | None = None) -> yaml.ScalarNode:
        return super().represent_scalar(tag, value, "|" if "\n" in value else style)


def load_sign_offs(file: Path) -> tuple[SignOff, ...]:
    if not file.exists():
        return ()
    return tuple(
        SignOff(
            DatasetRef(one.dataset, one.namespace),
            one.hash,
            one.by,
            zoned(one.at),
            one.note,
            one.withdrawn,
            tuple((line.partition(" ")[2], line.partition(" ")[0]) for line in one.upstream.splitlines()),
        )
        for one in validated(read_yaml(file, MAX_BYTES), _File).signoffs
    )


def save_sign_offs(file: Path, entries: Sequence[SignOff]) -> None:
    listed = [
        _Entry(
            dataset=one.dataset.name,
            namespace=one.dataset.namespace,
            by=one.by,
            at=one.at,
            hash=one.hash,
            note=one.note,
            withdrawn=one.withdrawn,
            upstream="".join(f"{short} {name}\n" for name, short in one.parts),
        ).model_dump(mode="json", exclude_defaults=True)
        for one in entries
    ]
    text = yaml.dump({"signoffs": listed}, Dumper=_Dumper, sort_keys=False, allow_unicode=True, width=1000)
    if len(text.encode()) > MAX_BYTES - len(_HEADER):
        raise LineageError(f"{file} is full. Commit it, and then delete its oldest entries")
    replace_text(file, _HEADER + text)
