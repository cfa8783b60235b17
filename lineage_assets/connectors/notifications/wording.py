"""A notice as lines of text. Its length is bounded, and each name stays on its line."""

from collections.abc import Callable, Iterator

from lineage_assets.model.notice import Breakage, Casualty, Notice, StaleDashboard
from lineage_assets.model.wording import flattened

_LONGEST_NAME = 200


def one_line(text: str) -> str:
    return flattened("".join(c if c.isprintable() else " " for c in text), _LONGEST_NAME)


def paragraphs(notice: Notice, quote: Callable[[str], str], most: int) -> Iterator[str]:
    """Everything that a user wrote goes through `quote`. `most` limits each list."""
    for breakage in notice.breakages[:most]:
        yield "\n".join(_lines(breakage, lambda text: quote(one_line(text)), most))
    if len(notice.breakages) > most:
        yield f"And {len(notice.breakages) - most:,} more columns or datasets."
    for dashboard in notice.dashboards[:most]:
        yield "\n".join(_stale_lines(dashboard, lambda text: quote(one_line(text)), most))
    if len(notice.dashboards) > most:
        yield f"And {len(notice.dashboards) - most:,} more dashboards."
    for pipeline in notice.untraced[:most]:
        yield _untraced(pipeline, lambda text: quote(one_line(text)))
    if len(notice.untraced) > most:
        yield f"And {len(notice.untraced) - most:,} more pipelines."


def _untraced(pipeline: Casualty, quote: Callable[[str], str]) -> str:
    where = f" at {quote(pipeline.place)}" if pipeline.place else ""
    owners = f"owned by {quote(', '.join(pipeline.owners))}" if pipeline.owners else "no owner"
    return (
        f"{quote(pipeline.name)}{where} ({owners}) has no column lineage: {quote(pipeline.reason)}\n"
        "Run lineage gaps to see what depends on it, and how to close that."
    )


def _stale_lines(dashboard: StaleDashboard, quote: Callable[[str], str], most: int) -> Iterator[str]:
    where = f" at {quote(dashboard.url)}" if dashboard.url else ""
    owners = f"owned by {quote(', '.join(dashboard.owners))}" if dashboard.owners else "no owner"
    yield f"The dashboard {quote(dashboard.name)}{where} ({owners}) relies on stale or broken data:"
    yield from (f"- {quote(name)}: {quote(problem)}" for name, problem in dashboard.causes[:most])
    if len(dashboard.causes) > most:
        yield f"- and {len(dashboard.causes) - most:,} more"


def _lines(breakage: Breakage, quote: Callable[[str], str], most: int) -> Iterator[str]:
    what = "dataset" if breakage.column is None else "column"
    yield f"The {what} {quote(breakage.name)} is gone from {quote(breakage.source)}. That breaks:"
    for one in breakage.casualties[:most]:
        place = f" at {quote(one.place)}" if one.place else ""
        owners = f"owned by {quote(', '.join(one.owners))}" if one.owners else "no owner"
        yield f"- {quote(one.name)} ({owners}): {quote(one.reason)}{place}"
    if len(breakage.casualties) > most:
        yield f"- and {len(breakage.casualties) - most:,} more"
