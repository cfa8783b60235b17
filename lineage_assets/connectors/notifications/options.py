"""The `notify` key of lineage.yaml."""

import re
from typing import Annotated, Literal, Self

from pydantic import AfterValidator, Field, SecretStr, model_validator

from lineage_assets.model.options import Options, Texts

_ADDRESS = re.compile(r"[\w.!#$%&'*+/=?^`{|}~-]+@[\w-]+(\.[\w-]+)*", re.ASCII)


def _address(text: str) -> str:
    if not _ADDRESS.fullmatch(text):
        raise ValueError("it must be an address such as data@example.com; write several as a list")
    return text


def _addresses(texts: tuple[str, ...]) -> tuple[str, ...]:
    return tuple(dict.fromkeys(map(_address, texts)))


class Route(Options):
    """Where one owner is told."""

    webhook: SecretStr | None = None
    email: Annotated[Texts, AfterValidator(_addresses)] = ()

    @model_validator(mode="after")
    def _leads_somewhere(self) -> Self:
        if self.webhook is None and not self.email:
            raise ValueError("it needs a `webhook` or an `email`")
        return self


class Smtp(Options):
    host: str
    port: Annotated[int, Field(ge=1, le=65535)] | None = None
    security: Literal["starttls", "tls", "none"] = "starttls"
    username: str | None = None
    password: SecretStr | None = None
    sender: Annotated[str, AfterValidator(_address)] = Field(alias="from")

    @model_validator(mode="after")
    def _can_sign_in(self) -> Self:
        if (self.username is None) != (self.password is None):
            raise ValueError("`username` and `password` go together")
        if self.password and self.security == "none":
            raise ValueError("with `security: none` the password would be sent unencrypted")
        return self


class Notify(Options):
    owners: dict[str, Route] = Field(default_factory=dict)
    fallback: Route | None = None
    smtp: Smtp | None = None

    @model_validator(mode="after")
    def _can_send_mail(self) -> Self:
        if self.smtp is None and any(
            route and route.email for route in (*self.owners.values(), self.fallback)
        ):
            raise ValueError("an `email` needs `smtp`, with a `host` and a `from`")
        return self
