"""An answer, one window at a time. The window cuts each of its lists."""

from collections.abc import Callable, Sized

from lineage_assets.model.document import Json

Paged = Callable[[slice], tuple[Json, dict[str, int]]]
"""Gives the answer within a window, and the whole length of each list."""


def paged(answer: Json) -> Paged:
    lists = {key: value for key, value in answer.items() if isinstance(value, list)}
    return paged_by(lambda window: answer | {key: value[window] for key, value in lists.items()}, **lists)


def paged_by(to_dict: Callable[[slice], Json], /, **lists: Sized) -> Paged:
    """For an answer that is costly to write out whole."""
    return lambda window: (to_dict(window), {key: len(value) for key, value in lists.items()})
