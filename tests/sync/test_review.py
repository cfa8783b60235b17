import shutil
from dataclasses import replace
from datetime import UTC, datetime

import pytest

from lineage_assets.analysis.check import check
from lineage_assets.model.dataset import Dataset, Field
from lineage_assets.model.definition import Basis, Column, Definition, Edge, Gap, GapKind, Subtype
from lineage_assets.model.errors import LineageError
from lineage_assets.model.lineage import Lineage
from lineage_assets.model.memory_graph import MemoryGraph
from lineage_assets.model.names import ColumnRef, DatasetRef
from lineage_assets.model.report import Report
from lineage_assets.store.database import open_store
from lineage_assets.store.record import record
from lineage_assets.sync.check_side import as_decided
from lineage_assets.sync.harvest import harvest
from lineage_assets.sync.project import Project
from tests.sync.estates import Company, commit

FILES = {
    "lineage.yaml": "sources: [{name: db, kind: sql, path: db}, {name: etl, kind: sql, path: etl}]",
    "db/orders.sql": "create table mart.fct_orders (id int, amount int, note text)",
    "etl/report.sql": "create view report as select amount from mart.fact_orders",
}
APART, JOINED = {"mart.fact_orders.amount -> report.amount"}, {"mart.fct_orders.amount -> report.amount"}


@pytest.fixture
def company(tmp_path):
    found = Company(tmp_path / "repo", tmp_path / "store.db").write(FILES)
    found.scan()
    return found


def reported(company, lineage, source="other"):
    with open_store(company.location) as store, store.write() as connection:
        record(connection, [Report(source, "unit", datetime.now(UTC), lineage)])


def test_a_near_match_joins_only_while_it_is_accepted(company):
    (item,) = company.items()
    assert company.edges() == APART
    company.accept(item, note="same table")
    company.scan()
    assert (company.edges(), company.items()) == (JOINED, [])
    company.reject(item)
    company.scan()
    assert (company.edges(), company.items()) == (APART, [])
    (again,) = company.accept(item, choice="fact_orders")
    assert (again.name, again.note) == ("mart.fct_orders", "same table")
    assert "mart.fct_orders" not in company.datasets()
    company.review("undo", [item.id[:4]])
    assert (company.edges(), company.items()) == (APART, [item])


def test_decisions_travel_with_the_file_to_a_fresh_checkout_and_store(company, tmp_path):
    company.accept(*company.items())
    other = Company(shutil.copytree(company.folder, tmp_path / "clone"), tmp_path / "fresh.db")
    other.scan()
    assert (other.edges(), other.items()) == (JOINED, [])
    (other.folder / "lineage-decisions.yaml").unlink()
    other.scan()
    assert other.edges() == APART


def test_a_damaged_file_is_named_and_neither_overwritten_nor_obeyed(company):
    (item,) = company.items()
    company.accept(item)
    file = company.folder / "lineage-decisions.yaml"
    file.write_text(damaged := file.read_text().replace("decision: accepted", "decision: yes"))
    results = company.scan()
    assert (
        "lineage-decisions.yaml:5: `decision`: input should be 'accepted'"
        in results["config:lineage.yaml"].error
    )
    assert (results["sql:etl"].error, company.edges()) == (None, JOINED)
    with pytest.raises(LineageError):
        company.reject(item)
    assert file.read_text() == damaged


def test_an_ambiguous_name_needs_a_choice_and_a_failed_answer_changes_nothing(company):
    company.write(
        {
            "db/users.sql": "create table crm.users (id int); create table hr.users (id int)",
            "etl/people.sql": "create view people as select id from users",
        }
    ).scan()
    ambiguous, near = company.items()
    with pytest.raises(LineageError, match=r"needs --choice and one of: crm\.users, hr\.users"):
        company.accept(near, ambiguous)
    assert not (company.folder / "lineage-decisions.yaml").exists()
    company.accept(ambiguous, choice="hr.users")
    assert "hr.users.id -> people.id" in company.edges()
    company.accept(ambiguous, choice="crm.users")
    assert "crm.users.id -> people.id" in company.edges()


@pytest.mark.parametrize("by_migration", [False, True])
def test_history_tells_the_new_name_of_a_column_through_two_renames(company, by_migration):
    company.accept(*company.items())
    for step, (old, new) in enumerate((("amount", "gross"), ("gross", "net"))):
        migration = {f"db/orders_{step}.sql": f"alter table mart.fct_orders rename column {old} to {new}"}
        company.write(
            migration if by_migration else {"db/orders.sql": FILES["db/orders.sql"].replace("amount", new)}
        )
        company.scan()
    summaries = [item.summary for item in company.items()]
    assert summaries == ["mart.fct_orders.amount is still used, but seems to be net now"]
    company.write({"etl/report.sql": FILES["etl/report.sql"].replace("amount", "net")}).scan()
    assert company.items() == []


