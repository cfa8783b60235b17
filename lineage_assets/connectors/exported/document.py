"""The public JSON form, back into model values. It is the inverse of `model.document`."""

from collections.abc import Callable, Iterator
from typing import Any, TypeVar

from pydantic import TypeAdapter, ValidationError

from lineage_assets.model.dataset import Dataset, Job
from lineage_assets.model.definition import Basis, Definition, Origin, Subtype
from lineage_assets.model.document import FORMAT_VERSION, Json
from lineage_assets.model.errors import LineageError
from lineage_assets.model.lineage import Lineage
from lineage_assets.model.secrets import redact, redact_code

T = TypeVar("T")

_DEFINITION, _DATASET, _JOB = TypeAdapter(Definition), TypeAdapter(Dataset), TypeAdapter(Job)


def read_document(document: Any, place: str) -> Lineage:
    """Raises LineageError, naming the entry that is wrong."""
    version = document.get("format_version") if isinstance(document, dict) else None
    if not isinstance(version, int) or "edges" not in document:
        raise LineageError(f"{place} is not the JSON that `lineage export` writes")
    if version > FORMAT_VERSION:
        raise LineageError(f"{place} has format version {version}; upgrade lineage-assets to read it")

    def each(key: str, read: Callable[[Any], T]) -> list[T]:
        return list(_read_list(document.get(key, []), read, f"{place}: `{key}"))

    drafts = dict(enumerate(each("definitions", _draft)))
    for key, read in (("edges", _edge), ("reads", _column), ("gaps", _gap)):
        for draft, part in each(key, lambda entry, read=read: (_owner(drafts, entry), read(entry))):  # type: ignore[misc]
            draft[key].append(part)
    return Lineage(
        tuple(_read_list([*drafts.values()], _definition, f"{place}: `definitions")),
        tuple(filter(None, each("datasets", _dataset))),
        tuple(each("jobs", _job)),
    )


def _read_list(entries: Any, read: Callable[[Any], T], place: str) -> Iterator[T]:
    if not isinstance(entries, list):
        raise LineageError(f"{place}` is not a list")
    for number, entry in enumerate(entries):
        try:
            yield read(entry)
        except ValidationError as error:
            first = error.errors(include_input=False)[0]
            where = ".".join(map(str, first["loc"]))
            raise LineageError(f"{place}[{number}]`, at {where}: {first['msg']}") from None
        except KeyError as error:
            raise LineageError(f"{place}[{number}]` has no {error.args[0]}") from None
        except (TypeError, AttributeError, ValueError):
            raise LineageError(
                f"{place}[{number}]` does not have the shape that an export gives it"
            ) from None


def _owner(drafts: dict[int, Json], entry: Json) -> Json:
    if entry["definition"] not in drafts:
        raise KeyError("definition among `definitions`")
    return drafts[entry["definition"]]


def _draft(entry: Json) -> Json:
    return {
        **_picked(entry, "job", "creates", "basis", "variant", "dialect", "search_path"),
        **_picked(entry.get("place", {}), "file", "line"),
        "dataset": None if entry["dataset"] is None else (entry["dataset"], entry.get("namespace")),
        "code": redact_code(entry.get("code", "")),
        "columns": [{**_picked(one, "name", "line"), "logic": _logic(one)} for one in entry["columns"]],
        "rows": _logic(entry.get("rows", {})),
        "edges": [
            {"source": _column(one), "column": None, "subtype": Subtype.JOIN, "implied": True}
            for one in entry.get("unnests", ())
        ],
        "reads": [],
        "gaps": [],
    }


def _definition(draft: Json) -> Definition:
    if draft.get("basis") == Basis.INFERRED:
        draft["edges"] = [{**edge, "inferred": False} for edge in draft["edges"]]
    return _DEFINITION.validate_python(draft)


def _logic(entry: Json) -> Json:
    steps = [{**step, "code": redact_code(step["code"])} for step in entry.get("logic", ())]
    return {"steps": steps, **_picked(entry, "fingerprint")}


def _column(entry: Json) -> tuple[object, ...]:
    return (entry["dataset"], entry.get("namespace")), entry["column"], entry.get("path", ())


def _edge(entry: Json) -> Json:
    return {
        **_picked(entry, "masking"),
        **_picked(entry["target"], "path"),
        **_picked(entry.get("place", {}), "line"),
        "source": _column(entry["source"]),
        "column": entry["target"]["column"],
        "subtype": entry["subtype"],
        "inferred": entry.get("origin") == Origin.INFERRED,
    }


def _gap(entry: Json) -> Json:
    return {
        **_picked(entry, "kind", "sources", "invalid"),
        **_picked(entry.get("target", {}), "column"),
        **_picked(entry.get("place", {}), "line"),
        "message": redact(entry["message"]),
    }


def _dataset(entry: Json) -> Dataset | None:
    """The result of a bare SELECT is listed, but is no dataset."""
    if entry["name"] is None:
        return None
    return _DATASET.validate_python(
        {
            **_picked(entry, "kind", "complete", "aliases", "system", "description", "owners", "tags"),
            "ref": (entry["name"], entry.get("namespace")),
            "fields": entry["columns"],
            "max_age": entry.get("max_age_seconds"),
            "url": entry.get("url") and redact(entry["url"]),
            "properties": [*entry.get("properties", {}).items()],
        }
    )


def _job(entry: Json) -> Job:
    return _JOB.validate_python(
        {
            **_picked(entry, "name", "system", "description", "owners", "schedule", "after"),
            "max_duration": entry.get("max_duration_seconds"),
            "properties": [*entry.get("properties", {}).items()],
        }
    )


def _picked(entry: Json, *keys: str) -> Json:
    return {key: entry[key] for key in keys if entry.get(key) is not None}
