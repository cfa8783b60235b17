import json
import subprocess
from datetime import UTC, datetime, timedelta
from functools import partial
from hashlib import sha256
from html.parser import HTMLParser

import pytest

from lineage_assets import AiLineage, LineageError, analyze_sql
from lineage_assets.analysis.audit.asking import Audit
from lineage_assets.analysis.audit.custody import custody
from lineage_assets.analysis.questions import Questions
from lineage_assets.api import ask
from lineage_assets.exports.evidence.pack import check, render
from lineage_assets.model.dataset import CheckResult, Outcome, Run
from lineage_assets.model.lineage import Lineage
from lineage_assets.model.names import ColumnRef, DatasetRef
from lineage_assets.model.report import Report
from lineage_assets.model.rulebook import Rule, Rulebook, SignOff, StatedTag
from lineage_assets.store.ai import StoredReplies
from lineage_assets.store.database import open_store
from lineage_assets.store.graph import open_graph
from lineage_assets.store.record import record
from tests.analysis.entity.warehouse import company_in
from tests.analysis.graphs import NOW, graph_of

MARKUP = '</script><img src=x> {{ 7 * 7 }} <!--\n{"format_version":1,"pack"\r'
DAY = [datetime(2025, 1, 1, tzinfo=UTC) + timedelta(days=number) for number in range(4)]
NET = "CREATE TABLE net AS SELECT day, amount - fee AS net FROM sales WHERE NOT void"
TOTAL = "CREATE TABLE total AS SELECT sum(net) AS revenue FROM net"


class Page(HTMLParser):
    def __init__(self, content):
        super().__init__()
        self.tags, self.text, self.data = set(), "", ""
        self.feed(content.decode())

    def handle_starttag(self, tag, attrs):
        self.tags.add(tag)

    def handle_data(self, data):
        if self.cdata_elem == "script":
            self.data += data
        else:
            self.text += data


def ran(table, sql, day, commit, checks=()):
    made, ref = analyze_sql(sql), DatasetRef(table)
    run = Run(f"run-{day}", ref, None, Outcome.SUCCESS, DAY[day], code_version=commit)
    return Report(
        "sql", table, DAY[day], Lineage(made.definitions, made.datasets, (), (run,), checks), commit=commit
    )


@pytest.fixture(scope="module")
def store(tmp_path_factory):
    file = tmp_path_factory.mktemp("evidence") / "lineage.db"
    failed = CheckResult("no refunds", DatasetRef("net"), Outcome.FAILURE, DAY[2], "net", MARKUP)
    changed = ran("net", NET.replace("- fee", "- fee - tax"), 2, "bbb", (failed,))
    with open_store(file, create=True) as opened, opened.write() as connection:
        record(connection, [ran("net", NET, 0, "aaa"), ran("total", TOTAL, 0, "aaa"), changed])
    AiLineage(file).declare("forecast", "ml_model", columns=["total.revenue"], description=MARKUP)
    return file


def pack_of(store, name, at=None):
    with open_store(store) as opened:
        return Audit(ask(str(store), at)).pack(name, StoredReplies(opened))


def test_the_chain_has_the_code_runs_and_checks_of_the_time_asked_for(store):
    then, now = pack_of(store, "total.revenue", DAY[1]), pack_of(store, "total.revenue")

    assert [(link["dataset"], link["columns"]) for link in then["chain"]] == [
        ("total", ["revenue"]),
        ("net", ["net"]),
        ("sales", ["amount", "fee", "void"]),
    ]
    assert then["chain"][1]["definitions"][0]["code_sha256"] == sha256(NET.encode()).hexdigest()
    assert ([run["id"] for run in then["chain"][1]["runs"]], then["findings"]) == (["run-0"], [])
    assert [version["commit"] for version in now["chain"][1]["versions"]] == ["bbb", "aaa"]
    assert [(one["dataset"], one["message"][:28]) for one in now["findings"]] == [
        ("net", "no refunds failed on net: </"),
        ("total", "it was last built before net"),
    ]
    assert now["gaps"] == [{"dataset": "sales", "message": "nothing is known to write this table"}]


