"""Every page of the site, by its path. The same graph always gives the same text."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence

from lineage_assets.analysis.documents import Finding, Linked
from lineage_assets.exports.site.columns import DRAFT
from lineage_assets.exports.site.estate import Estate
from lineage_assets.exports.site.markup import bullets, code, link, section, table, text
from lineage_assets.exports.site.page import document_of, gap_table, kind_of, owners_of, page
from lineage_assets.model.dataset import Dataset, DatasetKind
from lineage_assets.model.graph import Graph
from lineage_assets.model.names import ColumnRef
from lineage_assets.model.prose import GENERATED
from lineage_assets.model.wording import flattened

_LONGEST_SUMMARY = 140
_FIRST = (DatasetKind.DASHBOARD, DatasetKind.TABLE, DatasetKind.VIEW)


def pages(
    graph: Graph, documents: Sequence[Linked] = (), drafts: Mapping[ColumnRef, str] | None = None
) -> dict[str, str]:
    """`drafts` stand in for missing descriptions, and are marked as drafts."""
    estate = Estate(graph, documents, drafts or {})
    found = {"README.md": _index(estate)}
    if documents:
        found["documents.md"] = _documents(estate)
    if gaps := _gaps(estate):
        found["gaps.md"] = gaps
    found |= {estate.addresses[ref]: page(estate, dataset) for ref, dataset in estate.datasets.items()}
    return {path: "\n\n".join((stamp(path), *filter(None, blocks))) + "\n" for path, blocks in found.items()}


def stamp(path: str) -> str:
    """A page's first line. It holds the path, so that a person's copy of a page is not taken for ours."""
    return f"{GENERATED} as {path.replace('--', '-')}. Edits will be lost. -->"


def _index(estate: Estate) -> list[str]:
    by_kind: defaultdict[DatasetKind, list[Dataset]] = defaultdict(list)
    for dataset in estate.datasets.values():
        by_kind[dataset.kind].append(dataset)
    blocks = ["# Data documentation", bullets(_notes(estate))]
    for kind in dict.fromkeys((*_FIRST, *DatasetKind)):
        if datasets := by_kind[kind]:
            name = kind_of(datasets[0])
            title = name[0].upper() + name[1:] + ("es" if name.endswith("x") else "s")
            rows = [(estate.link(one.ref, up=""), owners_of(one), _summary(estate, one)) for one in datasets]
            blocks += section(title, table(("Name", "Owner", "Description"), rows))
    return blocks


def _notes(estate: Estate) -> Iterator[str]:
    if estate.documents:
        old = sum(bool(linked.found(Finding.GONE)) for linked in estate.documents)
        yield f"{link('Documents', 'documents.md')}: {len(estate.documents)} scanned, {old} out of date."
    if gaps := sum(len(writer.gaps) for writers in estate.writers.values() for writer in writers):
        yield f"{link('Gaps', 'gaps.md')}: {gaps}, where the lineage could not be traced."


def _summary(estate: Estate, dataset: Dataset) -> str:
    written = (dataset.description or "").strip()
    short = text(flattened(written or estate.drafts.get(ColumnRef(dataset.ref), ""), _LONGEST_SUMMARY))
    return short if written or not short else f"{DRAFT} {short}"


def _documents(estate: Estate) -> list[str]:
    def names(finding: Finding) -> str:
        rows = [
            (document_of(linked), mention.where, code(mention.name))
            for linked in estate.documents
            for mention in linked.found(finding)
        ]
        return table(("Document", "Place", "Name"), rows)

    def named(linked: Linked) -> str:
        refs = dict.fromkeys(one.dataset for one in linked.found(Finding.NAMED) if one.dataset)
        return ", ".join(estate.link(ref, up="") for ref in refs) or "none"

    gone, unknown = names(Finding.GONE), names(Finding.UNKNOWN)
    unread = [one for one in estate.documents if one.document.problem]
    return [
        "# Documents",
        link("All pages", "README.md"),
        *section("Out of date", gone and "These name a table or column that is not there.", gone),
        *section(
            "Not found", unknown and "These tables were never scanned, though their schemas were.", unknown
        ),
        *section(
            "Not read in full", bullets(f"{document_of(d)}: {text(d.document.problem)}" for d in unread)
        ),
        *section(
            "What each names",
            table(("Document", "Datasets"), [(document_of(one), named(one)) for one in estate.documents]),
        ),
    ]


def _gaps(estate: Estate) -> list[str]:
    counts = {ref: sum(len(d.gaps) for d in writers) for ref, writers in estate.writers.items() if ref}
    rows = [(estate.link(ref, up=""), str(count)) for ref, count in counts.items() if count]
    blocks = [
        *section("In datasets", table(("Dataset", "Gaps"), rows)),
        *section("In code whose output is not known", gap_table(estate.writers.get(None, ()))),
    ]
    intro = "Behind a gap there may be inputs and consumers that no page shows."
    return ["# Gaps", link("All pages", "README.md"), intro, *blocks] if blocks else []
