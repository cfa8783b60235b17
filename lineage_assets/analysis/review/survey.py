"""The graph together with who said what, which is what most questions turn on."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import cached_property

from lineage_assets.analysis.review.item import Evidence
from lineage_assets.model.canonical import read_columns
from lineage_assets.model.dataset import Dataset
from lineage_assets.model.definition import Definition
from lineage_assets.model.findings import Finding
from lineage_assets.model.memory_graph import MemoryGraph
from lineage_assets.model.names import ColumnRef, DatasetRef, id_of
from lineage_assets.model.report import Claim, Statement

MOST_EVIDENCE = 5


class Survey:
    def __init__(self, claims: Iterable[Claim[Statement]]) -> None:
        self.claims = list(claims)
        self.graph = MemoryGraph(self.claims)
        self.datasets = self.graph.datasets(list(self.graph.names()))
        self.described: defaultdict[DatasetRef, list[tuple[str, Dataset]]] = defaultdict(list)
        self.makers: defaultdict[DatasetRef, set[str]] = defaultdict(set)
        """The sources that create or list each dataset, and so know that it exists."""
        for claim in sorted(self.claims, key=lambda claim: (claim.source, claim.unit)):
            said = claim.statement
            if isinstance(said, Dataset):
                self.described[self.graph.resolve(said.ref)].append((claim.source, said))
                if said.complete:
                    self.makers[self.graph.resolve(said.ref)].add(claim.source)
            elif isinstance(said, Definition) and said.creates and said.dataset:
                self.makers[self.graph.resolve(said.dataset)].add(claim.source)

    def label(self, ref: DatasetRef) -> str:
        """With its namespace only where it needs one: that of a file database differs between checkouts."""
        return id_of(ref) if self._spellings[ref.name.lower()] > 1 else ref.name

    def columns(self, ref: DatasetRef) -> set[str]:
        return {field.name.lower() for field in self.datasets[ref].fields}

    def are_distinct(self, one: DatasetRef, other: DatasetRef) -> bool:
        """One source knows both to exist, or one is made from the other."""
        linked = (one, other) in self._links or (other, one) in self._links
        return linked or not self.makers[one].isdisjoint(self.makers[other])

    def uses(self, ref: DatasetRef) -> list[Evidence]:
        """Where a name comes from."""
        label = self.label(ref)
        found = [Evidence(f"{by(d)} writes {label}", d.file, d.line) for d in self.graph.writers([ref])]
        if not found:
            found = [Evidence(f"{source} describes {label}") for source, _ in self.described[ref][:1]]
        if not self.makers[ref]:
            for reader in self.graph.readers([ref]):
                columns = listed(sorted(read_columns(reader).get(ref, ())))
                text = f"{by(reader)} reads {label}" + (f" ({columns})" if columns else "")
                found.append(Evidence(text, reader.file, line_of(reader, ref)))
        return at_most(found, 3)

    @cached_property
    def findings(self) -> list[Finding]:
        """Under canonical names. Those about a dataset that is not in the graph are left out."""

        def resolved(ref: ColumnRef) -> ColumnRef:
            return ref._replace(dataset=self.graph.resolve(ref.dataset))

        said = (claim.statement for claim in self.claims if isinstance(claim.statement, Finding))
        found = {replace(f, target=resolved(f.target), source=f.source and resolved(f.source)) for f in said}
        known = (one for one in found if one.target.dataset in self.datasets)
        return sorted(known, key=lambda one: (one.file, one.page or 0, one.line or 0, repr(one)))

    @cached_property
    def _spellings(self) -> Counter[str]:
        return Counter(ref.name.lower() for ref in self.datasets)

    @cached_property
    def _links(self) -> set[tuple[DatasetRef, DatasetRef | None]]:
        return {(ref, d.dataset) for d in self.graph.definitions() for ref in d.inputs}


def by(definition: Definition) -> str:
    return definition.job or definition.file or "a query"


def quoted(finding: Finding) -> list[Evidence]:
    page = f" on page {finding.page}" if finding.page else ""
    evidence = [Evidence(f"Claude quotes{page}: {finding.quotation}", finding.file, finding.line)]
    if finding.source and finding.text:
        evidence.append(Evidence(f"in Claude's words: {finding.text}"))
    if finding.unnamed:
        evidence.append(Evidence(f"the file does not name {listed(finding.unnamed)}; only the catalog does"))
    return evidence


def line_of(definition: Definition, ref: DatasetRef, column: str | None = None) -> int | None:
    edges = (e for e in definition.edges if e.source.dataset == ref and column in (None, e.source.column))
    return min((edge.line for edge in edges if edge.line), default=definition.line)


def listed(names: Sequence[str]) -> str:
    more = len(names) - MOST_EVIDENCE
    return ", ".join(names[:MOST_EVIDENCE]) + (f" and {more} more" if more > 0 else "")


def at_most(found: Sequence[Evidence], limit: int = MOST_EVIDENCE) -> list[Evidence]:
    more = len(found) - limit
    return [*found[:limit], Evidence(f"and {more} more")] if more > 1 else list(found)
