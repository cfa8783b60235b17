"""How much one request may ask."""

import re
from collections.abc import Mapping

from lineage_assets.server.chat.archives import MAX_UPLOAD

MEGABYTE = 2**20
BODY_BYTES = 10 * MEGABYTE
LARGER: Mapping[str, int] = {
    r"/api/v1/webhooks/git": 25 * MEGABYTE,
    r"/api/v1/conversations/[^/]+/uploads": MAX_UPLOAD,
}
"""The limit for each pattern of paths that takes more."""

UNPACKED_BYTES = 50 * MEGABYTE
BATCH_EVENTS = 1000
PAGE, LARGEST_PAGE = 100, 5000
NODES = 1000
NAME_CHARACTERS = 1000
CHECK_FILES = 2000
CONVERSATIONS, READERS_CONVERSATIONS = 10_000, 1000
"""Read-only tokens get only a share, so that they cannot take all the room."""


def body_limit(path: str) -> int:
    return next((size for pattern, size in LARGER.items() if re.fullmatch(pattern, path)), BODY_BYTES)
