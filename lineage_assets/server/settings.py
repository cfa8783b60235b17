"""Where the server listens, and whom it lets in. Secrets come only from the environment."""

import os
import re
from dataclasses import dataclass, field
from ipaddress import ip_address
from typing import Self
from urllib.parse import urlsplit

from lineage_assets.model.errors import LineageError
from lineage_assets.model.links import explorer_url

READ_TOKEN, WRITE_TOKEN = "LINEAGE_READ_TOKEN", "LINEAGE_WRITE_TOKEN"
ROWS_TOKEN = "LINEAGE_ROWS_TOKEN"
WEBHOOK_SECRET = "LINEAGE_WEBHOOK_SECRET"
SHORTEST_SECRET = 16

_SECRET = re.compile(rf"[!-~]{{{SHORTEST_SECRET},}}")
_MAKE_ONE = 'Make one with: python -c "import secrets; print(secrets.token_urlsafe())"'


@dataclass(frozen=True)
class Settings:
    host: str = "127.0.0.1"
    allowed_hosts: tuple[str, ...] = ()
    """Names by which it is reached, besides its addresses, `localhost` and `public_url`."""
    public_url: str | None = None
    read_tokens: tuple[str, ...] = field(default=(), repr=False)
    write_tokens: tuple[str, ...] = field(default=(), repr=False)
    webhook_secret: str | None = field(default=None, repr=False)
    rows_tokens: tuple[str, ...] = field(default=(), repr=False)
    """They may read, and see rows. A write token may not: every job that posts its events holds one."""

    def __post_init__(self) -> None:
        secrets = [(READ_TOKEN, one) for one in self.read_tokens]
        secrets += [(WRITE_TOKEN, one) for one in self.write_tokens]
        secrets += [(ROWS_TOKEN, one) for one in self.rows_tokens]
        secrets += [(WEBHOOK_SECRET, self.webhook_secret)] if self.webhook_secret else []
        for name, secret in secrets:
            if not _SECRET.fullmatch(secret):
                raise LineageError(
                    f"{name} needs {SHORTEST_SECRET} or more ASCII characters, with no spaces. {_MAKE_ONE}"
                )
        if set(self.read_tokens) & set(self.write_tokens):
            raise LineageError(f"{READ_TOKEN} and {WRITE_TOKEN} hold the same token. Give each its own.")
        exposed = next((name for name in (self.host, *self.names) if not is_loopback(name)), None)
        if exposed is not None and not self.has_tokens:
            raise LineageError(
                f"Other machines could reach the server at '{exposed}', so it needs a token. "
                f"Set {READ_TOKEN} or {WRITE_TOKEN}. {_MAKE_ONE}"
            )

    @classmethod
    def from_environment(cls, host: str, allowed_hosts: tuple[str, ...] = ()) -> Self:
        def listed(name: str) -> tuple[str, ...]:
            return tuple(filter(None, map(str.strip, os.environ.get(name, "").split(","))))

        secret = os.environ.get(WEBHOOK_SECRET, "").strip() or None
        reading, writing = listed(READ_TOKEN), listed(WRITE_TOKEN)
        return cls(host, allowed_hosts, explorer_url(), reading, writing, secret, listed(ROWS_TOKEN))

    @property
    def has_tokens(self) -> bool:
        return bool(self.read_tokens or self.write_tokens or self.rows_tokens)

    @property
    def names(self) -> set[str]:
        """Those that the user gave it."""
        return {host_in(given) for given in (*self.allowed_hosts, self.public_url) if given} - {""}


def host_in(address: str) -> str:
    """The host of a URL or of a Host header, in lower case. Empty if there is none."""
    try:
        return (urlsplit(address if "://" in address else f"//{address}").hostname or "").rstrip(".")
    except ValueError:
        return ""


def is_loopback(host: str) -> bool:
    try:
        return ip_address(host).is_loopback
    except ValueError:
        return host.lower() == "localhost"
