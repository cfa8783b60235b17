"""Addresses of the explorer's pages, for the places outside it that link to them."""

import os
from urllib.parse import quote, urlencode, urlsplit

from lineage_assets.model.names import DatasetRef

SETTING = "LINEAGE_EXPLORER_URL"


def explorer_url() -> str | None:
    """Where people reach `lineage serve`. None unless it is set to an http or https address.

    A user name, password or query is left out, since links are written where many can read them.
    """
    try:
        parts = urlsplit(os.environ.get(SETTING, "").strip())
    except ValueError:
        return None
    if parts.scheme not in ("http", "https") or not parts.hostname:
        return None
    address = f"{parts.scheme}://{parts.netloc.rpartition('@')[2]}{parts.path.rstrip('/')}"
    return quote(address, safe=":/%[]")


def page_url(base: str, dataset: DatasetRef, column: str | None = None) -> str:
    """Names are percent-encoded, so the address is safe in Markdown and in an HTML attribute."""
    view = {"dataset": dataset.name, "namespace": dataset.namespace, "column": column}
    query = urlencode({key: value for key, value in view.items() if value}, errors="replace")
    return f"{base.rstrip('/')}/?{query}"
