"""A folder of schemas and connector configs, and a registry, as the units of a scan."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path, PurePosixPath

from lineage_assets.connectors.kafka.configs import Connector, from_json, from_properties, from_strimzi
from lineage_assets.connectors.kafka.connect import Cluster, is_sink
from lineage_assets.connectors.kafka.options import KafkaOptions
from lineage_assets.connectors.kafka.registry import Registry
from lineage_assets.connectors.kafka.schemas import Language, SchemaSet
from lineage_assets.connectors.kafka.topics import Topic
from lineage_assets.model.catalog import Catalog
from lineage_assets.model.errors import LineageError
from lineage_assets.model.lineage import Lineage, combine
from lineage_assets.model.names import DatasetRef
from lineage_assets.model.options import Setting
from lineage_assets.model.record import Shape
from lineage_assets.model.saved import bytes_of, failing_unit, finished_unit, parse_json, text_of
from lineage_assets.model.source import Plan, Unit

_SUBJECT = re.compile(r"(.+)-(key|value)")
_ENDING = re.compile(r"(\.schema)?\.\w+$")


@dataclass(frozen=True, slots=True)
class Kafka:
    options: KafkaOptions
    setting: Setting

    @property
    def name(self) -> str:
        return self.setting.name

    def plan(self, known: Catalog) -> Plan:
        survey = _Survey(self.options, self.setting)
        if self.options.registry:
            with self.options.connected() as registry:
                survey.read_registry(registry)
        survey.read_files()
        warnings = [*self.setting.unlisted, *survey.schemas.warnings]
        return Plan(list(survey.units(known)), warnings=warnings, partial=bool(self.setting.unlisted))


class _Survey:
    def __init__(self, options: KafkaOptions, setting: Setting) -> None:
        self._options, self._setting = options, setting
        self.schemas = SchemaSet()
        self._topics: dict[str, Topic] = {}
        self._homes: dict[tuple[str, str], str] = {}
        """Where the schema of each topic's key and value is."""
        self._broken: dict[str, tuple[str, str]] = {}
        self._failed: dict[str, Unit] = {}
        self._connectors: dict[str, list[Connector]] = {}

    def read_registry(self, registry: Registry) -> None:
        for subject in registry.subjects():
            if match := _SUBJECT.fullmatch(subject):
                self._homes[match[1], match[2]] = place = f"subject {subject}"
                try:
                    self._declare(match[1], match[2], *registry.shape(subject))
                except LineageError as error:
                    self._broken[match[1]] = place, str(error)

    def read_files(self) -> None:
        schemas: dict[str, tuple[str, str | None]] = {}
        for file in self._setting.files:
            key, place = self._setting.key_of(file), self._setting.place_of(file)
            try:
                if self._read(file, key, place):
                    schemas[place] = key, None
            except LineageError as error:
                if file.suffix.lower() in (".avsc", ".proto") or _SUBJECT.fullmatch(_stem(place)):
                    schemas[place] = key, str(error)
                else:
                    self._failed[key] = failing_unit(key, place, str(error))
        self._name_topics(schemas)

    def units(self, known: Catalog) -> Iterator[Unit]:
        yield from self._failed.values()
        for name in sorted({*self._topics, *self._broken}):
            if name in self._broken:
                yield failing_unit(f"topic:{name}", *self._broken[name])
            else:
                home = self._homes.get((name, "value"), "subject ")
                file = None if home.startswith("subject ") else home
                yield finished_unit(
                    f"topic:{name}", file, partial(Lineage, (), (self._topics[name].dataset(),))
                )
        broken = {name: place for name, (place, _) in self._broken.items()}
        cluster = Cluster(
            self._options.topic_namespace, self._topics, broken, self._options.connections, known
        )
        found: dict[str, list[Lineage]] = {key: [] for key in self._connectors}
        errors = {}
        listed = [(key, connector) for key, group in self._connectors.items() for connector in group]
        for key, connector in sorted(listed, key=lambda pair: is_sink(pair[1])):
            try:
                found[key].append(cluster.lineage(connector))
            except LineageError as error:
                errors[key] = str(error)
        for key, parts in found.items():
            file = self._connectors[key][0].file
            yield (
                failing_unit(key, file, errors[key])
                if key in errors
                else finished_unit(key, file, partial(combine, parts))
            )

    def _read(self, file: Path, key: str, place: str) -> bool:
        """Whether it is a schema."""
        suffix, text = file.suffix.lower(), text_of(bytes_of(file, place), place)
        found: list[Connector | str] = []
        if suffix in (".yaml", ".yml"):
            found.extend(from_strimzi(text, place))
        elif suffix == ".properties":
            found.extend(from_properties(text, place, _stem(place)))
        elif suffix == ".json" and '"connector.class"' in text:
            found.extend(from_json(text, place, _stem(place)))
        elif language := _language(suffix, text, place):
            self.schemas.add(place, language, text)
            return True
        for item in found:
            if isinstance(item, Connector):
                self._connectors.setdefault(key, []).append(item)
            else:
                self._topic(item)
        return False

    def _name_topics(self, schemas: dict[str, tuple[str, str | None]]) -> None:
        """By `topics`, else by the file's name, unless the file only lends its types to others."""
        wanted: list[tuple[str, str | None, str, str, bool]] = []
        by_key = {
            PurePosixPath(place).name if key == "." else key: place for place, (key, _) in schemas.items()
        }
        for topic, given in self._options.topics.items():
            path, _, message = given.replace("\\", "/").removeprefix("./").partition("#")
            if path in by_key:
                wanted.append((by_key[path], message or None, topic, "value", True))
            else:
                self._broken[topic] = (
                    path,
                    f"`topics` gives {path} for {topic}, but `path` has no such schema",
                )
        for place in sorted(schemas.keys() - {entry[0] for entry in wanted}):
            match = _SUBJECT.fullmatch(_stem(place))
            topic, side = (match[1], match[2]) if match else (_stem(place), "value")
            wanted.append((place, None, topic, side, bool(match)))
        shapes = [self._shape(place, message, schemas[place][1]) for place, message, *_ in wanted]
        for (place, _, topic, side, certain), shape in zip(wanted, shapes, strict=True):
            lends = not schemas[place][1] and (
                place in self.schemas.referred_to or self.schemas.is_only_types(place)
            )
            home = self._homes.get((topic, side), "")
            if (lends and not certain) or home.startswith("subject "):
                continue
            self._homes[topic, side] = place
            if home:
                shape = f"{home} and {place} both describe topic {topic}; rename or exclude one"
            if isinstance(shape, str):
                self._broken[topic] = place, shape
            else:
                self._declare(topic, side, *shape)

    def _shape(self, place: str, message: str | None, error: str | None) -> tuple[Shape, str | None] | str:
        try:
            return error or self.schemas.shape(place, message)
        except LineageError as problem:
            return str(problem)

    def _topic(self, name: str) -> Topic:
        return self._topics.setdefault(name, Topic(DatasetRef(name, self._options.topic_namespace)))

    def _declare(self, name: str, side: str, shape: Shape, description: str | None) -> None:
        topic = self._topic(name)
        is_key = side == "key"
        self._topics[name] = (
            replace(topic, key=shape) if is_key else replace(topic, value=shape, description=description)
        )


def _stem(place: str) -> str:
    return _ENDING.sub("", PurePosixPath(place).name)


def _language(suffix: str, text: str, place: str) -> Language | None:
    if suffix != ".json":
        return {".avsc": Language.AVRO, ".proto": Language.PROTOBUF}.get(suffix)
    document = parse_json(text, place)
    if not isinstance(document, dict):
        return None
    if document.get("type") in ("record", "enum"):
        return Language.AVRO
    marks = {"$schema", "properties", "allOf", "oneOf", "$defs", "definitions"}
    return Language.JSON if marks & document.keys() and "paths" not in document else None
