"""A parameter that a route does not take, or takes only once, is refused: it would be passed over."""

from collections.abc import Iterator
from typing import get_args, get_origin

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
    if route.name in _TAKE_ANY:
        return
    taken = dict(_parameters(route.dependant))
    other = next((key for key, value in request.query_params.items() if value and key not in taken), None)
    if other is not None:
        known = f"It takes {', '.join(taken)}." if taken else "It takes no parameters."
        raise HTTPException(422, f"This route does not take `{other}`. {known}")
    for key in request.query_params:
        if not taken.get(key, True) and len(set(request.query_params.getlist(key))) > 1:
            raise HTTPException(422, f"This route takes only one `{key}`.")


def _parameters(dependant: Dependant) -> Iterator[tuple[str, bool]]:
    """Each name, and whether it takes a list."""
    for field in dependant.query_params:
        hint = field.field_info.annotation
        yield field.alias, any(get_origin(one) is list for one in (hint, *get_args(hint)))
    for inner in dependant.dependencies:
        yield from _parameters(inner)


ONLY_KNOWN = Depends(_refuse_others)
