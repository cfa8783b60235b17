"""What every stream of events must satisfy: the specification's schemas, and the life cycle of runs."""

import json
from collections import defaultdict
from functools import cache
from uuid import UUID

from jsonschema import Draft202012Validator
from referencing import Registry, Resource

from tests.conftest import SHARED_DATA

SUBTYPES = {
    "DIRECT": {"IDENTITY", "TRANSFORMATION", "AGGREGATION"},
    "INDIRECT": {"JOIN", "GROUP_BY", "FILTER", "SORT", "WINDOW", "CONDITIONAL"},
}


@cache
def _schemas():
    documents = (json.loads(path.read_text()) for path in (SHARED_DATA / "openlineage").rglob("*.json"))
    return {document["$id"]: document for document in documents}


@cache
def _validator(url):
    registry = Registry().with_resources((id_, Resource.from_contents(s)) for id_, s in _schemas().items())
    checker = Draft202012Validator.FORMAT_CHECKER
    assert {"uri", "uuid", "date-time"} <= set(checker.checkers)
    return Draft202012Validator({"$ref": url}, registry=registry, format_checker=checker)


def assert_valid(event):
    """The core schema accepts any facet, so each is checked against its own, under the name that it gives."""
    _validator("https://openlineage.io/spec/2-0-2/OpenLineage.json").validate(event)
    _validator(event["schemaURL"]).validate(event)
    holders = [event.get("run"), event.get("job"), event.get("dataset")]
    for holder in filter(None, [*holders, *event.get("inputs", ()), *event.get("outputs", ())]):
        for group in ("facets", "inputFacets", "outputFacets"):
            for name, facet in holder.get(group, {}).items():
                _validator(facet["_schemaURL"]).validate(facet)
                assert name in _schemas()[facet["_schemaURL"].partition("#")[0]]["properties"]
                if name == "columnLineage":
                    _assert_known_subtypes(facet)


def _assert_known_subtypes(facet):
    sources = [source for field in facet["fields"].values() for source in field["inputFields"]]
    for source in sources + facet.get("dataset", []):
        assert source["transformations"]
        assert all(each["subtype"] in SUBTYPES[each["type"]] for each in source["transformations"])


def dagster_run_of(event):
    """Of an event of a Dagster job."""
    return next(
        tag["value"] for tag in event["run"]["facets"]["tags"]["tags"] if tag["key"] == "dagster/run_id"
    )


def without_repeats(events):
    first = {}
    for event in events:
        key = (event["run"]["runId"], event["eventType"]) if "run" in event else json.dumps(event)
        first.setdefault(key, event)
    return list(first.values())


def assert_whole_runs(events):
    """Each run has one START and then one ending, between those of its parent."""
    runs = defaultdict(list)
    for place, event in enumerate(events):
        if "run" in event:
            runs[event["run"]["runId"]].append((place, event))
    for found in runs.values():
        assert [event["eventType"] == "START" for _, event in found] == [True, False]
        (begun, start), (ended, end) = found
        assert UUID(start["run"]["runId"]).version == 7  # Some consumers take no other.
        assert start["job"]["name"] == end["job"]["name"]
        assert start["eventTime"] <= end["eventTime"]
        if parent := start["run"]["facets"].get("parent"):
            (parent_begun, parent_start), (parent_ended, _) = runs[parent["run"]["runId"]]
            assert parent_begun < begun < ended < parent_ended
            assert all(parent["job"][part] == parent_start["job"][part] for part in ("namespace", "name"))
