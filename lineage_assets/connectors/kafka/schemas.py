"""A set of schemas that may refer to each other, in any of the three languages."""

import posixpath
from collections import ChainMap
from collections.abc import Mapping
from enum import StrEnum
from typing import Any

from lineage_assets.connectors.kafka.avro import AvroReader, named_types
from lineage_assets.connectors.kafka.protobuf import ProtoFile, ProtoReader
from lineage_assets.model.errors import LineageError
from lineage_assets.model.json_schema import Schemas
from lineage_assets.model.record import Shape
from lineage_assets.model.saved import parse_json


class Language(StrEnum):
    AVRO = "AVRO"
    JSON = "JSON"
    PROTOBUF = "PROTOBUF"


class SchemaSet:
    def __init__(self) -> None:
        self._parsed: dict[str, tuple[Language, Any]] = {}
        self._types: dict[Language, dict[str, Any]] = {language: {} for language in Language}
        self._homes: dict[tuple[Language, str], str] = {}
        self.referred_to: set[str] = set()
        """The schemas that others have used."""
        self.warnings: list[str] = []

    def add(self, name: str, language: Language, text: str) -> None:
        parsed: Any = ProtoFile(text, name) if language is Language.PROTOBUF else parse_json(text, name)
        self._parsed[name] = language, parsed
        for full, node in self._own_types(name).items():
            self._types[language].setdefault(full, node)
            self._homes.setdefault((language, full), name)

    def shape(self, name: str, message: str | None = None) -> tuple[Shape, str | None]:
        """With its description."""
        language, parsed = self._parsed[name]
        own = self._own_types(name)
        types = ChainMap(own, self._types[language])
        try:
            if language is Language.PROTOBUF:
                proto = ProtoReader(types, parsed, name)
                shape, used = proto.message(message), proto.used
            elif language is Language.AVRO:
                avro = AvroReader(types, name)
                shape, used = avro.shape(parsed), avro.used
            else:
                schemas = Schemas(name, parsed, self._document)
                shape, used = schemas.shape(parsed), set()
                self.warnings += [f"{name}: the $ref to {r} was not followed" for r in schemas.unfollowed]
        except RecursionError:
            raise LineageError(f"{name} is nested too deeply") from None
        self.referred_to.update(self._homes[language, full] for full in used if full not in own)
        said = parsed.get("doc") or parsed.get("description") if isinstance(parsed, Mapping) else None
        return shape, str(said) if said else None

    def is_only_types(self, name: str) -> bool:
        language, parsed = self._parsed[name]
        return language is Language.PROTOBUF and not parsed.messages

    def _own_types(self, name: str) -> dict[str, Any]:
        language, parsed = self._parsed[name]
        if language is Language.JSON:
            return {str(parsed["$id"]): parsed} if isinstance(parsed, Mapping) and "$id" in parsed else {}
        try:
            return dict(parsed.types if language is Language.PROTOBUF else named_types(parsed))
        except RecursionError:
            raise LineageError(f"{name} is nested too deeply") from None

    def _document(self, within: str, address: str) -> tuple[str, Any] | None:
        beside = posixpath.normpath(posixpath.join(posixpath.dirname(within), address))
        for name in (beside, address, self._homes.get((Language.JSON, address))):
            if name is not None and name in self._parsed:
                if name != within:
                    self.referred_to.add(name)
                return name, self._parsed[name][1]
        return None
