"""Single message transforms: what each does to a record's fields and to its topic."""

import re
from collections.abc import Callable, Iterator
from dataclasses import replace

from lineage_assets.connectors.kafka.configs import Settings, UntracedError, pattern_of
from lineage_assets.connectors.kafka.values import Record, Value
from lineage_assets.model.definition import Gap, GapKind, Step, Subtype
from lineage_assets.model.source import digest_of

_MAKERS = ("org.apache.kafka.connect.", "io.debezium.", "io.confluent.connect.")
_ONLY_HEADERS = ("InsertHeader", "DropHeaders", "SetSchemaMetadata", "TombstoneHandler")


def transformed(record: Record, settings: Settings) -> Record | None:
    """None if the connector drops every record of this topic."""
    for alias in settings.listed("transforms"):
        own = settings.under(f"transforms.{alias}")
        try:
            result = _applied(record, own, _applies(record, own, settings))
        except UntracedError as error:
            gap = Gap(error.kind, f"Transform {alias}: {error}", sources=record.origins)
            result = replace(record, gaps=(*record.gaps, gap), opaque=True)
        if result is None:
            return None
        record = result
    return record


def _applies(record: Record, own: Settings, settings: Settings) -> bool | None:
    """None where it depends on each record. A tombstone has no fields, so it does not count."""
    if not (alias := own.text("predicate")):
        return True
    predicate = settings.under(f"predicates.{alias}")
    kind = predicate.text("type").rpartition(".")[2]
    if kind == "TopicNameMatches":
        return bool(pattern_of(predicate.text("pattern")).fullmatch(record.topic)) != own.flag("negate")
    return own.flag("negate") if kind == "RecordIsTombstone" else None


def _applied(record: Record, own: Settings, applies: bool | None) -> Record | None:
    full = own.text("type")
    name, _, side = full.rpartition(".")[2].partition("$")
    name = name if full.startswith(_MAKERS) else ""
    if applies is False or name in _ONLY_HEADERS:
        return record
    if name == "Filter" and full.startswith(_MAKERS[0]):
        step = Step("Filter by a predicate", None, digest_of(own.text("predicate")), Subtype.FILTER)
        return None if applies else replace(record, filters=(*record.filters, step))
    if name not in _ON_FIELDS and name not in _ON_RECORDS:
        raise UntracedError(
            f"{full or 'Its type'} is not known, and may change any field or the topic. "
            "State its columns in a mapping contract."
        )
    if applies is None:
        raise UntracedError("it applies only to some records. State its columns in a mapping contract.")
    if name in _ON_RECORDS:
        return _ON_RECORDS[name](record, own)
    if side == "Key":
        known = record.key != Value()
        return replace(record, key=_ON_FIELDS[name](record.key, own)) if known else record
    return record if record.opaque else replace(record, value=_ON_FIELDS[name](record.value, own))


def selected(value: Value, include: list[str], exclude: list[str]) -> Value:
    members = dict(value.members or {})
    if include:
        members = {
            name: found for name in (*members, *include) if name in include and (found := value.get(name))
        }
    value = value.with_members({name: member for name, member in members.items() if name not in exclude})
    return replace(value, rest=None if include else value.rest, dropped=value.dropped | set(exclude))


def _replace_field(value: Value, own: Settings) -> Value:
    value = selected(value, own.listed("include", "whitelist"), own.listed("exclude", "blacklist"))
    renames = own.pairs("renames")
    members = {name: found for name in (*(value.members or ()), *renames) if (found := value.get(name))}
    value = value.with_members({renames.get(name, name): member for name, member in members.items()})
    return replace(value, dropped=value.dropped | renames.keys())


def _changing(value: Value, steps: dict[str, str], masking: bool = False) -> Value:
    changed = {n: found.changed(step, masking) for n, step in steps.items() if (found := value.get(n))}
    return value.with_members({**(value.members or {}), **changed})


def _mask(value: Value, own: Settings) -> Value:
    return _changing(value, {name: f"MaskField({name})" for name in own.listed("fields")}, masking=True)


def _cast(value: Value, own: Settings) -> Value:
    spec = own.pairs("spec")
    if not any(spec.values()):
        return value.changed(f"Cast({own.text('spec')})")
    return _changing(value, {name: f"Cast({name} to {kind})" for name, kind in spec.items()})


def _convert_time(value: Value, own: Settings) -> Value:
    name = own.text("field")
    step = f"TimestampConverter({name or 'value'} to {own.text('target.type')} {own.text('format')}".rstrip()
    return _changing(value, {name: f"{step})"}) if name else value.changed(f"{step})")


