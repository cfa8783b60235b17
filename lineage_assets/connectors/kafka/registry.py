"""A schema registry that speaks Confluent's REST API. Only GET is used."""

import json
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any
from urllib.parse import quote

import httpx

from lineage_assets.connectors.kafka.schemas import Language, SchemaSet
from lineage_assets.model.errors import LineageError
from lineage_assets.model.record import Shape
from lineage_assets.model.saved import MAX_BYTES

_MOST_REFERENCES = 200
_TIMEOUT = 20


class RegistryDownError(Exception):
    """Not one subject's fault, so the whole source fails."""


class Registry:
    def __init__(self, client: httpx.Client) -> None:
        self._client = client
        self._versions: dict[tuple[str, str], Any] = {}

    def subjects(self) -> list[str]:
        found = self._get("subjects")
        if not isinstance(found, list):
            raise RegistryDownError("did not list its subjects; is `registry` the address of one?")
        return sorted(map(str, found))

    def state(self) -> object:
        """Changes with any subject's latest version. Older registries lack the one call for it."""
        found = self._get("schemas?latestOnly=true")
        if not isinstance(found, list):
            found = [self._get(f"subjects/{quote(s, safe='')}/versions/latest") for s in self.subjects()]
        return sorted(json.dumps(entry, sort_keys=True) for entry in found)

    def shape(self, subject: str) -> tuple[Shape, str | None]:
        schemas, name = SchemaSet(), f"subject {subject}"
        waiting, seen = [(name, subject, "latest")], {name}
        while waiting:
            label, owner, version = waiting.pop()
            entry = self._version(owner, version)
            try:
                schemas.add(label, Language(entry.get("schemaType") or "AVRO"), str(entry["schema"]))
                for other in entry.get("references") or ():
                    if other["name"] not in seen:
                        seen.add(other["name"])
                        waiting.append((other["name"], str(other["subject"]), str(other["version"])))
            except (KeyError, TypeError, ValueError):
                raise LineageError(f"subject {owner} is not an Avro, JSON or Protobuf schema") from None
            if len(seen) > _MOST_REFERENCES:
                raise LineageError(f"{name} has more than {_MOST_REFERENCES} references")
        return schemas.shape(name)

    def _version(self, subject: str, version: str) -> Mapping[str, Any]:
        if (subject, version) not in self._versions:
            path = f"subjects/{quote(subject, safe='')}/versions/{quote(version, safe='')}"
            self._versions[subject, version] = self._get(path)
        if not isinstance(entry := self._versions[subject, version], Mapping):
            raise LineageError(f"the registry has no version {version} of subject {subject}")
        return entry

    def _get(self, path: str) -> Any:
        """None if there is no such thing."""
        body = bytearray()
        with self._client.stream("GET", path) as response:
            if response.status_code in (404, 405):
                return None
            if response.status_code != 200:
                advice = "; check `username` and `password`, or `token`" * (
                    response.status_code in (401, 403)
                )
                raise RegistryDownError(f"answered {response.status_code}{advice}")
            for chunk in response.iter_bytes():
                body += chunk
                if len(body) > MAX_BYTES:
                    raise RegistryDownError(f"sent an answer of more than {MAX_BYTES // 2**20} MB")
        try:
            return json.loads(body)
        except (ValueError, RecursionError):
            raise RegistryDownError("did not answer in JSON; is `registry` the address of one?") from None


@contextmanager
def connected(url: str, login: tuple[str, str] | None, token: str | None) -> Iterator[Registry]:
    headers = {"Accept": "application/vnd.schemaregistry.v1+json, application/json"}
    if token:
        headers["Authorization"] = f"Bearer {token}"
    shown = url.partition("?")[0].rpartition("@")[2]
    try:
        with httpx.Client(base_url=url, auth=login, headers=headers, timeout=_TIMEOUT) as client:
            yield Registry(client)
    except RegistryDownError as error:
        raise LineageError(f"the schema registry at {shown} {error}") from None
    except (httpx.HTTPError, httpx.InvalidURL) as error:
        raise LineageError(
            f"the schema registry at {shown} cannot be reached ({type(error).__name__})"
        ) from None