def test_a_sign_off_shows_and_lapses_with_a_change_upstream(store):
    [then] = ask(str(store), DAY[1]).sign_offs("total").standings
    entry = SignOff(
        dataset=then.dataset, hash=then.hash, by="team:finance", at=DAY[1], parts=tuple(then.parts.items())
    )
    with open_store(store) as opened:
        before, after = (
            Audit(Questions(partial(open_graph, store), at, Rulebook(sign_offs=(entry,)))).pack(
                "total.revenue", StoredReplies(opened)
            )
            for at in (DAY[1], None)
        )

    assert (before["signoffs"][0]["state"], before["findings"]) == ("valid", [])
    assert after["findings"][-1]["message"].startswith("its sign-off has lapsed, since these changed: net")
    assert "team:financeapproved" in Page(render(after)).text


@pytest.mark.parametrize("name", ["total.revenue", "total", "sales.fee", "forecast", "a person"])
def test_a_pack_holds_its_data_and_text_stays_text(store, tmp_path, name):
    if name == "a person":
        company = company_in(tmp_path)
        company.execute(f"UPDATE s.crm SET name = '{MARKUP}'")
        with company.asking() as (audit, rows):
            data = audit.subject_pack("crm.name", MARKUP, rows)
    else:
        data = pack_of(store, name)
    (tmp_path / "pack.html").write_bytes(content := render(data))
    page = Page(content)

    assert json.loads(page.data) == data
    assert page.tags.isdisjoint({"img", "link", "iframe"})
    assert ("</script><img src=x> {{ 7 * 7 }}" in page.text) is (name != "sales.fee")
    assert check(content) == (sha256(content).hexdigest(), [])
    commands = [line for line in page.text.splitlines() if "pack.html | sha256sum" in line]
    printed = subprocess.check_output("\n".join(commands), shell=True, cwd=tmp_path, text=True).split()
    assert f"SHA-256 is {printed[0]}" in page.text
    assert printed[2] == printed[-2]


@pytest.mark.parametrize(
    ("edit", "faults"),
    [
        (lambda page: page.replace(b"Incomplete", b"Complete"), ["page"]),
        (lambda page: page.replace(b'"complete":false', b'"complete":true'), ["page", "data"]),
        (lambda page: page + b"<p>approved</p>\n", ["last"]),
        (lambda page: page[:-200], ["last", "data"]),
    ],
)
def test_an_edit_is_found(store, edit, faults):
    assert [fault.split()[1] for fault in check(edit(render(pack_of(store, "total")))).faults] == faults


def test_another_file_is_no_pack():
    with pytest.raises(LineageError, match="not an evidence pack"):
        check(b"<html></html>")


@pytest.mark.parametrize(
    ("sql", "has_run", "tagged", "gap"),
    [
        ("select 1", True, "phone", None),
        ("select 1", False, "phone", "No run is recorded"),
        ("updat fees set fee = 0", True, "phone", "x.sql may write to a table on the way"),
        ("select 1", True, "renamed", "whether it meets the rule r is not known"),
    ],
)
def test_a_pack_is_complete_only_if_nothing_is_in_doubt(sql, has_run, tagged, gap):
    runs = (Run("1", DatasetRef("fees"), None, Outcome.SUCCESS, NOW),) * has_run
    graph = graph_of({"fees": "select fee from raw.orders", "x.sql": sql}, runs=runs)
    rules, tags = (Rule("r", ("fees",), forbid=("pii",)),), (StatedTag("pii", f"customers.{tagged}", ""),)
    book = Rulebook(file="p", origins=("raw.*",), rules=rules, tags=tags)
    pack = custody(graph, book, ColumnRef(DatasetRef("fees"), "fee"), NOW)
    assert pack["gaps"][0]["message"].startswith(gap) if gap else pack["complete"]
