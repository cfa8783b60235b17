"""The engine against answers that were written down before it ran. labelled.py describes the format."""

import json
from dataclasses import replace

import duckdb
import pytest

from lineage_assets.model.catalog import MemoryCatalog, Table
from lineage_assets.model.names import DatasetRef, split_name
from lineage_assets.sql import analyze_sql, reanalyze
from tests.sql.labelled import BARE, SCHEMAS, dataset_label, facts_of, load_cases

CASES = load_cases()


def each(cases):
    return pytest.mark.parametrize("case", cases, ids=lambda case: case.name)


@each(CASES)
def test_lineage_is_exact(case):
    lineage = analyze_sql(case.sql, case.dialect, case.schema)
    faults = differences(case.facts, facts_of(lineage.definitions, case.show))
    kinds = {gap.kind for gap in lineage.gaps}
    faults += [f"missing  gap {'|'.join(sorted(gap))}" for gap in case.gaps if not gap & kinds]
    allowed = set().union(*case.gaps)
    faults += [f"extra    gap {gap.kind}: {gap.message}" for gap in lineage.gaps if gap.kind not in allowed]
    faults = faults or misordered(case, lineage) or changed_by_reanalysis(lineage, case.schema)
    if faults:
        pytest.fail("\n".join([f"[{case.dialect}] {case.sql.strip()}", *faults]), pytrace=False)


@each([case for case in CASES if case.dialect == "duckdb" and case.runs])
def test_duckdb_accepts_the_case(case, shop):
    with shop.cursor() as cursor:
        cursor.begin()
        cursor.execute(case.sql)
        if BARE in case.order and not case.gaps:
            assert len(cursor.description) == len(case.order[BARE])


@pytest.fixture(scope="module")
def shop():
    with duckdb.connect(config={"enable_external_access": False, "threads": 1}) as connection:
        for table, columns in SCHEMAS["shop"].items():
            connection.execute(f"CREATE TABLE {table} ({', '.join(map(' '.join, columns.items()))})")
        yield connection


def test_shared_cases_are_exact(shared_data):
    lines = (shared_data / "sql_cases" / "cases.jsonl").read_text(encoding="utf-8").splitlines()
    assert lines
    faults = [f"{case['id']}: {fault}" for case in map(json.loads, lines) for fault in shared_faults(case)]
    assert not faults, "\n".join(faults)


def shared_faults(case):
    lineage = analyze_sql(case["sql"], case["dialect"], case["schema"])
    if case.get("gap"):
        return [] if lineage.gaps else ["missing  gap"]
    place = next(iter(case["direct"])).rpartition(".")[0] or BARE
    facts = {f"{place}: rows {source}" for source in case["rows"]}
    for key, sign in (("direct", "="), ("shaping", "?")):
        for target, sources in case[key].items():
            column = target.rpartition(".")[2]
            facts |= {f"{place}: writes {column}", *(f"{place}: {column} {sign} {s}" for s in sources)}
    faults = differences({fact.lower() for fact in facts}, facts_of(lineage.definitions, set()))
    faults += [f"extra    gap {gap.kind}: {gap.message}" for gap in lineage.gaps]
    return faults or changed_by_reanalysis(lineage, case["schema"])


def test_columns_that_differ_only_by_case_stay_apart():
    schema = {"locks": {"Toll": "INT", "toll": "INT"}}
    (definition,) = analyze_sql('SELECT "Toll" AS a, TOLL AS b FROM locks', "postgres", schema).definitions
    assert {(edge.column, edge.source.column) for edge in definition.edges} == {("a", "Toll"), ("b", "toll")}


def differences(wanted, found):
    missing = [f"missing  {fact}" for fact in sorted(wanted - found)]
    return missing + [f"extra    {fact}" for fact in sorted(found - wanted)]


def misordered(case, lineage):
    """A query's columns have an order, which those of an UPDATE do not."""
    faults = []
    for definition in lineage.definitions:
        found = [column.name.lower() for column in definition.columns]
        wanted = list(case.order.get(dataset_label(definition.dataset).lower(), ()))
        if (definition.creates or not definition.dataset) and set(found) == set(wanted) and found != wanted:
            faults.append(f"order    {found}, not {wanted}")
    return faults


def changed_by_reanalysis(lineage, schema):
    """Kept code does not repeat other tables' DDL, so the catalog holds those too, as the graph would."""
    given = [Table(split_name(name), DatasetRef(name), columns) for name, columns in (schema or {}).items()]
    catalog = MemoryCatalog([*given, *map(Table.of, lineage.datasets)])
    return [
        f"reanalysis of {dataset_label(definition.dataset)}: {fault}"
        for definition in lineage.definitions
        for fault in differences(edges(definition), edges(reanalyze(definition, catalog)))
    ]


def edges(definition):
    return {repr(replace(edge, line=None)) for edge in definition.edges}
