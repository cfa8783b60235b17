"""A parameter that a route does not take is refused. Ignoring it would answer another question."""

from collections.abc import Iterator

from fastapi import Depends, HTTPException, Request
from fastapi.dependencies.models import Dependant

_TAKE_ANY = frozenset(
    (
        # Their callers are other systems, which may add parameters of their own.
        *("health", "post_event", "post_events", "git_push"),
        # The explorer sends these its whole view.
        *("download_view", "export_formats"),
    )
)


async def _refuse_others(request: Request) -> None:
    route = request.scope["route"]
    taken = dict.fromkeys(_names(route.dependant))
    other = next((key for key, value in request.query_params.items() if value and key not in taken), None)
    if other is not None and route.name not in _TAKE_ANY:
        known = f"It takes {', '.join(taken)}." if taken else "It takes no parameters."
        raise HTTPException(422, f"This route does not take `{other}`. {known}")


def _names(dependant: Dependant) -> Iterator[str]:
    yield from (field.alias for field in dependant.query_params)
    for inner in dependant.dependencies:
        yield from _names(inner)


ONLY_KNOWN = Depends(_refuse_others)