def test_the_chosen_owner_replaces_the_others_until_undone(company):
    for source, owner in (("a", "finance"), ("b", "ops")):
        reported(company, Lineage(datasets=(Dataset(DatasetRef("report"), owners=(owner,)),)), source)
    (item,) = company.items("owner")
    company.accept(item, choice="ops")
    company.scan()
    assert (company.datasets()["report"].owners, company.datasets()["report"].kind) == (("ops",), "view")
    company.review("undo", [item.id])
    assert set(company.datasets()["report"].owners) == {"finance", "ops"}


RAW, OUT = DatasetRef("raw"), DatasetRef("out")


def guessed(columns=("a", "b", "unused"), code="run()"):
    """Code that could not be read, and a second source's guesses about it."""
    gap = Gap(GapKind.OPAQUE_CODE, "cannot be read", sources=(RAW,))
    parsed = Definition(OUT, "job", gaps=(gap,), code=code, dialect="python")
    edges = tuple(Edge(ColumnRef(RAW, name), "x", Subtype.TRANSFORMATION) for name in "ab")
    guess = Definition(OUT, "job", (Column("x"),), edges, basis=Basis.INFERRED)
    return Lineage((parsed, guess), (Dataset(RAW, fields=tuple(map(Field, columns)), complete=True),))


def verdict(company, after, before=None):
    project = Project(company.folder, company.config)
    return check(
        *(MemoryGraph.of(as_decided(side, project)) for side in (before or guessed(), after))
    ).verdict


def test_inferred_lineage_counts_in_a_check_only_once_accepted(company):
    reported(company, guessed())
    first, second = company.items("inferred_edge")
    assert verdict(company, guessed(("a", "b"))) == "unknown"
    company.accept(first)
    company.reject(second)
    (definition,) = (d for d in company.definitions() if d.dataset == OUT)
    assert [(str(edge.source), edge.inferred) for edge in definition.edges] == [("raw.a", False)]
    assert verdict(company, guessed(("a", "b"))) == "unknown"
    company.accept(*company.items("inferred_job"))
    company.scan()
    assert not any(definition.gaps for definition in company.definitions())
    assert verdict(company, guessed(("a", "b"))) == "safe"
    assert verdict(company, guessed(("b", "unused"))) == "breaks"
    assert verdict(company, guessed(code="run(more)")) == "unknown"
    reported(company, guessed(code="run(more)"))
    assert len(company.items("inferred_edge")) == 2


def test_a_guess_with_no_gap_of_its_own_does_not_pass_a_check_or_become_a_constant(company):
    def alone(*columns):
        return replace(guessed(columns), definitions=guessed().definitions[1:])

    assert verdict(company, alone("a", "b"), alone("a", "b", "unused")) == "unknown"
    reported(company, alone("a", "b"))
    company.reject(*company.items("inferred_edge"))
    (definition,) = (d for d in company.definitions() if d.dataset == OUT)
    assert (definition.edges, [gap.column for gap in definition.gaps]) == ((), ["x"])


def test_a_check_follows_lineage_yaml_and_accepted_names(company, tmp_path, monkeypatch):
    head = Company(shutil.copytree(company.folder, tmp_path / "head"), "")
    head.write({"db/orders.sql": "create table mart.fct_orders (id int, note text)"})
    monkeypatch.chdir(company.folder)

    def judged():
        return check(*(MemoryGraph.of(harvest(str(side.folder)).lineage) for side in (company, head))).verdict

    assert judged() == "safe"
    company.accept(*company.items())
    assert judged() == "breaks"


def test_a_check_refuses_a_side_whose_listed_code_is_missing(company):
    shutil.rmtree(company.folder / "etl")
    with pytest.raises(LineageError, match="etl does not exist"):
        harvest(str(company.folder))


def test_a_revision_from_before_lineage_yaml_is_read_as_it_says_now(tmp_path, monkeypatch):
    commit(tmp_path, {"etl/v.sql": "create view v as select top 1 a from t"})
    listed = "{name: e, kind: sql, path: etl, dialect: tsql, schema: s}, {name: n, kind: sql, path: new}"
    (tmp_path / "lineage.yaml").write_text(f"sources: [{listed}]")
    monkeypatch.chdir(tmp_path)
    found = harvest("HEAD")
    assert [str(edge.source) for edge in found.lineage.definitions[0].edges] == ["s.t.a"]
    assert found.warnings[0].startswith("n is left out")


def test_a_spot_check_keeps_its_sample_and_counts_only_what_was_judged(company):
    company.write({"etl/wide.sql": "create view wide as select a, b, c, d, e, f from t"}).scan()
    drawn = company.review("draw", 4, 1).edges
    company.accept(*drawn[:3])
    company.reject(drawn[3])
    company.review("undo", [drawn[0].id])
    company.scan()
    found = company.review("sample").accuracy
    assert (found.right, found.wrong, found.open, found.share) == (2, 1, 1, 2 / 3)
    again = company.review("draw", 4, 1)
    assert [edge.summary for edge in again.edges] == [edge.summary for edge in drawn]
    assert (again.accuracy.open, again.accuracy.share) == (4, None)
    assert len(company.edges()) == 7
