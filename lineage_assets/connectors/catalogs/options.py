"""One entry under `exports` in lineage.yaml."""

import re
from pathlib import PurePosixPath
from typing import Annotated, Self

from pydantic import AfterValidator, SecretStr, model_validator

from lineage_assets.analysis.paths import Direction
from lineage_assets.model.errors import LineageError
from lineage_assets.model.options import Cron, Options


def _format(text: str) -> str:
    from lineage_assets.exports.formats import format_named

    try:
        return format_named(text).name
    except LineageError as error:
        raise ValueError(str(error)) from None


def _url(text: str) -> str:
    if not re.fullmatch(r"https?://[^\s/@?#]+(/[^\s?#]*)?", text.strip()):
        raise ValueError("it must start with http:// or https://, and hold no user name and no `?`")
    return text.strip()


def _path(text: str) -> str:
    path = PurePosixPath(text.replace("\\", "/"))
    is_folder = not path.parts or text.endswith(("/", "\\"))
    if is_folder or path.is_absolute() or {"..", ".git"} & {part.lower() for part in path.parts}:
        raise ValueError("it must name a file inside the repository, from its root")
    return str(path)


def _branch(text: str) -> str:
    if not re.fullmatch(r"\w[\w./+-]*", text):
        raise ValueError("it must be the name of a branch")
    return text


class Publication(Options):
    format: Annotated[str, AfterValidator(_format)]
    trace: str | None = None
    direction: Direction = Direction.UP
    rows: bool = False
    schedule: Cron | None = None

    git: str | None = None
    branch: Annotated[str, AfterValidator(_branch)] | None = None
    path: Annotated[str, AfterValidator(_path)] | None = None

    url: Annotated[str, AfterValidator(_url)] | None = None
    token: SecretStr | None = None
    username: str | None = None
    password: SecretStr | None = None

    @model_validator(mode="after")
    def _leads_to_one_place(self) -> Self:
        from lineage_assets.connectors.catalogs.pushes import PUSHES

        if (self.git is None) == (self.url is None):
            raise ValueError("it needs either `git`, a repository, or `url`, a catalog")
        if self.url and self.format not in PUSHES:
            raise ValueError(f"with `url`, `format` is one of {', '.join(PUSHES)}")
        needs = {"branch": "git", "path": "git", "direction": "trace", "rows": "trace", "token": "url"}
        for key, other in (
            *needs.items(),
            ("username", "url"),
            ("username", "password"),
            ("password", "username"),
        ):
            if key in self.model_fields_set and getattr(self, other) is None:
                raise ValueError(f"`{key}` needs `{other}`")
        if self.token and self.password:
            raise ValueError("give `token` or `password`, not both")
        return self
