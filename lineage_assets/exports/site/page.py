"""The page of one dataset or dashboard."""

from collections.abc import Iterable, Iterator, Sequence
from datetime import UTC, datetime
from urllib.parse import quote

from lineage_assets.analysis.changes import Kind
from lineage_assets.analysis.documents import Finding, Linked, Mention
from lineage_assets.analysis.history import history
from lineage_assets.analysis.status import State, span_text
from lineage_assets.exports.site.columns import DRAFT, column_origins, column_table, step_code
from lineage_assets.exports.site.diagram import diagram
from lineage_assets.exports.site.estate import Estate, Neighbours
from lineage_assets.exports.site.markup import bullets, code, link, paragraphs, section, table, text
from lineage_assets.model.dataset import Dataset, DatasetKind
from lineage_assets.model.definition import Definition, Origin
from lineage_assets.model.names import ColumnRef, DatasetRef
from lineage_assets.model.wording import place_text

_NEVER_BUILT = (DatasetKind.DASHBOARD, DatasetKind.CHART, DatasetKind.METRIC, DatasetKind.SEMANTIC_MODEL)
_MOST_CHANGES = 10
_LONGEST_REASON = 300


def page(estate: Estate, dataset: Dataset) -> list[str]:
    ref = dataset.ref
    writers, readers = estate.writers.get(ref, []), estate.readers.get(ref, [])
    inputs, consumers = estate.inputs.get(ref, {}), estate.consumers.get(ref, {})
    is_dashboard = dataset.kind is DatasetKind.DASHBOARD
    columns = column_table(estate, dataset)
    partial = "These are the columns that are known. There may be others."
    return [
        f"# {text(ref.name)}",
        link("All pages", "../README.md"),
        *_description(estate, dataset),
        bullets(f"**{name}:** {value}" for name, value in _facts(estate, dataset, writers) if value),
        *section("Lineage", diagram(estate, ref, inputs, consumers)),
        *section("Columns", partial if columns and not dataset.complete else "", columns),
        *section("Where each column comes from", column_origins(estate, dataset, writers)),
        *section("Which rows it holds", bullets(_row_steps(writers))),
        *section("Inputs", _datasets(estate, inputs)),
        *section("Consumers", _consumers(estate, consumers, readers, is_dashboard)),
        *section("Documents", _documents(estate.mentions.get(ref, []))),
        *section("Recent changes", _changes(estate, ref) if writers else ""),
        *section("Gaps", gap_table(writers)),
    ]


def _description(estate: Estate, dataset: Dataset) -> list[str]:
    if written := paragraphs(dataset.description or ""):
        return written
    draft = estate.drafts.get(ColumnRef(dataset.ref))
    return [f"{DRAFT} {text(draft)}" if draft else "*It has no description.*"]


def _facts(estate: Estate, dataset: Dataset, writers: Sequence[Definition]) -> Iterator[tuple[str, str]]:
    yield "Kind", kind_of(dataset) + (f" in {text(dataset.system)}" if dataset.system else "")
    yield "Owner", owners_of(dataset) or "none is recorded"
    if dataset.max_age is not None:
        yield "SLA", f"at most {span_text(dataset.max_age)} old"
    yield "Freshness", " ".join(_freshness(estate, dataset.ref))
    yield "Written by", "; ".join(_job(estate, writer) for writer in writers)
    yield "Tags", ", ".join(map(code, dataset.tags))
    yield "Also called", ", ".join(map(code, sorted({a.name for a in dataset.aliases} - {dataset.ref.name})))
    if dataset.url and dataset.url.startswith(("http://", "https://")):
        yield "Address", link(code(dataset.url), quote(dataset.url, safe=":/?=&%#+,", errors="replace"))


def _freshness(estate: Estate, ref: DatasetRef) -> Iterator[str]:
    built = estate.status.last_built.get(ref)
    if built:
        yield f"Last built on {_day(built)}."
    elif estate.datasets[ref].kind in _NEVER_BUILT:
        yield "That of its inputs."
    else:
        yield "No successful run is recorded."
    for problem in estate.problems.get(ref, ()):
        if problem.state is State.LATE and problem.since:
            yield f"**Late**: it was due on {_day(problem.since)}."
        else:
            reason = problem.reason.strip().partition("\n")[0][:_LONGEST_REASON].rstrip(".")
            yield f"**{problem.state.replace('_', ' ').capitalize()}**: {text(reason)}."
    if causes := estate.stale.get(ref):
        yield f"**Stale**: it relies on {', '.join(map(estate.link, causes))}."


