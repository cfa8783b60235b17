"""One definition for each job, out of what several sources say of it."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from datetime import datetime

from lineage_assets.model.canonical import Spelling, newest, written_columns
from lineage_assets.model.definition import Basis, Column, Definition, Edge, Gap
from lineage_assets.model.echoes import without_echoes
from lineage_assets.model.graph import Disagreement
from lineage_assets.model.names import ColumnRef
from lineage_assets.model.report import Claim, Ruling
from lineage_assets.model.rulings import ruled
from lineage_assets.model.variants import column_logic, meaning, unite

_TRUST = {basis: rank for rank, basis in enumerate(Basis)}
_PARSED = (Basis.RUNTIME, Basis.SCANNED)


@dataclass(frozen=True, slots=True)
class Reconciled:
    claim: Claim[Definition]
    """The result, credited to the most trusted source."""
    disagreements: tuple[Disagreement, ...] = ()
    overtaken: tuple[tuple[Claim[Definition], datetime], ...] = ()
    """Runs that no longer count, each with the time at which a scan found newer code."""


def reconcile(claims: Iterable[Claim[Definition]], rulings: Iterable[Ruling] = ()) -> list[Reconciled]:
    """Takes the definitions of one dataset under canonical dataset names, and answers in order of job."""
    by_job = defaultdict(list)
    claims = without_echoes(claims)
    for claim in sorted(claims, key=lambda claim: (_TRUST[claim.statement.basis], *newest(claim))):
        by_job[claim.statement.job].append(claim)
    found = []
    for job in sorted(by_job, key=lambda job: job or ""):
        rivals = by_job[job]
        if len(rivals) == 1:
            found.append(Reconciled(rivals[0]))
        elif job is not None:
            found.append(_reconcile_job(rivals))
        elif rivals[0].statement.dataset is None:
            found.extend(map(Reconciled, rivals))
        else:  # With no job's name, nothing says that they describe the same code.
            found.append(Reconciled(replace(rivals[0], statement=unite([c.statement for c in rivals]))))
    if verdicts := dict(sorted(verdict for ruling in rulings for verdict in ruling.verdicts)):
        return [
            replace(one, claim=replace(one.claim, statement=ruled(one.claim.statement, verdicts)))
            for one in found
        ]
    return found


class _Account:
    """All that one source says of a job on one basis."""

    def __init__(self, claims: Sequence[Claim[Definition]]) -> None:
        self.claims = claims
        self.definition = _unite_variants([claim.statement for claim in claims])
        self.basis = self.definition.basis
        self.whole_gaps = [gap for gap in self.definition.gaps if gap.column is None]
        self.columns: dict[str, Column] = {}
        self.edges: defaultdict[str | None, list[Edge]] = defaultdict(list)
        self.gaps: defaultdict[str, list[Gap]] = defaultdict(list)

    def index(self, spell: Spelling) -> None:
        definition = self.definition
        self.columns = {spell(column.name): column for column in definition.columns}
        for edge in definition.edges:
            self.edges[edge.column and spell(edge.column)].append(edge)
        for gap in definition.gaps:
            if gap.column is not None:
                self.gaps[spell(gap.column)].append(gap)
        for name in (*self.edges, *self.gaps):
            if name is not None:
                self.columns.setdefault(name, Column(name))

    @property
    def is_whole(self) -> bool:
        """It comes from the code, and accounts for all of it."""
        return self.basis in _PARSED and not self.whole_gaps

    def settles(self, name: str) -> bool:
        if name not in self.columns or self.gaps[name]:
            return False
        return (
            bool(self.edges[name]) or self.is_whole or (self.basis is Basis.DECLARED and not self.whole_gaps)
        )

    def edges_into(self, name: str | None) -> list[Edge]:
        guessed = self.basis is Basis.INFERRED
        return [
            replace(edge, column=name, inferred=guessed or edge.inferred)
            if guessed or edge.column != name
            else edge
            for edge in self.edges[name]
        ]


def _reconcile_job(claims: Sequence[Claim[Definition]]) -> Reconciled:
    grouped = defaultdict(list)
    for claim in claims:
        grouped[claim.statement.basis, claim.source].append(claim)
    accounts = [_Account(group) for group in grouped.values()]
    scan = next((account for account in accounts if account.basis is Basis.SCANNED), None)
    outdated = [account for account in accounts if scan and _is_outdated(account, scan)]
    believed = [account for account in accounts if account not in outdated]
    if scan and not outdated:
        _add_unseen_variants(believed, scan)
    names = _column_names(believed)
    spell = Spelling(names)
    for account in accounts:
        account.index(spell)
    definition = _merge(believed, names) if len(believed) > 1 else believed[0].definition
    return Reconciled(
        replace(believed[0].claims[0], statement=definition),
        tuple(_disagreements([*believed, *outdated], names)),
        tuple((claim, scan.claims[0].since) for account in outdated for claim in account.claims if scan),
    )


def _unite_variants(definitions: Sequence[Definition]) -> Definition:
    """The incremental SQL leads, since it usually holds all of the full SQL."""
    return unite(sorted(definitions, key=lambda definition: definition.variant != "incremental"))


def _is_outdated(run: _Account, scan: _Account) -> bool:
    """A run is better evidence than a scan only until a later scan finds that the code has changed."""
    if run.basis is not Basis.RUNTIME or scan.claims[0].since <= run.claims[0].since:
        return False
    scanned = scan.claims[0].statement
    ran = next((claim.statement for claim in run.claims if claim.statement.variant == scanned.variant), None)
    if ran is not None:
        return ran.code.split() != scanned.code.split() and meaning(ran) != meaning(scanned)
    ran = run.claims[0].statement
    if ran.variant and scanned.variant:
        return not scanned.gaps and column_logic(ran) != column_logic(scanned)
    return meaning(ran) != meaning(scanned)


def _add_unseen_variants(accounts: Sequence[_Account], scan: _Account) -> None:
    """A scan may hold the variant that has not run, such as the full SQL of a model that runs daily."""
    for run in accounts:
        ran = [claim.statement for claim in run.claims]
        if run.basis is Basis.RUNTIME and all(definition.variant for definition in ran):
            unseen = [
                replace(claim.statement, basis=run.basis, source=ran[0].source)
                for claim in scan.claims
                if claim.statement.variant not in ("", *(definition.variant for definition in ran))
                and not claim.statement.gaps
                and column_logic(claim.statement) == column_logic(ran[0])
            ]
            run.definition = _unite_variants([*ran, *unseen])


def _column_names(accounts: Sequence[_Account]) -> list[str]:
    """Those of each source in turn, up to one whose code decides the dataset's columns."""
    names: list[str] = []
    for account in accounts:
        definition = account.definition
        own = written_columns(definition)
        own += [gap.column for gap in definition.gaps if gap.column and gap.column not in own]
        if account.is_whole and definition.creates:
            known = {name.lower() for name in own}
            return list(dict.fromkeys(own + [name for name in names if name.lower() not in known]))
        known = {name.lower() for name in names}
        names += [name for name in dict.fromkeys(own) if name.lower() not in known]
    return names


