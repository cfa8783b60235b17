"""What lineage.yaml and people's decisions mean for one side of a check, which reaches no server."""

from dataclasses import dataclass, replace
from datetime import UTC, datetime

from lineage_assets.connectors.git.repository import repository_of
from lineage_assets.model.aliases import mentions
from lineage_assets.model.catalog import Catalog
from lineage_assets.model.definition import Basis, Definition
from lineage_assets.model.lineage import Lineage
from lineage_assets.model.memory_graph import MemoryGraph
from lineage_assets.model.report import Claim, Statement
from lineage_assets.model.rulings import doubted, guesses, ruled
from lineage_assets.model.source import Plan, Source
from lineage_assets.model.stated_names import aliases_for
from lineage_assets.sync.config import Config
from lineage_assets.sync.decisions import load_decisions
from lineage_assets.sync.ownership import Checkout, Ownership
from lineage_assets.sync.paths import Options
from lineage_assets.sync.project import Project
from lineage_assets.sync.sources import local_path, local_setting

# A change may edit lineage.yaml, so a check obeys no key that reaches a server or runs a program.
_NOT_IN_A_CHECK = (
    "url",
    "brokers",
    "topic",
    "topics",
    "registry",
    "username",
    "password",
    "token",
    "settings",
    "compile",
)
_RECORDS = ("query_log", "openlineage", "files")
"""The kinds that hold no code, and whose files are often not in git."""


@dataclass(frozen=True)
class _Owned:
    inner: Source
    ownership: Ownership

    @property
    def name(self) -> str:
        return self.inner.name

    def plan(self, known: Catalog) -> Plan:
        plan = self.inner.plan(known)
        return replace(plan, units=[self.ownership.applied(unit) for unit in plan.units])


def listed_sources(
    config: Config, options: Options, is_borrowed: bool, owners: bool = False
) -> tuple[list[Source], list[str]]:
    """The sources that are files of this checkout, dbt's first, and what is said of the others.

    Code that is missing would make all of the other side look new, and so safe. That is an error, unless
    the file is borrowed from a later revision, which may have added that code.
    `owners` adds those of lineage.yaml and CODEOWNERS, as a scan does.
    """
    sources, others, warnings = [], [], []
    with_lineage = (entry for entry in config.sources if entry.kind != "documents")
    for entry in sorted(with_lineage, key=lambda entry: entry.kind != "dbt"):
        path = local_path(config, entry)
        if path is None:
            others.append(entry.name)
        elif not path.exists() and (entry.kind in _RECORDS or (is_borrowed and entry.kind != "dbt")):
            warnings.append(f"{entry.name} is left out, since {path} does not exist.")
        else:
            given = {key: value for key, value in entry.section.value.items() if value is not None}
            keys = {key: value for key, value in given.items() if key not in _NOT_IN_A_CHECK}
            read = replace(entry.section, value=options.keys_for(entry.kind) | keys).read()
            source = read.source(replace(local_setting(config, entry, read), for_check=True))
            if owners:
                root = repository_of(path)
                checkout = Checkout(root, "", root, path) if root else None
                source = _Owned(source, Ownership(read.owners, checkout))
            sources.append(source)
    if others:
        warnings.append(f"A check reads only this checkout's files, and so leaves out {', '.join(others)}.")
    return sources, warnings


def as_decided(lineage: Lineage, project: Project) -> Lineage:
    """With names joined as people said, accepted guesses counting, and the open ones casting doubt."""
    decisions = load_decisions(project.decisions_file)
    stated = decisions.names_after(project.stated_names())
    statements: list[Statement] = [*lineage.definitions, *lineage.datasets, *lineage.jobs]
    if stated.datasets or stated.namespaces:
        statements += aliases_for(stated, (one for said in statements for one in mentions(said, "")))[0]
    elif not any(guesses(d) and (decisions.verdicts or _is_not_sql(d)) for d in lineage.definitions):
        return lineage
    now = datetime.now(UTC)
    graph = MemoryGraph(Claim(said, "", "", now) for said in statements)
    definitions = (ruled(definition, decisions.verdicts) for definition in graph.definitions())
    described = {graph.resolve(dataset.ref) for dataset in lineage.datasets}
    datasets = graph.datasets(list(graph.names())).values()
    return replace(
        lineage,
        definitions=tuple(doubted(d) if _is_not_sql(d) else d for d in definitions),
        datasets=tuple(dataset for dataset in datasets if dataset.ref in described or dataset.aliases),
    )


def _is_not_sql(definition: Definition) -> bool:
    """A check resolves SQL again under the changed schemas, so it does not lean on guesses about it."""
    return definition.basis is Basis.INFERRED or definition.dialect in (None, "python")
