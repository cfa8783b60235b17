"""One mapping of lineage.yaml, checked against its model, with errors that a person can act on."""

import re
from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass
from difflib import get_close_matches
from typing import Any, Generic, TypeVar, get_args

from pydantic import BaseModel, SecretStr, ValidationError

from lineage_assets.model.errors import LineageError
from lineage_assets.model.options import Options
from lineage_assets.model.secrets import MASK, redact
from lineage_assets.model.yaml_text import Keys, YamlText
from lineage_assets.sync.config.values import filled, secrets_of, texts_in, uses_variables, value_problem

M = TypeVar("M", bound=Options, covariant=True)

Problem = tuple[Keys, str]

_EXPECTED = {
    "string_type": "one value, not a list or a mapping",
    "tuple_type": "a list",
    "list_type": "a list",
    "dict_type": "a mapping of keys to values",
    "model_type": "a mapping of keys to values",
    "bool_parsing": "true or false",
    "bool_type": "true or false",
    "int_parsing": "a whole number",
}
_OTHER_WORDS = {
    "type": "kind",
    "branch": "revision",
    "ref": "revision",
    "tag": "revision",
    "repo": "git",
    "repository": "git",
    "db": "database",
    "folder": "path",
    "dir": "path",
    "directory": "path",
    "file": "path",
    "postgres": "warehouse",
    "postgresql": "warehouse",
    "snowflake": "warehouse",
    "bigquery": "warehouse",
    "redshift": "warehouse",
    "duckdb": "warehouse",
}


@dataclass(frozen=True, slots=True)
class Section(Generic[M]):
    """The environment is read only by `read`, so a variable that is not set fails only what needs it."""

    document: YamlText
    keys: Keys
    model: type[M]
    value: Any
    other_keys: tuple[str, ...] = ()
    """Keys of the same mapping that were read before its model was known."""

    def read(self) -> M:
        """Raises LineageError if a variable is not set, or its value does not fit."""
        try:
            return self.model.model_validate(without_nulls(filled(self.document, self.value, self.keys)))
        except ValidationError as error:
            problems = [self._problem(found) for found in error.errors()]
            raise LineageError(self.scrubbed(described(self.document, problems))) from None

    def problems(self) -> Iterator[Problem]:
        """What is wrong whatever the environment holds."""
        open_ = set()
        for keys, text in texts_in(self.value, ()):
            if problem := value_problem(keys, text, self._is_secret(keys)):
                yield (*self.keys, *keys), problem
            if uses_variables(text):
                open_.add(keys)
        yield from self.misfits(open_)

    def misfits(self, open_: Collection[Keys] = ()) -> Iterator[Problem]:
        """Where it does not fit its model, but for the values that are still open."""
        try:
            self.model.model_validate(without_nulls(self.value))
        except ValidationError as error:
            for found in error.errors():
                at = found["loc"]
                undecided = at in open_ or (
                    found["type"] == "value_error" and any(keys[: len(at)] == at for keys in open_)
                )
                if found["type"] == "extra_forbidden" or not undecided:
                    yield self._problem(found)

    def scrubbed(self, message: str) -> str:
        """Without this section's secrets, however a driver may have quoted them."""
        texts = texts_in(self.value, ())
        secrets = {secret for keys, text in texts for secret in secrets_of(text, self._is_secret(keys))}
        for secret in sorted(secrets, key=len, reverse=True):
            message = message.replace(secret, MASK)
        return redact(message)

    def _is_secret(self, keys: Keys) -> bool:
        return SecretStr in _types_at(self.model, keys)

    def _problem(self, error: Mapping[str, Any]) -> Problem:
        at: Keys = error["loc"]
        key = next((key for key in reversed((*self.keys, *at)) if isinstance(key, str)), "")
        said = error["msg"].removeprefix("Value error, ")
        if error["type"] == "extra_forbidden":
            known = [name for kind in _types_at(self.model, at[:-1]) for name in _fields(kind)]
            message = unknown("key", key, [*known, *(self.other_keys if len(at) == 1 else ())])
        elif error["type"] == "missing":
            message = f"`{key}` is missing"
        elif error["type"] in _EXPECTED:
            message = f"`{key}` must be {_EXPECTED[error['type']]}"
        else:
            message = f"`{key}`: {said[:1].lower()}{said[1:]}" if at else said
        return (*self.keys, *at), message


def unknown(what: str, given: str, known: Collection[str]) -> str:
    if not re.fullmatch(r"[\w -]{1,40}", given):  # It may be a value that lost its key, and secret.
        return f"this is not a {what}; is the space after a colon missing?"
    word = given.lower()
    near = [_OTHER_WORDS[word]] if _OTHER_WORDS.get(word) in known else get_close_matches(word, known, 1)
    advice = f"did you mean `{near[0]}`?" if near else f"the {what}s here are {', '.join(sorted(known))}"
    return f"unknown {what} `{given}`; {advice}"


def described(document: YamlText, problems: Collection[Problem]) -> str:
    ordered = sorted(dict.fromkeys(problems), key=lambda problem: document.line(problem[0]))
    return "\n".join(f"{document.place(keys)}: {message}" for keys, message in ordered)


def without_nulls(value: Any) -> Any:
    """A key with nothing after it is as good as absent."""
    if isinstance(value, dict):
        return {key: without_nulls(item) for key, item in value.items() if item is not None}
    return [without_nulls(item) for item in value] if isinstance(value, list) else value


def _types_at(model: type[BaseModel], keys: Keys) -> list[Any]:
    found: list[Any] = [model]
    for key in keys:
        inside = [_fields(kind)[key] for kind in found if key in _fields(kind)]
        found = [part for annotation in inside for part in _parts(annotation)] if inside else found
    return found


def _fields(kind: Any) -> dict[Any, Any]:
    fields = getattr(kind, "model_fields", {})
    return {field.alias or name: field.annotation for name, field in fields.items()}


def _parts(annotation: Any) -> list[Any]:
    return [part for inner in get_args(annotation) for part in _parts(inner)] or [annotation]
