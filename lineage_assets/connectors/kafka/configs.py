"""Kafka Connect configurations: JSON, Java properties and Strimzi's resources."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any

from lineage_assets.model.definition import GapKind
from lineage_assets.model.errors import LineageError
from lineage_assets.model.saved import parse_json
from lineage_assets.model.yaml_text import yaml_documents

_PROPERTY = re.compile(r"((?:[^\s=:\\]|\\.)+)\s*[=:]?\s*(.*)")
_ESCAPE = re.compile(r"\\(u[0-9a-fA-F]{4}|.)")
_FILLED_LATER = re.compile(r"\$\{(?!topic\}|timestamp\})|\{\{")
STRIMZI = re.compile(r"^kind: *[\"']?Kafka(Connector|Topic)\b", re.MULTILINE)


class UntracedError(Exception):
    """Becomes a gap. Its message holds no value that could be a secret."""

    def __init__(self, message: str, kind: GapKind = GapKind.UNSUPPORTED) -> None:
        super().__init__(message)
        self.kind = kind


@dataclass(frozen=True, slots=True)
class Settings:
    values: Mapping[str, str] = field(repr=False)
    prefix: str = ""

    def raw(self, *keys: str) -> str:
        """The first of these that is set. It may hold a secret or a placeholder."""
        return next((value for key in keys if (value := self.values.get(self.prefix + key))), "")

    def text(self, *keys: str, default: str = "") -> str:
        key = next((key for key in keys if self.raw(key)), None)
        if key and _FILLED_LATER.search(self.raw(key)):
            shown = key.partition(".with.salt.")[0]
            raise UntracedError(
                f"`{self.prefix}{shown}` is filled in when the connector runs; scan the rendered config.",
                GapKind.DYNAMIC_SQL,
            )
        return self.raw(key) if key else default

    def fixed(self, *keys: str) -> str:
        """Empty if it is filled in only when the connector runs."""
        return "" if _FILLED_LATER.search(value := self.raw(*keys)) else value

    def listed(self, *keys: str) -> list[str]:
        return [item.strip() for item in re.split(r",(?!\d*\})", self.text(*keys)) if item.strip()]

    def pairs(self, *keys: str) -> dict[str, str]:
        split = (item.partition(":") for item in self.listed(*keys))
        return {left.strip(): right.strip() for left, _, right in split}

    def flag(self, key: str) -> bool:
        return self.text(key).lower() == "true"

    def under(self, prefix: str) -> "Settings":
        return Settings(self.values, f"{self.prefix}{prefix}.")


@dataclass(frozen=True, slots=True)
class Connector:
    name: str
    settings: Settings
    file: str
    line: int

    @property
    def class_name(self) -> str:
        return self.settings.raw("connector.class")


def pattern_of(text: str, flags: int = 0) -> re.Pattern[str]:
    try:
        return re.compile(re.sub(r"\(\?<(?=[A-Za-z])", "(?P<", text), flags)
    except (re.error, RecursionError, OverflowError):
        raise UntracedError(f"The pattern {text} cannot be read; write it more plainly.") from None


def from_json(text: str, file: str, stem: str) -> Iterator[Connector]:
    """One connector, a list of them, or the answer of `GET /connectors?expand=info`."""
    document = parse_json(text, file)
    entries = document if isinstance(document, list) else [document]
    if isinstance(document, Mapping) and not {"config", "connector.class"} & document.keys():
        entries = [entry.get("info") for entry in document.values() if isinstance(entry, Mapping)]
    at, line = 0, 1
    for entry in (entry for entry in entries if isinstance(entry, Mapping)):
        config = entry.get("config", entry)
        if isinstance(config, Mapping) and "connector.class" in config:
            found = max(at, text.find('"connector.class"', at + 1))
            at, line = found, line + text.count("\n", at, found)
            yield Connector(
                str(entry.get("name") or config.get("name") or stem), _settings(config), file, line
            )


def from_properties(text: str, file: str, stem: str) -> Iterator[Connector]:
    values, line, held = {}, 1, ""
    for number, raw in enumerate([*text.split("\n"), ""], 1):
        if not held and raw.lstrip().startswith(("#", "!")):
            continue
        held += raw.lstrip()
        if (len(held) - len(held.rstrip("\\"))) % 2:
            held = held[:-1]
            continue
        if match := _PROPERTY.match(held):
            key, value = (_ESCAPE.sub(_unescaped, part) for part in match.groups())
            values[key] = value.strip()
            line = number if key == "connector.class" else line
        held = ""
    if "connector.class" in values:
        yield Connector(values.get("name") or stem, Settings(values), file, line)


def from_strimzi(text: str, file: str) -> Iterator[Connector | str]:
    """Connectors, and the names of declared topics."""
    for document in yaml_documents(text, file, STRIMZI.search):
        try:
            spec, name = document.value.get("spec") or {}, str(document.value["metadata"]["name"])
            if document.value["kind"] == "KafkaTopic":
                yield str(spec.get("topicName") or name)
            else:
                config = {**(spec.get("config") or {}), "connector.class": spec["class"]}
                yield Connector(name, _settings(config), file, document.line(("spec", "class")))
        except (AttributeError, KeyError, TypeError):
            place = document.place(("kind",))
            raise LineageError(f"{place}: it needs `metadata.name`, and a connector `spec.class`") from None


def _settings(config: Mapping[str, Any]) -> Settings:
    texts = {k: ",".join(map(str, v)) if isinstance(v, list) else v for k, v in config.items()}
    return Settings({key: str(value).strip() for key, value in texts.items() if value is not None})


def _unescaped(match: re.Match[str]) -> str:
    code = match[1]
    return chr(int(code[1:], 16)) if len(code) > 1 else {"t": "\t", "n": "\n", "r": "\r"}.get(code, code)
