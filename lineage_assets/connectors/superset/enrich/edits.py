"""From an object as Superset just gave it, the request that sets our parts and keeps all else.

Superset answers 200 to several writes that destroy data. A list of columns or metrics deletes those that it
leaves out, `extra` and `owners` are replaced whole, and `always_filter_main_dttm` is reset unless it is sent.
Where a database allows only its default catalog, a write that names no catalog moves the dataset to that one.
"""

import json
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, field

from lineage_assets.connectors.superset.client import Json
from lineage_assets.connectors.superset.marks import DamagedMarksError, our_part, with_ours, without_ours
from lineage_assets.connectors.superset.writes import Change

_WARNING = "warning_markdown"
_RECORD = "lineage_assets"
"""Our key in `extra`. Undoing needs nothing else, so it works without the store."""


@dataclass
class Edit:
    body: Json = field(default_factory=dict)
    """Empty if there is nothing to write."""
    changes: list[Change] = field(default_factory=list)
    problems: list[str] = field(default_factory=list)

    def text(self, part: str, current: str | None, ours: str | None) -> str | None:
        """The text with our part set. One whose marks are damaged stays as it is."""
        try:
            # An editor may have changed the line ends, which is no reason to write.
            if (before := our_part(current)) and before.replace("\r\n", "\n") == ours:
                return current
            text = with_ours(current, ours)
        except DamagedMarksError as error:
            self.problems.append(f"{part}: {error}")
            return current
        if text != current:
            self.changes.append(Change(part, before, our_part(text)))
        return text


@dataclass(frozen=True, slots=True)
class Wanted:
    """Our parts of a dataset. The default takes them all out."""

    description: str | None = None
    warning: str | None = None
    column: Callable[[str], str | None] = lambda _: None
    metric: Callable[[str], str | None] = lambda _: None
    owners: Mapping[int, str] = field(default_factory=dict)
    """Addresses, by the user's id."""


def chart_edit(chart: Json, warning: str | None) -> Edit:
    edit = Edit()
    text = edit.text("warning", chart.get("description"), warning)
    if edit.changes:
        edit.body["description"] = text
    return edit


def dataset_edit(dataset: Json, wanted: Wanted) -> Edit:
    edit = Edit()
    text = edit.text("description", dataset.get("description"), wanted.description)
    if edit.changes:
        edit.body["description"] = text
    _set_fields(edit, dataset, "column", wanted.column, ())
    _set_fields(edit, dataset, "metric", wanted.metric, ("expression",))
    _set_extra(edit, dataset, wanted)
    if edit.body:
        edit.body["always_filter_main_dttm"] = bool(dataset.get("always_filter_main_dttm"))
        if dataset.get("catalog"):
            edit.body["catalog"] = dataset["catalog"]
    return edit


def _set_fields(
    edit: Edit, dataset: Json, kind: str, ours: Callable[[str], str | None], required: Sequence[str]
) -> None:
    listed, count = [], len(edit.changes)
    for one in dataset.get(f"{kind}s") or ():
        name, current = one[f"{kind}_name"], one.get("description")
        text = edit.text(f"{kind} {name}", current, ours(name))
        kept = {key: one[key] for key in ("id", f"{kind}_name", *required)}
        listed.append(kept if text == current else {**kept, "description": text})
    if len(edit.changes) > count:
        edit.body[f"{kind}s"] = listed


def _set_extra(edit: Edit, dataset: Json, wanted: Wanted) -> None:
    raw = dataset.get("extra")
    extra = _parsed(raw)
    if extra is None:
        if wanted.warning or wanted.owners or _RECORD in str(raw):
            edit.problems.append("its `extra` is not the JSON that Superset expects, so it is left as it is")
        return
    record, count = extra.pop(_RECORD, {"was": raw}), len(edit.changes)
    warning = edit.text("warning", extra.get(_WARNING), wanted.warning)
    added = _set_owners(edit, dataset, record.get("owners", ()), wanted.owners)
    if len(edit.changes) == count and added == record.get("owners", []):
        return
    if warning is not None:
        extra[_WARNING] = warning
    elif extra.get(_WARNING) is not None:
        del extra[_WARNING]
    was = record.get("was")
    if added or warning != without_ours(warning):
        edit.body["extra"] = json.dumps({**extra, _RECORD: {"was": was, "owners": added}})
    else:
        before = _parsed(was)
        edit.body["extra"] = was if before is not None and _same(before, extra) else json.dumps(extra)


def _same(one: Json, other: Json) -> bool:
    return {_WARNING: None, **one} == {_WARNING: None, **other}


def _parsed(raw: object) -> Json | None:
    """None unless `extra`, and each part of it that we write, has the shape that we expect."""
    try:
        extra = json.loads(raw.strip() or "{}") if isinstance(raw, str) else {}
    except (ValueError, RecursionError):
        return None
    if not isinstance(extra, dict) or not isinstance(extra.get(_WARNING), str | None):
        return None
    record = extra.get(_RECORD, {})
    if not isinstance(record, dict) or not isinstance(owners := record.get("owners", []), list):
        return None
    return extra if all(isinstance(owner, int) for owner in owners) else None


def _set_owners(edit: Edit, dataset: Json, ours: Collection[int], wanted: Mapping[int, str]) -> list[int]:
    """Gives those that we have added. One whom a person then removed stays among them, and so stays out."""
    now = {owner["id"]: owner for owner in dataset.get("owners") or ()}
    new = [user for user in wanted if user not in now and user not in ours]
    gone = [user for user in ours if user in now and user not in wanted]
    edit.changes += [Change("owner", None, wanted[user]) for user in new]
    for user in gone:
        name = " ".join(filter(None, (now[user].get("first_name"), now[user].get("last_name"))))
        edit.changes.append(Change("owner", name or f"user {user}", None))
    if new or gone:
        edit.body["owners"] = [*(user for user in now if user not in gone), *new]
    return sorted({*new, *(user for user in ours if user in wanted)})