def _merge(accounts: Sequence[_Account], names: Sequence[str]) -> Definition:
    whole = next((account for account in accounts if account.is_whole), None)
    rows = whole or next((account for account in accounts if account.edges[None]), accounts[0])
    coded = whole or next((account for account in accounts if account.definition.code), accounts[0])
    gaps = [] if whole else next((list(account.whole_gaps) for account in accounts if account.whole_gaps), [])
    columns, edges, used = [], [], {accounts[0], rows, coded}
    for name in names:
        having = [account for account in accounts if name in account.columns]
        winner = next((account for account in having if account.settles(name)), None) or next(
            (account for account in having if account.edges[name]), having[0]
        )
        # A guess is shown beside what is known, and closes no gap.
        known = having[0] if winner.basis is Basis.INFERRED else winner
        used |= {known, winner}
        column = known.columns[name] if known.columns[name].logic.steps else winner.columns[name]
        columns.append(column if column.name == name else replace(column, name=name))
        edges += _with_guesses(known.edges_into(name), winner.edges_into(name))
        gaps += known.gaps[name]
    guessing = [account for account in accounts if account.basis is Basis.INFERRED and not whole]
    edges += _with_guesses(rows.edges_into(None), [e for one in guessing for e in one.edges_into(None)])
    for account in accounts[: accounts.index(rows)]:
        inputs = set(rows.definition.inputs) if account.whole_gaps else set()
        edges += [edge for edge in account.edges_into(None) if edge.source.dataset not in inputs]
    reads = {read for account in used for read in account.definition.reads}
    return replace(
        coded.definition,
        columns=tuple(columns),
        edges=tuple(sorted(dict.fromkeys(edges), key=lambda edge: edge.sort_key)),
        reads=tuple(sorted(reads, key=lambda read: read.sort_key)),
        gaps=tuple(gaps),
        rows=(coded if rows in guessing and coded.definition.rows.steps else rows).definition.rows,
        basis=accounts[0].basis,
        source=accounts[0].definition.source,
        file=coded.definition.file or next((a.definition.file for a in accounts if a.definition.file), None),
    )


def _with_guesses(known: list[Edge], guessed: Iterable[Edge]) -> list[Edge]:
    flows = {(edge.source, edge.subtype) for edge in known}
    return [*known, *(edge for edge in guessed if (edge.source, edge.subtype) not in flows)]


def _disagreements(accounts: Sequence[_Account], names: Sequence[str]) -> Iterator[Disagreement]:
    for name in (*names, None):
        sure = [account for account in accounts if (account.settles(name) if name else account.is_whole)]
        for other in sure[1:]:
            best = sure[0]
            ours, theirs = _inputs(best, name), _inputs(other, name)
            if ours.keys() != theirs.keys():
                yield Disagreement(
                    best.definition.dataset,
                    best.definition.job,
                    name,
                    best.claims[0].source,
                    best.basis,
                    tuple(ours.values()),
                    other.claims[0].source,
                    other.basis,
                    tuple(theirs.values()),
                )


def _inputs(account: _Account, name: str | None) -> dict[object, ColumnRef]:
    """Value sources only: not every source can know the rest. Only one variant reads its own dataset."""
    if name is None:
        own = account.definition.dataset
        refs = [ColumnRef(ref) for ref in account.definition.inputs if ref != own]
    else:
        refs = [edge.source for edge in account.edges[name] if edge.subtype.type == "DIRECT"]
    return {(ref.dataset, (ref.column or "").lower()): ref for ref in sorted(refs, key=lambda r: r.sort_key)}