def _job(estate: Estate, writer: Definition) -> str:
    job = estate.jobs.get(writer.job or "")
    name = writer.job or writer.file or writer.source
    notes = (
        f"in {code(writer.file)}" if writer.file and writer.file != name else "",
        f"on the schedule {code(job.schedule)}" if job and job.schedule else "",
        "" if writer.basis.origin is Origin.PARSED else f"({writer.basis.origin})",
    )
    return " ".join(filter(None, (code(name) or "a job with no name", *notes)))


def _row_steps(writers: Sequence[Definition]) -> Iterator[str]:
    for writer in writers:
        by = f" (in {code(writer.job)})" if writer.job and len(writers) > 1 else ""
        for step in writer.rows.steps:
            kind = f"{step.clause.replace('_', ' ').capitalize()}: " if step.clause else ""
            yield kind + step_code(step.code) + by


def _datasets(estate: Estate, refs: Neighbours) -> str:
    rows = [
        (
            estate.link(ref) + " (inferred)" * is_guess,
            kind_of(estate.datasets[ref]),
            owners_of(estate.datasets[ref]),
        )
        for ref, is_guess in refs.items()
    ]
    return table(("Name", "Kind", "Owner"), rows)


def _consumers(estate: Estate, consumers: Neighbours, readers: Sequence[Definition], is_end: bool) -> str:
    jobs = sorted({reader.job or reader.file or "" for reader in readers if not reader.dataset} - {""})
    blocks = (
        _datasets(estate, consumers),
        bullets(f"{code(job)}, which writes no known dataset" for job in jobs),
    )
    return "\n\n".join(filter(None, blocks)) or ("" if is_end else "Nothing that was scanned reads it.")


def _documents(mentions: Sequence[tuple[Linked, Mention]]) -> str:
    rows = [(document_of(linked), mention.where, _said(mention)) for linked, mention in mentions]
    return table(("Document", "Place", "Names"), rows)


def _said(mention: Mention) -> str:
    what = code(mention.column) if mention.column else "this dataset"
    if mention.finding is Finding.GONE:
        return f"**Out of date**: there is no column {what}"
    return f"{what}, or another of that name" if mention.finding is Finding.AMBIGUOUS else what


def _changes(estate: Estate, ref: DatasetRef) -> str:
    """The first record is no change, and its date would differ in every store that is filled afresh."""
    rows = [
        (_day(event.at), code(change.column or ""), text(change.summary), code((event.commit or "")[:10]))
        for event in history(estate.graph, ColumnRef(ref)).events
        for change in event.differences
        if change.kind is not Kind.NEW
    ]
    listed = table(("Date", "Column", "Change", "Commit"), rows[:_MOST_CHANGES])
    more = len(rows) - _MOST_CHANGES
    return f"{listed}\n\nAnd {more} more, which `lineage history` lists." if more > 0 else listed


def gap_table(definitions: Iterable[Definition]) -> str:
    rows = [
        (
            code(gap.column or ""),
            gap.kind.replace("_", " "),
            text(gap.message),
            code(place_text(d.file, gap.line) or d.job or ""),
        )
        for d in definitions
        for gap in d.gaps
    ]
    return table(("Column", "Kind", "What could not be traced", "Place"), list(dict.fromkeys(rows)))


def document_of(linked: Linked) -> str:
    title, file = linked.document.title, code(linked.document.file)
    return f"{text(title)} ({file})" if title else file


def kind_of(dataset: Dataset) -> str:
    return {DatasetKind.API: "API", DatasetKind.ML_MODEL: "ML model"}.get(
        dataset.kind, dataset.kind.replace("_", " ")
    )


def owners_of(dataset: Dataset) -> str:
    return ", ".join(map(code, dataset.owners))


def _day(moment: datetime) -> str:
    return f"{moment.astimezone(UTC):%Y-%m-%d}"
