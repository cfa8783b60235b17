"""Reads the labelled cases in cases/, and puts labels and results in one form: a set of facts.

A file maps each case's name to:

    with    the dialect (`generic` for none), then optionally a schema from schemas.yaml
    sql     the code
    want    the whole answer, as clauses that end at a semicolon or a line's end
    show    optional details that sources carry: `subtype` (`t.a:JOIN`), `path` (`t.a/field`),
            `masking` (`t.a!`), `inferred` (`t.a~`)
    runs    `false` where DuckDB cannot run a case of its dialect here, as when it reads a file

The clauses of `want`:

    into NAME [by JOB]    what follows is about this dataset; at first, and after `into -`, a bare SELECT.
                          Jobs are compared only in a case that names one
    COLUMN = A B ? C      a written column, its value sources and, after `?`, its steering sources.
                          The column `*` stands for those that cannot be named
    rows A B              the sources of row edges
    reads A B             all of the case's reads; not compared if left out
    gaps KIND KIND|KIND   all of the case's kinds of gap; none if left out

`t.a,b` is short for `t.a t.b`, `t.*` is the table as a whole, and `%20` is a space. Case is ignored.
"""

import re
from dataclasses import dataclass, field
from pathlib import Path
from urllib.parse import unquote

import yaml

from lineage_assets.model.definition import EdgeKind

HERE = Path(__file__).parent
SCHEMAS = yaml.safe_load((HERE / "schemas.yaml").read_text(encoding="utf-8"))
BARE = "-"


@dataclass
class Case:
    name: str
    sql: str
    dialect: str | None
    schema: dict | None
    show: set = field(default_factory=set)
    runs: bool = True
    facts: set = field(default_factory=set)
    gaps: list = field(default_factory=list)
    """For each expected gap, the kinds that it may have."""
    order: dict = field(default_factory=dict)
    """Each dataset's columns, as listed."""


def load_cases():
    cases = []
    for path in sorted((HERE / "cases").glob("*.yaml")):
        text = path.read_text(encoding="utf-8")
        entries = yaml.load(text, getattr(yaml, "CSafeLoader", yaml.SafeLoader))
        assert len(entries) == len(re.findall(r"^[^\s#]", text, re.M)), f"{path.name} repeats a name"
        cases += [_case(f"{path.stem}/{name}", entry) for name, entry in entries.items()]
    return cases


def _case(name, entry):
    assert entry.keys() <= {"with", "sql", "want", "show", "runs"}, name
    dialect, _, schema = entry["with"].partition(" ")
    case = Case(
        name,
        entry["sql"],
        None if dialect == "generic" else dialect,
        SCHEMAS[schema] if schema else None,
        set(entry.get("show", "").split()),
        entry.get("runs", True),
    )
    dataset = place = BARE
    for clause in re.split(r"[;\n]", entry["want"].lower()):
        match clause.split():
            case []:
                pass
            case [column, "=", *sources]:
                _add_column(case, dataset, place, unquote(column), " ".join(sources))
            case ["into", dataset]:
                place = dataset = unquote(dataset)
            case ["into", dataset, "by", job]:
                place = f"{dataset} by {job}"
                case.show.add("job")
            case ["rows", *sources]:
                case.facts |= {f"{place}: rows {source}" for source in _expand(sources)}
            case ["reads", *sources]:
                case.facts |= {f"reads {source}" for source in _expand(sources)}
                case.show.add("reads")
            case ["gaps", *kinds]:
                case.gaps += [set(kind.split("|")) for kind in kinds]
            case _:
                raise ValueError(f"{name}: cannot read '{clause}'")
    return case


def _add_column(case, dataset, place, target, sources):
    column = target.partition("/")[0]
    if column != "*":
        case.facts.add(f"{place}: writes {column}")
        case.order.setdefault(dataset, {})[column] = None
    values, _, steering = sources.partition("?")
    case.facts |= {f"{place}: {target} = {source}" for source in _expand(values.split())}
    case.facts |= {f"{place}: {target} ? {source}" for source in _expand(steering.split())}


def _expand(sources):
    for source in sources:
        first, *others = unquote(source).split(",")
        yield first
        yield from (f"{first.rpartition('.')[0]}.{other}" for other in others)


def facts_of(definitions, show):
    facts = set()
    for definition in definitions:
        place = dataset_label(definition.dataset)
        if "job" in show and definition.job:
            place += f" by {definition.job}"
        facts |= {f"{place}: writes {column.name}" for column in definition.columns}
        facts |= {f"{place}: {_edge(edge, show)}" for edge in definition.edges if not edge.implied}
        if "reads" in show:
            facts |= {f"reads {dataset_label(read.dataset)}.{read.column}" for read in definition.reads}
    return {fact.lower() for fact in facts}


def dataset_label(dataset):
    if dataset is None:
        return BARE
    if dataset.namespace == "file":
        return f"file:{dataset.name}"
    return f"{dataset.namespace}/{dataset.name}" if dataset.namespace else dataset.name


def _edge(edge, show):
    source = f"{dataset_label(edge.source.dataset)}.{edge.source.column or '*'}"
    target = edge.column or "*"
    if "path" in show:
        source = "/".join((source, *edge.source.path))
        target = "/".join((target, *edge.path))
    if "subtype" in show:
        source += f":{edge.subtype}"
    if "masking" in show and edge.masking:
        source += "!"
    if "inferred" in show and edge.inferred:
        source += "~"
    if edge.subtype.kind is EdgeKind.ROWS:
        return f"rows {source}"
    return f"{target} {'=' if edge.subtype.kind is EdgeKind.VALUE else '?'} {source}"
