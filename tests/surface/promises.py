"""A pinned file is lines of `subject: item, item`. Each item of a subject is one promise."""

import json
from collections import defaultdict

REQUIRED = " (required)"


def text_of(promises):
    """Takes pairs of a subject and an item."""
    items = defaultdict(set)
    for subject, item in promises:
        assert ": " not in subject and ", " not in item, (subject, item)
        items[subject].add(item)
    return "".join(f"{subject}: {', '.join(sorted(items[subject]))}\n" for subject in sorted(items))


def promises_in(text):
    lines = (line.partition(": ") for line in text.splitlines())
    return {(subject, item) for subject, _, items in lines for item in items.split(", ")}


def compared(pinned, now):
    """The broken promises, and the harmless additions. A new demand on an old subject breaks its callers."""
    subjects = {subject for subject, _ in pinned}
    demands = {one for one in now - pinned if one[1].endswith(REQUIRED) and one[0] in subjects}
    broken = [f"gone or changed  {subject}: {item}" for subject, item in sorted(pinned - now)]
    broken += [f"newly required   {subject}: {item}" for subject, item in sorted(demands)]
    return broken, [f"{subject}: {item}" for subject, item in sorted(now - pinned - demands)]


def literal(value):
    return json.dumps(value, separators=(",", ":"), default=str).replace(", ", ",")


def of_value(subject, value, maps=()):
    """The keys of a JSON answer. Under a key in `maps`, the keys are users' data."""
    if isinstance(value, list):
        for item in value:
            yield from of_value(subject.removesuffix("[]") + "[]", item, maps)
    elif isinstance(value, dict):
        for key, item in value.items():
            yield subject, key
            if key not in maps:
                yield from of_value(f"{subject}.{key}", item, maps)


class Schemas:
    """The promises of a JSON Schema, without its titles, its texts and the names of its parts."""

    def __init__(self, named, is_input):
        self._named, self._is_input = named, is_input

    def of(self, subject, schema):
        for one in self._cases(schema):
            for value in one.get("enum", [one["const"]] if "const" in one else ()):
                yield f"{subject} is one of", str(value)
            if "items" in one:
                yield from self.of(f"{subject}[]", one["items"])
            if isinstance(one.get("additionalProperties"), dict):
                yield from self.of(f"{subject}.*", one["additionalProperties"])
            for key, inner in one.get("properties", {}).items():
                yield from self.of_key(subject, key, inner, key in one.get("required", ()))

    def of_key(self, subject, key, schema, is_required):
        item = f"{key} {self._type(schema)}"
        if self._is_input and schema.get("default") not in (None, "", [], {}):
            item += f" = {literal(schema['default'])}"
        if is_required == self._is_input:
            item += REQUIRED if is_required else " (may be absent)"
        yield subject, item
        yield from self.of(f"{subject}.{key}", schema)

    def _type(self, schema):
        kinds = set()
        for one in self._cases(schema):
            kind = one.get("type", "string" if "enum" in one or "const" in one else "any")
            kinds.add(f"[{self._type(one.get('items', {}))}]" if kind == "array" else kind)
        return "|".join(sorted(kinds - {"null"} if self._is_input else kinds, key=lambda k: (k == "null", k)))

    def _cases(self, schema):
        if "$ref" in schema:
            return self._cases(self._named[schema["$ref"].rpartition("/")[2]])
        cases = [one for word in ("anyOf", "oneOf", "allOf") for one in schema.get(word, ())]
        return [case for one in cases for case in self._cases(one)] or [schema]


def of_model(subject, model):
    schema = model.model_json_schema()
    return Schemas(schema.get("$defs", {}), is_input=True).of(subject, schema)