def _insert(value: Value, own: Settings) -> Value:
    added = {
        name.rstrip("!?"): Value(steps=(f"InsertField({what})",))
        for what in ("topic", "partition", "offset", "timestamp", "static")
        if (name := own.text(f"{what}.field"))
    }
    return value.with_members({**(value.members or {}), **added})


def _extract(value: Value, own: Settings) -> Value:
    name = own.text("field")
    for part in name.split(".") if own.text("field.syntax.version").upper() == "V2" else [name]:
        if (found := value.get(part)) is None:
            raise UntracedError(f"the record has no field {name}; correct the transform or the schema.")
        value = found
    return value


def _hoist(value: Value, own: Settings) -> Value:
    return Value(members={own.text("field"): value})


def _flatten(value: Value, own: Settings) -> Value:
    between = own.text("delimiter", default=".")

    def leaves(record: Value, prefix: str) -> Iterator[tuple[str, Value]]:
        if record.rest and prefix:
            raise UntracedError(
                f"not all fields of {prefix.removesuffix(between)} are known.", GapKind.UNKNOWN_SCHEMA
            )
        for name, member in (record.members or {}).items():
            if member.members is None:
                yield prefix + name, member
            else:
                yield from leaves(member, prefix + name + between)

    return value.with_members(dict(leaves(value, "")))


def unwrapped(value: Value) -> Value:
    """The row of a change event. What is not one passes unchanged."""
    if value.rest and "after" not in (value.members or {}):
        raise UntracedError("the topic's fields are not known; give its schema.", GapKind.UNKNOWN_SCHEMA)
    return (value.get("op") and value.get("after")) or value


def _new_record_state(record: Record, own: Settings) -> Record:
    if own.text("route.by.field") or own.text("drop.fields.header.name"):
        raise UntracedError("each record decides its own topic or fields. State them in a mapping contract.")
    if record.opaque or (row := unwrapped(record.value)) is record.value:
        return record
    added, prefix = {}, own.values.get(f"{own.prefix}add.fields.prefix", "__")
    for name, new in own.pairs("add.fields").items():
        top = name in ("op", "ts_ms", "ts_us", "ts_ns") or "." in name
        found: Value | None = record.value
        for part in name.split(".") if top else ("source", name):
            found = found and found.get(part)
        added[prefix + (new or name.replace(".", "_"))] = found or Value(steps=(f"the event's {name}",))
    if own.text("delete.tombstone.handling.mode", "delete.handling.mode").startswith("rewrite"):
        added["__deleted"] = (record.value.get("op") or Value()).changed("whether the event is a deletion")
        row = row.with_members({n: _or_before(record.value, n, m) for n, m in (row.members or {}).items()})
    return replace(record, value=row.with_members({**(row.members or {}), **added}))


def _or_before(event: Value, name: str, after: Value) -> Value:
    before = (event.get("before") or Value()).get(name)
    return replace(after, edges=tuple(dict.fromkeys((*after.edges, *before.edges)))) if before else after


def _routed(record: Record, regex: str, replacement: str) -> Record:
    if (match := pattern_of(regex).fullmatch(record.topic)) is None:
        return record
    try:
        topic = re.sub(
            r"\\(.)|\$(\d)|\$\{(\w+)\}", lambda m: m[1] or match[m[3] or int(m[2])] or "", replacement
        )
    except IndexError:
        raise UntracedError("its replacement names a group that its pattern lacks.") from None
    return replace(record, topic=topic)


def _regex_router(record: Record, own: Settings) -> Record:
    return _routed(record, own.text("regex"), own.raw("replacement"))


def _logical_router(record: Record, own: Settings) -> Record:
    return _routed(record, own.text("topic.regex"), own.raw("topic.replacement"))


def _value_to_key(record: Record, own: Settings) -> Record:
    return replace(record, key=selected(record.value, own.listed("fields"), []))


def _header_from(value: Value, own: Settings) -> Value:
    return selected(value, [], own.listed("fields")) if own.text("operation") == "move" else value


_ON_FIELDS: dict[str, Callable[[Value, Settings], Value]] = {
    "ReplaceField": _replace_field,
    "MaskField": _mask,
    "Cast": _cast,
    "TimestampConverter": _convert_time,
    "InsertField": _insert,
    "ExtractField": _extract,
    "HoistField": _hoist,
    "Flatten": _flatten,
    "HeaderFrom": _header_from,
}
_ON_RECORDS: dict[str, Callable[[Record, Settings], Record]] = {
    "ExtractNewRecordState": _new_record_state,
    "UnwrapFromEnvelope": _new_record_state,
    "RegexRouter": _regex_router,
    "ByLogicalTableRouter": _logical_router,
    "ToLogicalTopicRouter": _logical_router,
    "ValueToKey": _value_to_key,
}
